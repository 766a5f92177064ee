//! The formats of file that hold tables. Each has a file here, which implements [`Format`], and a place in [`FORMATS`].

mod delimited;
mod json;
mod sacct;

use super::header::Header;
use super::jobs::{JobRules, PlainJobRules};
use super::number::DecimalMark;
use super::reading::Reading;
use super::role::Layout;
use super::source::Source;
use crate::error::Result;

/// The formats in the order in which they are tried. A file that none of them claims is delimited text.
const FORMATS: [Opener; 2] = [json::open, sacct::open];

/// Finds the header of a file in one format, or gives `None` if the file is in another.
type Opener = for<'a> fn(&'a Source, &Layout, &Reading) -> Result<Option<OpenFile<'a>>>;

pub(super) struct OpenFile<'a> {
    pub(super) header: Header,
    pub(super) format: Box<dyn Format + 'a>,
}

/// One record below the header.
pub(super) struct Record<'a> {
    /// The line on which the record starts, from 1.
    pub(super) line: usize,
    /// In the order of the headings, without padding or quotes.
    pub(super) cells: &'a [&'a str],
    /// Why the format sets the record aside, if it does. A reason completes "3 rows …".
    pub(super) set_aside: Option<&'static str>,
}

/// How one format of file lays out the rows under its header.
pub(super) trait Format {
    /// Visits each record that holds data, until `visit` fails. A record of the wrong shape is an error.
    fn each_record(&self, visit: &mut dyn FnMut(Record<'_>) -> Result<()>) -> Result<()>;

    /// How to read a number such as 1.234, given the distinct marks that the file's other numbers imply.
    fn decimal_mark(&self, implied: &dyn Fn() -> Vec<DecimalMark>) -> Option<DecimalMark>;

    /// Whether a length of time such as 10:30 is known to be minutes and seconds.
    fn omits_hours(&self) -> bool {
        false
    }

    /// What the format's rows mean, where they are jobs.
    fn job_rules(&self) -> Box<dyn JobRules> {
        Box::<PlainJobRules>::default()
    }
}

/// Finds the first row that names all that `layout` needs, or else the row that comes nearest.
pub(super) fn open<'a>(source: &'a Source, layout: &Layout, reading: &Reading) -> Result<OpenFile<'a>> {
    let find = || {
        layout.check_roles(reading)?;
        for open in FORMATS {
            if let Some(file) = open(source, layout, reading)? {
                return Ok(file);
            }
        }
        let (header, body) = delimited::find_header(source, layout, reading)?;
        Ok(OpenFile { header, format: Box::new(body) })
    };
    find().map_err(|error: crate::Error| error.within(&source.file))
}
