//! What fits, what tokens cost, and what they earn.

use cardhour::{Runner, Scenario};

use super::{LLAMA, of_tokens};
use crate::support::{Folder, assert_exact, figure, run, scenario, warns};

const PRICE: &str = "inference.api.price={input_per_million=1,cached_per_million=0.1,output_per_million=4,priority_factor=2,batch_factor=0.5}";
const PARTS: [&str; 8] = ["base", "spare", "down", "stranded", "idle", "starting", "headroom", "wasted"];

/// Requests a second at a batch of 250, by the formula of docs/model/tokens.md.
fn capacity(input: f64, cached: f64, output: f64) -> f64 {
    let step_ms = 18.587 + 0.0446 * 250.0 + 0.0339 * 250.0 * (input + output / 2.0) / 1000.0;
    250.0 / (output * step_ms + 250.0 * 0.0625 * (input - cached)) * 1000.0
}

#[test]
fn the_break_even_is_cost_over_tokens_and_its_parts_say_where_the_cards_went() {
    let result = run(LLAMA, "");
    let busy = 2.0 / capacity(1000.0, 0.0, 1000.0);
    let price = 8.0 * 2.5 / (2.0 * 2000.0 * 3600.0) * 1e6;
    let exact = |path: &str, truth: f64| assert_exact(&result, &format!("tenants.api.tokens.{path}"), truth);
    exact("break_even.per_million_tokens", price);
    exact("break_even.per_million_output", 2.0 * price);
    exact("break_even.parts.idle", 0.75 * price);
    exact("break_even.parts.base", 0.25 * price * busy);
    exact("break_even.parts.headroom", 0.25 * price * (1.0 - busy));
    // Little's law gives the batch, and the batch the time per token.
    let each_s = of_tokens(&result, "time_per_token_s");
    let batch = 2.0 * 1000.0 * each_s;
    assert!((each_s * 1000.0 - 18.587 - batch * (0.0446 + 0.0339 * 1.5 + 0.0625)).abs() < 1e-6);
}

#[test]
fn each_kind_tier_and_hour_is_billed_at_its_own_price() {
    let tiers = "inference.api.callers.fast={tier='priority',load='0.25/s'}; inference.api.callers.slow={tier='batch',load='1/s'}";
    let night = "tariffs.night.windows=[{from='00:00',to='06:00',discount='40%'}]; inference.api.tariff=night";
    let result = run(LLAMA, &format!("{PRICE}; inference.api.tokens.cached=600; {tiers}; {night}"));
    let each = (400.0 + 600.0 * 0.1 + 1000.0 * 4.0) / 1e6 * 3600.0 * (18.0 + 6.0 * 0.6);
    assert_exact(&result, "tenants.api.tokens.callers.fast.revenue", each * 0.25 * 2.0);
    assert_exact(&result, "tenants.api.tokens.callers.slow.revenue", each * 0.5);
    assert_exact(&result, "revenue", each * 3.0);
    assert_exact(&result, "tenants.api.tokens.break_even.list.output_per_million", 4.0 * 480.0 / (each * 3.0));
    assert!(
        !warns(&result.warnings, "no_list_price") && !warns(&result.warnings, "undefined"),
        "{:?}",
        result.warnings
    );
}

#[test]
fn the_two_price_lists_together_cover_the_cost() {
    let jobs = "training.jobs={arrivals='3/h',duration='1h',tariff='off'}; tariffs.off.discount=25%; pools.main.price_per_card_hour=3";
    let mixed = format!("{PRICE}; tariffs.off.discount=25%; {jobs}; run.replications=20; run.horizon=30d");
    let result = run(LLAMA, &mixed);
    let card = figure(&result, "break_even.list_per_card_hour").mean;
    let scale = of_tokens(&result, "break_even.list.scale");
    let revenue = |tenant: &str| figure(&result, &format!("tenants.{tenant}.revenue")).mean;
    let covered = (revenue("jobs") * card / 3.0 + revenue("api") * scale) / figure(&result, "cost.total").mean;
    assert!((covered - 1.0).abs() < 1e-3, "{covered}");
}

#[test]
fn lower_tiers_get_what_is_left_and_batch_work_waits_for_the_night() {
    let full = capacity(1000.0, 0.0, 1000.0);
    let tiers = format!(
        "inference.api.load='{full}/s'; inference.api.callers.fast={{tier='priority',load='{}/s'}}",
        full / 4.0
    );
    let result = run(LLAMA, &tiers);
    assert_exact(&result, "tenants.api.tokens.callers.fast.served_share", 1.0);
    assert_exact(&result, "tenants.api.tokens.callers.load.served_share", 0.75);

    let days: Vec<u8> = (0..24).map(|hour| u8::from(hour >= 12)).collect();
    let batch = format!("inference.api.callers.slow={{tier='batch',load='{}/s',shape='flat'}}", full / 4.0);
    let by_day = format!("inference.api.shape={days:?}; inference.api.load='{}/s'; {batch}", full / 2.0);
    let result = run(LLAMA, &by_day);
    assert_exact(&result, "tenants.api.served_share", 1.0);
    // Its backlog grows for twelve hours and drains in four.
    let wait_h = of_tokens(&result, "callers.slow.mean_wait_s") / 3600.0;
    assert!((wait_h - 12.0 * 16.0 / 2.0 / 24.0).abs() < 0.01, "{wait_h}");
    let hurried =
        of_tokens(&run(LLAMA, &format!("{by_day}; inference.api.batch_timeout=6h")), "callers.slow.served_share");
    assert!((hurried - 0.75).abs() < 0.001, "{hurried}");
}

#[test]
fn batch_work_that_a_full_fleet_put_off_gets_more_replicas_later() {
    let full = capacity(1000.0, 0.0, 1000.0);
    let days = (0..24).map(|hour| u8::from(hour >= 12)).collect::<Vec<_>>();
    let batch = format!("inference.api.callers.slow={{tier='batch',load='{full}/s',shape='flat'}}");
    let by_day = format!("inference.api.shape={days:?}; inference.api.load='{}/s'", 2.0 * full);
    let result = run(LLAMA, &format!("{batch}; {by_day}; inference.api.replicas=none; run.horizon=1w"));
    assert_exact(&result, "tenants.api.served_share", 1.0);
    assert!(of_tokens(&result, "callers.slow.mean_wait_s") > 3600.0);
}

#[test]
fn a_queue_that_outlasts_a_cold_start_loses_nothing() {
    let days: Vec<u8> = (0..24).map(|hour| u8::from(hour == 12)).collect();
    let cold = format!(
        "inference.api.replicas=none; inference.api.load='0.05/s'; inference.api.shape={days:?}; inference.api.cold_start=2min"
    );
    assert_exact(&run(LLAMA, &format!("{cold}; inference.api.queue_timeout=3min")), "tenants.api.served_share", 1.0);
    let result = run(LLAMA, &cold);
    assert_exact(&result, "tenants.api.served_share", 1.0 - 110.0 / 3600.0);
    assert_exact(&result, "tenants.api.availability", 1.0);
}

#[test]
fn a_replica_in_a_faster_pool_counts_for_more() {
    let full = capacity(1000.0, 0.0, 1000.0);
    let fast = "pools.fast={card='h100-80gb',nodes=4,cards_per_node=8}; inference.api.speed.fast=2; scheduler.placement=first-fit";
    let result = run(LLAMA, &format!("{fast}; inference.api.replicas=none; inference.api.load='{}/s'", 9.5 * full));
    assert_exact(&result, "capacity.allocated", (4.0 + 3.0) * 2.0 * 24.0);
    assert_exact(&result, "tenants.api.served_share", 1.0);
    assert_exact(&run(LLAMA, &format!("{fast}; inference.api.replicas=10")), "capacity.allocated", 10.0 * 2.0 * 24.0);
}

#[test]
fn a_service_that_cannot_keep_up_says_so() {
    let result = run(LLAMA, "inference.api.callers.slow={tier='batch',load='9/s'}; run.warmup=0s");
    assert!(warns(&result.warnings, "too_few_replicas") && warns(&result.warnings, "growing_backlog"));
    assert!(of_tokens(&result, "callers.slow.mean_wait_s") < 86_400.0);
}

#[test]
fn memory_and_latency_cap_the_batch() {
    let fit = |changes: &str| {
        let it = run(LLAMA, changes).figures.tenants["api"].tokens.clone().unwrap().replicas["main"].clone();
        (it.batch, it.batch_limit, it.status)
    };
    assert_eq!(fit("inference.api.tokens.input=9000"), (51.0, "kv_cache", "measured".to_owned()));
    assert_eq!(fit("inference.api.max_time_per_token=30ms"), (72.0, "max_time_per_token", "measured".to_owned()));
    assert_eq!(fit("inference.api.count=1; inference.api.quantization=fp4").2, "estimated");
    let refusal = |changes: &str| Runner::new().run(&scenario(LLAMA, changes)).unwrap_err().to_string();
    assert!(refusal("inference.api.count=1; inference.api.quantization=fp16").contains("141.2 GB at fp16"));
    assert!(refusal("inference.api.max_time_per_token=5ms").contains("18.7 ms a token"));
    assert!(refusal("inference.api.tokens.input=200000").contains("at most 131,072"));
    assert!(
        Scenario::from_toml(&LLAMA.replace("70b", "70"))
            .unwrap_err()
            .to_string()
            .contains("did you mean `llama-3.3-70b`")
    );
}

#[test]
fn a_cache_that_expires_during_tool_time_is_prefilled_again() {
    let agents = "arrivals='10/h',steps=10,tool_time={dist='exponential',mean='1min'},tokens={input=9000,cached=8000,output=100}";
    let result = run(LLAMA, &format!("inference.api.callers.coders={{{agents}}}; inference.api.cache_lifetime=1min"));
    let share = of_tokens(&result, "callers.coders.cached_tokens") / of_tokens(&result, "callers.coders.input_tokens");
    assert!((share - 8.0 / 9.0 * (1.0 - (-1.0_f64).exp())).abs() < 1e-6, "{share}");
}

#[test]
fn a_saved_result_repeats_and_its_page_has_the_tokens() {
    let folder = Folder::with(include_str!("../../../workloads/serving.toml"));
    let first = folder.json("run s.toml --replications 2 --set run.horizon=1d --out o");
    assert_eq!(first, folder.json("run o/result.json"));
    assert!(folder.read("o/report.html").contains("headroom") && folder.read("o/traffic.csv").lines().count() == 25);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]
    #[test]
    fn whatever_goes_wrong_the_books_add_up(
        load in 0.0..12.0_f64, arrivals in 0.0..400.0, timeout_s in 0.2..20.0, retries in 0..4, ratio in 0.0..100.0, mtbf_h in 2.0..50.0,
    ) {
        let habits = format!("timeout='{timeout_s}s',retries={retries}");
        let callers = format!(
            "{{web={{load='{load}/s',{habits}}},slow={{tier='batch',load='1/s'}},coders={{tier='priority',arrivals='{arrivals}/h',steps=20,tool_time='5s',{habits}}}}}"
        );
        let fleet = format!("pools.main.spare_nodes=1; pools.main.failures={{mtbf='{mtbf_h}h',repair='1h'}}");
        let scaling = "inference.api.replicas=none; inference.api.cold_start=3min; inference.api.shape=daily";
        let result = run(LLAMA, &format!("{PRICE}; {fleet}; {scaling}; inference.api.callers={callers}; inference.api.bursts.variance_ratio={ratio}"));
        let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-6 * b;
        let parts: f64 = PARTS.iter().map(|part| of_tokens(&result, &format!("break_even.parts.{part}"))).sum();
        proptest::prop_assert!(is_near(parts, of_tokens(&result, "break_even.per_million_tokens")));
        for (own, whole) in [("revenue", "revenue"), ("cost", "cost.total"), ("requests", "tenants.api.requests")] {
            let each = ["load", "web", "slow", "coders"].map(|caller| of_tokens(&result, &format!("callers.{caller}.{own}")));
            proptest::prop_assert!(is_near(each.iter().sum(), figure(&result, whole).mean), "{own}");
        }
        // What ended is what came, but for the queue at the window's two ends.
        proptest::prop_assert!((of_tokens(&result, "callers.web.requests") - load * 86_400.0).abs() <= load * 100.0);
        proptest::prop_assert!(of_tokens(&result, "busy_share") + of_tokens(&result, "wasted_share") <= 1.0 + 1e-3);
        proptest::prop_assert!(figure(&result, "tenants.api.availability").mean >= of_tokens(&result, "served_share") - 1e-9);
    }
}
