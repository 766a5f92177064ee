//! What a bill reports. The field names are the keys of its JSON.

use serde::Serialize;

use crate::analysis::Warning;
use crate::analysis::figures::Cost;
use crate::scenario::{Input, ScenarioFile};

/// A scenario's traces, billed as they ran. It serializes as `cardhour bill --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Invoice {
    /// The version of the result format.
    pub format: u32,
    /// The release of cardhour.
    pub version: &'static str,
    /// These are for the whole window. In JSON its keys stand at the top level.
    #[serde(flatten)]
    pub window: BilledPeriod,
    /// The balance to carry forward: the carried balance plus the window's `surplus`.
    pub closing_balance: Option<f64>,
    /// Each billing month of 730 hours. The last may be partial, and a window of up to 31 days is one month.
    pub months: Vec<BilledPeriod>,
    /// Which inputs were measured, fitted or assumed, and what became of each trace's rows.
    pub inputs: Vec<Input>,
    /// What in the input bears on these figures.
    pub warnings: Vec<Warning>,
    #[serde(serialize_with = "crate::analysis::run::paths::via_json")]
    pub(crate) scenario: ScenarioFile,
}

/// The books of a window or a month. Revenue, and what follows from it, is `None` where there is no list price.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BilledPeriod {
    /// When the period begins, such as `2027-01-04T00:00:00`.
    pub from: String,
    /// The length of the period.
    pub hours: f64,
    /// The jobs that ran or were billed in the period. A job that spans two months counts in both.
    pub jobs: u64,
    /// The card-hours held. A slice counts by the larger of its compute and memory.
    pub card_hours: f64,
    /// The compute that was held, as a share of that owned.
    pub utilization: f64,
    /// The sum of the accounts' bills.
    pub revenue: Option<f64>,
    /// What discounts took off the list price.
    pub discounts: Option<f64>,
    /// The whole fleet's cost, at the scenario's rates.
    pub cost: Cost<f64>,
    /// Money from outside. It lowers the sum to recover, and is not revenue.
    pub subsidy: f64,
    /// The value of free use at the list price, where other funds pay for it.
    pub other_funds: f64,
    /// The period's part of `business.carried_balance`. Negative for a deficit.
    pub carried_balance: f64,
    /// Revenue less cost.
    pub profit: Option<f64>,
    /// The profit, plus the subsidy and the other funds.
    pub surplus: Option<f64>,
    /// The price at which the bills would have met the cost.
    pub rate: RecoveringRate,
    /// Each account, with the largest bill first.
    pub accounts: Vec<AccountBill>,
}

/// List prices of a whole card that would have recovered a sum, after discounts and minimums, had use stayed the same.
/// For pools with different prices they are means, by what each sold. They are `None` if nothing was billed.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct RecoveringRate {
    /// The paid use, in card-hours at the list price. An hour at half price counts as half.
    pub paying_card_hours: f64,
    /// The card-hours of free use that other funds pay for. The rate is spread over these too.
    pub free_card_hours: f64,
    /// The cost, divided by the paying and the free card-hours together.
    pub break_even_per_card_hour: Option<f64>,
    /// The cost, less the subsidy and the carried balance, raised to earn the target margin. It is never negative.
    pub to_recover: f64,
    /// The part of `to_recover` that falls on free use.
    pub from_other_funds: f64,
    /// The rate: `to_recover`, divided by the paying and the free card-hours together.
    pub asking_per_card_hour: Option<f64>,
    /// The multiple of today's list prices that would bring in the sum to recover.
    pub asking_scale: Option<f64>,
}

/// What one account used and owes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AccountBill {
    /// The tenant whose trace has the account.
    pub tenant: String,
    /// The account's name in the trace, or the tenant's name if the trace has none.
    pub account: String,
    /// The jobs that ran or were billed in the period.
    pub jobs: u64,
    /// The card-hours held. A slice counts by the larger of its compute and memory.
    pub card_hours: f64,
    /// What discounts took off its bill.
    pub discounts: Option<f64>,
    /// The account's bill, not rounded to cents. It is `None` if there is no list price.
    pub bill: Option<f64>,
    /// Its share of all the bills.
    pub share: Option<f64>,
    /// What it would have paid at the rate that recovers the cost.
    pub bill_at_asking_rate: Option<f64>,
}
