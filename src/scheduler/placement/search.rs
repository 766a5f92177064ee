//! Finds the cheapest place for each piece of a shape, and takes it.

use std::ops::Range;

use rand::RngExt;
use smallvec::SmallVec;

use super::by_class::Ranking;
use super::offer::Offer;
use super::{IslandChoice, Placement, Rule};
use crate::demand::Random;
use crate::fleet::{Claim, Claims, Outlook, Pool};
use crate::plan::Shape;
use crate::units::Micros;

/// One pool's placement in one replication, with the costs that it has worked out so far.
pub(crate) struct Placer<'a> {
    pub(super) rule: &'a Rule,
    /// The policy, unless it needs a search by node.
    by_class: Option<&'a dyn Placement>,
    /// By piece.
    rankings: Vec<Option<Ranking>>,
    /// By piece, then node.
    pub(super) by_node: Vec<Vec<Offer>>,
    /// How many more offers `by_node` may hold. The pieces that come first, mostly common ones, get them.
    pub(super) room_by_node: usize,
    pub(super) random: Random,
}

impl<'a> Placer<'a> {
    pub(crate) fn new(rule: &'a Rule, pool: &Pool<'_>, random: Random) -> Self {
        let pieces = &pool.hardware.pieces;
        Self {
            rule,
            by_class: rule.policy.as_deref().filter(|_| !rule.reads_whole_node),
            rankings: pieces.iter().map(|_| None).collect(),
            by_node: vec![Vec::new(); pieces.len()],
            room_by_node: rule.most_offers,
            random,
        }
    }

    /// Takes a place for all of `shape` into `claims`, which is empty, or takes nothing.
    /// With `sparing`, only places that leave that outlook its room will do, and it takes them too.
    #[inline(always)]
    pub(crate) fn place(
        &mut self,
        pool: &mut Pool<'_>,
        shape: &Shape,
        sparing: Option<&mut Outlook>,
        claims: &mut Claims,
        now: Micros,
    ) -> bool {
        if !pool.has_capacity(shape) {
            return false;
        }
        match (self.by_class, pool.index()) {
            (Some(policy), Some(index)) if shape.is_one_piece() && sparing.is_none() && !pool.hardware.is_fluid => {
                let Some(claim) = self.ranking(policy, pool, shape.piece).best(policy, pool, index, shape.piece) else {
                    return false;
                };
                // Taking it from where it is kept spares a copy.
                *claims = Claims::One(claim);
                pool.take(&claims[0], now);
                true
            }
            _ => self.place_pieces(pool, shape, sparing, claims, now),
        }
    }

    #[inline(never)]
    fn place_pieces(
        &mut self,
        pool: &mut Pool<'_>,
        shape: &Shape,
        mut sparing: Option<&mut Outlook>,
        claims: &mut Claims,
        now: Micros,
    ) -> bool {
        if pool.hardware.is_fluid {
            return pour(pool, shape, sparing, claims, now);
        }
        let mut taken: SmallVec<[Claim; 4]> = SmallVec::new();
        for island in self.islands(pool, shape) {
            let is_placed = shape.pieces().all(|piece| {
                let claim = self.find(pool, piece, island.clone(), sparing.as_deref_mut());
                claim.inspect(|claim| pool.take(claim, now)).map(|claim| taken.push(claim)).is_some()
            });
            if is_placed {
                *claims = taken[..].into();
                return true;
            }
            if let Some(outlook) = &mut sparing {
                outlook.give(pool, &taken);
            }
            pool.give_all(&taken, now);
            taken.clear();
        }
        false
    }

    /// The islands to try, best first.
    fn islands(&mut self, pool: &Pool<'_>, shape: &Shape) -> SmallVec<[Range<usize>; 1]> {
        if shape.is_one_piece() {
            return std::iter::once(0..pool.nodes().len()).collect();
        }
        let mut islands: SmallVec<[Range<usize>; 1]> = pool.islands_with_room(shape).collect();
        islands.sort_by_cached_key(|island| {
            let empty_cards =
                || pool.nodes()[island.clone()].iter().map(|node| i64::from(node.empty_cards)).sum::<i64>();
            match self.rule.island {
                IslandChoice::First => 0,
                IslandChoice::Fullest => empty_cards(),
                IslandChoice::Emptiest => -empty_cards(),
                IslandChoice::Any => self.random.random(),
            }
        });
        islands
    }

    #[inline(always)]
    fn ranking(&mut self, policy: &dyn Placement, pool: &Pool<'_>, piece: usize) -> &mut Ranking {
        match &mut self.rankings[piece] {
            Some(ranking) => ranking,
            unknown => unknown.insert(Ranking::new(self.rule, policy, pool, piece)),
        }
    }

    /// The best place among `nodes`, or else the best that leaves the `sparing` outlook its room.
    fn find(
        &mut self,
        pool: &Pool<'_>,
        piece: usize,
        nodes: Range<usize>,
        sparing: Option<&mut Outlook>,
    ) -> Option<Claim> {
        let best = match (self.by_class, pool.index()) {
            (Some(policy), Some(index)) if nodes.len() == pool.nodes().len() => {
                self.ranking(policy, pool, piece).best(policy, pool, index, piece)
            }
            _ => self.best_node(pool, piece, nodes.clone(), |_| true),
        }?;
        let Some(outlook) = sparing else { return Some(best) };
        if outlook.try_take(pool, &[best]) {
            return Some(best);
        }
        let other = self.best_node(pool, piece, nodes, |claim| outlook.has_room_beside(pool, claim))?;
        outlook.try_take(pool, &[other]).then_some(other)
    }
}

/// Takes capacity from a fluid pool, where claims have no place.
fn pour(pool: &mut Pool<'_>, shape: &Shape, sparing: Option<&mut Outlook>, claims: &mut Claims, now: Micros) -> bool {
    let wanted: SmallVec<[Claim; 4]> =
        shape.pieces().map(|piece| Claim { cards: 0, node: 0, piece: piece as u32, position: 0 }).collect();
    let fits = sparing.is_none_or(|outlook| outlook.try_take(pool, &wanted));
    if fits {
        wanted.iter().for_each(|claim| pool.take(claim, now));
        *claims = wanted[..].into();
    }
    fits
}
