//! Results as people read them. Nothing here makes a number, or touches a file.
//!
//! Each kind of result is a [`Reportable`], which describes itself once as a [`Document`] of blocks: verdicts, findings,
//! tables and charts. The renderers in `render` turn any document into text or HTML.

mod backtest;
mod bill;
mod catalog;
mod chart;
mod check;
mod compare;
mod document;
mod fit;
mod fit_serving;
mod format;
mod inputs;
#[cfg(feature = "page")]
pub(crate) mod live;
#[cfg(feature = "python")]
mod moment;
mod pack;
mod plan;
mod price;
mod quote;
mod render;
mod run;
mod sheet;
mod size;
mod study;
mod table;
mod tokens;
mod understood;
mod waterfall;

pub(crate) use catalog::CardListing;
pub(crate) use chart::Layout;
#[cfg(feature = "python")]
pub(crate) use moment::Moment;
pub(crate) use render::html::STYLE;
pub(crate) use run::{JobLog, RunReport, TypicalRun};
pub(crate) use tokens::TokenReport;

use crate::analysis::bill::Invoice;
use crate::analysis::{Comparison, Outline, PackResult, PriceResult, RunResult, SizeResult, StudyResult, Warning};
use crate::report::document::Document;
use document::Depth;

/// The name of the page among a report's files.
pub(crate) const PAGE_FILE: &str = "report.html";

/// A result that can be reported.
pub(crate) trait Reportable {
    /// The names of the files that its report may have, beside the page. A `*` stands for a number and what follows it.
    const FILES: &'static [&'static str] = &[];

    fn describe(&self, document: &mut Document);
}

/// A result in words, tables and charts, as the `cardhour` command shows it.
///
/// ```
/// use cardhour::{Report, Runner, Scenario};
///
/// let scenario = Scenario::from_toml(
///     r#"
///     format = 1
///     run = { horizon = "1d", replications = 2 }
///     pools.main = { card = "h100-80gb", nodes = 1, cards_per_node = 8, cost.rent_per_card_hour = 2 }
///     training.jobs = { arrivals = "4/h", duration = "1h" }
///     "#,
/// )?;
/// let result = Runner::new().run(&scenario)?;
/// let report = Report::from(&result);
/// assert!(report.text().contains("Price to publish"));
/// assert!(report.files().iter().any(|(name, _)| name == "waterfall.svg"));
/// # Ok::<(), cardhour::Error>(())
/// ```
pub struct Report<'a> {
    describe: Box<dyn Fn(&mut Document) + 'a>,
}

impl<'a> Report<'a> {
    pub(crate) fn of(subject: impl Reportable + 'a) -> Self {
        Self { describe: Box::new(move |document| subject.describe(document)) }
    }

    /// The summary that the terminal shows.
    pub fn text(&self) -> String {
        render::text::screen(&self.document(Depth::Summary))
    }

    /// The summary with its further tables and findings, as `--details` shows it.
    pub fn detailed_text(&self) -> String {
        render::text::screen(&self.document(Depth::Details))
    }

    /// The whole report, as one page that needs no other file.
    pub fn html(&self) -> String {
        render::html::page(&self.document(Depth::Full), &self.for_phones(), &[])
    }

    /// The name and the content of each CSV file and chart, and last of `report.html`.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        self.files_beside(Vec::new())
    }

    /// As [`Self::files`], with a page that also lists `others`.
    pub(crate) fn files_beside(&self, mut others: Vec<String>) -> Vec<(String, Vec<u8>)> {
        let mut document = self.document(Depth::Full);
        let mut files = std::mem::take(&mut document.attachments);
        files.extend(document.charts().map(|chart| (format!("{}.svg", chart.name), chart.svg().into_bytes())));
        others.extend(files.iter().map(|(name, _)| name.clone()));
        files.push((PAGE_FILE.to_owned(), render::html::page(&document, &self.for_phones(), &others).into_bytes()));
        files
    }

    /// The warnings that the summary ends with.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let blocks = self.document(Depth::Details).blocks.into_iter();
        blocks
            .filter_map(|block| if let document::Block::Warnings(warnings) = block { Some(warnings) } else { None })
            .flatten()
            .collect()
    }

    fn document(&self, depth: Depth) -> Document {
        self.laid_out(depth, Layout::Page)
    }

    fn for_phones(&self) -> Document {
        self.laid_out(Depth::Full, Layout::Phone)
    }

    fn laid_out(&self, depth: Depth, layout: Layout) -> Document {
        let mut document = Document::new(depth, layout);
        (self.describe)(&mut document);
        document
    }
}

/// Warnings alone, as a screen ends with them.
impl Reportable for Vec<Warning> {
    fn describe(&self, document: &mut Document) {
        document.warnings(self);
    }
}

impl<S: Reportable> Reportable for &S {
    const FILES: &'static [&'static str] = S::FILES;

    fn describe(&self, document: &mut Document) {
        S::describe(self, document);
    }
}

macro_rules! reports_of {
    ($($result:ty),*) => {$(
        impl<'a> From<&'a $result> for Report<'a> {
            fn from(result: &'a $result) -> Self {
                Self::of(result)
            }
        }
    )*};
}
reports_of!(SizeResult, PriceResult, Comparison, StudyResult, PackResult, Invoice, Outline);

/// A [`RunResult`] does not keep its replications, so this report has none of the charts that are drawn from them.
impl<'a> From<&'a RunResult> for Report<'a> {
    fn from(result: &'a RunResult) -> Self {
        Self::of(RunReport::of(result))
    }
}

impl<'a> From<&'a crate::analysis::buy::Verdict> for Report<'a> {
    fn from(verdict: &'a crate::analysis::buy::Verdict) -> Self {
        Self::of(TokenReport { verdict, has_details: false })
    }
}
