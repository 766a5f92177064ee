//! The warnings of services that serve a model, have callers or replay a trace.

use crate::analysis::figures::Figures;
use crate::analysis::{Warning, WarningKind};
use crate::engine::sim::{CallerUse, Ledger};
use crate::import::Traffic;
use crate::scenario::catalog::Status;
use crate::scenario::compiled::{Service, SimInput, TenantInput, Work};
use crate::scenario::served::Tier;
use crate::scenario::serving::estimate::{CALIBRATED_CARDS, ERROR_RANGE};
use crate::scenario::{Scenario, ServiceTenant};
use crate::text::{grouped, listed};

fn services<'a>(
    scenario: &'a Scenario,
    sim_input: &'a SimInput,
) -> impl Iterator<Item = (&'a str, &'a ServiceTenant, &'a Service)> {
    sim_input.tenants.iter().filter_map(|tenant| match &tenant.work {
        Work::Service(service) => Some((tenant.name.as_str(), scenario.file.inference.get(&tenant.name)?, service)),
        Work::Jobs(_) => None,
    })
}

pub(super) fn of_inputs(scenario: &Scenario, sim_input: &SimInput) -> Vec<Warning> {
    let each = services(scenario, sim_input).flat_map(|(name, written, service)| {
        let has_requests = scenario.traffic.get(name).is_some_and(|trace| matches!(trace.rows, Traffic::Requests(_)));
        let is_open = service.callers().iter().any(|caller| caller.conversations.is_none() && caller.tier != Tier::Batch);
        let smooth = (is_open && written.bursts.is_none() && !has_requests).then(|| {
            let message = format!(
                "The requests of {} are taken to arrive independently. Real ones come in bursts, and need more replicas: add `bursts`.",
                listed([name])
            );
            Warning::new(WarningKind::NoBursts, message)
        });
        [overloaded(sim_input, name, service), smooth, out_of_step(sim_input, written, service), storm_risk(name, service)]
            .into_iter()
            .flatten()
            .chain(unmeasured(scenario, sim_input, name, written, service))
    });
    each.collect()
}

fn out_of_step(sim_input: &SimInput, written: &ServiceTenant, service: &Service) -> Option<Warning> {
    let ((from, to), path) =
        (service.record.as_ref().filter(|_| written.resample.is_none())?.span(), written.trace.as_ref()?);
    let inside = (to.min(sim_input.horizon) - from.max(0)).max(0) as f64;
    let (warning_kind, problem) =
        if inside < 0.99 * (to - from.max(-sim_input.warmup).min(to - 1)) as f64 && to > sim_input.horizon || to <= 0 {
            (
                WarningKind::RowsOutsideRun,
                format!("only {:.0}% of it falls in the window", inside / (to - from) as f64 * 100.0),
            )
        } else if inside < 0.9 * sim_input.horizon as f64 {
            let share = inside / sim_input.horizon as f64 * 100.0;
            (
                WarningKind::TraceEndsEarly,
                format!("it covers only {share:.1}% of the window, and the idle rest raises the price"),
            )
        } else {
            return None;
        };
    let remedy = "Check `run.start` and `run.horizon`, or use `resample` or `cardhour fit`.";
    Some(Warning::new(warning_kind, format!("The traffic in {path} does not match the window: {problem}. {remedy}")))
}

fn overloaded(sim_input: &SimInput, name: &str, service: &Service) -> Option<Warning> {
    let busy: f64 = service.callers().iter().map(|caller| caller.requests_per_s() * caller.mean.work_s).sum();
    let fastest =
        sim_input.job_classes[service.job_class].pool_options.iter().map(|option| option.speed).fold(0.0, f64::max);
    let message = format!(
        "The mean load of {} is the work of {:.1} replicas, and it may have {}, so much of it is lost. Allow more.",
        listed([name]),
        busy / fastest,
        service.max_replicas
    );
    let is_short = service.record.is_none() && busy / fastest > service.max_replicas as f64 * (1.0 + 1e-9);
    is_short.then(|| Warning::new(WarningKind::TooFewReplicas, message))
}

pub(super) fn growing_backlog(sim_input: &SimInput, ledgers: &[Ledger]) -> Option<Warning> {
    let grows = |&(tenant, _): &(usize, &TenantInput)| {
        let used = ledgers.iter().filter_map(|ledger| ledger.tenants.at(tenant).traffic);
        let all = used.fold(CallerUse::default(), |all, traffic| all.plus(traffic.all(), 1.0));
        all.requests() < 0.95 * all.arrived
    };
    let names: Vec<&String> = sim_input
        .tenants
        .iter()
        .enumerate()
        .filter(|(_, tenant)| tenant.service().is_some())
        .filter(grows)
        .map(|(_, tenant)| &tenant.name)
        .collect();
    let message = format!(
        "Over 5% of the requests of {} still wait when the window closes, and count as neither served nor lost. Lengthen `run.warmup` or `run.horizon`, or add replicas.",
        listed(&names)
    );
    (!names.is_empty()).then(|| Warning::new(WarningKind::GrowingBacklog, message))
}

fn storm_risk(name: &str, service: &Service) -> Option<Warning> {
    let most_attempts =
        |caller: &crate::scenario::compiled::CallerInput| 1.0 + (caller.pauses_s.len() as f64).min(caller.retry_budget);
    let prone = || {
        service
            .callers()
            .iter()
            .filter(|caller| caller.abandons && !caller.pauses_s.is_empty() && caller.conversations.is_none())
    };
    let work = |caller: &crate::scenario::compiled::CallerInput| caller.requests_per_s() * caller.mean.work_s;
    let busy: f64 = service.callers().iter().filter(|caller| caller.tier != Tier::Batch).map(work).sum();
    let stormy = busy + prone().map(|caller| work(caller) * (most_attempts(caller) - 1.0)).sum::<f64>();
    let replicas =
        (busy / service.target_utilization).ceil().clamp(service.min_replicas as f64, service.max_replicas as f64);
    let message = format!(
        "If every request of {} timed out, their retries alone would keep {} overloaded, so one stall can start a lasting retry storm. A burst could start one too, but that is not simulated. Set `queue_timeout` below their `timeout`, or add a `retry_budget`.",
        listed(prone().map(|caller| &caller.name)),
        listed([name])
    );
    (stormy > busy && stormy > replicas).then(|| Warning::new(WarningKind::RetryStormRisk, message))
}

fn unmeasured(
    scenario: &Scenario,
    sim_input: &SimInput,
    name: &str,
    written: &ServiceTenant,
    service: &Service,
) -> Vec<Warning> {
    let Some(model) = &written.model else { return Vec::new() };
    let timings = &scenario.file.models[model].timings;
    let estimated: Vec<_> = service.served.iter().filter(|served| served.replica.status == Status::Estimated).collect();
    let estimated = (!estimated.is_empty()).then(|| {
        let message = format!(
            "The speed of {} in {} is an estimate, and so is the price of its tokens. {} Measure it, and use `cardhour fit serving`.",
            listed([model]),
            listed(estimated.iter().map(|served| &sim_input.pools[served.pool].name)),
            how_far_off(estimated.iter().map(|served| scenario.file.pools[served.pool].card.as_str()))
        );
        Warning::new(WarningKind::EstimatedTiming, message)
    });
    let nearest = service.served.first().and_then(|served| Some(&timings[served.replica.timing?]));
    let batch = service.callers().iter().map(|caller| caller.batch).fold(0.0, f64::max);
    // A batch only just above the largest that was measured is no reason for doubt.
    let overfull = nearest.and_then(|timing| timing.largest_batch).filter(|&largest| batch > 1.25 * f64::from(largest));
    let overfull = overfull.map(|largest| {
        let message = format!(
            "A full replica of {} runs batches of up to {}, and {} was measured only up to {largest}. Set `max_batch` to stay within the measurements.",
            listed([name]),
            grouped(batch),
            listed([model])
        );
        Warning::new(WarningKind::BeyondMeasurements, message)
    });
    let beyond = nearest.and_then(|timing| timing.input_range).and_then(|[least, most]| {
        let range = f64::from(least) / 2.0..=f64::from(most) * 2.0;
        let outside: Vec<_> = service.callers().iter().filter(|caller| !range.contains(&caller.mean.prompt.input)).collect();
        let message = format!(
            "In {}, the prompts of {} lie far outside the {} to {} tokens at which {} was measured, so its speed there is extrapolated.",
            listed([name]),
            listed(outside.iter().map(|caller| &caller.name)),
            grouped(least.into()),
            grouped(most.into()),
            listed([model])
        );
        (!outside.is_empty()).then(|| Warning::new(WarningKind::PromptNotMeasured, message))
    });
    estimated.into_iter().chain(overfull).chain(beyond).collect()
}

/// The error of an estimated speed on these cards, as a sentence or two.
pub(in crate::analysis) fn how_far_off<'a>(mut cards: impl Iterator<Item = &'a str>) -> String {
    let [low, high] = ERROR_RANGE.map(|factor| (factor * 100.0).round());
    let untried = cards
        .find(|card| !CALIBRATED_CARDS.contains(card))
        .map(|card| format!(" None of them was on {}, so the error there may be larger.", listed([card])));
    format!(
        "In eight benchmarks of ten, the real speed was {low}% to {high}% of such an estimate.{}",
        untried.unwrap_or_default()
    )
}

pub(super) fn of_results(figures: &Figures) -> Option<Warning> {
    let wasted =
        figures.tenants.iter().filter_map(|(name, tenant)| Some((name, tenant.tokens.as_ref()?.wasted_share?.mean)));
    let (name, share) = wasted.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, share)| share > 0.01)?;
    let message = format!(
        "The replicas of {} spend {:.0}% of their time on requests whose callers have given up. Set `queue_timeout` below the callers' `timeout`, add a `retry_budget`, or add replicas.",
        listed([name]),
        share * 100.0
    );
    Some(Warning::new(WarningKind::WastedAnswers, message))
}
