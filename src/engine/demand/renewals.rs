//! Arrivals with independent gaps of any law, at a rate that changes by the hour.
//!
//! Gaps are measured on a clock that counts expected arrivals, and so runs faster in busy hours. The gap that spans
//! the window's opening is drawn first, as one that is met in progress, and the others outwards from it. Every hour thus
//! has its stated mean, and no warm-up changes the window.

use rand::RngExt;

use super::arrivals::Intensity;
use super::{Random, Stream};
use crate::units::{Distribution, FOREVER, HOUR, Micros};

pub(super) struct Renewals<'a> {
    per_hour: f64,
    intensity: Intensity<'a>,
    span: (Micros, Micros),
    gaps: Gaps<'a>,
    /// For each arrival's own draws.
    stream: Stream,
    /// The arrivals expected in the hours of the warm-up that are still to come, latest first.
    warmup_hours: Vec<f64>,
    hour: i64,
    /// The clock as that hour begins, and as it ends. It reads zero as the window opens.
    hour_span: (f64, f64),
    /// The next arrival, and the clock when it comes. The first after the opening is number 0.
    index: i64,
    clock: f64,
}

struct Gaps<'a> {
    lengths: &'a Distribution,
    stream: Stream,
    /// The clock at the last arrival before the opening, and at the first after it.
    around_opening: (f64, f64),
}

impl<'a> Gaps<'a> {
    fn new(lengths: &'a Distribution, stream: Stream) -> Self {
        let mut random = stream.at(0);
        let length = lengths.sample_by_length(&mut random);
        let left = length * random.random::<f64>();
        Self { lengths, stream, around_opening: (left - length, left) }
    }

    /// The gap that ends with arrival `index`, which is not 0.
    fn before(&self, index: i64) -> f64 {
        self.lengths.sample(&mut self.stream.at(index))
    }
}

impl<'a> Renewals<'a> {
    /// `lengths` has a mean of 1.
    pub(super) fn new(
        per_hour: f64,
        lengths: &'a Distribution,
        mut intensity: Intensity<'a>,
        stream: Stream,
        span: (Micros, Micros),
    ) -> Self {
        let first_hour = span.0.div_euclid(HOUR).min(0);
        let mut warmup_hours: Vec<f64> = (first_hour..0).map(|hour| per_hour * intensity.in_hour(hour)).collect();
        warmup_hours.reverse();
        let start = -warmup_hours.iter().sum::<f64>();
        let gaps = Gaps::new(lengths, stream.named("gaps"));
        let mut index = 0;
        let (mut earlier, mut clock) = gaps.around_opening;
        while earlier > start {
            index -= 1;
            clock = earlier;
            earlier -= gaps.before(index);
        }
        let hour = first_hour - 1;
        Self { per_hour, intensity, span, gaps, stream, warmup_hours, hour, hour_span: (start, start), index, clock }
    }

    /// The next arrival and its own generator. Past the end, the time is [`FOREVER`].
    #[inline(never)]
    pub(super) fn next(&mut self) -> (Micros, Random) {
        loop {
            let random = self.stream.at(self.index);
            while self.clock >= self.hour_span.1 {
                if (self.hour + 1) * HOUR >= self.span.1 {
                    return (FOREVER, random);
                }
                self.begin_next_hour();
            }
            let (from, to) = self.hour_span;
            let into_hour = ((self.clock - from) / (to - from) * HOUR as f64) as Micros;
            let time = self.hour * HOUR + into_hour.clamp(0, HOUR - 1);
            self.index += 1;
            self.clock = match self.index {
                0 => self.gaps.around_opening.1,
                index => self.clock + self.gaps.before(index),
            };
            if time >= self.span.0 {
                return (time, random);
            }
        }
    }

    fn begin_next_hour(&mut self) {
        self.hour += 1;
        let expected = self.warmup_hours.pop().unwrap_or_else(|| self.per_hour * self.intensity.in_hour(self.hour));
        let from = self.hour_span.1;
        // The warm-up's rounding is dropped at the opening, so that it leaves no mark on the window.
        self.hour_span = (from, if self.hour == -1 { 0.0 } else { from + expected });
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::demand::{DemandDraw, JobStream, Stream};
    use crate::scenario::Scenario;
    use crate::scenario::compiled::SimInput;
    use crate::units::{HOUR, Micros};

    const MINUTE: Micros = HOUR / 60;

    fn times(keys: &str, span: (Micros, Micros)) -> Vec<Micros> {
        let text = format!(
            "format = 1\npools.main = {{ card = 't4', nodes = 1, cards_per_node = 1 }}\n\
             training.jobs = {{ arrivals = '6/h', duration = '1min', {keys} }}"
        );
        let input = SimInput::compile(&Scenario::from_toml(&text).unwrap()).unwrap();
        let draw = DemandDraw { span, ..DemandDraw::at_forecast(&input, Stream::of_replication(1, 0)) };
        let mut stream = JobStream::new(&input, 0, input.tenants[0].jobs().unwrap(), draw);
        let next = || Some(stream.next_time()).filter(|&time| time < span.1).inspect(|_| _ = stream.take());
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn deterministic_gaps_stay_even_through_the_opening() {
        let times = times("gaps.dist = 'deterministic'", (-50 * HOUR, 50 * HOUR));
        assert_eq!(times.len(), 600);
        assert!(times.windows(2).all(|pair| pair[1] - pair[0] == 10 * MINUTE));
    }

    #[test]
    fn a_warm_up_leaves_the_window_alone() {
        let keys = "gaps = { dist = 'gamma', cv = 2 }, shape = 'office-hours', swings = { sd = '30%', memory = '6h' }";
        let warmed = times(keys, (-195 * HOUR / 2, 100 * HOUR));
        let (before, window) = warmed.split_at(warmed.partition_point(|&time| time < 0));
        assert!(warmed.is_sorted() && before.len() > 100 && before[0] >= -195 * HOUR / 2);
        assert_eq!(window, times(keys, (0, 100 * HOUR)));
    }

    #[test]
    fn gaps_have_the_stated_mean_and_spread() {
        // A Weibull of shape 2 has a variance of 4 / pi - 1 times its squared mean.
        for (gaps, cv) in [("'gamma', cv = 2", 2.0), ("'lognormal', cv = 0.8", 0.8), ("'weibull', shape = 2", 0.5227)] {
            let times = times(&format!("gaps = {{ dist = {gaps} }}"), (0, 40_000 * HOUR));
            let lengths = times.windows(2).map(|pair| (pair[1] - pair[0]) as f64 / (10 * MINUTE) as f64);
            let variance = lengths.map(|length| (length - 1.0).powi(2)).sum::<f64>() / times.len() as f64;
            assert!((times.len() as f64 / 240_000.0 - 1.0).abs() < 0.015, "{gaps}: {}", times.len());
            assert!((variance.sqrt() / cv - 1.0).abs() < 0.02, "{gaps}: {variance}");
        }
    }
}
