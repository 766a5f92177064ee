//! Removes the directory that an exchange left out of sight, and loses nothing that was written to it meanwhile.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::super::hash;
use super::manifest::Manifest;

/// Deletes from `spare` what `manifest` lists or `live` has too, and moves the rest to `live`.
pub(super) fn retire(spare: &Path, live: &Path, manifest: &Manifest, after_step: &dyn Fn()) -> io::Result<()> {
    Retirement { spare, live, manifest, after_step }.remove_directory(Path::new(""))
}

struct Retirement<'a> {
    spare: &'a Path,
    live: &'a Path,
    manifest: &'a Manifest,
    after_step: &'a dyn Fn(),
}

impl Retirement<'_> {
    fn remove_directory(&self, relative: &Path) -> io::Result<()> {
        let directory = self.spare.join(relative);
        // The mirror of a read-only directory is read-only too.
        _ = fs::set_permissions(&directory, Permissions::from_mode(0o700));
        for entry in fs::read_dir(&directory)?.collect::<io::Result<Vec<_>>>()? {
            self.remove_entry(&relative.join(entry.file_name()), &entry.metadata()?)?;
            (self.after_step)();
        }
        fs::remove_dir(directory)
    }

    fn remove_entry(&self, relative: &Path, found: &Metadata) -> io::Result<()> {
        let from = self.spare.join(relative);
        let to = self.live.join(relative);
        let is_listed = self.manifest.has(relative, found);
        let counterpart = to.symlink_metadata().ok();
        if found.is_dir() && (is_listed || counterpart.as_ref().is_some_and(Metadata::is_dir)) {
            return self.remove_directory(relative);
        }
        // Two shards may have saved the same point, one on each side.
        let has_equal_bytes = || hash::of_file(&from).is_some_and(|sha256| hash::of_file(&to) == Some(sha256));
        if is_listed || counterpart.as_ref().is_some_and(|other| other.ino() == found.ino() || has_equal_bytes()) {
            return fs::remove_file(from);
        }
        // An editor saves by renaming a new file over the old one, which leaves the old one on the other side.
        if !found.is_dir() && counterpart.is_some_and(|other| !other.is_dir() && self.manifest.has(relative, &other)) {
            return fs::rename(from, to);
        }
        to.parent().map(fs::create_dir_all).transpose()?;
        Ok(renameat_with(CWD, from, CWD, free_path(to), RenameFlags::NOREPLACE)?)
    }
}

/// `notes.txt`, or `notes.txt.recovered` if that is taken.
fn free_path(mut path: PathBuf) -> PathBuf {
    while path.symlink_metadata().is_ok() {
        path.as_mut_os_string().push(".recovered");
    }
    path
}
