//! What must hold through outages: every card is somewhere, none is held twice, and no work runs on a dead one.

use std::collections::BTreeMap;

use crate::engine::fleet::{CardState, each_card};
use crate::engine::scheduler::Policies;
use crate::engine::sim::Sim;
use crate::engine::sim::conditions::Conditions;
use crate::engine::sim::events::{Event, EventKind};
use crate::scenario::Scenario;
use crate::scenario::compiled::SimInput;
use crate::units::{CARD, Units, cards};

pub(super) fn check(text: &str) {
    let input = &SimInput::compile(&Scenario::from_toml(text).unwrap()).unwrap();
    let policies = Policies::new(input, &Default::default());
    let mut sim = Sim::open(input, &policies, Conditions::of_replication(input, 0), &Default::default(), None).unwrap();
    let mut now = 0;
    while now < input.horizon {
        sim.run_until(Event::new(now + 1, EventKind::Finish, 0)).unwrap();
        check_cards(&sim);
        let arrival = sim.next_arrival();
        now = sim.world.calendar.next().min(arrival).time();
    }
    let ledger = sim.close().unwrap();
    let mut billed = vec![0.0; input.tenants.len()];
    for (account, used) in input.accounts.iter().zip(ledger.accounts.iter()) {
        assert!((0.0..=used.held_h).contains(&used.useful_h), "{used:?}");
        billed[account.tenant] += used.held_h * cards(input.slice_profile(account).billed());
    }
    for (tenant, billed) in ledger.tenants.iter().zip(billed) {
        assert!((0.0..=billed).contains(&tenant.shortfall) && (0.0..=billed).contains(&tenant.windfall), "{tenant:?}");
        assert!(
            tenant.requests.denied <= tenant.requests.unserved && tenant.requests.unserved <= tenant.requests.offered
        );
    }
}

fn check_cards(sim: &Sim<'_>) {
    // By partition, node and card: compute and memory.
    let mut held: BTreeMap<(usize, usize, usize), [Units; 2]> = BTreeMap::new();
    for (_, job) in sim.scheduler.jobs.iter().filter(|(_, job)| !job.allocations.is_empty()) {
        let partition = sim.input.job_classes[job.job_class].pool_options[job.option].partition;
        for (allocation, card) in job
            .allocations
            .iter()
            .flat_map(|allocation| each_card(allocation.cards).map(move |card| (allocation, card)))
        {
            let slice_profile =
                &sim.scheduler.pool(partition).hardware.node_requests[allocation.node_request as usize].slice_profile;
            let sum = held.entry((partition, allocation.node as usize, card)).or_default();
            *sum = [sum[0] + slice_profile.compute, sum[1] + slice_profile.memory];
        }
    }
    for (partition, _) in sim.input.partitions().enumerate() {
        let pool = sim.scheduler.pool(partition);
        let mut free = 0;
        let mut working = 0;
        for (index, node) in pool.nodes().iter().enumerate() {
            for (number, &card) in pool.cards_of(node).iter().enumerate() {
                let held = held.get(&(partition, index, number)).copied().unwrap_or_default();
                if node.is_vacant() || card == CardState::FAILED {
                    assert_eq!(held, [0; 2], "at {}, work runs on a card that is down", sim.now);
                    continue;
                }
                assert_eq!([held[0] + card.free_compute(), held[1] + card.free_memory()], [CARD; 2]);
                (free, working) = (free + if node.is_up { card.free_compute() } else { 0 }, working + 1);
            }
        }
        assert_eq!(pool.free().compute, free);
        let index = partition % sim.input.pools.len();
        let meter = &sim.world.meter;
        let planned = &sim.input.pools[index];
        if sim.now != planned.count_at(sim.now).from {
            assert_eq!(
                meter.owned[index].level(),
                i64::from(planned.count_at(sim.now).owned() * planned.cards_per_node)
            );
        }
        let spare = meter.spare[index].level();
        let in_service = meter.owned[index].level() - meter.down[index].level() - spare;
        assert_eq!(working, if partition == index { in_service } else { spare }, "at {}, a card is lost", sim.now);
    }
}
