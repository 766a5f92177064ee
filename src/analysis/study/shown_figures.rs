//! The figures that a study tables and charts.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::json;

use super::Study;
use crate::analysis::Run;
use crate::analysis::figures::{BreakEven, Metric, Unit, without_statistic};
use crate::analysis::run::paths::{each_figure, look_up};
use crate::error::{Error, Result};
use crate::scenario::Scenario;
use crate::scenario::compiled::SimInput;
use crate::text::nearest;

impl Study {
    /// The figures that were asked for, then the goal's. Never empty.
    pub(super) fn shown(&self) -> Vec<String> {
        let estimates = self
            .goal
            .paths()
            .map(|path| without_statistic(path))
            .filter(|path| Metric::at(path).unit != Unit::Flag && !path.starts_with("scenario."));
        let mut shown: IndexSet<&str> = self.show.iter().map(|path| without_statistic(path)).chain(estimates).collect();
        if self.show.is_empty() {
            let file = &self.scenario.file;
            let is_priced =
                file.sells_only_tokens() || file.pools.values().all(|pool| pool.price_per_card_hour.is_some());
            // A tornado ranks the assumptions by the first figure, and what users ask of it is what moves the price.
            shown.extend((is_priced && self.sensitivity.is_empty()).then_some("profit"));
            shown.extend([BreakEven::leading_path(file), if self.equal_service { "nodes" } else { "utilization" }]);
            shown.extend(is_priced.then_some("profit"));
        }
        let services = self.scenario.file.inference.iter().filter(|_| self.show.is_empty());
        let of_tokens = services.filter(|(_, service)| service.model.is_some() || service.price.is_some());
        let of_tokens = of_tokens.flat_map(|(name, _)| {
            ["tokens.break_even.per_million_tokens", "served_share"].map(|key| format!("tenants.{name}.{key}"))
        });
        let asking = self.scenario.file.business.asking_path().filter(|_| self.show.is_empty()).map(String::from);
        shown
            .into_iter()
            .map(String::from)
            .chain(of_tokens)
            .chain(asking)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect()
    }

    pub(super) fn needs_price_response(&self) -> bool {
        self.show.iter().chain(self.goal.paths()).any(|path| {
            ["break_even.equilibrium_scale", "break_even.sustainable_scale"].contains(&without_statistic(path))
        })
    }

    /// Refuses, before anything is run, a figure that no variant's result would have.
    pub(in crate::analysis) fn check_figures(&self, scenarios: &[Scenario]) -> Result<()> {
        let outline = |scenario: &Scenario| {
            let window = SimInput::compile(scenario).ok()?;
            let later = window.sampling(scenario).map(|sampling| sampling.with(Vec::new()));
            let sim_input = Arc::new(SimInput { later, ..window });
            let mut result = Run { scenario: scenario.clone(), sim_input, ledgers: Arc::new([]) }.result();
            result.figures.fleet.break_even.equilibrium_scale = scenario.answers_price().then_some(None);
            result.figures.fleet.break_even.sustainable_scale = Some(None);
            Some(json!(result))
        };
        let variants = scenarios.chunks(scenarios.len() / self.variants.len().max(1));
        let outlines: Vec<_> = variants.filter_map(|points| points.iter().find_map(outline)).collect();
        let has =
            |path: &str| outlines.iter().any(|outline| look_up(outline, path).is_some_and(|value| !value.is_object()));
        let (Some(unknown), Some(first)) =
            (self.show.iter().chain(self.goal.paths()).find(|path| !has(path)), outlines.first())
        else {
            return Ok(());
        };
        let mut known = Vec::new();
        each_figure(first, &serde_json::Value::is_null, &mut |path, _| known.push(path.join(".")));
        let error = Error::new(format!("results have no figure `{unknown}`"));
        Err(error.help(format!(
            "the nearest is `{}`; `cardhour run --json` shows them all",
            nearest(unknown, known.iter().map(String::as_str)).unwrap_or_default()
        )))
    }
}
