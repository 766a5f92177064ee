//! The ranges of failures, maintenance, needs, checkpoints and support, and the keys that they need.

use super::Rules;
use crate::error::Result;
use crate::scenario::promises::{Failures, Maintenance, Need};
use crate::scenario::{Pool, Profile, ScenarioFile, Slicing, TenantEntry, TenantKind};
use crate::units::{Duration, HOUR, Interval, Quantity, SECOND, Share, YEAR};

const SHORTEST: Duration = Duration(SECOND);
const LONGEST: Duration = Duration(1000 * YEAR);

pub(super) fn check_pool(rules: &Rules, pool: &Pool) -> Result<()> {
    let is_time_shared = matches!(pool.slicing, Slicing::Vgpu | Slicing::Fraction);
    rules.exclude(
        &[("sharing", pool.sharing.is_some() && !is_time_shared)],
        "unless `slicing` is \"vgpu\" or \"fraction\"",
    )?;
    let is_fraction = pool.slicing == Slicing::Fraction;
    rules.exclude(
        &[("oversubscription", pool.oversubscription.is_some() && !is_fraction)],
        "without `slicing = \"fraction\"`",
    )?;
    rules.optional("oversubscription", pool.oversubscription, 1.0, 10.0)?;
    let count = pool.profiles.as_ref().map_or(1, Vec::len);
    rules.require((1..=100).contains(&count), "profiles", "the number of profiles is out of range", "list 1 to 100")?;
    pool.failures.iter().try_for_each(|failures| check_failures(rules, failures))?;
    pool.maintenance
        .iter()
        .try_for_each(|maintenance| check_maintenance(&rules.under("maintenance"), maintenance, pool))
}

fn check_failures(pool: &Rules, failures: &Failures) -> Result<()> {
    let rules = pool.under("failures");
    let Failures { mtbf, repair, trace, card, rack, storms, relapse, .. } = failures;
    let is_drawn = mtbf.is_some() || card.is_some() || rack.is_some();
    let remedy = "give a node's `mtbf`, such as \"240d\", or a `trace` of outages";
    pool.require(is_drawn || trace.is_some(), "failures", "nothing says how often anything fails", remedy)?;
    rules.exclude(&[("mtbf", mtbf.is_some() && trace.is_some())], "beside a `trace`, which is replayed as it is")?;
    let of_nodes = [("repair", repair.is_some()), ("relapse", relapse.is_some())]
        .map(|(key, is_set)| (key, is_set && mtbf.is_none()));
    rules.exclude(&of_nodes, "without `mtbf`")?;
    let of_traces = [("trace_sha256", failures.trace_sha256.is_some()), ("read", failures.read.is_some())];
    rules.exclude(&of_traces.map(|(key, is_set)| (key, is_set && trace.is_none())), "without a `trace`")?;
    rules.exclude(&[("storms", storms.is_some() && !is_drawn)], "on a trace, which has its own")?;
    rules.lasts("mtbf", mtbf.unwrap_or(LONGEST), SHORTEST, LONGEST)?;
    card.iter().try_for_each(|card| rules.under("card").lasts("mtbf", card.mtbf, SHORTEST, LONGEST))?;
    if let Some(rack) = rack {
        rules.under("rack").lasts("mtbf", rack.mtbf, SHORTEST, LONGEST)?;
        rules.under("rack").between("nodes", rack.nodes, 1.0, 1e6)?;
    }
    if let Some(storms) = storms {
        let rules = rules.under("storms");
        rules.between("factor", storms.factor.0, 1.0, 1000.0)?;
        rules.share("share", Some(storms.share), 0.9)?;
        rules.lasts("duration", storms.duration, Duration(HOUR), Duration(10 * YEAR))?;
    }
    let Some((relapse, mtbf)) = relapse.as_ref().zip(*mtbf) else { return Ok(()) };
    rules.under("relapse").share("share", Some(relapse.share), 0.9)?;
    let is_soon = relapse.after.distribution.mean() < mtbf.value();
    rules.under("relapse").require(
        is_soon,
        "after",
        "a relapse must come sooner than an ordinary failure",
        "give a time well below `mtbf`",
    )
}

fn check_maintenance(rules: &Rules, maintenance: &Maintenance, pool: &Pool) -> Result<()> {
    let Maintenance { every, takes, .. } = *maintenance;
    rules.lasts("every", every, SHORTEST, Duration(100 * YEAR))?;
    rules.lasts("takes", takes, SHORTEST, every)?;
    rules.lasts("drain", maintenance.drain.unwrap_or_default(), Duration(0), Duration(every.0 - takes.0))?;
    rules.lasts("first", maintenance.first.unwrap_or_default(), Duration(0), every)?;
    let at_once = maintenance.at_once.unwrap_or(1);
    rules.between("at_once", at_once, 1.0, 1e7)?;
    let purchased: u64 = pool.purchases.iter().map(|purchase| u64::from(purchase.nodes)).sum();
    let owned = (u64::from(pool.nodes) + purchased).max(1) + u64::from(pool.spare_nodes);
    let turns = (every.0 / takes.0) as u64;
    let cause = format!("a round of {owned} nodes, {at_once} at a time, takes longer than `every`");
    let remedy = format!("set `at_once` to {} or more", owned.div_ceil(turns));
    rules.require(owned.div_ceil(at_once.into()) <= turns, "takes", &cause, &remedy)?;
    let can_migrate = !maintenance.live_migration || pool.slicing == Slicing::Vgpu;
    rules.require(
        can_migrate,
        "live_migration",
        "only vGPU guests can be moved while they run",
        "remove it, and use `drain`",
    )?;
    rules.exclude(
        &[("pause_per_gb", maintenance.pause_per_gb.is_some() && !maintenance.live_migration)],
        "without `live_migration`",
    )?;
    rules.lasts("pause_per_gb", maintenance.pause_per_gb.unwrap_or_default(), Duration(0), Duration(HOUR))
}

pub(super) fn check_support(rules: &Rules, file: &ScenarioFile) -> Result<()> {
    let Some(support) = &file.support else { return Ok(()) };
    let has_tickets = support.tickets_per_customer.is_some()
        || support.tickets_per_interruption.0 + support.tickets_per_shortfall_hour.0 > 0.0;
    let remedy = "add `tickets_per_customer`, `tickets_per_interruption` or `tickets_per_shortfall_hour`";
    rules.require(
        has_tickets || support.per_ticket.0 == 0.0,
        "per_ticket",
        "no key says how many tickets are opened",
        remedy,
    )
}

pub(super) fn check_tenant(rules: &Rules, entry: TenantEntry<'_>) -> Result<()> {
    let shared = entry.shared();
    let (sizes, checkpoint, delivered) = match entry.kind {
        TenantKind::Jobs(tenant) => (
            tenant.sizes.as_deref(),
            tenant.checkpoint,
            tenant.target.as_ref().and_then(|target| target.delivered_share),
        ),
        TenantKind::Service(service) => (None, None, service.target.as_ref().and_then(|target| target.delivered_share)),
    };
    rules.under("target").share("delivered_share", delivered, 1.0)?;
    shared.need.iter().try_for_each(|need| check_need(&rules.under("need"), need))?;
    if sizes.is_none() {
        check_slice(rules, &Profile::or_default(shared.profile.as_ref(), *shared.need), *shared.need)?;
    }
    for (index, size) in sizes.into_iter().flatten().enumerate() {
        let rules = rules.under("sizes").under(&index.to_string());
        let (profile, need) = size.slice(shared);
        size.need.iter().try_for_each(|need| check_need(&rules.under("need"), need))?;
        check_slice(&rules, &profile, need)?;
    }
    let Some(checkpoint) = checkpoint else { return Ok(()) };
    let rules = rules.under("checkpoint");
    match checkpoint.every {
        Interval::Fixed(every) => rules.lasts("every", every, SHORTEST, LONGEST),
        Interval::Best => {
            let cause = "if a checkpoint takes no time, the best interval is none at all";
            rules.require(checkpoint.write.0 > 0, "every", cause, "add `write`, such as \"2min\"")
        }
    }
}

fn check_slice(rules: &Rules, profile: &Profile, need: Option<Need>) -> Result<()> {
    let remedy = "add one, such as need = { compute = \"25%\", memory_gb = 16 }";
    rules.require(need.is_some() || !profile.is_smallest(), "profile", "there is no `need` to cover", remedy)
}

fn check_need(rules: &Rules, need: &Need) -> Result<()> {
    for (key, share) in [("compute", Some(need.compute)), ("least_speed", need.least_speed)] {
        let is_in_range = share.is_none_or(|Share(share)| (0.001..=1.0).contains(&share));
        rules.require(is_in_range, key, "this share is out of range", "use \"0.1%\" to \"100%\"")?;
    }
    rules.share("bandwidth", need.bandwidth, 1.0)
}
