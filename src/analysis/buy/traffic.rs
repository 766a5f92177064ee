//! A month's tokens and their spread, from stated volumes or from a trace.

use super::book::{Book, entry};
use super::file::TokensFile;
use super::profile::{HOUR_S, Profile};
use super::recording::{MAX_STEPS, Recording};
use super::result::Basis;
use crate::error::{Key, Result};
use crate::scenario::serving::Prompt;
use crate::text::grouped;
use crate::units::Count;

/// A month's successful requests.
#[derive(Clone, Copy, Debug)]
pub(super) struct Volume {
    pub(super) output: f64,
    pub(super) prompt: Prompt,
    pub(super) batch_share: f64,
    /// Only the ratio of input to output is the user's.
    pub(super) is_size_assumed: bool,
}

pub(super) fn traffic_key() -> Key {
    Key::of(&["traffic"])
}

impl Volume {
    pub(super) fn requests(&self) -> f64 {
        self.output / self.prompt.output
    }

    /// What is stated comes first, then what the trace shows, and last an assumed size of request.
    pub(super) fn read(file: &TokensFile, book: &mut Book<'_>, trace: Option<&Recording<'_>>) -> Result<Self> {
        let key = traffic_key();
        let mut months =
            [book.number(entry!(file.traffic.input_per_month))?, book.number(entry!(file.traffic.output_per_month))?];
        let stated_sizes = [
            book.number(entry!(file.traffic.input_per_request))?,
            book.number(entry!(file.traffic.output_per_request))?,
        ];
        let traced = trace.and_then(|recording| recording.prompt);
        let traced_share = trace.zip(traced.map(|prompt| prompt.cached / prompt.input).filter(|share| *share > 0.0));
        let ratio = stated_sizes[0].zip(stated_sizes[1]).or(traced.map(|prompt| (prompt.input, prompt.output)));
        months = split_total(file, book, months, ratio.map(|(input, output)| input / output))?;
        let uncounted = trace.and_then(|recording| Some((recording.path, recording.uncounted_months()?)));
        if let Some((path, totals)) = uncounted {
            let scale = (0..2).find_map(|side| Some(months[side]? / totals[side])).unwrap_or(1.0);
            for (side, key) in ["traffic.input_per_month", "traffic.output_per_month"].into_iter().enumerate() {
                book.record(key, *months[side].get_or_insert(scale * totals[side]), Basis::Measured, path);
            }
        }
        // Totals with no count of requests give the volumes, and nothing of a request's size.
        let trace = trace.filter(|_| uncounted.is_none());
        let traced = traced.filter(|_| uncounted.is_none());
        let sizes = [
            stated_sizes[0].or(traced.map(|prompt| prompt.input)),
            stated_sizes[1].or(traced.map(|prompt| prompt.output)),
        ];
        let implied = |sizes: [Option<f64>; 2]| {
            [1, 0].into_iter().find_map(|side| Some(months[side]? / sizes[side]?).filter(|count| count.is_normal()))
        };
        let mut requests = book.number(entry!(file.traffic.requests_per_month))?.or(implied(stated_sizes));
        let total = months[0].zip(months[1]).map(|(input, output)| input + output);
        if file.traffic.tokens_per_request.is_some() && (requests.is_some() || total.is_none()) {
            let error = key.fault(
                "tokens_per_request",
                "this key needs the month's tokens, and no other number or size of requests",
            );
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
            let per_month = format!("{name}_per_month");
            let per_request = format!("{name}_per_request");
            tokens[side] =
                months[side].or(requests.zip(sizes[side]).map(|(count, size)| count * size)).ok_or_else(|| {
                    key.fault(&per_month, format!("the month's {name} tokens are not given")).help(format!(
                    "give this key or --{name}, as in --{name} 300M. Or give --tokens, or --requests with --request-size, or a --trace that has tokens"
                ))
                })?;
            match (stated_sizes[side], requests, trace) {
                (Some(size), Some(count), _)
                    if uncounted.is_none() && (count * size - tokens[side]).abs() > 0.01 * tokens[side] =>
                {
                    let made = Count(count * size);
                    let count = Count(count);
                    let given = Count(tokens[side]);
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
        let cached_share =
            book.number(entry!(file.traffic.cached_share))?.or(traced_share.map(|(_, share)| share)).unwrap_or(0.0);
        if let Some((trace, share)) = traced_share {
            book.record("traffic.cached_share", format!("{:.1}%", share * 100.0), Basis::Measured, trace.path);
        }
        let [input, output] = tokens.map(|tokens| tokens / requests);
        if output < 1.0 && !is_size_assumed {
            let error = key.fault("requests_per_month", "there are more requests than output tokens");
            return Err(error.help("check both; counts take k, M and B"));
        }
        // A request has a token of output at least, even where that makes it larger than was assumed.
        let input = input / output.min(1.0);
        let output = output.max(1.0);
        Ok(Self {
            output: tokens[1],
            prompt: Prompt { input, cached: input * cached_share, output },
            batch_share: book.number(entry!(file.traffic.batch_share))?.unwrap_or(0.0),
            is_size_assumed,
        })
    }
}

/// The month's input and output, filled in from their total if that is given.
fn split_total(
    file: &TokensFile,
    book: &mut Book<'_>,
    months: [Option<f64>; 2],
    known_ratio: Option<f64>,
) -> Result<[Option<f64>; 2]> {
    let key = traffic_key();
    let total = book.number(entry!(file.traffic.tokens_per_month))?;
    if file.traffic.input_per_output.is_some() && (total.is_none() || months != [None; 2] || known_ratio.is_some()) {
        return Err(key
            .fault("input_per_output", "this would change nothing")
            .help("give it with `tokens_per_month` alone"));
    }
    let Some(total) = total else { return Ok(months) };
    let output = match (months, known_ratio) {
        ([Some(_), Some(_)], _) => {
            let error = key.fault("tokens_per_month", "the month's input and output are both given too");
            return Err(error.help("remove one of the three, as with --set traffic.output_per_month=none"));
        }
        ([_, Some(output)], _) => output,
        ([Some(input), _], _) => total - input,
        (_, Some(ratio)) => total / (1.0 + ratio),
        (_, None) => total / (1.0 + book.or_zero(entry!(file.traffic.input_per_output))?),
    };
    if !(1.0..=total).contains(&output) {
        return Err(key
            .fault("tokens_per_month", "this total is too small for its parts")
            .help("count input and output together"));
    }
    Ok([Some(total - output), Some(output)])
}

/// When the requests arrive.
pub(super) fn arrivals(
    file: &TokensFile,
    book: &mut Book<'_>,
    trace: Option<&Recording<'_>>,
    work: impl Fn(Prompt) -> f64,
) -> Result<Profile> {
    let key = traffic_key();
    let traffic = &file.traffic;
    let profile = if let Some(trace) = trace {
        if traffic.shape.is_some() {
            return Err(key.fault("shape", "a trace has its own shape").help("remove `shape` or `trace`"));
        }
        let step_s = book.number(entry!(file.traffic.step))?;
        if step_s.is_some_and(|step_s| trace.span_s / step_s > MAX_STEPS) {
            let error = key.fault("step", format!("this makes more than the limit of {} steps", grouped(MAX_STEPS)));
            return Err(error.over_limit(format!("give \"{}s\" or more", (trace.span_s / MAX_STEPS).ceil())));
        }
        book.record("traffic.shape", "the trace's", Basis::Measured, trace.path);
        // A table of rates says nothing of what happens within a row.
        let shortest_s =
            trace.stretches().map(|(from, to, _)| to - from).filter(|length_s| *length_s > 0.0).reduce(f64::min);
        let profile = trace.profile(step_s.unwrap_or(shortest_s.unwrap_or(0.0).clamp(60.0, HOUR_S)), work);
        // Totals for whole days hide each day's own peak, which is what servers are bought for.
        if shortest_s.is_some_and(|length_s| length_s >= 23.0 * HOUR_S) {
            book.inputs.shift_remove("traffic.shape");
            profile.times(&book.get(entry!(file.traffic.shape))?.unwrap_or_default())
        } else {
            profile
        }
    } else {
        let of_trace = [
            ("step", traffic.step.is_some()),
            ("read", traffic.read.is_some()),
            ("trace_sha256", traffic.trace_sha256.is_some()),
        ];
        if let Some((name, _)) = of_trace.into_iter().find(|(_, is_given)| *is_given) {
            return Err(key.fault(name, "this key applies only to a trace").help("remove it, or give `trace`"));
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
