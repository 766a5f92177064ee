//! The report of a bill: the rate that recovers the cost, the accounts and the months.

mod files;

use serde_json::json;

use crate::analysis::bill::{BilledPeriod, Invoice};
use crate::report::Reportable;
use crate::report::document::{Block, Document, Verdict};
use crate::report::format::{counted, money, number, percent, short_name, symbol};
use crate::report::inputs::{close, settings};
use crate::report::run::{scaled_prices, surplus_or_deficit};
use crate::report::table::Table;
use crate::text::{grouped, in_words};

impl Reportable for Invoice {
    const FILES: &'static [&'static str] =
        &["accounts.csv", "accounts_by_month.csv", "months.csv", "accounts.svg", "months.svg"];

    fn describe(&self, document: &mut Document) {
        let window = &self.window;
        let run = &self.scenario.run;
        let about = format!(
            "{} of {}, billed as they ran in {} from {}",
            counted(window.jobs as f64, "job"),
            counted(window.accounts.len() as f64, "account"),
            run.horizon,
            run.start.as_deref().unwrap_or_default()
        );
        document.title("Bill", self.scenario.name.as_deref().unwrap_or_default(), about);
        document.alarms(&self.warnings);
        document.verdict(rate(self));
        document.verdict(billed(self));
        document.finding("Free use", free_use(self));
        document.finding("Balance", balance(self));
        let held = percent(window.utilization);
        document.finding(
            "Use",
            format!("{} card-hours; {held} of the fleet's compute was held", number(window.card_hours)),
        );
        document.explanation(
            "Each job is billed for the time that it ran inside the window, and nothing is scheduled again. The cost \
             is not from your accounts: it prices that use at the scenario's rates.",
        );
        document.table(worksheet(self));

        if !window.accounts.is_empty() {
            document.heading("Accounts");
            document.chart(document.is_full().then(|| files::accounts_chart(document.layout, self)));
            document.long_table(accounts_table(self), "account");
            document.explanation("“At the rate” is what each would have paid at the rate that recovers the cost.");
        }
        if self.months.len() > 1 {
            document.heading("Billing months");
            document.chart(document.is_full().then(|| files::months_chart(document.layout, self)).flatten());
            document.long_table(months_table(self), "month");
            document.explanation(
                "A billing month lasts 730 h. A job that spans two months counts in both, for its part in each.",
            );
        }
        close(document, &self.inputs, &self.warnings);
        if document.is_full() {
            files::attach_sheets(document, self);
            document.heading("The scenario");
            document
                .paragraph("A bill uses only the window, the traces, the fleet, and the prices, tariffs and costs.");
            document.blocks.push(Block::SettingsTable(settings(&json!(self.scenario))));
        }
    }
}

fn cash(invoice: &Invoice, value: f64) -> String {
    money(&invoice.scenario.business.currency, value)
}

/// Whether the pools have different prices, so that the rate is a share of each and not one price.
fn is_scale(invoice: &Invoice) -> bool {
    let prices = || invoice.scenario.pools.values().map(|pool| pool.price_per_card_hour.map(|price| price.0));
    invoice.window.rate.asking_scale.is_some() && prices().any(|price| Some(price) != prices().next())
}

/// Such as `$1.42`, or `112% of list`.
fn asking(invoice: &Invoice, period: &BilledPeriod) -> Option<String> {
    match is_scale(invoice) {
        true => period.rate.asking_scale.map(|scale| format!("{} of list", percent(scale))),
        false => period.rate.asking_per_card_hour.map(|rate| cash(invoice, rate)),
    }
}

fn rate(invoice: &Invoice) -> Verdict {
    let business = &invoice.scenario.business;
    let Some(asking) = asking(invoice, &invoice.window) else {
        return Verdict::new("Rate", "none", ", since nothing was billed");
    };
    let mut recovers = "would have recovered the cost".to_owned();
    if !business.adjustments().is_empty() {
        recovers += &format!(", after {}", in_words(business.adjustments()));
    }
    if business.target_margin.0 > 0.0 {
        recovers += &format!(", with a margin of {}", business.target_margin);
    }
    let rest = match invoice.window.rate.asking_scale.filter(|_| is_scale(invoice)) {
        Some(scale) => format!(" {recovers}: {} a card-hour", scaled_prices(&invoice.scenario, scale)),
        None => {
            let list = invoice.scenario.pools.values().find_map(|pool| invoice.scenario.card_price(pool));
            let list = list.map(|price| format!("; the list price is {}", cash(invoice, price)));
            format!(" a card-hour {recovers}{}", list.unwrap_or_default())
        }
    };
    Verdict::new("Rate", asking, rest)
}

fn billed(invoice: &Invoice) -> Verdict {
    let window = &invoice.window;
    let cost = cash(invoice, window.cost.total);
    let Some((revenue, surplus)) = window.revenue.zip(window.surplus) else {
        return Verdict::new("Billed", "nothing", format!(", with no list price, on a cost of {cost}"));
    };
    let outside = [(window.subsidy, "a subsidy"), (window.other_funds, "funds for free use")];
    let outside = outside
        .iter()
        .filter(|(sum, _)| *sum > 0.0)
        .map(|(sum, name)| format!(" and {name} of {}", cash(invoice, *sum)));
    let rest = format!("{} against a cost of {cost}: {}", outside.collect::<String>(), outcome(invoice, surplus));
    Verdict::new("Billed", cash(invoice, revenue), rest)
}

fn free_use(invoice: &Invoice) -> Option<String> {
    let rate = Some(&invoice.window.rate).filter(|rate| rate.free_card_hours > 0.0)?;
    Some(format!(
        "{} card-hours were not billed. At the rate they cost {}, which other funds must pay, and not the paying accounts",
        number(rate.free_card_hours),
        cash(invoice, rate.from_other_funds)
    ))
}

fn outcome(invoice: &Invoice, amount: f64) -> String {
    let is_rounding = amount.abs() < 1e-12 * invoice.window.cost.total;
    surplus_or_deficit(&invoice.scenario.business.currency, if is_rounding { 0.0 } else { amount })
}

fn balance(invoice: &Invoice) -> Option<String> {
    let [opening, closing] = [invoice.scenario.business.carried_balance?.0, invoice.closing_balance?];
    Some(format!(
        "if the window opened with {}, it leaves {} to carry forward",
        outcome(invoice, opening),
        outcome(invoice, closing)
    ))
}

/// From the cost to the rate, a step in each row.
fn worksheet(invoice: &Invoice) -> Table {
    let window = &invoice.window;
    let business = &invoice.scenario.business;
    let mut table = Table::new(&["How the rate is made", ""]);
    let mut step = |name: &str, amount: f64| {
        if amount != 0.0 {
            table.row([name.to_owned(), cash(invoice, amount)]);
        }
    };
    let granted: f64 =
        invoice.scenario.pools.values().filter_map(|pool| pool.cost.grant_funded_nodes).map(f64::from).sum();
    for line in window.cost.lines() {
        let grant = (line.key == "capital" && granted > 0.0)
            .then(|| format!(", without {}", counted(granted, "grant-funded node")));
        step(&format!("{}{}", line.name, grant.unwrap_or_default()), *line.amount);
    }
    let net_cost = window.cost.total - window.subsidy - window.carried_balance;
    step("Subsidy", -window.subsidy);
    step(if window.carried_balance < 0.0 { "Carried deficit" } else { "Carried surplus" }, -window.carried_balance);
    step("Not needed", (-net_cost).max(0.0));
    step("Margin", if business.target_margin.0 > 0.0 { window.rate.to_recover - net_cost.max(0.0) } else { 0.0 });
    table.row(["= To recover".to_owned(), cash(invoice, window.rate.to_recover)]);

    if let Some(asking) = asking(invoice, window) {
        table.row(match window.revenue.filter(|_| is_scale(invoice)) {
            Some(revenue) => ["÷ Billed at today's prices".to_owned(), cash(invoice, revenue + window.other_funds)],
            None if window.rate.free_card_hours > 0.0 => {
                let card_hours = window.rate.paying_card_hours + window.rate.free_card_hours;
                ["÷ Paying and free card-hours, after discounts".to_owned(), number(card_hours)]
            }
            None => ["÷ Paying card-hours, after discounts".to_owned(), number(window.rate.paying_card_hours)],
        });
        // Cents are too coarse for a price that is multiplied by so many hours.
        let exact = window.rate.asking_per_card_hour.filter(|rate| !is_scale(invoice) && *rate < 100.0);
        table.row([
            "= Rate".to_owned(),
            exact.map_or(asking, |rate| format!("{}{rate:.4}", symbol(&business.currency))),
        ]);
    }
    table
}

/// The largest account first. A column that would say nothing is left empty.
fn accounts_table(invoice: &Invoice) -> Table {
    let accounts = &invoice.window.accounts;
    let has_tenants = accounts.iter().any(|account| account.tenant != accounts[0].tenant);
    let has_discounts = accounts.iter().any(|account| account.discounts.is_some_and(|discounts| discounts > 0.0));
    let amount = |amount: Option<f64>| amount.map(|amount| cash(invoice, amount)).unwrap_or_default();
    let header = ["Account", "Tenant", "Jobs", "Card-hours", "Discounts", "Bill", "Share", "At the rate"];
    let mut table = Table::new(&header).with_words_in(0..2);
    for account in accounts {
        table.row([
            short_name(&account.account),
            if has_tenants { short_name(&account.tenant) } else { String::new() },
            grouped(account.jobs as f64),
            number(account.card_hours),
            amount(account.discounts.filter(|_| has_discounts)),
            amount(account.bill),
            account.share.map(percent).unwrap_or_default(),
            amount(account.bill_at_asking_rate),
        ]);
    }
    table
}

fn months_table(invoice: &Invoice) -> Table {
    let has_partial = invoice.months.iter().any(|month| month.hours != invoice.months[0].hours);
    let header = ["Month", "From", "Hours", "Jobs", "Card-hours", "Billed", "Cost", "Rate"];
    let mut table = Table::new(&header).with_words_in(0..2);
    for (index, month) in invoice.months.iter().enumerate() {
        table.row([
            (index + 1).to_string(),
            month.from[.."2027-01-04T00:00".len()].replace('T', " "),
            if has_partial { number(month.hours) } else { String::new() },
            grouped(month.jobs as f64),
            number(month.card_hours),
            month.revenue.map(|revenue| cash(invoice, revenue)).unwrap_or_default(),
            cash(invoice, month.cost.total),
            asking(invoice, month).unwrap_or_default(),
        ]);
    }
    table
}
