//! The figures of a service that counts tokens.

use indexmap::IndexMap;
use serde::Serialize;

use super::rows::{Bounds, Rows};
use crate::analysis::Estimate;
use crate::engine::sim::{CallerUse, Ledger, TrafficUse};
use crate::finance::{Books, FinanceModel, TokenCosts};
use crate::scenario::Scenario;
use crate::scenario::compiled::{Served, Service, SimInput, Work};
use crate::scenario::served::Tier;
use crate::scenario::serving::Limit;

/// What a service's tokens cost, and how its callers fared.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TokenFigures<T = Option<Estimate>> {
    /// What a million must cost, if its requests have any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub break_even: Option<TokenBreakEven<T>>,
    /// All its callers together. In JSON its keys stand beside the others.
    #[serde(flatten)]
    pub all: CallerFigures<T>,
    /// The work of served requests, over what its ready replicas could have done at their largest batch.
    pub busy_share: T,
    /// The same, for requests whose caller had given up.
    pub wasted_share: T,
    /// By name. The service's own is `load`, or `trace`.
    pub callers: IndexMap<String, CallerFigures<T>>,
    /// For a model: by the pools that can hold it.
    pub replicas: IndexMap<String, ReplicaFit>,
}

/// Prices at which a service would cover its share of the fleet's cost, if demand stayed as it is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TokenBreakEven<T = Option<Estimate>> {
    /// Cost over input, cached and output tokens together.
    pub per_million_tokens: T,
    /// Cost over output tokens alone, as though input were free.
    pub per_million_output: T,
    /// Where it has a `price`: the list that covers cost after tiers, discounts and credits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<TokenPrices<T>>,
    /// They add up to `per_million_tokens`.
    pub parts: TokenParts<T>,
}

/// A list of prices, in the proportions of the service's own.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TokenPrices<T = Option<Estimate>> {
    /// The factor on its prices.
    pub scale: T,
    /// That, after the subsidy and with the target margin.
    pub asking_scale: T,
    /// For input that is not cached.
    pub input_per_million: T,
    /// For cached input.
    pub cached_per_million: T,
    /// For output.
    pub output_per_million: T,
}

/// The break-even, split by what its cost paid for. The parts allocate cost; they are not savings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TokenParts<T = Option<Estimate>> {
    /// What it would be if every card owned served at its largest batch.
    pub base: T,
    /// For spare nodes.
    pub spare: T,
    /// For failed nodes.
    pub down: T,
    /// For capacity that was free in the wrong shape.
    pub stranded: T,
    /// For the rest of what was free.
    pub idle: T,
    /// For replicas that were starting up.
    pub starting: T,
    /// For what ready replicas could have served and did not.
    pub headroom: T,
    /// For answers that came after their caller had given up.
    pub wasted: T,
}

/// The requests that ended in the window.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CallerFigures<T = Option<Estimate>> {
    /// Each counts once, however often it was tried.
    pub requests: T,
    /// The share that were answered in time, at any attempt.
    pub served_share: T,
    /// 1 where nobody retries.
    pub attempts_per_request: T,
    /// The mean time that an attempt spent in the queue.
    pub mean_wait_s: T,
    /// For a model: the mean time from one output token to the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_per_token_s: Option<T>,
    /// Served, cached ones included.
    pub input_tokens: T,
    /// The cached part of those.
    pub cached_tokens: T,
    /// Served.
    pub output_tokens: T,
    /// Its part of the service's cost, by the work that it was served.
    pub cost: T,
    /// Where tokens have a price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revenue: Option<T>,
    /// For agents: the conversations that began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversations: Option<T>,
    /// For agents: the share of those that a failed request ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broken_share: Option<T>,
}

/// What one replica delivers in a pool, at the callers' mean mix.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReplicaFit {
    /// `measured`, or `estimated` where its timing was carried over from other hardware or another precision.
    pub status: String,
    /// That of its weights.
    pub quantization: String,
    /// What they take.
    pub weights_gb: f64,
    /// Room in its KV cache.
    pub kv_tokens: f64,
    /// The largest batch, for the caller that brings most work.
    pub batch: f64,
    /// What sets it: `kv_cache`, `max_time_per_token` or `max_batch`.
    pub batch_limit: &'static str,
    /// At that batch.
    pub time_per_token_s: f64,
    /// At full load.
    pub requests_per_s: f64,
    /// Likewise.
    pub output_tokens_per_s: f64,
}

type Row<'a> = (&'a Ledger, &'a Books);

/// Nothing, unless the tenant is a service that counts tokens.
pub(super) fn measure<T>(
    scenario: &Scenario,
    sim_input: &SimInput,
    finance: &FinanceModel<'_>,
    tenant: usize,
    rows: &Rows<'_, Row<'_>, T>,
) -> Option<TokenFigures<T>> {
    let Work::Service(service @ Service { traffic: Some(_), .. }) = &sim_input.tenants[tenant].work else {
        return None;
    };
    let price = scenario.file.inference[&sim_input.tenants[tenant].name].price;
    let traffic = |ledger| traffic_of(ledger, tenant);
    let of = |only: Option<usize>| {
        let own = rows.map(|(ledger, _)| only.map_or_else(|| traffic(ledger).all(), |it| traffic(ledger).callers[it]));
        let requests = CallerUse::requests;
        let talks = only.is_some_and(|it| service.callers()[it].conversations.is_some());
        CallerFigures {
            requests: own.amount(requests),
            served_share: own.service_level(|it| it.served, requests),
            attempts_per_request: own.ratio(CallerUse::attempts, requests),
            mean_wait_s: own.ratio(|it| it.queued_s, |it| it.requests().max(it.arrived) + it.retries),
            time_per_token_s: service.served.first().map(|_| own.ratio(|it| it.generating_s, |it| it.tokens.output)),
            input_tokens: own.amount(|it| it.tokens.input),
            cached_tokens: own.amount(|it| it.tokens.cached),
            output_tokens: own.amount(|it| it.tokens.output),
            cost: rows.amount(|(ledger, books)| {
                let (used, cost) = (traffic(ledger), books.tenants[tenant].cost);
                only.map_or(cost, |it| cost * (used.callers[it].work_s / used.all().work_s.max(f64::MIN_POSITIVE)))
            }),
            revenue: price.map(|_| {
                rows.if_known(Bounds::Amount, |(ledger, books)| {
                    only.map_or(books.tenants[tenant].bill.revenue, |it| finance.paid_by(ledger, tenant, it))
                })
            }),
            conversations: talks.then(|| own.amount(|it| it.conversations)),
            broken_share: talks.then(|| own.share(|it| it.failed.min(it.conversations), |it| it.conversations)),
        }
    };
    let used = rows.map(|(ledger, _)| traffic(ledger));
    let has_tokens = service.callers().iter().any(|it| it.mean.prompt.input + it.mean.prompt.output > 0.0);
    let replica = |it: &Served| (sim_input.pools[it.pool].name.clone(), replica_fit(service, it));
    Some(TokenFigures {
        break_even: has_tokens.then(|| {
            let prices = price.map(|it| it.per_million(Tier::Standard));
            break_even(tenant, rows, prices, 1.0 - scenario.file.business.target_margin.0)
        }),
        all: of(None),
        busy_share: used.share(|it| it.all().work_s.min(it.ready_s), |it| it.ready_s),
        wasted_share: used.share(|it| it.wasted_s, |it| it.ready_s),
        callers: service.callers().iter().enumerate().map(|(index, it)| (it.name.clone(), of(Some(index)))).collect(),
        replicas: service.served.iter().map(replica).collect(),
    })
}

fn traffic_of(ledger: &Ledger, tenant: usize) -> &TrafficUse {
    ledger.tenants[tenant].traffic.as_ref().expect("a service with a queue meters it")
}

fn break_even<T>(
    tenant: usize,
    rows: &Rows<'_, Row<'_>, T>,
    prices: Option<[f64; 3]>,
    kept_share: f64,
) -> TokenBreakEven<T> {
    let served = |(ledger, _): Row<'_>| traffic_of(ledger, tenant).all().tokens.times(1e-6);
    let millions = |row: Row<'_>| served(row).input + served(row).output;
    let cost = |(_, books): Row<'_>| books.tenants[tenant].cost;
    let revenue = |(_, books): Row<'_>| books.tenants[tenant].bill.revenue.unwrap_or(0.0);
    let part = |of: fn(TokenCosts) -> f64| rows.ratio(|row| of(TokenCosts::of(row.0, row.1, tenant)), millions);
    let scaled = |times: f64| rows.ratio(|row| times * cost(row), revenue);
    let asked = |(_, books): Row<'_>| {
        books.fleet.unsubsidized_cost() / books.fleet.cost.total().max(f64::MIN_POSITIVE) / kept_share
    };
    TokenBreakEven {
        per_million_tokens: rows.ratio(cost, millions),
        per_million_output: rows.ratio(cost, |row| served(row).output),
        list: prices.map(|[input, cached, output]| TokenPrices {
            scale: scaled(1.0),
            asking_scale: rows.ratio(|row| cost(row) * asked(row), revenue),
            input_per_million: scaled(input),
            cached_per_million: scaled(cached),
            output_per_million: scaled(output),
        }),
        parts: TokenParts {
            base: part(|it| it.base),
            spare: part(|it| it.spare),
            down: part(|it| it.down),
            stranded: part(|it| it.stranded),
            idle: part(|it| it.idle),
            starting: part(|it| it.starting),
            headroom: part(|it| it.headroom),
            wasted: part(|it| it.wasted),
        },
    }
}

fn replica_fit(service: &Service, served: &Served) -> ReplicaFit {
    let work = |it: &&crate::scenario::compiled::CallerInput| it.requests_per_s() * it.mean.work_s;
    let heaviest = service.callers().iter().max_by(|a, b| work(a).total_cmp(&work(b)));
    let (replica, prompt) = (&served.replica, heaviest.map(|it| it.mean.prompt).unwrap_or_default());
    let (batch, limit) = replica.batch(prompt, served.caps);
    ReplicaFit {
        status: replica.status.to_string(),
        quantization: replica.quantization.to_string(),
        weights_gb: replica.weights_gb,
        kv_tokens: replica.kv_tokens,
        batch,
        batch_limit: match limit {
            Limit::KvCache => "kv_cache",
            Limit::Latency => "max_time_per_token",
            Limit::MaxBatch => "max_batch",
        },
        time_per_token_s: replica.coefficients.time_per_token_s(batch, prompt),
        requests_per_s: served.requests_per_s,
        output_tokens_per_s: served.output_per_s,
    }
}
