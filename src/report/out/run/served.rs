//! The section on services that count tokens.

use std::io;

use maud::{Markup, html};

use super::Report;
use crate::analysis::figures::TokenFigures;
use crate::engine::sim::{ReplicationDetail, TrafficHour};
use crate::report::format::{Unit, money_part};
use crate::report::out::chart::colour::{ALERT, AMBER, BLUE, DOWN, GREEN, IDLE, INK, SKY, SPARE};
use crate::report::out::chart::{Axis, Chart, Plot, Sign};
use crate::report::out::folder::Folder;
use crate::report::out::page::{self, Table, Tone, name};
use crate::report::out::sheet::Sheet;
use crate::report::out::waterfall::{self, Step};
use crate::report::served::{self, CALLER_COLUMNS};

/// The files of the charts of each service that is shown.
pub(super) const CHARTS: [[&str; 2]; 6] = [
    ["tokens.svg", "traffic.svg"],
    ["tokens_2.svg", "traffic_2.svg"],
    ["tokens_3.svg", "traffic_3.svg"],
    ["tokens_4.svg", "traffic_4.svg"],
    ["tokens_5.svg", "traffic_5.svg"],
    ["tokens_6.svg", "traffic_6.svg"],
];
const HOURS_SHOWN: i64 = 168;

/// The break-even of each, for the top of the page.
pub(super) fn tiles(report: &Report<'_>) -> Markup {
    let tiles = served::services(report.result).filter_map(|(service, tokens)| {
        let (break_even, show) = (tokens.break_even.as_ref()?, |value| report.money(value));
        let lines = [
            format!(
                "Input and output together; {} in nine runs of ten.",
                page::spread(break_even.per_million_tokens, show)
            ),
            format!("With input free, {} a million output tokens.", page::shown(break_even.per_million_output, show)),
        ];
        let title = format!("Break-even per million tokens of {}", name(service));
        Some(page::tile(&title, &show(break_even.per_million_tokens?.mean), Tone::Plain, &lines))
    });
    let tiles: Vec<Markup> = tiles.collect();
    html!(@for pair in tiles.chunks(2) { div.tiles { @for tile in pair { (tile) } } })
}

pub(super) fn sections(report: &Report<'_>, detail: Option<&ReplicationDetail>, folder: &mut Folder<'_>) -> Markup {
    html! {
        @for ((service, tokens), files) in served::services(report.result).zip(CHARTS) {
            @let [price_file, traffic_file] = files.map(|file| file.trim_end_matches(".svg"));
            h2 { "The tokens of " (name(service)) }
            (folder.figure(price(report, price_file, service, tokens)))
            ul { @for (_, text) in served::findings(report.result, service, tokens) { li { (text.replace('`', "")) } } }
            (callers(report, service, tokens))
            (folder.figure(detail.and_then(|it| traffic(report, traffic_file, service, &it.traffic))))
        }
    }
}

fn callers(report: &Report<'_>, service: &str, tokens: &TokenFigures) -> Table {
    let mut table = Table::new(2, CALLER_COLUMNS);
    served::caller_rows(report.result, service, tokens).into_iter().for_each(|row| table.row(row));
    table
}

fn price(report: &Report<'_>, file: &str, service: &str, tokens: &TokenFigures) -> Option<Chart> {
    let break_even = tokens.break_even.as_ref()?;
    let (total, parts) = (break_even.per_million_tokens?.mean, served::parts(break_even));
    let title = format!(
        "A million tokens of {} cost {}, of which {} is the work itself",
        name(service),
        report.money(total),
        money_part(report.currency, parts[0].1, total)
    );
    let mut chart = Chart::new(file, &title, "The parts share out the cost. They are not savings.");
    let steps = parts.into_iter().zip([BLUE, SKY, AMBER, GREEN, SPARE, DOWN, ALERT, IDLE]);
    let steps = steps.map(|((name, amount), colour)| Step { name, amount, colour, saving: 0.0, remark: String::new() });
    let unit = "Per million tokens, input and output together";
    waterfall::draw_per(unit, &mut chart, &steps.collect::<Vec<_>>(), total, report.currency);
    Some(chart)
}

/// The week that holds its worst hour.
fn traffic(report: &Report<'_>, file: &str, service: &str, all: &[TrafficHour]) -> Option<Chart> {
    let own = || all.iter().filter(|it| report.run.sim_input.tenants[it.tenant].name == service);
    let first = own().rev().max_by(|a, b| a.used.failed.total_cmp(&b.used.failed))?.hour / HOURS_SHOWN * HOURS_SHOWN;
    let hours: Vec<&TrafficHour> = own().filter(|it| (first..first + HOURS_SHOWN).contains(&it.hour)).collect();
    let note =
        format!("Hourly means in run {}, in the week with its worst hour. Attempts include retries.", report.typical);
    let mut chart = Chart::new(file, &format!("What {} was asked for, and what it served", name(service)), &note);
    type Count = fn(&TrafficHour) -> f64;
    let series: [(&str, _, f64, Count); 3] = [
        ("Attempts", ALERT, 1.5, |it| it.used.attempts()),
        ("Requests", INK, 3.0, |it| it.used.requests()),
        ("Served", SKY, 1.5, |it| it.used.served),
    ];
    chart.legend(series.map(|it| (Sign::Line, it.1, it.0)));
    let length_s = |hour: i64| (crate::units::hours(report.run.sim_input.horizon) - hour as f64).min(1.0) * 3600.0;
    let length_h = (hours.last()?.hour + 1 - first) as f64;
    let (unit, unit_h) = if length_h > 48.0 { ("Days", 24.0) } else { ("Hours", 1.0) };
    let x = Axis::from_zero(
        &format!("{unit} from {}", report.time(first as f64).date()),
        Unit::Number,
        "",
        [length_h / unit_h],
    );
    let rates = hours.iter().flat_map(|&hour| series.map(|it| it.3(hour) / length_s(hour.hour)));
    let plot = Plot::new(&mut chart, x, Axis::from_zero("A second", Unit::Number, "", rates), 180.0);
    for (_, colour, width, of) in series {
        let level = |it: &TrafficHour| {
            [0, 1].map(|edge| plot.at((it.hour + edge - first) as f64 / unit_h, of(it) / length_s(it.hour)))
        };
        chart.line(hours.iter().flat_map(|it| level(it)), colour, width);
    }
    Some(chart)
}

pub(super) fn hours(sheet: &mut Sheet<'_>, report: &Report<'_>, hours: &[TrafficHour]) -> io::Result<()> {
    let counts = ["requests", "attempts", "served", "input_tokens", "cached_tokens", "output_tokens"];
    let times = ["ready_replica_hours", "busy_replica_hours", "wasted_replica_hours"];
    sheet.header(["replication", "hour", "tenant"].into_iter().chain(counts).chain(times))?;
    hours.iter().try_for_each(|it| {
        let (used, tokens) = (it.used, it.used.tokens);
        sheet.integer(report.typical.into()).integer(it.hour).text(&report.run.sim_input.tenants[it.tenant].name);
        sheet.numbers([used.requests(), used.attempts(), used.served, tokens.input, tokens.cached, tokens.output]);
        sheet.numbers([it.ready_s, used.work_s, it.wasted_s].map(|time_s| time_s / 3600.0)).end_row()
    })
}
