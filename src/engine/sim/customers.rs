//! Customers sign, renew, leave and are replaced, as the market's price moves.

use rand::RngExt;
use rand_distr::Exp1;

use super::Sim;
use super::billing::Commitment;
use super::conditions::Conditions;
use super::events::EventKind;
use crate::engine::demand::Random;
use crate::scenario::compiled::{ChurnHazard, Customer, SimInput, Work};
use crate::scenario::tariff::PriceLevel;
use crate::units::{DAY, FOREVER, Micros, hours, micros};

/// A place for one customer. Whoever replaces it is like it.
pub(super) struct CustomerState {
    pub(super) is_taken: bool,
    /// When its reservation stops binding, or [`FOREVER`] if none does. A customer who has left pays until then.
    term_ends: Micros,
    /// When an empty seat is next taken.
    replaced_at: Micros,
    /// The customer leaves once its churn rate, summed over time, has used this up.
    hazard_budget: f64,
    /// The hours of its mean demand that one job or request stands for.
    hours_each: f64,
    /// The card-hours that it had held, and had been short of, at the last review.
    delivery: (f64, f64),
    random: Random,
}

pub(super) struct Customers {
    pub(super) seats: Vec<CustomerState>,

    /// By billing month.
    levels: Vec<PriceLevel>,
    billing_month: Micros,
    reviewed: Micros,
    /// Added up over customers, in this billing month.
    present_h: f64,
}

impl Customers {
    pub(super) fn new(input: &SimInput, conditions: &Conditions) -> Self {
        let seats = input.tenants.iter().enumerate().flat_map(|(index, tenant)| {
            let stream = conditions.stream.named("churn").named(&tenant.name);
            let per_hour = conditions.demand_factor
                * match &tenant.work {
                    Work::Jobs(_) => input.originals_of(index).map(|job_class| job_class.starts_per_hour).sum(),
                    Work::Service(service) => service.load_per_s * 3600.0 * tenant.pattern.expected_scale(),
                };
            tenant.terms.customers.clone().zip(0..).map(move |(customer, number)| {
                let mut random = stream.at(number);
                let hours_each = if per_hour > 0.0 { 1.0 / (per_hour * input.arrival_share(customer)) } else { 0.0 };
                CustomerState {
                    is_taken: true,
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
            levels: conditions.price_levels.clone(),
            billing_month: input.billing_month,
            reviewed: 0,
            present_h: 0.0,
        }
    }

    /// Counts jobs or requests that went badly, of a kind that would drive it out at `rate` if all did.
    pub(super) fn added_hazard(&mut self, customer: usize, rate: f64, count: f64, now: Micros) {
        let seat = &mut self.seats[customer];
        if now >= 0 {
            seat.hazard_budget -= rate * count * seat.hours_each;
        }
    }

    fn level(&self, time: Micros) -> PriceLevel {
        self.levels[((time.max(0) / self.billing_month) as usize).min(self.levels.len() - 1)]
    }

    /// The factor by which list prices have moved from the market's.
    pub(super) fn price_gap(&self, time: Micros) -> f64 {
        self.level(time).price_gap()
    }
}

impl Sim<'_> {
    /// Reservations hold through the warm-up, and their terms run from the window's opening.
    pub(super) fn begin_contracts(&mut self) {
        for customer in 0..self.input.customers.len() {
            let contract = self.input.tenants[self.input.customers[customer].tenant].terms.contract.as_ref();
            self.sign(customer, contract.and_then(|contract| contract.remaining));
        }
        self.plan_review();
    }

    pub(super) fn review(&mut self) {
        let since = std::mem::replace(&mut self.world.customers.reviewed, self.now);
        self.read_meters(since);
        for customer in 0..self.input.customers.len() {
            let churn = self.input.tenants[self.input.customers[customer].tenant].terms.churn;
            if let Some(churn) = churn.filter(|_| self.world.customers.seats[customer].is_taken) {
                self.churn_hazard(customer, &churn, since);
            }
            self.decide(customer, churn);
        }
        self.plan_review();
    }

    pub(super) fn close_contracts(&mut self) {
        self.read_meters(self.world.customers.reviewed);
        for (index, (seat, customer)) in self.world.customers.seats.iter().zip(&self.input.customers).enumerate() {
            let used = &mut self.world.tallies[customer.tenant].used;
            used.customers_at_close += u64::from(seat.is_taken);
            used.shortfall += super::meter::card_hours(self.world.meter.shortfall_of[index].integral(self.now));
            used.windfall += super::meter::card_hours(self.world.meter.windfall_of[index].integral(self.now));
        }
    }

    fn read_meters(&mut self, since: Micros) {
        let input = self.input;
        let world = &mut self.world;
        for (customer, service) in world.services.iter_mut().enumerate() {
            if let Some(service) = service.as_mut().filter(|autoscaler| autoscaler.tokens.is_some()) {
                service.count_requests(self.now);
                let tokens = service.tokens.iter_mut().flat_map(|tokens| tokens.unbilled());
                world.billing.read_tokens(customer, tokens, &world.meter, world.customers.level(since).list, self.now);
            }
        }
        world.billing.read(&world.meter, world.customers.level(since).list, self.now);
        let present = world.customers.seats.iter().filter(|seat| seat.is_taken).count();
        world.customers.present_h += present as f64 * hours(self.now - since);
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
            );
        }
    }

    fn plan_review(&mut self) {
        let world = &mut self.world;
        let has_churn = self.input.tenants.iter().any(|tenant| tenant.terms.churn.is_some());
        let daily = if has_churn { (world.customers.reviewed / DAY + 1) * DAY } else { FOREVER };
        let next = world
            .customers
            .seats
            .iter()
            .map(|seat| seat.term_ends.min(seat.replaced_at))
            .fold(world.billing.next_reading().min(daily), Micros::min);
        world.calendar.add(next, EventKind::Review, 0);
    }

    /// Uses up a customer's hazard budget for the time since the last review.
    fn churn_hazard(&mut self, customer: usize, churn: &ChurnHazard, since: Micros) {
        let world = &mut self.world;
        let level = world.customers.level(since);
        let commitment = world.billing.commitment(customer);
        let paid = if commitment.cards > 0 { commitment.level } else { level.list };
        let premium = (self.input.customers[customer].price_ratio * paid / level.market - 1.0).max(0.0);
        let (seat, (held, short)) =
            (&mut world.customers.seats[customer], world.meter.delivery(self.input, customer, self.now));
        let before = std::mem::replace(&mut seat.delivery, (held, short));
        let slowed = (short - before.1) / (held - before.0).max(f64::MIN_POSITIVE);
        seat.hazard_budget -=
            (churn.base + churn.if_undercut * premium + churn.if_slowed * slowed) * hours(self.now - since);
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
        let Customer { tenant, reserved, .. } = input.customers[customer];
        let Some(contract) = input.tenants[tenant].terms.contract.as_ref().filter(|_| reserved > 0) else { return };
        let now = self.now.max(0);
        let level = self.world.customers.level(now);
        let cards = if remaining.is_some() { reserved } else { input.signed_cards(customer, level.price_gap()) };
        let term = Some(remaining.unwrap_or(contract.term)).filter(|&term| term > 0 && cards > 0);
        self.world.customers.seats[customer].term_ends = term.map_or(FOREVER, |term| now + term);
        self.commit(customer, Commitment { cards, level: level.list, is_existing: remaining.is_some() });
    }

    fn release(&mut self, customer: usize) {
        self.world.customers.seats[customer].term_ends = FOREVER;
        self.commit(customer, Commitment::default());
    }

    fn commit(&mut self, customer: usize, commitment: Commitment) {
        self.world.billing.commit(customer, commitment, self.now);
        self.scheduler.set_reserved(customer, commitment.cards, self.now);
    }
}
