//! The figures of a service that counts tokens.

use super::metric::figures;
use indexmap::IndexMap;

use super::measure::TenantRow;
use super::rows::{Bounds, Replications};
use super::service_levels::first_token;
use crate::engine::sim::{CallerUse, TrafficUse};
use crate::finance::{FinanceModel, TokenCosts};
use crate::scenario::Scenario;
use crate::scenario::compiled::{Served, Service, SimInput, Work};
use crate::scenario::served::Tier;
use crate::scenario::serving::Limit;

figures! {
    /// What a service's tokens cost, and how its callers fared.
    pub struct TokenFigures<T> {
        /// What a million tokens must cost to cover the service's share of the fleet's cost.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub break_even: Option<TokenBreakEven<T>> = Group(TokenBreakEven::FIELDS),
        /// These are for all callers together. In JSON its keys stand beside the others.
        #[serde(flatten)]
        pub all: CallerFigures<T> = Flattened(CallerFigures::FIELDS),
        /// With a `model`: the median time from a served request's arrival to its first token. The batch tier counts
        /// only if it is the only tier.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub p50_time_to_first_token_s: Option<T> = Figure(Seconds, "Median time to first token"),
        /// With a `model`: the time within which 99% of served requests had their first token.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub p99_time_to_first_token_s: Option<T> = Figure(Seconds, "99th-percentile time to first token"),
        /// The work of served requests, as a share of what the ready replicas could have done.
        pub busy_share: T = Figure(Share, "Replicas' time well used"),
        /// The share of that capacity that went on requests whose callers had given up.
        pub wasted_share: T = Figure(Share, "Replicas' time on late answers"),
        /// Each caller's figures, by name. The service's own traffic is named `load` or `trace`.
        pub callers: IndexMap<String, CallerFigures<T>> = ByName(CallerFigures::FIELDS),
        /// With a `model`: what one replica delivers in each pool that can hold it.
        pub replicas: IndexMap<String, ReplicaFit> = ByName(ReplicaFit::FIELDS),
    }

    /// Prices at which a service would cover its share of the fleet's cost, if demand stayed as it is.
    pub struct TokenBreakEven<T> {
        /// The cost of a million tokens, counting input and output together.
        pub per_million_tokens: T = Figure(Money, "Break-even per million tokens"),
        /// The cost of a million output tokens, if input were free.
        pub per_million_output: T = Figure(Money, "Break-even per million output tokens"),
        /// With a `price`: the list prices that cover the cost after tiers, discounts and credits.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub list: Option<TokenPrices<T>> = Group(TokenPrices::FIELDS),
        /// The parts that add up to `per_million_tokens`.
        pub parts: TokenParts<T> = Group(TokenParts::FIELDS),
    }

    /// A list of prices, in the proportions of the service's own.
    pub struct TokenPrices<T> {
        /// Those prices, as a multiple of the service's own.
        pub scale: T = Figure(Factor, "Factor on token prices that covers cost"),
        /// `scale`, after the subsidy and with the target margin.
        pub asking_scale: T = Figure(Factor, "Factor on token prices to ask"),
        /// The price of input that is not cached.
        pub input_per_million: T = Figure(Money, "Input price that covers cost"),
        /// The price of cached input.
        pub cached_per_million: T = Figure(Money, "Cached price that covers cost"),
        /// The price of output.
        pub output_per_million: T = Figure(Money, "Output price that covers cost"),
    }

    /// The break-even, split by what its cost paid for. The parts allocate cost; they are not savings.
    pub struct TokenParts<T> {
        /// The cost if every card owned always served a full batch.
        pub base: T = Figure(Money, "Cost per million tokens if fully used"),
        /// The part that pays for spare nodes.
        pub spare: T = Figure(Money, "Tokens' part for spares"),
        /// The part that pays for nodes that are down.
        pub down: T = Figure(Money, "Tokens' part for downtime"),
        /// The part that pays for stranded capacity.
        pub stranded: T = Figure(Money, "Tokens' part for stranded cards"),
        /// The part that pays for idle capacity.
        pub idle: T = Figure(Money, "Tokens' part for idle cards"),
        /// The part that pays for cold starts.
        pub starting: T = Figure(Money, "Tokens' part for cold starts"),
        /// The part that pays for ready replicas' unused capacity.
        pub headroom: T = Figure(Money, "Tokens' part for headroom"),
        /// The part that pays for answers that came after the caller had given up.
        pub wasted: T = Figure(Money, "Tokens' part for late answers"),
    }

    /// The requests that ended in the window.
    pub struct CallerFigures<T> {
        /// The requests that ended in the window. A retried request counts once.
        pub requests: T = Figure(Number, "Requests"),
        /// The share of requests that were answered in time, at any attempt.
        pub served_share: T = Figure(Share, "Requests served"),
        /// The mean attempts for each request. It is 1 if nobody retries.
        pub attempts_per_request: T = Figure(Number, "Attempts per request"),
        /// The mean time that an attempt spent in the queue.
        pub mean_wait_s: T = Figure(Seconds, "Mean wait"),
        /// With a `model`: the mean time from one output token to the next.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub time_per_token_s: Option<T> = Figure(Seconds, "Time per token"),
        /// The input tokens served, cached ones included.
        pub input_tokens: T = Figure(Number, "Input tokens"),
        /// The cached part of `input_tokens`.
        pub cached_tokens: T = Figure(Number, "Cached tokens"),
        /// The output tokens served.
        pub output_tokens: T = Figure(Number, "Output tokens"),
        /// These requests' share of the service's cost, by the work that they took.
        pub cost: T = Figure(Money, "Share of cost"),
        /// What these requests paid, if tokens have a price.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub revenue: Option<T> = Figure(Money, "Revenue"),
        /// For agents: the conversations that began.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub conversations: Option<T> = Figure(Number, "Conversations"),
        /// For agents: the share of conversations that a failed request ended.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub broken_share: Option<T> = Figure(Share, "Conversations broken off"),
    }

    /// What one replica delivers in a pool, at the callers' mean mix.
    pub struct ReplicaFit {
        /// `measured`, or `estimated` if the model has no timing on this hardware at this precision.
        pub status: String = NotAFigure,
        /// The precision of the weights.
        pub quantization: String = NotAFigure,
        /// The precision of the KV cache.
        pub kv_cache: String = NotAFigure,
        /// The memory that the weights take.
        pub weights_gb: f64 = Figure(Number, "GB of weights"),
        /// The tokens that the KV cache has room for.
        pub kv_tokens: f64 = Figure(Number, "Tokens in the KV cache"),
        /// The largest batch, for the caller that brings the most work.
        pub batch: f64 = Figure(Number, "Largest batch"),
        /// What limits the batch: `kv_cache`, `max_time_per_token` or `max_batch`.
        pub batch_limit: &'static str = NotAFigure,
        /// The time from one output token to the next, at the largest batch.
        pub time_per_token_s: f64 = Figure(Seconds, "Time per token"),
        /// The requests served a second, at full load.
        pub requests_per_s: f64 = Figure(Number, "Requests a second at full load"),
        /// The output tokens served a second, at full load.
        pub output_tokens_per_s: f64 = Figure(Number, "Output tokens a second at full load"),
    }
}

/// Nothing, unless the tenant is a service that counts tokens.
pub(super) fn measure<T>(
    scenario: &Scenario,
    sim_input: &SimInput,
    finance: &FinanceModel<'_>,
    tenant: usize,
    rows: &Replications<'_, &TenantRow<'_>, T>,
) -> Option<TokenFigures<T>> {
    let Work::Service(service @ Service { traffic: Some(_), .. }) = &sim_input.tenants[tenant].work else {
        return None;
    };
    let price = scenario.file.token_price(&scenario.file.inference[&sim_input.tenants[tenant].name]);
    let of = |only: Option<usize>| {
        let own = rows.map(|row| only.map_or_else(|| traffic(row).all(), |caller| traffic(row).callers[caller]));
        let requests = CallerUse::requests;
        let talks = only.is_some_and(|caller| service.callers()[caller].conversations.is_some());
        CallerFigures {
            requests: own.amount(requests),
            served_share: own.service_level(|used| used.served, requests),
            attempts_per_request: own.ratio(CallerUse::attempts, requests),
            mean_wait_s: own.ratio(|used| used.queued_s, |used| used.requests().max(used.arrived) + used.retries),
            time_per_token_s: service
                .served
                .first()
                .map(|_| own.ratio(|used| used.generating_s, |used| used.tokens.output)),
            input_tokens: own.amount(|used| used.tokens.input),
            cached_tokens: own.amount(|used| used.tokens.cached),
            output_tokens: own.amount(|used| used.tokens.output),
            cost: rows.amount(|row| {
                let used = traffic(row);
                let cost = row.books.cost;
                only.map_or(cost, |caller| {
                    cost * (used.callers[caller].work_s / used.all().work_s.max(f64::MIN_POSITIVE))
                })
            }),
            revenue: price.map(|_| {
                rows.if_known(Bounds::Amount, |row| {
                    only.map_or(row.books.bill.revenue, |caller| finance.paid_by(row.ledger, tenant, caller))
                })
            }),
            conversations: talks.then(|| own.amount(|used| used.conversations)),
            broken_share: talks
                .then(|| own.share(|used| used.failed.min(used.conversations), |used| used.conversations)),
        }
    };
    let used = rows.map(traffic);
    let has_tokens = service.callers().iter().any(|caller| caller.mean.prompt.input + caller.mean.prompt.output > 0.0);
    let replica = |served: &Served| (sim_input.pools[served.pool].name.clone(), replica_fit(service, served));
    let [p50_time_to_first_token_s, p99_time_to_first_token_s] =
        first_token(&rows.map(|row| &row.used)).map(|time| service.served.first().map(|_| time));
    Some(TokenFigures {
        break_even: has_tokens.then(|| {
            let prices = price.map(|price| price.per_million(Tier::Standard));
            break_even(finance, rows, prices, 1.0 - scenario.file.business.target_margin.0)
        }),
        all: of(None),
        p50_time_to_first_token_s,
        p99_time_to_first_token_s,
        busy_share: used.share(|traffic| traffic.all().work_s.min(traffic.ready_s), |traffic| traffic.ready_s),
        wasted_share: used.share(|traffic| traffic.wasted_s, |traffic| traffic.ready_s),
        callers: service
            .callers()
            .iter()
            .enumerate()
            .map(|(index, caller)| (caller.name.clone(), of(Some(index))))
            .collect(),
        replicas: service.served.iter().map(replica).collect(),
    })
}

fn traffic<'a>(row: &'a TenantRow<'_>) -> &'a TrafficUse {
    row.used.traffic.as_ref().expect("a service with a queue meters it")
}

fn break_even<T>(
    finance: &FinanceModel<'_>,
    rows: &Replications<'_, &TenantRow<'_>, T>,
    prices: Option<[f64; 3]>,
    kept_share: f64,
) -> TokenBreakEven<T> {
    let served = |row: &TenantRow<'_>| traffic(row).all().tokens.times(1e-6);
    let millions = |row: &TenantRow<'_>| served(row).input + served(row).output;
    let cost = |row: &TenantRow<'_>| row.books.cost;
    let revenue = |row: &TenantRow<'_>| row.books.bill.revenue.unwrap_or(0.0);
    let part = |of: fn(TokenCosts) -> f64| rows.ratio(|row| of(TokenCosts::of(&row.used, &row.books)), millions);
    let scaled = |times: f64| rows.ratio(|row| times * cost(row), revenue);
    let asked = |row: &TenantRow<'_>| {
        let fleet = finance.books(row.ledger).fleet;
        fleet.unsubsidized_cost() / fleet.cost.total().max(f64::MIN_POSITIVE) / kept_share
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
            base: part(|costs| costs.base),
            spare: part(|costs| costs.spare),
            down: part(|costs| costs.down),
            stranded: part(|costs| costs.stranded),
            idle: part(|costs| costs.idle),
            starting: part(|costs| costs.starting),
            headroom: part(|costs| costs.headroom),
            wasted: part(|costs| costs.wasted),
        },
    }
}

fn replica_fit(service: &Service, served: &Served) -> ReplicaFit {
    let work = |caller: &&crate::scenario::compiled::CallerInput| caller.requests_per_s() * caller.mean.work_s;
    let heaviest = service.callers().iter().max_by(|a, b| work(a).total_cmp(&work(b)));
    let replica = &served.replica;
    let prompt = heaviest.map(|caller| caller.mean.prompt).unwrap_or_default();
    let (batch, limit) = replica.batch(prompt, served.caps);
    ReplicaFit {
        status: replica.status.to_string(),
        quantization: replica.quantization.to_string(),
        kv_cache: replica.kv_cache.to_string(),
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
