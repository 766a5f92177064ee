//! The figures of single replications, which a study keeps only on request.

use indexmap::IndexMap;

use super::Study;
use crate::analysis::compare::Samples;

/// These take 320 MB.
const MAX_VALUES_KEPT: usize = 20_000_000;

impl Study {
    #[cfg(feature = "python")]
    pub(crate) fn keeping_replications(self) -> Self {
        Self { keeps_replications: true, ..self }
    }

    /// For one of so many `points`: every figure or, in a study too large for that, those that it shows.
    pub(super) fn replications_to_keep(
        &self,
        samples: &Samples,
        show: &[String],
        points: usize,
    ) -> IndexMap<String, Vec<Option<f64>>> {
        let has_room = points * samples.values().map(Vec::len).sum::<usize>() <= MAX_VALUES_KEPT;
        let kept = samples.iter().filter(|(path, _)| self.keeps_replications && (has_room || show.contains(path)));
        kept.map(|(path, runs)| (path.clone(), runs.iter().map(|sample| sample.value()).collect())).collect()
    }
}
