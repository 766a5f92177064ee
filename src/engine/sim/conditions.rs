//! What is settled about a replication before it begins: its random numbers, its level of demand and its warm-up.

use rand::Rng;

use super::future::FutureMonth;
use super::ledger::Seat;
use crate::engine::demand::{DemandDraw, Stream, mean_drift};
use crate::scenario::compiled::{PoolInput, SimInput};
use crate::scenario::tariff::MonthPrices;
use crate::units::{DAY, Micros};

#[derive(Clone)]
pub(super) struct Conditions {
    pub(super) stream: Stream,
    /// What forecast error multiplies all demand by.
    pub(super) demand_factor: f64,
    /// By tenant. Each is `demand_factor`, except in the stress run and in later windows.
    pub(super) tenant_factors: Vec<f64>,
    /// What drift multiplies all demand by, on average over the window.
    pub(super) drift_factor: f64,
    /// Whether this is the [stress run](super::stress), in which hardware fails more than the scenario says.
    pub(super) is_stress_run: bool,
    pub(super) warmup: Micros,
    pub(super) replication: u32,
    /// By billing month.
    pub(super) prices: Vec<MonthPrices>,
    /// For a later window: each customer as it stands by then. Otherwise all are there.
    pub(super) seats: Vec<Seat>,
    /// By tenant: the volume at which its jobs are drawn.
    pub(super) max_volumes: Vec<f64>,
}

impl Conditions {
    pub(super) fn of_replication(input: &SimInput, replication: u32) -> Self {
        let stream = Stream::of_replication(input.seed, replication);
        let demand_factor = input.forecast.sample(&mut stream.named("forecast").at(0));
        let mut conditions = Self { replication, ..Self::at_demand(input, stream, demand_factor) };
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
        let prices = Self::market(input, stream).take((input.horizon / input.billing_month) as usize + 1).collect();
        Self::at_prices(input, stream, demand_factor, prices)
    }

    /// The prices of each month from the opening, without end.
    pub(super) fn market(input: &SimInput, stream: Stream) -> impl Iterator<Item = MonthPrices> {
        input.market.levels(stream.named("market").at(0).next_u64())
    }

    /// Those of a later window of this replication, in which demand has come to `month`.
    pub(super) fn in_later_window(&self, later: &SimInput, month: &FutureMonth, seats: Vec<Seat>) -> Self {
        let stream = self.stream.named("later").named(&(later.elapsed / DAY).to_string());
        let tenant_factors: Vec<f64> = month.tenants.iter().map(|tenant| self.demand_factor * tenant.drift).collect();
        let conditions = Self::at_prices(later, stream, self.demand_factor, vec![month.prices.clone()]);
        Self { tenant_factors, seats, replication: self.replication, ..conditions }
    }

    /// The warm-up has the prices of the opening, and the follow-up those of the close.
    pub(super) fn prices_at(&self, input: &SimInput, time: Micros) -> &MonthPrices {
        &self.prices[((time.max(0) / input.billing_month) as usize).min(self.prices.len() - 1)]
    }

    fn at_prices(input: &SimInput, stream: Stream, demand_factor: f64, prices: Vec<MonthPrices>) -> Self {
        let least_price_gap = prices.iter().map(MonthPrices::least_price_gap).fold(1.0, f64::min);
        Self {
            replication: 0,
            prices,
            seats: Vec::new(),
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
            // The stress run and later windows have their drift in their factors.
            drifts: !self.is_stress_run && !input.is_later_window,
            factor: if input.tenants[tenant].block_term().is_some() { 1.0 } else { self.tenant_factors[tenant] },
            max_volume: self.max_volumes[tenant],
            span: self.span(input),
        }
    }
}
