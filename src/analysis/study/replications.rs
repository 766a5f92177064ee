//! The figures of single replications, which a study keeps only on request.

use indexmap::IndexMap;

use super::Study;
use crate::analysis::compare::Samples;
use crate::analysis::{Run, Weights};

/// These take 320 MB.
const MAX_VALUES_KEPT: usize = 20_000_000;

impl Study {
    #[cfg(feature = "python")]
    pub(crate) fn keeping_replications(self) -> Self {
        Self { keeps_replications: true, ..self }
    }

    /// For one of so many `points`: every figure or, in a study too large for that, those that it shows. The weight of
    /// each replication comes last, under `weight`.
    pub(super) fn replications_to_keep(
        &self,
        run: &Run,
        samples: &Samples,
        show: &[String],
        points: usize,
    ) -> IndexMap<String, Vec<Option<f64>>> {
        if !self.keeps_replications {
            return IndexMap::new();
        }
        let has_room = points * samples.values().map(Vec::len).sum::<usize>() <= MAX_VALUES_KEPT;
        let kept = samples.iter().filter(|(path, _)| has_room || show.contains(path));
        let values = kept.map(|(path, runs)| (path.clone(), runs.iter().map(|sample| sample.value()).collect()));
        let weights = Weights::of_window(&run.ledgers);
        let weights = (0..run.ledgers.len()).map(|index| Some(weights.relative(index))).collect();
        values.chain([("weight".to_owned(), weights)]).collect()
    }
}
