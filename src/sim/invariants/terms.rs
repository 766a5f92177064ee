//! What must hold under tariffs: reservations are honoured, spot keeps to its place, and every hour is billed once.

use std::cell::RefCell;

use super::assert_close;
use crate::plan::{Class, Plan, Route};
use crate::scenario::Scenario;
use crate::scheduler::{Rule, Ticket};
use crate::sim::conditions::Conditions;
use crate::sim::events::{Event, Kind};
use crate::sim::life::Life;
use crate::sim::observer::Observer;
use crate::sim::{Item, Ledger, Line, Sim};
use crate::units::{CARD, Units, cards, hours};

/// Each running job or replica: its customer, request and route.
#[derive(Default)]
struct Running(RefCell<Vec<(usize, usize, Route)>>);

impl Observer for &Running {
    fn holds(&mut self, ticket: &Ticket<Life>, route: &Route, holds: bool) {
        let mut all = self.0.borrow_mut();
        if holds {
            return all.push((ticket.customer, ticket.request, route.clone()));
        }
        let place = all.iter().position(|it| (it.0, it.1, it.2.site) == (ticket.customer, ticket.request, route.site));
        all.swap_remove(place.expect("only running work stops"));
    }
}

impl Running {
    fn sum(&self, size: impl Fn(usize, usize, &Route) -> Option<Units>) -> Units {
        self.0.borrow().iter().filter_map(|it| size(it.0, it.1, &it.2)).sum()
    }
}

pub(super) fn check(text: &str) {
    let plan = &Plan::compile(&Scenario::from_toml(text).unwrap()).unwrap();
    let rules: Vec<Rule> = plan.pools.iter().map(|it| Rule::built_in(plan.scheduler.placement, &it.hardware)).collect();
    let running = Running::default();
    let mut observer = &running;
    let mut sim =
        Sim::open(plan, &rules, Conditions::of_replication(plan, 0), &Default::default(), Some(&mut observer)).unwrap();
    let (mut now, mut covered_h) = (0, vec![0.0; plan.customers.len()]);
    let has_churn = plan.tenants.iter().any(|tenant| tenant.custom.churn.is_some());
    while now < plan.horizon {
        sim.run_until(Event::new(now + 1, Kind::Finish, 0)).unwrap();
        let arrival = sim.next_arrival();
        let next = sim.world.calendar.next().min(arrival).time().min(plan.horizon);
        let mut unused = vec![0; plan.pools.len()];
        for (customer, covered_h) in covered_h.iter_mut().enumerate() {
            let Some(contract) = plan.tenants[plan.customers[customer].tenant].custom.contract else { continue };
            let held = |only_firm: bool| {
                running.sum(|owner, request, route| {
                    let applies = owner == customer
                        && route.pool == contract.pool
                        && !(only_firm && plan.requests[request].preemptible);
                    (applies && plan.requests[request].class != Class::Spot).then(|| route.shape.billed())
                })
            };
            let reserved = sim.world.billing.commitment(customer).cards;
            *covered_h += cards(held(false).min(reserved)) * hours(next - now);
            unused[contract.pool] += reserved.saturating_sub(held(true));
        }
        for (index, pool) in plan.pools.iter().enumerate() {
            let on_spares = running.sum(|_, request, route| {
                let is_there = route.pool == index && route.site != index;
                assert!(!is_there || plan.requests[request].class == Class::Spot, "only spot runs on spares");
                is_there.then_some(route.shape.compute)
            });
            let spares = sim.world.meter.spare[index].level() as u64;
            assert!(on_spares <= spares * CARD, "at {now}, spot holds a spare in service");
            let firm = running.sum(|_, request, route| {
                (route.pool == index && !plan.requests[request].preemptible).then_some(route.shape.compute)
            });
            // A failure, or a newcomer's contract, may find the cards already taken.
            if pool.outages.is_none() && !has_churn {
                assert!(firm + unused[index] <= pool.in_service() + 10, "at {now}, firm work holds reserved cards");
            }
        }
        now = next;
    }
    check_ledger(plan, &sim.close().unwrap(), &covered_h);
}

fn check_ledger(plan: &Plan, ledger: &Ledger, covered_h: &[f64]) {
    let held = |lines: &mut dyn Iterator<Item = &Line>, index: usize| -> f64 {
        let is_its = |it: &&Line| matches!(it.item, Item::Metered { account, .. } | Item::Covered { account } if account == index);
        lines.filter(is_its).map(|line| line.hours.held).sum()
    };
    for (index, account) in ledger.accounts.iter().enumerate() {
        assert_close("the months", held(&mut ledger.months.iter().flat_map(|it| &it.lines), index), account.held_h);
        assert_close(
            "the customers",
            held(&mut ledger.customers.iter().flat_map(|it| &it.lines), index),
            account.held_h,
        );
    }
    for (customer, &own) in ledger.customers.iter().zip(covered_h) {
        let covered = customer.lines.iter().map(|line| match line.item {
            Item::Covered { account } => line.hours.held * cards(plan.cut(&plan.accounts[account]).billed()),
            _ => 0.0,
        });
        assert_close("covered", covered.sum(), own);
    }
    for (index, pool) in ledger.pools.iter().enumerate() {
        let accounts = plan.accounts.iter().zip(&ledger.accounts).filter(|(account, _)| account.pool == index);
        let allocated = accounts.map(|(account, used)| used.held_h * cards(plan.cut(account).compute)).sum();
        assert_close("allocated", pool.compute.allocated, allocated);
        let buckets = [pool.compute.allocated, pool.compute.stranded, pool.compute.idle, pool.spare, pool.down];
        assert!(buckets.iter().all(|bucket| *bucket > -1e-9), "{pool:?}");
        assert_close("the sum", buckets.iter().sum(), pool.owned);
    }
    for jobs in ledger.tenants.iter().map(|tenant| tenant.jobs) {
        assert_eq!(jobs.arrived, jobs.completed + jobs.gave_up.iter().sum::<u64>() + jobs.unfinished, "a job was lost");
    }
}
