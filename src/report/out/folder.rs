//! The files of one result, as a report adds them.

use std::io;

use indexmap::IndexSet;
use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use super::assumptions::in_line;
use super::chart::{Chart, Pen};
use super::page;
use super::sheet::Sheet;
use crate::analysis::RunResult;
use crate::app::destination::Destination;
use crate::error::Result;

#[derive(Default)]
pub(super) struct Folder<'a> {
    /// None, if only the page is wanted.
    destination: Option<&'a mut Destination>,
    /// Each file's name and text.
    charts: Vec<(String, String)>,
    /// It goes under every chart, since a chart may be shown without its page.
    footnote: &'static str,
}

impl<'a> Folder<'a> {
    /// Begins with `result.json`, and the traces that it needs.
    pub(super) fn open(destination: &'a mut Destination, result: &impl Serialize) -> Result<Self> {
        destination.add_result(result)?;
        Ok(Self { destination: Some(destination), ..Self::default() })
    }

    pub(super) fn text(&mut self, name: &str, text: &str) -> Result<()> {
        let Some(destination) = &mut self.destination else { return Ok(()) };
        destination.add(name, |out| out.write_all(text.as_bytes()))
    }

    pub(super) fn csv(&mut self, name: &str, fill: impl FnOnce(&mut Sheet<'_>) -> io::Result<()>) -> Result<()> {
        let Some(destination) = &mut self.destination else { return Ok(()) };
        destination.add(name, |out| {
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

    /// Adds the charts and `report.html`, and puts the whole result in its directory.
    pub(super) fn finish(self, heading: &page::Heading<'_>, body: &Markup) -> Result<()> {
        let Some(destination) = self.destination else { return Ok(()) };
        for (name, svg) in &self.charts {
            destination.add(name, |out| out.write_all(svg.as_bytes()))?;
        }
        let page = page::whole(heading, body, &destination.names()).into_string();
        destination.add("report.html", |out| out.write_all(page.as_bytes()))?;
        destination.commit()
    }
}
