//! The report of a search for the cheapest fleet that meets the targets.

use indexmap::IndexSet;

use crate::analysis::figures::Unit;
use crate::analysis::{RunResult, Safety, SizeResult, Trial};
use crate::report::Reportable;
use crate::report::chart::colour::{ALERT, BLUE, MUTED, SKY};
use crate::report::chart::{Axis, Chart, Layout, Plot, Sign};
use crate::report::document::{Document, Verdict};
use crate::report::format::{UNDEFINED, cash, counted, label, mean, money_part, name, number, percent, shown, spread};
use crate::report::inputs::{assumptions, close, inputs_of, label_assumed_behaviour};
use crate::report::run::{
    about, headline, horizon, scenario_name, service_status, service_verdict, targets_table, tenants_table,
};
use crate::report::sheet::{Sheet, estimate_columns};
use crate::report::table::Table;
use crate::report::waterfall::{Step, Waterfall};
use crate::scenario::Override;
use crate::sorting::Sorting;
use crate::text::in_words;

impl Reportable for SizeResult {
    const FILES: &'static [&'static str] = &["sizes.csv", "sizes.svg", "waterfall.svg"];

    fn describe(&self, document: &mut Document) {
        let sized = self.best.as_ref().map(|best| &best.result);
        let present = self.current.as_ref();
        let either = sized.or(present);
        if let Some(result) = either {
            document.title("Fleet sizing report", scenario_name(result), about(result));
        }
        if document.is_full() {
            document.attach("sizes.csv", sizes_sheet(self));
            label_assumed_behaviour(document, either);
        }
        document.alarms(&self.warnings);
        let tried = self.tried.len();
        if let Some(best) = &self.best {
            let confirmed = if best.confirmed { "confirmed" } else { "NOT confirmed" };
            let rest = format!(": the cheapest of {tried} tried that meets every target, {confirmed} on fresh seeds");
            document.verdict(Verdict::new("Fleet", fleet(&best.result), rest));
            headline(document, &best.result);
            document.finding("Safety", self.safety.as_ref().map(|safety| cost_of_safety(safety, &best.result)));
            let flags: Vec<String> = best.set.iter().map(super::format::set_flag).collect();
            document.finding("To run it", flags.join(" "));
            document.long_table(tenants_table(&best.result, document.is_full()), "tenant");
        } else {
            document.verdict(Verdict::new("Fleet", "none", format!(" of the {tried} tried meets every target")));
        }

        document.heading("The fleet as it is written");
        if let Some(present) = present {
            let price = shown(present.figures.fleet.break_even.per_card_hour, |price| cash(present, price));
            let service = service_verdict(present).sentence();
            document.finding("As written", format!("{}, at a break-even of {price}; {service}", fleet(present)));
            let idleness = self.idle.map(|idle| {
                let [headroom, surplus] = [idle.headroom, idle.surplus].map(|card_hours| number(card_hours.mean));
                format!("{headroom} idle card-hours are headroom that the targets need, and {surplus} are surplus")
            });
            document.finding("Idle time", idleness);
            savings(document, self, present);
        }
        if let Some(result) = either.filter(|_| document.is_full()) {
            document.heading("The fleets that were tried");
            document.table(side_by_side(self, result));
            if sized.is_some() {
                document.note(
                    "The sized fleet was run again on fresh seeds, since the winner of a search is partly lucky. Its \
                     figures therefore differ from the present fleet's by simulation noise too.",
                );
            }
            document.chart(tried_chart(document.layout, self, result));
            document
                .heading(format!("The targets, on the {} fleet", if sized.is_some() { "sized" } else { "present" }));
            document.long_table(targets_table(result), "target");
        }
        let warned = if document.is_full() { either } else { sized };
        let warnings = self.warnings.iter().chain(warned.into_iter().flat_map(|result| &result.warnings));
        close(document, &inputs_of(present.into_iter().chain(sized)), warnings);
        if let Some(result) = present.or(sized) {
            let whose = if present.is_some() { "the present fleet's scenario" } else { "the sized scenario" };
            assumptions(document, &result.scenario, whose);
        }
    }
}

fn cost_of_safety(safety: &Safety, sized: &RunResult) -> String {
    let wanted = sized.scenario.run.futures.map(|share| share.to_string()).unwrap_or_default();
    if mean(safety.cost) <= 0.0 {
        return format!("Meeting the targets in {wanted} of runs costs no more than meeting them on average.");
    }
    let [cost, per_card_hour] = [safety.cost, safety.per_card_hour].map(|rise| shown(rise, |rise| cash(sized, rise)));
    format!(
        "Meeting the targets in {wanted} of runs takes {}, which adds {cost} over {} and {per_card_hour} to the \
         break-even. A fleet that meets them only on average does so in {} of runs. To be safe, the search counts \
         one further run as a miss.",
        counted(safety.nodes as f64, "more node"),
        horizon(sized),
        shown(safety.futures_met_without, percent)
    )
}

/// Such as `62 nodes and 2 spares`.
fn fleet(result: &RunResult) -> String {
    let pools = result.scenario.pools.iter().map(|(name, pool)| {
        let spares = if pool.spare_nodes > 0 {
            format!(" and {}", counted(pool.spare_nodes.into(), "spare"))
        } else {
            String::new()
        };
        let place = if result.scenario.pools.len() > 1 { format!(" in {name}") } else { String::new() };
        format!("{}{spares}{place}", counted(pool.nodes.into(), "node"))
    });
    in_words(pools.collect())
}

/// Sets each cause's share of the present break-even beside what removing that cause would really save.
fn savings(document: &mut Document, sizing: &SizeResult, present: &RunResult) {
    let Some(mut waterfall) = Waterfall::of_card_hour(present) else { return };
    if let Some(savings) = sizing.savings {
        let is_short = savings.idle.is_some_and(|saving| saving.nodes < 0);
        let remedies = [
            (savings.spare, "hold no spares"),
            (savings.down, "if no node ever failed"),
            (savings.stranded, "if anything free could serve any request"),
            (
                savings.idle,
                if is_short {
                    "buy the nodes that the targets need"
                } else {
                    "keep only the nodes that the targets need"
                },
            ),
        ];
        let header =
            ["Per card-hour", "Share of cost", "Real saving", "Nodes", "How, with each step on top of the last"];
        let mut table = Table::new(&header).with_words_in([0, 4]);
        let show = |amount: f64| money_part(&waterfall.currency, amount, waterfall.total);
        for (step, (saving, remedy)) in waterfall.steps[1..].iter_mut().zip(remedies) {
            // A hundredth of a percent of the price is no saving.
            let amount = saving.and_then(|saving| saving.per_card_hour);
            let amount = amount.map(|amount| if amount.abs() < 1e-4 * waterfall.total { 0.0 } else { amount });
            let nodes = saving.map(|saving| saving.nodes.to_string()).unwrap_or_default();
            table.row([
                step.name.to_owned(),
                show(step.amount),
                amount.map_or(UNDEFINED.to_owned(), show),
                nodes,
                remedy.to_owned(),
            ]);
            step.saving = amount.unwrap_or(0.0).max(0.0);
        }
        // The search removes idleness first.
        table.rows.rotate_right(1);
        document.table(table);
        document.explanation("A real saving is found by removing a cause and sizing the fleet again. Nodes come whole, so small savings are rough.");
    }
    if !document.is_full() {
        return;
    }
    if let Some(split) = sizing.idle.filter(|split| split.headroom.mean + split.surplus.mean > 0.0) {
        let idleness = waterfall.steps.pop().expect("idleness is the last step");
        let headroom = idleness.amount * split.headroom.mean / (split.headroom.mean + split.surplus.mean);
        waterfall.steps.push(Step { amount: headroom, ..Step::new("idle headroom", None, SKY) });
        waterfall.steps.push(Step { name: "idle surplus", amount: idleness.amount - headroom, ..idleness });
    }
    document.chart(waterfall.chart(document.layout));
}

fn is_best(result: &SizeResult, trial: &Trial) -> bool {
    let written = |set: &[Override]| set.iter().map(ToString::to_string).collect::<Vec<_>>();
    result.best.as_ref().is_some_and(|best| written(&best.set) == written(&trial.set))
}

fn sizes_sheet(sizing: &SizeResult) -> Sheet {
    let changes = sizing.tried.iter().flat_map(|trial| &trial.set);
    let keys: IndexSet<String> = changes.map(|change| change.key.to_string()).collect();
    let mut sheet = Sheet::new();
    sheet.texts(&keys.iter().collect::<Vec<_>>()).texts(&["nodes", "is_adequate", "is_best"]);
    sheet.texts(&estimate_columns("cost")).texts(&estimate_columns("break_even")).end_row();
    for trial in &sizing.tried {
        for key in &keys {
            let change = trial.set.iter().find(|change| change.key.to_string() == *key);
            sheet.number(change.and_then(|change| change.value.as_integer()).map(|nodes| nodes as f64));
        }
        sheet.number(trial.nodes as f64).flag(trial.is_adequate).flag(is_best(sizing, trial));
        sheet.estimate(trial.cost).estimate(trial.break_even).end_row();
    }
    sheet
}

/// `either` is the result of either fleet, for what the two share.
fn side_by_side(sizing: &SizeResult, either: &RunResult) -> Table {
    let results = [sizing.current.as_ref(), sizing.best.as_ref().map(|best| &best.result)];
    let mut table = Table::new(&["", "Present fleet", "Sized fleet"]);
    let mut row = |name: &str, cell: &dyn Fn(&RunResult) -> String| {
        let [present, sized] = results.map(|result| result.map(cell).unwrap_or_default());
        table.row([name.to_owned(), present, sized]);
    };
    let show = |amount| cash(either, amount);
    for (index, pool) in either.scenario.pools.keys().enumerate() {
        let place = if either.scenario.pools.len() > 1 { format!(", {}", name(pool)) } else { String::new() };
        row(&format!("Nodes in service + spare{place}"), &|result| {
            format!("{} + {}", result.scenario.pools[index].nodes, result.scenario.pools[index].spare_nodes)
        });
    }
    row(&format!("Cost over {}", horizon(either)), &|result| shown(result.figures.fleet.cost.total, show));
    if either.figures.fleet.profit.is_some() {
        row(&label("profit"), &|result| shown(result.figures.fleet.profit, show));
    }
    row(&label("utilization"), &|result| shown(result.figures.fleet.utilization, percent));
    row(&label("break_even.per_card_hour"), &|result| shown(result.figures.fleet.break_even.per_card_hour, show));
    row("Its range, p05 to p95", &|result| spread(result.figures.fleet.break_even.per_card_hour, &show));
    row("Targets", &|result| service_status(result).0.to_owned());
    table
}

fn tried_chart(layout: Layout, result: &SizeResult, either: &RunResult) -> Option<Chart> {
    let mut trials: Vec<_> =
        result.tried.iter().filter_map(|trial| Some((trial, trial.nodes as f64, trial.cost?.mean))).collect();
    trials.first()?;
    trials.sort_on(|(trial, ..)| is_best(result, trial));
    let overlap = trials.iter().enumerate().any(|(index, one)| trials[..index].iter().any(|other| other.1 == one.1));
    let note =
        if overlap { "Fleets of one size differ in their spares or their pools, and may share a place." } else { "" };
    let mut chart = Chart::new(layout, "sizes", "The cost of each fleet that was tried", note);
    let present = result.current.as_ref().map(|run| mean(run.figures.fleet.nodes));
    let legend = [
        Some((Sign::Dot, BLUE, "Meets the targets")),
        Some((Sign::Cross, ALERT, "Misses one, or its queue grows")),
        result.best.as_ref().map(|_| (Sign::Target, BLUE, "Cheapest")),
        present.map(|_| (Sign::Dashes, MUTED, "Present size")),
    ];
    chart.legend(legend.into_iter().flatten());
    let sizes = trials.iter().flat_map(|&(_, nodes, _)| [nodes - 1.0, nodes + 1.0]).chain(present);
    let x = Axis::over("Nodes owned, spares included", Unit::Number, "", sizes).whole();
    let currency = &either.scenario.business.currency;
    let y = Axis::over(
        &format!("Cost over {}", horizon(either)),
        Unit::Money,
        currency,
        trials.iter().map(|&(_, _, cost)| cost),
    );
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
