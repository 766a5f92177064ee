//! What becomes of running work when hardware goes out of service.

use super::{Allocations, JobId, Scheduler};
use crate::engine::fleet::{CardSet, NodeStatus};
use crate::units::Micros;

impl<T> Scheduler<'_, T> {
    /// The work that holds any of `cards` on a node, oldest first.
    pub(crate) fn residents(&mut self, site: usize, node: u32, cards: CardSet) -> Vec<JobId> {
        self.list_fresh(site);
        let holds = |id: &JobId| {
            cards == CardSet::MAX
                || self.tickets[*id].allocations.iter().any(|it| it.node == node && it.cards & cards != 0)
        };
        let mut ids: Vec<JobId> =
            self.sites[site].lists.residents[node as usize].iter().map(|&id| id as JobId).filter(holds).collect();
        ids.sort_unstable_by_key(|&id| self.tickets[id].sequence);
        ids.dedup();
        ids
    }

    pub(crate) fn set_status(&mut self, site: usize, node: u32, status: NodeStatus, now: Micros) {
        self.sites[site].pool.set_status(node, status, now.max(0));
        self.forget_room(site);
    }

    /// Takes empty cards out of use, or puts them back.
    pub(crate) fn set_failed(&mut self, site: usize, node: u32, cards: CardSet, is_failed: bool, now: Micros) {
        if cards != 0 {
            self.sites[site].pool.set_failed(node, cards, is_failed, now.max(0));
            self.forget_room(site);
        }
    }

    /// Moves running work to other room in its pool, if there is any, and gives the claims that it left.
    pub(crate) fn relocate(&mut self, id: JobId, now: Micros) -> Option<Allocations> {
        let option = self.option(id);
        let mut allocations = Allocations::new();
        self.list_fresh(option.site);
        let site = &mut self.sites[option.site];
        site.placer.place(&mut site.pool, &option.gang, None, &mut allocations, now.max(0)).then_some(())?;
        let left = std::mem::replace(&mut self.tickets[id].allocations, allocations);
        site.pool.give_all(&left, now.max(0));
        site.lists.set_resident(id, &left, false);
        site.lists.set_resident(id, &self.tickets[id].allocations, true);
        self.forget_room(option.site);
        Some(left)
    }

    fn forget_room(&mut self, site: usize) {
        self.sites[site].reservation = None;
        self.reconsider(site, |_| true);
    }
}
