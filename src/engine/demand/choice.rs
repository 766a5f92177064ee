//! What one job does about prices: where it runs, when it starts, whether it takes spot, and whether it is bought at all.
//!
//! A tenant that answers prices draws its jobs at the highest volume that it can have. Each job has the least volume at
//! which it exists, so a lower price keeps every job of a higher one.

use rand::RngExt;
use smallvec::SmallVec;

use super::jobs::{NewJob, Trait};
use crate::scenario::compiled::{PoolChoices, PoolOption, PurchaseOption, Shopping, SimInput};
use crate::scenario::tariff::RelativePrice;
use crate::units::{Micros, hours};

/// What a job knows as it falls due.
#[derive(Clone, Copy)]
pub(crate) struct Outlook {
    pub(crate) now: Micros,
    /// The factor by which list prices have moved from the market's since the window opened.
    pub(crate) price_gap: f64,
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
    /// The job class and the delay, if the job would be bought on its tenant's tariff.
    pub(crate) on_tariff: Option<(usize, Micros)>,
    /// The volume of such jobs on that tariff.
    pub(crate) volume: f64,
}

/// One way to run a job in one pool.
#[derive(Clone, Copy)]
struct Quote {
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
    job: &'a NewJob,
    outlook: Outlook,
}

/// The choice of a job as its tenant first asks for it.
pub(crate) fn choose(input: &SimInput, shopping: &Shopping, job: &NewJob, outlook: Outlook) -> Choice {
    let pools = shopping.pools_of(job.job_class);
    if pools.prices.is_empty() {
        // A job that fits nowhere has no price, and is refused as often as it is written.
        return Choice { spot: None, on_tariff: (job.least_volume <= 1.0).then_some((job.job_class, 0)), volume: 1.0 };
    }
    let chooser = Chooser { input, shopping, pools, job, outlook };
    let on_tariff = chooser.tariff_quotes();
    let price_factor = input.customers[job.customer].price_factor;
    let (volume, taken) = chooser.take_from(&on_tariff, price_factor);
    let least_price = |quotes: &Quotes| cheapest(quotes).price.over_reference;
    let spot = chooser.spot_quotes().filter(|spot| least_price(spot) < least_price(&on_tariff) * (1.0 - 1e-12));
    let spot = spot.and_then(|spot| chooser.take_from(&spot, 1.0).1);
    Choice { spot: spot.and_then(|(job_class, _)| input.job_classes[job_class].spot), on_tariff: taken, volume }
}

fn cheapest(quotes: &[Quote]) -> &Quote {
    let by_price = |a: &&Quote, b: &&Quote| a.price.over_reference.total_cmp(&b.price.over_reference);
    quotes.iter().min_by(by_price).expect("a job that fits nowhere asks for no quotes")
}

impl Chooser<'_> {
    fn tenant(&self) -> usize {
        self.input.customers[self.job.customer].tenant
    }

    /// `rate` gives a pool's price as a share of its list price, and the delay, from the job's length there.
    fn quotes(&self, rate: &dyn Fn(&PoolOption, Micros) -> (f64, Micros)) -> Quotes {
        let options = self.input.job_classes[self.job.job_class].regular_pool_options();
        let quote = |&(pool, list): &(usize, RelativePrice)| {
            let option = options.clone().find(|option| option.pool == pool).expect("only its own pools are priced");
            let (rate, delay) = rate(option, option.length(self.job.work).min(self.job.time_limit).max(1));
            Quote { price: list.times(rate * self.outlook.price_gap), delay }
        };
        self.pools.prices.iter().map(quote).collect()
    }

    fn tariff_quotes(&self) -> Quotes {
        let terms = &self.input.tenants[self.tenant()].terms;
        let now = self.outlook.now;
        let flexibility = terms.delay.as_ref().and_then(|delay| {
            let mut random = self.job.draws_for(Trait::Flexibility);
            (random.random::<f64>() < delay.share).then(|| (delay, delay.cost_per_hour.sample(&mut random)))
        });
        let is_spot = self.input.job_classes[self.job.job_class].class == PurchaseOption::Spot;
        self.quotes(&|option, length| {
            let (start, cost_of_delay) = flexibility.map_or((now, 0.0), |(delay, cost_per_hour)| {
                let start = delay.best_time(now, length, cost_per_hour);
                (start, cost_per_hour * hours(start - now))
            });
            let rate = self.input.tariffs[terms.tariff].rate_of_job(&self.shopping.rates, start, length);
            let for_lost_work = if is_spot { self.lost_work_factor(option, length) } else { 1.0 };
            (rate * for_lost_work + cost_of_delay, start - now)
        })
    }

    fn spot_quotes(&self) -> Option<Quotes> {
        let spot =
            self.input.tenants[self.tenant()].terms.spot.as_ref().filter(|_| self.outlook.spot_history.is_some())?;
        (self.job.draws_for(Trait::Interruptibility).random::<f64>() < spot.share).then(|| {
            self.quotes(&|option, length| {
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

    /// The volume at the cheapest of `quotes`, and the job class and the delay if this job is within it. The job class
    /// leaves out each pool at whose price the job would not be bought, so that a full pool sends none of it there.
    fn take_from(&self, quotes: &[Quote], price_factor: f64) -> (f64, Option<(usize, Micros)>) {
        let volume_at =
            |quote: &Quote| self.input.volume_of(self.job.customer, quote.price.times(price_factor), self.outlook.now);
        let best = cheapest(quotes);
        let volume = volume_at(best);
        if volume < self.job.least_volume {
            return (volume, None);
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
        (volume, Some((self.pools.job_class(first_choice.0, dearest), quotes[first_choice.0].delay)))
    }
}
