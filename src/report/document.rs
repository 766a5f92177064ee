//! A report as a list of blocks, which knows nothing of terminals or of HTML.

use indexmap::IndexMap;

use crate::analysis::{Severity, Warning};
use crate::report::chart::{Chart, Layout, Pen};
use crate::report::format::counted;
use crate::report::table::Table;
use crate::report::waterfall::Waterfall;

/// How much of a report is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// What fits a screen.
    Summary,
    /// All that can be shown as text.
    Details,
    /// The summary, with charts, further tables, every input and the CSV files.
    Full,
}

/// Whether something is good news.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
}

/// One of the answers at the top of a report. It reads as its label, its `lead` and then its `rest`.
#[derive(Default)]
pub(super) struct Verdict {
    pub(super) label: String,
    /// The figure or the few words that a page sets large.
    pub(super) lead: String,
    /// The rest of the sentence, with the space or the punctuation that joins it to the lead.
    pub(super) rest: String,
    /// Further sentences, which a summary leaves out.
    pub(super) details: Vec<String>,
    pub(super) tone: Tone,
}

impl Verdict {
    pub(super) fn new(label: &str, lead: impl Into<String>, rest: impl Into<String>) -> Self {
        Self { label: label.to_owned(), lead: lead.into(), rest: rest.into(), ..Self::default() }
    }

    pub(super) fn sentence(&self) -> String {
        format!("{}{}", self.lead, self.rest)
    }
}

/// A table of a scenario file, as rows of a key and its value.
pub(super) struct SettingsTable {
    pub(super) name: String,
    pub(super) rows: Vec<(String, String)>,
}

/// Text in a block is plain, and may come from users. A renderer makes it safe, and sets what is in backticks as code.
pub(super) enum Block {
    Heading(String),
    Subheading(String),
    /// A warning that a page repeats above its answer.
    Alarm {
        headline: &'static str,
        message: String,
    },
    Verdict(Verdict),
    /// A sentence or two under a short label. An empty label continues the finding before it.
    Finding {
        label: &'static str,
        text: String,
    },
    Paragraph(String),
    /// A remark on the block before it.
    Note(String),
    Table(Table),
    Waterfall(Waterfall),
    Chart(Chart),
    SettingsTable(Vec<SettingsTable>),
    Warnings(Vec<Warning>),
    /// Keys for a scenario file. A screen that has any turns its other lines into comments.
    Toml(String),
}

#[derive(Default)]
pub(super) struct Title {
    /// What kind of report it is, such as `Comparison`.
    pub(super) kind: &'static str,
    /// The user's name for the scenario, the study or the file.
    pub(super) name: String,
    /// What was run, in a line.
    pub(super) about: String,
}

pub(crate) struct Document {
    depth: Depth,
    pub(super) layout: Layout,
    pub(super) title: Option<Title>,
    pub(super) blocks: Vec<Block>,
    /// The name and the content of each CSV or TOML file.
    pub(super) attachments: Vec<(String, Vec<u8>)>,
    /// A sentence that goes under every later chart, since a chart may be shown without its page.
    pub(super) chart_footnote: &'static str,
}

impl Document {
    pub(super) fn new(depth: Depth, layout: Layout) -> Self {
        Self { depth, layout, title: None, blocks: Vec::new(), attachments: Vec::new(), chart_footnote: "" }
    }

    pub(super) fn is_full(&self) -> bool {
        self.depth == Depth::Full
    }

    /// A phone's document gives only its charts to a page, so it needs no CSV files.
    pub(super) fn has_attachments(&self) -> bool {
        self.is_full() && self.layout == Layout::Page
    }

    pub(super) fn has_details(&self) -> bool {
        self.depth != Depth::Summary
    }

    pub(super) fn title(&mut self, kind: &'static str, name: &str, about: String) {
        self.title = Some(Title { kind, name: name.to_owned(), about });
    }

    pub(super) fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub(super) fn subheading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Subheading(text.into()));
    }

    /// Adds those of `warnings` that are alarms.
    pub(super) fn alarms(&mut self, warnings: &[Warning]) {
        for warning in warnings {
            if let Severity::Alarm { headline } = warning.severity() {
                self.blocks.push(Block::Alarm { headline, message: warning.message.clone() });
            }
        }
    }

    pub(super) fn verdict(&mut self, verdict: impl Into<Option<Verdict>>) {
        self.blocks.extend(verdict.into().map(Block::Verdict));
    }

    pub(super) fn finding(&mut self, label: &'static str, text: impl Into<Option<String>>) {
        self.blocks.extend(text.into().map(|text| Block::Finding { label, text }));
    }

    /// Adds a finding for each of `texts`, all under one label.
    pub(super) fn findings(&mut self, mut label: &'static str, texts: impl IntoIterator<Item = String>) {
        for text in texts {
            self.finding(std::mem::take(&mut label), text);
        }
    }

    pub(super) fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    pub(super) fn note(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Note(text.into()));
    }

    /// A note on how to read the block before it, which a summary leaves out.
    pub(super) fn explanation(&mut self, text: &str) {
        if self.is_full() {
            self.note(text);
        }
    }

    /// The most rows that a table of the user's tenants, accounts or the like shows.
    pub(super) fn max_rows(&self) -> usize {
        if self.is_full() { 200 } else { 24 }
    }

    /// A table with no rows is left out.
    pub(super) fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    /// Adds the first rows of a table that has one for each `noun`, and says how many more there are.
    pub(super) fn long_table(&mut self, mut table: Table, noun: &str) {
        let hidden_rows = table.rows.len().saturating_sub(self.max_rows());
        table.rows.truncate(self.max_rows());
        self.table(table);
        self.note_more(hidden_rows, noun);
    }

    pub(super) fn note_more(&mut self, hidden: usize, noun: &str) {
        if hidden > 0 {
            let more = counted(hidden as f64, &format!("more {noun}"));
            self.note(format!("and {more}, which --out and --json give"));
        }
    }

    /// A summary draws the waterfall in text, and a full report as a chart.
    pub(super) fn waterfall(&mut self, waterfall: Option<Waterfall>) {
        match waterfall {
            Some(waterfall) if self.is_full() => self.chart(waterfall.chart(self.layout)),
            waterfall => self.blocks.extend(waterfall.map(Block::Waterfall)),
        }
    }

    pub(super) fn chart(&mut self, chart: impl Into<Option<Chart>>) {
        if let Some(mut chart) = chart.into() {
            chart.paragraph(self.chart_footnote, Pen::NOTE);
            self.blocks.push(Block::Chart(chart));
        }
    }

    /// Adds each distinct warning once.
    pub(super) fn warnings<'a>(&mut self, warnings: impl IntoIterator<Item = &'a Warning>) {
        let distinct: IndexMap<_, _> =
            warnings.into_iter().map(|warning| ((&warning.code, &warning.message), warning)).collect();
        self.blocks.push(Block::Warnings(distinct.into_values().cloned().collect()));
    }

    pub(super) fn toml(&mut self, text: &str) {
        self.blocks.push(Block::Toml(text.to_owned()));
    }

    pub(super) fn attach(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        self.attachments.push((name.to_owned(), content.into()));
    }

    pub(super) fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.blocks.iter().filter_map(|block| if let Block::Chart(chart) = block { Some(chart) } else { None })
    }
}
