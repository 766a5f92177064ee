//! One pool's cards as the checker sees them: plain lists, judged by brute force from the scenario's own words.

use crate::scenario::compiled::JobClass;
use crate::scenario::{Recut, Scenario, Slicing, WHOLE};
use crate::units::{Amount, CARD, Units};

/// One slice of a request, in one pool.
#[derive(Debug)]
pub(super) struct Need {
    profile: String,
    pub(super) count: usize,
    pub(super) compute: Units,
    pub(super) memory: Units,
    /// The sets of slots that it may cover. A lone zero where it has none.
    positions: Vec<u16>,
    /// Whether it shares a card only with its own profile.
    is_exclusive: bool,
    /// How many of it a fixed layout has on a card.
    most_on_card: usize,
    /// CPUs and memory.
    host: [f64; 2],
}

impl Need {
    pub(super) fn new(scenario: &Scenario, job_class: &JobClass, pool: usize) -> Self {
        let pool = &scenario.file.pools[pool];
        let profile = job_class.profile.as_str();
        let card = scenario.card(pool);
        let tenant = scenario.tenants().nth(job_class.tenant).unwrap().shared();
        let share = |part: f64, whole: f64| (CARD as f64 * part / whole).round() as Units;
        let (compute, memory, positions) = match pool.slicing {
            _ if profile == WHOLE => (CARD, CARD, vec![0]),
            Slicing::Mig => {
                let mig = card.mig.as_ref().unwrap();
                let slice = &mig.profiles[profile];
                (
                    share(slice.compute_slices.into(), mig.compute_slices.into()),
                    share(slice.slots.into(), mig.slots.into()),
                    slice.starts.iter().map(|start| ((1 << slice.slots) - 1) << start).collect(),
                )
            }
            Slicing::Vgpu => {
                let each = share(1.0, card.vgpu.as_ref().unwrap().instances[profile].into());
                (each, each, vec![0])
            }
            _ => {
                let (percent, gb) = profile.trim_end_matches("gb").split_once("%/").unwrap();
                (share(percent.parse().unwrap(), 100.0), share(gb.parse().unwrap(), card.memory_gb.0), vec![0])
            }
        };
        Self {
            profile: profile.to_owned(),
            count: job_class.count as usize,
            compute,
            memory,
            positions,
            is_exclusive: pool.slicing == Slicing::Vgpu || pool.recut == Some(Recut::EmptyCards),
            most_on_card: pool
                .layout
                .as_ref()
                .map_or(usize::MAX, |layout| layout.iter().filter(|name| *name == profile).count()),
            host: [tenant.cpus_per_slice, tenant.host_memory_gb_per_slice]
                .map(|need| need.map_or(0.0, |amount| amount.0)),
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.profile == WHOLE
    }

    /// Compute and memory, of all its slices.
    pub(super) fn total(&self) -> [Units; 2] {
        [self.compute, self.memory].map(|each| each * self.count as Units)
    }
}

/// Node, card and slots.
pub(super) type Place = (usize, usize, u16);

type Card<'a> = Vec<(&'a Need, u16)>;

fn free_on(card: &Card<'_>) -> [Units; 2] {
    card.iter().fold([CARD; 2], |free, (held, _)| [free[0] - held.compute, free[1] - held.memory])
}

fn accepts(card: &Card<'_>, need: &Need, slots: u16) -> bool {
    let free = free_on(card);
    let like = card.iter().filter(|(held, _)| held.profile == need.profile).count();
    need.positions.contains(&slots)
        && card.iter().all(|(_, taken)| taken & slots == 0)
        && (need.compute <= free[0] && need.memory <= free[1])
        && (!need.is_exclusive || like == card.len())
        && like < need.most_on_card
}

fn room_on(card: &Card<'_>, need: &Need) -> usize {
    let mut filled = card.clone();
    while let Some(&slots) = need.positions.iter().find(|&&slots| accepts(&filled, need, slots)) {
        filled.push((need, slots));
    }
    filled.len() - card.len()
}

#[derive(Clone)]
pub(super) struct Floor<'a> {
    nodes: Vec<Vec<Card<'a>>>,
    pub(super) is_up: Vec<bool>,
    pub(super) cards_per_node: usize,
    island: usize,
    host: [f64; 2],
    is_fluid: bool,
    /// Compute and memory.
    pub(super) held: [Units; 2],
}

impl<'a> Floor<'a> {
    pub(super) fn new(scenario: &Scenario, pool: usize, is_fluid: bool) -> Self {
        let pool = &scenario.file.pools[pool];
        let nodes = pool.nodes as usize;
        let cards_per_node = pool.cards_per_node as usize;
        Self {
            nodes: vec![vec![Card::new(); cards_per_node]; nodes],
            is_up: vec![true; nodes],
            cards_per_node,
            island: pool.nodes_per_island.map_or(nodes, |island| island as usize),
            host: [pool.cpus_per_node, pool.host_memory_gb_per_node].map(|amount| amount.unwrap_or(Amount(f64::MAX)).0),
            is_fluid,
            held: [0; 2],
        }
    }

    pub(super) fn take(&mut self, need: &'a Need, places: &[Place]) {
        self.held = [0, 1].map(|resource| self.held[resource] + need.total()[resource]);
        let all = (self.nodes.len() * self.cards_per_node) as Units * CARD;
        assert!(self.held.iter().all(|&held| held <= all), "the pool holds more than it has");
        if self.is_fluid {
            return;
        }
        assert_eq!(places.len(), need.count, "{need:?} did not get all its slices");
        let mut by_node = vec![0; self.nodes.len()];
        for &(node, card, slots) in places {
            assert!(self.host_room(node, need) > 0, "the host of node {node} has no room for {need:?}");
            let card = &mut self.nodes[node][card];
            assert!(accepts(card, need, slots), "{need:?} at {slots:#b} does not fit beside {card:?}");
            card.push((need, slots));
            assert_eq!(node / self.island, places[0].0 / self.island, "a gang spans islands");
            by_node[node] += 1;
        }
        let partly_taken = by_node.iter().filter(|&&cards| cards % self.cards_per_node != 0).count();
        assert!(!need.is_whole() || partly_taken <= 1, "a gang of whole cards is scattered: {by_node:?}");
    }

    pub(super) fn give(&mut self, need: &Need, places: &[Place]) {
        self.held = [0, 1].map(|resource| self.held[resource] - need.total()[resource]);
        for &(node, card, slots) in places {
            let card = &mut self.nodes[node][card];
            let index = card.iter().position(|held| std::ptr::eq(held.0, need) && held.1 == slots);
            card.swap_remove(index.expect("only what is held is given back"));
        }
    }

    pub(super) fn is_empty(&self, node: usize) -> bool {
        self.nodes[node].iter().all(Vec::is_empty)
    }

    pub(super) fn nodes_up(&self) -> usize {
        self.is_up.iter().filter(|&&is_up| is_up).count()
    }

    pub(super) fn free(&self) -> [Units; 2] {
        self.held.map(|held| (self.nodes_up() * self.cards_per_node) as Units * CARD - held)
    }

    pub(super) fn has_capacity(&self, need: &Need) -> bool {
        (0..2).all(|resource| need.total()[resource] <= self.free()[resource])
    }

    fn host_room(&self, node: usize, need: &Need) -> usize {
        let used =
            |resource: usize| self.nodes[node].iter().flatten().fold(0.0, |sum, (held, _)| sum + held.host[resource]);
        let room = |resource| {
            if need.host[resource] == 0.0 {
                f64::MAX
            } else {
                (self.host[resource] - used(resource)) / need.host[resource]
            }
        };
        room(0).min(room(1)) as usize
    }

    /// In slices.
    fn room(&self, node: usize, need: &Need) -> usize {
        let on_cards: usize = self.nodes[node].iter().map(|card| room_on(card, need)).sum();
        if self.is_up[node] { on_cards.min(self.host_room(node, need)) } else { 0 }
    }

    pub(super) fn fits(&self, need: &Need) -> bool {
        if self.is_fluid || !self.has_capacity(need) {
            return self.has_capacity(need);
        }
        let rooms: Vec<usize> = (0..self.nodes.len()).map(|node| self.room(node, need)).collect();
        let full_nodes = need.count / self.cards_per_node;
        let rest = need.count % self.cards_per_node;
        rooms.chunks(self.island).any(|rooms| {
            let with = |cards: usize| rooms.iter().filter(|&&room| room >= cards).count();
            match need.is_whole() {
                true => with(self.cards_per_node) >= full_nodes && (rest == 0 || with(rest) > full_nodes),
                false => rooms.iter().sum::<usize>() >= need.count,
            }
        })
    }

    /// The compute and memory that are free, and of no use to `need`.
    pub(super) fn unusable(&self, need: &Need) -> [Units; 2] {
        let at_once = if need.is_whole() { need.count.min(self.cards_per_node) } else { 1 };
        let mut unusable = [0; 2];
        for node in (0..self.nodes.len()).filter(|&node| self.is_up[node] && !self.is_fluid) {
            let has_room = self.room(node, need) >= at_once;
            for card in self.nodes[node].iter().filter(|card| !has_room || room_on(card, need) == 0) {
                unusable = [0, 1].map(|resource| unusable[resource] + free_on(card)[resource]);
            }
        }
        unusable
    }
}
