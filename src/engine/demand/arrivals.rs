//! Poisson arrivals whose rate changes by the hour.

use rand::{Rng, SeedableRng};
use rand_distr::{Distribution, Exp1};

use super::walk::{Shocks, Walk};
use super::{DemandDraw, Random, Stream};
use crate::scenario::compiled::Pattern;
use crate::units::{FOREVER, HOUR, Micros};

/// An hour with more arrivals than this is drawn in parts, which bounds memory.
const BATCH: f64 = 1e6;

/// A tenant's factor on demand, hour after hour: its calendar times its drift and its swings.
pub(super) struct Intensity<'a> {
    pattern: &'a Pattern,
    walk: Option<Walk<'a>>,
    shocks: Shocks,
    /// The swings' standard normal state in hours 0, -1, -2 and so on. The process is the same run
    /// backwards, so it is drawn outwards from the window's opening and no warm-up changes it.
    before: Vec<f64>,
    latest: f64,
}

impl<'a> Intensity<'a> {
    pub(super) fn new(pattern: &'a Pattern, draw: DemandDraw) -> Self {
        let shocks = Shocks::new(pattern, draw, "swings");
        let mut intensity = Self { pattern, walk: Walk::new(pattern, draw), shocks, before: Vec::new(), latest: 0.0 };
        if let Some(swings) = &pattern.swings {
            let mut state = shocks.at(0);
            intensity.before.push(state);
            for hour in (draw.span.0.div_euclid(HOUR)..0).rev() {
                state = intensity.next_swing(state, swings.correlation, hour);
                intensity.before.push(state);
            }
        }
        intensity
    }

    /// Hours must be asked for in order.
    pub(super) fn in_hour(&mut self, hour: i64) -> f64 {
        let walked = self.walk.as_mut().map_or(1.0, |walk| walk.factor(hour.div_euclid(24)));
        let level = self.pattern.as_written(hour) * walked;
        let Some(swings) = &self.pattern.swings else { return level };
        self.latest = if hour <= 0 {
            self.before[-hour as usize]
        } else {
            self.next_swing(self.latest, swings.correlation, hour)
        };
        level * libm::exp(swings.sigma * (self.latest - swings.sigma / 2.0))
    }

    fn next_swing(&self, state: f64, correlation: f64, hour: i64) -> f64 {
        correlation * state + (1.0 - correlation * correlation).sqrt() * self.shocks.at(hour)
    }
}

/// Each hour has its own endless, seeded pile of candidate arrivals, stacked by rate, and keeps
/// those under the rate in force. A higher rate thus keeps every arrival of a lower one.
pub(super) struct Arrivals<'a> {
    per_hour: f64,
    intensity: Option<Intensity<'a>>,
    stream: Stream,
    span: (Micros, Micros),
    next_hour: i64,
    /// The present hour's generator, and how many parts of it there are and have been drawn.
    random: Random,
    parts: (u32, u32),
    expected_per_part: f64,
    part_span: (Micros, Micros),
    /// Latest first. A word's high bits give its time, and all of it seeds the arrival's own draws.
    batch: Vec<u64>,
    /// If they are asked for: each of the batch's words, with the share of the rate at which it would first be drawn.
    heights: Option<Vec<(u64, f64)>>,
}

impl<'a> Arrivals<'a> {
    pub(super) fn new(per_hour: f64, intensity: Option<Intensity<'a>>, stream: Stream, span: (Micros, Micros)) -> Self {
        let first_hour = span.0.div_euclid(HOUR);
        Self {
            per_hour,
            intensity,
            stream,
            span,
            next_hour: first_hour,
            random: stream.at(0),
            parts: (0, 0),
            expected_per_part: 0.0,
            part_span: (0, 0),
            batch: Vec::new(),
            heights: None,
        }
    }

    pub(super) fn with_heights(self) -> Self {
        Self { heights: Some(Vec::new()), ..self }
    }

    /// The least share of the rate at which the last arrival would still have come, or 0 if that was not asked for.
    #[inline(always)]
    pub(super) fn height(&self) -> f64 {
        self.heights.as_ref().and_then(|heights| heights.get(self.batch.len())).map_or(0.0, |&(_, height)| height)
    }

    /// The next arrival and its own generator. Past the end, the time is [`FOREVER`].
    #[inline(always)]
    pub(super) fn next(&mut self) -> (Micros, Random) {
        loop {
            match self.batch.pop() {
                Some(word) => {
                    let (start, length) = self.part_span;
                    let time = start + (((word >> 32) * length as u64) >> 32) as Micros;
                    if time >= self.span.0 {
                        return (time, Random::seed_from_u64(word));
                    }
                }
                None if self.draw_part() => {}
                None => return (FOREVER, self.random.clone()),
            }
        }
    }

    #[inline(never)]
    fn draw_part(&mut self) -> bool {
        if self.parts.0 == self.parts.1 {
            let hour = self.next_hour;
            if hour * HOUR >= self.span.1 {
                return false;
            }
            let expected = self.per_hour * self.intensity.as_mut().map_or(1.0, |intensity| intensity.in_hour(hour));
            let parts = (expected / BATCH) as u32 + 1;
            (self.next_hour, self.random) = (hour + 1, self.stream.at(hour));
            (self.parts, self.expected_per_part) = ((parts, 0), expected / f64::from(parts));
        }
        let edge = |part: u32| (self.next_hour - 1) * HOUR + HOUR * i64::from(part) / i64::from(self.parts.0);
        self.part_span = (edge(self.parts.1), edge(self.parts.1 + 1) - edge(self.parts.1));
        self.parts.1 += 1;
        if self.part_span.0 + self.part_span.1 <= self.span.0 {
            return true;
        }
        let mut random = self.random.clone();
        let mut level = 0.0;
        self.heights.iter_mut().for_each(Vec::clear);
        loop {
            level += Distribution::<f64>::sample(&Exp1, &mut random);
            if level >= self.expected_per_part {
                break;
            }
            let word = random.next_u64();
            self.batch.push(word);
            if let Some(heights) = &mut self.heights {
                heights.push((word, level / self.expected_per_part));
            }
        }
        self.random = random;
        self.batch.sort_unstable_by(|a, b| b.cmp(a));
        if let Some(heights) = &mut self.heights {
            heights.sort_unstable_by_key(|&(word, _)| std::cmp::Reverse(word));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(per_hour: f64, span: (Micros, Micros)) -> Vec<Micros> {
        let mut arrivals = Arrivals::new(per_hour, None, Stream::of_replication(1, 0), span);
        std::iter::repeat_with(|| arrivals.next().0).take_while(|&time| time < span.1).collect()
    }

    #[test]
    fn a_higher_rate_keeps_every_arrival_of_a_lower_one() {
        let low = times(10.0, (0, 500 * HOUR));
        let high = times(11.0, (0, 500 * HOUR));
        assert!(low.iter().all(|time| high.binary_search(time).is_ok()));
        assert!((400..600).contains(&(high.len() - low.len())));
    }

    #[test]
    fn a_warm_up_leaves_the_window_alone() {
        let warmed = times(10.0, (-7 * HOUR / 2, 20 * HOUR));
        assert!(warmed[0] >= -7 * HOUR / 2 && warmed[0] < 0);
        assert!(warmed.ends_with(&times(10.0, (0, 20 * HOUR))));
    }

    #[test]
    fn gaps_are_exponential_even_when_an_hour_is_drawn_in_parts() {
        let times = times(2.5e6, (0, HOUR));
        let long_gaps = times.windows(2).filter(|pair| pair[1] - pair[0] > 1440).count();
        assert!(times.is_sorted() && (times.len() as f64 / 2.5e6 - 1.0).abs() < 0.003);
        assert!((long_gaps as f64 / times.len() as f64 - (-1.0_f64).exp()).abs() < 0.002);
    }
}
