//! The keys that every tenant has, and those of a tenant of jobs.

use super::{MAX_CARDS, Rules};
use crate::error::{Error, Result};
use crate::scenario::{JobTenant, ScenarioFile, Shared};
use crate::text::suggest;
use crate::units::{DAY, Duration};

const MAX_RETRIES: u32 = 100;

pub(super) fn check_shared(rules: &Rules, tenant: Shared<'_>, file: &ScenarioFile) -> Result<()> {
    let named = tenant
        .pools
        .iter()
        .flatten()
        .map(|pool| ("pools", pool))
        .chain(tenant.speed.keys().map(|pool| ("speed", pool)));
    for (key, pool) in named {
        let hint = suggest(pool, file.pools.keys().map(String::as_str));
        rules.require(file.pools.contains_key(pool), key, &format!("there is no pool `{pool}`"), &hint)?;
    }
    rules.require(
        tenant.pools.as_ref().is_none_or(|pools| !pools.is_empty()),
        "pools",
        "the list is empty",
        "name a pool, or remove the key",
    )?;
    for (pool, speed) in tenant.speed {
        rules.under("speed").between(pool, speed.0, 0.001, 1000.0)?;
    }
    if let Some(swings) = tenant.swings {
        rules.under("swings").share("sd", Some(swings.sd), 3.0)?;
    }
    if let Some(rush) = tenant.quarter_end {
        rules.under("quarter_end").lasts("duration", rush.duration, Duration(0), Duration(90 * DAY))?;
    }
    rules.optional("cpus_per_slice", *tenant.cpus_per_slice, 0.0, 1e4)?;
    rules.optional("host_memory_gb_per_slice", *tenant.host_memory_gb_per_slice, 0.0, 1e4)?;
    rules.optional("fair_share_weight", *tenant.fair_share_weight, 0.001, 1e9)?;
    rules.optional("quota_cards", *tenant.quota_cards, 0.0, 1e9)?;
    rules.optional("guaranteed_cards", *tenant.guaranteed_cards, 0.0, tenant.quota_cards.map_or(1e9, |quota| quota.0))
}

pub(super) fn check_jobs(rules: &Rules, tenant: &JobTenant) -> Result<()> {
    rules.between("retries", tenant.retries, 0.0, MAX_RETRIES.into())?;
    rules.require(
        tenant.time_limit != Some(Duration(0)),
        "time_limit",
        "no job could run",
        "give a time above zero, or remove the key",
    )?;
    rules.under("target").share(
        "refused_share",
        tenant.target.as_ref().and_then(|target| target.refused_share),
        1.0,
    )?;
    if tenant.trace.is_some() {
        let drawn = [
            ("arrivals", tenant.arrivals.is_some()),
            ("gaps", tenant.gaps.is_some()),
            ("fan_out", tenant.fan_out.is_some()),
            ("duration", tenant.duration.is_some()),
            ("sizes", tenant.sizes.is_some()),
            ("shape", tenant.shape != Default::default()),
            ("swings", tenant.swings.is_some()),
            ("quarter_end", tenant.quarter_end.is_some()),
            ("growth", tenant.growth.is_some()),
        ];
        rules.optional("scale", tenant.scale, 0.0, 1e9)?;
        return rules.exclude(&drawn, "beside a `trace`, which is replayed as it is");
    }
    let of_traces = [
        ("trace_sha256", tenant.trace_sha256.is_some()),
        ("read", tenant.read.is_some()),
        ("scale", tenant.scale.is_some()),
        ("resample", tenant.resample.is_some()),
    ];
    rules.exclude(&of_traces, "without a `trace`")?;
    let missing =
        |key: &str, remedy: &str| Error::new(format!("the key `{key}` is missing")).at(rules.0.clone()).help(remedy);
    if tenant.arrivals.is_none() {
        return Err(missing("arrivals", "add a rate such as arrivals = \"3/h\", or a `trace`"));
    }
    let sizes = tenant.sizes.as_deref().unwrap_or_default();
    if tenant.sizes.is_some() {
        rules.exclude(&[("count", tenant.count.is_some())], "beside `sizes`")?;
        rules.require(
            sizes.iter().any(|size| size.weight.0 > 0.0),
            "sizes",
            "no size has any weight",
            "give one a `weight` above zero",
        )?;
        if sizes.iter().all(|size| size.duration.is_some()) {
            rules.exclude(&[("duration", tenant.duration.is_some())], "when each of `sizes` has its own")?;
        }
    }
    for (index, size) in sizes.iter().enumerate() {
        rules.under("sizes").under(&index.to_string()).between("count", size.count, 1.0, MAX_CARDS as f64)?;
    }
    if tenant.duration.is_none() && (sizes.is_empty() || sizes.iter().any(|size| size.duration.is_none())) {
        return Err(missing("duration", "add one, such as duration = \"3h\""));
    }
    Ok(())
}
