//! A pool's free capacity, indexed so that no question has to look at each node.

use super::node::{CardSet, each_card};
use super::room::Room;
use super::{Capacity, Card, Classes, Empties, Node};
use crate::plan::{Hardware, Piece, Shape};
use crate::units::Micros;

pub(crate) struct Index {
    pub(crate) empties: Empties,
    pub(crate) classes: Classes,
}

impl Index {
    /// For nodes that are all alike, and not yet in service.
    pub(super) fn new(hardware: &Hardware) -> Self {
        let (nodes, each) = (hardware.nodes as usize, hardware.kinds[0].cards);
        Self {
            empties: Empties::new(nodes, each),
            classes: Classes::new(nodes * each as usize, each, &hardware.pieces),
        }
    }

    #[inline]
    pub(super) fn any_fits(&self, piece: &Piece) -> bool {
        self.empties.any_fits(piece) || self.classes.any_fits(piece)
    }

    pub(super) fn room(&self, shape: &Shape, pieces: &[Piece]) -> Room {
        let piece = &pieces[shape.piece];
        let groups: u64 =
            self.empties.enough_for(piece).map(|(count, nodes)| u64::from(count / piece.cards) * nodes).sum();
        Room {
            pieces: groups * u64::from(Card::EMPTY.room(&piece.cut)) + self.classes.room(piece),
            // Only whole cards leave a remainder.
            remainders: shape.remainder.map_or(0, |it| self.empties.enough_for(&pieces[it]).map(|it| it.1).sum()),
        }
    }

    /// The time integral, up to `now`, of what was free but of no use to `piece`.
    pub(super) fn unusable_time(&self, piece: &Piece, now: Micros) -> Capacity<i128> {
        self.empties.unusable_time(piece, now).plus(self.classes.unusable_time(piece, now), 1)
    }

    /// Follows any change of node `number`. `cards` are the whole pool's.
    pub(super) fn refile(&mut self, number: u32, before: &Node, after: &Node, cards: &[Card], now: Micros) {
        let partial = |node: &Node| each_card(if node.is_up { node.partial } else { 0 });
        let empty_cards = |node: &Node| if node.is_up { node.empty_cards } else { 0 };
        partial(before).for_each(|card| self.classes.remove(before.first_card + card as u32, now));
        for card in partial(after).map(|card| after.first_card + card as u32) {
            self.classes.add(card, cards[card as usize], after.empty_cards, now);
        }
        self.empties.refile(number, empty_cards(before), empty_cards(after), now);
    }

    /// Follows a change in a node's number of empty cards, which is part of the class of each of its `partial` ones.
    #[inline(always)]
    pub(super) fn recount(
        &mut self,
        (number, node): (u32, &Node),
        (before, after): (u32, u32),
        cards: &[Card],
        partial: CardSet,
        now: Micros,
    ) {
        self.empties.refile(number, before, after, now);
        if partial != 0 {
            self.change_context(node, cards, partial, now);
        }
    }

    #[inline(never)]
    fn change_context(&mut self, node: &Node, cards: &[Card], partial: CardSet, now: Micros) {
        for number in each_card(partial).map(|card| node.first_card + card as u32) {
            self.classes.change_context(number, cards[number as usize], node.empty_cards, now);
        }
    }
}
