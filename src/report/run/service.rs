//! The service that a price buys: the verdict, and each tenant against its targets.

use crate::analysis::figures::{Metric, Target, TenantFigures};
use crate::analysis::run::targets::is_floor;
use crate::analysis::{Estimate, RunResult, WarningKind};
use crate::report::document::{Tone, Verdict};
use crate::report::format::{in_unit, interval, name, percent, shown};
use crate::sorting::Sorting;

use crate::report::table::Table;
use crate::text::in_words;

/// The missed targets that a verdict names.
const MAX_NAMED_MISSES: usize = 24;
/// The missed targets for which it also gives figures.
const MAX_DETAILED_MISSES: usize = 3;

/// One target of one tenant, with what the tenant got.
struct TargetOutcome<'a> {
    tenant: &'a str,
    key: &'static str,
    metric: Metric,
    target: Target,
    got: Option<Estimate>,
}

impl TargetOutcome<'_> {
    fn all_of(result: &RunResult) -> Vec<TargetOutcome<'_>> {
        let mut outcomes = Vec::new();
        for (tenant, figures) in &result.figures.tenants {
            for (&key, &target) in &figures.targets {
                let metric = Metric::among(TenantFigures::FIELDS, key);
                outcomes.push(TargetOutcome { tenant, key, metric, target, got: figures.targeted(key) });
            }
        }
        outcomes
    }

    fn show(&self, value: f64) -> String {
        in_unit(self.metric.unit, "", value)
    }

    fn is_floor(&self) -> bool {
        is_floor(self.key)
    }

    fn name(&self) -> String {
        format!("{} ({})", self.metric.label, name(self.tenant))
    }

    fn limit(&self) -> String {
        format!("{} {}", if self.is_floor() { "at least" } else { "at most" }, self.show(self.target.limit))
    }

    /// A miss must not read the same as its limit.
    fn got(&self) -> String {
        match shown(self.got, |value| self.show(value)) {
            got if self.target.met || got != self.show(self.target.limit) => got,
            got => format!("just {} {got}", if self.is_floor() { "under" } else { "over" }),
        }
    }
}

/// In a word or two, for a cell of a table.
pub(in crate::report) fn service_status(result: &RunResult) -> (&'static str, Tone) {
    match result.targets_met {
        _ if result.has_no_demand() => ("no work", Tone::Bad),
        Some(false) => ("missed", Tone::Bad),
        _ if !result.is_adequate() => ("queue grows", Tone::Bad),
        Some(true) if result.misses_targets_later() => ("missed later", Tone::Bad),
        Some(true) => ("met", Tone::Good),
        None => ("", Tone::Plain),
    }
}

pub(in crate::report) fn service_verdict(result: &RunResult) -> Verdict {
    let outcomes = TargetOutcome::all_of(result);
    let missed: Vec<_> = outcomes.iter().filter(|outcome| !outcome.target.met).collect();
    let verdict = |lead: &str, rest: &str| Verdict::new("Service", lead, rest);
    let mut verdict = match (result.targets_met, outcomes.len()) {
        _ if result.has_no_demand() => verdict("NO WORK ARRIVED", " in the window; see the warnings below"),
        (None, _) => verdict("no target is set", ", so nothing shows whether the fleet is large enough"),
        (Some(true), 1) => verdict("the target is met", ""),
        (Some(true), 2) => verdict("both targets are met", ""),
        (Some(true), count) => verdict(&format!("all {count} targets are met"), ""),
        (Some(false), _) if missed.is_empty() => {
            let wanted = result.scenario.run.futures.map(|share| share.to_string()).unwrap_or_default();
            verdict("TARGET MISSED", &format!(": every target must hold in {wanted} of runs"))
        }
        (Some(false), _) => {
            let names = missed.iter().take(MAX_NAMED_MISSES).map(|outcome| outcome.name());
            verdict("TARGET MISSED", &format!(": {}", in_words(names.collect())))
        }
    };
    if let Some(share) = result.figures.futures_met.flatten() {
        verdict.rest += &match (result.targets_met, missed.len()) {
            (Some(true), _) => format!(" on average, and in {} of runs", percent(share.mean)),
            (_, 0) => format!(", and that is so in {} of these, which is too few to be sure", percent(share.mean)),
            _ => String::new(),
        };
    }
    if result.warnings.iter().any(|warning| warning.kind == WarningKind::GrowingQueue) {
        let rest = format!(", with a queue that keeps growing; {}", verdict.sentence());
        verdict = Verdict::new("Service", "OVERLOADED", rest);
    }
    if result.misses_targets_later() {
        verdict.rest += ", but not in every later year";
    }
    verdict.tone = service_status(result).1;
    for outcome in missed.iter().take(MAX_DETAILED_MISSES) {
        let doubt = if outcome.target.is_clear { "" } else { ", which is within noise" };
        verdict.details.push(format!(
            "{}: {}; the target is {}{doubt}.",
            outcome.name(),
            outcome.got(),
            outcome.limit()
        ));
    }
    if missed.is_empty() && !result.has_no_demand() {
        let unclear = outcomes.iter().filter(|outcome| !outcome.target.is_clear).count();
        verdict.details.extend((unclear > 0).then(|| format!("Met only within simulation noise: {unclear}.")));
        verdict.details.extend(worst_service(result));
    }
    verdict
}

/// A tenant with no target can still be badly served.
fn worst_service(result: &RunResult) -> Vec<String> {
    let by_tenant = |key: &'static str| {
        let tenants = result.figures.tenants.iter();
        tenants.filter_map(move |(tenant, figures)| Some((name(tenant), figures.targeted(key)?.mean)))
    };
    let refused = by_tenant("refused_share").max_by(|a, b| a.1.total_cmp(&b.1)).map(|(tenant, share)| match share {
        0.0 => "No job was refused.".to_owned(),
        _ => format!("Highest share of jobs refused: {} ({tenant}).", percent(share)),
    });
    let available = by_tenant("availability").min_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, share)| *share < 1.0);
    let available = available.map(|(tenant, share)| format!("Lowest availability: {} ({tenant}).", percent(share)));
    refused.into_iter().chain(available).collect()
}

/// Every target, the missed ones first.
pub(in crate::report) fn targets_table(result: &RunResult) -> Table {
    let mut table = Table::new(&["Tenant", "Measure", "Target", "Got", "95% interval", "Verdict"]).with_words_in(0..2);
    let mut outcomes = TargetOutcome::all_of(result);
    outcomes.sort_on(|outcome| outcome.target.met);
    for outcome in outcomes {
        let (verdict, tone) = if outcome.target.met { ("met", Tone::Good) } else { ("missed", Tone::Bad) };
        let verdict = format!("{verdict}{}", if outcome.target.is_clear { "" } else { ", within noise" });
        let noise = interval(outcome.got, &|value| outcome.show(value));
        let measure = outcome.metric.label.clone();
        table.toned_row(tone, [name(outcome.tenant), measure, outcome.limit(), outcome.got(), noise, verdict]);
    }
    table
}
