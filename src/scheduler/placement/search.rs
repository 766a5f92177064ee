//! Finds the cheapest place for each piece of a shape, and takes it.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IteratorRandom;
use smallvec::SmallVec;

use super::spot::NodeView;
use super::{IslandChoice, Placement, Rule, Spot};
use crate::catalog::Slots;
use crate::demand::Random;
use crate::fleet::{Card, Claim, Class, Classes, Outlook, Pool, each_card};
use crate::plan::Shape;
use crate::units::Micros;

/// All that one job holds.
pub(crate) type Claims = SmallVec<[Claim; 1]>;

/// The best place in a class or on a node.
#[derive(Clone, Copy)]
struct Offer {
    /// The cost's bits, rearranged to sort as integers.
    cost: u64,
    /// The node's version when this was worked out.
    version: u32,
    card: u8,
    position: Slots,
}

const NO_FIT: u64 = u64::MAX;
const NO_OFFER: Offer = Offer { cost: NO_FIT, version: 0, card: 0, position: 0 };
/// Random placement tries this many nodes before it lists those that fit.
const GUESSES: usize = 8;

/// One pool's placement in one replication, with the costs that it has worked out so far.
pub(crate) struct Placer<'a> {
    rule: &'a Rule,
    /// By piece, then class.
    by_class: Vec<Vec<Offer>>,
    /// By piece, then node.
    by_node: Vec<Vec<Offer>>,
    /// How many more offers `by_node` may hold. The pieces that come first, mostly common ones, get them.
    room_by_node: usize,
    random: Random,
}

impl<'a> Placer<'a> {
    pub(crate) fn new(rule: &'a Rule, pool: &Pool<'_>, random: Random) -> Self {
        let by_piece = vec![Vec::new(); pool.hardware.pieces.len()];
        Self { rule, by_class: by_piece.clone(), by_node: by_piece, room_by_node: rule.most_offers, random }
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
        } else if pool.hardware.is_fluid {
            return pour(pool, shape, sparing, claims, now);
        } else if shape.is_one_piece() {
            let Some(claim) = self.find(pool, shape.piece, 0..pool.nodes().len(), sparing) else { return false };
            pool.take(&claim, now);
            claims.push(claim);
            return true;
        }
        self.place_gang(pool, shape, sparing, claims, now)
    }

    #[inline(never)]
    fn place_gang(
        &mut self,
        pool: &mut Pool<'_>,
        shape: &Shape,
        mut sparing: Option<&mut Outlook>,
        claims: &mut Claims,
        now: Micros,
    ) -> bool {
        for island in self.islands(pool, shape) {
            let is_placed = shape.pieces().all(|piece| {
                let claim = self.find(pool, piece, island.clone(), sparing.as_deref_mut());
                claim.inspect(|claim| pool.take(claim, now)).map(|claim| claims.push(claim)).is_some()
            });
            if is_placed {
                return true;
            }
            if let Some(outlook) = &mut sparing {
                outlook.give(pool, claims);
            }
            claims.drain(..).for_each(|claim| pool.give(&claim, now));
        }
        false
    }

    /// The islands that have room, best first.
    fn islands(&mut self, pool: &Pool<'_>, shape: &Shape) -> Vec<Range<usize>> {
        let mut islands: Vec<Range<usize>> = pool.islands_with_room(shape).collect();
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
    fn find(
        &mut self,
        pool: &Pool<'_>,
        piece: usize,
        nodes: Range<usize>,
        sparing: Option<&mut Outlook>,
    ) -> Option<Claim> {
        let best = match (self.rule.policy.as_deref(), pool.classes()) {
            (Some(policy), Some(classes)) if nodes.len() == pool.nodes().len() && !self.rule.reads_whole_node => {
                self.best_class(policy, pool, classes, piece)
            }
            _ => self.best_node(pool, piece, nodes.clone(), |_| true),
        }?;
        let Some(outlook) = sparing else { return Some(best) };
        self.find_beside(pool, best, nodes, outlook)
    }

    /// `best`, or else the best place that leaves `outlook` its room.
    #[inline(never)]
    fn find_beside(
        &mut self,
        pool: &Pool<'_>,
        best: Claim,
        nodes: Range<usize>,
        outlook: &mut Outlook,
    ) -> Option<Claim> {
        let piece = best.piece as usize;
        if outlook.try_take(pool, &[best]) {
            return Some(best);
        }
        let other = self.best_node(pool, piece, nodes, |claim| outlook.has_room_beside(pool, claim))?;
        outlook.try_take(pool, &[other]).then_some(other)
    }

    #[inline(always)]
    fn best_class(
        &mut self,
        policy: &dyn Placement,
        pool: &Pool<'_>,
        classes: &Classes,
        piece: usize,
    ) -> Option<Claim> {
        let (offers, wanted) = (&mut self.by_class[piece], &pool.hardware.pieces[piece]);
        let work_out = |class: &Class| {
            let (card, empty_cards) = (class.card, class.empty_cards);
            let spot = Spot { piece: wanted, card, position: 0, empty_cards, node: None };
            if class.fits(wanted) { cheapest_position(policy, spot) } else { NO_OFFER }
        };
        if offers.len() < classes.all().len() {
            std::hint::cold_path();
            let remembered = classes.all().len().min(self.rule.most_offers / pool.hardware.pieces.len());
            offers.extend(classes.all()[offers.len()..remembered].iter().map(work_out));
        }
        let offer = |class: u32| match offers.get(class as usize) {
            Some(&offer) => offer,
            None => {
                std::hint::cold_path();
                work_out(&classes.all()[class as usize])
            }
        };
        let key =
            |cost: u64, first: u32, class: u32| u128::from(cost) << 64 | u128::from(first) << 32 | u128::from(class);
        let best = classes.live().iter().map(|live| key(offer(live.class).cost, live.first, live.class)).min()?;
        let (offer, first, per_node) = (offer(best as u32), (best >> 32) as u32, pool.nodes()[0].cards);
        (offer.cost != NO_FIT)
            .then(|| claim(pool, piece, (first / per_node) as usize, (first % per_node) as usize, offer.position))
    }

    #[inline(never)]
    fn best_node(
        &mut self,
        pool: &Pool<'_>,
        piece: usize,
        nodes: Range<usize>,
        mut allows: impl FnMut(&Claim) -> bool,
    ) -> Option<Claim> {
        let Some(policy) = self.rule.policy.as_deref() else { return self.any_node(pool, piece, nodes, allows) };
        let (mut offers, mut forgotten) = (&mut self.by_node[piece], Vec::new());
        if offers.is_empty() {
            match self.room_by_node.checked_sub(pool.nodes().len()) {
                Some(room) => self.room_by_node = room,
                None => offers = &mut forgotten,
            }
            offers.resize(pool.nodes().len(), NO_OFFER);
        }
        let (mut least, mut best) = (NO_FIT, None);
        for ((node, offer), &version) in nodes.clone().zip(&mut offers[nodes.clone()]).zip(&pool.versions()[nodes]) {
            if offer.version != version {
                *offer = Offer { version, ..self.rule.cheapest_on_node(policy, pool, piece, node) };
            }
            if offer.cost < least {
                let claim = claim(pool, piece, node, offer.card.into(), offer.position);
                if allows(&claim) {
                    (least, best) = (offer.cost, Some(claim));
                }
            }
        }
        best
    }

    fn any_node(
        &mut self,
        pool: &Pool<'_>,
        piece: usize,
        nodes: Range<usize>,
        mut allows: impl FnMut(&Claim) -> bool,
    ) -> Option<Claim> {
        let wanted = &pool.hardware.pieces[piece];
        let mut try_node = |index: usize, random: &mut Random| {
            let node = Some(&pool.nodes()[index]).filter(|node| node.admits(wanted))?;
            let cards = pool.cards_of(node);
            let (card, position) = match wanted.cards {
                1 => {
                    let card = (0..cards.len()).filter(|&card| cards[card].fits(&wanted.cut)).choose(random)?;
                    (card, cards[card].positions(&wanted.cut).choose(random)?)
                }
                count => (count <= node.empty_cards).then_some((0, 0))?,
            };
            Some(claim(pool, piece, index, card, position)).filter(&mut allows)
        };
        let random = &mut self.random;
        (0..GUESSES).find_map(|_| try_node(random.random_range(nodes.clone()), random)).or_else(|| {
            let fitting: Vec<Claim> = nodes.filter_map(|node| try_node(node, random)).collect();
            fitting.into_iter().choose(random)
        })
    }
}

impl Rule {
    fn cheapest_on_node(&self, policy: &dyn Placement, pool: &Pool<'_>, piece: usize, node: usize) -> Offer {
        let (node, wanted) = (&pool.nodes()[node], &pool.hardware.pieces[piece]);
        if !node.admits(wanted) || wanted.cards > node.empty_cards.max(1) {
            return NO_OFFER;
        }
        let cards = pool.cards_of(node);
        // A policy must see a place in the same way whether the search is by class or by node.
        let shows_node = self.reads_whole_node || pool.classes().is_none();
        let offer = |card: usize, state: Card| {
            let view = shows_node.then_some(NodeView { node, cards });
            let spot = Spot { piece: wanted, card: state, position: 0, empty_cards: node.empty_cards, node: view };
            Offer { card: card as u8, ..cheapest_position(policy, spot) }
        };
        match wanted.cards {
            1 => each_card(node.distinct_cards())
                .map(|card| offer(card, cards[card]))
                .min_by_key(|offer| offer.cost)
                .unwrap_or(NO_OFFER),
            _ => offer(0, Card::EMPTY),
        }
    }
}

/// Takes capacity from a fluid pool, where claims have no place.
#[cold]
#[inline(never)]
fn pour(pool: &mut Pool<'_>, shape: &Shape, sparing: Option<&mut Outlook>, claims: &mut Claims, now: Micros) -> bool {
    let wanted: Claims =
        shape.pieces().map(|piece| Claim { cards: 0, node: 0, piece: piece as u32, position: 0 }).collect();
    let fits = sparing.is_none_or(|outlook| outlook.try_take(pool, &wanted));
    if fits {
        wanted.iter().for_each(|claim| pool.take(claim, now));
        *claims = wanted;
    }
    fits
}

fn cheapest_position(policy: &dyn Placement, spot: Spot<'_>) -> Offer {
    let offer = |position| {
        // Adding zero makes the two zeros one. A cost that is not a number is the worst.
        let bits = (policy.cost(&Spot { position, ..spot }).min(f64::INFINITY) + 0.0).to_bits();
        Offer { cost: if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }, position, ..NO_OFFER }
    };
    spot.card.positions(&spot.piece.cut).map(offer).min_by_key(|offer| offer.cost).unwrap_or(NO_OFFER)
}

#[inline]
fn claim(pool: &Pool<'_>, piece: usize, node: usize, card: usize, position: Slots) -> Claim {
    let cards = pool.nodes()[node].cards_for(&pool.hardware.pieces[piece], card);
    Claim { cards, node: node as u32, piece: piece as u32, position }
}
