//! A service's rate of requests and the replicas that it wants, as step functions of time.

use std::collections::VecDeque;

use super::arrivals::{Arrivals, Intensity};
use super::callers::Callers;
use super::{DemandDraw, Random, Stream};
use crate::scenario::compiled::{Customer, Offer, Service, SimInput};
use crate::units::{FOREVER, HOUR, Micros, micros};

/// What one customer's autoscaler asks for.
pub(crate) struct Wants<'a> {
    load: Load<'a>,
    callers: Callers<'a>,
    /// For a recorded load: a factor on it, and the draws of its blocks.
    factor: f64,
    blocks: Stream,
    customer: &'a Customer,
    pub(crate) load_per_s: f64,
    pub(crate) replicas: u64,
    /// What the present load calls for.
    needed: u64,
    /// (until, replicas) for what it has needed lately, with the replicas falling.
    recent: VecDeque<(Micros, u64)>,
}

impl<'a> Wants<'a> {
    pub(crate) fn new(input: &'a SimInput, customer: usize, service: &'a Service, draw: DemandDraw) -> Self {
        let load = Load::new(input, customer, service, draw);
        Self {
            load,
            callers: Callers::new(service, draw.stream.named("callers")),
            factor: draw.factor * input.tenants[input.customers[customer].tenant].pattern.volume,
            blocks: draw.stream.named("blocks"),
            customer: &input.customers[customer],
            load_per_s: 0.0,
            replicas: 0,
            needed: 0,
            recent: VecDeque::new(),
        }
    }

    /// By caller, as of the last [`Self::advance`].
    pub(crate) fn offers(&self) -> &[Offer] {
        &self.callers.offers
    }

    /// The load to size for from `now`, and when that next changes.
    fn look(&mut self, now: Micros) -> (f64, Micros) {
        let service = self.load.service;
        if let Some(record) = &service.record {
            let drawn = record.blocks.as_ref().map(|blocks| super::rows::draw(blocks, self.blocks, now));
            let (moved, slot_end) = drawn.unwrap_or((0, FOREVER));
            let (offer, load_per_s, next_change) = record.at(now - moved);
            self.callers.offers.fill(Offer { per_s: offer.per_s * self.factor, ..offer });
            return (load_per_s * self.factor, (next_change + moved).min(slot_end));
        }
        let (load_per_s, next_change) = self.load.at(now);
        if service.traffic.is_none() {
            return (load_per_s, next_change);
        }
        self.callers.look(load_per_s / service.load_per_s.max(f64::MIN_POSITIVE), now, next_change)
    }

    /// Moves on to `now`, and gives the time of the next change.
    pub(crate) fn advance(&mut self, now: Micros) -> Micros {
        let service = self.load.service;
        let (load_per_s, next_change) = self.look(now);
        self.load_per_s = load_per_s * self.customer.share;
        let before = std::mem::replace(&mut self.needed, service.replicas_for(self.customer, load_per_s));
        if self.needed < before {
            self.recent.push_back((now + service.scale_down_after, before));
        }
        self.recent.retain(|&(until, replicas)| until > now && replicas > self.needed);
        self.replicas = self.recent.front().map_or(self.needed, |recent| recent.1);
        self.recent.front().map_or(next_change, |recent| recent.0.min(next_change))
    }
}

/// The load as it would be if the whole tenant had one customer's spikes. Swings are common to all.
struct Load<'a> {
    service: &'a Service,
    mean_per_s: f64,
    intensity: Intensity<'a>,
    next_hour: i64,
    hourly_factor: f64,
    spikes: Option<Arrivals<'a>>,
    next_spike: (Micros, Random),
    /// (end, factor) of each spike in progress that no other outlasts at its height.
    surges: Vec<(Micros, f64)>,
}

impl<'a> Load<'a> {
    fn new(input: &'a SimInput, customer: usize, service: &'a Service, draw: DemandDraw) -> Self {
        let DemandDraw { stream, factor: demand_factor, span } = draw;
        let tenant = &input.tenants[input.customers[customer].tenant];
        let pattern = &tenant.pattern;
        let first_hour = span.0.div_euclid(HOUR);
        let own = match customer - tenant.terms.customers.start {
            0 => stream,
            number => stream.named(&number.to_string()),
        };
        let mut spikes =
            service.spikes.as_ref().map(|spikes| Arrivals::new(spikes.per_hour, None, own.named("spikes"), span));
        Self {
            service,
            mean_per_s: service.load_per_s * demand_factor,
            intensity: Intensity::new(pattern, stream.named("swings"), first_hour),
            next_hour: first_hour,
            hourly_factor: 0.0,
            next_spike: spikes.as_mut().map_or((FOREVER, stream.at(0)), Arrivals::next),
            spikes,
            surges: Vec::new(),
        }
    }

    /// Requests a second from `now`, and when that next changes. Time must not go back.
    fn at(&mut self, now: Micros) -> (f64, Micros) {
        while self.next_hour * HOUR <= now {
            self.hourly_factor = self.intensity.in_hour(self.next_hour);
            self.next_hour += 1;
        }
        if let (Some(arrivals), Some(spikes)) = (&mut self.spikes, &self.service.spikes) {
            while self.next_spike.0 <= now {
                let (start, mut random) = std::mem::replace(&mut self.next_spike, arrivals.next());
                let end = start + micros(spikes.duration_s.sample(&mut random));
                let factor = spikes.factor.sample(&mut random);
                if !self.surges.iter().any(|surge| surge.0 >= end && surge.1 >= factor) {
                    self.surges.retain(|surge| surge.0 > end || surge.1 > factor);
                    self.surges.push((end, factor));
                }
            }
        }
        self.surges.retain(|surge| surge.0 > now);
        let surge = self.surges.iter().map(|surge| surge.1).reduce(f64::max).unwrap_or(1.0);
        let next_change =
            self.surges.iter().map(|surge| surge.0).fold(self.next_spike.0.min(self.next_hour * HOUR), Micros::min);
        (self.mean_per_s * self.hourly_factor * surge, next_change)
    }
}
