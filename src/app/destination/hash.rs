//! The SHA-256 of files, in hex.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

/// The hash of what `fill` writes to `out`.
pub(super) fn of_written(
    out: &mut dyn Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<String> {
    let mut hashed = Hashed { out, hash: Sha256::new() };
    fill(&mut hashed)?;
    Ok(hex::encode(hashed.hash.finalize()))
}

/// Nothing, for a link, a directory or a file that cannot be read.
pub(super) fn of_file(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|found| found.is_file())?;
    of_written(&mut io::sink(), |out| io::copy(&mut File::open(path)?, out).map(drop)).ok()
}

struct Hashed<'a> {
    out: &'a mut dyn Write,
    hash: Sha256,
}

impl Write for Hashed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&count| self.hash.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
