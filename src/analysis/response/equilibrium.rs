//! The list prices that cover the window's cost once demand has answered them.

use super::scan::{Probe, Scan};
use crate::analysis::figures::{PricePoint, PriceResponse};
use crate::analysis::{Run, RunResult, Runner, Warning, WarningKind};
use crate::error::Result;

impl Runner {
    /// Adds the scan of prices and the price to publish, if demand answers the level of prices.
    pub(in crate::analysis) fn add_price_response(&self, run: &Run, result: &mut RunResult) -> Result<()> {
        if !run.scenario.answers_price() {
            return Ok(());
        }
        result.figures.fleet.break_even.equilibrium_scale = Some(None);
        let Some(mut scan) = Scan::of(self, run)? else {
            result.publish_at_fixed_demand();
            return Ok(());
        };
        let best = scan.peak()?;
        let from = scan.lowest_covering()?;
        let to = from.as_ref().map(|(_, near)| scan.root(near, false)).transpose()?.flatten();
        let equilibrium = from.as_ref().map(|&(scale, _)| scale);
        result.figures.fleet.break_even.equilibrium_scale = Some(equilibrium);
        let steer = scan.threshold(best.as_ref().unwrap_or(&scan.probes[0]));
        let is_adequate = |probe: &Probe| probe.result.is_adequate();
        let points = scan.points.iter().map(|point| point.in_window);
        let response = PriceResponse {
            covers_from_scale: equilibrium.map(|estimate| estimate.mean),
            covers_to_scale: equilibrium.map(|from| to.map_or(from.mean, |(to, _)| to.max(from.mean))),
            market_scale: run.scenario.market_scale(),
            best_scale: best.as_ref().map_or(1.0, |best| best.scale),
            is_adequate_from: from.map(|(_, near)| is_adequate(&near)),
            is_adequate_at_best: best.as_deref().map(is_adequate),
            best_profit: best.and_then(|best| best.result.figures.fleet.profit),
            points: points.map(|point| PricePoint { revenue: point.revenue / steer, ..point }).collect(),
        };
        if response.covers_from_scale.is_none() {
            let message = "Once demand has responded, no list price from 0.1 to 20 times today's covers the window's cost, so \
                           `equilibrium_scale` is undefined. Try a smaller fleet.";
            result.warnings.push(Warning::new(WarningKind::NoPriceCoversCost, message));
        }
        result.warnings.extend(response.market_scale.is_none().then(crate::analysis::warnings::no_market_price));
        result.price_response = Some(response);
        scan.period = run.planning_period();
        result.publish_from(&mut scan)
    }
}
