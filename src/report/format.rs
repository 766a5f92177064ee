//! Numbers and the names of figures, as a reader sees them.

use crate::study::RunResult;
use crate::text::{grouped, printable};

/// What stands for a value that is not a number.
pub(crate) const UNDEFINED: &str = "n/a";

/// `$1,234`, `-$3.44` or `$0.421`.
pub(crate) fn money(currency: &str, value: f64) -> String {
    if !value.is_finite() {
        return UNDEFINED.to_owned();
    }
    let digits = match value.abs() {
        size if size >= 999.995 => grouped(size),
        size if size >= 0.9995 || size == 0.0 => format!("{size:.2}"),
        size => significant(size, 3),
    };
    format!("{}{}{digits}", if value < 0.0 { "-" } else { "" }, symbol(currency))
}

/// A part of `whole`, with the same decimals, so that a column of parts adds up at a glance.
pub(crate) fn money_part(currency: &str, value: f64, whole: f64) -> String {
    let places = money("", whole).split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let digits = format!("{:.places$}", value.abs());
    match places == 0 || value < 0.0 || !digits.contains(|digit| ('1'..='9').contains(&digit)) && value != 0.0 {
        true => money(currency, value),
        false => format!("{}{digits}", symbol(currency)),
    }
}

/// What goes before an amount.
pub(crate) fn symbol(currency: &str) -> String {
    let gap = if currency.chars().count() > 1 && currency.ends_with(char::is_alphabetic) { " " } else { "" };
    format!("{}{gap}", printable(currency))
}

/// `68.2%`, `0.034%` or `99.987%`. Only none reads as 0%, and only all as 100%.
pub(crate) fn percent(share: f64) -> String {
    if !share.is_finite() {
        return UNDEFINED.to_owned();
    }
    let size = share.abs() * 100.0;
    let gap = size.min((100.0 - size).abs());
    let digits = match gap {
        // Closer than this, it is the rounding of a sum.
        ..1e-10 => format!("{size:.0}"),
        ..1e-6 if size < 1.0 => return format!("{}0.000001%", if share < 0.0 { ">-" } else { "<" }),
        ..1e-6 if size < 100.0 => return format!("{}99.999999%", if share < 0.0 { "<-" } else { ">" }),
        _ if size >= 999.5 => grouped(size),
        _ if size > 100.0 => trimmed(format!("{size:.*}", decimals(gap, 1).clamp(1, 6))),
        _ => trimmed(format!("{size:.*}", decimals(gap, 2).max(1))),
    };
    format!("{}{digits}%", if share < 0.0 && digits != "0" { "-" } else { "" })
}

/// `45 s`, `12 min`, `3.2 h` or `2.1 d`.
pub(crate) fn seconds(seconds: f64) -> String {
    if !seconds.is_finite() {
        return UNDEFINED.to_owned();
    }
    let (length, unit) = time_unit(seconds);
    let digits = match seconds.abs() / length {
        0.0 => "0".to_owned(),
        size if size >= 9.95 => grouped(size),
        size => trimmed(significant(size, 2)),
    };
    format!("{}{digits} {unit}", if seconds < 0.0 { "-" } else { "" })
}

/// The unit that suits a time of this many seconds, with its length.
pub(crate) fn time_unit(seconds: f64) -> (f64, &'static str) {
    match seconds.abs() {
        ..59.5 => (1.0, "s"),
        ..3570.0 => (60.0, "min"),
        ..172_800.0 => (3600.0, "h"),
        _ => (86_400.0, "d"),
    }
}

/// `12,345`, `45.6` or `0.0123`.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => UNDEFINED.to_owned(),
        size if size >= 99.95 || size == 0.0 => grouped(value),
        size => format!("{}{}", if value < 0.0 { "-" } else { "" }, trimmed(significant(size, 3))),
    }
}

/// The value at a dotted path of a result, in that figure's unit.
pub(crate) fn figure(path: &str, currency: &str, value: f64) -> String {
    match unit(path) {
        Unit::Money => money(currency, value),
        Unit::Share => percent(value),
        Unit::Seconds => seconds(value),
        Unit::Number => number(value),
    }
}

/// What a figure is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Money,
    Share,
    Seconds,
    Number,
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
    ("lifetime.irr", "Internal rate of return"),
    ("lifetime.payback_months", "Months to pay back"),
    ("lifetime.payback_probability", "Chance of paying back"),
    ("lifetime.zero_npv_scale", "Factor on list prices for zero NPV"),
    ("lifetime.first_year_price_per_card_hour", "First-year list price for zero NPV"),
];

const OF_TENANTS: &[(&str, &str)] = &[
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

/// How many decimals show this many significant figures of `size`, which is above zero.
fn decimals(size: f64, figures: i32) -> usize {
    (figures - 1 - libm::log10(size).floor() as i32).max(0) as usize
}

fn significant(size: f64, figures: i32) -> String {
    if size < 1e-7 { format!("{size:.1e}") } else { format!("{size:.*}", decimals(size, figures)) }
}

/// Without the zeros that end its decimals.
fn trimmed(digits: String) -> String {
    match digits.contains('.') && !digits.contains('e') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_keeps_the_digits_that_matter() {
        let shown = [1_234_567.8, 999.999, -3.444, 0.42126, 0.001_234, -0.0].map(|value| money("$", value));
        assert_eq!(shown, ["$1,234,568", "$1,000", "-$3.44", "$0.421", "$0.00123", "$0.00"]);
        assert_eq!(money("CHF", 2.0), "CHF 2.00");
        assert_eq!([0.0427, 0.0, 0.001].map(|part| money_part("$", part, 3.11)), ["$0.04", "$0.00", "$0.00100"]);
    }

    #[test]
    fn only_none_is_zero_percent_and_only_all_a_hundred() {
        let shown = [0.0, 1e-11, 0.000_34, 0.07, 0.6823, 0.999, 0.999_87, 1.0 - 1e-10, 1.0, 1.5, -0.021].map(percent);
        let expected =
            ["0%", "<0.000001%", "0.034%", "7%", "68.2%", "99.9%", "99.987%", ">99.999999%", "100%", "150%", "-2.1%"];
        assert_eq!(shown, expected);
    }

    #[test]
    fn times_take_the_unit_that_suits_them() {
        let shown = [0.0, 0.034, 45.0, 59.9, 720.0, 11_520.0, 181_440.0, -90.0].map(seconds);
        assert_eq!(shown, ["0 s", "0.034 s", "45 s", "1 min", "12 min", "3.2 h", "2.1 d", "-1.5 min"]);
    }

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
