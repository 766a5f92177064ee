//! The report of a comparison: paired differences, with the real ones told apart from noise.

use crate::analysis::{Comparison, Difference, RunResult, Variant, WarningKind};
use crate::report::Reportable;
use crate::report::chart::colour::{BLUE, INK, MUTED};
use crate::report::chart::{Axis, Chart, Layout, Pen, RowFrame, RowLabel, Sign};
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{
    cash, change, counted, figure, interval, label, money, name, number, shown, spread, uncapitalized, unit,
};
use crate::report::inputs::{assumptions, changed_keys, close, inputs_of, label_assumed_behaviour};
use crate::report::run::{horizon, runs_and_window, service_status, service_verdict};
use crate::report::sheet::{ESTIMATE, Sheet};
use crate::report::table::Table;
use crate::sorting::Sorting;
use crate::text::{in_words, shortened};

/// The figures in one chart. The tables list them all.
const MAX_PANELS: usize = 10;

pub(super) const METHOD: &str = "Each run of a variant meets the same random numbers as a run of the base, and is set \
    against it. A difference is called real if its 95% interval leaves out zero. Real need not mean large, and about \
    one in twenty differences that are only noise will pass.";

/// What a difference amounts to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Significance {
    Real,
    Noise,
    /// No difference in any run.
    Same,
}

impl Significance {
    pub(super) fn of(difference: &Difference) -> Self {
        match difference.is_real {
            true => Self::Real,
            false if difference.estimate.low == difference.estimate.high => Self::Same,
            false => Self::Noise,
        }
    }

    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Real => "real",
            Self::Noise => "noise",
            Self::Same => "same",
        }
    }
}

impl Reportable for Comparison {
    const FILES: &'static [&'static str] = &["differences.csv", "differences.svg", "service_differences.svg"];

    fn describe(&self, document: &mut Document) {
        let [base, variants @ ..] = &self.variants[..] else { return };
        let results = || self.variants.iter().filter_map(|variant| variant.result.as_ref());
        let runs = base.result.as_ref().map(|result| format!(", paired in {}", runs_and_window(result)));
        let sized = if self.equal_service { ", each sized for its targets" } else { "" };
        let about = format!(
            "{} against this base{}{sized}",
            counted(variants.len() as f64, "variant"),
            runs.unwrap_or_default()
        );
        document.title("Comparison", &base.name, about);
        document.alarms(&self.warnings);
        if document.is_full() {
            document.attach("differences.csv", differences_sheet(self));
            label_assumed_behaviour(document, results());
        }

        let with_service = |variant: &Variant| {
            Some(format!("{}; {}", name(&variant.name), service_verdict(variant.result.as_ref()?).sentence()))
        };
        document.finding("Base", with_service(base));
        for variant in variants.iter().filter(|variant| base.result.is_some() && variant.result.is_some()) {
            document.subheading(name(&variant.name));
            document.finding("Variant", with_service(variant));
            earnings_verdicts(self, variant).into_iter().for_each(|verdict| document.verdict(verdict));
            document.finding("Changes", real_differences(self, variant));
            document.table(differences_table(self, variant, ["Base", "Variant"]));
        }
        if document.is_full() && !self.show.is_empty() {
            let (of_tenants, of_fleet): (Vec<_>, Vec<_>) =
                self.show.iter().partition(|path| path.starts_with("tenants."));
            document.heading("Differences from the base");
            document.table(prices_table(self));
            document.note(METHOD);
            document.chart(chart(document.layout, self, "differences", "Change in price, money and use", &of_fleet));
            document.chart(chart(document.layout, self, "service_differences", "Change in service", &of_tenants));
        }

        // The comparison's own warning lists the behaviour that any variant assumes.
        let warned_results = results().take(if document.is_full() { usize::MAX } else { base.result.iter().len() });
        let of_results = warned_results.flat_map(|result| &result.warnings);
        let of_results = of_results.filter(|warning| warning.kind != WarningKind::AssumedBehaviour);
        close(document, &inputs_of(results()), self.warnings.iter().chain(of_results));
        if let Some(result) = base.result.as_ref().filter(|_| document.is_full()) {
            let scenarios = self
                .variants
                .iter()
                .filter_map(|variant| Some((variant.name.as_str(), &variant.result.as_ref()?.scenario)));
            document.heading("What the variants change");
            document.table(changed_keys(&scenarios.collect::<Vec<_>>()));
            assumptions(document, &result.scenario, "the base's scenario");
        }
    }
}

fn currency(comparison: &Comparison) -> &str {
    comparison.variants[0].result.as_ref().map_or("", |run| &run.scenario.business.currency)
}

/// Whether more or less is made, by how much, and whether that is real. `what` names the money, as in `profit over 28 d`.
pub(super) fn earnings_verdict(label: &str, currency: &str, difference: &Difference, what: &str) -> Verdict {
    let gain = difference.estimate.mean;
    let lead = format!("{} {}", money(currency, gain.abs()), if gain < 0.0 { "less" } else { "more" });
    let noise = interval(Some(difference.estimate), &|value| change("profit", currency, value));
    let has_noise = difference.estimate.half_width() > gain.abs() * 1e-12;
    match Significance::of(difference) {
        Significance::Same => Verdict::new(label, "no more or less", format!(" {what}")),
        Significance::Noise => {
            Verdict::new(label, lead, format!(" {what}, which is within simulation noise ({noise})"))
        }
        Significance::Real => Verdict {
            tone: if gain < 0.0 { Tone::Bad } else { Tone::Good },
            ..Verdict::new(
                label,
                lead,
                format!(" {what}, which is real ({}{noise})", if has_noise { "95% interval: " } else { "" }),
            )
        },
    }
}

/// The change in profit, and then in NPV if hardware is bought. None, where there is no list price.
pub(super) fn earnings_verdicts(comparison: &Comparison, variant: &Variant) -> Vec<Verdict> {
    let Some(result) = &variant.result else { return Vec::new() };
    let earnings = [
        ("profit", "You make", format!("profit over {}", horizon(result))),
        ("lifetime.npv", "Over the years", "NPV".to_owned()),
    ];
    let verdicts = earnings.iter().filter_map(|(path, label, what)| {
        Some(earnings_verdict(label, currency(comparison), variant.differences.get(*path)?, what))
    });
    verdicts.collect()
}

/// Says which of the shown differences between `variant` and the base are real.
pub(super) fn real_differences(comparison: &Comparison, variant: &Variant) -> String {
    let differences: Vec<_> =
        comparison.show.iter().filter_map(|path| Some((path, variant.differences.get(path)?))).collect();
    if differences.is_empty() {
        return "There is nothing to compare.".to_owned();
    } else if differences.iter().all(|(_, difference)| Significance::of(difference) == Significance::Same) {
        return "Nothing changes.".to_owned();
    }
    // The verdicts have given these.
    let rest = differences.into_iter().filter(|(path, _)| !["profit", "lifetime.npv"].contains(&path.as_str()));
    let is_too_small_to_show = |path: &str| {
        let results = [&comparison.variants[0], variant].map(|side| side.result.as_ref());
        let show = |result: &RunResult| shown(result.figure(path), |value| figure(path, currency(comparison), value));
        results[0].map(show) == results[1].map(show)
    };
    let (prices, mut others): (Vec<_>, Vec<_>) = rest.partition(|(path, _)| path.starts_with("break_even."));
    others.retain(|(path, difference)| difference.is_real && !is_too_small_to_show(path));
    let mut sentences = Vec::new();
    for (path, difference) in prices {
        let mean = difference.estimate.mean;
        let movement = match Significance::of(difference) {
            Significance::Real if is_too_small_to_show(path) => "moves too little to show".to_owned(),
            Significance::Real => {
                let size = figure(path, currency(comparison), mean.abs());
                format!("{} by {size}, which is real", if mean > 0.0 { "rises" } else { "falls" })
            }
            Significance::Same => "stays the same".to_owned(),
            Significance::Noise => "moves by no more than simulation noise".to_owned(),
        };
        sentences.push(format!("{} {movement}.", label(path)));
    }
    for (direction, sign) in [("Higher", 1.0), ("Lower", -1.0)] {
        let real = others.iter().filter(|(_, difference)| difference.estimate.mean * sign > 0.0);
        let names: Vec<String> = real.map(|(path, _)| uncapitalized(label(path))).collect();
        sentences.extend((!names.is_empty()).then(|| format!("{direction} by more than noise: {}.", in_words(names))));
    }
    sentences.join(" ")
}

/// Each shown figure of the base and of `variant`, under the headings `sides`.
pub(super) fn differences_table(comparison: &Comparison, variant: &Variant, sides: [&str; 2]) -> Table {
    let mut table = Table::new(&["", sides[0], sides[1], "Change", "95% interval", ""]).with_words_in([0, 5]);
    let Some((base, own)) = comparison.variants[0].result.as_ref().zip(variant.result.as_ref()) else { return table };
    let currency = currency(comparison);
    let estimates = base.figures_at(&comparison.show).into_iter().zip(own.figures_at(&comparison.show));
    for (path, (before, after)) in comparison.show.iter().zip(estimates) {
        let Some(difference) = variant.differences.get(path) else { continue };
        let [before, after] = [before, after].map(|estimate| shown(estimate, |value| figure(path, currency, value)));
        if before == after && Significance::of(difference) != Significance::Same {
            table.row([
                shortened(&label(path), 80),
                before,
                after,
                String::new(),
                String::new(),
                "too small to show".to_owned(),
            ]);
            continue;
        }
        let step = |value| change(path, currency, value);
        let estimate = difference.estimate;
        let noise = if estimate.low == estimate.high { String::new() } else { interval(Some(estimate), &step) };
        let significance = Significance::of(difference).word().to_owned();
        table.row([shortened(&label(path), 80), before, after, step(estimate.mean), noise, significance]);
    }
    table
}

/// Each variant's price, beside the service that it buys.
fn prices_table(comparison: &Comparison) -> Table {
    // Discounts leave the cost of a card-hour alone, so under tariffs the list price tells the variants apart.
    let by_list = comparison.show.iter().any(|path| path == "break_even.list_per_card_hour");
    let heading = label(if by_list { "break_even.list_per_card_hour" } else { "break_even.per_card_hour" });
    let mut table = Table::new(&["", "Nodes", &heading, "95% interval", "p05 to p95", "Targets"]);
    for (index, variant) in comparison.variants.iter().enumerate() {
        let name = format!("{}{}", name(&variant.name), if index == 0 { " (base)" } else { "" });
        let Some(result) = &variant.result else {
            table.toned_row(Tone::Bad, [&name, "", "", "", "", "no fleet meets them"].map(str::to_owned));
            continue;
        };
        let fleet = &result.figures.fleet;
        let price = if by_list { fleet.break_even.list_per_card_hour } else { fleet.break_even.per_card_hour };
        let show = |price| cash(result, price);
        let (status, tone) = service_status(result);
        let nodes = shown(fleet.nodes, number);
        table.toned_row(
            tone,
            [name, nodes, shown(price, show), interval(price, &show), spread(price, &show), status.to_owned()],
        );
    }
    table
}

fn differences_sheet(comparison: &Comparison) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["base", "variant", "figure"]).texts(&ESTIMATE).text("is_real").end_row();
    for variant in &comparison.variants {
        for (path, difference) in &variant.differences {
            sheet.text(&comparison.variants[0].name).text(&variant.name).text(path);
            sheet.estimate(Some(difference.estimate)).flag(difference.is_real).end_row();
        }
    }
    sheet
}

/// A panel for each figure that moved, since each has its own unit.
fn chart(layout: Layout, comparison: &Comparison, file: &str, title: &str, paths: &[&String]) -> Option<Chart> {
    let currency = currency(comparison);
    let mut panels: Vec<(&String, Vec<RowLabel>, Vec<Difference>)> = Vec::new();
    for &path in paths {
        let rows = comparison.variants.iter().filter_map(|variant| {
            let difference = variant.differences.get(path)?;
            let row = RowLabel::new(&variant.name, change(path, currency, difference.estimate.mean));
            Some((row.remark(Significance::of(difference).word()), *difference))
        });
        let (labels, differences): (Vec<RowLabel>, Vec<Difference>) = rows.unzip();
        if differences.iter().any(|difference| Significance::of(difference) != Significance::Same) {
            panels.push((path, labels, differences));
        }
    }
    panels.first()?;
    let mut note =
        format!("Each variant less the base, {}, with its 95% interval.", name(&comparison.variants[0].name));
    if panels.len() > MAX_PANELS {
        note += &format!(" These are {MAX_PANELS} of the {} figures that moved, real changes first.", panels.len());
        panels.sort_on(|(_, _, differences)| !differences.iter().any(|difference| difference.is_real));
        panels.truncate(MAX_PANELS);
    }
    let mut chart = chart_of_differences(layout, file, title, &note);
    let all_labels: Vec<RowLabel> = panels.iter().flat_map(|(_, labels, _)| labels.clone()).collect();
    for (path, labels, differences) in &panels {
        chart.bottom += 8.0;
        chart.paragraph(&shortened(&label(path), 80), Pen::LABEL.bold(true));
        let ends = differences.iter().flat_map(|difference| [difference.estimate.low, difference.estimate.high]);
        let rows = RowFrame::among(&mut chart, labels, Axis::around_zero("", unit(path), currency, ends), &all_labels);
        draw_differences(&mut chart, &rows, differences);
    }
    Some(chart)
}

/// A chart with the legend for [`draw_differences`].
pub(super) fn chart_of_differences(layout: Layout, file: &str, title: &str, note: &str) -> Chart {
    let mut chart = Chart::new(layout, file, title, note);
    chart.legend([(Sign::Dot, BLUE, "Real"), (Sign::Ring, MUTED, "Within simulation noise")]);
    chart
}

pub(super) fn draw_differences(chart: &mut Chart, rows: &RowFrame, differences: &[Difference]) {
    rows.upright(chart, 0.0, INK);
    for (index, difference) in differences.iter().enumerate() {
        let (sign, colour) = if difference.is_real { (Sign::Dot, BLUE) } else { (Sign::Ring, MUTED) };
        rows.interval(chart, index, difference.estimate, sign, colour);
    }
}
