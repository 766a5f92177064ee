//! One run: the price, the service that it buys, and how it builds up.

use super::{Screen, actual, mean, plural, row, served};
use crate::analysis::bill::Reviewed;
use crate::analysis::figures::{Causes, TenantFigures};
use crate::analysis::{Estimate, RunResult, WarningKind};
use crate::report::deal::{self, ListPrice};
use crate::report::format::{UNDEFINED, figure, label, money, money_part, number, percent, seconds};
use crate::report::promises;
use crate::text::in_words;

const BAR_WIDTH: f64 = 40.0;
/// More would not fit a screen. The JSON and the report have them all.
const MAX_ROWS: usize = 24;

pub(crate) fn run(&Reviewed { result, actual }: &Reviewed<'_>) -> String {
    let mut screen = Screen::default();
    screen.line(&title(result));
    screen.gap();
    headline(&mut screen, result);
    waterfall(&mut screen, result);
    price_lists(&mut screen, result);
    tenants(&mut screen, result);
    deals_and_promises(&mut screen, result);
    served::sections(&mut screen, result);
    if let Some(variance) = actual {
        actual::variance(&mut screen, variance, &result.scenario.business.currency);
    }
    screen.close(&result.inputs, &result.warnings);
    screen.0
}

pub(super) fn title(result: &RunResult) -> String {
    let (file, run) = (&result.scenario, &result.scenario.run);
    let cards: f64 =
        file.pools.values().map(|pool| f64::from(pool.nodes + pool.spare_nodes) * f64::from(pool.cards_per_node)).sum();
    let name = file.name.as_deref().unwrap_or_default();
    format!("{name}: {}, {} of {}", plural(cards, "card"), plural(run.replications, "run"), run.horizon)
}

pub(super) fn headline(screen: &mut Screen, result: &RunResult) {
    let (fleet, business) = (&result.figures.fleet, &result.scenario.business);
    let cash = |value: f64| money(&business.currency, value);
    if let Some(price) = ListPrice::of(result) {
        let [mean, p05, p95] = [price.figure.mean, price.figure.p05, price.figure.p95].map(|it| price.show(it));
        let lead = match price.is_scale {
            _ if price.figure.p95 == 0.0 && fleet.cost.total.is_some_and(|cost| cost.mean > 0.0) => {
                "none is needed, since existing contracts cover the cost".to_owned()
            }
            true => format!("{mean} of today's, in all pools, covers cost after discounts: {}", price.by_pool()),
            false => format!("{mean} a card-hour covers cost after discounts"),
        };
        let range = format!("; {p05} to {p95} in nine runs of ten, so {p95} covers it in 95% of runs");
        screen.labelled("List price", &(lead + if p05 == p95 { "" } else { &range }));
    }
    match fleet.break_even.per_card_hour {
        Some(it) if it.p05 == it.p95 && it.low == it.high => {
            screen.labelled("Break-even", &format!("{} a card-hour, in every run", cash(it.mean)))
        }
        Some(it) => screen.labelled(
            "Break-even",
            &format!(
                "{} a card-hour; {} to {} in nine runs of ten (simulation noise ±{})",
                cash(it.mean),
                cash(it.p05),
                cash(it.p95),
                percent((it.high - it.mean) / it.mean.max(f64::MIN_POSITIVE))
            ),
        ),
        None => screen.labelled("Break-even", "none, since nothing was sold"),
    }
    served::headline(screen, result);
    screen.labelled("Service", &service(result));
    if let (Some(asking), Some(subsidized)) =
        (fleet.break_even.asking_per_card_hour, fleet.break_even.after_subsidy_per_card_hour)
    {
        let adjustments = Some(business.adjustments()).filter(|all| !all.is_empty());
        let subsidy = adjustments.map(|all| format!("{} after {}", cash(subsidized.mean), in_words(all)));
        let margin = (business.target_margin.0 > 0.0)
            .then(|| format!("{} with a margin of {}", cash(asking.mean), business.target_margin));
        let prices: Vec<String> = subsidy.into_iter().chain(margin).collect();
        if !prices.is_empty() {
            let basis = if result.scenario.has_terms() { ", as paid on average after discounts" } else { "" };
            let noise = (asking.high > asking.low && asking.mean > 0.0)
                .then(|| format!(" (simulation noise ±{})", percent(asking.half_width() / asking.mean)));
            screen.labelled("Price to ask", &(prices.join("; ") + basis + &noise.unwrap_or_default()));
        }
    }
    let cost = mean("cost.total", &business.currency, fleet.cost.total);
    let (Some(profit), Some(loss)) = (fleet.profit, fleet.loss_probability) else {
        return screen.labelled("Cost", &format!("{cost} in the window"));
    };
    let runs = f64::from(result.scenario.run.replications);
    let risk = match loss.mean {
        0.0 if runs > 3.0 => format!("chance of a loss below {}", percent(3.0 / runs)),
        0.0 => "no run made a loss".to_owned(),
        share => format!("a loss in {} of runs", percent(share)),
    };
    let outcome = if profit.mean < 0.0 { "loss" } else { "profit" };
    let subsidy = if business.subsidy_per_month.0 > 0.0 { " before the subsidy" } else { "" };
    screen.labelled(
        if result.scenario.has_terms() { "As billed" } else { "At list" },
        &format!(
            "{outcome} of {}{subsidy} on a cost of {cost}; {risk}{}",
            cash(profit.mean.abs()),
            deal::surplus(result)
        ),
    );
}

/// Whether the targets were met, in a few words.
pub(super) fn service(result: &RunResult) -> String {
    let targets =
        || result.figures.tenants.iter().flat_map(|(name, tenant)| tenant.targets.iter().map(move |it| (name, it)));
    let missed = targets()
        .filter(|(_, (_, target))| !target.met)
        .map(|(name, (key, _))| label(&format!("tenants.{name}.{key}")));
    let missed: Vec<String> = missed.take(MAX_ROWS).collect();
    let verdict = match (result.targets_met, targets().count()) {
        _ if result.has_no_demand() => "NO WORK ARRIVED in the window; see the warnings below".to_owned(),
        (None, _) => "no target is set, so nothing says that this price buys enough".to_owned(),
        (Some(true), 1) => "the target is met".to_owned(),
        (Some(true), count) => format!("all {count} targets are met"),
        (Some(false), _) => format!("TARGET MISSED: {}", in_words(missed)),
    };
    let is_overloaded = result.warnings.iter().any(|warning| warning.kind == WarningKind::GrowingQueue);
    if is_overloaded { format!("OVERLOADED, with a queue that keeps growing; {verdict}") } else { verdict }
}

/// One for each of `parts`, starting where the one before it ended.
pub(super) fn bars(parts: &[f64], total: f64) -> Vec<String> {
    let cells = |price: f64| (price / total * BAR_WIDTH).round() as usize;
    let bars = parts.iter().scan(0.0, |reached, &part| {
        let from = cells(std::mem::replace(reached, *reached + part));
        let width = cells(*reached) - from;
        Some(" ".repeat(from) + &if width == 0 && part > 0.0 { "▏".to_owned() } else { "█".repeat(width) })
    });
    bars.collect()
}

fn waterfall(screen: &mut Screen, result: &RunResult) {
    let (fleet, currency) = (&result.figures.fleet, &result.scenario.business.currency);
    let (parts, capacity) = (&fleet.break_even.parts, &fleet.capacity);
    let value = |estimate: Option<Estimate>| estimate.map_or(0.0, |it| it.mean);
    let (Some(total), owned) = (fleet.break_even.per_card_hour, value(capacity.owned)) else { return };
    let steps = [
        ("If fully used", parts.base, capacity.allocated, "allocated"),
        ("+ spares", parts.spare, capacity.spare, "spare"),
        ("+ downtime", parts.down, capacity.down, "down"),
        ("+ fragmentation", parts.stranded, capacity.stranded, "stranded"),
        ("+ idleness", parts.idle, capacity.idle, "idle"),
    ];
    let bars = bars(&steps.map(|it| value(it.1)), total.mean);
    let mut rows = vec![row!["How it builds up", "", "(shares of cost, not savings)", "Owned", "card-hours"]];
    for ((name, part, bucket, bucket_name), bar) in steps.into_iter().zip(bars) {
        let price = money_part(currency, value(part), total.mean);
        rows.push(row![format!("  {name}"), price, bar, percent(value(bucket) / owned), bucket_name]);
    }
    screen.gap();
    screen.table("lrlrl", rows);
    let share = |estimate: Option<Estimate>| estimate.map_or(UNDEFINED.to_owned(), |it| percent(it.mean));
    let useful = percent(value(capacity.useful) / value(capacity.allocated));
    screen.gap();
    screen.labelled(
        "Utilization",
        &format!(
            "{} of compute and {} of memory; {useful} of what was sold did useful work",
            share(fleet.utilization),
            share(fleet.memory_utilization)
        ),
    );
}

fn price_lists(screen: &mut Screen, result: &RunResult) {
    let currency = &result.scenario.business.currency;
    let cash = |estimate: Option<Estimate>| mean("cost.total", currency, estimate);
    for (name, pool) in result.figures.pools.iter().take(MAX_ROWS / 4) {
        screen.gap();
        if result.figures.pools.len() > 1 {
            let (price, used) =
                (cash(pool.totals.break_even.per_card_hour), mean("utilization", currency, pool.totals.utilization));
            screen.line(&format!("Pool {name}: breaks even at {price} a card-hour, with {used} allocated"));
        }
        let prices: Vec<_> = pool.price_list.iter().collect();
        let has_asking = prices.iter().any(|(_, price)| price.asking_per_hour != price.break_even_per_hour);
        let per_line = if prices.iter().any(|(profile, _)| profile.len() > 9) { 5 } else { 8 };
        for prices in prices.chunks(per_line).take(3) {
            let line = |name: &str, cell: &dyn Fn(usize) -> String| {
                [row![name], (0..prices.len()).map(cell).collect()].concat()
            };
            let mut rows = vec![
                line("Price an hour", &|index| prices[index].0.clone()),
                line("  to cover cost", &|index| cash(prices[index].1.break_even_per_hour)),
            ];
            rows.extend(has_asking.then(|| line("  to ask", &|index| cash(prices[index].1.asking_per_hour))));
            let list = |index: usize| money(currency, prices[index].1.list_price_per_hour.unwrap_or_default());
            rows.extend(prices[0].1.list_price_per_hour.map(|_| line("  list", &list)));
            screen.table("lr", rows);
        }
    }
    let break_even = &result.figures.fleet.break_even;
    let is_oversold =
        result.scenario.pools.values().any(|pool| pool.oversubscription.is_some_and(|ratio| ratio.0 > 1.0));
    if is_oversold {
        screen.line("  Oversubscribed compute is billed in full, and counts in the ledger as the room that it takes.");
    } else if !result.scenario.has_terms() && cash(break_even.per_billed_card_hour) != cash(break_even.per_card_hour) {
        screen.line(
            "  A slice pays for the larger of its compute and memory, so a whole card lists below the break-even.",
        );
    }
    more(screen, result.figures.pools.len().saturating_sub(MAX_ROWS / 4), "more pool");
}

pub(super) fn tenants(screen: &mut Screen, result: &RunResult) {
    let header = row![
        "Tenant",
        "Card-hours",
        "Jobs",
        "Refused",
        "Mean wait",
        "p99 wait",
        "Available",
        "Served",
        "Held up by",
        "Target"
    ];
    let rows = result.figures.tenants.iter().take(MAX_ROWS).map(|(name, tenant)| {
        let shown = |estimate: Option<Option<Estimate>>, format: fn(f64) -> String| {
            estimate.map(|it| it.map_or(UNDEFINED.to_owned(), |it| format(it.mean))).unwrap_or_default()
        };
        let (jobs, service) = (tenant.jobs.as_ref(), tenant.service.as_ref());
        let missed = tenant.targets.iter().find(|(_, target)| !target.met);
        let target = match missed {
            Some((_, target)) if target.is_missed_by_growth => "MISSED: queue grows".to_owned(),
            Some((key, target)) => format!("MISSED {}", figure(&format!("tenants.{name}.{key}"), "", target.limit)),
            None => tenant.targets_met.map_or("none", |_| "met").to_owned(),
        };
        row![
            format!("  {}", crate::text::shortened(name, 24)),
            shown(Some(tenant.allocated), number),
            shown(jobs.map(|it| it.arrived), number),
            shown(jobs.map(|it| it.refused_share), percent),
            shown(jobs.filter(|_| tenant.targets.contains_key("mean_wait_s")).map(|it| it.mean_wait_s), seconds),
            shown(jobs.map(|it| it.p99_wait_s), seconds),
            shown(service.map(|it| it.availability), percent),
            shown(service.map(|it| it.served_share), percent),
            main_cause(tenant),
            target,
        ]
    });
    screen.gap();
    screen.table("lrrrrrrrll", [header].into_iter().chain(rows));
    more(screen, result.figures.tenants.len().saturating_sub(MAX_ROWS), "more tenant");
}

fn deals_and_promises(screen: &mut Screen, result: &RunResult) {
    fn table<const N: usize>(screen: &mut Screen, columns: [&str; N], rows: Vec<[String; N]>) {
        let rows =
            rows.into_iter().take(MAX_ROWS).map(|row| [row![format!("  {}", row[0])], row[1..].to_vec()].concat());
        screen.gap();
        screen.table("lr", [columns.map(String::from).to_vec()].into_iter().chain(rows));
    }
    let kept = promises::tenant_rows(result);
    if !kept.is_empty() {
        table(screen, promises::TENANT_COLUMNS, kept);
    }
    if result.scenario.has_terms() || !result.assumed_behaviour.is_empty() {
        table(screen, deal::TENANT_COLUMNS, deal::tenant_rows(result));
    }
    if result.scenario.has_terms() {
        table(screen, deal::TARIFF_COLUMNS, deal::tariff_rows(result));
    }
    for (index, (label, text)) in promises::findings(result).into_iter().chain(deal::findings(result)).enumerate() {
        if index == 0 {
            screen.gap();
        }
        screen.labelled(label, &text);
    }
}

/// The commonest cause of its waiting or, if it never waits, of its refusals.
fn main_cause(tenant: &TenantFigures) -> String {
    let largest = |causes: &Causes| {
        let named = [
            ("quota", causes.quota),
            ("capacity", causes.capacity),
            ("fragmentation", causes.fragmentation),
            ("other jobs", causes.behind),
        ];
        let named = named
            .into_iter()
            .filter_map(|(name, estimate)| Some((name, estimate?.mean)))
            .filter(|(_, mean)| *mean > 0.0);
        named.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, _)| name.to_owned())
    };
    largest(&tenant.waiting_hours)
        .or_else(|| largest(&tenant.jobs.as_ref()?.refused_share_by_cause))
        .unwrap_or_default()
}

pub(super) fn more(screen: &mut Screen, count: usize, noun: &str) {
    if count > 0 {
        screen.line(&format!("  and {}, which --out and --json give", plural(count as f64, noun)));
    }
}
