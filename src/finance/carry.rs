//! Scales simulated windows to the demand and the prices of a time that was not simulated.
//!
//! Each tenant's hours follow its demand. What rises shares the room that its pools had left.

use std::ops::Range;

use indexmap::IndexMap;

use super::projection::{Projection, TradingMonth};
use super::{Costs, FinanceModel};
use crate::engine::sim::{BillItem, BillLine, BilledHours, Future, Ledger, TenantState};
use crate::scenario::compiled::{Piece, SimInput, Source};
use crate::scenario::tariff::MonthPrices;
use crate::units::{MONTH, Micros, cards, hours};

/// Numbers to which one tenant's lines are proportional.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    /// The cards that it asks for, at speed 1.
    pub(super) work: f64,
    requests: f64,
    reserved: f64,
}

/// The mean hour of one window.
struct MeanHour<'a> {
    finance: &'a FinanceModel<'a>,
    pools: Vec<PoolHour>,
    lines: IndexMap<(BillItem, usize), BilledHours>,
    /// By tenant.
    demand: Vec<Demand>,
    /// By tenant: the share of its replicas' time that went on tokens.
    busy_shares: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct PoolHour {
    running: Costs,
    owned: f64,
    allocated: f64,
    /// The cards that were allocated or idle. The rest could not have been sold.
    usable: f64,
}

/// One replication's windows.
pub(super) struct Carry<'a> {
    projection: &'a Projection<'a>,
    future: &'a Future<'a>,
    own: Option<MeanHour<'a>>,
    later: Vec<MeanHour<'a>>,
}

impl Demand {
    fn add(&mut self, other: Self, times: f64) {
        self.work += other.work * times;
        self.requests += other.requests * times;
        self.reserved += other.reserved * times;
    }

    /// The factors that turn `seen` into this. Nothing can be made of a window that had none.
    fn over(self, seen: Self) -> Self {
        let ratio = |now: f64, then: f64| if then > 0.0 { (now / then).min(1e12) } else { 1.0 };
        Self {
            work: ratio(self.work, seen.work),
            requests: ratio(self.requests, seen.requests),
            reserved: ratio(self.reserved, seen.reserved),
        }
    }
}

impl<'a> MeanHour<'a> {
    fn of(finance: &'a FinanceModel<'a>, ledger: &Ledger, months: Range<usize>, demand: Vec<Demand>) -> Self {
        let per_hour = 1.0 / ledger.months[months.clone()].iter().map(|month| month.hours).sum::<f64>();
        let mut pools = vec![PoolHour::default(); ledger.pools.len()];
        let mut lines = IndexMap::<_, BilledHours>::new();
        for index in months {
            let month = &ledger.months[index];
            for ((pool, statement), whole) in pools.iter_mut().zip(finance.open_month(month, index)).zip(&ledger.pools)
            {
                let used = statement.used;
                let idle_share =
                    whole.compute.idle / (whole.compute.idle + whole.compute.stranded).max(f64::MIN_POSITIVE);
                pool.running.add(&statement.cost.running().times(per_hour));
                pool.owned += used.owned * per_hour;
                pool.allocated += used.compute.allocated * per_hour;
                pool.usable += (used.compute.allocated + used.compute.idle * idle_share) * per_hour;
            }
            month
                .lines
                .iter()
                .for_each(|line| lines.entry((line.item, line.breaches)).or_default().add(line.hours, per_hour));
        }
        let busy_shares = ledger.tenants.iter().map(|used| {
            used.traffic.as_ref().map_or(0.0, |traffic| traffic.all().work_s / traffic.ready_s.max(f64::MIN_POSITIVE))
        });
        Self { finance, pools, lines, demand, busy_shares: busy_shares.collect() }
    }

    /// For a line of cards that are held: its tenant, its pool and its cards of compute.
    fn holding(&self, item: BillItem, hours: &BilledHours) -> Option<(usize, usize, f64)> {
        let (BillItem::Metered { account, .. } | BillItem::Covered { account }) = item else { return None };
        let input = self.finance.sim_input;
        let account = &input.accounts[account];
        Some((account.tenant, account.pool, hours.held * cards(input.slice_profile(account).compute)))
    }
}

impl<'a> Carry<'a> {
    pub(super) fn new(projection: &'a Projection<'a>, ledger: &Ledger, future: &'a Future<'a>) -> Self {
        let mut carry = Self { projection, future, own: None, later: Vec::new() };
        let input = projection.finance.sim_input;
        carry.own = projection.later.own_months().map(|(months, span)| {
            let mut demand = vec![Demand::default(); input.tenants.len()];
            for month in months.clone() {
                for (tenant, state) in future.as_simulated(ledger, month).into_iter().enumerate() {
                    let state = TenantState { committed: state.committed.max(state.present), ..state };
                    let level = projection.window_levels[0][tenant];
                    let own = carry.demand_in(input, tenant, level, state, &future.months[month].prices, &span);
                    let reserved = own.reserved * carry.signed_share(input, tenant, month);
                    demand[tenant].add(Demand { reserved, ..own }, 1.0 / months.len() as f64);
                }
            }
            MeanHour::of(projection.finance, ledger, months, demand)
        });
        let windows = projection.windows.iter().zip(&ledger.later).zip(&projection.window_levels[1..]);
        let later = windows.map(|((finance, ledger), levels)| {
            let input = finance.sim_input;
            let month = &future.months[(input.elapsed / MONTH) as usize];
            let demand = levels.iter().enumerate().map(|(tenant, &level)| {
                let span = input.elapsed..input.elapsed + 1;
                let own = carry.demand_in(input, tenant, level, month.tenants[tenant], &month.prices, &span);
                let contract = input.tenants[tenant].terms.contract.as_ref();
                let is_signed_anew = contract.is_some_and(|contract| contract.remaining.is_none());
                let signed = if is_signed_anew { input.signed_share(tenant, &month.prices) } else { 1.0 };
                Demand { reserved: own.reserved * signed, ..own }
            });
            MeanHour::of(finance, ledger, 0..ledger.months.len(), demand.collect())
        });
        Self { later: later.collect(), ..carry }
    }

    /// A tenant's demand in `span`, where its expected level is `level` and the pools are those of `window`.
    pub(super) fn demand(&self, window: &SimInput, tenant: usize, level: f64, span: &Range<Micros>) -> Demand {
        let index = (span.start / MONTH) as usize;
        let month = &self.future.months[index];
        let own = self.demand_in(window, tenant, level, month.tenants[tenant], &month.prices, span);
        Demand { reserved: own.reserved * self.signed_share(window, tenant, index), ..own }
    }

    fn demand_in(
        &self,
        window: &SimInput,
        tenant: usize,
        level: f64,
        state: TenantState,
        prices: &MonthPrices,
        span: &Range<Micros>,
    ) -> Demand {
        let volume = match window.can_prices_move_volume() {
            true => window.mean_volume(tenant, prices),
            false => window.tenants[tenant].pattern.expected_volume,
        };
        let level = level * self.future.forecast_factor() * state.drift;
        let bought = volume * state.present;
        Demand {
            work: self.projection.work[tenant].at(level, span) * bought,
            requests: level * bought,
            reserved: state.committed,
        }
    }

    /// The share of a tenant's reservations that was signed for the term in which `month` falls.
    fn signed_share(&self, window: &SimInput, tenant: usize, month: usize) -> f64 {
        match self.projection.finance.sim_input.signing(tenant, month) {
            _ if window.tenants[tenant].terms.contract.is_none() => 1.0,
            (_, true) => 1.0,
            (signed_in, false) => window.signed_share(tenant, &self.future.months[signed_in].prices),
        }
    }

    /// Adds one piece to its month. `levels` are those that are expected in it, by tenant.
    pub(super) fn add(&self, month: &mut TradingMonth, piece: &Piece, levels: &[f64]) {
        let sources = piece.sources.iter().map(|&(source, weight)| match source {
            Source::Own => (self.own.as_ref().expect("it is a source only if it was simulated"), weight),
            Source::Later(index) => (&self.later[index], weight),
        });
        let sources: Vec<(&MeanHour<'_>, f64)> = sources.collect();
        let window = sources[0].0.finance.sim_input;
        let piece_h = hours(piece.span.end - piece.span.start);
        let factors = levels.iter().enumerate().map(|(tenant, &level)| {
            let demand = self.demand(window, tenant, level, &piece.span);
            month.tenants[tenant].work += demand.work * piece_h;
            let growth = self.projection.finance.sim_input.tenants[tenant].pattern.trend_at(piece.span.start);
            let sellable_share = self.projection.later.max_growths[tenant] / growth;
            let demand = if sellable_share < 1.0 {
                self.demand(window, tenant, level * sellable_share, &piece.span)
            } else {
                demand
            };
            let mut seen = Demand::default();
            sources.iter().for_each(|(hour, weight)| seen.add(hour.demand[tenant], *weight));
            demand.over(seen)
        });
        let mut factors: Vec<Demand> = factors.collect();
        limit_to_room(&mut factors, &sources);
        for (hour, weight) in sources {
            self.add_hours(month, hour, weight * piece_h, &factors);
        }
    }

    fn add_hours(&self, month: &mut TradingMonth, hour: &MeanHour<'_>, count: f64, factors: &[Demand]) {
        let input = hour.finance.sim_input;
        let prices = &self.future.months[month.index].prices;
        for (pool, mean) in month.pools.iter_mut().zip(&hour.pools) {
            pool.running.add(&mean.running.times(count));
            pool.owned += mean.owned * count;
            pool.allocated += mean.allocated * count;
        }
        for (&(item, breaches), mean) in &hour.lines {
            let (item, factor, list_level) = match item {
                BillItem::Metered { account, .. } | BillItem::Covered { account } => {
                    let account = &input.accounts[account];
                    let Demand { work, reserved, .. } = factors[account.tenant];
                    let factor =
                        if matches!(item, BillItem::Covered { .. }) { work.min(reserved.max(1.0)) } else { work };
                    (item, factor, prices.of(account.pool).list)
                }
                BillItem::Tokens { account, .. } => {
                    let tenant = input.accounts[account].tenant;
                    let if_always_busy = factors[tenant].work / hour.busy_shares[tenant].clamp(1e-9, 1.0);
                    (item, factors[tenant].requests.min(if_always_busy), prices.general.list)
                }
                BillItem::Reserved { tenant, pool, .. } => {
                    let (signed_in, is_existing) = self.projection.finance.sim_input.signing(tenant, month.index);
                    let list_level = self.future.months[signed_in].prices.of(pool).list;
                    (BillItem::Reserved { tenant, pool, is_existing }, factors[tenant].reserved, list_level)
                }
            };
            if let Some((_, pool, cards)) = hour.holding(item, mean) {
                let more_h = cards * (factor - 1.0) * count;
                month.pools[pool].allocated += more_h;
                month.pools[pool].running.energy += more_h * hour.finance.node_costs[pool].load_energy_per_card_hour();
            }
            let hours = BilledHours { indexed: mean.billed * list_level, ..*mean };
            self.projection.add_line(month, hour.finance, &BillLine { item, breaches, hours }, factor * count);
        }
    }
}

/// Cuts each rise in work to the share of all rises that the tenant's pools have room for.
fn limit_to_room(factors: &mut [Demand], sources: &[(&MeanHour<'_>, f64)]) {
    if factors.iter().all(|factor| factor.work <= 1.0) {
        return;
    }
    let input = sources[0].0.finance.sim_input;
    // By pool: the cards that are left once falling demand has fallen, and the cards that rising demand would add.
    let mut pools = vec![(0.0, 0.0); input.pools.len()];
    for (hour, weight) in sources {
        pools
            .iter_mut()
            .zip(&hour.pools)
            .for_each(|((room, _), mean)| *room += (mean.usable - mean.allocated) * weight);
        for (tenant, pool, cards) in hour.lines.iter().filter_map(|(&(item, _), hours)| hour.holding(item, hours)) {
            let change = cards * weight * (factors[tenant].work - 1.0);
            if change < 0.0 { pools[pool].0 -= change } else { pools[pool].1 += change }
        }
    }
    for (factor, tenant) in factors.iter_mut().zip(&input.tenants).filter(|(factor, _)| factor.work > 1.0) {
        let accounts = &input.accounts[tenant.terms.accounts.clone()];
        let usable = pools.iter().enumerate().filter(|(pool, _)| accounts.iter().any(|account| account.pool == *pool));
        let (room, rise) = usable.fold((0.0, 0.0), |sum, (_, pool)| (sum.0 + pool.0, sum.1 + pool.1));
        if rise > room {
            factor.work = 1.0 + (factor.work - 1.0) * (room / rise).max(0.0);
        }
    }
}
