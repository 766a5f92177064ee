//! A real period beside its forecast, in the words and rows that the page shares.

use super::{Screen, row};
use crate::analysis::bill::{Basis, Outturn, Variance};
use crate::report::format::{UNDEFINED, figure, money, number, percent};
use crate::report::verdict::change;
use crate::scenario::Origin;

pub(crate) const COLUMNS: [&str; 6] = ["", "Actual", "Forecast", "p05 to p95", "Difference", ""];

pub(super) fn variance(screen: &mut Screen, variance: &Variance, currency: &str) {
    screen.gap();
    screen.labelled("Actual", &format!("{}, against {}", variance.name, basis(variance)));
    let rows = lines(variance)
        .map(|line| cells(line, currency))
        .map(|row| [row![format!("  {}", row[0])], row[1..].to_vec()].concat());
    screen.table("lrrrrl", [COLUMNS.map(String::from).to_vec()].into_iter().chain(rows));
    screen.labelled("The miss", &miss(variance, currency));
}

/// Each figure, with its name and the path that gives its unit.
pub(crate) fn lines(variance: &Variance) -> [(&'static str, &'static str, Outturn); 4] {
    [
        ("Card-hours", "card_hours", variance.card_hours),
        ("Revenue", "revenue", variance.revenue),
        ("Cost", "cost.total", variance.cost),
        ("Profit", "profit", variance.profit),
    ]
}

pub(crate) fn cells((name, path, outturn): (&str, &str, Outturn), currency: &str) -> [String; 6] {
    let show = |value: f64| figure(path, currency, value);
    let Some(it) = outturn.forecast else {
        return [name, &show(outturn.actual), UNDEFINED, "", "", ""].map(String::from);
    };
    let range =
        if show(it.p05) == show(it.p95) { show(it.p05) } else { format!("{} to {}", show(it.p05), show(it.p95)) };
    let reading = match it.is_within {
        true => "within",
        false if outturn.actual > it.p95 => "above",
        false => "below",
    };
    [name, &show(outturn.actual), &show(it.mean), &range, &change(path, currency, it.difference), reading]
        .map(String::from)
}

/// How the forecast was brought to the period.
pub(crate) fn basis(variance: &Variance) -> String {
    let stretch = match variance.basis {
        Basis::Window => "the forecast's whole window".to_owned(),
        Basis::Months => "every full billing month of the forecast".to_owned(),
        Basis::Month { month } => format!("billing month {month} of the forecast"),
    };
    let period = number(variance.hours);
    if variance.scale == 1.0 {
        return format!("{stretch}, also {period} h");
    }
    format!(
        "{stretch}, brought from {} h to {period} h in proportion ({})",
        number(variance.hours / variance.scale),
        percent(variance.scale)
    )
}

pub(crate) fn miss(variance: &Variance, currency: &str) -> String {
    let Some(miss) = variance.miss else {
        return "the miss in profit is unknown, since the scenario has no list price; set `price_per_card_hour`"
            .to_owned();
    };
    let [volume, price, cost] = [miss.volume, miss.price, miss.cost].map(|part| change("profit", currency, part));
    let side = if miss.total < 0.0 { "below" } else { "above" };
    let caveat = match variance.cost_origin {
        Origin::Measured => "",
        _ => ". The cost is the bill's, from its scenario's rates, and not from your accounts",
    };
    format!(
        "profit is {} {side} the forecast: {volume} from volume, {price} from price and {cost} from cost{caveat}",
        money(currency, miss.total.abs())
    )
}
