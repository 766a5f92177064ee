//! The report of a fit: its keys, and how they compare with the data.

mod charts;

use crate::analysis::fit::{Check, Curve, Figure, FitResult, Kind, Tolerance};
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{capitalized, counted, number, percent, seconds};
use crate::report::sheet::Sheet;
use crate::report::table::Table;
use crate::report::{Report, Reportable, understood};
use crate::text::spelling;
use crate::text::{grouped, in_words};

impl Reportable for FitResult {
    const FILES: &'static [&'static str] = &[
        "table.toml",
        "scenario.toml",
        "checks.csv",
        "in_time.csv",
        "in_time.svg",
        "by_rank.csv",
        "by_rank.svg",
        "week.csv",
        "week.svg",
        "durations.csv",
        "durations.svg",
        "repairs.csv",
        "repairs.svg",
        "sizes.csv",
        "sizes.svg",
        "bursts.csv",
        "bursts.svg",
    ];

    fn describe(&self, document: &mut Document) {
        document.title("Fit report", &self.source.file, about(self));
        // On a screen the checks come last, where the eye rests.
        if !document.is_full() {
            document.toml(&self.table);
        }
        document.alarms(&self.warnings);
        understood::describe(document, &self.source.file, &self.source.understood);
        let by_card = self.cards.iter().flat_map(|(card, fit)| fit.checks.iter().map(move |check| (Some(card), check)));
        let checks: Vec<_> = self.checks.iter().map(|check| (None, check)).chain(by_card).collect();
        let judged: Vec<bool> = checks.iter().filter_map(|(_, (_, check))| check.holds).collect();
        let lead = format!("{} of {}", judged.iter().filter(|holds| **holds).count(), judged.len());
        let rest = format!(
            " figures are close to the data, in {} runs of the fit, each as long as the data",
            self.replications
        );
        document.verdict(Verdict { tone: tone(self.holds), ..Verdict::new("Checks", lead, rest) });
        let header = ["Figure", "Data", "Fit", "9 runs of 10", "Ratio", "Allowed", "Verdict"];
        let mut table = Table::new(&header).with_words_in([0, 5, 6]);
        for (card, (figure, check)) in checks {
            let mut cells = cells(*figure, check);
            cells[0].extend(card.map(|card| format!(" on {card}")));
            table.toned_row(tone(check.holds), cells);
        }
        document.table(table);
        document.explanation(
            "The fit was chosen to match these figures, and these runs follow the level that the data had in each week. So they \
             show that it describes the data. `cardhour backtest --way fit` shows whether it foretells other weeks.",
        );
        if let Some(fleet) = fleet(self) {
            document.paragraph(fleet);
        }
        if document.is_full() {
            document.attach("table.toml", Report::of(self).text());
            document.attach("scenario.toml", self.scenario_text.as_str());
            document.attach("checks.csv", checks_sheet(self));
            let busiest = self.cards.first().map(|(card, _)| format!(", on {card}"));
            document.heading(format!("The fit against the data{}", busiest.unwrap_or_default()));
            for curve in &self.curves {
                document.attach(&format!("{}.csv", charts::labels(curve.view).file), curve_sheet(curve));
                document.chart(charts::chart(document.layout, curve));
            }
        }
        document.warnings(&self.warnings);
        if document.is_full() {
            document.heading("The fitted table");
            document.explanation("It is in `table.toml`. In `scenario.toml` it stands in a whole scenario, whose other inputs are assumptions.");
            document.toml(&self.table);
        }
    }
}

/// The rows that were used, and those that were not.
fn about(result: &FitResult) -> String {
    let noun = match result.kind {
        Kind::Jobs => "jobs",
        Kind::Load => "rows",
        Kind::Outages => "outages",
    };
    let reason = |(reason, &rows): (&String, &u64)| format!("{} that {reason}", counted(rows as f64, "row"));
    let set_aside = match result.source.set_aside.is_empty() {
        true => "No row was set aside".to_owned(),
        false => format!("Set aside: {}", in_words(result.source.set_aside.iter().map(reason).collect())),
    };
    format!("fitted to {} {noun} over {}. {set_aside}.", grouped(result.source.rows as f64), seconds(result.span_s))
}

/// Where the waits were measured.
fn fleet(result: &FitResult) -> Option<String> {
    let fleet = result.fleet.as_ref().filter(|_| result.checks.contains_key(&Figure::MeanWaitS))?;
    Some(format!(
        "Both waits are simulated, first come first served, on {} of {}{}.",
        counted(fleet.nodes.into(), "node"),
        counted(fleet.cards_per_node.into(), "card"),
        if fleet.given { "" } else { ": a fleet sized from the trace, not yours. Give yours with --nodes" }
    ))
}

fn tone(holds: Option<bool>) -> Tone {
    holds.map_or(Tone::Plain, |holds| if holds { Tone::Good } else { Tone::Bad })
}

fn cells(figure: Figure, check: &Check) -> [String; 7] {
    let show = match figure {
        Figure::MedianDurationS | Figure::P99DurationS | Figure::MeanWaitS => seconds,
        Figure::WeeklySpread | Figure::DailySpread | Figure::MeanDownShare | Figure::P99DownShare => percent,
        Figure::Jobs | Figure::CardHours | Figure::PeakToMean | Figure::Requests | Figure::Failures => number,
    };
    let allowed = check.tolerance.map(|tolerance| match tolerance {
        Tolerance::Share(share) => format!("±{}%", number(share * 100.0)),
        Tolerance::Factor(factor) => format!("×{factor}"),
    });
    let name = figure.name().to_owned();
    [
        if name.starts_with("p99") { name } else { capitalized(name) },
        show(check.data),
        show(check.fit),
        format!("{} to {}", show(check.p05), show(check.p95)),
        check.ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default(),
        allowed.unwrap_or_default(),
        check.holds.map_or("", |holds| if holds { "holds" } else { "MISSES" }).to_owned(),
    ]
}

fn checks_sheet(result: &FitResult) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["figure", "data", "fit", "fit_p05", "fit_p95", "ratio", "holds"]).end_row();
    for (figure, check) in &result.checks {
        sheet.text(&spelling(figure)).numbers([check.data, check.fit, check.p05, check.p95]);
        sheet.number(check.ratio).flag(check.holds).end_row();
    }
    sheet
}

fn curve_sheet(curve: &Curve) -> Sheet {
    let (across, measure) = charts::labels(curve.view).columns;
    let mut sheet = Sheet::new();
    sheet.text(across).texts(&["data", "fit", "fit_p05", "fit_p95"].map(|part| format!("{measure}_{part}"))).end_row();
    for point in &curve.points {
        let (p05, p95) = point.band.unzip();
        sheet.numbers([point.x, point.data, point.fit]).numbers([p05, p95]).end_row();
    }
    sheet
}
