//! What each of a tenant's customers expects to hold: its demand drawn with no fleet and no forecast error.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{DemandDraw, JobStream, Stream, Wants, jobs_in_progress};
use crate::plan::{Jobs, Plan, Request, Route, Service, Work};
use crate::tariff::{Metering, Rates, Usage};
use crate::units::{Micros, Units, cards, hours};

/// The window is drawn again until this many changes have been seen, or this many windows.
const CHANGES: usize = 200_000;
const MOST_WINDOWS: u32 = 1000;

struct Forecast<'a> {
    plan: &'a Plan,
    tenant: usize,
    metering: &'a Metering,
    rates: &'a Rates,
    /// By customer, from the tenant's first.
    usage: Vec<Usage>,
    changes: usize,
}

/// By customer. It does not depend on the run's seed, so a customer signs the same contract in every replication.
pub(crate) fn forecast(plan: &Plan, tenant: usize, rates: &Rates) -> Vec<Usage> {
    let own = &plan.tenants[tenant];
    let (metering, usage) = (&plan.tariffs[own.custom.tariff], vec![Usage::default(); own.custom.customers.len()]);
    let mut forecast = Forecast { plan, tenant, metering, rates, usage, changes: 0 };
    for window in 0..MOST_WINDOWS {
        let stream = Stream::of_replication(0, window).named("expected").named(&own.name);
        match &own.work {
            Work::Jobs(jobs) => forecast.jobs(jobs, stream),
            Work::Service(service) => forecast.service(service, stream),
        }
        forecast.changes += (hours(plan.warmup + plan.horizon) / 4.0) as usize + forecast.usage.len();
        if forecast.changes >= CHANGES {
            break;
        }
    }
    forecast.usage
}

/// Where a customer expects this work to run: in the pool of its reservation if it has one, and else the first.
pub(crate) fn expected_route<'a>(plan: &Plan, request: &'a Request) -> Option<&'a Route> {
    let contract = plan.tenants[request.tenant].custom.contract;
    request.regular_routes().find(|route| contract.is_none_or(|it| it.pool == route.pool))
}

impl Forecast<'_> {
    fn add(&mut self, customer: usize, level: Units, from: Micros, to: Micros) {
        self.changes += 1;
        self.usage[customer].add(level, from.max(0), to.min(self.plan.horizon), self.metering, self.rates);
    }

    fn service(&mut self, service: &Service, stream: Stream) {
        let plan = self.plan;
        let size = expected_route(plan, &plan.requests[service.request]).map_or(0, |route| route.shape.billed());
        for (index, customer) in plan.tenants[self.tenant].custom.customers.clone().enumerate() {
            let mut now = -plan.warmup;
            let mut wants = Wants::new(plan, customer, service, DemandDraw::at_forecast(plan, stream));
            while now < plan.horizon {
                let next = wants.advance(now);
                self.add(index, wants.replicas * size, now, next);
                now = next;
            }
        }
    }

    fn jobs(&mut self, jobs: &Jobs, stream: Stream) {
        let (plan, first) = (self.plan, self.plan.tenants[self.tenant].custom.customers.start);
        let draw = DemandDraw::at_forecast(plan, stream);
        let mut demand = JobStream::new(plan, self.tenant, jobs, draw);
        let mut in_progress = jobs_in_progress(plan, self.tenant, draw);
        // By customer: what it holds, and since when.
        let mut levels: Vec<(Units, Micros)> = vec![(0, 0); self.usage.len()];
        let mut ends: BinaryHeap<Reverse<(Micros, usize, Units)>> = BinaryHeap::new();
        loop {
            let now = if in_progress.is_empty() { demand.next_time().min(plan.horizon) } else { -plan.warmup };
            while let Some(&Reverse((end, customer, size))) = ends.peek().filter(|end| end.0.0 <= now) {
                let (level, since) = levels[customer];
                self.add(customer, level, since, end);
                levels[customer] = (level - size, end);
                ends.pop();
            }
            if now == plan.horizon {
                break;
            }
            let job = in_progress.pop().unwrap_or_else(|| demand.take());
            let Some(route) = expected_route(plan, &plan.requests[job.request]) else {
                self.changes += 1;
                continue;
            };
            let (customer, size) = (job.customer - first, route.shape.billed());
            let length = route.length(job.work).min(job.time_limit);
            let (level, since) = levels[customer];
            self.add(customer, level, since, now);
            levels[customer] = (level + size, now);
            ends.push(Reverse((now + length, customer, size)));
            if (0..=plan.horizon).contains(&(now + length)) {
                self.usage[customer].rounding_h += cards(size) * hours(self.metering.rounding(length));
            }
        }
        for (customer, (level, since)) in levels.into_iter().enumerate() {
            self.add(customer, level, since, plan.horizon);
        }
    }
}
