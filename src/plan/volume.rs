//! What can be known of a plan's demand without simulating: its load and its size.

use super::{Customer, Jobs, Plan, Service, Source, Tenant, Unit, Work};
use crate::error::{Key, Result};
use crate::scenario::Scenario;
use crate::text::grouped;
use crate::units::{FOREVER, HOUR, MONTH, Micros, SECOND, cards, hours};

/// Jobs, failures and other events, expected over all replications.
pub(super) const MOST_EVENTS: f64 = 1e10;
const MOST_REPLICAS: u64 = 10_000_000;
/// A bill is kept for each customer and each month of each replication.
pub(super) const MOST_BILLS: u64 = 5_000_000;

/// Each hour that overlaps `from..to`, with the share of it that does.
pub(super) fn hours_in(from: Micros, to: Micros) -> impl Iterator<Item = (i64, f64)> {
    let overlap = move |hour: i64| (hour, hours(to.min((hour + 1) * HOUR) - from.max(hour * HOUR)));
    (from.div_euclid(HOUR)..=(to - 1).div_euclid(HOUR)).map(overlap)
}

impl Tenant {
    /// The jobs expected to arrive in `from..to`.
    pub(super) fn jobs_between(&self, jobs: &Jobs, from: Micros, to: Micros) -> f64 {
        match &jobs.source {
            Source::Trace(replay) => {
                replay.expected(from, to).map(|(_, times)| times).sum::<f64>() * self.pattern.volume
            }
            Source::Poisson { per_hour, mean_fan_out, .. } => {
                per_hour * mean_fan_out * self.pattern.mean_between(from, to) * hours(to - from)
            }
        }
    }

    fn replicas_in(&self, service: &Service, customers: &[Customer], hour: i64) -> u64 {
        let load_per_s = service.load_per_s * self.pattern.expected(hour);
        customers[self.custom.customers.clone()].iter().map(|customer| service.replicas_for(customer, load_per_s)).sum()
    }
}

/// Fills in how much of each request, and of each piece, the window is expected to hold.
pub(super) fn forecast_requests(plan: &mut Plan) {
    let window_h = hours(plan.horizon);
    for tenant in &plan.tenants {
        let mut add = |request: usize, starts: f64, held_h: f64| {
            plan.requests[request].starts_per_hour += starts / window_h;
            plan.requests[request].mean_held += held_h / window_h;
        };
        match &tenant.work {
            Work::Service(service) => {
                let wanted = |hour| tenant.replicas_in(service, &plan.customers, hour) as f64;
                for (hour, share) in hours_in(0, plan.horizon) {
                    add(
                        service.request,
                        if hour == 0 { wanted(0) } else { (wanted(hour) - wanted(hour - 1)).max(0.0) },
                        share * wanted(hour),
                    );
                }
            }
            Work::Jobs(Jobs { source: Source::Trace(replay), time_limit, .. }) => {
                for (row, times) in replay.expected(0, plan.horizon) {
                    let held_h = hours(row.duration.min(row.time_limit.unwrap_or(*time_limit)));
                    add(replay.request(row), times * tenant.pattern.volume, times * tenant.pattern.volume * held_h);
                }
            }
            Work::Jobs(jobs @ Jobs { source: Source::Poisson { sizes, .. }, .. }) => {
                let arrivals = tenant.jobs_between(jobs, 0, plan.horizon);
                for size in sizes {
                    let is_limited = jobs.time_limit < FOREVER;
                    let kept =
                        if is_limited { size.duration_s.settled_share((jobs.time_limit / SECOND) as f64) } else { 1.0 };
                    let mean_s = size.duration_s.mean() * kept;
                    add(size.request, arrivals * size.probability, arrivals * size.probability * mean_s / 3600.0);
                }
            }
        }
    }
    for request in &plan.requests {
        for route in request.regular_routes() {
            let shape = route.shape;
            for (piece, times) in
                [(shape.piece, shape.repeats)].into_iter().chain(shape.remainder.map(|piece| (piece, 1)))
            {
                let piece = &mut plan.pools[route.pool].hardware.pieces[piece];
                let share = f64::from(times) / request.regular_routes().count() as f64;
                piece.mean_held += request.mean_held * share;
                piece.starts_per_hour += request.starts_per_hour * share;
            }
        }
    }
}

impl Plan {
    /// The cards that `request` would hold on average if its first pool never said no.
    pub(crate) fn offered_cards(&self, request: usize) -> f64 {
        let request = &self.requests[request];
        request.routes.first().map_or(0.0, |route| match self.tenants[request.tenant].work {
            Work::Jobs(_) => request.mean_held * cards(route.shape.compute) / route.speed,
            Work::Service(_) => request.mean_held * cards(route.shape.compute),
        })
    }

    /// The same in cards of memory.
    pub(crate) fn offered_memory_cards(&self, request: usize) -> f64 {
        let shape = self.requests[request].routes.first().map(|route| route.shape);
        shape.map_or(0.0, |shape| self.offered_cards(request) * shape.memory as f64 / shape.compute as f64)
    }

    /// The events expected in one replication, by the key that brings them about.
    fn events(&self, scenario: &Scenario) -> Vec<(Key, f64)> {
        let run_h = hours(self.warmup + self.horizon);
        let mut events = vec![(Key::of(&["run", "horizon"]), run_h * self.customers.len() as f64)];
        for pool in &self.pools {
            let (key, nodes) = (Key::of(&["pools", &pool.name]), f64::from(pool.owned_nodes()));
            events.push((key.and("nodes"), nodes));
            let Some(outages) = &pool.outages else { continue };
            for fault in &outages.faults {
                let (table, each) = match fault.unit {
                    Unit::Node => (key.and("failures"), 1),
                    Unit::Card => (key.and("failures").and("card"), 1),
                    Unit::Rack(size) => (key.and("failures").and("rack"), size.min(pool.owned_nodes())),
                };
                let cycles = 1.0 + run_h * 3600.0 / fault.cycle_s();
                events.push((table.and("mtbf"), f64::from(fault.count) * f64::from(each) * cycles));
            }
            events
                .extend(outages.replay.as_ref().map(|it| (key.and("failures").and("trace"), it.rows().count() as f64)));
            events.extend(
                outages.maintenance.map(|it| (key.and("maintenance").and("every"), nodes * run_h / hours(it.every))),
            );
        }
        for (tenant, entry) in self.tenants.iter().zip(scenario.tenants()) {
            events.push(match &tenant.work {
                Work::Jobs(jobs) => {
                    let key = match &jobs.source {
                        Source::Trace(replay) if replay.scale > 1.0 => "scale",
                        Source::Trace(_) => "trace",
                        Source::Poisson { fan_out, .. } if fan_out.mean() > 1e6 => "fan_out",
                        Source::Poisson { .. } if tenant.pattern.expected(self.horizon / HOUR) > 1e3 => "growth",
                        Source::Poisson { .. } => "arrivals",
                    };
                    (entry.key().and(key), tenant.jobs_between(jobs, -self.warmup, self.horizon))
                }
                Work::Service(service) => {
                    let (key, events) = service.events(run_h);
                    (entry.key().and(key), events)
                }
            });
        }
        events
    }

    /// The most replications that stay within the limit on work.
    pub(crate) fn most_replications(&self, scenario: &Scenario) -> u32 {
        let events: f64 = self.events(scenario).iter().map(|(_, events)| events).sum();
        ((MOST_EVENTS / events) as u32).min((MOST_BILLS / self.bills()) as u32)
    }

    fn bills(&self) -> u64 {
        self.customers.len() as u64 + (self.horizon / MONTH) as u64 + 1
    }

    /// Refuses a run that is past a limit. Otherwise gives the events expected in one replication.
    pub(super) fn check_work(&self, scenario: &Scenario, replications: u32) -> Result<f64> {
        for (tenant, entry) in self.tenants.iter().zip(scenario.tenants()) {
            let Work::Service(service) = &tenant.work else { continue };
            if hours_in(-self.warmup, self.horizon)
                .any(|(hour, _)| tenant.replicas_in(service, &self.customers, hour) > MOST_REPLICAS)
            {
                let key = if service.min_replicas > MOST_REPLICAS { "replicas" } else { "load" };
                let error = entry.key().fault(key, "the service wants more than the limit of ten million replicas");
                return Err(error.help("check the units of `load` and `replica_capacity`"));
            }
        }
        let events = self.events(scenario);
        let total = events.iter().map(|(_, events)| events).sum::<f64>() * f64::from(replications);
        match events.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((key, _)) if total > MOST_EVENTS => {
                let cause = format!(
                    "{replications} replications would take about {} jobs and other events, over the limit of ten billion",
                    grouped(total)
                );
                Err(crate::Error::new(cause)
                    .at(key)
                    .help("check this value's unit, or lower run.horizon or run.replications"))
            }
            _ if self.bills() * u64::from(replications) > MOST_BILLS => {
                let cause = "replications times customers and months is past the limit of five million";
                let remedy = format!("use at most {}", MOST_BILLS / self.bills());
                Err(Key::of(&["run"]).fault("replications", cause).help(remedy))
            }
            _ => Ok(total / f64::from(replications)),
        }
    }
}
