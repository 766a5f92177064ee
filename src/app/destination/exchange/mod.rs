//! Replaces a directory's result in one atomic step, by exchanging two directories.
//!
//! A stand-in is built beside the directory, with the new result and a hard link to each of the user's files. The two
//! are exchanged, the original is brought up to date out of sight, and they are exchanged back. The path always shows a
//! whole result, and the original keeps its identity, which a shell that is working in it needs.

mod manifest;
mod mirror;
mod retire;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::change::Change;
use manifest::Manifest;
use mirror::Mirror;

const STAGING_SUFFIX: &str = ".cardhour-new";
const SPARE_SUFFIX: &str = ".cardhour-swap";

/// Returns false, with nothing changed, if this directory cannot be exchanged. That is so on NFS, and if it is or holds a
/// mount point, has a parent that cannot be written to, has very many entries, or holds anything that this user may not
/// read, link or own.
pub(super) fn commit(directory: &Path, change: &Change<'_>) -> io::Result<bool> {
    let Some(site) = Location::of(directory) else { return Ok(false) };
    if fs::create_dir(&site.staging).is_err() {
        return Ok(false);
    }
    let stand_in = site.build_stand_in(change);
    let outcome = if stand_in.is_ok() { site.swap_in(change) } else { Ok(false) };
    // What cannot be cleared now is tried again by the next command.
    _ = site.clear(change.after_step);
    _ = stand_in.and_then(|stand_in| stand_in.unlock());
    outcome
}

/// Clears what a killed command left beside `directory`. Call it only under the lock.
pub(super) fn clear_leftovers(directory: &Path) {
    Location::of(directory).inspect(|site| _ = site.clear(&|| ()));
}

pub(super) fn is_under_way(directory: &Path) -> bool {
    Location::of(directory).is_some_and(|site| site.staging.exists())
}

/// If a kill left `directory` out of sight, the path at which it stood.
pub(super) fn displaced_from(directory: &Path) -> Option<PathBuf> {
    let name = directory.file_name()?.to_str()?.strip_prefix('.')?.strip_suffix(SPARE_SUFFIX)?;
    Some(directory.with_file_name(name))
}

/// A directory, and the two hidden ones beside it that an exchange uses.
struct Location<'a> {
    directory: &'a Path,
    /// Holds the new files and the manifest.
    staging: PathBuf,
    /// Whichever of the original and the stand-in is out of sight.
    spare: PathBuf,
}

impl<'a> Location<'a> {
    fn of(directory: &'a Path) -> Option<Self> {
        let name = directory.file_name()?;
        let beside =
            |suffix: &str| directory.with_file_name(OsString::from_iter([".".as_ref(), name, suffix.as_ref()]));
        Some(Self { directory, staging: beside(STAGING_SUFFIX), spare: beside(SPARE_SUFFIX) })
    }

    /// Returns the stand-in locked, so that a command that arrives while it is in place waits too.
    fn build_stand_in(&self, change: &Change<'_>) -> io::Result<File> {
        let original = self.directory.metadata()?;
        if self.staging.metadata()?.dev() != original.dev() || self.spare.symlink_metadata().is_ok() {
            return Err(ErrorKind::Unsupported.into());
        }
        mirror::copy_access(&original, &self.staging)?;
        self.probe()?;
        change.stage(self.directory, &self.staging)?;
        let mirror = Mirror::plan(self.directory, &self.staging, change)?;
        mirror.manifest.write(&self.staging)?;
        (change.after_step)();
        mirror.build(&self.spare, change.after_step)?;
        let stand_in = File::open(&self.spare)?;
        stand_in.lock()?;
        Ok(stand_in)
    }

    /// Finds out whether the file system can exchange directories, before any file is linked in vain.
    fn probe(&self) -> io::Result<()> {
        let [first, second] = [".first", ".second"].map(|name| self.staging.join(name));
        fs::create_dir(&first)?;
        fs::create_dir(&second)?;
        exchange(&first, &second)
    }

    fn swap_in(&self, change: &Change<'_>) -> io::Result<bool> {
        change.check_undisturbed(self.directory)?;
        if exchange(self.directory, &self.spare).is_err() {
            return Ok(false);
        }
        (change.after_step)();
        // If the original cannot be brought up to date, the stand-in stays, since it is whole.
        _ = change.move_in(&self.spare, &self.staging).and_then(|()| exchange(self.directory, &self.spare));
        (change.after_step)();
        Ok(true)
    }

    /// The manifest goes last, so that a kill in the midst of this leaves enough to go on with.
    fn clear(&self, after_step: &dyn Fn()) -> io::Result<()> {
        if !self.is_own(&self.staging)? {
            return fs::remove_dir(&self.staging);
        }
        if let Some(manifest) = Manifest::read(&self.staging)? {
            match self.is_own(&self.spare) {
                Ok(true) => retire::retire(&self.spare, self.directory, &manifest, after_step)?,
                Ok(false) => fs::remove_dir(&self.spare)?,
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                Err(cause) => return Err(cause),
            }
        }
        fs::remove_dir_all(&self.staging)
    }

    /// In a shared parent such as `/tmp`, another user could have made something under one of the hidden names.
    fn is_own(&self, hidden: &Path) -> io::Result<bool> {
        let found = hidden.symlink_metadata()?;
        Ok(found.is_dir() && found.uid() == self.directory.metadata()?.uid())
    }
}

fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    Ok(renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE)?)
}
