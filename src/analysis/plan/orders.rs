//! What a plan adds to a scenario's own purchases and retirements, and the dates on which it may do so.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::json;

use crate::error::{Error, Key, Result};
use crate::finance::DiscountRate;
use crate::scenario::{Buying, Holdings, Override, Purchase, Retirement, Scenario};
use crate::units::{Duration, Micros, times_in};

/// Each takes its own simulations.
const MAX_STAGES: usize = 240;

/// Nodes that join one pool, or if negative leave it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Order {
    pub(super) pool: usize,
    pub(super) time: Micros,
    pub(super) nodes: i64,
}

/// A scenario with its planning period written down, so that no purchase lengthens it.
#[derive(Clone)]
pub(super) struct Calendar {
    pub(super) scenario: Scenario,
    /// From one date on which the fleet may change to the next. They cover the period.
    pub(super) stages: Vec<Range<Micros>>,
    pub(super) end: Micros,
}

impl Calendar {
    pub(super) fn of(scenario: &Scenario) -> Result<Self> {
        let pools = || scenario.file.pools.values().filter(|pool| pool.buying.is_some());
        let refuse = |cause: &str, remedy: &str| scenario.document.locate(Error::new(cause).help(remedy));
        if pools().next().is_none() {
            let remedy = "give one a key such as buying = { every = \"3mo\", lead_time = \"4mo\" }";
            return Err(refuse("no pool has `buying`, so there is nothing to plan", remedy));
        }
        let end = scenario.planning_period().or(pools().filter_map(|pool| Some(pool.cost.life?.0)).max());
        let end = end
            .ok_or_else(|| refuse("there is no period to plan for", "set `business.planning_period`, as in \"5y\""))?;
        let dates = pools().flat_map(|pool| &pool.buying).flat_map(|buying| times_in(0..end, buying.every.0));
        let dates: Vec<Micros> = dates.chain([end]).collect::<BTreeSet<_>>().into_iter().collect();
        if dates.len() > MAX_STAGES + 1 {
            return Err(refuse(
                "a plan may have 240 dates on which to buy",
                "lengthen `buying.every`, or shorten the period",
            ));
        }
        Ok(Self {
            scenario: scenario.with(&[Self::period(end)])?,
            stages: dates.windows(2).map(|pair| pair[0]..pair[1]).collect(),
            end,
        })
    }

    fn period(end: Micros) -> Override {
        Override::new(Key::of(&["business", "planning_period"]), Duration(end).to_string())
    }

    pub(super) fn pools(&self) -> Range<usize> {
        0..self.scenario.file.pools.len()
    }

    pub(super) fn buying(&self, pool: usize) -> Option<&Buying> {
        self.scenario.file.pools[pool].buying.as_ref()
    }

    pub(super) fn may_retire(&self, pool: usize, time: Micros) -> bool {
        self.buying(pool).is_some_and(|buying| time % buying.every.0 == 0)
    }

    pub(super) fn may_deliver(&self, pool: usize, time: Micros) -> bool {
        self.may_retire(pool, time) && time >= self.lead_time(pool)
    }

    pub(super) fn lead_time(&self, pool: usize) -> Micros {
        self.buying(pool).and_then(|buying| buying.lead_time).unwrap_or_default().0
    }

    /// A pool's own purchases and retirements, with those of `orders`.
    fn lists(&self, index: usize, orders: &[Order]) -> (Vec<Purchase>, Vec<Retirement>) {
        let pool = &self.scenario.file.pools[index];
        let (mut purchases, mut retirements) = (pool.purchases.clone(), pool.retirements.clone());
        for order in orders.iter().filter(|order| order.pool == index) {
            match order.nodes {
                0 => {}
                1.. => purchases.push(pool.order(order.time, order.nodes as u32)),
                _ => retirements.push(pool.sale(order.time, -order.nodes as u32)),
            }
        }
        (purchases, retirements)
    }

    pub(super) fn holdings(&self, pool: usize, orders: &[Order]) -> Holdings {
        let (purchases, retirements) = self.lists(pool, orders);
        Holdings::of(&self.scenario.file.pools[pool], &purchases, &retirements, self.scenario.start, self.end)
    }

    /// The present value of a pool's capex, resale and closing value.
    pub(super) fn hardware_value(&self, pool: usize, holdings: &Holdings) -> f64 {
        holdings.present_value(DiscountRate::of_pool(&self.scenario, pool), self.end)
    }

    pub(super) fn all_hardware_value(&self, orders: &[Order]) -> f64 {
        self.pools().map(|pool| self.hardware_value(pool, &self.holdings(pool, orders))).sum()
    }

    /// By stage, and then by pool: the nodes owned as the stage opens.
    pub(super) fn fleets(&self, orders: &[Order]) -> Vec<Vec<u32>> {
        let holdings: Vec<Holdings> = self.pools().map(|pool| self.holdings(pool, orders)).collect();
        self.stages
            .iter()
            .map(|stage| holdings.iter().map(|held| held.nodes_at(stage.start) as u32).collect())
            .collect()
    }

    /// The scenario of one stage that opens with `fleet`. Fails if that is past a limit, or leaves a contract no room.
    pub(super) fn in_stage(&self, stage: usize, fleet: &[u32]) -> Result<Scenario> {
        let span = &self.stages[stage];
        let mut variant = self.scenario.focused_on(span.clone(), false);
        for (pool, held) in self.pools().zip(self.scenario.holdings()) {
            let order =
                Order { pool, time: span.start, nodes: i64::from(fleet[pool]) - held.nodes_at(span.start) as i64 };
            let own = &mut variant.file.pools[pool];
            (own.purchases, own.retirements) = self.lists(pool, &[order]);
        }
        variant.check_fleet(&variant.holdings(), span).map(|()| variant)
    }

    /// What puts `orders` in the scenario.
    pub(super) fn overrides(&self, orders: &[Order]) -> Vec<Override> {
        let of_pools = self.scenario.file.pools.iter().enumerate().flat_map(|(index, (name, pool))| {
            let (purchases, retirements) = self.lists(index, orders);
            let lists = [
                ("purchases", purchases.len() > pool.purchases.len(), json!(purchases)),
                ("retirements", retirements.len() > pool.retirements.len(), json!(retirements)),
            ];
            let changed = lists.into_iter().filter(|&(_, is_changed, _)| is_changed);
            changed.map(|(key, _, list)| Override::of_json(Key::of(&["pools", name, key]), list))
        });
        [Self::period(self.end)].into_iter().chain(of_pools).collect()
    }

    /// The same nodes, with each pool's all delivered on its first date.
    pub(super) fn all_at_once(&self, orders: &[Order]) -> Vec<Order> {
        let bought = self.pools().filter_map(|pool| {
            let time = self.stages.iter().map(|stage| stage.start).find(|&time| self.may_deliver(pool, time))?;
            let nodes = orders.iter().filter(|order| order.pool == pool).map(|order| order.nodes.max(0)).sum();
            Some(Order { pool, time, nodes }).filter(|order| order.nodes > 0)
        });
        bought.chain(orders.iter().copied().filter(|order| order.nodes < 0)).collect()
    }
}
