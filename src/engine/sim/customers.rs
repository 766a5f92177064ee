//! Customers sign, renew, leave and are replaced, as the market's price moves.

use std::ops::Range;

use rand::RngExt;
use rand_distr::Exp1;

use super::Sim;
use super::billing::Commitment;
use super::conditions::Conditions;
use super::events::EventKind;
use super::ledger::Seat;
use crate::engine::demand::Random;
use crate::scenario::compiled::{ChurnHazard, Customer, PoolInput, SimInput, Work};
use crate::units::{DAY, FOREVER, Micros, Units, hours, micros};

/// A place for one customer. Whoever replaces it is like it.
pub(super) struct CustomerState {
    pub(super) is_taken: bool,
    /// When its reservation stops binding, or [`FOREVER`] if none does. A customer who has left pays until then.
    term_ends: Micros,
    /// When an empty seat is next taken.
    replaced_at: Micros,
    /// The customer leaves once its churn rate, summed over time, has used this up.
    hazard_budget: f64,
    /// The part of that sum which came from poor service, and the hours for which the seat was taken.
    hazard_from_service: f64,
    taken_h: f64,
    /// What it signed for. A pool that is short of cards honours only a share of it.
    signed: Commitment,
    /// The hours of its mean demand that one job or request stands for.
    hours_each: f64,
    /// The card-hours that it had held, and had been short of, at the last review.
    delivery: (f64, f64),
    random: Random,
}

pub(super) struct Customers {
    pub(super) seats: Vec<CustomerState>,
    reviewed: Micros,
    /// Added up over customers, in this billing month.
    present_h: f64,
    /// By tenant, if any has churn: the same, with each customer counted by its share of demand.
    present_demand_h: Vec<f64>,
}

impl CustomerState {
    pub(super) fn seat(&self) -> Seat {
        Seat { is_taken: self.is_taken, is_committed: self.is_taken || self.signed.cards > 0 }
    }
}

impl Customers {
    pub(super) fn new(input: &SimInput, conditions: &Conditions) -> Self {
        let seats = input.tenants.iter().enumerate().flat_map(|(index, tenant)| {
            let stream = conditions.stream.named("churn").named(&tenant.name);
            let per_hour =
                if input.is_later_window { conditions.tenant_factors[index] } else { conditions.demand_factor }
                    * match &tenant.work {
                        Work::Jobs(_) => input.originals_of(index).map(|job_class| job_class.starts_per_hour).sum(),
                        Work::Service(service) => {
                            service.load_per_s
                                * 3600.0
                                * tenant.pattern.expected_scale()
                                * tenant.pattern.trend_at(input.horizon / 2)
                        }
                    };
            tenant.terms.customers.clone().zip(0..).map(move |(customer, number)| {
                let mut random = stream.at(number);
                let hours_each = if per_hour > 0.0 { 1.0 / (per_hour * input.arrival_share(customer)) } else { 0.0 };
                CustomerState {
                    is_taken: conditions.seats.get(customer).is_none_or(|seat| seat.is_taken),
                    hazard_from_service: 0.0,
                    taken_h: 0.0,
                    signed: Commitment::default(),
                    term_ends: FOREVER,
                    replaced_at: FOREVER,
                    hazard_budget: random.sample(Exp1),
                    hours_each,
                    delivery: (0.0, 0.0),
                    random,
                }
            })
        });
        Self {
            seats: seats.collect(),
            present_demand_h: vec![0.0; if input.has_churn() { input.tenants.len() } else { 0 }],
            reviewed: 0,
            present_h: 0.0,
        }
    }

    /// Counts jobs or requests that went badly, of a kind that would drive it out at `rate` if all did.
    pub(super) fn added_hazard(&mut self, customer: usize, rate: f64, count: f64, now: Micros) {
        let seat = &mut self.seats[customer];
        if now >= 0 {
            seat.hazard_budget -= rate * count * seat.hours_each;
            seat.hazard_from_service += rate * count * seat.hours_each;
        }
    }
}

impl Sim<'_> {
    /// Reservations hold through the warm-up, and their terms run from the window's opening.
    pub(super) fn begin_contracts(&mut self) {
        for customer in 0..self.input.customers.len() {
            let tenant = &self.input.tenants[self.input.customers[customer].tenant];
            if let Some(term) = tenant.block_term() {
                self.follow_block(customer, term);
            } else if self.conditions.seats.get(customer).is_none_or(|seat| seat.is_committed) {
                self.sign(customer, tenant.terms.contract.as_ref().and_then(|contract| contract.remaining));
            }
        }
        self.honour_reservations();
        self.plan_review();
    }

    pub(super) fn review(&mut self) {
        let since = std::mem::replace(&mut self.world.customers.reviewed, self.now);
        self.read_meters(since);
        self.resize_pools();
        for customer in 0..self.input.customers.len() {
            let tenant = &self.input.tenants[self.input.customers[customer].tenant];
            let churn = tenant.terms.churn;
            if let Some(churn) = churn.filter(|_| self.world.customers.seats[customer].is_taken) {
                self.churn_hazard(customer, &churn, since);
            }
            match tenant.block_term() {
                Some(term) if [term.start, term.end].contains(&self.now) => {
                    self.follow_block(customer, term);
                    self.tick(customer);
                }
                Some(_) => {}
                // A later window only measures the urge to leave. Who is there was settled before it.
                None => self.decide(customer, churn.filter(|_| !self.input.is_later_window)),
            }
        }
        self.honour_reservations();
        self.plan_review();
    }

    /// A block has its customer and its cards in its term, and neither outside it.
    fn follow_block(&mut self, customer: usize, term: &Range<Micros>) {
        let now = self.now.max(0);
        let seat = &mut self.world.customers.seats[customer];
        seat.is_taken = term.contains(&now);
        seat.replaced_at = if now < term.start { term.start } else { FOREVER };
        if seat.is_taken { self.sign(customer, Some(term.end - now)) } else { self.release(customer) }
    }

    /// Cuts reservations to the cards that their pool has, or gives them back.
    fn honour_reservations(&mut self) {
        let input = self.input;
        let has_blocks = input.tenants.iter().any(|tenant| tenant.block_term().is_some());
        if !has_blocks && input.pools.iter().all(PoolInput::is_always_full) {
            return;
        }
        let shares: Vec<f64> = (0..input.pools.len()).map(|pool| input.honoured_share(pool, self.now.max(0))).collect();
        for (index, customer) in input.customers.iter().enumerate() {
            let is_block = input.tenants[customer.tenant].block_term().is_some();
            let Some(pool) = customer.reserved_pool.filter(|_| !is_block) else { continue };
            let signed = self.world.customers.seats[index].signed;
            let cards = (signed.cards as f64 * shares[pool]) as Units;
            if cards != self.world.billing.commitment(index).cards {
                self.enforce(index, Commitment { cards, ..signed });
            }
        }
    }

    pub(super) fn close_contracts(&mut self) {
        self.read_meters(self.world.customers.reviewed);
        for (index, (seat, customer)) in self.world.customers.seats.iter().zip(&self.input.customers).enumerate() {
            let used = &mut self.world.tallies[customer.tenant].used;
            used.customers_at_close += u64::from(seat.is_taken);
            used.shortfall += super::meter::card_hours(self.world.meter.shortfall_of[index].integral(self.now));
            used.windfall += super::meter::card_hours(self.world.meter.windfall_of[index].integral(self.now));
        }
        for (tenant, tally) in self.input.tenants.iter().zip(&mut self.world.tallies) {
            let seats = &self.world.customers.seats[tenant.terms.customers.clone()];
            let sum = |of: fn(&CustomerState) -> f64| seats.iter().map(of).sum::<f64>();
            tally.used.churn_from_service = sum(|seat| seat.hazard_from_service) / sum(|seat| seat.taken_h).max(1.0);
        }
    }

    fn read_meters(&mut self, since: Micros) {
        let input = self.input;
        let world = &mut self.world;
        let prices = self.conditions.prices_at(input, since);
        for (customer, service) in world.services.iter_mut().enumerate() {
            if let Some(service) = service.as_mut().filter(|autoscaler| autoscaler.tokens.is_some()) {
                service.count_requests(self.now);
                let tokens = service.tokens.iter_mut().flat_map(|tokens| tokens.unbilled());
                world.billing.read_tokens(customer, tokens, &world.meter, prices.general.list, self.now);
            }
        }
        world.billing.read(&world.meter, prices, self.now);
        let Customers { seats, present_h, present_demand_h, .. } = &mut world.customers;
        let passed_h = hours(self.now - since);
        for (seat, customer) in seats.iter_mut().zip(&input.customers).filter(|(seat, _)| seat.is_taken) {
            seat.taken_h += passed_h;
            *present_h += passed_h;
            present_demand_h.get_mut(customer.tenant).into_iter().for_each(|sum| *sum += customer.share * passed_h);
        }
        if self.now % input.billing_month == 0 || self.now == input.horizon {
            for (customer, service) in world.services.iter_mut().enumerate() {
                let availability = service
                    .as_mut()
                    .and_then(|autoscaler| world.billing.judge(customer, autoscaler.close_month(self.now)));
                if let Some((observer, availability)) = world.observer.as_mut().zip(availability) {
                    observer.month_ended(customer, ((self.now - 1) / input.billing_month) as usize, availability);
                }
            }
            let pool = |pool| world.meter.pool(input, pool, self.scheduler.pool(pool), &[], self.now);
            world.billing.close_month(
                (0..input.pools.len()).map(pool).collect(),
                std::mem::take(&mut world.customers.present_h),
                world.customers.present_demand_h.iter_mut().map(std::mem::take).collect(),
            );
        }
    }

    fn plan_review(&mut self) {
        let world = &mut self.world;
        let fleet_changes = self.input.next_fleet_change(world.customers.reviewed);
        let daily = if self.input.has_churn() { (world.customers.reviewed / DAY + 1) * DAY } else { FOREVER };
        let next = world
            .customers
            .seats
            .iter()
            .map(|seat| seat.term_ends.min(seat.replaced_at))
            .fold(world.billing.next_reading().min(daily).min(fleet_changes), Micros::min);
        world.calendar.add(next, EventKind::Review, 0);
    }

    /// Uses up a customer's hazard budget for the time since the last review.
    fn churn_hazard(&mut self, customer: usize, churn: &ChurnHazard, since: Micros) {
        let world = &mut self.world;
        let level = self.conditions.prices_at(self.input, since).of(self.input.usual_pool(customer));
        let commitment = world.billing.commitment(customer);
        let paid = if commitment.cards > 0 { commitment.level } else { level.list };
        let premium = (self.input.customers[customer].price_ratio * paid / level.market - 1.0).max(0.0);
        let (seat, (held, short)) =
            (&mut world.customers.seats[customer], world.meter.delivery(self.input, customer, self.now));
        let before = std::mem::replace(&mut seat.delivery, (held, short));
        let slowed = (short - before.1) / (held - before.0).max(f64::MIN_POSITIVE);
        seat.hazard_budget -=
            (churn.base + churn.if_undercut * premium + churn.if_slowed * slowed) * hours(self.now - since);
        seat.hazard_from_service += churn.if_slowed * slowed * hours(self.now - since);
        if let Some(service) = &mut world.services[customer] {
            world.customers.added_hazard(customer, churn.if_refused, service.newly_denied(self.now), self.now);
        }
    }

    fn decide(&mut self, customer: usize, churn: Option<ChurnHazard>) {
        let now = self.now;
        let seat = &mut self.world.customers.seats[customer];
        let is_bound = (now + 1..FOREVER).contains(&seat.term_ends);
        match churn {
            Some(churn) if seat.is_taken && seat.hazard_budget <= 0.0 => {
                let vacancy_s = churn.replaced_after_h * 3600.0 * seat.random.sample::<f64, _>(Exp1);
                seat.is_taken = false;
                seat.replaced_at = (now + micros(vacancy_s).max(1)).min(FOREVER);
                self.world.tallies[self.input.customers[customer].tenant].used.customers_lost += 1;
                if !is_bound {
                    self.release(customer);
                }
            }
            _ if seat.is_taken => {
                let renews = seat.term_ends <= now || (!is_bound && now % self.input.billing_month == 0);
                return if renews {
                    self.sign(customer, None)
                };
            }
            // The newcomer takes over any cards that the leaver still pays for.
            _ if seat.replaced_at <= now => {
                seat.is_taken = true;
                seat.replaced_at = FOREVER;
                seat.hazard_budget = seat.random.sample(Exp1);
                self.sign(customer, None);
            }
            _ if seat.term_ends <= now => self.release(customer),
            _ => return,
        }
        if self.world.services[customer].is_some() {
            self.tick(customer);
        }
    }

    /// Starts a term at the list price of the day. One with no term signs again each month.
    fn sign(&mut self, customer: usize, remaining: Option<Micros>) {
        let input = self.input;
        let Customer { tenant, reserved, reserved_pool, .. } = input.customers[customer];
        let Some(contract) = input.tenants[tenant].terms.contract.as_ref().filter(|_| reserved > 0) else { return };
        let now = self.now.max(0);
        let prices = self.conditions.prices_at(input, now);
        let level = prices.of(reserved_pool.unwrap_or(0));
        let cards = if remaining.is_some() { reserved } else { input.signed_cards(customer, prices) };
        let term = Some(remaining.unwrap_or(contract.term)).filter(|&term| term > 0 && cards > 0);
        self.world.customers.seats[customer].term_ends = term.map_or(FOREVER, |term| (now + term).min(FOREVER));
        self.commit(customer, Commitment { cards, level: level.list, is_existing: remaining.is_some() });
    }

    fn release(&mut self, customer: usize) {
        self.world.customers.seats[customer].term_ends = FOREVER;
        self.commit(customer, Commitment::default());
    }

    fn commit(&mut self, customer: usize, commitment: Commitment) {
        self.world.customers.seats[customer].signed = commitment;
        self.enforce(customer, commitment);
    }

    fn enforce(&mut self, customer: usize, commitment: Commitment) {
        self.world.billing.commit(customer, commitment, self.now);
        self.scheduler.set_reserved(customer, commitment.cards, self.now);
    }
}
