//! How soon the page's server answers a slider.

use std::io::{BufRead, BufReader, Write};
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

/// Until the first draft, and until the whole.
fn answer_times_s(address: &str, settings: Value) -> [f64; 2] {
    let body = json!({ "settings": settings }).to_string();
    let start = Instant::now();
    let head = format!("Host: {address}\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
    let mut stream = TcpStream::connect(address).expect("it listens");
    stream.write_all(format!("POST /answer HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes()).expect("it reads");
    let drafts = BufReader::new(stream).lines().map_while(Result::ok).filter(|line| line.contains("\"is_final\""));
    let times: Vec<f64> = drafts.map(|_| start.elapsed().as_secs_f64()).collect();
    [times.first(), times.last()].map(|time| *time.expect("it answers"))
}
