//! In what share of the replications the targets hold, where a target in the mean says nothing of a bad month.

use super::Run;
use super::growing_queue::has_growing_queue;
use super::targets::holds;
use crate::analysis::figures::Figures;
use crate::analysis::{Estimate, Sample};

/// By tenant, and then by replication: whether the tenant got all that it was promised.
pub(in crate::analysis) struct Futures(Vec<Vec<bool>>);

impl Futures {
    /// `figures` have their targets.
    pub(in crate::analysis) fn of(run: &Run, figures: &Figures) -> Self {
        let samples = run.samples();
        let of_tenants = figures.tenants.iter().enumerate().map(|(index, (name, tenant))| {
            let may_grow = !run.sim_input.tenants[index].is_played_once();
            let mut is_met: Vec<bool> =
                run.ledgers.chunks(1).map(|ledger| !(may_grow && has_growing_queue(ledger, index))).collect();
            for (key, target) in &tenant.targets {
                for (is_met, sample) in is_met.iter_mut().zip(&samples[&format!("tenants.{name}.{key}")]) {
                    *is_met &= sample.value().is_none_or(|value| holds(key, value, target.limit));
                }
            }
            is_met
        });
        Self(of_tenants.collect())
    }

    fn all_met(&self) -> impl Iterator<Item = bool> {
        (0..self.0[0].len()).map(|replication| self.0.iter().all(|tenant| tenant[replication]))
    }

    pub(in crate::analysis) fn share_met(&self) -> Option<Estimate> {
        let samples: Vec<Sample> = self.all_met().map(|is_met| Sample::plain(is_met.into())).collect();
        Some(Estimate::of(&samples)?.as_probability(samples.len()))
    }

    /// Adds the share that is met to `figures`, and says whether a new replication has a chance of `wanted` or more of
    /// meeting every target. If not, each tenant that was ever let down has missed its targets.
    pub(super) fn judge(&self, wanted: f64, figures: &mut Figures) -> bool {
        figures.futures_met = Some(self.share_met());
        // A new replication is as likely as any of these to be the worst, so it counts as one that fails.
        let chance = self.all_met().filter(|&is_met| is_met).count() as f64 / (self.0[0].len() + 1) as f64;
        let is_enough = chance >= wanted - 1e-9;
        for (tenant, is_met) in figures.tenants.values_mut().zip(&self.0) {
            tenant.targets_met =
                tenant.targets_met.map(|in_the_mean| in_the_mean && (is_enough || !is_met.contains(&false)));
        }
        is_enough
    }
}
