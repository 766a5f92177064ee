//! Purchases, retirements, loans and the market for each card, as a file spells them. These comments are the schema's
//! descriptions.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::units::{Amount, Duration, Growth, Micros, Quantity, Share, When, hours};

/// Nodes that join a pool. Where a key is left out, the pool's `cost` gives it.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Purchase {
    /// When the nodes are delivered. Nodes delivered before the window opens have that age, and their price is sunk.
    pub(crate) at: When,
    /// How many nodes are delivered.
    pub(crate) nodes: u32,
    /// The price of each node. Default: the pool's.
    pub(crate) capex_per_node: Option<Amount>,
    /// What each node sells for at the end of its life. Default: the same share of its price as the pool's.
    pub(crate) residual_per_node: Option<Amount>,
    /// The time over which the price is repaid. Default: the pool's.
    pub(crate) life: Option<Duration>,
    /// Rents the nodes instead of buying them. They still pay the pool's energy, space and support, so give them their
    /// own pool if the rent covers those.
    pub(crate) rent_per_card_hour: Option<Amount>,
    /// For rented nodes: how long you keep them. Default: for ever.
    pub(crate) term: Option<Duration>,
}

/// Nodes that leave a pool, oldest first. They are drained beforehand.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Retirement {
    /// When the nodes leave.
    pub(crate) at: When,
    /// How many nodes leave.
    pub(crate) nodes: u32,
    /// What each node sells for. Default: its `residual_per_node`.
    pub(crate) resale_per_node: Option<Amount>,
}

/// What `cardhour plan` and `cardhour quote` may buy or retire in this pool.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Buying {
    /// Deliveries and retirements may happen at each multiple of this time from the window's opening.
    pub(crate) every: Duration,
    /// The time from an order to its delivery. Default: "0s".
    pub(crate) lead_time: Option<Duration>,
    /// The most nodes that the pool may own. Default: no limit.
    pub(crate) max_nodes: Option<u32>,
    /// What a used node would sell for when the window opens. Default: its `residual_per_node`.
    pub(crate) resale_per_node: Option<Amount>,
    /// How the prices of new and used nodes move, such as "-20%/y". Default: no change.
    pub(crate) price_change: Option<Growth>,
}

impl Buying {
    /// What a used node is expected to sell for, if the file says.
    pub(crate) fn resale_at(&self, time: Micros) -> Option<f64> {
        self.resale_per_node.map(|resale| (resale.0 * self.price_level(time)).round())
    }

    /// The factor on the prices of nodes at `time`.
    pub(crate) fn price_level(&self, time: Micros) -> f64 {
        libm::exp(self.price_change.map_or(0.0, Quantity::value) * hours(time))
    }
}

/// What becomes of a node when its life ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum EndOfLife {
    /// The node is sold for its residual value, and another is bought at the same price.
    #[default]
    Replace,
    /// The node runs on, with no further capital cost.
    Keep,
    /// The node is sold for its residual value.
    Retire,
}

/// How competitors' prices for this pool's card move. It overrides `market.price_change`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct PoolMarket {
    /// The expected change in their prices, such as "-25%/y" or "10%/y".
    pub(crate) price_change: Option<Growth>,
    /// Their expected prices at given times, instead of `price_change`. The price moves steadily from one to the next,
    /// and stays at the last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) path: Vec<DatedPrice>,
}

/// What competitors are expected to charge for a whole card.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct DatedPrice {
    /// When the price is reached.
    pub(crate) at: When,
    /// What competitors then charge for a whole card.
    pub(crate) price_per_card_hour: Amount,
}

/// A loan on each purchase, repaid in equal monthly sums. It changes cash flow, and not the NPV.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Financing {
    /// The share of each purchase that is borrowed.
    pub(crate) debt_share: Share,
    /// The yearly rate of interest, compounded monthly.
    pub(crate) interest: Share,
    /// The time over which each loan is repaid.
    pub(crate) term: Duration,
    /// The covenant: the lowest debt cover that the lender allows in any year. Default: 1.
    pub(crate) min_debt_cover: Option<Amount>,
}

impl Financing {
    pub(crate) fn covenant(&self) -> f64 {
        self.min_debt_cover.map_or(1.0, |cover| cover.0)
    }
}
