//! What must hold through outages: every card is somewhere, none is held twice, and no work runs on a dead one.

use std::collections::BTreeMap;

use crate::fleet::{Card, each_card};
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::scheduler::Rule;
use crate::sim::Sim;
use crate::sim::conditions::Conditions;
use crate::sim::events::{Event, Kind};
use crate::units::{CARD, Units, cards};

pub(super) fn check(text: &str) {
    let plan = &Plan::compile(&Scenario::from_toml(text).unwrap()).unwrap();
    let rules: Vec<Rule> = plan.pools.iter().map(|it| Rule::built_in(plan.scheduler.placement, &it.hardware)).collect();
    let (mut sim, mut now) =
        (Sim::open(plan, &rules, Conditions::of_replication(plan, 0), &Default::default(), None).unwrap(), 0);
    while now < plan.horizon {
        sim.run_until(Event::new(now + 1, Kind::Finish, 0)).unwrap();
        check_cards(&sim);
        let arrival = sim.next_arrival();
        now = sim.world.calendar.next().min(arrival).time();
    }
    let ledger = sim.close().unwrap();
    let mut billed = vec![0.0; plan.tenants.len()];
    for (account, used) in plan.accounts.iter().zip(&ledger.accounts) {
        assert!((0.0..=used.held_h).contains(&used.useful_h), "{used:?}");
        billed[account.tenant] += used.held_h * cards(plan.cut(account).billed());
    }
    for (tenant, billed) in ledger.tenants.iter().zip(billed) {
        assert!((0.0..=billed).contains(&tenant.shortfall) && (0.0..=billed).contains(&tenant.windfall), "{tenant:?}");
        assert!(
            tenant.requests.denied <= tenant.requests.unserved && tenant.requests.unserved <= tenant.requests.offered
        );
    }
}

fn check_cards(sim: &Sim<'_>) {
    // By site, node and card: compute and memory.
    let mut held: BTreeMap<(usize, usize, usize), [Units; 2]> = BTreeMap::new();
    for (_, ticket) in sim.scheduler.tickets.iter().filter(|(_, ticket)| !ticket.claims.is_empty()) {
        let site = sim.plan.requests[ticket.request].routes[ticket.route].site;
        for (claim, card) in
            ticket.claims.iter().flat_map(|claim| each_card(claim.cards).map(move |card| (claim, card)))
        {
            let cut = &sim.scheduler.pool(site).hardware.pieces[claim.piece as usize].cut;
            let sum = held.entry((site, claim.node as usize, card)).or_default();
            *sum = [sum[0] + cut.compute, sum[1] + cut.memory];
        }
    }
    for (site, _) in sim.plan.sites().enumerate() {
        let (pool, mut free, mut working) = (sim.scheduler.pool(site), 0, 0);
        for (index, node) in pool.nodes().iter().enumerate() {
            for (number, &card) in pool.cards_of(node).iter().enumerate() {
                let held = held.get(&(site, index, number)).copied().unwrap_or_default();
                if node.is_vacant() || card == Card::FAILED {
                    assert_eq!(held, [0; 2], "at {}, work runs on a card that is down", sim.now);
                    continue;
                }
                assert_eq!([held[0] + card.free_compute(), held[1] + card.free_memory()], [CARD; 2]);
                (free, working) = (free + if node.is_up { card.free_compute() } else { 0 }, working + 1);
            }
        }
        assert_eq!(pool.free().compute, free);
        let (index, meter) = (site % sim.plan.pools.len(), &sim.world.meter);
        let (planned, spare) = (&sim.plan.pools[index], meter.spare[index].level());
        let in_service = i64::from(planned.owned_nodes() * planned.cards_per_node) - meter.down[index].level() - spare;
        assert_eq!(working, if site == index { in_service } else { spare }, "at {}, a card is lost", sim.now);
    }
}
