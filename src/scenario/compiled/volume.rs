//! What can be known of a `SimInput`'s demand without simulating: its load and its size.

use super::{Customer, FailureDomain, JobSource, Jobs, PoolOption, Service, SimInput, TenantInput, Work};
use crate::error::{Key, Result};
use crate::scenario::Scenario;
use crate::text::grouped;
use crate::units::{FOREVER, HOUR, MONTH, Micros, SECOND, cards, hours};

/// Jobs, failures and other events, expected over all replications.
pub(super) const MAX_EVENTS: f64 = 1e10;
const MAX_REPLICAS: u64 = 10_000_000;
/// A bill is kept for each customer and each month of each replication.
pub(super) const MAX_BILLS: u64 = 5_000_000;

/// Each hour that overlaps `from..to`, with the share of it that does.
pub(super) fn hours_in(from: Micros, to: Micros) -> impl Iterator<Item = (i64, f64)> {
    let overlap = move |hour: i64| (hour, hours(to.min((hour + 1) * HOUR) - from.max(hour * HOUR)));
    (from.div_euclid(HOUR)..=(to - 1).div_euclid(HOUR)).map(overlap)
}

impl TenantInput {
    /// The jobs expected to arrive in `from..to`.
    pub(super) fn jobs_between(&self, jobs: &Jobs, from: Micros, to: Micros) -> f64 {
        match &jobs.source {
            JobSource::Trace(replay) => {
                replay.expected(from, to).map(|(_, times)| times).sum::<f64>() * self.pattern.mean_between(from, to)
            }
            JobSource::Drawn { per_hour, mean_fan_out, .. } => {
                per_hour * mean_fan_out * self.pattern.mean_between(from, to) * hours(to - from)
            }
        }
    }

    fn replicas_in(&self, service: &Service, customers: &[Customer], hour: i64) -> u64 {
        if self.block_term().is_some_and(|term| !term.contains(&(hour.max(0) * HOUR))) {
            return 0;
        }
        let load_per_s = service.load_per_s * self.pattern.expected(hour);
        customers[self.terms.customers.clone()]
            .iter()
            .map(|customer| service.replicas_for(customer, load_per_s, self.pattern.expected_volume))
            .sum()
    }
}

/// Fills in how much of each job class the window is expected to hold.
pub(super) fn forecast_job_classes(input: &mut SimInput) {
    for job_class in &mut input.job_classes {
        job_class.starts_per_hour = 0.0;
        job_class.mean_held = 0.0;
    }
    let window_h = hours(input.horizon);
    for tenant in &input.tenants {
        let mut add = |job_class: usize, starts: f64, held_h: f64| {
            input.job_classes[job_class].starts_per_hour += starts / window_h;
            input.job_classes[job_class].mean_held += held_h / window_h;
        };
        match &tenant.work {
            Work::Service(service) => {
                let wanted = |hour| tenant.replicas_in(service, &input.customers, hour) as f64;
                for (hour, share) in hours_in(0, input.horizon) {
                    add(
                        service.job_class,
                        if hour == 0 { wanted(0) } else { (wanted(hour) - wanted(hour - 1)).max(0.0) },
                        share * wanted(hour),
                    );
                }
            }
            Work::Jobs(Jobs { source: JobSource::Trace(replay), time_limit, .. }) => {
                let factor = tenant.pattern.mean_between(0, input.horizon);
                for (row, times) in replay.expected(0, input.horizon) {
                    let held_h = hours(row.duration.min(row.time_limit.unwrap_or(*time_limit)));
                    add(replay.job_class(row), times * factor, times * factor * held_h);
                }
            }
            Work::Jobs(jobs @ Jobs { source: JobSource::Drawn { sizes, .. }, .. }) => {
                let arrivals = tenant.jobs_between(jobs, 0, input.horizon);
                for size in sizes {
                    let is_limited = jobs.time_limit < FOREVER;
                    let kept =
                        if is_limited { size.duration_s.settled_share((jobs.time_limit / SECOND) as f64) } else { 1.0 };
                    let mean_s = size.duration_s.mean() * kept;
                    add(size.job_class, arrivals * size.probability, arrivals * size.probability * mean_s / 3600.0);
                }
            }
        }
    }
}

/// Fills in the same for what those ask of each node.
pub(super) fn forecast_node_requests(input: &mut SimInput) {
    for job_class in &input.job_classes {
        for option in job_class.regular_pool_options() {
            let gang = option.gang;
            for (node_request, times) in [(gang.node_request, gang.repeats)]
                .into_iter()
                .chain(gang.remainder.map(|node_request| (node_request, 1)))
            {
                let node_request = &mut input.pools[option.pool].hardware.node_requests[node_request];
                let share = f64::from(times) / job_class.regular_pool_options().count() as f64;
                node_request.mean_held += job_class.mean_held * share;
                node_request.starts_per_hour += job_class.starts_per_hour * share;
            }
        }
    }
}

impl SimInput {
    /// The cards that a job class would hold on average if it were never refused, at the mean speed of its pools' cards.
    pub(crate) fn offered_cards(&self, job_class: usize) -> f64 {
        let job_class = &self.job_classes[job_class];
        let Some(first) = job_class.pool_options.first() else { return 0.0 };
        let open = job_class.pool_options.iter().find(|option| self.pools[option.pool].count_at(0).in_service > 0);
        let option = open.unwrap_or(first);
        // A service counts its replicas at the speed of its first pool.
        let speed_of_work = if self.tenants[job_class.tenant].jobs().is_some() { 1.0 } else { first.speed };
        let cards_of = |option: &PoolOption| cards(self.pools[option.pool].in_service_at(0));
        let all_cards: f64 = job_class.regular_pool_options().map(cards_of).sum();
        let capacity: f64 = job_class.regular_pool_options().map(|option| cards_of(option) * option.speed).sum();
        let speed = if all_cards > 0.0 { capacity / all_cards } else { option.speed };
        job_class.mean_held * cards(option.gang.compute) * speed_of_work / speed
    }

    /// The job class's mean load, in cards of memory.
    pub(crate) fn offered_memory_cards(&self, job_class: usize) -> f64 {
        let shape = self.job_classes[job_class].pool_options.first().map(|option| option.gang);
        shape.map_or(0.0, |gang| self.offered_cards(job_class) * gang.memory as f64 / gang.compute as f64)
    }

    /// The events expected in one replication, by the key that brings them about.
    fn events(&self, scenario: &Scenario) -> Vec<(Key, f64)> {
        let run_h = hours(self.warmup + self.horizon);
        let mut events = vec![(Key::of(&["run", "horizon"]), run_h * self.customers.len() as f64)];
        for pool in &self.pools {
            let key = Key::of(&["pools", &pool.name]);
            let nodes = f64::from(pool.places());
            events.push((key.and("nodes"), nodes));
            let Some(outages) = &pool.outages else { continue };
            for fault in &outages.faults {
                let (table, each) = match fault.unit {
                    FailureDomain::Node => (key.and("failures"), 1),
                    FailureDomain::Card => (key.and("failures").and("card"), 1),
                    FailureDomain::Rack(size) => (key.and("failures").and("rack"), size.min(pool.places())),
                };
                let cycles = 1.0 + run_h * 3600.0 / fault.cycle_s();
                events.push((table.and("mtbf"), f64::from(fault.count) * f64::from(each) * cycles));
            }
            events.extend(
                outages.replay.as_ref().map(|replay| (key.and("failures").and("trace"), replay.rows().count() as f64)),
            );
            events.extend(
                outages
                    .maintenance
                    .map(|schedule| (key.and("maintenance").and("every"), nodes * run_h / hours(schedule.every))),
            );
        }
        for (index, (tenant, entry)) in self.tenants.iter().zip(scenario.tenants()).enumerate() {
            events.push(match &tenant.work {
                Work::Jobs(jobs) => {
                    let key = match &jobs.source {
                        JobSource::Trace(replay) if replay.scale > 1.0 => "scale",
                        JobSource::Trace(_) => "trace",
                        JobSource::Drawn { fan_out, .. } if fan_out.mean() > 1e6 => "fan_out",
                        JobSource::Drawn { .. } if tenant.pattern.expected(self.horizon / HOUR) > 1e3 => "growth",
                        JobSource::Drawn { .. } => "arrivals",
                    };
                    let drawn_for_each_bought = (self.max_volume(index, 1.0) / tenant.pattern.expected_volume).max(1.0);
                    (
                        entry.key().and(key),
                        tenant.jobs_between(jobs, -self.warmup, self.horizon) * drawn_for_each_bought,
                    )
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
        ((MAX_EVENTS / events) as u32).min((MAX_BILLS / self.bills()) as u32)
    }

    fn bills(&self) -> u64 {
        self.customers.len() as u64 + (self.horizon / MONTH) as u64 + 1
    }

    /// Refuses a run that is past a limit. Otherwise gives the events expected in one replication.
    pub(super) fn check_work(&self, scenario: &Scenario, replications: u32) -> Result<f64> {
        for (tenant, entry) in self.tenants.iter().zip(scenario.tenants()) {
            let Work::Service(service) = &tenant.work else { continue };
            if hours_in(-self.warmup, self.horizon)
                .any(|(hour, _)| tenant.replicas_in(service, &self.customers, hour) > MAX_REPLICAS)
            {
                let key = if service.min_replicas > MAX_REPLICAS { "replicas" } else { "load" };
                let error = entry.key().fault(key, "the service wants more than the limit of ten million replicas");
                return Err(error.over_limit("check the units of `load` and `replica_capacity`"));
            }
        }
        let events = self.events(scenario);
        let total = events.iter().map(|(_, events)| events).sum::<f64>() * f64::from(replications);
        match events.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((key, _)) if total > MAX_EVENTS => {
                let cause = format!(
                    "{replications} replications would take about {} jobs and other events, over the limit of ten billion",
                    grouped(total)
                );
                Err(crate::Error::new(cause)
                    .at(key)
                    .over_limit("check this value's unit, or lower run.horizon or run.replications"))
            }
            _ if self.bills() * u64::from(replications) > MAX_BILLS => {
                let cause = "replications times customers and months is past the limit of five million";
                let remedy = format!("use at most {}", MAX_BILLS / self.bills());
                Err(Key::of(&["run"]).fault("replications", cause).over_limit(remedy))
            }
            _ => Ok(total / f64::from(replications)),
        }
    }
}
