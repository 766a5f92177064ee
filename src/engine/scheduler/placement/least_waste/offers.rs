//! The life of one card, from which its expected waste is worked out.
//!
//! Slices are offered to the card at random until the offers stop. An empty card takes any. After that it takes
//! those that lower its expected waste. Not every card can have the slices that all would like, so the rate at
//! which each is offered is adjusted until cards take them in the proportions of the mix.

/// Rounds of adjustment. A large table gets fewer, to stay within `MAX_STEPS` in all.
const ROUNDS: usize = 20;
const MAX_STEPS: usize = 2_000_000;
/// The power of its error by which a rate is corrected in one round. A full correction would overshoot.
const DAMPING: f64 = 0.4;

/// A state of a card.
pub(super) struct OfferState {
    pub(super) free: f64,
    /// In order of slice.
    pub(super) steps: Vec<OfferStep>,
}

/// One place for a slice, and the state that it leads to.
#[derive(Clone, Copy)]
pub(super) struct OfferStep {
    pub(super) slice: u32,
    pub(super) to: u32,
}

/// How a card in one state answers offers.
struct OfferChoice {
    waste: f64,
    taken: Vec<OfferStep>,
    /// The rates of those slices, and that at which offers stop.
    total_rate: f64,
}

/// By state. Each of `states` comes after all those that it leads to, and the last is the empty card.
pub(super) fn expected_wastes(states: &[OfferState], shares: &[f64], last_offer_odds: f64) -> Vec<f64> {
    let steps: usize = states.iter().map(|state| state.steps.len()).sum();
    let mut rates = shares.to_vec();
    for _ in 0..ROUNDS.min(MAX_STEPS / steps.max(1)) {
        let uses = uses(&choices(states, &rates, last_offer_odds), &rates);
        let all_uses: f64 = uses.iter().sum();
        for ((rate, share), used) in rates.iter_mut().zip(shares).zip(uses).filter(|(_, used)| *used > 0.0) {
            *rate *= libm::pow(share * all_uses / used, DAMPING).clamp(0.5, 2.0);
        }
        let total = rates.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        rates.iter_mut().for_each(|rate| *rate /= total);
    }
    choices(states, &rates, last_offer_odds).iter().map(|choice| choice.waste).collect()
}

fn choices(states: &[OfferState], rates: &[f64], last_offer_odds: f64) -> Vec<OfferChoice> {
    let mut choices: Vec<OfferChoice> = Vec::with_capacity(states.len());
    for state in states {
        let is_empty = choices.len() + 1 == states.len();
        let best_place = |places: &[OfferStep]| {
            places.iter().map(|&step| (choices[step.to as usize].waste, step)).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut offers: Vec<_> = state.steps.chunk_by(|a, b| a.slice == b.slice).filter_map(best_place).collect();
        offers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut choice = OfferChoice { waste: state.free, taken: Vec::new(), total_rate: last_offer_odds };
        for (waste, step) in offers {
            if waste < choice.waste || is_empty {
                let rate = rates[step.slice as usize];
                choice.total_rate += rate;
                choice.waste += (waste - choice.waste) * rate / choice.total_rate;
                choice.taken.push(step);
            }
        }
        choices.push(choice);
    }
    choices
}

/// How many of each slice a card is expected to take, from empty.
fn uses(choices: &[OfferChoice], rates: &[f64]) -> Vec<f64> {
    let mut uses = vec![0.0; rates.len()];
    let mut visits = vec![0.0; choices.len()];
    visits[choices.len() - 1] = 1.0;
    for (state, choice) in choices.iter().enumerate().rev() {
        for step in &choice.taken {
            let chance = visits[state] * rates[step.slice as usize] / choice.total_rate;
            uses[step.slice as usize] += chance;
            visits[step.to as usize] += chance;
        }
    }
    uses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_is_waste_to_the_extent_that_the_mix_lacks_the_slice_for_it() {
        // Slices of 0.8 and 0.2. The states have 0, 0.2, … 1 free.
        let state = |fifths: u32| {
            let step = |(slice, size): (u32, u32)| Some(OfferStep { slice, to: fifths.checked_sub(size)? });
            OfferState { free: f64::from(fifths) / 5.0, steps: [(0, 4), (1, 1)].into_iter().filter_map(step).collect() }
        };
        let states: Vec<OfferState> = (0..=5).map(state).collect();
        let gap = |small: f64| expected_wastes(&states, &[1.0 - small, small], 0.002)[1];
        // With one small slice to nine large ones, eight in nine of the gaps beside those stay empty.
        assert!((gap(0.1) - 0.2 * 8.0 / 9.0).abs() < 0.002, "{}", gap(0.1));
        assert!(gap(0.7) < 0.002, "{}", gap(0.7));
    }
}
