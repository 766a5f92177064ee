//! What a plan finds. It serializes as `cardhour plan --json` prints it.

use serde::Serialize;

use crate::analysis::{Best, Difference, Estimate, Warning};
use crate::scenario::ScenarioFile;

#[derive(Serialize)]
pub(crate) struct PlanResult {
    pub(super) format: u32,
    pub(super) version: &'static str,
    /// The best plan. It is `confirmed` if every target holds in every year.
    pub(crate) best: Best,
    /// The purchases and retirements that the plan adds, by date.
    pub(crate) orders: Vec<PlannedOrder>,
    /// The scenario as written, on the same seeds as `best`.
    pub(crate) doing_nothing: Alternative,
    /// The plan's nodes, all delivered on the first date. It is `None` if that is the best plan, or breaks a limit.
    pub(crate) buying_now: Option<Alternative>,
    /// The limit that buying them all at once would break.
    pub(crate) cannot_buy_now: Option<String>,
    /// A rule that orders nodes as demand turns out. It is given if demand is uncertain and there are several dates to
    /// buy on.
    pub(crate) rule: Option<ReactiveRule>,
    /// The number of fleets that the search ran, each for one stage of the planning period.
    pub(crate) fleets_tried: usize,
    pub(crate) warnings: Vec<Warning>,
    /// With the best plan in it, so that `cardhour run` can take the saved result.
    #[serde(serialize_with = "crate::analysis::run::paths::via_json")]
    pub(super) scenario: ScenarioFile,
}

#[derive(Serialize)]
pub(crate) struct PlannedOrder {
    /// The pool's name.
    pub(crate) pool: String,
    /// The months from the window's opening to the delivery or the retirement.
    pub(crate) month: f64,
    /// The date of the delivery or the retirement.
    pub(crate) date: String,
    /// For a purchase: the last day on which to order it.
    pub(crate) order_by: Option<String>,
    /// The nodes bought. It is negative for a retirement.
    pub(crate) nodes: i64,
    /// The nodes that the pool then owns.
    pub(crate) nodes_after: u64,
    /// The purchase price, or the resale as a negative number.
    pub(crate) cost: f64,
}

#[derive(Serialize)]
pub(crate) struct Alternative {
    /// The net present value.
    pub(crate) npv: Option<Estimate>,
    /// The best plan's NPV less this one's.
    pub(crate) gain_of_best: Option<Difference>,
    /// The most money that the owners must have put in at any time.
    pub(crate) peak_funding: Option<Estimate>,
    /// The years in which a target is missed, counted from 1.
    pub(crate) years_missing_targets: Vec<usize>,
}

/// On each of its dates, order enough for the whole fleet to be so busy on delivery.
#[derive(Serialize)]
pub(crate) struct ReactiveRule {
    /// The pool that the rule buys for.
    pub(crate) pool: String,
    /// How busy the rule aims to make the whole fleet on each delivery.
    pub(crate) busy_share: f64,
    /// The rule's NPV less the best fixed plan's.
    pub(crate) gain_over_best: Option<Difference>,
    /// The nodes that it buys over the planning period.
    pub(crate) nodes_bought: Option<Estimate>,
    /// Whether every target holds in every year.
    pub(crate) meets_targets: bool,
}
