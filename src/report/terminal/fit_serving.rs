//! A fitted timing. All but its table is commented out, so that the whole can be added to a scenario.

use super::{Screen, plural};
use crate::analysis::fit::serving::{Basis, Errors, Method, ServingFit};
use crate::report::format::percent;
use crate::text::grouped;

pub(crate) fn fit(fit: &ServingFit) -> String {
    let mut screen = Screen::default();
    findings(fit).iter().for_each(|(label, text)| screen.labelled(label, text));
    screen.warnings(&fit.warnings);
    let comments: String = screen.0.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect();
    format!("{comments}\n{}", fit.toml)
}

/// Each with its label. The page has them too.
pub(crate) fn findings(fit: &ServingFit) -> [(&'static str, String); 3] {
    let errors = |it: Errors| {
        let (median, worst) = (percent(it.median_error), percent(it.worst_error));
        format!("throughput within {median} at the median and {worst} at worst, on {}", plural(it.rows as f64, "row"))
    };
    let method = match fit.method {
        Method::CrossValidation => ", each predicted by a fit without it",
        Method::Holdout => " that the fit never saw",
    };
    let distinct = fit.rows.len();
    let merged = match fit.rows_read > distinct {
        true => format!("; repeats among the {} read were merged by their median", grouped(fit.rows_read as f64)),
        false => String::new(),
    };
    let basis = match fit.kv_tokens_basis {
        Basis::Stated => "as stated",
        Basis::Saturation => "from the rows that fill it",
        Basis::Memory => "from the memory that the weights leave",
        Basis::MostHeld => "the most that any row held, which is more than the memory suggests",
        Basis::Unknown => "not known",
    };
    let room = fit.kv_tokens.map(|tokens| format!("room for {} tokens, ", grouped(tokens))).unwrap_or_default();
    [
        ("Left out", format!("{}{method}", errors(fit.left_out))),
        ("Fitted", format!("{}{merged}", errors(fit.fitted))),
        ("KV cache", format!("{room}{basis}")),
    ]
}
