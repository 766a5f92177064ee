//! Rounds of maintenance: each wave of nodes drains, has its guests moved, goes down and comes back.

use std::ops::Range;

use rand::RngExt;

use super::NodeRole;
use crate::engine::demand::Stream;
use crate::engine::fleet::CardSet;
use crate::engine::sim::Sim;
use crate::engine::sim::events::EventKind;
use crate::scenario::compiled::MaintenanceSchedule;
use crate::units::Micros;

/// What happens to a wave, in order.
const STEPS: [EventKind; 3] = [EventKind::Drain, EventKind::Maintain, EventKind::Resume];

/// Waves are numbered through all rounds, from 0 at the first that begins in the window.
#[derive(Default)]
pub(super) struct Rota {
    input: Option<MaintenanceSchedule>,
    first: Micros,
    waves_a_round: i64,
    /// By step: the next wave to take it.
    next: [i64; 3],
}

impl Rota {
    pub(super) fn new(input: Option<MaintenanceSchedule>, owned_nodes: u32, stream: Stream) -> Self {
        let Some(schedule) = input else { return Self::default() };
        // A round that always began with the window would weigh too much in a short one.
        let first = schedule
            .first
            .unwrap_or_else(|| (stream.named("maintenance").at(0).random::<f64>() * schedule.every as f64) as Micros);
        Self { input, first, waves_a_round: owned_nodes.div_ceil(schedule.at_once).into(), next: [0; 3] }
    }

    fn time_of_next(&self, input: &MaintenanceSchedule, step: usize) -> Micros {
        let round = self.next[step].div_euclid(self.waves_a_round);
        let wave = self.next[step].rem_euclid(self.waves_a_round);
        self.first + round * input.every + wave * input.takes + [-input.drain, 0, input.takes][step]
    }
}

impl Sim<'_> {
    /// Catches up with the waves that are under way as the run begins.
    pub(super) fn begin_maintenance(&mut self, pool: usize) {
        let rota = &mut self.rosters[pool].rota;
        let Some(input) = rota.input else { return };
        rota.next = [(self.now - rota.first).div_euclid(input.every) * rota.waves_a_round; 3];
        while rota.time_of_next(&input, 2) <= self.now {
            rota.next = rota.next.map(|wave| wave + 1);
        }
        for (step, kind) in STEPS.into_iter().enumerate() {
            while self.rosters[pool].rota.time_of_next(&input, step) < self.now {
                self.take_step(pool, &input, step);
            }
            self.world.calendar.add(self.rosters[pool].rota.time_of_next(&input, step), kind, pool);
        }
    }

    pub(in crate::engine::sim) fn maintain(&mut self, pool: usize, kind: EventKind) {
        let (Some(input), Some(step)) = (self.rosters[pool].rota.input, STEPS.iter().position(|step| *step == kind))
        else {
            return;
        };
        self.take_step(pool, &input, step);
        self.world.calendar.add(self.rosters[pool].rota.time_of_next(&input, step), kind, pool);
    }

    fn take_step(&mut self, pool: usize, input: &MaintenanceSchedule, step: usize) {
        let roster = &mut self.rosters[pool];
        let first = roster.rota.next[step].rem_euclid(roster.rota.waves_a_round) as usize * input.at_once as usize;
        let nodes = first..roster.nodes.len().min(first + input.at_once as usize);
        roster.rota.next[step] += 1;
        match STEPS[step] {
            EventKind::Drain => nodes.for_each(|node| {
                self.rosters[pool].nodes[node].is_draining = true;
                self.show_status(pool, node);
            }),
            EventKind::Maintain => {
                if input.pause_per_card.is_some() {
                    self.migrate(pool, nodes.clone());
                }
                nodes.clone().for_each(|node| self.rosters[pool].nodes[node].is_draining = false);
                self.struck.clear();
                self.take_down(pool, nodes, 0);
            }
            _ => nodes.for_each(|node| self.bring_up(pool, node)),
        }
    }

    /// Moves the guests of a wave: all together onto a sound spare, or else one by one into free room.
    fn migrate(&mut self, pool: usize, nodes: Range<usize>) {
        for node in nodes {
            let NodeRole::InService(place) = self.rosters[pool].nodes[node].seat else { continue };
            let residents = self.scheduler.residents(pool, place, CardSet::MAX);
            let is_guest = |&id: &usize| {
                let job = &self.scheduler.jobs[id];
                let option = &self.input.job_classes[job.job_class].pool_options[job.option];
                self.input.slice_profile(&self.input.accounts[option.account]).exclusive_size != 0
            };
            let (guests, whole): (Vec<_>, Vec<_>) = residents.into_iter().partition(is_guest);
            self.strike(pool, whole);
            let spare = self.rosters[pool].spare(|spare| spare.failed_cards == 0 && !spare.is_draining);
            if let Some(spare) = spare {
                self.unseat(pool, spare, self.now);
                self.scheduler.set_failed(pool, place, self.rosters[pool].nodes[node].failed_cards, false, self.now);
                self.set_seat(pool, node, NodeRole::Down, self.now);
                self.set_seat(pool, spare, NodeRole::InService(place), self.now);
                self.show_status(pool, spare);
            }
            for id in guests {
                let left = spare.is_none().then(|| self.scheduler.relocate(id, self.now)).flatten();
                if spare.is_some() || left.is_some() {
                    self.world.moved(id, &mut self.scheduler.jobs[id], left, self.now);
                }
            }
        }
    }
}
