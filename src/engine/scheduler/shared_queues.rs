//! Job classes that the scheduler cannot tell apart wait in one class queue, so that its work does not grow with the
//! number of tenants. Each class still has its own account of waiting.

use rustc_hash::FxHashMap;

use super::WaitCause;
use super::preemption::Reach;
use crate::scenario::Order;
use crate::scenario::compiled::{JobClass, SimInput};
use crate::units::{Micros, Units};

/// By job class: the first class that is like it, which may be itself.
pub(super) fn first_like_classes(input: &SimInput, reaches: &[Reach], is_random: bool) -> Vec<usize> {
    let mut first_by_traits = FxHashMap::default();
    let first_like = |(index, (job_class, reach)): (usize, (&JobClass, &Reach))| {
        // Random placement draws for each class queue that tries, so the queues are part of its random numbers.
        if is_random || needs_its_own_queue(input, job_class, reach) {
            return index;
        }
        let options =
            job_class.pool_options.iter().map(|option| (option.partition, option.gang, option.speed.to_bits()));
        let traits = (job_class.class as u8, job_class.priority, job_class.preemptible, options.collect::<Vec<_>>());
        *first_by_traits.entry(traits).or_insert(index)
    };
    input.job_classes.iter().zip(reaches).enumerate().map(first_like).collect()
}

/// Whether it can matter whose work it is.
fn needs_its_own_queue(input: &SimInput, job_class: &JobClass, reach: &Reach) -> bool {
    let tenant = &input.tenants[job_class.tenant];
    input.scheduler.order == Order::FairShare
        || tenant.quota < Units::MAX
        || tenant.guaranteed > 0
        || tenant.terms.contract.is_some()
        || (reach.outranks_some && input.scheduler.preemption_notice.0 > 0)
}

/// By cause: how long a class queue has been held up in the window. What this gains while a job is there is its wait.
pub(super) type TimeByCause = [Micros; WaitCause::COUNT];

/// The waiting of one job class's work in one class queue.
#[derive(Clone, Default)]
pub(super) struct WaitAccount {
    waiting: i64,
    /// The queue's times as work left, less those as work joined.
    offsets: [i128; WaitCause::COUNT],
}

impl WaitAccount {
    /// Counts one job in, or with a `change` of -1, out.
    #[inline]
    pub(super) fn add(&mut self, change: i64, held_up: TimeByCause) {
        self.waiting += change;
        self.offsets.iter_mut().zip(held_up).for_each(|(offset, time)| *offset -= i128::from(change * time));
    }

    pub(super) fn waited(&self, held_up: TimeByCause) -> [i128; WaitCause::COUNT] {
        std::array::from_fn(|cause| self.offsets[cause] + i128::from(self.waiting) * i128::from(held_up[cause]))
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::demand::Stream;
    use crate::engine::scheduler::{Deaf, Job, Policies, Scheduler, WaitCause};
    use crate::scenario::Scenario;
    use crate::scenario::compiled::SimInput;
    use crate::units::FOREVER;

    #[test]
    fn like_tenants_wait_in_one_queue_and_keep_their_own_accounts() {
        let mut text = "format = 1
            pools.main = { card = 'h100-80gb', nodes = 1, cards_per_node = 1 }
            training.limited = { arrivals = '1/h', duration = '1h', quota_cards = 1 }\n"
            .to_owned();
        text.extend((1..=50).map(|tenant| format!("training.t{tenant} = {{ arrivals = '1/h', duration = '1h' }}\n")));
        let input = SimInput::compile(&Scenario::from_toml(&text).unwrap()).unwrap();
        let policies = Policies::new(&input, &Default::default());
        let mut scheduler = Scheduler::new(&input, &policies, Stream::of_replication(1, 0), 0);
        // The first job takes the card and fills its tenant's quota. Job class n then asks at time n.
        for job_class in [0].into_iter().chain(0..=50) {
            let id = scheduler.jobs.insert(100, || Job::new(job_class, job_class, 1000, FOREVER, ()));
            scheduler.submit(id, job_class as i64, &mut Deaf);
        }
        assert_eq!(scheduler.active.len(), 2);
        assert_eq!(scheduler.waited(0, 60)[WaitCause::Quota as usize], 60);
        for job_class in 1..=50 {
            let mut expected = [0; WaitCause::COUNT];
            expected[WaitCause::Capacity as usize] = 60 - job_class as i128;
            assert_eq!(scheduler.waited(job_class, 60), expected);
        }
    }
}
