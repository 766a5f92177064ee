//! The scenarios that ship with the project.

use cardhour::{Runner, Scenario};

use crate::support::{figure, run};

#[test]
fn every_workload_runs_and_adds_up() {
    let files = std::fs::read_dir("workloads").unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "toml")).collect();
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
