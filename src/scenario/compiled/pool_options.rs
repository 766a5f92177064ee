//! Where each of a tenant's requests could run, and why one can run nowhere.

use super::{Account, Checkpoints, Host, JobClass, PoolOption, PurchaseOption, SimInput};
use crate::error::{Error, Result};
use crate::scenario::{Need, Profile, Scenario, Slicing, TenantEntry, TenantKind, WHOLE};
use crate::sorting::Sorting;
use crate::text::suggest;
use crate::units::{CARD, Units, cards, units};

/// Placement and the queue do some work for each kind of request.
const MAX_REQUESTS: usize = 5000;

/// Adds one tenant to a `SimInput`.
pub(super) struct Builder<'a> {
    pub(super) input: &'a mut SimInput,
    pub(super) scenario: &'a Scenario,
    pub(super) entry: TenantEntry<'a>,
    pub(super) quota: Units,
}

/// What work asks for in each slice, and what it uses of that.
type Slice = (Profile, Option<Need>);

impl Builder<'_> {
    /// The tenant's own.
    pub(super) fn slice(&self) -> Slice {
        let shared = self.entry.shared();
        (Profile::or_default(shared.profile.as_ref(), *shared.need), *shared.need)
    }

    /// As [`Self::request`], for one that the file names outright and that must therefore fit somewhere.
    pub(super) fn fitting_request(&mut self, slice: &Slice, count: u32) -> Result<usize> {
        let job_class = self.job_class(slice, count)?;
        let profile = &slice.0;
        if !self.input.job_classes[job_class].pool_options.is_empty() || self.is_off_the_menu(slice) {
            return Ok(job_class);
        }
        let quota = std::mem::replace(&mut self.quota, Units::MAX);
        Err(match self.pool_options(slice, count)?.is_empty() {
            true => Error::new(format!("no pool can hold {count} x `{profile}` at once, even when empty"))
                .help("ask for less, or give a pool more nodes, larger islands, or more host CPUs and memory"),
            false => {
                let cause = format!("{count} x `{profile}` is more than this quota of {} cards", cards(quota));
                self.entry.key().fault("quota_cards", cause).help("raise the quota, or ask for less")
            }
        })
    }

    /// The index of this tenant's request for `count` slices of `profile`, which is added if it is new.
    pub(super) fn job_class(&mut self, slice: &Slice, count: u32) -> Result<usize> {
        let tenant = self.input.tenants.len();
        let name = slice.0.to_string();
        let need = slice.1;
        if let Some(known) = self.input.job_classes.iter().position(|job_class| {
            (job_class.tenant, job_class.count, &job_class.profile, job_class.need) == (tenant, count, &name, need)
        }) {
            return Ok(known);
        }
        let sizes = self.input.job_classes.iter().enumerate().filter(|(index, job_class)| job_class.asked_as == *index);
        if sizes.count() == MAX_REQUESTS {
            return Err(Error::new("the scenario is past the limit of 5,000 sizes of job")
                .over_limit("round the counts to fewer values"));
        }
        let pool_options = self.pool_options(slice, count)?;
        let shared = self.entry.shared();
        let original = self.input.job_classes.len();
        self.input.job_classes.push(JobClass {
            tenant,
            profile: name,
            need,
            count,
            pool_options,
            class: PurchaseOption::OnDemand,
            priority: *shared.priority,
            preemptible: *shared.preemptible,
            asked_as: original,
            original,
            reserved: Vec::new(),
            spot: None,
            mean_held: 0.0,
            starts_per_hour: 0.0,
        });
        Ok(self.input.job_classes.len() - 1)
    }

    fn pool_options(&mut self, slice: &Slice, count: u32) -> Result<Vec<PoolOption>> {
        let shared = self.entry.shared();
        let (profile, need) = slice;
        let checkpoint = if let TenantKind::Jobs(jobs) = self.entry.kind { jobs.checkpoint } else { None };
        if matches!(profile, Profile::Fraction(part) if !(CARD / 10_000..=CARD).contains(&units(part.compute.0))) {
            return Err(self
                .entry
                .key()
                .fault("profile", "a fraction's compute is out of range")
                .help("use \"0.01%\" to \"100%\""));
        }
        let per_slice = Host::new(*shared.cpus_per_slice, *shared.host_memory_gb_per_slice);
        let mut pool_options = Vec::new();
        let mut is_offered = false;
        for (index, (name, written)) in
            self.scenario.file.pools.iter().enumerate().filter(|(_, (name, _))| self.may_use(name)).collect::<Vec<_>>()
        {
            let pool = &mut self.input.pools[index];
            let Some((slice_profile, fit)) = pool.offer(profile, *need, written, self.scenario.card(written)) else {
                continue;
            };
            is_offered = true;
            if pool.slice_profiles[slice_profile].compute * u64::from(count) > self.quota {
                continue;
            }
            let Some(gang) = pool.hardware.gang(&pool.slice_profiles[slice_profile], count, per_slice) else {
                continue;
            };
            let faults_per_s = pool.outages.as_ref().filter(|_| checkpoint.is_some()).map_or(0.0, |outages| {
                outages.faults_per_s(&gang, pool.cards_per_node, pool.places(), self.input.horizon)
            });
            let tenant = self.input.tenants.len();
            let tariff = self.scenario.tariff(shared.tariff.as_deref()).0;
            let account = self.input.account(Account {
                tenant,
                pool: index,
                slice_profile,
                fit,
                tariff,
                is_spot: false,
                is_on_spares: false,
                is_coverable: false,
            });
            pool_options.push(PoolOption {
                pool: index,
                partition: index,
                gang,
                speed: shared.speed.get(name).map_or(1.0, |speed| speed.0) * cards(fit.speed),
                account,
                checkpoints: checkpoint.map(|checkpoint| Checkpoints::new(checkpoint, faults_per_s)),
                tracks_progress: false,
                has_terms: false,
            });
        }
        // A model's speed in each pool is not known yet.
        if !matches!(self.entry.kind, TenantKind::Service(service) if service.model.is_some()) {
            self.put_cheapest_first(&mut pool_options);
        }
        if is_offered || self.is_off_the_menu(slice) { Ok(pool_options) } else { Err(self.not_offered(slice)) }
    }

    /// Only a tenant with a `response` table compares pools, and only if it pays for its cards.
    pub(super) fn put_cheapest_first(&self, pool_options: &mut [PoolOption]) {
        let buys_tokens = matches!(self.entry.kind, TenantKind::Service(service) if service.price.is_some());
        if self.entry.shared().response.is_some() && !buys_tokens {
            let prices = self.input.expected_opening_prices();
            pool_options.sort_ascending(|option| {
                let price = self.input.list_price(self.scenario, option);
                price.map_or(f64::INFINITY, |price| price * prices.of(option.pool).list / option.speed)
            });
        }
    }

    /// Whether these are jobs that take the smallest profile from a limited menu. A study of menus must be able to
    /// count them as refused where none will do.
    fn is_off_the_menu(&self, (profile, _): &Slice) -> bool {
        let is_limited =
            self.scenario.file.pools.iter().any(|(name, pool)| self.may_use(name) && pool.profiles.is_some());
        profile.is_smallest() && is_limited && matches!(self.entry.kind, TenantKind::Jobs(_))
    }

    fn may_use(&self, pool: &str) -> bool {
        self.entry.shared().pools.as_ref().is_none_or(|allowed| allowed.iter().any(|name| name == pool))
    }

    fn not_offered(&self, (profile, need): &Slice) -> Error {
        let usable =
            || self.scenario.file.pools.iter().zip(&self.input.pools).filter(|((name, _), _)| self.may_use(name));
        let name = profile.to_string();
        let is_sold = profile.is_smallest() || usable().any(|(_, pool)| pool.find(profile).is_some());
        if let Some(need) = need.filter(|_| is_sold) {
            let which = if profile.is_smallest() { "no profile on sale".to_owned() } else { format!("no `{name}`") };
            let error = self.entry.key().fault("need", format!("{which} covers a need of {need}"));
            return error.help("a need is for one slice; sell a larger profile, or split the need with `count`");
        }
        let unlocks = usable().find_map(|((pool, written), _)| {
            let card = self.scenario.card(written);
            let is_mig =
                card.mig.iter().flat_map(|mig| mig.profiles.keys()).any(|known| known.eq_ignore_ascii_case(&name));
            let is_vgpu =
                card.vgpu.iter().flat_map(|vgpu| vgpu.instances.keys()).any(|known| known.eq_ignore_ascii_case(&name));
            match profile {
                _ if written.profiles.is_some() => {
                    Some(format!("pool `{pool}` sells only its `profiles`; add this one"))
                }
                Profile::Fraction(_) if written.slicing == Slicing::Fraction => {
                    Some(format!("a card of pool `{pool}` has only {} GB", card.memory_gb.0))
                }
                Profile::Fraction(_) => Some("give a pool `slicing = \"fraction\"`".to_owned()),
                _ if written.layout.is_some() && (is_mig || name == WHOLE) => Some(format!(
                    "pool `{pool}` sells only the profiles of its `layout`; change that, or add a pool without one"
                )),
                _ if is_mig => Some(format!("give pool `{pool}` `slicing = \"mig\"`")),
                _ => is_vgpu.then(|| format!("give pool `{pool}` `slicing = \"vgpu\"`")),
            }
        });
        let offered: indexmap::IndexSet<&str> = usable()
            .flat_map(|(_, pool)| &pool.slice_profiles)
            .map(|slice_profile| slice_profile.name.as_str())
            .collect();
        let error = Error::new(format!("no pool that this tenant may use offers the profile `{name}`"));
        let is_own = *profile == self.slice().0;
        let error = error.help(unlocks.unwrap_or_else(|| suggest(&name, offered)));
        if is_own { error.at(self.entry.key().and("profile")) } else { error }
    }
}
