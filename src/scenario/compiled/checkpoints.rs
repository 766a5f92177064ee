//! A job's run as cycles of work and of writing a checkpoint.

use serde::Serialize;

use crate::scenario::Checkpoint;
use crate::units::{FOREVER, Interval, Micros, Quantity, SECOND, bisect, micros};

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Checkpoints {
    /// [`FOREVER`] if none is worth writing.
    pub(crate) every: Micros,
    pub(crate) write: Micros,
    pub(crate) restart: Micros,
}

impl Checkpoints {
    pub(super) fn new(written: Checkpoint, faults_per_s: f64) -> Self {
        let every = match written.every {
            Interval::Fixed(every) => every.0,
            Interval::Best if faults_per_s == 0.0 => FOREVER,
            Interval::Best => micros(best_interval(written.write.value() * faults_per_s) / faults_per_s).max(SECOND),
        };
        Self { every, write: written.write.0, restart: written.restart.0 }
    }

    /// How long this much work takes, undisturbed. No checkpoint follows the last of it.
    pub(crate) fn length(&self, work: Micros) -> Micros {
        work.saturating_add(((work - 1).max(0) / self.every).saturating_mul(self.write)).min(FOREVER)
    }

    /// The work that is safe, this far into a run, and all that has been done.
    pub(crate) fn work_in(&self, elapsed: f64) -> (f64, f64) {
        let every = self.every as f64;
        let cycle = self.every as f64 + self.write as f64;
        let cycles = (elapsed / cycle).floor();
        (cycles * every, cycles * every + (elapsed - cycles * cycle).min(every))
    }
}

/// In mean times between faults, as `write` is. By Daly's formula a cycle keeps t of work and takes a time
/// proportional to e^(t + write) - 1, so the best t has 1 - t = e^-(t + write).
fn best_interval(write: f64) -> f64 {
    bisect((0.0, 1.0), 60, |t| t + libm::expm1(-t - write) < 0.0).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_interval_tends_to_youngs_and_beats_its_neighbours() {
        assert!((best_interval(1e-8) / 2e-8_f64.sqrt() - 1.0).abs() < 1e-3);
        let best = best_interval(0.2);
        let goodput = |t: f64| t / (t + 0.2).exp_m1();
        assert!(goodput(best) > goodput(best * 0.99) && goodput(best) > goodput(best * 1.01));
    }

    #[test]
    fn work_is_safe_only_once_its_checkpoint_is_written() {
        let checkpoints = Checkpoints { every: 60, write: 5, restart: 0 };
        assert_eq!([60, 61, 180].map(|work| checkpoints.length(work)), [60, 66, 190]);
        assert_eq!(
            [64.0, 65.0, 100.0].map(|time| checkpoints.work_in(time)),
            [(0.0, 60.0), (60.0, 60.0), (60.0, 95.0)]
        );
    }
}
