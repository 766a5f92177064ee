//! What tenants ask the scheduler for, and the accounts that it is metered in.

use serde::Serialize;

use super::{Checkpoints, GangRequest, ProfileFit, SimInput};
use crate::scenario::{Need, Scenario};
use crate::units::{FOREVER, Micros, cards};

/// One profile and count, as one tenant asks for it, bought in one way.
#[derive(Serialize)]
pub(crate) struct JobClass {
    pub(crate) tenant: usize,
    pub(crate) profile: String,
    pub(crate) need: Option<Need>,
    pub(crate) count: u32,
    /// In the order that they are tried. Empty if no pool, or the tenant's quota, could ever hold it.
    pub(crate) pool_options: Vec<PoolOption>,
    pub(crate) class: PurchaseOption,
    pub(crate) priority: i32,
    pub(crate) preemptible: bool,
    /// The job class of this work as its tenant asks for it, before a job has chosen among the pools.
    pub(crate) asked_as: usize,
    /// The job class of this work on its tenant's own tariff.
    pub(crate) original: usize,
    /// The job classes of this work under a reservation, each with its pool.
    pub(crate) reserved: Vec<(usize, usize)>,
    /// The job class of this work as spot.
    pub(crate) spot: Option<usize>,
    /// The mean number of these that are wanted at once, in the window.
    pub(crate) mean_held: f64,
    pub(crate) starts_per_hour: f64,
}

/// How work is bought. It outweighs priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum PurchaseOption {
    Spot,
    OnDemand,
    Reserved,
}

/// A request in one of the pools that could serve it.
#[derive(Clone, Serialize)]
pub(crate) struct PoolOption {
    pub(crate) pool: usize,
    /// What the scheduler places it on: the pool, or else the pool's spares.
    pub(crate) partition: usize,
    pub(crate) gang: GangRequest,
    /// With what it loses on a profile that is smaller than its need.
    pub(crate) speed: f64,
    pub(crate) account: usize,
    pub(crate) checkpoints: Option<Checkpoints>,
    /// Whether its progress can be saved, slowed or paused.
    pub(crate) tracks_progress: bool,
    /// Whether its starts and ends matter to a reservation, a tariff's rounding or a record of spot.
    pub(crate) has_terms: bool,
}

impl PoolOption {
    /// How long `work` takes here, if nothing disturbs it.
    #[inline]
    pub(crate) fn length(&self, work: Micros) -> Micros {
        let is_as_written = self.speed == 1.0 || work == FOREVER;
        let length = if is_as_written { work } else { ((work as f64 / self.speed).round() as Micros).min(FOREVER) };
        self.checkpoints.as_ref().map_or(length, |checkpoints| checkpoints.length(length))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Account {
    pub(crate) tenant: usize,
    pub(crate) pool: usize,
    pub(crate) slice_profile: usize,
    pub(crate) fit: ProfileFit,
    pub(crate) tariff: usize,
    pub(crate) is_spot: bool,
    pub(crate) is_on_spares: bool,
    /// Whether a reservation of its tenant's would cover it.
    pub(crate) is_coverable: bool,
}

impl JobClass {
    /// Greatest goes first.
    pub(crate) fn rank(&self) -> (PurchaseOption, i32) {
        (self.class, self.priority)
    }

    /// Whether its rank lets it evict `other`.
    pub(crate) fn outranks(&self, other: &Self) -> bool {
        other.preemptible && other.rank() < self.rank()
    }

    /// The pool options on nodes in service, as opposed to spares.
    pub(crate) fn regular_pool_options(&self) -> impl Iterator<Item = &PoolOption> + Clone {
        self.pool_options.iter().filter(|option| option.partition == option.pool)
    }

    pub(super) fn of_class(&self, class: PurchaseOption, pool_options: Vec<PoolOption>) -> Self {
        Self {
            profile: self.profile.clone(),
            pool_options,
            class,
            preemptible: class == PurchaseOption::Spot,
            reserved: Vec::new(),
            spot: None,
            ..*self
        }
    }
}

impl SimInput {
    /// A tenant's requests as it first asks for them.
    pub(crate) fn originals_of(&self, tenant: usize) -> impl Iterator<Item = &JobClass> + Clone {
        self.job_classes
            .iter()
            .enumerate()
            .filter(move |(index, job_class)| job_class.tenant == tenant && job_class.asked_as == *index)
            .map(|(_, job_class)| job_class)
    }

    /// What one slice costs an hour on `option`.
    pub(crate) fn list_price(&self, scenario: &Scenario, option: &PoolOption) -> Option<f64> {
        let slice_profile = self.slice_profile(&self.accounts[option.account]);
        scenario.file.list_price(option.pool, &slice_profile.name, cards(slice_profile.billed()))
    }

    /// The index of `account`, which is added if it is new.
    pub(super) fn account(&mut self, account: Account) -> usize {
        self.accounts.iter().rposition(|known| *known == account).unwrap_or_else(|| {
            self.accounts.push(account);
            self.accounts.len() - 1
        })
    }
}
