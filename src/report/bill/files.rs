//! The CSV files and the charts of a bill.

use crate::analysis::bill::{AccountBill, Invoice};
use crate::analysis::figures::Unit;
use crate::report::chart::colour::{ALERT, BLUE, IDLE, INK};
use crate::report::chart::{Axis, Chart, Layout, RowFrame, RowLabel, Sign};
use crate::report::document::Document;
use crate::report::format::{counted, money, name, number, percent};
use crate::report::sheet::Sheet;

const ACCOUNT_FIELDS: [&str; 8] =
    ["tenant", "account", "jobs", "card_hours", "discounts", "bill", "share", "bill_at_asking_rate"];

const MAX_ACCOUNTS_IN_CHART: usize = 15;

const MAX_MONTHS_IN_CHART: usize = 24;

pub(super) fn attach_sheets(document: &mut Document, invoice: &Invoice) {
    let mut accounts = Sheet::new();
    accounts.texts(&ACCOUNT_FIELDS).end_row();
    for account in &invoice.window.accounts {
        end_row_with(&mut accounts, account);
    }
    document.attach("accounts.csv", accounts);

    let mut by_month = Sheet::new();
    by_month.texts(&["month", "from"]).texts(&ACCOUNT_FIELDS).end_row();
    let mut months = Sheet::new();
    months.texts(&[
        "month",
        "from",
        "jobs",
        "hours",
        "card_hours",
        "utilization",
        "cost",
        "subsidy",
        "carried_balance",
    ]);
    months.texts(&["to_recover", "revenue", "surplus", "break_even_per_card_hour", "asking_per_card_hour"]).end_row();
    for (month, month_number) in invoice.months.iter().zip(1..) {
        for account in &month.accounts {
            end_row_with(by_month.integer(month_number).text(&month.from), account);
        }
        months.integer(month_number).text(&month.from).integer(month.jobs as i64);
        months.numbers([month.hours, month.card_hours, month.utilization, month.cost.total, month.subsidy]);
        months.numbers([month.carried_balance, month.rate.to_recover]).numbers([month.revenue, month.surplus]);
        months.numbers([month.rate.break_even_per_card_hour, month.rate.asking_per_card_hour]).end_row();
    }
    document.attach("accounts_by_month.csv", by_month);
    document.attach("months.csv", months);
}

fn end_row_with(sheet: &mut Sheet, account: &AccountBill) {
    sheet.text(&account.tenant).text(&account.account).integer(account.jobs as i64).number(account.card_hours);
    sheet.numbers([account.discounts, account.bill, account.share, account.bill_at_asking_rate]).end_row();
}

/// By their bills or, with no list price, by their card-hours.
pub(super) fn accounts_chart(layout: Layout, invoice: &Invoice) -> Chart {
    let window = &invoice.window;
    let currency = &invoice.scenario.business.currency;
    let is_priced = window.revenue.is_some_and(|revenue| revenue > 0.0);
    let (title, unit) = if is_priced { ("Bill", Unit::Money) } else { ("Card-hours", Unit::Number) };
    let amount = |account: &AccountBill| account.bill.filter(|_| is_priced).unwrap_or(account.card_hours);
    let all: f64 = window.accounts.iter().map(amount).sum();
    let (largest, rest) = window.accounts.split_at(window.accounts.len().min(MAX_ACCOUNTS_IN_CHART));
    let others = (!rest.is_empty()).then(|| (counted(rest.len() as f64, "other"), rest.iter().map(amount).sum(), IDLE));
    let bars: Vec<_> =
        largest.iter().map(|account| (name(&account.account), amount(account), BLUE)).chain(others).collect();
    let words = bars.iter().map(|(name, amount, _)| {
        RowLabel::new(name, if is_priced { money(currency, *amount) } else { number(*amount) })
            .remark(percent(amount / all))
    });
    let mut chart = Chart::new(layout, "accounts", &format!("{title} by account"), "");
    let axis = Axis::from_zero("In the window", unit, currency, bars.iter().map(|bar| bar.1));
    let rows = RowFrame::new(&mut chart, &words.collect::<Vec<_>>(), axis);
    for (index, &(_, amount, colour)) in bars.iter().enumerate() {
        rows.bar(&mut chart, index, 0.0, amount, colour);
    }
    chart
}

pub(super) fn months_chart(layout: Layout, invoice: &Invoice) -> Option<Chart> {
    let currency = &invoice.scenario.business.currency;
    let first = invoice.months.len().saturating_sub(MAX_MONTHS_IN_CHART);
    let months = invoice.months[first..]
        .iter()
        .map(|period| Some((&period.from[..10], period.revenue?, period.rate.to_recover)));
    let months: Vec<(&str, f64, f64)> = months.collect::<Option<_>>()?;
    let note = if first > 0 { format!("The last {MAX_MONTHS_IN_CHART} months.") } else { String::new() };
    let mut chart = Chart::new(layout, "months", "What each month billed, against the sum to recover", &note);
    chart.legend([
        (Sign::Block, BLUE, "Billed, and enough"),
        (Sign::Block, ALERT, "Billed, and short"),
        (Sign::Dot, INK, "To recover"),
    ]);
    let words: Vec<RowLabel> = months
        .iter()
        .map(|&(from, billed, _)| RowLabel::new(format!("From {}", from), money(currency, billed)))
        .collect();
    let axis = Axis::from_zero(
        "In the month",
        Unit::Money,
        currency,
        months.iter().flat_map(|&(_, billed, needed)| [billed, needed]),
    );
    let rows = RowFrame::new(&mut chart, &words, axis);
    for (index, &(_, billed, needed)) in months.iter().enumerate() {
        rows.bar(&mut chart, index, 0.0, billed, if billed < needed { ALERT } else { BLUE });
        chart.sign(rows.at(index, needed), Sign::Dot, INK);
    }
    Some(chart)
}
