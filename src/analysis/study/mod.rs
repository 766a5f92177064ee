//! Studies: many variants of one scenario, the best of them, and the assumptions that matter most.

mod design;
mod file;
mod files_read;
mod goal;
#[cfg(feature = "python")]
mod parcel;
mod ranking;
mod replications;
mod result;
mod shard;
mod shown_figures;
mod values;

use indexmap::IndexMap;
use serde_json::json;

pub use design::Study;
pub(super) use goal::Requirement;
pub use result::{Point, Sensitivity, SensitivityEnd, StudyResult};
pub(crate) use shard::{Shard, ShardResult};
#[cfg(feature = "python")]
pub(crate) use values::overrides_in;
pub(crate) use values::{number_and_unit, with_unit};

use super::compare::differences;
use super::run::{Best, Run, RunResult, VERSION, on_fresh_seeds};
use super::{Runner, Sample, Warning};
use crate::analysis::WarningKind;
use crate::analysis::runner::parallel;
use crate::error::{Error, Result};
use crate::scenario::compiled::SimInput;
use crate::scenario::{FORMAT, Override, Pool, Scenario, typed};
use crate::sorting::Sorting;
use crate::text::{in_words, listed};
use goal::{fails_within_reach_of, shown_at};
use ranking::{Ranking, Standing};

/// What became of one variant: the fleet that it was given with what was kept of its run, or why it has none.
type Outcome<T> = std::result::Result<(Vec<Override>, T), Error>;

impl Runner {
    /// Runs every point of a study. Points that differ only in money share their replications.
    pub fn study(&self, study: &Study) -> Result<StudyResult> {
        let designed = study.points()?;
        let show = study.shown();
        let as_written = json!(study.scenario.file);
        let ranking = Ranking::of(study, &show);
        let outcomes = self.run_points(study.scenarios(&designed)?, study.equal_service, |run| {
            let result = self.point_result(&run, study.needs_price_response())?;
            let json = json!(result);
            let figures: IndexMap<_, _> = show.iter().map(|path| (path.clone(), shown_at(&json, path))).collect();
            let mut samples =
                if ranking.is_some() || study.keeps_replications { run.samples() } else { IndexMap::new() };
            let replications = study.replications_to_keep(&samples, &show, designed.len());
            let samples = ranking.as_ref().and_then(|ranking| samples.swap_remove(&ranking.figure));
            let standing = Standing { samples, is_as_written: json!(run.scenario.file) == as_written };
            Ok((figures, study.goal.is_met(&result, &json), study.goal.score(&json), result, standing, replications))
        })?;
        let outcomes: Vec<Outcome<_>> = outcomes
            .into_iter()
            .map(|outcome| outcome.and_then(|(sized, kept): (_, Result<_>)| Ok((sized, kept?))))
            .collect();
        if let Some(Err(error)) =
            outcomes.first().filter(|_| !study.equal_service && outcomes.iter().all(|outcome| outcome.is_err()))
        {
            return Err(error.clone());
        }
        let mut best: Option<(usize, f64)> = None;
        let mut points = Vec::new();
        let mut standings = Vec::new();
        for (index, ((variant, set), outcome)) in designed.into_iter().zip(outcomes).enumerate() {
            let mut point = Point {
                variant,
                set,
                meets_requirements: false,
                figures: IndexMap::new(),
                difference_from_best: None,
                error: None,
                result: None,
                replications: IndexMap::new(),
            };
            match outcome {
                Ok((sized, (figures, is_met, score, result, standing, replications))) => {
                    point.replications = replications;
                    standings.push(standing);
                    point.set.extend(sized);
                    (point.figures, point.meets_requirements, point.result) = (figures, is_met, Some(result));
                    best = score
                        .filter(|&score| is_met && best.is_none_or(|(_, least)| score < least))
                        .map(|score| (index, score))
                        .or(best);
                }
                Err(error) => {
                    standings.push(Standing::default());
                    point.error = Some(error.message().to_owned());
                }
            }
            points.push(point);
        }
        let mut result = StudyResult {
            format: FORMAT,
            version: VERSION,
            name: study.name.clone(),
            vary: study.vary.iter().map(|(key, values)| (key.to_string(), values.clone())).collect(),
            equal_service: study.equal_service,
            goal: study.goal.clone(),
            best_point: best.map(|(index, _)| index),
            best: best.map(|(index, _)| self.confirm(study, &points[index])).transpose()?,
            ranked_by: None,
            leading_point: None,
            written_point: standings.iter().position(|standing| standing.is_as_written),
            sensitivity: Vec::new(),
            sensitivity_base: IndexMap::new(),
            show,
            points,
            warnings: Vec::new(),
        };
        if let Some(ranking) = ranking {
            ranking.apply(&mut result, &standings);
        }
        self.add_sensitivity(study, &mut result)?;
        let points = result.points.iter_mut().filter_map(|point| point.result.as_mut());
        let runs = points.chain(result.best.as_mut().map(|best| &mut best.result));
        let without_effect = super::warnings::keys_without_effect(runs.collect());
        result.warnings = [warnings(study, &result), without_effect].concat();
        Ok(result)
    }

    fn run_points<T: Send>(
        &self,
        scenarios: Vec<Scenario>,
        equal_service: bool,
        keep: impl Fn(Run) -> T + Sync,
    ) -> Result<Vec<Outcome<T>>> {
        if equal_service {
            let out_of_reach = || Error::new("no fleet meets the targets");
            let sized =
                |scenario| Ok(self.sized(scenario)?.map(|(set, run)| (set, keep(run))).ok_or_else(out_of_reach));
            return scenarios.iter().map(sized).collect();
        }
        let sim_inputs: Vec<Result<SimInput>> = parallel::map(&scenarios, |scenario| self.sim_input(scenario));
        let errors: Vec<Option<Error>> = sim_inputs.iter().map(|sim_input| sim_input.as_ref().err().cloned()).collect();
        let runnable =
            scenarios.into_iter().zip(sim_inputs).filter_map(|(scenario, sim_input)| Some((scenario, sim_input.ok()?)));
        let mut kept = self.simulate_all(runnable.collect(), keep)?.into_iter();
        Ok(errors
            .into_iter()
            .filter_map(|error| error.map(Err).or_else(|| Some(Ok((Vec::new(), kept.next()?)))))
            .collect())
    }

    /// The scan of prices takes many more runs, so that a study must ask for it.
    fn point_result(&self, run: &Run, with_price_response: bool) -> Result<RunResult> {
        let mut result = self.result(run);
        if with_price_response {
            self.add_price_response(run, &mut result)?;
        }
        Ok(result)
    }

    fn confirm(&self, study: &Study, point: &Point) -> Result<Best> {
        let run = self.run_alone(&on_fresh_seeds(&study.scenario_with(&point.set)?)?)?;
        let result = self.point_result(&run, study.needs_price_response())?;
        let confirmed = study.goal.is_met(&result, &json!(result)) && (!study.equal_service || result.is_adequate());
        Ok(Best { set: point.set.clone(), confirmed, result })
    }

    fn add_sensitivity(&self, study: &Study, result: &mut StudyResult) -> Result<()> {
        if study.sensitivity.is_empty() {
            return Ok(());
        }
        let outcomes = self.run_points(study.sensitivity_scenarios()?, study.equal_service, |run| {
            let mut samples = run.samples();
            samples.retain(|path, _| result.show.contains(path));
            let outcome = run.result();
            let json = json!(outcome);
            // A plain number, or true or false, is the same in every replication.
            for path in &result.show {
                if let Some(value) = shown_at(&json, path).filter(|_| !samples.contains_key(path)) {
                    samples.insert(path.clone(), vec![Sample::plain(value.mean); run.ledgers.len()]);
                }
            }
            (samples, outcome)
        })?;
        let runs: Vec<_> = outcomes.into_iter().map(|outcome| outcome.map(|(_, kept)| kept)).collect::<Result<_>>()?;
        let base = json!(runs[0].1);
        result.sensitivity_base = result.show.iter().map(|path| (path.clone(), shown_at(&base, path))).collect();
        for ((key, values), ends) in study.sensitivity.iter().zip(runs[1..].chunks(2)) {
            let [low, high] = [0, 1].map(|end| SensitivityEnd {
                value: typed(&values[end]),
                is_adequate: ends[end].1.is_adequate(),
                differences: differences(&runs[0].0, &ends[end].0),
            });
            result.sensitivity.push(Sensitivity { key: key.to_string(), low, high });
        }
        result.sensitivity.sort_descending(|sensitivity| sensitivity.width(&result.show[0]));
        Ok(())
    }
}

fn warnings(study: &Study, result: &StudyResult) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if let Some(best) = &result.best {
        let edges: Vec<String> = study
            .vary
            .iter()
            .filter_map(|(key, values)| {
                let chosen = best.set.iter().rfind(|change| change.key == *key)?;
                // Nothing lies beyond a discount of 100%, or a pool of one node.
                let beyond = Override::new(key.clone(), values::beyond_edge(&chosen.value, values)?);
                study.scenario_with(&[&best.set[..], &[beyond]].concat()).is_ok().then(|| format!("`{chosen}`"))
            })
            .collect();
        if !edges.is_empty() {
            let message = format!(
                "The best point lies on the edge of the range, at {}. A better one may lie beyond it; widen the range.",
                in_words(edges)
            );
            warnings.push(Warning::new(WarningKind::BestAtEdge, message));
        }
        if !best.confirmed {
            let message = "On fresh seeds the best point misses a requirement, so it passed by luck. Take a nearby point with more room, or raise `run.replications`.";
            warnings.push(Warning::new(WarningKind::NotConfirmed, message));
        } else if !best.result.is_adequate()
            || study.goal.objective().is_some_and(|figure| fails_within_reach_of(figure, &best.result))
        {
            let message = "At the best point a tenant's target is missed or a queue grows, and a fleet that is too small always looks cheap. Require `targets_met`.";
            warnings.push(Warning::new(WarningKind::BestMissesTargets, message));
        }
    } else if study.goal.objective().is_some() {
        warnings.push(Warning::new(
            WarningKind::OutOfReach,
            "No point both meets the requirements and has the goal's figure. Widen the range, or loosen them.",
        ));
    }
    let errors: Vec<&String> = result.points.iter().filter_map(|point| point.error.as_ref()).collect();
    if let Some(first) = errors.first() {
        warnings.push(Warning::new(
            WarningKind::PointsNotRun,
            format!("{} of the {} points have no result. For the first, {first}.", errors.len(), result.points.len()),
        ));
    }
    let results = || result.points.iter().filter_map(|point| point.result.as_ref());
    for (warning_kind, problem) in [
        (WarningKind::GrowingQueue, "A queue keeps growing"),
        (WarningKind::ShortWarmup, "The warm-up is too short"),
        (WarningKind::FewReplications, "There are too few runs for a range"),
        (WarningKind::CustomPlacement, "A program's own policy placed the work"),
        (WarningKind::CustomOrder, "A program's own policy ordered the queue"),
    ] {
        let count =
            results().filter(|result| result.warnings.iter().any(|warning| warning.kind == warning_kind)).count();
        warnings.extend((count > 0).then(|| {
            Warning::new(warning_kind, format!("{problem} at {count} of the {} points.", result.points.len()))
        }));
    }
    warnings.extend(super::warnings::assumed_behaviour(results().flat_map(|result| result.assumed_behaviour.keys())));
    let has_market = |pool: &Pool| pool.price_per_card_hour.is_none() || pool.market_price_per_card_hour.is_some();
    if (study.searches("price_per_card_hour") || study.searches("price_per_slice_hour"))
        && !results().all(|result| result.scenario.pools.values().all(has_market))
    {
        warnings.push(super::warnings::no_market_price());
    }
    let strained =
        result.sensitivity.iter().filter(|sensitivity| !(sensitivity.low.is_adequate && sensitivity.high.is_adequate));
    let strained: Vec<&String> = strained.map(|sensitivity| &sensitivity.key).collect();
    if !strained.is_empty() {
        warnings.push(Warning::new(
            WarningKind::UnequalService,
            format!(
                "A target is missed at the low or the high value of {}, so the price there is for a worse service.",
                listed(strained)
            ),
        ));
    }
    warnings
}
