//! How each figure is read off one replication.

use indexmap::IndexMap;

use super::{
    BreakEven, Capacity, Causes, Cost, Figures, JobFigures, Memory, Parts, PoolFigures, Price, ServiceFigures,
    TenantFigures, Totals,
};
use crate::economics::{Books, Economy, Statement};
use crate::plan::{Plan, Work};
use crate::scenario::Scenario;
use crate::scheduler::Cause;
use crate::sim::{Ledger, TenantUse};
use crate::study::estimate::{Estimate, Sample};
use crate::units::cards;

/// The values that a figure can take.
#[derive(Clone, Copy)]
pub(crate) enum Bounds {
    Any,
    Amount,
    Share,
    /// Each replication gives 0 or 1.
    Probability,
}

impl Bounds {
    pub(crate) fn estimate(self, samples: &[Sample]) -> Option<Estimate> {
        let estimate = Estimate::of(samples)?;
        Some(match self {
            Self::Any => estimate,
            Self::Amount => estimate.within(0.0, f64::MAX),
            Self::Share => estimate.within(0.0, 1.0),
            Self::Probability => estimate.as_probability(samples.len()),
        })
    }
}

type Summarize<'a, T> = &'a dyn Fn(Bounds, Vec<Sample>) -> T;

/// One row for each replication, and the way to make a figure of them.
struct Rows<'a, R, T> {
    rows: Vec<R>,
    summarize: Summarize<'a, T>,
}

impl<R: Copy, T> Rows<'_, R, T> {
    fn figure(&self, bounds: Bounds, sample: impl Fn(R) -> Sample) -> T {
        (self.summarize)(bounds, self.rows.iter().copied().map(sample).collect())
    }

    fn amount(&self, value: impl Fn(R) -> f64) -> T {
        self.figure(Bounds::Amount, |row| Sample::plain(value(row)))
    }

    fn count(&self, value: impl Fn(R) -> u64) -> T {
        self.amount(|row| value(row) as f64)
    }

    fn ratio(&self, numerator: impl Fn(R) -> f64, denominator: impl Fn(R) -> f64) -> T {
        self.figure(Bounds::Amount, |row| Sample::ratio(numerator(row), denominator(row)))
    }

    fn share(&self, part: impl Fn(R) -> f64, whole: impl Fn(R) -> f64) -> T {
        self.figure(Bounds::Share, |row| Sample::ratio(part(row), whole(row)))
    }

    fn if_known(&self, bounds: Bounds, value: impl Fn(R) -> Option<f64>) -> T {
        self.figure(bounds, |row| value(row).map_or(Sample::NONE, Sample::plain))
    }
}

/// Every figure of a run, each made by `summarize` from one sample a replication.
pub(crate) fn measure<T>(
    scenario: &Scenario,
    plan: &Plan,
    ledgers: &[Ledger],
    summarize: Summarize<'_, T>,
) -> Figures<T> {
    let economy = Economy::new(scenario, plan);
    let books: Vec<Books> = ledgers.iter().map(|ledger| economy.books(ledger)).collect();
    let all = Rows { rows: ledgers.iter().zip(&books).collect(), summarize };
    let kept_share = 1.0 - economy.target_margin;
    let pools = plan.pools.iter().enumerate().map(|(index, pool)| {
        let statements = Rows { rows: books.iter().map(|books| &books.pools[index]).collect(), summarize };
        let prices = pool.cuts.iter().zip(&economy.offers[index]).enumerate().map(|(cut_index, (cut, offer))| {
            let accounts = (0..plan.accounts.len())
                .filter(|&it| (plan.accounts[it].pool, plan.accounts[it].cut) == (index, cut_index));
            let accounts: Vec<usize> = accounts.collect();
            let price = Price {
                compute_share: cards(cut.compute),
                memory_share: cards(cut.memory),
                list_price_per_hour: offer.list_price_per_hour,
                break_even_per_hour: statements.ratio(|it| offer.weight * it.cost.total(), |it| it.sold.weighted),
                asking_per_hour: statements
                    .ratio(|it| offer.weight * it.unsubsidized_cost() / kept_share, |it| it.sold.weighted),
                slice_hours: all
                    .amount(|(ledger, _)| accounts.iter().fold(0.0, |sum, &it| sum + ledger.accounts[it].held_h)),
            };
            (cut.name.clone(), price)
        });
        (pool.name.clone(), PoolFigures { totals: totals(&statements, kept_share), price_list: prices.collect() })
    });
    let tenants = plan.tenants.iter().zip(scenario.tenants()).enumerate().map(|(index, (tenant, entry))| {
        let used = Rows { rows: ledgers.iter().map(|ledger| &ledger.tenants[index]).collect(), summarize };
        let bills = Rows { rows: books.iter().map(|books| &books.tenants[index]).collect(), summarize };
        let is_service = matches!(tenant.work, Work::Service(_));
        let figures = TenantFigures {
            kind: entry.table,
            targets_met: None,
            targets: IndexMap::new(),
            jobs: (!is_service).then(|| jobs(&used)),
            service: is_service.then(|| service(&used)),
            allocated: bills.amount(|it| it.allocated),
            useful: bills.amount(|it| it.useful),
            goodput: bills.share(|it| it.useful, |it| it.allocated),
            revenue: bills.if_known(Bounds::Amount, |it| it.revenue),
            interruptions: used.count(|it| it.interruptions),
            waiting_hours: causes(|cause| used.amount(|it| it.waiting_h[cause])),
        };
        (tenant.name.clone(), figures)
    });
    Figures {
        fleet: totals(&Rows { rows: books.iter().map(|books| &books.fleet).collect(), summarize }, kept_share),
        pools: pools.collect(),
        tenants: tenants.collect(),
        demand_factor: all.amount(|(ledger, _)| ledger.demand_factor),
    }
}

fn totals<T>(rows: &Rows<'_, &Statement, T>, kept_share: f64) -> Totals<T> {
    let cost = |it: &Statement| it.cost.total();
    let owned = |it: &Statement| it.used.owned;
    let allocated = |it: &Statement| it.used.compute.allocated;
    let sum = |value: &dyn Fn(&Statement) -> f64| rows.rows.iter().map(|row| value(row)).sum::<f64>();
    // One base for all replications makes the parts' means add up to the break-even's.
    let base = sum(&cost) / sum(&owned);
    let part = |bucket: fn(&Statement) -> f64| rows.ratio(|it| base * bucket(it), allocated);
    Totals {
        break_even: BreakEven {
            per_card_hour: rows.ratio(cost, allocated),
            per_useful_card_hour: rows.ratio(cost, |it| it.sold.useful),
            per_billed_card_hour: rows.ratio(cost, |it| it.sold.billed),
            after_subsidy_per_card_hour: rows.ratio(Statement::unsubsidized_cost, allocated),
            asking_per_card_hour: rows.ratio(|it| it.unsubsidized_cost() / kept_share, allocated),
            list_scale: rows.ratio(cost, |it| it.sold.revenue.unwrap_or(0.0)),
            parts: Parts {
                base: rows.ratio(cost, owned),
                spare: part(|it| it.used.spare),
                down: part(|it| it.used.down),
                stranded: part(|it| it.used.compute.stranded),
                idle: part(|it| it.used.compute.idle),
            },
        },
        capacity: Capacity {
            owned: rows.amount(owned),
            allocated: rows.amount(allocated),
            useful: rows.amount(|it| it.sold.useful.min(allocated(it))),
            stranded: rows.amount(|it| it.used.compute.stranded),
            idle: rows.amount(|it| it.used.compute.idle),
            spare: rows.amount(|it| it.used.spare),
            down: rows.amount(|it| it.used.down),
        },
        memory: Memory {
            allocated: rows.amount(|it| it.used.memory.allocated),
            stranded: rows.amount(|it| it.used.memory.stranded),
            idle: rows.amount(|it| it.used.memory.idle),
        },
        utilization: rows.share(allocated, owned),
        memory_utilization: rows.share(|it| it.used.memory.allocated, owned),
        fragmentation: rows.share(|it| it.used.compute.stranded, |it| it.used.compute.stranded + it.used.compute.idle),
        cost: Cost {
            total: rows.amount(cost),
            capital: rows.amount(|it| it.cost.capital),
            energy: rows.amount(|it| it.cost.energy),
            space: rows.amount(|it| it.cost.space),
            support: rows.amount(|it| it.cost.support),
            rent: rows.amount(|it| it.cost.rent),
            overhead: rows.amount(|it| it.cost.overhead),
        },
        revenue: rows.if_known(Bounds::Amount, |it| it.sold.revenue),
        profit: rows.if_known(Bounds::Any, Statement::profit),
        // A rounding error is no loss.
        loss_probability: rows.if_known(Bounds::Probability, |it| Some(f64::from(it.profit()? < -1e-12 * cost(it)))),
        subsidy: rows.amount(|it| it.subsidy),
        nodes: rows.count(|it| it.nodes),
        node_failures: rows.count(|it| it.used.failures),
    }
}

fn jobs<T>(rows: &Rows<'_, &TenantUse, T>) -> JobFigures<T> {
    let arrived = |it: &TenantUse| it.jobs.arrived as f64;
    let gave_up = |it: &TenantUse| it.jobs.gave_up.iter().sum::<u64>() as f64;
    JobFigures {
        arrived: rows.amount(arrived),
        completed: rows.count(|it| it.jobs.completed),
        gave_up: rows.amount(gave_up),
        unfinished: rows.count(|it| it.jobs.unfinished),
        timed_out: rows.count(|it| it.jobs.timed_out),
        attempts: rows.count(|it| it.jobs.attempts),
        refused_share: rows.share(gave_up, arrived),
        refused_share_by_cause: causes(|cause| rows.share(|it| it.jobs.gave_up[cause] as f64, arrived)),
        mean_wait_s: rows.ratio(|it| it.total_wait_s, |it| it.jobs.started as f64),
        p99_wait_s: rows.if_known(Bounds::Amount, |it| (it.jobs.started > 0).then_some(it.p99_wait_s)),
        queue_growth: rows.figure(Bounds::Any, |it| Sample::plain(it.queue_growth as f64)),
    }
}

fn service<T>(rows: &Rows<'_, &TenantUse, T>) -> ServiceFigures<T> {
    let offered = |it: &TenantUse| it.requests.offered;
    ServiceFigures {
        requests: rows.amount(offered),
        served_share: rows.share(|it| offered(it) - it.requests.unserved, offered),
        availability: rows.share(|it| offered(it) - it.requests.denied, offered),
    }
}

fn causes<T>(figure: impl Fn(usize) -> T) -> Causes<T> {
    Causes {
        quota: figure(Cause::Quota as usize),
        capacity: figure(Cause::Capacity as usize),
        fragmentation: figure(Cause::Fragmentation as usize),
        behind: figure(Cause::Behind as usize),
    }
}
