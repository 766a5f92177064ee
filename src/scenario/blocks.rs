//! Contracts for a block of cards. These comments are the schema's descriptions.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::tenant::ServiceTarget;
use super::{LIST, Scenario, ServiceTenant, TenantEntry};
use crate::units::{Amount, Duration, Micros, Share, When};

/// The table of a file that holds them.
pub(crate) const CONTRACTS: &str = "contracts";

/// Whole cards that one customer pays for in every hour of a term, used or not. It does not renew.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Block {
    /// The number of whole cards. The customer pays for them in every hour, used or not.
    pub(crate) cards: u32,
    /// The agreed price of a card-hour.
    pub(crate) price_per_card_hour: Amount,
    /// When the term starts. It may be a date in the past. Default: the window's opening.
    pub(crate) from: Option<When>,
    /// How long the contract lasts. It does not renew.
    pub(crate) term: Duration,
    /// The pool that supplies the cards. Default: the first that starts with nodes.
    pub(crate) pool: Option<String>,
    /// The share of the cards that the customer keeps busy. The rest may be lent to preemptible work. Default: "100%".
    pub(crate) used: Option<Share>,
    /// The name of a tariff whose `sla` and `upfront` apply.
    pub(crate) tariff: Option<String>,
    /// The service level that the contract must get.
    pub(crate) target: Option<ServiceTarget>,
}

impl Block {
    pub(crate) fn used_cards(&self) -> f64 {
        (f64::from(self.cards) * self.used.map_or(1.0, |used| used.0)).round()
    }

    /// The engine holds a block as one replica for each card in use, under a reservation.
    fn as_service(&self, pool: &str) -> ServiceTenant {
        let keys = json!({
            "pools": [pool],
            "load": format!("{}/s", self.used_cards()),
            "replica_capacity": "1/s",
            "replicas": self.used_cards() as u32,
            "reserve": {
                "tariff": self.tariff.as_deref().unwrap_or(LIST),
                "cards": self.cards,
                "remaining": self.term,
                "price_per_card_hour": self.price_per_card_hour,
            },
            "target": self.target,
        });
        serde_json::from_value(keys).expect("these are keys of a service")
    }
}

impl Scenario {
    pub(crate) fn resolve_blocks(&mut self) {
        let service = |block: &Block| block.as_service(self.pool_name(self.pool_of(block)));
        self.block_services = self.file.contracts.values().map(service).collect();
    }

    pub(crate) fn pool_of(&self, block: &Block) -> usize {
        let named = block.pool.as_ref().and_then(|name| self.file.pools.get_index_of(name));
        named.or_else(|| self.file.pools.values().position(|pool| pool.nodes > 0)).unwrap_or(0)
    }

    /// On the clock of the scenario's own window.
    pub(crate) fn term_of(&self, block: &Block) -> Range<Micros> {
        let start = block.from.map_or(0, |from| from.since(self.start));
        start..start + block.term.0
    }

    /// The cards of a pool that blocks hold at `time`.
    pub(crate) fn cards_in_blocks(&self, pool: usize, time: Micros) -> u64 {
        let there = self.file.contracts.values().filter(|block| self.pool_of(block) == pool);
        there.filter(|block| self.term_of(block).contains(&time)).map(|block| u64::from(block.cards)).sum()
    }

    pub(crate) fn block_of(&self, entry: TenantEntry<'_>) -> Option<&Block> {
        self.file.contracts.get(entry.name).filter(|_| entry.table == CONTRACTS)
    }
}
