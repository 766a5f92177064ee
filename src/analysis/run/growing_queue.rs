//! Whether a tenant's queue keeps growing, so that the window understates its waits and the fleet cannot go on.

use crate::engine::sim::{Ledger, TenantUse};

/// A queue counts as growing if it grew in a tenth of the replications or more.
pub(in crate::analysis) fn has_growing_queue(ledgers: &[Ledger], tenant: usize) -> bool {
    let grew = |used: &TenantUse| {
        // Interrupted jobs wait without limit, whatever their patience.
        let has_flood_of_interrupted =
            used.queue_growth.min(used.interruptions as i64) as f64 > (0.05 * used.jobs.arrived as f64).max(20.0);
        used.has_growing_queue || used.jobs.never_started > 0 || (used.jobs.arrived > 0 && has_flood_of_interrupted)
    };
    ledgers.iter().filter(|ledger| grew(&ledger.tenants.at(tenant))).count() * 10 >= ledgers.len().max(1)
}
