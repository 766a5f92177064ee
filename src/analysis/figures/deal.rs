//! The figures of tariffs, for the operator and for its customers.

use serde::Serialize;

use super::Cost;
use crate::analysis::Estimate;

/// What one tenant paid, and what it was worth. Its card-hours count a slice at the larger of compute and memory.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TenantFinancials<T = Option<Estimate>> {
    /// Its share of each pool's cost, by what it held there or reserved and left unused.
    pub cost: T,
    /// Its bill, less that.
    pub margin: T,
    /// Its bill, over the card-hours that it held.
    pub paid_per_card_hour: T,
    /// What its use would have paid on demand at list, less its bill.
    pub discounts: T,
    /// What its SLA gave back.
    pub credits: T,
    /// What its customers signed for as the window opened.
    pub reserved_cards: T,
    /// The share of its card-hours that reservations covered.
    pub coverage: T,
    /// What it paid for reserved cards that it did not use.
    pub unused_commitment: T,
    /// The share of its card-hours that were spot.
    pub spot_share: T,
    /// What its answer to prices multiplied its demand by.
    pub volume_factor: T,
    /// Those that it had when the window closed.
    pub customers: T,
    /// Those that left in the window.
    pub customers_lost: T,
}

/// What was sold on one tariff.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TariffFigures<T = Option<Estimate>> {
    /// Those held by paying tenants, with each slice at the larger of its compute and memory.
    pub card_hours: T,
    /// With what was paid for unused reservations.
    pub revenue: T,
    /// What that use would have paid on demand at list, less the revenue and any credits.
    pub discounts: T,
}

/// Cash from buying the hardware as the window opens to the end of its life, before any subsidy.
/// Months past the window repeat the mean of its last twelve, at the market's prices then.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lifetime<T = Option<Estimate>> {
    /// Net present value, at the cost of capital.
    pub npv: T,
    /// The cost of capital at which that would be zero: a nominal yearly rate, twelve times the monthly one, which can
    /// be below -100%. It is undefined if any replication has no such rate.
    pub irr: T,
    /// Until the undiscounted cash stays above zero, over the replications in which it does.
    pub payback_months: T,
    /// The share of replications in which it does.
    pub payback_probability: T,
    /// The factor on list prices that makes the net present value zero, demand unchanged.
    pub zero_npv_scale: T,
    /// The mean list price of a whole card over the first year, at that factor.
    pub first_year_price_per_card_hour: T,
}

/// One billing month of the whole fleet.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MonthFigures {
    /// From 1.
    pub month: usize,
    /// 730, unless it is the last.
    pub hours: f64,
    /// Net of discounts. An upfront payment is spread over its term.
    pub revenue: Option<Estimate>,
    /// What the same use would have paid on demand at list, less the revenue and any credits.
    pub discounts: Option<Estimate>,
    /// What SLAs gave back.
    pub credits: Option<Estimate>,
    /// What it all cost.
    pub cost: Cost,
    /// Revenue less cost, before any subsidy.
    pub profit: Option<Estimate>,
    /// The share of replications in which it made a loss.
    pub loss_probability: Option<Estimate>,
}

/// One customer in the window, together with any that replaced it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CustomerFigures {
    /// Its tenant's name.
    pub tenant: String,
    /// From 1 for that tenant's largest.
    pub customer: usize,
    /// As its tenant's trace names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Of its tenant's demand.
    pub demand_share: f64,
    /// What it signed for.
    pub reserved_cards: f64,
    /// With each slice at the larger of its compute and memory.
    pub card_hours: Option<Estimate>,
    /// All customers' bills add up to the revenue.
    pub bill: Option<Estimate>,
    /// What its use would have paid on demand at list, less its bill.
    pub discounts: Option<Estimate>,
    /// The share of its card-hours that its reservation covered.
    pub coverage: Option<Estimate>,
    /// What it paid for reserved cards that it did not use.
    pub unused_commitment: Option<Estimate>,
    /// For a customer of a service, over the whole window.
    pub availability: Option<Estimate>,
    /// The share of its months that fell below a level of its SLA.
    pub breach_share: Option<Estimate>,
    /// What that SLA gave back.
    pub credits: Option<Estimate>,
}

/// The scenario against the same runs with all sold on demand at list, but for existing contracts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DiscountEffect {
    /// What the demand that would have come anyway pays less.
    pub given_away: Option<Estimate>,
    /// The revenue from demand that the discounts won or kept. Less the above, it is the gain in revenue.
    pub won_or_kept: Option<Estimate>,
    /// The share of use, valued at list, that would go without them.
    pub retained_share: Option<Estimate>,
    /// The profit with them, less that without.
    pub profit_gain: Option<Estimate>,
    /// The same for the 5th percentile of profit, which is the risk that they buy off.
    pub profit_p05_gain: Option<f64>,
}

/// Profit against the level of list prices, once demand has answered it. Each scale is a factor on all of them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PriceResponse {
    /// The lowest that covers cost, if any from 0.1 to 20 does.
    pub covers_from_scale: Option<f64>,
    /// Whether every target is met there, with no growing queue. A low price may cover cost by overfilling the fleet.
    pub is_adequate_from: Option<bool>,
    /// Where prices that rise from there stop covering it. 20 if they do not.
    pub covers_to_scale: Option<f64>,
    /// The highest that the market bears, if a pool has a market price.
    pub market_scale: Option<f64>,
    /// The most profitable that the market bears, or the one with the smallest loss.
    pub best_scale: f64,
    /// The profit there.
    pub best_profit: Option<Estimate>,
    /// Whether every target is met there, with no growing queue.
    pub is_adequate_at_best: Option<bool>,
    /// The scan, by rising scale. Scales that are too low to cover cost even with a full fleet may be missing.
    pub points: Vec<PricePoint>,
}

/// One point of a scan. It rests on a few replications, so it shows a shape and is no figure to quote.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PricePoint {
    /// The factor on list prices.
    pub scale: f64,
    /// In the window.
    pub revenue: f64,
    /// Likewise.
    pub cost: f64,
    /// Allocated over owned.
    pub utilization: f64,
    /// Whether every target was met, with no growing queue.
    pub is_adequate: bool,
}
