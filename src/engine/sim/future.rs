//! One replication month by month past its window: its prices, its drift, and the customers that it still has.
//!
//! Later windows are simulated in the state that this gives, and the months between them are scaled by it.

use rand::RngExt;
use rand_distr::Exp1;

use super::conditions::Conditions;
use super::ledger::{Ledger, Seat};
use crate::engine::demand::{Random, mean_drift, monthly_drift};
use crate::scenario::compiled::{ChurnHazard, SimInput, TenantWork};
use crate::scenario::tariff::MonthPrices;
use crate::units::{MONTH, Micros, hours};

#[derive(Clone)]
pub(crate) struct FutureMonth {
    pub(crate) prices: MonthPrices,
    pub(crate) tenants: Vec<TenantState>,
}

/// What chance has made of one tenant's demand.
#[derive(Clone, Copy)]
pub(crate) struct TenantState {
    /// The factor that drift gives, over the expected level.
    pub(crate) drift: f64,
    /// The share of its demand whose customers are there.
    pub(crate) present: f64,
    /// The share whose customers pay for their reservations.
    pub(crate) committed: f64,
}

struct FutureCustomer {
    seat: Seat,
    /// It leaves, or is replaced, once the rate of that, summed over time, has used this up.
    hazard_budget: f64,
    /// Until its reservation is next signed, or lapses.
    term_left_h: f64,
    random: Random,
}

pub(crate) struct Future<'a> {
    input: &'a SimInput,
    pub(super) conditions: Conditions,
    market: Box<dyn Iterator<Item = MonthPrices> + 'a>,
    /// By tenant.
    drifts: Vec<Box<dyn Iterator<Item = f64> + 'a>>,
    work: Vec<TenantWork<'a>>,
    /// Empty, if no tenant has churn.
    customers: Vec<FutureCustomer>,
    /// The time that `customers` have come to.
    now: Micros,
    pub(crate) months: Vec<FutureMonth>,
}

impl<'a> Future<'a> {
    pub(crate) fn new(input: &'a SimInput, ledger: &Ledger) -> Self {
        let conditions = Conditions::of_replication(input, ledger.replication);
        let now = if ledger.months.is_empty() { 0 } else { input.horizon };
        let drifts = input.tenants.iter().enumerate().map(|(index, tenant)| {
            Box::new(monthly_drift(&tenant.pattern, conditions.demand_of(input, index)))
                as Box<dyn Iterator<Item = f64>>
        });
        let customers = input.tenants.iter().filter(|_| input.has_churn()).flat_map(|tenant| {
            let stream = conditions.stream.named("later churn").named(&tenant.name);
            let term_left_h = tenant.terms.contract.as_ref().map_or(0.0, |contract| {
                let first = contract.remaining.unwrap_or(0);
                hours(if now < first { first - now } else { contract.term - (now - first) % contract.term.max(1) })
            });
            tenant.terms.customers.clone().zip(0..).map(move |(customer, number)| {
                let mut random = stream.at(number);
                let at_close = tenant.terms.churn.and_then(|_| ledger.customers.get(customer));
                let seat = at_close.map_or(Seat { is_taken: true, is_committed: true }, |used| used.seat);
                FutureCustomer { seat, hazard_budget: random.sample(Exp1), term_left_h, random }
            })
        });
        Self {
            input,
            market: Box::new(Conditions::market(input, conditions.stream)),
            drifts: drifts.collect(),
            work: if input.has_churn() { input.work() } else { Vec::new() },
            customers: customers.collect(),
            now,
            months: Vec::new(),
            conditions,
        }
    }

    /// What forecast error multiplies all demand by.
    pub(crate) fn forecast_factor(&self) -> f64 {
        self.conditions.demand_factor
    }

    /// By tenant, in one billing month of the scenario's own window.
    pub(crate) fn as_simulated(&self, ledger: &Ledger, month: usize) -> Vec<TenantState> {
        let input = self.input;
        let state = |tenant: usize| TenantState {
            drift: match input.horizon < MONTH {
                true => {
                    mean_drift(&input.tenants[tenant].pattern, self.conditions.demand_of(input, tenant), input.horizon)
                }
                false => self.months[month].tenants[tenant].drift,
            },
            present: self.present_in(ledger, month, tenant),
            committed: self.share_of(tenant, |seat| seat.is_committed, |customer| ledger.customers.at(customer).seat),
        };
        (0..input.tenants.len()).map(state).collect()
    }

    /// Each customer as it stands in the latest month.
    pub(super) fn seats(&self) -> Vec<Seat> {
        self.customers.iter().map(|customer| customer.seat).collect()
    }

    /// Goes on until it has `count` months. `ledger` has the later windows that open before the last of them.
    pub(crate) fn extend_to(&mut self, count: usize, ledger: &Ledger) {
        for month in self.months.len()..count {
            let prices = self.market.next().expect("the market has no end");
            let middle = month as Micros * MONTH + MONTH / 2;
            let is_simulated = middle <= self.now && !ledger.months.is_empty();
            if !is_simulated && !self.customers.is_empty() {
                self.follow_customers(month, middle, &prices, ledger);
            }
            let drifts: Vec<f64> = self.drifts.iter_mut().flat_map(Iterator::next).collect();
            let state = |(tenant, drift): (usize, f64)| {
                let share = |holds| self.share_of(tenant, holds, |customer| self.customers[customer].seat);
                let present =
                    if is_simulated { self.present_in(ledger, month, tenant) } else { share(|seat| seat.is_taken) };
                TenantState { drift, present, committed: share(|seat| seat.is_committed) }
            };
            let tenants = drifts.into_iter().enumerate().map(state).collect();
            self.months.push(FutureMonth { prices, tenants });
        }
    }

    fn present_in(&self, ledger: &Ledger, month: usize, tenant: usize) -> f64 {
        self.input.tenants[tenant].terms.churn.map_or(1.0, |_| ledger.months[month].present_shares[tenant])
    }

    /// The share of a tenant's demand in whose seats `holds` is true. It is 1 for a tenant with no churn.
    fn share_of(&self, tenant: usize, holds: fn(Seat) -> bool, seat: impl Fn(usize) -> Seat) -> f64 {
        let terms = &self.input.tenants[tenant].terms;
        let customers = terms.customers.clone().filter(|&customer| holds(seat(customer)));
        terms.churn.map_or(1.0, |_| customers.map(|customer| self.input.customers[customer].share).sum())
    }

    fn follow_customers(&mut self, month: usize, to: Micros, prices: &MonthPrices, ledger: &Ledger) {
        let input = self.input;
        let passed_h = hours(to - std::mem::replace(&mut self.now, to));
        let (latest, easing) = self.latest_window(month, ledger);
        for (index, tenant) in input.tenants.iter().enumerate() {
            let Some(churn) = tenant.terms.churn else { continue };
            let from_service = latest.tenants.get(index).map_or(0.0, |used| used.churn_from_service) * easing;
            let (signed_in, _) = input.signing(index, month);
            let term_h = tenant.terms.contract.as_ref().map_or(0.0, |contract| hours(contract.term));
            for customer in tenant.terms.customers.clone() {
                let pool = input.usual_pool(customer);
                let paid = self.months.get(signed_in).filter(|_| input.customers[customer].reserved > 0);
                let paid = paid.map_or(prices, |signing| &signing.prices).of(pool).list;
                let premium = (input.customers[customer].price_ratio * paid / prices.of(pool).market - 1.0).max(0.0);
                let leaving_per_hour = churn.base + churn.if_undercut * premium + from_service;
                self.customers[customer].pass(passed_h, leaving_per_hour, &churn, term_h);
            }
        }
    }

    /// The last window that opened before `month`, and the share of its poor service that is left at today's load.
    fn latest_window<'l>(&self, month: usize, ledger: &'l Ledger) -> (&'l Ledger, f64) {
        let windows = self.input.later.iter().flat_map(|later| &later.windows).zip(&ledger.later);
        let opened = windows.map(|(window, ledger)| ((window.elapsed / MONTH) as usize, ledger));
        let own = (((self.input.horizon - 1) / MONTH) as usize, ledger);
        let (seen_in, latest) = opened.take_while(|&(opened, _)| opened < month).last().unwrap_or(own);
        let load = |month: usize| {
            let span = month as Micros * MONTH..(month as Micros + 1) * MONTH;
            let tenants = self.months.get(month)?.tenants.iter().zip(&self.input.tenants).zip(&self.work);
            let each = tenants.map(|((state, tenant), work)| {
                work.at(tenant.pattern.trend_at(span.start) * state.drift, &span) * state.present
            });
            Some(each.sum::<f64>()).filter(|&load| load > 0.0)
        };
        let change = load(month.saturating_sub(1)).zip(load(seen_in)).map_or(1.0, |(now, then)| now / then);
        (latest, if change < 1.0 && !latest.pools.is_empty() { easing(self.input, latest, change) } else { 1.0 })
    }
}

/// What Erlang's formula says a fall in load does to poor service, on a fleet as full as that of `window`.
fn easing(input: &SimInput, window: &Ledger, load_factor: f64) -> f64 {
    /// A larger fleet behaves much as this one does.
    const MAX_SERVERS: f64 = 500.0;
    let allocated: f64 = window.pools.iter().map(|pool| pool.compute.allocated).sum();
    let usable = allocated + window.pools.iter().map(|pool| pool.compute.idle).sum::<f64>();
    let cards = usable / window.months.iter().map(|month| month.hours).sum::<f64>();
    let servers = (cards / input.mean_job_cards()).round().clamp(1.0, MAX_SERVERS);
    let lost_shares = window.tenants.iter().map(|used| {
        let refused = used.jobs.gave_up.iter().sum::<u64>() as f64 / used.jobs.arrived.max(1) as f64;
        refused + used.requests.denied / used.requests.offered.max(f64::MIN_POSITIVE)
    });
    let load = servers * allocated / usable / (1.0 - lost_shares.fold(0.0, f64::max)).max(0.01);
    let refused =
        |load: f64| (1..=servers as u32).fold(1.0, |share, count| load * share / (f64::from(count) + load * share));
    Some(refused(load * load_factor) / refused(load)).filter(|share| share.is_finite()).unwrap_or(load_factor)
}

impl FutureCustomer {
    fn pass(&mut self, mut hours_left: f64, leaving_per_hour: f64, churn: &ChurnHazard, term_h: f64) {
        /// The seat has forgotten its start long before it has changed hands this often.
        const MAX_CHANGES: usize = 100;
        for _ in 0..MAX_CHANGES {
            let rate = if self.seat.is_taken { leaving_per_hour } else { 1.0 / churn.replaced_after_h.max(1e-9) };
            let step_h = hours_left.min(self.hazard_budget / rate);
            self.hazard_budget -= rate * step_h;
            self.term_left_h -= step_h;
            if self.term_left_h <= 0.0 {
                self.seat.is_committed = self.seat.is_taken;
                self.term_left_h = if term_h > 0.0 { self.term_left_h.rem_euclid(term_h) } else { 0.0 };
            }
            hours_left -= step_h;
            if hours_left <= 0.0 {
                return;
            }
            self.hazard_budget = self.random.sample(Exp1);
            self.seat.is_taken = !self.seat.is_taken;
            if self.seat.is_taken {
                self.seat.is_committed = true;
                self.term_left_h = term_h;
            }
        }
    }
}
