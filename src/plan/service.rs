//! Services compiled: their load, and the replicas that it calls for.

use super::routes::Builder;
use super::{Customer, Pattern};
use crate::error::Result;
use crate::scenario::ServiceTenant;
use crate::units::{Distribution, Micros};

#[derive(Debug)]
pub(crate) struct Service {
    pub(crate) request: usize,
    pub(crate) load_per_s: f64,
    pub(crate) spikes: Option<Spikes>,
    /// At speed 1.
    pub(crate) replica_per_s: f64,
    /// The load for which the autoscaler wants one replica.
    pub(crate) load_per_replica: f64,
    pub(crate) min_replicas: u64,
    pub(crate) max_replicas: u64,
    pub(crate) cold_start: Micros,
    pub(crate) scale_down_after: Micros,
}

#[derive(Debug)]
pub(crate) struct Spikes {
    pub(crate) per_hour: f64,
    pub(crate) factor: Distribution,
    pub(crate) duration_s: Distribution,
}

impl Service {
    /// What one customer wants, when the whole tenant meets this load.
    pub(crate) fn replicas_for(&self, customer: &Customer, load_per_s: f64) -> u64 {
        // Rounding in the load must not cost a replica.
        let needed = (load_per_s * customer.share / self.load_per_replica * (1.0 - 1e-7)).ceil() as u64;
        needed.min(customer.part_of(self.max_replicas)).max(customer.part_of(self.min_replicas))
    }
}

impl Service {
    /// The events that one customer brings about in so many hours, and the key that brings most.
    pub(super) fn events(&self, run_h: f64) -> (&'static str, f64) {
        ("spikes", self.spikes.as_ref().map_or(0.0, |it| it.per_hour * run_h))
    }

    pub(super) fn settling_time(&self, quantile: f64) -> Micros {
        let spike = self.spikes.as_ref().map_or(0, |spikes| crate::units::micros(spikes.duration_s.quantile(quantile)));
        self.cold_start + self.scale_down_after + spike
    }
}

impl Builder<'_> {
    pub(super) fn service(&mut self, tenant: &ServiceTenant, pattern: &mut Pattern) -> Result<Service> {
        let volume = pattern.volume;
        let fixed = tenant.replicas.map(|replicas| (f64::from(replicas) * volume).round() as u32);
        let request = self
            .fitting_request(&self.slice(), tenant.count)
            .map_err(|error| error.at(self.entry.key().and("count")))?;
        let replica_per_s = tenant.replica_capacity.map_or(0.0, |it| it.per_second());
        Ok(Service {
            request,
            load_per_s: tenant.load.map_or(0.0, |it| it.per_second()),
            spikes: tenant.spikes.as_ref().map(|spikes| Spikes {
                per_hour: spikes.arrivals.per_hour(),
                factor: spikes.factor.distribution.clone(),
                duration_s: spikes.duration.distribution.clone(),
            }),
            replica_per_s,
            load_per_replica: replica_per_s * self.plan.requests[request].routes[0].speed * tenant.target_utilization.0,
            min_replicas: fixed.or(tenant.min_replicas).unwrap_or(0).into(),
            max_replicas: fixed.or(tenant.max_replicas).unwrap_or(u32::MAX).into(),
            cold_start: tenant.cold_start.0,
            scale_down_after: tenant.scale_down_after.0,
        })
    }
}
