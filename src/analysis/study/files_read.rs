//! The files that a study reads.

use std::collections::HashSet;

use super::Study;
use crate::error::Result;
use crate::files::FilesRead;
use crate::scenario::Override;

impl Study {
    /// The study's file, its scenario's, and the traces of every point and of both ends of every sensitivity.
    pub(crate) fn files_read(&self) -> Result<FilesRead> {
        let points = self.points()?.into_iter().map(|(_, set)| set);
        let ends = self.sensitivity.iter().flat_map(|(key, ends)| ends.iter().map(move |end| (key, end)));
        let ends = ends.map(|(key, end)| vec![Override::new(key.clone(), end.clone())]);
        let mut files = self.scenario.files_read().with_files(&self.path);
        // A study may have thousands of points, and few of them differ in their traces.
        let mut seen = HashSet::from([Vec::new()]);
        for set in points.chain(ends) {
            let of_traces: Vec<String> =
                set.iter().filter(|change| may_name_trace(change)).map(Override::to_string).collect();
            if seen.insert(of_traces) {
                files = files.merged(self.scenario_with(&set)?.files_read());
            }
        }
        Ok(files)
    }
}

fn may_name_trace(change: &Override) -> bool {
    change.value.is_table() || change.key.0.last().is_some_and(|name| name == "trace")
}
