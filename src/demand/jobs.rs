//! A tenant's jobs, drawn or replayed, in order of arrival.

use rand::{Rng, RngExt, SeedableRng};

use super::arrivals::Arrivals;
use super::{Random, Stream};
use crate::plan::{Jobs, Pattern, Source};
use crate::trace::JobRow;
use crate::units::{FOREVER, Micros, micros};

/// The most jobs that one arrival brings.
const MOST_FAN_OUT: f64 = 1e7;

pub(crate) struct NewJob {
    pub(crate) request: usize,
    /// Its run time at speed 1.
    pub(crate) work: Micros,
    pub(crate) time_limit: Micros,
    /// For what it draws later: patience and backoff.
    pub(crate) random: Random,
}

pub(crate) struct JobStream<'a> {
    jobs: &'a Jobs,
    feed: Feed<'a>,
    /// The present arrival: when it comes, its generator, and the jobs left in it.
    time: Micros,
    random: Random,
    left: u32,
}

enum Feed<'a> {
    Drawn(Arrivals<'a>),
    /// `rows[0]` is the present one.
    Rows {
        rows: &'a [JobRow],
        stream: Stream,
        demand_factor: f64,
    },
}

impl<'a> JobStream<'a> {
    pub(crate) fn new(
        jobs: &'a Jobs,
        pattern: &'a Pattern,
        stream: Stream,
        demand_factor: f64,
        span: (Micros, Micros),
    ) -> Self {
        let feed = match &jobs.source {
            Source::Poisson { per_hour, .. } => {
                Feed::Drawn(Arrivals::new(per_hour * demand_factor, Some(pattern), stream, span))
            }
            Source::Trace(replay) => Feed::Rows { rows: replay.rows(span.0, span.1), stream, demand_factor },
        };
        let mut stream = Self { jobs, feed, time: 0, random: stream.at(0), left: 0 };
        stream.advance();
        stream
    }

    /// When the next job arrives: [`FOREVER`] if there is none.
    #[inline]
    pub(crate) fn next_time(&self) -> Micros {
        self.time
    }

    #[inline]
    pub(crate) fn take(&mut self) -> NewJob {
        let mut random = Random::seed_from_u64(self.random.next_u64());
        self.left -= 1;
        let (request, work, time_limit) = match (&self.jobs.source, &mut self.feed) {
            (Source::Poisson { pick, sizes, .. }, _) => {
                let size = &sizes[pick.sample(&mut random) as usize];
                (size.request, micros(size.duration_s.sample(&mut random)), None)
            }
            (Source::Trace(replay), Feed::Rows { rows, .. }) => {
                let row = &rows[0];
                *rows = &rows[usize::from(self.left == 0)..];
                (replay.requests[&row.count], row.duration, row.time_limit)
            }
            (Source::Trace(_), Feed::Drawn(_)) => unreachable!("a trace is fed by rows"),
        };
        if self.left == 0 {
            self.advance();
        }
        NewJob { request, work, time_limit: time_limit.unwrap_or(self.jobs.time_limit), random }
    }

    #[inline]
    fn advance(&mut self) {
        match (&self.jobs.source, &mut self.feed) {
            (Source::Poisson { fan_out, .. }, Feed::Drawn(arrivals)) => {
                (self.time, self.random) = arrivals.next();
                self.left = (fan_out.sample(&mut self.random) + 0.5).clamp(1.0, MOST_FAN_OUT) as u32;
            }
            (Source::Trace(replay), Feed::Rows { rows, stream, demand_factor }) => {
                // Forecast error drops or repeats rows, so that each comes `demand_factor` times on average.
                while let Some(row) = rows.first() {
                    (self.time, self.random) = (row.submit + replay.offset, stream.at(rows.len() as i64));
                    self.left = (*demand_factor + self.random.random::<f32>() as f64) as u32;
                    if self.left > 0 {
                        return;
                    }
                    *rows = &rows[1..];
                }
                self.time = FOREVER;
            }
            _ => unreachable!("the feed is made from the source"),
        }
    }
}
