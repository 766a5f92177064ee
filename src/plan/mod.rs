//! A scenario with the money compiled out: all that a replication needs, and nothing else.

mod hardware;
mod pattern;
mod tenants;
mod volume;

use sha2::{Digest, Sha256};

pub(crate) use hardware::{Cut, Hardware, Host, NodeKind, Piece, Shape};
pub(crate) use pattern::Pattern;
pub(crate) use tenants::{Jobs, Service, Source, Tenant, Work};

use crate::error::Result;
use crate::scenario::{Scenario, Scheduler};
use crate::units::{Distribution, Micros};

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) seed: u64,
    pub(crate) warmup: Micros,
    /// The warm-up that the demand calls for.
    pub(crate) settling_time: Micros,
    pub(crate) horizon: Micros,
    /// The factor on all demand, drawn once a replication.
    pub(crate) forecast: Distribution,
    pub(crate) scheduler: Scheduler,
    pub(crate) pools: Vec<PoolPlan>,
    pub(crate) tenants: Vec<Tenant>,
    pub(crate) requests: Vec<Request>,
    /// What the ledger meters: each tenant's use of each profile in each pool.
    pub(crate) accounts: Vec<Account>,
}

#[derive(Debug)]
pub(crate) struct PoolPlan {
    pub(crate) name: String,
    pub(crate) hardware: Hardware,
    pub(crate) spare_nodes: u32,
    pub(crate) cards_per_node: u32,
    /// The profiles on sale.
    pub(crate) cuts: Vec<Cut>,
    pub(crate) failures: Option<Failures>,
}

#[derive(Debug)]
pub(crate) struct Failures {
    pub(crate) uptime_s: Distribution,
    pub(crate) repair_s: Distribution,
}

/// One profile and count, as one tenant asks for it.
#[derive(Debug)]
pub(crate) struct Request {
    pub(crate) tenant: usize,
    pub(crate) profile: String,
    pub(crate) count: u32,
    /// In file order. Empty if no pool, or the tenant's quota, could ever hold it.
    pub(crate) routes: Vec<Route>,
    /// The mean number of these that are wanted at once, in the window.
    pub(crate) mean_held: f64,
    pub(crate) starts_per_hour: f64,
}

/// A request in one of the pools that could serve it.
#[derive(Debug)]
pub(crate) struct Route {
    pub(crate) pool: usize,
    pub(crate) shape: Shape,
    pub(crate) speed: f64,
    pub(crate) account: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Account {
    pub(crate) tenant: usize,
    pub(crate) pool: usize,
    pub(crate) cut: usize,
}

impl PoolPlan {
    pub(crate) fn owned_nodes(&self) -> u32 {
        self.hardware.nodes + self.spare_nodes
    }

    /// The long-run share of its nodes that are down.
    pub(crate) fn down_share(&self) -> f64 {
        self.failures.as_ref().map_or(0.0, |it| it.repair_s.mean() / (it.repair_s.mean() + it.uptime_s.mean()))
    }
}

impl Plan {
    /// Fails where a tenant asks for what no pool offers, or the run is past a limit.
    pub(crate) fn compile(scenario: &Scenario) -> Result<Self> {
        Self::build(scenario).map_err(|error| scenario.document.locate(error))
    }

    fn build(scenario: &Scenario) -> Result<Self> {
        let run = &scenario.file.run;
        let pools = scenario.file.pools.iter().map(|(name, pool)| hardware::pool_plan(name, pool, scenario.card(pool)));
        let mut plan = Self {
            seed: run.seed,
            warmup: 0,
            settling_time: 0,
            horizon: run.horizon.0,
            forecast: Distribution::factor(run.forecast_error.0),
            scheduler: scenario.file.scheduler.clone(),
            pools: pools.collect::<Result<_>>()?,
            tenants: Vec::new(),
            requests: Vec::new(),
            accounts: Vec::new(),
        };
        for entry in scenario.tenants() {
            tenants::add(&mut plan, scenario, entry)?;
        }
        hardware::check_priced_profiles(&plan, scenario)?;
        volume::forecast_requests(&mut plan);
        plan.settling_time = plan.time_to_settle();
        plan.warmup = run.warmup.map_or(plan.settling_time, |warmup| warmup.0);
        plan.check_work(scenario, run.replications)?;
        Ok(plan)
    }

    pub(crate) fn cut(&self, account: &Account) -> &Cut {
        &self.pools[account.pool].cuts[account.cut]
    }

    /// Equal for plans whose replications are equal, so that they can share them.
    pub(crate) fn fingerprint(&self) -> [u8; 32] {
        Sha256::digest(format!("{self:?}")).into()
    }
}
