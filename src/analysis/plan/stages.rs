//! What a fleet earns in one stage, and how well it serves. Each is simulated once, whatever plan it is part of.

use std::collections::{BTreeSet, HashMap};

use super::orders::{Calendar, Order};
use crate::analysis::Runner;
use crate::analysis::runner::parallel;
use crate::analysis::span::every_replication;
use crate::error::Result;

/// The mean outcome of one fleet in one stage.
#[derive(Clone, Copy)]
pub(super) struct StageValue {
    /// The present value of revenue less running costs.
    pub(super) trading_value: f64,
    /// The logarithm of the factor by which the worst target is missed, or zero.
    pub(super) shortfall: f64,
}

/// How good a whole plan is. Service comes before money.
#[derive(Clone, Copy)]
pub(super) struct Score {
    pub(super) shortfall: f64,
    pub(super) npv: f64,
}

impl Score {
    pub(super) fn beats(self, other: Self) -> bool {
        match (self.shortfall - other.shortfall).abs() > 1e-9 {
            true => self.shortfall < other.shortfall,
            false => self.npv > other.npv + 1e-9 * other.npv.abs(),
        }
    }
}

pub(super) struct Stages<'a> {
    runner: &'a Runner,
    pub(super) calendar: &'a Calendar,
    /// By stage and fleet. `None` for a fleet that is not allowed, or whose run is past a limit.
    known: HashMap<(usize, Vec<u32>), Option<StageValue>>,
    /// By stage: the least shortfall that any fleet has had.
    least_shortfalls: Vec<f64>,
}

impl<'a> Stages<'a> {
    pub(super) fn new(runner: &'a Runner, calendar: &'a Calendar) -> Self {
        Self { runner, calendar, known: HashMap::new(), least_shortfalls: vec![f64::INFINITY; calendar.stages.len()] }
    }

    pub(super) fn fleets_tried(&self) -> usize {
        self.known.len()
    }

    /// Simulates those of `wanted`, each a stage and a fleet, that are new.
    pub(super) fn run(&mut self, wanted: impl IntoIterator<Item = (usize, Vec<u32>)>) -> Result<()> {
        let new: BTreeSet<_> = wanted.into_iter().filter(|key| !self.known.contains_key(key)).collect();
        let new: Vec<_> = new.into_iter().collect();
        let values = parallel::map(&new, |(stage, fleet)| {
            let variant = self.calendar.in_stage(*stage, fleet).ok()?;
            let outcome = self.runner.run_span(&variant, &every_replication(&variant)).ok()?;
            Some(StageValue {
                trading_value: outcome.trading_values.iter().sum::<f64>() / outcome.trading_values.len() as f64,
                shortfall: outcome.service.worst_shortfall(&variant),
            })
        });
        for (key, value) in new.into_iter().zip(self.runner.unless_stopped(values)?) {
            let least = &mut self.least_shortfalls[key.0];
            *least = value.map_or(*least, |value| value.shortfall.min(*least));
            self.known.insert(key, value);
        }
        Ok(())
    }

    /// For a fleet that has been run. Where no fleet meets the targets, one that is nearly as good as the best has no
    /// shortfall, so that nodes are not bought to chase what they cannot mend.
    pub(super) fn value(&self, stage: usize, fleet: Vec<u32>) -> Option<StageValue> {
        const NEARLY: f64 = 0.2;
        let least = self.least_shortfalls[stage];
        let forgiven = if least > 0.0 { least + NEARLY } else { 0.0 };
        let value = self.known.get(&(stage, fleet)).copied().flatten()?;
        Some(StageValue { shortfall: (value.shortfall - forgiven).max(0.0), ..value })
    }

    /// Nothing, if the plan is not allowed.
    pub(super) fn score(&mut self, orders: &[Order]) -> Result<Option<Score>> {
        let fleets = self.calendar.fleets(orders);
        self.run(fleets.iter().cloned().enumerate())?;
        let hardware = Score { shortfall: 0.0, npv: self.calendar.all_hardware_value(orders) };
        Ok(fleets.into_iter().enumerate().try_fold(hardware, |score, (stage, fleet)| {
            let value = self.value(stage, fleet)?;
            Some(Score { shortfall: score.shortfall + value.shortfall, npv: score.npv + value.trading_value })
        }))
    }
}
