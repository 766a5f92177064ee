//! Services: how many replicas each wants, and which requests those replicas serve.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use super::Sim;
use super::events::Kind;
use super::ledger::RequestCounts;
use super::meter::Gauge;
use super::world::{Life, World};
use crate::demand::{Load, Random, Stream};
use crate::error::Result;
use crate::plan::{Plan, Route, Service, Tenant};
use crate::scheduler::{Id, State, Ticket};
use crate::units::{CARD, FOREVER, Micros, SECOND};

pub(super) struct Autoscaler<'a> {
    service: &'a Service,
    routes: &'a [Route],
    load: Load<'a>,
    load_per_s: f64,
    /// Replicas that start at this instant, the run's first, are warm already.
    opening: Micros,
    /// What the present load calls for.
    needed: u64,
    /// (until, replicas) for what it has needed lately, with the replicas falling.
    recent: VecDeque<(Micros, u64)>,
    wanted: u64,
    wanted_time: Gauge,
    /// One more than the fleet could ever run. Further tickets would only fill memory.
    most_tickets: u64,
    /// By the time that each is ready, latest first: the waiting, the starting and the newest are shed first.
    replicas: BTreeSet<(Reverse<Micros>, Id)>,
    /// The replicas that serve, and their number by route.
    serving: BTreeSet<Id>,
    serving_by_route: Vec<u64>,
    /// What a faultless operator would have ready, and (time, replicas) of what it would be starting.
    ideal_ready: u64,
    ideal_starting: VecDeque<(Micros, u64)>,
    counts: RequestCounts,
    counted_to: Micros,
    random: Random,
}

impl<'a> Autoscaler<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        tenant: &'a Tenant,
        service: &'a Service,
        stream: Stream,
        demand_factor: f64,
    ) -> Self {
        let routes = &plan.requests[service.request].routes;
        let room = |route: &Route| {
            let pool = &plan.pools[route.pool];
            u64::from(pool.hardware.nodes) * u64::from(pool.cards_per_node) * CARD / route.shape.compute
        };
        Self {
            service,
            routes,
            load: Load::new(service, &tenant.pattern, stream, demand_factor, (-plan.warmup, plan.horizon)),
            load_per_s: 0.0,
            opening: -plan.warmup,
            needed: 0,
            recent: VecDeque::new(),
            wanted: 0,
            wanted_time: Gauge::default(),
            most_tickets: routes.iter().map(room).sum::<u64>() + 1,
            replicas: BTreeSet::new(),
            serving: BTreeSet::new(),
            serving_by_route: vec![0; routes.len()],
            ideal_ready: 0,
            ideal_starting: VecDeque::new(),
            counts: RequestCounts::default(),
            counted_to: 0,
            random: stream.at(0),
        }
    }

    /// Counts the requests up to `now`. It comes before every change of load or of capacity.
    fn count_requests(&mut self, now: Micros) {
        if now <= self.counted_to {
            return;
        }
        let seconds = (now - std::mem::replace(&mut self.counted_to, now)) as f64 / SECOND as f64;
        let short = |replicas: f64| (self.load_per_s - replicas * self.service.replica_per_s).max(0.0);
        let unserved = short(
            self.routes.iter().zip(&self.serving_by_route).map(|(route, &count)| route.speed * count as f64).sum(),
        );
        let own_lag = short(self.routes[0].speed * self.ideal_ready as f64);
        self.counts.offered += self.load_per_s * seconds;
        self.counts.unserved += unserved * seconds;
        self.counts.denied += (unserved - own_lag).max(0.0) * seconds;
    }

    /// Works out what it wants, and gives the time at which that might next change.
    fn look(&mut self, now: Micros) -> Micros {
        self.count_requests(now);
        let next_change;
        (self.load_per_s, next_change) = self.load.at(now);
        let before = std::mem::replace(&mut self.needed, self.service.replicas_for(self.load_per_s));
        if self.needed < before {
            self.recent.push_back((now + self.service.scale_down_after, before));
        }
        self.recent.retain(|&(until, replicas)| until > now && replicas > self.needed);
        let before = std::mem::replace(&mut self.wanted, self.recent.front().map_or(self.needed, |recent| recent.1));
        self.wanted_time.set(self.wanted as i64, now);
        self.follow_ideal(before, now);
        [self.recent.front(), self.ideal_starting.front()]
            .into_iter()
            .flatten()
            .fold(next_change, |next, it| next.min(it.0))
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

    fn tickets_wanted(&self) -> usize {
        self.wanted.min(self.most_tickets) as usize
    }

    /// Gives the time at which the replica will be ready.
    pub(super) fn start(&mut self, id: Id, life: &mut Life, setup: Micros, now: Micros) -> Micros {
        self.replicas.remove(&(Reverse(life.ready), id));
        life.ready = self.ready_time(setup, now);
        self.replicas.insert((Reverse(life.ready), id));
        life.ready
    }

    pub(super) fn make_ready(&mut self, id: Id, ticket: &Ticket<Life>, now: Micros) {
        self.count_requests(now);
        self.serving.insert(id);
        self.serving_by_route[ticket.route] += 1;
    }

    fn forget(&mut self, id: Id, ticket: &Ticket<Life>, now: Micros) {
        self.count_requests(now);
        self.serving_by_route[ticket.route] -= u64::from(self.serving.remove(&id));
        self.replicas.remove(&(Reverse(ticket.payload.ready), id));
    }

    pub(super) fn interrupt(&mut self, id: Id, ticket: &Ticket<Life>, now: Micros) {
        self.forget(id, ticket, now);
        self.replicas.insert((Reverse(FOREVER), id));
    }
}

impl<'a> World<'a> {
    fn service(&mut self, tenant: usize) -> &mut Autoscaler<'a> {
        self.services[tenant].as_mut().expect("only services scale")
    }

    pub(super) fn close_services(&mut self) {
        for (service, tally) in self.services.iter_mut().zip(&mut self.tallies) {
            let Some(service) = service else { continue };
            service.count_requests(self.plan.horizon);
            tally.used.requests = service.counts;
            self.meter.asked[service.service.request] = service.wanted_time.integral(self.plan.horizon);
        }
    }
}

impl Sim<'_> {
    pub(super) fn tick(&mut self, tenant: usize) {
        let next = self.world.service(tenant).look(self.now);
        self.world.calendar.add(next, Kind::Tick, tenant);
        loop {
            let service = self.world.service(tenant);
            let is_surplus = service.replicas.len() > service.tickets_wanted();
            let Some(&(_, id)) = service.replicas.first().filter(|_| is_surplus) else { break };
            let ticket = &self.scheduler.tickets[id];
            service.forget(id, ticket, self.now);
            if ticket.state == State::Running {
                self.world.stop(ticket, ticket.payload.ready, self.now);
            }
            self.scheduler.retire(id, self.now);
        }
        // Growing comes later in the instant, so that it can use what other services shed in it.
        let service = self.world.service(tenant);
        if service.replicas.len() < service.tickets_wanted() {
            self.world.calendar.add(self.now, Kind::Grow, tenant);
        }
    }

    pub(super) fn grow(&mut self, tenant: usize) -> Result<()> {
        let service = self.world.service(tenant);
        let (request, random) = (service.service.request, service.random.clone());
        for _ in service.replicas.len()..service.tickets_wanted() {
            let id = self.admit(Ticket::new(request, FOREVER, FOREVER, Life::new(self.now, random.clone())))?;
            self.world.service(tenant).replicas.insert((Reverse(FOREVER), id));
            self.scheduler.submit(id, self.now, &mut self.world);
        }
        Ok(())
    }
}
