//! The warnings of a bill: where the record and the scenario do not agree, and what the cost leaves out.

use super::record::BilledTrace;
use crate::analysis::{Warning, WarningKind};
use crate::import::UNMEASURED_USE;
use crate::scenario::compiled::{Overruled, SimInput};
use crate::scenario::{CardType, Scenario, TenantKind};
use crate::text::{grouped, in_words, listed};
use crate::units::{CARD, DAY, Duration, HOUR, MONTH, Micros, cards};

pub(super) fn all(scenario: &Scenario, sim_input: &SimInput, records: &[BilledTrace<'_>]) -> Vec<Warning> {
    let mut warnings: Vec<Warning> =
        [Warning::of_shared_rows(sim_input), coverage(sim_input, records), overfull(sim_input, records)]
            .into_iter()
            .flatten()
            .collect();
    warnings.extend(records.iter().flat_map(use_in_doubt));
    records.iter().for_each(|record| of_record(record, &mut warnings));
    let mut about = |warning_kind: WarningKind, names: Vec<String>, message: &dyn Fn(String) -> String| {
        warnings.extend((!names.is_empty()).then(|| Warning::new(warning_kind, message(listed(names)))));
    };
    let pools = |applies: &dyn Fn(&crate::scenario::Pool) -> bool| -> Vec<String> {
        scenario.file.pools.iter().filter(|(_, pool)| applies(pool)).map(|(name, _)| name.clone()).collect()
    };
    about(WarningKind::NoPrice, pools(&|pool| pool.price_per_card_hour.is_none()), &|pools| {
        format!("There is no list price for {pools}, so use there has no bill. Set `price_per_card_hour`.")
    });
    about(
        WarningKind::NoHardwareCost,
        pools(&|pool| pool.cost.capex_per_node.0 + pool.cost.rent_per_card_hour.0 == 0.0),
        &|pools| format!("The hardware of {pools} is free here. Give it `capex_per_node` or `rent_per_card_hour`."),
    );
    let replay_keys = scenario.tenants().flat_map(|entry| {
        let TenantKind::Jobs(tenant) = entry.kind else { return Vec::new() };
        let keys = [("scale", tenant.scale.is_some_and(|scale| scale.0 != 1.0)), ("growth", tenant.growth.is_some())];
        keys.into_iter().filter(|key| key.1).map(|key| entry.key().and(key.0).to_string()).collect()
    });
    about(WarningKind::BilledAsRecorded, replay_keys.collect(), &|keys| {
        format!("A bill counts each job once, as it ran, so it ignores {keys}.")
    });
    let incident_keys = scenario.file.support.iter().flat_map(|support| {
        [
            ("support.per_incident", support.per_incident),
            ("support.tickets_per_interruption", support.tickets_per_interruption),
            ("support.tickets_per_shortfall_hour", support.tickets_per_shortfall_hour),
        ]
    });
    about(
        WarningKind::IncidentsLeftOut,
        incident_keys.filter(|&(_, cost)| cost.0 > 0.0).map(|(name, _)| name.to_owned()).collect(),
        &|keys| format!("A trace of jobs shows no incidents, so the cost leaves out {keys}."),
    );
    let has_tiers = sim_input.tenants.iter().any(|tenant| sim_input.tariffs[tenant.terms.tariff].has_tiers());
    if has_tiers && sim_input.horizon > sim_input.billing_month && sim_input.has_partial_month() {
        let message = format!(
            "Billing months last 730 h, so volume tiers start afresh for the window's last {}.",
            Duration(sim_input.horizon % MONTH)
        );
        warnings.push(Warning::new(WarningKind::PartialMonth, message));
    }
    warnings.extend(Warning::of_funding(scenario));
    warnings
}

/// Cost runs for the whole window, so an export that covers less of it gives too high a rate.
fn coverage(sim_input: &SimInput, records: &[BilledTrace<'_>]) -> Option<Warning> {
    const REMEDY: &str = "Check `run.start` and `run.horizon`; plain numbers are seconds from the window's opening.";
    let jobs = || records.iter().flat_map(|record| &record.jobs);
    let Some((first, last)) = jobs().map(|job| job.start).min().zip(jobs().map(|job| job.end).max()) else {
        return Some(Warning::new(
            WarningKind::NothingBilled,
            format!("No job ran in the window, so nothing is billed. {REMEDY}"),
        ));
    };
    let bare = first.max(0) + (sim_input.horizon - last).max(0);
    let message = format!(
        "For {} of the window, the record has not begun or has ended: its jobs run from day {} to day {}. That time costs money and earns none, which raises the rate. {REMEDY}",
        Duration(bare / HOUR * HOUR),
        first.max(0) / DAY + 1,
        (last.min(sim_input.horizon) - 1) / DAY + 1
    );
    (bare > DAY.max(sim_input.horizon / 50)).then(|| Warning::new(WarningKind::RecordMissesWindow, message))
}

/// The card-hours that the record has and the bill leaves out, and those that the bill takes on trust.
fn use_in_doubt(record: &BilledTrace<'_>) -> impl Iterator<Item = Warning> {
    let path = record.path;
    let card_hours =
        |hours: f64| format!("{} card-hours", if hours < 10.0 { format!("{hours:.2}") } else { grouped(hours) });
    let measured = [
        (record.outside_window_h, "that ran outside the window"),
        (record.without_start_h, "of jobs with no start time"),
    ];
    let measured = measured
        .into_iter()
        .filter(|&(hours, _)| hours > 0.0)
        .map(|(hours, why)| format!("{} {why}", card_hours(hours)));
    let unmeasured =
        record.replay.trace.set_aside.iter().filter(|(reason, _)| UNMEASURED_USE.contains(&reason.as_str()));
    let unmeasured = unmeasured.map(|(reason, rows)| {
        format!(
            "the unknown card-hours of {} that {reason}",
            if *rows == 1 { "1 row".to_owned() } else { format!("{} rows", grouped(*rows as f64)) }
        )
    });
    let left_out: Vec<String> = measured.chain(unmeasured).collect();
    let left_out = (!left_out.is_empty())
        .then(|| Warning::new(WarningKind::UseNotBilled, format!("Not billed from {path}: {}.", in_words(left_out))));
    let on_trust = (record.open_ended_h > 0.0).then(|| {
        let message = format!(
            "{} of the bill are of jobs in {path} that have no start or no end. Check that they ran to the window's edge.",
            card_hours(record.open_ended_h)
        );
        Warning::new(WarningKind::OpenJobsBilled, message)
    });
    left_out.into_iter().chain(on_trust)
}

fn overfull(sim_input: &SimInput, records: &[BilledTrace<'_>]) -> Option<Warning> {
    // A job that was suspended is known to have held its cards only for part of its time.
    let changes =
        records.iter().flat_map(|record| &record.jobs).filter(|job| job.running_share == 1.0).flat_map(|job| {
            let size = (sim_input.slice_profile(&sim_input.accounts[job.meter]).compute * u64::from(job.count)) as i64;
            [(job.start, size), (job.end, -size)]
        });
    let mut changes: Vec<(Micros, i64)> = changes.collect();
    changes.sort_unstable();
    let levels = changes.iter().scan(0, |held: &mut i128, change| {
        *held += i128::from(change.1);
        Some(*held)
    });
    let peak = u64::try_from(levels.max()?).unwrap_or(u64::MAX);
    let owned: u64 =
        sim_input.pools.iter().map(|pool| u64::from(pool.places()) * u64::from(pool.cards_per_node) * CARD).sum();
    let message = format!(
        "At their peak the jobs held {} cards, and the scenario owns {}, so the cost may be too low. Check `pools`, or keep one partition with `read.only`.",
        grouped(cards(peak).ceil()),
        grouped(cards(owned))
    );
    (peak > owned).then(|| Warning::new(WarningKind::MoreThanOwned, message))
}

fn of_record(BilledTrace { entry, path, replay, .. }: &BilledTrace<'_>, warnings: &mut Vec<Warning>) {
    let trace = &replay.trace;
    warnings.extend(Warning::of_reading(path, &trace.notes));
    if trace.customers.is_empty() {
        let message = format!(
            "{path} names no accounts, so all its jobs are billed to {}. Export that column, or name it in `read.columns.customer`.",
            listed([entry.name])
        );
        warnings.push(Warning::new(WarningKind::NoAccounts, message));
    }
    let models: indexmap::IndexSet<String> =
        trace.profiles.iter().filter_map(|name| CardType::of(name).model).collect();
    if replay.overruled == Some(Overruled::Tenant) {
        let message = format!(
            "The rows of {path} name {}, but each job is billed for the tenant's own. Remove its `profile` or `need` to use them.",
            listed(&trace.profiles)
        );
        warnings.push(Warning::new(WarningKind::TraceProfilesUnused, message));
    } else if models.len() > 1 {
        let message = format!(
            "The rows of {path} name the cards {}, which are billed alike. For a price each, give each a pool, and a tenant with `pools` and `read.only`.",
            listed(models)
        );
        warnings.push(Warning::new(WarningKind::CardsBilledAlike, message));
    }
}
