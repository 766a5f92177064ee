//! A mistake gets its place and a remedy, and never a panic or a number.

use cardhour::{Runner, Scenario};

use crate::support::{Folder, LOSS_MODEL};

#[test]
fn a_mistake_in_a_file_gets_its_line_and_a_remedy() {
    for (right, wrong, remedy) in [
        ("nodes = 8", "nodez = 8", "nodes"),
        ("nodes = 8", "nodes = 0", "1 or more"),
        ("nodes = 8", "nodes = 100000000", "scale"),
        ("card = \"h100-80gb\"", "card = \"h100-80g\"", "h100-80gb"),
        ("replications = 20", "forecast_error = 13", "\"13%\""),
        ("replications = 20", "replications = 1", "2 or more"),
        ("horizon = \"200h\"", "horizon = 200", "h\""),
        ("arrivals = \"5/h\"", "arrivals = \"5\"", "/h"),
        ("arrivals = \"5/h\"", "arrivals = \"1000000/s\"", "unit"),
        ("cost = { rent_per_card_hour = 2 }", "cost = { rent_per_card_hour = nan }", "number"),
        ("cost = { rent_per_card_hour = 2 }", "cost = { capex_per_node = 2 }", "life"),
        ("patience = \"0s\"", "count = 9", "more nodes"),
        ("patience = \"0s\"", "profile = \"3g.40gb\"", "slicing"),
        ("patience = \"0s\"", "pools = [\"mian\"]", "main"),
    ] {
        let line = LOSS_MODEL.lines().position(|line| line == right).unwrap() + 1;
        let error = Folder::with(&LOSS_MODEL.replace(right, wrong)).error("run s.toml");
        // The quoted line must not pass for the remedy.
        assert!(error.contains(&format!("s.toml:{line}:")) && error.replace(wrong, "").contains(remedy), "{error}");
    }
}

#[test]
fn a_fault_of_pasted_text_is_named() {
    for (text, remedy) in [
        (LOSS_MODEL.replace('\n', "\r"), "line endings"),
        (format!("```toml\n{LOSS_MODEL}```\n"), "backticks"),
        (LOSS_MODEL.replace("nodes = ", "nodes\u{a0}= "), "no-break"),
        (LOSS_MODEL.replace("format = 1", "format = '1'"), "without quotes"),
    ] {
        let error = Folder::with(&text).error("run s.toml");
        assert!(error.contains(remedy), "{error}");
    }
}

#[test]
fn a_mistake_in_a_trace_gets_its_row() {
    let folder = Folder::with(&LOSS_MODEL.replace("arrivals = \"5/h\"\nduration", "trace = 'jobs.csv'\n#"));
    assert!(folder.error("run s.toml").contains("jobs.csv"));
    folder.write("jobs.csv", "submit,duration,count\n0,1h,1\n5,soon,1\n");
    let error = folder.error("run s.toml");
    assert!(error.contains("jobs.csv, line 3") && error.contains("soon"), "{error}");
}

#[test]
fn a_mistake_in_a_command_is_named() {
    let folder = Folder::with(LOSS_MODEL);
    folder.write("empty.toml", "");
    for (words, named) in [
        ("run missing.toml", "missing.toml"),
        ("run empty.toml", "empty.toml"),
        ("run s.toml --set pools.main.nodez=3", "nodez"),
        ("run s.toml --set nonsense", "nonsense"),
        ("run s.toml --precision 0%", "precision"),
        ("run s.toml --out s.toml", "s.toml"),
        ("size s.toml", "target"),
        ("compare s.toml", "--variant"),
        ("study s.toml --vary pools.main.nodes=1..9:0", "step"),
        ("study s.toml --vary pools.main.nodes=7,8 --minimize cost.totl", "cost.total"),
        ("cards h100-80g", "h100-80gb"),
    ] {
        let error = folder.error(words);
        assert!(error.contains(named), "{words}: {error}");
    }
}

#[test]
fn no_odd_value_for_any_key_panics_or_gives_a_price_that_is_not_one() {
    let text = include_str!("../../workloads/mixed.toml").replace("\"28d\"", "\"1h\"\nwarmup = \"0s\"");
    let lines: Vec<&str> =
        text.lines().map(|line| if line.starts_with("replications") { "replications = 2" } else { line }).collect();
    let mut refused = 0;
    let mut ran = 0;
    for (index, key) in lines.iter().enumerate().filter_map(|(index, line)| Some((index, line.split_once(" = ")?.0))) {
        for value in
            ["0", "-1", "1e308", "inf", "4294967295", "''", "'0s'", "'0/s'", "'0%'", "'1e30y'", "'1e30/s'", "[]"]
        {
            let mut changed = lines.clone();
            let line = format!("{key} = {value}");
            changed[index] = &line;
            let Ok(result) = Scenario::from_toml(&changed.join("\n")).and_then(|scenario| Runner::new().run(&scenario))
            else {
                refused += 1;
                continue;
            };
            let price = result.figures.fleet.break_even.per_card_hour;
            assert!(
                price.is_none_or(|price| 0.0 <= price.low && price.low <= price.mean && price.high.is_finite()),
                "{line}"
            );
            ran += 1;
        }
    }
    assert!(refused > 0 && ran > 0);
}
