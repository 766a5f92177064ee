//! What a study or a comparison tells its reader to check, and the figures that it can show.

use crate::support::{Folder, LOSS_MODEL, STEADY};

const UNUSED_TARIFF: &str = "no tenant names it";

fn with_a_deal() -> Folder {
    Folder::with(&format!("{STEADY}tariffs.deal.discount = '10%'\n"))
}

#[test]
fn a_key_that_works_in_some_variant_is_not_called_idle() {
    let folder = with_a_deal();
    for words in [
        "compare s.toml --variant inference.api.tariff=deal",
        "study s.toml --set inference.api.tariff=deal --vary inference.api.tariff=none,deal",
    ] {
        assert!(!folder.output(words).contains(UNUSED_TARIFF), "{words}");
        assert!(!folder.output(&format!("{words} --json")).contains(UNUSED_TARIFF), "{words}");
    }
}

#[test]
fn a_key_that_works_in_no_variant_is_named_once() {
    let folder = with_a_deal();
    for words in [
        "compare s.toml --variant tariffs.deal.discount=20%",
        "compare s.toml --set tariffs=none --variant tariffs.other.discount=20%",
        "study s.toml --vary tariffs.deal.discount=10%,20%",
    ] {
        assert_eq!(folder.output(words).matches(UNUSED_TARIFF).count(), 1, "{words}");
    }
}

#[test]
fn a_study_shows_flags_and_plain_numbers() {
    let folder = Folder::with(&format!("{LOSS_MODEL}target.refused_share = '5%'\n"));
    let words = "study s.toml --vary pools.main.nodes=4,12 --show targets_met --show scenario.pools.main.nodes";
    let screen = folder.output(words);
    let row = |nodes: &str| {
        let mut rows = screen.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        rows.find(|cells| cells.first() == Some(&nodes)).unwrap()
    };
    assert_eq!((&row("4")[..3], &row("12")[..3]), (&["4", "no", "4"][..], &["12", "yes", "12"][..]), "{screen}");
    assert_eq!(folder.json(words)["points"][1]["figures"]["targets_met"]["mean"], 1.0);
}

#[test]
fn a_best_point_is_told_to_look_further_only_where_there_is_room() {
    let folder = with_a_deal();
    let is_told_to_widen = |vary: &str, goal: &str| {
        folder
            .output(&format!("study s.toml --set inference.api.tariff=deal --vary {vary} {goal}"))
            .contains("widen the range")
    };
    assert!(is_told_to_widen("tariffs.deal.discount=50%,90%", "--minimize revenue"));
    assert!(!is_told_to_widen("tariffs.deal.discount=50%,100%", "--minimize revenue"));
    assert!(is_told_to_widen("pools.main.nodes=2,3", "--minimize cost.total"));
    assert!(!is_told_to_widen("pools.main.nodes=1,2", "--minimize cost.total"));
}

#[test]
fn a_lopsided_interval_is_shown_by_its_ends() {
    let words = "study s.toml --vary pools.main.nodes=3,20 --show tenants.jobs.refused_share --set run.horizon=100h";
    let screen = Folder::with(LOSS_MODEL).output(words);
    let row = |nodes: &str| screen.lines().find(|line| line.trim_start().starts_with(nodes)).unwrap();
    assert!(row("3 ").contains('±') && row("20 ").contains("0% (0% to "), "{screen}");
}
