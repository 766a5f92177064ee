//! The CSV files of a run.

use crate::analysis::Weights;
use crate::analysis::{Estimate, Run, RunResult};
use crate::engine::sim::{HourlyUse, JobOutcome, JobRecord, TrafficHour};
use crate::report::document::Document;
use crate::report::run::{RunReport, TypicalRun};
use crate::report::sheet::{Sheet, estimate_columns};
use std::io::{self, Write};

/// The rows that a log of jobs holds before it writes them.
const JOB_ROWS_PER_WRITE: usize = 4096;

pub(super) fn attach_all(document: &mut Document, report: &RunReport<'_>) {
    let result = report.result;
    if let Some(run) = report.run {
        document.attach("replications.csv", replications(run));
    }
    document.attach("price_list.csv", price_list(result));
    if !result.months.is_empty() {
        document.attach("profit_and_loss.csv", months(result));
    }
    if !result.customers.is_empty() {
        document.attach("customers.csv", customers(result));
    }
    let Some(typical) = report.typical else { return };
    document.attach("hours.csv", hours(typical));
    if !typical.detail.traffic.is_empty() {
        document.attach("traffic.csv", traffic(typical));
    }
    if !typical.detail.months.is_empty() {
        document.attach("availability.csv", availability(typical));
    }
}

fn replications(run: &Run) -> Sheet {
    let samples = run.samples();
    let mut sheet = Sheet::new();
    sheet.text("replication").texts(&samples.keys().collect::<Vec<_>>()).text("weight").end_row();
    let weights = Weights::of_window(&run.ledgers);
    for index in 0..run.ledgers.len() {
        sheet.integer(index as i64 + 1).numbers(samples.values().map(|figure| figure[index].value()));
        sheet.numbers([weights.relative(index)]).end_row();
    }
    sheet
}

fn price_list(result: &RunResult) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["pool", "profile", "compute_share", "memory_share", "slice_hours", "list_price_per_hour"]);
    sheet.texts(&estimate_columns("break_even_per_hour")).texts(&estimate_columns("asking_per_hour")).end_row();
    for (pool, figures) in &result.figures.pools {
        for (profile, price) in &figures.price_list {
            sheet.text(pool).text(profile).numbers([price.compute_share, price.memory_share]);
            sheet.means(&[price.slice_hours]).number(price.list_price_per_hour);
            sheet.estimate(price.break_even_per_hour).estimate(price.asking_per_hour).end_row();
        }
    }
    sheet
}

fn months(result: &RunResult) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["month", "hours", "discounts", "credits", "revenue"]);
    sheet.texts(&result.figures.fleet.cost.lines().map(|line| line.key).collect::<Vec<_>>());
    sheet.texts(&["cost", "profit", "profit_p05", "profit_p95", "loss_probability"]).end_row();
    for month in &result.months {
        sheet.numbers([month.month as f64, month.hours]).means(&[month.discounts, month.credits, month.revenue]);
        sheet.means(&month.cost.lines().map(|line| *line.amount).collect::<Vec<_>>());
        sheet.means(&[month.cost.total, month.profit]).numbers(percentiles(month.profit));
        sheet.means(&[month.loss_probability]).end_row();
    }
    sheet
}

fn percentiles(estimate: Option<Estimate>) -> [Option<f64>; 2] {
    [estimate.map(|estimate| estimate.p05), estimate.map(|estimate| estimate.p95)]
}

fn customers(result: &RunResult) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["tenant", "customer", "demand_share", "reserved_cards", "card_hours", "coverage"]);
    sheet.texts(&["unused_commitment", "availability", "breach_share", "discounts", "credits", "bill"]);
    sheet.texts(&["bill_p05", "bill_p95", "name"]).end_row();
    for customer in &result.customers {
        sheet.text(&customer.tenant).numbers([
            customer.customer as f64,
            customer.demand_share,
            customer.reserved_cards,
        ]);
        sheet.means(&[customer.card_hours, customer.coverage, customer.unused_commitment, customer.availability]);
        sheet.means(&[customer.breach_share, customer.discounts, customer.credits, customer.bill]);
        sheet.numbers(percentiles(customer.bill)).text(customer.name.as_deref().unwrap_or_default()).end_row();
    }
    sheet
}

fn availability(typical: TypicalRun<'_>) -> Sheet {
    let sim_input = &typical.run.sim_input;
    let mut sheet = Sheet::new();
    sheet.texts(&["replication", "month", "tenant", "customer", "availability"]).end_row();
    for &(customer, month, availability) in &typical.detail.months {
        let tenant = &sim_input.tenants[sim_input.customers[customer].tenant];
        sheet.numbers([typical.number.into(), (month + 1) as f64]).text(&tenant.name);
        sheet.numbers([sim_input.customer_number(customer) as f64, availability]).end_row();
    }
    sheet
}

fn hours(typical: TypicalRun<'_>) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["replication", "hour", "time", "pool", "owned", "allocated", "stranded", "idle", "spare", "down"]);
    sheet.end_row();
    for &HourlyUse { hour, pool, owned, allocated, stranded, idle, spare, down, .. } in &typical.detail.hours {
        let time = typical.time(hour as f64).strftime("%Y-%m-%d %H:%M:%S").to_string();
        sheet.integer(typical.number.into()).integer(hour).text(&time).text(&typical.run.sim_input.pools[pool].name);
        // An hour is the difference of two running totals, whose last digits are only rounding.
        sheet
            .numbers([owned, allocated, stranded, idle, spare, down].map(|cards| (cards * 1e9).round() / 1e9))
            .end_row();
    }
    sheet
}

fn traffic(typical: TypicalRun<'_>) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["replication", "hour", "tenant", "requests", "attempts", "served"]);
    sheet.texts(&["input_tokens", "cached_tokens", "output_tokens"]);
    sheet.texts(&["ready_replica_hours", "busy_replica_hours", "wasted_replica_hours"]).end_row();
    for &TrafficHour { hour, tenant, used, ready_s, wasted_s } in &typical.detail.traffic {
        sheet.integer(typical.number.into()).integer(hour).text(&typical.run.sim_input.tenants[tenant].name);
        sheet.numbers([used.requests(), used.attempts(), used.served]);
        sheet.numbers([used.tokens.input, used.tokens.cached, used.tokens.output]);
        sheet.numbers([ready_s, used.work_s, wasted_s].map(|time_s| time_s / 3600.0)).end_row();
    }
    sheet
}

/// A CSV row for each job of one replication. It is written as the jobs end, since there may be millions.
pub(crate) struct JobLog<'a> {
    out: &'a mut dyn Write,
    /// Counted from 1.
    replication: u32,
    sheet: Sheet,
    pending_rows: usize,
    /// The first failure to write, which [`Self::finish`] reports.
    written: io::Result<()>,
}

impl<'a> JobLog<'a> {
    pub(crate) const FILE: &'static str = "jobs.csv";

    pub(crate) fn new(out: &'a mut dyn Write, replication: u32) -> Self {
        let mut sheet = Sheet::new();
        sheet.texts(&["replication", "tenant", "profile", "count", "submit_s", "duration_s", "start_s", "end_s"]);
        // This log can be replayed as a trace, which would read a column named `cards` as a second `count`.
        sheet.texts(&["outcome", "pool", "held_cards", "attempts", "interruptions", "customer", "spot"]).end_row();
        Self { out, replication, sheet, pending_rows: 0, written: Ok(()) }
    }

    pub(crate) fn add(&mut self, job: &JobRecord<'_>) {
        let outcome = match job.outcome {
            JobOutcome::Completed => "completed",
            JobOutcome::TimedOut => "timed_out",
            JobOutcome::GaveUp => "gave_up",
            JobOutcome::Unfinished => "unfinished",
        };
        let sheet = self.sheet.integer(self.replication.into()).text(job.tenant).text(job.profile);
        sheet.numbers([job.count.into(), job.submit_s, job.duration_s]).numbers([job.start_s, job.end_s]);
        sheet.text(outcome).text(job.pool.unwrap_or_default()).number(job.cards);
        sheet.numbers([job.attempts.into(), job.interruptions.into(), job.customer as f64]).flag(job.spot).end_row();
        self.pending_rows += 1;
        if self.pending_rows == JOB_ROWS_PER_WRITE {
            self.write_pending();
        }
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.write_pending();
        self.written
    }

    fn write_pending(&mut self) {
        let bytes = Vec::from(std::mem::replace(&mut self.sheet, Sheet::new()));
        self.pending_rows = 0;
        if self.written.is_ok() {
            self.written = self.out.write_all(&bytes);
        }
    }
}
