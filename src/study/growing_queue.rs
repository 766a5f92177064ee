//! Whether a tenant's queue keeps growing, so that the window understates its waits and the fleet cannot go on.

use super::figures::TenantFigures;
use crate::plan::Plan;
use crate::sim::{Ledger, TenantUse};

/// `figures` are those of the tenant, before its targets are judged.
pub(super) fn has_growing_queue(plan: &Plan, ledgers: &[Ledger], tenant: usize, figures: &TenantFigures) -> bool {
    let (Some(terms), Some(jobs)) = (plan.tenants[tenant].jobs(), &figures.jobs) else { return false };
    let is_common = |happens: fn(&TenantUse) -> bool| {
        ledgers.iter().filter(|ledger| happens(&ledger.tenants[tenant])).count() * 10 >= ledgers.len()
    };
    let floods = is_common(|used| used.queue_growth as f64 > (0.05 * used.jobs.arrived as f64).max(20.0));
    let arrived = jobs.arrived.map_or(0.0, |arrived| arrived.mean);
    let creeps = jobs.queue_growth.is_some_and(|growth| growth.low > 0.0 && growth.mean > (0.002 * arrived).max(5.0));
    // Impatience bounds a queue, which then differs between two moments only by chance or the calendar. Very patient
    // jobs reach that bound only in a warm-up that waits for them.
    let patience = terms.mean_time_to_give_up();
    let has_reached_bound = plan.settling.extends_warmup && !plan.tenants[tenant].is_played_once();
    let is_unbounded = plan.settling.is_unlimited(patience) || (patience > plan.horizon / 4 && !has_reached_bound);
    // Interrupted jobs wait without limit, whatever their patience.
    let is_interrupted = figures.interruptions.is_some_and(|interruptions| interruptions.mean > 0.0);
    is_common(|used| used.is_unsettled || used.jobs.never_started > 0)
        || floods && (is_unbounded || is_interrupted)
        || creeps && is_unbounded
}
