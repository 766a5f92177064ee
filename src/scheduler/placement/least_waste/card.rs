//! How much of a card's free capacity the mix is expected to leave unused.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::fleet::Card;
use crate::plan::{Cut, Piece};
use crate::units::{CARD, Units, cards};

/// Listing every state that the mix can reach may take this many trials of a slice on a card.
const MOST_TRIALS: usize = 1_500_000;
const MOST_STATES: usize = 30_000;
/// Past those limits, compute and memory are each rounded to this many steps.
const STEPS: Units = 40;
const STEP: Units = CARD / STEPS;

/// A profile, and its share of the slices in the mix.
struct Slice {
    cut: Cut,
    share: f64,
}

/// The expected waste of each state of a card.
pub(super) struct CardWaste {
    /// As a share of what is free.
    by_state: FxHashMap<Card, f64>,
    is_rounded: bool,
    /// How much memory counts beside compute: its part in what the mix asks for.
    memory_weight: f64,
}

impl CardWaste {
    pub(super) fn new(pieces: &[Piece], last_offer_odds: f64) -> Self {
        let mut slices = slices(pieces, Cut::clone);
        let asked = |size: fn(&Cut) -> Units| slices.iter().map(|it| it.share * cards(size(&it.cut))).sum::<f64>();
        let (compute, memory) = (asked(|cut| cut.compute), asked(|cut| cut.memory));
        let memory_weight = if memory > 0.0 { memory / (compute + memory) } else { 0.0 };
        let exact = reachable(&slices);
        let mut table = Self { by_state: FxHashMap::default(), is_rounded: exact.is_none(), memory_weight };
        let mut states = exact.unwrap_or_else(|| {
            slices = self::slices(pieces, |cut| rounded(cut.compute, cut.memory));
            let cuts = (1..=STEPS).flat_map(|compute| (0..=STEPS).map(move |memory| (compute * STEP, memory * STEP)));
            cuts.map(|(compute, memory)| holding(compute, memory)).chain([Card::EMPTY]).collect()
        });
        // Every slice takes some compute, so a state comes after all those that it leads to.
        states.sort_by_key(|card| card.free_compute());
        for card in states {
            let waste = table.solve(card, &slices, last_offer_odds);
            table.by_state.insert(card, waste / table.free(card).max(f64::MIN_POSITIVE));
        }
        table
    }

    /// What is free on `card`, in cards.
    pub(super) fn free(&self, card: Card) -> f64 {
        cards(card.free_compute()) * (1.0 - self.memory_weight) + cards(card.free_memory()) * self.memory_weight
    }

    /// The part of that which is expected to stay free.
    pub(super) fn waste(&self, card: Card) -> f64 {
        let state = match self.is_rounded && !card.is_empty() {
            true => holding(CARD - card.free_compute(), CARD - card.free_memory()),
            false => card,
        };
        self.by_state.get(&state).unwrap_or(&1.0) * self.free(card)
    }

    /// Slices are offered at random until the offers stop, and the card takes any that lowers its expected waste.
    fn solve(&self, card: Card, slices: &[Slice], last_offer_odds: f64) -> f64 {
        let best_position = |slice: &Slice| {
            let states = card.positions(&slice.cut).map(|position| card.with(&slice.cut, position));
            Some((states.map(|it| self.by_state[&it] * self.free(it)).reduce(f64::min)?, slice.share))
        };
        let mut offers: Vec<(f64, f64)> = slices.iter().filter_map(best_position).collect();
        offers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut waste, mut weight) = (self.free(card), last_offer_odds);
        for (after, share) in offers {
            if after < waste {
                weight += share;
                waste += (after - waste) * share / weight;
            }
        }
        waste
    }
}

/// The mix's slices, each as `simplify` has it.
fn slices(pieces: &[Piece], simplify: impl Fn(&Cut) -> Cut) -> Vec<Slice> {
    let pieces = || pieces.iter().filter(|piece| piece.cards > 0 && piece.cut.compute < CARD);
    let total = pieces().map(|piece| piece.mean_held).sum::<f64>().max(f64::MIN_POSITIVE);
    let mut slices = IndexMap::new();
    for piece in pieces() {
        let cut = simplify(&piece.cut);
        let key = (cut.compute, cut.memory, cut.positions.clone(), cut.exclusive_size);
        slices.entry(key).or_insert(Slice { cut, share: 0.0 }).share += piece.mean_held / total;
    }
    slices.into_values().collect()
}

/// Every state that `slices` can bring a card to, unless there are too many.
fn reachable(slices: &[Slice]) -> Option<Vec<Card>> {
    let trials: usize = slices.iter().map(|slice| slice.cut.positions.len()).sum();
    let most = MOST_STATES.min(MOST_TRIALS / trials.max(1));
    let mut states: IndexSet<Card, FxBuildHasher> = [Card::EMPTY].into_iter().collect();
    let mut next = 0;
    while let Some(&card) = states.get_index(next) {
        for Slice { cut, .. } in slices {
            states.extend(card.positions(cut).map(|position| card.with(cut, position)));
        }
        if states.len() > most {
            return None;
        }
        next += 1;
    }
    Some(states.into_iter().collect())
}

fn rounded(compute: Units, memory: Units) -> Cut {
    let nearest = |units: Units| (units + STEP / 2) / STEP * STEP;
    Cut::fraction("", nearest(compute).max(STEP), nearest(memory))
}

/// The card that holds about this much.
fn holding(compute: Units, memory: Units) -> Card {
    Card::EMPTY.with(&rounded(compute, memory), 0)
}
