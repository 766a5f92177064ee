//! The report of a backtest: how often the ranges held, and each forecast as a fan over what happened.

use jiff::ToSpan;

use crate::analysis::backtest::{BacktestResult, Cut, Measure, Score, Spread, Trial, Way};
use crate::analysis::figures::Unit;
use crate::report::Reportable;
use crate::report::chart::colour::{ALERT, BLUE, INK, PAPER, between};
use crate::report::chart::{Axis, Chart, Layout, Plot, Sign};
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{UNDEFINED, capitalized, counted, money, number, percent, range};
use crate::report::sheet::Sheet;
use crate::report::table::Table;
use crate::text::spelling;

const FAN_OPACITY: f64 = 0.25;
const FANS_IN_A_PANEL: usize = 4;
/// A panel shows this much of the record before its first forecast.
const DAYS_BEFORE: i64 = 21;

impl Reportable for BacktestResult {
    const FILES: &'static [&'static str] = &["forecasts.csv", "fans.svg"];

    fn describe(&self, document: &mut Document) {
        let way = if self.way == Way::Fit { "a fit" } else { "resampling" };
        let forecasts = counted(self.cuts.len() as f64, "forecast");
        let about =
            format!("{forecasts} of {} days by {way}, in a trace of {} days", self.ahead_days, self.record_days);
        document.title("Backtest", self.scenario.name.as_deref().unwrap_or_default(), about);
        document.alarms(&self.warnings);
        document.verdict(verdict(self));
        if !self.scores.is_empty() {
            document.table(scores_table(self));
            document.note(
                "A range should hold nine outcomes in ten. The score penalizes both wide ranges and misses. Below 1, it beats a naive forecast from the last week.",
            );
        }
        if self.is_fleet_assumed && !self.scores.is_empty() {
            document.note(
                "Nothing waits in these runs. The break-even is that of an assumed fleet, which the trace keeps 70% busy, at $2 a card-hour. Give a scenario to test your own.",
            );
        }
        if document.is_full() {
            document.attach("forecasts.csv", forecasts_sheet(self));
            document.heading("Each forecast");
            document.chart(fans(document.layout, self));
            document.table(cuts_table(self));
        }
        document.warnings(&self.warnings);
    }
}

fn name(measure: Measure) -> String {
    capitalized(measure.name().to_owned())
}

fn verdict(result: &BacktestResult) -> Verdict {
    let (lead, tone) = match result.holds {
        Some(true) => ("they hold", Tone::Good),
        Some(false) => ("THEY MISS", Tone::Bad),
        None => ("too short a trace to tell", Tone::Plain),
    };
    let measure = result.missed().next().unwrap_or(Measure::CardHours);
    let held = result.scores.get(&measure).map(|Score { inside, forecasts, .. }| {
        format!(": the range of the {} held what followed {inside} of {forecasts} times", measure.name())
    });
    Verdict { tone, ..Verdict::new("Ranges", lead, held.unwrap_or_default()) }
}

fn scores_table(result: &BacktestResult) -> Table {
    let mut table = Table::new(&["Figure", "Inside", "Width (p95 / p05)", "Score", "Naive forecast inside"]);
    for (&measure, score) in &result.scores {
        let share = |inside: usize| percent(inside as f64 / score.forecasts as f64);
        let over_naive = score.score_over_naive.map_or(UNDEFINED.to_owned(), |ratio| format!("{ratio:.2}"));
        let width = format!("×{:.2}", score.width);
        table.row([name(measure), share(score.inside), width, over_naive, share(score.naive_inside)]);
    }
    table
}

fn cuts_table(result: &BacktestResult) -> Table {
    let header = Measure::ALL.into_iter().flat_map(|measure| [name(measure), "Outcome".to_owned()]);
    let mut table = Table::new(&["From".to_owned()].into_iter().chain(header).collect::<Vec<_>>());
    for cut in &result.cuts {
        let cells = Measure::ALL.into_iter().flat_map(|measure| {
            let currency = &result.scenario.business.currency;
            let show = |value| if measure == Measure::BreakEven { money(currency, value) } else { number(value) };
            cut.figures.get(&measure).map_or_else(Default::default, |Trial { forecast, outcome, is_inside, .. }| {
                [
                    range(show(forecast.p05), show(forecast.p95)),
                    show(*outcome) + if *is_inside { "" } else { " (miss)" },
                ]
            })
        });
        table.row([cut.date.to_string()].into_iter().chain(cells).collect::<Vec<_>>());
    }
    table
}

fn forecasts_sheet(result: &BacktestResult) -> Sheet {
    let mut sheet = Sheet::new();
    sheet
        .texts(&[
            "date",
            "days_seen",
            "figure",
            "p05",
            "median",
            "p95",
            "outcome",
            "is_inside",
            "naive_p05",
            "naive_p95",
        ])
        .end_row();
    for cut in &result.cuts {
        for (measure, Trial { forecast, naive, outcome, is_inside }) in &cut.figures {
            sheet.text(&cut.date.to_string()).integer(cut.days_seen).text(&spelling(measure));
            sheet.numbers([forecast.p05, forecast.median, forecast.p95, *outcome]).flag(*is_inside);
            sheet.numbers([naive.p05, naive.p95]).end_row();
        }
    }
    sheet
}

/// A few forecasts to a panel, none of which overlap.
fn fans(layout: Layout, result: &BacktestResult) -> Option<Chart> {
    let mut panels: Vec<Vec<&Cut>> = Vec::new();
    for cut in &result.cuts {
        let has_room = |panel: &&mut Vec<&Cut>| {
            panel.len() < FANS_IN_A_PANEL && panel[panel.len() - 1].days_seen + result.ahead_days <= cut.days_seen
        };
        match panels.iter_mut().find(has_room) {
            Some(panel) => panel.push(cut),
            None => panels.push(vec![cut]),
        }
    }
    panels.first()?;
    let note = "Each band was forecast from the days before it. It should hold about nine days in ten.";
    let mut chart = Chart::new(layout, "fans", "Each forecast, over what happened", note);
    chart.legend([
        (Sign::Line, INK, "What happened"),
        (Sign::Block, between(PAPER, BLUE, FAN_OPACITY), "Nine runs of ten, and their median"),
        (Sign::Block, between(PAPER, ALERT, FAN_OPACITY), "The same, where the total missed"),
    ]);
    panels.iter().for_each(|cuts| panel(&mut chart, result, cuts));
    Some(chart)
}

fn panel(chart: &mut Chart, result: &BacktestResult, cuts: &[&Cut]) {
    let first_day = cuts[0].days_seen - DAYS_BEFORE;
    let end_day = cuts[cuts.len() - 1].days_seen + result.ahead_days;
    let happened = &result.daily_cards[first_day as usize..end_day as usize];
    let opening = (first_day as f64, cuts[0].date.saturating_sub(DAYS_BEFORE.days()).to_string());
    let ticks = [opening].into_iter().chain(cuts.iter().map(|cut| (cut.days_seen as f64, cut.date.to_string())));
    let x = Axis { title: String::new(), low: first_day as f64, high: end_day as f64, ticks: ticks.collect() };
    let edges = cuts.iter().flat_map(|cut| &cut.fan).flat_map(|day| [day.p05, day.p95]);
    let y = Axis::over("Cards in use, mean of the day", Unit::Number, "", edges.chain(happened.iter().copied()));
    let plot = Plot::new(chart, x, y, 130.0);
    chart.bottom += 10.0;
    let at_noon = |day: i64, cards: f64| plot.at(day as f64 + 0.5, cards);
    for cut in cuts {
        let has_missed = cut.figures.get(&Measure::CardHours).is_some_and(|trial| !trial.is_inside);
        let colour = if has_missed { ALERT } else { BLUE };
        let edge = |of: fn(&Spread) -> f64| -> Vec<_> {
            (cut.days_seen..).zip(&cut.fan).map(|(day, spread)| at_noon(day, of(spread))).collect()
        };
        chart.area(edge(|day| day.p05).into_iter().chain(edge(|day| day.p95).into_iter().rev()), colour, FAN_OPACITY);
        chart.line(edge(|day| day.median), colour, 1.0);
    }
    chart.line((first_day..).zip(happened).map(|(day, &cards)| at_noon(day, cards)), INK, 1.4);
}
