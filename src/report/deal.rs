//! What tariffs come to, in the words and rows that the terminal and the page share.

use super::format::{UNDEFINED, money, number, percent};
use crate::analysis::{Estimate, RunResult};
use crate::text::{in_words, printable, shortened};

/// The list price that covers cost: one price, or for several priced pools a share of all their prices.
pub(super) struct ListPrice<'a> {
    result: &'a RunResult,
    pub(super) figure: Estimate,
    pub(super) is_scale: bool,
}

impl<'a> ListPrice<'a> {
    /// Nothing, unless tariffs make it differ from cost over card-hours.
    pub(super) fn of(result: &'a RunResult) -> Option<Self> {
        let prices = Some(&result.figures.fleet.break_even).filter(|_| result.scenario.has_terms())?;
        let scale = prices.list_scale.filter(|_| result.scenario.pools.len() > 1);
        Some(Self { result, figure: scale.or(prices.list_per_card_hour)?, is_scale: scale.is_some() })
    }

    pub(super) fn show(&self, value: f64) -> String {
        if self.is_scale { percent(value) } else { cash(self.result, value) }
    }

    /// What a share of list prices comes to, such as `$2.71 (h100) and $1.35 (a100)`.
    pub(super) fn by_pool(&self) -> String {
        let prices = self.result.scenario.pools.iter().take(4).filter_map(|(name, pool)| {
            Some(format!("{} ({})", cash(self.result, pool.price_per_card_hour?.0 * self.figure.mean), named(name)))
        });
        in_words(prices.collect())
    }
}

pub(super) fn cash(result: &RunResult, value: f64) -> String {
    money(&result.scenario.business.currency, value)
}

pub(super) fn named(name: &str) -> String {
    printable(&shortened(name, 24))
}

/// What a subsidy turns the profit into, to follow a sentence on that. Empty, if there is none.
pub(super) fn surplus(result: &RunResult) -> String {
    let fleet = &result.figures.fleet;
    let Some((profit, subsidy)) = fleet.profit.zip(fleet.subsidy.filter(|it| it.mean > 0.0)) else {
        return String::new();
    };
    let surplus = profit.mean + subsidy.mean;
    format!(
        ". With the subsidy, that is a {} of {}",
        if surplus < 0.0 { "deficit" } else { "surplus" },
        cash(result, surplus.abs())
    )
}

/// Each with a short label.
pub(super) fn findings(result: &RunResult) -> Vec<(&'static str, String)> {
    let has_terms = result.scenario.has_terms();
    let all = [
        ("Discounts", discounts(result)),
        ("Reserved", reserved(result)),
        ("Bad month", bad_month(result).filter(|_| has_terms)),
        ("Price range", price_range(result)),
        ("Lifetime", lifetime(result)),
    ];
    all.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

fn discounts(result: &RunResult) -> Option<String> {
    let (effect, cash) = (result.discount_effect.as_ref()?, |value: f64| cash(result, value.abs()));
    let (given, won, gain) = (effect.given_away?.mean, effect.won_or_kept?.mean, effect.profit_gain?);
    let verdict = match gain.mean {
        0.0 => return Some("Against selling all at list, they change nothing.".to_owned()),
        _ if gain.low <= 0.0 && gain.high >= 0.0 => "they move profit by no more than simulation noise".to_owned(),
        mean => format!("they {} profit by {}", if mean > 0.0 { "raise" } else { "lower" }, cash(mean)),
    };
    let given = format!("pays {} {}", cash(given), if given < 0.0 { "more" } else { "less" });
    let won = format!("demand {} {}", if won < 0.0 { "crowded out takes" } else { "won or kept brings" }, cash(won));
    let needed = result.figures.fleet.pays_if_retains_share.filter(|share| share.mean > 0.0);
    let can_win = result.assumed_behaviour.keys().any(|key| key.contains(".churn.") || key.ends_with(".elasticity"));
    let test = needed.zip(effect.retained_share).map(|(needed, got)| {
        if !can_win && got.mean.abs() < 0.005 {
            return format!(
                " They pay if they retain {} of volume, valued at list, but no tenant here buys more at a lower price: none has `response.elasticity` or `churn`.",
                percent(needed.mean)
            );
        }
        format!(
            " They pay if they retain {} of volume, valued at list, and they retain {}.",
            percent(needed.mean),
            percent(got.mean)
        )
    });
    Some(format!(
        "Against selling all at list, {verdict}: demand that would have come anyway {given}, and {won}.{}",
        test.unwrap_or_default()
    ))
}

fn reserved(result: &RunResult) -> Option<String> {
    let tenants = || result.figures.tenants.values();
    let cards: f64 = tenants().filter_map(|it| it.deal.reserved_cards).map(|it| it.mean).sum();
    let unused_h = result.figures.fleet.capacity.reserved_unused.filter(|_| cards > 0.0)?.mean;
    let paid = tenants().map(|it| Some(it.deal.unused_commitment?.mean)).sum::<Option<f64>>();
    let paid = paid.map(|paid| format!(", and pay {} for those", cash(result, paid))).unwrap_or_default();
    let noun = if cards == 1.0 { "card" } else { "cards" };
    Some(format!(
        "Customers reserve {} {noun}. They leave {} card-hours unused{paid}.",
        number(cards),
        number(unused_h)
    ))
}

fn bad_month(result: &RunResult) -> Option<String> {
    let (worst, losing) = (result.figures.worst_month_profit?, result.figures.losing_month_share?);
    result.months.get(1).filter(|second| second.hours >= result.months[0].hours)?;
    let losses = if losing.mean > 0.0 { percent(losing.mean) } else { "none".to_owned() };
    let [mean, p05] = [worst.mean, worst.p05].map(|value| cash(result, value));
    Some(format!(
        "A run's worst month makes {mean}, and in one run of twenty {p05} or less. Of the months run, {losses} made a loss."
    ))
}

fn price_range(result: &RunResult) -> Option<String> {
    let response = result.price_response.as_ref()?;
    let missed = |is_adequate| if is_adequate == Some(false) { ", where the service falls short" } else { "" };
    let is_in_range = response.market_scale.is_none_or(|market| market >= 0.1);
    let best = response.best_profit.filter(|_| is_in_range).map(|profit| {
        if response.best_scale >= 19.99 {
            return " Profit still rises at 20 times, where the scan stops.".to_owned();
        }
        let outcome = if profit.mean < 0.0 { "the smallest loss" } else { "the most profit" };
        let within =
            if response.market_scale.is_some() { "Within what the market bears" } else { "With no market to bound it" };
        format!(
            " {within}, {outcome} is {}, at {:.2} times{}.",
            cash(result, profit.mean.abs()),
            response.best_scale,
            missed(response.is_adequate_at_best)
        )
    });
    let range = match response.covers_from_scale.zip(response.covers_to_scale) {
        None => "no list price from 0.1 to 20 times today's covers cost".to_owned(),
        Some((from, to)) => {
            let to = if to < 20.0 { format!(", up to {to:.2} times") } else { String::new() };
            format!("list prices cover cost from {from:.2} times today's{}{to}", missed(response.is_adequate_from))
        }
    };
    Some(format!("Once demand answers, {range}.{}", best.unwrap_or_default()))
}

fn lifetime(result: &RunResult) -> Option<String> {
    let (life, cash) = (result.figures.lifetime.as_ref()?, |value| cash(result, value));
    let at_zero = match life.zero_npv_scale.filter(|_| result.scenario.pools.len() > 1) {
        Some(scale) => Some(format!("{} of today's list prices", percent(scale.mean))),
        None => {
            life.first_year_price_per_card_hour.map(|price| format!("a first-year list price of {}", cash(price.mean)))
        }
    };
    let returns = life.npv.zip(life.payback_probability).map(|(npv, chance)| {
        let irr = life.irr.map_or(", no IRR".to_owned(), |irr| format!(", nominal IRR {}", percent(irr.mean)));
        let payback = match life.payback_months {
            None => "never pays back".to_owned(),
            Some(months) if chance.mean == 1.0 => format!("pays back in {:.0} months", months.mean),
            Some(months) => format!("pays back in {} of runs, then in {:.0} months", percent(chance.mean), months.mean),
        };
        let range = if npv.p05 < npv.p95 {
            format!(" ({} to {} in nine runs of ten)", cash(npv.p05), cash(npv.p95))
        } else {
            String::new()
        };
        let basis = if result.scenario.business.subsidy_per_month.0 > 0.0 { " from its revenue alone" } else { "" };
        format!("NPV {}{range}{irr}; the hardware {payback}{basis}. ", cash(npv.mean))
    });
    // With one price for good, zero NPV is the break-even again.
    match result.scenario.market {
        Some(ref market) => {
            let path = market.price_change.map(|change| format!("If market prices move by {change}: "));
            // A fleet that sells nothing at list prices has no such price.
            let sentences = returns.unwrap_or_default()
                + &at_zero.map(|price| format!("NPV is zero at {price}.")).unwrap_or_default();
            (!sentences.is_empty()).then(|| path.unwrap_or_default() + sentences.trim_end())
        }
        None => returns.map(|returns| format!("If prices never fall: {}", returns.trim_end())),
    }
}

/// Empty where it is zero, so that a table drops a column that nobody uses.
pub(super) fn unless_zero(figure: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    figure.filter(|it| it.mean.abs() > 1e-9).map(|it| show(it.mean)).unwrap_or_default()
}

pub(super) const TARIFF_COLUMNS: [&str; 5] = ["Tariff", "Card-hours", "Revenue", "Paid an hour", "Discounts"];

/// Those on which anything was sold.
pub(super) fn tariff_rows(result: &RunResult) -> Vec<[String; 5]> {
    let cash = |value| cash(result, value);
    let rows = result.figures.tariffs.iter().filter_map(|(name, it)| {
        let (hours, revenue) = (it.card_hours?.mean, it.revenue.map(|it| it.mean));
        let paid = revenue.map(|revenue| cash(revenue / hours)).unwrap_or_default();
        let row =
            [named(name), number(hours), revenue.map(cash).unwrap_or_default(), paid, unless_zero(it.discounts, cash)];
        (hours > 0.0 || revenue.is_some_and(|revenue| revenue > 0.0)).then_some(row)
    });
    rows.collect()
}

pub(super) const TENANT_COLUMNS: [&str; 10] =
    ["Tenant", "Bill", "Margin", "Volume", "Reserved", "Covered", "Unused", "Spot", "Put off", "Lost"];

pub(super) fn tenant_rows(result: &RunResult) -> Vec<[String; 10]> {
    let cash = |value| cash(result, value);
    let known = |figure: Option<Estimate>| figure.map_or(UNDEFINED.to_owned(), |it| cash(it.mean));
    let rows = result.figures.tenants.iter().map(|(name, it)| {
        [
            named(name),
            known(it.revenue),
            known(it.deal.margin),
            unless_zero(it.deal.volume_factor.filter(|it| it.mean != 1.0), |factor| format!("× {factor:.2}")),
            unless_zero(it.deal.reserved_cards, number),
            unless_zero(it.deal.coverage, percent),
            unless_zero(it.deal.unused_commitment, cash),
            unless_zero(it.deal.spot_share, percent),
            unless_zero(it.jobs.as_ref().and_then(|jobs| jobs.deferred_share), percent),
            unless_zero(it.deal.customers_lost, number),
        ]
    });
    rows.collect()
}
