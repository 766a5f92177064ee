//! `cardhour fit`: known parameters come back from traces that were drawn with them, and real traces are matched.

use std::collections::BTreeMap;
use std::fmt::Write;

use rand::RngExt;
use serde_json::Value;

use crate::support::{Dice, Folder, LOSS_MODEL};

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;

/// A lognormal factor with mean 1, whose logarithm is remembered for so many steps.
fn swings(sd: f64, memory: f64) -> impl FnMut(&mut Dice) -> f64 {
    let sigma = (sd * sd).ln_1p().sqrt();
    let kept = (-1.0 / memory).exp();
    let mut state = 0.0;
    move |dice| {
        state = kept * state + (1.0 - kept * kept).sqrt() * dice.normal();
        (sigma * (state - sigma / 2.0)).exp()
    }
}

/// A written duration in seconds, rate a second or share.
fn value(written: &Value) -> f64 {
    let Some(text) = written.as_str() else { return written.as_f64().unwrap_or_else(|| panic!("{written}")) };
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap());
    let units = [("s", 1.0), ("min", 60.0), ("h", HOUR), ("d", DAY), ("%", 0.01)];
    let length = units.iter().find(|known| known.0 == unit.trim_start_matches('/')).unwrap().1;
    number.parse::<f64>().unwrap() * if unit.starts_with('/') { 1.0 / length } else { length }
}

fn values(written: &Value) -> Vec<f64> {
    written.as_array().unwrap().iter().map(value).collect()
}

fn median_of(quantiles: &Value) -> f64 {
    values(&quantiles["values"])[values(&quantiles["at"]).iter().position(|at| *at == 0.5).unwrap()]
}

#[track_caller]
fn assert_within(found: f64, truth: f64, factor: f64) {
    assert!(found.max(truth) <= factor * found.min(truth), "{found} is not within {factor} times {truth}");
}

fn warning<'a>(result: &'a Value, code: &str) -> Option<&'a str> {
    result["warnings"].as_array().unwrap().iter().find(|warning| warning["code"] == code)?["message"].as_str()
}

fn holding(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", text);
    folder
}

/// Lone jobs of an hour, on average, at a steady rate.
fn steady_jobs(hours: usize, per_hour: f64) -> String {
    let mut dice = Dice::new(5);
    let times = dice.times(hours, HOUR, |_, _| per_hour / HOUR);
    times.iter().fold("submit_s,duration,count\n".to_owned(), |text, time| {
        text + &format!("{time:.0},{:.0},1\n", dice.wait(HOUR))
    })
}

#[test]
fn a_tenants_keys_come_back_from_its_jobs() {
    let is_office = |hour: usize| hour % 168 < 120 && (9..18).contains(&(hour % 24));
    let mut dice = Dice::new(1);
    let mut swings = swings(0.5, 24.0);
    let mut text = "submit,duration,count\n".to_owned();
    let mean_weight = (45.0 * 3.0 + 123.0) / 168.0;
    let rate =
        |dice: &mut Dice, hour| swings(dice) * if is_office(hour) { 3.0 } else { 1.0 } / mean_weight * 2.0 / HOUR;
    for time in dice.times(52 * 168, HOUR, rate) {
        for _ in 0..if dice.chance(0.25) { 8 } else { 1 } {
            let (count, median) = if dice.chance(0.2) { (8, 5.0 * HOUR) } else { (1, HOUR) };
            writeln!(text, "{time:.0},{:.0},{count}", median * dice.normal().exp()).unwrap();
        }
    }
    let result = holding(&text).json("fit t.csv");
    let fitted = &result["fitted"];
    assert_eq!((&result["holds"], &fitted["origin"]), (&true.into(), &"fitted".into()));
    assert_within(value(&fitted["arrivals"]), 2.0 / HOUR, 1.15);
    assert_within(value(&result["checks"]["jobs"]["fit"]) / value(&fitted["arrivals"]) / (364.0 * DAY), 2.75, 1.05);
    assert_within(value(&fitted["swings"]["sd"]), 0.5, 1.2);
    assert_within(value(&fitted["swings"]["memory"]), DAY, 1.5);
    let shape = values(&fitted["shape"]);
    let sum = |office: bool| (0..168).filter(|&hour| is_office(hour) == office).map(|hour| shape[hour]).sum::<f64>();
    assert_within(sum(true) / 45.0 / (sum(false) / 123.0), 3.0, 1.1);
    let sizes = fitted["sizes"].as_array().unwrap();
    let jobs_of =
        |count: u32| sizes.iter().filter(|size| size["count"] == count).map(|size| value(&size["weight"])).sum::<f64>();
    assert_within(jobs_of(1) / jobs_of(8), 4.0, 1.05);
    for size in sizes.iter().filter(|size| value(&size["weight"]) > 3000.0) {
        assert_within(median_of(&size["duration"]), if size["count"] == 1 { HOUR } else { 5.0 * HOUR }, 1.05);
    }
    assert_within(value(&fitted["drift"]["level"]), 1.0, 1.15);
}

#[test]
fn sweeps_of_short_jobs_do_not_lend_their_number_to_large_ones() {
    let mut dice = Dice::new(7);
    let mut text = "submit,duration,count\n".to_owned();
    for time in dice.times(12 * 168, HOUR, |_, _| 0.5 / HOUR) {
        let (copies, count, mean) = if dice.chance(0.2) { (40, 1, 300.0) } else { (1, 8, 6.0 * HOUR) };
        (0..copies).for_each(|_| writeln!(text, "{time:.0},{:.0},{count}", dice.wait(mean)).unwrap());
    }
    let result = holding(&text).json("fit t.csv --nodes 4");
    assert_eq!(result["fitted"]["sizes"][0]["copies"], 40);
    assert_within(value(&result["checks"]["mean_wait_s"]["ratio"]), 1.0, 1.6);
}

#[test]
fn weekends_that_are_flat_stay_flat_and_like_days_get_no_weekly_pattern() {
    for seed in 0..4 {
        let fitted_shape = |is_busy: fn(usize) -> bool| {
            let mut dice = Dice::new(seed);
            let times = dice.times(8 * 168, HOUR, |_, hour| if is_busy(hour) { 6.0 } else { 1.5 } / HOUR);
            let rows: String = times.iter().map(|time| format!("{time:.0},3600,1\n")).collect();
            values(&holding(&format!("submit,duration,count\n{rows}")).json("fit t.csv")["fitted"]["shape"])
        };
        assert_eq!(fitted_shape(|hour| (9..18).contains(&(hour % 24))).len(), 24);
        let weekend = fitted_shape(|hour| hour % 168 < 120 && (9..18).contains(&(hour % 24))).split_off(120);
        assert!(weekend.iter().all(|weight| *weight == weekend[0]), "{weekend:?}");
    }
}

#[test]
fn growth_becomes_drift_and_not_swings() {
    let mut dice = Dice::new(8);
    let rate = |hour: usize| 50.0 * 1.02_f64.powf(hour as f64 / 168.0);
    let rows: String =
        (0..26 * 168).map(|hour| format!("{hour},{}\n", rate(hour) * (0.02 * dice.normal()).exp())).collect();
    let result = holding(&format!("time_h,rate\n{rows}")).json("fit t.csv");
    let fitted = &result["fitted"];
    assert!(result["holds"] == true && fitted["swings"].is_null() && fitted["drift"]["trend"] == "2%/w", "{fitted}");
    assert_within(value(&fitted["load"]) * value(&fitted["drift"]["level"]), rate(26 * 168), 1.01);
}

#[test]
fn steady_jobs_get_no_pattern_and_wait_as_the_trace_does() {
    let result = holding(&steady_jobs(2000, 6.0)).json("fit t.csv --nodes 1");
    let fitted = &result["fitted"];
    assert!(fitted["shape"] == "flat" && fitted["swings"].is_null() && fitted["fan_out"].is_null(), "{fitted}");
    // Erlang's C formula gives 0.357 for six cards of load on eight, and so a wait of 0.178 hours.
    let wait = &result["checks"]["mean_wait_s"];
    assert_within(value(&wait["fit"]), 0.178 * HOUR, 1.2);
    assert_within(value(&wait["data"]), 0.178 * HOUR, 1.3);
}

#[test]
fn what_is_printed_can_be_added_to_a_scenario_and_what_is_written_runs() {
    let folder = holding(&(steady_jobs(200, 3.0) + "5,60,0\n"));
    let table = folder.output("fit jobs t.csv --out o --name a.b\"\u{1b}<i>");
    assert!(table.contains("1 row that asked for no card") && !table.contains('\u{1b}'), "{table}");
    folder.write(
        "s.toml",
        &format!("format = 1\npools.main = {{ card = 't4', nodes = 4, cards_per_node = 4 }}\n{table}"),
    );
    folder.output("check s.toml");
    let result: Value = serde_json::from_str(&folder.read("o/result.json")).unwrap();
    assert!(table.contains(result["sha256"].as_str().unwrap()) && result["checks"]["mean_wait_s"].is_object());
    for file in ["scenario.toml", "result.json"] {
        let sold = &folder.json(&format!("run o/{file} --set run.horizon=200h --replications 400"))["capacity"]["allocated"]
            ["mean"];
        let level = value(&result["fitted"]["drift"]["level"]);
        assert_within(value(sold), level * value(&result["checks"]["card_hours"]["data"]), 1.1);
    }
    let page = folder.read("o/report.html");
    assert!(page.matches("<svg").count() >= 4 && !page.contains("<i>"));
}

#[test]
fn a_fit_that_misses_says_so_and_its_remedy_runs() {
    // A rota keeps the load more even than Poisson arrivals can.
    let rows: String = (0..700).map(|hour| format!("{},7200,4\n", hour * 3600)).collect();
    let folder = holding(&format!("submit,duration,count\n{rows}"));
    let result = folder.json("fit t.csv");
    assert!(result["holds"] == false && result["checks"]["card_hours"]["holds"] == true);
    let message = warning(&result, "fit_misses").unwrap();
    assert!(message.contains("peak-to-mean") && message.contains("resample = \"weeks\""), "{message}");
    let keys: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let fleet = "format = 1\npools.main = { card = 't4', nodes = 4, cards_per_node = 4 }\n";
    folder.write("s.toml", &format!("{fleet}[training.t]\n{}", keys.join("\n")));
    assert_within(value(&folder.json("run s.toml")["utilization"]["mean"]), 0.5, 1.02);
}

#[test]
fn profiles_and_customers_are_kept() {
    let mut dice = Dice::new(2);
    let mut text = "submit,duration,count,profile,account\n".to_owned();
    for time in dice.times(100, HOUR, |_, _| 10.0 / HOUR) {
        let profile = ["a100", "a100_3g.20gb", "3g.20gb"][dice.0.random_range(0..3)];
        writeln!(text, "{time:.0},1h,1,{profile},lab{}", dice.0.random_range(0..5)).unwrap();
    }
    let result = holding(&text).json("fit t.csv");
    let fitted = &result["fitted"];
    let checks = &result["checks"];
    assert!(fitted["customers"] == 5 && fitted["sizes"][1]["profile"] == "3g.20gb" && fitted["sizes"][2].is_null());
    let card_hours = value(&fitted["sizes"][0]["weight"]) + value(&fitted["sizes"][1]["weight"]) * 3.0 / 7.0;
    assert_within(value(&checks["card_hours"]["data"]), card_hours, 1.0001);
    assert_within(value(&checks["card_hours"]["fit"]), card_hours, 1.02);
    assert!(checks["mean_wait_s"].is_object());
}

#[test]
fn many_sizes_are_gathered_with_their_card_hours_kept() {
    let rows: String = (0..600).map(|job| format!("{},{},{}\n", job * 700, 500 + job * 7, 1 + job % 60)).collect();
    let result = holding(&format!("submit,duration,count\n{rows}")).json("fit t.csv");
    assert_eq!(result["fitted"]["sizes"].as_array().unwrap().len(), 24);
    assert_within(value(&result["checks"]["card_hours"]["ratio"]), 1.0, 1.03);
}

#[test]
fn a_trace_too_short_to_fit_says_what_it_lacks() {
    let jobs = |rows: &str| holding(&format!("submit,duration,count\n{rows}"));
    assert!(jobs("0,60,1\n").error("fit t.csv").contains("only one row"));
    assert!(jobs("7,60,1\n7,90,2\n").error("fit t.csv").contains("one instant"));
    assert!(jobs("1970-01-01,60,1\n2027-01-04,90,2\n").error("fit t.csv").contains("stray"));
    assert!(holding("time,rate\n0,0\n60,0\n").error("fit t.csv").contains("zero throughout"));
    for folder in [jobs("0,60,1\n1,0,2\n"), jobs("-50,0,1\n900,0,1\n"), holding(&steady_jobs(20, 3.0))] {
        let result = folder.json("fit t.csv --out o");
        assert!(warning(&result, "short_trace").unwrap().contains("could") && warning(&result, "few_rows").is_some());
        folder.output("check o/scenario.toml");
    }
}

#[test]
fn a_services_shape_and_swings_come_back_from_its_load() {
    let mut dice = Dice::new(3);
    let mut swings = swings(0.2, 6.0);
    // The first row is on a Wednesday, so a shape that ignored the dates would be two days out.
    let weight = |hour: usize| if (hour + 48) % 168 >= 120 { 0.5 } else { 1.2 };
    let mut text = "time,rate\n".to_owned();
    for hour in 0..30 * 168 {
        let time = jiff::civil::date(2027, 1, 6).at(0, 0, 0, 0) + jiff::SignedDuration::from_hours(hour as i64);
        writeln!(text, "{time},{:.4}", 50.0 * weight(hour) * swings(&mut dice)).unwrap();
    }
    let folder = holding(&text);
    let result = folder.json("fit t.csv --out o");
    let (fitted, shape) = (&result["fitted"], values(&result["fitted"]["shape"]));
    assert!(result["holds"] == true && warning(&result, "needs_capacity").is_some());
    assert_within(value(&fitted["load"]), 50.0, 1.03);
    assert_within(shape[..120].iter().sum::<f64>() / 120.0, 1.2, 1.03);
    assert_within(value(&fitted["swings"]["sd"]), 0.2, 1.15);
    assert_within(value(&fitted["swings"]["memory"]), 6.0 * HOUR, 1.5);
    folder.output("run o/scenario.toml --replications 2");
}

#[test]
fn tokens_and_bursts_come_back_from_requests() {
    let fit = |is_bursty: bool| {
        // The rate is 0 or 4 a second, so its variance is 4, and it is drawn afresh every 10 s on average.
        let mut is_on = true;
        let rate = |dice: &mut Dice, _| {
            is_on = if dice.chance(0.01) { dice.chance(0.5) } else { is_on };
            if is_bursty { 4.0 * f64::from(is_on) } else { 2.0 }
        };
        let times = Dice::new(4).times(8 * 36_000, 0.1, rate);
        let row = |(index, time): (usize, &f64)| format!("{time:.4},{},300,50\n", 500 + index % 2 * 1000);
        let rows: String = times.iter().enumerate().map(row).collect();
        holding(&format!("time,input_tokens,cached_tokens,output_tokens\n{rows}")).json("fit t.csv")["fitted"].clone()
    };
    let fitted = fit(true);
    assert_eq!(["input", "cached", "output"].map(|key| value(&fitted["tokens"][key])), [1000.0, 300.0, 50.0]);
    let variance = 2.0 * 4.0 * 10.0 * (60.0 - 10.0 * (1.0 - (-6.0_f64).exp()));
    assert_within(value(&fitted["bursts"]["variance_ratio"]), 1.0 + variance / 120.0, 1.15);
    assert_within(value(&fitted["bursts"]["memory"]), 10.0, 1.15);
    assert!(fit(false)["bursts"].is_null());
}

/// Four years of 200 nodes that fail once in 100 days of calm, and take a day to mend.
fn outages(relapses: f64, storm_factor: f64) -> Folder {
    let mut dice = Dice::new(6);
    let mut text = "node,down,up\n".to_owned();
    let is_stormy = |day: usize| day % 100 >= 90;
    let rate = |_: &mut Dice, day| 200.0 / (100.0 * DAY) * if is_stormy(day) { storm_factor } else { 1.0 };
    let mut mended = [0.0; 200];
    for mut down in dice.times(1400, DAY, rate) {
        let node = dice.0.random_range(0..200);
        while mended[node] < down {
            mended[node] = down + dice.wait(DAY);
            writeln!(text, "n{node},{down:.0},{:.0}", mended[node]).unwrap();
            down = if dice.chance(relapses) { mended[node] + dice.wait(4.0 * HOUR) } else { 0.0 };
        }
    }
    holding(&text)
}

#[test]
fn steady_failures_come_back_with_no_storms_or_relapses() {
    let folder = outages(0.0, 1.0);
    let result = folder.json("fit t.csv --nodes 200");
    let fitted = &result["fitted"];
    assert!(result["holds"] == true && fitted["storms"].is_null() && fitted["relapse"].is_null(), "{result}");
    assert_within(value(&fitted["mtbf"]), 100.0 * DAY, 1.06);
    assert_within(median_of(&fitted["repair"]), DAY * 2_f64.ln(), 1.1);
    assert_within(value(&folder.json("fit t.csv --nodes 400")["fitted"]["mtbf"]), 201.0 * DAY, 1.06);
    assert!(warning(&folder.json("fit outages t.csv"), "fleet_size_unknown").unwrap().contains("--nodes"));
    assert!(folder.error("fit t.csv --nodes 20").contains("names 200 nodes"));
}

#[test]
fn failures_that_are_added_to_a_pool_s_own_say_which_to_delete() {
    let rows: String = (0..9).map(|node| format!("{node},{},{}\n", node * 50, node * 51 + 1)).collect();
    let folder = holding(&format!("node,down_h,up_h\n{rows}"));
    let own = "[pools.main.failures]\nmtbf = '1y'\n";
    let fitted = folder.output("fit t.csv --nodes 9");
    folder.write("s.toml", &format!("{LOSS_MODEL}{own}{fitted}"));
    assert!(folder.error("check s.toml").contains("if the pool has `failures` already, delete those"));
    folder.write("s.toml", &format!("{LOSS_MODEL}{fitted}"));
    assert_eq!(folder.json("check s.toml")["scenario"]["pools"]["main"]["failures"]["origin"], "fitted");
}

#[test]
fn storms_and_relapses_come_back() {
    let result = outages(0.25, 6.0).json("fit t.csv --nodes 200");
    let storms = &result["fitted"]["storms"];
    let relapse = &result["fitted"]["relapse"];
    assert_eq!(result["holds"], true);
    assert_within(value(&relapse["share"]), 0.25, 1.15);
    assert_within(median_of(&relapse["after"]), 4.0 * HOUR * 2_f64.ln(), 1.3);
    assert_within(value(&storms["factor"]), 6.0, 1.2);
    assert_within(value(&storms["share"]), 0.1, 1.2);
    assert_within(value(&storms["duration"]), 10.0 * DAY, 1.5);
}

/// Card-hours, median and p99 duration, the spread between weeks and peak-to-mean load, of (submit, duration, cards).
fn figures(jobs: &[[f64; 3]], span: f64) -> [f64; 5] {
    let mut durations: Vec<f64> = jobs.iter().map(|job| job[1]).collect();
    durations.sort_by(f64::total_cmp);
    let mut weeks = vec![0.0; (span / (7.0 * DAY)) as usize];
    let mut held = vec![0.0; (span / HOUR) as usize];
    for &[submit, duration, cards] in jobs {
        weeks.get_mut((submit / (7.0 * DAY)) as usize).into_iter().for_each(|week| *week += cards * duration);
        for hour in (submit / HOUR) as usize..held.len().min(((submit + duration) / HOUR) as usize + 1) {
            held[hour] += cards * ((submit + duration).min((hour + 1) as f64 * HOUR) - submit.max(hour as f64 * HOUR));
        }
    }
    let mean = |all: &[f64]| all.iter().sum::<f64>() / all.len() as f64;
    let squares: Vec<f64> = weeks.iter().map(|week| (week - mean(&weeks)).powi(2)).collect();
    [
        jobs.iter().map(|job| job[1] * job[2] / HOUR).sum(),
        durations[durations.len() / 2],
        durations[durations.len() * 99 / 100],
        mean(&squares).sqrt() / mean(&weeks),
        held.iter().copied().fold(0.0, f64::max) / mean(&held),
    ]
}

fn columns(text: &str, names: [&str; 3]) -> Vec<[f64; 3]> {
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize::<BTreeMap<String, String>>();
    rows.map(Result::unwrap).map(|row| names.map(|name| row[name].parse().unwrap())).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn six_real_clusters_are_matched() {
    for cluster in [1, 2, 3, 5, 6, 8] {
        let text = std::fs::read_to_string(format!("../shared/data/jobs/itp-cluster0{cluster}.csv")).unwrap();
        let folder = holding(&text);
        let result = folder.json("fit t.csv --out o");
        assert!(
            result["holds"] == true && result["checks"]["mean_wait_s"].is_object(),
            "{cluster}: {}",
            result["checks"]
        );

        // The same figures again, by other code, from the logs of whole simulations on an ample fleet.
        let mut trace = columns(&text, ["submission_time", "duration", "num_gpu"]);
        let first = trace.iter().map(|job| job[0]).fold(f64::MAX, f64::min);
        let span = value(&result["span_s"]);
        trace.iter_mut().for_each(|job| job[0] -= first);
        let fitted = folder.read("o/table.toml");
        let levels = fitted.lines().find_map(|line| line.strip_prefix("# drift = ")).unwrap().replace(' ', "");
        let the_past = format!(
            "run o/scenario.toml --set pools.main.nodes=1000 --set run.horizon={span}s --set training.t.drift={levels}"
        );
        let run = |seed: u32| {
            folder.output(&format!("{the_past} --replications 2 --seed {seed} --out run --jobs"));
            let jobs = columns(&folder.read("run/jobs.csv"), ["submit_s", "duration_s", "count"]);
            figures(&jobs, span)
        };
        let (runs, data): (Vec<[f64; 5]>, _) = ((0..21).map(run).collect(), figures(&trace, span));
        for figure in 1..5 {
            let mut values: Vec<f64> = runs.iter().map(|run| run[figure]).collect();
            values.sort_by(f64::total_cmp);
            assert_within(values[10], data[figure], 1.5);
        }
        let long = folder.json(&format!("{the_past} --replications 400"));
        assert_within(value(&long["capacity"]["allocated"]["mean"]), data[0], 1.1);
    }
}

#[cfg(unix)]
#[test]
fn jobs_from_a_pipe_have_their_waits_compared() {
    let rows: String = (0..20).map(|job| format!("{},{},4,gpu\n", job * 600, 3000 + job)).collect();
    let folder = Folder::new();
    let output = folder
        .output_with("fit jobs /dev/stdin --only p=gpu --nodes 2 --json", &format!("submit,duration,count,p\n{rows}"));
    let result: Value = serde_json::from_str(&output).unwrap();
    assert!(result["checks"]["mean_wait_s"]["data"].as_f64().unwrap() > 0.0, "{result}");
}
