//! Which later windows are simulated, and which of them stand for each part of the planning period.
//!
//! A *stretch* is a time in which no node comes or goes and no contract for a block begins or ends. Each stretch has a
//! window of its own, and further ones wherever expected demand has moved far from the last.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;

use super::SimInput;
use super::work::TenantWork;
use crate::scenario::later::WindowSample;
use crate::scenario::{Holdings, Scenario};
use crate::units::{FOREVER, MONTH, Micros, WEEK, YEAR, hours};

/// A stretch whose demand moves by more than this share is sampled at both ends.
const NOTABLE_CHANGE: f64 = 0.1;
/// Within a stretch, a window is added each time that demand has moved by this share.
const LARGE_CHANGE: f64 = 0.25;
/// Where there are targets, a year or a stretch whose demand has risen by this share since the last window ends with one.
const SLIGHT_CHANGE: f64 = 0.02;
/// Below this load, a fleet serves falling demand in proportion, so no window is needed to see it.
const ROOMY_LOAD: f64 = 0.75;
/// Growth in a later window stops where one tenant would fill this many fleets, since no more could be sold.
const MAX_FLEETS_OF_DEMAND: f64 = 3.0;
const MAX_WINDOW: Micros = 4 * WEEK;
const THOROUGH_WINDOW: Micros = 2 * WEEK;
const THOROUGH_SPACING: Micros = 6 * MONTH;
/// Where customers who leave are not replaced, only simulation shows how many are left.
const CHURN_SPACING: Micros = YEAR;

/// What follows a scenario's own window.
#[derive(Serialize)]
pub(crate) struct Later {
    /// Whether the scenario's own window is left out, since only a later span is asked about.
    pub(crate) skips_own_window: bool,
    /// The stretch for which the end of that window stands, if any.
    #[serde(skip)]
    own: Option<OwnWindow>,
    /// By tenant: the growth past which no more could be sold.
    #[serde(skip)]
    pub(crate) max_growths: Vec<f64>,
    /// By their openings.
    pub(crate) windows: Vec<LaterWindow>,
}

#[derive(Clone)]
struct OwnWindow {
    stretch_starts: Micros,
    /// The billing months that stand for later ones.
    months: Range<usize>,
    span: Range<Micros>,
}

#[derive(Serialize)]
pub(crate) struct LaterWindow {
    #[serde(skip)]
    stretch_starts: Micros,
    pub(crate) input: SimInput,
}

/// A window that was simulated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Own,
    Later(usize),
}

/// Part of one stretch, with the windows that stand for it and their weights.
pub(crate) struct Piece {
    pub(crate) span: Range<Micros>,
    pub(crate) sources: Vec<(Source, f64)>,
}

/// The later windows of a scenario, before they are compiled.
pub(crate) struct Sampling {
    later: Later,
    /// Each with the start of its stretch.
    pub(crate) scenarios: Vec<(Micros, Scenario)>,
}

impl Sampling {
    /// `inputs` are those of its `scenarios`.
    pub(crate) fn with(self, inputs: Vec<SimInput>) -> Later {
        let windows = self.scenarios.into_iter().zip(inputs);
        Later {
            windows: windows.map(|((stretch_starts, _), input)| LaterWindow { stretch_starts, input }).collect(),
            ..self.later
        }
    }
}

impl Later {
    /// Whether it adds nothing to the replications, which can then be shared with a scenario that has no later years.
    pub(super) fn adds_nothing(later: &Option<Self>) -> bool {
        later.as_ref().is_none_or(|later| later.windows.is_empty())
    }

    /// The billing months of the scenario's own window that stand for later ones, and their time.
    pub(crate) fn own_months(&self) -> Option<(Range<usize>, Range<Micros>)> {
        self.own.as_ref().map(|own| (own.months.clone(), own.span.clone()))
    }

    /// `span`, cut at each change of stretch. A piece between two windows is a blend of them, by their nearness.
    pub(crate) fn pieces(&self, span: &Range<Micros>) -> Vec<Piece> {
        let middle = |span: &Range<Micros>| span.start.midpoint(span.end);
        let own = self.own.iter().map(|own| (own.stretch_starts, middle(&own.span), Source::Own));
        let later = self.windows.iter().enumerate();
        let later =
            later.map(|(index, window)| (window.stretch_starts, middle(&window.input.span()), Source::Later(index)));
        let all: Vec<(Micros, Micros, Source)> = own.chain(later).collect();
        let stretches: Vec<_> = all.chunk_by(|a, b| a.0 == b.0).collect();
        let ends = stretches.iter().skip(1).map(|next| next[0].0).chain([FOREVER]);
        let piece = |(windows, end): (&&[(Micros, Micros, Source)], Micros)| {
            let span = Some(span.start.max(windows[0].0)..span.end.min(end)).filter(|span| !span.is_empty())?;
            let next = windows.partition_point(|window| window.1 <= middle(&span));
            let sources = match (next.checked_sub(1).map(|before| windows[before]), windows.get(next).copied()) {
                (Some(before), Some(after)) => {
                    let weight = (middle(&span) - before.1) as f64 / (after.1 - before.1) as f64;
                    vec![(before.2, 1.0 - weight), (after.2, weight)]
                }
                (before, after) => vec![(before.or(after)?.2, 1.0)],
            };
            Some(Piece { span, sources })
        };
        stretches.iter().zip(ends).filter_map(piece).collect()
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
    max_spacing: Micros,
}

impl SimInput {
    /// The window's time, on the clock of the scenario's own.
    pub(crate) fn span(&self) -> Range<Micros> {
        self.elapsed..self.elapsed + self.horizon
    }

    /// The time from the opening whose months are all simulated in the scenario's own window.
    pub(crate) fn simulated_months_end(&self) -> Micros {
        let is_skipped = self.later.as_ref().is_some_and(|later| later.skips_own_window);
        if is_skipped || self.billing_month != MONTH { 0 } else { self.horizon / MONTH * MONTH }
    }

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
        for (&start, end) in starts.iter().zip(starts.iter().skip(1).copied().chain([FOREVER])) {
            let stretch = start.max(wanted.start)..end.min(wanted.end);
            if !stretch.is_empty() {
                let seen_at = own.as_ref().filter(|own| own.stretch_starts == start).map(|own| own.span.end);
                scenarios.extend(sampler.windows(&stretch, seen_at).into_iter().map(|later| (start, later)));
            }
        }
        Some(Sampling {
            later: Later {
                skips_own_window: scenario.focus.is_some(),
                own,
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
        let largest_fleet: f64 =
            input.pools.iter().zip(&node_work).map(|(pool, work)| f64::from(pool.places()) * work).sum();
        let work = input.work();
        let max_growth = |work: &TenantWork<'_>| {
            (MAX_FLEETS_OF_DEMAND * largest_fleet / work.at(1.0, &input.span()).max(1e-6 * largest_fleet)).max(1.0)
        };
        let is_thorough = scenario.focus.as_ref().is_some_and(|focus| focus.is_thorough);
        let mut churns = input.tenants.iter().filter_map(|tenant| tenant.terms.churn);
        let loses_customers = churns.any(|churn| churn.replaced_after_h.is_infinite());
        // A window much shorter than its warm-up would waste most of the work.
        let weeks = input.settling.base_warmup / (2 * WEEK) + 1;
        Self {
            scenario,
            input,
            max_growths: work.iter().map(max_growth).collect(),
            work,
            node_work,
            holdings: scenario.holdings(),
            length: (weeks * WEEK).clamp(if is_thorough { THOROUGH_WINDOW } else { WEEK }, MAX_WINDOW),
            max_spacing: match (is_thorough, loses_customers) {
                (true, _) => THOROUGH_SPACING,
                (false, true) => CHURN_SPACING,
                (false, false) => FOREVER,
            },
        }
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
        let has_targets = self.scenario.tenants().any(|entry| entry.has_target());
        let mut times: Vec<Micros> = seen_at.is_none().then_some(stretch.start).into_iter().collect();
        let mut last = self.moment(seen_at.map_or(stretch.start, |time| time - 1));
        for time in (stretch.start..stretch.end).step_by(MONTH as usize).skip(1) {
            let moment = self.moment(time);
            if last.change_to(&moment) > LARGE_CHANGE || time - last.time >= self.max_spacing {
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
        if change > NOTABLE_CHANGE || end - last.time > self.max_spacing / 2 {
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
