//! Failures and repairs of cards, nodes and racks, drawn or replayed.

use rand::RngExt;
use rand_distr::Exp1;

use super::NodeRole;
use super::storms::Weather;
use crate::engine::demand::{Random, Stream};
use crate::engine::sim::Sim;
use crate::engine::sim::events::EventKind;
use crate::engine::sim::stress;
use crate::scenario::compiled::{FailureDomain, Fault, Outages};
use crate::units::{FOREVER, Micros, YEAR, micros};

/// An event's subject is its source, its pool and its unit, in 2, 6 and 24 bits.
fn subject(source: usize, pool: usize, unit: usize) -> usize {
    source << 30 | pool << 24 | unit
}

/// The source after the three that may be drawn.
const REPLAY: usize = 3;

#[derive(Default)]
pub(super) struct Faults {
    /// By source, then unit.
    randoms: Vec<Vec<Random>>,
    weather: Weather,
    /// When the history of faults begins. Storms and relapses leave a mark that outlasts them.
    since: Micros,
    /// When it gives way to another history. All that is down is repaired by then.
    until: Micros,
    /// By source: the mean time that a unit stays up after a repair that holds.
    uptimes_s: Vec<f64>,
}

impl Faults {
    fn new(outages: &Outages, stream: Stream, (from, to): (Micros, Micros)) -> Self {
        let memory_s = |fault: &Fault| match (outages.storms, &fault.relapse) {
            (None, None) => 0.0,
            (storms, relapse) => {
                let others = storms.map_or(0.0, |storms| storms.mean_s)
                    + relapse.as_ref().map_or(0.0, |(_, length)| length.mean());
                (fault.repair_s.quantile(0.999) + 3.0 * others).min(30.0 * fault.cycle_s())
            }
        };
        let since = from - micros(outages.faults.iter().map(memory_s).fold(0.0, f64::max)).min(5 * YEAR);
        let randoms = outages.faults.iter().map(|fault| {
            let stream = match fault.unit {
                FailureDomain::Node => stream,
                FailureDomain::Card => stream.named("cards"),
                FailureDomain::Rack(_) => stream.named("racks"),
            };
            (0..fault.count).map(|unit| stream.at(unit.into())).collect()
        });
        let weather = outages.storms.map(|storms| Weather::new(storms, (since, to), stream.named("storms").at(0)));
        let uptimes_s = outages.faults.iter().map(Fault::sound_uptime_s).collect();
        Self { randoms: randoms.collect(), weather: weather.unwrap_or_default(), since, until: FOREVER, uptimes_s }
    }

    /// When a unit that has just gone down, or come up, next changes.
    fn next_change(&mut self, fault: &Fault, (source, unit): (usize, usize), is_down: bool, now: Micros) -> Micros {
        let random = &mut self.randoms[source][unit];
        match &fault.relapse {
            _ if is_down => now + micros(fault.repair_s.sample(random)),
            Some((share, after)) if random.random::<f64>() < *share => now + micros(after.sample(random)),
            _ => self.weather.after(now, self.uptimes_s[source] * random.sample::<f64, _>(Exp1)),
        }
    }

    /// Whether a unit is down as the run begins at `now`, and when that next changes.
    fn first_state(&mut self, fault: &Fault, (source, unit): (usize, usize), now: Micros) -> (bool, Micros) {
        let random = &mut self.randoms[source][unit];
        let since = self.since.max(now - micros(30.0 * fault.cycle_s()));
        let mut is_down = random.random::<f64>() < fault.down_share();
        let mut next = match is_down {
            true => since + micros(fault.repair_s.remainder(random.random())),
            false => self.weather.after(since, self.uptimes_s[source] * random.sample::<f64, _>(Exp1)),
        };
        while next < now {
            is_down = !is_down;
            next = self.next_change(fault, (source, unit), is_down, next);
        }
        (is_down, next)
    }
}

impl<'a> Sim<'a> {
    fn outages(&self, pool: usize) -> &'a Outages {
        self.input.pools[pool].outages.as_ref().expect("only a pool with outages has their events")
    }

    /// Begins a history of drawn faults. The part of a warm-up that comes before the `SimInput`'s own has a history to
    /// itself, so that variants meet the same faults in the window however long each warms up.
    pub(super) fn begin_faults(&mut self, pool: usize) {
        let input = self.input;
        let outages = self.outages(pool);
        let stream = self.conditions.outage_stream(&input.pools[pool]);
        let mut faults = match self.now < -input.warmup {
            true => Faults {
                until: -input.warmup,
                ..Faults::new(outages, stream.named("earlier"), (self.now, -input.warmup))
            },
            false => Faults::new(outages, stream, (self.now, self.conditions.span(input).1)),
        };
        if self.conditions.is_stress_run {
            for (uptime_s, fault) in faults.uptimes_s.iter_mut().zip(&outages.faults) {
                *uptime_s /= stress::failure_factor(fault, input.horizon);
            }
        }
        self.rosters[pool].faults = faults;
        for (source, fault) in outages.faults.iter().enumerate() {
            for unit in 0..fault.count as usize {
                let (is_down, next) = self.rosters[pool].faults.first_state(fault, (source, unit), self.now);
                self.await_change(pool, subject(source, pool, unit), is_down, next);
                if is_down {
                    self.break_down(pool, fault.unit, unit, 0);
                }
            }
        }
    }

    fn await_change(&mut self, pool: usize, subject: usize, is_down: bool, time: Micros) {
        let until = self.rosters[pool].faults.until;
        if is_down {
            self.world.calendar.add(time.min(until), EventKind::Repair, subject);
        } else if time < until {
            self.world.calendar.add(time, EventKind::Fail, subject);
        }
    }

    pub(super) fn begin_recorded_outages(&mut self, pool: usize) {
        let Some(replay) = &self.outages(pool).replay else { return };
        let opening = self.now;
        for row in replay.rows().take_while(|row| row.down < opening) {
            self.rosters[pool].next_row += 1;
            if row.up > opening {
                self.break_down(pool, FailureDomain::Node, row.node as usize, 0);
                self.world.calendar.add(row.up, EventKind::Repair, subject(REPLAY, pool, row.node as usize));
            }
        }
        self.await_row(pool);
    }

    /// Takes down the first `nodes` of a pool, where work is placed first, for this long.
    pub(in crate::engine::sim) fn force_outage(&mut self, pool: usize, nodes: usize, length: Micros) {
        self.take_down(pool, 0..nodes, self.outages(pool).failover);
        for node in 0..nodes {
            self.world.calendar.add(self.now + length, EventKind::Repair, subject(REPLAY, pool, node));
        }
    }

    fn await_row(&mut self, pool: usize) {
        let row = self.outages(pool).replay.as_ref().and_then(|replay| replay.row(self.rosters[pool].next_row));
        row.map(|row| self.world.calendar.add(row.down, EventKind::Fail, subject(REPLAY, pool, row.node as usize)));
    }

    /// A unit fails, or is repaired.
    pub(in crate::engine::sim) fn change_health(&mut self, event: usize, fails: bool) {
        let source = event >> 30;
        let pool = event >> 24 & 0x3f;
        let unit = event % (1 << 24);
        let outages = self.outages(pool);
        let roster = &mut self.rosters[pool];
        let drawn = outages.faults.get(source);
        if let Some(fault) = drawn {
            let next = roster.faults.next_change(fault, (source, unit), fails, self.now);
            self.await_change(pool, event, fails, next);
        } else if let Some(row) =
            outages.replay.as_ref().filter(|_| fails).and_then(|replay| replay.row(roster.next_row))
        {
            roster.next_row += 1;
            self.world.calendar.add(row.up, EventKind::Repair, event);
            self.await_row(pool);
        }
        let kind = drawn.map_or(FailureDomain::Node, |fault| fault.unit);
        if fails {
            return self.incident(pool, kind, unit);
        }
        let nodes = self.nodes_of(pool, kind, unit);
        match kind {
            FailureDomain::Card => self.set_card(pool, nodes.start, self.card_of(pool, unit), false),
            FailureDomain::Node | FailureDomain::Rack(_) => nodes.for_each(|node| self.bring_up(pool, node)),
        }
    }

    fn incident(&mut self, pool: usize, kind: FailureDomain, unit: usize) {
        let were_up = self
            .nodes_of(pool, kind, unit)
            .filter(|&node| self.rosters[pool].nodes[node].seat != NodeRole::Down)
            .count();
        self.struck.clear();
        self.break_down(pool, kind, unit, self.outages(pool).failover);
        let is_owned = self.nodes_of(pool, kind, unit).any(|node| !self.rosters[pool].nodes[node].is_absent);
        if self.now >= 0 && is_owned {
            let outage_stats = &mut self.world.meter.outage_stats[pool];
            outage_stats.incidents += 1;
            outage_stats.node_failures += if kind == FailureDomain::Card { 0 } else { were_up as u64 };
            outage_stats.work_hit += self.struck.len() as u64;
            self.struck.sort_unstable();
            self.struck.dedup();
            outage_stats.customers_hit += self.struck.len() as u64;
            outage_stats.most_customers_hit = outage_stats.most_customers_hit.max(self.struck.len() as u64);
        }
    }

    fn break_down(&mut self, pool: usize, kind: FailureDomain, unit: usize, failover: Micros) {
        let nodes = self.nodes_of(pool, kind, unit);
        match kind {
            FailureDomain::Card => self.set_card(pool, nodes.start, self.card_of(pool, unit), true),
            FailureDomain::Node | FailureDomain::Rack(_) => self.take_down(pool, nodes, failover),
        }
    }

    fn nodes_of(&self, pool: usize, kind: FailureDomain, unit: usize) -> std::ops::Range<usize> {
        let (first, count) = match kind {
            FailureDomain::Node => (unit, 1),
            FailureDomain::Card => (unit / self.input.pools[pool].cards_per_node as usize, 1),
            FailureDomain::Rack(size) => (unit * size as usize, size as usize),
        };
        first..self.rosters[pool].nodes.len().min(first + count)
    }

    fn card_of(&self, pool: usize, unit: usize) -> crate::engine::fleet::CardSet {
        1 << (unit % self.input.pools[pool].cards_per_node as usize)
    }
}
