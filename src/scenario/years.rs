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
    /// The delivery. Nodes that came before the window opens have that age, and their price is sunk.
    pub(crate) at: When,
    pub(crate) nodes: u32,
    pub(crate) capex_per_node: Option<Amount>,
    /// Default: the same share of its capex as the pool's.
    pub(crate) residual_per_node: Option<Amount>,
    pub(crate) life: Option<Duration>,
    /// With this, the nodes are rented, and have no capex.
    pub(crate) rent_per_card_hour: Option<Amount>,
    /// For rented nodes: they go back after this long. Default: they stay.
    pub(crate) term: Option<Duration>,
}

/// Nodes that leave a pool, oldest first. They are drained beforehand.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Retirement {
    pub(crate) at: When,
    pub(crate) nodes: u32,
    /// Default: their `residual_per_node`.
    pub(crate) resale_per_node: Option<Amount>,
}

/// What `cardhour plan` may do with a pool.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Buying {
    /// It may take deliveries, and retire nodes, at each multiple of this from the opening.
    pub(crate) every: Duration,
    /// From an order to its delivery. Default: none.
    pub(crate) lead_time: Option<Duration>,
    /// The most nodes that the pool may own. Default: no limit.
    pub(crate) max_nodes: Option<u32>,
    /// What a node would sell for as the window opens. Default: its `residual_per_node`.
    pub(crate) resale_per_node: Option<Amount>,
    /// How that and the price of a new node move, such as "-20%/y". Default: they stay.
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
    /// It is sold for its residual, and a like one is bought at the same price.
    #[default]
    Replace,
    /// It runs on, with no charge for capital.
    Keep,
    /// It is sold for its residual.
    Retire,
}

/// How competitors' prices for one pool's card move, in place of `market.price_change`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct PoolMarket {
    /// The expected change, such as "-25%/y" or "10%/y".
    pub(crate) price_change: Option<Growth>,
    /// The expected prices, in place of that. They move steadily from one to the next, and stay at the last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) path: Vec<DatedPrice>,
}

/// What competitors are expected to charge for a whole card.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct DatedPrice {
    pub(crate) at: When,
    pub(crate) price_per_card_hour: Amount,
}

/// A level loan on each purchase. It changes cash, and not the NPV.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Financing {
    /// The share of the price that is borrowed.
    pub(crate) debt_share: Share,
    /// A yearly rate, compounded monthly.
    pub(crate) interest: Share,
    /// It is repaid in equal sums at the end of each month.
    pub(crate) term: Duration,
    /// The covenant: the least EBITDA over debt service that the lender allows in any year. Default: 1.
    pub(crate) min_debt_cover: Option<Amount>,
}

impl Financing {
    pub(crate) fn covenant(&self) -> f64 {
        self.min_debt_cover.map_or(1.0, |cover| cover.0)
    }
}
