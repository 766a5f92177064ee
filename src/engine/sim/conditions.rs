//! What is settled about a replication before it begins: its random numbers, its level of demand and its warm-up.

use rand::Rng;

use crate::engine::demand::{DemandDraw, Stream, mean_drift};
use crate::scenario::compiled::{PoolInput, SimInput};
use crate::scenario::tariff::PriceLevel;
use crate::units::Micros;

#[derive(Clone)]
pub(super) struct Conditions {
    pub(super) stream: Stream,
    /// What forecast error multiplies all demand by.
    pub(super) demand_factor: f64,
    /// By tenant. Each is `demand_factor`, except in the stress run.
    pub(super) tenant_factors: Vec<f64>,
    /// What drift multiplies all demand by, on average over the window.
    pub(super) drift_factor: f64,
    /// Whether this is the [stress run](super::stress), in which hardware fails more than the scenario says.
    pub(super) is_stress_run: bool,
    pub(super) warmup: Micros,
    /// The seed of the market's path, and that path by billing month.
    pub(super) market_seed: u64,
    pub(super) price_levels: Vec<PriceLevel>,
    /// By tenant: the volume at which its jobs are drawn.
    pub(super) max_volumes: Vec<f64>,
}

impl Conditions {
    pub(super) fn of_replication(input: &SimInput, replication: u32) -> Self {
        let stream = Stream::of_replication(input.seed, replication);
        let mut conditions = Self::at_demand(input, stream, input.forecast.sample(&mut stream.named("forecast").at(0)));
        if input.tenants.iter().any(|tenant| tenant.pattern.drift.is_some()) {
            conditions.drift_factor = conditions.mean_drift(input);
        }
        conditions
    }

    /// Each tenant counts for the cards that it is expected to hold.
    fn mean_drift(&self, input: &SimInput) -> f64 {
        let mut cards = vec![0.0; input.tenants.len()];
        for (index, job_class) in input.job_classes.iter().enumerate() {
            cards[job_class.tenant] += input.offered_cards(index);
        }
        let drifted = input.tenants.iter().enumerate().map(|(index, tenant)| {
            cards[index] * mean_drift(&tenant.pattern, self.demand_of(input, index), input.horizon)
        });
        Some(drifted.sum::<f64>() / cards.iter().sum::<f64>()).filter(|factor| factor.is_finite()).unwrap_or(1.0)
    }

    pub(super) fn at_demand(input: &SimInput, stream: Stream, demand_factor: f64) -> Self {
        let market_seed = stream.named("market").at(0).next_u64();
        let price_levels: Vec<PriceLevel> =
            input.market.levels(market_seed).take((input.horizon / input.billing_month) as usize + 1).collect();
        let least_price_gap = price_levels.iter().map(|level| level.price_gap()).fold(1.0, f64::min);
        Self {
            market_seed,
            price_levels,
            max_volumes: (0..input.tenants.len()).map(|tenant| input.max_volume(tenant, least_price_gap)).collect(),
            stream,
            demand_factor,
            tenant_factors: vec![demand_factor; input.tenants.len()],
            drift_factor: 1.0,
            is_stress_run: false,
            warmup: input.first_warmup(demand_factor),
        }
    }

    /// From the start of the warm-up to the latest end of the follow-up.
    pub(super) fn span(&self, input: &SimInput) -> (Micros, Micros) {
        (-self.warmup, input.horizon + input.settling.max_follow_ups.iter().max().unwrap_or(&0))
    }

    pub(super) fn outage_stream(&self, pool: &PoolInput) -> Stream {
        self.stream.named("failures").named(&pool.name)
    }

    pub(super) fn demand_of(&self, input: &SimInput, tenant: usize) -> DemandDraw {
        let streams = self.stream.named("tenants");
        let stream = streams.named(&input.tenants[tenant].name);
        DemandDraw {
            stream,
            group_stream: input.tenants[tenant]
                .pattern
                .group
                .as_ref()
                .map_or(stream, |group| streams.named(&group.name)),
            // The stress run has its drift in its factors.
            drifts: !self.is_stress_run,
            factor: self.tenant_factors[tenant],
            max_volume: self.max_volumes[tenant],
            span: self.span(input),
        }
    }
}
