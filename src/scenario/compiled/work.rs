//! How much work each tenant is expected to ask for in later years, and how much of it the fleet can do.
//!
//! Work is counted in cards at speed 1, so that pools of unlike cards can be added up.

use std::ops::Range;

use super::{SimInput, Work};
use crate::units::{Micros, cards, overlap};

/// One tenant's demand, apart from its answer to prices.
pub(crate) struct TenantWork<'a> {
    input: &'a SimInput,
    tenant: usize,
    /// For jobs: their work at a level of 1. For a service: the work of one replica.
    unit: f64,
}

impl TenantWork<'_> {
    /// The work in `span`, where the demand as written is multiplied by `level`.
    pub(crate) fn at(&self, level: f64, span: &Range<Micros>) -> f64 {
        let tenant = &self.input.tenants[self.tenant];
        let Work::Service(service) = &tenant.work else { return self.unit * level };
        let replicas =
            service.mean_replicas(service.load_per_s * tenant.pattern.scale * level, tenant.terms.customers.len());
        let in_term =
            tenant.block_term().map_or(1.0, |term| overlap(term, span) as f64 / (span.end - span.start) as f64);
        self.unit * replicas * in_term
    }
}

impl SimInput {
    /// By tenant.
    pub(crate) fn work(&self) -> Vec<TenantWork<'_>> {
        let of_tenant = |(index, tenant): (usize, &super::TenantInput)| {
            let each = self.originals_of(index).filter_map(|job_class| {
                let option = job_class.pool_options.first()?;
                Some(
                    cards(option.gang.compute)
                        * if tenant.jobs().is_some() { job_class.mean_held } else { option.speed },
                )
            });
            let pattern = &tenant.pattern;
            let in_window = (pattern.played_level(&(0..self.horizon)) * pattern.expected_volume).max(f64::MIN_POSITIVE);
            TenantWork {
                input: self,
                tenant: index,
                unit: each.sum::<f64>() / if tenant.jobs().is_some() { in_window } else { 1.0 },
            }
        };
        self.tenants.iter().enumerate().map(of_tenant).collect()
    }

    /// The cards of the job or the replica that a busy card belongs to, on average.
    pub(crate) fn mean_job_cards(&self) -> f64 {
        let sizes = self
            .job_classes
            .iter()
            .filter_map(|job_class| Some((job_class.mean_held, cards(job_class.pool_options.first()?.gang.compute))));
        let (squares, work) =
            sizes.fold((0.0, 0.0), |sums, (held, size)| (sums.0 + held * size * size, sums.1 + held * size));
        if work > 0.0 { squares / work } else { 1.0 }
    }

    /// By pool: the work that one card does, for the mix of work that can use it.
    pub(crate) fn pool_speeds(&self) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.pools.len()];
        for job_class in &self.job_classes {
            for option in job_class.regular_pool_options() {
                let work = job_class.mean_held * cards(option.gang.compute);
                sums[option.pool].0 += work;
                sums[option.pool].1 += work / option.speed;
            }
        }
        sums.into_iter().map(|(work, cards)| if work > 0.0 { work / cards } else { 1.0 }).collect()
    }
}
