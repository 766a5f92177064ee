//! The parts of a run's report that the page with sliders redraws.

use serde::Serialize;

use super::document::Depth;
use super::{compare, run};
use crate::analysis::{Comparison, Run, RunResult};
use crate::engine::sim::{HourlyUse, ReplicationDetail, Snapshot};
use crate::report::document::{Document, Verdict};
use crate::report::format::{change, counted, figure, interval, label, number, shown};
use crate::report::run::TypicalRun;

const CHANGE: &str = "Change from the baseline";

/// HTML, by the id of the element that it fills.
#[derive(Serialize)]
pub(crate) struct Panels {
    about: String,
    headline: String,
    difference: String,
    waterfall: String,
    findings: String,
}

/// As [`Panels`], for one moment of the first replication.
#[derive(Serialize)]
pub(crate) struct MomentPanels {
    clock: String,
    week: String,
    slots: String,
}

fn panel(fill: impl FnOnce(&mut Document)) -> String {
    let mut document = Document::new(Depth::Full);
    fill(&mut document);
    super::render::html::body(&document)
}

impl Panels {
    pub(crate) fn of(result: &RunResult, comparison: Option<&Comparison>) -> Self {
        Self {
            about: run::about(result),
            headline: panel(|document| {
                run::headline(document, result);
                document.verdict(comparison.and_then(change_from_baseline));
            }),
            difference: panel(|document| {
                let Some(comparison) = comparison else { return };
                document.heading("Against the baseline");
                document.paragraph(compare::real_differences(comparison, &comparison.variants[1]));
                document.table(compare::differences_table(comparison, &comparison.variants[1], ["Baseline", "Now"]));
                document.note(compare::METHOD);
            }),
            waterfall: panel(|document| document.waterfall(run::price_waterfall(result))),
            findings: panel(|document| {
                document.heading("Findings");
                run::findings(document, result);
                document.table(run::targets_table(result));
                document.warnings(&result.warnings);
            }),
        }
    }
}

/// The change in profit or, where there is no list price, in the leading price.
fn change_from_baseline(comparison: &Comparison) -> Option<Verdict> {
    let mut earnings = compare::earnings_verdicts(comparison, &comparison.variants[1]).into_iter();
    if let Some(profit) = earnings.next() {
        let details = earnings.map(|npv| format!("{}: {}.", npv.label, npv.sentence())).collect();
        return Some(Verdict { label: CHANGE.to_owned(), details, ..profit });
    }
    let [baseline, now] = [0, 1].map(|side| comparison.variants[side].result.as_ref());
    let (baseline, now) = baseline.zip(now)?;
    let currency = &now.scenario.business.currency;
    let differences = &comparison.variants[1].differences;
    let start = if now.scenario.sells_only_tokens() { "tenants." } else { "break_even." };
    let path = comparison.show.iter().find(|path| path.starts_with(start) && path.contains("break_even."))?;
    let difference = differences.get(path)?;
    let step = |value| change(path, currency, value);

    // The first verdict may have shown another price for the baseline, so this one says what it starts from.
    let [from, to] = [baseline, now].map(|result| shown(result.figure(path), |value| figure(path, currency, value)));
    let scope = if now.scenario.pools.len() > 1 { ", as a mean over pools" } else { "" };
    let rest = format!(" {}{scope}: from {from} to {to}.", label(path));
    let mut verdict = Verdict::new(CHANGE, step(difference.estimate.mean), rest);
    let noise = interval(Some(difference.estimate), &step);
    verdict.details.push(match compare::Significance::of(difference) {
        compare::Significance::Same => "It is the same in every run.".to_owned(),
        compare::Significance::Real => format!("Real: {noise} (95% interval)"),
        compare::Significance::Noise => format!("Within noise: {noise}"),
    });
    Some(verdict)
}

impl MomentPanels {
    /// `run` need have no replications.
    pub(crate) fn of(run: &Run, detail: &ReplicationDetail, moment: &Snapshot) -> Self {
        let first_run = TypicalRun { run, number: 1, detail };
        let week = first_run.week(moment.at_h);
        let last_hour = moment.at_h.ceil() - 1.0;
        let cards = |bucket: fn(&HourlyUse) -> f64| {
            let card_hours: f64 = detail.hours.iter().filter(|used| used.hour == last_hour as i64).map(bucket).sum();
            number((card_hours / (moment.at_h - last_hour) * 10.0).round() / 10.0)
        };
        let note =
            "Hourly means in run 1, which is one of many that could happen. The dashed line marks the moment shown.";
        Self {
            clock: format!(
                "{}. In the hour before, {} cards were allocated, {} stranded and {} idle; {} down.",
                first_run.time(moment.at_h).strftime("%a %-d %b, %H:%M"),
                cards(|used| used.allocated),
                cards(|used| used.stranded),
                cards(|used| used.idle),
                counted(moment.pools.iter().map(|pool| f64::from(pool.down_nodes)).sum(), "node"),
            ),
            week: panel(|document| document.chart(run::week_chart(first_run, &week, moment.at_h, note))),
            slots: panel(|document| {
                document.chart(run::slots_chart(first_run, &week, moment, "The cards at that moment"))
            }),
        }
    }
}
