//! The report of one run: the price, the service that it buys, and why.

mod actual;
mod capacity;
mod headline;
mod money;
mod money_charts;
mod promises;
mod service;
mod sheets;
mod slots;
mod tariffs;
mod tenants;
mod tokens;
pub(super) mod years;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::analysis::bill::Variance;
use crate::analysis::figures::Capacity;
use crate::analysis::run::chart_data::OccupancyWeek;
use crate::analysis::{Run, RunResult, Warning, WarningKind};
use crate::engine::sim::ReplicationDetail;
use crate::report::Reportable;
use crate::report::chart::colour::TENANTS;
use crate::report::document::Document;
use crate::report::format::{counted, mean, omissions, percent, seconds};
use crate::report::inputs::{assumptions, close, label_assumed_behaviour};
use crate::report::waterfall::Waterfall;
use crate::units::Quantity;

pub(super) use capacity::week_chart;
#[cfg(feature = "page")]
pub(super) use headline::live_headline;
pub(super) use headline::{headline, scaled_prices, surplus_or_deficit};
pub(super) use service::{service_status, service_verdict, targets_table};
pub(crate) use sheets::JobLog;
pub(super) use slots::slots_chart;
pub(super) use tenants::tenants_table;

/// A run's result, with whatever else is known of the run.
#[derive(Clone, Copy)]
pub(crate) struct RunReport<'a> {
    pub(crate) result: &'a RunResult,
    /// A real period, set against the result.
    pub(crate) actual: Option<&'a Variance>,
    /// The replications, which some charts and CSV files need.
    pub(crate) run: Option<&'a Run>,
    pub(crate) typical: Option<TypicalRun<'a>>,
}

/// One replication, hour by hour.
#[derive(Clone, Copy)]
pub(crate) struct TypicalRun<'a> {
    pub(crate) run: &'a Run,
    /// Counted from 1.
    pub(crate) number: u32,
    pub(crate) detail: &'a ReplicationDetail,
}

impl TypicalRun<'_> {
    /// The clock, this many hours into the window.
    pub(super) fn time(&self, hours: f64) -> DateTime {
        let elapsed = SignedDuration::from_secs((hours * 3600.0).round() as i64);
        DateTime::from(self.run.scenario.start).saturating_add(elapsed)
    }

    /// The week that holds `at_h`, with as many tenants told apart as there are colours for.
    pub(super) fn week(&self, at_h: f64) -> OccupancyWeek {
        OccupancyWeek::of(&self.run.sim_input, self.detail, at_h, TENANTS.len() - 1)
    }
}

impl<'a> RunReport<'a> {
    pub(crate) fn of(result: &'a RunResult) -> Self {
        Self { result, actual: None, run: None, typical: None }
    }
}

impl Reportable for RunReport<'_> {
    const FILES: &'static [&'static str] = &[
        "replications.csv",
        "price_list.csv",
        "profit_and_loss.csv",
        "customers.csv",
        "years.csv",
        "statements.csv",
        "cash_flow.csv",
        "demand.svg",
        "cash.svg",
        "hours.csv",
        "traffic.csv",
        "availability.csv",
        "waterfall.svg",
        "break_even_curve.svg",
        "utilization.svg",
        "week.svg",
        "slots.svg",
        "costs.svg",
        "spread.svg",
        "months.svg",
        "refusals.svg",
        "waiting.svg",
        "nodes_down.svg",
        "misfit.svg",
        "tariffs.svg",
        "price_response.svg",
        "tokens.svg",
        "tokens_*.svg",
        "traffic.svg",
        "traffic_*.svg",
        "actual.svg",
        "miss.svg",
    ];

    fn describe(&self, document: &mut Document) {
        let result = self.result;
        document.title("Break-even report", scenario_name(result), about(result));
        if document.has_attachments() {
            sheets::attach_all(document, self);
        }
        label_assumed_behaviour(document, [result]);
        headline(document, result);
        if document.is_full() {
            overview(document, result);
        } else if document.has_details() {
            document.finding("The range", money::why_this_range(result));
        }
        if document.has_details() {
            money::price(document, result);
            tenants::section(document, result);
            promises::section(document, self);
            tariffs::section(document, result);
            money::cost_and_profit(document, self);
            years::section(document, result);
            tokens::sections(document, self);
        } else {
            summary(document, result);
        }
        if document.is_full() {
            capacity::section(document, self);
        }
        if let Some(variance) = self.actual {
            actual::section(document, variance, &result.scenario.business.currency);
        }
        // These are about the scan of prices, which a summary leaves out.
        let has_details = document.has_details();
        let is_shown = |warning: &&Warning| {
            has_details || ![WarningKind::NoMarketPrice, WarningKind::NoPriceCoversCost].contains(&warning.kind)
        };
        close(document, &result.inputs, result.warnings.iter().filter(is_shown));
        assumptions(document, &result.scenario, "the whole scenario");
    }
}

/// What follows the headline on the first screen. All of it is at today's prices.
fn summary(document: &mut Document, result: &RunResult) {
    document.finding("", years::returns_finding(result));
    if result.inputs.iter().any(|input| input.trace.is_some()) {
        document.finding("The range", money::why_this_range(result));
    }
    tokens::or_rent_out(document, result);
    if result.scenario.looks_ahead() {
        document.finding("Funding", years::funding_finding(result));
        years::statements(document, result);
    } else {
        leading_waterfalls(document, result);
        if !result.scenario.sells_only_tokens() {
            money::slice_prices(document, result);
        }
    }
    tenants::section(document, result);
    document.note("Add --details for more prices, the effect of discounts, the failures and the yearly figures.");
}

/// How the cost of what the scenario sells builds up.
pub(super) fn leading_waterfalls(document: &mut Document, result: &RunResult) {
    if result.scenario.sells_only_tokens() {
        tokens::waterfalls(document, result);
    } else {
        document.waterfall(price_waterfall(result));
    }
}

/// Every finding of the report, without its tables and charts.
#[cfg(feature = "page")]
pub(super) fn findings(document: &mut Document, result: &RunResult) {
    overview(document, result);
    document.finding("List price", money::why_list_differs(result));
    promises::findings(document, result);
    tariffs::findings(document, result);
    tokens::or_rent_out(document, result);
    document.finding("Lifetime", years::returns_finding(result));
    document.finding("Funding", years::funding_finding(result).map(|words| super::format::capitalized(words) + "."));
}

/// The reasons behind the price, and any reasons to doubt it.
fn overview(document: &mut Document, result: &RunResult) {
    document.finding("Why", money::why_this_price(result));
    document.finding("The range", money::why_this_range(result));
    let is_too_small = result.figures.fleet.break_even.per_card_hour.is_some() && !result.is_adequate();
    let too_small = "That price does not buy the service asked for. A fleet that is too small always looks cheap, so \
                     size it before quoting a price.";
    document
        .findings("Caution", is_too_small.then(|| too_small.to_owned()).into_iter().chain(omissions(&result.warnings)));
}

/// The waterfall of a card-hour, with the share of the fleet behind each step.
pub(super) fn price_waterfall(result: &RunResult) -> Option<Waterfall> {
    let mut waterfall = Waterfall::of_card_hour(result)?;
    let fleet = &result.figures.fleet;
    let Capacity { owned, allocated, spare, down, stranded, idle, .. } = fleet.capacity;
    let buckets = [(allocated, "allocated"), (spare, "spare"), (down, "down"), (stranded, "stranded"), (idle, "idle")];
    for (step, (card_hours, state)) in waterfall.steps.iter_mut().zip(buckets) {
        step.remark = format!("{} of cards {state}", percent(mean(card_hours) / mean(owned)));
    }
    Some(waterfall)
}

pub(super) fn scenario_name(result: &RunResult) -> &str {
    result.scenario.name.as_deref().unwrap_or_default()
}

/// Such as `512 cards, 60 runs of 28d`.
pub(super) fn about(result: &RunResult) -> String {
    let pools = result.scenario.pools.values();
    let cards = pools.map(|pool| f64::from(pool.opening_nodes()) * f64::from(pool.cards_per_node)).sum();
    let changes = result.scenario.pools.values().any(|pool| !pool.purchases.is_empty() || !pool.retirements.is_empty());
    format!("{}{}, {}", counted(cards, "card"), if changes { " at first" } else { "" }, runs_and_window(result))
}

/// Such as `60 runs of 28d`.
pub(super) fn runs_and_window(result: &RunResult) -> String {
    format!("{} of {}", counted(result.scenario.run.replications.into(), "run"), result.scenario.run.horizon)
}

/// The window's length, such as `28 d`.
pub(super) fn horizon(result: &RunResult) -> String {
    seconds(result.scenario.run.horizon.value())
}
