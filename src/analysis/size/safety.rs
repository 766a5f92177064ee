//! What it costs to meet the targets in a share of the futures, over meeting them only in the mean.

use serde::Serialize;

use crate::analysis::run::futures::Futures;
use crate::analysis::{Estimate, Run, Runner};
use crate::error::Result;
use crate::scenario::Override;

/// The sized fleet, less the cheapest one that meets the targets in the mean. Both meet the same futures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Safety {
    /// The nodes added.
    pub nodes: i64,
    /// The cost added in the window.
    pub cost: Option<Estimate>,
    /// The rise in the break-even.
    pub per_card_hour: Option<Estimate>,
    /// The fleet that meets the targets only on average. In JSON, an object by dotted key.
    #[serde(serialize_with = "Override::serialize_all")]
    pub set_without: Vec<Override>,
    /// The share of runs in which that fleet meets every target.
    pub futures_met_without: Option<Estimate>,
}

impl Runner {
    /// For the run of a fleet that was sized for `run.futures`. Nothing, if there is no such key.
    pub(super) fn safety(&self, safe: &Run) -> Result<Option<Safety>> {
        if safe.scenario.file.run.futures.is_none() {
            return Ok(None);
        }
        let Some((set_without, plain)) = self.sized(&safe.scenario.with(&[Override::remove("run.futures")?])?)? else {
            return Ok(None);
        };
        let [with, without] = [safe, &plain].map(Run::samples);
        let rise = |path: &str| Estimate::of_difference(&without[path], &with[path]);
        Ok(Some(Safety {
            nodes: safe.sim_input.owned_nodes() - plain.sim_input.owned_nodes(),
            cost: rise("cost.total"),
            per_card_hour: rise("break_even.per_card_hour"),
            set_without,
            futures_met_without: Futures::of(&plain, &plain.result().figures).share_met(),
        }))
    }
}
