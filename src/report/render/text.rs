//! A document as text for a terminal. Headings and charts are left out.

use crate::analysis::Warning;
use crate::report::document::{Block, Document};
use crate::report::format::omissions;
use crate::report::table::Table;
use crate::report::waterfall::Waterfall;
use crate::text::{printable, shortened};
use comfy_table::{CellAlignment, presets};

const WIDTH: usize = 100;
const MIN_LABEL_WIDTH: usize = 13;
const BAR_WIDTH: f64 = 40.0;
const MAX_CELL_CHARS: usize = 70;

pub(in crate::report) fn screen(document: &Document) -> String {
    let has_toml = document.blocks.iter().any(|block| matches!(block, Block::Toml(_)));
    let commented = |text: String| match has_toml {
        true => text.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect(),
        false => text,
    };
    let title = document.title.iter().map(|title| commented(wrapped("", &format!("{}: {}", title.name, title.about))));
    // A blank line sets each group apart from the next.
    let mut groups: Vec<String> = title.collect();
    let mut follows_labelled_line = false;
    let label_widths = document.blocks.iter().map(|block| match block {
        Block::Verdict(verdict) => verdict.label.len() + 2,
        Block::Finding { label, .. } => label.len() + 1,
        _ => 0,
    });
    let label_width = label_widths.fold(MIN_LABEL_WIDTH, usize::max);
    for block in &document.blocks {
        let text = match block {
            Block::Heading(_)
            | Block::Subheading(_)
            | Block::Alarm { .. }
            | Block::Chart(_)
            | Block::SettingsTable(_) => String::new(),
            Block::Verdict(verdict) => wrapped(&format!("{:label_width$}", verdict.label), &verdict.sentence()),
            Block::Finding { label, text } => wrapped(&format!("{label:label_width$}"), text),
            Block::Paragraph(text) => wrapped("", text),
            Block::Note(text) => wrapped("  ", text),
            Block::Table(table) => aligned(table),
            Block::Waterfall(waterfall) => aligned(&bars(waterfall)),
            Block::Warnings(warnings) => warning_lines(warnings),
            Block::Toml(text) => text.clone(),
        };
        let text = if matches!(block, Block::Toml(_)) { text } else { commented(text) };
        let is_labelled = matches!(block, Block::Verdict(_) | Block::Finding { .. });
        match groups.last_mut() {
            Some(group) if matches!(block, Block::Note(_)) || is_labelled && follows_labelled_line => *group += &text,
            _ => groups.extend(Some(text).filter(|text| !text.is_empty())),
        }
        follows_labelled_line = is_labelled;
    }
    groups.join("\n")
}

/// Lines of `text`. The first begins with `opening`, and the others with as many spaces.
fn wrapped(opening: &str, text: &str) -> String {
    let indent = " ".repeat(opening.chars().count());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(opening)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .word_separator(textwrap::WordSeparator::AsciiSpace);
    textwrap::fill(&printable(text), options) + "\n"
}

fn aligned(table: &Table) -> String {
    let columns = table.used_columns();
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING);
    let rows = table.rows.iter().map(|row| ("  ", &row.cells));
    for (indent, cells) in [("", &table.header)].into_iter().chain(rows) {
        grid.add_row(columns.iter().map(|&column| {
            let indent = if column == 0 && table.has_words_in(0) { indent } else { "" };
            format!("{indent}{}", printable(&shortened(&cells[column], MAX_CELL_CHARS)))
        }));
    }
    for (grid_column, &column) in grid.column_iter_mut().zip(&columns) {
        let alignment = if table.has_words_in(column) { CellAlignment::Left } else { CellAlignment::Right };
        grid_column.set_padding((0, 2)).set_cell_alignment(alignment);
    }
    grid.trim_fmt() + "\n"
}

fn bars(waterfall: &Waterfall) -> Table {
    let mut table = Table::new(&[&waterfall.unit, "", "(shares of cost, not savings)", ""]).with_words_in([0, 2, 3]);
    let cells_to = |price: f64| (price / waterfall.total * BAR_WIDTH).round() as usize;
    for (name, start, step) in waterfall.placed_steps() {
        let length = cells_to(start + step.amount) - cells_to(start);
        let bar = if length == 0 { "▏".to_owned() } else { "█".repeat(length) };
        table.row([name, waterfall.amount_of(step), " ".repeat(cells_to(start)) + &bar, step.remark.clone()]);
    }
    table
}

/// Several omissions share one line.
fn warning_lines(warnings: &[Warning]) -> String {
    let omissions = omissions(warnings).filter(|_| warnings.iter().filter_map(Warning::left_out).count() > 1);
    let others = warnings.iter().filter(|warning| omissions.is_none() || warning.left_out().is_none());
    others.map(|warning| &warning.message).chain(&omissions).map(|message| wrapped("! ", message)).collect()
}
