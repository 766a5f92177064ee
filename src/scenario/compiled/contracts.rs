//! Reservations compiled: where they may be made, how long they bind, and how many cards are signed for.

use std::ops::Range;

use serde::Serialize;

use super::SimInput;
use crate::error::Result;
use crate::scenario::tariff::{MonthPrices, OPENING_PRICES, Rates};
use crate::scenario::{Scenario, TenantEntry, TenantKind, WHOLE};
use crate::text::grouped;
use crate::units::{CARD, FOREVER, MONTH, Micros, Quantity, ReservedCards, Units, cards};

#[derive(Serialize)]
pub(crate) struct Contract {
    /// The pools in which its customers may reserve. Each reserves in one, which is the first unless it chooses.
    pub(crate) pools: Vec<usize>,
    /// Zero for a reservation that binds nobody.
    pub(crate) term: Micros,
    /// What is left of a contract that exists already.
    pub(crate) remaining: Option<Micros>,
    /// For a block of cards: the time in which it is held. It has no customer before or after that.
    pub(crate) block_term: Option<Range<Micros>>,
    /// Whether each customer chooses how many cards to reserve.
    pub(crate) is_chosen: bool,
    /// For a stated number of cards: their opening price over the market's. Zero where that could lose none.
    over_market: f64,
    /// Whether its customers would have reserved more than the pool had left.
    pub(crate) is_rationed: bool,
}

/// Nothing, unless the tenant reserves. `job_classes` are its own.
pub(super) fn contract(
    input: &SimInput,
    scenario: &Scenario,
    entry: TenantEntry<'_>,
    job_classes: Range<usize>,
) -> Result<Option<Contract>> {
    let Some((reserve, offer)) = entry.shared().reserve.as_ref().zip(entry.reserved_offer(scenario)) else {
        return Ok(None);
    };
    let options = input.job_classes[job_classes].iter().flat_map(|job_class| &job_class.pool_options);
    let usable: indexmap::IndexSet<usize> = options.map(|option| option.pool).collect();
    let named = reserve.pool.as_ref().and_then(|name| scenario.file.pools.get_index_of(name));
    let open: Vec<usize> =
        usable.iter().copied().filter(|&pool| input.pools[pool].count_at(0).in_service > 0).collect();
    let pool = named.or(open.first().or(usable.first()).copied()).unwrap_or(0);
    let block_term = scenario.block_of(entry).map(|block| match scenario.term_of(block) {
        term if !input.is_later_window => term,
        term if term.contains(&input.elapsed) => 0..FOREVER,
        _ => 0..0,
    });
    let remaining = reserve.remaining.map(|remaining| remaining.0 - input.elapsed);
    if !usable.contains(&pool) {
        let cause = format!("none of this tenant's work can run in pool `{}`", input.pools[pool].name);
        return Err(entry.key().fault("reserve", cause).help("set `reserve.pool` to one that it may use"));
    }
    let is_chosen = reserve.cards == ReservedCards::Best;
    let compares_pools = entry.shared().response.is_some() && matches!(entry.kind, TenantKind::Jobs(_));
    let market = scenario.file.pools[pool].market_price_per_card_hour.map(|price| price.0);
    let over_market =
        scenario.file.list_price(pool, WHOLE, 1.0).map_or(0.0, |list| input.market.over_market(list, market));
    let over_market = over_market * Rates::new(&offer.terms).by_band[0];
    let could_lose =
        !is_chosen && (input.market.can_leave_market() || !input.market.competition.tolerates(over_market));
    Ok(Some(Contract {
        pools: if is_chosen && compares_pools && named.is_none() && !open.is_empty() { open } else { vec![pool] },
        term: offer.terms.term.unwrap_or_default().0,
        remaining: block_term
            .as_ref()
            .map(|term| term.end)
            .or(remaining.filter(|&left| left > 0 || !input.is_later_window)),
        block_term,
        is_chosen,
        over_market: if could_lose { over_market } else { 0.0 },
        is_rationed: false,
    }))
}

/// Refuses stated reservations that a pool could not honour.
pub(super) fn check_reservations(input: &SimInput, scenario: &Scenario) -> Result<()> {
    for (tenant, entry) in input.tenants.iter().zip(scenario.tenants()) {
        let Some(contract) = tenant.terms.contract.as_ref().filter(|contract| contract.block_term.is_none()) else {
            continue;
        };
        let pool = contract.pools[0];
        let reserved = cards(input.reserved_in(pool, 0).0);
        let has = cards(input.pools[pool].in_service());
        if reserved > has + 1e-3 && entry.shared().reserve.as_ref().is_some_and(|reserve| reserve.cards.value() > 0.0) {
            let reserved = grouped(reserved.ceil());
            let name = &input.pools[pool].name;
            let cause = format!("{reserved} cards are reserved in pool `{name}`, which has {has} in service");
            return Err(entry.key().fault("reserve", cause).help("reserve fewer, or add nodes"));
        }
    }
    Ok(())
}

impl SimInput {
    /// The cards of a pool that are reserved, and apart from those, the cards that blocks hold at `time`.
    pub(crate) fn reserved_in(&self, pool: usize, time: Micros) -> (Units, Units) {
        let there = self.customers.iter().filter(|customer| customer.reserved_pool == Some(pool));
        there.fold((0, 0), |(reserved, in_blocks), customer| match self.tenants[customer.tenant].block_term() {
            None => (reserved + customer.reserved, in_blocks),
            Some(term) => (reserved, in_blocks + if term.contains(&time) { customer.reserved } else { 0 }),
        })
    }

    /// The share of a pool's reservations that it has cards for at `time`, once blocks have theirs. The rest is not billed.
    pub(crate) fn honoured_share(&self, pool: usize, time: Micros) -> f64 {
        let (reserved, in_blocks) = self.reserved_in(pool, time);
        let left = self.pools[pool].in_service_at(time).saturating_sub(in_blocks);
        if reserved > left + CARD / 1000 { left as f64 / reserved as f64 } else { 1.0 }
    }

    /// The share of a tenant's reservations that is signed anew at these prices. It is never above 1, since the pool was
    /// shared out as the window opened.
    pub(crate) fn signed_share(&self, tenant: usize, prices: &MonthPrices) -> f64 {
        match &self.tenants[tenant].terms.contract {
            Some(contract) if !contract.is_chosen => {
                self.market.competition.share_kept(contract.over_market * prices.of(contract.pools[0]).price_gap())
            }
            _ if self.can_prices_move_volume() => {
                (self.mean_volume(tenant, prices) / self.mean_volume(tenant, &OPENING_PRICES)).min(1.0)
            }
            _ => 1.0,
        }
    }

    /// The cards that a customer signs for at these prices.
    pub(crate) fn signed_cards(&self, customer: usize, prices: &MonthPrices) -> Units {
        let customer = &self.customers[customer];
        let Some(contract) = &self.tenants[customer.tenant].terms.contract else { return 0 };
        let step = if contract.is_chosen { CARD } else { 1 };
        ((customer.reserved / step) as f64 * self.signed_share(customer.tenant, prices)).round() as Units * step
    }

    /// The month in which a tenant's reservation for `month` was signed, and whether it is a contract that the file gives.
    pub(crate) fn signing(&self, tenant: usize, month: usize) -> (usize, bool) {
        let Some(contract) = &self.tenants[tenant].terms.contract else { return (month, false) };
        let middle = month as i64 * MONTH + MONTH / 2;
        let first = contract.remaining.unwrap_or(0);
        match &contract.block_term {
            Some(term) => ((term.start.max(0) / MONTH) as usize, true),
            None if middle < first => (0, true),
            None => (((middle - (middle - first) % contract.term.max(1)) / MONTH) as usize, false),
        }
    }

    /// The cards that a customer holds under contract as the window opens.
    pub(crate) fn opening_cards(&self, customer: usize) -> Units {
        let contract = self.tenants[self.customers[customer].tenant].terms.contract.as_ref();
        let exists = contract.is_some_and(|contract| contract.remaining.is_some());
        if exists { self.customers[customer].reserved } else { self.signed_cards(customer, &OPENING_PRICES) }
    }

    /// Whether a customer's reservation would cover its use of `account`.
    #[inline]
    pub(crate) fn is_coverable(&self, customer: usize, account: usize) -> bool {
        let account = &self.accounts[account];
        account.is_coverable && self.customers[customer].reserved_pool == Some(account.pool)
    }
}
