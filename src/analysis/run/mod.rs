//! One scenario's replications, and the result that is made of them.

pub(crate) mod chart_data;
pub(super) mod futures;
pub(super) mod growing_queue;
pub(crate) mod later_service;
pub(super) mod outline;
pub(super) mod paths;
pub(super) mod range_sources;
pub(crate) mod targets;

use std::cell::RefCell;

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use crate::analysis::WarningKind;
use crate::analysis::estimate::Sample;
use crate::analysis::figures::{
    CashFlowRow, CustomerFigures, DiscountEffect, Figures, MonthFigures, PeriodStatement, PriceResponse, SliceFit,
    fits, measure, nodes_down_p99,
};
use crate::analysis::run::futures::Futures;
use crate::analysis::run::growing_queue::has_growing_queue;
use crate::analysis::{Estimate, PriceToPublish, RangeSources, Warning, warnings};
use crate::engine::sim::Ledger;
use crate::error::{Key, Result};
use crate::finance::{Books, FinanceModel};
use crate::scenario::catalog::Status;
use crate::scenario::compiled::{Blocks, JobSource, Jobs, Service, SimInput, Work};
use crate::scenario::{FORMAT, Input, Origin, Override, Scenario, ScenarioFile};
use crate::text::listed;

/// The release that wrote a result.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a card-hour must cost in one scenario, and why. It serializes as `cardhour run --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RunResult {
    /// The version of the result format.
    pub format: u32,
    /// The release of cardhour.
    pub version: &'static str,
    /// Whether every target holds on average, and in the share of runs that `run.futures` asks for. It is `None` if
    /// there is no target.
    pub targets_met: Option<bool>,
    /// In JSON its keys stand at the top level.
    #[serde(flatten, serialize_with = "paths::via_json")]
    pub figures: Figures,
    /// The list prices to publish. Where demand responds to prices, it is given only beside `price_response`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price_to_publish: Option<PriceToPublish>,
    /// How profit moves with list prices, where demand responds to them. Only `run` gives this and the fields down to
    /// `customers`, but a study gives this one if it names `break_even.sustainable_scale` or
    /// `break_even.equilibrium_scale`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price_response: Option<PriceResponse>,
    /// What the discounts gained or lost, against the same runs with everything sold at list prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discount_effect: Option<DiscountEffect>,
    /// Why the break-even differs from run to run. It needs 20 runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range_sources: Option<RangeSources>,
    /// The profit and loss of each billing month in the window.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub months: Vec<MonthFigures>,
    /// The statements of each year of the planning period, if there is one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub years: Vec<PeriodStatement>,
    /// The same by month. Like the next, it is saved as a table and not in the JSON.
    #[serde(skip)]
    pub(crate) planned_months: Vec<PeriodStatement>,
    #[serde(skip)]
    pub(crate) cash_flows: Vec<CashFlowRow>,
    /// Each customer's use and bill, where there are tariffs or a tenant has several customers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub customers: Vec<CustomerFigures>,
    /// How work fits its profile in each pool, where it states a `need` or writes checkpoints.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fits: Vec<SliceFit>,
    /// The inputs on how customers and competitors behave, by dotted key. All are assumptions.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) assumed_behaviour: IndexMap<String, Value>,
    /// Which inputs were measured, fitted or assumed, and what became of each trace's rows.
    pub inputs: Vec<Input>,
    /// The most serious first.
    pub warnings: Vec<Warning>,
    /// With the warm-up and the number of replications as they were run.
    #[serde(serialize_with = "crate::analysis::run::paths::via_json")]
    pub(crate) scenario: ScenarioFile,
}

impl RunResult {
    /// The estimate at a dotted path of the JSON, such as `tenants.chat.availability`.
    pub fn figure(&self, path: &str) -> Option<Estimate> {
        paths::estimate_at(&json!(self.figures), path)
    }

    /// Whether the fleet gives the service asked of it, and could go on doing so.
    pub(crate) fn is_adequate(&self) -> bool {
        self.targets_met != Some(false) && self.warnings.iter().all(|warning| warning.kind != WarningKind::GrowingQueue)
    }
}

impl SimInput {
    /// What its runs rest on.
    pub(in crate::analysis) fn inputs(&self, scenario: &Scenario) -> Vec<Input> {
        let timings = self.tenants.iter().filter_map(|tenant| {
            let Work::Service(service) = &tenant.work else { return None };
            let is_measured = service.served.iter().all(|served| served.replica.status == Status::Measured);
            let key = Key::of(&["inference", &tenant.name, "model"]).to_string();
            let origin = if is_measured { Origin::Fitted } else { Origin::Assumed };
            (!service.served.is_empty()).then_some(Input { key, origin, trace: None })
        });
        [self.demand_inputs(scenario), timings.collect(), scenario.other_inputs(&(-self.warmup..self.horizon))].concat()
    }

    /// An input for each tenant, with the rows that no run plays set aside.
    pub(in crate::analysis) fn demand_inputs(&self, scenario: &Scenario) -> Vec<Input> {
        let mut inputs = scenario.demand_inputs();
        for (input, tenant) in inputs.iter_mut().zip(&self.tenants) {
            let Some(rows) = input.trace.take() else { continue };
            let span = |blocks: Option<&Blocks>| blocks.map_or(-self.warmup..self.horizon, Blocks::whole_span);
            let played = match &tenant.work {
                Work::Jobs(Jobs { source: JobSource::Trace(replay), .. }) => {
                    replay.rows(span(replay.blocks.as_ref())).len()
                }
                Work::Service(Service { record: Some(record), .. }) => record.rows_in(span(record.blocks.as_ref())),
                _ => unreachable!("a tenant with a trace plays it"),
            };
            let reason = rows
                .resample
                .as_ref()
                .map_or("the run".to_owned(), |pieces| format!("the whole {pieces} that are drawn"));
            let outside = rows.rows_used as usize - played;
            input.trace = Some(rows.less(outside, &format!("fell outside {reason}")));
        }
        inputs
    }
}

impl Warning {
    /// A grant for more nodes than a pool has is no error, since a search for the cheapest fleet tries smaller ones.
    pub(crate) fn of_funding(scenario: &Scenario) -> Vec<Self> {
        let pools = Some(scenario.overfunded_pools()).filter(|pools| !pools.is_empty());
        let message = |pools| {
            format!(
                "`grant_funded_nodes` is more than the nodes of {}, so none of their capital is counted.",
                listed(pools)
            )
        };
        pools.map(|pools| Self::new(WarningKind::GrantExceedsFleet, message(pools))).into_iter().collect()
    }
}

/// The winner of a search, run again on fresh seeds, since a winner is partly lucky.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Best {
    /// The changes to the scenario that give this result, as `--set` takes them. In JSON, an object by dotted key.
    #[serde(serialize_with = "Override::serialize_all")]
    pub set: Vec<Override>,
    /// Whether it met the requirements again on fresh seeds.
    pub confirmed: bool,
    /// The run on fresh seeds.
    pub result: RunResult,
}

/// A variant of `scenario` that shares no random numbers with it.
pub(in crate::analysis) fn on_fresh_seeds(scenario: &Scenario) -> Result<Scenario> {
    let seed = (scenario.file.run.seed as i64).wrapping_add(1_000_003) & i64::MAX;
    scenario.with(&[Override::new(Key::of(&["run", "seed"]), seed)])
}

/// A scenario with its replications.
#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) scenario: Scenario,
    pub(crate) sim_input: Arc<SimInput>,
    pub(crate) ledgers: Arc<[Ledger]>,
}

impl Run {
    pub(in crate::analysis) fn figures(&self) -> Figures {
        let mut figures =
            measure(&self.scenario, &self.sim_input, &self.ledgers, &|bounds, samples| bounds.estimate(samples));
        for (index, (pool, pool_input)) in figures.pools.values_mut().zip(&self.sim_input.pools).enumerate() {
            pool.p99_down_share =
                pool_input.outages.as_ref().map(|_| nodes_down_p99(&self.sim_input, &self.ledgers, index));
        }
        figures
    }

    pub(crate) fn result(&self) -> RunResult {
        let mut figures = self.figures();
        let tenants = 0..self.sim_input.tenants.len();
        let is_growing: Vec<bool> = tenants.map(|tenant| has_growing_queue(&self.ledgers, tenant)).collect();
        let mut targets_met = targets::judge(&self.scenario, &self.sim_input, &is_growing, &mut figures);
        if let Some((in_the_mean, wanted)) = targets_met.zip(self.scenario.file.run.futures) {
            // A draft of a few replications is held to what so few can show.
            let most = self.ledgers.len() as f64 / (self.ledgers.len() + 1) as f64;
            targets_met = Some(Futures::of(self, &figures).judge(wanted.0.min(most), &mut figures) && in_the_mean);
        }
        let warnings = [
            warnings::of_results(&self.sim_input, &self.ledgers, &figures, &is_growing),
            warnings::of_inputs(&self.scenario, &self.sim_input),
            Warning::of_funding(&self.scenario),
            warnings::of_undefined(&self.scenario, &figures),
        ];
        let mut scenario = self.scenario.file.clone();
        scenario.run.fix_warmup(self.sim_input.warmup);
        scenario.run.replications = self.ledgers.len() as u32;
        let mut result = RunResult {
            format: FORMAT,
            version: VERSION,
            targets_met,
            figures,
            price_to_publish: None,
            price_response: None,
            discount_effect: None,
            range_sources: None,
            months: Vec::new(),
            years: Vec::new(),
            planned_months: Vec::new(),
            cash_flows: Vec::new(),
            customers: Vec::new(),
            fits: fits(&self.sim_input),
            assumed_behaviour: self.scenario.assumed_behaviour(),
            inputs: self.sim_input.inputs(&self.scenario),
            warnings: warnings.concat(),
            scenario,
        };
        if !self.scenario.answers_price() {
            result.publish_at_fixed_demand();
        }
        result.warn_of_first_miss(&self.scenario, self.service_by_year());
        result
    }

    pub(in crate::analysis) fn has_growing_queue(&self) -> bool {
        (0..self.sim_input.tenants.len()).any(|tenant| has_growing_queue(&self.ledgers, tenant))
    }

    /// A variant of its scenario, set to meet the same demand in its first `replications`.
    pub(in crate::analysis) fn paired(&self, mut variant: Scenario, replications: usize) -> Scenario {
        variant.file.run.fix_warmup(self.sim_input.warmup);
        variant.file.run.replications = replications.min(self.ledgers.len()) as u32;
        variant
    }

    /// By replication.
    pub(in crate::analysis) fn books(&self) -> impl Iterator<Item = Books> {
        let finance = FinanceModel::new(&self.scenario, &self.sim_input);
        self.ledgers.iter().map(move |ledger| finance.books(ledger))
    }

    /// Each figure's samples, one a replication, by its dotted path.
    pub(crate) fn samples(&self) -> IndexMap<String, Vec<Sample>> {
        // Numbering the figures, and reading the numbers back from JSON, gives each its path.
        let all = RefCell::new(Vec::new());
        let numbered = measure(&self.scenario, &self.sim_input, &self.ledgers, &|_, samples| {
            all.borrow_mut().push(samples.runs);
            [all.borrow().len() - 1]
        });
        let mut all = all.into_inner();
        let mut by_path = IndexMap::new();
        paths::each_figure(&json!(numbered), &Value::is_array, &mut |path, number| {
            by_path.insert(path.join("."), std::mem::take(&mut all[number[0].as_u64().unwrap_or_default() as usize]));
        });
        by_path
    }
}
