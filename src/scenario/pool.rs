//! A pool and its cost, as a file spells them. These comments are the schema's descriptions.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::origins::Origin;
use super::profile::Profile;
use super::promises::{Failures, Maintenance, Sharing};
use super::years::{Buying, EndOfLife, PoolMarket, Purchase, Retirement};
use crate::units::{Amount, Duration, Share};

/// Nodes with one kind of card, cut in one way.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Pool {
    /// A name from `cardhour cards`, or from this file's `cards`.
    pub(crate) card: String,
    /// Nodes in service as the window opens.
    pub(crate) nodes: u32,
    /// Nodes owned on top of those, which take the place of failed ones.
    #[serde(default)]
    pub(crate) spare_nodes: u32,
    pub(crate) cards_per_node: u32,
    #[serde(default)]
    pub(crate) slicing: Slicing,
    /// The profiles that it sells. Default: all that its slicing has, and "whole".
    pub(crate) profiles: Option<Vec<Profile>>,
    /// For vGPU and fractions. Default: "best-effort".
    pub(crate) sharing: Option<Sharing>,
    /// For fractions: the cards of compute that are sold on each card. Default: 1.
    pub(crate) oversubscription: Option<Amount>,
    /// The MIG profiles that every card is cut into, in place of cutting on demand.
    pub(crate) layout: Option<Vec<String>>,
    /// Which part of a MIG card can be cut again.
    pub(crate) recut: Option<Recut>,
    /// How long a newly cut MIG slice is held before work can start on it.
    pub(crate) recut_time: Option<Duration>,
    /// Host CPUs on a node. Default: no limit.
    pub(crate) cpus_per_node: Option<Amount>,
    /// Host memory on a node. Default: no limit.
    pub(crate) host_memory_gb_per_node: Option<Amount>,
    /// Nodes are grouped in islands of this many, which a gang cannot span.
    pub(crate) nodes_per_island: Option<u32>,
    /// The list price of a whole card. The break-even needs none.
    pub(crate) price_per_card_hour: Option<Amount>,
    /// The list price of one slice of a profile, in place of its share of the card's.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) price_per_slice_hour: IndexMap<String, Amount>,
    /// What competitors charge for a whole card of this kind, as the window opens.
    pub(crate) market_price_per_card_hour: Option<Amount>,
    pub(crate) market: Option<PoolMarket>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) purchases: Vec<Purchase>,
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
    /// Not at all.
    #[default]
    Whole,
    /// In slices that occupy slots at their legal starts.
    Mig,
    /// In equal instances, one size on a card at a time.
    Vgpu,
    /// In any amounts of compute and of memory.
    Fraction,
}

/// Which part of a MIG card can be cut again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Recut {
    /// Any free slots, while their neighbours run.
    FreeSlots,
    /// Only an empty card, which is cut wholly into the profile asked for.
    EmptyCards,
}

/// What a pool costs. All but energy runs for every owned node, spare or down.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Cost {
    pub(crate) capex_per_node: Amount,
    /// What a node sells for at the end of its life.
    pub(crate) residual_per_node: Amount,
    /// The time over which capex is paid back.
    pub(crate) life: Option<Duration>,
    /// How long before the window the pool's first nodes were bought. Their price is then sunk.
    pub(crate) age: Option<Duration>,
    /// Default: "replace".
    pub(crate) end_of_life: Option<EndOfLife>,
    /// What each purchase costs on top of its nodes, whatever its size.
    pub(crate) capex_per_order: Option<Amount>,
    /// A yearly rate, compounded monthly. At 0%, straight-line depreciation.
    pub(crate) cost_of_capital: Share,
    /// How many of the owned nodes a grant paid for. Their capital is left out, and their other costs count.
    pub(crate) grant_funded_nodes: Option<u32>,
    /// What a healthy, empty node draws.
    pub(crate) power_idle_kw: Amount,
    /// What a fully allocated node draws. Default: its idle power.
    pub(crate) power_peak_kw: Option<Amount>,
    /// The building's power divided by the nodes'.
    pub(crate) pue: Amount,
    pub(crate) energy_per_kwh: Amount,
    pub(crate) space_per_node_month: Amount,
    pub(crate) support_per_node_month: Amount,
    /// For rented hardware, in place of capex.
    pub(crate) rent_per_card_hour: Amount,
    /// Where these costs came from, for reports. Default: "assumed".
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
