//! What bursts between two events cost, in closed form.
//!
//! The rate of work is taken to be gamma-distributed, and drawn afresh after exponential times. Its spells above
//! and below capacity are each lumped into one state, as Baiocchi and others did for ATM multiplexers (1991), and a
//! two-state fluid queue has an exact solution.

use statrs::function::gamma::checked_gamma_ur;

use crate::scenario::compiled::CallerInput;

/// What bursts do to requests that a steady flow would have answered.
#[derive(Clone, Copy, Default)]
pub(super) struct Toll {
    /// The share that fail for good, and the retries that each makes.
    pub(super) failed: f64,
    pub(super) retries: f64,
    pub(super) wait_s: f64,
}

/// All rates are in replicas kept busy.
pub(super) struct Spells {
    mean: f64,
    replicas: f64,
    /// The share of the time above capacity, and the mean excess and slack over all time.
    over_share: f64,
    excess: f64,
    slack: f64,
    /// One spell of each kind, and how much longer they would have to be to vary as much as the unlumped ones do.
    cycle_s: f64,
    stretch: f64,
    /// The backlog that batches take in before anything waits.
    absorbed_s: f64,
}

/// The steady state of a queue that is fed by such spells.
struct Dam {
    /// How fast the chance of a backlog falls with its size, in seconds of waiting.
    decay: f64,
    /// How often it rises from empty.
    crossings_per_s: f64,
    /// The work turned away, beyond what a steady flow would lose. Past capacity that is the time that replicas
    /// stand idle, which is the same sum with the two kinds of spell swapped.
    overflow: f64,
}

/// The mean of x^n e^(-rate x) over 0..1, for n = 0 and 1.
fn moments(rate: f64) -> [f64; 2] {
    if rate.abs() < 1e-4 {
        return [1.0 - rate / 2.0, 0.5 - rate / 3.0];
    }
    let plain = -libm::expm1(-rate) / rate;
    [plain, (plain - libm::exp(-rate)) / rate]
}

impl Spells {
    /// Nothing, where the rate as good as never crosses capacity. `absorbs_s` gives the work that a replica
    /// takes into its batch at once, having been busy for some share of its time.
    pub(super) fn new(
        mean: f64,
        variance: f64,
        memory_s: f64,
        replicas: f64,
        absorbs_s: impl Fn(f64) -> f64,
    ) -> Option<Self> {
        let gang = mean * mean / variance;
        let level = replicas * mean / variance;
        let apart = (level - gang) / gang.sqrt();
        if !(gang.is_normal() && level > 0.0 && apart > -7.0 && level < gang + 7.0 * gang.sqrt() + 25.0) {
            return None;
        }
        // The share of the time over capacity, and the mean of the excess and of its square.
        let (over_share, excess, squared) = if gang > 1000.0 {
            let over_share = libm::erfc(apart / std::f64::consts::SQRT_2) / 2.0;
            let excess = libm::exp(-apart * apart / 2.0) / std::f64::consts::TAU.sqrt() - apart * over_share;
            (over_share, variance.sqrt() * excess, variance * (over_share - apart * excess))
        } else {
            let over_share = checked_gamma_ur(gang, level).ok()?;
            let excess = mean * checked_gamma_ur(gang + 1.0, level).ok()? - replicas * over_share;
            (over_share, excess, (mean - replicas + variance / mean) * excess + replicas * variance / mean * over_share)
        };
        let slack = excess + replicas - mean;
        let slack_squared = variance + (mean - replicas).powi(2) - squared;
        let mixing = over_share * (1.0 - over_share);
        let stretch = (mixing * (squared / (excess * excess) + slack_squared / (slack * slack))).max(1.0);
        let cycle_s = memory_s / mixing;
        let is_crossed = excess.min(slack) > 1e-12 * mean && cycle_s.is_normal();
        is_crossed.then(|| {
            let absorbed_s = absorbs_s((1.0 - slack / (1.0 - over_share) / replicas).clamp(0.0, 1.0));
            Self { mean, replicas, over_share, excess, slack, cycle_s, stretch, absorbed_s }
        })
    }

    /// With no room, only the spells' mean matters, and with much, their variance. Between the two this interpolates.
    fn dam(&self, room_s: f64) -> Dam {
        let (depth_s, (less, more)) =
            (room_s + self.absorbed_s, (self.excess.min(self.slack), self.excess.max(self.slack)));
        let spells = self.replicas * depth_s / (less * self.cycle_s);
        let cycle_s = self.cycle_s * libm::pow(self.stretch, spells / (1.0 + spells));
        let decay = self.replicas * (1.0 / less - 1.0 / more) / cycle_s;
        let total = 1.0 + self.replicas * depth_s / (more * cycle_s) * moments(decay * depth_s)[0];
        Dam { decay, crossings_per_s: 1.0 / (cycle_s * total), overflow: less * libm::exp(-decay * depth_s) / total }
    }

    /// Below capacity, in a queue of `room_s`: the work that arrives to find a wait of over `late_s`, and the mean wait.
    fn delays(&self, late_s: f64, room_s: f64) -> (f64, f64) {
        if self.mean >= self.replicas {
            return (0.0, 0.0);
        }
        let rise = self.excess / self.over_share;
        let fall = self.slack / (1.0 - self.over_share);
        let Dam { decay, crossings_per_s, overflow } = self.dam(room_s);
        let beyond_s = room_s - late_s;
        // The work that arrives in each second of waiting near none, and that which finds the queue full.
        let density =
            self.replicas.powi(2) * (1.0 / rise + 1.0 / fall) * crossings_per_s * libm::exp(-decay * self.absorbed_s);
        let at_brim = overflow * (1.0 + self.replicas / rise);
        let late = density * libm::exp(-decay * late_s) * beyond_s * moments(decay * beyond_s)[0] + at_brim;
        let waited = density * room_s * room_s * moments(decay * room_s)[1] + at_brim * room_s;
        (late, waited / self.mean)
    }

    /// The share of served work that is done while a backlog keeps the batches full.
    pub(super) fn crowded_share(&self, room_s: f64) -> f64 {
        let dam = self.dam(room_s);
        let served = self.mean.min(self.replicas) - dam.overflow;
        // Replicas fall short of full speed only while there is no backlog, and then by the mean slack of such a spell.
        let backlogged = 1.0 - (self.replicas - served) * (1.0 - self.over_share) / self.slack;
        let decay = if self.mean < self.replicas { dam.decay } else { 0.0 };
        (backlogged * self.replicas / served * libm::exp(-decay * self.absorbed_s)).clamp(0.0, 1.0)
    }

    /// For a caller in the lowest tier of these spells. `higher` has those of the tiers above it.
    pub(super) fn toll(&self, caller: &CallerInput, room_s: f64, higher: Option<&Self>) -> Toll {
        // Retries meet the same burst, so they count as waiting longer, and not as fresh chances.
        let failing = |patience_s: f64| {
            let lost = |spells: &Self| match caller.abandons && patience_s < room_s {
                true => spells.delays(patience_s, room_s).0,
                false => spells.dam(patience_s).overflow,
            };
            let all = self.mean.min(self.replicas);
            let theirs = higher.map_or(0.0, |spells| spells.mean.min(spells.replicas));
            ((lost(self) - higher.map_or(0.0, lost)) / (all - theirs).max(1e-9 * all)).clamp(0.0, 1.0)
        };
        let at_first = failing(caller.patience_s);
        let mut patience_s = caller.patience_s;
        let mut failed = at_first;
        let mut retries = 0.0;
        for pause_s in &caller.pauses_s {
            patience_s += pause_s + caller.patience_s;
            (retries, failed) = (retries + failed, failing(patience_s));
        }
        let afforded = (caller.retry_budget / f64::max(retries, f64::MIN_POSITIVE)).min(1.0);
        Toll {
            failed: at_first + (failed - at_first) * afforded,
            retries: retries * afforded,
            wait_s: self.delays(room_s, room_s).1.min(caller.patience_s),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_room_all_the_excess_is_lost_and_with_endless_room_none() {
        // An exponential rate with mean 1 exceeds 2 by e^-2 on average.
        let spells = Spells::new(1.0, 1.0, 10.0, 2.0, |_| 0.0).unwrap();
        assert!((spells.dam(0.0).overflow - (-2.0_f64).exp()).abs() < 1e-9);
        assert!(spells.dam(1e4).overflow < 1e-12);
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(256))]
        #[test]
        fn more_room_loses_less_and_no_more_is_late_than_arrives(
            mean in 0.1..20.0, spread in 0.01..3.0, replicas in 1.0..10.0, room_s in 0.0..100.0,
        ) {
            let variance: f64 = mean * mean * spread * spread;
            let Some(spells) = Spells::new(mean, variance, 5.0, replicas, |_| 0.0) else { return Ok(()) };
            proptest::prop_assert!(spells.dam(room_s + 1.0).overflow <= spells.dam(room_s).overflow);
            let (late, wait_s) = spells.delays(0.0, room_s);
            proptest::prop_assert!((0.0..=mean * (1.0 + 1e-6)).contains(&late) && (0.0..=room_s + 1e-9).contains(&wait_s));
        }
    }
}
