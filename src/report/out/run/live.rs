//! The parts of a run's report that the page with sliders redraws.

use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use super::{Report, about, capacity, findings, money, served, slots};
use crate::analysis::closeup::Week;
use crate::analysis::{Comparison, Draft, Run};
use crate::engine::sim::{HourlyUse, ReplicationDetail, Snapshot};
use crate::report::deal;
use crate::report::format::{figure, label, number};
use crate::report::out::chart::Chart;
use crate::report::out::chart::colour::TENANTS;
use crate::report::out::page::{self, Tone, counted, interval, shown};
use crate::report::out::{comparison, service};
use crate::report::verdict::{change, verdict};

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

impl Panels {
    pub(crate) fn of(draft: &Draft<'_>) -> Self {
        let (report, result) = (Report::of(draft.run, draft.result, 0), draft.result);
        let headline = html! {
            (service::alarm(result))
            div.tiles {
                (service::price_tile(result))
                (service::asking_tile(result))
                (service::service_tile(result))
                @if let Some(tile) = draft.comparison.and_then(|it| difference_tile(it, report.currency)) { (tile) }
            }
            (served::tiles(&report))
            p { (takings(&report, draft.comparison)) }
        };
        let difference = html! {
            @if let Some(pair) = draft.comparison {
                h2 { "Against the baseline" }
                p { (verdict(pair, &pair.variants[1])) }
                @if let Some(table) = comparison::details(pair, &pair.variants[1], ["Baseline", "Now"]) { (table) }
                p.note { "Each run meets the same random numbers as a run of the baseline. A change is real if its 95% interval leaves out zero." }
            }
        };
        let findings = html! {
            (page::findings(&findings::all(&report)))
            (service::targets(result))
            (page::warnings(&result.warnings))
        };
        Self {
            about: html!((about(result))).into_string(),
            headline: headline.into_string(),
            difference: difference.into_string(),
            waterfall: drawn(money::build_up(&report)),
            findings: findings.into_string(),
        }
    }
}

/// What prices and discounts move, though they leave the break-even alone.
fn takings(report: &Report<'_>, pair: Option<&Comparison>) -> String {
    let (result, fleet) = (report.result, &report.result.figures.fleet);
    let profit = fleet.profit.map(|profit| {
        let moved = pair.and_then(|it| it.variants[1].differences.get("profit"));
        let moved =
            moved.map(|it| format!(" ({} from the baseline)", change("profit", report.currency, it.estimate.mean)));
        let (amount, moved) = (report.money(profit.mean), moved.unwrap_or_default());
        format!("At these prices, the profit in {} is {amount}{moved}{}. ", report.horizon(), deal::surplus(result))
    });
    // Without tariffs the first tile shows the break-even, which need not be the price to publish.
    let is_plain =
        !result.scenario.has_terms() && !result.scenario.sells_only_tokens() && result.scenario.pools.len() == 1;
    let prices = fleet.break_even.list_per_card_hour.zip(fleet.break_even.per_card_hour);
    let list = prices.filter(|(list, cost)| is_plain && list.mean < 0.995 * cost.mean).map(|(list, _)| {
        format!(
            "Slices are billed for more than their compute, so a list price of {} covers cost.",
            report.money(list.mean)
        )
    });
    profit.into_iter().chain(list).collect()
}

fn difference_tile(pair: &Comparison, currency: &str) -> Option<Markup> {
    let (before, after) = (pair.variants[0].result.as_ref()?, pair.variants[1].result.as_ref()?);
    let start = if after.scenario.sells_only_tokens() { "tenants." } else { "break_even." };
    let path = pair.show.iter().find(|path| path.starts_with(start) && path.contains("break_even."))?;
    // The first tile may have shown another price for the baseline, so this one says what it starts from.
    let [from, to] = [before, after].map(|run| shown(run.figure(path), |value| figure(path, currency, value)));
    let (it, step) = (pair.variants[1].differences.get(path)?, |value| change(path, currency, value));
    let lines = [
        format!(
            "{}{}: from {from} to {to}.",
            label(path),
            if after.scenario.pools.len() > 1 { ", as a mean over pools" } else { "" }
        ),
        match comparison::reading(it) {
            "same" => "It is the same in every run.".to_owned(),
            "real" => format!("Real: {} (95% interval)", interval(Some(it.estimate), step).replace("± +", "± ")),
            _ => format!("Within noise: {}", interval(Some(it.estimate), step).replace("± +", "± ")),
        },
    ];
    Some(page::tile("Change from the baseline", &step(it.estimate.mean), Tone::Plain, &lines))
}

impl MomentPanels {
    /// `run` need have no replications.
    pub(crate) fn of(run: &Run, detail: &ReplicationDetail, moment: &Snapshot) -> Self {
        let result = run.result();
        let report = Report::of(run, &result, 0);
        let week = Week::of(&run.sim_input, detail, moment.at_h, TENANTS.len() - 1);
        let last_hour = || detail.hours.iter().filter(|it| it.hour == moment.at_h.ceil() as i64 - 1);
        let length_h = moment.at_h - (moment.at_h.ceil() - 1.0);
        let cards =
            |of: fn(&HourlyUse) -> f64| number((last_hour().map(of).sum::<f64>() / length_h * 10.0).round() / 10.0);
        let clock = format!(
            "{}. In the hour before, {} cards were allocated, {} stranded and {} idle; {} down.",
            report.time(moment.at_h).strftime("%a %-d %b, %H:%M"),
            cards(|it| it.allocated),
            cards(|it| it.stranded),
            cards(|it| it.idle),
            counted(moment.pools.iter().map(|pool| f64::from(pool.down_nodes)).sum(), "node"),
        );
        let note =
            "Hourly means in run 1, which is one of many that could happen. The dashed line marks the moment shown.";
        Self {
            clock: html!((clock)).into_string(),
            week: drawn(capacity::week(&report, &week, moment.at_h, note)),
            slots: drawn(Some(slots::chart(&report, &week, moment, "The cards at that moment"))),
        }
    }
}

fn drawn(chart: Option<Chart>) -> String {
    html!(@if let Some(chart) = chart { figure { (PreEscaped(chart.svg())) } }).into_string()
}
