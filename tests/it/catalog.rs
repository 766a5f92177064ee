//! Which profile a need gets, and which menu pays.

use cardhour::{Runner, Study};

use crate::support::{Folder, STEADY, assert_exact, replay, run, scenario, warns};

const MIG: &str = "pools.main.slicing=mig; pools.main.price_per_card_hour=1";

#[test]
fn a_need_gets_the_smallest_profile_on_sale_that_covers_it() {
    for (menu, need, profile) in [
        ("", "compute = '10%', memory_gb = 10", "1g.10gb"),
        ("", "compute = '10%', memory_gb = 11", "1g.20gb"),
        ("", "compute = '30%', memory_gb = 10", "3g.40gb"),
        ("", "compute = '30%', memory_gb = 10, least_speed = '90%'", "2g.20gb"),
        ("", "compute = '10%', memory_gb = 10, bandwidth = '40%'", "3g.40gb"),
        ("pools.main.profiles=['4g.40gb', 'whole']", "compute = '10%', memory_gb = 10", "4g.40gb"),
        ("pools.main.slicing=fraction", "compute = '30%', memory_gb = 10", "30%/10gb"),
    ] {
        let result = replay(&format!("{MIG}; {menu}"), &[("a", "0,1,1", &format!("need = {{ {need} }}"))]);
        assert_eq!(result.fits[0].profile, profile, "{need}");
    }
}

#[test]
fn a_profile_that_is_too_small_takes_longer() {
    let result = replay(MIG, &[("a", "0,2,1", "profile = '2g.20gb'; need = { compute = '50%', memory_gb = 10 }")]);
    assert!((result.figure("pools.main.price_list.2g.20gb.slice_hours").unwrap().mean - 3.5).abs() < 1e-6);
    assert!((result.figure("tenants.a.undersized_share").unwrap().mean - 1.5 / 3.5).abs() < 1e-6);
}

#[test]
fn jobs_that_the_menu_cannot_serve_are_refused() {
    let result = replay(
        &format!("{MIG}; pools.main.profiles=['1g.10gb']"),
        &[("a", "0,1,1", "need = { compute = '50%', memory_gb = 10 }")],
    );
    assert_exact(&result, "tenants.a.refused_share", 1.0);
    assert!(warns(&result.warnings, "never_fits"));
}

#[test]
fn a_poor_fit_is_a_higher_price_to_demand() {
    let tenant = "inference.api.need={ compute='12.5%', memory_gb=10 }; inference.api.response={ reference_price_per_card_hour=2, elasticity=1 }";
    let result = run(STEADY, &format!("pools.main.slicing=mig; pools.main.profiles=['3g.40gb']; {tenant}"));
    assert_exact(&result, "tenants.api.volume_factor", 0.25);
}

#[test]
fn a_study_finds_the_most_profitable_menu() {
    // Eight cards hold all 16 replicas only as halves or less, and halves earn the most.
    let base = "pools.main.slicing=mig; support.per_profile_month=100; inference.api.load=16/s; inference.api.need={ compute='10%', memory_gb=5 }";
    let study =
        Study::of(scenario(STEADY, base)).maximize("profit").require("tenants.api.availability >= 99%").unwrap();
    let study = study.vary("pools.main.profiles={ subsets_of = ['1g.10gb', '3g.40gb', 'whole'] }").unwrap();
    let result = Runner::new().study(&study).unwrap();
    assert_eq!(result.points.len(), 7);
    let best = result.best.unwrap().result;
    assert_eq!(best.figures.pools["main"].price_list.keys().collect::<Vec<_>>(), ["3g.40gb"]);
}

#[test]
fn a_menu_or_a_need_that_cannot_work_names_its_key() {
    let folder = Folder::with(STEADY);
    for (change, cause) in [
        ("pools.main.profiles=['3g.4gb']", "did you mean `3g.40gb`"),
        ("pools.main.profiles=['3g.40gb']", "sells only its `profiles`"),
        ("inference.api.need={compute='10%',memory_gb=100}", "covers a need of 10% and 100 GB"),
        ("inference.api.profile=smallest", "there is no `need`"),
        ("pools.main.oversubscription=2", "without `slicing = \"fraction\"`"),
    ] {
        let message = folder.error(&format!("run s.toml --set pools.main.slicing=mig --set {change}"));
        assert!(message.contains(cause), "{message}");
    }
}
