//! Fits a tenant to a trace of jobs.

mod batches;
mod draws;
mod fleet;
mod sizes;

use std::sync::Arc;

use super::result::{Curve, Figure, FitResult, FitSource, Fleet, Kind, View, resampling};
use super::rhythm::{Hourly, Shape, Swings};
use super::table::{self, FittedPool, Table};
use super::window::Window;
use super::{FitInput, search, spread};
use crate::analysis::{Warning, WarningKind};
use crate::error::Result;
use crate::import::{JobTrace, read_jobs};
use crate::scenario::{Profile, WHOLE};
use crate::text::listed;
use crate::units::{Micros, hours};
use batches::Batches;
use draws::History;
use fleet::Slices;
use sizes::Sizes;

/// The jobs and hours that are drawn to judge a candidate, all the candidates, and the fit that is kept.
const WORK_OF_A_TRY: usize = 250_000;
const WORK_OF_THE_SEARCH: usize = 25_000_000;
const WORK_OF_THE_CHECK: usize = 2_000_000;
/// Fewer say little about the tails.
const FEW_JOBS: usize = 100;
/// The scenario's limit.
const MAX_CUSTOMERS: usize = 10_000;

/// A row, on the window's clock.
struct SampledJob {
    submit: Micros,
    duration: Micros,
    count: u32,
    /// An index into [`Slices`].
    slice: usize,
    cards: f64,
}

/// All that does not depend on the batches and swings that are being tried.
struct Tenant<'a> {
    source: &'a FitSource,
    name: String,
    window: &'a Window,
    shape: Shape,
    sizes: String,
    /// Each one's card-hours, rising.
    customers: Vec<f64>,
    pool: FittedPool,
}

pub(crate) fn fit_jobs(subject: &FitInput) -> Result<FitResult> {
    let whole = Arc::new(read_jobs(subject.read()?, &subject.reading)?);
    let trace = since_opening(&whole);
    let count = trace.rows.len();
    let ends = (trace.rows[0].submit, trace.rows[trace.rows.len() - 1].submit);
    let window = Window::of_events(subject, ends, count, trace.origin)?;
    let slices = Slices::of(subject, &trace)?;
    let jobs = slices.jobs(&trace, &window);
    let source = FitSource::new(subject, &trace.sha256, count, &trace.set_aside);
    let batchings = Batches::candidates(&jobs, &window);
    let sizes = Sizes::of(&jobs);
    let hourly = batchings[0].1.hourly(&jobs, &window);
    let data = History::of_jobs(&jobs, &window);
    let tenant = Tenant {
        source: &source,
        name: subject.tenant_name(),
        window: &window,
        shape: hourly.shape(),
        sizes: sizes.written(&slices),
        customers: customers(&trace, &jobs),
        pool: slices.pool(subject, &jobs, data.card_hours / hours(window.length())),
    };

    let work = count + window.hours();
    let (batches, swings) = tenant.search(&jobs, &batchings, &data, work)?;
    let runs = tenant.draw(batches, swings, (WORK_OF_THE_CHECK / work).clamp(5, 400), 1, true)?;
    let table = tenant.table(batches, swings);
    let Tenant { shape, pool, .. } = tenant;
    let scenario = format!("{}{table}", pool.scenario(&window, 100));

    let mut result = FitResult::new(Kind::Jobs, source, &window, &table, scenario);
    result.replications = runs.len();
    result.checks.extend(data.totals(&runs).into_iter().chain(data.unevenness(&runs, &window)));
    result.curves = data.curves(&runs);
    result.curves.push(Curve { view: View::Week, points: hourly.week(&shape) });
    result.warnings = warnings(&trace, &hourly, &shape);
    result.fleet =
        Some(Fleet { nodes: pool.nodes, cards_per_node: pool.cards_per_node, given: subject.nodes.is_some() });
    let more_keys = if trace.has_counts { Vec::new() } else { vec!["count = 1".to_owned()] };
    let remedy = resampling(subject, &window, &more_keys);
    let replay = fleet::Replay { subject, jobs: whole, keys: [subject.replay_keys(), more_keys].concat() };
    match fleet::waits(&pool, &window, replay, &table, work) {
        Ok(wait) => {
            result.checks.insert(Figure::MeanWaitS, wait);
            result.warnings.extend(fleet::waits_differ(&wait, &remedy));
        }
        Err(error) => {
            let message = format!("The waits could not be compared: {}.", error.message());
            result.warnings.push(Warning::new(WarningKind::WaitsNotCompared, message));
        }
    }
    Ok(result.judged(&remedy))
}

/// With the jobs that came before the record began set aside.
fn since_opening(whole: &Arc<JobTrace>) -> Arc<JobTrace> {
    let mut trace = Arc::clone(whole);
    let earlier = whole.rows.len() - whole.since_opening().len();
    if earlier > 0 {
        let trace = Arc::make_mut(&mut trace);
        trace.rows.drain(..earlier);
        trace.set_aside.push(("came before the record began".to_owned(), earlier as u64));
    }
    trace
}

impl Tenant<'_> {
    fn table(&self, batches: &Batches, swings: Option<Swings>) -> Table {
        let mut table = Table::new(&["training", &self.name], self.source);
        let per_s = self.shape.rate_per_s(self.source.rows as f64 / batches.mean_size(), self.window);
        batches.write(&mut table, per_s);
        self.shape.write(&mut table);
        swings.into_iter().for_each(|swings| swings.write(&mut table));
        table.key(
            "sizes",
            &self.sizes,
            "Each kind of job, weighted by its number in the trace, with its own durations.",
        );
        if self.customers.len() > 1 && spread::mean(&self.customers) > 0.0 {
            let count = self.customers.len().min(MAX_CUSTOMERS);
            let mean = spread::mean(&self.customers);
            table.key("customers", count, "Their sizes go by their card-hours, and all send the same mix of jobs.");
            let size = |card_hours: f64| table::rounded((card_hours / mean).max(1e-4)).to_string();
            table.key("customer_sizes", spread::distribution(&self.customers, size), "");
        }
        table
    }

    fn draw(
        &self,
        batches: &Batches,
        swings: Option<Swings>,
        runs: usize,
        seed: u64,
        in_full: bool,
    ) -> Result<Vec<History>> {
        let scenario = format!("{}{}", self.pool.scenario(self.window, 2), self.table(batches, swings));
        History::draw(table::read(&scenario)?, self.window, (seed, runs), in_full)
    }

    /// Real batches are of one size and real spells are not lognormal, so the estimates alone may not do. The check
    /// that follows has other seeds, so that a lucky candidate does not flatter it.
    fn search<'b>(
        &self,
        jobs: &[SampledJob],
        batchings: &'b [(u32, Batches)],
        data: &History,
        work: usize,
    ) -> Result<(&'b Batches, Option<Swings>)> {
        let mut candidates = Vec::new();
        for (steps, batches) in batchings {
            let hourly = batches.hourly(jobs, self.window);
            let near = search::swings_near(hourly.swings(&self.shape), hourly.rates.len());
            candidates.extend(near.into_iter().map(|(more, swings)| (steps + more, (batches, swings))));
        }
        let runs = (WORK_OF_A_TRY / work).clamp(5, 60);
        search::best(candidates, (WORK_OF_THE_SEARCH / (runs * work), runs), |(batches, swings), runs| {
            Ok(data.unevenness(&self.draw(batches, swings, runs, 2, false)?, self.window))
        })
    }
}

fn customers(trace: &JobTrace, jobs: &[SampledJob]) -> Vec<f64> {
    let mut card_hours = std::collections::BTreeMap::new();
    for (row, job) in trace.rows.iter().zip(jobs) {
        *card_hours.entry(row.customer).or_insert(0.0) += job.cards * hours(job.duration);
    }
    spread::sorted(card_hours.into_values())
}

fn warnings(trace: &JobTrace, hourly: &Hourly<'_>, shape: &Shape) -> Vec<Warning> {
    let mut warnings = hourly.warnings(shape);
    if trace.rows.len() < FEW_JOBS {
        let message =
            format!("With only {} jobs, the rate is rough, and rare large or long jobs are missing.", trace.rows.len());
        warnings.insert(0, Warning::new(WarningKind::FewRows, message));
    }
    let is_whole = |name: &&String| *name != WHOLE && Profile::of_trace(name).to_string() == WHOLE;
    let cards: Vec<&String> = trace.profiles.iter().filter(is_whole).collect();
    if cards.len() > 1 {
        let message = format!(
            "Jobs on {} were all taken to run on one kind of card. Fit each kind on its own, with --only.",
            listed(cards)
        );
        warnings.push(Warning::new(WarningKind::MixedCards, message));
    }
    warnings.splice(0..0, Warning::of_reading("the file", &trace.notes));
    if !trace.has_counts {
        let message = "The trace has no column of counts, so each job was taken to need one card.";
        warnings.insert(0, Warning::new(WarningKind::NoCounts, message));
    }
    warnings
}
