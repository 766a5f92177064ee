//! Shared cards, against Markov chains and days worked by hand.

use crate::support::{assert_agrees, assert_exact, erlang_b, replay, run, waits_h};

/// One card and two sizes of slice, each offered one job's worth of load.
const ONE_CARD: &str = r#"format = 1
run = { warmup = "20h", horizon = "8000h", replications = 20 }
scheduler.placement = "first-fit"
pools.main = { card = "a30", nodes = 1, cards_per_node = 1, slicing = "mig" }
training.small = { profile = "1g.6gb", arrivals = "1/h", duration = { dist = "exponential", mean = "1h" }, patience = "0s" }
training.large = { profile = "2g.12gb", arrivals = "1/h", duration = { dist = "exponential", mean = "1h" }, patience = "0s" }
"#;

#[test]
fn mig_slots_follow_their_markov_chain() {
    // A state has a bit for each place that is taken: four for small slices, then two for large.
    const SLOTS: [u32; 6] = [0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b1100];
    let held = |state: usize| (0..6).filter(move |place| state >> place & 1 == 1);
    let taken = |state| held(state).fold(0, |slots, place| slots | SLOTS[place]);
    let first_fit = |state, mut places: std::ops::Range<usize>| places.find(|&place| SLOTS[place] & taken(state) == 0);
    let mut chance = [0.0; 64];
    chance[0] = 1.0;
    for _ in 0..1000 {
        for (state, before) in chance.into_iter().enumerate() {
            for place in held(state).chain(first_fit(state, 0..4)).chain(first_fit(state, 4..6)) {
                chance[state] -= before / 10.0;
                chance[state ^ 1 << place] += before / 10.0;
            }
        }
    }
    let mean = |value: &dyn Fn(usize) -> f64| (0..64).map(|state| chance[state] * value(state)).sum::<f64>();
    let free = |state| 1.0 - f64::from(taken(state).count_ones()) / 4.0;
    let no_large = |state| f64::from(first_fit(state, 4..6).is_none());

    let result = run(ONE_CARD, "run.replications=60");
    assert_agrees(&result, "tenants.small.refused_share", mean(&|state| f64::from(free(state) == 0.0)));
    assert_agrees(&result, "tenants.large.refused_share", mean(&no_large));
    let wrong_shape = mean(&|state| no_large(state) * f64::from(free(state) >= 0.5));
    assert_agrees(&result, "tenants.large.refused_share_by_cause.fragmentation", wrong_shape);
    // Large slices ask for two thirds of the card-hours, and small ones can use any free slot.
    assert_agrees(&result, "capacity.stranded", 8000.0 * 2.0 / 3.0 * mean(&|state| no_large(state) * free(state)));
}

#[test]
fn a_vgpu_card_holds_one_size_at_a_time() {
    let pool = "pools.main.card=v100-16gb; pools.main.slicing=vgpu";
    let result = run(ONE_CARD, &format!("{pool}; training.small.profile=4C; training.large.profile=8C"));
    // The chain is reversible: n slices of one size weigh 1 / n!, and the empty card 1.
    let small = 1.0 + 1.0 / 2.0 + 1.0 / 6.0 + 1.0 / 24.0;
    let large = 1.0 + 1.0 / 2.0;
    let all = 1.0 + small + large;
    assert_agrees(&result, "tenants.small.refused_share", (large + 1.0 / 24.0) / all);
    assert_agrees(&result, "tenants.large.refused_share", (small + 1.0 / 2.0) / all);
}

#[test]
fn a_fixed_layout_is_one_loss_system_for_each_profile() {
    let result = run(ONE_CARD, "pools.main.layout=['2g.12gb', '1g.6gb', '1g.6gb']");
    assert_agrees(&result, "tenants.small.refused_share", erlang_b(2, 1.0));
    assert_agrees(&result, "tenants.large.refused_share", erlang_b(1, 1.0));
}

#[test]
fn memory_fills_a_card_before_compute_does() {
    let profile = "training.small.profile={ compute = '10%', memory_gb = 8 }";
    let result =
        run(ONE_CARD, &format!("training.large=none; pools.main.slicing=fraction; run.replications=40; {profile}"));
    assert_agrees(&result, "tenants.small.refused_share", erlang_b(3, 1.0));
    assert_agrees(&result, "utilization", 0.1 * (1.0 - erlang_b(3, 1.0)));
    assert_agrees(&result, "memory_utilization", (1.0 - erlang_b(3, 1.0)) / 3.0);
}

const MIG_CARD: &str = "pools.main.slicing=mig; pools.main.cards_per_node=1";

#[test]
fn only_a_new_slice_takes_time_to_cut() {
    let tenants = [("a", "0,1,1 2,1,1 6,1,1", "profile = '3g.40gb'"), ("b", "4,1,1", "profile = '1g.10gb'")];
    let result = replay(&format!("{MIG_CARD}; pools.main.recut_time=15min"), &tenants);
    // The second job of `a` finds the first one's slice, and `b` destroys it before the third.
    assert_exact(&result, "tenants.a.allocated", 3.5 * 3.0 / 7.0);
    assert_exact(&result, "tenants.a.useful", 3.0 * 3.0 / 7.0);
    assert_exact(&result, "tenants.b.allocated", 1.25 / 7.0);
}

#[test]
fn a_card_that_is_cut_only_when_empty_makes_other_profiles_wait() {
    let tenants = [("a", "0,3,1", "profile = '3g.40gb'"), ("b", "1,1,1", "profile = '1g.10gb'")];
    assert_eq!(waits_h(&replay(MIG_CARD, &tenants)), [0.0, 0.0]);
    let result = replay(&format!("{MIG_CARD}; pools.main.recut=empty-cards"), &tenants);
    assert_exact(&result, "tenants.b.waiting_hours.fragmentation", 2.0);
}
