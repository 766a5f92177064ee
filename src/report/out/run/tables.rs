//! The CSV files of a run.

use std::io;

use indexmap::IndexMap;

use super::Report;
use crate::analysis::{RunResult, Sample};
use crate::engine::sim::{HourlyUse, JobOutcome, JobRecord};
use crate::report::out::sheet::{ESTIMATE, Sheet};

pub(super) const JOB_COLUMNS: [&str; 15] = [
    "replication",
    "tenant",
    "profile",
    "count",
    "submit_s",
    "duration_s",
    "start_s",
    "end_s",
    "outcome",
    "pool",
    // A trace would read `cards` as a second `count`, and this log can be replayed as one.
    "held_cards",
    "attempts",
    "interruptions",
    "customer",
    "spot",
];

pub(super) fn replications(
    sheet: &mut Sheet<'_>,
    samples: &IndexMap<String, Vec<Sample>>,
    count: usize,
) -> io::Result<()> {
    sheet.text("replication").header(samples.keys())?;
    (0..count).try_for_each(|index| {
        sheet.number((index + 1) as f64).numbers(samples.values().map(|figure| figure[index].value())).end_row()
    })
}

pub(super) fn price_list(sheet: &mut Sheet<'_>, result: &RunResult) -> io::Result<()> {
    let fixed = ["pool", "profile", "compute_share", "memory_share", "slice_hours", "list_price_per_hour"];
    let of = |price: &'static str| ESTIMATE.map(|part| format!("{price}_per_hour_{part}"));
    sheet.header(fixed.map(str::to_owned).into_iter().chain(of("break_even")).chain(of("asking")))?;
    for (pool, figures) in &result.figures.pools {
        for (profile, price) in &figures.price_list {
            sheet.text(pool).text(profile).numbers([price.compute_share, price.memory_share]);
            sheet.numbers([price.slice_hours.map(|it| it.mean), price.list_price_per_hour]);
            sheet.estimate(price.break_even_per_hour).estimate(price.asking_per_hour).end_row()?;
        }
    }
    Ok(())
}

pub(super) fn months(sheet: &mut Sheet<'_>, result: &RunResult) -> io::Result<()> {
    let money = [
        "discounts",
        "credits",
        "revenue",
        "capital",
        "energy",
        "space",
        "support",
        "rent",
        "overhead",
        "cost",
        "profit",
    ];
    sheet.header(["month", "hours"].iter().chain(&money).chain(&["profit_p05", "profit_p95", "loss_probability"]))?;
    result.months.iter().try_for_each(|it| {
        let cost = &it.cost;
        let means = [
            it.discounts,
            it.credits,
            it.revenue,
            cost.capital,
            cost.energy,
            cost.space,
            cost.support,
            cost.rent,
            cost.overhead,
            cost.total,
            it.profit,
        ];
        sheet.numbers([it.month as f64, it.hours]).numbers(means.map(|it| Some(it?.mean)));
        sheet
            .numbers([it.profit.map(|it| it.p05), it.profit.map(|it| it.p95), it.loss_probability.map(|it| it.mean)])
            .end_row()
    })
}

pub(super) fn customers(sheet: &mut Sheet<'_>, result: &RunResult) -> io::Result<()> {
    let means =
        ["card_hours", "coverage", "unused_commitment", "availability", "breach_share", "discounts", "credits", "bill"];
    sheet.header(
        ["tenant", "customer", "demand_share", "reserved_cards"]
            .iter()
            .chain(&means)
            .chain(&["bill_p05", "bill_p95", "name"]),
    )?;
    result.customers.iter().try_for_each(|it| {
        sheet.text(&it.tenant).numbers([it.customer as f64, it.demand_share, it.reserved_cards]);
        sheet.numbers(
            [
                it.card_hours,
                it.coverage,
                it.unused_commitment,
                it.availability,
                it.breach_share,
                it.discounts,
                it.credits,
                it.bill,
            ]
            .map(|it| Some(it?.mean)),
        );
        sheet.numbers([it.bill.map(|it| it.p05), it.bill.map(|it| it.p95)]);
        sheet.text(it.name.as_deref().unwrap_or_default()).end_row()
    })
}

pub(super) fn availability(
    sheet: &mut Sheet<'_>,
    report: &Report<'_>,
    months: &[(usize, usize, f64)],
) -> io::Result<()> {
    sheet.header(["replication", "month", "tenant", "customer", "availability"])?;
    months.iter().try_for_each(|&(customer, month, availability)| {
        let tenant = &report.run.sim_input.tenants[report.run.sim_input.customers[customer].tenant];
        sheet.numbers([report.typical.into(), (month + 1) as f64]).text(&tenant.name);
        sheet.numbers([report.run.sim_input.customer_number(customer) as f64, availability]).end_row()
    })
}

pub(super) fn hours(sheet: &mut Sheet<'_>, report: &Report<'_>, hours: &[HourlyUse]) -> io::Result<()> {
    sheet.header(["replication", "hour", "time", "pool", "owned", "allocated", "stranded", "idle", "spare", "down"])?;
    hours.iter().try_for_each(|it| {
        let time = report.time(it.hour as f64).strftime("%Y-%m-%d %H:%M:%S").to_string();
        sheet
            .numbers([report.typical.into(), it.hour as f64])
            .text(&time)
            .text(&report.run.sim_input.pools[it.pool].name);
        // An hour is the difference of two running totals, whose last digits are only rounding.
        let buckets = [it.owned, it.allocated, it.stranded, it.idle, it.spare, it.down];
        sheet.numbers(buckets.map(|value| (value * 1e9).round() / 1e9)).end_row()
    })
}

pub(super) fn job(sheet: &mut Sheet<'_>, replication: u32, job: &JobRecord<'_>) -> io::Result<()> {
    let outcome = match job.outcome {
        JobOutcome::Completed => "completed",
        JobOutcome::TimedOut => "timed_out",
        JobOutcome::GaveUp => "gave_up",
        JobOutcome::Unfinished => "unfinished",
    };
    sheet.number(f64::from(replication)).text(job.tenant).text(job.profile);
    sheet.numbers([job.count.into(), job.submit_s, job.duration_s]).numbers([job.start_s, job.end_s]);
    sheet.text(outcome).text(job.pool.unwrap_or_default()).number(job.cards);
    sheet.numbers([job.attempts, job.interruptions].map(f64::from)).number(job.customer as f64).flag(job.spot).end_row()
}
