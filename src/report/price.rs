//! The report of a search for the best rate card.

use crate::analysis::figures::Unit;
use crate::analysis::{Best, Difference, ElasticityCheck, MUCH_OF_REVENUE, PriceResult, PriceSetting, RateCardRow};
use crate::report::Reportable;
use crate::report::chart::colour::{BLUE, MUTED};
use crate::report::chart::{Axis, Chart, Layout, Plot, Sign};
use crate::report::compare::{Significance, earnings_verdict};
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{cash, change, counted, in_unit, interval, label, name, percent, range, short_name, shown};
use crate::report::inputs::{assumptions, close, label_assumed_behaviour};
use crate::report::run::{about, horizon, scenario_name, service_status, service_verdict, targets_table};
use crate::report::sheet::{ESTIMATE, Sheet};
use crate::report::study::input_name;
use crate::report::table::Table;
use crate::text::in_words;

/// The products that stand side by side in one table.
const PRODUCTS_PER_TABLE: usize = 5;

impl Reportable for PriceResult {
    const FILES: &'static [&'static str] = &["rate_card.csv", "settings.csv", "setting_*.svg"];

    fn describe(&self, document: &mut Document) {
        let result = self.best.as_ref().map_or(&self.current, |best| &best.result);
        document.title("Rate card", scenario_name(result), about(result));
        if document.is_full() {
            document.attach("rate_card.csv", rate_card_sheet(&self.rate_card));
            document.attach("settings.csv", settings_sheet(&self.settings));
        }
        label_assumed_behaviour(document, [result]);
        document.alarms(&self.warnings);
        match &self.best {
            Some(best) => self.describe_best(document, best),
            None => {
                let rest = format!(" of the {} tried meets every target", self.cards_tried);
                document.verdict(Verdict::new("Rate card", "none", rest));
                document.finding("Today's prices", service_verdict(&self.current).sentence());
            }
        }
        close(document, &result.inputs, self.warnings.iter().chain(&result.warnings));
        assumptions(
            document,
            &result.scenario,
            if self.best.is_some() { "the scenario with the best rate card" } else { "the scenario" },
        );
    }
}

impl PriceResult {
    fn currency(&self) -> &str {
        &self.current.scenario.business.currency
    }

    /// Such as `NPV`, or `profit over 28 d`.
    fn objective_in_words(&self) -> String {
        if self.objective == "profit" { format!("profit over {}", horizon(&self.current)) } else { "NPV".to_owned() }
    }

    fn describe_best(&self, document: &mut Document, best: &Best) {
        let against = format!("{} than today's prices", self.objective_in_words());
        document.verdict(self.gain.map(|gain| earnings_verdict("Best rate card", self.currency(), &gain, &against)));
        let mut service = service_verdict(&best.result);
        service.rest +=
            &format!(", on fresh seeds. It is the best of {} tried", counted(self.cards_tried as f64, "rate card"));
        document.verdict(service);
        document.finding("Advice", self.whether_it_survives());

        document.heading("The rate card");
        self.rate_card_tables(document);
        document.heading("Against today's prices");
        document.table(self.side_by_side(best));
        document.heading("How far each can move");
        document.table(self.settings_table());
        document.note(format!(
            "Move any one of these within its safe range, and you still meet the targets and lose under {} of the revenue.",
            percent(MUCH_OF_REVENUE)
        ));
        for (setting, number) in self.settings.iter().zip(1..).filter(|_| document.is_full()).collect::<Vec<_>>() {
            document.chart(self.setting_chart(document.layout, setting, number));
        }
        document.heading("What each tariff adds");
        document.table(self.tariffs_table());
        document.explanation(
            "Each is set against the same rate card with its discounts at zero, on the search's own seeds.",
        );
        document.heading("If customers respond differently to prices");
        document.table(self.elasticities_table());
        let flags: Vec<String> = best.set.iter().map(super::format::set_flag).collect();
        document.heading("To run it");
        document.finding("To run it", flags.join(" "));
        if document.is_full() {
            document.heading("The targets, on the best rate card");
            document.long_table(targets_table(&best.result), "target");
        }
    }

    fn whether_it_survives(&self) -> String {
        let at = |is_chosen: &dyn Fn(&ElasticityCheck) -> bool| {
            let factors: Vec<String> =
                self.elasticities.iter().filter(|check| is_chosen(check)).map(|check| percent(check.factor)).collect();
            (!factors.is_empty()).then(|| format!("with elasticities at {} of those assumed", in_words(factors)))
        };
        let misses = at(&|check| !check.is_adequate).map(|at| format!("misses a target {at}"));
        let loses = at(&|check| check.is_adequate && !check.survives).map(|at| format!("earns less than today's {at}"));
        let faults: Vec<String> = misses.into_iter().chain(loses).collect();
        match at(&|_| true) {
            None => "not tested, since no tenant has an `elasticity` to vary".to_owned(),
            Some(at) if faults.is_empty() => format!("this rate card still holds {at}"),
            Some(_) => format!("change prices in small steps, since this rate card {}", faults.join(", and ")),
        }
    }

    fn rate_card_tables(&self, document: &mut Document) {
        let Some(list) = self.rate_card.first() else { return };
        let has_tokens = self.current.scenario.inference.values().any(|service| service.price.is_some());
        let unit = match (has_tokens, self.current.scenario.sells_only_tokens()) {
            (false, _) => "Price an hour",
            (true, true) => "A million tokens",
            (true, false) => "An hour, or a million tokens",
        };
        for products in list.prices.keys().collect::<Vec<_>>().chunks(PRODUCTS_PER_TABLE) {
            let header = [unit, "", "Off list"]
                .map(String::from)
                .into_iter()
                .chain(products.iter().map(|product| short_name(product)));
            let mut table = Table::new(&header.collect::<Vec<_>>()).with_words_in(0..2);
            for row in &self.rate_card {
                let discount = if row.discount > 0.0 { percent(row.discount) } else { String::new() };
                let price = |product: &&String| {
                    row.prices.get(*product).map(|&price| cash(&self.current, price)).unwrap_or_default()
                };
                let cells = [short_name(&row.tariff), row.applies.clone(), discount]
                    .into_iter()
                    .chain(products.iter().map(price));
                table.row(cells.collect::<Vec<_>>());
            }
            document.table(table);
        }
    }

    fn side_by_side(&self, best: &Best) -> Table {
        let mut table = Table::new(&["", "Today's prices", "Best rate card"]);
        let sides = [&self.current, &best.result];
        let paths = ["lifetime.npv", "profit", "revenue", "utilization", "nodes"].map(String::from);
        let [before, after] = sides.map(|result| result.figures_at(&paths));
        for ((path, before), after) in paths.iter().zip(before).zip(after) {
            if before.is_some() && (path != "nodes" || before != after) {
                let [before, after] = [before, after]
                    .map(|estimate| shown(estimate, |value| super::format::figure(path, self.currency(), value)));
                let window = if ["profit", "revenue"].contains(&path.as_str()) {
                    format!(" over {}", horizon(&self.current))
                } else {
                    String::new()
                };
                table.row([label(path) + &window, before, after]);
            }
        }
        let [before, after] = sides.map(|result| service_status(result).0.to_owned());
        if !before.is_empty() || !after.is_empty() {
            table.row(["Targets".to_owned(), before, after]);
        }
        table
    }

    fn settings_table(&self) -> Table {
        let mut table = Table::new(&["Price or discount", "Today", "Best", "Safe range"]);
        for setting in &self.settings {
            let show = |value| in_unit(unit_of(setting), self.currency(), value);
            table.row([
                input_name(&setting.key),
                show(setting.today),
                show(setting.best),
                range(show(setting.safe_from), show(setting.safe_to)),
            ]);
        }
        table
    }

    /// A gain, its interval, and whether it is real.
    fn gain_cells(&self, gain: &Difference) -> [String; 3] {
        let step = |value| change(self.objective, self.currency(), value);
        let noise = (gain.estimate.low < gain.estimate.high).then(|| interval(Some(gain.estimate), &step));
        [step(gain.estimate.mean), noise.unwrap_or_default(), Significance::of(gain).word().to_owned()]
    }

    fn tariffs_table(&self) -> Table {
        let adds = format!("Adds to {}", self.objective_in_words());
        let mut table = Table::new(&["Tariff", &adds, "95% interval", "", ""]).with_words_in([0, 3, 4]);
        for (tariff, added) in &self.tariffs {
            let [gain, noise, significance] = self.gain_cells(&added.gain);
            let is_offered = self.rate_card.iter().any(|row| row.tariff == *tariff);
            table.row(match (is_offered, added.is_adequate_without) {
                (false, _) => {
                    [name(tariff), String::new(), String::new(), String::new(), "best with no discount".to_owned()]
                }
                (true, true) => [name(tariff), gain, noise, significance, String::new()],
                (true, false) => [name(tariff), gain, noise, significance, "a target needs it".to_owned()],
            });
        }
        table
    }

    fn elasticities_table(&self) -> Table {
        let mut table =
            Table::new(&["Elasticities", "Gain over today's", "95% interval", "", "Targets"]).with_words_in([0, 3, 4]);
        for check in &self.elasticities {
            let [gain, noise, significance] = self.gain_cells(&check.gain);
            let (targets, tone) = if check.is_adequate { ("met", Tone::Good) } else { ("missed", Tone::Bad) };
            table.toned_row(
                tone,
                [format!("{} of assumed", percent(check.factor)), gain, noise, significance, targets.to_owned()],
            );
        }
        table
    }

    /// Nothing, for a price that is held at one value.
    fn setting_chart(&self, layout: Layout, setting: &PriceSetting, number: usize) -> Option<Chart> {
        setting.points.get(1)?;
        let what = input_name(&setting.key);
        let note = "The rest of the best rate card stays as it is. The band is the 95% interval of the change.";
        let mut chart =
            Chart::new(layout, format!("setting_{number}"), &format!("What moving the {what} would lose"), note);
        let misses =
            setting.points.iter().any(|point| !point.is_adequate).then_some((Sign::Ring, BLUE, "Misses a target"));
        chart.legend([(Sign::Target, BLUE, "Best"), (Sign::Dashes, MUTED, "Safe range")].into_iter().chain(misses));
        let x =
            Axis::over(&setting.key, unit_of(setting), self.currency(), setting.points.iter().map(|point| point.value));
        let ends = setting.points.iter().flat_map(|point| [point.gain.estimate.low, point.gain.estimate.high]);
        let y =
            Axis::from_zero(&format!("Change in {}", self.objective_in_words()), Unit::Money, self.currency(), ends);
        let plot = Plot::new(&mut chart, x, y, 140.0);
        let gains: Vec<_> = setting.points.iter().map(|point| (point.value, Some(point.gain.estimate))).collect();
        plot.band(&mut chart, &gains, BLUE);
        [setting.safe_from, setting.safe_to].into_iter().for_each(|end| plot.upright(&mut chart, end, MUTED));
        chart.line(setting.points.iter().map(|point| plot.at(point.value, point.gain.estimate.mean)), BLUE, 2.0);
        for point in &setting.points {
            let sign = match point.is_adequate {
                true if point.value == setting.best => Sign::Target,
                true => Sign::Dot,
                false => Sign::Ring,
            };
            chart.sign(plot.at(point.value, point.gain.estimate.mean), sign, BLUE);
        }
        Some(chart)
    }
}

fn unit_of(setting: &PriceSetting) -> Unit {
    if setting.is_discount { Unit::Share } else { Unit::Money }
}

fn rate_card_sheet(rows: &[RateCardRow]) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["tariff", "applies", "discount", "product", "price"]).end_row();
    for row in rows {
        for (product, &price) in &row.prices {
            sheet.text(&row.tariff).text(&row.applies).number(row.discount).text(product).number(price).end_row();
        }
    }
    sheet
}

fn settings_sheet(settings: &[PriceSetting]) -> Sheet {
    let mut sheet = Sheet::new();
    sheet
        .texts(&["key", "value"])
        .texts(&ESTIMATE.map(|part| format!("gain_{part}")))
        .texts(&["is_adequate", "is_best"])
        .end_row();
    for setting in settings {
        for point in &setting.points {
            sheet.text(&setting.key).number(point.value).estimate(Some(point.gain.estimate));
            sheet.flag(point.is_adequate).flag(point.value == setting.best).end_row();
        }
    }
    sheet
}
