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
    /// The scenario that the page opens with, as requests hold it.
    source: Value,
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Served {
    fn new(scenario: &str) -> Self {
        Self::of(Folder::with(scenario))
    }

    fn of(folder: Folder) -> Self {
        let mut child = folder.command("serve s.toml --port 0 --json").stdout(Stdio::piped()).spawn().unwrap();
        let printed = serde_json::Deserializer::from_reader(BufReader::new(child.stdout.take().unwrap()));
        let printed: Value = printed.into_iter().next().unwrap().unwrap();
        let address = printed["url"].as_str().unwrap().trim_start_matches("http://").trim_end_matches('/').to_owned();
        let mut served = Self { folder, child, address, source: Value::Null };
        served.source = served.ask("start", &Value::Null)["source"].take();
        served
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

    fn ask(&self, kind: &str, request: &Value) -> Value {
        serde_json::from_str(&self.send(&format!("POST /ask/{kind}"), "Host: localhost", &request.to_string()).1)
            .unwrap()
    }

    fn setup(&self, settings: Value) -> Value {
        json!({ "source": self.source, "settings": settings })
    }

    fn with_text(&self, text: &str) -> Value {
        json!({ "source": { "name": "s.toml", "text": text, "files": {} }, "settings": {} })
    }

    /// Each draft and last the whole answer, or else the refusal.
    fn drafts(&self, mut question: Value) -> Vec<Value> {
        let mut answers = vec![self.ask("answer", &question)];
        while let Some(runs) = answers.last().unwrap()["next_runs"].as_u64() {
            question["runs"] = runs.into();
            answers.push(self.ask("answer", &question));
        }
        answers
    }

    fn answer(&self, settings: Value) -> Value {
        self.drafts(json!({ "now": self.setup(settings) })).pop().unwrap()
    }

    /// The result of the scenario that the page would give for download.
    fn downloaded(&self, settings: Value) -> Value {
        self.folder.write("downloaded.toml", self.ask("scenario", &self.setup(settings)).as_str().unwrap());
        self.folder.json("run downloaded.toml --set name=s")
    }
}

fn headline(answer: &Value) -> &str {
    answer["panels"]["headline"].as_str().unwrap_or_else(|| panic!("{answer}"))
}

fn priced() -> String {
    LOSS_MODEL.replace("nodes = 8", "nodes = 8\nprice_per_card_hour = 4")
}

#[test]
fn drafts_lead_to_the_figure_that_the_command_gives() {
    let served = Served::new(LOSS_MODEL);
    let answers = served.drafts(json!({ "now": served.setup(json!({ "pools.main.nodes": "10", "demand": "150" })) }));
    let first = &answers[0];
    let last = answers.last().unwrap();
    assert!(first["runs"].as_u64() < last["runs"].as_u64() && last["runs"] == last["all_runs"]);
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
    let report = served.ask("report", &served.setup(settings));
    assert_eq!(above_footer(report.as_str().unwrap()), above_footer(&served.folder.read("out/report.html")));
}

#[test]
fn a_night_discount_gives_away_a_third_of_its_depth_of_flat_demand() {
    let served = Served::new(&priced().replace("200h", "20d"));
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
        let page = served.ask("open", &served.source)["controls"].as_str().unwrap().to_owned();
        let after =
            |html: &str, name: &str| Some(html.split_once(&format!(" {name}=\""))?.1.split('"').next()?.to_owned());
        let stepped = page.split("type=\"text\"").skip(1).map(|html| {
            let [start, step] = ["value", "step"].map(|name| after(html, name).unwrap().parse::<f64>().unwrap());
            (after(html, "name").unwrap(), Value::from((start + step).to_string()))
        });
        let settings: serde_json::Map<_, _> = stepped.collect();
        assert!(settings.len() >= 5, "{page}");
        served.folder.write("moved.toml", served.ask("scenario", &served.setup(settings.into())).as_str().unwrap());
        let offered = |file| served.folder.json(&format!("check {file}"))["offered_cards"].as_f64().unwrap();
        assert!(offered("moved.toml") > offered("s.toml"), "{text}");
    }
}

#[test]
fn a_change_of_money_differs_from_the_start_by_exactly_that() {
    let served = Served::new(LOSS_MODEL);
    let settings = json!({ "pools.main.cost.rent_per_card_hour": "3" });
    let answer = served.answer(settings);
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
    let headline = |settings| headline(&served.answer(settings)).to_owned();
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
        let moment = served.ask("moment", &json!({ "now": served.setup(json!({})), "hour": hour }));
        assert_eq!(moment["panels"]["slots"].as_str().unwrap().contains("1 node DOWN"), down == "1 node down");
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
        // The other setting is sound, and must not take the blame.
        let refusal = served.answer(json!({ "pools.main.spare_nodes": "1", id: text }));
        let words = refusal["html"].as_str().unwrap();
        assert!(words.contains(cause) && refusal["control"] == id, "{text}: {refusal}");
        assert!(!words.contains(['^', '`']) && !words.contains("override") && !words.contains("--&gt;"), "{words}");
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
        assert_eq!(served.send("POST /ask/start", headers, "null").0, status, "{headers}");
    }
    for path in ["/s.toml", "/../s.toml"] {
        assert_eq!(served.send(&format!("GET {path}"), "Host: localhost", "").0, 404);
    }
}

#[test]
fn work_that_nobody_waits_for_gives_up_its_turn() {
    // Were they not stopped, these would hold every turn for hours.
    let served = Served::new(&LOSS_MODEL.replace("replications = 20", "replications = 20000"));
    let whole = json!({ "now": served.setup(json!({ "demand": "5000" })), "runs": 20001 }).to_string();
    for _ in 0..8 {
        let waiting = served.open("POST /ask/answer", "Host: localhost", &whole);
        assert!(served.ask("start", &Value::Null)["starters"].is_array());
        drop(waiting);
    }
}

#[test]
fn a_name_stays_text() {
    let served = Served::new(&format!("name = '<b>x'\n{}", LOSS_MODEL.replace("training.jobs", "training.'<b>y'")));
    let now = served.setup(json!({}));
    let all = [
        served.ask("open", &served.source)["controls"].take(),
        served.drafts(json!({ "now": now, "baseline": now })).pop().unwrap()["panels"].take(),
        served.ask("moment", &json!({ "now": now })),
        served.ask("answer", &json!({ "now": served.with_text("format = 1\n'<b>z' = 1") })),
    ];
    let all = json!(all).to_string();
    assert!(!all.contains("<b>") && all.contains("&lt;b&gt;y") && all.contains("&lt;b&gt;z"));
}

#[test]
fn a_fault_in_the_text_is_given_with_its_line() {
    let served = Served::new(LOSS_MODEL);
    let line = LOSS_MODEL.lines().position(|line| line == "nodes = 8").unwrap() + 1;
    for (typed, cause) in
        [("nodes = 8 8", "not valid TOML"), ("nodez = 8", "nodes"), ("nodes = 'x'", "pools.main.nodes")]
    {
        let refusal = served.ask("open", &served.with_text(&LOSS_MODEL.replace("nodes = 8", typed))["source"]);
        assert!(refusal["line"] == line && refusal["html"].as_str().unwrap().contains(cause), "{refusal}");
    }
}

fn replaying(path: &str) -> String {
    format!(
        "format = 1\npools.main = {{ card = 'h100-80gb', nodes = 1, cards_per_node = 8, cost.rent_per_card_hour = 2 }}\n\
             run = {{ horizon = '1d', replications = 2 }}\ntraining.jobs.trace = '{path}'\n"
    )
}

#[test]
fn text_can_name_only_the_files_that_the_page_was_given() {
    let folder = Folder::with(&replaying("jobs.csv"));
    for name in ["jobs.csv", "private.csv"] {
        folder.write(name, "submit,duration,gpus\n0,43200,8\n");
    }
    let served = Served::of(folder);
    assert!(headline(&served.answer(json!({}))).contains(">$4.00<"));
    let private = served.folder.path().join("private.csv");
    for path in ["private.csv", private.to_str().unwrap()] {
        let refusal = served.ask("open", &served.with_text(&replaying(path))["source"]);
        assert!(refusal["html"].as_str().unwrap().contains("does not have the file"), "{refusal}");
    }
}

#[test]
fn a_baseline_keeps_its_own_text_and_trace() {
    let served = Served::new(LOSS_MODEL);
    let with_job_of = |seconds: u32, text: &str| {
        let taken =
            served.send("POST /file/Jobs.csv", "Host: localhost", &format!("submit,duration,gpus\n0,{seconds},8\n")).1;
        let mut setup = served.with_text(text);
        setup["source"]["files"]["Jobs.csv"] = serde_json::from_str::<Value>(&taken).unwrap()["id"].take();
        setup
    };
    let baseline = with_job_of(43_200, &replaying("data/jobs.csv"));
    let now = with_job_of(21_600, &replaying("data/jobs.csv").replace("hour = 2", "hour = 3"));
    let answer = served.drafts(json!({ "now": now, "baseline": baseline })).pop().unwrap();
    assert!(headline(&answer).contains("from $4.00 to $12.00"), "{answer}");
    assert_eq!((&answer["command"], &answer["needs_download"]), (&json!("cardhour run s-changed.toml"), &json!(true)));

    let two_of_one_name = with_job_of(60, &format!("{}training.more.trace = 'b/jobs.csv'", replaying("a/jobs.csv")));
    assert!(served.ask("open", &two_of_one_name["source"])["html"].as_str().unwrap().contains("have one name"));
    let refusal = served.ask("answer", &json!({ "now": now, "baseline": served.with_text("format = 2") }));
    assert_eq!(refusal["is_baseline"], true);
}

#[test]
fn the_command_for_a_starter_needs_no_file_and_heeds_none() {
    let served = Served::new(LOSS_MODEL);
    let starters = served.ask("start", &Value::Null)["starters"].take();
    let classroom = starters.as_array().unwrap().iter().find(|starter| starter["name"] == "classroom").unwrap();
    let answer = served.ask("answer", &json!({ "now": { "source": classroom["source"], "settings": {} } }));
    assert_eq!(answer["command"], "cardhour run starter:classroom");
    served.folder.write("own.toml", classroom["source"]["text"].as_str().unwrap());
    served.folder.write("classroom.toml", "not a scenario");
    assert_eq!(served.folder.json("check starter:classroom"), served.folder.json("check own.toml"));
    assert!(served.folder.error("check starter:clasroom").contains("`classroom`"));
}

#[test]
fn a_lent_elasticity_leaves_demand_as_written_until_the_price_moves() {
    let served = Served::new(&priced());
    let volume = |settings| served.downloaded(settings)["tenants"]["jobs"]["volume_factor"]["mean"].as_f64().unwrap();
    assert_eq!(volume(json!({ "elasticity": "1.5" })), 1.0);
    let dearer = volume(json!({ "elasticity": "1", "pools.main.price_per_card_hour": "8" }));
    assert!((dearer - 0.5).abs() < 0.02, "{dearer}");
}

#[test]
fn every_draft_leads_with_the_price_to_publish_and_names_the_prices_behind_the_profit() {
    let served = Served::new(&priced());
    for settings in
        [json!({}), json!({ "night_discount": "30" }), json!({ "elasticity": "0.5", "reserved_discount": "20" })]
    {
        for draft in served.drafts(json!({ "now": served.setup(settings) })) {
            let first_tile = headline(&draft).split("class=\"name\">").nth(1).unwrap();
            assert!(
                first_tile.starts_with("Price to publish") && headline(&draft).contains("at $4.00 a card-hour"),
                "{draft}"
            );
            assert!(!draft["panels"].to_string().contains('`'), "{draft}");
        }
    }
}

#[test]
fn a_change_too_small_to_show_is_not_called_real() {
    let served = Served::new(LOSS_MODEL);
    let answer = served.answer(json!({ "pools.main.cost.rent_per_card_hour": "2.000001" }));
    let panels = answer["panels"].to_string();
    assert!(panels.contains("none to speak of") && panels.contains("too small to show"), "{panels}");
    assert!(!panels.contains("Real:") && !panels.contains("which is real"), "{panels}");
}

#[test]
fn a_port_in_use_is_refused_with_the_remedy() {
    let served = Served::new(LOSS_MODEL);
    let error = served.folder.error(&format!("serve --port {}", served.address.rsplit(':').next().unwrap()));
    assert!(error.contains("cannot listen") && error.contains("--port 0"), "{error}");
}
