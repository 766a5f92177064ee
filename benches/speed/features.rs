//! What a study of costs, features that go unused and a packing each take.

use std::path::Path;

use crate::measure::{best_of, cardhour};
use crate::{ERLANG, MIXED, TRIES, verdict};

pub(crate) fn costs() {
    for (name, file) in [("Erlang", ERLANG), ("mixed", MIXED)] {
        let study = |values| cardhour(&format!("study {file} --vary pools.main.cost.space_per_node_month={values}"), 1);
        let [one, hundred] = best_of(TRIES, ["1000", "1000..1990:10"].map(study));
        assert_eq!(hundred.result["points"].as_array().map(Vec::len), Some(100));
        let one = one.cpu_s;
        let hundred = hundred.cpu_s;
        let target = verdict(hundred <= 2.0 * one, "2 x");
        println!("  {name:6} one point {one:.2} CPU-s, a hundred {hundred:.2}: {:.2} x {target}", hundred / one);
    }
}

/// Times the same jobs alone, and beside a tiny pool and tenant that have every feature switched on.
pub(crate) fn unused() {
    let extras = [
        "tariffs.all={minimum='1min',windows=[{from='22:00',to='06:00',discount='30%'}],sla=[{below='99%',credit='10%'}]}",
        "pools.side={card='v100-32gb',nodes=2,spare_nodes=1,cards_per_node=1,slicing='vgpu',profiles=['8C']}",
        "pools.side.failures={mtbf='1y',card={mtbf='9y',repair='1d'},storms={factor=4,share='10%',duration='1mo'}}",
        "pools.side.maintenance={every='1mo',takes='1h',drain='1h',live_migration=true}",
        "training.side={arrivals='1/w',duration='1h',pools=['side'],tariff='all',churn.if_slowed='1%/d'}",
        "training.side.need={compute='20%',memory_gb=4,bandwidth='50%'}",
        "training.side.checkpoint={every='best',write='1min'}",
        "support.per_incident=100",
    ];
    let extras = extras.map(|change| format!("--set {change}")).join(" ");
    for (name, file) in [("Erlang", ERLANG), ("mixed", MIXED)] {
        let study = format!("study {file} --vary run.seed=1 --replications 20");
        let [plain, beside] = best_of(5, [study.clone(), format!("{study} {extras}")].map(|words| cardhour(&words, 1)));
        let ratio = beside.cpu_s / plain.cpu_s;
        println!(
            "  {name:6} {:.2} CPU-s, and {:.2} beside them: {ratio:.2} x {}",
            plain.cpu_s,
            beside.cpu_s,
            verdict(ratio < 1.1, "1.1 x")
        );
    }
}

pub(crate) fn pack() {
    const DATA: &str = "../shared/data/packing";
    const SHUFFLES: f64 = 4.0;
    if !Path::new(DATA).is_dir() {
        return println!("  skipped: there is no {DATA}");
    }
    for policy in ["first-fit", "best-fit", "spread", "random", "fgd", "least-waste"] {
        let tables = format!("--nodes {DATA}/nodes.csv --tasks {DATA}/tasks-default.csv");
        let [run] =
            best_of(TRIES, [cardhour(&format!("pack {tables} --policy {policy} --replications {SHUFFLES}"), 1)]);
        let each_s = run.cpu_s / SHUFFLES;
        println!("  {policy:11} {each_s:.3} CPU-s a run {}", verdict(each_s <= 0.2, "0.2"));
    }
}
