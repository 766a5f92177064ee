//! A study in pieces that other machines can run. They save points, and the whole study then finds them saved.

use std::str::FromStr;

use indexmap::IndexMap;
use serde::Serialize;

use super::Study;
use crate::analysis::Runner;
use crate::analysis::run::VERSION;
use crate::analysis::runner::parallel;
use crate::error::{Error, Result};
use crate::scenario::{FORMAT, Scenario};

/// One of several machines' shares of a study, written `3/16`.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Shard {
    /// This shard's number, from 1.
    pub(crate) number: usize,
    /// The number of shards.
    pub(crate) of: usize,
}

/// What a shard did. It serializes as `cardhour study --shard --json` prints it.
#[derive(Serialize)]
pub(crate) struct ShardResult {
    format: u32,
    version: &'static str,
    /// Which shard this is.
    pub(crate) shard: Shard,
    /// The simulations in the whole study. Points that differ only in money share one.
    pub(crate) pieces: usize,
    /// The simulations that this shard saved.
    pub(crate) pieces_saved: usize,
}

/// What a study does at a point beyond running it.
#[derive(Clone, Copy, Serialize, serde::Deserialize)]
pub(super) struct Searches {
    equal_service: bool,
    price_response: bool,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let parts = text.split_once('/').map(|(number, of)| (number.trim().parse(), of.trim().parse()));
        match parts {
            Some((Ok(number), Ok(of))) if (1..=of).contains(&number) => Ok(Self { number, of }),
            Some((Ok(0), Ok(_))) => Err("shards count from 1; with Slurm, use an array such as --array=1-16"),
            Some((Ok(_), Ok(_))) => Err("there are not that many shards; write this one's number first, as in 3/16"),
            _ => Err("write this shard's number and how many there are, as in 3/16"),
        }
    }
}

impl Study {
    pub(super) fn searches_at_points(&self) -> Searches {
        Searches { equal_service: self.equal_service, price_response: self.needs_price_response() }
    }
}

impl Runner {
    /// Runs one shard's pieces, for the sake of the points that this runner saves. They are dealt in turn, since
    /// neighbours in a grid cost about the same.
    pub(crate) fn study_shard(&self, study: &Study, shard: Shard) -> Result<ShardResult> {
        let all = self.pieces(study)?;
        let pieces = all.len();
        let own: Vec<_> = all.into_iter().skip(shard.number - 1).step_by(shard.of).collect();
        self.run_piece(own.concat(), study.searches_at_points())?;
        Ok(ShardResult { format: FORMAT, version: VERSION, shard, pieces, pieces_saved: own.len() })
    }

    /// The points of the grid and the ends of the sensitivities, grouped by the simulation that they share.
    pub(super) fn pieces(&self, study: &Study) -> Result<Vec<Vec<Scenario>>> {
        let scenarios = [study.scenarios(&study.points()?)?, study.sensitivity_scenarios()?].concat();
        let keys: Vec<Result<_>> = parallel::map(&scenarios, |scenario| Ok(self.sim_input(scenario)?.fingerprint()));
        let Searches { equal_service, price_response } = study.searches_at_points();
        if let Some(Err(error)) = keys.first().filter(|_| !equal_service && keys.iter().all(Result::is_err)) {
            return Err(Error::clone(error));
        }
        let mut pieces: IndexMap<_, Vec<Scenario>> = IndexMap::new();
        // A point with no `SimInput` has nothing to save, unless it is about to be given a larger fleet.
        for (index, (key, scenario)) in keys.into_iter().zip(scenarios).enumerate() {
            if key.is_ok() || equal_service {
                let piece = pieces.entry((key.map_err(|_| index), scenario.file.run.replications)).or_default();
                // Only a search is steered by money.
                piece.extend((piece.is_empty() || equal_service || price_response).then_some(scenario));
            }
        }
        Ok(pieces.into_values().collect())
    }

    pub(super) fn run_piece(&self, scenarios: Vec<Scenario>, searches: Searches) -> Result<()> {
        // The study itself reports the points that have no result.
        let finish = |run| _ = self.point_result(&run, searches.price_response);
        self.run_points(scenarios, searches.equal_service, finish).map(drop)
    }
}
