//! What must hold whatever the readers are given. The fuzzers and the property tests both check it.

use std::collections::BTreeSet;

use super::benchmarks::benchmarks_in;
use super::jobs::jobs_in;
use super::kind::kind_in;
use super::number::DecimalMark;
use super::outages::outages_in;
use super::packing::{nodes_in, tasks_in};
use super::source::Source;
use super::traffic::traffic_in;
use super::{DateOrder, Reading, TableKind, Traffic, date, duration, jobs::resources, number};
use crate::error::Result;
use crate::units::{DAY, SECOND};

/// Reads `bytes` as each kind of table. A first line of `!ROLE=NAME?COLUMN=VALUE` stands for the flags.
pub(crate) fn table(bytes: &[u8]) {
    let (flags, bytes) = match bytes.strip_prefix(b"!") {
        Some(rest) => rest.split_at(rest.iter().position(|&byte| byte == b'\n').unwrap_or(0)),
        None => (&[][..], bytes),
    };
    let flags = String::from_utf8_lossy(flags);
    let (columns, only) = flags.split_once('?').unwrap_or((&flags, ""));
    let split = |text: &str| text.split_terminator('&').map(str::to_owned).collect::<Vec<_>>();
    let dates = (!flags.is_empty()).then_some(DateOrder::DayFirst);
    let Some(reading) = explained(Reading::from_flags(&split(columns), &split(only), dates)) else { return };
    let Some(source) = explained(Source::new("table".to_owned(), bytes.to_vec())) else { return };
    match explained(kind_in(&source, &reading)) {
        Some(TableKind::Jobs) => jobs(&source, &reading),
        Some(TableKind::Traffic) => traffic(&source, &reading),
        Some(TableKind::Outages) => outages(&source, &reading),
        Some(TableKind::Benchmarks) => benchmarks(&source, &reading),
        None => {}
    }
    if source.text().contains("milli") {
        explained(nodes_in(&source));
        explained(tasks_in(&source));
    }
}

/// Every refusal has a remedy, and can be shown safely.
fn explained<T>(result: Result<T>) -> Option<T> {
    let shown = result.as_ref().err().map(ToString::to_string);
    assert!(shown.as_ref().is_none_or(|text| text.contains("\nhelp: ") && !text.contains('\x1b')), "{shown:?}");
    result.ok()
}

fn jobs(source: &Source, reading: &Reading) {
    let Some(trace) = explained(jobs_in(source, reading)) else { return };
    assert!(trace.rows.is_sorted_by_key(|row| row.submit));
    assert!(trace.origin.is_none() || (0..DAY).contains(&trace.rows[0].submit));
    assert!(trace.rows.iter().all(|row| row.duration >= 0 && row.count > 0));
    let customers: BTreeSet<_> = trace.rows.iter().map(|row| row.customer as usize).collect();
    assert!(customers.into_iter().eq(0..trace.customers.len().max(1)));
    let profiles: BTreeSet<_> = trace.rows.iter().filter_map(|row| row.profile).map(usize::from).collect();
    assert!(profiles.into_iter().eq(0..trace.profiles.len()));
}

fn traffic(source: &Source, reading: &Reading) {
    match explained(traffic_in(source, reading)).map(|trace| trace.rows) {
        Some(Traffic::Requests(rows)) => {
            assert!(!rows.is_empty() && rows.is_sorted_by_key(|row| row.time));
            assert!(rows.iter().all(|row| row.cached <= row.input));
        }
        Some(Traffic::Load(rows)) => {
            assert!(rows.len() > 1 && rows.is_sorted_by(|a, b| a.time < b.time));
            assert!(rows.iter().all(|row| row.per_s.is_finite() && row.per_s >= 0.0));
        }
        None => {}
    }
}

fn outages(source: &Source, reading: &Reading) {
    let Some(trace) = explained(outages_in(source, reading)) else { return };
    assert!(!trace.rows.is_empty() && trace.rows.is_sorted_by_key(|row| row.down));
    assert!(trace.rows.iter().all(|row| row.down <= row.up && row.node < trace.nodes));
}

fn benchmarks(source: &Source, reading: &Reading) {
    let Some(table) = explained(benchmarks_in(source, reading)) else { return };
    for row in table.rows {
        assert!(row.output_per_s.or(row.time_per_token_ms).is_some());
        let figures = [row.input, row.output, row.concurrency].into_iter();
        let mut figures = figures.chain([row.output_per_s, row.time_per_token_ms, row.ttft_ms].into_iter().flatten());
        assert!(figures.all(|figure| figure.is_finite() && figure > 0.0));
    }
}

/// Reads `text` as each kind of cell.
pub(crate) fn cell(text: &str) {
    for mark in [None, Some(DecimalMark::Point), Some(DecimalMark::Comma)] {
        if let Ok(value) = number::parse(text, &|| mark) {
            assert!(value.is_finite());
            let as_rust_reads_it = text.parse::<f64>().ok().filter(|_| mark == Some(DecimalMark::Point));
            assert!(as_rust_reads_it.is_none_or(|other| other == value));
        }
        assert!(duration::parse(text, SECOND as f64, &|| mark).ok().is_none_or(|length| length >= 0));
    }
    for order in [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)] {
        let Ok(stamp) = date::parse(text, order, &|| None) else { continue };
        assert!(stamp.utc_offset.is_none_or(|offset| offset.abs() < DAY));
        let as_jiff_reads_it = text.parse::<jiff::civil::DateTime>().ok();
        assert!(as_jiff_reads_it.is_none_or(|other| (other.date() - date::day_of(stamp.wall)).get_days().abs() <= 1));
    }
    if let Ok(resources::Cards::Alike(count, card_type)) = resources::cards(text) {
        assert!(count == 0 || text.contains("gpu"));
        assert!(card_type.is_none() || count > 0);
    }
}
