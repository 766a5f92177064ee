//! What is settled about a replication before it begins: its random numbers, its level of demand and its warm-up.

use crate::demand::{DemandDraw, Stream};
use crate::plan::{Plan, PoolPlan};
use crate::units::Micros;

#[derive(Clone)]
pub(super) struct Conditions {
    pub(super) stream: Stream,
    /// What forecast error multiplies all demand by.
    pub(super) demand_factor: f64,
    /// By tenant. Each is `demand_factor`, except in the stress run.
    pub(super) tenant_factors: Vec<f64>,
    /// Whether this is the [stress run](super::stress), in which hardware fails more than the scenario says.
    pub(super) is_stress_run: bool,
    pub(super) warmup: Micros,
}

impl Conditions {
    pub(super) fn of_replication(plan: &Plan, replication: u32) -> Self {
        let stream = Stream::of_replication(plan.seed, replication);
        Self::at_demand(plan, stream, plan.forecast.sample(&mut stream.named("forecast").at(0)))
    }

    pub(super) fn at_demand(plan: &Plan, stream: Stream, demand_factor: f64) -> Self {
        Self {
            stream,
            demand_factor,
            tenant_factors: vec![demand_factor; plan.tenants.len()],
            is_stress_run: false,
            warmup: plan.first_warmup(demand_factor),
        }
    }

    /// From the start of the warm-up to the latest end of the follow-up.
    pub(super) fn span(&self, plan: &Plan) -> (Micros, Micros) {
        (-self.warmup, plan.horizon + plan.settling.max_follow_ups.iter().max().unwrap_or(&0))
    }

    pub(super) fn outage_stream(&self, pool: &PoolPlan) -> Stream {
        self.stream.named("failures").named(&pool.name)
    }

    pub(super) fn demand_of(&self, plan: &Plan, tenant: usize) -> DemandDraw {
        let stream = self.stream.named("tenants").named(&plan.tenants[tenant].name);
        DemandDraw { stream, factor: self.tenant_factors[tenant], span: self.span(plan) }
    }
}
