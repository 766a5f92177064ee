//! The cards at a busy moment: who holds each slot, and which free ones are stranded.

use super::Report;
use super::capacity::tenant_colours;
use crate::report::out::chart::colour::{ALERT, Colour, DOWN, IDLE, TENANTS, between};
use crate::report::out::chart::{Chart, MARGIN, Pen, Point, Sign, WIDTH};
use crate::report::out::page::{counted, name};
use crate::scenario::Slicing;
use crate::sim::{CardView, NodeView, Snapshot};
use crate::study::closeup::{Week, has_compute_without_slots};

const MOST_POOLS: usize = 4;
/// Over all pools. More would not fit a page.
const MOST_CARDS: usize = 1024;
const CARDS_IN_A_COLUMN: usize = 8;
const NODE_GAP: f64 = 9.0;
/// The width of the mark for compute that no slot is left for.
const TIP: f64 = 3.5;

struct Painter<'a> {
    report: &'a Report<'a>,
    week: &'a Week,
    /// Of one card, with the gap after it.
    size: Point,
}

pub(super) fn chart(report: &Report<'_>, week: &Week, snapshot: &Snapshot) -> Chart {
    let (plan, shown_pools) = (&report.run.plan, snapshot.pools.len().min(MOST_POOLS));
    let pools = snapshot.pools.iter().zip(&plan.pools).take(MOST_POOLS).map(|(view, pool)| {
        let most = (MOST_CARDS / shown_pools / (pool.cards_per_node as usize).max(2)).max(1);
        &view.nodes[..view.nodes.len().min(most)]
    });
    let pools: Vec<&[NodeView]> = pools.collect();
    let nodes = || pools.iter().enumerate().flat_map(|(pool, nodes)| nodes.iter().map(move |node| (pool, node)));

    let has_mig = report.result.scenario.pools.values().take(MOST_POOLS).any(|pool| pool.slicing == Slicing::Mig);
    let mut note = format!(
        "{} in run {}. Each block is a node in service, and each bar a card, divided by {}.",
        report.time(snapshot.at_h).strftime("%A %-d %B %Y, %H:%M,"),
        report.typical,
        if has_mig { "its slots under MIG and else by its compute" } else { "its compute" }
    );
    if nodes().any(|(pool, node)| node.cards.iter().any(|card| has_compute_without_slots(plan, pool, card))) {
        note += " An orange tip marks compute that is stranded because no slot is left for it.";
    }
    if snapshot.pools.len() > MOST_POOLS {
        note += &format!(" These are the first {MOST_POOLS} of {} pools.", snapshot.pools.len());
    }
    let mut chart = Chart::new("slots", "The cards at the busiest moment", &note);
    chart.legend(tenant_colours(report, week).into_iter().map(|(name, colour)| (Sign::Block, colour, name)));
    chart.bottom -= 7.0;
    let free = [(0.0, "Free for all demand"), (0.5, "Stranded for half of it"), (1.0, "Stranded for all of it")];
    let down =
        nodes().any(|(_, node)| node.cards.iter().any(|card| card.is_down)).then_some((Sign::Block, DOWN, "Down"));
    chart.legend(free.map(|(share, name)| (Sign::Block, free_colour(share), name)).into_iter().chain(down));

    let size = match nodes().map(|(_, node)| node.cards.len()).sum() {
        0..=32 => (159.0, 15.0),
        33..=160 => (75.0, 11.0),
        161..=640 => (42.5, 7.5),
        _ => (33.0, 6.5),
    };
    let painter = Painter { report, week, size };
    for (index, (nodes, pool)) in pools.iter().zip(&plan.pools).enumerate() {
        let all = counted(pool.hardware.nodes.into(), "node");
        if nodes.len() < pool.hardware.nodes as usize {
            let words = format!("{}: the first {} of {all}, which may be the fullest", name(&pool.name), nodes.len());
            chart.paragraph(&words, Pen::LABEL);
        } else if plan.pools.len() > 1 {
            chart.paragraph(&format!("{}: {all}", name(&pool.name)), Pen::LABEL);
        }
        painter.pool(&mut chart, index, nodes);
    }
    chart
}

fn free_colour(stranded_share: f64) -> Colour {
    between(IDLE, ALERT, stranded_share.clamp(0.0, 1.0))
}

impl Painter<'_> {
    fn pool(&self, chart: &mut Chart, pool: usize, nodes: &[NodeView]) {
        let cards = self.report.run.plan.pools[pool].cards_per_node as usize;
        let room = WIDTH - 2.0 * MARGIN;
        let columns = cards.div_ceil(CARDS_IN_A_COLUMN).min((room / self.size.0) as usize);
        let rows = cards.div_ceil(columns);
        let (width, height) = (self.size.0 * columns as f64 + NODE_GAP, self.size.1 * rows as f64 + NODE_GAP);
        for line in nodes.chunks((((room + NODE_GAP) / width) as usize).max(1)) {
            for (place, node) in line.iter().enumerate() {
                for (index, card) in node.cards.iter().enumerate() {
                    let left = MARGIN + width * place as f64 + self.size.0 * (index / rows) as f64;
                    let top = chart.bottom + 2.0 + self.size.1 * (index % rows) as f64;
                    self.card(chart, pool, (!card.is_down).then_some(card), (left, top));
                }
            }
            chart.bottom += height;
        }
    }

    /// A card that is down has no view.
    fn card(&self, chart: &mut Chart, pool: usize, card: Option<&CardView>, (left, top): Point) {
        let mut stretch = |from: f64, to: f64, colour| {
            let (from, to) = (left + self.size.0 * from, left + self.size.0 * to.min(1.0));
            // The gap tells neighbours of one colour apart.
            chart.block((from, top), (to - ((to - from) / 4.0).min(0.75), top + self.size.1 - 1.25), colour);
        };
        let Some(card) = card else { return stretch(0.0, 1.0, DOWN) };
        let mut slices = card.slices.clone();
        slices.sort_by(|a, b| a.from.total_cmp(&b.from));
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
        } else if has_compute_without_slots(&self.report.run.plan, pool, card) {
            stretch(1.0 - TIP / self.size.0, 1.0, ALERT);
        }
    }
}
