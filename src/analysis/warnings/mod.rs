//! The warnings of one run: what its scenario leaves out, and where its figures cannot be trusted.

mod kinds;
mod terms;
pub(super) mod tokens;
mod traces;
mod warning;

use indexmap::IndexMap;

pub use kinds::Severity;
pub(crate) use kinds::WarningKind;
pub(super) use terms::{assumed_behaviour, keys_without_effect, no_market_price};
pub use warning::Warning;

use super::Estimate;
use super::figures::{Figures, runs_per_percentile};
use super::run::paths::each_figure;
use crate::engine::sim::Ledger;
use crate::scenario::compiled::{PoolInput, SimInput};
use crate::scenario::{Pool, Scenario};
use crate::text::{grouped, listed};
use crate::units::{Duration, FOREVER, Percentile};

const NEED_A_PRICE: [&str; 20] = [
    "credits",
    "revenue",
    "profit",
    "loss_probability",
    "list_scale",
    "discounts",
    "pays_if_retains_share",
    "margin",
    "paid_per_card_hour",
    "unused_commitment",
    "worst_month_profit",
    "losing_month_share",
    "npv",
    "irr",
    "payback_months",
    "payback_probability",
    "zero_npv_scale",
    "break_even_scale",
    "peak_funding",
    "covenant_breach_probability",
];

/// With fewer, the 5th and 95th percentiles are little more than the extremes.
const REPLICATIONS_FOR_TAILS: usize = 20;

/// What can be said before simulating.
pub(super) fn of_inputs(scenario: &Scenario, sim_input: &SimInput) -> Vec<Warning> {
    let mut warnings = Vec::new();
    warnings.extend(short_warmup(sim_input));
    traces::of_job_traces(scenario, sim_input, &mut warnings);
    warnings.extend(traces::of_outage_traces(scenario));
    terms::of_terms(scenario, sim_input, &mut warnings);
    warnings.extend(Warning::of_shared_rows(sim_input).into_iter().chain(traces::old_records(sim_input)));
    traces::of_traffic(scenario, sim_input, &mut warnings);
    warnings.extend(tokens::of_inputs(scenario, sim_input));
    warnings.extend(sim_input.pools.iter().filter_map(|pool| outages_out_of_step(sim_input, pool)));
    warnings.extend(sim_input.pools.iter().filter_map(open_outages));
    let mut about_pools =
        |warning_kind: WarningKind, applies: &dyn Fn(&Pool) -> bool, message: &dyn Fn(String) -> String| {
            let names: Vec<&String> =
                scenario.file.pools.iter().filter(|(_, pool)| applies(pool)).map(|(name, _)| name).collect();
            warnings.extend((!names.is_empty()).then(|| Warning::new(warning_kind, message(listed(names)))));
        };
    about_pools(
        WarningKind::CapexAndRent,
        &|pool| pool.cost.capex_per_node.0 > 0.0 && pool.cost.rent_per_card_hour.0 > 0.0,
        &|pools| {
            format!("Both capex and rent are charged for {pools}. Rent usually stands in place of capex; remove one.")
        },
    );
    about_pools(
        WarningKind::NoHardwareCost,
        &|pool| pool.cost.capex_per_node.0 == 0.0 && pool.cost.rent_per_card_hour.0 == 0.0,
        &|pools| format!("The hardware of {pools} is free here. Give it `capex_per_node` or `rent_per_card_hour`."),
    );
    about_pools(
        WarningKind::NoEnergyCost,
        &|pool| {
            (pool.cost.power_peak_kw.unwrap_or(pool.cost.power_idle_kw).0 > 0.0) != (pool.cost.energy_per_kwh.0 > 0.0)
        },
        &|pools| format!("Energy is free in {pools}. It needs both the nodes' power and `energy_per_kwh`."),
    );
    about_pools(WarningKind::NoFailures, &|pool| pool.failures.is_none(), &|pools| {
        format!("No node of {pools} ever fails, which flatters the price. Add `failures`.")
    });
    about_pools(
        WarningKind::NoSupportCost,
        &|pool| pool.cost.support_per_node_month.0 == 0.0 && scenario.file.support.is_none(),
        &|pools| format!("Support for {pools} is free, which flatters the price. Add `support_per_node_month`."),
    );
    if scenario.file.run.forecast_error.0 == 0.0
        && sim_input.tenants.iter().all(|tenant| tenant.pattern.drift.is_none())
    {
        let message = "Demand is taken as known, which hides the main risk in the price. Set `run.forecast_error`, or a tenant's `drift`.";
        warnings.push(Warning::new(WarningKind::NoForecastError, message));
    }
    let sells = scenario.file.pools.values().any(|pool| pool.price_per_card_hour.is_some())
        || scenario.file.inference.values().any(|service| service.price.is_some());
    if sells && scenario.planning_period().is_some() && !scenario.file.has_market() {
        let message = "Prices are taken to hold for years, which flatters the NPV and the price if they fall. Set `market.price_change`.";
        warnings.push(Warning::new(WarningKind::NoMarketPath, message));
    }
    let untargeted: Vec<&str> =
        scenario.tenants().filter(|entry| !entry.has_target()).map(|entry| entry.name).collect();
    if !untargeted.is_empty() {
        let message = format!(
            "There is no `target` for {}, so nothing shows whether the fleet is large enough. Add one: a fleet that is too small looks cheapest.",
            listed(untargeted)
        );
        warnings.push(Warning::new(WarningKind::NoTarget, message));
    }
    warnings
}

/// What can be said of the inputs of a question about later years, whose windows find their own warm-ups.
pub(super) fn of_later_years(scenario: &Scenario, sim_input: &SimInput) -> Vec<Warning> {
    let mut warnings = of_inputs(scenario, sim_input);
    warnings.retain(|warning| ![WarningKind::ShortWarmup, WarningKind::PartialMonth].contains(&warning.kind));
    warnings
}

/// An automatic warm-up is never too short.
fn short_warmup(sim_input: &SimInput) -> Option<Warning> {
    let needed = sim_input.settling.base_warmup.max(sim_input.settling.queue_warmup(1.0));
    let is_short =
        !sim_input.settling.extends_warmup && sim_input.warmup < needed / 2 && sim_input.horizon < 200 * needed;
    let effect = match sim_input.warmup {
        0 => "the window opens on an empty fleet, so use, waits and refusals read low",
        _ => "the window opens before queues have built up, so waits and refusals read low",
    };
    let message = format!(
        "The warm-up of {} is too short: {effect}. Remove `run.warmup`, or set it to \"{}\".",
        Duration(sim_input.warmup),
        Duration(needed)
    );
    is_short.then(|| Warning::new(WarningKind::ShortWarmup, message))
}

fn open_outages(pool: &PoolInput) -> Option<Warning> {
    let count = pool.outages.as_ref()?.replay.as_ref()?.rows().filter(|row| row.up == FOREVER).count();
    let message = format!(
        "The recorded outages of {} include {count} with no time in `up`, taken never to end.",
        listed([&pool.name])
    );
    (count > 0).then(|| Warning::new(WarningKind::OpenOutages, message))
}

fn outages_out_of_step(sim_input: &SimInput, pool: &PoolInput) -> Option<Warning> {
    let replay = pool.outages.as_ref()?.replay.as_ref()?;
    let first = replay.rows().next()?.down;
    let last = replay.rows().map(|row| row.up).max()?;
    let (warning_kind, problem) = match replay.rows().any(|row| row.down < sim_input.horizon && row.up >= 0) {
        false => (WarningKind::RowsOutsideRun, "none falls in the window"),
        // A few rows are a what-if, and many a record with an end.
        true if replay.rows().count() >= 20
            && last.min(sim_input.horizon) - first.max(0) < sim_input.horizon / 4 * 3 =>
        {
            (
                WarningKind::TraceEndsEarly,
                "they cover under three quarters of the window, and the calm rest flatters the price",
            )
        }
        true => return None,
    };
    let remedy = "Check `run.start` and `run.horizon`; plain numbers are seconds from the window's opening.";
    Some(Warning::new(
        warning_kind,
        format!("Of the recorded outages of {}, {problem}. {remedy}", listed([&pool.name])),
    ))
}

/// What the replications show.
pub(super) fn of_results(
    sim_input: &SimInput,
    ledgers: &[Ledger],
    figures: &Figures,
    is_growing: &[bool],
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mean = |figure: Option<Estimate>| figure.map_or(0.0, |estimate| estimate.mean);
    let mut growing = Vec::new();
    let mut thin = Vec::new();
    let mut unclear = Vec::new();
    for (index, (name, got)) in figures.tenants.iter().enumerate() {
        unclear.extend(
            got.targets.iter().filter(|(_, target)| !target.is_clear).map(|(figure, _)| format!("{name}.{figure}")),
        );
        let Some(jobs) = &got.jobs else { continue };
        let counts = || ledgers.iter().map(|ledger| ledger.tenants.at(index));
        if is_growing[index] {
            growing.push(name);
        }
        let waits_per_run = counts().map(|used| used.jobs.with_a_wait() as f64).sum::<f64>() / ledgers.len() as f64;
        let is_thin = |percentile: Percentile, wait_s: Option<Estimate>| {
            let waits = waits_per_run * runs_per_percentile(percentile, waits_per_run, ledgers.len()) as f64;
            waits < 0.6 * percentile.one_in() && mean(wait_s) > 0.0
        };
        if is_thin(Percentile::P99, jobs.p99_wait_s) {
            thin.push(name);
        }
        for &percentile in &sim_input.wait_percentiles {
            if is_thin(percentile, jobs.wait_percentiles[&percentile.to_string()].wait_s) {
                let message = format!(
                    "Too few jobs of `{name}` start for a {percentile} wait, which is just the longest of those few. Run more replications, or lengthen `run.horizon`."
                );
                warnings.push(Warning::new(WarningKind::FewJobs, message));
            }
        }
        let too_large = counts().map(|used| used.jobs.too_large as f64).sum::<f64>() / ledgers.len() as f64;
        if too_large > 0.0 {
            let message = format!(
                "About {} jobs of `{name}` a run are larger than any pool, any profile on sale or its quota, and count as refused.",
                grouped(too_large.ceil())
            );
            warnings.push(Warning::new(WarningKind::NeverFits, message));
        }
    }
    warnings.extend(tokens::of_results(figures).into_iter().chain(tokens::growing_backlog(sim_input, ledgers)));
    if !growing.is_empty() {
        let message = format!(
            "The queue keeps growing for {}, so waits would be longer in any later window. The fleet is too small for the demand, or else `quota_cards` is; try `cardhour size`.",
            listed(growing)
        );
        warnings.insert(0, Warning::new(WarningKind::GrowingQueue, message));
    }
    if !unclear.is_empty() {
        let message = format!(
            "Simulation noise could put {} on either side of the target. Raise --replications to settle it.",
            listed(unclear)
        );
        warnings.push(Warning::new(WarningKind::TargetUnclear, message));
    }
    if !thin.is_empty() {
        let message = format!(
            "Too few jobs of {} start for a 99th percentile of wait, which is just the longest of those few. Raise --replications, or lengthen `run.horizon`.",
            listed(thin)
        );
        warnings.push(Warning::new(WarningKind::FewJobs, message));
    }
    let differs = |ledger: &Ledger| Ledger { stress_run: None, ..ledger.clone() } != ledgers[0];
    if ledgers.len() < REPLICATIONS_FOR_TAILS && ledgers.iter().any(differs) {
        let message = format!(
            "{} runs are too few for a range or for the chance of a loss. Set --replications to 20 at least, and to 100 before you quote them.",
            ledgers.len()
        );
        warnings.push(Warning::new(WarningKind::FewReplications, message));
    }
    warnings
}

/// Says why each undefined figure is so.
pub(super) fn of_undefined(scenario: &Scenario, figures: &Figures) -> Vec<Warning> {
    let unpriced: Vec<&String> = scenario
        .file
        .pools
        .iter()
        .filter(|(_, pool)| pool.price_per_card_hour.is_none() && !scenario.file.sells_only_tokens())
        .map(|(name, _)| name)
        .collect();
    let mut by_reason: IndexMap<&str, Vec<String>> = IndexMap::new();
    each_figure(&serde_json::json!(figures), &|value| value.is_null(), &mut |path, _| {
        let pool = path.get(1).filter(|_| path[0] == "pools").and_then(|&name| figures.pools.get(name));
        let is_of_empty_pool = pool.and_then(|pool| pool.totals.capacity.owned).is_some_and(|owned| owned.mean == 0.0);
        let reason = match path.last().copied().unwrap_or_default() {
            "targets_met" | "list_price_per_hour" => return,
            _ if is_of_empty_pool => return,
            "irr" if !scenario.buys_all_it_uses() => return,
            _ if path.get(2) == Some(&"tokens") => "no request came, or none was served and paid for",
            key if NEED_A_PRICE.contains(&key) && !unpriced.is_empty() => return,
            "list_scale" | "zero_npv_scale" | "break_even_scale" => "nothing was earned at list prices",
            "pays_if_retains_share" => "list prices do not cover the energy that work adds",
            "payback_months" => "the hardware never pays back",
            "irr" => {
                "in some runs no rate of return gives an NPV of zero (too little cash comes back, or upfront payments cover the purchase)"
            }
            "deferred_share" | "mean_delay_s" => "no job arrived",
            "list_per_card_hour"
            | "per_billed_card_hour"
            | "opening_price_per_card_hour"
            | "first_year_price_per_card_hour"
            | "break_even_per_hour"
            | "asking_per_hour"
                if figures.fleet.break_even.per_card_hour.is_some() =>
            {
                "nothing there was sold at list prices"
            }
            "fragmentation" if !path.contains(&"refused_share_by_cause") => "nothing was ever free",
            "mean_wait_s" | "p99_wait_s" | "wait_s" => "no job started",
            "p50_time_to_first_token_s" | "p99_time_to_first_token_s" => "no request was served",
            "served_share" | "availability" | "worst_month_availability" | "breach_share" => {
                "no request came that could have been served"
            }
            "per_useful_card_hour" => "no useful work was done",
            _ if path.contains(&"refused_share") || path.contains(&"refused_share_by_cause") => "no job arrived",
            _ => "nothing was sold",
        };
        by_reason.entry(reason).or_default().push(path.join("."));
    });
    let undefined = by_reason.into_iter().map(|(reason, paths)| {
        Warning::new(WarningKind::Undefined, format!("Undefined, because {reason}: {}.", listed(paths)))
    });
    let unpriced = (!unpriced.is_empty()).then(|| {
        let message = format!(
            "There is no `price_per_card_hour` for {}, so revenue and profit cannot be worked out.",
            listed(unpriced)
        );
        Warning::new(WarningKind::NoListPrice, message)
    });
    undefined.chain(unpriced).collect()
}
