//! What each of a tenant's customers expects to hold: its demand drawn with no fleet, no spot and no forecast error.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{DemandDraw, JobStream, NewJob, Outlook, Stream, Wants, choose, jobs_in_progress};
use crate::scenario::compiled::{Jobs, PoolOption, Service, SimInput, TenantInput, Work};
use crate::scenario::tariff::{Metering, OPENING_PRICES, Rates, Usage};
use crate::units::{Micros, Units, cards, hours};

/// The window is drawn again until this many changes have been seen, or this many windows.
const CHANGES: usize = 200_000;
const MAX_WINDOWS: u32 = 1000;

/// Which demand a forecast is of.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub(crate) enum Basis {
    AsWritten,
    /// Once it has answered the prices at the window's opening.
    AtOpeningPrices,
}

struct Forecast<'a> {
    input: &'a SimInput,
    tenant: usize,
    basis: Basis,
    metering: &'a Metering,
    rates: &'a Rates,
    /// Like the next, by customer from the tenant's first.
    pools: &'a [usize],
    usage: Vec<Usage>,
    changes: usize,
}

/// By customer, if each ran all its work in its one of `pools`. The forecast does not depend on the run's seed, so a
/// customer signs the same contract in every replication.
pub(crate) fn forecast(input: &SimInput, tenant: usize, basis: Basis, pools: &[usize], rates: &Rates) -> Vec<Usage> {
    let own = &input.tenants[tenant];
    let metering = &input.tariffs[own.terms.tariff];
    let usage = vec![Usage::default(); pools.len()];
    let mut forecast = Forecast { input, tenant, basis, metering, rates, pools, usage, changes: 0 };
    let max_volume = if basis == Basis::AsWritten { 1.0 } else { input.max_volume(tenant, 1.0) };
    for window in 0..MAX_WINDOWS {
        let stream = Stream::of_replication(0, window).named("expected").named(&own.name);
        let draw = DemandDraw { max_volume, ..DemandDraw::at_forecast(input, stream) };
        match &own.work {
            Work::Jobs(jobs) => forecast.jobs(jobs, draw),
            Work::Service(service) => forecast.service(service, draw),
        }
        forecast.changes += (hours(input.warmup + input.horizon) / 4.0) as usize + forecast.usage.len();
        if forecast.changes >= CHANGES || is_alike_in_every_window(own) {
            break;
        }
    }
    forecast.usage
}

/// Whether chance has no part in a tenant's demand, once drift and forecast error are left out.
fn is_alike_in_every_window(tenant: &TenantInput) -> bool {
    let is_steady =
        |service: &Service| service.spikes.is_none() && service.record.is_none() && service.traffic.is_none();
    tenant.service().is_some_and(is_steady) && tenant.pattern.swings.is_none()
}

impl<'a> Forecast<'a> {
    fn add(&mut self, customer: usize, level: Units, from: Micros, to: Micros) {
        self.changes += 1;
        self.usage[customer].add(level, from.max(0), to.min(self.input.horizon), self.metering, self.rates);
    }

    fn option_of(&self, customer: usize, job_class: usize) -> Option<&'a PoolOption> {
        let as_asked = &self.input.job_classes[self.input.job_classes[job_class].asked_as];
        as_asked.regular_pool_options().find(|option| option.pool == self.pools[customer])
    }

    fn service(&mut self, service: &Service, draw: DemandDraw) {
        let input = self.input;
        let prices = (self.basis == Basis::AtOpeningPrices).then_some(&OPENING_PRICES);
        for (index, customer) in input.tenants[self.tenant].terms.customers.clone().enumerate() {
            let size = self.option_of(index, service.job_class).map_or(0, |option| option.gang.billed());
            let mut now = -input.warmup;
            let mut wants = Wants::new(input, customer, service, draw);
            while now < input.horizon {
                let next = wants.advance(now, prices);
                self.add(index, wants.replicas * size, now, next);
                now = next;
            }
        }
    }

    /// The job with the delay that it chooses, unless it is not bought.
    fn chosen(&self, job: NewJob, now: Micros) -> Option<NewJob> {
        let shopping = self.input.tenants[self.tenant].terms.shopping.as_ref();
        let Some(shopping) = shopping.filter(|_| self.basis == Basis::AtOpeningPrices) else { return Some(job) };
        let outlook = Outlook { now, prices: &OPENING_PRICES, spot_history: None };
        choose(self.input, shopping, &job, outlook).on_tariff.map(|order| order.applied_to(job))
    }

    fn jobs(&mut self, jobs: &Jobs, draw: DemandDraw) {
        let input = self.input;
        let first = self.input.tenants[self.tenant].terms.customers.start;
        let mut demand = JobStream::new(input, self.tenant, jobs, draw);
        let in_progress = jobs_in_progress(input, self.tenant, draw).into_iter();
        let mut in_progress: Vec<NewJob> = in_progress.filter_map(|job| self.chosen(job, -input.warmup)).collect();
        // By customer: what it holds, and since when.
        let mut levels: Vec<(Units, Micros)> = vec![(0, 0); self.usage.len()];
        let mut ends: BinaryHeap<Reverse<(Micros, usize, Units)>> = BinaryHeap::new();
        loop {
            let now = if in_progress.is_empty() { demand.next_time().min(input.horizon) } else { -input.warmup };
            while let Some(&Reverse((end, customer, size))) = ends.peek().filter(|end| end.0.0 <= now) {
                let (level, since) = levels[customer];
                self.add(customer, level, since, end);
                levels[customer] = (level - size, end);
                ends.pop();
            }
            if now == input.horizon {
                break;
            }
            let job = in_progress.pop().or_else(|| self.next_submitted(&mut demand, now));
            let Some((job, option)) =
                job.and_then(|job| self.option_of(job.customer - first, job.job_class).map(|option| (job, option)))
            else {
                self.changes += 1;
                continue;
            };
            let customer = job.customer - first;
            let size = option.gang.billed();
            let length = option.length(job.work).min(job.time_limit);
            let (level, since) = levels[customer];
            self.add(customer, level, since, now);
            levels[customer] = (level + size, now);
            ends.push(Reverse((now + length, customer, size)));
            if (0..=input.horizon).contains(&(now + length)) {
                self.usage[customer].rounding_h += cards(size) * hours(self.metering.rounding(length));
            }
        }
        for (customer, (level, since)) in levels.into_iter().enumerate() {
            self.add(customer, level, since, input.horizon);
        }
    }

    /// The next job of `demand`, unless it is not bought or is put off.
    fn next_submitted(&self, demand: &mut JobStream<'_>, now: Micros) -> Option<NewJob> {
        let job = demand.take();
        if job.delay > 0 {
            return Some(job);
        }
        let job = self.chosen(job, now)?;
        if job.delay == 0 {
            return Some(job);
        }
        let start = now + job.delay;
        demand.put_off(job, start);
        None
    }
}
