//! The static question: if work arrives and never leaves, how full does the fleet get?
//!
//! This is the experiment of Weng et al., "Beware of Fragmentation" (USENIX ATC 2023).

mod fill;
mod input;
mod result;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use indexmap::IndexMap;

use fill::Filling;
pub use result::{CurvePoint, InputFile, PackInput, PackResult, PolicyPacking};

use super::estimate::Sample;
use super::{Estimate, Progress, Runner, Warning};
use crate::analysis::runner::parallel;
use crate::engine::demand::Stream;
use crate::engine::scheduler::{Placement, PlacementRule};
use crate::error::{Error, Result};
use crate::scenario::compiled::{GangRequest, Hardware};
use crate::scenario::{FORMAT, MAX_REPLICATIONS, Policy};
use crate::text::grouped;
use crate::units::{CARD, Units};

const MIN_LOAD: f64 = 0.01;
const MAX_LOAD: f64 = 10.0;
/// Steps of search, over all replications and policies. One takes about a nanosecond.
const MAX_STEPS: f64 = 1e12;
/// What a replication spends on each card and row before it places anything.
const SETUP_STEPS: f64 = 20.0;
/// In one replication.
const MAX_TASKS: f64 = 1e7;
/// The default load makes each step 5%.
const CURVE_POINTS: usize = 26;

/// A fleet and a mix of tasks to fill it with.
///
/// ```
/// use cardhour::{PackOptions, Packing, Scenario};
///
/// let scenario = Scenario::from_toml(
///     r#"
///     format = 1
///     pools.main = { card = "h100-80gb", nodes = 4, cards_per_node = 8, slicing = "mig" }
///     agents.coders = { arrivals = "6/h", duration = "1h", profile = "2g.20gb" }
///     "#,
/// )?;
/// let result = Packing::from_scenario(&scenario)?.run(&PackOptions::default())?;
/// // A card holds three of these slices, and its seventh part is left over.
/// assert!((result.allocation.mean - 6.0 / 7.0).abs() < 1e-9);
/// # Ok::<(), cardhour::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Packing {
    input: PackInput,
    inputs: Vec<crate::scenario::Input>,
    pools: Vec<Hardware>,
    tasks: Vec<Task>,
    /// A table's rows, as indexes into `tasks`. A scenario has only weights.
    rows: Vec<u32>,
    own_policy: Policy,
    warnings: Vec<Warning>,
}

/// One kind of task.
#[derive(Clone, Debug)]
struct Task {
    /// Each pool that could hold it, with its shape there, in the order to try them. Never empty.
    pool_options: Vec<(usize, GangRequest)>,
    weight: f64,
}

/// One of the policies that a study tries.
enum Entrant {
    BuiltIn(Policy),
    Custom(Arc<dyn Placement>),
}

/// How to run a packing study.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PackOptions {
    /// The compute to offer, as a share of the fleet's: from 0.01 to 10. Default: 1.3.
    pub load: f64,
    /// How many orders of arrival to try: at least 2. Default: 10.
    pub replications: u32,
    /// What those orders are drawn from. Default: 1.
    pub seed: u64,
    /// The policies, of which the first is the base for comparison. Default: least waste.
    /// An empty list means the scenario's own policy, or least waste for tables.
    pub policies: Vec<Policy>,
}

impl Default for PackOptions {
    fn default() -> Self {
        Self { load: 1.3, replications: 10, seed: 1, policies: vec![Policy::default()] }
    }
}

impl Task {
    /// The compute that it asks for.
    fn demand(&self) -> Units {
        self.pool_options[0].1.compute
    }
}

impl Packing {
    /// Fills the fleet once for each replication and policy. All policies meet the same tasks.
    ///
    /// Fails if an option is out of range, or the study is past the limit on work.
    pub fn run(&self, options: &PackOptions) -> Result<PackResult> {
        self.run_on(&Runner::new(), options)
    }

    /// As [`Self::run`]. Of `runner` it takes only the news of progress, the request to stop, and its policies to pack.
    pub(crate) fn run_on(&self, runner: &Runner, options: &PackOptions) -> Result<PackResult> {
        let mut policies: IndexMap<String, Entrant> =
            options.policies.iter().map(|&policy| (policy.to_string(), Entrant::BuiltIn(policy))).collect();
        for (place, name, policy) in &runner.to_pack {
            if policies.contains_key(name) {
                return Err(Error::new(format!("two policies are named `{name}`")).help("rename your own"));
            }
            policies.shift_insert(policies.len().min(*place), name.clone(), Entrant::Custom(Arc::clone(policy)));
        }
        if policies.is_empty() {
            policies.insert(self.own_policy.to_string(), Entrant::BuiltIn(self.own_policy));
        }
        // A program's policy is searched as best fit is.
        let searched_as =
            |entrant: &Entrant| if let Entrant::BuiltIn(policy) = entrant { *policy } else { Policy::BestFit };
        self.check(options, policies.values().map(searched_as))?;
        runner.tell(Progress::Planned(policies.len() as u64 * u64::from(options.replications)));
        let fillings = policies.values().map(|policy| self.replicate(runner, policy, options));
        let fillings = fillings.collect::<Result<Vec<_>>>()?;
        let summaries = fillings.iter().enumerate().map(|(index, own)| {
            let base = (index > 0).then_some(fillings[0].as_slice());
            summarize(own, base, options.load)
        });
        let summaries: IndexMap<String, PolicyPacking> = policies.keys().cloned().zip(summaries).collect();
        Ok(PackResult {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            input: self.input.clone(),
            load: options.load,
            replications: options.replications,
            seed: options.seed,
            nodes: self.pools.iter().map(|pool| u64::from(pool.nodes)).sum(),
            cards: self.cards(),
            policy: policies.keys()[0].clone(),
            allocation: summaries[0].allocation,
            policies: summaries,
            inputs: self.inputs.clone(),
            warnings: self.warnings.clone(),
        })
    }

    fn cards(&self) -> u64 {
        let of_pool = |pool: &Hardware| (0..pool.nodes as usize).map(|node| u64::from(pool.kind(node).cards)).sum();
        self.pools.iter().map::<u64, _>(of_pool).sum()
    }

    fn replicate(&self, runner: &Runner, policy: &Entrant, options: &PackOptions) -> Result<Vec<Filling>> {
        let rules = match policy {
            Entrant::BuiltIn(policy) => self.rules(*policy, options.load),
            Entrant::Custom(policy) => vec![PlacementRule::custom(Arc::clone(policy)); self.pools.len()],
        };
        let fill = |replication| self.fill(&rules, options.load, Stream::of_replication(options.seed, replication));
        parallel::map_indices(options.replications as usize, |replication| runner.step(|| Ok(fill(replication as u32))))
            .into_iter()
            .collect()
    }

    /// Least waste opens cards and waits for the slices that fit. Where those come too seldom, the open cards only
    /// keep whole ones out, so it first rehearses the mix, and falls back on packing tight if that is clearly better.
    fn rules(&self, policy: Policy, load: f64) -> Vec<PlacementRule> {
        const CLEAR_LEAD: f64 = 0.01;
        let rules = |make: fn(Policy, &Hardware) -> PlacementRule| {
            self.pools.iter().map(|pool| make(policy, pool)).collect::<Vec<_>>()
        };
        let patient = rules(PlacementRule::for_packing);
        if policy != Policy::LeastWaste {
            return patient;
        }
        // A small fleet is noisy, and quick.
        let tight = rules(PlacementRule::built_in);
        let rehearsals = (4000 / self.cards()).clamp(1, 16) as u32;
        let allocation = |rules: &[PlacementRule]| {
            let fill = |number| self.fill(rules, load, Stream::of_replication(0, number).named("rehearsal"));
            (0..rehearsals).map(|number| fill(number).allocations[CURVE_POINTS - 1]).sum::<f64>()
                / f64::from(rehearsals)
        };
        let allocations = parallel::map(&[&patient, &tight], |rule| allocation(rule));
        if allocations[1] > allocations[0] + CLEAR_LEAD { tight } else { patient }
    }

    fn check(&self, options: &PackOptions, policies: impl Iterator<Item = Policy>) -> Result<()> {
        let PackOptions { load, replications, .. } = *options;
        if !(MIN_LOAD..=MAX_LOAD).contains(&load) {
            let error = Error::new(format!("a load of {load:?} times the fleet's capacity is out of range"));
            return Err(error.help("use 1% to 1000%; the usual load is 130%"));
        } else if !(2..=MAX_REPLICATIONS).contains(&replications) {
            let error = Error::new(format!("the number of replications, {replications}, is out of range"));
            return Err(error.help(format!("use 2 to {}", grouped(MAX_REPLICATIONS.into()))));
        }
        let total = |each: &dyn Fn(&Task) -> f64| self.tasks.iter().map(|task| task.weight * each(task)).sum::<f64>();
        // The kinds of task come in proportion to their weights, until this much is offered.
        let scale = load * (self.cards() * CARD) as f64 / total(&|task| task.demand() as f64);
        let steps = policies.map(|policy| {
            let by_pool: Vec<f64> = self.pools.iter().map(|pool| PlacementRule::search_steps(policy, pool)).collect();
            let on_pool_option = |(pool, gang): &(usize, GangRequest)| by_pool[*pool] * f64::from(gang.repeats);
            let setup = SETUP_STEPS * (self.cards() as f64 + self.rows.len() as f64);
            setup + scale * total(&|task| task.pool_options.iter().map(on_pool_option).sum())
        });
        let tasks = scale * total(&|_| 1.0);
        if tasks <= MAX_TASKS && steps.sum::<f64>() * f64::from(replications) <= MAX_STEPS {
            return Ok(());
        }
        let replications = grouped(replications.into());
        let tasks = grouped(tasks);
        let cards = grouped(self.cards() as f64);
        let cause = format!("{replications} replications of about {tasks} tasks on {cards} cards would take too long");
        Err(Error::new(cause)
            .help("use fewer nodes, replications or policies, or round the tasks' needs to fewer distinct sizes"))
    }
}

fn summarize(own: &[Filling], base: Option<&[Filling]>, load: f64) -> PolicyPacking {
    let at = |fillings: &[Filling], point: usize| -> Vec<Sample> {
        fillings.iter().map(|filling| Sample::plain(filling.allocations[point])).collect()
    };
    let share = |samples: Vec<Sample>| {
        Estimate::of(&samples).expect("each replication has cards and offers a task").within(0.0, 1.0)
    };
    let last = CURVE_POINTS - 1;
    let point = |point| CurvePoint { load: load_at(point, load), allocation: share(at(own, point)) };
    PolicyPacking {
        allocation: share(at(own, last)),
        difference: base.and_then(|base| Estimate::of_difference(&at(base, last), &at(own, last))),
        unplaced_share: share(
            own.iter().map(|filling| Sample::ratio(filling.unplaced as f64, filling.offered as f64)).collect(),
        ),
        curve: (0..CURVE_POINTS).map(point).collect(),
    }
}

/// The load at a point of the curve, rounded so that 15% is written as 0.15.
fn load_at(point: usize, load: f64) -> f64 {
    (load * (point + 1) as f64 / CURVE_POINTS as f64 * 1e12).round() / 1e12
}
