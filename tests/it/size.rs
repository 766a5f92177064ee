//! The cheapest fleet that meets the targets.

use cardhour::{Override, RunResult, Runner, Scenario, SizeResult};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::support::{LOSS_MODEL, assert_exact, erlang_b, figure, scenario, warns};

const TARGET: &str = "run.horizon=500h; training.jobs.target.refused_share=5%";

fn size(changes: &str) -> SizeResult {
    Runner::new().size_with_savings(&scenario(LOSS_MODEL, changes)).unwrap()
}

fn best(sized: &SizeResult) -> &RunResult {
    let best = sized.best.as_ref().expect("some fleet is adequate");
    assert!(best.confirmed);
    &best.result
}

fn cards_for(load: f64) -> f64 {
    (1..).find(|&cards| erlang_b(cards, load) <= 0.05).unwrap().into()
}

#[test]
fn it_finds_erlangs_number_from_either_side() {
    for start in [1, 9, 40] {
        assert_exact(best(&size(&format!("{TARGET}; pools.main.nodes={start}"))), "nodes", cards_for(5.0));
    }
}

#[test]
fn it_sizes_each_pool_for_its_own_tenant() {
    let extra = "pools.extra={ card = 't4', nodes = 20, cards_per_node = 1, cost = { rent_per_card_hour = 1 } }; \
        training.other={ arrivals = '2/h', duration = '1h', patience = '0s', pools = ['extra'] }; \
        training.other.target.refused_share=5%; training.jobs.pools=['main']";
    let sized = size(&format!("{TARGET}; {extra}"));
    assert_exact(best(&sized), "pools.main.nodes", cards_for(5.0));
    assert_exact(best(&sized), "pools.extra.nodes", cards_for(2.0));
}

#[test]
fn it_moves_shared_work_to_the_cheaper_pool() {
    let extra = "pools.extra={ card = 't4', nodes = 1, cards_per_node = 1, cost = { rent_per_card_hour = 1 } }";
    let sized = size(&format!("{TARGET}; {extra}"));
    // A pool keeps one node at least.
    assert_exact(best(&sized), "pools.main.nodes", 1.0);
    assert_exact(best(&sized), "pools.extra.nodes", cards_for(5.0) - 1.0);
}

/// Four replicas, on nodes that are down a tenth of the time.
const FRAGILE: &str = "run.horizon=2000h; training=none; \
    pools.main.spare_nodes=3; pools.main.failures={ mtbf = '90h', repair = '10h' }; \
    inference.chat={ load = '4/s', replica_capacity = '1/s', target = { availability = '99%' } }";

#[test]
fn it_owns_as_many_nodes_as_the_binomial_needs() {
    let availability = |owned: u32| {
        let chance = |healthy: u32| 0.9_f64.powi(healthy as i32) * 0.1_f64.powi((owned - healthy) as i32);
        (0..1_u32 << owned).map(u32::count_ones).map(|up| chance(up) * f64::from(up.min(4)) / 4.0).sum::<f64>()
    };
    let owned = (4..).find(|&owned| availability(owned) >= 0.99).unwrap();
    let sized = size(FRAGILE);
    assert_exact(best(&sized), "nodes", owned.into());
    // From 8 + 3 nodes to 4 + 3, then to those that are needed, then to 4 that never fail.
    let savings = sized.savings.unwrap();
    let steps = [savings.idle, savings.spare, savings.down, savings.stranded].map(Option::unwrap);
    assert_eq!(steps.map(|step| step.nodes), [4, 7 - i64::from(owned), i64::from(owned) - 4, 0]);
    assert!(steps.iter().all(|step| (step.cost.mean - step.nodes as f64 * 2.0 * 2000.0).abs() < 1e-6));
}

#[test]
fn idle_cards_split_into_headroom_and_surplus() {
    let sized = size(&format!("{TARGET}; pools.main.nodes=14"));
    let idle = sized.idle.unwrap();
    let cards = cards_for(5.0);
    let headroom = 500.0 * (cards - 5.0 * (1.0 - erlang_b(cards as u32, 5.0)));
    assert!((idle.headroom.mean - headroom).abs() <= 2.0 * idle.headroom.half_width());
    assert_exact(sized.current.as_ref().unwrap(), "capacity.idle", idle.headroom.mean + idle.surplus.mean);
}

#[test]
fn fragmentation_saves_the_nodes_that_a_fluid_fleet_does_without() {
    // Eight replicas of five cards take a node each, or five nodes if cards could be poured.
    let chat =
        "inference.chat={ load = '8/s', replica_capacity = '1/s', count = 5, target = { availability = '99%' } }";
    let sized = size(&format!("training=none; pools.main.cards_per_node=8; {chat}"));
    assert_exact(best(&sized), "nodes", 8.0);
    assert_eq!(sized.savings.unwrap().stranded.unwrap().nodes, 3);
}

#[test]
fn no_fleet_cures_a_quota() {
    let sized = size(&format!("{TARGET}; training.jobs.quota_cards=4"));
    assert!(sized.best.is_none() && warns(&sized.warnings, "out_of_reach"));
}

#[test]
fn at_equal_service_faster_cards_need_fewer_nodes() {
    let variants =
        [TARGET, &format!("{TARGET}; training.jobs.speed.main=2.5")].map(|changes| scenario(LOSS_MODEL, changes));
    let comparison = Runner::new().compare_at_equal_service(&variants).unwrap();
    assert_eq!(figure(comparison.variants[0].result.as_ref().unwrap(), "nodes").mean, cards_for(5.0));
    assert_eq!(comparison.variants[1].differences["nodes"].estimate.mean, cards_for(2.0) - cards_for(5.0));
}

/// Two pools that share some jobs and a service, each rented or owned, with nodes of any size and cards of any speed.
fn random_two_pools(seed: u64) -> Scenario {
    let mut random = SplitMix64::seed_from_u64(seed);
    let mut text = "format = 1\nrun = { warmup = '5h', horizon = '60h', replications = 3 }\n".to_owned();
    for pool in ["a", "b"] {
        let cost = match random.random_range(0..3) {
            0 => format!("rent_per_card_hour = {:.2}", random.random_range(0.1..2.0)),
            _ => format!(
                "capex_per_node = {}, life = '5y', power_peak_kw = {}, energy_per_kwh = 0.3",
                random.random_range(10_000..150_000),
                random.random_range(0..25)
            ),
        };
        let nodes = random.random_range(1..6);
        let cards = [2, 4, 8][random.random_range(0..3)];
        text += &format!(
            "pools.{pool} = {{ card = 't4', nodes = {nodes}, cards_per_node = {cards}, cost = {{ {cost} }} }}\n"
        );
    }
    let arrivals = random.random_range(2..10);
    let speed = [0.5, 1.0, 2.0][random.random_range(0..3)];
    text += &format!(
        "training.jobs = {{ arrivals = '{arrivals}/h', duration = '1h', patience = '0s', speed.b = {speed}, target.refused_share = '5%' }}\n\
         inference.api = {{ load = '{}/s', replica_capacity = '1/s', target.availability = '99%' }}\n",
        random.random_range(1..6)
    );
    scenario(&text, "")
}

#[test]
#[ignore = "slow: runs 7,680 fleets"]
fn it_agrees_with_trying_every_fleet_of_two_pools() {
    for seed in 0..30 {
        let scenario = random_two_pools(seed);
        let cost_if_adequate = |set: &[Override]| {
            let result = Runner::new().run(&scenario.with(set).unwrap()).unwrap();
            (result.targets_met == Some(true)).then(|| figure(&result, "cost.total").mean)
        };
        let fleets =
            (1..=16).flat_map(|a| (1..=16).map(move |b| [format!("pools.a.nodes={a}"), format!("pools.b.nodes={b}")]));
        let costs = fleets.filter_map(|fleet| cost_if_adequate(&fleet.map(|change| change.parse().unwrap())));
        let least = costs.fold(f64::INFINITY, f64::min);
        let sized = Runner::new().size(&scenario).unwrap();
        let set = sized.best.unwrap().set;
        let found = cost_if_adequate(&set).unwrap();
        println!("seed {seed}: {} fleets", sized.tried.len());
        assert!(found <= least * (1.0 + 1e-9), "seed {seed}: {set:?} costs {found}, and another {least}");
    }
}

#[test]
fn nodes_that_are_cheap_only_while_idle_are_not_chosen() {
    let pools = "training=none; inference.api={ load = '20/s', replica_capacity = '1/s', target_utilization = '100%', target.availability = '99%' }; \
        pools.main.cost={ rent_per_card_hour = 0.5, power_peak_kw = 10, energy_per_kwh = 0.1 }; \
        pools.rented={ card = 't4', nodes = 15, cards_per_node = 1, cost.rent_per_card_hour = 1 }";
    assert_exact(best(&size(pools)), "cost.total", (1.5 + 19.0) * 200.0);
    let variants = [pools, pools].map(|changes| scenario(LOSS_MODEL, changes));
    let comparison = Runner::new().compare_at_equal_service(&variants).unwrap();
    assert_exact(comparison.variants[0].result.as_ref().unwrap(), "cost.total", (1.5 + 19.0) * 200.0);
}

#[test]
fn fleets_that_clearly_miss_are_dropped_early_and_the_answer_is_still_erlangs() {
    let changes = "pools.main.nodes=40; training.jobs.target.refused_share=1.3%; run.replications=48";
    let sized = Runner::new().size(&scenario(LOSS_MODEL, changes)).unwrap();
    // Eleven cards refuse 0.83% of the jobs, and ten refuse 1.84%.
    assert_eq!(sized.best.unwrap().set[0].to_string(), "pools.main.nodes=11");
    assert!(sized.tried.iter().all(|trial| trial.replications == 48 || !trial.is_adequate));
    let runs: u32 = sized.tried.iter().map(|trial| trial.replications).sum();
    assert!(runs < 3 * 48, "{:?}", sized.tried);
}

#[test]
fn the_fleet_as_written_has_the_figures_and_the_intervals_of_its_own_run() {
    let bought = "pools.main.cost={ capex_per_node = 9000, life = '3y' }; run.forecast_error=10%";
    let scenario = scenario(LOSS_MODEL, &format!("{TARGET}; pools.main.nodes=14; {bought}"));
    let current = Runner::new().size(&scenario).unwrap().current.unwrap();
    assert_eq!(serde_json::json!(current.figures), serde_json::json!(Runner::new().run(&scenario).unwrap().figures));
}
