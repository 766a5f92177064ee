//! Where the later windows go. Each stretch has one, and further ones wherever expected demand has moved far from the last.

use std::collections::BTreeSet;
use std::ops::Range;

use super::SimInput;
use super::later::{Anchor, Later, OwnWindow, Source};
use super::work::TenantWork;
use crate::scenario::later::WindowSample;
use crate::scenario::{Holdings, Scenario};
use crate::units::{FOREVER, MONTH, Micros, WEEK, YEAR, hours, times_in};

/// A stretch whose demand moves by more than this share is sampled at both ends.
const NOTABLE_CHANGE: f64 = 0.1;
/// Within a stretch, a window is added each time that demand has moved by this share.
const LARGE_CHANGE: f64 = 0.15;
/// Where there are targets, a year or a stretch whose demand has risen by this share since the last window ends with one.
const SLIGHT_CHANGE: f64 = 0.02;
/// Below this load, a fleet serves falling demand in proportion, so no window is needed to see it.
const ROOMY_LOAD: f64 = 0.4;
/// Growth in a later window stops where one tenant would fill this many fleets, since no more could be sold.
const MAX_FLEETS_OF_DEMAND: f64 = 3.0;
const MAX_WINDOW: Micros = 4 * WEEK;
const THOROUGH_WINDOW: Micros = 2 * WEEK;
const THOROUGH_SPACING: Micros = 6 * MONTH;
/// Where customers who leave take longer than this to replace, only simulation shows what the rest will buy.
const SLOW_REPLACEMENT: Micros = 3 * MONTH;

/// The later windows of a scenario, before they are compiled.
pub(crate) struct Sampling {
    later: Later,
    pub(crate) scenarios: Vec<Scenario>,
}

impl Sampling {
    /// `windows` are the inputs of its `scenarios`.
    pub(crate) fn with(self, windows: Vec<SimInput>) -> Later {
        Later { windows, ..self.later }
    }
}

/// Decides where the windows go.
struct Sampler<'a> {
    scenario: &'a Scenario,
    input: &'a SimInput,
    work: Vec<TenantWork<'a>>,
    /// By pool: the work that one node does.
    node_work: Vec<f64>,
    holdings: Vec<Holdings>,
    max_growths: Vec<f64>,
    length: Micros,
    is_thorough: bool,
    loses_customers: bool,
}

impl SimInput {
    /// Nothing, if the scenario has no planning period.
    pub(crate) fn sampling(&self, scenario: &Scenario) -> Option<Sampling> {
        let wanted = match &scenario.focus {
            Some(focus) => focus.span.clone(),
            None => self.simulated_months_end()..scenario.planning_period()?,
        };
        let sampler = Sampler::new(scenario, self);
        let starts = sampler.stretch_starts();
        let own = scenario.focus.is_none().then(|| self.own_window(&starts)).flatten();
        let mut scenarios = Vec::new();
        let mut anchors =
            Vec::from_iter(own.as_ref().map(|own| sampler.anchor(Source::Own, own.stretch_starts, &own.span)));
        for (&start, end) in starts.iter().zip(starts.iter().skip(1).copied().chain([FOREVER])) {
            let stretch = start.max(wanted.start)..end.min(wanted.end);
            if !stretch.is_empty() {
                let seen_at = own.as_ref().filter(|own| own.stretch_starts == start).map(|own| own.span.end);
                for later in sampler.windows(&stretch, seen_at) {
                    let span = later.elapsed()..later.elapsed() + later.file.run.horizon.0;
                    anchors.push(sampler.anchor(Source::Later(scenarios.len()), start, &span));
                    scenarios.push(later);
                }
            }
        }
        Some(Sampling {
            later: Later {
                skips_own_window: scenario.focus.is_some(),
                own,
                anchors,
                max_growths: sampler.max_growths,
                windows: Vec::new(),
            },
            scenarios,
        })
    }

    /// Its last twelve full months at most, or else its one partial month, if they lie within one stretch.
    fn own_window(&self, stretch_starts: &BTreeSet<Micros>) -> Option<OwnWindow> {
        let end_month = (self.horizon / self.billing_month).max(1);
        let end = (end_month * self.billing_month).min(self.horizon);
        let stretch_starts = *stretch_starts.range(..end).next_back()?;
        let first_month = ((stretch_starts + self.billing_month - 1) / self.billing_month).max(end_month - 12);
        (first_month < end_month).then(|| OwnWindow {
            stretch_starts,
            months: first_month as usize..end_month as usize,
            span: first_month * self.billing_month..end,
        })
    }

    fn plays_a_record(&self) -> bool {
        let replays_outages = self.pools.iter().flat_map(|pool| &pool.outages).any(|outages| outages.replay.is_some());
        replays_outages || self.tenants.iter().any(super::TenantInput::is_played_once)
    }
}

impl<'a> Sampler<'a> {
    fn new(scenario: &'a Scenario, input: &'a SimInput) -> Self {
        let speeds = input.pool_speeds().into_iter().zip(&input.pools);
        let node_work: Vec<f64> = speeds.map(|(speed, pool)| speed * f64::from(pool.cards_per_node)).collect();
        let holdings = scenario.holdings();
        let most_nodes = |held: &Holdings| held.counts().into_iter().map(|(_, nodes)| nodes).fold(1, u64::max) as f64;
        let largest_fleet: f64 = holdings.iter().zip(&node_work).map(|(held, work)| most_nodes(held) * work).sum();
        let work = input.work();
        let max_growth = |work: &TenantWork<'_>| {
            (MAX_FLEETS_OF_DEMAND * largest_fleet / work.at(1.0, &input.span()).max(1e-6 * largest_fleet)).max(1.0)
        };
        let is_thorough = scenario.focus.as_ref().is_some_and(|focus| focus.is_thorough);
        let mut churns = input.tenants.iter().filter_map(|tenant| tenant.terms.churn);
        let loses_customers = churns.any(|churn| churn.replaced_after_h > hours(SLOW_REPLACEMENT));
        // A window much shorter than its warm-up would waste most of the work.
        let weeks = input.settling.base_warmup / (2 * WEEK) + 1;
        Self {
            scenario,
            input,
            max_growths: work.iter().map(max_growth).collect(),
            work,
            node_work,
            holdings,
            length: (weeks * WEEK).clamp(if is_thorough { THOROUGH_WINDOW } else { WEEK }, MAX_WINDOW),
            is_thorough,
            loses_customers,
        }
    }

    /// The longest gap after a window at `time`. Churn changes demand fastest at first.
    fn max_spacing(&self, time: Micros) -> Micros {
        let for_churn = if self.loses_customers { (time / 2).clamp(MONTH, YEAR) } else { FOREVER };
        for_churn.min(if self.is_thorough { THOROUGH_SPACING } else { FOREVER })
    }

    fn anchor(&self, source: Source, stretch_starts: Micros, span: &Range<Micros>) -> Anchor {
        let middle = span.start.midpoint(span.end);
        Anchor { source, stretch_starts, middle, work: self.moment(middle).total() }
    }

    fn stretch_starts(&self) -> BTreeSet<Micros> {
        let of_nodes = self.holdings.iter().flat_map(Holdings::counts).map(|(time, _)| time);
        let terms = self.scenario.file.contracts.values().map(|block| self.scenario.term_of(block));
        of_nodes.chain(terms.flat_map(|term| [term.start, term.end])).filter(|&time| time >= 0).collect()
    }

    /// The scenarios of a stretch's windows. `seen_at` is the end of the scenario's own window, if that lies in it.
    fn windows(&self, stretch: &Range<Micros>, seen_at: Option<Micros>) -> Vec<Scenario> {
        let plays_a_record = self.input.plays_a_record();
        let window = |elapsed: Micros, length: Micros, trace_skipped: Micros| {
            let sample = WindowSample { elapsed, length, trace_skipped, max_growths: self.max_growths.clone() };
            self.scenario.sampled(sample, plays_a_record)
        };
        if plays_a_record && self.scenario.focus.is_some() && stretch.end <= self.input.horizon {
            // The record tells what happens in this very stretch. Whole weeks keep its days in step with the tariffs'.
            let skipped = stretch.start / WEEK * WEEK;
            return vec![window(stretch.start, stretch.end - skipped, skipped)];
        }
        let length = if plays_a_record { self.input.horizon } else { self.length };
        let last_opening = (stretch.end - length).max(stretch.start);
        let mut openings: Vec<Micros> =
            self.times(stretch, seen_at).into_iter().map(|time| time.min(last_opening)).collect();
        openings.dedup();
        openings.into_iter().map(|opening| window(opening, length, 0)).collect()
    }

    /// The times of a stretch that are sampled.
    fn times(&self, stretch: &Range<Micros>, seen_at: Option<Micros>) -> Vec<Micros> {
        let end = stretch.end - 1;
        let has_targets = self.scenario.has_targets();
        let mut times: Vec<Micros> = seen_at.is_none().then_some(stretch.start).into_iter().collect();
        let mut last = self.moment(seen_at.map_or(stretch.start, |time| time - 1));
        for time in times_in(stretch.clone(), MONTH).skip(1) {
            let moment = self.moment(time);
            if last.change_to(&moment) > LARGE_CHANGE || time - last.time >= self.max_spacing(last.time) {
                times.push(time);
                last = moment;
            }
            // Otherwise a year's service would be judged partly by the next year's.
            let year_ends = (time / YEAR + 1) * YEAR;
            if has_targets && year_ends <= time + MONTH && year_ends < stretch.end {
                let closing = self.moment(year_ends - 1);
                if last.change_to(&closing) > SLIGHT_CHANGE {
                    times.push((year_ends - self.length).max(time));
                    last = closing;
                }
            }
        }
        let closing = self.moment(end);
        let change = last.change_to(&closing);
        if change > NOTABLE_CHANGE || end - last.time > self.max_spacing(last.time) / 2 {
            times.push(end);
        } else if change > 0.0 && closing.total() > last.total() {
            // Service is at its worst where demand is highest, so the last window moves there, within its year.
            let was_last = times.pop_if(|time| *time / YEAR == end / YEAR);
            times.extend((was_last.is_some() || has_targets && change > SLIGHT_CHANGE).then_some(end));
        }
        times
    }

    fn moment(&self, time: Micros) -> Moment {
        let prices = self.input.market.expected((time / MONTH) as usize);
        let span = time..time + 1;
        let tenants = self.input.tenants.iter().zip(&self.work).zip(&self.max_growths).enumerate();
        let work = tenants.map(|(index, ((tenant, work), &max_growth))| {
            let present = tenant.terms.churn.map_or(1.0, |churn| {
                let returning = 1.0 / churn.replaced_after_h;
                let settled = returning / (returning + churn.base).max(f64::MIN_POSITIVE);
                settled + (1.0 - settled) * libm::exp(-(returning + churn.base) * hours(time))
            });
            work.at(tenant.pattern.trend_at(time).min(max_growth), &span)
                * self.input.mean_volume(index, &prices)
                * present
        });
        let capacity = self.holdings.iter().zip(&self.node_work).map(|(held, work)| held.nodes_at(time) as f64 * work);
        let compares_cards = self.input.market.differs_by_pool()
            && self.scenario.tenants().any(|entry| entry.shared().response.is_some());
        let pools = (0..self.input.pools.len()).filter(|_| compares_cards);
        Moment {
            time,
            work: work.collect(),
            capacity: capacity.sum(),
            relative_prices: pools.map(|pool| prices.of(pool).list / prices.of(0).list).collect(),
        }
    }
}

/// What is expected at one time.
struct Moment {
    time: Micros,
    /// By tenant.
    work: Vec<f64>,
    capacity: f64,
    /// By pool, where customers compare cards whose prices move apart.
    relative_prices: Vec<f64>,
}

impl Moment {
    fn total(&self) -> f64 {
        self.work.iter().sum()
    }

    /// How far demand moves between the two, as a share of all of it, where scaling this one could not tell the outcome.
    fn change_to(&self, later: &Self) -> f64 {
        let changes = || later.work.iter().zip(&self.work).map(|(after, before)| after - before);
        let is_proportional = changes().all(|change| change <= 0.0) && self.total() < ROOMY_LOAD * self.capacity;
        let moved = changes().map(f64::abs).sum::<f64>() / self.total().max(later.total()).max(f64::MIN_POSITIVE);
        let prices = later.relative_prices.iter().zip(&self.relative_prices);
        let repriced = prices.map(|(after, before)| libm::log(after / before).abs()).fold(0.0, f64::max);
        repriced + if is_proportional { 0.0 } else { moved }
    }
}
