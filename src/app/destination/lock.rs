//! The lock that lets one command at a time change a directory.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use same_file::Handle;

use super::exchange;

/// A lock on an enclosing directory may be another program's, as in `flock . cardhour …`, and never come free.
const MAX_WAIT_FOR_OTHER_PROGRAMS: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Holds a directory exclusively, and shares those above it, whose own exchange would carry it along.
pub(super) struct Lock {
    /// The directory's path, with no links in it.
    pub(super) directory: PathBuf,
    held: Vec<(PathBuf, Handle)>,
}

impl Lock {
    /// Makes the directory if need be, and waits for it.
    pub(super) fn acquire(directory: &Path) -> io::Result<Self> {
        loop {
            fs::create_dir_all(directory)?;
            let mut lock = Self { directory: directory.canonicalize()?, held: Vec::new() };
            let outcome = lock.take();
            // While this command waited, an exchange may have put another directory at any of the paths.
            if directory.canonicalize()? != lock.directory {
                continue;
            }
            match outcome {
                Ok(()) if lock.is_current() => return Ok(lock),
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        }
    }

    fn take(&mut self) -> io::Result<()> {
        let enclosing: Vec<&Path> = self.directory.ancestors().skip(1).collect();
        for path in enclosing.into_iter().rev() {
            // A directory that this user cannot open is not one that this user's commands write to.
            let Ok(handle) = File::open(path).and_then(Handle::from_file) else { continue };
            share(handle.as_file(), path);
            self.held.push((path.to_owned(), handle));
        }
        let (path, file) = lockable(&self.directory)?;
        // Some network file systems have no locks, and the result must still be written there.
        while file.lock().is_err_and(|cause| cause.kind() == ErrorKind::Interrupted) {}
        self.held.push((path, Handle::from_file(file)?));
        Ok(())
    }

    fn is_current(&self) -> bool {
        self.held.iter().all(|(path, handle)| Handle::from_path(path).is_ok_and(|found| found == *handle))
    }
}

impl Drop for Lock {
    /// Closing is not enough if Python has forked meanwhile, since the child has the files open too.
    fn drop(&mut self) {
        self.held.iter().for_each(|(_, handle)| _ = handle.as_file().unlock());
    }
}

fn share(file: &File, path: &Path) {
    let start = Instant::now();
    while matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
        && (start.elapsed() < MAX_WAIT_FOR_OTHER_PROGRAMS || exchange::is_under_way(path))
    {
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Unix locks the directory itself, which leaves nothing in it. Windows can lock only a file.
fn lockable(directory: &Path) -> io::Result<(PathBuf, File)> {
    if cfg!(unix) {
        return Ok((directory.to_owned(), File::open(directory)?));
    }
    let path = directory.join(".cardhour-lock");
    let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
    Ok((path, file))
}
