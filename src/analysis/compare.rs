//! Paired differences between variants that meet the same demand and the same failures.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::WarningKind;
use crate::analysis::estimate::Sample;
use crate::analysis::run::{Run, RunResult, VERSION};
use crate::analysis::{Estimate, Runner, Warning, warnings};
use crate::error::{Error, Key, Result};
use crate::scenario::compiled::SimInput;
use crate::scenario::{FORMAT, Order, Override, Scenario};
use crate::text::listed;
use crate::units::Duration;

/// Variants set against the first. It serializes as `cardhour compare --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The version of the result format.
    pub format: u32,
    /// The release of cardhour.
    pub version: &'static str,
    /// Whether each variant first got the cheapest fleet that meets its targets.
    pub equal_service: bool,
    /// The paths of the figures that the report shows.
    pub show: Vec<String>,
    /// The base, and then each variant.
    pub variants: Vec<Variant>,
    /// About the comparison. Each result has its own.
    pub warnings: Vec<Warning>,
}

/// One side of a comparison.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Variant {
    /// The name of the variant's scenario.
    pub name: String,
    /// At equal service: the fleet that the variant got. In JSON, an object by dotted key.
    #[serde(serialize_with = "Override::serialize_all")]
    pub set: Vec<Override>,
    /// The variant less the base, for each figure, by its path. It is empty for the base.
    pub differences: IndexMap<String, Difference>,
    /// The variant's run. It is `None` if no fleet meets its targets.
    pub result: Option<RunResult>,
}

/// One figure less another, replication by replication.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The difference, taken run by run. In JSON its keys stand beside `is_real`.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Whether the difference is more than simulation noise: its 95% interval leaves out zero.
    pub is_real: bool,
}

pub(super) type Samples = IndexMap<String, Vec<Sample>>;

impl Difference {
    /// `other` less `base`, if both are defined and their replications pair up.
    pub(super) fn between(base: &[Sample], other: &[Sample]) -> Option<Self> {
        let estimate = Estimate::of_difference(base, other).filter(|_| base.len() == other.len())?;
        let rounding = 1e-12 * Estimate::of(base)?.mean.abs();
        Some(Self { estimate, is_real: estimate.low > rounding || estimate.high < -rounding })
    }
}

/// `other` less `base`, for the figures that both define.
pub(super) fn differences(base: &Samples, other: &Samples) -> IndexMap<String, Difference> {
    other
        .iter()
        .filter_map(|(path, samples)| Some((path.clone(), Difference::between(base.get(path)?, samples)?)))
        .collect()
}

/// What is earned, the price, the cost, and the service that each tenant gets.
fn headline(result: &RunResult) -> Vec<String> {
    let price = result.figures.fleet.break_even.leading(&result.scenario).0;
    let prices = [price].into_iter().chain(result.scenario.business.asking_path());
    let fleet = ["profit", "lifetime.npv"].into_iter().chain(prices).chain([
        "cost.total",
        "nodes",
        "utilization",
        "fragmentation",
    ]);
    let tenants = result.figures.tenants.iter().flat_map(|(name, tenant)| {
        let usual: &[&str] = match (&tenant.jobs, &tenant.tokens) {
            (Some(_), _) => &["refused_share", "p99_wait_s"],
            (None, Some(_)) => &["served_share", "availability"],
            (None, None) => &["availability"],
        };
        let figures: Vec<&str> =
            if tenant.targets.is_empty() { usual.to_vec() } else { tenant.targets.keys().copied().collect() };
        let has_price = tenant.tokens.as_ref().is_some_and(|tokens| tokens.break_even.is_some());
        let price = has_price.then_some("tokens.break_even.per_million_tokens");
        price.into_iter().chain(figures).map(move |figure| format!("tenants.{name}.{figure}"))
    });
    fleet.map(String::from).chain(tenants).collect()
}

/// Such an order trades one job's wait for another's, and may leave every other figure as it was.
fn orders_jobs_by_key(result: &RunResult) -> bool {
    result.scenario.scheduler.order == Order::ShortestFirst
        || result.warnings.iter().any(|warning| warning.kind == WarningKind::CustomOrder)
}

impl Runner {
    /// Sets each of two or more scenarios against the first, on common random numbers.
    ///
    /// All take the first one's seed and replications, and those with an automatic warm-up take the longest.
    pub fn compare(&self, scenarios: &[Scenario]) -> Result<Comparison> {
        self.compare_with(scenarios, false)
    }

    /// As [`Self::compare`], with each first given the cheapest fleet that meets its targets.
    pub fn compare_at_equal_service(&self, scenarios: &[Scenario]) -> Result<Comparison> {
        self.compare_with(scenarios, true)
    }

    /// What [`Self::compare`] simulates for each of `scenarios`.
    pub(crate) fn inputs_to_compare(&self, scenarios: &[Scenario]) -> Result<Vec<SimInput>> {
        aligned(scenarios, false)?.0.iter().map(|scenario| self.sim_input(scenario)).collect()
    }

    fn compare_with(&self, scenarios: &[Scenario], equal_service: bool) -> Result<Comparison> {
        let (scenarios, mut warnings) = aligned(scenarios, equal_service)?;
        let runner = |index: usize| self.for_variant(index).unwrap_or_else(|| self.clone());
        let runs: Vec<Option<(Vec<Override>, Run)>> = if equal_service {
            scenarios.iter().try_for_each(super::size::require_target)?;
            scenarios
                .iter()
                .enumerate()
                .map(|(index, scenario)| runner(index).sized(scenario))
                .collect::<Result<_>>()?
        } else if self.for_variant(0).is_some() {
            // Equal scenarios under different policies must not share their replications.
            let run = |(index, scenario)| Ok(Some((Vec::new(), runner(index).run_alone(scenario)?)));
            scenarios.iter().enumerate().map(run).collect::<Result<_>>()?
        } else {
            let points = scenarios.iter().map(|scenario| Ok((scenario.clone(), self.sim_input(scenario)?)));
            self.simulate_all(points.collect::<Result<_>>()?, |run| Some((Vec::new(), run)))?
        };
        let base = runs[0].as_ref().map(|(_, run)| run.samples()).unwrap_or_default();
        let variants = scenarios.iter().zip(&runs).enumerate().map(|(index, (scenario, run))| Variant {
            name: scenario.name().to_owned(),
            set: run.as_ref().map(|(set, _)| set.clone()).unwrap_or_default(),
            differences: run
                .as_ref()
                .filter(|_| index > 0)
                .map(|(_, run)| differences(&base, &run.samples()))
                .unwrap_or_default(),
            result: run.as_ref().map(|(_, run)| runner(index).result(run)),
        });
        let mut variants: Vec<Variant> = variants.collect();
        let results = variants.iter_mut().filter_map(|variant| variant.result.as_mut());
        warnings.extend(warnings::keys_without_effect(results.collect()));
        let mut about =
            |warning_kind: WarningKind, applies: &dyn Fn(&Variant) -> bool, message: &dyn Fn(String) -> String| {
                let names: Vec<&String> =
                    variants.iter().filter(|variant| applies(variant)).map(|variant| &variant.name).collect();
                warnings.extend((!names.is_empty()).then(|| Warning::new(warning_kind, message(listed(names)))));
            };
        about(WarningKind::OutOfReach, &|variant| variant.result.is_none(), &|names| {
            format!("No fleet meets the targets of {names}; `cardhour size` says which.")
        });
        about(
            WarningKind::UnequalService,
            &|variant| variant.result.as_ref().is_some_and(|result| !result.is_adequate()),
            &|names| {
                format!(
                    "A target is missed, or a queue grows, in {names}, and worse service always looks cheaper. Try --equal-service."
                )
            },
        );
        for (kind, deed) in
            [(WarningKind::CustomPlacement, "placed the work"), (WarningKind::CustomOrder, "ordered the queue")]
        {
            let has_kind = |result: &RunResult| result.warnings.iter().any(|warning| warning.kind == kind);
            about(kind, &|variant| variant.result.as_ref().is_some_and(has_kind), &|names| {
                format!("A program's own policy {deed} in {names}, which the scenario's keys do not show.")
            });
        }
        if equal_service {
            let message = "Fleets come in whole nodes, so a difference of one node, and its money, may be rounding. The intervals take the sizes as given.";
            warnings.push(Warning::new(WarningKind::WholeNodes, message));
        }
        let results = || variants.iter().filter_map(|variant| variant.result.as_ref());
        warnings.extend(warnings::assumed_behaviour(results().flat_map(|result| result.assumed_behaviour.keys())));
        let mut show =
            results().find(|result| result.scenario.has_terms()).or(results().next()).map(headline).unwrap_or_default();
        if let Some(result) = results().find(|result| orders_jobs_by_key(result)) {
            let waits = result
                .figures
                .tenants
                .keys()
                .flat_map(|name| ["mean_wait_s", "p99_wait_s"].map(|figure| format!("tenants.{name}.{figure}")));
            show.extend(waits.filter(|path| !show.contains(path)).collect::<Vec<_>>());
        }
        show.retain(|path| variants.iter().any(|variant| variant.differences.contains_key(path)));
        Ok(Comparison { format: FORMAT, version: VERSION, equal_service, show, variants, warnings })
    }
}

/// The scenarios, changed so that their replications pair up.
fn aligned(scenarios: &[Scenario], equal_service: bool) -> Result<(Vec<Scenario>, Vec<Warning>)> {
    let [first, _, ..] = scenarios else {
        return Err(Error::new("there is nothing to compare with")
            .help("give a second scenario, or a change such as --variant pools.main.nodes=64"));
    };
    // A fleet that is about to be sized need not hold its jobs yet.
    let sim_inputs = scenarios
        .iter()
        .map(SimInput::compile)
        .filter(|sim_input| sim_input.is_ok() || !equal_service)
        .collect::<Result<Vec<SimInput>>>()?;
    let warmup = sim_inputs.iter().map(|sim_input| sim_input.warmup).max();
    let base = &first.file.run;
    let run_key = Key::of(&["run"]);
    let mut warnings = Vec::new();
    if scenarios
        .iter()
        .any(|scenario| (scenario.file.run.seed, scenario.file.run.replications) != (base.seed, base.replications))
    {
        warnings.push(Warning::new(
            WarningKind::RunsAligned,
            "All variants were given the base's seed and number of runs, so that their runs pair up.",
        ));
    }
    // Where none states a window, all take the first one's, which may be the length of its trace.
    let has_stated_horizon = scenarios.iter().any(Scenario::states_horizon);
    if has_stated_horizon && scenarios.iter().any(|scenario| scenario.file.run.horizon != base.horizon) {
        warnings.push(Warning::new(
            WarningKind::UnequalHorizons,
            "The horizons differ, so compare prices and shares, not totals of money or card-hours.",
        ));
    }
    let align = |scenario: &Scenario| {
        let mut changes = vec![
            Override::new(run_key.and("seed"), base.seed as i64),
            Override::new(run_key.and("replications"), base.replications),
        ];
        if !has_stated_horizon {
            changes.push(Override::new(run_key.and("horizon"), base.horizon.to_string()));
        }
        if let Some(warmup) = warmup.filter(|_| scenario.file.run.warmup.is_none()) {
            changes.push(Override::new(run_key.and("warmup"), Duration(warmup).to_string()));
            changes.push(Override::new(run_key.and("extend_warmup"), scenario.file.run.extends_warmup()));
        }
        scenario.with(&changes)
    };
    Ok((scenarios.iter().map(align).collect::<Result<_>>()?, warnings))
}
