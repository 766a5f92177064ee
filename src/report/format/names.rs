//! The name and the unit of each figure, by its dotted path.

use super::{money, number, percent, seconds};
use crate::analysis::RunResult;
use crate::text::printable;

/// The value at a dotted path of a result, in that figure's unit.
pub(crate) fn figure(path: &str, currency: &str, value: f64) -> String {
    match unit(path) {
        Unit::Money => money(currency, value),
        Unit::Share => percent(value),
        Unit::Seconds => seconds(value),
        Unit::Flag if value == 1.0 => "yes".to_owned(),
        Unit::Flag if value == 0.0 => "no".to_owned(),
        Unit::Number | Unit::Flag => number(value),
    }
}

/// What a figure is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Money,
    Share,
    Seconds,
    Number,
    /// 1 for true, and 0 for false.
    Flag,
}

const MONEY: [&str; 10] = [
    "credits",
    "revenue",
    "profit",
    "subsidy",
    "discounts",
    "cost",
    "margin",
    "unused_commitment",
    "worst_month_profit",
    "lifetime.npv",
];

pub(crate) fn unit(path: &str) -> Unit {
    match Name::of(path).map_or("", |name| name.key) {
        _ if RunResult::is_flag(path) => Unit::Flag,
        _ if RunResult::is_share(path) => Unit::Share,
        key if key.ends_with("_s") => Unit::Seconds,
        key if key.starts_with("cost.") || key.starts_with("support.") || key.starts_with("break_even.parts.") => {
            Unit::Money
        }
        key if key.contains("per_million") || key.starts_with("tokens.break_even.parts.") => Unit::Money,
        key if key.ends_with("_hour") || MONEY.contains(&key) => Unit::Money,
        _ => Unit::Number,
    }
}

/// A dotted path in plain words, such as `Jobs refused (research)`. One that is not known stays as it is.
pub(crate) fn label(path: &str) -> String {
    let Some(Name { words, owner, statistic, .. }) = Name::of(path) else { return printable(path) };
    let owner = owner.replace(".price_list.", ", ").replace(".tokens.callers.", ", ");
    let owner = owner.strip_suffix(".tokens").unwrap_or(&owner);
    let notes: Vec<&str> = [owner, statistic].into_iter().filter(|note| !note.is_empty()).collect();
    if notes.is_empty() { words.to_owned() } else { printable(&format!("{words} ({})", notes.join(", "))) }
}

struct Name<'a> {
    key: &'static str,
    words: &'static str,
    /// The pool or tenant, if it is one's.
    owner: &'a str,
    statistic: &'static str,
}

impl<'a> Name<'a> {
    /// Reads from the end, since the name of a pool or a tenant may hold dots.
    fn of(path: &'a str) -> Option<Self> {
        let stripped = STATISTICS.iter().find_map(|&(end, words)| Some((path.strip_suffix(end)?, words)));
        let (path, statistic) = stripped.unwrap_or((path, ""));
        let of_tenant = path.strip_prefix("tenants.");
        let owned = of_tenant.or(path.strip_prefix("pools.")).or(path.strip_prefix("tariffs."));
        let known = if of_tenant.is_some() { OF_TENANTS } else { OF_POOLS };
        known.iter().find_map(|&(key, words)| {
            let owner = match owned {
                Some(rest) => rest.strip_suffix(key)?.strip_suffix('.')?,
                None => (path == key).then_some("")?,
            };
            Some(Self { key, words, owner, statistic })
        })
    }
}

const STATISTICS: [(&str, &str); 5] = [
    (".mean", ""),
    (".low", "low end of its interval"),
    (".high", "high end of its interval"),
    (".p05", "5th percentile of runs"),
    (".p95", "95th percentile of runs"),
];

const OF_POOLS: &[(&str, &str)] = &[
    ("targets_met", "Targets met"),
    ("break_even.per_card_hour", "Break-even per card-hour"),
    ("break_even.per_useful_card_hour", "Break-even per useful card-hour"),
    ("break_even.per_billed_card_hour", "Break-even per billed card-hour"),
    ("break_even.after_subsidy_per_card_hour", "Break-even after subsidy"),
    ("break_even.asking_per_card_hour", "Asking price per card-hour"),
    ("break_even.list_scale", "Factor on list prices that covers cost"),
    ("break_even.list_per_card_hour", "List price that covers cost"),
    ("break_even.equilibrium_scale", "Factor on list prices that covers cost once demand answers"),
    ("break_even.parts.base", "Cost per card-hour if fully used"),
    ("break_even.parts.spare", "Break-even's part for spares"),
    ("break_even.parts.down", "Break-even's part for downtime"),
    ("break_even.parts.stranded", "Break-even's part for stranded cards"),
    ("break_even.parts.idle", "Break-even's part for idle cards"),
    ("capacity.owned", "Card-hours owned"),
    ("capacity.allocated", "Card-hours allocated"),
    ("capacity.useful", "Useful card-hours"),
    ("capacity.stranded", "Card-hours stranded"),
    ("capacity.idle", "Card-hours idle"),
    ("capacity.spare", "Card-hours spare"),
    ("capacity.down", "Card-hours down"),
    ("capacity.reserved_unused", "Card-hours reserved and unused"),
    ("memory.allocated", "Card-hours of memory allocated"),
    ("memory.stranded", "Card-hours of memory stranded"),
    ("memory.idle", "Card-hours of memory idle"),
    ("utilization", "Utilization"),
    ("memory_utilization", "Memory utilization"),
    ("fragmentation", "Fragmentation"),
    ("cost.total", "Total cost"),
    ("cost.capital", "Capital cost"),
    ("cost.energy", "Energy cost"),
    ("cost.space", "Space cost"),
    ("cost.support", "Support cost"),
    ("cost.rent", "Rent"),
    ("cost.overhead", "Overhead"),
    ("revenue", "Revenue"),
    ("profit", "Profit"),
    ("loss_probability", "Chance of a loss"),
    ("subsidy", "Subsidy"),
    ("nodes", "Nodes owned"),
    ("node_failures", "Node failures"),
    ("outages.incidents", "Incidents"),
    ("outages.customers_per_incident", "Customers hit by an incident"),
    ("outages.work_per_incident", "Jobs and replicas hit by an incident"),
    ("outages.most_customers_hit", "Customers hit by the worst incident"),
    ("outages.interruptions", "Interruptions by outages"),
    ("outages.migrations", "Live migrations"),
    ("p99_down_share", "99th percentile of nodes down"),
    ("support.upkeep", "Cost of upkeep"),
    ("support.on_call", "Cost of on-call"),
    ("support.monitoring", "Cost of monitoring"),
    ("support.incidents", "Cost of incidents"),
    ("support.tickets", "Cost of tickets"),
    ("support.catalog", "Cost of the catalog"),
    ("tickets", "Tickets"),
    ("credits", "SLA credits"),
    ("demand_factor", "Demand over its forecast"),
    ("compute_share", "Share of a card's compute"),
    ("memory_share", "Share of a card's memory"),
    ("list_price_per_hour", "List price per hour"),
    ("break_even_per_hour", "Break-even per hour"),
    ("asking_per_hour", "Asking price per hour"),
    ("slice_hours", "Slice-hours sold"),
    ("card_hours", "Card-hours sold"),
    ("discounts", "Discounts"),
    ("pays_if_retains_share", "Volume that discounts must retain"),
    ("worst_month_profit", "Profit in the worst month"),
    ("losing_month_share", "Months with a loss"),
    ("lifetime.npv", "Net present value"),
    ("lifetime.irr", "Internal rate of return, nominal"),
    ("lifetime.payback_months", "Months to pay back"),
    ("lifetime.payback_probability", "Chance of paying back"),
    ("lifetime.zero_npv_scale", "Factor on list prices for zero NPV"),
    ("lifetime.first_year_price_per_card_hour", "First-year list price for zero NPV"),
];

const OF_TENANTS: &[(&str, &str)] = &[
    ("targets_met", "Targets met"),
    ("tokens.break_even.per_million_tokens", "Break-even per million tokens"),
    ("tokens.break_even.per_million_output", "Break-even per million output tokens"),
    ("tokens.break_even.list.scale", "Factor on token prices that covers cost"),
    ("tokens.break_even.list.asking_scale", "Factor on token prices to ask"),
    ("tokens.break_even.list.input_per_million", "Input price that covers cost"),
    ("tokens.break_even.list.cached_per_million", "Cached price that covers cost"),
    ("tokens.break_even.list.output_per_million", "Output price that covers cost"),
    ("tokens.break_even.parts.base", "Cost per million tokens if fully used"),
    ("tokens.break_even.parts.spare", "Tokens' part for spares"),
    ("tokens.break_even.parts.down", "Tokens' part for downtime"),
    ("tokens.break_even.parts.stranded", "Tokens' part for stranded cards"),
    ("tokens.break_even.parts.idle", "Tokens' part for idle cards"),
    ("tokens.break_even.parts.starting", "Tokens' part for cold starts"),
    ("tokens.break_even.parts.headroom", "Tokens' part for headroom"),
    ("tokens.break_even.parts.wasted", "Tokens' part for late answers"),
    ("tokens.busy_share", "Replicas' time well used"),
    ("tokens.wasted_share", "Replicas' time on late answers"),
    ("attempts_per_request", "Attempts per request"),
    ("time_per_token_s", "Time per token"),
    ("input_tokens", "Input tokens"),
    ("cached_tokens", "Cached tokens"),
    ("output_tokens", "Output tokens"),
    ("conversations", "Conversations"),
    ("broken_share", "Conversations broken off"),
    ("arrived", "Jobs arrived"),
    ("completed", "Jobs completed"),
    ("gave_up", "Jobs that gave up"),
    ("unfinished", "Jobs unfinished"),
    ("timed_out", "Jobs timed out"),
    ("attempts", "Attempts"),
    ("refused_share", "Jobs refused"),
    ("refused_share_by_cause.quota", "Jobs refused by quota"),
    ("refused_share_by_cause.capacity", "Jobs refused for lack of room"),
    ("refused_share_by_cause.fragmentation", "Jobs refused by fragmentation"),
    ("refused_share_by_cause.behind", "Jobs refused behind another"),
    ("mean_wait_s", "Mean wait"),
    ("p99_wait_s", "99th-percentile wait"),
    ("queue_growth", "Growth of the queue"),
    ("requests", "Requests"),
    ("served_share", "Requests served"),
    ("availability", "Availability"),
    ("allocated", "Card-hours allocated"),
    ("useful", "Useful card-hours"),
    ("goodput", "Goodput"),
    ("revenue", "Revenue"),
    ("interruptions", "Interruptions"),
    ("deferred_share", "Jobs put off"),
    ("mean_delay_s", "Mean time put off"),
    ("cost", "Share of cost"),
    ("margin", "Margin"),
    ("paid_per_card_hour", "Paid per card-hour"),
    ("discounts", "Discounts"),
    ("reserved_cards", "Cards reserved"),
    ("coverage", "Use covered by reservations"),
    ("unused_commitment", "Unused commitment"),
    ("spot_share", "Use bought as spot"),
    ("volume_factor", "Factor on demand"),
    ("customers", "Customers at the close"),
    ("customers_lost", "Customers lost"),
    ("credits", "SLA credits"),
    ("worst_month_availability", "Availability in the worst month"),
    ("breach_share", "Months in breach"),
    ("breach_probability", "Chance of a breach"),
    ("delivered_share", "Performance delivered"),
    ("oversized_share", "Paid for beyond need"),
    ("undersized_share", "Time lost to a small profile"),
    ("waiting_hours.quota", "Hours waiting on quota"),
    ("waiting_hours.capacity", "Hours waiting for room"),
    ("waiting_hours.fragmentation", "Hours waiting on fragmentation"),
    ("waiting_hours.behind", "Hours waiting behind another job"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_gives_its_unit_and_name_whatever_its_owner_is_called() {
        assert_eq!(figure("tenants.cost.total.refused_share", "$", 0.5), "50%");
        assert_eq!(figure("tenants.a.waiting_hours.fragmentation", "$", 0.5), "0.5");
        assert_eq!(figure("profit.p05", "$", -2e3), "-$2,000");
        assert_eq!(label("tenants.v1.2.p99_wait_s"), "99th-percentile wait (v1.2)");
        assert_eq!(label("pools.main.price_list.1g.10gb.asking_per_hour"), "Asking price per hour (main, 1g.10gb)");
        assert_eq!(label("pools.main.slicing"), "pools.main.slicing");
    }
}
