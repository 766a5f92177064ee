//! `cardhour tokens` for any model, on the card, count and precision that suit it, at prices from any list.

use cardhour::buyer::{Kind, Verdict};
use serde_json::{Value, json};

use crate::buyer::{LLAMA, compare};
use crate::support::{Folder, warns};

const LARGE: &str = "traffic={ input_per_month = '30B', output_per_month = '10B' }; needs.private_model=true";

/// Qwen3 32B.
const CONFIG: &str = r#"{"hidden_size": 5120, "num_hidden_layers": 64, "num_attention_heads": 64, "head_dim": 128,
    "num_key_value_heads": 8, "intermediate_size": 25600, "vocab_size": 151936, "tie_word_embeddings": false}"#;

fn large(changes: &str) -> Verdict {
    compare(LLAMA, &format!("{LARGE}; {changes}"))
}

#[test]
fn each_option_is_on_the_server_that_asking_for_each_in_turn_finds_cheapest() {
    for needs in ["server.time_per_token=20ms", "traffic.batch_share=40%; needs.private_model=false"] {
        let searched = large(&format!("{needs}; server.card=h100-80gb"));
        let each: Vec<Verdict> =
            [2, 4, 8].map(|cards| large(&format!("{needs}; server.card=h100-80gb; server.cards={cards}"))).into();
        // The work beside a batch on spot may be on another server than the batch, which no one size can match.
        for (key, quote) in searched.options.iter().filter(|(_, quote)| quote.kind != Kind::SpotBatch) {
            let least = each.iter().map(|verdict| verdict.options[key].monthly).fold(f64::INFINITY, f64::min);
            assert!((quote.monthly / least - 1.0).abs() < 1e-9, "{key}: {} against {least}", quote.monthly);
        }
    }
    let any_card = large("");
    assert!(any_card.servers.len() > 30);
    assert_eq!(any_card.servers[0].monthly, any_card.options[any_card.cheapest.as_ref().unwrap()].monthly);
}

#[test]
fn the_precision_changes_only_where_that_is_allowed() {
    assert!(large("").servers.iter().all(|server| server.name.ends_with("fp8")));
    let allowed = large("server.allow_quantizations=['fp4']; server.card=b200-180gb").server.unwrap();
    assert_eq!([allowed.quantization.unwrap(), allowed.kv_cache.unwrap()], ["fp4", "fp16"]);
}

#[test]
fn a_full_server_goes_beyond_the_largest_batch_measured_and_says_so() {
    let verdict = large("server={ model = 'gpt-oss-120b', card = 'h100-80gb', cards = 2 }");
    assert!(warns(&verdict.warnings, "beyond_measurements") && verdict.server.unwrap().batch > Some(500.0));
}

#[test]
fn a_promise_of_latency_leaves_headroom_at_the_peak() {
    let fixed = "server.card=h100-80gb; server.cards=2; traffic.output_per_month=100B; traffic.input_per_month=300B";
    let owned = |more: &str| large(&format!("{fixed}; {more}")).options["owned"].clone();
    assert!(owned("").latency.unwrap().peak_utilization > 0.95);
    assert!((0.75..=0.8).contains(&owned("needs.latency_contract=true").latency.unwrap().peak_utilization));
    let [loose, tight] = [1.5, 1.0].map(|most_s| {
        let quote = owned(&format!("server.p99_time_to_first_token={most_s}s"));
        let found_s = quote.latency.unwrap().p99_time_to_first_token_s.unwrap();
        assert!((0.7 * most_s..=most_s).contains(&found_s), "{found_s}");
        quote.monthly
    });
    assert!(owned("").monthly < loose && loose < tight);
    assert!(Folder::with(LLAMA).error("tokens s.toml --time-to-first-token 5ms").contains("even nearly idle"));
    assert!(Folder::with(LLAMA).output("tokens s.toml --time-to-first-token 5s").contains("--latency-contract"));
}

#[test]
fn a_daily_batch_takes_less_labour_than_servers_that_are_always_on() {
    let verdict = compare(LLAMA, "traffic.batch_share=100%; extras.engineer_hours_per_month=50");
    let [batch, reserved] = ["spot_batch", "reserved"].map(|key| &verdict.options[key]);
    assert_eq!([batch.labour, reserved.labour], [1000.0, 5000.0]);
    let partly = compare(LLAMA, "traffic.batch_share=1%; needs.private_model=true");
    assert_eq!(partly.options["spot_batch"].labour, 800.0);
    assert!(batch.hardware < 100.0 && batch.monthly - batch.hardware - batch.labour < 20.0);
}

#[test]
fn no_discount_is_assumed_that_a_provider_does_not_list() {
    let plain = compare(LLAMA, "");
    assert_eq!(
        compare(LLAMA, "traffic.cached_share=50%; traffic.batch_share=50%").apis["deepinfra"].monthly,
        plain.apis["deepinfra"].monthly
    );
}

#[test]
fn with_no_price_for_a_server_no_winner_is_named_for_every_volume() {
    let own = "cards.ours = { memory_gb = 96, bandwidth_gb_per_s = 3000, fp16_tflops = 800 }\n";
    let screen = Folder::with(&format!("{LLAMA}{own}")).output("tokens s.toml --card ours");
    assert!(screen.contains("No server had a price") && !screen.contains("every volume"), "{screen}");
}

#[test]
fn every_built_in_card_has_a_rent_and_every_model_several_apis() {
    let folder = Folder::new();
    let names = |command: &str| folder.json(command)[command].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    for card in names("cards") {
        let verdict = compare(LLAMA, &format!("server.model=llama-3.1-8b; server.card={card}"));
        assert!(verdict.inputs["server.rent_per_card_hour"].date.is_some(), "{card}");
    }
    for model in names("models") {
        assert!(
            compare(LLAMA, &format!("server={{ model = '{model}', card = 'b300', cards = 8 }}")).apis.len() >= 3,
            "{model}"
        );
    }
}

#[test]
fn a_config_json_stands_wherever_a_model_is_named() {
    let folder = Folder::new();
    folder.write("ours.json", CONFIG);
    let speed = |model: &str| {
        folder.json(&format!("tokens --model {model} --tokens 1B --card h200-141gb --cards 1 --out o"))["server"]["output_tokens_per_s"].as_f64().unwrap()
    };
    assert!((speed("qwen3-32b") / speed("ours.json") - 1.0).abs() < 0.01);
    folder.write(
        "s.toml",
        "format = 1\nrun = { horizon = '1h', replications = 2 }\npools.main = { card = 'h200-141gb', nodes = 1, cards_per_node = 1 }\n\
         inference.api = { model = 'ours.json', replicas = 1, load = '1/s', tokens = { input = 500, output = 100 } }",
    );
    assert_eq!(folder.json("run s.toml")["tenants"]["api"]["tokens"]["replicas"]["main"]["status"], "estimated");
    folder.write("b.csv", "input_tokens,output_tokens,concurrency,output_tokens_per_s\n100,100,1,50\n100,100,8,380\n900,100,1,48\n900,100,8,300\n");
    assert!(folder.json("fit serving b.csv --model ours.json")["toml"].as_str().unwrap().contains("kv_heads = 8"));

    folder.write("maker--Ours-NVFP4_config.json", CONFIG);
    folder.write("maker--Ours-NVFP4_hf_quant_config.json", r#"{"quantization": {"quant_algo": "NVFP4"}}"#);
    assert_eq!(folder.json("models maker--Ours-NVFP4_config.json")["models"]["ours-nvfp4"]["quantization"], "fp4");

    // A saved result has the model in it.
    folder.write("ours.json", "[]");
    assert_eq!(folder.json("tokens o/result.json")["server"]["model"], "ours");
    assert!(folder.error("models ours.json").contains("gives no `hidden_size`"));
    assert!(folder.error("models Qwen/Qwen3-32B").contains("download the model's config.json"));
}

#[test]
fn volumes_may_be_a_total_or_a_rate() {
    let folder = Folder::new();
    let traffic = |flags: &str| {
        let found = &folder.json(&format!("tokens --api a=1/1 {flags}"))["traffic"];
        ["input_per_month", "output_per_month"].map(|key| found[key].as_f64().unwrap().round())
    };
    assert_eq!(traffic("--tokens 400M"), [300e6, 100e6]);
    assert_eq!(traffic("--tokens 400M --request-size 900/100"), [360e6, 40e6]);
    assert_eq!(traffic("--tokens 400M --input 390M"), [390e6, 10e6]);
    assert_eq!(traffic("--requests 24k/day --request-size 900/100"), [657e6, 73e6]);
    assert!(folder.error("tokens --api a=1/1 --tokens 1M --input 2M").contains("too small"));
}

#[test]
fn totals_for_whole_days_have_the_usual_daily_peak() {
    let folder = Folder::new();
    let rows: String = (1..=14).map(|day| format!("2027-01-{day:02},1000,3000000,1000000\n")).collect();
    folder.write("days.csv", &format!("date,requests,input_tokens,output_tokens\n{rows}"));
    let peak =
        |flags: &str| folder.json(&format!("tokens --api a=1/1 {flags}"))["traffic"]["peak_to_mean"].as_f64().unwrap();
    assert!((peak("--trace days.csv") / peak("--tokens 1B") - 1.0).abs() < 0.01);
}

fn input(result: &Value, key: &str) -> Value {
    result["inputs"][key]["value"].clone()
}

#[test]
fn lists_of_rents_replace_the_built_in_cards_and_prices() {
    let folder = Folder::with(LLAMA);
    folder.write(
        "vms.csv",
        "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,Price,SpotPrice,Region\ncpu,,,4,0.1,0.05,east\n\
         big,H100,8.0,96,24,8,east\nbig,H100,8.0,96,16,,west\nfree,H100,1,8,0,,east\nodd,Gaudi,8,96,1,1,east\n",
    );
    let result = folder.json("tokens s.toml --prices vms.csv --out o");
    assert_eq!([input(&result, "server.rent_per_card_hour"), input(&result, "spot.rent_per_card_hour")], [2.0, 1.0]);
    assert!(
        result["servers"]
            .as_array()
            .unwrap()
            .iter()
            .all(|server| server["name"].as_str().unwrap().contains("h100-80gb"))
    );
    folder.write("vms.csv", "gone");
    assert_eq!(folder.json("tokens o/result.json")["options"], result["options"]);

    let offer = |gpu: &str, kind: &str, price: f64| json!({ "provider": "p", "gpu": gpu, "vram_gb": 80, "usd_hr": price, "kind": kind });
    let offers =
        [offer("h100-sxm", "secure", 3.0), offer("h100-sxm", "community", 1.0), offer("h100-pcie", "on-demand", 2.0)];
    folder.write("offers.json", &json!({ "date": "2026-08-22", "offers": offers }).to_string());
    assert_eq!(
        input(&folder.json("tokens s.toml --prices offers.json --card h100-80gb"), "server.rent_per_card_hour"),
        3.0
    );
    assert!(folder.output("tokens s.toml --prices offers.json --details").contains("2026-08-22, 4 months old"));
    folder.write("offers.json", r#"{"offers": [{"gpu": "h100"}]}"#);
    assert!(folder.error("tokens s.toml --prices offers.json").contains("offer 1: missing field"));
}

#[test]
fn litellm_s_table_gives_the_model_s_current_prices() {
    let folder = Folder::with(LLAMA);
    let entry = |provider: &str, price: f64, withdrawn: Option<&str>| json!({ "litellm_provider": provider, "input_cost_per_token": price, "output_cost_per_token": 2.0 * price, "deprecation_date": withdrawn });
    let table = json!({
        "a/meta-llama/Llama-3.3-70B-Instruct": entry("a", 3e-7, None),
        "a/meta-llama/Llama-3.3-70B-Instruct-Turbo": entry("a", 1e-7, Some("2099-01-01")),
        "b/llama-3.3-70b": entry("b", 1e-8, Some("2026-01-01")),
        "c/llama-3.1-8b": entry("c", 1e-8, None),
        "pictures": { "litellm_provider": "d", "input_cost_per_image": 0.01 },
    });
    folder.write("apis.json", &table.to_string());
    let apis = &folder.json("tokens s.toml --prices apis.json")["apis"];
    assert_eq!((apis.as_object().unwrap().len(), apis["a"]["monthly"].as_f64().unwrap().round()), (1, 50.0));
    assert!(folder.error("tokens s.toml --prices apis.json --model glm-5").contains("no current price"));
    let beside = folder.json("tokens s.toml --prices apis.json --api ours=1/2 --out o");
    assert_eq!(beside["cheapest"], "apis.a");
    assert!(folder.output("tokens o/result.json").contains("Instruct-Turbo"));
    assert!(folder.error("tokens o/result.json --model glm-5").contains("give the list again"));
}

#[test]
fn an_operator_is_told_how_busy_replicas_must_be_to_beat_letting_their_cards() {
    // One request a second earns $3.60 an hour on two cards.
    let text = "format = 1\nrun = { horizon = '1d', replications = 2 }\n\
        pools.main = { card = 'h100-80gb', nodes = 1, cards_per_node = 2, price_per_card_hour = 3.6, cost.rent_per_card_hour = 1 }\n\
        [inference.api]\nmodel = 'llama-3.3-70b'\ncount = 2\nreplicas = 1\nload = '1/s'\ndrift = '0%/mo'\n\
        tokens = { input = 1000, output = 1000 }\nprice = { input_per_million = 0, output_per_million = 1 }";
    let folder = Folder::with(text);
    let full_per_s =
        folder.json("run s.toml")["tenants"]["api"]["tokens"]["replicas"]["main"]["requests_per_s"].as_f64().unwrap();
    let screen = folder.output("run s.toml --details").split_whitespace().collect::<Vec<_>>().join(" ");
    let shown: f64 =
        screen.split("once replicas are over ").nth(1).unwrap().split('%').next().unwrap().parse().unwrap();
    assert!((shown / (200.0 / full_per_s) - 1.0).abs() < 0.01, "{screen}");
}

#[test]
fn a_card_that_one_provider_lists_is_used_only_when_named() {
    assert!(large("").servers.iter().all(|server| !server.name.contains("a30")));
    assert_eq!(large("server.card=a30").server.unwrap().card.unwrap(), "a30");
}

#[test]
fn a_stated_rent_does_not_follow_a_change_of_card() {
    let text = "format = 1\ntraffic = { input_per_month = '3B', output_per_month = '1B' }\n\
                server = { model = 'llama-3.3-70b', card = 'H100-80GB', rent_per_card_hour = 2 }";
    let with = |changes: &[&str]| {
        let changes: Vec<_> = changes.iter().map(|change| change.parse().unwrap()).collect();
        cardhour::buyer::Purchase::from_toml(text).unwrap().with(&changes)
    };
    assert_eq!(with(&["server.card=b200-180gb"]).unwrap_err().key().unwrap(), "server.rent_per_card_hour");
    assert!(with(&["server.card=h100-80gb"]).is_ok());
    assert!(with(&["server.card=b200-180gb", "server.rent_per_card_hour=5"]).is_ok());
    assert!(with(&["server.card=b200-180gb", "server.rent_per_card_hour=none"]).is_ok());
}
