//! Work that asks at the same instant shares what is free, whichever tenant the file names first.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::support::{assert_exact, figure, replay, run};

const FLEET: &str = "format = 1\nrun = { horizon = '3d', replications = 20 }\n\
    pools.main = { card = 'h100-80gb', nodes = 1, cards_per_node = 8, price_per_card_hour = 2 }\n\
    tariffs.night.windows = [{ from = '22:00', to = '06:00', discount = '50%' }]\n";

fn service(name: &str, replicas: u32) -> String {
    format!("inference.{name} = {{ load = '{replicas}/s', replica_capacity = '1/s', target_utilization = '100%' }}\n")
}

#[test]
fn services_on_a_full_fleet_get_the_same_share_of_what_they_ask_for() {
    for wants in [[6, 6], [12, 4], [4, 12]] {
        let result = run(&[FLEET, &service("a", wants[0]), &service("b", wants[1])].concat(), "");
        for name in ["a", "b"] {
            assert_exact(&result, &format!("tenants.{name}.served_share"), 8.0 / f64::from(wants[0] + wants[1]));
        }
    }
}

#[test]
fn services_share_nodes_that_their_replicas_cannot_fill() {
    // Sixty cards are asked of sixty-four, but a node holds only one replica of five.
    let changes = "pools.main.nodes=8; inference.a.count=5; inference.b.count=5";
    let served = figure(&run(&[FLEET, &service("a", 6), &service("b", 6)].concat(), changes), "tenants.a.served_share");
    assert!((served.p05 - 4.0 / 6.0).abs() < 1e-9 && (served.p95 - 4.0 / 6.0).abs() < 1e-9, "{served:?}");
}

#[test]
fn a_higher_priority_goes_first_though_the_file_names_it_last() {
    let services = run(&[FLEET, &service("a", 6), &service("b", 6)].concat(), "inference.b.priority=1");
    assert_exact(&services, "tenants.b.served_share", 1.0);
    let jobs = replay("", &[("a", "1,1,8", ""), ("b", "1,1,8", "priority = 1")]);
    assert_exact(&jobs, "tenants.b.mean_wait_s", 0.0);
}

#[test]
fn recorded_jobs_of_one_instant_share_the_free_cards() {
    let eight_jobs = ["1,1,1"; 8].join(" ");
    let result = replay("", &[("a", &eight_jobs, "patience = '0s'"), ("b", &eight_jobs, "patience = '0s'")]);
    assert_exact(&result, "tenants.a.refused_share", 0.5);
}

/// Four tenants that together ask for more than the fleet has, many of them at the same instants.
fn tenants(random: &mut SplitMix64) -> Vec<String> {
    let tenant = |number| match random.random_range(0..3) {
        0 => service(&format!("t{number}"), random.random_range(2..7)),
        1 => format!(
            "inference.t{number} = {{ load = '{}/s', replica_capacity = '1/s', shape = 'daily', customers = 2 }}\n",
            random.random_range(1..5)
        ),
        _ => format!(
            "training.t{number} = {{ arrivals = '{}/h', duration = '1h', patience = '2h', tariff = 'night', \
             response = {{ flexible = '100%', max_delay = '1d' }} }}\n",
            random.random_range(1..4)
        ),
    };
    (0..4).map(tenant).collect()
}

#[test]
fn reversing_the_tenants_of_a_file_changes_nothing_beyond_noise() {
    for seed in 0..25 {
        let mut tenants = tenants(&mut SplitMix64::seed_from_u64(seed));
        let forwards = run(&(FLEET.to_owned() + &tenants.concat()), "");
        tenants.reverse();
        let backwards = run(&(FLEET.to_owned() + &tenants.concat()), "");
        for name in forwards.figures.tenants.keys() {
            let [first, second] = [&forwards, &backwards].map(|run| figure(run, &format!("tenants.{name}.allocated")));
            let noise = first.half_width().max(1e-9 * first.mean);
            assert!((first.mean - second.mean).abs() <= noise, "seed {seed}, {name}: {first:?} and {second:?}");
        }
    }
}
