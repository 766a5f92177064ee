//! Servers that follow the load, and what starting and stopping them costs.

use super::profile::{DAY_S, HOUR_S, MONTH_H, MONTH_S, Profile};

/// The whole servers that carry this load: one at least.
pub(super) fn whole(load: f64) -> f64 {
    (load * (1.0 - 1e-12)).ceil().max(1.0)
}

/// A rule for how many servers to hold.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scaler {
    pub(super) target_utilization: f64,
    pub(super) cold_start_s: f64,
    pub(super) scale_down_after_s: f64,
    pub(super) spares: f64,
    pub(super) reaches_zero: bool,
}

/// A month's server-hours, spares aside.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Held {
    pub(super) ready_h: f64,
    pub(super) starting_h: f64,
    pub(super) interrupted_h: f64,
    pub(super) starts: f64,
    pub(super) most: f64,
    /// The share of the load that waits for a server to start.
    pub(super) delayed_share: f64,
}

/// The mean demand on servers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    /// In servers at full load.
    pub(super) load: f64,
    pub(super) requests_per_s: f64,
    pub(super) request_s: f64,
}

impl Scaler {
    /// However this mean load is spread, it holds no fewer servers on average, spares included.
    pub(super) fn fewest(&self, load: f64) -> f64 {
        if self.reaches_zero { load } else { (load / self.target_utilization).max(1.0) + self.spares }
    }

    pub(super) fn follow(&self, profile: &Profile, demand: Demand) -> Held {
        let steps = &profile.steps;
        let step_s = profile.step_s;
        let count = profile.steps.len();
        let kept = self.scale_down_after_s / step_s;
        let wanted: Vec<f64> = profile
            .recent_highs(kept as usize + 1)
            .iter()
            .map(|step| whole(step * demand.load / self.target_utilization))
            .collect();
        let lag = ((self.cold_start_s / step_s).ceil() as usize).clamp(1, count);
        let mut held = Held::default();
        let mut sum = 0.0;
        let mut short = 0.0;
        let back = |at: usize, by: usize| if at >= by { at - by } else { at + count - by };
        for (at, &now) in wanted.iter().enumerate() {
            let before = wanted[back(at, 1)];
            sum += now + kept.fract() * (before - now).max(0.0);
            held.starts += (now - before).max(0.0);
            held.most = held.most.max(now);
            short += (steps[at] * demand.load - now.min(wanted[back(at, lag)]) - self.spares).max(0.0);
        }
        held.delayed_share = short * (self.cold_start_s / step_s).min(1.0) / (demand.load * count as f64);
        if self.reaches_zero {
            let (asleep, wakings, delayed_share) = self.sleep(profile, demand);
            sum -= asleep;
            held.starts += wakings;
            held.delayed_share = (held.delayed_share + delayed_share).min(1.0);
        }
        held.starts *= MONTH_S / (count as f64 * step_s);
        held.ready_h = (sum / count as f64).max(demand.load) * MONTH_H;
        held.starting_h = held.starts * self.cold_start_s / HOUR_S;
        held
    }

    /// The last server stops when no request has come for a while. With Poisson arrivals within each step, gives
    /// the steps for which it is not ready, the times that it wakes, and the share of requests that wait for that.
    fn sleep(&self, profile: &Profile, demand: Demand) -> (f64, f64, f64) {
        let steps = &profile.steps;
        let step_s = profile.step_s;
        let count = profile.steps.len();
        let awake_s = demand.request_s + self.scale_down_after_s;
        let window = ((awake_s / step_s).round() as usize).clamp(1, count);
        let quiet_chance = |recent: f64| match recent.max(0.0) / window as f64 * demand.requests_per_s * awake_s {
            40.0.. => 0.0,
            expected => libm::exp(-expected),
        };
        let mut recent: f64 = steps[count - window..].iter().sum();
        let mut asleep = 0.0;
        let mut wakings = 0.0;
        let mut delayed = 0.0;
        let mut was_quiet = quiet_chance(recent);
        for (at, step) in steps.iter().enumerate() {
            recent += step - steps[if at >= window { at - window } else { at + count - window }];
            let quiet = quiet_chance(recent);
            let per_s = step * demand.requests_per_s;
            // Each cycle of sleep and work is longer by its cold start.
            let stretch = 1.0 + per_s * self.cold_start_s * quiet;
            let starts = (per_s * step_s * quiet / stretch).max(was_quiet - quiet);
            asleep += 1.0 - (1.0 - quiet) / stretch;
            wakings += starts;
            delayed += starts * (1.0 + per_s * self.cold_start_s);
            was_quiet = quiet;
        }
        (asleep, wakings, delayed / (demand.requests_per_s * step_s * count as f64))
    }
}

/// A run a day at full load, on the fewest servers that finish within the day. Interruptions take `lost_share`
/// of the time billed.
pub(super) fn daily_batch(load: f64, cold_start_s: f64, lost_share: f64) -> Held {
    let most = whole(load * DAY_S / (DAY_S * (1.0 - lost_share) - cold_start_s).max(1.0));
    let starts = most * MONTH_S / DAY_S;
    let ready_h = load * MONTH_H;
    let starting_h = starts * cold_start_s / HOUR_S;
    let interrupted_h = (ready_h + starting_h) * lost_share / (1.0 - lost_share);
    Held { ready_h, starting_h, interrupted_h, starts, most, delayed_share: 0.0 }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    const SERVERLESS: Scaler = Scaler {
        target_utilization: 1.0,
        cold_start_s: 120.0,
        scale_down_after_s: 300.0,
        spares: 0.0,
        reaches_zero: true,
    };

    /// Request by request, through ten months of hours at these rates: (hours billed, starts, share delayed).
    fn simulated(profile: &Profile, demand: Demand) -> [f64; 3] {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let mut now = 0.0;
        let mut ready_at = 0.0;
        let mut stops_at = 0.0_f64;
        let mut billed_s = 0.0;
        let mut starts = 0.0;
        let mut delayed = 0.0;
        let mut requests = 0.0;
        while now < 10.0 * MONTH_S {
            now -= libm::log(1.0 - random.random::<f64>()) / (demand.requests_per_s * profile.peak());
            if random.random::<f64>() * profile.peak() >= profile.steps[(now / HOUR_S) as usize % profile.steps.len()] {
                continue;
            }
            if now > stops_at {
                (ready_at, stops_at, starts) = (now + SERVERLESS.cold_start_s, now, starts + 1.0);
            }
            let until = f64::max(now, ready_at) + demand.request_s + SERVERLESS.scale_down_after_s;
            (billed_s, stops_at) = (billed_s + until - stops_at, until);
            (delayed, requests) = (delayed + f64::from(now < ready_at), requests + 1.0);
        }
        [billed_s / HOUR_S / 10.0, starts / 10.0, delayed / requests]
    }

    #[test]
    fn scaling_to_zero_agrees_with_a_simulation_of_each_request() {
        let office: Vec<f64> = (0..24).map(|hour| f64::from((9..18).contains(&hour))).collect();
        for (heights, per_hour) in [(&[1.0][..], 1.0), (&[1.0], 10.0), (&[1.0], 30.0), (&office, 2.0), (&office, 100.0)]
        {
            let profile = Profile::new(heights, HOUR_S);
            let demand = Demand { load: 1e-4, requests_per_s: per_hour / HOUR_S, request_s: 20.0 };
            let held = SERVERLESS.follow(&profile, demand);
            let found = [held.ready_h + held.starting_h, held.starts, held.delayed_share];
            for (found, truth) in found.into_iter().zip(simulated(&profile, demand)) {
                assert!((found / truth - 1.0).abs() < 0.05, "{per_hour} an hour: {found} against {truth}");
            }
        }
    }

    #[test]
    fn an_autoscaler_keeps_the_most_that_it_lately_wanted() {
        // Loads of 1, 4, 1, 1, 2 and 1 servers, a minute each, kept for a minute and a half.
        let profile = Profile::new(&[1.0, 4.0, 1.0, 1.0, 2.0, 1.0], 60.0);
        let scaler = Scaler { cold_start_s: 30.0, scale_down_after_s: 90.0, reaches_zero: false, ..SERVERLESS };
        let held = scaler.follow(&profile, Demand { load: 10.0 / 6.0, requests_per_s: 9.0, request_s: 1.0 });
        assert!((held.ready_h / MONTH_H - (1.5 + 4.0 + 4.0 + 2.5 + 2.0 + 2.0) / 6.0).abs() < 1e-9, "{held:?}");
        assert!((held.starts / (MONTH_S / 360.0) - 4.0).abs() < 1e-9 && held.most == 4.0, "{held:?}");
        assert!((held.delayed_share - (3.0 + 1.0) / 2.0 / 10.0).abs() < 1e-9, "{held:?}");
    }
}
