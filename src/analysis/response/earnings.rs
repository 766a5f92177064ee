//! What a run earns and costs over the period by which its prices are judged.

use crate::analysis::{Estimate, Run, Sample, Weights};
use crate::finance::FinanceModel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis) enum Period {
    Window,
    /// The planning period, in present values.
    Lifetime,
}

/// Each replication's money.
pub(in crate::analysis) struct Earnings {
    runs: Vec<RunEarnings>,
    weights: Weights,
}

struct RunEarnings {
    revenue: f64,
    cost: f64,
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
    pub(super) fn cover(&self) -> Option<Estimate> {
        Estimate::of(&self.samples(|run| Sample::ratio(run.revenue, run.cost + run.sunk)))
    }

    /// Revenue less cost, by replication.
    pub(in crate::analysis) fn surpluses(&self) -> Vec<Sample> {
        self.samples(|run| Sample::plain(run.revenue - run.cost))
    }

    pub(in crate::analysis) fn mean_surplus(&self) -> f64 {
        self.weights.sum(self.runs.iter().map(|run| run.revenue - run.cost)) / self.runs.len() as f64
    }

    pub(in crate::analysis) fn mean_revenue(&self) -> f64 {
        self.weights.sum(self.runs.iter().map(|run| run.revenue)) / self.runs.len() as f64
    }

    fn samples(&self, sample: fn(&RunEarnings) -> Sample) -> Vec<Sample> {
        self.weights.apply(self.runs.iter().map(sample).collect())
    }
}

impl Run {
    /// The period over which the business must earn its cost of capital. With no hardware to repay, it is the window.
    pub(in crate::analysis) fn planning_period(&self) -> Period {
        if self.sim_input.later.is_some() { Period::Lifetime } else { Period::Window }
    }

    /// Nothing, if anything that is sold has no list price.
    pub(in crate::analysis) fn earnings(&self, period: Period) -> Option<Earnings> {
        let finance = FinanceModel::new(&self.scenario, &self.sim_input);
        let projection = (period == Period::Lifetime).then(|| finance.projection()).flatten();
        let each = self.ledgers.iter().map(|ledger| match &projection {
            None => {
                let fleet = finance.books(ledger).fleet;
                Some(RunEarnings { revenue: fleet.sold.revenue?, cost: fleet.cost.total(), sunk: 0.0 })
            }
            Some(projection) => {
                let returns = projection.returns(&projection.months(ledger));
                let fixed = returns.fixed_revenue;
                Some(RunEarnings {
                    revenue: returns.list_revenue? + fixed,
                    cost: returns.net_outlay + fixed,
                    sunk: returns.sunk,
                })
            }
        });
        let runs = each.collect::<Option<_>>()?;
        let weights = match &projection {
            None => Weights::of_window(&self.ledgers),
            Some(projection) => Weights::of_lifetime(&self.sim_input, projection.span.end, &self.ledgers),
        };
        Some(Earnings { runs, weights })
    }
}
