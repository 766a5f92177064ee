//! A bill: the rate that recovers the cost, the accounts and the months, in the words and rows that the page shares.

use super::{Screen, plural, row};
use crate::analysis::bill::{AccountBill, BilledPeriod, Invoice};
use crate::report::format::{money, number, percent, symbol};
use crate::text::{grouped, in_words, printable, shortened};

/// More would not fit a screen. The JSON and the CSV have them all.
const MAX_ROWS: usize = 24;

pub(crate) const ACCOUNT_COLUMNS: [&str; 8] =
    ["Account", "Tenant", "Jobs", "Card-hours", "Discounts", "Bill", "Share", "At the rate"];
pub(crate) const MONTH_COLUMNS: [&str; 8] = ["Month", "From", "Hours", "Jobs", "Card-hours", "Billed", "Cost", "Rate"];

pub(crate) fn invoice(invoice: &Invoice) -> String {
    let (mut screen, window) = (Screen::default(), &invoice.window);
    screen.line(&format!("{}: {}", invoice.scenario.name.as_deref().unwrap_or_default(), about(invoice)));
    screen.gap();
    screen.labelled("Rate", &rate(invoice));
    screen.labelled("Billed", &billed(invoice));
    if let Some(balance) = balance(invoice) {
        screen.labelled("Balance", &balance);
    }
    screen.labelled("Use", &used(window));
    let indented = |cells: &[String]| [row![format!("  {}", cells[0])], cells[1..].to_vec()].concat();
    screen.gap();
    let steps = worksheet(invoice).into_iter().map(|cells| indented(&cells));
    screen.table("lr", [row!["How the rate is made", ""]].into_iter().chain(steps));
    let mut table = |columns: [&str; 8], rows: Vec<[String; 8]>, all: usize, noun: &str| {
        screen.gap();
        screen.table("llr", [columns.map(String::from).to_vec()].into_iter().chain(rows.iter().map(|it| indented(it))));
        super::run::more(&mut screen, all - rows.len(), noun);
    };
    if !window.accounts.is_empty() {
        table(ACCOUNT_COLUMNS, account_rows(invoice, MAX_ROWS), window.accounts.len(), "more account");
    }
    if invoice.months.len() > 1 {
        table(MONTH_COLUMNS, month_rows(invoice).take(MAX_ROWS).collect(), invoice.months.len(), "more month");
    }
    screen.close(&invoice.inputs, &invoice.warnings);
    screen.0
}

fn cash(invoice: &Invoice, value: f64) -> String {
    money(&invoice.scenario.business.currency, value)
}

pub(crate) fn about(invoice: &Invoice) -> String {
    let (window, run) = (&invoice.window, &invoice.scenario.run);
    let (jobs, accounts) = (plural(window.jobs as f64, "job"), plural(window.accounts.len() as f64, "account"));
    format!(
        "{jobs} of {accounts}, billed as they ran in {} from {}",
        run.horizon,
        run.start.as_deref().unwrap_or_default()
    )
}

/// Whether the pools have different prices, so that the rate is a share of each and not one price.
fn is_scale(invoice: &Invoice) -> bool {
    let prices = || invoice.scenario.pools.values().map(|pool| pool.price_per_card_hour.map(|price| price.0));
    invoice.window.rate.asking_scale.is_some() && prices().any(|price| Some(price) != prices().next())
}

/// Such as `$1.42`, or `112% of list`.
pub(crate) fn asking(invoice: &Invoice, period: &BilledPeriod) -> Option<String> {
    match is_scale(invoice) {
        true => period.rate.asking_scale.map(|scale| format!("{} of list", percent(scale))),
        false => period.rate.asking_per_card_hour.map(|rate| cash(invoice, rate)),
    }
}

pub(crate) fn rate(invoice: &Invoice) -> String {
    let (rate, business) = (&invoice.window.rate, &invoice.scenario.business);
    let Some(asking) = asking(invoice, &invoice.window) else { return "none, since nothing was billed".to_owned() };
    let adjustments = Some(business.adjustments()).filter(|all| !all.is_empty());
    let after = adjustments.map(|all| format!(", after {}", in_words(all))).unwrap_or_default();
    let margin = (business.target_margin.0 > 0.0).then(|| format!(", with a margin of {}", business.target_margin));
    let recovers = format!("would have recovered the cost{after}{}", margin.unwrap_or_default());
    let prices = invoice.scenario.pools.iter().filter_map(|(name, pool)| Some((name, pool.price_per_card_hour?.0)));
    if let Some(scale) = rate.asking_scale.filter(|_| is_scale(invoice)) {
        let each = prices.take(4).map(|(name, price)| format!("{} ({})", cash(invoice, price * scale), named(name)));
        return format!("{asking} {recovers}: {} a card-hour", in_words(each.collect()));
    }
    let list = prices.take(1).map(|(_, price)| format!("; the list price is {}", cash(invoice, price)));
    format!("{asking} a card-hour {recovers}{}", list.collect::<String>())
}

pub(crate) fn billed(invoice: &Invoice) -> String {
    let (window, cash) = (&invoice.window, |value| cash(invoice, value));
    let Some((revenue, surplus)) = window.revenue.zip(window.surplus) else {
        return format!("nothing, with no list price, on a cost of {}", cash(window.cost.total));
    };
    let subsidy =
        if window.subsidy > 0.0 { format!(" and a subsidy of {}", cash(window.subsidy)) } else { String::new() };
    format!("{}{subsidy} against a cost of {}: {}", cash(revenue), cash(window.cost.total), outcome(invoice, surplus))
}

fn outcome(invoice: &Invoice, amount: f64) -> String {
    // Less is the rounding of a sum.
    let amount = if amount.abs() < 1e-12 * invoice.window.cost.total { 0.0 } else { amount };
    format!("a {} of {}", if amount < 0.0 { "deficit" } else { "surplus" }, cash(invoice, amount.abs()))
}

pub(crate) fn balance(invoice: &Invoice) -> Option<String> {
    let [opening, closing] = [invoice.scenario.business.carried_balance?.0, invoice.closing_balance?];
    Some(format!(
        "if the window opened with {}, it leaves {} to carry on",
        outcome(invoice, opening),
        outcome(invoice, closing)
    ))
}

pub(crate) fn used(window: &BilledPeriod) -> String {
    format!("{} card-hours; {} of the fleet's compute was held", number(window.card_hours), percent(window.utilization))
}

/// From the cost to the rate, a step in each row.
pub(crate) fn worksheet(invoice: &Invoice) -> Vec<[String; 2]> {
    let (window, business) = (&invoice.window, &invoice.scenario.business);
    let (cost, rate) = (&window.cost, &window.rate);
    let granted: f64 =
        invoice.scenario.pools.values().filter_map(|pool| pool.cost.grant_funded_nodes).map(f64::from).sum();
    let capital = if granted > 0.0 {
        format!("Capital, without {}", plural(granted, "grant-funded node"))
    } else {
        "Capital".to_owned()
    };
    let net = cost.total - window.subsidy - window.carried_balance;
    let steps = [
        (capital.as_str(), cost.capital),
        ("Rent", cost.rent),
        ("Energy", cost.energy),
        ("Space", cost.space),
        ("Support", cost.support),
        ("Overhead", cost.overhead),
        ("Subsidy", -window.subsidy),
        (if window.carried_balance < 0.0 { "Carried deficit" } else { "Carried surplus" }, -window.carried_balance),
        ("Not needed", (-net).max(0.0)),
        ("Margin", if business.target_margin.0 > 0.0 { rate.to_recover - net.max(0.0) } else { 0.0 }),
    ];
    let steps =
        steps.into_iter().filter(|step| step.1 != 0.0).map(|(name, amount)| [name.to_owned(), cash(invoice, amount)]);
    let mut rows: Vec<[String; 2]> =
        steps.chain([["= To recover".to_owned(), cash(invoice, rate.to_recover)]]).collect();
    if let Some(asking) = asking(invoice, window) {
        rows.push(match window.revenue.filter(|_| is_scale(invoice)) {
            Some(revenue) => ["÷ Billed at today's prices".to_owned(), cash(invoice, revenue)],
            None => ["÷ Paying card-hours, after discounts".to_owned(), number(rate.paying_card_hours)],
        });
        // Cents are too coarse for a price that is multiplied by so many hours.
        let exact = rate.asking_per_card_hour.filter(|rate| !is_scale(invoice) && *rate < 100.0);
        rows.push([
            "= Rate".to_owned(),
            exact.map_or(asking, |rate| format!("{}{rate:.4}", symbol(&business.currency))),
        ]);
    }
    rows
}

fn named(name: &str) -> String {
    printable(&shortened(name, 24))
}

/// The largest `most`. A column that would say nothing is left empty.
pub(crate) fn account_rows(invoice: &Invoice, most: usize) -> Vec<[String; 8]> {
    let accounts = &invoice.window.accounts;
    let has_tenants = accounts.iter().any(|it| it.tenant != accounts[0].tenant);
    let has_discounts = accounts.iter().any(|it| it.discounts.is_some_and(|discounts| discounts > 0.0));
    let shown = |value: Option<f64>| value.map(|value| cash(invoice, value)).unwrap_or_default();
    let cells = |it: &AccountBill| {
        [
            named(&it.account),
            if has_tenants { named(&it.tenant) } else { String::new() },
            grouped(it.jobs as f64),
            number(it.card_hours),
            shown(it.discounts.filter(|_| has_discounts)),
            shown(it.bill),
            it.share.map(percent).unwrap_or_default(),
            shown(it.bill_at_asking_rate),
        ]
    };
    accounts.iter().take(most).map(cells).collect()
}

pub(crate) fn month_rows(invoice: &Invoice) -> impl Iterator<Item = [String; 8]> {
    let has_partial = invoice.months.iter().any(|month| month.hours != invoice.months[0].hours);
    invoice.months.iter().zip(1_u32..).map(move |(month, place)| {
        [
            place.to_string(),
            month.from[.."2027-01-04T00:00".len()].replace('T', " "),
            if has_partial { number(month.hours) } else { String::new() },
            grouped(month.jobs as f64),
            number(month.card_hours),
            month.revenue.map(|revenue| cash(invoice, revenue)).unwrap_or_default(),
            cash(invoice, month.cost.total),
            asking(invoice, month).unwrap_or_default(),
        ]
    })
}
