//! What a quote finds. It serializes as `cardhour quote --json` prints it.

use serde::Serialize;

use crate::analysis::run::later_service::ServiceReading;
use crate::analysis::{Difference, Estimate, Warning};
use crate::scenario::{Block, Input, Override, ScenarioFile};

#[derive(Serialize)]
pub(crate) struct QuoteResult {
    pub(super) format: u32,
    pub(super) version: &'static str,
    /// The contract that was offered.
    pub(crate) contract: Block,
    /// The pool that would supply its cards.
    pub(crate) pool: String,
    /// The first day of the term.
    pub(crate) from: String,
    /// `accept`, `accept_with_new_nodes` or `refuse`.
    pub(crate) decision: Decision,
    /// Whether the pool has the cards. If not, the top-level figures are those of buying nodes.
    pub(crate) fits_fleet: bool,
    /// These are for the fleet as it is, if `fits_fleet`.
    #[serde(flatten)]
    pub(crate) outcome: Way,
    /// The outcome with nodes bought for the contract, if it would displace much work or break a target.
    pub(crate) with_new_nodes: Option<Way>,
    /// Why nodes cannot be bought for it, if they would be wanted.
    pub(crate) cannot_buy: Option<String>,
    /// Each tenant's service level during the term, without the contract.
    pub(crate) service_without: Vec<ServiceReading>,
    /// Which inputs were measured, fitted or assumed.
    pub(crate) inputs: Vec<Input>,
    pub(crate) warnings: Vec<Warning>,
    #[serde(serialize_with = "crate::analysis::run::paths::via_json")]
    pub(crate) scenario: ScenarioFile,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Decision {
    Accept,
    AcceptWithNewNodes,
    /// It loses money, or gains only by breaking a target.
    Refuse,
}

/// One way to serve the contract. Money is discounted to the window's opening.
#[derive(Clone, Serialize)]
pub(crate) struct Way {
    /// The floor: the price at which the contract neither gains nor loses.
    pub(crate) floor_per_card_hour: Option<Estimate>,
    /// The parts of the floor, for each card-hour.
    pub(crate) floor_parts: FloorParts,
    /// If the contract is too small to measure: the size of the larger one whose effects were scaled down.
    pub(crate) measured_with_cards: Option<u32>,
    /// What the contract gains at its price, discounted.
    pub(crate) gain: Difference,
    /// The share of its card-hours that other tenants would otherwise have held.
    pub(crate) displaced_share: f64,
    /// The nodes bought for it.
    pub(crate) new_nodes: u32,
    /// The pool that they join.
    pub(crate) new_nodes_pool: Option<String>,
    /// The floor if the new nodes are worth only their residual value after the term.
    pub(crate) floor_if_idle_after: Option<f64>,
    /// Whether every target is met, or is missed by about as much as it would be anyway.
    pub(crate) keeps_targets: bool,
    /// Each tenant's service level during the term. The contract's own comes last.
    pub(crate) service: Vec<ServiceReading>,
    /// The changes that add the contract to the scenario, as `--set` takes them. In JSON, an object by dotted key.
    #[serde(serialize_with = "Override::serialize_all")]
    pub(crate) set: Vec<Override>,
}

/// The means of what adds up to the floor, for each card-hour of the contract.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct FloorParts {
    /// What remaining customers would have paid for the work that no longer fits.
    pub(crate) displaced_work: f64,
    /// What customers who leave over worse service would have paid.
    pub(crate) lost_customers: f64,
    /// The added cost of energy.
    pub(crate) energy: f64,
    /// The added SLA credits, to other customers and to this one.
    pub(crate) sla_credits: f64,
    /// The capital cost of new nodes during the term.
    pub(crate) new_nodes: f64,
    /// The added rent, space and support.
    pub(crate) other_costs: f64,
}

impl FloorParts {
    pub(crate) fn labelled(&self) -> [(&'static str, f64); 6] {
        [
            ("Displaced work", self.displaced_work),
            ("Lost customers", self.lost_customers),
            ("Energy", self.energy),
            ("SLA credits", self.sla_credits),
            ("Capital of new nodes", self.new_nodes),
            ("Rent, space and support", self.other_costs),
        ]
    }
}
