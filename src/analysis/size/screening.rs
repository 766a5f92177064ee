//! What a fleet's first few replications say of it, set run by run against a fleet that has had them all.
//!
//! That steers the search, and drops a fleet that clearly misses a target. No fleet is accepted on less than all the
//! replications.

use super::fleet::Fleet;
use super::search::Search;
use crate::analysis::figures::{TARGET_KEYS, service_samples};
use crate::analysis::run::targets::holds;
use crate::analysis::{Estimate, Run, RunResult};
use crate::engine::sim::Ledger;
use crate::error::Result;

const FIRST_FEW: u32 = 6;
/// A fleet is dropped if a target is missed by this many half-widths of its 95% interval. It is more than 1, since a
/// search looks many times.
const CLEAR_MISS: f64 = 1.25;
/// The search starts above the fleets that miss by this many. Starting low is cheaper, since a miss shows before all the
/// replications are run.
const LIKELY_MISS: f64 = 0.75;

/// An adequate fleet, with all of its replications.
#[derive(Clone)]
pub(super) struct Reference {
    pub(super) run: Run,
    pub(super) result: RunResult,
}

impl Reference {
    /// Whether `few`, had it all its replications, would miss a target by more than so many half-widths.
    fn shows_a_miss(&self, few: &Run, half_widths: f64) -> bool {
        let count = few.ledgers.len();
        let samples = |run: &Run, tenant: usize| {
            let first: Vec<&Ledger> = run.ledgers[..count].iter().collect();
            service_samples(&run.sim_input, &first, tenant)
        };
        // The replications that were run are known, so only the rest add to the error.
        let reach = half_widths * (1.0 - count as f64 / self.run.ledgers.len() as f64).sqrt();
        let mut with_targets =
            self.result.figures.tenants.values().enumerate().filter(|(_, tenant)| !tenant.targets.is_empty());
        with_targets.any(|(index, tenant)| {
            let mut paired = TARGET_KEYS.into_iter().zip(samples(&self.run, index)).zip(samples(few, index));
            paired.any(|((key, before), after)| {
                let missed = || {
                    let limit = tenant.targets.get(key)?.limit;
                    let change = Estimate::of_difference(&before, &after)?;
                    let expected = tenant.targeted(key)?.mean + change.mean;
                    Some([-reach, reach].iter().all(|reach| !holds(key, expected + reach * change.half_width(), limit)))
                };
                missed() == Some(true)
            })
        })
    }
}

impl Search<'_> {
    /// The numbers of replications at which a fleet is looked at before it has had them all.
    fn stages(&self) -> impl Iterator<Item = u32> + use<> {
        let all = self.scenario.file.run.replications;
        std::iter::successors(Some(FIRST_FEW.max(all / 16)), |count| Some(2 * count))
            .take_while(move |count| 2 * count <= all)
    }

    /// The adequate fleet that is nearest in size.
    fn reference(&self, fleet: &Fleet) -> Option<Reference> {
        let distance = |other: &&Fleet| {
            (0..fleet.nodes.len()).map(|pool| other.owned(pool).abs_diff(fleet.owned(pool))).sum::<u32>()
        };
        let nearest = self.adequate_fleets().min_by_key(distance);
        let own = nearest.map(|nearest| Reference { run: self.run(nearest), result: self.result(nearest).clone() });
        own.or_else(|| self.outside_reference.clone())
    }

    /// A fleet's first replications, going on from any that it has had. Nothing, if it cannot be run.
    pub(super) fn first_runs(&mut self, fleet: &Fleet, count: u32) -> Result<Option<Run>> {
        let known = self.begun.get(fleet).map(|run| run.ledgers.clone()).unwrap_or_default();
        if known.len() < count as usize {
            let Ok((mut scenario, sim_input)) = self.compile(fleet) else { return Ok(None) };
            scenario.file.run.replications = count;
            self.begun.insert(fleet.clone(), self.runner.simulate_after(&known, &scenario, sim_input)?);
        }
        Ok(self.begun.get(fleet).cloned())
    }

    /// The replications that showed a fleet to miss a target clearly, if some of them did.
    pub(super) fn clear_miss(&mut self, fleet: &Fleet) -> Result<Option<Run>> {
        let Some(reference) = self.reference(fleet) else { return Ok(None) };
        for count in self.stages() {
            match self.first_runs(fleet, count)? {
                Some(few) if !reference.shows_a_miss(&few, CLEAR_MISS) => {}
                missed => return Ok(missed),
            }
        }
        Ok(None)
    }

    /// Whether a fleet's first few replications leave it a chance. Nothing, if there is no such quick way to tell.
    pub(super) fn may_be_adequate(&mut self, fleet: &Fleet) -> Result<Option<bool>> {
        let Some((reference, count)) = self.reference(fleet).zip(self.stages().next()) else { return Ok(None) };
        let few = self.first_runs(fleet, count)?;
        Ok(Some(few.is_some_and(|few| !reference.shows_a_miss(&few, LIKELY_MISS) && !few.has_growing_queue())))
    }

    /// The fewest nodes of `pool` that have such a chance, above `too_few` and at most those of `fleet`.
    pub(super) fn fewest_with_a_chance(&mut self, fleet: &Fleet, pool: usize, mut too_few: u32) -> Result<Option<u32>> {
        let mut enough = fleet.nodes[pool];
        let mut step = self.first_step(fleet, pool, too_few);
        while enough - too_few > 1 {
            let nodes = enough - step.min((enough - too_few) / 2);
            match self.may_be_adequate(&fleet.with_nodes(pool, nodes))? {
                None => return Ok(None),
                Some(true) => (enough, step) = (nodes, step.saturating_mul(2)),
                Some(false) => (too_few, step) = (nodes, u32::MAX),
            }
        }
        Ok(Some(enough))
    }
}
