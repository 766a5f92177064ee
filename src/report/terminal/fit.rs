//! A fitted table, with all else in comments, so that the whole screen can go into a scenario.

use super::{Screen, row};
use crate::analysis::fit::{Check, Figure, FitResult, Kind, Tolerance};
use crate::report::format::{number, percent, seconds};
use crate::text::{grouped, in_words};

pub(crate) const HEADINGS: [&str; 7] = ["Figure", "Data", "Fit", "9 runs in 10", "Ratio", "Allowed", "Verdict"];

pub(crate) fn fit(result: &FitResult) -> String {
    let mut screen = Screen::default();
    screen.line(&format!("{} {}", about(result), method(result)));
    screen.gap();
    let checks = result.checks.iter().map(|(figure, check)| cells(*figure, check));
    screen.table("lrrrrll", [HEADINGS.map(str::to_owned).to_vec()].into_iter().chain(checks));
    if let Some(fleet) = fleet(result) {
        screen.gap();
        screen.line(&fleet);
    }
    screen.warnings(&result.warnings);
    let comments: String = screen.0.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect();
    format!("{}\n{comments}", result.table)
}

/// For the terminal, when the table goes elsewhere.
pub(crate) fn warnings(result: &FitResult) -> String {
    let mut screen = Screen::default();
    screen.warnings(&result.warnings);
    screen.0.trim_start().to_owned()
}

/// The rows that were used, and those that were not.
pub(crate) fn about(result: &FitResult) -> String {
    let noun = match result.kind {
        Kind::Jobs => "jobs",
        Kind::Load => "rows",
        Kind::Outages => "outages",
    };
    let reason = |(reason, &rows): (&String, &u64)| format!("{} that {reason}", super::plural(rows as f64, "row"));
    let set_aside = match result.source.set_aside.is_empty() {
        true => "No row was set aside".to_owned(),
        false => format!("Set aside: {}", in_words(result.source.set_aside.iter().map(reason).collect())),
    };
    format!("Fitted to {} {noun} over {}. {set_aside}.", grouped(result.source.rows as f64), seconds(result.span_s))
}

pub(crate) fn method(result: &FitResult) -> String {
    format!("The data stand beside {} runs of the fit, each as long.", result.replications)
}

/// Where the waits were measured.
pub(crate) fn fleet(result: &FitResult) -> Option<String> {
    let fleet = result.fleet.as_ref().filter(|_| result.checks.contains_key(&Figure::MeanWaitS))?;
    Some(format!(
        "Both waits are simulated, first come first served, on {} of {}{}.",
        super::plural(fleet.nodes, "node"),
        super::plural(fleet.cards_per_node, "card"),
        if fleet.given { "" } else { ": a fleet sized from the trace, not yours. Give yours with --nodes" }
    ))
}

/// One for each of [`HEADINGS`].
pub(crate) fn cells(figure: Figure, check: &Check) -> Vec<String> {
    let show = match figure {
        Figure::MedianDurationS | Figure::P99DurationS | Figure::MeanWaitS => seconds,
        Figure::WeeklySpread | Figure::DailySpread | Figure::MeanDownShare | Figure::P99DownShare => percent,
        Figure::Jobs | Figure::CardHours | Figure::PeakToMean | Figure::Requests | Figure::Failures => number,
    };
    let allowed = check.tolerance.map(|tolerance| match tolerance {
        Tolerance::Share(share) => format!("±{}%", number(share * 100.0)),
        Tolerance::Factor(factor) => format!("×{factor}"),
    });
    let (first, rest) = figure.name().split_at(1);
    row![
        if first == "p" && rest.starts_with("99") { figure.name().to_owned() } else { first.to_uppercase() + rest },
        show(check.data),
        show(check.fit),
        format!("{} to {}", show(check.p05), show(check.p95)),
        check.ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default(),
        allowed.unwrap_or_default(),
        check.holds.map_or("", |holds| if holds { "holds" } else { "MISSES" }),
    ]
}
