//! A document as HTML, with its charts and its style inside.

use crate::report::Layout;
use crate::report::document::{Block, Document, SettingsTable, Title, Tone, Verdict};
use crate::report::table::Table;
use crate::text::{printable, shortened};
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) const STYLE: &str = include_str!("page.css");

/// The most characters across a table that a phone can show. A wider one is shown there as a list for each row.
const PHONE_TABLE_CHARACTERS: usize = 46;

/// A whole page. A narrow screen gets the charts of `for_phones`. Its foot lists `files`, which were written with it.
pub(in crate::report) fn page(document: &Document, for_phones: &Document, files: &[String]) -> String {
    let untitled = Title::default();
    let title = document.title.as_ref().unwrap_or(&untitled);
    let name = printable(&shortened(&title.name, 160));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (name) ": " (title.kind) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { p.kind { (title.kind) } h1 { (name) } p.note { (prose(&title.about)) } }
                main { (PreEscaped(body(document, Some(for_phones)))) }
                footer.note {
                    "Made by cardhour " (env!("CARGO_PKG_VERSION")) "."
                    @if !files.is_empty() { " Written with this page: " (files.join(", ")) "." }
                }
            }
        }
    };
    page.into_string() + "\n"
}

/// The blocks alone. Verdicts that follow each other share a row of tiles, and a heading over nothing is left out.
pub(in crate::report) fn body(document: &Document, for_phones: Option<&Document>) -> String {
    let are_tiles = |first: &Block, second: &Block| matches!((first, second), (Block::Verdict(_), Block::Verdict(_)));
    let mut groups = document.blocks.chunk_by(are_tiles).peekable();
    let mut phone_charts = for_phones.into_iter().flat_map(Document::charts);
    let mut body = String::new();
    while let Some(group) = groups.next() {
        let next = groups.peek().map(|group| &group[0]);
        let ends_section = matches!(next, None | Some(Block::Heading(_) | Block::Warnings(_)));
        body += &match &group[0] {
            Block::Verdict(_) => html!(div.tiles { @for verdict in group { (element(verdict)) } }),
            Block::Heading(_) | Block::Subheading(_) if ends_section => continue,
            Block::Chart(chart) => html! {
                @if let Some(narrow) = phone_charts.next() {
                    figure.wide { (PreEscaped(chart.svg())) }
                    figure.narrow { (PreEscaped(narrow.svg())) }
                } @else { (element(&group[0])) }
            },
            block => element(block),
        }
        .into_string();
    }
    body
}

fn element(block: &Block) -> Markup {
    match block {
        Block::Heading(text) => html!(h2 { (printable(text)) }),
        Block::Subheading(text) => html!(h3 { (printable(text)) }),
        Block::Alarm { headline, message } => html!(p.alarm { strong { (headline) } " " (prose(message)) }),
        Block::Verdict(verdict) => tile(verdict),
        Block::Finding { label, text } => html!(p.finding { strong { (label) } span { (prose(text)) } }),
        Block::Paragraph(text) => html!(p { (prose(text)) }),
        Block::Note(text) => html!(p.note { (prose(text)) }),
        Block::Table(table) => grid(table),
        Block::Waterfall(waterfall) => html!(figure { (PreEscaped(waterfall.chart(Layout::Page).svg())) }),
        Block::Chart(chart) => html!(figure { (PreEscaped(chart.svg())) }),
        Block::SettingsTable(tables) => html! {
            div.inputs {
                @for SettingsTable { name, rows } in tables {
                    section {
                        h3 { (printable(name)) }
                        table { @for (key, value) in rows { tr { th { (printable(key)) } td { (printable(value)) } } } }
                    }
                }
            }
        },
        Block::Warnings(warnings) => html! {
            h2 { "Warnings" }
            @if warnings.is_empty() { p { "None." } } @else {
                ul { @for warning in warnings { li { (prose(&warning.message)) " " span.note { "(" (warning.code) ")" } } } }
            }
        },
        Block::Toml(text) => html!(pre { code { (text) } }),
    }
}

fn tile(verdict: &Verdict) -> Markup {
    let rest = verdict.rest.trim_start_matches([' ', ',', ';', ':']);
    html! {
        div class=[class(verdict.tone)] {
            p.name { (verdict.label) }
            p.value.long[verdict.lead.chars().count() > 16] { (printable(&verdict.lead)) }
            @if !rest.is_empty() { p { (prose(rest)) } }
            @for sentence in &verdict.details { p { (prose(sentence)) } }
        }
    }
}

fn grid(table: &Table) -> Markup {
    let columns = table.used_columns();
    let longest_word = |text: &str| text.split_whitespace().map(|word| word.chars().count()).max().unwrap_or(0);
    let characters = |&column: &usize| {
        let cells = table.rows.iter().map(|row| &row.cells[column]);
        // Words wrap, and numbers do not.
        let width = |cell: &String| {
            if table.has_words_in(column) { cell.chars().count().min(15) } else { cell.chars().count() }
        };
        cells.map(width).fold(longest_word(&table.header[column]), usize::max) + 2
    };
    let is_wide = columns.iter().map(characters).sum::<usize>() > PHONE_TABLE_CHARACTERS;
    html! {
        div.table.many-columns[is_wide] { table {
            thead { tr {
                @for &column in &columns { th.words[table.has_words_in(column)] { (printable(&table.header[column])) } }
            } }
            tbody {
                @for row in &table.rows {
                    tr class=[class(row.tone)] {
                        @for &column in &columns {
                            td.words[table.has_words_in(column)] data-heading=[is_wide.then(|| printable(&table.header[column]))] {
                                (printable(&row.cells[column]))
                            }
                        }
                    }
                }
            }
        } }
    }
}

fn class(tone: Tone) -> Option<&'static str> {
    match tone {
        Tone::Plain => None,
        Tone::Good => Some("good"),
        Tone::Bad => Some("bad"),
    }
}

/// Sets what is in backticks as code.
pub(in crate::report) fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in printable(text).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
