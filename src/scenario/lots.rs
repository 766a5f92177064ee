//! The nodes that a pool holds over the years, in lots that came and go together.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::Date;

use super::years::{Buying, EndOfLife, Purchase, Retirement};
use super::{Pool, Scenario, ScenarioFile};
use crate::sorting::Sorting;
use crate::units::{Amount, Duration, FOREVER, Micros, When};

/// Nodes with one delivery, one price and one end.
#[derive(Clone, Copy)]
pub(crate) struct Lot {
    pub(crate) nodes: u32,
    /// Negative for nodes with an age.
    pub(crate) delivered: Micros,
    /// [`FOREVER`], if they stay to the end of all that is planned.
    pub(crate) leaves: Micros,
    /// What was paid, with their part of the order's cost, and less any grant.
    pub(crate) price: NodePrice,
    pub(crate) life: Micros,
    pub(crate) rent_per_card_hour: f64,
    /// What a node brings in as it leaves.
    pub(crate) resale_per_node: f64,
    /// What their replacements cost.
    list_price: NodePrice,
}

#[derive(Clone, Copy)]
pub(crate) struct NodePrice {
    pub(crate) capex: f64,
    pub(crate) residual: f64,
}

impl Lot {
    pub(crate) fn held(&self) -> Range<Micros> {
        self.delivered..self.leaves
    }

    pub(crate) fn life_ends(&self) -> Micros {
        self.delivered + self.life
    }

    pub(crate) fn is_sunk(&self) -> bool {
        self.delivered < 0
    }

    /// What was paid to place an order adds nothing to what its nodes are worth.
    pub(crate) fn without_order_cost(&self) -> Self {
        Self { price: NodePrice { capex: self.price.capex.min(self.list_price.capex), ..self.price }, ..*self }
    }

    fn is_bought(&self) -> bool {
        self.list_price.capex > 0.0
    }

    /// The nodes that a pool starts with.
    fn opening(pool: &Pool) -> Self {
        let cost = &pool.cost;
        let list_price = NodePrice { capex: cost.capex_per_node.0, residual: cost.residual_per_node.0 };
        let share = pool.self_funded_share();
        Self {
            nodes: pool.opening_nodes(),
            delivered: -cost.age.unwrap_or_default().0,
            leaves: FOREVER,
            price: NodePrice { capex: list_price.capex * share, residual: list_price.residual * share },
            life: cost.life.map_or(FOREVER, |life| life.0),
            rent_per_card_hour: cost.rent_per_card_hour.0,
            resale_per_node: 0.0,
            list_price,
        }
    }

    fn of(purchase: &Purchase, pool: &Pool, start: Date) -> Self {
        let cost = &pool.cost;
        let (capex, rent_per_card_hour) = match (purchase.capex_per_node, purchase.rent_per_card_hour) {
            (None, None) => (cost.capex_per_node.0, cost.rent_per_card_hour.0),
            (capex, rent) => (capex.unwrap_or_default().0, rent.unwrap_or_default().0),
        };
        let usual_residual = capex * cost.residual_per_node.0 / cost.capex_per_node.0.max(f64::MIN_POSITIVE);
        let list_price = NodePrice { capex, residual: purchase.residual_per_node.map_or(usual_residual, |own| own.0) };
        let for_order = if capex > 0.0 { cost.capex_per_order.unwrap_or_default().0 } else { 0.0 };
        let delivered = purchase.at.since(start);
        Self {
            nodes: purchase.nodes,
            delivered,
            leaves: purchase.term.map_or(FOREVER, |term| delivered + term.0),
            price: NodePrice { capex: capex + for_order / f64::from(purchase.nodes), ..list_price },
            life: purchase.life.or(cost.life).map_or(FOREVER, |life| life.0),
            rent_per_card_hour,
            resale_per_node: 0.0,
            list_price,
        }
    }

    /// When it is next due to go, unless it is retired first.
    fn due(&self, end_of_life: EndOfLife) -> Micros {
        let wears_out = self.is_bought() && end_of_life != EndOfLife::Keep;
        if wears_out { self.life_ends().min(self.leaves) } else { self.leaves }
    }
}

/// Every lot of one pool.
pub(crate) struct Holdings {
    pub(crate) lots: Vec<Lot>,
    /// The first retirement that asks for more nodes than there are: its place in the list, and the nodes that there are.
    pub(crate) over_retirement: Option<(usize, u32)>,
    /// What the pool says of the prices of its nodes.
    pub(crate) buying: Option<Buying>,
}

impl Holdings {
    /// Follows `pool` through these purchases and retirements, and through its ends of life before `end`.
    pub(crate) fn of(
        pool: &Pool,
        purchases: &[Purchase],
        retirements: &[Retirement],
        start: Date,
        end: Micros,
    ) -> Self {
        let mut retirements: Vec<_> = retirements.iter().enumerate().collect();
        retirements.sort_on(|(_, retirement)| retirement.at.since(start));
        let mut present = listed_lots(pool, purchases, start);
        let mut holdings = Self { lots: Vec::new(), over_retirement: None, buying: pool.buying.clone() };
        let end_of_life = pool.cost.end_of_life.unwrap_or_default();
        for (index, retirement) in retirements {
            let time = retirement.at.since(start);
            // Nodes that are retired just as their life ends are not replaced first.
            holdings.end_lives_before(time, &mut present, end_of_life);
            let short = holdings.retire(retirement, time, &mut present);
            holdings.over_retirement =
                holdings.over_retirement.or((short > 0).then(|| (index, retirement.nodes - short)));
        }
        holdings.end_lives_before(end + 1, &mut present, end_of_life);
        holdings.lots.extend(present);
        holdings
    }

    fn end_lives_before(&mut self, time: Micros, present: &mut Vec<Lot>, end_of_life: EndOfLife) {
        present.retain_mut(|lot| {
            while lot.due(end_of_life) < time {
                let leaves = lot.due(end_of_life);
                self.lots.push(Lot { leaves, resale_per_node: lot.price.residual, ..*lot });
                if leaves == lot.leaves || end_of_life != EndOfLife::Replace {
                    return false;
                }
                *lot = Lot { delivered: leaves, price: lot.list_price, ..*lot };
            }
            true
        });
    }

    /// Takes the oldest nodes first, and gives the number that were not there to take.
    fn retire(&mut self, retirement: &Retirement, time: Micros, present: &mut Vec<Lot>) -> u32 {
        present.sort_on(|lot| lot.delivered);
        let mut wanted = retirement.nodes;
        for lot in present.iter_mut().filter(|lot| lot.delivered <= time) {
            let nodes = wanted.min(lot.nodes);
            let resale = retirement.resale_per_node.map_or(lot.price.residual, |resale| resale.0);
            // Rented nodes go back to their owner.
            let resale_per_node = if lot.rent_per_card_hour > 0.0 && !lot.is_bought() { 0.0 } else { resale };
            self.lots.extend((nodes > 0).then_some(Lot { nodes, leaves: time, resale_per_node, ..*lot }));
            lot.nodes -= nodes;
            wanted -= nodes;
        }
        present.retain(|lot| lot.nodes > 0);
        wanted
    }

    /// The nodes owned at `time`, spares included.
    pub(crate) fn nodes_at(&self, time: Micros) -> u64 {
        self.lots.iter().filter(|lot| lot.held().contains(&time)).map(|lot| u64::from(lot.nodes)).sum()
    }

    /// The opening, and each later time at which the number of nodes changes, each with the number from then on.
    pub(crate) fn counts(&self) -> Vec<(Micros, u64)> {
        let mut changes = std::collections::BTreeMap::from([(0, 0)]);
        for lot in &self.lots {
            *changes.entry(lot.delivered.max(0)).or_default() += i64::from(lot.nodes);
            *changes.entry(lot.leaves.max(0)).or_default() -= i64::from(lot.nodes);
        }
        let changes = changes.into_iter().filter(|&(time, change)| time == 0 || change != 0 && time < FOREVER);
        let running = changes.scan(0, |nodes, (time, change)| {
            *nodes += change;
            Some((time, *nodes as u64))
        });
        running.collect()
    }
}

fn listed_lots(pool: &Pool, purchases: &[Purchase], start: Date) -> Vec<Lot> {
    let purchased = purchases.iter().map(|purchase| Lot::of(purchase, pool, start));
    [Lot::opening(pool)].into_iter().chain(purchased).filter(|lot| lot.nodes > 0).collect()
}

impl Pool {
    /// Spares included. A pool that starts empty takes its spares from its first purchases.
    pub(crate) fn opening_nodes(&self) -> u32 {
        if self.nodes == 0 { 0 } else { self.nodes + self.spare_nodes }
    }

    /// Of so many owned nodes, those in service and those held as spares.
    pub(crate) fn in_service_and_spare(&self, owned: u64) -> (u32, u32) {
        let spare = self.spare_nodes.min(owned as u32);
        (owned as u32 - spare, spare)
    }

    /// A purchase for delivery at `time`, at the price that `buying` expects then.
    pub(crate) fn order(&self, time: Micros, nodes: u32) -> Purchase {
        let moving =
            self.buying.as_ref().filter(|buying| buying.price_change.is_some() && self.cost.capex_per_node.0 > 0.0);
        Purchase {
            at: When::After(Duration(time)),
            nodes,
            capex_per_node: moving
                .map(|buying| Amount((self.cost.capex_per_node.0 * buying.price_level(time)).round())),
            residual_per_node: None,
            life: None,
            rent_per_card_hour: None,
            term: None,
        }
    }

    /// A retirement at `time`, for the resale that `buying` expects then.
    pub(crate) fn sale(&self, time: Micros, nodes: u32) -> Retirement {
        let resale = self.buying.as_ref().and_then(|buying| buying.resale_at(time));
        Retirement { at: When::After(Duration(time)), nodes, resale_per_node: resale.map(Amount) }
    }

    /// What a fully allocated node draws.
    pub(crate) fn peak_kw(&self) -> f64 {
        self.cost.power_peak_kw.unwrap_or(self.cost.power_idle_kw).0
    }
}

impl ScenarioFile {
    /// Whether it says anything of later years that its window does not show.
    pub(crate) fn looks_ahead(&self) -> bool {
        let changes = |pool: &Pool| !pool.purchases.is_empty() || !pool.retirements.is_empty();
        self.business.planning_period.is_some() || self.financing.is_some() || self.pools.values().any(changes)
    }
}

impl Scenario {
    /// As stated, or else until the life of the last listed hardware ends. Nothing, if no hardware has any life left.
    pub(crate) fn planning_period(&self) -> Option<Micros> {
        let lots = self.file.pools.values().flat_map(|pool| listed_lots(pool, &pool.purchases, self.start));
        let last_life_ends = || lots.filter(Lot::is_bought).map(|lot| lot.life_ends()).max().filter(|&end| end > 0);
        self.file.business.planning_period.map(|period| period.0).or_else(last_life_ends)
    }

    /// Whether it buys hardware in the planning period, and had none before. Only then does a rate of return mean much.
    pub(crate) fn buys_all_it_uses(&self) -> bool {
        let lots = self.file.pools.values().flat_map(|pool| listed_lots(pool, &pool.purchases, self.start));
        lots.filter(Lot::is_bought).map(|lot| !lot.is_sunk()).reduce(|all, is_new| all && is_new) == Some(true)
    }

    /// The time up to which anything is simulated or counted.
    pub(crate) fn last_moment(&self) -> Micros {
        let focus_ends = self.focus.as_ref().map(|focus| focus.span.end);
        let sample_ends = self.sample.as_ref().map(|sample| sample.elapsed + 1);
        [self.planning_period(), focus_ends, sample_ends]
            .into_iter()
            .flatten()
            .fold(self.file.run.horizon.0, Micros::max)
    }

    /// By pool.
    pub(crate) fn holdings(&self) -> Vec<Holdings> {
        let end = self.last_moment();
        let of_pool = |pool: &Pool| Holdings::of(pool, &pool.purchases, &pool.retirements, self.start, end);
        self.file.pools.values().map(of_pool).collect()
    }

    /// The day in which a time from the opening falls.
    pub(crate) fn date_at(&self, time: Micros) -> Date {
        self.start.saturating_add(SignedDuration::from_micros(time))
    }
}
