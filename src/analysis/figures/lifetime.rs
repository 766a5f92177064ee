//! The figures of the whole planning period.

use super::metric::figures;
use super::rows::{Bounds, Replications, Summarize};
use crate::analysis::Weights;
use crate::engine::sim::Ledger;
use crate::finance::{Accounts, FinanceModel, Returns};
use crate::scenario::Scenario;
use crate::scenario::compiled::SimInput;
use crate::units::months;

figures! {
    /// Cash over the planning period, before tax and any subsidy. Demand, prices and the fleet go on changing after the window.
    pub struct Lifetime<T> {
        /// The length of the planning period.
        pub period_months: f64 = Figure(Number, "Months in the planning period"),
        /// Whether hardware is bought in it, and none was owned before. If not, the IRR and the payback say little.
        #[serde(skip)]
        pub(crate) buys_all_it_uses: bool = NotAFigure,
        /// The net present value at the cost of capital. It leaves out the price of hardware bought before the window.
        pub npv: T = Figure(Money, "Net present value"),
        /// The internal rate of return, as a nominal yearly rate: twelve times the monthly one. It is undefined if any
        /// run has no such rate.
        pub irr: T = Figure(Share, "Internal rate of return, nominal"),
        /// The months until cash, undiscounted and before loans, stays above zero. Only the runs that pay back count.
        pub payback_months: T = Figure(Number, "Months to pay back"),
        /// The share of runs in which the hardware pays back.
        pub payback_probability: T = Figure(Share, "Chance of paying back"),
        /// The most money that the owners must have put in at any time, after loans.
        pub peak_funding: T = Figure(Money, "Peak funding need"),
        /// With `financing`: the share of runs in which some year's debt cover is below the covenant.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub covenant_breach_probability: Option<T> = Figure(Share, "Chance of breaking the covenant"),
        /// The multiple of today's list prices at which the NPV is zero, if demand stays as it is.
        pub zero_npv_scale: T = Figure(Factor, "Factor on list prices for zero NPV, demand unchanged"),
        /// Like `zero_npv_scale`, but hardware bought before the window must also earn its remaining capital cost.
        pub break_even_scale: T = Figure(Factor, "Factor on list prices that breaks even, demand unchanged"),
        /// The list price of a whole card when the window opens, at `break_even_scale`.
        pub opening_price_per_card_hour: T = Figure(Money, "Opening list price that breaks even"),
        /// The mean list price of a whole card in the first year, at `break_even_scale`.
        pub first_year_price_per_card_hour: T = Figure(Money, "First-year list price that breaks even"),
    }
}

/// Nothing, if the run follows no planning period.
pub(super) fn measure<T>(
    scenario: &Scenario,
    sim_input: &SimInput,
    finance: &FinanceModel<'_>,
    ledgers: &[Ledger],
    summarize: Summarize<'_, T>,
) -> Option<Lifetime<T>> {
    let projection = finance.projection()?;
    let weights = Weights::of_lifetime(sim_input, projection.span.end, ledgers);
    let all = Replications::of_each(ledgers.iter(), summarize).weighted(weights.into()).map(|ledger| {
        let trade = projection.months(ledger);
        (projection.returns(&trade), Accounts::by_year(&projection.accounts(&trade)))
    });
    let rows = all.borrow(|(returns, _)| returns);
    let years = all.borrow(|(_, years)| &years[..]);
    let list_revenue = |returns: &Returns| returns.list_revenue.unwrap_or(0.0);
    // A mean over only the runs that have a rate would leave out the worst of them, or the best.
    let has_irr = rows.rows.iter().all(|returns| returns.irr.is_some());
    Some(Lifetime {
        period_months: months(projection.span.end),
        buys_all_it_uses: scenario.buys_all_it_uses(),
        npv: rows.if_known(Bounds::Any, Returns::npv),
        irr: rows.if_known(Bounds::Any, |returns| returns.irr.filter(|_| has_irr)),
        payback_months: rows.if_known(Bounds::Amount, |returns| returns.payback_months),
        payback_probability: rows.if_known(Bounds::Probability, |returns| {
            returns.list_revenue.map(|_| f64::from(returns.payback_months.is_some()))
        }),
        peak_funding: years.if_known(Bounds::Amount, Accounts::peak_funding),
        covenant_breach_probability: scenario.file.financing.as_ref().map(|loan| {
            years
                .if_known(Bounds::Probability, |years| Accounts::breaks_covenant(years, loan.covenant()).map(f64::from))
        }),
        zero_npv_scale: rows.ratio(|returns| returns.net_outlay.max(0.0), list_revenue),
        break_even_scale: rows.ratio(Returns::left_to_list, list_revenue),
        opening_price_per_card_hour: rows.ratio(Returns::left_to_list, |returns| returns.weighted),
        first_year_price_per_card_hour: rows
            .ratio(|returns| returns.left_to_list() * returns.first_year_level, |returns| returns.weighted),
    })
}
