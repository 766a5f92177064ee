//! The cost of a pool or a fleet, line by line.

use super::metric::{Field, figures};
use crate::finance::{COST_LINES, Costs};

figures! {
    /// Money in the window.
    pub struct Cost<T> {
        /// The sum of the other lines.
        pub total: T = Figure(Money, "Total cost"),
        /// The payments that repay the hardware, with its cost of capital.
        pub capital: T = Figure(Money, "Capital cost"),
        /// Electricity, including the building's share.
        pub energy: T = Figure(Money, "Energy cost"),
        /// Hosting for the nodes.
        pub space: T = Figure(Money, "Space cost"),
        /// The nodes' upkeep, and all the costs in `[support]`.
        pub support: T = Figure(Money, "Support cost"),
        /// The rent of rented cards.
        pub rent: T = Figure(Money, "Rent"),
        /// Costs that belong to no node.
        pub overhead: T = Figure(Money, "Overhead"),
    }
}

/// One line of a [`Cost`].
pub(crate) struct CostLine<T> {
    /// The line's key in JSON, and its column in CSV.
    pub(crate) key: &'static str,
    /// Such as `Energy`.
    pub(crate) name: &'static str,
    pub(crate) amount: T,
}

impl<T> Cost<T> {
    /// Makes each figure with `summarize`, which is given the way to read that figure off one replication's costs.
    pub(crate) fn of(summarize: impl Fn(&dyn Fn(&Costs) -> f64) -> T) -> Self {
        let lines: [T; COST_LINES] = std::array::from_fn(|line| summarize(&|costs| costs.lines()[line]));
        let [capital, energy, space, support, rent, overhead] = lines;
        Self { total: summarize(&Costs::total), capital, energy, space, support, rent, overhead }
    }

    /// Every line but the total.
    pub(crate) fn lines(&self) -> impl Iterator<Item = CostLine<&T>> {
        let Self { total: _, capital, energy, space, support, rent, overhead } = self;
        let amounts = [capital, energy, space, support, rent, overhead];
        Cost::FIELDS[1..].iter().zip(amounts).map(|(&(key, field), amount)| {
            let Field::Figure(_, label) = field else { unreachable!("a cost line is one figure") };
            CostLine { key, name: label.trim_end_matches(" cost"), amount }
        })
    }
}
