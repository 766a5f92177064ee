//! The price to publish: the lowest at which the business earns its cost of capital, with every target met at that price.

use std::rc::Rc;

use indexmap::IndexMap;
use serde::Serialize;

use super::earnings::Period;
use super::scan::{Detail, Probe, Scan};
use crate::analysis::figures::TenantFigures;
use crate::analysis::{Estimate, RunResult};
use crate::error::Result;
use crate::scenario::served::Tier;

/// Where a target decides the price, the search narrows it to this ratio.
const SERVICE_PRECISION: f64 = 1.01;
/// That price is then raised by this, so that rounding it does not cross the line again.
const ROUNDING_ROOM: f64 = 1.005;
/// The separate ranges of prices that cover cost in which the search looks for good service.
const MAX_RANGES: usize = 3;

/// The list prices at `break_even.sustainable_scale`, and what follows from them.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PriceToPublish {
    /// Why there is no price to publish. The other fields are then empty.
    pub reason: Option<String>,
    /// The list price of a whole card, by pool.
    pub per_card_hour: IndexMap<String, Estimate>,
    /// The list prices of a million tokens, by service.
    pub per_million_tokens: IndexMap<String, TokenListPrices>,
    /// Whether a target sets the price: a lower one would cover the cost, but draw more work than the fleet can serve
    /// well.
    pub is_set_by_service: bool,
    /// The result at those prices, where demand responds to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<OutcomeAtPrice>,
}

/// The list prices of a million tokens, for the standard tier.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct TokenListPrices {
    /// The price of input that is not cached.
    pub input: f64,
    /// The price of cached input.
    pub cached: f64,
    /// The price of output.
    pub output: f64,
}

/// The scenario's own replications, run again at other prices.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OutcomeAtPrice {
    /// Whether every target holds on average, if there is any.
    pub targets_met: Option<bool>,
    /// Allocated card-hours, as a share of those owned.
    pub utilization: Option<Estimate>,
    /// The profit in the window.
    pub profit: Option<Estimate>,
    /// The net present value, if any hardware is bought.
    pub npv: Option<Estimate>,
    /// Each tenant's figures, by name.
    pub tenants: IndexMap<String, TenantFigures>,
    #[serde(skip)]
    pub(crate) result: Box<RunResult>,
}

impl RunResult {
    /// Gives the price to publish for demand that does not answer the level of prices.
    pub(in crate::analysis) fn publish_at_fixed_demand(&mut self) {
        let figures = &self.figures;
        if !self.is_adequate() {
            return self.publish_none(
                "this fleet misses a target at any price; `cardhour size` finds one that meets them".to_owned(),
            );
        }
        let scale = figures.lifetime.as_ref().map_or(figures.fleet.break_even.list_scale, |life| life.break_even_scale);
        if let Some(scale) = scale {
            return self.publish(scale, false, None);
        }
        // With no list prices to scale, each pool covers its own cost, and the market's trend moves them all alike.
        let over_the_life = figures.lifetime.as_ref().filter(|_| self.scenario.has_market());
        let over_the_life = over_the_life.and_then(|life| life.opening_price_per_card_hour);
        let for_trend = over_the_life
            .zip(figures.fleet.break_even.list_per_card_hour)
            .map(|(life, window)| life.mean / window.mean);
        let prices = figures.pools.iter().filter_map(|(name, pool)| {
            let price = pool
                .totals
                .break_even
                .list_per_card_hour?
                .times(for_trend.filter(|ratio| ratio.is_finite()).unwrap_or(1.0));
            Some((name.clone(), over_the_life.filter(|_| figures.pools.len() == 1).unwrap_or(price)))
        });
        let per_card_hour: IndexMap<String, Estimate> = prices.collect();
        if per_card_hour.is_empty() {
            return self.publish_none("nothing is sold at list prices".to_owned());
        }
        self.figures.fleet.break_even.sustainable_scale = Some(None);
        self.price_to_publish = Some(PriceToPublish { per_card_hour, ..PriceToPublish::default() });
    }

    /// Gives the price to publish from a scan over the planning period.
    pub(super) fn publish_from(&mut self, scan: &mut Scan<'_>) -> Result<()> {
        let loss = if scan.period == Period::Window { "makes a loss" } else { "earns less than its cost of capital" };
        let mut reason = format!("the business {loss} at every price, once customers have responded to it");
        for _ in 0..MAX_RANGES {
            let Some((scale, _)) = scan.lowest_covering()? else { break };
            let Some(at_cost) = scan.probe(scale.mean, Detail::Intervals)? else { break };
            if at_cost.result.is_adequate() {
                self.publish(scale, false, Some(&at_cost));
                return Ok(());
            }
            let Some(served) = lowest_adequate(scan, at_cost)? else {
                reason =
                    "a target is missed at every price that covers cost; `cardhour size` finds a fleet that meets them"
                        .to_owned();
                break;
            };
            if served.cover(scan.period).mean >= 1.0 {
                self.publish(service_bound(scan, served.scale), true, Some(&served));
                return Ok(());
            }
            reason = format!(
                "a price that covers cost draws too much work for the targets, and at any higher one the business {loss}"
            );
            scan.least_scale = scan.add(served.scale)?.map_or(served.scale, |point| point.scale());
        }
        self.publish_none(reason);
        Ok(())
    }

    fn publish_none(&mut self, reason: String) {
        self.figures.fleet.break_even.sustainable_scale = Some(None);
        self.price_to_publish = Some(PriceToPublish { reason: Some(reason), ..PriceToPublish::default() });
    }

    fn publish(&mut self, scale: Estimate, is_set_by_service: bool, probe: Option<&Probe>) {
        let file = &self.scenario;
        let pools = file.pools.iter().filter(|_| !file.sells_only_tokens());
        let per_card_hour = pools.filter_map(|(name, pool)| Some((name.clone(), scale.times(file.card_price(pool)?))));
        let per_million_tokens = file.inference.iter().filter_map(|(name, service)| {
            let [input, cached, output] = file.token_price(service)?.times(scale.mean).per_million(Tier::Standard);
            Some((name.clone(), TokenListPrices { input, cached, output }))
        });
        let outcome = probe.map(|Probe { result, .. }| OutcomeAtPrice {
            targets_met: result.targets_met,
            utilization: result.figures.fleet.utilization,
            profit: result.figures.fleet.profit,
            npv: result.figures.lifetime.as_ref().and_then(|life| life.npv),
            tenants: result.figures.tenants.clone(),
            result: Box::new(result.clone()),
        });
        self.price_to_publish = Some(PriceToPublish {
            reason: None,
            per_card_hour: per_card_hour.collect(),
            per_million_tokens: per_million_tokens.collect(),
            is_set_by_service,
            outcome,
        });
        self.figures.fleet.break_even.sustainable_scale = Some(Some(scale));
    }
}

/// The lowest price above that of `too_low` at which the service is adequate, if there is one.
fn lowest_adequate(scan: &mut Scan<'_>, mut too_low: Rc<Probe>) -> Result<Option<Rc<Probe>>> {
    let mut enough = loop {
        let is_higher = |scale: f64| scale > too_low.scale * SERVICE_PRECISION;
        let hopeful = scan.points.iter().find(|point| is_higher(point.scale()) && point.in_window.is_adequate);
        let Some(scale) = hopeful.map(|point| point.scale()) else { return Ok(None) };
        let Some(probe) = scan.probe(scale, Detail::Intervals)? else { return Ok(None) };
        if probe.result.is_adequate() {
            break probe;
        }
        too_low = probe;
    };
    while enough.scale > too_low.scale * SERVICE_PRECISION {
        let Some(middle) = scan.probe((enough.scale * too_low.scale).sqrt(), Detail::Intervals)? else { break };
        if middle.result.is_adequate() { enough = middle } else { too_low = middle }
    }
    let with_room = scan.probe(enough.scale * ROUNDING_ROOM, Detail::Intervals)?;
    let holds = |probe: &Rc<Probe>| probe.result.is_adequate() && probe.cover(scan.period).mean >= 1.0;
    Ok(Some(with_room.filter(holds).unwrap_or(enough)))
}

/// A price that a target sets has no spread, since a target is judged on the mean of all runs. Its interval reaches from
/// the highest price at which a target was clearly missed to the lowest at which no target was in doubt.
fn service_bound(scan: &Scan<'_>, mean: f64) -> Estimate {
    let scales_where = |holds: &dyn Fn(&RunResult) -> bool| -> Vec<f64> {
        scan.probes
            .iter()
            .filter(|probe| probe.detail == Detail::Intervals && holds(&probe.result))
            .map(|probe| probe.scale)
            .collect()
    };
    let verdicts = |result: &RunResult| -> Vec<(bool, bool)> {
        let targets = result.figures.tenants.values().flat_map(|tenant| tenant.targets.values());
        targets.map(|target| (target.met, target.is_clear)).collect()
    };
    let clearly_missed = scales_where(&|result| verdicts(result).contains(&(false, true)));
    let clearly_met = scales_where(&|result| verdicts(result).iter().all(|&verdict| verdict == (true, true)));
    let low =
        clearly_missed.into_iter().filter(|&scale| scale < mean).reduce(f64::max).unwrap_or(mean / SERVICE_PRECISION);
    let high = clearly_met.into_iter().filter(|&scale| scale >= mean).reduce(f64::min).unwrap_or(mean * mean / low);
    Estimate { mean, low, high, p05: mean, p95: mean }
}
