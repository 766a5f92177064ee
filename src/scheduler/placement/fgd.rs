//! Fragmentation gradient descent, as defined by Weng et al., "Beware of Fragmentation" (USENIX ATC 2023).
//!
//! A node's fragmentation is the free compute that a typical task could not use there.

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::spot::NodeView;
use super::{Placement, Spot};
use crate::fleet::{Card, each_card};
use crate::plan::{Cut, Piece};
use crate::units::{CARD, Units};

/// The commonest shapes that make up this share of all starts stand for the whole mix.
const TYPICAL_SHARE: f64 = 0.95;

pub(super) struct Fgd {
    sizes: Vec<Size>,
    /// That of the shapes which need no card, and so can use nothing.
    cardless_weight: f64,
}

/// The typical shapes that ask the same of cards, and so differ only in the nodes that admit them.
struct Size {
    cut: Cut,
    cards: u32,
    shapes: Vec<TypicalShape>,
}

/// Host memory is no part of a shape.
struct TypicalShape {
    cpu_milli: u32,
    models: u64,
    weight: f64,
}

impl Fgd {
    pub(super) fn new(pieces: &[Piece]) -> Self {
        fn size_of(piece: &Piece) -> (&str, Units, Units, u32) {
            (&piece.cut.name, piece.cut.compute, piece.cut.memory, piece.cards)
        }
        let mut starts: IndexMap<_, (&Piece, f64)> = IndexMap::new();
        for piece in pieces.iter().filter(|piece| piece.starts_per_hour > 0.0) {
            let shape = (size_of(piece), piece.host.cpu_milli, piece.models);
            starts.entry(shape).or_insert((piece, 0.0)).1 += piece.starts_per_hour;
        }
        starts.sort_by(|_, a, _, b| b.1.total_cmp(&a.1));
        let enough = TYPICAL_SHARE * starts.values().map(|(_, starts)| starts).sum::<f64>();
        let (mut kept, mut sizes) = (0.0, IndexMap::new());
        for &(piece, weight) in starts.values() {
            if kept >= enough {
                break;
            }
            kept += weight;
            let new = || Size { cut: piece.cut.clone(), cards: piece.cards, shapes: Vec::new() };
            let shape = TypicalShape { cpu_milli: piece.host.cpu_milli, models: piece.models, weight };
            sizes.entry(size_of(piece)).or_insert_with(new).shapes.push(shape);
        }
        sizes.values_mut().flat_map(|size| &mut size.shapes).for_each(|shape| shape.weight /= kept);
        let (cardless, sizes): (Vec<Size>, _) = sizes.into_values().partition(|size| size.cards == 0);
        Self { sizes, cardless_weight: cardless.iter().flat_map(|size| &size.shapes).map(|shape| shape.weight).sum() }
    }

    /// How many typical shapes each cost looks at.
    pub(super) fn shapes(&self) -> usize {
        self.sizes.iter().map(|size| size.shapes.len()).sum()
    }

    /// The node's fragmentation before the work arrives, less that after, in cards.
    ///
    /// Each shape's part is worked out in whole units, because the score steps at exactly zero.
    pub(super) fn descent(&self, spot: &Spot<'_>, NodeView { node, cards }: NodeView<'_>) -> f64 {
        let taken = (spot.piece.cut.compute * u64::from(spot.piece.cards)) as i64;
        let (cpu_before, cpu_after) = (node.free_host.cpu_milli, spot.host_after(node).cpu_milli);
        let (card_after, empty_after) = (spot.card_after(), spot.empty_cards_after());
        let in_use: SmallVec<[Card; 8]> =
            each_card(node.distinct_cards()).map(|card| cards[card]).filter(|card| !card.is_empty()).collect();
        let mut descent = self.cardless_weight * taken as f64;
        for size in &self.sizes {
            let on_card = |card: Card| match size.cards == 1 && !card.is_empty() && card.fits(&size.cut) {
                true => card.free_compute() as i64,
                false => 0,
            };
            let on_empty = |empty: u32| if empty >= size.cards { i64::from(empty) * CARD as i64 } else { 0 };
            let on_used: i64 = in_use.iter().copied().map(on_card).sum();
            let before = on_used + on_empty(node.empty_cards);
            let after = on_used - on_card(spot.card) + on_card(card_after) + on_empty(empty_after);
            for shape in &size.shapes {
                let usable = |units: i64, cpu: u32| {
                    units * i64::from((cpu >= shape.cpu_milli) & (node.model & shape.models != 0))
                };
                descent += shape.weight * (taken - usable(before, cpu_before) + usable(after, cpu_after)) as f64;
            }
        }
        descent / CARD as f64
    }
}

impl Placement for Fgd {
    fn cost(&self, spot: &Spot<'_>) -> f64 {
        // The rounding is part of the policy: it makes ties, and ties gather work on the first nodes.
        spot.node.map_or(0.0, |view| -(100.0 / (1.0 + libm::exp(-self.descent(spot, view)))).trunc())
    }
}
