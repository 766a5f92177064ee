//! The keys of a service, and of its callers.

use super::{MAX_CARDS, Rules};
use crate::error::{Error, Result};
use crate::scenario::served::{Caller, Tier, Tokens};
use crate::scenario::{ScenarioFile, ServiceTarget, ServiceTenant};
use crate::units::{DAY, Duration, HOUR, SECOND, WEEK};

const MAX_CALLERS: usize = 100;
const MAX_CALLER_RETRIES: f64 = 10.0;
const MILLISECOND: Duration = Duration(SECOND / 1000);

pub(super) fn check_service(rules: &Rules, service: &ServiceTenant, file: &ScenarioFile) -> Result<()> {
    check_load(rules, service)?;
    check_capacity(rules, service)?;
    check_scaling(rules, service)?;
    check_queue(rules, service)?;
    check_price(rules, service, file)?;
    let target = service.target.as_ref();
    check_first_token_targets(rules, target, service.model.is_some())?;
    rules.under("target").share("availability", target.and_then(|target| target.availability), 1.0)?;
    rules.under("target").share("served_share", target.and_then(|target| target.served_share), 1.0)
}

pub(super) fn check_first_token_targets(rules: &Rules, target: Option<&ServiceTarget>, has_model: bool) -> Result<()> {
    let Some(target) = target else { return Ok(()) };
    let rules = rules.under("target");
    let limits = [
        ("p50_time_to_first_token", target.p50_time_to_first_token),
        ("p99_time_to_first_token", target.p99_time_to_first_token),
    ];
    for (key, limit) in limits {
        let Some(limit) = limit else { continue };
        let remedy = format!("remove `{key}`, or set it on a service with a `model` from `cardhour models`");
        rules.require(has_model, key, "only a service with a `model` has a time to first token", &remedy)?;
        rules.require(limit.0 > 0, key, "the time must be above zero", "use a time such as \"500ms\"")?;
    }
    Ok(())
}

fn missing(rules: &Rules, key: &str, remedy: &str) -> Error {
    Error::new(format!("the key `{key}` is missing")).at(rules.0.clone()).help(remedy)
}

fn check_load(rules: &Rules, service: &ServiceTenant) -> Result<()> {
    if service.trace.is_some() {
        let drawn = [
            ("load", service.load.is_some()),
            ("callers", !service.callers.is_empty()),
            ("shape", service.shape != Default::default()),
            ("swings", service.swings.is_some()),
            ("spikes", service.spikes.is_some()),
            ("quarter_end", service.quarter_end.is_some()),
            ("growth", service.growth.is_some()),
        ];
        rules.optional("scale", service.scale, 0.0, 1e9)?;
        rules.optional("pace", service.pace, 1e-3, 1e3)?;
        rules.exclude(&[("pace", service.pace.is_some() && service.resample.is_some())], "beside `resample`")?;
        return rules.exclude(&drawn, "beside a `trace`, which is replayed as it is");
    } else if service.load.is_none() && service.callers.is_empty() {
        return Err(missing(rules, "load", "add a rate such as load = \"120/s\", a `trace`, or `callers`"));
    }
    let replaying = [
        ("trace_sha256", service.trace_sha256.is_some()),
        ("read", service.read.is_some()),
        ("scale", service.scale.is_some()),
        ("pace", service.pace.is_some()),
        ("resample", service.resample.is_some()),
    ];
    rules.exclude(&replaying, "without a `trace`")?;
    let needs_tokens = service.model.is_some() || service.price.is_some();
    let remedy = "add those of a mean request, as in tokens = { input = 1000, output = 300 }";
    if needs_tokens && service.load.is_some() && service.tokens.is_none() {
        return Err(missing(rules, "tokens", remedy));
    }
    let cause = "this is past the limit of 100 callers";
    rules.require(service.callers.len() <= MAX_CALLERS, "callers", cause, "merge like ones")?;
    for (name, caller) in &service.callers {
        let is_free = service.load.is_none() || name != "load";
        rules.under("callers").require(
            is_free,
            name,
            "results use this name for the service's own `load`",
            "choose another",
        )?;
        let rules = rules.under("callers").under(name);
        if needs_tokens && caller.tokens.or(service.tokens).is_none() {
            return Err(missing(&rules, "tokens", remedy));
        }
        check_caller(&rules, caller)?;
    }
    Ok(())
}

fn check_caller(rules: &Rules, caller: &Caller) -> Result<()> {
    check_tokens(&rules.under("tokens"), caller.tokens)?;
    if caller.arrivals.is_some() {
        rules.exclude(&[("load", caller.load.is_some())], "beside `arrivals`")?;
        let steps = caller
            .steps
            .ok_or_else(|| missing(rules, "steps", "add the mean number in a conversation, as in steps = 40"))?;
        rules.between("steps", steps.0, 1.0, 1e6)?;
        let tool_time = caller.tool_time.as_ref();
        let tool_time = tool_time.ok_or_else(|| missing(rules, "tool_time", "add one, such as tool_time = \"10s\""))?;
        let is_sane = (1e-3..=86_400.0).contains(&tool_time.distribution.mean());
        rules.require(is_sane, "tool_time", "its mean is out of range", "use \"1ms\" to \"1d\"")?;
        let is_sane = caller.fan_out.as_ref().is_none_or(|fan_out| fan_out.distribution.mean() <= 1e6);
        rules.require(is_sane, "fan_out", "its mean is out of range", "use at most a million")?;
    } else if caller.load.is_none() {
        return Err(missing(
            rules,
            "load",
            "add a rate of requests, or for agents `arrivals`, `steps` and `tool_time`",
        ));
    } else {
        let of_agents = [
            ("steps", caller.steps.is_some()),
            ("tool_time", caller.tool_time.is_some()),
            ("fan_out", caller.fan_out.is_some()),
        ];
        rules.exclude(&of_agents, "without `arrivals`")?;
    }
    rules.lasts("timeout", caller.timeout.unwrap_or(MILLISECOND), MILLISECOND, Duration(WEEK))?;
    rules.lasts("backoff", caller.backoff, Duration(0), Duration(HOUR))?;
    rules.between("retries", caller.retries, 0.0, MAX_CALLER_RETRIES)?;
    let of_retries = [("backoff", caller.backoff.0 > 0), ("retry_budget", caller.retry_budget.is_some())];
    if caller.retries == 0 { rules.exclude(&of_retries, "without `retries`") } else { Ok(()) }
}

fn check_tokens(rules: &Rules, tokens: Option<Tokens>) -> Result<()> {
    let Some(tokens) = tokens else { return Ok(()) };
    rules.between("input", tokens.input.0, 1.0, 1e8)?;
    rules.between("output", tokens.output.0, 1.0, 1e8)?;
    let remedy = "give all of the prompt as `input`, and the part of it that repeats as `cached`";
    rules.require(tokens.cached.0 <= tokens.input.0, "cached", "this is more than `input`", remedy)
}

fn check_capacity(rules: &Rules, service: &ServiceTenant) -> Result<()> {
    check_tokens(&rules.under("tokens"), service.tokens)?;
    if service.model.is_some() {
        let sized = [("replica_capacity", service.replica_capacity.is_some()), ("need", service.need.is_some())];
        rules.exclude(&sized, "beside a `model`, which decides it")?;
        return rules.between("max_batch", service.max_batch.unwrap_or(1), 1.0, 1e5);
    }
    let remedy = "add the requests that one replica serves, as in replica_capacity = \"10/s\", or a `model`";
    let capacity = service.replica_capacity.ok_or_else(|| missing(rules, "replica_capacity", remedy))?;
    rules.require(
        capacity.per_second() > 0.0,
        "replica_capacity",
        "a replica serves nothing",
        "give a rate above zero",
    )?;
    let of_models = [
        ("quantization", service.quantization.is_some()),
        ("kv_cache", service.kv_cache.is_some()),
        ("max_batch", service.max_batch.is_some()),
        ("max_time_per_token", service.max_time_per_token.is_some()),
    ];
    rules.exclude(&of_models, "without a `model`")
}

fn check_scaling(rules: &Rules, service: &ServiceTenant) -> Result<()> {
    let cause = "no number of replicas is enough";
    let remedy = "use a share such as \"70%\"";
    rules.require(service.target_utilization.0 > 0.0, "target_utilization", cause, remedy)?;
    rules.share("target_utilization", Some(service.target_utilization), 1.0)?;
    rules.between("count", service.count, 1.0, MAX_CARDS as f64)?;
    if service.replicas.is_some() {
        let bounds =
            [("min_replicas", service.min_replicas.is_some()), ("max_replicas", service.max_replicas.is_some())];
        rules.exclude(&bounds, "beside `replicas`, which fixes their number")?;
    }
    let most = service.max_replicas.unwrap_or(u32::MAX);
    rules.between("min_replicas", service.min_replicas.unwrap_or(0), 0.0, most.into())
}

fn check_queue(rules: &Rules, service: &ServiceTenant) -> Result<()> {
    let has = |applies: fn(&Caller) -> bool| service.callers.values().any(applies);
    let unused = service.batch_timeout.is_some() && !has(|caller| caller.tier == Tier::Batch);
    rules.exclude(&[("batch_timeout", unused)], "without a caller in the batch tier")?;
    let unused = service.cache_lifetime.is_some() && !has(|caller| caller.arrivals.is_some());
    rules.exclude(&[("cache_lifetime", unused)], "without a caller that has `tool_time`")?;
    let is_bounded = service.queue_timeout.is_none_or(|patience| patience.0 <= DAY);
    rules.require(
        is_bounded,
        "queue_timeout",
        "a request that waits so long is as good as lost",
        "use at most \"1d\"",
    )?;
    rules.lasts("batch_timeout", service.batch_timeout.unwrap_or_default(), Duration(0), Duration(WEEK))?;
    if let Some(bursts) = service.bursts {
        rules.under("bursts").between("variance_ratio", bursts.variance_ratio.0, 0.0, 1e9)?;
        rules.under("bursts").lasts("memory", bursts.memory, Duration(SECOND / 10), Duration(HOUR))?;
    }
    if !service.has_queue() {
        return Ok(());
    }
    let cause = "the callers of a service that counts tokens share its replicas";
    rules.require(
        service.customers == 1,
        "customers",
        cause,
        "remove it, and list kinds of traffic under `callers`",
    )?;
    rules.exclude(&[("churn", service.churn.is_some())], "on a service that counts tokens")
}

fn check_price(rules: &Rules, service: &ServiceTenant, file: &ScenarioFile) -> Result<()> {
    let Some(price) = service.price else {
        return rules.exclude(&[("market_price", service.market_price.is_some())], "without a `price`");
    };
    rules.under("price").optional("priority_factor", price.priority_factor, 0.0, 100.0)?;
    rules.under("price").optional("batch_factor", price.batch_factor, 0.0, 100.0)?;
    let by_the_card = [("reserve", service.reserve.is_some()), ("billed", !service.billed)];
    rules.exclude(&by_the_card, "on a service that is billed by the token")?;
    let tariff = service.tariff.as_ref().and_then(|name| file.tariffs.get(name));
    rules.require(
        tariff.is_none_or(|tariff| {
            tariff.tiers.is_empty() && tariff.minimum.or(tariff.increment).is_none() && !tariff.spot
        }),
        "tariff",
        "this tariff has terms that count card-hours",
        "give a service that is billed by the token a tariff with only `discount`, `windows` and `sla`",
    )
}
