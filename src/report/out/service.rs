//! The service that a price buys: the answer at the top of a page, and each tenant against its targets.

use maud::{Markup, html};

use super::page::{self, Table, Tone, counted, interval, name, shown, spread};
use crate::analysis::figures::{Target, TenantFigures};
use crate::analysis::{Estimate, RunResult};
use crate::report::deal::ListPrice;
use crate::report::format::{figure, label, money, percent};
use crate::text::in_words;

/// The most misses that the top of a page names.
const MISSES_NAMED: usize = 3;

/// One target of one tenant, with what the tenant got.
struct Promise<'a> {
    tenant: &'a str,
    key: &'static str,
    target: Target,
    got: Option<Estimate>,
}

impl Promise<'_> {
    fn path(&self) -> String {
        format!("tenants..{}", self.key)
    }

    fn show(&self, value: f64) -> String {
        figure(&self.path(), "", value)
    }

    fn is_floor(&self) -> bool {
        matches!(self.key, "availability" | "served_share" | "delivered_share")
    }

    fn limit(&self) -> String {
        format!("{} {}", if self.is_floor() { "at least" } else { "at most" }, self.show(self.target.limit))
    }

    /// A miss must not read the same as its limit.
    fn got(&self) -> String {
        match shown(self.got, |value| self.show(value)) {
            got if self.target.met || got != self.show(self.target.limit) => got,
            got => format!("just {} {got}", if self.is_floor() { "under" } else { "over" }),
        }
    }
}

fn promises(result: &RunResult) -> Vec<Promise<'_>> {
    let tenants = result.figures.tenants.iter();
    let promises = tenants.flat_map(|(tenant, figures)| {
        figures.targets.iter().map(move |(&key, &target)| Promise { tenant, key, target, got: got(figures, key) })
    });
    promises.collect()
}

fn got(tenant: &TenantFigures, key: &str) -> Option<Estimate> {
    match key {
        "refused_share" => tenant.jobs.as_ref()?.refused_share,
        "mean_wait_s" => tenant.jobs.as_ref()?.mean_wait_s,
        "p99_wait_s" => tenant.jobs.as_ref()?.p99_wait_s,
        "availability" => tenant.service.as_ref()?.availability,
        "served_share" => tenant.service.as_ref()?.served_share,
        "delivered_share" => tenant.delivery.delivered_share,
        _ => None,
    }
}

/// In a few words, for a tile or a cell.
pub(super) fn verdict(result: &RunResult) -> (&'static str, Tone) {
    match result.targets_met {
        _ if result.has_no_demand() => ("No work arrived", Tone::Bad),
        Some(false) => ("Targets missed", Tone::Bad),
        _ if !result.is_adequate() => ("Queue grows", Tone::Bad),
        Some(true) => ("Targets met", Tone::Good),
        None => ("No targets set", Tone::Plain),
    }
}

/// The break-even and the service, side by side, under any reason not to trust them.
pub(super) fn headline(result: &RunResult) -> Markup {
    html!((alarm(result)) div.tiles { (price_tile(result)) (asking_tile(result)) (service_tile(result)) })
}

pub(super) fn alarm(result: &RunResult) -> Markup {
    page::alarms(&result.warnings)
}

pub(super) fn price_tile(result: &RunResult) -> Markup {
    let show = |value| money(&result.scenario.business.currency, value);
    if let Some(price) = ListPrice::of(result) {
        let (figure, show) = (Some(price.figure), |value| price.show(value));
        let lines = price.is_scale.then(|| price.by_pool()).into_iter().chain([
            format!("95% interval: {} (simulation noise)", interval(figure, show)),
            format!("Nine runs in ten: {} (p05 to p95)", spread(figure, show)),
        ]);
        let name = if price.is_scale {
            "Share of today's list prices that covers cost"
        } else {
            "List price that covers cost"
        };
        return page::tile(name, &shown(figure, show), Tone::Plain, &lines.collect::<Vec<_>>());
    }
    let price = result.figures.fleet.break_even.per_card_hour;
    let lines = match price {
        None => vec!["Nothing was sold, so no price covers the cost.".to_owned()],
        Some(_) => vec![
            format!("95% interval: {} (simulation noise)", interval(price, show)),
            format!("Nine runs in ten: {} (p05 to p95)", spread(price, show)),
        ],
    };
    page::tile("Break-even per allocated card-hour", &shown(price, show), Tone::Plain, &lines)
}

/// Empty, unless a subsidy, a balance or a margin sets it apart from the break-even.
pub(super) fn asking_tile(result: &RunResult) -> Markup {
    let (business, price) = (&result.scenario.business, result.figures.fleet.break_even.asking_per_card_hour);
    let show = |value| money(&business.currency, value);
    let lines = [
        format!("Per allocated card-hour, with {}.", in_words(business.asking_reasons())),
        format!("95% interval: {} (simulation noise)", interval(price, show)),
    ];
    html!(@if price.and(business.asking_path()).is_some() { (page::tile("Price to ask", &shown(price, show), Tone::Plain, &lines)) })
}

pub(super) fn service_tile(result: &RunResult) -> Markup {
    let promises = promises(result);
    let missed: Vec<_> = promises.iter().filter(|it| !it.target.met).collect();
    let miss = |it: &&Promise<'_>| {
        let doubt = if it.target.is_clear { "" } else { ", which is within noise" };
        format!("{} ({}): {}; the target is {}{doubt}.", label(&it.path()), name(it.tenant), it.got(), it.limit())
    };
    let mut lines: Vec<String> = missed.iter().take(MISSES_NAMED).map(miss).collect();
    if missed.len() > MISSES_NAMED {
        lines.push(format!("And {} more, of {}.", missed.len() - MISSES_NAMED, promises.len()));
    } else if missed.is_empty() && !result.has_no_demand() {
        let unclear = promises.iter().filter(|it| !it.target.is_clear).count();
        lines.extend(match (promises.len(), unclear) {
            (0, _) => None,
            (all, 0) => Some(format!("{all} of {} met, in the mean over runs.", counted(all as f64, "target"))),
            (all, _) => Some(format!("{all} of {} met, {unclear} only within noise.", counted(all as f64, "target"))),
        });
        lines.extend(worst_service(result));
    }
    let (verdict, tone) = verdict(result);
    page::tile("The service that it buys", verdict, tone, &lines)
}

/// A tenant with no target can still be badly served.
fn worst_service(result: &RunResult) -> Vec<String> {
    let all = |key: &'static str| {
        result.figures.tenants.iter().filter_map(move |(tenant, it)| Some((name(tenant), got(it, key)?.mean)))
    };
    let refused = all("refused_share").max_by(|a, b| a.1.total_cmp(&b.1)).map(|(tenant, share)| match share {
        0.0 => "No job was refused.".to_owned(),
        _ => format!("Highest share of jobs refused: {} ({tenant}).", percent(share)),
    });
    let available = all("availability").min_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, share)| *share < 1.0);
    let available = available.map(|(tenant, share)| format!("Lowest availability: {} ({tenant}).", percent(share)));
    refused.into_iter().chain(available).collect()
}

/// Every target, the missed ones first.
pub(super) fn targets(result: &RunResult) -> Table {
    let mut table = Table::new(2, ["Tenant", "Measure", "Target", "Got", "95% interval", "Verdict"]);
    let mut promises = promises(result);
    promises.sort_by_key(|it| it.target.met);
    for it in promises {
        let (verdict, tone) = if it.target.met { ("Met", Tone::Good) } else { ("Missed", Tone::Bad) };
        let verdict = format!("{verdict}{}", if it.target.is_clear { "" } else { ", within noise" });
        let noise = interval(it.got, |value| it.show(value));
        table.toned_row(tone, [name(it.tenant), label(&it.path()), it.limit(), it.got(), noise, verdict]);
    }
    table
}
