//! What discounts give away and what they win: the same runs again, with everything sold at list.

use crate::analysis::figures::DiscountEffect;
use crate::analysis::{Estimate, Run, Runner, Sample, Weights};
use crate::error::Result;
use crate::finance::Books;

impl Runner {
    /// Nothing, if no discount is on offer or there is no list price.
    pub(in crate::analysis) fn discount_effect(&self, run: &Run) -> Result<Option<DiscountEffect>> {
        let Some(plain) = run.scenario.without_discounts() else { return Ok(None) };
        let with: Vec<Books> = run.books().collect();
        if with.iter().any(|books| books.fleet.sold.revenue.is_none()) {
            return Ok(None);
        }
        let plain = run.paired(plain, usize::MAX);
        let window = self.without_stress_runs().window_input(&plain)?;
        let without: Vec<Books> = self.simulate(&plain, window)?.books().collect();
        let weights = Weights::of_window(&run.ledgers);
        let paired = |sample: &dyn Fn(&Books, &Books) -> Sample| {
            Estimate::of(
                &weights.apply(with.iter().zip(&without).map(|(with, without)| sample(with, without)).collect()),
            )
        };
        let value = |books: &Books| books.fleet.sold.list_value.unwrap_or(0.0);
        let profits =
            |all: &[Books]| all.iter().map(|books| Sample::plain(books.fleet.profit().unwrap_or(0.0))).collect();
        let [before, after]: [Vec<Sample>; 2] = [profits(&without), profits(&with)].map(|runs| weights.apply(runs));
        Ok(Some(DiscountEffect {
            given_away: paired(&|with, without| Sample::plain(split(with, without).0)),
            won_or_kept: paired(&|with, without| Sample::plain(split(with, without).1)),
            retained_share: paired(&|with, without| Sample::ratio(value(with) - value(without), value(with))),
            profit_gain: Estimate::of_difference(&before, &after),
            profit_p05_gain: Estimate::of(&after)
                .zip(Estimate::of(&before))
                .map(|(after, before)| after.p05 - before.p05),
        }))
    }
}

/// What was given away, and what was won. Each tenant's bill is split by the share of its use that came anyway.
fn split(with: &Books, without: &Books) -> (f64, f64) {
    with.tenants.iter().zip(&without.tenants).fold((0.0, 0.0), |(given, won), (with, without)| {
        let [paid, value, paid_before, value_before] =
            [with.bill.revenue, with.bill.list_value, without.bill.revenue, without.bill.list_value]
                .map(|amount| amount.unwrap_or(0.0));
        let paid_anyway = if value > 0.0 { paid * value_before / value } else { paid_before };
        // Where use has not changed, a rounding error must not pass for demand that was won.
        let paid_anyway = if (paid_anyway - paid).abs() <= 1e-12 * paid { paid } else { paid_anyway };
        (given + paid_before - paid_anyway, won + paid - paid_anyway)
    })
}
