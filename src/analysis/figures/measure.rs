//! How each figure is read off one replication.

use indexmap::IndexMap;

use super::rows::{Bounds, Rows, Summarize};
use super::service_levels::{causes, jobs, service};
use super::{
    BreakEven, Capacity, Cost, CustomerFigures, Delivery, Figures, Lifetime, Memory, MonthFigures, OutageFigures,
    Parts, PoolFigures, Price, SupportCost, TariffFigures, TenantFigures, TenantFinancials, Totals,
};
use crate::analysis::estimate::Sample;
use crate::engine::sim::{Ledger, TenantUse};
use crate::finance::{FinanceModel, Returns, Statement, TenantBooks, judged_months};
use crate::scenario::Scenario;
use crate::scenario::compiled::{SimInput, Work};
use crate::units::{Units, cards};

/// Every figure of a run, each made by `summarize` from one sample a replication.
pub(crate) fn measure<T>(
    scenario: &Scenario,
    sim_input: &SimInput,
    ledgers: &[Ledger],
    summarize: Summarize<'_, T>,
) -> Figures<T> {
    let finance = FinanceModel::new(scenario, sim_input);
    let with_books = Rows::of(ledgers, summarize).map(|ledger| (ledger, finance.books(ledger)));
    let all = with_books.borrow(|(ledger, books)| (*ledger, books));
    let kept_share = 1.0 - scenario.file.business.target_margin.0;
    let pools = sim_input.pools.iter().enumerate().map(|(index, pool)| {
        let statements = all.map(|(_, books)| &books.pools[index]);
        let prices = pool.slice_profiles.iter().zip(&finance.offers[index]).enumerate().map(
            |(profile_index, (slice_profile, offer))| {
                let accounts = (0..sim_input.accounts.len()).filter(|&it| {
                    (sim_input.accounts[it].pool, sim_input.accounts[it].slice_profile) == (index, profile_index)
                });
                let accounts: Vec<usize> = accounts.collect();
                let price = Price {
                    compute_share: cards(slice_profile.sold_compute),
                    memory_share: cards(slice_profile.memory),
                    list_price_per_hour: offer.list_price_per_hour,
                    break_even_per_hour: statements
                        .ratio(|it| offer.weight * it.left_to_list(it.cost.total()), |it| it.sold.weighted),
                    asking_per_hour: statements.ratio(
                        |it| offer.weight * it.left_to_list(it.unsubsidized_cost() / kept_share),
                        |it| it.sold.weighted,
                    ),
                    slice_hours: all
                        .amount(|(ledger, _)| accounts.iter().fold(0.0, |sum, &it| sum + ledger.accounts[it].held_h)),
                };
                (slice_profile.name.clone(), price)
            },
        );
        (
            pool.name.clone(),
            PoolFigures { totals: totals(&statements, kept_share), price_list: prices.collect(), p99_down_share: None },
        )
    });
    let tenants = sim_input.tenants.iter().zip(scenario.tenants()).enumerate().map(|(index, (tenant, entry))| {
        let used = all.map(|(ledger, _)| &ledger.tenants[index]);
        let bills = all.map(|(_, books)| &books.tenants[index]);
        let is_service = matches!(tenant.work, Work::Service(_));
        let figures = TenantFigures {
            kind: entry.table,
            targets_met: None,
            targets: IndexMap::new(),
            jobs: (!is_service).then(|| jobs(&used)),
            service: is_service
                .then(|| service(&used, &all.map(|(ledger, _)| &ledger.customers[tenant.terms.customers.clone()]))),
            tokens: super::tokens::measure(scenario, sim_input, &finance, index, &all),
            allocated: bills.amount(|it| it.allocated),
            useful: bills.amount(|it| it.useful),
            goodput: bills.share(|it| it.useful, |it| it.allocated),
            revenue: bills.if_known(Bounds::Amount, |it| it.bill.revenue),
            deal: deal(sim_input, index, &bills, &used),
            delivery: Delivery {
                delivered_share: all.service_level(
                    |(ledger, books)| books.tenants[index].bill.held - ledger.tenants[index].shortfall,
                    |(_, books)| books.tenants[index].bill.held,
                ),
                oversized_share: bills.share(|it| it.oversized, |it| it.bill.held),
                undersized_share: bills.share(|it| it.undersized, |it| it.bill.held),
            },
            interruptions: used.count(|it| it.interruptions),
            waiting_hours: causes(|cause| used.amount(|it| it.waiting_h[cause])),
        };
        (tenant.name.clone(), figures)
    });
    let tariffs = scenario.tariffs().enumerate().map(|(index, (name, _))| {
        let figures = TariffFigures {
            card_hours: all.amount(|(_, books)| books.tariffs[index].billed),
            revenue: all.if_known(Bounds::Amount, |(_, books)| books.tariffs[index].revenue),
            discounts: all.if_known(Bounds::Any, |(_, books)| books.tariffs[index].discounts()),
        };
        (name.to_owned(), figures)
    });
    let judged = all.map(|(_, books)| &books.months[..judged_months(sim_input)]);
    let returns = || all.map(|(ledger, _)| finance.returns(ledger));
    Figures {
        fleet: totals(&all.map(|(_, books)| &books.fleet), kept_share),
        pools: pools.collect(),
        tenants: tenants.collect(),
        tariffs: tariffs.collect(),
        worst_month_profit: judged.if_known(Bounds::Any, |months| {
            months.iter().try_fold(f64::MAX, |worst, it| Some(worst.min(it.profit()?)))
        }),
        losing_month_share: judged.if_known(Bounds::Share, |months| {
            Some(months.iter().map(|it| it.is_loss().map(f64::from)).sum::<Option<f64>>()? / months.len() as f64)
        }),
        lifetime: finance.has_capex().then(|| lifetime(&returns())),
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
            per_useful_card_hour: rows.ratio(cost, |it| it.useful),
            per_billed_card_hour: rows.ratio(cost, |it| it.sold.billed),
            after_subsidy_per_card_hour: rows.ratio(Statement::unsubsidized_cost, allocated),
            asking_per_card_hour: rows.ratio(|it| it.unsubsidized_cost() / kept_share, allocated),
            list_scale: rows
                .ratio(|it| it.left_to_list(cost(it)), |it| it.sold.revenue.map_or(0.0, |all| all - it.sold.fixed)),
            list_per_card_hour: rows.ratio(|it| it.left_to_list(cost(it)), |it| it.sold.weighted),
            equilibrium_scale: None,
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
            useful: rows.amount(|it| it.useful.min(allocated(it))),
            stranded: rows.amount(|it| it.used.compute.stranded),
            idle: rows.amount(|it| it.used.compute.idle),
            spare: rows.amount(|it| it.used.spare),
            down: rows.amount(|it| it.used.down),
            reserved_unused: rows.amount(|it| it.sold.reserved_unused()),
        },
        memory: Memory {
            allocated: rows.amount(|it| it.used.memory.allocated),
            stranded: rows.amount(|it| it.used.memory.stranded),
            idle: rows.amount(|it| it.used.memory.idle),
        },
        utilization: rows.share(allocated, owned),
        memory_utilization: rows.share(|it| it.used.memory.allocated, owned),
        fragmentation: rows.share(|it| it.used.compute.stranded, |it| it.used.compute.stranded + it.used.compute.idle),
        cost: costs(rows),
        revenue: rows.if_known(Bounds::Amount, |it| it.sold.revenue),
        discounts: rows.if_known(Bounds::Any, |it| it.sold.discounts()),
        pays_if_retains_share: rows.figure(Bounds::Any, |it| match it.sold.discounts().zip(it.sold.list_value) {
            Some((0.0, value)) => Sample::ratio(0.0, (value - it.marginal_cost).max(f64::MIN_POSITIVE)),
            Some((discounts, value)) => Sample::ratio(discounts, (value - it.marginal_cost).max(0.0)),
            None => Sample::NONE,
        }),
        profit: rows.if_known(Bounds::Any, Statement::profit),
        loss_probability: loss_probability(rows),
        subsidy: rows.amount(|it| it.subsidy),
        nodes: rows.count(|it| it.nodes),
        node_failures: rows.count(|it| it.used.outage_stats.node_failures),
        outages: outages(rows),
        support: SupportCost {
            upkeep: rows.amount(|it| (it.cost.support - it.support.total()).max(0.0)),
            on_call: rows.amount(|it| it.support.on_call),
            monitoring: rows.amount(|it| it.support.monitoring),
            incidents: rows.amount(|it| it.support.incidents),
            tickets: rows.amount(|it| it.support.tickets),
            catalog: rows.amount(|it| it.support.catalog),
        },
        tickets: rows.amount(|it| it.support.tickets_opened),
        credits: rows.if_known(Bounds::Amount, |it| it.sold.credits),
    }
}

fn outages<T>(rows: &Rows<'_, &Statement, T>) -> OutageFigures<T> {
    let rows = rows.map(|it| it.used.outage_stats);
    let has_any = rows.rows.iter().any(|it| it.incidents > 0);
    let incidents = |it: crate::engine::sim::OutageStats| if has_any { it.incidents as f64 } else { 1.0 };
    OutageFigures {
        incidents: rows.count(|it| it.incidents),
        customers_per_incident: rows.ratio(|it| it.customers_hit as f64, incidents),
        work_per_incident: rows.ratio(|it| it.work_hit as f64, incidents),
        most_customers_hit: rows.count(|it| it.most_customers_hit),
        interruptions: rows.count(|it| it.interruptions),
        migrations: rows.count(|it| it.migrations),
    }
}

fn costs<T>(rows: &Rows<'_, &Statement, T>) -> Cost<T> {
    Cost {
        total: rows.amount(|it| it.cost.total()),
        capital: rows.amount(|it| it.cost.capital),
        energy: rows.amount(|it| it.cost.energy),
        space: rows.amount(|it| it.cost.space),
        support: rows.amount(|it| it.cost.support),
        rent: rows.amount(|it| it.cost.rent),
        overhead: rows.amount(|it| it.cost.overhead),
    }
}

fn loss_probability<T>(rows: &Rows<'_, &Statement, T>) -> T {
    rows.if_known(Bounds::Probability, |it| it.is_loss().map(f64::from))
}

fn deal<T>(
    sim_input: &SimInput,
    tenant: usize,
    books: &Rows<'_, &TenantBooks, T>,
    used: &Rows<'_, &TenantUse, T>,
) -> TenantFinancials<T> {
    let reserved: Units = sim_input.customers_of(tenant).iter().map(|customer| customer.reserved).sum();
    TenantFinancials {
        cost: books.amount(|it| it.cost),
        margin: books.if_known(Bounds::Any, |it| Some(it.bill.revenue? - it.cost)),
        paid_per_card_hour: books.figure(Bounds::Amount, |it| {
            it.bill.revenue.map_or(Sample::NONE, |paid| Sample::ratio(paid, it.bill.held))
        }),
        discounts: books.if_known(Bounds::Any, |it| it.bill.discounts()),
        credits: books.if_known(Bounds::Amount, |it| it.bill.credits),
        reserved_cards: books.amount(|_| cards(reserved)),
        coverage: books.share(|it| it.bill.covered, |it| it.bill.held),
        unused_commitment: books.if_known(Bounds::Amount, |it| it.bill.unused_commitment()),
        spot_share: books.share(|it| it.bill.spot, |it| it.bill.held),
        volume_factor: books.amount(|_| sim_input.tenants[tenant].pattern.volume),
        customers: used.count(|it| it.customers_at_close),
        customers_lost: used.count(|it| it.customers_lost),
    }
}

fn lifetime<T>(rows: &Rows<'_, Returns, T>) -> Lifetime<T> {
    // A mean over only the runs that have a rate would leave out the worst of them, or the best.
    let has_irr = rows.rows.iter().all(|returns| returns.irr.is_some());
    Lifetime {
        npv: rows.if_known(Bounds::Any, |it| Some(it.list_revenue? - it.net_outlay)),
        irr: rows.if_known(Bounds::Any, |returns| returns.irr.filter(|_| has_irr)),
        payback_months: rows.if_known(Bounds::Amount, |it| it.payback_months),
        payback_probability: rows
            .if_known(Bounds::Probability, |it| it.list_revenue.map(|_| f64::from(it.payback_months.is_some()))),
        zero_npv_scale: rows.ratio(|it| it.net_outlay.max(0.0), |it| it.list_revenue.unwrap_or(0.0)),
        first_year_price_per_card_hour: rows.ratio(|it| it.net_outlay.max(0.0) * it.first_year_level, |it| it.weighted),
    }
}

/// The profit and loss, month by month.
pub(crate) fn months(finance: &FinanceModel<'_>, ledgers: &[Ledger]) -> Vec<MonthFigures> {
    let books = Rows::of(ledgers, &Bounds::estimate).map(|ledger| finance.books(ledger));
    let month = |(index, month): (usize, &crate::engine::sim::MonthUse)| {
        let rows = books.borrow(|books| &books.months[index]);
        MonthFigures {
            month: index + 1,
            hours: month.hours,
            revenue: rows.if_known(Bounds::Amount, |it| it.sold.revenue),
            discounts: rows.if_known(Bounds::Any, |it| it.sold.discounts()),
            credits: rows.if_known(Bounds::Amount, |it| it.sold.credits),
            cost: costs(&rows),
            profit: rows.if_known(Bounds::Any, Statement::profit),
            loss_probability: loss_probability(&rows),
        }
    };
    ledgers.iter().take(1).flat_map(|ledger| &ledger.months).enumerate().map(month).collect()
}

pub(crate) fn customers(finance: &FinanceModel<'_>, sim_input: &SimInput, ledgers: &[Ledger]) -> Vec<CustomerFigures> {
    let all = Rows::of(ledgers, &Bounds::estimate);
    let figures = |(index, customer): (usize, &crate::scenario::compiled::Customer)| {
        let rows = all.map(|ledger| finance.bill(&ledger.customers[index].lines));
        let uptime = all.map(|ledger| ledger.customers[index].uptime);
        CustomerFigures {
            tenant: sim_input.tenants[customer.tenant].name.clone(),
            customer: sim_input.customer_number(index),
            name: sim_input.customer_name(index).map(String::from),
            demand_share: customer.share,
            reserved_cards: cards(customer.reserved),
            card_hours: rows.amount(|it| it.held),
            bill: rows.if_known(Bounds::Amount, |it| it.revenue),
            discounts: rows.if_known(Bounds::Any, |it| it.discounts()),
            coverage: rows.share(|it| it.covered, |it| it.held),
            unused_commitment: rows.if_known(Bounds::Amount, |it| it.unused_commitment()),
            availability: uptime.service_level(|months| months.due - months.denied, |months| months.due),
            breach_share: uptime.share(|it| it.breached_months.into(), |it| it.months.into()),
            credits: rows.if_known(Bounds::Amount, |it| it.credits),
        }
    };
    sim_input.customers.iter().enumerate().map(figures).collect()
}
