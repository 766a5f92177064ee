//! Scenarios and studies from typed values, errors by kind, and reports, as a program uses them.

use std::time::Duration;

use cardhour::{
    ErrorKind, Files, JobTenantBuilder, Override, Policy, PoolBuilder, Report, Runner, Scenario, ScenarioBuilder,
    ServiceBuilder, Setting, Study,
};
use serde_json::json;

const HOUR: Duration = Duration::from_hours(1);

fn builder() -> ScenarioBuilder {
    let pool = PoolBuilder::new("h100-80gb", 2, 8).capex_per_node(250_000.0, HOUR * 8760 * 5).price_per_card_hour(2.5);
    let lengths = Setting::table([("dist", "exponential".into()), ("mean", HOUR.into())]);
    let jobs = JobTenantBuilder::drawn(10.0, HOUR).set("duration", lengths).set("patience", Duration::ZERO);
    let scenario = Scenario::builder().horizon(HOUR * 48).replications(5).set("scheduler.placement", Policy::BestFit);
    scenario.pool("v1.2", pool).training("jobs", jobs).inference("chat", ServiceBuilder::new(3.0, 2.0))
}

#[test]
fn a_built_scenario_gives_the_result_of_its_file() {
    let text = r#"format = 1
        run = { horizon = "2d", replications = 5 }
        scheduler.placement = "best-fit"
        pools."v1.2" = { card = "h100-80gb", nodes = 2, cards_per_node = 8, price_per_card_hour = 2.5, cost = { capex_per_node = 250000, life = "5y" } }
        training.jobs = { arrivals = "10/h", duration = { dist = "exponential", mean = "1h" }, patience = "0s" }
        inference.chat = { load = "3/s", replica_capacity = "2/s" }"#;
    let [built, read] = [builder().build(), Scenario::from_toml(text)]
        .map(|scenario| json!(Runner::new().run(&scenario.unwrap()).unwrap()));
    assert_eq!(built, read);
}

#[test]
fn a_typed_study_gives_the_result_of_its_flags() {
    let study = Study::of(builder().build().unwrap()).minimize("cost.total");
    let nodes = "pools.\"v1.2\".nodes";
    let typed = study.clone().vary_over(nodes, 1..=4).unwrap().require_at_most("tenants.jobs.refused_share", 0.01);
    let typed = typed.sensitivity_between("training.jobs.arrivals", Setting::per_hour(5.0), Setting::per_hour(20.0));
    let written = study.vary(&format!("{nodes}=1..4")).unwrap().require("tenants.jobs.refused_share <= 1%").unwrap();
    let written = written.sensitivity("training.jobs.arrivals=5/h,20/h");
    let [typed, written] = [typed, written].map(|study| Runner::new().study(&study.unwrap()).unwrap());
    assert_eq!(json!(typed), json!(written));
    assert_eq!(typed.best.unwrap().set, [Override::set(nodes, 3).unwrap()]);
}

#[test]
fn errors_are_told_apart_by_kind() {
    let kind = |scenario: cardhour::Result<Scenario>| {
        scenario.and_then(|scenario| Runner::new().run(&scenario)).unwrap_err().kind()
    };
    assert_eq!(kind(builder().set("run.seed", "one").build()), ErrorKind::InvalidInput);
    assert_eq!(kind(builder().set("format", 99).build()), ErrorKind::NewerFormat);
    assert_eq!(kind(Scenario::load("no such file.toml", &[])), ErrorKind::Io);
    assert_eq!(
        kind(builder().set("training.jobs.arrivals", Setting::per_second(1e9)).build()),
        ErrorKind::LimitExceeded
    );
}

#[test]
fn a_trace_in_memory_gives_a_report_in_memory() {
    let files = Files::new().with("jobs.csv", "submit,duration,gpus\n0,3600,8\n7200,3600,8\n");
    let pool = PoolBuilder::new("h100-80gb", 1, 8).rent_per_card_hour(2.0);
    let scenario = Scenario::builder().files(files).horizon(HOUR * 4).pool("main", pool);
    let scenario = scenario.training("<b>", JobTenantBuilder::replaying("jobs.csv")).build().unwrap();
    let result = Runner::new().run(&scenario).unwrap();
    let report = Report::from(&result);
    assert!(report.text().contains("Price to publish  $4.00 a card-hour"), "{}", report.text());
    assert!(report.html().contains("$4.00") && !report.html().contains("<b>"));
    let names: Vec<String> = report.files().into_iter().map(|(name, _)| name).collect();
    assert!(
        ["price_list.csv", "waterfall.svg", "report.html"].iter().all(|name| names.contains(&name.to_string())),
        "{names:?}"
    );
}
