//! The directory that a command writes to, and the list of what it wrote there.

use std::io;
use std::path::Path;

use indexmap::IndexSet;
use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use super::assumptions::in_line;
use super::chart::{Chart, Pen};
use super::page;
use super::record::Record;
use super::sheet::Sheet;
use crate::error::Result;
use crate::study::RunResult;

#[derive(Default)]
pub(super) struct Folder<'a> {
    /// None, if only the page is wanted.
    record: Option<Record<'a>>,
    /// The page lists them, which tells them from what an earlier command left.
    names: Vec<String>,
    /// Each file's name and text.
    charts: Vec<(String, String)>,
    /// It goes under every chart, since a chart may be shown without its page.
    footnote: &'static str,
}

impl<'a> Folder<'a> {
    /// Writes `result.json`.
    pub(super) fn open(directory: &'a Path, result: &impl Serialize) -> Result<Self> {
        let record = Record::of(directory);
        record.write("result.json", |out| {
            serde_json::to_writer_pretty(&mut *out, result)?;
            out.write_all(b"\n")
        })?;
        Ok(Self { record: Some(record), names: vec!["result.json".to_owned()], ..Self::default() })
    }

    pub(super) fn csv(&mut self, name: &str, fill: impl FnOnce(&mut Sheet<'_>) -> io::Result<()>) -> Result<()> {
        let Some(record) = &self.record else { return Ok(()) };
        self.names.push(name.to_owned());
        record.write(name, |out| {
            let mut sheet = Sheet::new(out);
            fill(&mut sheet)?;
            sheet.finish()
        })
    }

    /// Lists the behaviour that any of `results` assumes, and says so under the charts that follow.
    pub(super) fn label_assumptions<'r>(&mut self, results: impl IntoIterator<Item = &'r RunResult>) -> Result<()> {
        let inputs = results.into_iter().flat_map(|result| &result.assumed_behaviour);
        let inputs: IndexSet<(&String, String)> = inputs.map(|(key, value)| (key, in_line(value))).collect();
        if inputs.is_empty() {
            return Ok(());
        }
        self.footnote = "How customers and competitors behave is assumed, not measured.";
        self.csv("assumed_behaviour.csv", |sheet| {
            sheet.header(["input", "value", "basis"])?;
            inputs.iter().try_for_each(|(key, value)| sheet.text(key).text(value).text("assumption").end_row())
        })
    }

    /// The chart as the page holds it, if there is one. Its own file is written with the page.
    pub(super) fn figure(&mut self, chart: impl Into<Option<Chart>>) -> Markup {
        let Some(mut chart) = chart.into() else { return html!() };
        chart.paragraph(self.footnote, Pen::NOTE);
        let svg = chart.svg();
        let figure = html!(figure { (PreEscaped(&svg)) });
        self.charts.push((format!("{}.svg", chart.name), svg));
        figure
    }

    /// Writes the charts, and then `report.html`.
    pub(super) fn finish(mut self, heading: &page::Heading<'_>, body: &Markup) -> Result<()> {
        let Some(record) = &self.record else { return Ok(()) };
        let write = |name: &str, text: &str| record.write(name, |out| out.write_all(text.as_bytes()));
        for (name, svg) in &self.charts {
            write(name, svg)?;
            self.names.push(name.clone());
        }
        write("report.html", &page::whole(heading, body, &self.names).into_string())
    }
}
