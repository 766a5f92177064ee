//! How soon the page's server answers a slider.

use std::io::Write;
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::MIXED;
use crate::measure::cardhour;

pub(crate) fn page() {
    let mut server = cardhour(&format!("serve {MIXED} --port 0"), 2).stdout(Stdio::piped()).spawn().expect("it starts");
    let printed = serde_json::Deserializer::from_reader(server.stdout.take().expect("it was piped"));
    let printed: Value = printed.into_iter().next().and_then(Result::ok).expect("it prints its address");
    let address = printed["url"].as_str().unwrap_or_default().trim_start_matches("http://").trim_end_matches('/');

    // A visitor sees the scenario as written first, and each later answer is compared with that.
    answer_times_s(address, json!({}));
    // Each size is new to the server, so none is remembered.
    let times =
        [60, 61, 63, 64, 65].map(|nodes| answer_times_s(address, json!({ "pools.main.nodes": nodes.to_string() })));
    let [first, whole] = [0, 1].map(|which| {
        let mut times = times.map(|pair| pair[which]);
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    let [_, of_money] = answer_times_s(address, json!({ "pools.main.nodes": "65", "pools.main.cost.life": "4" }));
    println!(
        "  a first answer in {first:.3} s, and the whole in {whole:.2} s; after a change of cost, {of_money:.3} s"
    );
    server.kill().and_then(|()| server.wait()).expect("it ends");
}

fn ask(address: &str, kind: &str, request: &Value) -> Value {
    let body = request.to_string();
    let mut stream = TcpStream::connect(address).expect("it listens");
    let head = format!("POST /ask/{kind} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).expect("it reads");
    let response = std::io::read_to_string(stream).expect("it answers");
    response.split_once("\r\n\r\n").and_then(|(_, body)| serde_json::from_str(body).ok()).expect("it answers in JSON")
}

/// Until the first draft, and until the whole.
fn answer_times_s(address: &str, settings: Value) -> [f64; 2] {
    let mut question =
        json!({ "now": { "source": ask(address, "start", &Value::Null)["source"], "settings": settings } });
    let start = Instant::now();
    let mut times = Vec::new();
    while question.get("runs") != Some(&Value::Null) {
        question["runs"] = ask(address, "answer", &question)["next_runs"].take();
        times.push(start.elapsed().as_secs_f64());
    }
    [times[0], times[times.len() - 1]]
}
