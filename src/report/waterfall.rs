//! How a break-even price builds up from the cost of a fleet that is fully used.

use crate::analysis::figures::{Parts, Unit};
use crate::analysis::{Estimate, RunResult};
use crate::report::chart::colour::{ALERT, BLUE, Colour, DOWN, GREEN, IDLE, NAVY, SPARE};
use crate::report::chart::{Axis, Chart, Layout, RowFrame, RowLabel, Sign};
use crate::report::format::{cash, mean, money, money_part};

pub(super) struct Waterfall {
    /// The name of its chart's file, without `.svg`.
    pub(super) file: String,
    pub(super) title: String,
    pub(super) note: String,
    /// What the price is for, such as `Per allocated card-hour`.
    pub(super) unit: String,
    pub(super) currency: String,
    /// The first is the base, and each later step adds to it.
    pub(super) steps: Vec<Step>,
    pub(super) total: f64,
}

/// One bar, which starts where the one before it ended.
pub(super) struct Step {
    pub(super) name: &'static str,
    pub(super) amount: f64,
    pub(super) colour: Colour,
    /// What removing the step's cause would really save, which is drawn under its bar.
    pub(super) saving: f64,
    pub(super) remark: String,
}

impl Step {
    pub(super) fn new(name: &'static str, amount: Option<Estimate>, colour: Colour) -> Self {
        Self { name, amount: mean(amount), colour, saving: 0.0, remark: String::new() }
    }

    /// The steps for card-hours that were spare, down, stranded and idle.
    pub(super) fn of_unsold([spare, down, stranded, idle]: [Option<Estimate>; 4]) -> [Self; 4] {
        [
            Self::new("spares", spare, SPARE),
            Self::new("downtime", down, DOWN),
            Self::new("fragmentation", stranded, ALERT),
            Self::new("idleness", idle, IDLE),
        ]
    }
}

impl Waterfall {
    /// The waterfall of a card-hour. Its steps are the base and those of [`Step::of_unsold`].
    pub(super) fn of_card_hour(result: &RunResult) -> Option<Self> {
        let break_even = &result.figures.fleet.break_even;
        let total = break_even.per_card_hour.filter(|price| price.mean > 0.0)?.mean;
        let Parts { base, spare, down, stranded, idle } = break_even.parts;
        Some(Self {
            file: "waterfall".to_owned(),
            title: format!("How {} a card-hour becomes {}", cash(result, mean(base)), cash(result, total)),
            note: "Removing a part saves nothing unless the fleet then shrinks, or serves work that it refused. \
                   Fragmentation is capacity that is empty, but in a shape that demand cannot use."
                .to_owned(),
            unit: "Per allocated card-hour".to_owned(),
            currency: result.scenario.business.currency.clone(),
            steps: [Step::new("If fully used", base, BLUE)]
                .into_iter()
                .chain(Step::of_unsold([spare, down, stranded, idle]))
                .collect(),
            total,
        })
    }

    /// The steps that add or save anything, each with its name and the price at which its bar starts.
    pub(super) fn placed_steps(&self) -> Vec<(String, f64, &Step)> {
        let mut placed = Vec::new();
        let mut reached = 0.0;
        for (index, step) in self.steps.iter().enumerate() {
            if index == 0 || step.amount.max(step.saving) > 1e-6 * self.total {
                placed.push((format!("{}{}", if index > 0 { "+ " } else { "" }, step.name), reached, step));
            }
            reached += step.amount;
        }
        placed
    }

    pub(super) fn amount_of(&self, step: &Step) -> String {
        money_part(&self.currency, step.amount, self.total)
    }

    pub(super) fn chart(&self, layout: Layout) -> Chart {
        let note = format!("The parts are shares of cost, not savings. {}", self.note);
        let mut chart = Chart::new(layout, &self.file, &self.title, &note);
        let has_savings = self.steps.iter().any(|step| step.saving > 0.0);
        chart.legend(has_savings.then_some((Sign::Line, GREEN, "What removing the cause would really save")));

        let steps = self.placed_steps();
        let mut labels: Vec<RowLabel> = steps
            .iter()
            .map(|(name, _, step)| RowLabel::new(name, self.amount_of(step)).remark(&step.remark))
            .collect();
        labels.push(RowLabel::new("Break-even", money(&self.currency, self.total)).bold(true));
        let ends = steps.iter().map(|(_, start, step)| start + step.saving.max(0.0)).chain([self.total]);
        let rows = RowFrame::new(&mut chart, &labels, Axis::from_zero(&self.unit, Unit::Money, &self.currency, ends));
        for (index, &(_, start, step)) in steps.iter().enumerate() {
            rows.bar(&mut chart, index, start, start + step.amount, step.colour);
            rows.link_to_next(&mut chart, index, start + step.amount);
            rows.strip(&mut chart, index, (start, start + step.saving.max(0.0)), (10.0, 15.0), GREEN);
        }
        rows.bar(&mut chart, steps.len(), 0.0, self.total, NAVY);
        chart
    }
}
