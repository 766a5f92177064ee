//! The parts of a report that the page with sliders redraws.

use std::ops::Range;

use serde::Serialize;

use super::document::{Block, Depth};
use super::render::html;
use super::{Layout, Reportable, TokenReport, compare, run};
use crate::analysis::{Comparison, Run, RunResult, buy};
use crate::engine::sim::{HourlyUse, ReplicationDetail, Snapshot};
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{capitalized, change, counted, figure, interval, label, money, number, shown};
use crate::report::run::TypicalRun;
use crate::text::shortened;

/// What the figures on show are compared with.
#[derive(Clone, Copy)]
pub(crate) enum Against {
    /// The scenario as written, with no slider moved.
    Start,
    Pinned,
}

/// HTML, by the id of the element that it fills.
#[derive(Default, Serialize)]
pub(crate) struct Panels {
    about: String,
    headline: String,
    difference: String,
    waterfall: String,
    findings: String,
}

/// One moment of the first replication. Hours are counted from 0, and the moment is the end of one.
#[derive(Serialize)]
pub(crate) struct Moment {
    panels: MomentPanels,
    hour: i64,
    /// In the whole window.
    hours: i64,
    /// Those in the chart.
    week: Range<i64>,
    /// Where the first and the last of them end, as shares of the chart's width. The time slider runs between these.
    slider_ends: [f64; 2],
    outage_hours: Vec<i64>,
}

/// As [`Panels`].
#[derive(Serialize)]
struct MomentPanels {
    clock: String,
    week: String,
    slots: String,
}

impl Against {
    fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Pinned => "baseline",
        }
    }

    fn label(self) -> String {
        format!("Change from the {}", self.name())
    }
}

fn panel(layout: Layout, fill: impl FnOnce(&mut Document)) -> String {
    let mut document = Document::new(Depth::Full, layout);
    fill(&mut document);
    html::body(&document, None)
}

/// The parts of an error as sentences, in HTML.
pub(crate) fn sentences<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    let sentence = |part: &str| {
        let part = shortened(part.trim_end_matches('.'), 600);
        // A part may begin with a file's name, whose case matters.
        let is_word = part.split([' ', ',', ':']).next().is_some_and(|first| first.chars().all(char::is_alphabetic));
        let stop = if part.ends_with('?') { "" } else { "." };
        (if is_word { capitalized(part) } else { part }) + stop
    };
    html::prose(&parts.map(sentence).collect::<Vec<_>>().join(" ")).into_string()
}

impl Panels {
    pub(crate) fn of_run(result: &RunResult, compared: Option<&(Against, Comparison)>, layout: Layout) -> Self {
        Self {
            about: run::about(result),
            headline: panel(layout, |document| {
                run::live_headline(document, result);
                document.verdict(compared.and_then(|(against, comparison)| change_in_earnings(*against, comparison)));
            }),
            difference: panel(layout, |document| {
                let Some((against, comparison)) = compared else { return };
                let now = &comparison.variants[1];
                document.heading(format!("Against the {}", against.name()));
                document.paragraph(compare::real_differences(comparison, now));
                document.table(compare::differences_table(
                    comparison,
                    now,
                    [&capitalized(against.name().into()), "Now"],
                ));
                document.note(compare::METHOD);
            }),
            waterfall: panel(layout, |document| run::leading_waterfalls(document, result)),
            findings: panel(layout, |document| {
                document.heading("Findings");
                run::findings(document, result);
                document.table(run::targets_table(result));
                run::years::statements(document, result);
                document.warnings(&result.warnings);
            }),
        }
    }

    pub(crate) fn of_purchase(verdict: &buy::Verdict, before: Option<(Against, buy::Verdict)>, layout: Layout) -> Self {
        let mut report = Document::new(Depth::Full, layout);
        TokenReport { verdict, has_details: false }.describe(&mut report);
        let verdicts =
            report.blocks.iter().take_while(|block| matches!(block, Block::Alarm { .. } | Block::Verdict(_)));
        let findings = report.blocks.split_off(verdicts.count());
        report.verdict(before.and_then(|(against, before)| change_in_bill(against, &before, verdict)));
        Self {
            about: report.title.as_ref().map(|title| html::prose(&title.about).into_string()).unwrap_or_default(),
            headline: html::body(&report, None),
            findings: panel(layout, |document| document.blocks = findings),
            ..Self::default()
        }
    }
}

/// The change in profit or, where there is no list price, in the price that covers cost.
fn change_in_earnings(against: Against, comparison: &Comparison) -> Option<Verdict> {
    let mut earnings = compare::earnings_verdicts(comparison, &comparison.variants[1]).into_iter();
    if let Some(profit) = earnings.next() {
        let details = earnings.map(|npv| format!("{}: {}.", npv.label, npv.sentence())).collect();
        return Some(Verdict { label: against.label(), details, ..profit });
    }
    let [baseline, now] = [0, 1].map(|side| comparison.variants[side].result.as_ref());
    let (baseline, now) = baseline.zip(now)?;
    let currency = &now.scenario.business.currency;
    // This price is defined with and without discounts, so that adding one does not change the measure.
    let path = "break_even.list_per_card_hour";
    let difference = comparison.variants[1].differences.get(path)?;
    let step = |value| change(path, currency, value);
    let [from, to] = [baseline, now].map(|result| shown(result.figure(path), |value| figure(path, currency, value)));
    let scope = if now.scenario.pools.len() > 1 { ", as a mean over pools" } else { "" };
    if from == to {
        return Some(Verdict::new(
            &against.label(),
            "none to speak of",
            format!(" {}{scope} stays at {to}.", label(path)),
        ));
    }
    let rest = format!(" {}{scope}: from {from} to {to}.", label(path));
    let mut verdict = Verdict::new(&against.label(), step(difference.estimate.mean), rest);
    let noise = interval(Some(difference.estimate), &step);
    verdict.details.push(if difference.is_real {
        format!("Real: {noise} (95% interval)")
    } else {
        format!("Within noise: {noise}")
    });
    Some(verdict)
}

/// The change in the cheapest option's bill. A buyer's sums have no simulation noise.
fn change_in_bill(against: Against, before: &buy::Verdict, now: &buy::Verdict) -> Option<Verdict> {
    let [from, to] = [before, now].map(|verdict| Some(&verdict.options[verdict.cheapest.as_ref()?]));
    let (from, to) = from.zip(to)?;
    let rise = to.monthly - from.monthly;
    let (lead, tone) = match money(&now.currency, rise.abs()) {
        _ if rise.abs() < 0.005 => ("no more or less".to_owned(), Tone::Plain),
        amount if rise > 0.0 => (format!("{amount} more"), Tone::Bad),
        amount => (format!("{amount} less"), Tone::Good),
    };
    let rest = format!(" a month. The cheapest was {}, at {}.", from.name, money(&now.currency, from.monthly));
    Some(Verdict { tone, ..Verdict::new(&against.label(), lead, rest) })
}

impl Moment {
    /// With the week that leads up to or holds `week_at_h`. `run` need have no replications.
    pub(crate) fn of(run: &Run, detail: &ReplicationDetail, moment: &Snapshot, week_at_h: f64, layout: Layout) -> Self {
        let first_run = TypicalRun { run, number: 1, detail };
        let week = first_run.week(week_at_h);
        let hour = moment.at_h.ceil() - 1.0;
        let cards = |bucket: fn(&HourlyUse) -> f64| {
            let card_hours: f64 = detail.hours.iter().filter(|used| used.hour == hour as i64).map(bucket).sum();
            number((card_hours / (moment.at_h - hour) * 10.0).round() / 10.0)
        };
        let clock = format!(
            "{}. In the hour before, {} cards were allocated, {} stranded and {} idle; {} down.",
            first_run.time(moment.at_h).strftime("%a %-d %b, %H:%M"),
            cards(|used| used.allocated),
            cards(|used| used.stranded),
            cards(|used| used.idle),
            counted(moment.pools.iter().map(|pool| f64::from(pool.down_nodes)).sum(), "node"),
        );
        let note =
            "Hourly means in run 1, which is one of many that could happen. The dashed line marks the moment shown.";
        let chart = run::week_chart(layout, first_run, &week, moment.at_h, note);
        let ends = [week.hours.first(), week.hours.last()];
        let slider_ends =
            ends.map(|end| chart.as_ref().zip(end).map_or(0.0, |((_, plot), end)| plot.at(end.to_h, 0.0).0));
        let [first, last] = ends.map(|end| end.map_or(0, |end| end.from_h as i64));
        let slots = run::slots_chart(layout, first_run, &week, moment, "The cards at that moment");
        Self {
            panels: MomentPanels {
                clock,
                week: panel(layout, |document| document.chart(chart.map(|(chart, _)| chart))),
                slots: panel(layout, |document| document.chart(slots)),
            },
            hour: hour as i64,
            hours: run.sim_input.window_hours(),
            week: first..last + 1,
            slider_ends: slider_ends.map(|x| x / layout.width()),
            outage_hours: detail.outage_hours(),
        }
    }
}
