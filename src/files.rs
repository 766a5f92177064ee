//! Writing files so that a reader sees the old one or the new one, and never part of either.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Makes or replaces `path`, and its directory, with what `fill` writes.
pub(crate) fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    draft(path, fill).and_then(|draft| Ok(draft.persist(path).map(drop)?)).map_err(|cause| unwritable(path, &cause))
}

/// As [`write_atomically`], but leaves alone a file that is there.
pub(crate) fn write_new(path: &Path, text: &str) -> Result<()> {
    let written =
        draft(path, |out| out.write_all(text.as_bytes())).and_then(|draft| Ok(draft.persist_noclobber(path)?));
    written.map(drop).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists if path.exists() => {
            Error::new(format!("{} exists already", path.display())).help("choose another name, or move that file")
        }
        _ => unwritable(path, &cause),
    })
}

pub(crate) fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot write {}: {cause}", path.display()))
        .help("choose a directory that you may write to, with room in it")
}

fn draft(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(directory)?;
    // Made as any other file is, so that it has the usual permissions and not a temporary file's.
    let mut draft = tempfile::Builder::new().make_in(directory, |path| std::fs::File::create_new(path))?;
    let mut out = BufWriter::new(draft.as_file_mut());
    fill(&mut out)?;
    out.into_inner()?.sync_all()?;
    Ok(draft)
}
