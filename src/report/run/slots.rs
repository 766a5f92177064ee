//! The cards at one moment: who holds each slot, and which free ones are stranded.

use std::iter::repeat_n;

use super::capacity::tenant_colours;
use crate::analysis::run::chart_data::{OccupancyWeek, has_compute_without_slots};
use crate::engine::sim::{CardView, MAX_POOLS_SHOWN, NodeView, PoolView, Snapshot};
use crate::report::chart::colour::{ALERT, Colour, DOWN, IDLE, PAPER, SPARE, TENANTS, between};
use crate::report::chart::{Chart, Layout, MARGIN, Pen, Point, Sign};
use crate::report::format::{counted, name};
use crate::report::run::TypicalRun;
use crate::scenario::Slicing;
use crate::sorting::Sorting;
use crate::text::grouped;

const CARDS_IN_A_COLUMN: usize = 8;
const NODE_GAP: f64 = 9.0;
/// The width of the mark for compute that no slot is left for.
const TIP: f64 = 3.5;

struct Painter<'a> {
    typical: TypicalRun<'a>,
    week: &'a OccupancyWeek,
    /// Of one card, with the gap after it.
    size: Point,
}

pub(in crate::report) fn slots_chart(
    layout: Layout,
    typical: TypicalRun<'_>,
    week: &OccupancyWeek,
    snapshot: &Snapshot,
    title: &str,
) -> Chart {
    let sim_input = &typical.run.sim_input;
    let pools: Vec<&[NodeView]> = snapshot.pools.iter().take(MAX_POOLS_SHOWN).map(|view| &view.nodes[..]).collect();
    let nodes = || pools.iter().enumerate().flat_map(|(pool, nodes)| nodes.iter().map(move |node| (pool, node)));

    let has_mig =
        typical.run.scenario.file.pools.values().take(MAX_POOLS_SHOWN).any(|pool| pool.slicing == Slicing::Mig);
    let mut note = format!(
        "{} in run {}. Each block is a node in service, and each bar a card, divided by {}.",
        typical.time(snapshot.at_h).strftime("%A %-d %B %Y, %H:%M,"),
        typical.number,
        if has_mig { "its slots under MIG and else by its compute" } else { "its compute" }
    );
    // What the frame says depends on the `SimInput` alone, so that the cards stay put from one moment to the next.
    if has_mig {
        note += " An orange tip marks compute that is stranded because no slot is left for it.";
    }
    if snapshot.pools.len() > MAX_POOLS_SHOWN {
        note += &format!(" These are the first {MAX_POOLS_SHOWN} of {} pools.", snapshot.pools.len());
    }
    let mut chart = Chart::new(layout, "slots", title, &note);
    chart.legend(tenant_colours(typical, week).into_iter().map(|(name, colour)| (Sign::Block, colour, name)));
    chart.bottom -= 7.0;
    let free = [(0.0, "Free, and fits all work"), (0.5, "Fits half of the work"), (1.0, "Fits none")];
    let has_spares = sim_input.pools.iter().any(|pool| pool.places() > pool.hardware.nodes);
    let can_fail = sim_input.pools.iter().any(|pool| pool.outages.is_some());
    let others =
        [(has_spares, SPARE, "Spare"), (can_fail, DOWN, "Down")].into_iter().filter(|&(is_present, _, _)| is_present);
    let free = free.map(|(share, name)| (Sign::Block, free_colour(share), name));
    chart.legend(free.into_iter().chain(others.map(|(_, colour, name)| (Sign::Block, colour, name))));

    let size = match nodes().map(|(_, node)| node.cards.len()).sum() {
        0..=32 => (159.0, 15.0),
        33..=160 => (75.0, 11.0),
        161..=640 => (42.5, 7.5),
        _ => (33.0, 6.5),
    };
    let painter = Painter { typical, week, size };
    for (index, (nodes, pool)) in pools.iter().zip(&sim_input.pools).enumerate() {
        let all = counted(pool.hardware.nodes.into(), "node");
        if nodes.len() < pool.hardware.nodes as usize {
            let words = format!("{}: the first {} of {all}, which may be the fullest", name(&pool.name), nodes.len());
            chart.paragraph(&words, Pen::LABEL);
        } else if sim_input.pools.len() > 1 {
            chart.paragraph(&format!("{}: {all}", name(&pool.name)), Pen::LABEL);
        }
        if pool.outages.is_some() || pool.places() > pool.hardware.nodes {
            out_of_service(&mut chart, &snapshot.pools[index]);
        }
        painter.pool(&mut chart, index, nodes);
    }
    chart
}

/// A spare takes a failed node's place at once, so that only this row shows most failures.
fn out_of_service(chart: &mut Chart, view: &PoolView) {
    const SIZE: Point = (40.0, 26.0);
    const STEP: f64 = SIZE.0 + 6.0;
    let words = format!("{} DOWN, {} spare", counted(view.down_nodes.into(), "node"), grouped(view.spare_nodes.into()));
    let (words, pen) = match view.down_nodes {
        0 => (words.to_lowercase(), Pen::LABEL),
        _ => (words, Pen::TITLE.coloured(DOWN)),
    };
    let left = MARGIN + pen.width(&words).max(200.0) + 10.0;
    let top = chart.bottom + 2.0;
    chart.text((MARGIN, top + SIZE.1 / 2.0), words, pen);
    let are_down = repeat_n(true, view.down_nodes as usize).chain(repeat_n(false, view.spare_nodes as usize));
    for (index, is_down) in are_down.take(((chart.width() - left) / STEP) as usize).enumerate() {
        let from = (left + STEP * index as f64, top);
        let to = (from.0 + SIZE.0, top + SIZE.1);
        chart.block(from, to, if is_down { DOWN } else { SPARE });
        if is_down {
            cross_out(chart, from, to);
        }
    }
    chart.bottom += SIZE.1 + 10.0;
}

/// A failure must show without its colour too.
fn cross_out(chart: &mut Chart, (left, top): Point, (right, bottom): Point) {
    let [left, top, right, bottom] = [left + 4.0, top + 4.0, right - 4.0, bottom - 4.0];
    chart.line([(left, top), (right, bottom)], PAPER, 3.0);
    chart.line([(left, bottom), (right, top)], PAPER, 3.0);
}

fn free_colour(stranded_share: f64) -> Colour {
    between(IDLE, ALERT, stranded_share.clamp(0.0, 1.0))
}

impl Painter<'_> {
    fn pool(&self, chart: &mut Chart, pool: usize, nodes: &[NodeView]) {
        let cards = self.typical.run.sim_input.pools[pool].cards_per_node as usize;
        let room = chart.width() - 2.0 * MARGIN;
        let columns = cards.div_ceil(CARDS_IN_A_COLUMN).min((room / self.size.0) as usize);
        let rows = cards.div_ceil(columns);
        let width = self.size.0 * columns as f64 + NODE_GAP;
        let height = self.size.1 * rows as f64 + NODE_GAP;
        for line in nodes.chunks((((room + NODE_GAP) / width) as usize).max(1)) {
            for (place, node) in line.iter().enumerate() {
                for (index, card) in node.cards.iter().enumerate() {
                    let left = MARGIN + width * place as f64 + self.size.0 * (index / rows) as f64;
                    let top = chart.bottom + 2.0 + self.size.1 * (index % rows) as f64;
                    self.card(chart, pool, (!card.is_down).then_some(card), (left, top));
                }
                if node.cards.iter().all(|card| card.is_down) && height > 24.0 {
                    let from = (MARGIN + width * place as f64, chart.bottom + 2.0);
                    cross_out(chart, from, (from.0 + width - NODE_GAP, from.1 + height - NODE_GAP));
                }
            }
            chart.bottom += height;
        }
    }

    /// A card that is down has no view.
    fn card(&self, chart: &mut Chart, pool: usize, card: Option<&CardView>, (left, top): Point) {
        let mut stretch = |from: f64, to: f64, colour| {
            let from = left + self.size.0 * from;
            let to = left + self.size.0 * to.min(1.0);
            // The gap tells neighbours of one colour apart.
            chart.block((from, top), (to - ((to - from) / 4.0).min(0.75), top + self.size.1 - 1.25), colour);
        };
        let Some(card) = card else { return stretch(0.0, 1.0, DOWN) };
        let mut slices = card.slices.clone();
        slices.sort_ascending(|slice| slice.from);
        let mut reached = 0.0;
        for slice in &slices {
            if slice.from > reached + 1e-6 {
                stretch(reached, slice.from, free_colour(card.stranded_share));
            }
            let rank = self.week.tenants.iter().position(|&tenant| tenant == slice.tenant);
            stretch(slice.from, slice.to, TENANTS[rank.unwrap_or(TENANTS.len() - 1)]);
            reached = slice.to;
        }
        if reached < 1.0 - 1e-6 {
            stretch(reached, 1.0, free_colour(card.stranded_share));
        } else if has_compute_without_slots(&self.typical.run.sim_input, pool, card) {
            stretch(1.0 - TIP / self.size.0, 1.0, ALERT);
        }
    }
}
