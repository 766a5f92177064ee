//! A pool and its cost, as a file spells them. These comments are the schema's descriptions.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::origins::Origin;
use super::profile::Profile;
use super::promises::{Failures, Maintenance, Sharing};
use super::years::{Buying, EndOfLife, PoolMarket, Purchase, Retirement};
use crate::units::{Amount, Duration, Share};

/// A group of identical nodes.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Pool {
    /// The type of card: a name from `cardhour cards`, or from this file's `cards`.
    pub(crate) card: String,
    /// The nodes in service when the window opens. It may be 0 in a pool with `purchases` or `buying`.
    pub(crate) nodes: u32,
    /// Further nodes that you own and hold back to replace failed ones.
    #[serde(default)]
    pub(crate) spare_nodes: u32,
    /// The cards in each node.
    pub(crate) cards_per_node: u32,
    /// How a card is divided among jobs.
    #[serde(default)]
    pub(crate) slicing: Slicing,
    /// The only profiles that the pool sells, such as `["1g.10gb", "whole"]`. Default: all that its slicing allows, and
    /// "whole".
    pub(crate) profiles: Option<Vec<Profile>>,
    /// How vGPU guests or fractions on one card share its time. Default: "best-effort".
    pub(crate) sharing: Option<Sharing>,
    /// For fractions: how many cards' worth of compute is sold on each card, up to 10. Memory is never oversold.
    /// Default: 1.
    pub(crate) oversubscription: Option<Amount>,
    /// The MIG profiles into which every card is permanently cut, such as `["4g.40gb", "2g.20gb", "1g.10gb"]`. It
    /// excludes `recut` and `recut_time`. Default: cards are cut on demand.
    pub(crate) layout: Option<Vec<String>>,
    /// When a MIG card can be cut into new slices. Default: "free-slots".
    pub(crate) recut: Option<Recut>,
    /// How long it takes to cut a new MIG slice. The job holds the slice, and pays for it, meanwhile. A slice that is
    /// already cut in that place is reused at once.
    pub(crate) recut_time: Option<Duration>,
    /// The host CPUs in each node. Default: no limit.
    pub(crate) cpus_per_node: Option<Amount>,
    /// The host memory in each node. Default: no limit.
    pub(crate) host_memory_gb_per_node: Option<Amount>,
    /// The size of an island: a group of neighbouring nodes that a gang must stay within. Default: no limit.
    pub(crate) nodes_per_island: Option<u32>,
    /// The list price of a whole card for an hour. Revenue and profit need it, and the break-even does not.
    pub(crate) price_per_card_hour: Option<Amount>,
    /// List prices by profile, such as `{ "1g.10gb" = 0.50 }`. Default: the card's price times the larger of the
    /// slice's shares of compute and memory.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) price_per_slice_hour: IndexMap<String, Amount>,
    /// What competitors charge for a whole card of this type when the window opens.
    pub(crate) market_price_per_card_hour: Option<Amount>,
    pub(crate) market: Option<PoolMarket>,
    /// Nodes that join the pool on given dates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) purchases: Vec<Purchase>,
    /// Nodes that leave the pool on given dates, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) retirements: Vec<Retirement>,
    pub(crate) buying: Option<Buying>,
    #[serde(default)]
    pub(crate) cost: Cost,
    pub(crate) failures: Option<Failures>,
    pub(crate) maintenance: Option<Maintenance>,
}

/// How a pool's cards are shared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Slicing {
    /// Cards are sold only whole.
    #[default]
    Whole,
    /// Isolated slices at fixed positions on the card.
    Mig,
    /// Equal guests, of one size on a card at a time.
    Vgpu,
    /// Any amounts of compute and memory.
    Fraction,
}

/// Which part of a MIG card can be cut again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Recut {
    /// Free slots are cut while their neighbours run, as with the Kubernetes DRA driver.
    FreeSlots,
    /// Only an empty card is cut, wholly into the profile asked for, as with mig-parted.
    EmptyCards,
}

/// What the pool costs. Every owned node pays all of it but energy, even while it is spare or down.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Cost {
    /// The purchase price of a node. It needs a `life`.
    pub(crate) capex_per_node: Amount,
    /// What a node sells for at the end of its life.
    pub(crate) residual_per_node: Amount,
    /// The time over which the purchase price is repaid.
    pub(crate) life: Option<Duration>,
    /// How long before the window the pool's first nodes were bought. Their price is then sunk, and the NPV leaves it
    /// out.
    pub(crate) age: Option<Duration>,
    /// What happens to a node when its life ends. Default: "replace".
    pub(crate) end_of_life: Option<EndOfLife>,
    /// A fixed cost for each purchase, however many nodes it has.
    pub(crate) capex_per_order: Option<Amount>,
    /// The yearly return that the money must earn, compounded monthly. "0%" gives straight-line depreciation.
    pub(crate) cost_of_capital: Share,
    /// How many of the owned nodes a grant paid for. Their capital cost is left out, and their other costs count.
    pub(crate) grant_funded_nodes: Option<u32>,
    /// The power that a healthy, empty node draws.
    pub(crate) power_idle_kw: Amount,
    /// The power that a fully allocated node draws. Default: `power_idle_kw`.
    pub(crate) power_peak_kw: Option<Amount>,
    /// Power usage effectiveness: the building's power divided by the nodes' power.
    pub(crate) pue: Amount,
    /// The price of electricity.
    pub(crate) energy_per_kwh: Amount,
    /// The monthly cost of hosting a node.
    pub(crate) space_per_node_month: Amount,
    /// The monthly cost of maintaining a node.
    pub(crate) support_per_node_month: Amount,
    /// The rent of a card, if you rent the hardware instead of buying it.
    pub(crate) rent_per_card_hour: Amount,
    /// Where these costs came from. Reports repeat it, and it changes no figure. Default: "assumed".
    pub(crate) origin: Option<Origin>,
}

impl Default for Cost {
    fn default() -> Self {
        let zero = Amount(0.0);
        Self {
            capex_per_node: zero,
            residual_per_node: zero,
            life: None,
            age: None,
            end_of_life: None,
            capex_per_order: None,
            cost_of_capital: Share(0.0),
            grant_funded_nodes: None,
            power_idle_kw: zero,
            power_peak_kw: None,
            pue: Amount(1.0),
            energy_per_kwh: zero,
            space_per_node_month: zero,
            support_per_node_month: zero,
            rent_per_card_hour: zero,
            origin: None,
        }
    }
}
