//! Drift, and what a record says of the demand that follows it.

use std::fmt::Write;

use cardhour::{Outline, RunResult, Runner, Scenario};
use rayon::prelude::*;

use crate::support::{Dice, Folder, assert_agrees, assert_exact, figure, run, warns};

const DAY: f64 = 86_400.0;
const FLEET: &str = "format = 1\nrun = { horizon = '28d', replications = 59 }\n\
    pools.main = { card = 'h100-80gb', nodes = 40, cards_per_node = 8, cost.rent_per_card_hour = 2 }\n";
const RECORDED_LOAD: &str = "inference.api = { trace = 't.csv', resample = 'weeks', replica_capacity = '1000000/s' }";
const RECORDED_JOBS: &str = "training.lab = { trace = 't.csv', resample = 'weeks' }";
const WRITTEN_LOAD: &str = "inference.api = { load = '1/s', replica_capacity = '1000/s' }";

fn load(tenants: &str, record: &str, changes: &str) -> cardhour::Result<Scenario> {
    let folder = Folder::with(&format!("{FLEET}{tenants}"));
    folder.write("t.csv", record);
    Scenario::load(folder.path().join("s.toml"), &crate::support::overrides(changes))
}

fn forecast(tenants: &str, record: &str, changes: &str) -> RunResult {
    Runner::new().run(&load(tenants, record, changes).unwrap()).unwrap()
}

/// A rate for each day, from Monday 2027-01-04.
fn daily_load(rates: impl IntoIterator<Item = f64>) -> String {
    let days = jiff::civil::date(2027, 1, 4).series(jiff::Span::new().days(1));
    days.zip(rates).fold("time,rate\n".to_owned(), |text, (day, rate)| text + &format!("{day},{rate}\n"))
}

/// The requests a second, on average over the four weeks.
fn mean_rate(result: &RunResult) -> f64 {
    figure(result, "tenants.api.requests").mean / (28.0 * DAY)
}

/// A factor for each day, whose logarithm takes a step with this standard deviation in a week.
fn walk(dice: &mut Dice, weekly_sd: f64, days: usize) -> Vec<f64> {
    let mut level = 0.0;
    let step = |_| {
        level += weekly_sd / 7_f64.sqrt() * dice.normal();
        f64::exp(level)
    };
    (0..days).map(step).collect()
}

/// The share of made-up records whose next four weeks fall within the range of the figure at `path`.
fn coverage(
    records: u64,
    tenants: &str,
    path: &str,
    record_and_truth: impl Fn(&mut Dice) -> (String, f64) + Sync,
) -> f64 {
    let is_inside = |&seed: &u64| {
        let (record, truth) = record_and_truth(&mut Dice::new(seed));
        let range = figure(&forecast(tenants, &record, &format!("run.seed={seed}")), path);
        (range.p05..=range.p95).contains(&truth)
    };
    (0..records).into_par_iter().filter(is_inside).count() as f64 / records as f64
}

#[track_caller]
fn assert_near_nine_in_ten(weekly_sd: f64, coverage: f64) {
    println!("With a drift of {weekly_sd} a week, {coverage:.3} of the outcomes were inside");
    assert!((0.82..=0.98).contains(&coverage), "{coverage} at a drift of {weekly_sd}");
}

#[test]
fn ranges_hold_nine_futures_in_ten_of_load_with_a_known_drift() {
    for weekly_sd in [0.0, 0.05, 0.2] {
        let held = coverage(200, RECORDED_LOAD, "tenants.api.requests", |dice| {
            let noise: Vec<f64> = (0..30).map(|_| (0.08 * dice.normal()).exp()).collect();
            let levels = walk(dice, weekly_sd, 30 * 7);
            let rates: Vec<f64> =
                levels.iter().enumerate().map(|(day, level)| 100.0 * level * noise[day / 7]).collect();
            let (past, future) = rates.split_at(26 * 7);
            (daily_load(past.iter().copied()), future.iter().sum::<f64>() * DAY)
        });
        assert_near_nine_in_ten(weekly_sd, held);
    }
}

#[test]
fn ranges_hold_nine_futures_in_ten_of_jobs_with_a_known_drift() {
    for weekly_sd in [0.0, 0.15] {
        let held = coverage(150, RECORDED_JOBS, "capacity.allocated", |dice| {
            let levels = walk(dice, weekly_sd, 30 * 7);
            let (cut, end) = (26.0 * 7.0 * DAY, 30.0 * 7.0 * DAY);
            let mut record = "submit_s,duration,count\n".to_owned();
            let mut card_hours = 0.0;
            for submit in dice.times(levels.len(), DAY, |_, day| 12.0 * levels[day] / DAY) {
                let duration = dice.wait(6.0 * 3600.0);
                card_hours += ((submit + duration).min(end) - submit.max(cut)).max(0.0) / 3600.0;
                if submit < cut {
                    writeln!(record, "{submit:.0},{duration:.0},1").unwrap();
                }
            }
            (record, card_hours)
        });
        assert_near_nine_in_ten(weekly_sd, held);
    }
}

#[test]
fn a_stated_drift_keeps_the_mean_and_widens_with_the_root_of_the_horizon() {
    for weeks in [4.0, 16.0] {
        let changes = format!("inference.api.drift=5%/w; run.horizon={weeks}w; run.replications=1000");
        let result = run(&format!("{FLEET}{WRITTEN_LOAD}"), &changes);
        assert_agrees(&result, "tenants.api.requests", weeks * 7.0 * DAY);
        // The mean of a random walk has a third of the variance of its end.
        let level = figure(&result, "demand_factor");
        let sd = (level.p95 / level.p05).ln() / (2.0 * 1.645);
        assert!((sd / (0.05 * f64::sqrt(weeks / 3.0)) - 1.0).abs() < 0.08, "{sd}");
        assert!(!warns(&result.warnings, "no_forecast_error"));
    }
}

#[test]
fn a_forecast_starts_from_the_recent_level_on_the_day_after_the_record() {
    let record = daily_load((0..84).map(|day| if day < 56 { 100.0 } else { 200.0 }));
    let result = forecast(RECORDED_LOAD, &record, "run.replications=300");
    assert!((mean_rate(&result) / 200.0 - 1.0).abs() < 0.1, "{}", mean_rate(&result));
    assert_eq!(serde_json::json!(result)["scenario"]["run"]["start"], "2027-03-29");
    let past = forecast(RECORDED_LOAD, &record, "run.replications=300; inference.api.drift=none");
    assert_agrees(&past, "tenants.api.requests", 400.0 / 3.0 * 28.0 * DAY);
}

#[test]
fn a_steady_trend_goes_on_and_noise_is_not_taken_for_one() {
    let growing = |day: i32| 100.0 * 1.03_f64.powf(f64::from(day) / 7.0);
    let result = forecast(RECORDED_LOAD, &daily_load((0..182).map(growing)), "");
    let truth = (182..210).map(growing).sum::<f64>() / 28.0;
    assert!((mean_rate(&result) / truth - 1.0).abs() < 0.01, "{} against {truth}", mean_rate(&result));
    let mut dice = Dice::new(1);
    let noisy = forecast(RECORDED_LOAD, &daily_load((0..182).map(|_| 100.0 + 20.0 * dice.normal())), "");
    assert!(noisy.inputs[0].trace.as_ref().unwrap().forecast.as_ref().unwrap().trend_per_week.abs() < 0.002);
}

#[test]
fn a_later_start_widens_the_range_and_an_earlier_one_follows_the_record_all_the_same() {
    let record = daily_load(walk(&mut Dice::new(2), 0.05, 182).iter().map(|level| 100.0 * level));
    let width = |start: &str| {
        let result = forecast(RECORDED_LOAD, &record, &format!("run.start={start}; run.replications=400"));
        let requests = figure(&result, "tenants.api.requests");
        ((requests.p95 / requests.p05).ln(), warns(&result.warnings, "old_record"))
    };
    let [inside, at_once, later] = ["2027-01-04", "2027-07-05", "2028-01-03"].map(width);
    assert!((inside.0 / at_once.0 - 1.0).abs() < 0.1 && later.0 > 3.0 * at_once.0, "{inside:?} {at_once:?} {later:?}");
    assert!(later.1 && !at_once.1);
}

/// Eight weeks with a one-hour job in every hour.
fn hourly_jobs() -> String {
    (0..56 * 24).fold("submit_h,duration_h,count\n".to_owned(), |text, hour| text + &format!("{hour},1,1\n"))
}

#[test]
fn the_jobs_that_run_as_the_record_ends_take_the_place_of_drawn_ones() {
    // The long job comes on a Saturday, so the window's Monday cannot draw it.
    let held = |submit_h: u32| {
        let result = forecast(RECORDED_JOBS, &format!("{}{submit_h},120,64\n", hourly_jobs()), "run.horizon=1d");
        figure(&result, "capacity.allocated")
    };
    let (still_running, long_ended) = (held(54 * 24), held(19 * 24));
    assert!(still_running.p05 >= 64.0 * 24.0, "{still_running:?}");
    assert!(long_ended.p95 < 16.0 * 24.0, "{long_ended:?}");
}

#[test]
fn a_job_that_had_not_ended_goes_on() {
    let ended: String = (0..56 * 24).map(|hour| format!("{hour},{hour},{},1\n", hour + 1)).collect();
    let record = format!("submit_h,start_h,end_h,count\n{ended}1296,1296,,64\n");
    let result = forecast(RECORDED_JOBS, &record, "run.horizon=1d");
    assert!(figure(&result, "capacity.allocated").p05 >= 64.0 * 24.0);
    assert_eq!(result.inputs[0].trace.as_ref().unwrap().rows_set_aside.get("had not ended"), None);
}

#[test]
fn written_running_jobs_end_when_they_say_and_are_not_arrivals() {
    let tenant = "training.lab = { arrivals = '0/h', duration = '5h', drift = { sd = '0%/w', running = [{ jobs = 3, count = 2, left = '50h' }] } }";
    let result = run(&format!("{FLEET}{tenant}"), "");
    assert!((figure(&result, "capacity.allocated").mean - 300.0).abs() < 1e-6);
    assert_exact(&result, "tenants.lab.arrived", 0.0);
    let two_days_later = run(&format!("{FLEET}{tenant}"), "training.lab.drift.from=2027-01-02; run.start=2027-01-04");
    assert!((figure(&two_days_later, "capacity.allocated").mean - 12.0).abs() < 1e-6);
}

#[test]
fn tenants_of_one_record_keep_their_busy_spells_together() {
    // Each takes the cards in every other week, so that together they always hold five.
    let rows =
        (0..56 * 24).flat_map(|hour| [0, 1].map(|lab| format!("{hour},1,{},{lab}\n", 1 + (hour / 168 + lab) % 2 * 3)));
    let record = format!("submit_h,duration_h,count,lab\n{}", rows.collect::<String>());
    let tenant = |lab: u32| {
        format!(
            "training.t{lab} = {{ trace = 't.csv', resample = 'weeks', read.only.lab = '{lab}', drift = 'none' }}\n"
        )
    };
    let result = forecast(&(tenant(0) + &tenant(1)), &record, "");
    let [one, both] = ["tenants.t0.allocated", "capacity.allocated"].map(|path| figure(&result, path));
    assert!(one.p95 > 1.5 * one.p05 && both.p95 == both.p05, "{one:?} {both:?}");
}

#[test]
fn splitting_a_record_between_tenants_leaves_its_range_as_it_was() {
    let mut dice = Dice::new(3);
    let levels = walk(&mut dice, 0.15, 84);
    let times = dice.times(84, DAY, |_, day| 100.0 * levels[day] / DAY);
    let rows = times.iter().zip((0..4).cycle()).map(|(submit, lab)| format!("{submit:.0},3600,1,{lab}\n"));
    let record = format!("submit_s,duration,count,lab\n{}", rows.collect::<String>());
    let tenant =
        |lab: u32| format!("training.t{lab} = {{ trace = 't.csv', resample = 'weeks', read.only.lab = '{lab}' }}\n");
    let [whole, split] = [RECORDED_JOBS.to_owned(), (0..4).map(tenant).collect()].map(|tenants| {
        let allocated = figure(&forecast(&tenants, &record, "run.replications=400"), "capacity.allocated");
        (allocated.p95 / allocated.p05).ln()
    });
    assert!((split / whole - 1.0).abs() < 0.2, "{split} against {whole}");
}

#[test]
fn the_range_is_split_between_the_forecast_and_chance() {
    // The 672 jobs of a window vary by one part in the root of 672, which is 3.86%.
    let tenant = "training.lab = { arrivals = '1/h', duration = '1h' }";
    for (error, share) in [("0%", 0.0), ("3.86%", 0.5), ("20%", 0.963)] {
        let result = run(&format!("{FLEET}{tenant}"), &format!("run.forecast_error={error}; run.replications=1000"));
        let sources = result.range_sources.unwrap();
        assert!((sources.forecast_share - share).abs() < 0.06, "{error}: {sources:?}");
    }
}

#[test]
fn copies_come_together_and_weights_stay_shares_of_the_jobs() {
    let tenant = "training.lab = { arrivals = '1/h', duration = '1h', sizes = [{ weight = 10, copies = 10 }, { weight = 1, count = 8 }] }";
    let result = run(&format!("{FLEET}{tenant}"), "");
    assert_agrees(&result, "tenants.lab.arrived", 672.0 * 5.5);
    assert_agrees(&result, "capacity.allocated", 672.0 * 9.0);
    let outline = Outline::of(&crate::support::scenario(&format!("{FLEET}{tenant}"), "")).unwrap();
    assert!((outline.offered_cards - 9.0).abs() < 1e-9);
}

#[test]
fn a_drift_that_cannot_apply_is_refused_with_its_remedy() {
    let error = |tenants: &str, changes: &str| load(tenants, &hourly_jobs(), changes).unwrap_err().to_string();
    assert!(error("training.lab = { trace = 't.csv', drift = '5%/w' }", "").contains("add resample"));
    assert!(error(WRITTEN_LOAD, "inference.api.drift=5%").contains("/mo"));
    assert!(error(WRITTEN_LOAD, "inference.api.drift=900%/w").contains("200%/w"));
    assert!(error(WRITTEN_LOAD, "inference.api.drift={ sd = '5%/w', from = 'May' }").contains("not a date"));
}

#[test]
fn size_meets_the_targets_in_the_share_of_futures_that_is_asked_and_prices_that() {
    let fleet = "format = 1\nrun = { horizon = '1d', replications = 199, forecast_error = '20%' }\n\
        pools.main = { card = 't4', nodes = 90, cards_per_node = 1, cost.rent_per_card_hour = 1 }\n\
        inference.api = { load = '100/s', replica_capacity = '1/s', target.served_share = '95%' }";
    let folder = Folder::with(fleet);
    let result = folder.json("size s.toml --futures 90% --no-savings");
    let nodes = |set: &serde_json::Value| set["pools.main.nodes"].as_f64().unwrap();
    // The 90th percentile of the lognormal demand is 126 replicas, and 95% of that is 120.
    let (safe, plain) = (nodes(&result["best"]["set"]), nodes(&result["safety"]["set_without"]));
    assert!((safe - 120.0).abs() <= 5.0 && plain < safe - 5.0, "{safe} and {plain}");
    assert!((result["safety"]["cost"]["mean"].as_f64().unwrap() - 24.0 * (safe - plain)).abs() < 1e-6);
    assert!(result["safety"]["futures_met_without"]["mean"].as_f64().unwrap() < 0.85);
    assert!(folder.output("run s.toml --set run.futures=90% --set pools.main.nodes=112").contains("90% of runs"));
    assert!(folder.error("size s.toml --futures 99% --replications 20").contains("at least 99 replications"));
}

#[test]
fn a_backtest_passes_honest_ranges_fails_narrow_ones_and_never_sees_the_future() {
    let rates: Vec<f64> = walk(&mut Dice::new(4), 0.1, 60 * 7).iter().map(|level| 30.0 * level).collect();
    let tenant = "inference.api = { trace = 't.csv', replica_capacity = '1/s' }";
    let folder = Folder::with(&format!("{FLEET}{tenant}"));
    folder.write("t.csv", &daily_load(rates.iter().copied()));
    let result = folder.json("backtest s.toml --ahead 2w --out o");
    assert!(result["holds"] == true && result["scores"].as_object().unwrap().len() == 3, "{}", result["scores"]);
    assert!(folder.read("o/report.html").contains("Each forecast, over what happened"));
    assert_eq!(folder.json("backtest s.toml --ahead 2w --set inference.api.drift=none")["holds"], false);

    let first = &result["cuts"][0];
    let seen = first["days_seen"].as_u64().unwrap() as usize;
    let truth: f64 = rates[seen..seen + 14].iter().map(|rate| rate.ceil() * 24.0).sum();
    assert!((first["card_hours"]["outcome"].as_f64().unwrap() - truth).abs() < 1e-6);
    folder
        .write("t.csv", &daily_load(rates.iter().enumerate().map(|(day, rate)| if day < seen { *rate } else { 5.0 })));
    let changed = folder.json("backtest s.toml --ahead 2w");
    assert_eq!(changed["cuts"][0]["card_hours"]["forecast"], first["card_hours"]["forecast"]);
}

#[test]
fn a_backtest_says_when_a_record_is_too_short_to_tell() {
    let folder = Folder::new();
    folder.write("t.csv", &hourly_jobs());
    let result = folder.json("backtest t.csv --replications 20");
    assert!(result["holds"].is_null() && result["warnings"][0]["code"] == "too_short_to_tell");
    assert_eq!(result["cuts"][0]["card_hours"]["outcome"], 14.0 * 24.0);
    folder.write("t.csv", "submit,duration,count\n0,60,1\n90000,60,1\n");
    assert!(folder.output("backtest t.csv --out o").contains("one test takes 28 days"));
    folder.write("s.toml", &format!("{FLEET}{WRITTEN_LOAD}"));
    assert!(folder.error("backtest s.toml").contains("no tenant has a `trace`"));
}

#[test]
fn a_backtest_of_a_pipe_is_that_of_its_file() {
    let rows = (0..24 * 60).map(|hour| format!("\n{},1800,{}", 3600 * hour, 1 + hour % 5));
    let record = format!("submit,duration,gpus{}", rows.collect::<String>());
    let folder = Folder::new();
    folder.write("jobs.csv", &record);
    let piped = folder.output_with("backtest - --replications 20 --json", &record);
    let piped: serde_json::Value = serde_json::from_str(&piped).unwrap();
    let of_file = folder.json("backtest jobs.csv --replications 20");
    assert_eq!(piped["cuts"][0]["card_hours"]["outcome"], of_file["cuts"][0]["card_hours"]["outcome"]);
    assert!(piped["cuts"][0]["card_hours"]["outcome"].is_number());
}
