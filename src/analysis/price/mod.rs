//! The rate card that earns most and meets every target: list prices and discounts, searched together.

mod climb;
mod levers;
mod margins;
mod rate_card;
mod request;
mod result;
mod trials;

use std::sync::Arc;

pub(crate) use margins::MUCH_OF_REVENUE;
pub use request::PriceSearch;
pub use result::{ElasticityCheck, PriceResult, PriceSetting, RateCardRow, SettingPoint, TariffGain};

use super::run::{VERSION, on_fresh_seeds};
use super::{Best, Run, Runner, Study, Warning, WarningKind};
use crate::error::{Error, Result};
use crate::scenario::{FORMAT, Override, Scenario};
use crate::text::listed;
use levers::Lever;
use trials::{Trial, Trials};

/// How many times the search backs away from a target that fresh seeds miss.
const MAX_RETREATS: usize = 2;
/// Each retreat leaves at least this much more room under the targets, as the logarithm of a factor.
const LEAST_RETREAT: f64 = 0.15;
const ELASTICITY_FACTORS: [f64; 2] = [0.5, 1.5];
const MAX_ELASTICITY: f64 = 10.0;

/// The winner of the search, and its run on seeds that had no part in choosing it.
struct Winner {
    in_search: Arc<Trial>,
    set: Vec<Override>,
    /// Today's scenario, on the fresh seeds.
    reseeded: Scenario,
    run: Run,
    on_fresh_seeds: Trial,
}

impl Runner {
    /// Finds the list prices and discounts with the most NPV, or the most profit where no hardware is bought, that meet
    /// every target.
    pub fn price(&self, search: &PriceSearch) -> Result<PriceResult> {
        let scenario = &search.scenario;
        let unstarted = self.unstarted(scenario)?;
        let levers = levers::levers(search, &unstarted.sim_input)?;
        check(search, &levers)?;
        let searching = self.for_search();
        let mut trials = Trials::new(&searching, search, &levers, unstarted.planning_period());
        let winner = self.winner(&mut trials)?;
        let current = self.run_alone(winner.as_ref().map_or(scenario, |winner| &winner.reseeded))?;
        let mut result = PriceResult {
            format: FORMAT,
            version: VERSION,
            objective: trials.period.surplus_path(),
            best: None,
            current: self.result(&current),
            gain: None,
            rate_card: Vec::new(),
            settings: Vec::new(),
            tariffs: Default::default(),
            elasticities: Vec::new(),
            cards_tried: 0,
            warnings: Vec::new(),
        };
        if let Some(winner) = winner {
            let today = Trial::of(search, trials.period, Vec::new(), Vec::new(), &current);
            result.gain = today.and_then(|today| winner.on_fresh_seeds.gain_over(&today));
            result.rate_card = rate_card::rate_card(&winner.run);
            result.settings = trials.settings(&winner.in_search)?;
            result.tariffs = trials.tariff_gains(&winner.in_search)?;
            result.elasticities = self.elasticity_checks(&trials, &winner)?;
            let confirmed = winner.on_fresh_seeds.is_met();
            result.best = Some(Best { set: winner.set, confirmed, result: self.result(&winner.run) });
        }
        result.cards_tried = trials.cards_tried();
        result.warnings = warnings(&levers, &result);
        Ok(result)
    }

    /// The best card often lies right against a target, where fresh seeds miss it half the time. The search then goes on
    /// with more room, and its next winner is confirmed on other seeds again.
    fn winner(&self, trials: &mut Trials<'_>) -> Result<Option<Winner>> {
        let Some(mut best) = trials.find_best()?.filter(|best| best.is_met()) else { return Ok(None) };
        best = trials.without_idle_tariffs(best)?;
        let best_met = trials.best_further_off(&best)?;
        if climb::has_gained(&best, &best_met) {
            best = trials.climb(best_met, &climb::FINE_STEPS[1..])?;
        }
        let mut winner = self.confirm_card(trials, best, &trials.search.scenario)?;
        for _ in 0..MAX_RETREATS {
            if winner.on_fresh_seeds.is_met() || trials.search.sizes_fleet {
                break;
            }
            let luck = winner.on_fresh_seeds.shortfall - winner.in_search.shortfall;
            trials.required_room = luck.max(trials.required_room) + LEAST_RETREAT;
            let safer = trials.climb(Arc::clone(&winner.in_search), &climb::FINE_STEPS[1..])?;
            if !safer.is_met() || Arc::ptr_eq(&safer, &winner.in_search) {
                break;
            }
            winner = self.confirm_card(trials, safer, &winner.reseeded)?;
        }
        Ok(Some(winner))
    }

    /// Runs a card on the seeds that follow those of `last_seeded`.
    fn confirm_card(&self, trials: &Trials<'_>, in_search: Arc<Trial>, last_seeded: &Scenario) -> Result<Winner> {
        let set = [trials.overrides(&in_search.card), in_search.fleet.clone()].concat();
        let reseeded = on_fresh_seeds(last_seeded)?;
        let (run, on_fresh_seeds) = self.run_card(trials, &reseeded.with(&set)?)?;
        Ok(Winner { in_search, set, reseeded, run, on_fresh_seeds })
    }

    fn run_card(&self, trials: &Trials<'_>, scenario: &Scenario) -> Result<(Run, Trial)> {
        let run = self.run_alone(scenario)?;
        let trial = Trial::of(trials.search, trials.period, Vec::new(), Vec::new(), &run);
        Ok((run, trial.expect("every pool that is sold has a lever, and so a price")))
    }

    fn elasticity_checks(&self, trials: &Trials<'_>, winner: &Winner) -> Result<Vec<ElasticityCheck>> {
        let elastic: Vec<_> = winner.reseeded.tenants().filter(|entry| entry.elasticity() > 0.0).collect();
        let mut checks = Vec::new();
        for factor in ELASTICITY_FACTORS.into_iter().filter(|_| !elastic.is_empty()) {
            let changes = elastic.iter().map(|entry| {
                Override::new(
                    entry.key().and("response").and("elasticity"),
                    (entry.elasticity() * factor).min(MAX_ELASTICITY),
                )
            });
            let today = winner.reseeded.with(&changes.collect::<Vec<_>>())?;
            let both = self
                .run_card(trials, &today.with(&winner.set)?)
                .and_then(|best| Ok((best.1, self.run_card(trials, &today)?.1)));
            // Demand that passes a limit on work loses this check, and not the whole answer.
            let Ok((best, today)) = self.unless_stopped(both)? else { continue };
            checks.extend(best.gain_over(&today).map(|gain| {
                let loses = gain.is_real && gain.estimate.mean < 0.0 && today.is_met();
                ElasticityCheck { factor, gain, is_adequate: best.is_met(), survives: best.is_met() && !loses }
            }));
        }
        Ok(checks)
    }
}

/// Refuses, before anything is run, a search that could have no answer.
fn check(search: &PriceSearch, levers: &[Lever]) -> Result<()> {
    let scenario = &search.scenario;
    let has_upper_limits = levers.iter().all(|lever| lever.is_discount || lever.is_limited[1]);
    if levers.is_empty() {
        let error =
            Error::new("no tenant pays, so there is no price to search").help("remove `billed = false` from one");
        return Err(scenario.document.locate(error));
    } else if !scenario.answers_price() && !has_upper_limits {
        let error = Error::new("no demand here responds to prices, so the highest price would always be best").help(
            "give a pool a `market_price_per_card_hour`, or a tenant response = { elasticity = 1.2, reference_price_per_card_hour = 2.95 }",
        );
        return Err(scenario.document.locate(error));
    } else if search.sizes_fleet {
        super::size::require_target(scenario)?;
    }
    let study = search.requirements.iter().fold(Study::of(scenario.clone()), |study, limit| study.show(&limit.figure));
    study.check_figures(std::slice::from_ref(scenario))
}

fn warnings(levers: &[Lever], result: &PriceResult) -> Vec<Warning> {
    let Some(best) = &result.best else {
        let message = "No rate card that was tried meets every target and requirement. Widen the limits, or let --size choose the fleet.";
        return vec![Warning::new(WarningKind::OutOfReach, message)];
    };
    let mut warnings = Vec::new();
    let is_at_edge = |(lever, setting): &(&Lever, &PriceSetting)| {
        let ends = [lever.least, lever.most].into_iter().zip(lever.is_limited);
        !lever.is_discount && ends.into_iter().any(|(end, is_limited)| !is_limited && setting.best == end)
    };
    let at_edges: Vec<&String> =
        levers.iter().zip(&result.settings).filter(is_at_edge).map(|(_, setting)| &setting.key).collect();
    if !at_edges.is_empty() {
        let message = format!(
            "The search stopped at 20 times today's price, or a twentieth of it, for {}. Demand with an elasticity of 1 or less, and no competitor, pays any price. Give a market price, or a --limit.",
            listed(at_edges)
        );
        warnings.push(Warning::new(WarningKind::BestAtEdge, message));
    }
    if !best.confirmed {
        let message = "On fresh seeds the best rate card misses a target, so it passed by luck. Raise `run.replications`, or add a node.";
        warnings.push(Warning::new(WarningKind::NotConfirmed, message));
    }
    warnings
}
