//! How the time and memory to load a trace grow with its rows.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::measure::{best_of, cardhour};
use crate::{TRIES, verdict};

/// The window holds a few jobs, so the run is all but only the reading.
const SCENARIO: &str = "format = 1
run = { warmup = '0s', horizon = '1h', replications = 2 }
pools.main = { card = 'h100-80gb', nodes = 8, cards_per_node = 8 }
";

/// The start of 4 January 2027.
const FIRST_UNIX_S: u64 = 1_799_020_800;

type Row = fn(u64) -> String;

/// (name, header, row). Rows keep their width, so ten times the rows are ten times the bytes.
const FORMS: [(&str, &str, Row); 3] = [
    ("CSV", "job_id,submit,duration,count\n", |id| {
        format!("{id:08},{},{},{}", FIRST_UNIX_S + id * 7, seconds(id), 1 + id % 8)
    }),
    ("JSON Lines", "", |id| {
        format!(r#"{{"submit": {}, "duration": {}, "count": {}}}"#, FIRST_UNIX_S + id * 7, seconds(id), 1 + id % 8)
    }),
    ("sacct", "JobID|Account|Submit|Start|End|Elapsed|State|AllocTRES\n", |id| {
        let at =
            |later: u64| jiff::civil::date(2027, 1, 4).at(0, 0, 0, 0) + std::time::Duration::from_secs(id * 7 + later);
        let length = seconds(id);
        let cards = 1 + id % 8;
        let times = format!("{}|{}|{}|00:{:02}:{:02}", at(0), at(5), at(5 + length), length / 60, length % 60);
        format!("{id:08}|lab{}|{times}|COMPLETED|cpu=8,gres/gpu={cards},mem=64G,node=1", id % 20)
    }),
];

fn seconds(id: u64) -> u64 {
    1 + id * 7919 % 3599
}

pub(crate) fn tables() {
    let folder = tempfile::tempdir().expect("there is room for the traces");
    for (name, header, row) in FORMS {
        let command = |rows: u64| {
            write_trace(folder.path(), header, row, rows).expect("there is room for the traces");
            let mut command = cardhour(&format!("run {rows}.toml"), 1);
            command.current_dir(folder.path());
            command
        };
        let runs = best_of(TRIES, [100_000, 1_000_000, 10_000_000].map(command));
        let million = &runs[1];
        let target = verdict(million.cpu_s < 1.5, "about 1");
        println!("  {name:10} a million rows in {:.2} CPU-s and {} {target}", million.cpu_s, million.peak());
        for (rows, pair) in ["100,000 to a million", "a million to ten million"].iter().zip(runs.windows(2)) {
            let time = pair[1].cpu_s / pair[0].cpu_s;
            let memory = pair[1].peak_mb.zip(pair[0].peak_mb).map_or(f64::NAN, |(large, small)| large / small);
            let target = verdict(time < 13.0 && memory <= 10.0, "about 10 x, and 10 x");
            println!("  {:10} {rows}: {time:.1} x the time, {memory:.1} x the memory {target}", "");
        }
    }
}

/// Writes the trace and a scenario that replays it, both named for their rows.
fn write_trace(folder: &Path, header: &str, row: Row, rows: u64) -> std::io::Result<()> {
    std::fs::write(folder.join(format!("{rows}.toml")), format!("{SCENARIO}training.jobs.trace = '{rows}.txt'"))?;
    let mut out = BufWriter::new(File::create(folder.join(format!("{rows}.txt")))?);
    out.write_all(header.as_bytes())?;
    (0..rows).try_for_each(|id| writeln!(out, "{}", row(id)))?;
    out.flush()
}
