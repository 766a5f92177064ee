//! The report of a quote: take the contract or not, its floor price and why, and what it does to everyone's service.

use crate::analysis::figures::Unit;
use crate::analysis::quote::{Decision, QuoteResult, Way};
use crate::analysis::run::later_service::ServiceReading;
use crate::analysis::run::targets::is_floor;
use crate::report::Reportable;
use crate::report::chart::colour::{ALERT, BLUE, NAVY};
use crate::report::chart::{Axis, Chart, Layout, RowFrame, RowLabel, Sign};
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{
    UNDEFINED, counted, figure, in_nine_runs, label, money, money_part, name, noise, percent, short_name,
};
use crate::report::inputs::{assumptions, close};
use crate::report::sheet::Sheet;
use crate::report::table::Table;

impl Reportable for QuoteResult {
    const FILES: &'static [&'static str] = &["floor.csv", "floor.svg"];

    fn describe(&self, document: &mut Document) {
        let contract = &self.contract;
        let about = format!(
            "{} of {} for {} from {} at {}, in {}",
            counted(contract.cards.into(), "card"),
            name(&self.pool),
            contract.term,
            self.from,
            self.cash(contract.price_per_card_hour.0),
            counted(self.scenario.run.replications.into(), "paired run")
        );
        document.title("Quote", self.scenario.name.as_deref().unwrap_or_default(), about);
        let (heading, chosen) = self.chosen();
        document.verdict(self.verdict(chosen));
        document.verdict(chosen.floor_per_card_hour.map(|floor| {
            let range = in_nine_runs(floor, &|price| self.cash(price)) + &noise(floor);
            let way = if self.ways().len() > 1 {
                format!(" {}", super::format::uncapitalized(heading))
            } else {
                String::new()
            };
            Verdict::new("Floor", self.cash(floor.mean), format!(" a card-hour{way}{range}"))
        }));
        document.table(self.floor_table());
        document
            .note("The floor is the price at which you neither gain nor lose. Gains are present values over the term.");
        document.finding(
            "Buying",
            self.cannot_buy.as_ref().map(|reason| format!("nodes cannot be bought for it: {reason}")),
        );
        document.finding(
            "Method",
            chosen.measured_with_cards.map(|cards| {
                format!(
                    "this contract is too small to measure against simulation noise, so its floor is scaled down from one of {cards} cards"
                )
            }),
        );
        let if_idle = self.with_new_nodes.as_ref().and_then(|way| way.floor_if_idle_after);
        document.finding(
            "Buying",
            if_idle.map(|floor| {
                format!(
                    "the floor counts the new nodes' cost only during the term. If they stand idle afterwards, the floor is {}",
                    self.cash(floor)
                )
            }),
        );
        if document.is_full() {
            document.attach("floor.csv", self.floor_sheet());
            document.chart(self.floor_chart(document.layout, chosen));
            document.heading("Service in the term");
        }
        document.long_table(self.service_table(), "figure");
        if self.decision != Decision::Refuse {
            let flags: Vec<String> = chosen.set.iter().map(super::format::set_flag).collect();
            document.finding("To run it", flags.join(" "));
        }
        close(document, &self.inputs, &self.warnings);
        assumptions(document, &self.scenario, "the scenario without the contract");
    }
}

impl QuoteResult {
    fn cash(&self, amount: f64) -> String {
        money(&self.scenario.business.currency, amount)
    }

    fn new_nodes(&self, way: &Way) -> String {
        let other_pool = way.new_nodes_pool.as_deref().filter(|&pool| pool != self.pool);
        let noun = other_pool.map_or("new node".to_owned(), |pool| format!("new {} node", short_name(pool)));
        counted(way.new_nodes.into(), &noun)
    }

    /// Each way to serve the contract, under its heading.
    fn ways(&self) -> Vec<(String, &Way)> {
        let as_it_is = self.fits_fleet.then(|| ("On this fleet".to_owned(), &self.outcome));
        let bought = self.with_new_nodes.as_ref().map(|way| (format!("With {}", self.new_nodes(way)), way));
        as_it_is.into_iter().chain(bought).collect()
    }

    /// The way that the decision rests on.
    fn chosen(&self) -> (String, &Way) {
        let mut ways = self.ways();
        let is_better_bought = ways[0].1.gain.estimate.mean < ways[ways.len() - 1].1.gain.estimate.mean;
        let takes_new_nodes =
            self.decision == Decision::AcceptWithNewNodes || (self.decision == Decision::Refuse && is_better_bought);
        ways.swap_remove(if takes_new_nodes { ways.len() - 1 } else { 0 })
    }

    fn verdict(&self, way: &Way) -> Verdict {
        let gain = way.gain.estimate;
        let sum = format!("{} {}", if gain.mean < 0.0 { "loses" } else { "adds" }, self.cash(gain.mean.abs()));
        let range = in_nine_runs(gain, &|amount| self.cash(amount));
        let doubt = if way.gain.is_real || gain.low == gain.high { "" } else { ", which is within simulation noise" };
        let (lead, tone) = match self.decision {
            Decision::Accept => ("accept".to_owned(), Tone::Good),
            Decision::AcceptWithNewNodes => (format!("accept, and add {}", self.new_nodes(way)), Tone::Good),
            Decision::Refuse => ("refuse".to_owned(), Tone::Bad),
        };
        let rest = match self.decision == Decision::Refuse && gain.mean > 0.0 {
            true => format!(": it {sum}, but only by breaking a target"),
            false => format!(": it {sum}{doubt}{range}"),
        };
        Verdict { tone: if doubt.is_empty() { tone } else { Tone::Plain }, ..Verdict::new("Advice", lead, rest) }
    }

    fn floor_table(&self) -> Table {
        let ways = self.ways();
        let headings = ways.iter().map(|(heading, _)| heading.clone());
        let mut table = Table::new(&["For each card-hour".to_owned()].into_iter().chain(headings).collect::<Vec<_>>());
        let mut row = |label: &str, cell: &dyn Fn(&Way) -> String| {
            table.row([label.to_owned()].into_iter().chain(ways.iter().map(|(_, way)| cell(way))).collect::<Vec<_>>());
        };
        let floor = |way: &Way| way.floor_per_card_hour.map_or(0.0, |floor| floor.mean);
        let scale = ways.iter().map(|(_, way)| floor(way).abs()).fold(0.0, f64::max);
        let in_column = |amount: f64| {
            money_part(&self.scenario.business.currency, if amount.abs() > 1e-6 * scale { amount } else { 0.0 }, scale)
        };
        for (index, (label, _)) in self.outcome.floor_parts.labelled().into_iter().enumerate() {
            let part = |way: &Way| way.floor_parts.labelled()[index].1;
            if ways.iter().any(|(_, way)| part(way).abs() > 1e-6 * scale) {
                row(label, &|way| in_column(part(way)));
            }
        }
        row("Floor", &|way| in_column(floor(way)));
        row("Share taken from others", &|way| percent(way.displaced_share));
        row("Gain over the term", &|way| self.cash(way.gain.estimate.mean));
        row("Targets", &|way| if way.keeps_targets { "kept" } else { "BROKEN" }.to_owned());
        table
    }

    fn service_table(&self) -> Table {
        let ways = self.ways();
        let headings = ["Tenant", "Measure", "Target", "Without it"].map(String::from);
        let headings: Vec<String> =
            headings.into_iter().chain(ways.iter().map(|(heading, _)| heading.clone())).collect();
        let mut table = Table::new(&headings).with_words_in([0, 1]);
        for (index, reading) in self.outcome.service.iter().enumerate() {
            let path = format!("tenants.any.{}", reading.figure);
            let show = |value: f64| figure(&path, "", value);
            let cell = |reading: &ServiceReading| {
                reading.value.map_or(UNDEFINED.to_owned(), show)
                    + if reading.is_met == Some(false) { " MISSED" } else { "" }
            };
            let bound = if is_floor(reading.figure) { "at least" } else { "at most" };
            let cells = [
                name(&reading.tenant),
                label(&path).trim_end_matches(" (any)").to_owned(),
                reading.limit.map(|limit| format!("{bound} {}", show(limit))).unwrap_or_default(),
                self.service_without.get(index).map(cell).unwrap_or_default(),
            ];
            table.row(
                cells.into_iter().chain(ways.iter().map(|(_, way)| cell(&way.service[index]))).collect::<Vec<_>>(),
            );
        }
        table
    }

    fn floor_sheet(&self) -> Sheet {
        let mut sheet = Sheet::new();
        sheet.texts(&[
            "new_nodes",
            "displaced_work",
            "lost_customers",
            "energy",
            "sla_credits",
            "capital",
            "other_costs",
        ]);
        sheet.texts(&["floor_per_card_hour", "gain", "gain_p05", "gain_p95", "keeps_targets"]).end_row();
        for (_, way) in self.ways() {
            let gain = way.gain.estimate;
            sheet.integer(way.new_nodes.into()).numbers(way.floor_parts.labelled().map(|(_, part)| part));
            sheet
                .means(&[way.floor_per_card_hour])
                .numbers([gain.mean, gain.p05, gain.p95])
                .flag(way.keeps_targets)
                .end_row();
        }
        sheet
    }

    fn floor_chart(&self, layout: Layout, way: &Way) -> Option<Chart> {
        let floor = way.floor_per_card_hour?.mean;
        let price = self.contract.price_per_card_hour.0;
        let parts = way.floor_parts.labelled().into_iter().filter(|(_, part)| part.abs() > 1e-6 * floor.abs());
        let mut bars: Vec<(&str, f64, f64)> = Vec::new();
        for (label, part) in parts {
            let from = bars.last().map_or(0.0, |bar| bar.2);
            bars.push((label, from, from + part));
        }
        bars.push(("Floor", 0.0, floor));
        let mut chart = Chart::new(layout, "floor", &format!("Why the floor is {}", self.cash(floor)), "");
        chart.legend([(Sign::Dashes, ALERT, format!("The price offered, {}", self.cash(price)))]);
        let currency = &self.scenario.business.currency;
        let labels = bars.iter().map(|&(label, from, to)| {
            RowLabel::new(label, money_part(currency, to - from, floor)).bold(label == "Floor")
        });
        let axis =
            Axis::from_zero("For each card-hour", Unit::Money, currency, bars.iter().map(|bar| bar.2).chain([price]));
        let rows = RowFrame::new(&mut chart, &labels.collect::<Vec<_>>(), axis);
        for (row, &(label, from, to)) in bars.iter().enumerate() {
            rows.bar(&mut chart, row, from, to, if label == "Floor" { NAVY } else { BLUE });
        }
        rows.dashed(&mut chart, price, ALERT);
        Some(chart)
    }
}
