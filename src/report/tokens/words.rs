//! The sentences and tables of a buyer's comparison.

use indexmap::IndexMap;
use jiff::Unit;
use jiff::civil::Date;

use super::servers;
use crate::analysis::buy::{Basis, Input, Kind, Quote, Verdict};
use crate::report::document::Document;
use crate::report::format::{counted, money, name, number, percent, seconds};
use crate::report::inputs::in_line;
use crate::report::table::Table;
use crate::sorting::Sorting;
use crate::text::{in_words, printable};
use crate::units::Count;
use crate::units::Quantity;

/// The crossovers that a sentence names.
const MAX_CROSSOVERS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Words<'a>(pub(super) &'a Verdict);

pub(super) fn value(input: &Input) -> String {
    match input.value.as_f64().map(Count) {
        Some(count) if count.0 >= 1e6 && Count::from_text(&count.to_string()) == Ok(count) => count.to_string(),
        _ => printable(&in_line(&input.value)),
    }
}

/// The input's source, date and age, where it has them.
pub(super) fn origin(input: &Input) -> String {
    let undated = (input.basis == Basis::Published && input.date.is_none()).then(|| "undated".to_owned());
    let age = input.date.as_deref().and_then(age).or(undated);
    printable(&[&input.source, &input.date, &age].into_iter().flatten().cloned().collect::<Vec<_>>().join(", "))
}

/// Of a day or a month in ISO's form.
fn age(date: &str) -> Option<String> {
    let taken: Date = date.parse().or_else(|_| format!("{date}-01").parse()).ok()?;
    Some(match crate::files::today()?.since((Unit::Month, taken)).ok()?.get_months() {
        ..0 => return None,
        0 => "under a month old".to_owned(),
        months => format!("{} old", counted(months.into(), "month")),
    })
}

impl Words<'_> {
    pub(super) fn cash(self, amount: f64) -> String {
        money(&self.0.currency, amount)
    }

    pub(super) fn name(self, key: &str) -> String {
        name(&self.0.options[key].name)
    }

    pub(super) fn traffic(self) -> String {
        let usage = &self.0.traffic;
        let cached = match usage.cached_per_month {
            0.0 => String::new(),
            cached => format!(" ({} cached)", percent(cached / usage.input_per_month)),
        };
        let peak = match usage.peak_to_mean {
            ..1.001 => "the load is flat".to_owned(),
            peak => format!(
                "the busiest {} has {} times the mean load",
                match seconds(usage.step_s).as_str() {
                    "1 h" => "hour",
                    "1 min" => "minute",
                    other => other,
                },
                number(peak)
            ),
        };
        let batch = if usage.batch_share > 0.0 {
            format!("; {} can wait a day", percent(usage.batch_share))
        } else {
            String::new()
        };
        format!(
            "{} input{cached} and {} output tokens a month; {peak}{batch}",
            Count(usage.input_per_month),
            Count(usage.output_per_month)
        )
    }

    pub(super) fn runner_up(self) -> String {
        let next = match self.0.options.values().filter(|quote| quote.ruled_out.is_empty()).nth(1) {
            Some(next) => format!("Next: {}, at {}.", name(&next.name), self.cash(next.monthly)),
            None => "No other option is open to you.".to_owned(),
        };
        next + match () {
            () if self.0.apis.is_empty() => " No API was compared, and one may well cost less.",
            () if !self.has_priced_server() => " No server had a price, so none was compared.",
            () if self.sends_work_past_targets() => {
                " Your latency targets were not applied to APIs. Add --latency-contract to rule out those that promise no latency."
            }
            () => "",
        }
    }

    fn sends_work_past_targets(self) -> bool {
        let server = &self.0.scenario["server"];
        let targets = ["time_per_token", "p50_time_to_first_token", "p99_time_to_first_token"];
        let winner = self.0.cheapest.as_ref().map(|key| &self.0.options[key]);
        targets.iter().any(|key| !server[key].is_null())
            && self.0.scenario["needs"]["latency_contract"] != true
            && winner.is_some_and(|quote| matches!(quote.kind, Kind::Api | Kind::Overflow))
    }

    fn has_priced_server(self) -> bool {
        self.0.options.values().any(|quote| quote.kind != Kind::Api)
    }

    /// What to give a cost for, and how many a month has. Requests of an assumed size would mean nothing.
    pub(super) fn unit(self) -> (&'static str, f64) {
        match self.0.inputs.get("traffic.tokens_per_request") {
            Some(size) if size.basis == Basis::Assumed => ("1M tokens out", self.0.traffic.output_per_month / 1e6),
            _ => ("1,000 requests", self.0.traffic.requests_per_month / 1e3),
        }
    }

    /// Those that are ruled out come last.
    fn quotes(&self) -> Vec<&Quote> {
        let mut quotes: Vec<&Quote> = self.0.options.values().collect();
        quotes.sort_on(|quote| !quote.ruled_out.is_empty());
        quotes
    }

    pub(super) fn options(self) -> Table {
        let has_api = self.0.options.values().any(|quote| quote.kind == Kind::Api && quote.ruled_out.is_empty());
        let mut table =
            Table::new(&["Option", "A month", self.unit().0, "Cheaper than any API above", ""]).with_words_in([0, 4]);
        for quote in self.quotes() {
            let beats = match quote.beats_apis_from {
                _ if quote.kind == Kind::Api || !has_api || !quote.ruled_out.is_empty() => String::new(),
                Some(0.0) => "any volume".to_owned(),
                Some(output) => format!("{} out", Count(output)),
                None => "never".to_owned(),
            };
            let remark = match &quote.rest_to {
                _ if !quote.ruled_out.is_empty() => "ruled out".to_owned(),
                Some(key) if quote.rest_share > 0.0 => format!("{} to {}", percent(quote.rest_share), self.name(key)),
                Some(_) => "the API is its spare".to_owned(),
                _ if quote.delayed_share >= 0.001 => format!("{} start cold", percent(quote.delayed_share)),
                _ => String::new(),
            };
            table.row([
                name(&quote.name),
                self.cash(quote.monthly),
                self.cash(quote.monthly / self.unit().1),
                beats,
                remark,
            ]);
        }
        table
    }

    /// What each option with servers runs on, and its hardware apart from its labour.
    pub(super) fn hardware(self) -> Table {
        let header = ["On servers", "Each server", "Servers", "Busy", "Hardware", "Labour"];
        let mut table = Table::new(&header).with_words_in(0..2);
        for quote in self.quotes().into_iter().filter(|quote| quote.kind != Kind::Api) {
            table.row([
                name(&quote.name),
                quote.server.as_deref().map(name).unwrap_or_default(),
                quote.servers.map(number).unwrap_or_default(),
                quote.utilization.map(percent).unwrap_or_default(),
                self.cash(quote.hardware),
                self.cash(quote.labour),
            ]);
        }
        table
    }

    /// A row for each API, if any always-on server has a price.
    pub(super) fn break_evens(self) -> Table {
        let terms = self.0.apis.values().take(1).flat_map(|cost| cost.break_even.keys()).map(|kind| kind.terms());
        let header: Vec<String> = ["Hardware alone breaks even with".to_owned()].into_iter().chain(terms).collect();
        let mut table = Table::new(&header).with_words_in(0..header.len());
        for (api, cost) in self.0.apis.iter().filter(|(_, cost)| !cost.break_even.is_empty()) {
            let cells = cost.break_even.values().map(|point| match point {
                Some(point) => format!("{} out, {:.0}% busy", Count(point.output_per_month), point.utilization * 100.0),
                None => "never, even if full".to_owned(),
            });
            table.row([format!("API {}", name(api))].into_iter().chain(cells).collect::<Vec<_>>());
        }
        table
    }

    pub(super) fn findings(self, document: &mut Document) {
        let mut by_reason: IndexMap<&String, Vec<String>> = IndexMap::new();
        for quote in self.0.options.values() {
            quote.ruled_out.iter().for_each(|reason| by_reason.entry(reason).or_default().push(name(&quote.name)));
        }
        document.findings(
            "Ruled out",
            by_reason.into_iter().map(|(reason, names)| format!("{}: {reason}.", in_words(names))),
        );
        document.finding("Not priced", self.not_priced());
        document.finding("One server", servers::capacity(self.0));
        document.finding("Latency", servers::at_the_peak(self.0));
        document.finding("Average load", self.sized_for_average_load());
        document.finding("By volume", self.crossovers());
        document.finding("Would change", self.what_ifs());
    }

    fn not_priced(self) -> Option<String> {
        let mut by_key: IndexMap<&String, Vec<String>> = IndexMap::new();
        self.0.not_priced.iter().for_each(|(kind, key)| by_key.entry(key).or_default().push(kind.name().to_owned()));
        let each = by_key.into_iter().map(|(key, names)| match key.as_str() {
            "server.model" => format!("Servers (give {key})"),
            "apis" => "APIs, and overflow to one (give --api NAME=IN/OUT, or an [apis.NAME] table)".to_owned(),
            _ => format!("{} (give {key})", in_words(names)),
        });
        Some(each.collect::<Vec<_>>().join("; ") + ".").filter(|_| !self.0.not_priced.is_empty())
    }

    fn sized_for_average_load(self) -> Option<String> {
        let always_on = self.0.always_on.as_ref()?;
        let terms =
            Kind::ALWAYS_ON.into_iter().zip([always_on.monthly, always_on.reserved_monthly, always_on.owned_monthly]);
        let costs: Vec<String> =
            terms.filter_map(|(kind, cost)| Some(format!("{} {}", self.cash(cost?), kind.terms()))).collect();
        let flaw = match always_on.unserved_share {
            0.0 => "That is hardware alone, with no spare.".to_owned(),
            share => format!("That could not carry the peak: {} of the load would go unserved.", percent(share)),
        };
        (!costs.is_empty()).then(|| {
            format!(
                "Sized for the average load, {} would cost {}. {flaw}",
                counted(always_on.servers, "server"),
                costs.join(", ")
            )
        })
    }

    /// Each option where it first takes the lead, since whole servers make the lead go back and forth.
    fn crossovers(self) -> Option<String> {
        self.has_priced_server().then_some(())?;
        let all = &self.0.crossovers;
        let least = Count(*self.0.curves.output_per_month.first()?);
        let Some(first) = all.first() else {
            let name = self.name(self.0.cheapest.as_ref()?);
            return Some(format!("{name} is cheapest at every volume from {least} output tokens a month up."));
        };
        let mut leaders: IndexMap<&String, f64> = first.from.iter().map(|key| (key, 0.0)).collect();
        for (key, output) in
            all.iter().filter_map(|crossover| Some((crossover.to.as_ref()?, crossover.output_per_month)))
        {
            leaders.entry(key).or_insert(output);
        }
        let named = leaders.iter().take(MAX_CROSSOVERS + 1).map(|(key, &output)| match output {
            0.0 => format!("{} leads at first", self.name(key)),
            _ => format!("{} from {}", self.name(key), Count(output)),
        });
        let more = if all.len() >= leaders.len().min(MAX_CROSSOVERS + 1) {
            " The lead also changes as servers are added."
        } else {
            ""
        };
        Some(format!("{} output tokens a month.{more}", named.collect::<Vec<_>>().join("; ")))
    }

    fn what_ifs(self) -> Option<String> {
        let mut by_winner: IndexMap<&String, Vec<&str>> = IndexMap::new();
        for change in self.0.what_ifs.iter().filter(|what_if| Some(&what_if.cheapest) != self.0.cheapest.as_ref()) {
            by_winner.entry(&change.cheapest).or_default().push(&change.change);
        }
        let each: Vec<String> = by_winner
            .iter()
            .map(|(key, changes)| format!("to {} if {}", self.name(key), changes.join(", or if ")))
            .collect();
        (!each.is_empty()).then(|| each.join("; ") + ".")
    }

    pub(super) fn parts(self, quote: &Quote) -> String {
        let parts: Vec<String> =
            quote.parts.iter().map(|(part, cost)| format!("{} {}", part.name(), self.cash(*cost))).collect();
        if parts.is_empty() { "nothing".to_owned() } else { parts.join(", ") }
    }

    /// A built-in input in a few words, if it is one of the main prices.
    pub(super) fn price(self, key: &str) -> Option<String> {
        let cash = |key: &str| Some(self.cash(self.0.inputs.get(key)?.value.as_f64()?));
        let is_built_in = |key: &str| self.0.inputs[key].basis != Basis::Stated;
        let lead_card = self.0.server.as_ref().and_then(|server| server.card.as_deref());
        let (plain_key, card) = key.split_once(" of ").unwrap_or((key, lead_card.unwrap_or("a card")));
        let card = name(card);
        Some(match plain_key.rsplit_once('.')? {
            ("server", "rent_per_card_hour") => format!("{card} {} an hour on demand", cash(key)?),
            (table, "rent_per_card_hour") => format!("{card} {} an hour {table}", cash(key)?),
            (table, "discount") => format!("{table} {} off", value(&self.0.inputs[key])),
            (_, "capex_per_card") => format!("{card} {} to buy", cash(key)?),
            (table, "output_per_million") => {
                let input = cash(&format!("{table}.input_per_million"))
                    .filter(|_| is_built_in(&format!("{table}.input_per_million")));
                // A list may have several versions of the model, and its note says which this is.
                let entry = self.0.inputs[key].note.as_ref().and_then(|entry| entry.rsplit('/').next());
                format!(
                    "{}{} {}{} out",
                    name(table.strip_prefix("apis.")?),
                    entry.map(|entry| format!(" ({})", name(entry))).unwrap_or_default(),
                    input.map(|price| price + " in / ").unwrap_or_default(),
                    cash(key)?
                )
            }
            (table, "input_per_million") if !is_built_in(&format!("{table}.output_per_million")) => {
                format!("{} {} in", name(table.strip_prefix("apis.")?), cash(key)?)
            }
            _ => return None,
        })
    }

    /// How many there are of each basis, and the assumptions that matter most.
    pub(super) fn inputs(self) -> String {
        let inputs = &self.0.inputs;
        let counts = [Basis::Stated, Basis::Measured, Basis::Estimated, Basis::Published, Basis::Assumed]
            .into_iter()
            .filter_map(|basis| {
                let count = inputs.values().filter(|input| input.basis == basis).count();
                (count > 0).then(|| format!("{count} {basis}"))
            });
        let chief = [
            ("traffic.tokens_per_request", "{} tokens a request"),
            ("traffic.input_per_output", "{} tokens in for each one out"),
            ("traffic.shape", "a {} shape"),
            ("server.spares", "{} spare"),
            ("reserved.discount", "{} off if reserved"),
            ("extras.engineer_hours_per_month", "{} engineer-hours a month"),
            ("extras.engineer_per_hour", "${} an engineer-hour"),
        ];
        let chief: Vec<String> = (chief.into_iter())
            .filter_map(|(key, words)| {
                inputs
                    .get(key)
                    .filter(|input| input.basis == Basis::Assumed)
                    .map(|input| words.replace("{}", &value(input)))
            })
            .collect();
        let among = if chief.is_empty() { String::new() } else { format!(", such as {}", in_words(chief)) };
        format!("{}{among}.", in_words(counts.collect()))
    }
}
