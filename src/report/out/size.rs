//! The files of a search for the cheapest fleet that meets the targets.

use std::io;

use maud::html;

use super::chart::colour::{ALERT, BLUE, GREEN, IDLE, MUTED, SKY};
use super::chart::{Axis, Chart, Plot, Sign};
use super::folder::Folder;
use super::page::{self, Heading, Table, Tone, counted, mean, name, shown, spread};
use super::sheet::{ESTIMATE, Sheet};
use super::waterfall::{self, Step};
use super::{assumptions, service};
use crate::analysis::{RunResult, Saving, SizeResult, Trial};
use crate::app::destination::Destination;
use crate::error::Result;
use crate::report::format::{Unit, money, money_part, number, percent, seconds};
use crate::report::terminal::origins::inputs_of;
use crate::scenario::Override;
use crate::text::in_words;
use crate::units::Quantity;

/// What it may write, beside the result and the page.
pub(crate) const SIZE_FILES: &[&str] = &["sizes.csv", "sizes.svg", "waterfall.svg"];

/// Writes the result, the fleets that were tried, their charts and their page.
pub(crate) fn write_size(destination: &mut Destination, result: &SizeResult) -> Result<()> {
    let mut folder = Folder::open(destination, result)?;
    folder.csv("sizes.csv", |sheet| sizes(sheet, result))?;
    let sized = result.best.as_ref().map(|best| &best.result);
    let any = result.current.as_ref().or(sized);
    folder.label_assumptions(any)?;
    let body = html! {
        (page::alarms(&result.warnings))
        @if let Some(sized) = sized {
            div.tiles { (fleet_tile(sized, result.current.as_ref())) }
            (service::headline(sized))
        }
        h2 { "The fleets" }
        (side_by_side(result))
        @if sized.is_some() {
            p.note {
                "The sized fleet was run again on fresh seeds, since the winner of a search is partly lucky. Its "
                "figures therefore differ from the present fleet's by simulation noise too."
            }
        }
        (folder.figure(tried(result, any)))
        @if let Some(chart) = savings(result) { h2 { "What waste really costs" } (folder.figure(chart)) }
        @if let Some(run) = sized.or(any) {
            h2 { "The targets, on the " (if sized.is_some() { "sized" } else { "present" }) " fleet" }
            (service::targets(run))
        }
        (page::warnings(result.warnings.iter().chain(sized.or(any).iter().flat_map(|run| &run.warnings))))
        (assumptions::origins(&inputs_of(any.into_iter().chain(sized))))
        @if let Some(run) = any {
            @let which = if result.current.is_some() { "the present fleet's scenario" } else { "the sized scenario" };
            (assumptions::of_scenario(&run.scenario, which))
        }
    };
    let title = any.and_then(|run| run.scenario.name.as_deref()).unwrap_or("No fleet");
    let runs = any.map(|run| format!(", each in {}", super::run::window(run))).unwrap_or_default();
    let about = format!("{} tried{runs}.", counted(result.tried.len() as f64, "fleet"));
    folder.finish(&Heading { kind: "Fleet sizing report", title, about }, &body)
}

fn is_best(result: &SizeResult, trial: &Trial) -> bool {
    let written = |set: &[Override]| set.iter().map(ToString::to_string).collect::<Vec<_>>();
    result.best.as_ref().is_some_and(|best| written(&best.set) == written(&trial.set))
}

fn sizes(sheet: &mut Sheet<'_>, result: &SizeResult) -> io::Result<()> {
    let keys: indexmap::IndexSet<_> = result.tried.iter().flat_map(|it| &it.set).map(|it| it.key.to_string()).collect();
    let of = |figure: &'static str| ESTIMATE.map(|part| format!("{figure}_{part}"));
    let fixed = ["nodes", "is_adequate", "is_best"].map(str::to_owned);
    sheet.header(keys.iter().cloned().chain(fixed).chain(of("cost")).chain(of("break_even")))?;
    result.tried.iter().try_for_each(|trial| {
        let value = |key: &String| trial.set.iter().find(|it| it.key.to_string() == *key)?.value.as_integer();
        sheet.numbers(keys.iter().map(|key| value(key).map(|it| it as f64))).number(trial.nodes as f64);
        sheet.flag(trial.is_adequate).flag(is_best(result, trial));
        sheet.estimate(trial.cost).estimate(trial.break_even).end_row()
    })
}

fn fleet_tile(sized: &RunResult, present: Option<&RunResult>) -> maud::Markup {
    let owned = |run: &RunResult| mean(run.figures.fleet.nodes);
    let pools = sized.scenario.pools.iter().take(6).map(|(pool, it)| {
        let place = if sized.scenario.pools.len() > 1 { format!(" in {}", name(pool)) } else { String::new() };
        format!("{} in service and {} spare{place}", it.nodes, it.spare_nodes)
    });
    let more = (sized.scenario.pools.len() > 6).then(|| "more in other pools".to_owned());
    let against = present.map(|present| match owned(sized) - owned(present) {
        0.0 => "That is as many as the scenario has now.".to_owned(),
        more => {
            let word = if more > 0.0 { "more" } else { "fewer" };
            format!("That is {} {word} than the {} that the scenario has now.", more.abs(), number(owned(present)))
        }
    });
    let lines: Vec<_> = [in_words(pools.chain(more).collect()) + "."].into_iter().chain(against).collect();
    page::tile("The cheapest fleet that meets every target", &counted(owned(sized), "node"), Tone::Plain, &lines)
}

fn side_by_side(result: &SizeResult) -> Table {
    let runs = [result.current.as_ref(), result.best.as_ref().map(|best| &best.result)];
    let mut table = Table::new(1, ["", "Present fleet", "Sized fleet"]);
    let Some(any) = runs[0].or(runs[1]) else { return table };
    let mut row = |name: &str, cell: &dyn Fn(&RunResult) -> String| {
        table.row([name.to_owned()].into_iter().chain(runs.map(|run| run.map(cell).unwrap_or_default())));
    };
    let show = |value| money(&any.scenario.business.currency, value);
    for (index, pool) in any.scenario.pools.keys().enumerate() {
        let place = if any.scenario.pools.len() > 1 { format!(", {}", name(pool)) } else { String::new() };
        row(&format!("Nodes in service + spare{place}"), &|run| {
            format!("{} + {}", run.scenario.pools[index].nodes, run.scenario.pools[index].spare_nodes)
        });
    }
    let horizon = seconds(any.scenario.run.horizon.value());
    row(&format!("Cost over {horizon}"), &|run| shown(run.figures.fleet.cost.total, show));
    if any.figures.fleet.profit.is_some() {
        row("Profit", &|run| shown(run.figures.fleet.profit, show));
    }
    row("Utilization", &|run| shown(run.figures.fleet.utilization, percent));
    row("Break-even per allocated card-hour", &|run| shown(run.figures.fleet.break_even.per_card_hour, show));
    row("Its range, p05 to p95", &|run| spread(run.figures.fleet.break_even.per_card_hour, show));
    row("Service", &|run| service::verdict(run).0.to_owned());
    table
}

fn tried(result: &SizeResult, any: Option<&RunResult>) -> Option<Chart> {
    let mut trials: Vec<_> = result.tried.iter().filter_map(|it| Some((it, it.nodes as f64, it.cost?.mean))).collect();
    trials.first()?;
    trials.sort_by_key(|(trial, ..)| is_best(result, trial));
    let overlap = trials.iter().enumerate().any(|(index, one)| trials[..index].iter().any(|other| other.1 == one.1));
    let note =
        if overlap { "Fleets of one size differ in their spares or their pools, and may share a place." } else { "" };
    let mut chart = Chart::new("sizes", "The cost of each fleet that was tried", note);
    let present = result.current.as_ref().map(|run| mean(run.figures.fleet.nodes));
    let legend = [
        Some((Sign::Dot, BLUE, "Meets the targets")),
        Some((Sign::Cross, ALERT, "Misses one, or its queue grows")),
        result.best.as_ref().map(|_| (Sign::Target, BLUE, "Cheapest")),
        present.map(|_| (Sign::Dashes, MUTED, "Present size")),
    ];
    chart.legend(legend.into_iter().flatten());
    let sizes = trials.iter().flat_map(|it| [it.1 - 1.0, it.1 + 1.0]).chain(present);
    let x = Axis::over("Nodes owned, spares included", Unit::Number, "", sizes).whole();
    let currency = any.map_or("", |run| &run.scenario.business.currency);
    let over = any.map_or("the window".to_owned(), |run| seconds(run.scenario.run.horizon.value()));
    let y = Axis::over(&format!("Cost over {over}"), Unit::Money, currency, trials.iter().map(|it| it.2));
    let plot = Plot::new(&mut chart, x, y, 220.0);
    if let Some(present) = present {
        plot.upright(&mut chart, present, MUTED);
    }
    for (trial, nodes, cost) in trials {
        let (sign, colour) = match trial.is_adequate {
            true if is_best(result, trial) => (Sign::Target, BLUE),
            true => (Sign::Dot, BLUE),
            false => (Sign::Cross, ALERT),
        };
        chart.sign(plot.at(nodes, cost), sign, colour);
    }
    Some(chart)
}

fn savings(result: &SizeResult) -> Option<Chart> {
    let present = result.current.as_ref()?;
    let (prices, currency) = (&present.figures.fleet.break_even, &present.scenario.business.currency);
    let total = prices.per_card_hour.filter(|it| it.mean > 0.0)?.mean;
    let [base, mut spare, mut down, mut stranded, mut idle] = waterfall::steps(&prices.parts);
    let headroom = result.idle.map(|split| {
        let all = split.headroom.mean + split.surplus.mean;
        let amount = if all > 0.0 { idle.amount * (split.headroom.mean / all) } else { 0.0 };
        (idle.name, idle.amount, idle.colour) = ("Idle: surplus", idle.amount - amount, IDLE);
        let remark = if result.savings.is_some() { "needed for the targets" } else { "" };
        Step { name: "Idle: headroom", amount, colour: SKY, saving: 0.0, remark: remark.to_owned() }
    });
    let mut note = "The bars allocate cost; they are not savings.".to_owned();
    if let Some(it) = result.savings {
        note += " A real saving is found by removing a cause and sizing the fleet again: first surplus, then spares, \
                 failures and stranding, each on top of the last. Nodes come whole, so small savings are rough.";
        let steps = [(&mut idle, it.idle), (&mut spare, it.spare), (&mut down, it.down), (&mut stranded, it.stranded)];
        for (step, saving) in steps {
            (step.saving, step.remark) = real_saving(saving, &|amount| money_part(currency, amount, total));
        }
    }
    let mut chart = Chart::new("waterfall", "The present fleet's break-even, by what it pays for", &note);
    chart.legend(result.savings.map(|_| (Sign::Line, GREEN, "What removing the cause would really save")));
    let steps: Vec<Step> = [base, spare, down, stranded].into_iter().chain(headroom).chain([idle]).collect();
    waterfall::draw(&mut chart, &steps, total, currency);
    Some(chart)
}

/// Per card-hour, and in words.
fn real_saving(saving: Option<Saving>, show: &dyn Fn(f64) -> String) -> (f64, String) {
    let Some((saving, amount)) = saving.and_then(|it| Some((it, it.per_card_hour?))) else {
        return (0.0, "no fleet meets the targets".to_owned());
    };
    let nodes = counted(saving.nodes.abs() as f64, "node");
    match saving.nodes {
        // With no node saved, what is left is a trace of energy.
        0 if saving.cost.low <= 0.0 && saving.cost.high >= 0.0 => (0.0, "saves nothing".to_owned()),
        _ if amount < 0.0 && saving.nodes < 0 => (0.0, format!("costs {}: {nodes} short", show(-amount))),
        _ if amount < 0.0 => (0.0, format!("costs {}", show(-amount))),
        ..=0 => (amount, format!("saves {}", show(amount))),
        _ => (amount, format!("saves {}, {nodes}", show(amount))),
    }
}
