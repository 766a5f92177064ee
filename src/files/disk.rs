//! Reads files from the disk, and makes files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::Path;

use super::{FileBytes, STDIN, too_large};
use crate::error::{self, Error, Result};

/// In UTC. `SOURCE_DATE_EPOCH` stands in for the clock, as it does in other programs whose output must repeat.
pub(crate) fn today() -> jiff::civil::Date {
    let fixed =
        std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|text| jiff::Timestamp::from_second(text.parse().ok()?).ok());
    jiff::tz::Offset::UTC.to_datetime(fixed.unwrap_or_else(jiff::Timestamp::now)).date()
}

pub(super) fn read(path: &Path, max_bytes: u64) -> Result<FileBytes> {
    #[cfg(feature = "python")]
    if let Some(bytes) = super::in_memory::read(path) {
        let file = FileBytes { path: path.to_owned(), bytes, can_reopen: false };
        return if file.bytes.len() as u64 > max_bytes { Err(too_large(path, max_bytes)) } else { Ok(file) };
    }
    let unreadable = |cause: io::Error| {
        Error::new(format!("cannot read {}: {cause}", path.display()))
            .of_kind(error::ErrorKind::Io)
            .help("check the path; one written in a file is relative to that file")
    };
    let (reader, can_reopen): (Box<dyn Read>, bool) = if path == Path::new(STDIN) {
        (Box::new(io::stdin()), false)
    } else {
        let file = File::open(path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        if metadata.len() > max_bytes {
            return Err(too_large(path, max_bytes));
        }
        (Box::new(file), metadata.is_file())
    };
    // A pipe or a device has no length to check beforehand.
    let mut bytes = Vec::new();
    reader.take(max_bytes + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large(path, max_bytes));
    }
    Ok(FileBytes { path: path.to_owned(), bytes, can_reopen })
}

impl super::FilesRead {
    /// Whether `file` was read, under this path or any other.
    pub(crate) fn contains(&self, file: &Path) -> bool {
        // The comparison opens both files, and opening a pipe would wait for a writer.
        let is_same =
            |path: &std::path::PathBuf| path.is_file() && same_file::is_same_file(path, file).unwrap_or(false);
        file.is_file() && self.paths.iter().any(is_same)
    }
}

/// Makes `path`, and its directory, with what `fill` writes. A file that is there already is left alone, and the error
/// is then `AlreadyExists`.
pub(crate) fn create(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(directory_of(path))?;
    create_as_in(directory_of(path), path, fill)
}

/// As [`create`], but on Linux the file inherits the group and the access list that `home` gives to new files.
pub(crate) fn create_as_in(
    home: &Path,
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let Ok(mut draft) = unnamed::open(home) else { return create_by_renaming(path, fill) };
    write_to_disk(&mut draft, fill)?;
    match unnamed::link(&draft, path) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
            draft.rewind()?;
            create_by_renaming(path, |out| io::copy(&mut draft, out).map(drop))
        }
        linked => linked,
    }
}

/// Makes a file of the user's, such as a starter scenario.
pub(crate) fn write_new(path: &Path, text: &str) -> Result<()> {
    create(path, |out| out.write_all(text.as_bytes())).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists if path.exists() => {
            Error::new(format!("{} exists already", path.display())).help("choose another name, or move that file")
        }
        _ => unwritable(path, &cause),
    })
}

/// Makes or replaces a file that can be made again, such as a saved point. The old one is removed first, because
/// renaming over it would need a temporary name, which a kill could leave behind.
pub(crate) fn write_cache_entry(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    _ = fs::remove_file(path);
    match create(path, fill) {
        // Another command has saved the same entry meanwhile.
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && path.is_file() => Ok(()),
        outcome => outcome.map_err(|cause| unwritable(path, &cause)),
    }
}

pub(crate) fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot write {}: {cause}", path.display()))
        .of_kind(error::ErrorKind::Io)
        .help("choose a directory that you may write to, with room in it")
}

/// For file systems that have no unnamed files. A kill can leave the draft behind.
fn create_by_renaming(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(directory_of(path))?;
    // `make_in` gives the usual permissions, and not those of a temporary file.
    let mut draft = tempfile::Builder::new()
        .prefix(".cardhour-draft-")
        .make_in(directory_of(path), |path| File::create_new(path))?;
    write_to_disk(draft.as_file_mut(), fill)?;
    Ok(draft.persist_noclobber(path).map(drop)?)
}

fn write_to_disk(file: &mut File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    fill(&mut out)?;
    out.into_inner()?.sync_all()
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Files that get their name only when they are whole, so that a kill leaves nothing of them.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    pub(super) fn open(directory: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(directory, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, descriptor, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{ErrorKind, File, Path, io};

    pub(super) fn open(_directory: &Path) -> io::Result<File> {
        Err(ErrorKind::Unsupported.into())
    }

    pub(super) fn link(_file: &File, _path: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_no_name_until_it_is_whole() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("point.json");
        let fill = |out: &mut dyn Write| {
            out.write_all(b"whole")?;
            out.flush()?;
            assert_eq!(fs::read_dir(directory.path())?.count(), 0);
            Ok(())
        };
        create(&path, fill).unwrap();
        assert_eq!(create(&path, |out| out.write_all(b"other")).unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs::read_to_string(&path).unwrap(), "whole");
    }
}
