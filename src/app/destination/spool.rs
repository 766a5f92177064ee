//! Holds a result's files end to end in one unnamed file, of which a kill leaves nothing.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::hash;

pub(super) struct Spool(File);

/// One file's bytes in a [`Spool`].
#[derive(Clone)]
pub(super) struct SpooledFile {
    start: u64,
    length: u64,
    pub(super) sha256: String,
}

impl Spool {
    pub(super) fn new(directory: &Path) -> io::Result<Self> {
        tempfile::tempfile_in(directory).map(Self)
    }

    pub(super) fn add(&mut self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<SpooledFile> {
        let start = self.0.seek(SeekFrom::End(0))?;
        let mut out = BufWriter::new(&mut self.0);
        let sha256 = hash::of_written(&mut out, fill)?;
        let length = out.into_inner()?.stream_position()? - start;
        Ok(SpooledFile { start, length, sha256 })
    }

    pub(super) fn copy(&self, draft: &SpooledFile, out: &mut dyn Write) -> io::Result<()> {
        let mut file = &self.0;
        file.seek(SeekFrom::Start(draft.start))?;
        io::copy(&mut file.take(draft.length), out).map(drop)
    }
}
