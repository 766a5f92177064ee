//! Paired differences, and studies that share their replications.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cardhour::{Comparison, Progress, Runner, Study};

use crate::support::{LOSS_MODEL, erlang_b, figure, run, scenario, warns};

const MIXED: &str = include_str!("../../workloads/mixed.toml");

fn compare(text: &str, base: &str, change: &str) -> Comparison {
    Runner::new().compare(&[scenario(text, base), scenario(text, &format!("{base}; {change}"))]).unwrap()
}

#[test]
fn a_variant_that_changes_nothing_differs_by_exactly_zero() {
    // A quota that never binds gives it a plan, and so replications, of its own.
    for change in ["name=same", "training.research.quota_cards=100000"] {
        let comparison = compare(MIXED, "run.horizon=2d; run.warmup=1d; run.replications=3", change);
        let differences = &comparison.variants[1].differences;
        assert!(differences.contains_key("break_even.per_card_hour"));
        for (path, difference) in differences {
            let it = difference.estimate;
            assert!([it.mean, it.low, it.high, it.p05, it.p95] == [0.0; 5] && !difference.is_real, "{path}: {it:?}");
        }
    }
}

#[test]
fn pairing_narrows_a_difference_threefold() {
    let comparison = compare(MIXED, "run.horizon=7d; run.replications=20", "training.research.arrivals=4.4/h");
    let path = "break_even.per_card_hour";
    let [base, more] = [0, 1].map(|index| figure(comparison.variants[index].result.as_ref().unwrap(), path));
    let paired = comparison.variants[1].differences[path];
    let apart = base.half_width().hypot(more.half_width());
    assert!(3.0 * paired.estimate.half_width() <= apart, "{paired:?} against {apart}");
    assert!(paired.is_real && paired.estimate.mean < 0.0);
}

#[test]
fn a_difference_agrees_with_theory() {
    let comparison = compare(LOSS_MODEL, "run.horizon=2000h", "pools.main.nodes=7");
    let difference = comparison.variants[1].differences["tenants.jobs.refused_share"];
    let truth = erlang_b(7, 5.0) - erlang_b(8, 5.0);
    let noise = 2.0 * difference.estimate.half_width();
    assert!(difference.is_real && noise < 0.1 * truth && (difference.estimate.mean - truth).abs() <= noise);
}

#[test]
fn a_cheaper_variant_with_worse_service_is_flagged() {
    let base = "training.jobs.target.refused_share=10%";
    assert!(warns(&compare(LOSS_MODEL, base, "pools.main.nodes=5").warnings, "unequal_service"));
    assert!(!warns(&compare(LOSS_MODEL, base, "pools.main.nodes=9").warnings, "unequal_service"));
}

#[test]
fn points_that_vary_only_costs_share_their_replications() {
    let finished = Arc::new(AtomicU64::new(0));
    let count = Arc::clone(&finished);
    let runner = Runner::new().on_progress(move |progress| {
        if let Progress::Finished(runs) = progress {
            count.fetch_add(runs, Ordering::Relaxed);
        }
    });
    let study = Study::of(scenario(LOSS_MODEL, "")).vary("pools.main.nodes=7,8").unwrap();
    let result = runner.study(&study.vary("pools.main.cost.rent_per_card_hour=1..50:1").unwrap()).unwrap();
    assert_eq!((result.points.len(), finished.load(Ordering::Relaxed)), (100, 2 * 20));
    let alone = run(LOSS_MODEL, "pools.main.cost.rent_per_card_hour=50");
    let path = "break_even.per_card_hour";
    assert_eq!(figure(result.points[99].result.as_ref().unwrap(), path), figure(&alone, path));
}

#[test]
fn a_search_finds_the_best_point_and_says_when_it_is_at_an_edge() {
    let search = |nodes: &str| {
        let study = Study::of(scenario(LOSS_MODEL, "")).vary(&format!("pools.main.nodes={nodes}")).unwrap();
        Runner::new()
            .study(&study.minimize("cost.total").require("tenants.jobs.refused_share <= 10%").unwrap())
            .unwrap()
    };
    assert!(erlang_b(8, 5.0) < 0.1 && erlang_b(7, 5.0) > 0.1);
    let inside = search("6..10:1");
    let above = search("9..11:1");
    let below = search("4..6:1");
    let best = inside.best.unwrap();
    assert!(best.confirmed && figure(&best.result, "nodes").mean == 8.0 && !warns(&inside.warnings, "best_at_edge"));
    let in_the_search = inside.points[2].result.as_ref().unwrap();
    assert_ne!(figure(&best.result, "utilization"), figure(in_the_search, "utilization"), "the seeds are not fresh");
    assert!(warns(&above.warnings, "best_at_edge"));
    assert!(below.best.is_none() && warns(&below.warnings, "out_of_reach"));
}

#[test]
fn it_shows_the_price_to_ask_and_says_why_a_variant_changes_nothing() {
    let folder =
        crate::support::Folder::with(&format!("{}[business]\ntarget_margin = '10%'", crate::support::LOSS_MODEL));
    let screen = folder.output("compare s.toml --variant tariffs.unused.discount=25%");
    assert!(screen.contains("Price to ask") && screen.contains("tariffs.unused"), "{screen}");
}
