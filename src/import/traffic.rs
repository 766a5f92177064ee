//! A service's traffic: one row a request, or a rate at each time.

use std::sync::Arc;

use jiff::civil::Date;

use super::clock::Clock;
use super::header::how_to_map;
use super::names::Names;
use super::only::how_to_keep;
use super::role::{CellKind, Layout, Role, squashed};
use super::row::Row;
use super::source::Source;
use super::table::{self, ImportedTable, RowOutcome};
use super::{CellFault, Reading};
use crate::error::{Error, Result};
use crate::files::FileBytes;
use crate::text::listed;
use crate::units::{Micros, SECOND};

static TIME: Role = Role {
    name: "time",
    kind: CellKind::Time,
    aliases: "",
    fallbacks: "timestamp t ts datetime arrival arrivaltime arrivedat requesttime createdat created starttime start \
        submit submittime minute hour date day",
};
pub(super) static INPUT: Role = Role {
    name: "input",
    kind: CellKind::Number,
    aliases: "",
    fallbacks: "inputtokens prompttokens contexttokens requesttokens tokensin numprefilltokens inputlength inputlen \
        promptlength promptlen isl",
};
static CACHED: Role = Role {
    name: "cached",
    kind: CellKind::Number,
    aliases: "",
    fallbacks: "cachedtokens cachedinputtokens cachedprompttokens cachedinput cachedprefix cachehittokens \
        promptcachehittokens prefixtokens prefixsharedwithprevious",
};
/// Logs that have these two leave them out of `input_tokens`.
static CACHE_READS: Role = Role { name: "cache_read_input_tokens", kind: CellKind::Number, aliases: "", fallbacks: "" };
static CACHE_WRITES: Role =
    Role { name: "cache_creation_input_tokens", kind: CellKind::Number, aliases: "", fallbacks: "" };
pub(super) static OUTPUT: Role = Role {
    name: "output",
    kind: CellKind::Number,
    aliases: "",
    fallbacks: "outputtokens completiontokens generatedtokens responsetokens tokensout numdecodetokens outputlength \
        outputlen osl",
};
pub(super) static RATE: Role =
    Role { name: "rate", kind: CellKind::Rate, aliases: "", fallbacks: "requestrate arrivalrate rps qps rpm qpm rph" };
pub(super) static REQUESTS: Role = Role {
    name: "requests",
    kind: CellKind::Number,
    aliases: "",
    fallbacks: "requestcount numrequests nummodelrequests nrequests",
};
static SERIES: Role = Role {
    name: "series",
    kind: CellKind::Text,
    aliases: "",
    fallbacks: "model modelname service deployment endpoint region",
};
static SESSION: Role =
    Role { name: "session", kind: CellKind::Text, aliases: "", fallbacks: "sessionid conversationid" };

pub(super) static TRAFFIC: Layout = Layout {
    holds: "requests or load",
    roles: &[&TIME, &INPUT, &CACHED, &CACHE_READS, &CACHE_WRITES, &OUTPUT, &RATE, &REQUESTS, &SERIES, &SESSION],
    needs: &[&[&TIME]],
};

/// Every data row is in `rows` or counted in `set_aside`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TrafficTrace {
    pub(crate) rows: Traffic,
    /// The day of the earliest row, if the file gives dates rather than numbers.
    pub(crate) origin: Option<Date>,
    /// Of the file's bytes, in hex.
    pub(crate) sha256: String,
    /// The file's bytes, if it was a pipe and so cannot be read again.
    pub(crate) piped_bytes: Option<Arc<[u8]>>,
    /// (reason, rows). A reason completes "3 rows …".
    pub(crate) set_aside: Vec<(String, u64)>,
    /// What the user should be warned of about the rows kept, each a sentence without its full stop.
    pub(crate) notes: Vec<String>,
}

/// By rising time, which counts from the midnight of `origin`, or else is the file's own number.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Traffic {
    /// At least one.
    Requests(Vec<RequestRow>),
    /// At least two, at different times. Each rate holds until the next; the last, for as long as the one before.
    Load(Vec<LoadRow>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RequestRow {
    pub(crate) time: Micros,
    /// Tokens. All three are zero if the file has no columns of tokens.
    pub(crate) input: u32,
    /// A part of `input`.
    pub(crate) cached: u32,
    pub(crate) output: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LoadRow {
    pub(crate) time: Micros,
    pub(crate) per_s: f64,
}

/// Reads a table of load if it has rates or counts of requests, and otherwise a table of requests.
pub(crate) fn read_traffic(file: FileBytes, reading: &Reading) -> Result<TrafficTrace> {
    traffic_in(&Source::open(file)?, reading)
}

pub(super) fn traffic_in(source: &Source, reading: &Reading) -> Result<TrafficTrace> {
    table::open(source, &TRAFFIC, reading, |table| {
        let is_load = table.has(&RATE) || table.has(&REQUESTS);
        let mut requests = Vec::new();
        let mut load = Vec::new();
        let mut clock = Clock::default();
        let mut series = Names::default();
        let mut sessions_from_zero = Names::default();
        if !is_load && table.has(&INPUT) != table.has(&OUTPUT) {
            let (found, missing) = if table.has(&INPUT) { (&INPUT, &OUTPUT) } else { (&OUTPUT, &INPUT) };
            let message = format!("there is a column `{}`, but none of {} tokens", table.heading(found), missing.name);
            return Err(Error::new(message).help(format!("add one, or name it {}", how_to_map(missing, "NAME"))));
        }
        let set_aside = table.each_row("a row needs a time, and its tokens or its rate", |row| {
            if [&TIME, &INPUT, &OUTPUT, &RATE, &REQUESTS].iter().all(|role| row.cell(role).is_empty()) {
                return Ok(RowOutcome::SetAside("held no request"));
            }
            let (time, utc_offset) = clock.read(row, &TIME)?;
            if is_load {
                let rate = if table.has(&RATE) {
                    row.optional(&RATE, Row::per_second)?
                } else {
                    row.optional(&REQUESTS, Row::amount)?
                };
                let Some(per_s) = rate else { return Ok(RowOutcome::SetAside("had no rate")) };
                load.push(LoadRow { time, per_s });
            } else {
                let Some(request) = request(row, time)? else {
                    return Ok(RowOutcome::SetAside("had no count of tokens"));
                };
                requests.push(request);
            }
            if let Some(name) = row.value(&SERIES) {
                series.place_of(name);
            }
            if let Some(name) = row.value(&SESSION).filter(|_| time == 0) {
                sessions_from_zero.place_of(name);
            }
            clock.keep(time, utc_offset);
            Ok(RowOutcome::Used)
        })?;
        let times = requests.iter().map(|row| row.time).chain(load.iter().map(|row| row.time));
        clock.refuse_serial_dates(table, &TIME, times)?;
        let (origin, midnight) = clock.origin().unzip();
        requests.iter_mut().for_each(|row| row.time -= midnight.unwrap_or(0));
        load.iter_mut().for_each(|row| row.time -= midnight.unwrap_or(0));

        let mut notes = table.notes();
        let series = series.as_found();
        if series.len() > 1 {
            let heading = table.heading(&SERIES);
            let names = listed(&series);
            let remedy = format!("keep one, {}", how_to_keep(heading, &series[0]));
            if is_load {
                return Err(Error::new(format!("the table holds several series: `{heading}` is {names}")).help(remedy));
            }
            notes.push(format!("the requests of {names} are taken together; or {remedy}"));
        }
        if sessions_from_zero.as_found().len() > 1 {
            let heading = table.heading(&TIME);
            notes.push(format!("several sessions start at 0, so `{heading}` may count from each one's start, and then says nothing of the rate"));
        }
        let rows = if is_load { load_of(table, load)? } else { requests_of(table, requests)? };
        Ok(TrafficTrace {
            rows,
            origin,
            sha256: source.sha256.clone(),
            piped_bytes: source.piped_bytes.clone(),
            set_aside,
            notes,
        })
    })
}

fn request(row: &Row, time: Micros) -> Result<Option<RequestRow>> {
    if !row.table.has(&INPUT) {
        return Ok(Some(RequestRow { time, input: 0, cached: 0, output: 0 }));
    }
    let tokens = |role| row.optional(role, Row::tokens);
    let (Some(mut input), Some(output)) = (tokens(&INPUT)?, tokens(&OUTPUT)?) else { return Ok(None) };
    let (role, reads) =
        if row.table.has(&CACHED) { (&CACHED, tokens(&CACHED)?) } else { (&CACHE_READS, tokens(&CACHE_READS)?) };
    let cached = reads.unwrap_or(0);
    if row.table.has(&CACHE_READS)
        && !row.table.has(&CACHED)
        && squashed(row.table.heading(&INPUT)).ends_with("inputtokens")
    {
        input += cached + tokens(&CACHE_WRITES)?.unwrap_or(0);
    }
    if cached > input {
        let remedy = "count the cached tokens in the input too";
        return Err(row.refuse(role, CellFault { cause: "is more than the request's input", remedy }));
    }
    Ok(Some(RequestRow { time, input, cached, output }))
}

fn requests_of(table: &ImportedTable, mut rows: Vec<RequestRow>) -> Result<Traffic> {
    rows.sort_by_key(|row| row.time);
    let is_regular =
        rows.len() > 2 && rows.windows(3).all(|three| three[2].time - three[1].time == three[1].time - three[0].time);
    let has_other_columns =
        table.header.headings.iter().filter(|heading| !heading.is_empty()).count() > table.header.roles_named();
    if is_regular && has_other_columns && !table.has(&INPUT) {
        return Err(Error::new(
            "the times are evenly spaced, as in a table of load, but no column is known as its rate",
        )
        .help(format!("name the column of requests a second, {}", how_to_map(&RATE, "NAME"))));
    }
    Ok(Traffic::Requests(rows))
}

/// Without a column of rates, `per_s` comes holding each step's count of requests.
fn load_of(table: &ImportedTable, mut rows: Vec<LoadRow>) -> Result<Traffic> {
    rows.sort_by_key(|row| row.time);
    let steps = rows.windows(2).map(|pair| pair[1].time - pair[0].time);
    match steps.min() {
        None => return Err(Error::new("one row of load does not say how long it lasts").help("give two rows or more")),
        Some(0) => {
            let message =
                format!("two rows have the same `{}`, so the table may hold several series", table.heading(&TIME));
            return Err(Error::new(message)
                .help(format!("delete the repeats, or keep one series, {}", how_to_keep("COLUMN", "VALUE"))));
        }
        Some(_) => {}
    }
    if !table.has(&RATE) {
        for i in 0..rows.len() {
            let next = (i + 1).min(rows.len() - 1);
            rows[i].per_s *= SECOND as f64 / (rows[next].time - rows[next - 1].time) as f64;
        }
    }
    Ok(Traffic::Load(rows))
}
