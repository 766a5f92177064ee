//! The figures of tariffs, for the operator and for its customers.

use super::metric::figures;
use serde::Serialize;

use super::Cost;
use crate::analysis::Estimate;

figures! {
    /// What one tenant paid, and what it was worth. Its card-hours count a slice at the larger of compute and memory.
    pub struct TenantFinancials<T> {
        /// The tenant's share of each pool's cost, by what it held there or reserved and left unused.
        pub cost: T = Figure(Money, "Share of cost"),
        /// The tenant's bill, less its `cost`.
        pub margin: T = Figure(Money, "Margin"),
        /// The tenant's bill, over the card-hours that it held.
        pub paid_per_card_hour: T = Figure(Money, "Paid per card-hour"),
        /// What its use would have paid on demand at list, less its bill.
        pub discounts: T = Figure(Money, "Discounts"),
        /// What its SLA gave back.
        pub credits: T = Figure(Money, "SLA credits"),
        /// What its customers signed for as the window opened.
        pub reserved_cards: T = Figure(Number, "Cards reserved"),
        /// The share of its card-hours that reservations covered.
        pub coverage: T = Figure(Share, "Use covered by reservations"),
        /// What it paid for reserved cards that it did not use.
        pub unused_commitment: T = Figure(Money, "Unused commitment"),
        /// The share of its card-hours that were spot.
        pub spot_share: T = Figure(Share, "Use bought as spot"),
        /// What its answer to prices multiplied its demand by.
        pub volume_factor: T = Figure(Factor, "Factor on demand"),
        /// The customers that it had when the window closed.
        pub customers: T = Figure(Number, "Customers at the close"),
        /// The customers that left in the window.
        pub customers_lost: T = Figure(Number, "Customers lost"),
    }

    /// What was sold on one tariff.
    pub struct TariffFigures<T> {
        /// Card-hours held by paying tenants, with each slice at the larger of its compute and memory.
        pub card_hours: T = Figure(Number, "Card-hours sold"),
        /// With what was paid for unused reservations.
        pub revenue: T = Figure(Money, "Revenue"),
        /// What that use would have paid on demand at list, less the revenue and any credits.
        pub discounts: T = Figure(Money, "Discounts"),
    }

    /// The scenario against the same runs with all sold on demand at list, but for existing contracts.
    pub struct DiscountEffect {
        /// What the demand that would have come anyway pays less.
        pub given_away: Option<Estimate> = Figure(Money, "Given to demand that would have come anyway"),
        /// The revenue from demand that the discounts won or kept. Less the above, it is the gain in revenue.
        pub won_or_kept: Option<Estimate> = Figure(Money, "Revenue from demand won or kept"),
        /// The share of use, valued at list, that would go without them.
        pub retained_share: Option<Estimate> = Figure(Share, "Volume that discounts retain"),
        /// The profit with the discounts, less the profit without them.
        pub profit_gain: Option<Estimate> = Figure(Money, "Gain in profit"),
        /// The gain in the 5th percentile of profit, which is the risk that the discounts buy off.
        pub profit_p05_gain: Option<f64> = Figure(Money, "Gain in a bad run's profit"),
    }

    /// Profit against the level of list prices, once demand has answered it. Each scale is a factor on all of them.
    pub struct PriceResponse {
        /// The lowest factor that covers cost, if any from 0.1 to 20 does.
        pub covers_from_scale: Option<f64> = Figure(Factor, "Lowest factor that covers cost"),
        /// Whether every target is met there, with no growing queue. A low price may cover cost by overfilling the fleet.
        pub is_adequate_from: Option<bool> = Figure(Flag, "Targets met at the lowest factor"),
        /// Where prices that rise from there stop covering it. 20 if they do not.
        pub covers_to_scale: Option<f64> = Figure(Factor, "Highest factor that covers cost"),
        /// The highest at which no demand goes to competitors, if anything has a market price.
        pub market_scale: Option<f64> = Figure(Factor, "Highest factor that the market bears"),
        /// The most profitable, or the one with the smallest loss.
        pub best_scale: f64 = Figure(Factor, "Most profitable factor"),
        /// The profit there.
        pub best_profit: Option<Estimate> = Figure(Money, "Profit at the best factor"),
        /// Whether every target is met there, with no growing queue.
        pub is_adequate_at_best: Option<bool> = Figure(Flag, "Targets met at the best factor"),
        /// The scan, by rising scale. Scales that are too low to cover cost even with a full fleet may be missing.
        pub points: Vec<PricePoint> = NotAFigure,
    }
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
    /// The name of the customer's tenant.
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

/// One point of a scan. It rests on a few replications, so it shows a shape and is no figure to quote.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PricePoint {
    /// The factor on list prices.
    pub scale: f64,
    /// In the window.
    pub revenue: f64,
    /// The cost in the window.
    pub cost: f64,
    /// Allocated over owned.
    pub utilization: f64,
    /// Whether every target was met, with no growing queue.
    pub is_adequate: bool,
}
