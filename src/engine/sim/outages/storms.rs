//! The weather of one pool: a clock that runs fast in storms and slow in calm, and on average keeps time.

use rand::RngExt;
use rand_distr::Exp1;

use crate::engine::demand::Random;
use crate::scenario::compiled::FailureStorms;
use crate::units::{Micros, SECOND, micros};

/// Spells by rising time. With none, it is an ordinary clock.
#[derive(Default)]
pub(super) struct Weather(Vec<Spell>);

#[derive(Clone, Copy)]
struct Spell {
    from: Micros,
    /// The seconds that the clock showed then.
    exposure_s: f64,
    rate: f64,
}

impl Weather {
    pub(super) fn new(storms: FailureStorms, (from, to): (Micros, Micros), mut random: Random) -> Self {
        let calm_rate = 1.0 / (1.0 + storms.share * (storms.factor - 1.0));
        let mut spells = Vec::new();
        let mut is_stormy = random.random::<f64>() < storms.share;
        let mut from = from;
        let mut exposure_s = 0.0;
        while from <= to {
            let (rate, mean_s) = match is_stormy {
                true => (calm_rate * storms.factor, storms.mean_s),
                false => (calm_rate, storms.mean_s * (1.0 - storms.share) / storms.share),
            };
            spells.push(Spell { from, exposure_s, rate });
            let length = micros(mean_s * random.sample::<f64, _>(Exp1));
            (from, exposure_s, is_stormy) =
                (from + length, exposure_s + rate * length as f64 / SECOND as f64, !is_stormy);
        }
        Self(spells)
    }

    /// When the clock will have run this many seconds on from `now`.
    pub(super) fn after(&self, now: Micros, seconds: f64) -> Micros {
        let last_before = |count: usize| self.0.get(count.saturating_sub(1));
        let Some(present) = last_before(self.0.partition_point(|spell| spell.from <= now)) else {
            return now + micros(seconds);
        };
        let due_s = present.exposure_s + present.rate * (now - present.from) as f64 / SECOND as f64 + seconds;
        let then = last_before(self.0.partition_point(|spell| spell.exposure_s <= due_s)).unwrap_or(present);
        (then.from + micros((due_s - then.exposure_s) / then.rate)).max(now)
    }
}
