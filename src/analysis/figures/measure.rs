//! How each figure is read off one replication.

use indexmap::IndexMap;

use super::rows::{Bounds, Replications, Summarize};
use super::service_levels::{causes, jobs, service};
use super::{
    BreakEven, Capacity, Cost, CustomerFigures, Delivery, Figures, Memory, MonthFigures, OutageFigures, Parts,
    PoolFigures, Price, SupportCost, TariffFigures, TenantFigures, TenantFinancials, Totals,
};
use crate::analysis::estimate::Sample;
use crate::engine::sim::{Ledger, Packed, TenantUse};
use crate::finance::{Bill, Books, FinanceModel, Statement, TenantBooks, judged_months};
use crate::scenario::Scenario;
use crate::scenario::compiled::{SimInput, Work};
use crate::units::{Units, cards};

/// One tenant in one replication.
pub(super) struct TenantRow<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) used: TenantUse,
    pub(super) books: TenantBooks,
}

/// What the fleet's figures need of one replication's books.
struct FleetRow {
    fleet: Statement,
    tariffs: Vec<Bill>,
    worst_month_profit: Option<f64>,
    losing_month_share: Option<f64>,
}

impl FleetRow {
    fn of(books: Books, sim_input: &SimInput) -> Self {
        let months = books.months[..judged_months(sim_input)].iter();
        let losing_months: Option<f64> = months.clone().map(|month| month.is_loss().map(f64::from)).sum();
        Self {
            worst_month_profit: months.clone().try_fold(f64::MAX, |worst, month| Some(worst.min(month.profit()?))),
            losing_month_share: losing_months.map(|losing| losing / months.len() as f64),
            fleet: books.fleet,
            tariffs: books.tariffs,
        }
    }
}

/// Every figure of a run, each made by `summarize` from one sample a replication.
///
/// Books are quick to make and large to keep. So the pools, the tenants and the fleet each make them anew, and keep only
/// their own part.
pub(crate) fn measure<T>(
    scenario: &Scenario,
    sim_input: &SimInput,
    ledgers: &[Ledger],
    summarize: Summarize<'_, T>,
) -> Figures<T> {
    let finance = FinanceModel::new(scenario, sim_input);
    let all = Replications::of(ledgers, summarize);
    let kept_share = 1.0 - scenario.file.business.target_margin.0;
    let tenants = tenants(scenario, sim_input, &finance, &all);
    let pools = pools(sim_input, &finance, &all, kept_share);
    let lifetime = super::lifetime::measure(scenario, sim_input, &finance, ledgers, summarize);
    let fleet_rows = all.map(|ledger| FleetRow::of(finance.books(ledger), sim_input));
    let rows = fleet_rows.by_reference();
    let tariffs = scenario.tariffs().enumerate().map(|(index, (name, _))| {
        let figures = TariffFigures {
            card_hours: rows.amount(|row| row.tariffs[index].billed),
            revenue: rows.if_known(Bounds::Amount, |row| row.tariffs[index].revenue),
            discounts: rows.if_known(Bounds::Any, |row| row.tariffs[index].discounts()),
        };
        (name.to_owned(), figures)
    });
    Figures {
        fleet: totals(&rows.map(|row| &row.fleet), kept_share),
        pools,
        tenants,
        tariffs: tariffs.collect(),
        worst_month_profit: rows.if_known(Bounds::Any, |row| row.worst_month_profit),
        losing_month_share: rows.if_known(Bounds::Share, |row| row.losing_month_share),
        lifetime,
        demand_factor: all.amount(|ledger| ledger.demand_factor),
        futures_met: None,
    }
}

fn pools<T>(
    sim_input: &SimInput,
    finance: &FinanceModel<'_>,
    all: &Replications<'_, &Ledger, T>,
    kept_share: f64,
) -> IndexMap<String, PoolFigures<T>> {
    let by_pool = all.map(|ledger| finance.books(ledger).pools);
    let pools = sim_input.pools.iter().enumerate().map(|(index, pool)| {
        let statements = by_pool.borrow(|pools| &pools[index]);
        let prices = pool.slice_profiles.iter().zip(&finance.offers[index]).enumerate().map(
            |(profile_index, (slice_profile, offer))| {
                let accounts = (0..sim_input.accounts.len()).filter(|&account| {
                    (sim_input.accounts[account].pool, sim_input.accounts[account].slice_profile)
                        == (index, profile_index)
                });
                let accounts: Vec<usize> = accounts.collect();
                let price = Price {
                    compute_share: cards(slice_profile.sold_compute),
                    memory_share: cards(slice_profile.memory),
                    list_price_per_hour: offer.list_price_per_hour,
                    break_even_per_hour: statements.ratio(
                        |statement| offer.weight * statement.left_to_list(statement.cost.total()),
                        |statement| statement.sold.weighted,
                    ),
                    asking_per_hour: statements.ratio(
                        |statement| offer.weight * statement.left_to_list(statement.unsubsidized_cost() / kept_share),
                        |statement| statement.sold.rate_base(),
                    ),
                    slice_hours: all.amount(|ledger| {
                        accounts.iter().fold(0.0, |sum, &account| sum + ledger.accounts.at(account).held_h)
                    }),
                };
                (slice_profile.name.clone(), price)
            },
        );
        (
            pool.name.clone(),
            PoolFigures { totals: totals(&statements, kept_share), price_list: prices.collect(), p99_down_share: None },
        )
    });
    pools.collect()
}

fn tenants<T>(
    scenario: &Scenario,
    sim_input: &SimInput,
    finance: &FinanceModel<'_>,
    all: &Replications<'_, &Ledger, T>,
) -> IndexMap<String, TenantFigures<T>> {
    let with_books = all.map(|ledger| (ledger, Packed::from_iter(finance.books(ledger).tenants)));
    let tenants = sim_input.tenants.iter().zip(scenario.tenants()).enumerate().map(|(index, (tenant, entry))| {
        let unpacked = with_books.borrow(|(ledger, books)| TenantRow {
            ledger,
            used: ledger.tenants.at(index),
            books: books.at(index),
        });
        let rows = unpacked.by_reference();
        let used = rows.map(|row| &row.used);
        let bills = rows.map(|row| &row.books);
        let is_service = matches!(tenant.work, Work::Service(_));
        let figures = TenantFigures {
            kind: entry.table,
            targets_met: None,
            targets: IndexMap::new(),
            jobs: (!is_service).then(|| jobs(&used, &sim_input.wait_percentiles)),
            service: is_service.then(|| service(&used, all, &tenant.terms.customers)),
            tokens: super::tokens::measure(scenario, sim_input, finance, index, &rows),
            allocated: bills.amount(|books| books.allocated),
            useful: bills.amount(|books| books.useful),
            goodput: bills.share(|books| books.useful, |books| books.allocated),
            revenue: bills.if_known(Bounds::Amount, |books| books.bill.revenue),
            deal: deal(sim_input, index, &bills, &used),
            delivery: Delivery {
                delivered_share: rows
                    .service_level(|row| row.books.bill.held - row.used.shortfall, |row| row.books.bill.held),
                oversized_share: bills.share(|books| books.oversized, |books| books.bill.held),
                undersized_share: bills.share(|books| books.undersized, |books| books.bill.held),
            },
            interruptions: used.count(|used| used.interruptions),
            waiting_hours: causes(|cause| used.amount(|used| used.waiting_h[cause])),
        };
        (tenant.name.clone(), figures)
    });
    tenants.collect()
}

fn totals<T>(rows: &Replications<'_, &Statement, T>, kept_share: f64) -> Totals<T> {
    let cost = |statement: &Statement| statement.cost.total();
    let owned = |statement: &Statement| statement.used.owned;
    let allocated = |statement: &Statement| statement.used.compute.allocated;
    // One base for all replications makes the parts' means add up to the break-even's.
    let base = rows.sum(cost) / rows.sum(owned).max(f64::MIN_POSITIVE);
    let part = |bucket: fn(&Statement) -> f64| rows.ratio(|statement| base * bucket(statement), allocated);
    Totals {
        break_even: BreakEven {
            per_card_hour: rows.ratio(cost, allocated),
            per_useful_card_hour: rows.ratio(cost, |statement| statement.useful),
            per_billed_card_hour: rows.ratio(cost, |statement| statement.sold.billed),
            after_subsidy_per_card_hour: rows.ratio(Statement::unsubsidized_cost, allocated),
            asking_per_card_hour: rows.ratio(|statement| statement.unsubsidized_cost() / kept_share, allocated),
            list_scale: rows.ratio(
                |statement| statement.left_to_list(cost(statement)),
                |statement| statement.sold.revenue.map_or(0.0, |all| all - statement.sold.fixed),
            ),
            list_per_card_hour: rows
                .ratio(|statement| statement.left_to_list(cost(statement)), |statement| statement.sold.weighted),
            equilibrium_scale: None,
            sustainable_scale: None,
            parts: Parts {
                base: rows.ratio(cost, owned),
                spare: part(|statement| statement.used.spare),
                down: part(|statement| statement.used.down),
                stranded: part(|statement| statement.used.compute.stranded),
                idle: part(|statement| statement.used.compute.idle),
            },
        },
        capacity: Capacity {
            owned: rows.amount(owned),
            allocated: rows.amount(allocated),
            useful: rows.amount(|statement| statement.useful.min(allocated(statement))),
            stranded: rows.amount(|statement| statement.used.compute.stranded),
            idle: rows.amount(|statement| statement.used.compute.idle),
            spare: rows.amount(|statement| statement.used.spare),
            down: rows.amount(|statement| statement.used.down),
            reserved_unused: rows.amount(|statement| statement.sold.reserved_unused()),
        },
        memory: Memory {
            allocated: rows.amount(|statement| statement.used.memory.allocated),
            stranded: rows.amount(|statement| statement.used.memory.stranded),
            idle: rows.amount(|statement| statement.used.memory.idle),
        },
        utilization: rows.share(allocated, owned),
        memory_utilization: rows.share(|statement| statement.used.memory.allocated, owned),
        fragmentation: rows.share(
            |statement| statement.used.compute.stranded,
            |statement| statement.used.compute.stranded + statement.used.compute.idle,
        ),
        cost: costs(rows),
        revenue: rows.if_known(Bounds::Amount, |statement| statement.sold.revenue),
        discounts: rows.if_known(Bounds::Any, |statement| statement.sold.discounts()),
        pays_if_retains_share: rows.figure(Bounds::Any, |statement| {
            match statement.sold.discounts().zip(statement.sold.list_value) {
                Some((0.0, value)) => Sample::ratio(0.0, (value - statement.marginal_cost).max(f64::MIN_POSITIVE)),
                Some((discounts, value)) => Sample::ratio(discounts, (value - statement.marginal_cost).max(0.0)),
                None => Sample::NONE,
            }
        }),
        profit: rows.if_known(Bounds::Any, Statement::profit),
        loss_probability: loss_probability(rows),
        subsidy: rows.amount(|statement| statement.subsidy),
        other_funds: rows.amount(|statement| statement.sold.other_funds),
        nodes: rows.count(|statement| statement.nodes),
        node_failures: rows.count(|statement| statement.used.outage_stats.node_failures),
        outages: outages(rows),
        support: SupportCost {
            upkeep: rows.amount(|statement| (statement.cost.support - statement.support.total()).max(0.0)),
            on_call: rows.amount(|statement| statement.support.on_call),
            monitoring: rows.amount(|statement| statement.support.monitoring),
            incidents: rows.amount(|statement| statement.support.incidents),
            tickets: rows.amount(|statement| statement.support.tickets),
            catalog: rows.amount(|statement| statement.support.catalog),
        },
        tickets: rows.amount(|statement| statement.support.tickets_opened),
        credits: rows.if_known(Bounds::Amount, |statement| statement.sold.credits),
    }
}

fn outages<T>(rows: &Replications<'_, &Statement, T>) -> OutageFigures<T> {
    let rows = rows.map(|statement| statement.used.outage_stats);
    let has_any = rows.rows.iter().any(|stats| stats.incidents > 0);
    let incidents = |stats: crate::engine::sim::OutageStats| if has_any { stats.incidents as f64 } else { 1.0 };
    OutageFigures {
        incidents: rows.count(|stats| stats.incidents),
        customers_per_incident: rows.ratio(|stats| stats.customers_hit as f64, incidents),
        work_per_incident: rows.ratio(|stats| stats.work_hit as f64, incidents),
        most_customers_hit: rows.count(|stats| stats.most_customers_hit),
        interruptions: rows.count(|stats| stats.interruptions),
        migrations: rows.count(|stats| stats.migrations),
    }
}

fn costs<T>(rows: &Replications<'_, &Statement, T>) -> Cost<T> {
    Cost::of(|line| rows.amount(|statement| line(&statement.cost)))
}

fn loss_probability<T>(rows: &Replications<'_, &Statement, T>) -> T {
    rows.if_known(Bounds::Probability, |statement| statement.is_loss().map(f64::from))
}

fn deal<T>(
    sim_input: &SimInput,
    tenant: usize,
    books: &Replications<'_, &TenantBooks, T>,
    used: &Replications<'_, &TenantUse, T>,
) -> TenantFinancials<T> {
    let reserved: Units =
        sim_input.tenants[tenant].terms.customers.clone().map(|customer| sim_input.opening_cards(customer)).sum();
    TenantFinancials {
        cost: books.amount(|books| books.cost),
        margin: books.if_known(Bounds::Any, |books| Some(books.bill.revenue? - books.cost)),
        paid_per_card_hour: books.figure(Bounds::Amount, |books| {
            books.bill.revenue.map_or(Sample::NONE, |paid| Sample::ratio(paid, books.bill.held))
        }),
        discounts: books.if_known(Bounds::Any, |books| books.bill.discounts()),
        credits: books.if_known(Bounds::Amount, |books| books.bill.credits),
        reserved_cards: books.amount(|_| cards(reserved)),
        coverage: books.share(|books| books.bill.covered, |books| books.bill.held),
        unused_commitment: books.if_known(Bounds::Amount, |books| books.bill.unused_commitment()),
        spot_share: books.share(|books| books.bill.spot, |books| books.bill.held),
        volume_factor: used.figure(Bounds::Amount, |used| match used.volume.written {
            0.0 => Sample::plain(sim_input.tenants[tenant].pattern.expected_volume),
            written => Sample::plain(used.volume.bought / written),
        }),
        customers: used.count(|used| used.customers_at_close),
        customers_lost: used.count(|used| used.customers_lost),
    }
}

/// The profit and loss, month by month.
pub(crate) fn months(finance: &FinanceModel<'_>, ledgers: &[Ledger]) -> Vec<MonthFigures> {
    let books = Replications::of(ledgers, &Bounds::estimate).map(|ledger| finance.books(ledger).months);
    let month = |(index, month): (usize, &crate::engine::sim::MonthUse)| {
        let rows = books.borrow(|months| &months[index]);
        MonthFigures {
            month: index + 1,
            hours: month.hours,
            revenue: rows.if_known(Bounds::Amount, |statement| statement.sold.revenue),
            discounts: rows.if_known(Bounds::Any, |statement| statement.sold.discounts()),
            credits: rows.if_known(Bounds::Amount, |statement| statement.sold.credits),
            cost: costs(&rows),
            profit: rows.if_known(Bounds::Any, Statement::profit),
            loss_probability: loss_probability(&rows),
        }
    };
    ledgers.iter().take(1).flat_map(|ledger| &ledger.months).enumerate().map(month).collect()
}

pub(crate) fn customers(finance: &FinanceModel<'_>, sim_input: &SimInput, ledgers: &[Ledger]) -> Vec<CustomerFigures> {
    let all = Replications::of(ledgers, &Bounds::estimate);
    let figures = |(index, customer): (usize, &crate::scenario::compiled::Customer)| {
        let used = all.map(|ledger| ledger.customers.at(index));
        let rows = used.borrow(|used| finance.bill(&used.lines));
        let uptime = used.borrow(|used| used.uptime);
        CustomerFigures {
            tenant: sim_input.tenants[customer.tenant].name.clone(),
            customer: sim_input.customer_number(index),
            name: sim_input.customer_name(index).map(String::from),
            demand_share: customer.share,
            reserved_cards: cards(sim_input.opening_cards(index)),
            card_hours: rows.amount(|bill| bill.held),
            bill: rows.if_known(Bounds::Amount, |bill| bill.revenue),
            discounts: rows.if_known(Bounds::Any, |bill| bill.discounts()),
            coverage: rows.share(|bill| bill.covered, |bill| bill.held),
            unused_commitment: rows.if_known(Bounds::Amount, |bill| bill.unused_commitment()),
            availability: uptime.service_level(|months| months.due - months.denied, |months| months.due),
            breach_share: uptime.share(|uptime| uptime.breached_months.into(), |uptime| uptime.months.into()),
            credits: rows.if_known(Bounds::Amount, |bill| bill.credits),
        }
    };
    sim_input.customers.iter().enumerate().map(figures).collect()
}
