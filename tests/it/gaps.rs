//! Arrivals that are not Poisson, against queueing theory. Times are in hours, and a job's mean length is one.

use cardhour::{Outline, Runner, Scenario};

use crate::support::{LOSS_MODEL, assert_agrees, assert_exact, figure, overrides, run, scenario, warns};

const ONE_CARD: &str = "run.warmup=none; pools.main.nodes=1; training.jobs.patience=forever";
const EVEN: &str = "training.jobs.gaps.dist=deterministic";
const BURSTY: &str = "training.jobs.gaps={ dist = 'gamma', cv = 2 }";

/// The Laplace transform of gamma gaps at a rate an hour.
fn gamma_transform(shape: f64, rate: f64) -> impl Fn(f64) -> f64 {
    move |s| (1.0 + s / (shape * rate)).powf(-shape)
}

/// In G/M/1, the chance of waiting is the root of x = transform(1 - x).
fn mean_wait_s(transform: &dyn Fn(f64) -> f64) -> f64 {
    let root = (0..1000).fold(0.5, |root, _| transform(1.0 - root));
    3600.0 * root / (1.0 - root)
}

/// Takács's formula for the share of arrivals that G/M/c/c refuses.
fn refused_share(servers: u32, transform: &dyn Fn(f64) -> f64) -> f64 {
    let terms = (1..=servers).scan(1.0, |term, busy| {
        let at = transform(busy.into());
        *term *= f64::from(servers - busy + 1) / f64::from(busy) * (1.0 - at) / at;
        Some(*term)
    });
    1.0 / (1.0 + terms.sum::<f64>())
}

#[test]
fn waits_follow_the_root_of_g_m_1() {
    let laws: [(&str, &dyn Fn(f64) -> f64); 3] = [
        (EVEN, &|s| (-s / 0.5).exp()),
        ("training.jobs.gaps={ dist = 'gamma', shape = 3 }", &gamma_transform(3.0, 0.5)),
        (BURSTY, &gamma_transform(0.25, 0.5)),
    ];
    for (gaps, transform) in laws {
        let result = run(LOSS_MODEL, &format!("{ONE_CARD}; run.horizon=40000h; training.jobs.arrivals=0.5/h; {gaps}"));
        assert_agrees(&result, "tenants.jobs.mean_wait_s", mean_wait_s(transform));
        assert!(!warns(&result.warnings, "growing_queue"), "{gaps}");
    }
}

#[test]
fn refusals_follow_takacs() {
    let result = run(LOSS_MODEL, &format!("run.horizon=4000h; {BURSTY}"));
    assert_agrees(&result, "tenants.jobs.refused_share", refused_share(8, &gamma_transform(0.25, 5.0)));
}

#[test]
fn size_finds_the_fleet_that_takacs_gives() {
    let even = |s: f64| (-s / 5.0).exp();
    let laws: [(&str, &dyn Fn(f64) -> f64); 2] = [(EVEN, &even), (BURSTY, &gamma_transform(0.25, 5.0))];
    for (gaps, transform) in laws {
        let needed = (1..).find(|&cards| refused_share(cards, transform) <= 0.035).unwrap();
        let changes = format!("run.horizon=1000h; training.jobs.target.refused_share=3.5%; {gaps}");
        let sized = serde_json::json!(Runner::new().size(&scenario(LOSS_MODEL, &changes)).unwrap());
        assert_eq!(sized["best"]["set"]["pools.main.nodes"], needed, "{gaps}");
    }
}

#[test]
fn even_arrivals_of_even_jobs_never_wait() {
    let jobs = "training.jobs.arrivals=0.9/h; training.jobs.duration=none; training.jobs.duration=1h";
    let result = run(LOSS_MODEL, &format!("{ONE_CARD}; {jobs}; {EVEN}"));
    assert_exact(&result, "tenants.jobs.arrived", 180.0);
    assert_exact(&result, "tenants.jobs.mean_wait_s", 0.0);
}

#[test]
fn the_automatic_warm_up_reaches_the_long_run_of_a_bursty_queue() {
    let short = "run.horizon=200h; run.replications=8000; training.jobs.arrivals=0.7/h";
    let result = run(LOSS_MODEL, &format!("{ONE_CARD}; {short}; {BURSTY}"));
    assert_agrees(&result, "tenants.jobs.mean_wait_s", mean_wait_s(&gamma_transform(0.25, 0.7)));
}

#[test]
fn a_daily_shape_and_batches_keep_their_means() {
    // The window ends at noon on a Monday, so the shape must be followed within the day.
    let demand = "run.horizon=12h; run.replications=1000; pools.main.nodes=100; \
        training.jobs.shape=office-hours; training.jobs.fan_out=3";
    let outline =
        |changes: &str| serde_json::json!(Outline::of(&scenario(LOSS_MODEL, changes)).unwrap())["tenants"].take();
    let poisson = figure(&run(LOSS_MODEL, demand), "tenants.jobs.arrived");
    for gaps in [EVEN, BURSTY] {
        let changes = format!("{demand}; {gaps}");
        let arrived = figure(&run(LOSS_MODEL, &changes), "tenants.jobs.arrived");
        let noise = 2.0 * arrived.half_width().hypot(poisson.half_width());
        assert!(noise < 0.05 * poisson.mean && (arrived.mean - poisson.mean).abs() < noise, "{arrived:?} {poisson:?}");
        assert!(!outline(demand).is_null() && outline(&changes) == outline(demand));
    }
}

#[test]
fn exponential_gaps_are_the_default() {
    let stated = run(LOSS_MODEL, "training.jobs.gaps.dist=exponential");
    assert_eq!(serde_json::json!(stated.figures), serde_json::json!(run(LOSS_MODEL, "").figures));
}

#[test]
fn gaps_that_cannot_hold_are_refused() {
    let elastic = "pools.main.price_per_card_hour=2; \
        training.jobs.response={ elasticity = 1, reference_price_per_card_hour = 2 }";
    for (changes, words) in [
        (format!("{elastic}; {EVEN}"), "remove `gaps`"),
        ("training.jobs.gaps.dist=gamma".to_owned(), "one of `cv` and `shape`"),
        ("training.jobs.gaps={ dist = 'lognormal', cv = 50 }".to_owned(), "use 0.01 to 10"),
        ("training.jobs.gaps=deterministic".to_owned(), "write a table"),
    ] {
        let changed = Scenario::from_toml(LOSS_MODEL).unwrap().with(&overrides(&changes));
        let error = changed.and_then(|scenario| Runner::new().run(&scenario)).err().unwrap().to_string();
        assert!(error.contains(words) && error.contains("gaps"), "{error}");
    }
}
