//! The ranges of tariffs, reservations, responses and churn, and the keys that they need.

use super::Rules;
use crate::error::Result;
use crate::scenario::terms::{Churn, LIST, Reserve, Response, Tariff};
use crate::scenario::{ScenarioFile, TenantEntry, TenantKind};
use crate::text::suggest;
use crate::units::{DAY, Duration, Quantity, ReservedCards, YEAR};

const MAX_CUSTOMERS: u32 = 10_000;
const LONGEST_TERM: Duration = Duration(30 * YEAR);

pub(super) fn check_tariffs(root: &Rules, file: &ScenarioFile) -> Result<()> {
    for (name, tariff) in &file.tariffs {
        root.under("tariffs").require(name != LIST, name, "this name stands for the list price", "choose another")?;
        let rules = root.under("tariffs").under(name);
        rules.share("discount", Some(tariff.discount), 1.0)?;
        rules.share("upfront", tariff.upfront, 1.0)?;
        rules.require(
            tariff.upfront.is_none() || tariff.term.is_some(),
            "upfront",
            "there is no term to pay ahead for",
            "add one, such as term = \"1y\"",
        )?;
        rules.lasts("term", tariff.term.unwrap_or(LONGEST_TERM), Duration(DAY), LONGEST_TERM)?;
        rules.require(tariff.windows.len() <= 168, "windows", "this is past the limit of 168 windows", "merge some")?;
        rules.require(tariff.tiers.len() <= 20, "tiers", "this is past the limit of 20 tiers", "merge some")?;
        for (index, window) in tariff.windows.iter().enumerate() {
            rules.under("windows").under(&index.to_string()).share("discount", Some(window.discount), 1.0)?;
        }
        for (index, tier) in tariff.tiers.iter().enumerate() {
            rules.under("tiers").under(&index.to_string()).share("discount", Some(tier.discount), 1.0)?;
        }
        rules.require(tariff.sla.len() <= 20, "sla", "this is past the limit of 20 levels", "merge some")?;
        for (index, step) in tariff.sla.iter().enumerate() {
            let rules = rules.under("sla").under(&index.to_string());
            rules.share("below", Some(step.below), 1.0)?;
            rules.share("credit", Some(step.credit), 1.0)?;
        }
        let rises = tariff.tiers.is_sorted_by(|a, b| a.above_card_hours.0 < b.above_card_hours.0);
        rules.require(rises, "tiers", "the tiers are out of order", "list them by rising `above_card_hours`")?;
    }
    let Some(market) = &file.market else { return Ok(()) };
    let rules = root.under("market");
    super::years::check_trend(&rules, market.price_change)?;
    rules.share("volatility", Some(market.volatility), 1.0)?;
    rules.between("halving_premium", market.halving_premium.map_or(1.0, |premium| premium.0), 0.001, 100.0)?;
    rules.share("follow", Some(market.follow), 1.0)
}

pub(super) fn check_tenant(rules: &Rules, entry: TenantEntry<'_>, file: &ScenarioFile) -> Result<()> {
    let tenant = entry.shared();
    let find = |rules: &Rules, key: &str, name: &str| -> Result<&Tariff> {
        let hint = format!("add a [tariffs.{name}] table; {}", suggest(name, file.tariffs.keys().map(String::as_str)));
        file.tariffs.get(name).ok_or_else(|| rules.0.fault(key, format!("there is no tariff `{name}`")).help(hint))
    };
    rules.between("customers", *tenant.customers, 1.0, MAX_CUSTOMERS.into())?;
    if let Some(sizes) = tenant.customer_sizes {
        rules.require(
            sizes.distribution.quantile(1e-5) > 0.0,
            "customer_sizes",
            "this distribution could give a customer a size of zero",
            "use sizes above zero",
        )?;
    }
    if !tenant.billed {
        let has_elasticity = tenant.response.as_ref().is_some_and(|response| response.elasticity.is_some());
        rules.exclude(
            &[("reserve", tenant.reserve.is_some()), ("response", has_elasticity)],
            "on a tenant that is not billed",
        )?;
    }
    let own =
        tenant.tariff.as_ref().filter(|name| *name != LIST).map(|name| find(rules, "tariff", name)).transpose()?;
    let remedy = "take it as reserve = { tariff = NAME, cards = 16 }";
    rules.require(
        own.is_none_or(|tariff| tariff.term.is_none()),
        "tariff",
        "a tariff with a term is for reservations",
        remedy,
    )?;
    if let Some(reserve) = tenant.reserve {
        rules.require(
            own.is_none_or(|tariff| !tariff.spot),
            "reserve",
            "spot work cannot use a reservation",
            "offer spot through `response.spot_tariff`",
        )?;
        let rules = rules.under("reserve");
        rules.require(
            reserve.tariff.is_some() == reserve.tariffs.is_empty(),
            "tariff",
            "a reservation needs one tariff, or one menu of them",
            "give either tariff = NAME or tariffs = [NAME, NAME]",
        )?;
        let key = if reserve.tariff.is_some() { "tariff" } else { "tariffs" };
        for name in reserve.menu() {
            check_reserved_tariff(&rules, key, find(&rules, key, name)?)?;
        }
        check_reserve(&rules, reserve, file)?;
    }
    let is_service = matches!(entry.kind, TenantKind::Service(_));
    if let Some(response) = tenant.response {
        let rules = rules.under("response");
        if let Some(name) = &response.spot_tariff {
            rules.require(
                find(&rules, "spot_tariff", name)?.spot,
                "spot_tariff",
                &format!("`{name}` is not a spot tariff"),
                "give it `spot = true`",
            )?;
        }
        check_reference(
            &rules,
            response,
            matches!(entry.kind, TenantKind::Service(service) if service.price.is_some()),
        )?;
        check_response(&rules, response, is_service)?;
    }
    tenant.churn.as_ref().map_or(Ok(()), |churn| check_churn(&rules.under("churn"), churn, is_service))
}

fn check_reserved_tariff(rules: &Rules, key: &str, tariff: &Tariff) -> Result<()> {
    let is_flat = tariff.windows.is_empty()
        && tariff.tiers.is_empty()
        && tariff.minimum.or(tariff.increment).is_none()
        && !tariff.spot;
    rules.require(
        is_flat,
        key,
        "a reservation is paid at one rate for every hour",
        "give it a tariff with only `discount`, `term`, `upfront` and `sla`",
    )
}

fn check_reserve(rules: &Rules, reserve: &Reserve, file: &ScenarioFile) -> Result<()> {
    rules.between("cards", reserve.cards.value(), 0.0, 1e7)?;
    if let Some(pool) = &reserve.pool {
        rules.require(
            file.pools.contains_key(pool),
            "pool",
            &format!("there is no pool `{pool}`"),
            &suggest(pool, file.pools.keys().map(String::as_str)),
        )?;
    }
    rules.lasts("remaining", reserve.remaining.unwrap_or(LONGEST_TERM), Duration(DAY), LONGEST_TERM)?;
    let is_existing = reserve.remaining.is_some();
    rules.require(
        is_existing || reserve.price_per_card_hour.is_none(),
        "price_per_card_hour",
        "only an existing contract has a price of its own",
        "add `remaining`, the time that it has left",
    )?;
    rules.require(
        !is_existing || reserve.cards != ReservedCards::Best,
        "cards",
        "a signed reservation needs a number of cards, not \"best\"",
        "give that number",
    )
}

fn check_reference(rules: &Rules, response: &Response, buys_tokens: bool) -> Result<()> {
    rules.optional("elasticity", response.elasticity, 0.0, 10.0)?;
    rules.optional("max_volume", response.max_volume, 1.0, 1e6)?;
    rules.optional("reference_price_per_card_hour", response.reference_price_per_card_hour, 1e-6, 1e9)?;
    let of_cards = ("reference_price_per_card_hour", response.reference_price_per_card_hour.is_some());
    let of_tokens = ("reference_price", response.reference_price.is_some());
    let ((key, has_reference), (wrong_key, has_wrong_key)) =
        if buys_tokens { (of_tokens, of_cards) } else { (of_cards, of_tokens) };
    let example = if buys_tokens { " = { input_per_million = 0.2, output_per_million = 0.5 }" } else { "" };
    let remedy = format!("add `{key}{example}`, at which demand is as written");
    rules.require(!has_wrong_key, wrong_key, "this is not the unit that the tenant is billed in", &remedy)?;
    let is_fixed = response.elasticity.is_none_or(|elasticity| elasticity.0 == 0.0);
    rules.require(has_reference || is_fixed, "elasticity", "there is no price to measure a change from", &remedy)?;
    rules.exclude(
        &[("max_volume", response.max_volume.is_some() && response.elasticity.is_none())],
        "without `elasticity`",
    )
}

fn check_response(rules: &Rules, response: &Response, is_service: bool) -> Result<()> {
    rules.share("indifference", response.indifference, 1.0)?;
    if is_service {
        rules.exclude(
            &[
                ("flexible", response.flexible.is_some()),
                ("spot_tariff", response.spot_tariff.is_some()),
                ("indifference", response.indifference.is_some()),
            ],
            "on a service, which has no jobs",
        )?;
    }
    rules.share("flexible", response.flexible, 1.0)?;
    rules.share("interruptible", response.interruptible, 1.0)?;
    rules.require(
        response.flexible.is_none() || response.max_delay.is_some(),
        "flexible",
        "nothing says how long a job may be put off",
        "add one, such as max_delay = \"12h\"",
    )?;
    if response.flexible.is_none() {
        rules.exclude(
            &[("max_delay", response.max_delay.is_some()), ("delay_cost", response.delay_cost.is_some())],
            "without `flexible`",
        )?;
    }
    rules.exclude(
        &[("interruptible", response.interruptible.is_some() && response.spot_tariff.is_none())],
        "without a `spot_tariff`",
    )
}

fn check_churn(rules: &Rules, churn: &Churn, is_service: bool) -> Result<()> {
    rules.exclude(&[("if_waiting", is_service && churn.if_waiting.is_some())], "on a service, which has no jobs")?;
    rules.require(
        churn.if_waiting.is_none() || churn.long_wait.is_some(),
        "if_waiting",
        "nothing says what a long wait is",
        "add one, such as long_wait = \"2h\"",
    )?;
    rules.exclude(&[("long_wait", churn.long_wait.is_some() && churn.if_waiting.is_none())], "without `if_waiting`")
}
