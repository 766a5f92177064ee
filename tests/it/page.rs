//! The server behind `cardhour serve`. `tests/python/test_page.py` drives its page in a browser.

use std::io::{BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Folder, LOSS_MODEL};

struct Served {
    folder: Folder,
    child: Child,
    address: String,
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Served {
    fn new(scenario: &str) -> Self {
        let folder = Folder::with(scenario);
        let mut child = folder.command("serve s.toml --port 0 --json").stdout(Stdio::piped()).spawn().unwrap();
        let printed = serde_json::Deserializer::from_reader(BufReader::new(child.stdout.take().unwrap()));
        let printed: Value = printed.into_iter().next().unwrap().unwrap();
        let address = printed["url"].as_str().unwrap().trim_start_matches("http://").trim_end_matches('/').to_owned();
        Self { folder, child, address }
    }

    /// HTTP/1.0 has no chunks to put together.
    fn open(&self, start: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let framing = format!("Content-Type: application/json\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{start} HTTP/1.0\r\n{headers}\r\n{framing}\r\n\r\n{body}").as_bytes()).unwrap();
        stream
    }

    /// The status, and the body.
    fn send(&self, start: &str, headers: &str, body: &str) -> (u16, String) {
        let mut response = String::new();
        self.open(start, headers, body).read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn post(&self, path: &str, question: &Value) -> String {
        self.send(&format!("POST /{path}"), "Host: localhost", &question.to_string()).1
    }

    fn answers(&self, question: &Value) -> Vec<Value> {
        self.post("answer", question).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The result of the scenario that the page would give for download.
    fn downloaded(&self, settings: Value) -> Value {
        self.folder.write("downloaded.toml", &self.post("scenario", &json!({ "settings": settings })));
        self.folder.json("run downloaded.toml --set name=s")
    }
}

#[test]
fn drafts_lead_to_the_figure_that_the_command_gives() {
    let served = Served::new(LOSS_MODEL);
    let answers = served.answers(&json!({ "settings": { "pools.main.nodes": "10", "demand": "150" } }));
    let first = &answers[0];
    let last = answers.last().unwrap();
    assert!(first["runs"].as_u64() < last["runs"].as_u64() && first["is_final"] == false && last["is_final"] == true);
    assert_eq!(last["command"], "cardhour run s.toml --set 'pools.main.nodes=10' --set 'training.jobs.arrivals=7.5/h'");
    let result = served.folder.json("run s.toml --set pools.main.nodes=10 --set training.jobs.arrivals=7.5/h");
    let price = format!(">${:.2}<", result["break_even"]["per_card_hour"]["mean"].as_f64().unwrap());
    assert!(last["panels"]["headline"].as_str().unwrap().contains(&price), "{price} in {last}");
}

#[test]
fn the_downloads_are_those_of_the_command() {
    let served = Served::new(LOSS_MODEL);
    let settings = json!({ "pools.main.spare_nodes": "2", "scheduler.queue": "skip" });
    let flags = "--set pools.main.spare_nodes=2 --set scheduler.queue=skip --out out";
    assert_eq!(served.downloaded(settings.clone()), served.folder.json(&format!("run s.toml {flags}")));
    let above_footer = |page: &str| page.split("<footer").next().unwrap().to_owned();
    let report = served.post("report", &json!({ "settings": settings }));
    assert_eq!(above_footer(&report), above_footer(&served.folder.read("out/report.html")));
}

#[test]
fn a_night_discount_gives_away_a_third_of_its_depth_of_flat_demand() {
    let served =
        Served::new(&LOSS_MODEL.replace("200h", "20d").replace("nodes = 8", "nodes = 8\nprice_per_card_hour = 4"));
    let mean = |result: &Value, key: &str| result[key]["mean"].as_f64().unwrap();
    let plain = served.downloaded(json!({}));
    let night = served.downloaded(json!({ "night_discount": "30" }));
    assert!((mean(&night, "revenue") / mean(&plain, "revenue") - 0.9).abs() < 0.005);
    let waiting = served.downloaded(json!({ "night_discount": "30", "flexible_share": "50" }));
    assert!(mean(&waiting["tenants"]["jobs"], "deferred_share") > 0.1);
    let reserved = served.downloaded(json!({ "reserved_discount": "40" }));
    assert!(mean(&reserved["tenants"]["jobs"], "reserved_cards") >= 3.0);
}

#[test]
fn every_starter_takes_every_slider_a_step_up() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/workloads")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
        if !text.contains("[pools.") {
            continue;
        }
        let served = Served::new(&text);
        let page = served.send("GET /", "Host: localhost", "").1;
        let after =
            |html: &str, name: &str| Some(html.split_once(&format!(" {name}=\""))?.1.split('"').next()?.to_owned());
        let stepped = page.split("inputmode").skip(1).map(|html| {
            let [start, step] = ["value", "step"].map(|name| after(html, name).unwrap().parse::<f64>().unwrap());
            (after(html, "name").unwrap(), Value::from((start + step).to_string()))
        });
        let settings: serde_json::Map<_, _> = stepped.collect();
        assert!(settings.len() >= 5, "{page}");
        served.folder.write("moved.toml", &served.post("scenario", &json!({ "settings": settings })));
        let offered = |file| served.folder.json(&format!("check {file}"))["offered_cards"].as_f64().unwrap();
        assert!(offered("moved.toml") > offered("s.toml"), "{text}");
    }
}

#[test]
fn a_change_of_money_differs_from_the_baseline_by_exactly_that() {
    let served = Served::new(LOSS_MODEL);
    let question = json!({ "settings": { "pools.main.cost.rent_per_card_hour": "3" }, "baseline": {} });
    let answer = served.answers(&question).pop().unwrap();
    let price = served.folder.json("run s.toml")["break_even"]["per_card_hour"]["mean"].as_f64().unwrap();
    let headline = answer["panels"]["headline"].as_str().unwrap();
    assert!(headline.contains(&format!(">+${:.2}<", price / 2.0)) && headline.contains("Real"), "{headline}");
}

#[test]
fn a_box_takes_the_currency_and_another_unit_of_time() {
    let served = Served::new(&LOSS_MODEL.replace("rent_per_card_hour = 2", "capex_per_node = 9000, life = '5y'"));
    let typed = served.downloaded(json!({ "pools.main.cost.capex_per_node": "$8000", "pools.main.cost.life": "36mo" }));
    assert_eq!(
        typed,
        served.folder.json("run s.toml --set pools.main.cost.capex_per_node=8000 --set pools.main.cost.life=3y")
    );
}

#[test]
fn the_headline_has_the_price_to_ask_and_claims_no_service_without_work() {
    let served = Served::new(&format!("{LOSS_MODEL}[business]\nsubsidy_per_month = 5840"));
    let headline =
        |settings| served.answers(&json!({ "settings": settings })).pop().unwrap()["panels"]["headline"].to_string();
    // The subsidy is half of the rent.
    let half = served.folder.json("run s.toml")["break_even"]["per_card_hour"]["mean"].as_f64().unwrap() / 2.0;
    assert!(headline(json!({})).contains(&format!(">${half:.2}<")));
    assert!(headline(json!({ "demand": "0" })).contains("NO WORK ARRIVED"));
}

#[test]
fn the_moment_shows_a_recorded_outage_in_its_hours_alone() {
    let folder = Folder::new();
    folder.write("o.csv", "node,down_h,up_h\n1,50.5,60.5\n");
    let trace = format!("nodes = 8\nfailures.trace = '{}'", folder.path().join("o.csv").display());
    let served = Served::new(&LOSS_MODEL.replace("nodes = 8", &trace).replace("warmup = \"20h\"", "warmup = \"0h\""));
    for (hour, down) in [(49, "0 nodes down"), (50, "1 node down"), (59, "1 node down"), (60, "0 nodes down")] {
        let moment: Value =
            serde_json::from_str(&served.post("moment", &json!({ "settings": {}, "hour": hour }))).unwrap();
        assert!(moment["panels"]["clock"].as_str().unwrap().contains(down), "{hour}: {}", moment["panels"]["clock"]);
        assert_eq!((&moment["hours"], &moment["outage_hours"]), (&json!(200), &json!([50])));
    }
}

#[test]
fn a_bad_setting_gets_its_message() {
    let served = Served::new(&format!("{LOSS_MODEL}[business]\noverhead_per_month = 5000"));
    for (id, text, cause) in [
        ("pools.main.nodes", "many", "not a number"),
        ("pools.main.nodes", "NaN", "not a number"),
        ("pools.main.nodes", "", "empty"),
        ("pools.main.nodes", "7.5", "not a whole number"),
        ("pools.main.nodes", "-1", "negative"),
        ("pools.main.nodes", "900000000", "limit"),
        ("demand", "1e12", "limit"),
        ("business.overhead_per_month", "1,500", "comma"),
        ("business.overhead_per_month", "1.500", "point"),
        ("scheduler.queue", "fifa", "fifo"),
        // Nothing in a request becomes a path.
        ("training.jobs.trace", "s.toml", "no control"),
        ("pools.main.nodes", "{ trace = 's.toml' }", "not a number"),
    ] {
        let answers = served.answers(&json!({ "settings": { id: text } }));
        assert!(answers.len() == 1 && answers[0]["error"].as_str().unwrap().contains(cause), "{text}: {answers:?}");
    }
}

#[test]
fn it_answers_only_its_own_page() {
    let served = Served::new(LOSS_MODEL);
    assert!(served.address.starts_with("127.0.0.1:"));
    for (headers, status) in [
        ("Host: localhost:9000", 200),
        ("Host: 127.0.0.1:80\r\nOrigin: http://127.0.0.1:80", 200),
        ("Host: example.test", 403),
        ("Host: localhost.example.test", 403),
        ("Accept: */*", 403),
        ("Host: localhost\r\nOrigin: http://example.test", 403),
        ("Host: localhost:1\r\nOrigin: http://localhost:2", 403),
        ("Host: localhost\r\nOrigin: null", 403),
    ] {
        assert_eq!(served.send("POST /scenario", headers, r#"{"settings":{}}"#).0, status, "{headers}");
    }
    for path in ["/s.toml", "/../s.toml"] {
        assert_eq!(served.send(&format!("GET {path}"), "Host: localhost", "").0, 404);
    }
}

#[test]
fn work_that_nobody_waits_for_gives_up_its_turn() {
    // Were they not stopped, these would hold every turn for hours.
    let served = Served::new(&LOSS_MODEL.replace("replications = 20", "replications = 20000"));
    for _ in 0..8 {
        let mut stream = served.open("POST /answer", "Host: localhost", r#"{"settings":{"demand":"5000"}}"#);
        let mut begun = [0; 2000];
        stream.set_read_timeout(Some(std::time::Duration::from_secs(300))).unwrap();
        stream.read_exact(&mut begun).unwrap();
        assert!(String::from_utf8_lossy(&begun).contains("\"panels\""));
    }
}

#[test]
fn a_name_stays_text() {
    let served = Served::new(&format!("name = '<b>x'\n{}", LOSS_MODEL.replace("training.jobs", "training.'<b>y'")));
    let question = json!({ "settings": {}, "baseline": {} });
    let page = served.send("GET /", "Host: localhost", "").1;
    let answer = served.answers(&question).pop().unwrap();
    let all = [page, answer["panels"].to_string(), served.post("moment", &question)].concat();
    assert!(!all.contains("<b>") && all.contains("&lt;b&gt;x") && all.contains("&lt;b&gt;y"));
}

#[test]
fn a_port_in_use_is_refused_with_the_remedy() {
    let served = Served::new(LOSS_MODEL);
    let error = served.folder.error(&format!("serve --port {}", served.address.rsplit(':').next().unwrap()));
    assert!(error.contains("cannot listen") && error.contains("--port 0"), "{error}");
}
