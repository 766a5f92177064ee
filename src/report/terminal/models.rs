//! The catalog of served models.

use super::{Screen, row};
use crate::analysis::fit::serving::delivery::Listing;
use crate::report::format::number;
use crate::scenario::catalog::Model;
use crate::text::grouped;

/// What each replica delivers and, for one model alone, its timings in full.
pub(crate) fn listing(listing: &Listing) -> String {
    let mut screen = Screen::default();
    let [input, cached, output] = [listing.tokens.input, listing.tokens.cached, listing.tokens.output].map(grouped);
    let cached = if listing.tokens.cached > 0.0 { format!(" ({cached} cached)") } else { String::new() };
    screen.line(&format!("One replica at its largest batch, with {input} tokens in{cached} and {output} out:"));
    screen.gap();
    let rows = listing.replicas.iter().map(|it| {
        row![
            it.model,
            format!("{} x {}", it.cards, it.card),
            it.quantization,
            it.status,
            grouped(it.batch),
            it.limited_by.replace("kv", "KV").replace('_', " "),
            grouped(it.output_per_s),
            grouped(it.output_per_card_s),
            it.time_per_token_s.map(|time_s| format!("{:.1}", time_s * 1000.0)).unwrap_or_default()
        ]
    });
    let header = row!["Model", "On", "At", "Timing", "Batch", "Held by", "Output/s", "A card", "ms/token"];
    screen.table("llllrlr", [header].into_iter().chain(rows));
    screen.gap();
    match listing.models.first().filter(|_| listing.models.len() == 1) {
        Some((_, model)) => timings(&mut screen, model),
        None => {
            screen.line("`cardhour models NAME` shows coefficients and sources. --input and --output set the shape.")
        }
    }
    screen.warnings(&listing.warnings);
    screen.0
}

fn timings(screen: &mut Screen, model: &Model) {
    let context = model.context_tokens.map(|it| format!(", {} tokens of context", grouped(it.0))).unwrap_or_default();
    let (billions, values) = (number(model.billion_parameters.0), grouped(model.kv_values_per_token.0));
    let source = model.source.as_deref().unwrap_or_default();
    screen.labelled("Size", &format!("{billions} billion parameters, {values} KV values a token{context}. {source}."));
    screen.gap();
    let rows = model.timings.iter().map(|it| {
        row![
            format!("{} x {}", it.cards, it.card),
            it.quantization,
            it.step_ms.0,
            it.per_request_ms.0,
            it.per_root_request_ms.0,
            it.per_thousand_tokens_ms.0,
            it.prefill_ms.0,
            it.input_range.map(|[least, most]| format!("{least} to {most}")).unwrap_or_default()
        ]
    });
    let header = row!["Times in ms", "At", "Step", "A request", "x sqrt(B)", "1,000 tokens", "Prefill", "Inputs"];
    screen.table("llr", [header].into_iter().chain(rows));
    screen.gap();
    for it in &model.timings {
        let [date, source] = [&it.date, &it.source].map(|text| text.as_deref().unwrap_or_default());
        screen.labelled("Source", &format!("{} x {} at {}, {date}: {source}.", it.cards, it.card, it.quantization));
    }
}
