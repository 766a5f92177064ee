//! What a record says of the demand that follows it.

mod filter;
mod records;

use serde::{Deserialize, Serialize};

use filter::Posterior;
pub(crate) use records::{Group, Record, jobs_by_the_hour, whole_days};

const HOURS_A_WEEK: usize = 168;
/// Older days say nothing more of the next ones.
const MAX_DAYS: i64 = 3640;
/// The days before the oldest whole week count as one more week if there are this many, with days of the next to fill it.
const DAYS_FOR_A_WEEK: usize = 4;
/// The last weeks of a record count as at least this share of the mean, since an empty week has no logarithm.
const LEAST_WEEK: f64 = 0.02;

/// The demand that is expected to follow a record, and how far it may be wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DemandForecast {
    /// The whole days of the trace that the forecast rests on.
    pub days: usize,
    /// The demand at the trace's end, as a multiple of its mean.
    pub level: f64,
    /// The standard deviation of `level`, as a share of it.
    pub level_error: f64,
    /// The standard deviation of a week's change in the logarithm of demand.
    pub drift_per_week: f64,
    /// The standard deviation of `drift_per_week`, as a share of it.
    pub drift_error: f64,
    /// The expected change in the logarithm of demand in a week. It lasts as long as the trace did.
    pub trend_per_week: f64,
    /// The standard deviation of `trend_per_week`.
    pub trend_error_per_week: f64,
    /// Like the next, over the record's mean, and oldest first: the level in each week, without that week's noise.
    #[serde(skip)]
    weekly_levels: Vec<f64>,
    /// The demand in each day.
    #[serde(skip)]
    daily_demand: Vec<f64>,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The variance that its uneven hours alone give to the logarithm of a week's total. A few large jobs make it high.
fn chance_variance(hours: &[f64]) -> f64 {
    let steps = hours.windows(2).map(|pair| (pair[1] - pair[0]).powi(2) / 2.0);
    steps.sum::<f64>() / hours.iter().sum::<f64>().powi(2)
}

impl DemandForecast {
    /// From the demand in each hour of a record's whole days. Nothing, if there was none.
    pub(crate) fn of_hours(hours: &[f64]) -> Option<Self> {
        let overall = Some(mean(hours)).filter(|&mean| mean > 0.0)?;
        let mut weeks: Vec<&[f64]> = hours.rchunks_exact(HOURS_A_WEEK).collect();
        if weeks.is_empty() || hours.len() % HOURS_A_WEEK >= DAYS_FOR_A_WEEK * 24 {
            weeks.push(&hours[..hours.len().min(HOURS_A_WEEK)]);
        }
        weeks.reverse();
        let weeks = &weeks[weeks.iter().position(|week| mean(week) > 0.0)?..];
        let totals: Vec<f64> = weeks.iter().map(|week| mean(week) / overall).collect();
        // An empty week that demand came back from is a gap, and says nothing of the level.
        let last_busy = totals.iter().rposition(|&total| total > 0.0)?;
        let logarithm =
            |(week, &total): (usize, &f64)| (total > 0.0 || week > last_busy).then(|| libm::log(total.max(LEAST_WEEK)));
        let seen: Vec<Option<f64>> = totals.iter().enumerate().map(logarithm).collect();
        let by_chance: Vec<f64> =
            weeks.iter().filter(|week| mean(week) > 0.0).map(|week| chance_variance(week)).collect();
        let posterior = Posterior::of_weeks(seen[0]?, &seen[1..], mean(&by_chance));

        // The filter follows logarithms, so it finds the median week, which lies below the mean one.
        let medians: Vec<f64> = posterior.smoothed(&seen).into_iter().map(libm::exp).collect();
        let to_mean = mean(&totals.iter().zip(&medians).map(|(total, median)| total / median).collect::<Vec<_>>());
        let Posterior { level, trend, step_sd, .. } = posterior;
        Some(Self {
            days: hours.len() / 24,
            level: if totals.len() == 1 { totals[0] } else { libm::exp(level.mean + level.variance / 2.0) * to_mean },
            level_error: libm::expm1(level.variance).sqrt(),
            drift_per_week: step_sd.mean,
            drift_error: step_sd.variance.sqrt() / step_sd.mean.max(f64::MIN_POSITIVE),
            trend_per_week: trend.mean,
            trend_error_per_week: trend.variance.sqrt(),
            weekly_levels: medians.iter().map(|median| median * to_mean).collect(),
            daily_demand: hours.chunks(24).map(|day| mean(day) / overall).collect(),
        })
    }

    /// The level so many days before the record's end, over the record's mean.
    pub(crate) fn past_level(&self, days_ago: f64) -> f64 {
        let last = (self.weekly_levels.len() - 1) as f64;
        let week = (last + 0.5 - days_ago / 7.0).clamp(0.0, last);
        let [before, after] = [week.floor(), week.ceil()].map(|week| self.weekly_levels[week as usize]);
        before + (after - before) * week.fract()
    }

    /// The factors that bring each of the record's last `count` blocks, oldest first, from its own level to the present one.
    pub(crate) fn block_weights(&self, days_each: usize, count: usize) -> Vec<f64> {
        let middles = (0..count).map(|later_blocks| (later_blocks as f64 + 0.5) * days_each as f64);
        let weights: Vec<f64> = middles.map(|days_ago| 1.0 / self.past_level(days_ago)).collect();
        let blocks = self.daily_demand.rchunks_exact(days_each).zip(&weights);
        let weighted = mean(&blocks.map(|(days, weight)| mean(days) * weight).collect::<Vec<_>>());
        let to_level = if weighted > 0.0 { self.level / weighted } else { 1.0 };
        weights.iter().rev().map(|weight| weight * to_level).collect()
    }

    /// The standard deviation of the level over the next four weeks, as a share of the record's mean.
    fn uncertainty(&self) -> f64 {
        self.level * (self.level_error.powi(2) + 4.0 / 3.0 * self.drift_per_week.powi(2)).sqrt()
    }
}

/// Forecasts each part of one record, from its demand in each hour. Also gives the correlation between the parts at which
/// their sum is as uncertain as a forecast of the whole record is.
pub(crate) fn forecast_parts(parts: impl Iterator<Item = Vec<f64>>) -> (Vec<Option<DemandForecast>>, f64) {
    let mut whole = Vec::new();
    let mut forecasts = Vec::new();
    let mut sds = Vec::new();
    for hours in parts {
        let forecast = DemandForecast::of_hours(&hours);
        sds.extend(forecast.as_ref().map(|forecast| forecast.uncertainty() * mean(&hours)));
        forecasts.push(forecast);
        whole.resize(hours.len(), 0.0);
        whole.iter_mut().zip(hours).for_each(|(sum, part)| *sum += part);
    }
    let if_independent: f64 = sds.iter().map(|sd| sd * sd).sum();
    let if_as_one = sds.iter().sum::<f64>().powi(2);
    let of_whole = (sds.len() > 1).then(|| DemandForecast::of_hours(&whole)).flatten();
    let variance = of_whole.map(|forecast| (forecast.uncertainty() * mean(&whole)).powi(2));
    (
        forecasts,
        variance.map_or(1.0, |variance| ((variance - if_independent) / (if_as_one - if_independent)).clamp(0.0, 1.0)),
    )
}
