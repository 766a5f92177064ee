//! How the break-even builds up from the cost of a fully used card.

use super::chart::colour::{ALERT, BLUE, Colour, DOWN, IDLE, MUTED, NAVY, SPARE};
use super::chart::{Axis, Chart, Row, Rows};
use super::page::mean;
use crate::report::format::{Unit, money};
use crate::study::figures::Parts;

/// One bar, which starts where the one before it ended.
pub(super) struct Step {
    pub(super) name: &'static str,
    pub(super) amount: f64,
    pub(super) colour: Colour,
}

pub(super) fn steps(parts: &Parts) -> Vec<Step> {
    let all = [
        ("Cost if fully used", parts.base, BLUE),
        ("Spare nodes", parts.spare, SPARE),
        ("Nodes down", parts.down, DOWN),
        ("Stranded", parts.stranded, ALERT),
        ("Idle", parts.idle, IDLE),
    ];
    all.map(|(name, part, colour)| Step { name, amount: mean(part), colour }).into()
}

/// Draws `steps`, and then their total.
pub(super) fn draw(chart: &mut Chart, steps: &[Step], total: f64, currency: &str) -> Rows {
    let words = steps.iter().enumerate().map(|(index, step)| {
        Row::new(step.name, format!("{}{}", if index > 0 { "+ " } else { "" }, money(currency, step.amount)))
    });
    let words: Vec<Row> = words.chain([Row::new("Break-even", money(currency, total)).bold(true)]).collect();
    let rows = Rows::new(chart, &words, Axis::from_zero("Per allocated card-hour", Unit::Money, currency, [total]));
    let mut reached = 0.0;
    for (index, step) in steps.iter().enumerate() {
        rows.bar(chart, index, reached, reached + step.amount, step.colour);
        reached += step.amount;
        let (x, y) = rows.at(index, reached);
        chart.line([(x, y - 9.0), (x, y + Rows::HEIGHT + 9.0)], MUTED, 0.6);
    }
    rows.bar(chart, steps.len(), 0.0, total, NAVY);
    rows
}
