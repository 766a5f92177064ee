//! A piece of a study, packed for a worker that may see none of this machine's files but the traces.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Study;
use super::shard::Searches;
use crate::analysis::Runner;
use crate::analysis::runner::saved_points::SOURCE;
use crate::error::{Error, Result};
use crate::scenario::{Scenario, TomlDocument};

#[derive(Serialize, Deserialize)]
pub(crate) struct Parcel {
    /// Of the build that packed it.
    source: String,
    /// Of the scenario's file, beside which its traces are found.
    path: PathBuf,
    /// With their traces' hashes, so that a worker with other data refuses them.
    scenarios: Vec<toml::Table>,
    searches: Searches,
}

impl Runner {
    pub(crate) fn parcels(&self, study: &Study) -> Result<Vec<Parcel>> {
        let pack = |piece: Vec<Scenario>| {
            let path = &piece[0].document.path;

            Parcel {
                source: SOURCE.to_owned(),
                path: crate::files::absolute(path),
                scenarios: piece.iter().map(|scenario| scenario.file.to_table()).collect(),
                searches: study.searches_at_points(),
            }
        };
        Ok(self.pieces(study)?.into_iter().map(pack).collect())
    }

    /// Runs it, for the sake of the points that this runner saves.
    pub(crate) fn run_parcel(&self, parcel: Parcel) -> Result<()> {
        if parcel.source != SOURCE {
            return Err(Error::new(format!(
                "a worker has build {SOURCE} of cardhour, and the study has {}",
                parcel.source
            ))
            .help("install the same release, built from the same source, on every worker"));
        }
        let mut scenarios: Vec<Scenario> = Vec::new();
        for keys in parcel.scenarios {
            scenarios.push(Scenario::resolve(TomlDocument::of_table(&parcel.path, keys), scenarios.first())?);
        }
        self.run_piece(scenarios, parcel.searches)
    }
}
