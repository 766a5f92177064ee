//! What becomes of running work when hardware goes out of service.

use super::{Claims, Id, Scheduler};
use crate::fleet::{CardSet, Status};
use crate::units::Micros;

impl<T> Scheduler<'_, T> {
    /// The work that holds any of `cards` on a node, oldest first.
    pub(crate) fn residents(&mut self, site: usize, node: u32, cards: CardSet) -> Vec<Id> {
        self.list_fresh(site);
        let holds = |id: &Id| {
            cards == CardSet::MAX || self.tickets[*id].claims.iter().any(|it| it.node == node && it.cards & cards != 0)
        };
        let mut ids: Vec<Id> =
            self.sites[site].lists.residents[node as usize].iter().map(|&id| id as Id).filter(holds).collect();
        ids.sort_unstable_by_key(|&id| self.tickets[id].sequence);
        ids.dedup();
        ids
    }

    pub(crate) fn set_status(&mut self, site: usize, node: u32, status: Status, now: Micros) {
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
    pub(crate) fn relocate(&mut self, id: Id, now: Micros) -> Option<Claims> {
        let (route, mut claims) = (self.route(id), Claims::new());
        self.list_fresh(route.site);
        let site = &mut self.sites[route.site];
        site.placer.place(&mut site.pool, &route.shape, None, &mut claims, now.max(0)).then_some(())?;
        let left = std::mem::replace(&mut self.tickets[id].claims, claims);
        site.pool.give_all(&left, now.max(0));
        site.lists.set_resident(id, &left, false);
        site.lists.set_resident(id, &self.tickets[id].claims, true);
        self.forget_room(route.site);
        Some(left)
    }

    fn forget_room(&mut self, site: usize) {
        self.sites[site].reservation = None;
        self.reconsider(site, |_| true);
    }
}
