//! The figures of tariffs, for the operator and for its customers.

use super::metric::figures;
use serde::Serialize;

use super::Cost;
use crate::analysis::Estimate;

figures! {
    /// What one tenant paid, and what it was worth. Its card-hours count a slice at the larger of compute and memory.
    pub struct TenantFinancials<T> {
        /// The tenant's share of each pool's cost, by the cards that it held or reserved.
        pub cost: T = Figure(Money, "Share of cost"),
        /// The tenant's bill, less its `cost`.
        pub margin: T = Figure(Money, "Margin"),
        /// The tenant's bill, divided by the card-hours that it held.
        pub paid_per_card_hour: T = Figure(Money, "Paid per card-hour"),
        /// What discounts took off its bill, against paying the list price on demand.
        pub discounts: T = Figure(Money, "Discounts"),
        /// The SLA credits that it got.
        pub credits: T = Figure(Money, "SLA credits"),
        /// The cards that its customers had reserved when the window opened.
        pub reserved_cards: T = Figure(Number, "Cards reserved"),
        /// The share of its card-hours that reservations covered.
        pub coverage: T = Figure(Share, "Use covered by reservations"),
        /// What it paid for reserved cards that it did not use.
        pub unused_commitment: T = Figure(Money, "Unused commitment"),
        /// The share of its card-hours that it bought as spot.
        pub spot_share: T = Figure(Share, "Use bought as spot"),
        /// The work that it bought at these prices, as a multiple of the demand that you wrote.
        pub volume_factor: T = Figure(Factor, "Factor on demand"),
        /// The customers that it had when the window closed.
        pub customers: T = Figure(Number, "Customers at the close"),
        /// The customers that left in the window.
        pub customers_lost: T = Figure(Number, "Customers lost"),
    }

    /// What was sold on one tariff.
    pub struct TariffFigures<T> {
        /// The card-hours sold on this tariff. A slice counts by the larger of its compute and memory.
        pub card_hours: T = Figure(Number, "Card-hours sold"),
        /// What they earned, including payments for unused reservations.
        pub revenue: T = Figure(Money, "Revenue"),
        /// What the tariff took off the list price of that use.
        pub discounts: T = Figure(Money, "Discounts"),
    }

    /// The scenario against the same runs with all sold on demand at list, but for existing contracts.
    pub struct DiscountEffect {
        /// The revenue given up on demand that would have come anyway.
        pub given_away: Option<Estimate> = Figure(Money, "Given to demand that would have come anyway"),
        /// The revenue from demand that the discounts won or kept.
        pub won_or_kept: Option<Estimate> = Figure(Money, "Revenue from demand won or kept"),
        /// The share of use, valued at list prices, that would be lost without the discounts.
        pub retained_share: Option<Estimate> = Figure(Share, "Volume that discounts retain"),
        /// The profit with the discounts, less the profit without them.
        pub profit_gain: Option<Estimate> = Figure(Money, "Gain in profit"),
        /// What the discounts add to the profit of a bad run, its 5th percentile.
        pub profit_p05_gain: Option<f64> = Figure(Money, "Gain in a bad run's profit"),
    }

    /// Profit against the level of list prices, once demand has answered it. Each scale is a factor on all of them.
    pub struct PriceResponse {
        /// The lowest multiple of today's list prices that covers the window's cost, if any from 0.1 to 20 does.
        pub covers_from_scale: Option<f64> = Figure(Factor, "Lowest factor that covers cost"),
        /// Whether every target is met at that price, with no growing queue.
        pub is_adequate_from: Option<bool> = Figure(Flag, "Targets met at the lowest factor"),
        /// The multiple at which rising prices stop covering the cost. It is 20 if they never stop.
        pub covers_to_scale: Option<f64> = Figure(Factor, "Highest factor that covers cost"),
        /// The highest multiple at which no demand goes to competitors, if there is a market price.
        pub market_scale: Option<f64> = Figure(Factor, "Highest factor that the market bears"),
        /// The multiple with the most profit, or the smallest loss.
        pub best_scale: f64 = Figure(Factor, "Most profitable factor"),
        /// The profit at `best_scale`.
        pub best_profit: Option<Estimate> = Figure(Money, "Profit at the best factor"),
        /// Whether every target is met at `best_scale`, with no growing queue.
        pub is_adequate_at_best: Option<bool> = Figure(Flag, "Targets met at the best factor"),
        /// The prices that were scanned, from the lowest up. Each rests on a few runs, so do not quote them.
        pub points: Vec<PricePoint> = NotAFigure,
    }
}

/// One billing month of the whole fleet.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MonthFigures {
    /// The month's number, from 1.
    pub month: usize,
    /// The month's length: 730 hours, unless it is the last.
    pub hours: f64,
    /// Revenue after discounts. An upfront payment is spread over its term.
    pub revenue: Option<Estimate>,
    /// What discounts took off the list price.
    pub discounts: Option<Estimate>,
    /// The SLA credits given back.
    pub credits: Option<Estimate>,
    /// The month's cost, line by line.
    pub cost: Cost,
    /// Revenue less cost, before any subsidy.
    pub profit: Option<Estimate>,
    /// The share of runs in which this month made a loss.
    pub loss_probability: Option<Estimate>,
}

/// One customer in the window, together with any that replaced it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CustomerFigures {
    /// The name of the customer's tenant.
    pub tenant: String,
    /// The customer's rank in its tenant, where 1 is the largest.
    pub customer: usize,
    /// The customer's name in the trace, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its share of its tenant's demand.
    pub demand_share: f64,
    /// The cards that it reserved.
    pub reserved_cards: f64,
    /// The card-hours that it held. A slice counts by the larger of its compute and memory.
    pub card_hours: Option<Estimate>,
    /// What it paid. All the bills add up to the revenue.
    pub bill: Option<Estimate>,
    /// What discounts took off its bill.
    pub discounts: Option<Estimate>,
    /// The share of its card-hours that its reservation covered.
    pub coverage: Option<Estimate>,
    /// What it paid for reserved cards that it did not use.
    pub unused_commitment: Option<Estimate>,
    /// For a customer of an inference service: its availability over the whole window.
    pub availability: Option<Estimate>,
    /// The share of its months that earned an SLA credit.
    pub breach_share: Option<Estimate>,
    /// The SLA credits that it got.
    pub credits: Option<Estimate>,
}

/// One point of a scan. It rests on a few replications, so it shows a shape and is no figure to quote.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PricePoint {
    /// The multiple of today's list prices.
    pub scale: f64,
    /// The revenue in the window.
    pub revenue: f64,
    /// The cost in the window.
    pub cost: f64,
    /// Allocated card-hours, as a share of those owned.
    pub utilization: f64,
    /// Whether every target was met, with no growing queue.
    pub is_adequate: bool,
}
