//! A service's callers: how often each asks, what for, and how patiently.

use serde::Serialize;

use super::{Served, Service};
use crate::error::Result;
use crate::import::{self, TrafficTrace};
use crate::scenario::compiled::Pattern;
use crate::scenario::compiled::pattern::week_of;
use crate::scenario::compiled::pool_options::Builder;
use crate::scenario::served::{self as written, Tier, Tokens};
use crate::scenario::serving::{Coefficients, Prompt};
use crate::scenario::{ServiceTenant, Shape};
use crate::units::{Micros, Quantity, SECOND, bisect, micros};

#[derive(Serialize)]
pub(crate) struct TokenTraffic {
    pub(crate) callers: Vec<CallerInput>,
    /// By tier.
    pub(crate) queue_timeouts_s: [f64; 3],
    /// The variance of a rate of requests over its mean, from what happens between two events.
    pub(crate) burst_variance: f64,
    pub(crate) burst_memory_s: f64,
    /// For the time per token, if there is a model.
    pub(crate) coefficients: Option<Coefficients>,
}

#[derive(Serialize)]
pub(crate) struct CallerInput {
    pub(crate) name: String,
    pub(crate) tier: Tier,
    pub(crate) mean: Offer,
    /// For a model: the largest batch of such requests.
    pub(crate) batch: f64,
    /// By hour of the week: its factor over that of the service's pattern.
    pub(crate) week: Vec<f64>,
    pub(crate) conversations: Option<Conversations>,
    /// How long an attempt lasts in the queue, and whether it is the caller that ends it.
    pub(crate) patience_s: f64,
    pub(crate) abandons: bool,
    /// The mean pause before each retry.
    pub(crate) pauses_s: Vec<f64>,
    pub(crate) retry_budget: f64,
}

/// What a caller asks for at one time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Offer {
    /// Requests or, for agents, new conversations.
    pub(crate) per_s: f64,
    pub(crate) prompt: Prompt,
    /// The time that one request takes of a replica at its largest batch.
    pub(crate) work_s: f64,
}

#[derive(Serialize)]
pub(crate) struct Conversations {
    pub(crate) steps: f64,
    /// From the start of one answer to the next request.
    pub(crate) cycle_s: f64,
    /// The variance of a count of them over its mean. It allows for their ends, which the flow does not draw.
    pub(crate) dispersion: f64,
}

impl Conversations {
    pub(crate) const DRAWN_EVERY: Micros = 300 * SECOND;

    pub(crate) fn length_s(&self) -> f64 {
        self.steps * self.cycle_s
    }
}

impl CallerInput {
    /// On average, if none fails.
    pub(crate) fn requests_per_s(&self) -> f64 {
        self.mean.per_s * self.conversations.as_ref().map_or(1.0, |conversations| conversations.steps)
    }

    /// Whether what it asks for depends on how it is served.
    pub(crate) fn reacts(&self) -> bool {
        self.conversations.is_some() || !self.pauses_s.is_empty()
    }
}

impl TokenTraffic {
    pub(super) fn settling_time(&self) -> Micros {
        let each = self.callers.iter().map(|caller| {
            3.0 * self.queue_timeouts_s[caller.tier as usize]
                + caller.conversations.as_ref().map_or(0.0, |conversations| 2.0 * conversations.length_s())
        });
        micros(each.fold(0.0, f64::max))
    }

    /// Fills in what depends on the replica.
    pub(super) fn run_on(&mut self, served: Option<&Served>, replica_per_s: f64, utilization: f64) {
        self.coefficients = served.map(|served| served.replica.coefficients);
        for caller in &mut self.callers {
            let prompt = caller.mean.prompt;
            caller.batch = served.map_or(0.0, |served| served.replica.batch(prompt, served.caps).0);
            caller.mean.work_s = served.map_or(1.0 / replica_per_s, |served| served.work_s(prompt, prompt));
            if let Some((conversations, coefficients)) = caller.conversations.as_mut().zip(self.coefficients) {
                conversations.cycle_s +=
                    prompt.output * coefficients.time_per_token_at(utilization / caller.mean.work_s, prompt);
            }
        }
    }
}

impl Service {
    /// Sets its load and the week of `pattern` to what its callers come to together.
    pub(super) fn blend(&mut self, pattern: &mut Pattern) {
        let busy = |hour: usize, is_batch: bool| -> f64 {
            let callers = self.callers().iter().filter(|caller| (caller.tier == Tier::Batch) == is_batch);
            callers.map(|caller| caller.requests_per_s() * caller.mean.work_s * caller.week[hour]).sum()
        };
        let loads: Vec<f64> = (0..168).map(|hour| self.sizing_load(busy(hour, false), busy(hour, true))).collect();
        self.load_per_s = loads.iter().sum::<f64>() / 168.0;
        pattern.week = loads.iter().map(|load| load / self.load_per_s.max(f64::MIN_POSITIVE)).collect();
        for caller in self.traffic.iter_mut().flat_map(|traffic| &mut traffic.callers) {
            for (own, &all) in caller.week.iter_mut().zip(&pattern.week) {
                *own = if all > 0.0 { *own / all } else { 0.0 };
            }
        }
    }
}

pub(super) fn prompt_of(tokens: Option<Tokens>) -> Prompt {
    tokens.map_or_else(Prompt::default, |tokens| Prompt {
        input: tokens.input.0,
        cached: tokens.cached.0,
        output: tokens.output.0,
    })
}

impl Builder<'_> {
    pub(super) fn traffic(&self, tenant: &ServiceTenant, trace: Option<&TrafficTrace>) -> Result<TokenTraffic> {
        let plain = |name: &str, per_s: f64, prompt: Prompt, tier: Tier, shape: &Shape| CallerInput {
            name: name.to_owned(),
            tier,
            mean: Offer { per_s, prompt, work_s: 0.0 },
            batch: 0.0,
            week: week_of(shape, self.scenario.start),
            conversations: None,
            patience_s: tenant.timeout_of(tier).value(),
            abandons: false,
            pauses_s: Vec::new(),
            retry_budget: f64::MAX,
        };
        let own = match trace {
            Some(trace) => Some(("trace", 1.0, self.recorded_prompt(tenant, trace)?)),
            None => tenant.load.map(|load| ("load", load.per_second(), prompt_of(tenant.tokens))),
        };
        let own = own.map(|(name, per_s, prompt)| plain(name, per_s, prompt, Tier::Standard, &tenant.shape));
        let others = tenant.callers.iter().map(|(name, caller)| {
            let per_s = caller.load.or(caller.arrivals).map_or(0.0, |rate| rate.per_second());
            let prompt = prompt_of(caller.tokens.or(tenant.tokens));
            let shape = caller.shape.as_ref().unwrap_or(&tenant.shape);
            with_habits(plain(name, per_s, prompt, caller.tier, shape), caller, tenant)
        });
        // A table of requests is followed second by second, and so brings its own bursts.
        let is_recorded = trace.is_some_and(|trace| matches!(trace.rows, import::Traffic::Requests(_)));
        let usual = (f64::from(!is_recorded), 1.0);
        let (ratio, memory_s) = tenant.bursts.map_or(usual, |bursts| (bursts.variance_ratio.0, bursts.memory.value()));
        let spans = 60.0 / memory_s;
        Ok(TokenTraffic {
            callers: own.into_iter().chain(others).collect(),
            queue_timeouts_s: [Tier::Priority, Tier::Standard, Tier::Batch].map(|tier| tenant.timeout_of(tier).value()),
            burst_variance: ratio * spans / (2.0 * memory_s * (spans + libm::expm1(-spans))),
            burst_memory_s: memory_s,
            coefficients: None,
        })
    }
}

fn with_habits(mut caller: CallerInput, habits: &written::Caller, tenant: &ServiceTenant) -> CallerInput {
    if let Some(timeout_s) = habits.timeout.map(Quantity::value).filter(|&timeout_s| timeout_s < caller.patience_s) {
        (caller.patience_s, caller.abandons) = (timeout_s, true);
    }
    caller.pauses_s =
        (0..habits.retries).map(|retry| libm::ldexp(habits.backoff.value() * 0.875, retry as i32)).collect();
    caller.retry_budget = habits.retry_budget.map_or(f64::MAX, |budget| budget.0);
    if let Some((steps, tool_time)) = habits.steps.zip(habits.tool_time.as_ref()) {
        let counts = habits.fan_out.as_ref().map_or(vec![(1.0, 1.0)], |fan_out| fan_out.distribution.whole_numbers());
        let moment = |power: i32| counts.iter().map(|(count, share)| count.powi(power) * share).sum::<f64>();
        caller.mean.per_s *= moment(1);
        let tool_s = &tool_time.distribution;
        if let Some(lifetime) = tenant.cache_lifetime {
            caller.mean.prompt.cached *= bisect((0.0, 1.0), 40, |share| tool_s.quantile(share) <= lifetime.value()).0;
        }
        let dispersion = moment(2) / moment(1) + 1.0;
        caller.conversations = Some(Conversations { steps: steps.0, cycle_s: tool_s.mean(), dispersion });
    }
    caller
}
