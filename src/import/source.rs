//! A file's bytes as text: unpacked and decoded.

use std::io::Read;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::files::{FileBytes, MAX_TABLE_BYTES};

/// Tables pack to a fifth or a twentieth. Far past that, a small file would take long to refuse.
const MAX_UNPACKING: u64 = 500;
const ALWAYS_UNPACKED_BYTES: u64 = 20_000_000;

const GZIP: &[u8] = b"\x1f\x8b";
/// (first bytes, what they begin).
const NOT_TEXT: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a workbook or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "a workbook"),
    (b"PAR1\x15", "a Parquet file"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd"),
    (b"\xfd7zXZ", "packed with xz"),
    (b"%PDF-", "a PDF"),
];

/// A table's text, before its header is found.
pub(super) struct Source {
    pub(super) file: String,
    text: String,
    /// Of the file's bytes, in hex.
    pub(super) sha256: String,
    /// The file's bytes, if it was a pipe and so cannot be read again.
    pub(super) piped_bytes: Option<Arc<[u8]>>,
}

impl Source {
    pub(super) fn open(file: FileBytes) -> Result<Self> {
        let piped_bytes = (!file.can_reopen).then(|| file.bytes.as_slice().into());
        Ok(Self { piped_bytes, ..Self::new(file.path.display().to_string(), file.bytes)? })
    }

    pub(super) fn new(file: String, bytes: Vec<u8>) -> Result<Self> {
        let sha256 = hex::encode(Sha256::digest(&bytes));
        let text = unpacked(bytes).and_then(decoded).map_err(|error| error.within(&file))?;
        Ok(Self { file, text, sha256, piped_bytes: None })
    }

    pub(super) fn text(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    /// A line of the file, as an error names it.
    pub(super) fn place(&self, line: usize) -> String {
        format!("{}, line {line}", self.file)
    }
}

fn unpacked(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if !bytes.starts_with(GZIP) {
        return Ok(bytes);
    }
    let most = (bytes.len() as u64 * MAX_UNPACKING).clamp(ALWAYS_UNPACKED_BYTES, MAX_TABLE_BYTES);
    let mut plain = Vec::new();
    flate2::bufread::MultiGzDecoder::new(&bytes[..]).take(most + 1).read_to_end(&mut plain).map_err(|cause| {
        Error::new(format!("the gzip file is damaged or cut short: {cause}")).help("copy or pack it again")
    })?;
    if plain.len() as u64 > most {
        return Err(Error::new(format!("the file unpacks to more than the limit of {} MB", most / 1_000_000))
            .over_limit(format!("unpack it yourself, and cut it down to {} MB or less", MAX_TABLE_BYTES / 1_000_000)));
    }
    Ok(plain)
}

fn decoded(bytes: Vec<u8>) -> Result<String> {
    if let Some((_, what)) = NOT_TEXT.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Err(Error::new(format!("the file is {what}, not a table in text"))
            .help("save the table as CSV, TSV or JSON Lines, plain or packed with gzip"));
    }
    // Excel's plain "CSV" is in Windows-1252, and its "Unicode text" has a byte-order mark, which `decode` obeys.
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| encoding_rs::WINDOWS_1252.decode(error.as_bytes()).0.into_owned());
    if text.bytes().take(8).filter(|&byte| byte == 0).count() >= 3 {
        return Err(Error::new("the file is binary, or UTF-16 without a byte-order mark").help("save it as UTF-8 CSV"));
    }
    Ok(text)
}
