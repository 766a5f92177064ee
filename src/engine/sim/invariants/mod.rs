//! Plays random scenarios one instant at a time, beside books that share no logic with the simulator.

mod books;
mod floor;
mod outages;
mod scenarios;
mod terms;

use std::cell::RefCell;

use proptest::prelude::*;

use super::conditions::Conditions;
use super::events::{Event, EventKind};
use super::{JobOutcome, Ledger, Sim, replicate};
use crate::engine::demand::{DemandDraw, JobStream};
use crate::engine::scheduler::{Policies, State, WaitCause};
use crate::scenario::compiled::{JobClass, SimInput, Work};
use crate::scenario::{Discipline, Scenario};
use crate::units::{FOREVER, Micros, cards, hours};
use books::{Books, TenantBook};
use floor::{Floor, Need};
use scenarios::Theme;

proptest! {
    #![proptest_config(crate::seeded_cases(CASES))]

    #[test]
    fn hold_in_any_scenario(text in texts(Theme::Everything)) {
        check(&text.0, Theme::Everything, false);
    }

    #[test]
    fn hold_in_a_fluid_fleet(text in texts(Theme::NoFailures)) {
        check(&text.0, Theme::NoFailures, true);
    }

    #[test]
    fn hold_under_any_tariffs(text in texts(Theme::Tariffs)) {
        terms::check(&text.0);
    }

    #[test]
    fn hold_through_any_outages_and_neighbours(text in texts(Theme::Promises)) {
        outages::check(&text.0);
        terms::check(&text.0);
    }

    #[test]
    fn backfill_never_delays_the_head(text in texts(Theme::PlainBackfill)) {
        check(&text.0, Theme::PlainBackfill, false);
    }
}

/// `.ci/run` raises it to 1,000 with `PROPTEST_CASES`.
const CASES: u32 = 200;

/// A scenario that a failure prints as a file.
struct Text(String);

impl std::fmt::Debug for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "\n{}", self.0)
    }
}

fn texts(theme: Theme) -> impl Strategy<Value = Text> {
    any::<u64>().no_shrink().prop_map(move |seed| Text(scenarios::draw(seed, theme)))
}

/// One pool's integrals over the window, in card-hours. Pairs are compute and memory.
#[derive(Clone, Default)]
struct PoolBook {
    down: f64,
    spare: f64,
    allocated: [f64; 2],
    free: [f64; 2],
    /// By request.
    unusable: Vec<[f64; 2]>,
}

fn check(text: &str, theme: Theme, is_fluid: bool) {
    let scenario = Scenario::from_toml(text).unwrap();
    let mut input = SimInput::compile(&scenario).unwrap();
    input.pools.iter_mut().for_each(|pool| pool.hardware.is_fluid = is_fluid);
    let input = &input;
    let pools = 0..input.pools.len();
    let policies = Policies::new(input, &Default::default());
    let needs_of = |job_class: &JobClass| {
        let need = |pool| {
            job_class
                .pool_options
                .iter()
                .any(|option| option.pool == pool)
                .then(|| Need::new(&scenario, job_class, pool))
        };
        pools.clone().map(need).collect()
    };
    let needs: Vec<Vec<Option<Need>>> = input.job_classes.iter().map(needs_of).collect();
    let books = RefCell::new(Books {
        input,
        needs: &needs,
        floors: pools.clone().map(|pool| Floor::new(&scenario, pool, is_fluid)).collect(),
        held: Vec::new(),
        tenants: vec![TenantBook::default(); input.tenants.len()],
        asked_h: vec![0.0; input.job_classes.len()],
        now: None,
    });
    let mut pool_books = vec![PoolBook { unusable: vec![[0.0; 2]; needs.len()], ..PoolBook::default() }; pools.len()];
    let mut observer = &books;
    let mut sim =
        Sim::open(input, &policies, Conditions::of_replication(input, 0), &Default::default(), Some(&mut observer))
            .unwrap();
    let mut now = 0;
    let mut promise = None;
    while now < input.horizon {
        books.borrow_mut().now = Some(now);
        sim.run_until(Event::new(now + 1, EventKind::Finish, 0)).unwrap();
        let arrival = sim.next_arrival();
        let next = sim.world.calendar.next().min(arrival).time().min(input.horizon);
        let books = &mut books.borrow_mut();
        for (pool, book) in pool_books.iter_mut().enumerate() {
            check_nodes(&sim, books, pool, book, hours(next - now));
        }
        check_queue(&sim, books, now, hours(next - now));
        if theme == Theme::PlainBackfill {
            promise = check_head(&sim, books, promise, now);
        }
        now = next;
    }
    books.borrow_mut().now = Some(input.horizon);
    // What a service asked for is what its autoscaler wanted, which no observer hears.
    sim.world.close_services();
    for tenant in &input.tenants {
        let Work::Service(service) = &tenant.work else { continue };
        books.borrow_mut().asked_h[service.job_class] =
            super::meter::in_hours(sim.world.meter.asked[service.job_class]);
    }
    let ledger = sim.close().unwrap();
    for book in &mut books.borrow_mut().tenants {
        book.total_wait_s += book.never_started as f64 * hours(sim.now) * 3600.0;
    }
    let books = books.borrow();
    assert!(books.held.is_empty(), "some work was never closed");
    pool_books.iter().enumerate().for_each(|(pool, book)| check_pool_ledger(&ledger, &books, pool, book));
    (0..input.tenants.len()).for_each(|tenant| check_tenant_ledger(&ledger, &books, tenant));
    let policies = super::WindowPolicies { own: policies.clone(), later: Vec::new() };
    let unwatched = replicate(input, &policies, 0, &Default::default()).unwrap();
    // Luck is measured apart from the simulation.
    assert_eq!(Ledger { luck: unwatched.luck, ..ledger }, unwatched, "watching changed the run");
}

fn check_nodes(sim: &Sim<'_>, books: &mut Books<'_>, pool: usize, book: &mut PoolBook, span_h: f64) {
    let pool_input = &sim.input.pools[pool];
    let floor = &mut books.floors[pool];
    floor.is_up = sim.scheduler.pool(pool).nodes().iter().map(|node| node.is_up).collect();
    assert!((0..floor.is_up.len()).all(|node| floor.is_up[node] || floor.is_empty(node)), "work runs on a down node");
    let down = sim.world.meter.down[pool].level() as usize / floor.cards_per_node;
    let healthy = pool_input.places() as usize - down;
    assert_eq!(floor.nodes_up(), healthy.min(pool_input.hardware.nodes as usize), "the wrong number are in service");
    book.down += (down * floor.cards_per_node) as f64 * span_h;
    book.spare += ((healthy - floor.nodes_up()) * floor.cards_per_node) as f64 * span_h;
    let add = |sums: &mut [f64; 2], level: [u64; 2]| {
        (0..2).for_each(|resource| sums[resource] += cards(level[resource]) * span_h)
    };
    add(&mut book.allocated, floor.held);
    add(&mut book.free, floor.free());
    for (sums, needs) in book.unusable.iter_mut().zip(books.needs) {
        needs[pool].iter().for_each(|need| add(sums, floor.unusable(need)));
    }
}

/// The pools in which `request` is within its tenant's quota.
fn allowed<'a>(books: &Books<'a>, job_class: usize) -> impl Iterator<Item = (usize, &'a Need)> {
    let tenant = books.input.job_classes[job_class].tenant;
    let left = books.input.tenants[tenant].quota - books.tenants[tenant].holds;
    let needs = books.needs[job_class].iter().enumerate();
    needs.filter_map(move |(pool, need)| Some((pool, need.as_ref().filter(|need| need.total()[0] <= left)?)))
}

fn cause(books: &Books<'_>, job_class: usize) -> WaitCause {
    let any = |test: &dyn Fn(&Floor<'_>, &Need) -> bool| {
        allowed(books, job_class).any(|(pool, need)| test(&books.floors[pool], need))
    };
    match () {
        _ if any(&|floor, need| floor.fits(need)) => WaitCause::Behind,
        _ if any(&|floor, need| floor.has_capacity(need)) => WaitCause::Fragmentation,
        _ if any(&|_, _| true) => WaitCause::Capacity,
        _ => WaitCause::Quota,
    }
}

/// Nothing waits without a reason.
fn check_queue(sim: &Sim<'_>, books: &mut Books<'_>, now: Micros, span_h: f64) {
    let input = sim.input;
    let settings = &sim.input.scheduler;
    let mut waiting = vec![0.0; input.job_classes.len()];
    for (_, job) in sim.scheduler.jobs.iter().filter(|(_, job)| job.state == State::Waiting) {
        assert!(job.can_wait, "a job with no patience is in the queue");
        waiting[job.job_class] += 1.0;
    }
    let queue: Vec<(usize, WaitCause)> = (0..waiting.len())
        .filter(|&job_class| waiting[job_class] > 0.0)
        .map(|job_class| (job_class, cause(books, job_class)))
        .collect();
    let is_stuck = queue.iter().any(|(_, cause)| *cause != WaitCause::Behind);
    assert!(is_stuck || queue.is_empty(), "at {now}, all that waits would fit");
    for &(job_class, cause) in &queue {
        let tenant = input.job_classes[job_class].tenant;
        books.tenants[tenant].waiting_h[cause as usize] += waiting[job_class] * span_h;
        // A notice holds back weaker work, even under `skip`.
        if settings.queue != Discipline::Skip || settings.preemption_notice.0 > 0 {
            continue;
        }
        assert_ne!(cause, WaitCause::Behind, "at {now}, request {job_class} fits and was not started");
        for (pool, need) in allowed(books, job_class) {
            let mut cleared = books.floors[pool].clone();
            for held in
                books.held.iter().filter(|held| held.pool == pool && held.started + settings.min_run_time.0 <= now)
            {
                let own = &input.job_classes[job_class];
                let owner = &input.job_classes[held.job_class];
                if owner.preemptible && owner.priority < own.priority && input.tenants[held.tenant].guaranteed == 0 {
                    cleared.give(held.need, &held.places);
                }
            }
            assert!(!cleared.fits(need), "at {now}, request {job_class} could evict its way in and did not");
        }
    }
}

/// Gives which job is the head of the queue, by its arrival and its id, and the latest that it can start by what now runs.
fn check_head(
    sim: &Sim<'_>,
    books: &Books<'_>,
    before: Option<((Micros, usize), Micros)>,
    now: Micros,
) -> Option<((Micros, usize), Micros)> {
    let waiting = sim.scheduler.jobs.iter().filter(|(_, scheduled_job)| scheduled_job.state == State::Waiting);
    let (job, head) = waiting
        .map(|(id, scheduled_job)| ((scheduled_job.payload.arrived, id), scheduled_job))
        .min_by_key(|(job, _)| *job)?;
    let mut floor = books.floors[0].clone();
    let need = books.need(head.job_class, 0);
    assert!(!floor.fits(need), "at {now}, the head fits and was not started");
    let mut ending: Vec<_> = books.held.iter().collect();
    ending.sort_by_key(|held| held.latest_end);
    let last = ending.into_iter().find(|held| {
        floor.give(held.need, &held.places);
        floor.fits(need)
    });
    let start = last.map_or(FOREVER, |held| held.latest_end);
    if let Some((_, promised)) = before.filter(|(earlier_head, _)| *earlier_head == job) {
        assert!(start <= promised, "at {now}, the head was put off from {promised} to {start}");
    }
    Some((job, start))
}

#[track_caller]
fn assert_close(what: &str, reported: f64, own: f64) {
    assert!((reported - own).abs() <= 1e-9 * own.abs().max(1.0), "{what}: the ledger has {reported}, not {own}");
}

fn check_pool_ledger(ledger: &Ledger, books: &Books<'_>, pool: usize, book: &PoolBook) {
    let used = &ledger.pools[pool];
    let pool_input = &books.input.pools[pool];
    let owned = f64::from(pool_input.places() * pool_input.cards_per_node) * hours(books.input.horizon);
    assert_close("owned", used.owned, owned);
    assert_close("down", used.down, book.down);
    assert_close("spare", used.spare, book.spare);
    let weight = |(needs, asked_h): (&Vec<Option<Need>>, &f64)| {
        needs[pool].as_ref().map_or(0.0, |need| cards(need.total()[0]) * asked_h)
    };
    let weights: Vec<f64> = books.needs.iter().zip(&books.asked_h).map(weight).collect();
    let all = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    for (resource, buckets) in [used.compute, used.memory].into_iter().enumerate() {
        let stranded =
            weights.iter().zip(&book.unusable).map(|(weight, unusable)| weight / all * unusable[resource]).sum();
        assert_close("allocated", buckets.allocated, book.allocated[resource]);
        assert_close("stranded", buckets.stranded, stranded);
        assert_close("idle", buckets.idle, book.free[resource] - stranded);
        assert_close("the sum", buckets.allocated + buckets.stranded + buckets.idle + used.spare + used.down, owned);
    }
}

fn check_tenant_ledger(ledger: &Ledger, books: &Books<'_>, index: usize) {
    let input = books.input;
    let used = ledger.tenants.at(index);
    let book = &books.tenants[index];
    let mut allocated = 0.0;
    let mut useful = 0.0;
    for (account, used) in
        input.accounts.iter().zip(ledger.accounts.iter()).filter(|(account, _)| account.tenant == index)
    {
        allocated += used.held_h * cards(input.slice_profile(account).compute);
        useful += used.useful_h * cards(input.slice_profile(account).compute);
    }
    assert_close("a tenant's allocated", allocated, book.allocated);
    assert_close("a tenant's useful", useful, book.useful);
    for (cause, (reported, own)) in used.waiting_h.iter().zip(book.waiting_h).enumerate() {
        assert_close(&format!("waiting for cause {cause}"), *reported, own);
    }
    let tenant = &input.tenants[index];
    let Work::Jobs(terms) = &tenant.work else {
        let requests = used.requests;
        return assert!(
            0.0 <= requests.denied && requests.denied <= requests.unserved && requests.unserved <= requests.offered
        );
    };
    // The demand drawn again, with no fleet to lose it in.
    let draw = super::Conditions::of_replication(input, 0).demand_of(input, index);
    let mut demand = JobStream::new(input, index, terms, DemandDraw { max_volume: 1.0, ..draw });
    let times = std::iter::from_fn(|| {
        Some(demand.next_time()).filter(|&time| time < input.horizon).inspect(|_| _ = demand.take())
    });
    let arrived = times.filter(|&time| time >= 0).count() as u64;
    let jobs = used.jobs;
    let ended = |outcome: JobOutcome| book.outcomes[outcome as usize];
    assert_eq!((jobs.arrived, book.outcomes.iter().sum()), (arrived, arrived), "a job was lost");
    assert_eq!(
        [jobs.completed - jobs.timed_out, jobs.timed_out, jobs.gave_up.iter().sum(), jobs.unfinished],
        [JobOutcome::Completed, JobOutcome::TimedOut, JobOutcome::GaveUp, JobOutcome::Unfinished].map(ended)
    );
    assert_eq!((jobs.attempts, jobs.started, jobs.never_started), (book.attempts, book.started, book.never_started));
    assert_close("the total wait", used.total_wait_s, book.total_wait_s);
}
