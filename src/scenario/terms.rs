//! Tariffs, the market and how tenants answer them, as a file spells them. These comments are the
//! schema's descriptions.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::promises::Credit;
use super::served::TokenPrice;
use crate::units::{Amount, Days, Duration, Growth, ReservedCards, Share, ShareRate, TimeOfDay, Varying};

/// The name under which results show work that has no tariff.
pub(crate) const LIST: &str = "list";

/// Terms of sale, as discounts off the list price.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Tariff {
    /// The discount off the list price, at all hours that `windows` does not cover.
    pub(crate) discount: Share,
    /// Discount hours: times of the week with a discount of their own. Where two overlap, the larger discount applies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) windows: Vec<Window>,
    /// The least time for which a job or a replica is billed.
    pub(crate) minimum: Option<Duration>,
    /// The billed time of a job or a replica is rounded up to a multiple of this.
    pub(crate) increment: Option<Duration>,
    /// Volume discounts, on each customer's card-hours in a billing month.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tiers: Vec<Tier>,
    /// For a reservation: how long its price is fixed and its customer is bound. Default: no commitment.
    pub(crate) term: Option<Duration>,
    /// The share of a term's bill that is paid at its start. It changes cash flow, and not profit.
    pub(crate) upfront: Option<Share>,
    /// Whether this is a spot tariff. Any other work evicts spot work, which may run on spares and unused reservations.
    pub(crate) spot: bool,
    /// Credits for an inference service whose availability in a month falls short. Only the largest that applies is
    /// paid.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) sla: Vec<Credit>,
}

/// Hours at another discount.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Window {
    /// The days on which the discount hours begin. Default: every day.
    #[serde(default)]
    pub(crate) days: Days,
    /// The time of day at which they begin.
    pub(crate) from: TimeOfDay,
    /// The time of day at which they end. If it is not later than `from`, it is on the next day.
    pub(crate) to: TimeOfDay,
    /// The discount in these hours. It replaces the tariff's own.
    pub(crate) discount: Share,
}

/// A discount on the part of a customer's month that lies above a volume.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Tier {
    /// The monthly card-hours above which the discount applies.
    pub(crate) above_card_hours: Amount,
    /// A further discount on the card-hours above that volume.
    pub(crate) discount: Share,
}

/// A reservation: cards that the tenant pays for in every hour, used or not.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Reserve {
    /// The tariff that gives the reservation's discount, term and upfront share. Give this or `tariffs`.
    pub(crate) tariff: Option<String>,
    /// A choice of tariffs. Each customer takes the one that it expects to cost least.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tariffs: Vec<String>,
    /// The cards reserved, shared among the tenant's customers by size. With "best", each customer reserves the number
    /// that costs it least.
    pub(crate) cards: ReservedCards,
    /// The pool in which the cards are reserved. Default: the first that the tenant tries; with jobs, a `response` and
    /// "best", each customer chooses.
    pub(crate) pool: Option<String>,
    /// For a reservation that is already signed: the time left on it. It then renews on the tariff.
    pub(crate) remaining: Option<Duration>,
    /// The fixed price in that signed reservation. Default: the tariff's.
    pub(crate) price_per_card_hour: Option<Amount>,
}

/// How the tenant responds to prices. All of it is an assumption. Even an empty table makes work try first the pool
/// where it costs least.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Response {
    /// The price, for a card-hour of work at speed 1, at which demand is what you wrote. It moves with the market.
    pub(crate) reference_price_per_card_hour: Option<Amount>,
    /// For a service billed by the token: the prices at which demand is what you wrote.
    pub(crate) reference_price: Option<TokenPrice>,
    /// The percentage by which demand falls when the price rises by 1%. Write it without a minus sign.
    pub(crate) elasticity: Option<Amount>,
    /// The most that a low price can multiply demand by. Default: 4.
    pub(crate) max_volume: Option<Amount>,
    /// For jobs: how much dearer a pool can be and still be the first choice of some jobs. Default: "0%".
    pub(crate) indifference: Option<Share>,
    /// The share of jobs that would start later for a lower bill.
    pub(crate) flexible: Option<Share>,
    /// The longest that a flexible job would be put off.
    pub(crate) max_delay: Option<Duration>,
    /// What a delay costs a job's owner, as a share of the job's bill at list price, such as "2%/h".
    pub(crate) delay_cost: Option<Varying<ShareRate>>,
    /// The name of a spot tariff. A job takes it if there is room, and if it is cheaper even after lost work.
    pub(crate) spot_tariff: Option<String>,
    /// The share of jobs that would consider spot. Default: "100%".
    pub(crate) interruptible: Option<Share>,
}

/// How fast customers leave. The rates add up, and all are assumptions.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Churn {
    /// The rate at which customers leave whatever you do, such as "2%/mo".
    pub(crate) rate: Option<ShareRate>,
    /// The added rate for a customer whose work is all refused. If half is refused, half of this rate is added.
    pub(crate) if_refused: Option<ShareRate>,
    /// The added rate for a customer whose jobs all wait longer than `long_wait`. It scales like `if_refused`.
    pub(crate) if_waiting: Option<ShareRate>,
    /// The wait that customers count as too long.
    pub(crate) long_wait: Option<Duration>,
    /// The added rate for a customer that gets none of its promised performance. It scales like `if_refused`.
    pub(crate) if_slowed: Option<ShareRate>,
    /// The added rate for each 10% that a customer pays above the market's price.
    pub(crate) if_undercut: Option<ShareRate>,
    /// The mean time until a similar customer replaces one that left. Default: never.
    pub(crate) replaced_after: Option<Duration>,
}

/// How competitors' prices move, and how demand responds to them. All of it is an assumption.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Market {
    /// The expected change in competitors' prices, such as "-20%/y". Prices move at the start of each month.
    pub(crate) price_change: Option<Growth>,
    /// How uncertain their price is a year ahead, as the standard deviation of its logarithm.
    pub(crate) volatility: Share,
    /// How much of each move your own list prices follow. At "0%" they stay where they are.
    pub(crate) follow: Share,
    /// How far above the market's price you can charge before any work goes to competitors.
    pub(crate) tolerated_premium: Share,
    /// The further premium, above the tolerated price, at which half of the work has gone. Default: "20%".
    pub(crate) halving_premium: Option<Share>,
}

impl Default for Market {
    fn default() -> Self {
        Self {
            price_change: None,
            volatility: Share(0.0),
            follow: Share(1.0),
            tolerated_premium: Share(0.0),
            halving_premium: None,
        }
    }
}

impl Reserve {
    /// The tariffs that it may be taken on.
    pub(crate) fn menu(&self) -> impl Iterator<Item = &String> {
        self.tariff.iter().chain(&self.tariffs)
    }
}

impl Tariff {
    pub(crate) fn has_discount(&self) -> bool {
        let mut others =
            self.windows.iter().map(|window| window.discount).chain(self.tiers.iter().map(|tier| tier.discount));
        self.discount.0 > 0.0 || others.any(|discount| discount.0 > 0.0)
    }
}
