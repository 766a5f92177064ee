//! What a run earns and costs over the period by which its prices are judged.

use crate::analysis::{Estimate, Run, Sample};
use crate::finance::FinanceModel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis) enum Period {
    Window,
    /// The planning period, in present values.
    Lifetime,
}

/// One replication's money.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Earnings {
    pub(in crate::analysis) revenue: f64,
    pub(in crate::analysis) cost: f64,
    /// Hardware that was paid for before the window. A price must cover it, but no decision changes it.
    sunk: f64,
}

impl Period {
    /// The path of the figure that is revenue less cost.
    pub(in crate::analysis) fn surplus_path(self) -> &'static str {
        match self {
            Self::Window => "profit",
            Self::Lifetime => "lifetime.npv",
        }
    }
}

impl Earnings {
    /// Revenue over cost.
    pub(super) fn cover(all: &[Self]) -> Option<Estimate> {
        Estimate::of(
            &all.iter()
                .map(|earnings| Sample::ratio(earnings.revenue, earnings.cost + earnings.sunk))
                .collect::<Vec<_>>(),
        )
    }

    pub(in crate::analysis) fn surplus(&self) -> Sample {
        Sample::plain(self.revenue - self.cost)
    }
}

impl Run {
    /// The period over which the business must earn its cost of capital. With no hardware to repay, it is the window.
    pub(in crate::analysis) fn planning_period(&self) -> Period {
        if self.sim_input.later.is_some() { Period::Lifetime } else { Period::Window }
    }

    /// By replication. Nothing, if anything that is sold has no list price.
    pub(in crate::analysis) fn earnings(&self, period: Period) -> Option<Vec<Earnings>> {
        let finance = FinanceModel::new(&self.scenario, &self.sim_input);
        let projection = (period == Period::Lifetime).then(|| finance.projection()).flatten();
        let each = self.ledgers.iter().map(|ledger| match &projection {
            None => {
                let fleet = finance.books(ledger).fleet;
                Some(Earnings { revenue: fleet.sold.revenue?, cost: fleet.cost.total(), sunk: 0.0 })
            }
            Some(projection) => {
                let returns = projection.returns(&projection.months(ledger));
                let fixed = returns.fixed_revenue;
                Some(Earnings {
                    revenue: returns.list_revenue? + fixed,
                    cost: returns.net_outlay + fixed,
                    sunk: returns.sunk,
                })
            }
        });
        each.collect()
    }
}
