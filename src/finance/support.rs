//! What it costs to keep the promises.

use crate::engine::sim::PoolUse;
use crate::scenario::Support;
use crate::scenario::compiled::PoolInput;
use crate::units::{MONTH, hours};

/// Money, but for the count of tickets. With the nodes' upkeep it makes up the cost of support.
#[derive(Clone, Copy, Default)]
pub(crate) struct SupportCosts {
    pub(crate) on_call: f64,
    pub(crate) monitoring: f64,
    pub(crate) incidents: f64,
    pub(crate) tickets: f64,
    pub(crate) catalog: f64,
    pub(crate) tickets_opened: f64,
}

impl SupportCosts {
    /// One pool's, with this `share` of what belongs to no pool.
    pub(super) fn of(
        support: &Support,
        pool: &PoolInput,
        used: &PoolUse,
        months: f64,
        customer_hours: f64,
        share: f64,
    ) -> Self {
        let tickets_opened = support.tickets_per_customer.map_or(0.0, |rate| rate.per_hour()) * customer_hours * share
            + support.tickets_per_interruption.0 * used.outage_stats.interruptions as f64
            + support.tickets_per_shortfall_hour.0 * used.shortfall;
        Self {
            on_call: support.on_call_per_month.0 * months * share,
            monitoring: support.monitoring_per_node_month.0 * used.owned
                / f64::from(pool.cards_per_node)
                / hours(MONTH),
            incidents: support.per_incident.0 * used.outage_stats.incidents as f64,
            tickets: support.per_ticket.0 * tickets_opened,
            catalog: support.per_profile_month.0
                * months
                * if used.owned > 0.0 { pool.slice_profiles.len() as f64 } else { 0.0 },
            tickets_opened,
        }
    }

    pub(crate) fn total(&self) -> f64 {
        self.on_call + self.monitoring + self.incidents + self.tickets + self.catalog
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.on_call += other.on_call;
        self.monitoring += other.monitoring;
        self.incidents += other.incidents;
        self.tickets += other.tickets;
        self.catalog += other.catalog;
        self.tickets_opened += other.tickets_opened;
    }
}
