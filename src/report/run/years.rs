//! The section on the planning period: its returns, its statements year by year, and fans of demand and of cash.

use crate::analysis::figures::{CashFlowRow, PeriodStatement, Unit};
use crate::analysis::{Estimate, RunResult};
use crate::report::chart::colour::{BLUE, INK, MUTED, SKY};
use crate::report::chart::{Axis, Chart, Layout, Plot, Sign};
use crate::report::document::Document;
use crate::report::format::{UNDEFINED, cash, compact_money, counted, if_known, number, percent, spread};
use crate::report::sheet::Sheet;
use crate::report::table::Table;
use crate::scenario::ScenarioFile;

/// The years that one table has room for.
const YEARS_IN_TABLE: usize = 6;
/// The years that a screen shows.
const MAX_YEARS_ON_SCREEN: usize = 12;

/// Such as `5 years` or `18 months`.
pub(in crate::report) fn period(months: f64) -> String {
    if months % 12.0 == 0.0 { counted(months / 12.0, "year") } else { counted(months.round(), "month") }
}

pub(super) fn returns_finding(result: &RunResult) -> Option<String> {
    let lifetime = result.figures.lifetime.as_ref()?;
    let cash = |amount| cash(result, amount);
    let (npv, chance) = lifetime.npv.zip(lifetime.payback_probability)?;
    let range = (npv.p05 < npv.p95).then(|| format!(" ({} in nine runs of ten)", spread(Some(npv), &cash)));
    let irr = lifetime.irr.map_or("no IRR".to_owned(), |irr| format!("nominal IRR {}", percent(irr.mean)));
    let payback = match lifetime.payback_months {
        None => "does not pay back".to_owned(),
        Some(months) if chance.mean == 1.0 => format!("pays back in {:.0} months", months.mean),
        Some(months) => {
            format!("pays back in {} of runs, after {:.0} months on average", percent(chance.mean), months.mean)
        }
    };
    let basis = if result.scenario.business.subsidy_per_month.0 > 0.0 { " from its revenue alone" } else { "" };
    let mean = |scale: Option<Estimate>| scale.map(|scale| scale.mean);
    let returns = match (lifetime.buys_all_it_uses, mean(lifetime.break_even_scale) != mean(lifetime.zero_npv_scale)) {
        (true, _) => format!(", {irr}; the hardware {payback}{basis}"),
        (false, true) => ", leaving out the price of hardware that is already owned".to_owned(),
        (false, false) => String::new(),
    };
    let condition = price_condition(&result.scenario);
    Some(format!(
        "{condition}NPV {} over {}{}{returns}.",
        cash(npv.mean),
        period(lifetime.period_months),
        range.unwrap_or_default()
    ))
}

fn price_condition(scenario: &ScenarioFile) -> String {
    match &scenario.market {
        _ if scenario.pools.values().any(|pool| pool.market.is_some()) => {
            "If market prices move as the file says: ".to_owned()
        }
        None => "If prices never fall: ".to_owned(),
        Some(market) => {
            market.price_change.map(|change| format!("If market prices move by {change}: ")).unwrap_or_default()
        }
    }
}

pub(in crate::report) fn funding_finding(result: &RunResult) -> Option<String> {
    let lifetime = result.figures.lifetime.as_ref()?;
    let peak = lifetime.peak_funding?;
    let need = match (cash(result, peak.mean), cash(result, peak.p95)) {
        _ if peak.mean == 0.0 => "the business pays its own way throughout".to_owned(),
        (mean, bad) if mean == bad => format!("the owners must put in {mean} at the peak"),
        (mean, bad) => format!("the owners must put in {mean} at the peak, and {bad} in a bad run"),
    };
    let covenant = result.scenario.financing.as_ref().zip(lifetime.covenant_breach_probability.flatten());
    let covenant = covenant.map(|(loan, chance)| {
        let runs = if chance.mean == 0.0 { "no run".to_owned() } else { format!("{} of runs", percent(chance.mean)) };
        format!("; a year's debt cover falls below {} in {runs}", loan.covenant())
    });
    Some(need + &covenant.unwrap_or_default())
}

pub(super) fn section(document: &mut Document, result: &RunResult) {
    let Some(lifetime) = &result.figures.lifetime else { return };
    if document.is_full() {
        document.heading(format!("Over {}", period(lifetime.period_months)));
    }
    document.finding("Lifetime", returns_finding(result));
    document.finding("Funding", funding_finding(result));
    if document.is_full() {
        let mut table = Table::of_estimates();
        // Each run pays back or does not, so the spread of runs says nothing about the chance.
        let without_spread = |chance: Estimate| Estimate { p05: chance.mean, p95: chance.mean, ..chance };
        let has_one_pool = result.scenario.pools.len() == 1;
        for (key, estimate) in [
            ("npv", lifetime.npv),
            ("irr", lifetime.irr.filter(|_| lifetime.buys_all_it_uses)),
            ("payback_months", lifetime.payback_months.filter(|_| lifetime.buys_all_it_uses)),
            (
                "payback_probability",
                lifetime.payback_probability.filter(|chance| chance.mean < 1.0).map(without_spread),
            ),
            ("peak_funding", lifetime.peak_funding),
            ("covenant_breach_probability", lifetime.covenant_breach_probability.flatten().map(without_spread)),
            ("zero_npv_scale", lifetime.zero_npv_scale),
            ("first_year_price_per_card_hour", lifetime.first_year_price_per_card_hour.filter(|_| has_one_pool)),
        ] {
            table.figure_row(&format!("lifetime.{key}"), &result.scenario.business.currency, estimate);
        }
        document.table(table);
    }
    statements(document, result);
}

/// The table of years and, in a full report, the charts and the CSV files.
pub(in crate::report) fn statements(document: &mut Document, result: &RunResult) {
    if result.years.is_empty() {
        return;
    }
    let shown = if document.is_full() { result.years.len() } else { result.years.len().min(MAX_YEARS_ON_SCREEN) };
    for (index, years) in result.years[..shown].chunks(YEARS_IN_TABLE).enumerate() {
        document.table(years_table(&result.scenario, years, index * YEARS_IN_TABLE + 1, document.has_details()));
    }
    document.note_more(result.years.len() - shown, "year");
    document.note("Each figure is a mean. Tax is left out.");
    if document.is_full() {
        document.chart(demand_chart(document.layout, result));
        document.chart(cash_chart(document.layout, result));
        document.attach("years.csv", statements_sheet("year", &result.years));
        document.attach("statements.csv", statements_sheet("month", &result.planned_months));
        if !result.cash_flows.is_empty() {
            document.attach("cash_flow.csv", cash_flow_sheet(&result.cash_flows));
        }
    }
}

fn years_table(scenario: &ScenarioFile, years: &[PeriodStatement], first: usize, has_details: bool) -> Table {
    let headings = years.iter().zip(first..).map(|(year, number)| match year.months {
        12.0 => format!("Year {number}"),
        months => format!("Year {number} ({months:.0} mo)"),
    });
    let mut table = Table::new(&[String::new()].into_iter().chain(headings).collect::<Vec<_>>());
    let money = |amount: f64| compact_money(&scenario.business.currency, amount);
    let unless_none = |amount: f64| if amount == 0.0 { String::new() } else { money(amount) };
    let mut row = |is_shown: bool, label: &str, cell: &dyn Fn(&PeriodStatement) -> String| {
        let cells: Vec<String> = years.iter().map(cell).collect();
        if is_shown && cells.iter().any(|cell| !cell.is_empty()) {
            table.row([label.to_owned()].into_iter().chain(cells).collect::<Vec<_>>());
        }
    };
    row(true, "Nodes at its end", &|year| number(year.nodes as f64));
    row(true, "Utilization", &|year| year.utilization.map_or(UNDEFINED.to_owned(), |share| percent(share.mean)));
    row(true, "Targets", &|year| {
        year.targets_met.map_or("", |is_met| if is_met { "met" } else { "MISSED" }).to_owned()
    });
    row(true, "Revenue", &|year| if_known(year.revenue, money));
    row(true, "EBITDA", &|year| if_known(year.ebitda, money));
    row(has_details, "Depreciation", &|year| unless_none(year.depreciation));
    row(has_details, "Interest", &|year| unless_none(year.interest));
    row(true, "Capex", &|year| unless_none(year.capex));
    row(has_details, "Resale", &|year| unless_none(year.resale));
    row(has_details, "Borrowed", &|year| unless_none(year.borrowed));
    row(has_details, "Debt service", &|year| unless_none(year.debt_service));
    row(true, "Debt cover", &|year| if_known(year.debt_cover, |cover| format!("{cover:.2}")));
    row(has_details, "Cash flow", &|year| if_known(year.cash_flow, money));
    row(true, "Cash at its end", &|year| if_known(year.cash, money));
    table
}

/// The mean and the range of a figure, against the years from the opening.
fn fan(chart: &mut Chart, points: &[(f64, Estimate)], y: Axis) -> Plot {
    let x = Axis::from_zero("Years from the opening", Unit::Number, "", points.iter().map(|&(years, _)| years));
    let plot = Plot::new(chart, x, y, 200.0);
    let edge =
        |of: fn(Estimate) -> f64| points.iter().map(|&(years, figure)| plot.at(years, of(figure))).collect::<Vec<_>>();
    chart.area(edge(|figure| figure.p05).into_iter().chain(edge(|figure| figure.p95).into_iter().rev()), SKY, 0.5);
    chart.line(edge(|figure| figure.mean), BLUE, 2.0);
    plot
}

fn extremes(points: &[(f64, Estimate)]) -> impl Iterator<Item = f64> {
    points.iter().flat_map(|(_, figure)| [figure.p05, figure.mean, figure.p95])
}

/// Each month with the years from the opening to its start and to its end.
fn dated_months(result: &RunResult) -> impl Iterator<Item = (f64, f64, &PeriodStatement)> {
    result
        .planned_months
        .iter()
        .zip(0..)
        .map(|(month, index)| (f64::from(index) / 12.0, (f64::from(index) + month.months) / 12.0, month))
}

fn demand_chart(layout: Layout, result: &RunResult) -> Option<Chart> {
    let points = dated_months(result).map(|(start, end, month)| Some((start.midpoint(end), month.demand_cards?)));
    let points: Vec<_> = points.collect::<Option<_>>()?;
    let note = "Each is the mean of a month, and a faster card counts as more than one. Peaks, failures and fragmentation need room.";
    let mut chart = Chart::new(layout, "demand", "Demand against capacity", note);
    chart.legend([
        (Sign::Line, INK, "Capacity owned"),
        (Sign::Line, BLUE, "Mean demand"),
        (Sign::Block, SKY, "Nine runs in ten"),
    ]);
    let capacities = result.planned_months.iter().map(|month| month.capacity_cards);
    let y = Axis::from_zero("Cards at speed 1", Unit::Number, "", extremes(&points).chain(capacities));
    let plot = fan(&mut chart, &points, y);
    let steps = dated_months(result)
        .flat_map(|(start, end, month)| [start, end].map(|years| plot.at(years, month.capacity_cards)));
    chart.line(steps, INK, 2.0);
    Some(chart)
}

fn cash_chart(layout: Layout, result: &RunResult) -> Option<Chart> {
    let points: Vec<_> = dated_months(result).map(|(_, end, month)| Some((end, month.cash?))).collect::<Option<_>>()?;
    let mut chart = Chart::new(
        layout,
        "cash",
        "Cash at the end of each month",
        "It starts from nothing, and counts loans but not tax.",
    );
    chart.legend([(Sign::Line, BLUE, "Mean"), (Sign::Block, SKY, "Nine runs in ten")]);
    let y = Axis::from_zero("Cash", Unit::Money, &result.scenario.business.currency, extremes(&points));
    fan(&mut chart, &points, y).level(&mut chart, 0.0, MUTED);
    Some(chart)
}

fn statements_sheet(unit: &str, periods: &[PeriodStatement]) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&[unit, "from", "months", "nodes", "cards", "utilization", "demand_cards", "capacity_cards"]);
    sheet.texts(&[
        "revenue",
        "running_cost",
        "ebitda",
        "depreciation",
        "interest",
        "capex",
        "resale",
        "borrowed",
        "debt_service",
    ]);
    sheet.texts(&["debt_cover", "cash_flow", "cash", "cash_p05", "cash_p95", "targets_met"]).end_row();
    for (period, number) in periods.iter().zip(1..) {
        sheet.integer(number).text(&period.from).numbers([period.months, period.nodes as f64, period.cards]);
        sheet.means(&[period.utilization, period.demand_cards]).number(period.capacity_cards);
        sheet.means(&[period.revenue, period.running_cost, period.ebitda]);
        sheet.numbers([
            period.depreciation,
            period.interest,
            period.capex,
            period.resale,
            period.borrowed,
            period.debt_service,
        ]);
        sheet.means(&[period.debt_cover, period.cash_flow, period.cash]);
        sheet
            .numbers([period.cash.map(|cash| cash.p05), period.cash.map(|cash| cash.p95)])
            .flag(period.targets_met)
            .end_row();
    }
    sheet
}

fn cash_flow_sheet(rows: &[CashFlowRow]) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["month", "date"]).texts(&CashFlowRow::COLUMNS).texts(&["cash_flow", "present_value"]).end_row();
    for row in rows {
        sheet.number(row.month).text(&row.date).numbers(row.amounts);
        sheet.numbers([row.amounts.iter().sum(), row.present_value]).end_row();
    }
    sheet
}
