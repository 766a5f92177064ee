//! What each of a tenant's customers expects to hold: its demand drawn with no fleet and no forecast error.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{DemandDraw, JobStream, Stream, Wants, jobs_in_progress};
use crate::scenario::compiled::{JobClass, Jobs, PoolOption, Service, SimInput, Work};
use crate::scenario::tariff::{Metering, Rates, Usage};
use crate::units::{Micros, Units, cards, hours};

/// The window is drawn again until this many changes have been seen, or this many windows.
const CHANGES: usize = 200_000;
const MAX_WINDOWS: u32 = 1000;

struct Forecast<'a> {
    input: &'a SimInput,
    tenant: usize,
    metering: &'a Metering,
    rates: &'a Rates,
    /// By customer, from the tenant's first.
    usage: Vec<Usage>,
    changes: usize,
}

/// By customer. It does not depend on the run's seed, so a customer signs the same contract in every replication.
pub(crate) fn forecast(input: &SimInput, tenant: usize, rates: &Rates) -> Vec<Usage> {
    let own = &input.tenants[tenant];
    let metering = &input.tariffs[own.terms.tariff];
    let usage = vec![Usage::default(); own.terms.customers.len()];
    let mut forecast = Forecast { input, tenant, metering, rates, usage, changes: 0 };
    for window in 0..MAX_WINDOWS {
        let stream = Stream::of_replication(0, window).named("expected").named(&own.name);
        match &own.work {
            Work::Jobs(jobs) => forecast.jobs(jobs, stream),
            Work::Service(service) => forecast.service(service, stream),
        }
        forecast.changes += (hours(input.warmup + input.horizon) / 4.0) as usize + forecast.usage.len();
        if forecast.changes >= CHANGES {
            break;
        }
    }
    forecast.usage
}

/// Where a customer expects this work to run: in the pool of its reservation if it has one, and else the first.
pub(crate) fn expected_option<'a>(input: &SimInput, job_class: &'a JobClass) -> Option<&'a PoolOption> {
    let contract = input.tenants[job_class.tenant].terms.contract;
    job_class.regular_pool_options().find(|option| contract.is_none_or(|contract| contract.pool == option.pool))
}

impl Forecast<'_> {
    fn add(&mut self, customer: usize, level: Units, from: Micros, to: Micros) {
        self.changes += 1;
        self.usage[customer].add(level, from.max(0), to.min(self.input.horizon), self.metering, self.rates);
    }

    fn service(&mut self, service: &Service, stream: Stream) {
        let input = self.input;
        let size =
            expected_option(input, &input.job_classes[service.job_class]).map_or(0, |option| option.gang.billed());
        for (index, customer) in input.tenants[self.tenant].terms.customers.clone().enumerate() {
            let mut now = -input.warmup;
            let mut wants = Wants::new(input, customer, service, DemandDraw::at_forecast(input, stream));
            while now < input.horizon {
                let next = wants.advance(now);
                self.add(index, wants.replicas * size, now, next);
                now = next;
            }
        }
    }

    fn jobs(&mut self, jobs: &Jobs, stream: Stream) {
        let input = self.input;
        let first = self.input.tenants[self.tenant].terms.customers.start;
        let draw = DemandDraw::at_forecast(input, stream);
        let mut demand = JobStream::new(input, self.tenant, jobs, draw);
        let mut in_progress = jobs_in_progress(input, self.tenant, draw);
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
            let job = in_progress.pop().unwrap_or_else(|| demand.take());
            let Some(option) = expected_option(input, &input.job_classes[job.job_class]) else {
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
}
