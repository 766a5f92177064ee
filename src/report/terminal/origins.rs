//! Which inputs were measured, fitted or assumed, and what became of each trace's rows.

use super::Screen;
use crate::analysis::{RunResult, Warning, WarningKind};
use crate::scenario::{Input, Origin, TraceUse};
use crate::text::{grouped, in_words, shortened};

/// Of one origin. The JSON and the report have them all.
const MAX_NAMED: usize = 4;
const MAX_TRACES: usize = 8;

impl Screen {
    /// The foot of a result: what it rests on, and then the warnings that say more than that.
    pub(super) fn close(&mut self, inputs: &[Input], warnings: &[Warning]) {
        if !inputs.is_empty() {
            self.gap();
            self.labelled("Inputs", &by_origin(inputs));
        }
        let mut traces: indexmap::IndexSet<String> = inputs.iter().flat_map(|it| &it.trace).map(rows).collect();
        if traces.len() > MAX_TRACES {
            let more = traces.split_off(MAX_TRACES - 1).len();
            traces.insert(format!("and {more} more traces, which --out and --json give"));
        }
        for (index, trace) in traces.iter().enumerate() {
            self.labelled(if index == 0 { "Rows" } else { "" }, trace);
        }
        self.warnings(&warnings.iter().filter(|it| it.kind != WarningKind::RowsSetAside).cloned().collect::<Vec<_>>());
    }
}

/// The inputs of all of `results`, each once.
pub(crate) fn inputs_of<'a>(results: impl IntoIterator<Item = &'a RunResult>) -> Vec<Input> {
    let all = results.into_iter().flat_map(|result| &result.inputs);
    let distinct: indexmap::IndexMap<String, &Input> = all.map(|input| (format!("{input:?}"), input)).collect();
    distinct.into_values().cloned().collect()
}

fn by_origin(inputs: &[Input]) -> String {
    if inputs.iter().all(|input| input.origin == Origin::Assumed && input.trace.is_none()) {
        return "all are assumed; none is measured or fitted".to_owned();
    }
    let of = |origin: Origin| {
        let names: indexmap::IndexSet<String> = inputs.iter().filter(|it| it.origin == origin).map(name).collect();
        let mut names: Vec<String> = names.into_iter().collect();
        if names.len() > MAX_NAMED {
            let more = names.split_off(MAX_NAMED - 1).len();
            names.push(format!("{more} more"));
        }
        (!names.is_empty()).then(|| format!("{origin}: {}", in_words(names)))
    };
    [Origin::Measured, Origin::Fitted, Origin::Assumed].into_iter().filter_map(of).collect::<Vec<_>>().join("; ")
}

fn name(input: &Input) -> String {
    let key = shortened(&input.key, 60);
    match input.trace.as_ref().map(treatment).filter(|words| !words.is_empty()) {
        Some(words) => format!("{key} ({words})"),
        None => key,
    }
}

/// Such as `scaled by 2, resampled by weeks`. Empty for a trace that is played as it is.
pub(crate) fn treatment(trace: &TraceUse) -> String {
    let all = [
        trace.scale.map(|scale| format!("scaled by {scale}")),
        trace.pace.map(|pace| format!("played {pace} times as fast")),
        trace.resample.as_ref().map(|pieces| format!("resampled by {pieces}")),
    ];
    all.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Such as `12 asked for no card and 3 had no duration`.
pub(crate) fn set_aside(trace: &TraceUse) -> String {
    in_words(trace.rows_set_aside.iter().map(|(reason, &rows)| format!("{} {reason}", grouped(rows as f64))).collect())
}

fn rows(trace: &TraceUse) -> String {
    let (path, used) = (shortened(&trace.path, 120), grouped(trace.rows_used as f64));
    match trace.rows_set_aside.is_empty() {
        true => format!("{path}: {used} used, and none set aside"),
        false => format!("{path}: {used} used; set aside, {}", set_aside(trace)),
    }
}
