//! What a pool is made of, and how a request breaks into pieces on it.

use crate::catalog::Slots;
use crate::scenario::WHOLE;
use crate::units::{Amount, CARD, Micros, Units};

/// A pool as placement sees it.
#[derive(Clone, Debug)]
pub(crate) struct Hardware {
    pub(crate) nodes: u32,
    /// One for all nodes, or one for each.
    pub(crate) kinds: Vec<NodeKind>,
    /// Whether more than its cards decides what a node can take.
    pub(crate) has_host_limits: bool,
    /// A what-if in which any free capacity serves any request, so that none is stranded. No node may fail.
    pub(crate) is_fluid: bool,
    pub(crate) nodes_per_island: u32,
    pub(crate) recut_time: Micros,
    /// Everything that may be placed here.
    pub(crate) pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeKind {
    pub(crate) cards: u32,
    pub(crate) host: Host,
    /// One bit, which names the model of its cards.
    pub(crate) model: u64,
}

/// Host resources. Where a pool has no limit on one, nodes have none and pieces need none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Host {
    pub(crate) cpu_milli: u32,
    pub(crate) memory_mb: u32,
}

/// A profile on one model of card. One rule covers every kind of slicing: a slice needs its
/// compute, its memory, one of its positions, and a card that holds no other exclusive size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cut {
    pub(crate) name: String,
    pub(crate) compute: Units,
    /// The compute that it is promised, which is more than it takes where a pool is oversubscribed.
    pub(crate) sold_compute: Units,
    pub(crate) memory: Units,
    /// The slots that it may cover, lowest start first. A lone zero where slots do not matter.
    pub(crate) positions: Vec<Slots>,
    /// If not zero, it shares a card only with slices that have the same value.
    pub(crate) exclusive_size: u16,
}

/// What goes on one node at one time: a slice, or some whole cards.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) cut: Cut,
    /// More than one only for whole cards. Zero for a task that needs just the host.
    pub(crate) cards: u32,
    pub(crate) host: Host,
    /// The models that it accepts, as bits.
    pub(crate) models: u64,
    /// Its weight in the mix, by the number wanted at once.
    pub(crate) mean_held: f64,
    /// Its weight in the mix, by the number that start.
    pub(crate) starts_per_hour: f64,
}

/// A request as pieces that start together: `repeats` of `piece`, and then `remainder`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) piece: usize,
    pub(crate) repeats: u32,
    pub(crate) remainder: Option<usize>,
    /// In all.
    pub(crate) compute: Units,
    pub(crate) memory: Units,
    pub(crate) sold_compute: Units,
}

impl Shape {
    /// The cards that it is billed for.
    pub(crate) fn billed(&self) -> Units {
        self.sold_compute.max(self.memory)
    }

    pub(crate) fn is_one_piece(&self) -> bool {
        self.repeats == 1 && self.remainder.is_none()
    }

    pub(crate) fn pieces(&self) -> impl Iterator<Item = usize> + use<> {
        std::iter::repeat_n(self.piece, self.repeats as usize).chain(self.remainder)
    }
}

impl Host {
    pub(crate) fn new(cpus: Option<Amount>, memory_gb: Option<Amount>) -> Self {
        let milli = |amount: Option<Amount>| amount.map_or(0, |amount| (amount.0 * 1000.0).round() as u32);
        Self { cpu_milli: milli(cpus), memory_mb: milli(memory_gb) }
    }

    /// How many times `need` fits in this.
    pub(crate) fn room_for(self, need: Self) -> u32 {
        let times = |have: u32, need: u32| have.checked_div(need).unwrap_or(u32::MAX);
        times(self.cpu_milli, need.cpu_milli).min(times(self.memory_mb, need.memory_mb))
    }

    #[inline]
    pub(crate) fn covers(self, need: Self) -> bool {
        self.cpu_milli >= need.cpu_milli && self.memory_mb >= need.memory_mb
    }
}

impl Cut {
    /// A part of a card that may go anywhere on it.
    pub(crate) fn fraction(name: &str, compute: Units, memory: Units) -> Self {
        Self { name: name.to_owned(), compute, sold_compute: compute, memory, positions: vec![0], exclusive_size: 0 }
    }

    pub(crate) fn whole() -> Self {
        Self::fraction(WHOLE, CARD, CARD)
    }

    /// The share of a card that it is billed for, since either resource can fill one.
    pub(crate) fn billed(&self) -> Units {
        self.sold_compute.max(self.memory)
    }

    #[inline]
    pub(crate) fn fills_a_card(&self) -> bool {
        self.compute == CARD && self.memory == CARD
    }

    #[inline]
    pub(crate) fn needs_an_empty_card(&self) -> bool {
        self.compute == CARD
    }

    /// How many of it an empty card holds.
    pub(crate) fn per_card(&self) -> u32 {
        self.room_in(CARD, CARD, 0)
    }

    /// How many more fit in this much free compute and memory, around the `taken` slots.
    pub(crate) fn room_in(&self, compute: Units, memory: Units, mut taken: Slots) -> u32 {
        let by_size = (compute / self.compute.max(1)).min(memory.checked_div(self.memory).unwrap_or(Units::MAX)) as u32;
        if self.positions == [0] {
            return by_size;
        }
        let mut by_slots = 0;
        for position in &self.positions {
            if position & taken == 0 {
                (taken, by_slots) = (taken | position, by_slots + 1);
            }
        }
        by_size.min(by_slots)
    }
}

impl Hardware {
    pub(crate) fn kind(&self, node: usize) -> NodeKind {
        self.kinds[node.min(self.kinds.len() - 1)]
    }

    /// The index of this piece, which is added if it is new.
    fn piece(&mut self, cut: &Cut, cards: u32, per_slice: Host) -> usize {
        let limits = self.kinds[0].host;
        let need = |limit: u32, each: u32| if limit == 0 { 0 } else { each * cards };
        let host = Host {
            cpu_milli: need(limits.cpu_milli, per_slice.cpu_milli),
            memory_mb: need(limits.memory_mb, per_slice.memory_mb),
        };
        self.pieces.iter().position(|piece| (&piece.cut, piece.cards, piece.host) == (cut, cards, host)).unwrap_or_else(
            || {
                self.pieces.push(Piece {
                    cut: cut.clone(),
                    cards,
                    host,
                    models: u64::MAX,
                    mean_held: 0.0,
                    starts_per_hour: 0.0,
                });
                self.pieces.len() - 1
            },
        )
    }

    /// How many of a piece an empty node holds.
    fn per_node(&self, piece: usize) -> u32 {
        let (node, piece) = (self.kinds[0], &self.pieces[piece]);
        piece.cut.per_card().saturating_mul(node.cards / piece.cards).min(node.host.room_for(piece.host))
    }

    /// The cards that work of this shape uses up, on nodes that hold nothing else: eight for five whole cards of eight.
    pub(crate) fn footprint_cards(&self, shape: &Shape) -> f64 {
        let of_piece = |piece: usize| f64::from(self.kinds[0].cards) / f64::from(self.per_node(piece).max(1));
        f64::from(shape.repeats) * of_piece(shape.piece) + shape.remainder.map_or(0.0, of_piece)
    }

    /// Breaks `count` slices into pieces, unless even an empty island could not hold them.
    pub(super) fn shape(&mut self, cut: &Cut, count: u32, per_slice: Host) -> Option<Shape> {
        let node = self.kinds[0];
        let known = self.pieces.len();
        let per_piece = if cut.name == WHOLE { count.min(node.cards) } else { 1 };
        let (repeats, left) = (count / per_piece, count % per_piece);
        let piece = self.piece(cut, per_piece, per_slice);
        if u64::from(self.per_node(piece)) * u64::from(self.nodes.min(self.nodes_per_island))
            < u64::from(repeats) + u64::from(left > 0)
        {
            self.pieces.truncate(known);
            return None;
        }
        let remainder = (left > 0).then(|| self.piece(cut, left, per_slice));
        Some(Shape {
            piece,
            repeats,
            remainder,
            compute: cut.compute * u64::from(count),
            memory: cut.memory * u64::from(count),
            sold_compute: cut.sold_compute * u64::from(count),
        })
    }
}
