//! A scenario with the money compiled out: all that a replication needs, and nothing else.

mod blocks;
mod bottlenecks;
mod checkpoints;
mod clientele;
mod contracts;
mod customers;
mod drift;
mod hardware;
mod job_classes;
mod later;
mod live_jobs;
mod menu;
mod node_counts;
mod outages;
mod pattern;
mod pool_options;
mod pools;
mod replay;
mod running;
mod sampling;
mod service;
mod shopping;
mod tenants;
mod volume;
mod warmup;
mod work;

pub(crate) use blocks::Blocks;
pub(crate) use checkpoints::Checkpoints;
pub(crate) use contracts::Contract;
pub(crate) use customers::{ChurnHazard, CommercialTerms, Customer};
pub(crate) use drift::DriftInput;
pub(crate) use hardware::{GangRequest, Hardware, Host, NodeKind, NodeRequest, SliceProfile};
pub(crate) use job_classes::{Account, JobClass, PoolOption, PurchaseOption};
pub(crate) use later::{Later, Piece, Source};
pub(crate) use live_jobs::MAX_LIVE_JOBS;
pub(crate) use menu::ProfileFit;
pub(crate) use node_counts::NodeCount;
pub(crate) use outages::{FailureDomain, FailureStorms, Fault, MaintenanceSchedule, Outages};
pub(crate) use pattern::Pattern;
pub(crate) use replay::{Overruled, Replay};
pub(crate) use running::Handover;
pub(crate) use service::{
    CallerInput, Conversations, FirstTokenTables, LOADS, Offer, RecordedTables, SATURATED, Served, Service,
    TimeHistogram, TokenTraffic,
};
pub(crate) use shopping::{PoolChoices, PoolPrices, Shopping};
pub(crate) use tenants::{JobSize, JobSource, Jobs, TenantInput, Work};
pub(crate) use warmup::{PATIENCES_TO_SETTLE, WEEKLY_BUSY_SPELL, WarmupLimits};
pub(crate) use work::TenantWork;

use serde::Serialize;

use crate::error::Result;
use crate::scenario::tariff::{MarketPath, Metering};
use crate::scenario::{Scenario, Scheduler, Sharing};
use crate::units::{CARD, DAY, Distribution, Micros, Percentile, Units};

#[derive(Serialize)]
pub(crate) struct SimInput {
    pub(crate) seed: u64,
    /// The shortest that any replication takes.
    pub(crate) warmup: Micros,
    pub(crate) settling: WarmupLimits,
    pub(crate) horizon: Micros,
    /// The length of each billing month, but for a last one that the window cuts short.
    pub(crate) billing_month: Micros,
    /// The jobs that a replication is expected to start with, or to have put off at once.
    pub(crate) jobs_held_aside: f64,
    /// The factor on all demand, drawn once a replication.
    pub(crate) forecast: Distribution,
    /// Whether a stress run is made. It only widens intervals, which a search does not read.
    pub(crate) has_stress_run: bool,
    pub(crate) scheduler: Scheduler,
    /// Those to report beside the 99th.
    pub(crate) wait_percentiles: Vec<Percentile>,
    pub(crate) pools: Vec<PoolInput>,
    pub(crate) tenants: Vec<TenantInput>,
    pub(crate) job_classes: Vec<JobClass>,
    /// What the ledger meters: each tenant's use of each profile in each pool.
    pub(crate) accounts: Vec<Account>,
    pub(crate) customers: Vec<Customer>,
    /// The list price's, and then each tariff's.
    pub(crate) tariffs: Vec<Metering>,
    pub(crate) market: MarketPath,
    /// By pool, if any spot work may use spares: those nodes, as further partitions.
    pub(crate) lent_spares: Vec<Hardware>,
    /// How long before they retire nodes stop taking work.
    pub(crate) drain: Micros,
    /// Zero, unless this is a later window, which opens so long after the scenario's own.
    pub(crate) elapsed: Micros,
    /// Whether this is a later window. Its prices, its fleet and its customers then hold still.
    pub(crate) is_later_window: bool,
    /// Nothing, unless the planning period is followed.
    #[serde(skip_serializing_if = "Later::adds_nothing")]
    pub(crate) later: Option<Later>,
}

#[derive(Serialize)]
pub(crate) struct PoolInput {
    pub(crate) name: String,
    pub(crate) hardware: Hardware,
    pub(crate) spare_nodes: u32,
    /// From the opening, by time. `hardware` and `spare_nodes` have a place for the most that there ever are.
    pub(crate) counts: Vec<NodeCount>,
    pub(crate) cards_per_node: u32,
    /// The profiles on sale.
    pub(crate) slice_profiles: Vec<SliceProfile>,
    pub(crate) outages: Option<Outages>,
    /// If its slices share a card's time, and any could get other than it was promised.
    pub(crate) sharing: Option<Sharing>,
}

impl PoolInput {
    /// The most cards that it ever has in service.
    pub(crate) fn in_service(&self) -> Units {
        Units::from(self.hardware.nodes) * Units::from(self.cards_per_node) * CARD
    }

    /// The share of its cards that are expected to be down.
    pub(crate) fn down_share(&self, horizon: Micros) -> f64 {
        self.outages.as_ref().map_or(0.0, |outages| outages.down_share(self.places(), horizon))
    }

    /// With live migration: how long a guest with a whole card's memory stands still.
    pub(crate) fn pause_per_card(&self) -> Option<Micros> {
        self.outages.as_ref()?.maintenance?.pause_per_card
    }
}

impl SimInput {
    /// The `SimInput` before any customer has weighed a reservation. Fails where a tenant asks for what no pool offers,
    /// or the run is past a limit.
    pub(crate) fn compile(scenario: &Scenario) -> Result<Self> {
        Self::with_customers(scenario, None)
    }

    /// With `customers`, if there are any, in place of the scenario's own.
    pub(crate) fn with_customers(scenario: &Scenario, customers: Option<Vec<Customer>>) -> Result<Self> {
        Self::build(scenario, customers).map_err(|error| scenario.document.locate(error))
    }

    fn build(scenario: &Scenario, customers: Option<Vec<Customer>>) -> Result<Self> {
        let run = &scenario.file.run;
        let pools = scenario.file.pools.iter().zip(scenario.holdings());
        let pools = pools.map(|((name, pool), holdings)| pools::pool_input(scenario, name, pool, &holdings));
        let mut input = Self {
            seed: run.seed,
            warmup: 0,
            settling: WarmupLimits::default(),
            horizon: run.horizon.0,
            billing_month: run.billing_month(),
            jobs_held_aside: 0.0,
            forecast: Distribution::factor(run.forecast_error.0),
            has_stress_run: true,
            scheduler: scenario.file.scheduler.clone(),
            wait_percentiles: run.wait_percentiles.iter().copied().filter_map(Percentile::new).collect(),
            pools: pools.collect::<Result<_>>()?,
            tenants: Vec::new(),
            job_classes: Vec::new(),
            accounts: Vec::new(),
            customers: Vec::new(),
            tariffs: scenario.tariffs().map(|(_, tariff)| Metering::new(&tariff, scenario.start)).collect(),
            market: MarketPath::of(scenario),
            lent_spares: Vec::new(),
            drain: 0,
            elapsed: scenario.elapsed(),
            is_later_window: scenario.sample.is_some(),
            later: None,
        };
        for entry in scenario.tenants() {
            tenants::add(&mut input, scenario, entry)?;
        }
        if let Some(customers) = customers {
            input.customers = customers;
        }
        pools::check_priced_profiles(&input, scenario)?;
        contracts::check_reservations(&input, scenario)?;
        volume::forecast_job_classes(&mut input);
        if input.expect_volumes() {
            volume::forecast_job_classes(&mut input);
        }
        volume::forecast_node_requests(&mut input);
        input.mark_pool_options();
        input.drain = input.drain_time();
        if input.accounts.iter().any(|account| account.is_on_spares) {
            input.lent_spares =
                input.pools.iter().map(|pool| Hardware { nodes: pool.spare_nodes, ..pool.hardware.clone() }).collect();
        }
        input.warmup = run.warmup.map_or_else(|| input.base_warmup(), |warmup| warmup.0);
        let events = input.check_work(scenario, run.replications)?;
        input.check_live_jobs(scenario)?;
        input.jobs_held_aside = input.jobs_held_aside();
        input.settling = input.settling(run.extends_warmup(), events);
        Ok(input)
    }

    /// Leaves out the following of each job's progress wherever nothing could disturb it, and of its terms if it has none.
    fn mark_pool_options(&mut self) {
        for (index, pool) in self.pools.iter_mut().enumerate() {
            let could_contend = |account: &Account| {
                account.fit.compute > pool.slice_profiles[account.slice_profile].compute || account.fit.bandwidth > 0
            };
            let contends = self.accounts.iter().filter(|account| account.pool == index).any(could_contend);
            pool.sharing.take_if(|_| !contends);
        }
        for option in self.job_classes.iter_mut().flat_map(|job_class| &mut job_class.pool_options) {
            let pool = &self.pools[option.pool];
            option.tracks_progress =
                option.checkpoints.is_some() || pool.sharing.is_some() || pool.pause_per_card().is_some();
            let account = &self.accounts[option.account];
            option.has_terms = account.is_coverable || account.is_spot || self.tariffs[account.tariff].rounds();
        }
    }

    /// Whether the last billing month is shorter than any calendar month.
    pub(crate) fn has_partial_month(&self) -> bool {
        (1..28 * DAY).contains(&(self.horizon % self.billing_month))
    }

    /// Each partition's pool and hardware.
    pub(crate) fn partitions(&self) -> impl Iterator<Item = (usize, &Hardware)> {
        self.pools.iter().map(|pool| &pool.hardware).enumerate().chain(self.lent_spares.iter().enumerate())
    }

    pub(crate) fn spares_partition(&self, pool: usize) -> Option<usize> {
        (!self.lent_spares.is_empty()).then_some(self.pools.len() + pool)
    }

    pub(crate) fn pool_of_partition(&self, partition: usize) -> usize {
        partition % self.pools.len()
    }

    /// A customer's place among its tenant's, from 1, as users see it.
    pub(crate) fn customer_number(&self, customer: usize) -> usize {
        customer - self.tenants[self.customers[customer].tenant].terms.customers.start + 1
    }

    pub(crate) fn customers_of(&self, tenant: usize) -> &[Customer] {
        &self.customers[self.tenants[tenant].terms.customers.clone()]
    }

    pub(crate) fn slice_profile(&self, account: &Account) -> &SliceProfile {
        &self.pools[account.pool].slice_profiles[account.slice_profile]
    }

    /// Equal for `SimInput`s whose replications are equal, so that they can share them.
    pub(crate) fn fingerprint(&self) -> [u8; 32] {
        crate::fingerprint::fingerprint(self)
    }
}
