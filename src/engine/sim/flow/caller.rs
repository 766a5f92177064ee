//! One caller's requests: those that wait, those that pause before a retry, and the conversations between steps.

use smallvec::{SmallVec, smallvec};

use super::bursts::Toll;
use super::queue::RequestOutcome;
use crate::engine::sim::ledger::CallerUse;
use crate::scenario::compiled::{CallerInput, Conversations, Offer};
use crate::units::SECOND;

/// By attempt, from the first.
type Counts = SmallVec<[f64; 4]>;

#[derive(Clone)]
pub(super) struct Calls<'a> {
    pub(super) terms: &'a CallerInput,
    offer: Offer,
    /// The mean prompt and work of what waits.
    queued: Offer,
    waiting: Counts,
    pausing: Counts,
    /// Conversations that are reading an answer or running a tool. The first offer sets them at their steady level.
    thinking: Option<f64>,
}

/// What one step would do.
pub(super) struct Passage {
    pub(super) entering_work_s: f64,
    /// The answers that came in time, before bursts take their toll.
    answered: f64,
    waiting: Counts,
    pausing: Counts,
    thinking: f64,
    used: CallerUse,
}

impl<'a> Calls<'a> {
    pub(super) fn new(terms: &'a CallerInput) -> Self {
        let none: Counts = smallvec![0.0; terms.pauses_s.len() + 1];
        Self { terms, offer: terms.mean, queued: terms.mean, waiting: none.clone(), pausing: none, thinking: None }
    }

    /// Gives whether this is a sudden change.
    pub(super) fn offer(&mut self, offer: Offer) -> bool {
        let steady = self.terms.conversations.as_ref().map(|conversations| offer.per_s * conversations.length_s());
        self.thinking = self.thinking.or(steady);
        std::mem::replace(&mut self.offer, offer) != offer && steady.is_none()
    }

    pub(super) fn is_clear(&self) -> bool {
        self.pausing.iter().sum::<f64>() <= 1e-6
    }

    /// What its first attempts would keep busy now.
    pub(super) fn busy_replicas(&self) -> f64 {
        self.busy_replicas_at(&self.offer)
    }

    pub(super) fn busy_replicas_at(&self, offer: &Offer) -> f64 {
        let talking = self.terms.conversations.as_ref().zip(self.thinking);
        offer.work_s * talking.map_or(offer.per_s, |(conversations, thinking)| thinking / conversations.cycle_s)
    }

    /// The most that they could, before its next offer.
    pub(super) fn most_busy_replicas(&self) -> f64 {
        let starting = self.terms.conversations.as_ref().map_or(0.0, |conversations| {
            let period_s = (Conversations::DRAWN_EVERY / SECOND) as f64;
            let gap = self.offer.per_s * conversations.steps * self.offer.work_s - self.busy_replicas();
            gap.max(0.0) * (period_s / conversations.length_s()).min(1.0)
        });
        self.busy_replicas() + starting
    }

    /// Conversations bring no bursts, since they slow down when they are kept waiting.
    pub(super) fn burst_weight(&self) -> f64 {
        if self.terms.conversations.is_some() { 0.0 } else { self.offer.per_s * self.offer.work_s.powi(2) }
    }

    pub(super) fn pass(&self, fate: RequestOutcome, toll: Toll, step_s: f64) -> Passage {
        let offered = self.offer.per_s * step_s;
        let Some((conversations, thinking)) = self.terms.conversations.as_ref().zip(self.thinking) else {
            return self.attempt(offered, fate, toll, step_s);
        };
        // Answers lead to further steps within the step, and are close to linear in the first attempts.
        let leaving = step_s / (step_s + conversations.cycle_s);
        let going_on = 1.0 - 1.0 / conversations.steps;
        let guess = (thinking * step_s / conversations.cycle_s).max(1e-9);
        let [from_before, at_guess] = [0.0, guess].map(|first| self.attempt(first, fate, toll, step_s).used.served);
        let each = ((at_guess - from_before) / guess).min(1.0);
        let first = leaving * (thinking + offered + going_on * from_before) / (1.0 - leaving * going_on * each);
        let mut passage = self.attempt(first, fate, toll, step_s);
        passage.thinking = (thinking + offered + going_on * passage.used.served - first).max(0.0);
        passage.used.conversations = offered;
        passage
    }

    /// Follows `first` attempts, and those left from earlier steps, through their retries.
    fn attempt(&self, first: f64, fate: RequestOutcome, toll: Toll, step_s: f64) -> Passage {
        let mut waiting = self.waiting.clone();
        let mut pausing = self.pausing.clone();
        let mut entering = first;
        let mut allowed = (self.terms.retry_budget * first).min(f64::MAX);
        let mut used = CallerUse::default();
        let mut answered = 0.0;
        let mut entered = 0.0;
        for attempt in 0..waiting.len() {
            let all = waiting[attempt] + entering;
            let failed = all * fate.ending * (1.0 - fate.answered);
            (entered, answered) = (entered + entering, answered + all * fate.ending * fate.answered);
            used.queued_s += all * fate.waiting * step_s;
            waiting[attempt] = all * (1.0 - fate.ending);
            let Some(pause_s) = self.terms.pauses_s.get(attempt) else {
                used.failed += failed;
                break;
            };
            let paused = pausing[attempt] + failed;
            let due = paused * step_s / (step_s + pause_s);
            entering = if self.terms.retry_budget == f64::MAX { due } else { due.min(allowed) };
            (pausing[attempt], allowed) = (paused - due, allowed - entering);
            used.failed += due - entering;
        }
        (used.arrived, used.retries) = (first, entered - first + answered * toll.retries);
        (used.served, used.failed) = (answered * (1.0 - toll.failed), used.failed + answered * toll.failed);
        used.queued_s = used.queued_s.max(used.attempts() * toll.wait_s);
        Passage { entering_work_s: entered * self.offer.work_s, answered, waiting, pausing, thinking: 0.0, used }
    }

    /// Takes a step, and gives the work that someone was still waiting for.
    pub(super) fn commit(&mut self, passage: Passage, used: &mut CallerUse) -> f64 {
        let entered = passage.entering_work_s / self.offer.work_s.max(f64::MIN_POSITIVE);
        if entered > 0.0 && (self.queued.prompt, self.queued.work_s) != (self.offer.prompt, self.offer.work_s) {
            let new = entered / (entered + self.waiting.iter().sum::<f64>());
            self.queued.prompt = self.queued.prompt.times(1.0 - new).plus(self.offer.prompt, new);
            self.queued.work_s += (self.offer.work_s - self.queued.work_s) * new;
        }
        let served = passage.used.served;
        let Offer { prompt, work_s, .. } = self.queued;
        *used = used.plus(CallerUse { tokens: prompt.times(served), work_s: work_s * served, ..passage.used }, 1.0);
        (self.waiting, self.pausing) = (passage.waiting, passage.pausing);
        self.thinking = self.thinking.map(|_| passage.thinking);
        passage.answered * work_s
    }
}
