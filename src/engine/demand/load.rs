//! A service's rate of requests as it is written, as a step function of time.

use super::arrivals::{Arrivals, Intensity};
use super::{DemandDraw, Random};
use crate::scenario::compiled::{Service, SimInput};
use crate::units::{FOREVER, HOUR, Micros, micros};

/// The load as it would be if the whole tenant had one customer's spikes. Swings are common to all.
pub(super) struct Load<'a> {
    pub(super) service: &'a Service,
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
    pub(super) fn new(input: &'a SimInput, customer: usize, service: &'a Service, draw: DemandDraw) -> Self {
        let DemandDraw { stream, factor: demand_factor, span, .. } = draw;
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
            intensity: Intensity::new(pattern, draw),
            next_hour: first_hour,
            hourly_factor: 0.0,
            next_spike: spikes.as_mut().map_or((FOREVER, stream.at(0)), Arrivals::next),
            spikes,
            surges: Vec::new(),
        }
    }

    /// Requests a second from `now`, and when that next changes. Time must not go back.
    pub(super) fn at(&mut self, now: Micros) -> (f64, Micros) {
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
