//! Reasons to read a verdict with care.

use super::Purchase;
use super::hardware::Hardware;
use super::kinds::Kind;
use super::offers::ServerOffers;
use super::profile::MONTH_S;
use super::result::{Basis, Verdict};
use super::server::Server;
use crate::analysis::warnings::tokens::how_far_off;
use crate::analysis::{Warning, WarningKind};
use crate::scenario::serving::Prompt;
use crate::scenario::serving::estimate::{CALIBRATED_BATCH, CALIBRATED_INPUTS};
use crate::text::{grouped, listed};
use crate::units::Count;

/// Sizes of request that differ by less than this factor count as the same.
const SAME_SHAPE: f64 = 1.2;

/// `lead` is the server that the verdict describes.
pub(super) fn of(purchase: &Purchase, lead: Option<&ServerOffers>, verdict: &Verdict) -> Vec<Warning> {
    let volume = &purchase.volume;
    let inputs = &verdict.inputs;
    let mut warnings = purchase.warnings.clone();
    let mut warn = |warning_kind: WarningKind, message: String| warnings.push(Warning::new(warning_kind, message));
    if let Some(offers) = lead.filter(|offers| !offers.left_out.is_empty()) {
        warn(
            WarningKind::CostsLeftOut,
            format!("These costs are counted as zero, which flatters servers: {}.", listed(&offers.left_out)),
        );
    }
    if verdict.cheapest.is_none() {
        let remedy = "If a provider does meet a need, say so in its table, as in `managed.data_residency = true`.";
        warn(WarningKind::AllRuledOut, format!("Your needs rule out every option that has a price. {remedy}"));
    }
    let never = verdict.apis.iter().filter(|(_, api)| api.break_even.get(&Kind::OnDemand) == Some(&None));
    let never: Vec<&String> = never.map(|(name, _)| name).collect();
    if !never.is_empty() {
        let cause = "even at full load, its rent is more than the API asks for the same tokens";
        warn(
            WarningKind::ServerNeverPays,
            format!("A server on demand can never pay against {}: {cause}.", listed(never)),
        );
    }
    if !verdict.not_priced.is_empty() {
        let keys: indexmap::IndexSet<&String> = verdict.not_priced.values().collect();
        warn(
            WarningKind::NotPriced,
            format!("Some options have no price, and were not compared. Give {}.", listed(keys)),
        );
    }
    for (key, noun, applies) in [
        ("cached_per_million", "cached input", volume.prompt.cached > 0.0),
        ("batch_factor", "work that can wait", volume.batch_share > 0.0),
    ] {
        let basis =
            |name: &str| inputs.get(&crate::error::Key::of(&["apis", name, key]).to_string()).map(|input| input.basis);
        let those = |wanted: Option<Basis>| {
            verdict.apis.keys().filter(|name| applies && basis(name) == wanted).collect::<Vec<_>>()
        };
        if let names @ [_, ..] = &those(None)[..] {
            warn(
                WarningKind::NoDiscount,
                format!("The full price is taken for {noun} at {}. Give `{key}` if it is less.", listed(names)),
            );
        }
        if let names @ [_, ..] = &those(Some(Basis::Assumed))[..] {
            let message = format!(
                "The usual discount for {noun} is assumed at {}. Check that it is offered, and give `{key}`.",
                listed(names)
            );
            warn(WarningKind::AssumedDiscount, message);
        }
    }
    let winner = verdict.cheapest.as_ref().map(|key| &verdict.options[key]);
    if let Some(winner) = winner.filter(|quote| quote.delayed_share > 0.01) {
        let share = format!("{:.0}%", winner.delayed_share * 100.0);
        let remedy = "If they cannot, set `needs.latency_contract`.";
        warn(
            WarningKind::ColdStarts,
            format!("With the cheapest option, {share} of requests wait for a server to start. {remedy}"),
        );
    }
    match winner.map(|quote| quote.kind) {
        Some(Kind::Owned) => {
            let life = inputs["owned.life"].value.as_str().unwrap_or_default();
            let message = format!(
                "Owning costs this only if the load lasts the servers' life of {life}, and API prices hold. \
                 Cards are priced as a share of a node, which you may have to buy whole."
            );
            warn(WarningKind::Commitment, message);
        }
        Some(Kind::Reserved | Kind::Overflow) => {
            warn(
                WarningKind::Commitment,
                "A reservation is paid to the end of its term, even if the load or API prices fall.".to_owned(),
            );
        }
        _ => {}
    }
    let hardware = lead.and_then(|offers| offers.server.hardware.as_ref());
    warnings.extend(stated_throughput(purchase, hardware, verdict));
    warnings.extend(lead.into_iter().flat_map(|offers| modelled_throughput(purchase, &offers.server)));
    warnings
}

fn in_and_out(prompt: Prompt) -> String {
    format!("{} tokens in and {} out", grouped(prompt.input), grouped(prompt.output))
}

/// A benchmark with shorter prompts than the buyer's flatters the server.
fn stated_throughput(purchase: &Purchase, hardware: Option<&Hardware>, verdict: &Verdict) -> Option<Warning> {
    let server = &purchase.file.server;
    let own = purchase.volume.prompt;
    let stated = server.output_tokens_per_s?.0;
    let differs = |a: f64, b: f64| a.max(b) > SAME_SHAPE * a.min(b);
    let yours = match purchase.volume.is_size_assumed {
        true => format!("{} input tokens for each one of output", Count(own.input / own.output)),
        false => in_and_out(own),
    };
    let measured =
        server.measured_at.map(|request| Prompt { input: request.input.0, cached: 0.0, output: request.output.0 });
    let (warning_kind, fact) = match measured {
        None => (
            WarningKind::ThroughputShapeUnknown,
            format!(
                "The stated throughput holds only if it was measured with requests like yours, which have {yours}."
            ),
        ),
        Some(prompt)
            if differs(prompt.input / prompt.output, own.input / own.output)
                || !purchase.volume.is_size_assumed && differs(prompt.output, own.output) =>
        {
            (
                WarningKind::ThroughputAtAnotherShape,
                format!(
                    "The stated throughput was measured with {}, but your requests have {yours}.",
                    in_and_out(prompt)
                ),
            )
        }
        Some(_) => return None,
    };
    let Some(hardware) = hardware else {
        let remedy =
            if measured.is_some() { "Measure it at your size" } else { "Give `server.measured_at` to check it" };
        return Some(Warning::new(warning_kind, format!("{fact} {remedy}, or give `server.model`.")));
    };
    let modelled = hardware.output_per_s(own);
    let capacity = modelled * MONTH_S;
    let lost =
        verdict.apis.iter().filter(|(_, api)| api.break_even_output_per_month.is_some_and(|output| output > capacity));
    let lost: Vec<&String> = lost.map(|(name, _)| name).collect();
    let upshot =
        if lost.is_empty() { String::new() } else { format!(", and would never break even against {}", listed(lost)) };
    let message = format!(
        "{fact} At your size the model makes {} a second, not {}. A server then tops out at {} a month{upshot}. Remove \
         `server.output_tokens_per_s` to use that.",
        grouped(modelled),
        grouped(stated),
        Count(capacity)
    );
    Some(Warning::new(warning_kind, message))
}

fn modelled_throughput(purchase: &Purchase, server: &Server) -> Vec<Warning> {
    let Some(hardware) = server.hardware.as_ref().filter(|_| server.basis != Basis::Stated) else { return Vec::new() };
    let prompt = purchase.volume.prompt;
    let estimated = (server.basis == Basis::Estimated).then(|| {
        let message = format!(
            "The server's speed is an estimate. {} Before you commit, benchmark it, and use `cardhour fit serving` or --throughput.",
            how_far_off([hardware.card.as_str()].into_iter())
        );
        Warning::new(WarningKind::EstimatedThroughput, message)
    });
    let timing = hardware.timing(&purchase.file);
    let batch = hardware.batch(prompt);
    let overfull = timing
        .map_or(Some(CALIBRATED_BATCH), |timing| timing.largest_batch)
        .filter(|&largest| batch > largest.into())
        .map(|largest| {
            format!("A full server runs batches of {}, and the measurements go only up to {largest}.", grouped(batch))
        });
    let [least, most] = timing.and_then(|timing| timing.input_range).unwrap_or(CALIBRATED_INPUTS).map(f64::from);
    let other_input = (!(least / 2.0..=most * 2.0).contains(&prompt.input)).then(|| {
        let [least, most, input] = [least, most, prompt.input].map(grouped);
        format!("The measurements had inputs of {least} to {most} tokens, and yours have {input}.")
    });
    let beyond: Vec<String> = overfull.into_iter().chain(other_input).collect();
    let beyond = (!beyond.is_empty()).then(|| Warning::new(WarningKind::BeyondMeasurements, beyond.join(" ")));
    estimated.into_iter().chain(beyond).collect()
}
