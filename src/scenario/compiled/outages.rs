//! When a pool's hardware is out of service: by chance, by a trace, or for maintenance.

use std::sync::Arc;

use serde::Serialize;

use super::GangRequest;
use crate::error::{Key, Result};
use crate::import::{OutageRow, OutageTrace, Reading};
use crate::scenario::{Failures, Pool, Scenario};
use crate::units::{CARD, Distribution, Duration, FOREVER, Micros, Quantity, SECOND, Varying};

/// VMware's vSphere 7 manual gives 6, 12, 22 and 39 s for V100 guests of 4, 8, 16 and 32 GB.
const PAUSE_PER_GB: Micros = 6 * SECOND / 5;

#[derive(Default, Serialize)]
pub(crate) struct Outages {
    pub(crate) faults: Vec<Fault>,
    pub(crate) storms: Option<FailureStorms>,
    pub(crate) replay: Option<OutageReplay>,
    pub(crate) failover: Micros,
    pub(crate) maintenance: Option<MaintenanceSchedule>,
}

/// What fails as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum FailureDomain {
    Node,
    Card,
    /// Of this many nodes.
    Rack(u32),
}

#[derive(Serialize)]
pub(crate) struct Fault {
    pub(crate) unit: FailureDomain,
    /// How many of that unit the pool owns.
    pub(crate) count: u32,
    /// With relapses counted in.
    pub(crate) mtbf_s: f64,
    pub(crate) repair_s: Distribution,
    /// The share of repairs after which the fault comes back, and how long they last.
    pub(crate) relapse: Option<(f64, Distribution)>,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct FailureStorms {
    pub(crate) factor: f64,
    pub(crate) share: f64,
    pub(crate) mean_s: f64,
}

pub(crate) struct OutageReplay {
    trace: Arc<OutageTrace>,
    reading: Option<Reading>,
    /// Added to a row's times to put it on the run's clock.
    offset: Micros,
    /// Whether the trace's own numbers are all nodes of the pool.
    keeps_numbers: bool,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct MaintenanceSchedule {
    pub(crate) every: Micros,
    pub(crate) takes: Micros,
    pub(crate) at_once: u32,
    pub(crate) first: Option<Micros>,
    pub(crate) drain: Micros,
    /// With live migration: the pause for a whole card's memory.
    pub(crate) pause_per_card: Option<Micros>,
}

impl Fault {
    pub(crate) fn cycle_s(&self) -> f64 {
        self.mtbf_s + self.repair_s.mean()
    }

    pub(crate) fn down_share(&self) -> f64 {
        self.repair_s.mean() / self.cycle_s()
    }

    /// The mean up time after a repair that holds.
    pub(crate) fn sound_uptime_s(&self) -> f64 {
        self.relapse.as_ref().map_or(self.mtbf_s, |(share, after)| (self.mtbf_s - share * after.mean()) / (1.0 - share))
    }
}

impl OutageReplay {
    /// On the run's clock and the pool's nodes.
    pub(crate) fn row(&self, index: usize) -> Option<OutageRow> {
        let row = self.trace.rows.get(index)?;
        let number =
            self.trace.numbers.as_ref().filter(|_| self.keeps_numbers).map(|numbers| numbers[row.node as usize]);
        let up = if row.up < FOREVER { row.up + self.offset } else { FOREVER };
        Some(OutageRow { node: number.unwrap_or(row.node), down: row.down + self.offset, up })
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = OutageRow> {
        (0..).map_while(|index| self.row(index))
    }
}

/// The hash and the reading stand for the rows in a `SimInput`'s fingerprint.
/// What a fingerprint needs of it: the trace's hash stands for its rows.
impl Serialize for OutageReplay {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        (&self.trace.sha256, &self.reading, self.offset, self.keeps_numbers).serialize(serializer)
    }
}

impl Outages {
    /// Nothing, if the pool is always up.
    pub(super) fn of(scenario: &Scenario, name: &str, pool: &Pool, owned: u32) -> Result<Option<Self>> {
        let of_failures =
            pool.failures.as_ref().map(|failures| Self::of_failures(scenario, name, pool, owned, failures));
        let maintenance = pool.maintenance.as_ref().map(|maintenance| MaintenanceSchedule {
            every: maintenance.every.0,
            takes: maintenance.takes.0,
            at_once: maintenance.at_once.unwrap_or(1),
            first: maintenance.first.map(|first| first.0),
            drain: maintenance.drain.unwrap_or_default().0,
            pause_per_card: maintenance.live_migration.then(|| {
                (maintenance.pause_per_gb.map_or(PAUSE_PER_GB, |pause| pause.0) as f64
                    * scenario.card(pool).memory_gb.0.min(1e6)) as Micros
            }),
        });
        let outages = of_failures.transpose()?.or(maintenance.map(|_| Self::default()));
        Ok(outages.map(|outages| Self { maintenance, ..outages }))
    }

    fn of_failures(scenario: &Scenario, name: &str, pool: &Pool, owned: u32, failures: &Failures) -> Result<Self> {
        let fault = |unit: FailureDomain, count: u32, mtbf: Duration, repair: Option<&Varying<Duration>>| Fault {
            unit,
            count,
            mtbf_s: mtbf.value(),
            repair_s: repair.map_or(Distribution::Fixed(0.0), |repair| repair.distribution.clone()),
            relapse: failures
                .relapse
                .as_ref()
                .filter(|_| unit == FailureDomain::Node)
                .map(|relapse| (relapse.share.0, relapse.after.distribution.clone())),
        };
        let faults = [
            failures.mtbf.map(|mtbf| fault(FailureDomain::Node, owned, mtbf, failures.repair.as_ref())),
            failures.card.as_ref().map(|card_failures| {
                fault(FailureDomain::Card, owned * pool.cards_per_node, card_failures.mtbf, Some(&card_failures.repair))
            }),
            failures.rack.as_ref().map(|rack_failures| {
                fault(
                    FailureDomain::Rack(rack_failures.nodes),
                    owned.div_ceil(rack_failures.nodes),
                    rack_failures.mtbf,
                    Some(&rack_failures.repair),
                )
            }),
        ];
        let trace = scenario.outage_trace(failures);
        if let Some(trace) = trace.filter(|trace| trace.nodes > owned) {
            let cause = format!("the trace names {} nodes, and the pool owns {owned}", trace.nodes);
            let error = Key::of(&["pools", name, "failures"]).fault("trace", cause);
            return Err(error.help("give the pool as many nodes as the recorded fleet had, or cut the trace down"));
        }
        let storms = failures.storms.as_ref().filter(|storms| storms.share.0 > 0.0);
        Ok(Self {
            faults: faults.into_iter().flatten().collect(),
            storms: storms.map(|storms| FailureStorms {
                factor: storms.factor.0,
                share: storms.share.0,
                mean_s: storms.duration.value(),
            }),
            replay: trace.map(|trace| OutageReplay {
                trace: Arc::clone(trace),
                reading: failures.read.clone(),
                offset: scenario.offset_of(trace.origin),
                keeps_numbers: trace.numbers.iter().flatten().all(|&number| number < owned),
            }),
            failover: failures.failover.unwrap_or_default().0,
            maintenance: None,
        })
    }

    /// The share of cards that are down: in the long run or, for a trace, in the window.
    pub(super) fn down_share(&self, owned_nodes: u32, horizon: Micros) -> f64 {
        let rows = self.replay.iter().flat_map(OutageReplay::rows);
        let replayed: f64 = rows.map(|row| (row.up.min(horizon) - row.down.max(0)).max(0) as f64).sum();
        let planned = self.maintenance.map_or(0.0, |schedule| schedule.takes as f64 / schedule.every as f64);
        let others = [replayed / horizon as f64 / f64::from(owned_nodes), planned];
        1.0 - self.faults.iter().map(Fault::down_share).chain(others).map(|share| 1.0 - share).product::<f64>()
    }

    /// How often a fault strikes work of this shape, if it lies on as few nodes and racks as it can.
    pub(super) fn faults_per_s(
        &self,
        gang: &GangRequest,
        cards_per_node: u32,
        owned_nodes: u32,
        horizon: Micros,
    ) -> f64 {
        let cards = gang.compute.max(gang.memory).div_ceil(CARD);
        let nodes = cards.div_ceil(cards_per_node.into());
        let exposed = |fault: &Fault| match fault.unit {
            FailureDomain::Card => cards,
            FailureDomain::Node => nodes,
            FailureDomain::Rack(size) => nodes.div_ceil(size.into()),
        };
        let replayed =
            self.replay.iter().flat_map(OutageReplay::rows).filter(|row| (0..horizon).contains(&row.down)).count();
        let per_node_s = replayed as f64 / f64::from(owned_nodes) / Duration(horizon).value();
        self.faults.iter().map(|fault| exposed(fault) as f64 / fault.mtbf_s).sum::<f64>() + per_node_s * nodes as f64
    }
}
