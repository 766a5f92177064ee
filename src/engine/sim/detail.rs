//! One replication looked at closely: its ledger hour by hour, its jobs, and its cards at a busy moment.

use super::conditions::Conditions;
use super::events::{Event, EventKind};
use super::observer::{JobRecord, Observer};
use super::{CallerUse, Cancellation, PoolUse, Sim};
use crate::engine::fleet::{CardState, each_card};
use crate::engine::scheduler::Policies;
use crate::error::Result;
use crate::scenario::compiled::SimInput;
use crate::units::{HOUR, Micros, cards, hours};

/// Over all pools. A picture of more would show nothing.
const MAX_CARDS_SHOWN: u32 = 1024;
pub(crate) const MAX_POOLS_SHOWN: usize = 4;

pub(crate) struct ReplicationDetail {
    pub(crate) hours: Vec<HourlyUse>,
    pub(crate) traffic: Vec<TrafficHour>,
    /// When most was allocated.
    pub(crate) snapshot: Snapshot,
    /// At the end of each hour that was to be filmed.
    pub(crate) frames: Vec<Snapshot>,
    /// (customer, billing month from 0, availability), for the customers of services.
    pub(crate) months: Vec<(usize, usize, f64)>,
}

/// The card-hours of one pool in one hour of the window.
#[derive(Clone, Debug)]
pub(crate) struct HourlyUse {
    /// From 0 at the window's opening. The last may be partial.
    pub(crate) hour: i64,
    pub(crate) pool: usize,
    pub(crate) owned: f64,
    pub(crate) allocated: f64,
    pub(crate) stranded: f64,
    pub(crate) idle: f64,
    pub(crate) spare: f64,
    pub(crate) down: f64,
    /// `allocated`, by tenant.
    pub(crate) by_tenant: Vec<f64>,
}

/// One hour of a service that counts tokens.
pub(crate) struct TrafficHour {
    pub(crate) hour: i64,
    pub(crate) tenant: usize,
    pub(crate) used: CallerUse,
    /// In seconds of one replica.
    pub(crate) ready_s: f64,
    pub(crate) wasted_s: f64,
}

/// The cards at the end of an hour.
#[derive(Clone, Debug, Default)]
pub(crate) struct Snapshot {
    /// From the window's opening.
    pub(crate) at_h: f64,
    pub(crate) pools: Vec<PoolView>,
}

#[derive(Clone, Debug)]
pub(crate) struct PoolView {
    /// The first of those in service.
    pub(crate) nodes: Vec<NodeView>,
    /// Owned nodes that wait as spares, and those that are down.
    pub(crate) spare_nodes: u32,
    pub(crate) down_nodes: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct NodeView {
    pub(crate) cards: Vec<CardView>,
}

#[derive(Clone, Debug)]
pub(crate) struct CardView {
    pub(crate) is_down: bool,
    pub(crate) slices: Vec<SliceView>,
    /// The share of the pool's demand that could not use what is free here.
    pub(crate) stranded_share: f64,
}

/// A stretch of a card, from 0 to 1: its slots under MIG, and else its compute.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SliceView {
    pub(crate) tenant: usize,
    pub(crate) from: f64,
    pub(crate) to: f64,
}

struct Log<F> {
    on_job: F,
    months: Vec<(usize, usize, f64)>,
}

impl<F: FnMut(&JobRecord<'_>)> Observer for Log<F> {
    fn job_ended(&mut self, record: &JobRecord<'_>) {
        (self.on_job)(record);
    }

    fn month_ended(&mut self, customer: usize, month: usize, availability: f64) {
        self.months.push((customer, month, availability));
    }
}

impl SimInput {
    /// The hours of the window, of which the last may be partial.
    pub(crate) fn window_hours(&self) -> i64 {
        (self.horizon - 1) / HOUR + 1
    }
}

impl ReplicationDetail {
    /// The hours in which a spell of more cards down begins.
    pub(crate) fn outage_hours(&self) -> Vec<i64> {
        let hours = self.hours.chunk_by(|a, b| a.hour == b.hour);
        let down: Vec<f64> = hours.map(|pools| pools.iter().map(|used| used.down).sum()).collect();
        let rises = |hour: usize| hour > 0 && down[hour] > down[hour - 1] + 1e-6;
        (1..down.len()).filter(|&hour| rises(hour) && !rises(hour - 1)).map(|hour| hour as i64).collect()
    }
}

/// Runs a replication again, and hands `on_job` each job of the window as it ends.
pub(crate) fn detail(
    input: &SimInput,
    policies: &Policies,
    replication: u32,
    snapshot_hours: std::ops::Range<i64>,
    stop: &Cancellation,
    on_job: &mut dyn FnMut(&JobRecord<'_>),
) -> Result<ReplicationDetail> {
    let conditions = Conditions::settled(input, policies, replication, stop)?;
    // Stranding is weighted by the whole window's demand, which only a first pass can tell.
    let mut log = Log { on_job, months: Vec::new() };
    let weights: Vec<Vec<f64>> = {
        let mut sim = Sim::open(input, policies, conditions.clone(), stop, Some(&mut log))?;
        sim.close()?;
        (0..input.pools.len()).map(|pool| sim.world.meter.weights(input, pool)).collect()
    };

    let mut sim = Sim::open(input, policies, conditions, stop, None)?;
    let mut detail = ReplicationDetail {
        hours: Vec::new(),
        traffic: Vec::new(),
        snapshot: Snapshot::default(),
        frames: Vec::new(),
        months: log.months,
    };
    let mut before = vec![(PoolUse::default(), vec![0.0; input.tenants.len()]); input.pools.len()];
    let mut most_allocated = -1.0;
    let mut flowed = vec![(CallerUse::default(), 0.0, 0.0); input.tenants.len()];
    for hour in 0..input.window_hours() {
        let end = input.horizon.min((hour + 1) * HOUR);
        stop.check()?;
        sim.run_until(Event::new(end, EventKind::Finish, 0))?;
        for (pool, before) in before.iter_mut().enumerate() {
            let after = sim.so_far(pool, &weights[pool], end);
            let step = |of: fn(&PoolUse) -> f64| (of(&after.0) - of(&before.0)).max(0.0);
            detail.hours.push(HourlyUse {
                hour,
                pool,
                owned: step(|used| used.owned),
                allocated: step(|used| used.compute.allocated),
                stranded: step(|used| used.compute.stranded),
                idle: step(|used| used.compute.idle),
                spare: step(|used| used.spare),
                down: step(|used| used.down),
                by_tenant: after.1.iter().zip(&before.1).map(|(after, before)| (after - before).max(0.0)).collect(),
            });
            *before = after;
        }
        for (service, customer) in sim.world.services.iter_mut().zip(&input.customers) {
            let Some(service) = service.as_mut().filter(|autoscaler| autoscaler.tokens.is_some()) else { continue };
            service.count_requests(end);
            detail.traffic.extend(service.tokens.as_ref().map(|tokens| {
                let now = (tokens.used.all(), tokens.used.ready_s, tokens.used.wasted_s);
                let before = std::mem::replace(&mut flowed[customer.tenant], now);
                let used = now.0.plus(before.0, -1.0);
                let ready_s = now.1 - before.1;
                let wasted_s = now.2 - before.2;
                TrafficHour { hour, tenant: customer.tenant, used, ready_s, wasted_s }
            }));
        }
        let allocated = sim.allocated_cards();
        let snapshot = || {
            let pools = weights.iter().enumerate().map(|(pool, weights)| sim.view(pool, weights));
            Snapshot { at_h: hours(end), pools: pools.collect() }
        };
        detail.frames.extend(snapshot_hours.contains(&hour).then(snapshot));
        if allocated > most_allocated {
            (most_allocated, detail.snapshot) = (allocated, snapshot());
        }
    }
    Ok(detail)
}

impl Sim<'_> {
    /// A pool's ledger up to `now`, and the card-hours of each tenant in it.
    fn so_far(&self, pool: usize, weights: &[f64], now: Micros) -> (PoolUse, Vec<f64>) {
        let input = self.input;
        let meter = &self.world.meter;
        let mut by_tenant = vec![0.0; input.tenants.len()];
        for (account, used) in
            input.accounts.iter().zip(meter.accounts(now)).filter(|(account, _)| account.pool == pool)
        {
            by_tenant[account.tenant] += used.held_h * cards(input.slice_profile(account).compute);
        }
        (meter.pool(input, pool, self.scheduler.pool(pool), weights, now), by_tenant)
    }

    fn allocated_cards(&self) -> f64 {
        let held = |(number, account)| {
            self.world.meter.account(number).level() as f64 * cards(self.input.slice_profile(account).compute)
        };
        self.input.accounts.iter().enumerate().map(held).sum()
    }

    fn view(&self, index: usize, weights: &[f64]) -> PoolView {
        let pool = self.scheduler.pool(index);
        let pool_input = &self.input.pools[index];
        let room = MAX_CARDS_SHOWN / self.input.pools.len().min(MAX_POOLS_SHOWN) as u32;
        let shown = if index < MAX_POOLS_SHOWN { (room / pool_input.cards_per_node.max(2)).max(1) } else { 0 };
        let node_requests = &pool.hardware.node_requests;
        let nodes = pool.nodes().iter().take(shown as usize).map(|node| {
            let cards = pool.cards_of(node).iter().map(|&card| {
                let unable =
                    node_requests.iter().zip(weights).filter(|(node_request, _)| !node.can_use(card, node_request));
                CardView {
                    is_down: node.is_vacant() || card == CardState::FAILED,
                    slices: Vec::new(),
                    stranded_share: unable.map(|(_, weight)| weight).sum(),
                }
            });
            NodeView { cards: cards.collect() }
        });
        let mut nodes: Vec<NodeView> = nodes.collect();
        for (_, job) in &self.scheduler.jobs {
            let job_class = &self.input.job_classes[job.job_class];
            for allocation in job
                .allocations
                .iter()
                .filter(|allocation| job_class.pool_options[job.option].partition == index && allocation.node < shown)
            {
                let slice_profile = &node_requests[allocation.node_request as usize].slice_profile;
                for card in each_card(allocation.cards) {
                    let slices = &mut nodes[allocation.node as usize].cards[card].slices;
                    let (from, width) = match allocation.position {
                        0 => (slices.last().map_or(0.0, |last| last.to), cards(slice_profile.compute)),
                        slots => (
                            cards(slice_profile.memory) * f64::from(slots.trailing_zeros())
                                / f64::from(slots.count_ones()),
                            cards(slice_profile.memory),
                        ),
                    };
                    slices.push(SliceView { tenant: job_class.tenant, from, to: from + width });
                }
            }
        }
        let (spare_nodes, down_nodes) =
            if pool_input.has_roster() { self.rosters[index].spare_and_down() } else { (pool_input.spare_nodes, 0) };
        PoolView { nodes, spare_nodes, down_nodes }
    }
}
