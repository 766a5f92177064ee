//! Services: how many replicas each wants, and which requests those replicas serve.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use super::Sim;
use super::conditions::Conditions;
use super::events::{Event, EventKind};
use super::job_state::JobState;
use super::ledger::{RequestCounts, VolumeUse};
use super::meter::Gauge;
use super::tokens::TokenMeter;
use super::world::World;
use crate::engine::demand::{NewJob, Random, Wants};
use crate::engine::scheduler::{Job, JobId, State};
use crate::error::Result;
use crate::scenario::compiled::{PoolOption, Service, SimInput};
use crate::scenario::tariff::MonthPrices;
use crate::units::{CARD, FOREVER, Micros, SECOND};

/// Speeds are summed as whole numbers, in which this is 1, so that no rounding builds up.
const FULL_SPEED: f64 = (1_u64 << 40) as f64;

/// One customer's replicas.
pub(super) struct Autoscaler<'a> {
    service: &'a Service,
    pool_options: &'a [PoolOption],
    wants: Wants<'a>,
    /// The only tick of this autoscaler that is not stale.
    pub(super) awaits: Event,
    load_per_s: f64,
    /// Replicas that start at this instant, the run's first, are warm already.
    opening: Micros,
    wanted: u64,
    wanted_time: Gauge,
    /// One more than the fleet could ever run. Further jobs would only fill memory.
    max_jobs: u64,
    /// By the time that each is ready, latest first.
    replicas: BTreeSet<(Reverse<Micros>, JobId)>,
    /// The replicas that serve with their speeds, and the sum of those.
    serving: FxHashMap<JobId, u128>,
    all_speeds: u128,
    /// For each replica in a slower pool than its first, the part of a replica that it falls short by; and their sum.
    /// A model in a faster pool has a negative one.
    lags: BTreeMap<JobId, i128>,
    all_lags: i128,
    /// As its limits on replicas, the prices and its customer's leaving allow.
    least_replicas: u64,
    most_replicas: u64,
    /// What a faultless operator would have ready, and (time, replicas) of what it would be starting.
    ideal_ready: u64,
    ideal_starting: VecDeque<(Micros, u64)>,
    counts: RequestCounts,
    /// In requests, up to the last look in the window.
    volume: VolumeUse,
    looked_at: Micros,
    pub(super) tokens: Option<Box<TokenMeter<'a>>>,
    month_opened: RequestCounts,
    counted_to: Micros,
    /// The denied requests that have been held against the operator.
    resented: f64,
    random: Random,
    /// For its turn among the customers that ask for replicas at one instant.
    pub(super) turn_random: Random,
}

impl<'a> Autoscaler<'a> {
    pub(super) fn new(
        input: &'a SimInput,
        customer: usize,
        service: &'a Service,
        conditions: &Conditions,
        first_tick: Event,
    ) -> Self {
        let demand = conditions.demand_of(input, input.customers[customer].tenant);
        let pool_options = &input.job_classes[service.job_class].pool_options;
        let room = |option: &PoolOption| {
            let pool = &input.pools[option.pool];
            u64::from(if option.partition == option.pool { pool.hardware.nodes } else { pool.spare_nodes })
                * u64::from(pool.cards_per_node)
                * CARD
                / option.gang.compute
        };
        Self {
            service,
            pool_options,
            wants: Wants::new(input, customer, service, demand),
            awaits: first_tick,
            load_per_s: 0.0,
            opening: demand.span.0,
            wanted: 0,
            wanted_time: Gauge::default(),
            max_jobs: pool_options.iter().map(room).sum::<u64>() + 1,
            replicas: BTreeSet::new(),
            serving: FxHashMap::default(),
            all_speeds: 0,
            lags: BTreeMap::new(),
            all_lags: 0,
            least_replicas: 0,
            most_replicas: 0,
            volume: VolumeUse::default(),
            looked_at: 0,
            ideal_ready: 0,
            ideal_starting: VecDeque::new(),
            counts: RequestCounts::default(),
            tokens: TokenMeter::new(service, demand.span.0).map(Box::new),
            month_opened: RequestCounts::default(),
            counted_to: 0,
            resented: 0.0,
            random: demand.stream.at(0),
            turn_random: demand.stream.named("turns").at(input.customer_number(customer) as i64),
        }
    }

    /// Counts the requests up to `now`. It comes before every change of load or of capacity.
    pub(super) fn count_requests(&mut self, now: Micros) {
        if let Some(tokens) = &mut self.tokens {
            let replicas = self.all_speeds as f64 / FULL_SPEED;
            let ideal = self.pool_options[0].speed * self.ideal_ready as f64;
            self.counts =
                self.counts.plus(tokens.advance(self.wants.offers(), self.wants.playback, replicas, ideal, now), 1.0);
            return;
        } else if now <= self.counted_to {
            return;
        }
        let seconds = (now - std::mem::replace(&mut self.counted_to, now)) as f64 / SECOND as f64;
        let short = |replicas: f64| (self.load_per_s - replicas * self.service.replica_per_s).max(0.0);
        let unserved = short(self.all_speeds as f64 / FULL_SPEED);
        let own_lag = short(self.pool_options[0].speed * self.ideal_ready as f64);
        self.counts.offered += self.load_per_s * seconds;
        self.counts.unserved += unserved * seconds;
        self.counts.denied += (unserved - own_lag).max(0.0) * seconds;
    }

    /// The requests denied since this was last asked.
    pub(super) fn newly_denied(&mut self, now: Micros) -> f64 {
        self.count_requests(now);
        self.counts.denied - std::mem::replace(&mut self.resented, self.counts.denied)
    }

    /// The service's requests in the billing month that ends `now`.
    pub(super) fn close_month(&mut self, now: Micros) -> RequestCounts {
        self.count_requests(now);
        let before = std::mem::replace(&mut self.month_opened, self.counts);
        self.counts.plus(before, -1.0)
    }

    /// Counts the work that was written and bought up to `now`.
    fn count_volume(&mut self, now: Micros) {
        let since = std::mem::replace(&mut self.looked_at, now.max(0));
        self.volume.add(self.wants.written_load_per_s * (self.looked_at - since) as f64, self.wants.volume);
    }

    /// Works out what it wants, and gives the time at which that might next change. A customer who has left keeps only its
    /// `prepaid_replicas`.
    fn look(&mut self, prepaid_replicas: Option<u64>, prices: &MonthPrices, now: Micros) -> Micros {
        self.count_requests(now);
        self.count_volume(now);
        let next_change = self.wants.advance(now, Some(prices));
        let before = self.wanted;
        let limit = prepaid_replicas.unwrap_or(u64::MAX);
        self.least_replicas = self.wants.replica_bounds.0.min(limit);
        self.most_replicas = self.wants.replica_bounds.1.min(limit);
        self.wanted = self.wants.replicas.min(limit);
        self.load_per_s = self.wants.load_per_s.min(self.service.load_for(limit));
        if let Some(tokens) = &self.tokens {
            let catching_up = tokens.flow.replicas_to_catch_up(self.wants.offers()) / self.pool_options[0].speed;
            self.wanted = self.wanted.max((catching_up.ceil() as u64).min(self.most_replicas));
        }
        self.wanted_time.set(self.wanted as i64, now);
        self.follow_ideal(before, now);
        self.ideal_starting.front().map_or(next_change, |(ready, _)| next_change.min(*ready))
    }

    fn follow_ideal(&mut self, wanted_before: u64, now: Micros) {
        if self.wanted > wanted_before {
            self.ideal_starting.push_back((self.ready_time(0, now), self.wanted - wanted_before));
        }
        let mut surplus = wanted_before.saturating_sub(self.wanted);
        for (_, starting) in self.ideal_starting.iter_mut().rev() {
            let shed = surplus.min(*starting);
            (*starting, surplus) = (*starting - shed, surplus - shed);
        }
        self.ideal_ready -= surplus;
        while let Some((_, replicas)) = self.ideal_starting.pop_front_if(|(ready, _)| *ready <= now) {
            self.ideal_ready += replicas;
        }
    }

    fn ready_time(&self, setup: Micros, now: Micros) -> Micros {
        if now == self.opening { now } else { now + setup + self.service.cold_start }
    }

    /// Whether it has all the replicas that it wants or could use, leaving one aside if `without` says so.
    fn has_enough(&self, without: Option<JobId>) -> bool {
        let count = (self.replicas.len() - usize::from(without.is_some())) as u64;
        let lag = self.all_lags - without.and_then(|id| self.lags.get(&id)).unwrap_or(&0);
        count >= self.max_jobs.min(self.most_replicas)
            || count >= self.least_replicas && (i128::from(count) - i128::from(self.wanted)) * FULL_SPEED as i128 >= lag
    }

    pub(super) fn job_class(&self) -> usize {
        self.service.job_class
    }

    /// How many more replicas it wants if all run in its first pool, and how many more the fleet could ever hold.
    pub(super) fn missing_replicas(&self) -> (usize, usize) {
        [self.wanted, self.max_jobs].map(|all| (all as usize).saturating_sub(self.replicas.len())).into()
    }

    /// Starts to watch the backlog of requests, if it has a queue.
    pub(super) fn begin_watching_backlog(&mut self, now: Micros) {
        self.count_requests(now);
        self.tokens.iter_mut().for_each(|tokens| tokens.backlog.begin_watching());
    }

    pub(super) fn has_rising_backlog(&mut self, now: Micros) -> bool {
        self.count_requests(now);
        self.tokens.as_ref().is_some_and(|tokens| tokens.backlog.is_rising())
    }

    /// The replica to stop first: one that waits, or else one in a slow pool, or else the newest.
    fn next_to_shed(&self) -> Option<JobId> {
        let &(Reverse(ready), newest) = self.replicas.first()?;
        let slow = self.lags.iter().rfind(|(_, lag)| **lag > 0).filter(|_| ready < FOREVER);
        Some(slow.map_or(newest, |(&slow, _)| slow))
    }

    /// Whether it wants more replicas, having just started one on `option`.
    fn falls_short_on(&mut self, id: JobId, option: &PoolOption) -> bool {
        let lag = ((1.0 - option.speed / self.pool_options[0].speed) * FULL_SPEED) as i128;
        if lag > 0 || lag < 0 && !self.service.served.is_empty() {
            self.all_lags += lag;
            self.lags.insert(id, lag);
        }
        lag > 0 && !self.has_enough(None)
    }

    fn start(&mut self, id: JobId, job_state: &mut JobState, setup: Micros, now: Micros) -> Micros {
        self.replicas.remove(&(Reverse(job_state.ready), id));
        job_state.ready = self.ready_time(setup, now);
        self.replicas.insert((Reverse(job_state.ready), id));
        job_state.ready
    }

    pub(super) fn make_ready(&mut self, id: JobId, speed: f64, now: Micros) {
        self.count_requests(now);
        let speed = (speed * FULL_SPEED).ceil() as u128;
        self.all_speeds = self.all_speeds + speed - self.serving.insert(id, speed).unwrap_or(0);
    }

    /// Has no effect on a replica that does not yet serve.
    pub(super) fn set_speed(&mut self, id: JobId, speed: f64, now: Micros) {
        if self.serving.contains_key(&id) {
            self.make_ready(id, speed, now);
        }
    }

    pub(super) fn stop_serving(&mut self, id: JobId, now: Micros) {
        self.count_requests(now);
        self.all_speeds -= self.serving.remove(&id).unwrap_or(0);
    }

    fn forget(&mut self, id: JobId, job: &Job<JobState>, now: Micros) {
        self.stop_serving(id, now);
        self.all_lags -= self.lags.remove(&id).unwrap_or(0);
        self.replicas.remove(&(Reverse(job.payload.ready), id));
    }

    pub(super) fn interrupt(&mut self, id: JobId, job: &Job<JobState>, now: Micros) {
        self.forget(id, job, now);
        self.replicas.insert((Reverse(FOREVER), id));
    }
}

impl<'a> World<'a> {
    pub(super) fn service(&mut self, customer: usize) -> &mut Autoscaler<'a> {
        self.services[customer].as_mut().expect("only services scale")
    }

    /// Gives the time at which the replica will be ready.
    #[inline(never)]
    pub(super) fn start_replica(
        &mut self,
        id: JobId,
        job: &mut Job<JobState>,
        option: &PoolOption,
        setup: Micros,
        now: Micros,
    ) -> Micros {
        if self.service(job.customer).falls_short_on(id, option) {
            self.calendar.add(now, EventKind::Grow, job.customer);
        }
        self.service(job.customer).start(id, &mut job.payload, setup, now)
    }

    pub(super) fn close_services(&mut self) {
        for (tally, _) in
            self.tallies.iter_mut().zip(&self.input.tenants).filter(|(_, tenant)| tenant.service().is_some())
        {
            (tally.used.requests, tally.used.volume) = Default::default();
        }
        for (service, customer) in self.services.iter_mut().zip(&self.input.customers) {
            let Some(service) = service else { continue };
            service.count_requests(self.input.horizon);
            let all = &mut self.tallies[customer.tenant].used.requests;
            *all = all.plus(service.counts, 1.0);
            service.count_volume(self.input.horizon);
            let volume = &mut self.tallies[customer.tenant].used.volume;
            volume.written += service.volume.written;
            volume.bought += service.volume.bought;
            self.tallies[customer.tenant].used.traffic =
                service.tokens.as_ref().map(|tokens| Box::new(tokens.closing_use()));
            self.meter.asked[service.service.job_class] +=
                std::mem::take(&mut service.wanted_time).integral(self.input.horizon);
        }
    }
}

impl Sim<'_> {
    pub(super) fn tick(&mut self, customer: usize) {
        let prepaid_replicas =
            (!self.world.customers.seats[customer].is_taken).then(|| self.prepaid_replicas(customer));
        let prices = self.conditions.prices_at(self.input, self.now);
        let next = self.world.service(customer).look(prepaid_replicas, prices, self.now);
        self.world.service(customer).awaits = self.world.calendar.add(next, EventKind::Tick, customer);
        loop {
            let service = self.world.service(customer);
            let Some(id) = service.next_to_shed().filter(|&id| service.has_enough(Some(id))) else { break };
            let job = &self.scheduler.jobs[id];
            service.forget(id, job, self.now);
            if job.state == State::Running {
                let job_class = &self.input.job_classes[job.job_class];
                self.world.end(id, job, job_class, &job_class.pool_options[job.option], self.now);
            }
            self.scheduler.retire(id, self.now);
        }
        // Growing comes later in the instant, so that it can use what other services shed in it.
        let service = self.world.service(customer);
        if !service.has_enough(None) {
            self.world.calendar.add(self.now, EventKind::Grow, customer);
        }
    }

    /// The replicas that a customer's reservation pays for.
    fn prepaid_replicas(&mut self, customer: usize) -> u64 {
        let reserved = self.world.billing.commitment(customer).cards;
        let pool = self.input.customers[customer].reserved_pool;
        let option = self.world.service(customer).pool_options.iter().find(|option| Some(option.pool) == pool);
        option.map_or(0, |option| reserved / option.gang.billed())
    }

    /// Asks for one more replica if the customer wants one, and says whether it did.
    pub(super) fn add_missing_replica(&mut self, customer: usize) -> Result<bool> {
        let service = self.world.service(customer);
        if service.has_enough(None) {
            return Ok(false);
        }
        let job_class = service.wants.job_class_of_next(service.replicas.len());
        let random = service.random.clone();
        let id = self.admit(
            NewJob { job_class, customer, delay: 0, least_volume: 0.0, work: FOREVER, time_limit: FOREVER, random },
            false,
        )?;
        self.world.service(customer).replicas.insert((Reverse(FOREVER), id));
        self.scheduler.submit(id, self.now, &mut self.world);
        Ok(true)
    }
}
