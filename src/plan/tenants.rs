//! Tenants compiled: what each asks for, and where that could run.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::{Account, Class, Custom, Customer, Host, Pattern, Plan, Request, Route, customers};
use crate::error::{Error, Result};
use crate::scenario::{JobTenant, Profile, Scenario, ServiceTenant, Slicing, TenantEntry, TenantKind};
use crate::text::suggest;
use crate::trace::{JobRow, JobTrace};
use crate::units::{CARD, DAY, Distribution, FOREVER, Micros, Units, cards, units};

/// Placement and the queue do some work for each kind of request.
const MOST_REQUESTS: usize = 5000;

#[derive(Debug)]
pub(crate) struct Tenant {
    pub(crate) name: String,

    pub(crate) quota: Units,
    pub(crate) guaranteed: Units,
    pub(crate) fair_share_weight: f64,
    pub(crate) pattern: Pattern,
    pub(crate) work: Work,
    pub(crate) custom: Custom,
}

#[derive(Debug)]
pub(crate) enum Work {
    Jobs(Jobs),
    Service(Service),
}

#[derive(Debug)]
pub(crate) struct Jobs {
    pub(crate) source: Source,
    pub(crate) patience_s: Distribution,
    pub(crate) retries: u32,
    pub(crate) backoff: Micros,
    pub(crate) time_limit: Micros,
}

#[derive(Debug)]
pub(crate) enum Source {
    Poisson { per_hour: f64, fan_out: Distribution, pick: Distribution, sizes: Vec<Size> },
    Trace(Replay),
}

/// One kind of job. `Source::Poisson::pick` draws an index into these.
#[derive(Debug)]
pub(crate) struct Size {
    pub(crate) probability: f64,
    pub(crate) request: usize,
    pub(crate) duration_s: Distribution,
}

pub(crate) struct Replay {
    pub(crate) trace: Arc<JobTrace>,
    /// Added to a row's `submit` to put it on the run's clock.
    pub(crate) offset: Micros,
    /// By the row's count.
    pub(crate) requests: BTreeMap<u32, usize>,
}

#[derive(Debug)]
pub(crate) struct Service {
    pub(crate) request: usize,
    pub(crate) load_per_s: f64,
    pub(crate) spikes: Option<Spikes>,
    /// At speed 1.
    pub(crate) replica_per_s: f64,
    /// The load for which the autoscaler wants one replica.
    pub(crate) load_per_replica: f64,
    pub(crate) min_replicas: u64,
    pub(crate) max_replicas: u64,
    pub(crate) cold_start: Micros,
    pub(crate) scale_down_after: Micros,
}

#[derive(Debug)]
pub(crate) struct Spikes {
    pub(crate) per_hour: f64,
    pub(crate) factor: Distribution,
    pub(crate) duration_s: Distribution,
}

impl Service {
    /// What one customer wants, when the whole tenant meets this load.
    pub(crate) fn replicas_for(&self, customer: &Customer, load_per_s: f64) -> u64 {
        // Rounding in the load must not cost a replica.
        let needed = (load_per_s * customer.share / self.load_per_replica * (1.0 - 1e-7)).ceil() as u64;
        needed.min(customer.part_of(self.max_replicas)).max(customer.part_of(self.min_replicas))
    }
}

impl Replay {
    /// The rows submitted in `from..to` on the run's clock.
    pub(crate) fn rows(&self, from: Micros, to: Micros) -> &[JobRow] {
        let index = |time: Micros| self.trace.rows.partition_point(|row| row.submit + self.offset < time);
        &self.trace.rows[index(from)..index(to)]
    }
}

/// The hash stands for the rows in a plan's fingerprint.
impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (&self.trace.sha256, self.offset, &self.requests).fmt(f)
    }
}

struct Builder<'a> {
    plan: &'a mut Plan,
    scenario: &'a Scenario,
    entry: TenantEntry<'a>,
    quota: Units,
}

pub(super) fn add(plan: &mut Plan, scenario: &Scenario, entry: TenantEntry<'_>, volume: f64) -> Result<()> {
    let (first_request, first_account) = (plan.requests.len(), plan.accounts.len());
    let shared = entry.shared();
    let quota = shared.quota_cards.map_or(Units::MAX, |quota| units(quota.0));
    let mut builder = Builder { plan, scenario, entry, quota };
    let work = match entry.kind {
        TenantKind::Jobs(tenant) => Work::Jobs(builder.jobs(tenant)?),
        TenantKind::Service(tenant) => Work::Service(builder.service(tenant, volume)?),
    };
    let custom = customers::custom(plan, scenario, entry, first_request, first_account)?;
    plan.tenants.push(Tenant {
        custom,
        name: entry.name.to_owned(),

        quota,
        guaranteed: shared.guaranteed_cards.map_or(0, |guaranteed| units(guaranteed.0)),
        fair_share_weight: shared.fair_share_weight.map_or(1.0, |weight| weight.0),
        pattern: Pattern::new(shared, scenario.start, volume),
        work,
    });
    Ok(())
}

impl Builder<'_> {
    fn jobs(&mut self, tenant: &JobTenant) -> Result<Jobs> {
        let source = match &tenant.trace {
            Some(path) => Source::Trace(self.replay(tenant, &self.scenario.traces[path])?),
            None => {
                let sizes = self.sizes(tenant)?;
                Source::Poisson {
                    per_hour: tenant.arrivals.map_or(0.0, |rate| rate.per_hour()),
                    fan_out: tenant.fan_out.as_ref().map_or(Distribution::Fixed(1.0), |it| it.distribution.clone()),
                    pick: Distribution::choice(
                        (0..).map(f64::from).zip(sizes.iter().map(|size| size.probability)).collect(),
                    ),
                    sizes,
                }
            }
        };
        Ok(Jobs {
            source,
            patience_s: tenant.patience.distribution.clone(),
            retries: tenant.retries,
            backoff: tenant.backoff.0,
            time_limit: tenant.time_limit.map_or(FOREVER, |limit| limit.0),
        })
    }

    fn sizes(&mut self, tenant: &JobTenant) -> Result<Vec<Size>> {
        let key = self.entry.key();
        let usual_s = tenant.duration.as_ref().map_or(Distribution::Fixed(0.0), |it| it.distribution.clone());
        let mut sizes = Vec::new();
        if let Some(written) = &tenant.sizes {
            let total: f64 = written.iter().map(|size| size.weight.0).sum();
            for (index, size) in written.iter().enumerate().filter(|(_, size)| size.weight.0 > 0.0) {
                let request = self.fitting_request(size.profile.as_ref().unwrap_or(&tenant.profile), size.count);
                sizes.push(Size {
                    probability: size.weight.0 / total,
                    request: request.map_err(|error| error.at(key.and("sizes").and(&index.to_string())))?,
                    duration_s: size.duration.as_ref().map_or(&usual_s, |it| &it.distribution).clone(),
                });
            }
            return Ok(sizes);
        }
        let counts = tenant.count.as_ref().map_or(&Distribution::Fixed(1.0), |it| &it.distribution);
        let is_listed = matches!(counts, Distribution::Fixed(_) | Distribution::Choice(_));
        if is_listed && counts.listed_values().any(|count| count < 1.0 || count.fract() != 0.0) {
            return Err(key
                .fault("count", "a count of slices is a whole number, at least 1")
                .help("for part of a card, choose a smaller `profile`"));
        }
        for (count, probability) in counts.whole_numbers() {
            // The far tail of a continuous distribution may not fit; such jobs are refused, with a warning.
            let request = match is_listed || sizes.is_empty() {
                true => self.fitting_request(&tenant.profile, count as u32),
                false => self.request(&tenant.profile, count as u32),
            };
            sizes.push(Size {
                probability,
                request: request.map_err(|error| error.at(key.and("count")))?,
                duration_s: usual_s.clone(),
            });
        }
        Ok(sizes)
    }

    fn replay(&mut self, tenant: &JobTenant, trace: &Arc<JobTrace>) -> Result<Replay> {
        let key = self.entry.key();
        let count = match (tenant.count.as_ref().map(|it| &it.distribution), trace.has_counts) {
            (None, true) => None,
            (Some(&Distribution::Fixed(count)), false) if count >= 1.0 && count.fract() == 0.0 => Some(count as u32),
            (Some(_), true) => {
                return Err(key.fault("count", "the trace has a count for each job").help("remove `count`"));
            }
            (_, false) => {
                let error = key.fault("trace", "the trace has no column of counts");
                return Err(
                    error.help("name that column `count`, or say here that every job has one size, as in count = 1")
                );
            }
        };
        let mut requests = BTreeMap::new();
        for row in &trace.rows {
            if let std::collections::btree_map::Entry::Vacant(slot) = requests.entry(row.count) {
                slot.insert(
                    self.request(&tenant.profile, count.unwrap_or(row.count))
                        .map_err(|error| error.at(key.and("trace")))?,
                );
            }
        }
        let days = trace.origin.map_or(0, |origin| origin.duration_since(self.scenario.start).as_hours() / 24);
        Ok(Replay { trace: Arc::clone(trace), offset: days * DAY, requests })
    }

    fn service(&mut self, tenant: &ServiceTenant, volume: f64) -> Result<Service> {
        let fixed = tenant.replicas.map(|replicas| (f64::from(replicas) * volume).round() as u32);
        let request = self
            .fitting_request(&tenant.profile, tenant.count)
            .map_err(|error| error.at(self.entry.key().and("count")))?;
        let replica_per_s = tenant.replica_capacity.per_second();
        Ok(Service {
            request,
            load_per_s: tenant.load.per_second(),
            spikes: tenant.spikes.as_ref().map(|spikes| Spikes {
                per_hour: spikes.arrivals.per_hour(),
                factor: spikes.factor.distribution.clone(),
                duration_s: spikes.duration.distribution.clone(),
            }),
            replica_per_s,
            load_per_replica: replica_per_s * self.plan.requests[request].routes[0].speed * tenant.target_utilization.0,
            min_replicas: fixed.or(tenant.min_replicas).unwrap_or(0).into(),
            max_replicas: fixed.or(tenant.max_replicas).unwrap_or(u32::MAX).into(),
            cold_start: tenant.cold_start.0,
            scale_down_after: tenant.scale_down_after.0,
        })
    }

    /// As [`Self::request`], for one that the file names outright and that must therefore fit somewhere.
    fn fitting_request(&mut self, profile: &Profile, count: u32) -> Result<usize> {
        let request = self.request(profile, count)?;
        if !self.plan.requests[request].routes.is_empty() {
            return Ok(request);
        }
        let quota = std::mem::replace(&mut self.quota, Units::MAX);
        Err(match self.routes(profile, count)?.is_empty() {
            true => Error::new(format!("no pool can hold {count} x `{profile}` at once, even when empty"))
                .help("ask for less, or give a pool more nodes, larger islands, or more host CPUs and memory"),
            false => {
                let cause = format!("{count} x `{profile}` is more than this quota of {} cards", cards(quota));
                self.entry.key().fault("quota_cards", cause).help("raise the quota, or ask for less")
            }
        })
    }

    /// The index of this tenant's request for `count` slices of `profile`, which is added if it is new.
    fn request(&mut self, profile: &Profile, count: u32) -> Result<usize> {
        let (tenant, name) = (self.plan.tenants.len(), profile.to_string());
        if let Some(known) =
            self.plan.requests.iter().position(|it| it.tenant == tenant && it.count == count && it.profile == name)
        {
            return Ok(known);
        } else if self.plan.requests.len() == MOST_REQUESTS {
            return Err(Error::new("the scenario is past the limit of 5,000 sizes of job")
                .help("round the counts to fewer values"));
        }
        let routes = self.routes(profile, count)?;
        let (shared, original) = (self.entry.shared(), self.plan.requests.len());
        self.plan.requests.push(Request {
            tenant,
            profile: name,
            count,
            routes,
            class: Class::OnDemand,
            priority: *shared.priority,
            preemptible: *shared.preemptible,
            original,
            reserved: None,
            spot: None,
            mean_held: 0.0,
            starts_per_hour: 0.0,
        });
        Ok(self.plan.requests.len() - 1)
    }

    fn routes(&mut self, profile: &Profile, count: u32) -> Result<Vec<Route>> {
        let shared = self.entry.shared();
        if matches!(profile, Profile::Fraction(part) if !(CARD / 10_000..=CARD).contains(&units(part.compute.0))) {
            return Err(self
                .entry
                .key()
                .fault("profile", "a fraction's compute is out of range")
                .help("use \"0.01%\" to \"100%\""));
        }
        let per_slice = Host::new(*shared.cpus_per_slice, *shared.host_memory_gb_per_slice);
        let (mut routes, mut is_offered) = (Vec::new(), false);
        for (index, (name, written)) in
            self.scenario.file.pools.iter().enumerate().filter(|(_, (name, _))| self.may_use(name)).collect::<Vec<_>>()
        {
            let pool = &mut self.plan.pools[index];
            let Some(cut) = pool.offer(profile, written, self.scenario.card(written)) else { continue };
            is_offered = true;
            if pool.cuts[cut].compute * u64::from(count) > self.quota {
                continue;
            }
            let Some(shape) = pool.hardware.shape(&pool.cuts[cut], count, per_slice) else { continue };
            let (tenant, tariff) = (self.plan.tenants.len(), self.scenario.tariff(shared.tariff.as_deref()).0);
            let account = self.plan.account(Account {
                tenant,
                pool: index,
                cut,
                tariff,
                is_spot: false,
                is_on_spares: false,
                is_coverable: false,
            });
            routes.push(Route {
                pool: index,
                site: index,
                shape,
                speed: shared.speed.get(name).map_or(1.0, |speed| speed.0),
                account,
            });
        }
        if shared.response.is_some() {
            let price = |route: &Route| {
                self.plan.list_price(self.scenario, route).map_or(f64::INFINITY, |price| price / route.speed)
            };
            routes.sort_by(|a, b| price(a).total_cmp(&price(b)));
        }
        if is_offered { Ok(routes) } else { Err(self.not_offered(profile)) }
    }

    fn may_use(&self, pool: &str) -> bool {
        self.entry.shared().pools.as_ref().is_none_or(|allowed| allowed.iter().any(|name| name == pool))
    }

    fn not_offered(&self, profile: &Profile) -> Error {
        let usable =
            || self.scenario.file.pools.iter().zip(&self.plan.pools).filter(|((name, _), _)| self.may_use(name));
        let name = profile.to_string();
        let unlocks = usable().find_map(|((pool, written), _)| {
            let card = self.scenario.card(written);
            let is_mig =
                card.mig.iter().flat_map(|mig| mig.profiles.keys()).any(|known| known.eq_ignore_ascii_case(&name));
            let is_vgpu =
                card.vgpu.iter().flat_map(|vgpu| vgpu.instances.keys()).any(|known| known.eq_ignore_ascii_case(&name));
            match profile {
                Profile::Fraction(_) if written.slicing == Slicing::Fraction => {
                    Some(format!("a card of pool `{pool}` has only {} GB", card.memory_gb.0))
                }
                Profile::Fraction(_) => Some("give a pool `slicing = \"fraction\"`".to_owned()),
                _ if written.layout.is_some() && (is_mig || *profile == Profile::default()) => Some(format!(
                    "pool `{pool}` sells only the profiles of its `layout`; change that, or add a pool without one"
                )),
                _ if is_mig => Some(format!("give pool `{pool}` `slicing = \"mig\"`")),
                _ => is_vgpu.then(|| format!("give pool `{pool}` `slicing = \"vgpu\"`")),
            }
        });
        let offered: indexmap::IndexSet<&str> =
            usable().flat_map(|(_, pool)| &pool.cuts).map(|cut| cut.name.as_str()).collect();
        let error = Error::new(format!("no pool that this tenant may use offers the profile `{name}`"));
        let is_own = profile == self.entry.shared().profile;
        let error = error.help(unlocks.unwrap_or_else(|| suggest(&name, offered)));
        if is_own { error.at(self.entry.key().and("profile")) } else { error }
    }
}
