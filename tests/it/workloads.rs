//! The scenarios that ship with the project.

use cardhour::{Estimate, PackOptions, Packing, Policy, Runner, Scenario};

use crate::support::{figure, run, scenario};

#[test]
fn every_workload_runs_and_adds_up() {
    let files = std::fs::read_dir("workloads").unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "toml") && !path.ends_with("tokens.toml"))
        .collect();
    assert!(files.len() >= 3);
    for file in files {
        let scenario = Scenario::load(&file, &["run.replications=2".parse().unwrap()]).unwrap();
        let result = Runner::new().run(&scenario).unwrap();
        for (whole, table, parts) in [
            ("capacity.owned", "capacity", ["allocated", "stranded", "idle", "spare", "down"]),
            ("break_even.per_card_hour", "break_even.parts", ["base", "stranded", "idle", "spare", "down"]),
        ] {
            let sum: f64 = parts.iter().map(|part| figure(&result, &format!("{table}.{part}")).mean).sum();
            assert!((sum / figure(&result, whole).mean - 1.0).abs() < 1e-9, "{whole} of {file:?}");
        }
    }
}

#[test]
fn mixed_has_a_hundred_thousand_jobs_a_run() {
    let result = run(include_str!("../../workloads/mixed.toml"), "run.forecast_error=0%; run.replications=4");
    let jobs = result.figures.tenants.values().filter_map(|tenant| tenant.jobs.as_ref()?.arrived);
    assert!(jobs.map(|arrived| arrived.low).sum::<f64>() >= 100_000.0);
}

/// The break-even under the default policy and under `rival`, each on the cheapest fleet that meets the targets.
fn prices_at_equal_service(workload: &str, rival: &str) -> [Estimate; 2] {
    let text = std::fs::read_to_string(format!("workloads/{workload}.toml")).unwrap();
    let variants = ["", &format!("scheduler.placement={rival}")].map(|change| scenario(&text, change));
    let comparison = Runner::new().compare_at_equal_service(&variants).unwrap();
    [0, 1].map(|index| figure(comparison.variants[index].result.as_ref().unwrap(), "break_even.per_card_hour"))
}

#[test]
#[ignore = "slow: sizes six fleets"]
fn the_default_policy_is_at_most_half_a_percent_dearer_than_best_fit() {
    for workload in ["fractions", "mig", "mixed"] {
        let [default, best_fit] = prices_at_equal_service(workload, "best-fit");
        assert!(default.mean <= 1.005 * best_fit.mean, "{workload}: {default:?} against {best_fit:?}");
    }
}

#[test]
#[ignore = "slow: sizes two fleets"]
fn the_default_policy_is_clearly_cheaper_than_first_fit() {
    let [default, first_fit] = prices_at_equal_service("fractions", "first-fit");
    assert!(1.02 * default.high < first_fit.low, "{default:?} against {first_fit:?}");
}

#[test]
fn the_default_policy_packs_every_starter_within_a_point_of_best_fit_or_better() {
    for workload in ["mixed", "mig", "fractions", "vgpu", "cloud"] {
        let packing =
            Packing::from_scenario(&Scenario::load(format!("workloads/{workload}.toml"), &[]).unwrap()).unwrap();
        let mut options = PackOptions::default();
        options.policies.push(Policy::BestFit);
        let best_fits_lead = packing.run(&options).unwrap().policies[1].difference.unwrap();
        assert!(best_fits_lead.mean < 0.01, "{workload}: {best_fits_lead:?}");
    }
}
