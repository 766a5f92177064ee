//! One replication, with the cards that some tenants held in each hour.

use super::conditions::Conditions;
use super::events::{Event, EventKind};
use super::{Cancellation, Ledger, Sim};
use crate::engine::scheduler::Policies;
use crate::error::Result;
use crate::scenario::compiled::SimInput;
use crate::units::{HOUR, cards};

/// The ledger, and the card-hours in each hour of the window of those tenants for which `is_counted` holds.
pub(crate) fn replicate_by_the_hour(
    input: &SimInput,
    policies: &Policies,
    replication: u32,
    is_counted: &[bool],
    stop: &Cancellation,
) -> Result<(Ledger, Vec<f64>)> {
    let mut sim = Sim::open(input, policies, Conditions::settled(input, policies, replication, stop)?, stop, None)?;
    let mut hourly = Vec::new();
    let mut so_far = 0.0;
    for hour in 0..input.window_hours() {
        let end = input.horizon.min((hour + 1) * HOUR);
        stop.check()?;
        sim.run_until(Event::new(end, EventKind::Finish, 0))?;
        let accounts = input.accounts.iter().zip(sim.world.meter.accounts(end));
        let counted = accounts.filter(|(account, _)| is_counted[account.tenant]);
        let held: f64 = counted.map(|(account, used)| used.held_h * cards(input.slice_profile(account).compute)).sum();
        hourly.push((held - so_far).max(0.0));
        so_far = held;
    }
    Ok((sim.close()?, hourly))
}
