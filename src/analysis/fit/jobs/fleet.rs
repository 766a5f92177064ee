//! A fleet that the trace and its fit can both run on, and how long each waits there.

use std::sync::Arc;

use indexmap::IndexSet;

use super::SampledJob;
use crate::analysis::fit::FitInput;
use crate::analysis::fit::result::{Check, Figure};
use crate::analysis::fit::table::{FittedPool, Table, USUAL_CARD, quoted, read_at_past_levels};
use crate::analysis::fit::window::Window;
use crate::analysis::{Estimate, Runner, Warning, WarningKind};
use crate::error::{Error, Result};
use crate::import::{JobRow, JobTrace};
use crate::scenario::catalog::{CARDS, Card, find};
use crate::scenario::{Profile, Scenario, WHOLE};
use crate::text::listed;
use crate::units::{Duration, Micros};

/// Without a number of nodes, the fleet is one that the trace keeps this busy.
const UTILIZATION: f64 = 0.7;
/// The jobs and hours that are simulated for the fit's wait.
const WORK_OF_THE_WAITS: usize = 500_000;
/// Waits that differ by more than this factor, and by more than this many seconds, earn a warning.
const UNLIKE_WAITS: (f64, f64) = (2.0, 60.0);

/// The profiles of a trace, on a card that offers them all.
pub(super) struct Slices {
    card: String,
    slicing: &'static str,
    /// Each one's name, and its share of a card. The first is the whole card.
    profiles: Vec<(String, f64)>,
    /// The place among those of each name in the trace, where several may mean one profile.
    places: Vec<usize>,
}

impl Slices {
    pub(super) fn of(subject: &FitInput, trace: &JobTrace) -> Result<Self> {
        let mut names = IndexSet::from([WHOLE.to_owned()]);
        let places: Vec<usize> =
            trace.profiles.iter().map(|name| names.insert_full(Profile::of_trace(name).to_string()).0).collect();
        let wanted = subject.card.as_deref().map(|name| find("card", name, &CARDS)).transpose()?.map(|(name, _)| name);
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted == name);
        let cards =
            CARDS.get_key_value(USUAL_CARD).into_iter().chain(CARDS.iter()).filter(|&(name, _)| is_wanted(name));
        let offers = cards.flat_map(|card| ["whole", "mig", "vgpu"].map(|slicing| (card, slicing)));
        let mut fitting = offers.filter_map(|((card, kind), slicing)| {
            let profiles = names.iter().map(|name| offered(kind, slicing, name)).collect::<Option<_>>()?;
            Some(Self { card: card.clone(), slicing, profiles, places: places.clone() })
        });
        fitting.next().ok_or_else(|| {
            let card =
                wanted.map_or("no one built-in card offers".to_owned(), |name| format!("`{name}` does not offer"));
            let remedy =
                "fit the jobs of each kind of card on their own, with --only; `cardhour cards` shows what each offers";
            Error::new(format!("{card} all of the profiles {}", listed(names.iter().skip(1))))
                .within(subject.path.to_string_lossy())
                .help(remedy)
        })
    }

    /// The `profile` key for an inline table, with its comma. A whole card needs none.
    pub(super) fn profile_key(&self, slice: usize) -> String {
        match self.profiles[slice].0.as_str() {
            WHOLE => String::new(),
            profile => format!(" profile = {},", quoted(profile)),
        }
    }

    pub(super) fn slice_of(&self, row: &JobRow) -> usize {
        row.profile.map_or(0, |profile| self.places[usize::from(profile)])
    }

    pub(super) fn jobs(&self, trace: &JobTrace, window: &Window) -> Vec<SampledJob> {
        let jobs = trace.rows.iter().map(|row| {
            let slice = self.slice_of(row);
            let cards = f64::from(row.count) * self.profiles[slice].1;
            SampledJob { submit: row.submit - window.shift, duration: row.duration, count: row.count, slice, cards }
        });
        jobs.collect()
    }

    pub(super) fn pool(&self, subject: &FitInput, jobs: &[SampledJob], window: &Window) -> FittedPool {
        let mean_cards = jobs.iter().map(|job| job.cards * job.duration as f64).sum::<f64>() / window.length() as f64;
        // Slices of some profiles leave part of a card unused, so the largest job is given a card for each.
        let cards = jobs.iter().map(|job| f64::from(job.count)).fold(mean_cards / UTILIZATION, f64::max);
        FittedPool {
            name: "main".to_owned(),
            card: self.card.clone(),
            slicing: self.slicing,
            nodes: subject.nodes.unwrap_or((cards / f64::from(subject.cards_per_node)).ceil() as u32),
            cards_per_node: subject.cards_per_node,
        }
    }
}

/// A profile as the catalog spells it, and its share of the card's compute.
fn offered(card: &Card, slicing: &str, name: &str) -> Option<(String, f64)> {
    let is_it = |profile: &&String| profile.eq_ignore_ascii_case(name);
    match slicing {
        _ if name.eq_ignore_ascii_case(WHOLE) => Some((WHOLE.to_owned(), 1.0)),
        "mig" => card.mig.as_ref().and_then(|mig| {
            let name = mig.profiles.keys().find(is_it)?;
            Some((name.clone(), f64::from(mig.profiles[name].compute_slices) / f64::from(mig.compute_slices)))
        }),
        "vgpu" => card.vgpu.as_ref().and_then(|vgpu| {
            let name = vgpu.instances.keys().find(is_it)?;
            Some((name.clone(), 1.0 / f64::from(vgpu.instances[name])))
        }),
        _ => None,
    }
}

/// A file's jobs as they were read, and the keys that replay them.
pub(super) struct Replay<'a> {
    pub(super) subject: &'a FitInput,
    pub(super) jobs: Arc<JobTrace>,
    pub(super) keys: Vec<String>,
}

/// The mean wait of the trace and of the fit. Both begin with an empty fleet.
pub(super) fn waits(
    pool: &FittedPool,
    window: &Window,
    replay: Replay<'_>,
    fitted: &Table,
    work: usize,
) -> Result<Check> {
    let wait = |mut scenario: Scenario, horizon: Option<Micros>| -> Result<Estimate> {
        let run = &mut scenario.file.run;
        match horizon {
            Some(horizon) => run.horizon = Duration(horizon),
            None => run.warmup = Some(Duration(0)),
        }
        let wait = Runner::new().run(&scenario)?.figures.tenants[0].jobs.as_ref().and_then(|jobs| jobs.mean_wait_s);
        wait.ok_or_else(|| Error::new("no job could start on the fleet"))
    };
    // Bare numbers are replayed where they stand, however late the first.
    let end = window.to + if window.is_dated { 0 } else { window.shift };
    let replications = (WORK_OF_THE_WAITS / work).clamp(2, 100);
    let drawn = read_at_past_levels(&format!("{}{fitted}", pool.scenario(window, replications)), window)?;
    let Replay { subject, jobs, keys } = replay;
    let text = format!("{}{}\n{}\n", pool.scenario(window, 2), fitted.heading(), keys.join("\n"));
    let data = wait(drawn.replaying(&text, &subject.path.to_string_lossy(), &subject.reading, jobs)?, Some(end))?;
    let fit = wait(drawn, None)?;
    Ok(Figure::MeanWaitS.check_of(data.mean, fit.mean, (fit.p05, fit.p95)))
}

pub(super) fn waits_differ(wait: &Check, remedy: &str) -> Option<Warning> {
    let short = wait.data.min(wait.fit);
    let long = wait.data.max(wait.fit);
    let message = format!(
        "Jobs wait much {} under the fit than in the replayed trace, so do not size a fleet for its waits by the fit. {remedy}",
        if wait.fit > wait.data { "longer" } else { "less" }
    );
    (long > UNLIKE_WAITS.0 * short && long - short > UNLIKE_WAITS.1)
        .then(|| Warning::new(WarningKind::WaitsDiffer, message))
}
