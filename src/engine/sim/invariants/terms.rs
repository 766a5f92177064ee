//! What must hold under tariffs: reservations are honoured, spot keeps to its place, and every hour is billed once.

use std::cell::RefCell;

use super::assert_close;
use crate::engine::scheduler::{Job, Policies};
use crate::engine::sim::conditions::Conditions;
use crate::engine::sim::events::{Event, EventKind};
use crate::engine::sim::job_state::JobState;
use crate::engine::sim::observer::Observer;
use crate::engine::sim::{BillItem, BillLine, Ledger, Sim};
use crate::scenario::Scenario;
use crate::scenario::compiled::{PoolOption, PurchaseOption, SimInput};
use crate::units::{CARD, Units, cards, hours};

/// Each running job or replica: its customer, request and pool option.
#[derive(Default)]
struct Running(RefCell<Vec<(usize, usize, PoolOption)>>);

impl Observer for &Running {
    fn holds(&mut self, job: &Job<JobState>, option: &PoolOption, holds: bool) {
        let mut all = self.0.borrow_mut();
        if holds {
            return all.push((job.customer, job.job_class, option.clone()));
        }
        let place = all
            .iter()
            .position(|entry| (entry.0, entry.1, entry.2.partition) == (job.customer, job.job_class, option.partition));
        all.swap_remove(place.expect("only running work stops"));
    }
}

impl Running {
    fn sum(&self, size: impl Fn(usize, usize, &PoolOption) -> Option<Units>) -> Units {
        self.0.borrow().iter().filter_map(|entry| size(entry.0, entry.1, &entry.2)).sum()
    }
}

pub(super) fn check(text: &str) {
    let input = &SimInput::compile(&Scenario::from_toml(text).unwrap()).unwrap();
    let policies = Policies::new(input, &Default::default());
    let running = Running::default();
    let mut observer = &running;
    let mut sim =
        Sim::open(input, &policies, Conditions::of_replication(input, 0), &Default::default(), Some(&mut observer))
            .unwrap();
    let mut now = 0;
    let mut covered_h = vec![0.0; input.customers.len()];
    let has_churn = input.tenants.iter().any(|tenant| tenant.terms.churn.is_some());
    while now < input.horizon {
        sim.run_until(Event::new(now + 1, EventKind::Finish, 0)).unwrap();
        let arrival = sim.next_arrival();
        let next = sim.world.calendar.next().min(arrival).time().min(input.horizon);
        let mut unused = vec![0; input.pools.len()];
        for (customer, covered_h) in covered_h.iter_mut().enumerate() {
            let Some(pool) = input.customers[customer].reserved_pool else { continue };
            let held = |only_firm: bool| {
                running.sum(|owner, job_class, option| {
                    let applies = owner == customer
                        && option.pool == pool
                        && !(only_firm && input.job_classes[job_class].preemptible);
                    (applies && input.job_classes[job_class].class != PurchaseOption::Spot)
                        .then(|| option.gang.billed())
                })
            };
            let reserved = sim.world.billing.commitment(customer).cards;
            *covered_h += cards(held(false).min(reserved)) * hours(next - now);
            unused[pool] += reserved.saturating_sub(held(true));
        }
        for (index, pool) in input.pools.iter().enumerate() {
            let on_spares = running.sum(|_, job_class, option| {
                let is_there = option.pool == index && option.partition != index;
                assert!(
                    !is_there || input.job_classes[job_class].class == PurchaseOption::Spot,
                    "only spot runs on spares"
                );
                is_there.then_some(option.gang.compute)
            });
            let spares = sim.world.meter.spare[index].level() as u64;
            assert!(on_spares <= spares * CARD, "at {now}, spot holds a spare in service");
            let firm = running.sum(|_, job_class, option| {
                (option.pool == index && !input.job_classes[job_class].preemptible).then_some(option.gang.compute)
            });
            // A failure, or a newcomer's contract, may find the cards already taken.
            if pool.outages.is_none() && !has_churn {
                assert!(firm + unused[index] <= pool.in_service() + 10, "at {now}, firm work holds reserved cards");
            }
        }
        now = next;
    }
    check_ledger(input, &sim.close().unwrap(), &covered_h);
}

fn check_ledger(input: &SimInput, ledger: &Ledger, covered_h: &[f64]) {
    let held = |lines: &mut dyn Iterator<Item = BillLine>, index: usize| -> f64 {
        let is_its = |line: &BillLine| matches!(line.item, BillItem::Metered { account, .. } | BillItem::Covered { account } if account == index);
        lines.filter(is_its).map(|line| line.hours.held).sum()
    };
    for (index, account) in ledger.accounts.iter().enumerate() {
        assert_close(
            "the months",
            held(&mut ledger.months.iter().flat_map(|month| month.lines.iter()), index),
            account.held_h,
        );
        assert_close(
            "the customers",
            held(&mut ledger.customers.iter().flat_map(|customer| customer.lines), index),
            account.held_h,
        );
    }
    for (customer, &own) in ledger.customers.iter().zip(covered_h) {
        let covered = customer.lines.iter().map(|line| match line.item {
            BillItem::Covered { account } => {
                line.hours.held * cards(input.slice_profile(&input.accounts[account]).billed())
            }
            _ => 0.0,
        });
        assert_close("covered", covered.sum(), own);
    }
    for (index, pool) in ledger.pools.iter().enumerate() {
        let accounts = input.accounts.iter().zip(ledger.accounts.iter()).filter(|(account, _)| account.pool == index);
        let allocated = accounts.map(|(account, used)| used.held_h * cards(input.slice_profile(account).compute)).sum();
        assert_close("allocated", pool.compute.allocated, allocated);
        let buckets = [pool.compute.allocated, pool.compute.stranded, pool.compute.idle, pool.spare, pool.down];
        assert!(buckets.iter().all(|bucket| *bucket > -1e-9), "{pool:?}");
        assert_close("the sum", buckets.iter().sum(), pool.owned);
    }
    for jobs in ledger.tenants.iter().map(|tenant| tenant.jobs) {
        assert_eq!(jobs.arrived, jobs.completed + jobs.gave_up.iter().sum::<u64>() + jobs.unfinished, "a job was lost");
    }
}
