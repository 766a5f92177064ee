//! What one job does about prices: where it runs, when it starts, whether it takes spot, and whether it is bought at all.
//!
//! A tenant that answers prices draws its jobs at the highest volume that it can have. Each job has the least volume at
//! which it exists, so a lower price keeps every job of a higher one. A job that only a discount window wins ends with
//! that window, or else free nights would make work that is paid for by day.

use rand::RngExt;
use smallvec::SmallVec;

use super::jobs::{NewJob, Trait};
use crate::scenario::compiled::{PoolChoices, PoolOption, PoolPrices, PurchaseOption, Shopping, SimInput};
use crate::scenario::tariff::{Metering, MonthPrices, RelativePrice};
use crate::units::{Micros, WEEK, hours};

/// What a job knows as it falls due.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<'a> {
    pub(crate) now: Micros,
    pub(crate) prices: &'a MonthPrices,
    /// The recent experience of its tenant's spot work. Nothing, in a forecast that leaves spot out.
    pub(crate) spot_history: Option<SpotHistory>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SpotHistory {
    pub(crate) evictions: f64,
    pub(crate) job_hours: f64,
}

pub(crate) struct Choice {
    /// The job class to try first, if spot is the cheapest option and the job would be bought at that price.
    pub(crate) spot: Option<usize>,
    /// Nothing, unless the job would be bought on its tenant's tariff.
    pub(crate) on_tariff: Option<Order>,
    /// The volume of such work on that tariff.
    pub(crate) volume: f64,
}

/// How a job is bought.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    job_class: usize,
    delay: Micros,
    /// At speed 1.
    work: Micros,
}

impl Order {
    pub(crate) fn applied_to(self, job: NewJob) -> NewJob {
        NewJob { job_class: self.job_class, delay: self.delay, work: self.work, ..job }
    }
}

/// The hours whose rate a quote goes by.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Priced {
    /// All that the job would run.
    WholeJob,
    /// Only the moment at which it starts.
    AtItsStart,
    /// The dearest of the week.
    AtFullPrice,
}

/// One way to run a job in one pool.
#[derive(Clone, Copy)]
struct Quote {
    pool: usize,
    /// The expected bill with the cost of delay and lost work, for each card-hour of work at speed 1.
    price: RelativePrice,
    delay: Micros,
}

/// In the order of [`PoolChoices::prices`].
type Quotes = SmallVec<[Quote; 4]>;

struct Chooser<'a> {
    input: &'a SimInput,
    shopping: &'a Shopping,
    pools: &'a PoolChoices,
    list_prices: PoolPrices,
    job: &'a NewJob,
    outlook: Outlook<'a>,
}

/// The choice of a job as its tenant first asks for it.
pub(crate) fn choose(input: &SimInput, shopping: &Shopping, job: &NewJob, outlook: Outlook<'_>) -> Choice {
    let pools = shopping.pools_of(job.job_class);
    if pools.prices.is_empty() {
        // A job that fits nowhere has no price, and is refused as often as it is written.
        let order = Order { job_class: job.job_class, delay: 0, work: job.work };
        return Choice { spot: None, on_tariff: (job.least_volume <= 1.0).then_some(order), volume: 1.0 };
    }
    let list_prices = pools.prices_at(input, outlook.prices, outlook.now);
    let chooser = Chooser { input, shopping, pools, list_prices, job, outlook };
    let (least_on_tariff, volume, on_tariff) = chooser.on_tariff();
    let spot =
        chooser.spot_quotes().filter(|spot| cheapest(spot).price.over_reference < least_on_tariff * (1.0 - 1e-12));
    let spot = spot.and_then(|spot| chooser.take_from(&spot, chooser.volume_at(cheapest(&spot), 1.0), 1.0));
    Choice { spot: spot.and_then(|(order, _)| input.job_classes[order.job_class].spot), on_tariff, volume }
}

fn cheapest(quotes: &[Quote]) -> &Quote {
    let by_price = |a: &&Quote, b: &&Quote| a.price.over_reference.total_cmp(&b.price.over_reference);
    quotes.iter().min_by(by_price).expect("a job that fits nowhere asks for no quotes")
}

impl Chooser<'_> {
    fn tenant(&self) -> usize {
        self.input.customers[self.job.customer].tenant
    }

    fn option_in(&self, pool: usize) -> &PoolOption {
        let mut options = self.input.job_classes[self.job.job_class].regular_pool_options();
        options.find(|option| option.pool == pool).expect("only its own pools are priced")
    }

    /// `rate` gives a pool's price as a share of its list price, and the delay, from the job's length there.
    fn quotes(&self, rate: impl Fn(&PoolOption, Micros) -> (f64, Micros)) -> Quotes {
        let quote = |&(pool, list): &(usize, RelativePrice)| {
            let option = self.option_in(pool);
            let (rate, delay) = rate(option, option.length(self.job.work).min(self.job.time_limit).max(1));
            Quote { pool, price: list.times(rate), delay }
        };
        self.list_prices.iter().map(quote).collect()
    }

    /// The least price on its tenant's tariff, the volume of such work there, and the order if this job is within it.
    fn on_tariff(&self) -> (f64, f64, Option<Order>) {
        let price_factor = self.input.customers[self.job.customer].price_factor;
        let has_windows = !self.metering().week.is_flat() && self.shopping.answers_price;
        let plain = self.tariff_quotes(if has_windows { Priced::AtFullPrice } else { Priced::WholeJob });
        let plain_volume = self.volume_at(cheapest(&plain), price_factor);
        let order = |quotes: &Quotes, best_volume: f64| self.take_from(quotes, best_volume, price_factor);
        if !has_windows {
            return (
                cheapest(&plain).price.over_reference,
                plain_volume,
                order(&plain, plain_volume).map(|(order, _)| order),
            );
        }
        let in_window = self.tariff_quotes(Priced::AtItsStart);
        let best = cheapest(&in_window);
        let best_volume = self.volume_at(best, price_factor);
        let kept_share = || self.work_in_window(best, best_volume) as f64 / self.job.work.max(1) as f64;
        let volume =
            plain_volume + if best_volume > plain_volume { (best_volume - plain_volume) * kept_share() } else { 0.0 };
        if self.job.least_volume <= plain_volume {
            let whole = self.tariff_quotes(Priced::WholeJob);
            let best = cheapest(&whole);
            let bought = order(&whole, self.volume_at(best, price_factor));
            return (best.price.over_reference, volume, bought.map(|(order, _)| order));
        }
        let cut_short = |(order, quote): (Order, Quote)| Order {
            work: self.work_in_window(&quote, self.job.least_volume),
            ..order
        };
        (best.price.over_reference, volume, order(&in_window, best_volume).map(cut_short))
    }

    /// The job's work up to the first hour whose price gives less than `least_volume`.
    fn work_in_window(&self, quote: &Quote, least_volume: f64) -> Micros {
        let week = &self.metering().week;
        let list = self.list_prices.iter().find(|(pool, _)| *pool == quote.pool).expect("it was priced").1;
        let factor = self.input.customers[self.job.customer].price_factor;
        let option = self.option_in(quote.pool);
        let start = self.outlook.now + quote.delay;
        let end = start + option.length(self.job.work).min(WEEK);
        let mut time = week.at(start).1;
        while time < end {
            let (band, until) = week.at(time);
            let price = list.times(self.shopping.rates[band] * factor);
            if self.input.volume_of(self.job.customer, price, self.outlook.now) < least_volume {
                return self.job.work.min(((time - start) as f64 * option.speed) as Micros);
            }
            time = until;
        }
        self.job.work
    }

    fn metering(&self) -> &Metering {
        &self.input.tariffs[self.input.tenants[self.tenant()].terms.tariff]
    }

    fn tariff_quotes(&self, priced: Priced) -> Quotes {
        let now = self.outlook.now;
        let delay = self.input.tenants[self.tenant()].terms.delay.as_ref().filter(|_| priced != Priced::AtFullPrice);
        let flexibility = delay.and_then(|delay| {
            let mut random = self.job.draws_for(Trait::Flexibility);
            (random.random::<f64>() < delay.share).then(|| (delay, delay.cost_per_hour.sample(&mut random)))
        });
        let is_spot = self.input.job_classes[self.job.job_class].class == PurchaseOption::Spot;
        let metering = self.metering();
        let rates = &self.shopping.rates;
        let best_start = |length: Micros| {
            flexibility.map_or((now, 0.0), |(delay, cost_per_hour)| {
                let start = delay.best_time(now, length, cost_per_hour);
                (start, cost_per_hour * hours(start - now))
            })
        };
        let start_in_any_pool = (priced != Priced::WholeJob).then(|| best_start(1));
        self.quotes(|option, length| {
            let (start, cost_of_delay) = start_in_any_pool.unwrap_or_else(|| best_start(length));
            let rate = match priced {
                Priced::WholeJob => metering.rate_of_job(rates, start, length),
                Priced::AtItsStart => rates[metering.week.at(start).0] * metering.billed_over_held(length),
                Priced::AtFullPrice => metering.week.max_rate(rates) * metering.billed_over_held(length),
            };
            let for_lost_work = if is_spot { self.lost_work_factor(option, length) } else { 1.0 };
            (rate * for_lost_work + cost_of_delay, start - now)
        })
    }

    fn spot_quotes(&self) -> Option<Quotes> {
        let spot =
            self.input.tenants[self.tenant()].terms.spot.as_ref().filter(|_| self.outlook.spot_history.is_some())?;
        (self.job.draws_for(Trait::Interruptibility).random::<f64>() < spot.share).then(|| {
            self.quotes(|option, length| {
                let rate = self.input.tariffs[spot.tariff].rate_of_job(&spot.rates, self.outlook.now, length);
                (rate * self.lost_work_factor(option, length), 0)
            })
        })
    }

    /// With x evictions expected in its length, and starting afresh after each, a job holds its cards (e^x - 1) / x
    /// times as long.
    fn lost_work_factor(&self, option: &PoolOption, length: Micros) -> f64 {
        let history = self.outlook.spot_history.unwrap_or_default();
        // An eviction costs no more than the work since the last checkpoint.
        let at_risk =
            option.checkpoints.map_or(length, |checkpoints| length.min(checkpoints.every + checkpoints.write));
        // The job's own length counts as experience, so that a tenant tries spot again once its evictions are long past.
        let evictions = (history.evictions * hours(at_risk) / (history.job_hours + hours(at_risk))).min(50.0);
        if evictions > 0.0 { libm::expm1(evictions) / evictions } else { 1.0 }
    }

    fn volume_at(&self, quote: &Quote, price_factor: f64) -> f64 {
        self.input.volume_of(self.job.customer, quote.price.times(price_factor), self.outlook.now)
    }

    /// The order and the quote of its first choice, if the job is within `best_volume`, that at the cheapest of `quotes`. The job
    /// class leaves out each pool at whose price the job would not be bought, so that a full pool sends none of it there.
    fn take_from(&self, quotes: &[Quote], best_volume: f64, price_factor: f64) -> Option<(Order, Quote)> {
        let volume_at = |quote: &Quote| self.volume_at(quote, price_factor);
        let best = cheapest(quotes);
        if best_volume < self.job.least_volume {
            return None;
        }
        let is_bought = |quote: &Quote| std::ptr::eq(quote, best) || volume_at(quote) >= self.job.least_volume;
        let dearest = quotes.iter().rposition(is_bought).expect("it is bought at the cheapest");
        let mut tastes = self.job.draws_for(Trait::Taste);
        let mut first_choice = (0, f64::INFINITY);
        for (place, quote) in quotes.iter().enumerate().take(self.pools.first_choices().min(dearest + 1)) {
            let felt_price = quote.price.over_reference * (1.0 + self.shopping.indifference * tastes.random::<f64>());
            if felt_price < first_choice.1 * (1.0 - 1e-12) {
                first_choice = (place, felt_price);
            }
        }
        let quote = quotes[first_choice.0];
        let job_class = match quotes[..first_choice.0].iter().all(is_bought) {
            true => self.pools.job_class(first_choice.0, dearest),
            false => self.pools.job_class_from(first_choice.0, dearest),
        };
        Some((Order { job_class, delay: quote.delay, work: self.job.work }, quote))
    }
}
