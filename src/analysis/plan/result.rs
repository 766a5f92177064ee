//! What a plan finds. It serializes as `cardhour plan --json` prints it.

use serde::Serialize;

use crate::analysis::{Best, Difference, Estimate, Warning};
use crate::scenario::ScenarioFile;

#[derive(Serialize)]
pub(crate) struct PlanResult {
    pub(super) format: u32,
    pub(super) version: &'static str,
    /// It is `confirmed` if every target holds in every year.
    pub(crate) best: Best,
    /// What the best plan adds to the scenario, by date.
    pub(crate) orders: Vec<PlannedOrder>,
    /// The scenario as it is written. Like the next, it is run on the seeds of `best`.
    pub(crate) doing_nothing: Alternative,
    /// The same nodes, all delivered on the first date. Nothing, if that is the best plan or is past a limit.
    pub(crate) buying_now: Option<Alternative>,
    /// The limit that it is past.
    pub(crate) cannot_buy_now: Option<String>,
    /// Where demand is uncertain, and there is more than one date to buy on.
    pub(crate) rule: Option<ReactiveRule>,
    /// Each is one fleet in one stage.
    pub(crate) fleets_tried: usize,
    pub(crate) warnings: Vec<Warning>,
    /// With the best plan in it, so that `cardhour run` can take the saved result.
    #[serde(serialize_with = "crate::analysis::run::paths::via_json")]
    pub(super) scenario: ScenarioFile,
}

#[derive(Serialize)]
pub(crate) struct PlannedOrder {
    pub(crate) pool: String,
    /// From the opening to the delivery or the retirement.
    pub(crate) month: f64,
    pub(crate) date: String,
    /// For a purchase: the last day on which to order it.
    pub(crate) order_by: Option<String>,
    /// Negative for a retirement.
    pub(crate) nodes: i64,
    /// What the pool then owns.
    pub(crate) nodes_after: u64,
    /// The capex, or if negative the resale.
    pub(crate) cost: f64,
}

#[derive(Serialize)]
pub(crate) struct Alternative {
    pub(crate) npv: Option<Estimate>,
    /// The best plan's NPV less this one's.
    pub(crate) gain_of_best: Option<Difference>,
    pub(crate) peak_funding: Option<Estimate>,
    /// Counted from 1.
    pub(crate) years_missing_targets: Vec<usize>,
}

/// On each of its dates, order enough for the whole fleet to be so busy on delivery.
#[derive(Serialize)]
pub(crate) struct ReactiveRule {
    pub(crate) pool: String,
    /// Expected demand over all the capacity owned.
    pub(crate) busy_share: f64,
    /// The rule's NPV less that of the best plan, which is the value of buying in tranches.
    pub(crate) gain_over_best: Option<Difference>,
    /// Over the whole period.
    pub(crate) nodes_bought: Option<Estimate>,
    /// Whether every target holds in every year.
    pub(crate) meets_targets: bool,
}
