//! Customers sign, renew, leave and are replaced, as the market's price moves.
//!
//! All customers are reviewed together each day, and whenever a rate or the fleet changes. Churn gives each seat dates of
//! its own, and only that seat is reviewed then. Otherwise the work would grow with the square of the customers.

use std::ops::Range;

use rand::RngExt;
use rand_distr::Exp1;

use super::Sim;
use super::billing::Commitment;
use super::conditions::Conditions;
use super::events::EventKind;
use super::ledger::Seat;
use super::world::World;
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
    reviewed: Micros,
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
    /// When all were last reviewed together, and when they next are.
    all_reviewed: Micros,
    next_review_of_all: Micros,
    /// By pool: the share of reservations that it has cards for. Empty, if every pool always has them.
    honoured_shares: Vec<f64>,
    /// Added up over customers, in this billing month.
    present_h: f64,
    /// By tenant, if any has churn: the same, with each customer counted by its share of demand.
    present_demand_h: Vec<f64>,
}

impl CustomerState {
    pub(super) fn seat(&self) -> Seat {
        Seat { is_taken: self.is_taken, is_committed: self.is_taken || self.signed.cards > 0 }
    }

    fn next_date(&self) -> Micros {
        self.term_ends.min(self.replaced_at)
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
                    reviewed: 0,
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
            all_reviewed: 0,
            next_review_of_all: 0,
            honoured_shares: Vec::new(),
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

    /// Reviews `only` one customer, or else all.
    pub(super) fn review(&mut self, only: Option<usize>) {
        if let Some(customer) = only {
            self.read_meters_of(customer);
            self.review_customer(customer);
            self.honour_reservation_of(customer);
            return self.plan_own_review(customer);
        }
        self.read_meters();
        self.world.customers.all_reviewed = self.now;
        self.resize_pools();
        (0..self.input.customers.len()).for_each(|customer| self.review_customer(customer));
        self.honour_reservations();
        self.plan_review();
    }

    /// Call it only after the customer's meters were read at this instant.
    fn review_customer(&mut self, customer: usize) {
        let since = std::mem::replace(&mut self.world.customers.seats[customer].reviewed, self.now);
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
        self.world.customers.honoured_shares =
            (0..input.pools.len()).map(|pool| input.honoured_share(pool, self.now.max(0))).collect();
        (0..input.customers.len()).for_each(|customer| self.honour_reservation_of(customer));
    }

    fn honour_reservation_of(&mut self, index: usize) {
        let customer = &self.input.customers[index];
        let is_block = self.input.tenants[customer.tenant].block_term().is_some();
        let pool = customer.reserved_pool.filter(|_| !is_block);
        let Some(share) = pool.and_then(|pool| self.world.customers.honoured_shares.get(pool)) else { return };
        let signed = self.world.customers.seats[index].signed;
        let cards = (signed.cards as f64 * share) as Units;
        if cards != self.world.billing.commitment(index).cards {
            self.enforce(index, Commitment { cards, ..signed });
        }
    }

    pub(super) fn close_contracts(&mut self) {
        self.read_meters();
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

    fn read_meters_of(&mut self, index: usize) {
        let world = &mut self.world;
        let Customers { seats, present_h, present_demand_h, .. } = &mut world.customers;
        let seat = &mut seats[index];
        let prices = self.conditions.prices_at(self.input, seat.reviewed);
        if let Some(service) = world.services[index].as_mut().filter(|autoscaler| autoscaler.tokens.is_some()) {
            service.count_requests(self.now);
            let tokens = service.tokens.iter_mut().flat_map(|tokens| tokens.unbilled());
            world.billing.read_tokens(index, tokens, &world.meter, prices.general.list, self.now);
        }
        world.billing.read(index, &world.meter, prices, self.now);
        if seat.is_taken {
            let customer = &self.input.customers[index];
            let passed_h = hours(self.now - seat.reviewed);
            seat.taken_h += passed_h;
            *present_h += passed_h;
            present_demand_h.get_mut(customer.tenant).into_iter().for_each(|sum| *sum += customer.share * passed_h);
        }
    }

    /// Reads every customer's, and closes the month if it has ended.
    fn read_meters(&mut self) {
        let input = self.input;
        (0..input.customers.len()).for_each(|customer| self.read_meters_of(customer));
        let world = &mut self.world;
        world.billing.note_all_read(self.now);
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

    /// Plans the next review of all customers, and those of single customers that come before it.
    fn plan_review(&mut self) {
        let input = self.input;
        let World { customers, billing, calendar, .. } = &mut self.world;
        let fleet_changes = input.next_fleet_change(customers.all_reviewed);
        let daily = if input.has_churn() { (customers.all_reviewed / DAY + 1) * DAY } else { FOREVER };
        let without_churn = input.tenants.iter().filter(|tenant| tenant.terms.churn.is_none());
        let seats = without_churn.flat_map(|tenant| &customers.seats[tenant.terms.customers.clone()]);
        customers.next_review_of_all =
            seats.map(CustomerState::next_date).fold(billing.next_reading().min(daily).min(fleet_changes), Micros::min);
        calendar.add(customers.next_review_of_all, EventKind::Review, 0);
        (0..input.customers.len()).for_each(|customer| self.plan_own_review(customer));
    }

    fn plan_own_review(&mut self, customer: usize) {
        let date = self.world.customers.seats[customer].next_date();
        if date < self.world.customers.next_review_of_all {
            self.world.calendar.add(date, EventKind::Review, customer + 1);
        }
    }

    /// Uses up a customer's hazard budget for the time since its last review.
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

#[cfg(test)]
mod tests {
    use super::super::events::Event;
    use super::*;
    use crate::engine::scheduler::Policies;
    use crate::scenario::Scenario;
    use crate::units::HOUR;

    const SCENARIO: &str = "format = 1
        run.horizon = '10d'
        pools.main = { card = 'h100-80gb', nodes = 1, cards_per_node = 8 }
        [training.jobs]
        arrivals = '1/h'
        duration = '1h'
        customers = 200
        churn = { rate = '20%/d', replaced_after = '12h' }";

    #[test]
    fn a_replacement_comes_on_time_and_has_nobody_else_reviewed() {
        let input = SimInput::compile(&Scenario::from_toml(SCENARIO).unwrap()).unwrap();
        let policies = Policies::new(&input, &Default::default());
        let conditions = Conditions::of_replication(&input, 0);
        let mut sim = Sim::open(&input, &policies, conditions, &Default::default(), None).unwrap();
        let mut newcomers = 0;
        for hour in 0..240 {
            let end = (hour + 1) * HOUR;
            let seats = sim.world.customers.seats.iter().enumerate();
            let due: Vec<(usize, Micros)> =
                seats.map(|(index, seat)| (index, seat.replaced_at)).filter(|&(_, time)| time < end).collect();
            sim.run_until(Event::new(end, EventKind::Finish, 0)).unwrap();
            let customers = &sim.world.customers;
            assert_eq!(customers.all_reviewed, hour / 24 * DAY);
            for &(index, time) in &due {
                assert!(customers.seats[index].is_taken && customers.seats[index].reviewed == time);
            }
            newcomers += due.len();
        }
        assert!(newcomers > 200, "{newcomers}");
    }
}
