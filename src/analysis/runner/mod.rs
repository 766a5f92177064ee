//! Runs replications on rayon, and shares them between scenarios whose `SimInput`s are equal.

mod ledger_cache;
pub(super) mod parallel;
pub(super) mod saved_points;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use crate::analysis::WarningKind;
use crate::analysis::response::reservations::DemandResponse;
use crate::analysis::run::{Run, RunResult};
use crate::analysis::runner::ledger_cache::LedgerCache;
use crate::analysis::runner::saved_points::SavedPoints;
use crate::analysis::{RangeSources, Warning, figures};
use crate::engine::scheduler::{CustomPolicies, Placement, Policies, QueueOrder};
use crate::engine::sim::{self, Cancellation, JobRecord, Ledger, ReplicationDetail, WindowPolicies};
use crate::error::{Error, Result};
use crate::finance::FinanceModel;
use crate::scenario::compiled::SimInput;
use crate::scenario::{MAX_REPLICATIONS, Scenario};
use crate::sorting::Sorting;
use crate::units::Share;

/// An interval from fewer is too unsteady to stop on.
const FIRST_BATCH: u32 = 20;

/// News of a long run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// This many more replications are to be run. A search plans them as it goes.
    Planned(u64),
    /// This many more have been run, or read back from disk.
    Finished(u64),
    /// This many of those that have finished were read back from disk.
    ReadBack(u64),
}

/// Runs scenarios, and the searches, comparisons and studies that are built on them.
///
/// Work goes to the current rayon thread pool. No result depends on the number of threads.
#[derive(Clone, Default)]
pub struct Runner {
    custom: CustomPolicies,
    /// For a comparison: the policies of each of its scenarios, in place of `custom`. Empty where all share those.
    by_variant: Vec<CustomPolicies>,
    /// For a packing study: a program's policies, each with its name and its place among all that are tried.
    pub(in crate::analysis) to_pack: Vec<(usize, String, Arc<dyn Placement>)>,
    on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    store: Option<SavedPoints>,
    memory: Option<LedgerCache>,
    demand_response: DemandResponse,
    skips_stress_runs: bool,
    stop: Cancellation,
}

impl Runner {
    /// A runner that places work as each scenario says, reports no progress, and saves nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Places all work by `policy`, in place of the scenario's `scheduler.placement`.
    pub fn placement(self, policy: impl Placement + 'static) -> Self {
        let custom = CustomPolicies { placement: Some(Arc::new(policy)), ..self.custom.clone() };
        self.with_policies(custom)
    }

    /// Orders the queue by `order`, in place of the scenario's `scheduler.order`.
    pub fn queue_order(self, order: impl QueueOrder + 'static) -> Self {
        let custom = CustomPolicies { order: Some(Arc::new(order)), ..self.custom.clone() };
        self.with_policies(custom)
    }

    /// Replications that were remembered under other policies are forgotten.
    pub(crate) fn with_policies(self, custom: CustomPolicies) -> Self {
        Self { custom, memory: None, ..self }
    }

    #[cfg(feature = "python")]
    pub(crate) fn has_custom_policies(&self) -> bool {
        !self.custom.is_empty()
    }

    /// One whose comparisons give each scenario the policies at its index.
    #[cfg(feature = "python")]
    pub(crate) fn with_policies_by_variant(self, by_variant: Vec<CustomPolicies>) -> Self {
        Self { by_variant, ..self }
    }

    /// One whose packing studies also try these policies.
    #[cfg(feature = "python")]
    pub(crate) fn with_policies_to_pack(self, to_pack: Vec<(usize, String, Arc<dyn Placement>)>) -> Self {
        Self { to_pack, ..self }
    }

    /// Nothing, unless the scenarios of a comparison have policies of their own.
    pub(in crate::analysis) fn for_variant(&self, index: usize) -> Option<Self> {
        Some(self.clone().with_policies(self.by_variant.get(index)?.clone()))
    }

    /// Calls `listener`, from any thread, as work is planned and finished.
    pub fn on_progress(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(listener)), ..self }
    }

    /// Saves each finished point in `directory`, and reuses those that a build of the same source saved
    /// there for the same simulation. It has no effect beside [`Self::placement`] or [`Self::queue_order`].
    pub fn save_points(self, directory: impl Into<PathBuf>) -> Self {
        Self { store: Some(SavedPoints::new(directory.into())), ..self }
    }

    /// Keeps recent replications for itself and its clones.
    pub(crate) fn remembering(self) -> Self {
        Self { memory: Some(LedgerCache::default()), ..self }
    }

    /// For a search that goes by means, and tries each candidate on a few replications before the rest.
    pub(in crate::analysis) fn for_search(&self) -> Self {
        self.without_stress_runs().remembering()
    }

    /// For runs whose intervals of rare events nobody reads. A stress run can take as long as a dozen replications.
    pub(in crate::analysis) fn without_stress_runs(&self) -> Self {
        Self { skips_stress_runs: true, ..self.clone() }
    }

    /// One whose calls fail soon after `stop` is requested.
    pub(crate) fn until(self, stop: &Cancellation) -> Self {
        Self { stop: stop.clone(), ..self }
    }

    /// Runs the replications that the scenario asks for.
    pub fn run(&self, scenario: &Scenario) -> Result<RunResult> {
        Ok(self.run_with(scenario, None)?.1)
    }

    /// Runs replications until the break-even's 95% interval reaches no further than `precision`
    /// of its mean, such as 0.01. If that would pass the limits on work, it stops there and warns.
    pub fn run_to_precision(&self, scenario: &Scenario, precision: f64) -> Result<RunResult> {
        Ok(self.run_with(scenario, Some(precision))?.1)
    }

    pub(crate) fn run_with(&self, scenario: &Scenario, precision: Option<f64>) -> Result<(Run, RunResult)> {
        let sim_input = self.sim_input(scenario)?;
        let (run, shortfall) = match precision {
            Some(precision) => self.refine(scenario, sim_input, precision)?,
            None => (self.simulate(scenario, sim_input)?, None),
        };
        let mut result = self.result(&run);
        let finance = FinanceModel::new(scenario, &run.sim_input);
        result.warnings.splice(0..0, shortfall);
        result.months = figures::months(&finance, &run.ledgers);
        if scenario.file.has_terms() || run.sim_input.customers.len() > run.sim_input.tenants.len() {
            result.customers = figures::customers(&finance, &run.sim_input, &run.ledgers);
        }
        self.add_years(&run, &mut result)?;
        result.range_sources = RangeSources::of(&run);
        result.discount_effect = self.discount_effect(&run)?;
        self.add_price_response(&run, &mut result)?;
        Ok((run, result))
    }

    /// The `SimInput`, with what tenants reserve and how much they buy at its prices.
    pub(crate) fn sim_input(&self, scenario: &Scenario) -> Result<SimInput> {
        let window = self.window_input(scenario)?;
        let Some(sampling) = window.sampling(scenario) else { return Ok(window) };
        let later = parallel::map(&sampling.scenarios, |later| self.demand_response.sim_input(later));
        let later = later.into_iter().collect::<Result<_>>()?;
        Ok(SimInput { later: Some(sampling.with(later)), ..window })
    }

    /// As [`Self::sim_input`], for a question that the window answers alone. Its runs have no NPV.
    pub(in crate::analysis) fn window_input(&self, scenario: &Scenario) -> Result<SimInput> {
        Ok(SimInput { has_stress_run: !self.skips_stress_runs, ..self.demand_response.sim_input(scenario)? })
    }

    /// A run that has no replications yet.
    pub(crate) fn unstarted(&self, scenario: &Scenario) -> Result<Run> {
        Ok(Run { scenario: scenario.clone(), sim_input: Arc::new(self.sim_input(scenario)?), ledgers: Arc::new([]) })
    }

    /// The scenario's own replications, and nothing that would take more.
    pub(crate) fn run_alone(&self, scenario: &Scenario) -> Result<Run> {
        self.simulate(scenario, self.sim_input(scenario)?)
    }

    pub(crate) fn result(&self, run: &Run) -> RunResult {
        let mut result = run.result();
        result.warnings.extend(self.custom.placement.as_ref().map(|_| {
            Warning::new(
                WarningKind::CustomPlacement,
                "A program's own policy placed the work, so the scenario alone does not repeat this run.",
            )
        }));
        result.warnings.extend(self.custom.order.as_ref().map(|_| {
            Warning::new(
                WarningKind::CustomOrder,
                "A program's own policy ordered the queue, so the scenario alone does not repeat this run.",
            )
        }));
        result
    }

    pub(in crate::analysis) fn simulate(&self, scenario: &Scenario, sim_input: SimInput) -> Result<Run> {
        self.simulate_after(&[], scenario, sim_input)
    }

    /// As [`Self::simulate`], where the `first` replications have been run already.
    pub(in crate::analysis) fn simulate_after(
        &self,
        first: &[Ledger],
        scenario: &Scenario,
        sim_input: SimInput,
    ) -> Result<Run> {
        let replications = scenario.file.run.replications;
        self.tell(Progress::Planned(replications.into()));
        let ledgers = self.ledgers(&sim_input, &sim_input.fingerprint(), first, replications)?;
        Ok(Run { scenario: scenario.clone(), sim_input: Arc::new(sim_input), ledgers })
    }

    /// Runs each of `points`, and keeps only what `keep` makes of it, in order.
    pub(in crate::analysis) fn simulate_all<T: Send>(
        &self,
        points: Vec<(Scenario, SimInput)>,
        keep: impl Fn(Run) -> T + Sync,
    ) -> Result<Vec<T>> {
        let points: Vec<_> = points.into_iter().map(|(scenario, sim_input)| (scenario, Arc::new(sim_input))).collect();
        let keys =
            parallel::map(&points, |(scenario, sim_input)| (sim_input.fingerprint(), scenario.file.run.replications));
        let mut groups: IndexMap<_, Vec<usize>> = IndexMap::new();
        for (point, key) in keys.into_iter().enumerate() {
            groups.entry(key).or_default().push(point);
        }
        self.tell(Progress::Planned(groups.keys().map(|(_, replications)| u64::from(*replications)).sum()));
        let first_error = OnceLock::new();
        // Taking groups in order finishes the early points early, so that little is lost to a kill.
        let kept = parallel::map_indices_in_turn(groups.len(), |group| {
            let ((fingerprint, replications), members) =
                groups.get_index(group).filter(|_| first_error.get().is_none())?;
            let ledgers = self.ledgers(&points[members[0]].1, fingerprint, &[], *replications);
            let ledgers = ledgers.map_err(|error| first_error.set(error)).ok()?;
            Some(parallel::map(members, |&point| {
                let (scenario, sim_input) = points[point].clone();
                (point, keep(Run { scenario, sim_input, ledgers: Arc::clone(&ledgers) }))
            }))
        });
        let mut kept: Vec<(usize, T)> = kept.into_iter().flatten().flatten().collect();
        kept.sort_on(|(point, _)| *point);
        first_error.into_inner().map_or_else(|| Ok(kept.into_iter().map(|(_, kept)| kept).collect()), Err)
    }

    /// One replication again, looked at closely.
    pub(crate) fn detail(
        &self,
        run: &Run,
        replication: u32,
        on_job: &mut dyn FnMut(&JobRecord<'_>),
    ) -> Result<ReplicationDetail> {
        sim::detail(&run.sim_input, &self.policies(&run.sim_input), replication, 0..0, &self.stop, on_job)
    }

    /// The first `count` replications, each with the card-hours by the hour of the tenants for which `is_counted` holds.
    pub(in crate::analysis) fn by_the_hour(
        &self,
        sim_input: &SimInput,
        count: u32,
        is_counted: &[bool],
    ) -> Result<Vec<(Ledger, Vec<f64>)>> {
        let policies = self.policies(sim_input);
        let one = |index: usize| {
            self.step(|| sim::replicate_by_the_hour(sim_input, &policies, index as u32, is_counted, &self.stop))
        };
        parallel::map_indices(count as usize, one).into_iter().collect()
    }

    /// The first replication, with its cards at the end of each of some hours.
    pub(crate) fn detail_with_snapshots(
        &self,
        sim_input: &SimInput,
        hours: std::ops::Range<i64>,
    ) -> Result<ReplicationDetail> {
        sim::detail(sim_input, &self.policies(sim_input), 0, hours, &self.stop, &mut |_| ())
    }

    /// A search may take a stop for a fleet that cannot run, so a result must pass this before it is shown or saved.
    pub(crate) fn unless_stopped<T>(&self, result: T) -> Result<T> {
        self.stop.check().map(|()| result)
    }

    /// One piece of planned work, unless a stop was requested.
    pub(in crate::analysis) fn step<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.stop.check().and_then(|()| work()).inspect(|_| self.tell(Progress::Finished(1)))
    }

    /// How many replications of `plan` would cost nothing.
    pub(crate) fn remembered(&self, sim_input: &SimInput) -> u32 {
        self.memory.as_ref().map_or(0, |memory| memory.recall(&sim_input.fingerprint()).len() as u32)
    }

    /// Remembers replications that were run elsewhere, if they follow on from those that it has.
    #[cfg(feature = "web")]
    pub(crate) fn remember(&self, sim_input: &SimInput, first: u32, ledgers: &[Ledger]) {
        let Some(memory) = &self.memory else { return };
        let fingerprint = sim_input.fingerprint();
        if let Some(known) = memory.recall(&fingerprint).get(..first as usize) {
            memory.keep(&fingerprint, [known, ledgers].concat().into());
        }
    }

    fn refine(&self, scenario: &Scenario, sim_input: SimInput, precision: f64) -> Result<(Run, Option<Warning>)> {
        if !(precision > 0.0 && precision <= 1.0) {
            return Err(Error::new(format!("a precision of {} is out of range", Share(precision)))
                .help("use a share above zero, such as 1%"));
        }
        let most = sim_input.most_replications(scenario).clamp(2, MAX_REPLICATIONS);
        let mut run = Run { scenario: scenario.clone(), sim_input: Arc::new(sim_input), ledgers: Arc::new([]) };
        let mut wanted = FIRST_BATCH.min(most);
        loop {
            let done = run.ledgers.len() as u32;
            self.tell(Progress::Planned((wanted - done).into()));
            run.ledgers = [&run.ledgers[..], &self.replicate(&run.sim_input, done..wanted)?].concat().into();
            let price = run.figures().fleet.break_even.leading(&scenario.file).1;
            let reached = price
                .filter(|estimate| estimate.mean > 0.0)
                .map_or(0.0, |estimate| (estimate.high - estimate.mean) / estimate.mean);
            let needed = f64::from(wanted) * (reached / precision).powi(2);
            if reached <= precision {
                return Ok((run, None));
            } else if wanted == most || needed > 2.0 * f64::from(most) {
                let message = format!(
                    "The break-even is known to {:.2}% after {wanted} replications. {} would take more than the limit of {most}; ask for less.",
                    reached * 100.0,
                    Share(precision)
                );
                return Ok((run, Some(Warning::new(WarningKind::PrecisionNotReached, message))));
            }
            wanted = ((needed * 1.05) as u32).clamp(wanted + FIRST_BATCH / 2, wanted * 4).min(most);
        }
    }

    fn ledgers(
        &self,
        sim_input: &SimInput,
        fingerprint: &[u8; 32],
        first: &[Ledger],
        replications: u32,
    ) -> Result<Arc<[Ledger]>> {
        let go_on_from = |known: &[Ledger]| -> Result<Arc<[Ledger]>> {
            let known = &known[..known.len().min(replications as usize)];
            self.tell(Progress::Finished(known.len() as u64));
            let rest = self.replicate(sim_input, known.len() as u32..replications)?;
            Ok(known.iter().cloned().chain(rest).collect())
        };
        if let Some(memory) = &self.memory {
            let remembered = memory.recall(fingerprint);
            let ledgers = go_on_from(if remembered.len() > first.len() { &remembered } else { first })?;
            memory.keep(fingerprint, Arc::clone(&ledgers));
            return Ok(ledgers);
        }
        let Some(store) = self.store.as_ref().filter(|_| self.custom.is_empty()) else {
            return go_on_from(first);
        };
        let path = store.path(fingerprint, replications);
        if let Some(saved) = SavedPoints::read(&path) {
            self.tell(Progress::Finished(replications.into()));
            self.tell(Progress::ReadBack(replications.into()));
            return Ok(saved.into());
        }
        let ledgers = go_on_from(first)?;
        SavedPoints::write(&path, &ledgers)?;
        Ok(ledgers)
    }

    /// The replications with these numbers, which are neither saved nor remembered.
    pub(crate) fn replicate(
        &self,
        sim_input: &SimInput,
        replications: impl IntoIterator<Item = u32>,
    ) -> Result<Vec<Ledger>> {
        let replications: Vec<u32> = replications.into_iter().collect();
        let later = sim_input.later.iter().flat_map(|later| &later.windows);
        let policies = WindowPolicies {
            own: self.policies(sim_input),
            later: later.map(|window| self.policies(window)).collect(),
        };
        // The first error stops the other replications, and stands for theirs.
        let stop = self.stop.for_part();
        let first_error = OnceLock::new();
        let one = |replication| match self.step(|| sim::replicate(sim_input, &policies, replication, &stop)) {
            Ok(ledger) => Some(ledger),
            Err(error) => {
                first_error.get_or_init(|| error);
                stop.request();
                None
            }
        };
        let ledgers: Option<Vec<Ledger>> =
            parallel::map(&replications, |&replication| one(replication)).into_iter().collect();
        ledgers.ok_or_else(|| first_error.into_inner().expect("a replication failed"))
    }

    fn policies(&self, sim_input: &SimInput) -> Policies {
        Policies::new(sim_input, &self.custom)
    }

    pub(in crate::analysis) fn tell(&self, progress: Progress) {
        if let Some(listener) = &self.on_progress {
            listener(progress);
        }
    }
}
