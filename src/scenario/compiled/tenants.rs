//! Tenants compiled: what each asks for, and how often.

use rand::Rng;

use serde::Serialize;

use super::pool_options::Builder;
use super::{CommercialTerms, Handover, Pattern, Replay, Service, SimInput, customers};
use crate::error::Result;
use crate::scenario::gaps::GapLaw;
use crate::scenario::{JobTenant, Scenario, TenantEntry, TenantKind};
use crate::units::{Distribution, FOREVER, Micros, Units, micros, units};

#[derive(Serialize)]
pub(crate) struct TenantInput {
    pub(crate) name: String,
    pub(crate) quota: Units,
    pub(crate) guaranteed: Units,
    pub(crate) fair_share_weight: f64,
    pub(crate) pattern: Pattern,
    pub(crate) work: Work,
    pub(crate) terms: CommercialTerms,
}

#[derive(Serialize)]
#[allow(clippy::large_enum_variant, reason = "a run has one for each tenant")]
pub(crate) enum Work {
    Jobs(Jobs),
    Service(Service),
}

#[derive(Serialize)]
pub(crate) struct Jobs {
    pub(crate) source: JobSource,
    pub(crate) patience_s: Distribution,
    /// The patience, if it is the same for every job.
    fixed_patience: Option<Micros>,
    pub(crate) retries: u32,
    pub(crate) backoff: Micros,
    pub(crate) time_limit: Micros,
    pub(crate) handover: Option<Handover>,
}

impl TenantInput {
    /// For a block of cards: the time in which it is held.
    pub(crate) fn block_term(&self) -> Option<&std::ops::Range<Micros>> {
        self.terms.contract.as_ref()?.block_term.as_ref()
    }

    pub(crate) fn service(&self) -> Option<&Service> {
        if let Work::Service(service) = &self.work { Some(service) } else { None }
    }
}

impl Jobs {
    fn gaps(&self) -> Option<&GapLaw> {
        if let JobSource::Drawn { gaps, .. } = &self.source { gaps.as_ref() } else { None }
    }

    /// How many times as much a count of its arrivals varies as a Poisson count does. It is at least 1, since it only
    /// widens margins that were set for Poisson arrivals.
    pub(crate) fn burstiness(&self) -> f64 {
        self.gaps().map_or(1.0, |gaps| gaps.variance.max(1.0))
    }

    /// Draws the patience of one attempt.
    #[inline(always)]
    pub(crate) fn patience(&self, random: &mut impl Rng) -> Micros {
        self.fixed_patience.unwrap_or_else(|| micros(self.patience_s.sample(random)))
    }
}

#[derive(Serialize)]
pub(crate) enum JobSource {
    /// `mean_fan_out` counts all the jobs of an arrival, copies included.
    Drawn {
        per_hour: f64,
        /// Nothing, for Poisson arrivals.
        gaps: Option<GapLaw>,
        fan_out: Distribution,
        mean_fan_out: f64,
        pick: Distribution,
        sizes: Vec<JobSize>,
    },
    Trace(Box<Replay>),
}

/// One kind of job. `JobSource::Drawn::pick` draws an index into these.
#[derive(Serialize)]
pub(crate) struct JobSize {
    /// The share of the tenant's jobs.
    pub(crate) probability: f64,
    /// How many come together, if not one.
    pub(crate) copies: Option<Distribution>,
    pub(crate) job_class: usize,
    pub(crate) duration_s: Distribution,
}

pub(super) fn add(input: &mut SimInput, scenario: &Scenario, entry: TenantEntry<'_>) -> Result<()> {
    let first_request = input.job_classes.len();
    let first_account = input.accounts.len();
    let shared = entry.shared();
    let quota = shared.quota_cards.map_or(Units::MAX, |quota| units(quota.0));
    let scale =
        scenario.file.run.demand_scale.filter(|_| scenario.block_of(entry).is_none()).map_or(1.0, |scale| scale.0);
    let mut pattern = Pattern::new(scenario, entry, input.tenants.len(), scale)?;
    let mut builder = Builder { input, scenario, entry, quota };
    let work = match entry.kind {
        TenantKind::Jobs(tenant) => Work::Jobs(builder.jobs(tenant, &pattern)?),
        TenantKind::Service(tenant) => Work::Service(builder.service(tenant, &mut pattern)?),
    };
    let terms = customers::terms(input, scenario, entry, &work, first_request, first_account)?;
    if let Work::Service(service @ Service { max_replicas: 1.., .. }) = &work
        && scale == 1.0
        && input.customers[terms.customers.clone()].iter().any(|customer| customer.part_of(service.max_replicas) == 0)
    {
        let cause = format!("of its {} replicas, some of these customers would get none", service.max_replicas);
        return Err(entry
            .key()
            .fault("customers", cause)
            .help("each has replicas of its own; allow more, or let them autoscale"));
    }
    let answers_price = terms.shopping.as_ref().is_some_and(|shopping| shopping.answers_price);
    if answers_price && matches!(&work, Work::Jobs(jobs) if jobs.gaps().is_some()) {
        let cause = "each job of this tenant comes or stays away by its price, which would undo the law of the gaps";
        return Err(entry.key().fault("gaps", cause).help("remove `gaps`, or the tenant's response to prices"));
    }
    input.tenants.push(TenantInput {
        terms,
        name: entry.name.to_owned(),
        quota,
        guaranteed: shared.guaranteed_cards.map_or(0, |guaranteed| units(guaranteed.0)),
        fair_share_weight: shared.fair_share_weight.map_or(1.0, |weight| weight.0),
        pattern,
        work,
    });
    Ok(())
}

impl Builder<'_> {
    fn jobs(&mut self, tenant: &JobTenant, pattern: &Pattern) -> Result<Jobs> {
        let source = match self.scenario.job_trace(tenant) {
            Some(trace) => JobSource::Trace(Box::new(self.replay(tenant, trace)?)),
            None => {
                let sizes = self.sizes(tenant)?;
                let fan_out =
                    tenant.fan_out.as_ref().map_or(Distribution::Fixed(1.0), |count| count.distribution.clone());
                let draws_per_job =
                    |size: &JobSize| size.probability / size.copies.as_ref().map_or(1.0, Distribution::whole_mean);
                let has_copies = sizes.iter().any(|size| size.copies.is_some());
                let jobs_per_draw = if has_copies { 1.0 / sizes.iter().map(draws_per_job).sum::<f64>() } else { 1.0 };
                JobSource::Drawn {
                    per_hour: tenant.arrivals.map_or(0.0, |rate| rate.per_hour()),
                    gaps: tenant.gaps.as_ref().map_or(Ok(None), |gaps| gaps.law(&self.entry.key().and("gaps")))?,
                    mean_fan_out: fan_out.whole_mean() * jobs_per_draw,
                    fan_out,
                    pick: Distribution::choice((0..).map(f64::from).zip(sizes.iter().map(draws_per_job)).collect()),
                    sizes,
                }
            }
        };
        Ok(Jobs {
            handover: self.handover(tenant, &source, pattern)?,
            source,
            patience_s: tenant.patience.distribution.clone(),
            fixed_patience: tenant.patience.distribution.fixed().map(micros),
            retries: tenant.retries,
            backoff: tenant.backoff.0,
            time_limit: tenant.time_limit.map_or(FOREVER, |limit| limit.0),
        })
    }

    fn sizes(&mut self, tenant: &JobTenant) -> Result<Vec<JobSize>> {
        let key = self.entry.key();
        let usual_s =
            tenant.duration.as_ref().map_or(Distribution::Fixed(0.0), |duration| duration.distribution.clone());
        let mut sizes = Vec::new();
        if let Some(written) = &tenant.sizes {
            let total: f64 = written.iter().map(|size| size.weight.0).sum();
            for (index, size) in written.iter().enumerate().filter(|(_, size)| size.weight.0 > 0.0) {
                let job_class = self.fitting_request(&size.slice(self.entry.shared()), size.count);
                sizes.push(JobSize {
                    probability: size.weight.0 / total,
                    copies: size.copies.as_ref().map(|copies| copies.distribution.clone()),
                    job_class: job_class.map_err(|error| error.at(key.and("sizes").and(&index.to_string())))?,
                    duration_s: size.duration.as_ref().map_or(&usual_s, |duration| &duration.distribution).clone(),
                });
            }
            return Ok(sizes);
        }
        let counts = tenant.count.as_ref().map_or(&Distribution::Fixed(1.0), |count| &count.distribution);
        let is_listed = matches!(counts, Distribution::Fixed(_) | Distribution::Choice(_));
        if is_listed && counts.listed_values().any(|count| count < 1.0 || count.fract() != 0.0) {
            return Err(key
                .fault("count", "a count of slices is a whole number, at least 1")
                .help("for part of a card, choose a smaller `profile`"));
        }
        for (count, probability) in counts.whole_numbers() {
            // The far tail of a continuous distribution may not fit; such jobs are refused, with a warning.
            let job_class = match is_listed || sizes.is_empty() {
                true => self.fitting_request(&self.slice(), count as u32),
                false => self.job_class(&self.slice(), count as u32),
            };
            sizes.push(JobSize {
                probability,
                copies: None,
                job_class: job_class.map_err(|error| error.at(key.and("count")))?,
                duration_s: usual_s.clone(),
            });
        }
        Ok(sizes)
    }
}
