//! The jobs that ran in the window, and the refusal of what a record of jobs cannot settle.

use crate::error::{Error, Key, Result};
use crate::scenario::compiled::{JobClass, JobSource, Jobs, Overruled, Replay, SimInput, Work};
use crate::scenario::{FreeUsePayer, Input, Scenario, TenantEntry, TenantKind, TraceUse};
use crate::text::listed;
use crate::units::{Micros, cards, hours};

/// One job as it ran, on the window's clock.
#[derive(Clone, Copy)]
pub(super) struct RecordedJob {
    /// An index into the trace's `customers`.
    pub(super) customer: u32,
    /// The `SimInput`'s account that meters it.
    pub(super) meter: usize,
    pub(super) count: u32,
    pub(super) start: Micros,
    pub(super) end: Micros,
    /// The share of that time in which it ran. A record does not say when a job was suspended, so that is spread evenly.
    pub(super) running_share: f64,
    /// What a minimum or an increment adds, if it ended in the window.
    pub(super) rounding: Micros,
}

/// One tenant's trace.
pub(super) struct BilledTrace<'a> {
    pub(super) entry: TenantEntry<'a>,
    pub(super) path: &'a str,
    pub(super) replay: &'a Replay,
    pub(super) jobs: Vec<RecordedJob>,
    pub(super) input: Input,
    /// Card-hours that the record has and the bill does not.
    pub(super) without_start_h: f64,
    pub(super) outside_window_h: f64,
    /// Card-hours in the window of jobs that the record gives no start or no end.
    pub(super) open_ended_h: f64,
}

/// `scenario` without the keys that only steer or change a replay. Fails on terms that a bill cannot honour.
pub(super) fn as_it_ran(scenario: &Scenario) -> Result<Scenario> {
    scenario.tenants().try_for_each(check_tenant)?;
    if scenario.file.market.as_ref().is_some_and(|market| market.volatility.0 * market.follow.0 > 0.0) {
        let error =
            Key::of(&["market"]).fault("volatility", "a bill needs known prices, and these are drawn at random");
        return Err(error.help("bill without it, with --set market.volatility=none"));
    }
    let mut plain = scenario.clone();
    plain.file.run.replications = 2;
    plain.file.run.demand_scale = None;
    plain.file.business.free_use_paid_by.get_or_insert(FreeUsePayer::OtherFunds);
    for tenant in plain.file.training.values_mut().chain(plain.file.agents.values_mut()) {
        (tenant.scale, tenant.resample, tenant.quota_cards, tenant.response) = (None, None, None, None);
        (tenant.customers, tenant.customer_sizes) = (1, None);
        tenant.drift = None;
    }
    plain.open_with_records();
    Ok(plain)
}

fn check_tenant(entry: TenantEntry<'_>) -> Result<()> {
    let key = entry.key();
    let shared = entry.shared();
    let without = |key: &Key| format!("leave it out with --set {key}=none");
    let (at, cause, remedy) = match entry.kind {
        TenantKind::Service(_) => {
            (key.clone(), "only a trace of jobs can be billed, and this is a service", without(&key))
        }
        TenantKind::Jobs(tenant) if tenant.trace.is_none() => {
            let remedy = format!("give it a `trace` with start times, or {}", without(&key));
            (key, "this tenant has no trace of jobs to bill", remedy)
        }
        _ if shared.reserve.is_some() => {
            let key = key.and("reserve");
            (key.clone(), "a trace does not say which accounts held this reservation", without(&key))
        }
        _ if shared.response.as_ref().is_some_and(|response| response.spot_tariff.is_some()) => {
            let remedy =
                "remove `response`, and give spot jobs a tenant of their own with `read.only` and that `tariff`";
            (key.and("response").and("spot_tariff"), "a trace does not say which jobs ran as spot", remedy.to_owned())
        }
        _ => return Ok(()),
    };
    Err(Error::new(cause).at(at).help(remedy))
}

impl<'a> BilledTrace<'a> {
    /// By tenant, for a scenario from [`as_it_ran`].
    pub(super) fn all(scenario: &'a Scenario, sim_input: &'a SimInput) -> Result<Vec<Self>> {
        let record = |(entry, tenant): (TenantEntry<'a>, &'a crate::scenario::compiled::TenantInput)| match (
            entry.kind,
            &tenant.work,
        ) {
            (TenantKind::Jobs(written), Work::Jobs(Jobs { source: JobSource::Trace(replay), .. })) => {
                Self::new(scenario, sim_input, entry, written.trace.as_deref().unwrap_or_default(), replay)
            }
            _ => unreachable!("a tenant with no trace of jobs has been refused"),
        };
        scenario.tenants().zip(&sim_input.tenants).map(record).collect()
    }

    fn new(
        scenario: &Scenario,
        sim_input: &SimInput,
        entry: TenantEntry<'a>,
        path: &'a str,
        replay: &'a Replay,
    ) -> Result<Self> {
        let trace = &replay.trace;
        let fault = |cause: String| entry.key().fault("trace", cause);
        let unstarted = trace.rows.iter().filter(|row| row.start.is_none()).count();
        if unstarted == trace.rows.len() {
            return Err(fault(format!("{path} has no start times, so it does not say when its jobs ran")).help(
                "export a column `start`, or name yours in `read.columns.start`; `cardhour run` schedules jobs that have none",
            ));
        } else if matches!(replay.overruled, Some(Overruled::Slicing | Overruled::Menu)) {
            return Err(fault(format!("{path} names {}, and its pools do not sell them all", listed(&trace.profiles)))
                .help(
                    "set the pool's `card` and `slicing` (\"mig\", \"vgpu\" or \"fraction\"), or bill every slice as a card with `profile = \"whole\"`",
                ));
        }
        let mut jobs = Vec::new();
        let [mut without_start_h, mut outside_window_h, mut open_ended_h] = [0.0; 3];
        let mut meters = vec![None; sim_input.job_classes.len()];
        let metering = &sim_input.tariffs[scenario.tariff(entry.shared().tariff.as_deref()).0];
        for row in &trace.rows {
            let index = replay.job_class(row);
            let request = &sim_input.job_classes[index];
            let size = request.pool_options.first().map_or(request.count.into(), |option| cards(option.gang.billed()));
            let Some(start) = row.start.map(|start| start + replay.offset) else {
                without_start_h += size * hours(row.duration);
                continue;
            };
            let end = row.ends() + replay.offset;
            let running_share = if end > start { row.duration as f64 / (end - start) as f64 } else { 1.0 };
            let inside_h = size * running_share * hours((end.min(sim_input.horizon) - start.max(0)).max(0));
            match row.has_no_start || row.has_no_end {
                true => open_ended_h += inside_h,
                false if start < 0 || end > sim_input.horizon => {
                    outside_window_h += size * hours(row.duration) - inside_h
                }
                false => {}
            }
            let rounding = if end <= sim_input.horizon { metering.rounding(row.duration) } else { 0 };
            if start < sim_input.horizon && (start >= 0 || end > 0) {
                let meter = meters[index].map_or_else(|| meter_of(scenario, sim_input, entry, request), Ok)?;
                meters[index] = Some(meter);
                jobs.push(RecordedJob {
                    customer: row.customer,
                    meter,
                    count: request.count,
                    start,
                    end,
                    running_share,
                    rounding,
                });
            }
        }
        let rows = TraceUse::new(path, trace.rows.len(), &trace.set_aside)
            .less(unstarted, "had no start time")
            .less(trace.rows.len() - unstarted - jobs.len(), "ran outside the window");
        Ok(Self {
            entry,
            path,
            replay,
            jobs,
            input: entry.input(Some(rows)),
            without_start_h,
            outside_window_h,
            open_ended_h,
        })
    }

    pub(super) fn account(&self, customer: u32) -> &str {
        self.replay.trace.customers.get(customer as usize).map_or(self.entry.name, String::as_str)
    }
}

/// The account of the job class's first pool. A trace does not say where a job ran, so every pool that could have held
/// it must bill alike.
fn meter_of(scenario: &Scenario, sim_input: &SimInput, entry: TenantEntry<'_>, job_class: &JobClass) -> Result<usize> {
    let Some(first) = job_class.pool_options.first() else {
        let cause =
            format!("a job ran on {} x `{}`, which no pool here could hold", job_class.count, job_class.profile);
        return Err(entry.key().fault("trace", cause).help("give `pools` the nodes that the fleet really had"));
    };
    let terms = |option| (sim_input.list_price(scenario, option), option.gang.billed());
    if let Some(other) = job_class.pool_options.iter().find(|option| terms(option) != terms(first)) {
        let pools = listed([first, other].map(|option| &sim_input.pools[option.pool].name));
        return Err(entry.key().fault("trace", format!("these jobs could have run in {pools}, which bill differently")).help(
            "give each pool a tenant of its own, with `pools = [\"NAME\"]` and `read.only = { partition = \"NAME\" }`",
        ));
    }
    Ok(first.account)
}
