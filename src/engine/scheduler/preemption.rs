//! Evicting work, for a higher priority or to take back guaranteed cards.

use rustc_hash::FxHashMap;

use super::{Job, JobId, Listener, Partition, PartitionSet, Scheduler};
use crate::engine::fleet::ShadowPool;
use crate::scenario::compiled::{JobClass, PoolOption, PurchaseOption, SimInput};
use crate::units::{FOREVER, Micros, Units};

/// Running work is evicted by rising key: preemptible, then lowest, then newest.
pub(super) fn eviction_key<T>(job_class: &JobClass, job: &Job<T>) -> u128 {
    let firmness = u128::from(!job_class.preemptible) << 2 | job_class.class as u128;
    firmness << 93 | u128::from(job_class.priority.abs_diff(i32::MIN)) << 61 | u128::from((1 << 61) - 1 - job.sequence)
}

/// What part one request could ever have in an eviction.
pub(super) struct Reach {
    pub(super) is_evictable: bool,
    pub(super) outranks_some: bool,
    /// Whether a guarantee could cover it.
    pub(super) has_guarantee: bool,
}

impl Reach {
    pub(super) fn of_requests(input: &SimInput) -> Vec<Self> {
        let highest = input.job_classes.iter().max_by_key(|job_class| job_class.rank());
        let lowest =
            input.job_classes.iter().filter(|job_class| job_class.preemptible).min_by_key(|job_class| job_class.rank());
        let guaranteed: Vec<usize> =
            (0..input.tenants.len()).filter(|&tenant| input.tenants[tenant].guaranteed > 0).collect();
        let reach = |job_class: &JobClass| {
            let may_be_reclaimed = job_class.class != PurchaseOption::Reserved
                && guaranteed.iter().any(|&tenant| tenant != job_class.tenant);
            Self {
                is_evictable: may_be_reclaimed || highest.is_some_and(|highest| highest.outranks(job_class)),
                has_guarantee: input.tenants[job_class.tenant].guaranteed > 0
                    && job_class.class != PurchaseOption::Spot,
                outranks_some: lowest.is_some_and(|lowest| job_class.outranks(lowest)),
            }
        };
        input.job_classes.iter().map(reach).collect()
    }
}

/// Work that has been told to go, for whichever job is first in `class_queue` when the time is up.
pub(super) struct Notice {
    due: Micros,
    class_queue: usize,
    option: usize,
    victims: Vec<JobId>,
}

/// Whether work of `request` can have any card of `other`'s at once, so that one more free makes no difference to it.
fn always_evicts(input: &SimInput, job_class: usize, other: &JobClass) -> bool {
    let is_instant = input.scheduler.preemption_notice.0 == 0 && input.scheduler.min_run_time.0 == 0;

    is_instant && input.job_classes[job_class].outranks(other) && input.tenants[other.tenant].guaranteed == 0
}

impl<T> Scheduler<'_, T> {
    /// Carries out the notices that are due, and looks again at work that was too young to evict.
    pub(crate) fn wake(&mut self, now: Micros, listener: &mut impl Listener<T>) {
        while let Some(Notice { class_queue, option: option_index, victims, .. }) =
            self.notices.pop_front_if(|notice| notice.due <= now)
        {
            self.class_queues[class_queue].notices -= 1;
            victims.iter().for_each(|&victim| self.set_notice(victim, false));
            let Some(first) = self.class_queues[class_queue].first() else { continue };
            let job_class = &self.input.job_classes[self.class_queues[class_queue].job_class];
            let option = &job_class.pool_options[option_index];
            let shadow = self.shadow_without(&victims, option);
            let owed = self.encroachment(first.id, option);
            let is_enough =
                shadow.fits() && victims.iter().map(|&victim| self.firm_size(victim)).sum::<Units>() >= owed;
            if is_enough && self.is_within_quota(job_class.tenant, option, 1) {
                self.interrupt(self.needed(victims, option, shadow, owed), now, listener);
                self.start(first.id, option_index, false, now, listener);
            }
        }
        self.active.iter().for_each(|&class_queue| self.class_queues[class_queue].no_victims = 0);
        self.is_unsettled |= !self.active.is_empty();
    }

    #[inline]
    pub(super) fn may_evict(&self, job_class: usize) -> bool {
        self.reaches[job_class].outranks_some || self.is_within_guarantee(job_class, 1)
    }

    /// False only if eviction is sure not to help waiting work, now or after any other work has started.
    pub(super) fn may_gain_by_evicting(&self, id: JobId) -> bool {
        let job = &self.jobs[id];
        let job_class = &self.input.job_classes[job.job_class];
        let class_queue = &self.class_queues[job.class_queue()];
        // The start of a job can make its tenant a borrower of cards, and so give a search new victims.
        let no_victims = if self.has_guarantees { 0 } else { class_queue.no_victims };
        let may_make_room = |option: &PoolOption| {
            let Partition { pool, preemptible, .. } = &self.partitions[option.partition];
            no_victims >> option.partition & 1 == 0
                && preemptible.could_free_enough(pool, &option.gang)
                && self.spares_reserved(id, option)
        };
        self.reaches[job.job_class].has_guarantee
            || class_queue.notices > 0
            || job_class.pool_options.iter().any(may_make_room)
    }

    /// Whether a search for victims that failed for a class queue might succeed, now that a job has `left` a partition.
    #[inline(never)]
    pub(super) fn may_help_to_evict(&self, left: JobId, partition: usize, class_queue: usize) -> bool {
        let left = &self.jobs[left];
        let waiting = self.class_queues[class_queue].job_class;
        let Partition { pool, preemptible, .. } = &self.partitions[partition];
        let could_use_its_nodes = |option: &PoolOption| {
            option.partition == partition
                && left
                    .allocations
                    .iter()
                    .any(|allocation| preemptible.could_clear(pool, allocation.node, &option.gang))
        };
        !always_evicts(self.input, waiting, &self.input.job_classes[left.job_class])
            && (self.has_guarantees || self.input.job_classes[waiting].pool_options.iter().any(could_use_its_nodes))
    }

    /// Evicts work and starts a job in its place, and says so; or gives notice for its class queue.
    pub(super) fn preempt(
        &mut self,
        id: JobId,
        option_index: usize,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) -> bool {
        let job_class = self.jobs[id].job_class;
        let class_queue = self.jobs[id].class_queue();
        let tenant = self.input.job_classes[job_class].tenant;
        let option = &self.input.job_classes[job_class].pool_options[option_index];
        let notice = self.input.scheduler.preemption_notice.0;
        while self.class_queues[class_queue].notices < self.class_queues[class_queue].len()
            && self.class_queues[class_queue].no_victims >> option.partition & 1 == 0
        {
            let jobs = self.class_queues[class_queue].notices + 1;
            if !self.is_within_quota(tenant, option, jobs) || (notice > 0 && !self.jobs[id].can_wait) {
                break;
            }
            self.list_fresh(option.partition);
            match self.victims(id, option, self.is_within_guarantee(job_class, jobs), now) {
                Ok(victims) if notice == 0 => {
                    self.interrupt(victims, now, listener);
                    self.is_unsettled = true;
                    return self.start(id, option_index, false, now, listener);
                }
                Ok(victims) if victims.is_empty() => break,
                Ok(victims) => {
                    victims.iter().for_each(|&victim| self.set_notice(victim, true));
                    self.notices.push_back(Notice { due: now + notice, class_queue, option: option_index, victims });
                    self.class_queues[class_queue].notices += 1;
                    listener.wake_at(now + notice);
                }
                Err(next_chance) => {
                    self.class_queues[class_queue].no_victims |= 1 << option.partition;
                    listener.wake_at(next_chance);
                }
            }
        }
        false
    }

    /// The work whose eviction makes room on `option`, or else when more of it will be old enough.
    fn victims(&self, claimant: JobId, option: &PoolOption, reclaims: bool, now: Micros) -> Result<Vec<JobId>, Micros> {
        let input = self.input;
        let partition = &self.partitions[option.partition];
        let mut victims = Vec::new();
        // A shadow is costly, so none is made until enough would be free in some arrangement.
        let mut free = partition.pool.free();
        let mut shadow = partition.pool.has_room(&option.gang).then(|| ShadowPool::new(&partition.pool, option.gang));
        let mut next_chance = FOREVER;
        // Where its room is someone's unused reservation, as much firm work must go.
        let owed = self.encroachment(claimant, option);
        let mut firm = 0;
        let claimant = &input.job_classes[self.jobs[claimant].job_class];
        let mut taken: FxHashMap<usize, Units> = FxHashMap::default();
        for id in partition.lists.evictable.ids() {
            let job = &self.jobs[id];
            let size = self.option(id).gang.compute;
            let victim = &input.job_classes[job.job_class];
            let index = victim.tenant;
            let owner = &input.tenants[index];
            let holding = &self.holdings[index];
            let taken = taken.entry(index).or_default();
            let is_outranked = claimant.outranks(victim);
            if (shadow.as_ref().is_some_and(ShadowPool::fits) && firm >= owed) || !(is_outranked || reclaims) {
                break;
            }
            // A guarantee shelters neither spot work nor work on someone's reserved cards.
            let is_sheltered =
                !is_outranked || (victim.class != PurchaseOption::Spot && claimant.class != PurchaseOption::Reserved);
            let borrowed = (holding.held - holding.leaving - *taken).saturating_sub(if is_sheltered {
                owner.guaranteed
            } else {
                0
            });
            // Sparing what has just started keeps two tenants from reclaiming from each other for ever.
            let is_reclaimed = reclaims && borrowed > 0 && job.sequence <= self.dispatch_sequence;
            if job.has_notice || !(is_reclaimed || (is_outranked && borrowed >= size)) {
                continue;
            }
            let old_enough = job.started + input.scheduler.min_run_time.0;
            if old_enough > now {
                next_chance = next_chance.min(old_enough);
                continue;
            }
            (*taken, firm) = (*taken + size, firm + self.firm_size(id));
            victims.push(id);
            free.compute += size;
            free.memory += self.option(id).gang.memory;
            if let Some(shadow) = &mut shadow {
                shadow.give(&partition.pool, &job.allocations);
            } else if free.compute >= option.gang.compute && free.memory >= option.gang.memory {
                shadow = Some(self.shadow_without(&victims, option));
            }
        }
        let shadow = shadow.filter(|shadow| shadow.fits() && firm >= owed).ok_or(next_chance)?;
        Ok(self.needed(victims, option, shadow, owed))
    }

    fn shadow_without(&self, victims: &[JobId], option: &PoolOption) -> ShadowPool {
        let pool = self.pool(option.partition);
        let mut shadow = ShadowPool::new(pool, option.gang);
        victims.iter().for_each(|&victim| shadow.give(pool, &self.jobs[victim].allocations));
        shadow
    }

    fn firm_size(&self, id: JobId) -> Units {
        if self.input.job_classes[self.jobs[id].job_class].preemptible { 0 } else { self.option(id).gang.billed() }
    }

    /// Spares each of `victims`, last chosen first, that the shape fits beside.
    fn needed(&self, mut victims: Vec<JobId>, option: &PoolOption, mut shadow: ShadowPool, owed: Units) -> Vec<JobId> {
        victims.reverse();
        victims.retain(|&id| {
            (owed > 0 && self.firm_size(id) > 0)
                || !shadow.try_take(self.pool(option.partition), &self.jobs[id].allocations)
        });
        victims.reverse();
        victims
    }

    fn set_notice(&mut self, id: JobId, has_notice: bool) {
        let size = self.option(id).gang.compute;
        let leaving = &mut self.holdings[self.input.job_classes[self.jobs[id].job_class].tenant].leaving;
        *leaving = if has_notice { *leaving + size } else { *leaving - size };
        self.jobs[id].has_notice = has_notice;
    }

    /// For work that leaves before its time is up.
    pub(super) fn strike_from_notice(&mut self, id: JobId) {
        self.set_notice(id, false);
        self.notices.retain_mut(|notice| {
            notice.victims.retain(|&victim| victim != id);
            self.class_queues[notice.class_queue].notices -= usize::from(notice.victims.is_empty());
            !notice.victims.is_empty()
        });
    }

    pub(super) fn pools_under_notice(&self, class_queue: usize) -> PartitionSet {
        let pool_options = &self.input.job_classes[self.class_queues[class_queue].job_class].pool_options;
        self.notices
            .iter()
            .filter(|notice| notice.class_queue == class_queue)
            .fold(0, |pools, notice| pools | 1 << pool_options[notice.option].partition)
    }
}
