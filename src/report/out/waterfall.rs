//! How the break-even builds up from the cost of a card-hour owned.

use super::chart::colour::{ALERT, BLUE, Colour, DOWN, GREEN, IDLE, MUTED, NAVY, SPARE};
use super::chart::{Axis, Chart, Row, Rows};
use super::page::mean;
use crate::analysis::figures::Parts;
use crate::report::format::{Unit, money, money_part};

/// One bar, which starts where the one before it ended.
#[derive(Clone)]
pub(super) struct Step {
    pub(super) name: &'static str,
    pub(super) amount: f64,
    pub(super) colour: Colour,
    /// What removing its cause would really save, which is drawn under it.
    pub(super) saving: f64,
    pub(super) remark: String,
}

/// Base, spare, down, stranded and idle.
pub(super) fn steps(parts: &Parts) -> [Step; 5] {
    let all = [
        ("Base, per hour owned", parts.base, BLUE),
        ("Spare nodes", parts.spare, SPARE),
        ("Nodes down", parts.down, DOWN),
        ("Stranded", parts.stranded, ALERT),
        ("Idle", parts.idle, IDLE),
    ];
    all.map(|(name, part, colour)| Step { name, amount: mean(part), colour, saving: 0.0, remark: String::new() })
}

/// Draws the `steps` that add or save anything, and then their total.
pub(super) fn draw(chart: &mut Chart, steps: &[Step], total: f64, currency: &str) {
    draw_per("Per allocated card-hour", chart, steps, total, currency);
}

/// The same, for a price per any `unit`.
pub(super) fn draw_per(unit: &str, chart: &mut Chart, steps: &[Step], total: f64, currency: &str) {
    let steps: Vec<&Step> = steps.iter().filter(|it| it.amount.max(it.saving) > 1e-9 * total).collect();
    let words = steps.iter().enumerate().map(|(index, step)| {
        let amount = money_part(currency, step.amount, total);
        Row::new(step.name, if index > 0 { format!("+ {amount}") } else { amount }).remark(&step.remark)
    });
    let words: Vec<Row> = words.chain([Row::new("Break-even", money(currency, total)).bold(true)]).collect();
    let starts = steps.iter().scan(0.0, |reached, step| Some(std::mem::replace(reached, *reached + step.amount)));
    let placed: Vec<(f64, &Step)> = starts.zip(steps.iter().copied()).collect();
    let ends = placed.iter().map(|(start, step)| start + step.saving.max(0.0)).chain([total]);
    let rows = Rows::new(chart, &words, Axis::from_zero(unit, Unit::Money, currency, ends));
    for (index, (start, step)) in placed.into_iter().enumerate() {
        rows.bar(chart, index, start, start + step.amount, step.colour);
        let (x, y) = rows.at(index, start + step.amount);
        chart.line([(x, y - 9.0), (x, y + Rows::HEIGHT + 9.0)], MUTED, 0.6);
        rows.strip(chart, index, (start, start + step.saving.max(0.0)), (10.0, 15.0), GREEN);
    }
    rows.bar(chart, steps.len(), 0.0, total, NAVY);
}
