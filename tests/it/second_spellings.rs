//! Keys that format 1 also spelt in a second way.

use cardhour::Scenario;
use cardhour::buyer::Purchase;

use crate::support::{Folder, STEADY};

const KEYS: &str = r#"format = 1
pools.main = { card = "h100-80gb", nodes = 2, cards_per_node = 8, cost = { power_idle_kw = 1, power_peak_kw = 5 }, maintenance = { every = "1w", takes = "1h" } }
training.jobs = { arrivals = "1/h", duration = "1h", need = { compute = "50%", memory_gb = 10, least_speed = "80%" } }
inference.api = { model = "llama-3.1-8b", load = "1/s", tokens = { input = 100, output = 100 }, max_time_per_token = "50ms" }
"#;

#[test]
fn a_scenario_means_the_same_under_either_name() {
    let names = [
        ("power_idle_kw", "idle_kw_per_node"),
        ("power_peak_kw", "peak_kw_per_node"),
        ("takes", "duration"),
        ("least_speed", "min_speed"),
        ("max_time_per_token", "time_per_token"),
    ];
    let aliased = names.iter().fold(KEYS.to_owned(), |text, (name, alias)| text.replace(name, alias));
    assert_eq!(Folder::with(&aliased).json("check s.toml"), Folder::with(KEYS).json("check s.toml"));
}

#[test]
fn a_buyer_caps_the_time_per_token_under_either_name() {
    let throughput = |key: &str| {
        let traffic = "traffic = { input_per_month = '3M', output_per_month = '1M', shape = 'flat' }";
        let text = format!("format = 1\n{traffic}\nserver = {{ model = 'llama-3.3-70b', {key} = '30ms' }}");
        Purchase::from_toml(&text).unwrap().compare().server.unwrap().output_tokens_per_s
    };
    assert_eq!(throughput("max_time_per_token"), throughput("time_per_token"));
}

#[test]
fn a_key_under_both_names_is_refused() {
    let text = STEADY.replace("cost.rent", "cost.power_idle_kw = 1, cost.idle_kw_per_node = 2, cost.rent");
    let message = Scenario::from_toml(&text).unwrap_err().to_string();
    assert!(message.contains("`power_idle_kw` is given under two names"), "{message}");
}
