//! What each of a service's callers offers, as step functions of time.

use rand::RngExt;
use rand_distr::Gamma;

use super::Stream;
use crate::scenario::compiled::{Conversations, Offer, Service};
use crate::scenario::served::Tier;
use crate::units::{HOUR, Micros, SECOND};

pub(super) struct Callers<'a> {
    service: &'a Service,
    /// Like the next two, by caller.
    pub(super) offers: Vec<Offer>,
    streams: Vec<Stream>,
    /// The conversations that would be going on, if no request ever waited or failed.
    talking: Vec<Option<f64>>,
}

impl<'a> Callers<'a> {
    pub(super) fn new(service: &'a Service, stream: Stream) -> Self {
        let callers = service.callers();
        Self {
            service,
            offers: callers.iter().map(|caller| Offer { per_s: 0.0, ..caller.mean }).collect(),
            streams: callers.iter().map(|caller| stream.named(&caller.name)).collect(),
            talking: vec![None; callers.len()],
        }
    }

    /// Sets the offers from `now`, when the service's demand is `factor` times its mean until `until`. `volumes` are by
    /// caller. Gives the load to size for and the time of the next change, which is when it must next be called.
    pub(super) fn look(&mut self, factor: f64, volumes: &[f64], now: Micros, mut until: Micros) -> (f64, Micros) {
        let callers = self.service.callers();
        let period = now.div_euclid(Conversations::DRAWN_EVERY);
        if callers.iter().any(|caller| caller.conversations.is_some()) {
            until = until.min((period + 1) * Conversations::DRAWN_EVERY);
        }
        let mut busy_replicas = [0.0; 2];
        for (index, caller) in callers.iter().enumerate() {
            let mean_per_s = caller.mean.per_s
                * factor
                * volumes[index]
                * caller.week[now.div_euclid(HOUR).rem_euclid(168) as usize];
            let mut offered_per_s = mean_per_s;
            let mut requests_per_s = mean_per_s;
            if let Some(conversations) = &caller.conversations {
                // The first offer sets the level at which conversations start the run.
                offered_per_s *=
                    self.talking[index].map_or(1.0, |_| luck(mean_per_s, conversations, self.streams[index], period));
                let talking = self.talking[index].get_or_insert(mean_per_s * conversations.length_s());
                let lengths = (until - now) as f64 / SECOND as f64 / conversations.length_s();
                *talking = (*talking + offered_per_s * conversations.length_s() * lengths) / (1.0 + lengths);
                requests_per_s = *talking / conversations.cycle_s;
            }
            self.offers[index].per_s = offered_per_s;
            busy_replicas[usize::from(caller.tier == Tier::Batch)] += requests_per_s * caller.mean.work_s;
        }
        (self.service.sizing_load(busy_replicas[0], busy_replicas[1]), until)
    }
}

/// The conversations that begin in a period, over the number expected.
fn luck(mean_per_s: f64, conversations: &Conversations, stream: Stream, period: i64) -> f64 {
    let shape = mean_per_s * (Conversations::DRAWN_EVERY / SECOND) as f64 / conversations.dispersion;
    Gamma::new(shape, 1.0).map_or(1.0, |gamma| stream.at(period).sample(gamma) / shape)
}
