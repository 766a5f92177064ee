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
    /// Off list at all hours outside the windows.
    pub(crate) discount: Share,
    /// Where they overlap, the deepest discount applies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) windows: Vec<Window>,
    /// A shorter job is billed for this long, once.
    pub(crate) minimum: Option<Duration>,
    /// A job's time is rounded up to a multiple of this.
    pub(crate) increment: Option<Duration>,
    /// Further discounts on each customer's monthly volume.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tiers: Vec<Tier>,
    /// How long a reservation holds its price, and its customer. Default: it holds neither.
    pub(crate) term: Option<Duration>,
    /// The share of a term's bill that is paid at its start.
    pub(crate) upfront: Option<Share>,
    /// Spot work is evicted by any other, and may run on spares and on unused reservations.
    pub(crate) spot: bool,
    /// Credits for a service, by each customer's availability in each month. The largest that applies is given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) sla: Vec<Credit>,
}

/// Hours at another discount.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Window {
    /// The days on which it opens. Default: all.
    #[serde(default)]
    pub(crate) days: Days,
    pub(crate) from: TimeOfDay,
    /// If this is no later than `from`, it is on the next day.
    pub(crate) to: TimeOfDay,
    /// The discount in this window, in place of the tariff's.
    pub(crate) discount: Share,
}

/// A discount on the part of a customer's month that lies above a volume.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Tier {
    pub(crate) above_card_hours: Amount,
    /// Off what would otherwise be paid.
    pub(crate) discount: Share,
}

/// Cards that are paid for every hour, used or not, and lent only to preemptible work.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Reserve {
    /// The tariff that gives its discount, term and upfront part.
    pub(crate) tariff: Option<String>,
    /// A menu of such tariffs, in place of `tariff`. Customers take the one that they expect to cost least.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tariffs: Vec<String>,
    /// For the whole tenant, shared among its customers by size. With "best", each customer chooses.
    pub(crate) cards: ReservedCards,
    /// Default: the pool that the tenant tries first. Customers with jobs, a `response` and "best" each choose.
    pub(crate) pool: Option<String>,
    /// For a contract that exists already: what is left of its term. It then renews on the tariff.
    pub(crate) remaining: Option<Duration>,
    /// The price in that contract. Default: the tariff's.
    pub(crate) price_per_card_hour: Option<Amount>,
}

/// How a tenant answers prices; all of it is assumption. With this table, even empty, its work
/// tries first the pool that is cheapest for its speed.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Response {
    /// The price of a card-hour of work at speed 1 at which its demand is as written. It moves with the market.
    pub(crate) reference_price_per_card_hour: Option<Amount>,
    /// For a service that is billed by the token: the prices at which its demand is as written.
    pub(crate) reference_price: Option<TokenPrice>,
    /// Volume scales by (price / reference price) ^ -elasticity, at the price that each piece of work would pay.
    pub(crate) elasticity: Option<Amount>,
    /// The most that a low price can multiply demand by. Default: 4.
    pub(crate) max_volume: Option<Amount>,
    /// Some jobs and customers prefer a pool that is dearer for their work by less than this. Default: "0%".
    pub(crate) indifference: Option<Share>,
    /// The share of its jobs that may be put off for a lower bill.
    pub(crate) flexible: Option<Share>,
    pub(crate) max_delay: Option<Duration>,
    /// What putting a job off costs its owner, as a share of its list-price bill.
    pub(crate) delay_cost: Option<Varying<ShareRate>>,
    /// A spot tariff, which a job takes if there is room and it is cheaper after lost work.
    pub(crate) spot_tariff: Option<String>,
    /// The share of its jobs that would consider spot. Default: all.
    pub(crate) interruptible: Option<Share>,
}

/// How fast customers leave; all of it is assumption. The rates add up.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Churn {
    /// Whatever the operator does.
    pub(crate) rate: Option<ShareRate>,
    /// The added rate of leaving if all of a customer's work is refused. If half is refused, it leaves at half of this rate.
    pub(crate) if_refused: Option<ShareRate>,
    /// The added rate of leaving if all of a customer's jobs waited longer than `long_wait`.
    pub(crate) if_waiting: Option<ShareRate>,
    pub(crate) long_wait: Option<Duration>,
    /// The added rate of leaving if neighbours left a customer none of the performance that it was promised.
    pub(crate) if_slowed: Option<ShareRate>,
    /// For each 10% by which its price is above the market's.
    pub(crate) if_undercut: Option<ShareRate>,
    /// The mean time until a like customer comes in its place. Default: none does.
    pub(crate) replaced_after: Option<Duration>,
}

/// How competitors' prices move; all of it is assumption. They start at each pool's `market_price_per_card_hour`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Market {
    /// The expected change, such as "-20%/y". Prices move at the start of each month.
    pub(crate) price_change: Option<Growth>,
    /// How uncertain the price a year ahead is: the standard deviation of its logarithm.
    pub(crate) volatility: Share,
    /// How far our list prices follow the market's. At 0% they stay, and competitors undercut them.
    pub(crate) follow: Share,
    /// How far above the market's price work can be sold before any of it goes to competitors.
    pub(crate) tolerated_premium: Share,
    /// How far above that tolerated price half of the work has gone. Default: "20%".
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
