//! The index of empty cards: which nodes have how many.

use super::{Capacity, CardState};
use crate::scenario::compiled::NodeRequest;
use crate::units::Micros;

/// Some numbers of empty cards, as bits. The lowest stands for one card.
pub(crate) type Counts = u128;

/// The nodes that have one number of empty cards.
#[derive(Clone, Copy)]
struct Group {
    bit: Counts,
    /// Leaving times less joining times. Adding `now` for each node gives the time integral of their number.
    node_time: i128,
    nodes: u64,
}

/// A node that takes no work counts as having none.
pub(crate) struct Empties {
    /// By number of empty cards.
    groups: Vec<Group>,
    /// The lower word of the counts, and the upper, which few pools need.
    lower: Tree,
    upper: Option<Tree>,
    /// Rises with each change.
    pub(super) version: u64,
}

/// A binary tree of the bits that occur under each branch. Its second half is the nodes'.
struct Tree(Vec<u64>);

impl Tree {
    #[inline(always)]
    fn all(&self) -> u64 {
        self.0[1]
    }

    /// The lowest node with one of `bits`, some of which must occur.
    #[inline(always)]
    fn first_with(&self, bits: u64) -> usize {
        let mut left = 2;
        while let Some(under) = self.0.get(left) {
            left = 2 * (left + usize::from(under & bits == 0));
        }
        (left - self.0.len()) / 2
    }

    /// The lowest node from `from` on that has one of `bits`.
    fn next_with(&self, bits: u64, from: usize) -> Option<usize> {
        let leaves = self.0.len() / 2;
        let mut branch = leaves + from;
        while self.0.get(branch)? & bits == 0 {
            // Climbs out of right children, then steps to the next subtree on the right.
            branch >>= branch.trailing_ones();
            branch = branch.checked_sub(1)? + 2;
        }
        while branch < leaves {
            branch = 2 * branch + usize::from(self.0[2 * branch] & bits == 0);
        }
        Some(branch - leaves)
    }

    #[inline(always)]
    fn set(&mut self, node: u32, mut bits: u64) {
        let tree = &mut self.0[..];
        let mut branch = tree.len() / 2 + node as usize;
        tree[branch] = bits;
        // Going all the way up costs less than a mispredicted early exit.
        while branch > 1 {
            bits |= tree[branch ^ 1];
            branch /= 2;
            tree[branch] = bits;
        }
    }
}

impl Empties {
    pub(super) fn new(nodes: usize, cards_per_node: u32) -> Self {
        let group = |count: u32| match count {
            0 => Group { bit: 0, node_time: 0, nodes: nodes as u64 },
            _ => Group { bit: 1 << (count - 1), node_time: 0, nodes: 0 },
        };
        let tree = || Tree(vec![0; 2 * nodes.next_power_of_two()]);
        Self {
            groups: (0..=cards_per_node).map(group).collect(),
            version: 0,
            lower: tree(),
            upper: (cards_per_node > u64::BITS).then(tree),
        }
    }

    /// The counts that some node has.
    #[inline(always)]
    pub(crate) fn counts(&self) -> Counts {
        Counts::from(self.upper.as_ref().map_or(0, Tree::all)) << 64 | Counts::from(self.lower.all())
    }

    /// The lowest node with one of `counts`, some of which must occur.
    #[inline(always)]
    pub(crate) fn first_with(&self, counts: Counts) -> usize {
        let Some(upper) = &self.upper else { return self.lower.first_with(counts as u64) };
        std::hint::cold_path();
        let first = |tree: &Tree, bits: u64| if tree.all() & bits == 0 { usize::MAX } else { tree.first_with(bits) };
        first(&self.lower, counts as u64).min(first(upper, (counts >> 64) as u64))
    }

    /// The lowest node from `from` on that has one of `counts`.
    pub(crate) fn next_with(&self, counts: Counts, from: usize) -> Option<usize> {
        let upper = self.upper.as_ref().and_then(|upper| upper.next_with((counts >> 64) as u64, from));
        self.lower.next_with(counts as u64, from).into_iter().chain(upper).min()
    }

    #[inline(always)]
    pub(super) fn refile(&mut self, node: u32, before: u32, after: u32, now: Micros) {
        let left = &mut self.groups[before as usize];
        (left.nodes, left.node_time) = (left.nodes - 1, left.node_time + i128::from(now));
        let joined = &mut self.groups[after as usize];
        (joined.nodes, joined.node_time) = (joined.nodes + 1, joined.node_time - i128::from(now));
        self.version += 1;
        self.lower.set(node, joined.bit as u64);
        if let Some(upper) = &mut self.upper {
            std::hint::cold_path();
            upper.set(node, (joined.bit >> 64) as u64);
        }
    }

    #[inline]
    pub(super) fn any_fits(&self, node_request: &NodeRequest) -> bool {
        self.groups.get(node_request.cards.max(1) as usize).is_some_and(|enough| self.counts() >= enough.bit)
    }

    /// (empty cards, nodes) for the nodes with enough for `piece`.
    pub(super) fn enough_for(&self, node_request: &NodeRequest) -> impl Iterator<Item = (u32, u64)> {
        (0..).zip(&self.groups).skip(node_request.cards.max(1) as usize).map(|(count, group)| (count, group.nodes))
    }

    /// The time integral, up to `now`, of the empty cards that were too few for `piece`.
    pub(super) fn unusable_time(&self, node_request: &NodeRequest, now: Micros) -> Capacity<i128> {
        let card_time =
            |(count, group): (i128, &Group)| count * (group.node_time + i128::from(group.nodes) * i128::from(now));
        let too_few = (0..).zip(&self.groups).take(node_request.cards as usize);
        Capacity::default().plus(Capacity::free_on(CardState::EMPTY), too_few.map(card_time).sum())
    }
}
