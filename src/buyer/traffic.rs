//! A month's tokens and their spread, from stated volumes or from a trace.

use super::book::{Book, entry};
use super::file::TokensFile;
use super::profile::{DAY_S, HOUR_S, MONTH_S, Profile};
use super::result::Basis;
use crate::error::{Key, Result};
use crate::serving::Prompt;
use crate::study::Warning;
use crate::text::{grouped, in_words};
use crate::trace::{RequestRow, Traffic, TrafficTrace};
use crate::units::{Count, Micros, SECOND};

/// A little over a month of minutes. It bounds the time that the map takes.
const MOST_STEPS: f64 = 45_000.0;

/// A month's successful requests.
#[derive(Clone, Copy, Debug)]
pub(super) struct Volume {
    pub(super) output: f64,
    pub(super) prompt: Prompt,
    pub(super) batch_share: f64,
    /// Only the ratio of input to output is the user's.
    pub(super) is_size_assumed: bool,
}

/// A trace, with its time in seconds from its first row.
pub(super) struct Recording<'a> {
    path: &'a str,
    rows: &'a Traffic,
    first: Micros,
    span_s: f64,
    requests: f64,
    /// None where it has no tokens.
    prompt: Option<Prompt>,
}

fn traffic_key() -> Key {
    Key::of(&["traffic"])
}

fn seconds(time: Micros) -> f64 {
    time as f64 / SECOND as f64
}

impl<'a> Recording<'a> {
    pub(super) fn new(path: &'a str, rows: &'a Traffic) -> Result<Self> {
        let mut it = Self { path, rows, first: 0, span_s: 0.0, requests: 0.0, prompt: None };
        match rows {
            Traffic::Requests(rows) => {
                (it.first, it.requests) = (rows[0].time, rows.len() as f64);
                // With one more gap, since the trace repeats.
                it.span_s = seconds(rows[rows.len() - 1].time - it.first) * it.requests / (it.requests - 1.0).max(1.0);
                let mean =
                    |of: fn(&RequestRow) -> u32| rows.iter().map(|row| f64::from(of(row))).sum::<f64>() / it.requests;
                let prompt =
                    Prompt { input: mean(|it| it.input), cached: mean(|it| it.cached), output: mean(|it| it.output) };
                it.prompt = Some(prompt).filter(|it| it.output > 0.0);
            }
            Traffic::Load(rows) => {
                it.first = rows[0].time;
                (it.span_s, it.requests) =
                    it.stretches().fold((0.0, 0.0), |(_, sum), (from, to, per_s)| (to, sum + (to - from) * per_s));
            }
        }
        if it.span_s <= 0.0 || it.requests <= 0.0 {
            let error = traffic_key().fault("trace", format!("{path} gives no rate of requests"));
            return Err(error.help("it needs requests at two different times, or a rate above zero"));
        }
        Ok(it)
    }

    /// Of a table of rates: (from, to, requests a second).
    fn stretches(&self) -> impl Iterator<Item = (f64, f64, f64)> + use<'a> {
        let (rows, first) = (if let Traffic::Load(rows) = self.rows { &rows[..] } else { &[] }, self.first);
        rows.iter().enumerate().map(move |(at, row)| {
            let end = rows.get(at + 1).map_or_else(|| 2 * row.time - rows[at - 1].time, |next| next.time);
            (seconds(row.time - first), seconds(end - first), row.per_s)
        })
    }

    /// `work` weighs a request by the server's time that it takes.
    fn profile(&self, step_s: f64, work: impl Fn(Prompt) -> f64) -> Profile {
        let count = (self.span_s / step_s).round().clamp(1.0, MOST_STEPS);
        let (step_s, mut heights) = (self.span_s / count, vec![0.0; count as usize]);
        let step_at = |time_s: f64| ((time_s / step_s) as usize).min(count as usize - 1);
        if let Traffic::Requests(rows) = self.rows {
            for row in rows {
                heights[step_at(seconds(row.time - self.first))] += self.prompt.map_or(1.0, |_| work(row.into()));
            }
        }
        for (from, to, per_s) in self.stretches() {
            for (at, height) in heights.iter_mut().enumerate().take(step_at(to) + 1).skip(step_at(from)) {
                *height += per_s * (to.min((at + 1) as f64 * step_s) - from.max(at as f64 * step_s)).max(0.0);
            }
        }
        Profile::new(&heights, step_s)
    }

    fn requests_per_month(&self) -> f64 {
        self.requests / self.span_s * MONTH_S
    }
}

impl Volume {
    pub(super) fn requests(&self) -> f64 {
        self.output / self.prompt.output
    }

    /// What is stated comes first, then what the trace shows, and last an assumed size of request.
    pub(super) fn read(file: &TokensFile, book: &mut Book<'_>, trace: Option<&Recording<'_>>) -> Result<Self> {
        let key = traffic_key();
        let months =
            [book.number(entry!(file.traffic.input_per_month))?, book.number(entry!(file.traffic.output_per_month))?];
        let stated_sizes = [
            book.number(entry!(file.traffic.input_per_request))?,
            book.number(entry!(file.traffic.output_per_request))?,
        ];
        let traced = trace.and_then(|it| it.prompt);
        let sizes = [stated_sizes[0].or(traced.map(|it| it.input)), stated_sizes[1].or(traced.map(|it| it.output))];
        let implied = |sizes: [Option<f64>; 2]| {
            [1, 0].into_iter().find_map(|side| Some(months[side]? / sizes[side]?).filter(|it| it.is_normal()))
        };
        let mut requests = book.number(entry!(file.traffic.requests_per_month))?.or(implied(stated_sizes));
        let total = months[0].zip(months[1]).map(|(input, output)| input + output);
        if file.traffic.tokens_per_request.is_some() && (requests.is_some() || total.is_none()) {
            let error = key.fault("tokens_per_request", "this goes with the two volumes of a month, and nothing else");
            return Err(error.help("remove it, and give `input_per_request` and `output_per_request`"));
        }
        if let (Some(trace), None, None) = (trace, requests, file.traffic.tokens_per_request) {
            requests = implied(sizes).or_else(|| {
                book.record(
                    "traffic.requests_per_month",
                    trace.requests_per_month().round(),
                    Basis::Measured,
                    trace.path,
                );
                Some(trace.requests_per_month())
            });
        }
        let is_size_assumed = requests.is_none() && file.traffic.tokens_per_request.is_none();
        if let (None, Some(total)) = (requests, total) {
            requests = Some(total / book.or_zero(entry!(file.traffic.tokens_per_request))?);
        }
        let mut tokens = [0.0; 2];
        for (side, name) in ["input", "output"].into_iter().enumerate() {
            let (per_month, per_request) = (format!("{name}_per_month"), format!("{name}_per_request"));
            tokens[side] =
                months[side].or(requests.zip(sizes[side]).map(|(count, size)| count * size)).ok_or_else(|| {
                    key.fault(&per_month, format!("the month's {name} tokens are not given")).help(format!(
                    "give this key or --{name}, as in 300M; or the requests and their size; or a trace that has tokens"
                ))
                })?;
            match (stated_sizes[side], requests, trace) {
                (Some(size), Some(count), _) if (count * size - tokens[side]).abs() > 0.01 * tokens[side] => {
                    let (count, made, given) = (Count(count), Count(count * size), Count(tokens[side]));
                    let cause =
                        format!("{count} requests of this size make {made} tokens, and `{per_month}` is {given}");
                    return Err(key.fault(&per_request, cause).help("remove one of the two"));
                }
                (None, _, Some(trace)) if months[side].is_none() => {
                    book.record(
                        &format!("traffic.{per_request}"),
                        sizes[side].map(f64::round),
                        Basis::Measured,
                        trace.path,
                    );
                }
                _ => {}
            }
        }
        let requests = requests.expect("both volumes are known");
        let traced_share = traced.map(|it| it.cached / it.input).filter(|share| *share > 0.0);
        let cached_share = book.number(entry!(file.traffic.cached_share))?.or(traced_share).unwrap_or(0.0);
        if let Some((trace, share)) = trace.zip(traced_share) {
            book.record("traffic.cached_share", format!("{:.1}%", share * 100.0), Basis::Measured, trace.path);
        }
        let [input, output] = tokens.map(|tokens| tokens / requests);
        if output < 1.0 && !is_size_assumed {
            let error = key.fault("requests_per_month", "there are more requests than output tokens");
            return Err(error.help("check both; counts take k, M and B"));
        }
        // A request has a token of output at least, even where that makes it larger than was assumed.
        let (input, output) = (input / output.min(1.0), output.max(1.0));
        Ok(Self {
            output: tokens[1],
            prompt: Prompt { input, cached: input * cached_share, output },
            batch_share: book.number(entry!(file.traffic.batch_share))?.unwrap_or(0.0),
            is_size_assumed,
        })
    }
}

/// When the requests arrive.
pub(super) fn arrivals(
    file: &TokensFile,
    book: &mut Book<'_>,
    trace: Option<&Recording<'_>>,
    work: impl Fn(Prompt) -> f64,
) -> Result<Profile> {
    let (key, it) = (traffic_key(), &file.traffic);
    let profile = if let Some(trace) = trace {
        if it.shape.is_some() {
            return Err(key.fault("shape", "a trace has its own shape").help("remove `shape` or `trace`"));
        }
        let step_s = book.number(entry!(file.traffic.step))?;
        if step_s.is_some_and(|step_s| trace.span_s / step_s > MOST_STEPS) {
            let error = key.fault("step", format!("this makes more than the limit of {} steps", grouped(MOST_STEPS)));
            return Err(error.help(format!("give \"{}s\" or more", (trace.span_s / MOST_STEPS).ceil())));
        }
        book.record("traffic.shape", "the trace's", Basis::Measured, trace.path);
        // A table of rates says nothing of what happens within a row.
        let shortest_s = trace.stretches().map(|(from, to, _)| to - from).filter(|it| *it > 0.0).reduce(f64::min);
        trace.profile(step_s.unwrap_or(shortest_s.unwrap_or(0.0).clamp(60.0, HOUR_S)), work)
    } else {
        let of_trace =
            [("step", it.step.is_some()), ("read", it.read.is_some()), ("trace_sha256", it.trace_sha256.is_some())];
        if let Some((name, _)) = of_trace.into_iter().find(|(_, is_given)| *is_given) {
            return Err(key.fault(name, "this is for a trace").help("remove it, or give `trace`"));
        }
        Profile::of_shape(&book.get(entry!(file.traffic.shape))?.unwrap_or_default())
    };
    match book.number(entry!(file.traffic.peak_to_mean))? {
        Some(peak) if peak > profile.sharpest() => Err(key
            .fault("peak_to_mean", format!("this load cannot be sharpened past {}", Count(profile.sharpest())))
            .help("give less, or a `shape` or a `trace` with such a peak")),
        Some(peak) => Ok(profile.with_peak(peak)),
        None => Ok(profile),
    }
}

/// What makes a trace a doubtful picture of the month.
pub(super) fn cautions(
    trace: &Recording<'_>,
    TrafficTrace { set_aside, notes, .. }: &TrafficTrace,
    volume: &Volume,
) -> Vec<Warning> {
    let mut warnings: Vec<Warning> = Warning::of_reading(trace.path, notes).collect();
    if !set_aside.is_empty() {
        let reasons = set_aside.iter().map(|(reason, rows)| format!("{} rows {reason}", grouped(*rows as f64)));
        warnings
            .push(Warning::new("rows_set_aside", format!("Left out of the trace: {}.", in_words(reasons.collect()))));
    }
    if trace.span_s < 6.5 * DAY_S {
        let message = format!(
            "The trace covers {} hours, and is taken to repeat all month. It may miss the week's peak and its quiet \
             hours: give a week of it, or state the month's volume.",
            Count(trace.span_s / HOUR_S)
        );
        warnings.push(Warning::new("short_trace", message));
    }
    let scale = volume.requests() / trace.requests_per_month();
    if scale > 2.0 && matches!(trace.rows, Traffic::Requests(_)) {
        let message = format!(
            "The trace is scaled up {} times, bursts and all. More users would smooth them, so the peak is likely \
             too high: `traffic.peak_to_mean` lowers it.",
            Count(scale)
        );
        warnings.push(Warning::new("scaled_trace", message));
    }
    warnings
}
