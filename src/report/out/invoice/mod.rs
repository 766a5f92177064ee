//! The files of a bill.

pub(super) mod actual;

use std::io;

use maud::html;

use super::assumptions;
use super::chart::colour::{ALERT, BLUE, IDLE, INK};
use super::chart::{Axis, Chart, Row, Rows, Sign};
use super::folder::Folder;
use super::page::{self, Heading, Table, Tone, counted, name};
use super::sheet::Sheet;
use crate::analysis::bill::{AccountBill, Invoice};
use crate::app::destination::Destination;
use crate::error::Result;
use crate::report::format::{UNDEFINED, Unit, money, number, percent};
use crate::report::terminal::invoice::{self as words, ACCOUNT_COLUMNS, MONTH_COLUMNS};

/// What it may write, beside the result and the page.
pub(crate) const FILES: &[&str] =
    &["accounts.csv", "accounts_by_month.csv", "months.csv", "accounts.svg", "months.svg"];
const ACCOUNT_FIELDS: [&str; 8] =
    ["tenant", "account", "jobs", "card_hours", "discounts", "bill", "share", "bill_at_asking_rate"];
/// The CSVs have them all.
const MAX_IN_TABLE: usize = 200;
const MAX_ACCOUNTS_IN_CHART: usize = 15;
const MAX_MONTHS_IN_CHART: usize = 24;

/// Writes the result, the accounts and the months, their charts and their page.
pub(crate) fn write(destination: &mut Destination, invoice: &Invoice) -> Result<()> {
    let (mut folder, window) = (Folder::open(destination, invoice)?, &invoice.window);
    folder.csv("accounts.csv", |sheet| {
        sheet.header(ACCOUNT_FIELDS)?;
        window.accounts.iter().try_for_each(|it| account(sheet, it))
    })?;
    folder.csv("accounts_by_month.csv", |sheet| {
        sheet.text("month").text("from").header(ACCOUNT_FIELDS)?;
        (1..).zip(&invoice.months).try_for_each(|(place, month)| {
            month.accounts.iter().try_for_each(|it| account(sheet.integer(place).text(&month.from), it))
        })
    })?;
    folder.csv("months.csv", |sheet| months(sheet, invoice))?;
    let table = |words: usize, header: &[&str], rows: Vec<Vec<String>>| {
        let mut table = Table::new(words, header.iter().copied());
        rows.into_iter().for_each(|row| table.row(row));
        table
    };
    let cells = |rows: Vec<[String; 8]>| rows.into_iter().map(Vec::from).collect();
    let revenue = window.revenue.map_or(UNDEFINED.to_owned(), |it| money(&invoice.scenario.business.currency, it));
    let asking = words::asking(invoice, window).unwrap_or(UNDEFINED.to_owned());
    let billed: Vec<String> =
        [words::billed(invoice)].into_iter().chain(words::balance(invoice)).map(sentence).collect();
    let body = html! {
        (page::alarms(&invoice.warnings))
        div.tiles {
            (page::tile("The rate that recovers the cost", &asking, Tone::Plain, &[sentence(words::rate(invoice))]))
            (page::tile("Billed", &revenue, Tone::Plain, &billed))
        }
        p {
            "Each job is billed for the time that it ran inside the window, and nothing is scheduled again: "
            (words::used(window)) ". The cost is not from a ledger: it prices that use at the scenario's rates."
        }
        h2 { "How the rate is made" }
        (table(1, &["Step", "In the window"], words::worksheet(invoice).into_iter().map(Vec::from).collect()))
        @if !window.accounts.is_empty() {
            h2 { "Accounts" }
            (folder.figure(accounts_chart(invoice)))
            (table(2, &ACCOUNT_COLUMNS, cells(words::account_rows(invoice, MAX_IN_TABLE))))
            p.note {
                "“At the rate” is what each would have paid at the rate that recovers the cost. accounts.csv has all "
                (counted(window.accounts.len() as f64, "account")) ", with every digit."
            }
        }
        @if invoice.months.len() > 1 {
            h2 { "Billing months" }
            (folder.figure(months_chart(invoice)))
            (table(2, &MONTH_COLUMNS, cells(words::month_rows(invoice).collect())))
            p.note { "A billing month lasts 730 h. A job that spans two months counts in both, for its part in each." }
        }
        (page::warnings(&invoice.warnings))
        (assumptions::origins(&invoice.inputs))
        h2 { "The scenario" }
        p { "Of these keys, a bill uses only the window, the traces, the fleet, and the prices, tariffs and costs." }
        (assumptions::tables(&invoice.scenario))
    };
    let title = invoice.scenario.name.as_deref().unwrap_or_default();
    folder.finish(&Heading { kind: "Bill", title, about: sentence(words::about(invoice)) }, &body)
}

fn sentence(mut words: String) -> String {
    words.get_mut(..1).map(str::make_ascii_uppercase);
    words + "."
}

fn account(sheet: &mut Sheet<'_>, it: &AccountBill) -> io::Result<()> {
    let sheet = sheet.text(&it.tenant).text(&it.account).integer(it.jobs as i64).number(it.card_hours);
    sheet.numbers([it.discounts, it.bill, it.share, it.bill_at_asking_rate]).end_row()
}

fn months(sheet: &mut Sheet<'_>, invoice: &Invoice) -> io::Result<()> {
    let columns = "month from jobs hours card_hours utilization cost subsidy carried_balance to_recover \
                   revenue surplus break_even_per_card_hour asking_per_card_hour";
    sheet.header(columns.split(' '))?;
    (1..).zip(&invoice.months).try_for_each(|(place, it)| {
        sheet.integer(place).text(&it.from).integer(it.jobs as i64).numbers([it.hours, it.card_hours, it.utilization]);
        sheet.numbers([it.cost.total, it.subsidy, it.carried_balance, it.rate.to_recover]);
        sheet
            .numbers([it.revenue, it.surplus, it.rate.break_even_per_card_hour, it.rate.asking_per_card_hour])
            .end_row()
    })
}

/// By their bills or, with no list price, by their card-hours.
fn accounts_chart(invoice: &Invoice) -> Chart {
    let (window, currency) = (&invoice.window, &invoice.scenario.business.currency);
    let is_priced = window.revenue.is_some_and(|revenue| revenue > 0.0);
    let (title, unit) = if is_priced { ("Bill", Unit::Money) } else { ("Card-hours", Unit::Number) };
    let amount = |it: &AccountBill| it.bill.filter(|_| is_priced).unwrap_or(it.card_hours);
    let all: f64 = window.accounts.iter().map(amount).sum();
    let (largest, rest) = window.accounts.split_at(window.accounts.len().min(MAX_ACCOUNTS_IN_CHART));
    let others = (!rest.is_empty()).then(|| (counted(rest.len() as f64, "other"), rest.iter().map(amount).sum(), IDLE));
    let bars: Vec<_> = largest.iter().map(|it| (name(&it.account), amount(it), BLUE)).chain(others).collect();
    let words = bars.iter().map(|(name, amount, _)| {
        Row::new(name, if is_priced { money(currency, *amount) } else { number(*amount) }).remark(percent(amount / all))
    });
    let mut chart = Chart::new("accounts", &format!("{title} by account"), "");
    let axis = Axis::from_zero("In the window", unit, currency, bars.iter().map(|bar| bar.1));
    let rows = Rows::new(&mut chart, &words.collect::<Vec<_>>(), axis);
    for (index, &(_, amount, colour)) in bars.iter().enumerate() {
        rows.bar(&mut chart, index, 0.0, amount, colour);
    }
    chart
}

fn months_chart(invoice: &Invoice) -> Option<Chart> {
    let (currency, first) =
        (&invoice.scenario.business.currency, invoice.months.len().saturating_sub(MAX_MONTHS_IN_CHART));
    let months = invoice.months[first..].iter().map(|it| Some((&it.from[..10], it.revenue?, it.rate.to_recover)));
    let months: Vec<(&str, f64, f64)> = months.collect::<Option<_>>()?;
    let note = if first > 0 { format!("The last {MAX_MONTHS_IN_CHART} months.") } else { String::new() };
    let mut chart = Chart::new("months", "What each month billed, against the sum to recover", &note);
    chart.legend([
        (Sign::Block, BLUE, "Billed, and enough"),
        (Sign::Block, ALERT, "Billed, and short"),
        (Sign::Dot, INK, "To recover"),
    ]);
    let words: Vec<Row> = months.iter().map(|it| Row::new(format!("From {}", it.0), money(currency, it.1))).collect();
    let axis = Axis::from_zero("In the month", Unit::Money, currency, months.iter().flat_map(|it| [it.1, it.2]));
    let rows = Rows::new(&mut chart, &words, axis);
    for (index, &(_, billed, needed)) in months.iter().enumerate() {
        rows.bar(&mut chart, index, 0.0, billed, if billed < needed { ALERT } else { BLUE });
        chart.sign(rows.at(index, needed), Sign::Dot, INK);
    }
    Some(chart)
}
