//! What a replication's ledger costs and earns.

mod costs;
mod prices;

pub(crate) use costs::{Costs, NodeCost};
pub(crate) use prices::Offer;

use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::sim::{Buckets, Ledger, PoolUse};
use crate::units::{MONTH, cards};

/// A scenario's money, ready to be set against any of its ledgers.
pub(crate) struct Economy<'a> {
    plan: &'a Plan,
    /// By pool.
    pub(crate) node_costs: Vec<NodeCost>,
    /// By pool, then cut.
    pub(crate) offers: Vec<Vec<Offer>>,
    /// In the window.
    overhead: f64,
    subsidy: f64,
    pub(crate) target_margin: f64,
}

/// One replication's books.
pub(crate) struct Books {
    pub(crate) fleet: Statement,
    pub(crate) pools: Vec<Statement>,
    pub(crate) tenants: Vec<Bill>,
}

/// The books of one pool, or of all.
#[derive(Clone, Copy, Default)]
pub(crate) struct Statement {
    pub(crate) nodes: u64,
    pub(crate) used: PoolUse,
    pub(crate) sold: Bill,
    pub(crate) cost: Costs,
    pub(crate) subsidy: f64,
}

/// Card-hours, and what they earn.
#[derive(Clone, Copy)]
pub(crate) struct Bill {
    pub(crate) allocated: f64,
    pub(crate) useful: f64,
    /// With each slice counted at the larger of its compute and memory.
    pub(crate) billed: f64,
    /// With each slice counted at its weight in the price list.
    pub(crate) weighted: f64,
    /// Unknown where any of it has no list price.
    pub(crate) revenue: Option<f64>,
}

impl Default for Bill {
    fn default() -> Self {
        Self { allocated: 0.0, useful: 0.0, billed: 0.0, weighted: 0.0, revenue: Some(0.0) }
    }
}

impl Bill {
    fn add(&mut self, other: &Self) {
        self.allocated += other.allocated;
        self.useful += other.useful;
        self.billed += other.billed;
        self.weighted += other.weighted;
        self.revenue = self.revenue.zip(other.revenue).map(|(sum, more)| sum + more);
    }
}

impl Statement {
    fn add(&mut self, other: &Self) {
        let both = |a: Buckets, b: Buckets| Buckets {
            allocated: a.allocated + b.allocated,
            stranded: a.stranded + b.stranded,
            idle: a.idle + b.idle,
        };
        let (a, b) = (self.used, other.used);
        self.used = PoolUse {
            owned: a.owned + b.owned,
            down: a.down + b.down,
            spare: a.spare + b.spare,
            compute: both(a.compute, b.compute),
            memory: both(a.memory, b.memory),
            failures: a.failures + b.failures,
        };
        self.nodes += other.nodes;
        self.sold.add(&other.sold);
        self.cost.add(&other.cost);
        self.subsidy += other.subsidy;
    }

    pub(crate) fn profit(&self) -> Option<f64> {
        Some(self.sold.revenue? - self.cost.total())
    }

    /// What tenants must pay between them, once the subsidy is spent.
    pub(crate) fn unsubsidized_cost(&self) -> f64 {
        (self.cost.total() - self.subsidy).max(0.0)
    }
}

impl<'a> Economy<'a> {
    pub(crate) fn new(scenario: &Scenario, plan: &'a Plan) -> Self {
        let (business, months) = (&scenario.file.business, plan.horizon as f64 / MONTH as f64);
        let pools = || scenario.file.pools.values();
        Self {
            plan,
            node_costs: pools().map(NodeCost::new).collect(),
            offers: pools().zip(&plan.pools).map(|(pool, planned)| prices::offers(pool, &planned.cuts)).collect(),
            overhead: business.overhead_per_month.0 * months,
            subsidy: business.subsidy_per_month.0 * months,
            target_margin: business.target_margin.0,
        }
    }

    pub(crate) fn books(&self, ledger: &Ledger) -> Books {
        let open =
            |(&used, cost): (&PoolUse, &NodeCost)| Statement { used, cost: cost.of(&used), ..Statement::default() };
        let mut pools: Vec<Statement> = ledger.pools.iter().zip(&self.node_costs).map(open).collect();
        let mut tenants = vec![Bill::default(); self.plan.tenants.len()];
        for (account, used) in self.plan.accounts.iter().zip(&ledger.accounts) {
            let (cut, offer) = (self.plan.cut(account), &self.offers[account.pool][account.cut]);
            let bill = Bill {
                allocated: used.held_h * cards(cut.compute),
                useful: used.useful_h * cards(cut.compute),
                billed: used.held_h * cards(cut.billed()),
                weighted: used.held_h * offer.weight,
                revenue: offer.list_price_per_hour.map(|price| used.held_h * price),
            };
            pools[account.pool].sold.add(&bill);
            tenants[account.tenant].add(&bill);
        }
        // Where nothing else costs anything, cards are the only key to share by.
        let has_costs = pools.iter().any(|pool| pool.cost.total() > 0.0);
        let key = |pool: &Statement| if has_costs { pool.cost.total() } else { pool.used.owned };
        let (all, mut fleet) = (pools.iter().map(key).sum::<f64>(), Statement::default());
        for (pool, planned) in pools.iter_mut().zip(&self.plan.pools) {
            pool.nodes = planned.owned_nodes().into();
            let share = key(pool) / all;
            (pool.cost.overhead, pool.subsidy) = (self.overhead * share, self.subsidy * share);
            fleet.add(pool);
        }
        Books { fleet, pools, tenants }
    }
}
