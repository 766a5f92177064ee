use super::*;
use crate::scenario::Scenario;

const NODES: &str = "64000,256000,4,A\n32000,128000,2,B\n16000,64000,2,B\n8000,8000,0,\n";
const TASKS: &str = "4000,8000,1,1000,\n2000,4000,1,300,\n2000,4000,1,450,B\n9000,8000,2,1000,A|B\n3000,1000,0,0,\n";

fn tables(nodes: &str, tasks: &str) -> Result<Packing> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, header: &str, rows: &str| {
        std::fs::write(folder.path().join(name), format!("cpu_milli,memory_mib,{header}\n{rows}")).unwrap();
        folder.path().join(name)
    };
    Packing::from_tables(
        write("nodes.csv", "gpu,model", nodes),
        write("tasks.csv", "num_gpu,gpu_milli,gpu_spec", tasks),
    )
}

fn scenario(text: &str) -> Result<Packing> {
    Packing::from_scenario(&Scenario::from_toml(&format!("format = 1\n{text}"))?)
}

fn with(policies: &[Policy]) -> PackOptions {
    PackOptions { policies: policies.to_vec(), ..PackOptions::default() }
}

#[test]
fn like_tasks_fill_the_fleet_as_arithmetic_says() {
    // Three fit on each of the eight cards. The 35th takes the offer to 130%.
    let result = tables(NODES, "1000,1000,1,300,\n").unwrap().run(&with(&Policy::ALL)).unwrap();
    assert_eq!((result.nodes, result.cards, result.policies.len()), (4, 8, 6));
    for packed in result.policies.values() {
        assert_eq!((packed.allocation.mean, packed.unplaced_share.mean), (0.9, 11.0 / 35.0));
        assert_eq!((packed.curve[2].load, packed.curve[2].allocation.mean), (0.15, 0.15));
        assert_eq!(packed.curve.last().map(|end| (end.load, end.allocation)), Some((1.3, packed.allocation)));
    }
}

#[test]
fn hosts_and_models_limit_what_is_placed() {
    let allocation = |tasks| tables(NODES, tasks).unwrap().run(&PackOptions::default()).unwrap().allocation.mean;
    assert_eq!(allocation("20000,1,1,1000,\n"), 4.0 / 8.0);
    assert_eq!(allocation("1,100000,1,1000,\n"), 3.0 / 8.0);
    assert_eq!(allocation("1,1,1,1000,B\n"), 4.0 / 8.0);
}

#[test]
fn a_policys_figures_depend_on_neither_its_rivals_nor_the_threads() {
    let packing = tables(&NODES.repeat(5), &TASKS.repeat(7)).unwrap();
    let run = |threads: usize, policies: &[Policy]| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| packing.run(&with(policies))).unwrap()
    };
    let both = run(1, &[Policy::Fgd, Policy::Random, Policy::Fgd]);
    assert_eq!(both, run(3, &[Policy::Fgd, Policy::Random]));
    let fgd = &both.policies["fgd"];
    let random = &both.policies["random"];
    assert_eq!(random.curve, run(2, &[Policy::Random]).policies["random"].curve);
    assert_eq!((both.policy.as_str(), both.allocation, fgd.difference), ("fgd", fgd.allocation, None));
    assert_eq!(random.difference.unwrap().mean, random.allocation.mean - fgd.allocation.mean);
    assert_ne!(packing.run(&PackOptions { seed: 2, ..with(&[Policy::Fgd]) }).unwrap().allocation, fgd.allocation);
    assert_eq!(serde_json::from_str::<PackResult>(&serde_json::to_string(&both).unwrap()).unwrap(), both);
    assert_eq!(both.input.tasks.unwrap().sha256.unwrap().len(), 64);
}

#[test]
fn a_scenarios_requests_try_each_pool_and_its_own_policy_is_the_fallback() {
    let packing = scenario(
        "scheduler.placement = 'best-fit'
         pools.a = { card = 'h100-80gb', nodes = 3, cards_per_node = 8, spare_nodes = 2 }
         pools.b = { card = 'h100-80gb', nodes = 4, cards_per_node = 4 }
         training.gangs = { arrivals = '1/h', duration = '1h', count = 12 }",
    );
    let result = packing.unwrap().run(&with(&[])).unwrap();
    // The first pool holds two gangs, whose remainders share a node, and the second holds one.
    assert_eq!((result.policy.as_str(), result.cards), ("best-fit", 40));
    assert_eq!(result.allocation.mean, 36.0 / 40.0);
}

#[test]
fn tasks_that_can_never_be_placed_are_named() {
    let packing = tables(NODES, "1,1,1,1000,A\n1,1,1,1000,a\n1,1,16,1000,\n").unwrap();
    let warnings = packing.run(&PackOptions::default()).unwrap().warnings;
    assert_eq!(
        warnings.iter().map(|warning| warning.code.as_str()).collect::<Vec<_>>(),
        ["unknown_model", "never_fits"]
    );
    assert!(warnings[0].message.contains("did you mean `A`") && warnings[1].message.starts_with("2 of"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let many_models: String = (0..65).map(|model| format!("1,1,1,m{model}\n")).collect();
    let run = |load, replications| {
        tables(NODES, TASKS)?.run(&PackOptions { load, replications, ..PackOptions::default() }).map(drop)
    };
    let specks = "pools.a = { card = 'h100-80gb', nodes = 100000, cards_per_node = 8, slicing = 'fraction' }
                  agents.a = { arrivals = '1/h', duration = '1h', profile = { compute = '0.01%', memory_gb = 1 } }";
    for (outcome, cause) in [
        (tables("1,1,0,A\n", TASKS).map(drop), "no node has a card"),
        (tables(NODES, "1,1,0,0,\n1,1,1,0,\n").map(drop), "no task needs a card"),
        (tables(&many_models, TASKS).map(drop), "65 models"),
        (run(0.0, 10), "load of 0"),
        (run(f64::NAN, 10), "load of NaN"),
        (run(130.0, 10), "load of 130"),
        (run(1.3, 1), "replications"),
        (scenario(specks).unwrap().run(&PackOptions::default()).map(drop), "would take too long"),
    ] {
        let shown = outcome.unwrap_err().to_string();
        assert!(shown.contains(cause) && shown.contains("help:"), "{shown}");
    }
}

/// The means that Weng et al. published, for random placement, best fit and FGD.
#[test]
#[ignore = "needs the traces in ../shared/data"]
fn the_published_figures_are_reproduced_and_beaten() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/packing");
    for (trace, published) in [
        ("default", [0.8747, 0.9308, 0.9539]),
        ("cpu100", [0.8911, 0.9344, 0.9535]),
        ("gpushare60", [0.8365, 0.8936, 0.9140]),
        ("gpuspec20", [0.8724, 0.9330, 0.9484]),
        ("multigpu30", [0.8927, 0.9472, 0.9646]),
    ] {
        let packing = Packing::from_tables(folder.join("nodes.csv"), folder.join(format!("tasks-{trace}.csv")));
        let options = with(&[Policy::Random, Policy::BestFit, Policy::Fgd, Policy::LeastWaste]);
        let result = packing.unwrap().run(&options).unwrap();
        let means: Vec<f64> = result.policies.values().map(|packed| packed.allocation.mean).collect();
        assert!(
            means.iter().zip(published).all(|(mean, expected)| (mean - expected).abs() < 0.004),
            "{trace}: {means:?}"
        );
        assert!(means[3] >= published[2] + 0.005, "{trace}: {means:?}");
    }
}
