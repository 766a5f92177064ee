//! The prices that a tenant's work chooses among, and the volume that is expected at them.
//!
//! Every price here is a ratio to the tenant's reference price or to the market's, so none of it is money.

use std::ops::Range;

use serde::Serialize;
use smallvec::SmallVec;

use super::{JobClass, PoolOption, Service, SimInput, Work};
use crate::error::Result;
use crate::scenario::served::TokenPrice;
use crate::scenario::tariff::{DemandCurve, MonthPrices, OPENING_PRICES, Rates, RelativePrice};
use crate::scenario::{Scenario, ServiceTenant, TenantEntry, TenantKind};
use crate::sorting::Sorting;
use crate::units::{HOUR, MONTH, Micros, cards};

/// An assumption, for a tenant that does not state `response.max_volume`.
const DEFAULT_MAX_VOLUME: f64 = 4.0;
/// A job tries one of this many cheapest pools first, which keeps the job classes from growing with the square of the
/// pools.
const MAX_FIRST_CHOICES: usize = 3;

#[derive(Serialize)]
pub(crate) struct Shopping {
    pub(crate) curve: DemandCurve,
    /// Whether any price that the tenant can meet changes its volume.
    pub(crate) answers_price: bool,
    /// By band of the tenant's tariff.
    pub(crate) rates: Vec<f64>,
    /// How much dearer than the cheapest a pool may be, and still be the first choice of some jobs.
    pub(crate) indifference: f64,
    /// The tenant's first job class.
    first_class: usize,
    by_class: Vec<PoolChoices>,
    /// For a service that is billed by the token: the list price of each caller's requests.
    pub(crate) by_caller: Vec<RelativePrice>,
    #[serde(skip)]
    mix: Vec<PartOfWork>,
}

/// A share of a tenant's work that pays one rate on one list price.
#[derive(Clone, Copy)]
struct PartOfWork {
    share: f64,
    /// The place of its caller, for a service that is billed by the token, and else of its job class.
    kind: usize,
    rate: f64,
}

/// Each pool with the list price of work there, in the order of [`PoolChoices::prices`].
pub(crate) type PoolPrices = SmallVec<[(usize, RelativePrice); 4]>;

/// The pools that one job class could use.
#[derive(Default, Serialize)]
pub(crate) struct PoolChoices {
    /// Each pool with the list price of work there, cheapest first.
    pub(crate) prices: Vec<(usize, RelativePrice)>,
    /// The market's price for the work in each of those, where the tenant compares cards whose markets move apart.
    market_prices: Vec<f64>,
    /// The job class that tries one of those first, and then the rest of the cheapest few. It is indexed by the place
    /// of that first choice, and then by the place of the dearest pool that the job would pay for.
    job_classes: Vec<Vec<usize>>,
    /// Where prices can change places: the same, without the pools that were cheaper than the first choice at the opening.
    job_classes_from_first_choice: Vec<Vec<usize>>,
}

impl PoolChoices {
    /// The prices as the market has moved them. A pool with no nodes wins no work, so it is priced just above the rest.
    #[inline]
    pub(crate) fn prices_at(&self, input: &SimInput, month: &MonthPrices, now: Micros) -> PoolPrices {
        let markets = self.prices.iter().zip(&self.market_prices);
        let best_market = markets.map(|(&(pool, _), price)| price * month.of(pool).market).reduce(f64::min);
        let moved = |&(pool, price): &(usize, RelativePrice)| {
            (pool, price.times(month.of(pool).list / best_market.unwrap_or(month.of(pool).market)))
        };
        let mut prices: PoolPrices = self.prices.iter().map(moved).collect();
        let is_open = |pool: usize| input.pools[pool].count_at(now).in_service > 0;
        if !prices.iter().all(|&(pool, _)| is_open(pool)) {
            let open = prices.iter().filter(|&&(pool, _)| is_open(pool)).map(|&(_, price)| price);
            if let Some(dearest) = open.max_by(|a, b| a.over_reference.total_cmp(&b.over_reference)) {
                prices
                    .iter_mut()
                    .filter(|(pool, _)| !is_open(*pool))
                    .for_each(|(_, price)| *price = dearest.times(1.0 + 1e-9));
            }
        }
        prices
    }

    /// How many of the cheapest pools may be tried first.
    pub(crate) fn first_choices(&self) -> usize {
        self.job_classes.len()
    }

    /// As [`Self::job_class`], for a job that would not pay for some pool that comes before its first choice.
    pub(crate) fn job_class_from(&self, first_choice: usize, dearest: usize) -> usize {
        self.job_classes_from_first_choice.get(first_choice).unwrap_or(&self.job_classes[first_choice])
            [dearest - first_choice]
    }

    /// Both arguments are places in `prices`.
    pub(crate) fn job_class(&self, first_choice: usize, dearest: usize) -> usize {
        self.job_classes[first_choice][dearest - first_choice]
    }
}

impl Shopping {
    /// For a job class as the tenant first asks for it.
    pub(crate) fn pools_of(&self, job_class: usize) -> &PoolChoices {
        &self.by_class[job_class - self.first_class]
    }
}

/// Nothing, for a tenant whose work has no choice to make. Adds the job classes that its choices call for.
pub(super) fn shopping(
    input: &mut SimInput,
    scenario: &Scenario,
    entry: TenantEntry<'_>,
    work: &Work,
    job_classes: Range<usize>,
) -> Result<Option<Shopping>> {
    let shared = entry.shared();
    let response = shared.response.as_ref();
    let (tariff, terms) = scenario.tariff(shared.tariff.as_deref());
    let curve = DemandCurve {
        elasticity: entry.elasticity(),
        max_volume: response.and_then(|response| response.max_volume).map_or(DEFAULT_MAX_VOLUME, |max| max.0),
        competition: input.market.competition,
    };
    let (prices_by_class, by_caller) = match (entry.kind, work) {
        (TenantKind::Service(written), Work::Service(service)) if written.price.is_some() => {
            (Vec::new(), token_prices(input, scenario, written, service))
        }
        _ => {
            let each = input.job_classes[job_classes.clone()].iter();
            (each.map(|job_class| work_prices(input, scenario, entry, job_class)).collect::<Result<_>>()?, Vec::new())
        }
    };
    let prices =
        || prices_by_class.iter().flat_map(|choices| &choices.prices).map(|(_, price)| price).chain(&by_caller);
    let can_reorder = response.is_some() && input.market.differs_by_pool();
    let can_rise = input.market.can_leave_market() || can_reorder || input.tariffs[tariff].rounds() || terms.spot;
    let meets_competitors =
        prices().any(|price| price.over_market > 0.0 && (can_rise || !curve.competition.tolerates(price.over_market)));
    let answers_price =
        *shared.billed && scenario.block_of(entry).is_none() && (curve.elasticity > 0.0 || meets_competitors);
    let indifference = response.and_then(|response| response.indifference).unwrap_or_default().0;
    let has_windows = !input.tariffs[tariff].week.is_flat();
    let has_options =
        response.is_some_and(|response| response.spot_tariff.is_some() || (response.flexible.is_some() && has_windows));
    if !answers_price && !has_options && !can_reorder && indifference == 0.0 {
        return Ok(None);
    }
    let has_other_first_choices = indifference > 0.0 || can_reorder || (response.is_some() && has_windows);
    let first_choices = if has_other_first_choices && matches!(work, Work::Jobs(_)) { MAX_FIRST_CHOICES } else { 1 };
    let by_class = prices_by_class.into_iter().zip(job_classes.clone()).map(
        |(PoolChoices { mut prices, market_prices, .. }, job_class)| {
            if !answers_price {
                // A price that decides nothing must not keep variants from sharing their replications.
                prices.iter_mut().for_each(|(_, price)| price.over_market = 0.0);
            }
            let mut table = |choices: usize, has_earlier_pools: bool| -> Vec<Vec<usize>> {
                let mut job_class_for = |first: usize, last: usize| match has_earlier_pools {
                    true => narrowed(input, job_class, &prices[..=last], first),
                    false => narrowed(input, job_class, &prices[first..=last], 0),
                };
                (0..choices.min(prices.len()))
                    .map(|first| (first..prices.len()).map(|last| job_class_for(first, last)).collect())
                    .collect()
            };
            PoolChoices {
                job_classes: table(first_choices, true),
                job_classes_from_first_choice: table(if can_reorder { first_choices } else { 0 }, false),
                prices,
                market_prices,
            }
        },
    );
    Ok(Some(Shopping {
        curve,
        answers_price,
        rates: Rates::new(&terms).by_band,
        indifference,
        first_class: job_classes.start,
        by_class: by_class.collect(),
        by_caller,
        mix: Vec::new(),
    }))
}

/// The job class for the same work in only these `pools`, with the one at `first_choice` tried first.
fn narrowed(input: &mut SimInput, job_class: usize, pools: &[(usize, RelativePrice)], first_choice: usize) -> usize {
    let widest = &input.job_classes[job_class];
    if first_choice == 0 && pools.len() == widest.pool_options.len() {
        return job_class;
    }
    let is_kept = |option: &&PoolOption| pools.iter().any(|&(pool, _)| pool == option.pool);
    let mut pool_options: Vec<PoolOption> = widest.pool_options.iter().filter(is_kept).cloned().collect();
    if first_choice > 0 {
        pool_options.sort_on(|option| option.pool != pools[first_choice].0);
    }
    let index = input.job_classes.len();
    let variant = widest.of_class(widest.class, pool_options);
    input.job_classes.push(JobClass {
        original: index,
        asked_as: job_class,
        preemptible: widest.preemptible,
        ..variant
    });
    index
}

/// The list price of a card-hour of work at speed 1 in each pool that `job_class` can use, cheapest first.
///
/// A tenant with a `response` table compares cards, so it sets every pool against the market's best price for its work.
/// Any other sets each pool against the market's price for that card.
fn work_prices(
    input: &SimInput,
    scenario: &Scenario,
    entry: TenantEntry<'_>,
    job_class: &JobClass,
) -> Result<PoolChoices> {
    let options = &job_class.pool_options;
    let Some(in_first_pool) = options.iter().min_by_key(|option| option.pool) else {
        return Ok(PoolChoices::default());
    };
    let billed_cards = |option: &PoolOption| cards(input.slice_profile(&input.accounts[option.account]).billed());
    let cards_of_work = match job_class.need {
        Some(_) => cards(input.accounts[in_first_pool.account].fit.needed()),
        None => billed_cards(in_first_pool),
    };
    let per_work = |per_slice: f64, option: &PoolOption| per_slice / option.speed / cards_of_work;
    let list = |option: &PoolOption| Some(per_work(input.list_price(scenario, option)?, option));
    let market = |option: &PoolOption| {
        let per_card = scenario.file.pools[option.pool].market_price_per_card_hour?;
        Some(per_work(per_card.0 * billed_cards(option), option))
    };
    let response = entry.shared().response.as_ref();
    let Some(dearest) = options.iter().filter_map(list).reduce(f64::max).or((entry.elasticity() == 0.0).then_some(1.0))
    else {
        let error = entry.key().and("response").fault("elasticity", "there is no price for demand to respond to");
        return Err(error.help("give its pool a `price_per_card_hour`"));
    };
    let reference = response.and_then(|response| response.reference_price_per_card_hour);
    let reference =
        reference.filter(|_| entry.elasticity() > 0.0).map_or(dearest.max(f64::MIN_POSITIVE), |price| price.0);
    let best_market = options.iter().filter_map(market).reduce(f64::min);
    let price = |option: &PoolOption| {
        let market = if response.is_some() { best_market } else { market(option) };
        let over_market = list(option).map_or(0.0, |list| input.market.over_market(list, market));
        let over_reference = if response.is_some() { list(option).unwrap_or(dearest) / reference } else { over_market };
        // Rounding lets prices that differ only in scale share their replications.
        (option.pool, RelativePrice { over_reference: (over_reference * 1e12).round() / 1e12, over_market })
    };
    let expected = input.expected_opening_prices();
    let mut options: Vec<&PoolOption> = options.iter().collect();
    options.sort_ascending(|option| price(option).1.over_reference * expected.of(option.pool).list);
    let market_or_list =
        |option: &&PoolOption| market(option).or(list(option)).unwrap_or(dearest).max(f64::MIN_POSITIVE);
    let best = options.iter().map(market_or_list).fold(f64::INFINITY, f64::min);
    let compared = options.iter().filter(|_| response.is_some() && input.market.differs_by_pool());
    Ok(PoolChoices {
        market_prices: compared.map(|option| market_or_list(option) / best).collect(),
        prices: options.into_iter().map(price).collect(),
        ..PoolChoices::default()
    })
}

/// By caller: the list price of its mean request.
fn token_prices(
    input: &SimInput,
    scenario: &Scenario,
    written: &ServiceTenant,
    service: &Service,
) -> Vec<RelativePrice> {
    let Some(list) = scenario.file.token_price(written) else { return Vec::new() };
    let reference = written.response.as_ref().and_then(|response| response.reference_price);
    let each = service.callers().iter().map(|caller| {
        let of_request = |price: TokenPrice| {
            let per_million = price.with_tiers_of(list).per_million(caller.tier);
            let tokens = caller.mean.prompt.by_kind();
            Some(per_million.iter().zip(tokens).map(|(price, count)| price * count).sum::<f64>())
                .filter(|&sum| sum > 0.0)
        };
        let paid = of_request(list).unwrap_or(0.0);
        RelativePrice {
            over_reference: reference.and_then(of_request).map_or(1.0, |reference| paid / reference),
            over_market: input.market.over_market(paid, written.market_price.and_then(of_request)),
        }
    });
    each.collect()
}

impl SimInput {
    /// The tenant's shopping, if prices change its volume.
    pub(crate) fn price_answer_of(&self, tenant: usize) -> Option<&Shopping> {
        self.tenants[tenant].terms.shopping.as_ref().filter(|shopping| shopping.answers_price)
    }

    /// The prices that the trends give as this window opens.
    pub(super) fn expected_opening_prices(&self) -> MonthPrices {
        self.market.expected((self.elapsed / MONTH) as usize)
    }

    pub(crate) fn can_prices_move_volume(&self) -> bool {
        self.market.can_leave_market() || self.market.differs_by_pool()
    }

    /// What a tenant's answer to these prices multiplies its demand by, on average.
    pub(crate) fn mean_volume(&self, tenant: usize, prices: &MonthPrices) -> f64 {
        self.mean_over_work(tenant, prices, &DemandCurve::volume)
    }

    /// The share of a tenant's demand that competitors take as the window opens.
    pub(crate) fn share_lost_to_competitors(&self, tenant: usize) -> f64 {
        1.0 - self
            .mean_over_work(tenant, &OPENING_PRICES, &|curve, price| curve.competition.share_kept(price.over_market))
    }

    /// Each part of the work goes by its cheapest pool. It is 1 for a tenant that does not answer prices.
    fn mean_over_work(
        &self,
        tenant: usize,
        prices: &MonthPrices,
        value: &dyn Fn(DemandCurve, RelativePrice) -> f64,
    ) -> f64 {
        let Some(shopping) = self.price_answer_of(tenant).filter(|shopping| !shopping.mix.is_empty()) else {
            return 1.0;
        };
        let list_price = |kind: usize| match shopping.by_caller.get(kind) {
            Some(price) => Some(price.times(prices.general.price_gap())),
            None => {
                let each = shopping.by_class[kind].prices_at(self, prices, self.horizon - 1).into_iter();
                each.map(|(_, price)| price).min_by(|a, b| a.over_reference.total_cmp(&b.over_reference))
            }
        };
        let of_kind = |parts: &[PartOfWork]| {
            let list = list_price(parts[0].kind)?;
            Some(parts.iter().map(|part| part.share * value(shopping.curve, list.times(part.rate))).sum::<f64>())
        };
        shopping.mix.chunk_by(|a, b| a.kind == b.kind).filter_map(of_kind).sum()
    }

    /// The highest volume that any of a tenant's jobs can have, while the price gap is no lower than this.
    pub(crate) fn max_volume(&self, tenant: usize, least_price_gap: f64) -> f64 {
        let Some(shopping) = self.price_answer_of(tenant) else { return 1.0 };
        let least = |values: &mut dyn Iterator<Item = f64>| values.fold(f64::INFINITY, f64::min);
        let customers = self.customers_of(tenant);
        let on_demand = least(&mut shopping.rates.iter().copied())
            * least(&mut customers.iter().map(|customer| customer.price_factor));
        let spot = least(&mut self.tenants[tenant].terms.spot.iter().flat_map(|spot| spot.rates.iter().copied()));
        let prices = shopping.by_class.iter().flat_map(|choices| &choices.prices);
        let volumes =
            prices.map(|(_, price)| shopping.curve.volume(price.times(on_demand.min(spot) * least_price_gap)));
        // A few jobs are drawn even where none would be bought, so that the volume can be measured.
        volumes.chain(customers.iter().map(|customer| customer.committed_volume)).fold(0.01, f64::max)
    }

    /// Sets the volume that each tenant is expected to have, which the limits, the warm-up and placement go by. It needs
    /// each job class's `mean_held`. Says whether any tenant answers prices.
    pub(super) fn expect_volumes(&mut self) -> bool {
        let answering: Vec<usize> =
            (0..self.tenants.len()).filter(|&tenant| self.price_answer_of(tenant).is_some()).collect();
        for &tenant in &answering {
            let mix = self.price_mix(tenant);
            let committed: f64 =
                self.customers_of(tenant).iter().map(|customer| customer.share * customer.committed_volume).sum();
            let Some(shopping) = &mut self.tenants[tenant].terms.shopping else { continue };
            shopping.mix = mix;
            let volume = self.mean_volume(tenant, &self.expected_opening_prices());
            self.tenants[tenant].pattern.expected_volume = volume.max(committed).max(1e-9);
        }
        !answering.is_empty()
    }

    /// It takes each job to pay the rate at its arrival, and none to be put off or evicted.
    fn price_mix(&self, tenant: usize) -> Vec<PartOfWork> {
        let own = &self.tenants[tenant];
        let Some(shopping) = &own.terms.shopping else { return Vec::new() };
        let mut by_band = vec![0.0; shopping.rates.len()];
        for (hour, factor) in (0..).zip(&own.pattern.week) {
            by_band[self.tariffs[own.terms.tariff].week.at(hour * HOUR + HOUR / 2).0] += factor;
        }
        let price_factor: f64 =
            self.customers_of(tenant).iter().map(|customer| customer.share * customer.price_factor).sum();
        let (spot_share, spot_rate) = own
            .terms
            .spot
            .as_ref()
            .map_or((0.0, 1.0), |spot| (spot.share, self.tariffs[spot.tariff].week.mean_rate(&spot.rates)));
        let of_callers = own.service().into_iter().flat_map(Service::callers).take(shopping.by_caller.len());
        let of_callers = of_callers.map(|caller| caller.requests_per_s() * caller.mean.work_s);
        let of_classes = self.originals_of(tenant).take(shopping.by_class.len()).map(|job_class| {
            job_class.pool_options.first().map_or(0.0, |option| job_class.mean_held * cards(option.gang.billed()))
        });
        let mut mix = Vec::new();
        for (kind, work) in of_callers.chain(of_classes).enumerate() {
            for (time, rate) in by_band.iter().zip(&shopping.rates) {
                let on_demand = rate * price_factor;
                mix.push(PartOfWork { share: work * time * (1.0 - spot_share), kind, rate: on_demand });
                mix.push(PartOfWork { share: work * time * spot_share, kind, rate: on_demand.min(spot_rate) });
            }
        }
        mix.retain(|part| part.share > 0.0);
        let all: f64 = mix.iter().map(|part| part.share).sum();
        mix.into_iter().map(|part| PartOfWork { share: part.share / all, ..part }).collect()
    }
}
