//! The traces and other files that a page's scenarios may name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::locked;
use crate::error::{Error, ErrorKind};
use crate::files::Files;
use crate::text::listed;

/// Each of a browser's workers holds a copy of a dropped file, and of its rows.
pub(in crate::app) const MAX_DROPPED_BYTES: usize = 200_000_000;
/// Past this, the files that were dropped first are forgotten.
const MAX_DROPPED_IN_ALL: usize = 5 * MAX_DROPPED_BYTES;

/// Files by id. An id is the hash of the content, so a baseline keeps its trace when another of that name is dropped.
#[derive(Default)]
pub(super) struct Shelf {
    /// Those that the first scenario named.
    read: BTreeMap<String, Arc<[u8]>>,
    dropped: IndexMap<String, Arc<[u8]>>,
}

fn id_of(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A browser gives the name of a dropped file without its folders.
fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase()
}

impl Shelf {
    pub(super) fn add_read(&mut self, bytes: Arc<[u8]>) -> String {
        let id = id_of(&bytes);
        self.read.insert(id.clone(), bytes);
        id
    }

    pub(super) fn add_dropped(&mut self, bytes: &[u8]) -> String {
        let id = id_of(bytes);
        self.dropped.shift_remove(&id);
        self.dropped.insert(id.clone(), bytes.into());
        while self.dropped.values().map(|bytes| bytes.len()).sum::<usize>() > MAX_DROPPED_IN_ALL {
            self.dropped.shift_remove_index(0);
        }
        id
    }

    /// The files of `ids`, which is by path or by name. Where two have one name, the later takes the earlier's place.
    pub(super) fn files(&self, ids: &IndexMap<String, String>) -> Files {
        let content = |id: &String| self.read.get(id).or(self.dropped.get(id)).cloned();
        let given: Vec<(String, Option<Arc<[u8]>>)> =
            ids.iter().map(|(path, id)| (path.clone(), content(id))).collect();
        let taken_for: Mutex<BTreeMap<String, PathBuf>> = Mutex::default();
        Files::found_by(move |path, _| {
            let written = path.to_string_lossy();
            let name = file_name(&written);
            let is_match = |given: &str| Path::new(given) == path || given.to_lowercase() == name;
            let Some((given, Some(bytes))) = given.iter().rfind(|(given, _)| is_match(given)) else {
                let remedy = "drop it on the page, or choose it with Open files";
                let error = Error::new(format!("the page does not have the file {}", listed([written])));
                return Err(error.of_kind(ErrorKind::Io).help(remedy));
            };
            let first = locked(&taken_for).entry(given.clone()).or_insert_with(|| path.to_owned()).clone();
            if first != path {
                let both = listed([first.to_string_lossy(), written]);
                let error = Error::new(format!("{both} have one name, and a browser does not tell a file's folder"));
                return Err(error.help("rename one of the files, here too"));
            }
            Ok(Arc::clone(bytes))
        })
    }
}
