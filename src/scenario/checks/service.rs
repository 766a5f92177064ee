//! The keys of a service.

use super::{MOST_CARDS, Rules};
use crate::error::Result;
use crate::scenario::{ScenarioFile, ServiceTenant};

pub(super) fn check_service(rules: &Rules, service: &ServiceTenant, _file: &ScenarioFile) -> Result<()> {
    rules.require(
        service.replica_capacity.is_some_and(|it| it.per_second() > 0.0),
        "replica_capacity",
        "a replica serves nothing",
        "give a rate above zero",
    )?;
    rules.require(
        service.target_utilization.0 > 0.0,
        "target_utilization",
        "no number of replicas is enough",
        "use a share such as \"70%\"",
    )?;
    rules.share("target_utilization", Some(service.target_utilization), 1.0)?;
    rules.between("count", service.count, 1.0, MOST_CARDS as f64)?;
    if service.replicas.is_some() {
        let bounds =
            [("min_replicas", service.min_replicas.is_some()), ("max_replicas", service.max_replicas.is_some())];
        rules.exclude(&bounds, "beside `replicas`, which fixes their number")?;
    }
    rules.between(
        "min_replicas",
        service.min_replicas.unwrap_or(0),
        0.0,
        service.max_replicas.unwrap_or(u32::MAX).into(),
    )?;
    let target = service.target.as_ref();
    rules.under("target").share("availability", target.and_then(|target| target.availability), 1.0)?;
    rules.under("target").share("served_share", target.and_then(|target| target.served_share), 1.0)
}
