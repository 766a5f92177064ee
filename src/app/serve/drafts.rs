//! An answer that comes early and then sharpens, for someone who is watching.

use std::time::{Duration, Instant};

use crate::analysis::{Comparison, Run, RunResult, Runner};
use crate::error::{Key, Result};
use crate::scenario::{Override, Scenario};

/// Drafts that came faster would only flicker.
const MIN_GAP: Duration = Duration::from_millis(150);
/// Rounds for each thread between two drafts. Work that is stopped loses no more.
const MAX_ROUNDS: u32 = 4;

/// What the first replications of a scenario give.
pub(crate) struct Draft<'a> {
    pub(crate) run: &'a Run,
    pub(crate) result: &'a RunResult,
    /// The baseline and then the scenario, on the same replications.
    pub(crate) comparison: Option<&'a Comparison>,
    /// Whether it is all that [`Runner::run`] gives.
    pub(crate) is_final: bool,
}

impl Runner {
    /// Shows drafts on more and more replications, and last the whole result. It should be [`Self::remembering`], or
    /// else each draft begins again.
    pub(crate) fn sharpen(
        &self,
        scenario: &Scenario,
        baseline: Option<&Scenario>,
        mut show: impl FnMut(Draft<'_>),
    ) -> Result<()> {
        // Planning the whole first refuses at once what is past the limits on work.
        let sim_inputs = [scenario]
            .into_iter()
            .chain(baseline)
            .map(|scenario| self.sim_input(scenario))
            .collect::<Result<Vec<_>>>()?;
        let all = scenario.file.run.replications;
        let threads = rayon::current_num_threads().max(2) as u32;
        let mut count =
            sim_inputs.iter().map(|sim_input| self.remembered(sim_input)).min().unwrap_or(0).max(threads).min(all);
        let mut shown: Option<Instant> = None;
        let compared = |count| {
            let pair = |baseline| self.compare(&[first_runs(baseline, count)?, first_runs(scenario, count)?]);
            baseline.map(pair).transpose()
        };
        // A scan of prices takes many times the run, so that the run is worth showing before it.
        while count < all || (count == all && scenario.answers_price()) {
            let run = self.run_alone(&first_runs(scenario, count)?)?;
            if count == all || shown.is_none_or(|at| at.elapsed() >= MIN_GAP) {
                let result = self.result(&run);
                let comparison = compared(count)?;
                show(Draft { run: &run, result: &result, comparison: comparison.as_ref(), is_final: false });
                shown = Some(Instant::now());
            }
            let step = count.min((MAX_ROUNDS * threads).max(count / 4));
            count = if count == all { all + 1 } else { all.min(count + step) };
        }
        let (run, result) = self.unless_stopped(self.run_with(scenario, None)?)?;
        show(Draft { run: &run, result: &result, comparison: compared(all)?.as_ref(), is_final: true });
        Ok(())
    }
}

fn first_runs(scenario: &Scenario, count: u32) -> Result<Scenario> {
    scenario.with(&[Override::new(Key::of(&["run", "replications"]), count)])
}
