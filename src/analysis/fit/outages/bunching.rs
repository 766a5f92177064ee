//! Failures that come together: on one node soon after its repair, or across the fleet in a storm.

use rustc_hash::FxHashMap;

use crate::analysis::fit::spread::{distribution, sorted};
use crate::analysis::fit::table::{self, Table};
use crate::analysis::fit::window::Window;
use crate::import::OutageRow;
use crate::sorting::Sorting;
use crate::units::{Duration, HOUR, Micros, Quantity};

/// A failure within this share of the mean up time after a repair may be a relapse. As many follow by chance.
const SOON: f64 = 0.02;
/// The scenario's limit.
const MAX_RELAPSES: f64 = 0.9;
/// Storms must make the record this much likelier, as a logarithm. Steady failures do so in under one record in a hundred.
const EVIDENCE: f64 = 5.0;
const MAX_BINS: usize = 4000;
const FACTORS: [f64; 10] = [1.5, 2.0, 3.0, 4.0, 6.0, 10.0, 20.0, 50.0, 100.0, 300.0];
const SHARES: [f64; 10] = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.35, 0.5];

pub(super) struct Relapses {
    /// Of repairs, beyond those that chance would give. Zero if that could be all of them.
    share: f64,
    /// How long those repairs lasted, rising.
    after_s: Vec<f64>,
    /// The times of the other failures.
    pub(super) fresh_failures: Vec<Micros>,
}

impl Relapses {
    pub(super) fn of(rows: &[OutageRow], mtbf_s: f64) -> Self {
        let mut repaired = FxHashMap::default();
        let mut after_s = Vec::new();
        let mut fresh_failures = Vec::new();
        for row in rows {
            let up_s = repaired.insert(row.node, row.up).map(|up| Duration(row.down - up).value());
            match up_s.filter(|up_s| *up_s <= SOON * mtbf_s) {
                Some(up_s) => after_s.push(up_s),
                None => fresh_failures.push(row.down),
            }
        }
        let seen = after_s.len() as f64;
        let by_chance = SOON * rows.len() as f64;
        if seen < 2.0 * by_chance + 3.0 * by_chance.sqrt() + 2.0 {
            return Self { share: 0.0, after_s: Vec::new(), fresh_failures: rows.iter().map(|row| row.down).collect() };
        }
        let share = (seen / rows.len() as f64 - SOON) / (1.0 - SOON);
        Self { share: share.min(MAX_RELAPSES), after_s: sorted(after_s), fresh_failures }
    }

    pub(super) fn write(&self, table: &mut Table) {
        if self.share > 0.0 {
            let share = (self.share * 100.0).round() / 100.0;
            let after = distribution(&self.after_s, table::duration);
            let value = format!("{{ share = {}, after = {after} }}", table::share(share));
            table.key("relapse", value, "Repairs that do not hold, and how long they last.");
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Storms {
    factor: f64,
    share: f64,
    duration_s: f64,
}

impl Storms {
    /// For each length of storm, the likeliest of some round figures, if it is much likelier than a steady rate. Each has
    /// its steps from the likeliest of all. A record often has both short and long storms, and a scenario has one length.
    pub(super) fn candidates(failures: &[Micros], window: &Window) -> Vec<(u32, Option<Self>)> {
        let bins = (4 * failures.len()).min(MAX_BINS).min((window.length() / HOUR) as usize).max(1);
        let bin = window.length() / bins as Micros + 1;
        let mut counts = vec![0.0; bins];
        failures.iter().for_each(|time| counts[((time - window.from) / bin) as usize] += 1.0);
        let bin_s = Duration(bin).value();
        let durations_s = (0..)
            .map(|step| bin_s * 1.5_f64.powi(step))
            .take_while(|duration_s| *duration_s < bins as f64 * bin_s / 4.0);
        let likeliest = |duration_s: f64| {
            let all = FACTORS.into_iter().flat_map(|factor| SHARES.map(|share| Self { factor, share, duration_s }));
            all.map(|storms| (storms.evidence(&counts, bin_s), storms)).max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut found: Vec<_> =
            durations_s.filter_map(likeliest).filter(|&(evidence, _)| evidence > EVIDENCE).collect();
        found.sort_descending(|entry| entry.0);
        let Some(&(most, _)) = found.first() else { return vec![(0, None)] };
        found
            .into_iter()
            .map(|(evidence, storms)| ((4.0 * (1.0 - evidence / most)).ceil() as u32, Some(storms)))
            .collect()
    }

    /// The logarithm of the counts' likelihood over that at a steady rate, by the forward pass of a hidden Markov model.
    fn evidence(self, counts: &[f64], bin_s: f64) -> f64 {
        let calm = 1.0 / (1.0 + self.share * (self.factor - 1.0));
        let rates = [calm, calm * self.factor];
        let mean = crate::analysis::fit::spread::mean(counts);
        let logs = rates.map(libm::log);
        let kept = libm::exp(-bin_s / self.duration_s / (1.0 - self.share));
        let mut stormy = self.share;
        let mut evidence = 0.0;
        for count in counts {
            let [in_calm, in_storm] = [0, 1].map(|state| count * logs[state] - mean * (rates[state] - 1.0));
            let larger = in_calm.max(in_storm);
            let calm = (1.0 - stormy) * libm::exp(in_calm - larger);
            let storm = stormy * libm::exp(in_storm - larger);
            evidence += larger + libm::log(calm + storm);
            stormy = self.share + kept * (storm / (calm + storm) - self.share);
        }
        evidence
    }

    pub(super) fn write(self, table: &mut Table) {
        let share = table::share(self.share);
        let duration = table::duration(self.duration_s);
        let value = format!("{{ factor = {}, share = {share}, duration = {duration} }}", self.factor);
        table.key(
            "storms",
            value,
            "Spells in which all the nodes fail more often. A record holds few, so these are rough.",
        );
    }
}
