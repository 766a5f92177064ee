//! The entry points of the fuzzers in `.fuzz/`. Each panics if its input breaks a parser's promises.

use crate::units::{
    Amount, Days, Duration, Growth, Interval, Patience, Quantity, Rate, ReservedCards, Share, ShareRate, TimeOfDay,
};
use crate::{Override, Result, Scenario, Study, import};

const BASE: &str = "format = 1
pools.main = { card = 'h100-80gb', nodes = 2, cards_per_node = 8, cost.rent_per_card_hour = 2 }
training.jobs = { arrivals = '8/h', duration = '1h' }
inference.chat = { load = '4/s', replica_capacity = '1/s' }
";

/// A whole file, as each kind of table.
pub fn tables(bytes: &[u8]) {
    import::fuzzing::table(bytes);
}

/// A number, a duration, a date or a list of resources.
pub fn cells(text: &str) {
    import::fuzzing::cell(text);
}

/// A quantity, a scenario file, or overrides one a line.
pub fn scenarios(text: &str) {
    fn quantity<Q: Quantity>(text: &str) {
        assert!(
            Q::from_text(text).ok().is_none_or(|read| read.value().is_finite() && read.value() >= 0.0),
            "{}",
            Q::NAME
        );
    }
    for check in [
        quantity::<Amount>,
        quantity::<Days>,
        quantity::<Duration>,
        quantity::<Growth>,
        quantity::<Interval>,
        quantity::<Patience>,
        quantity::<Rate>,
        quantity::<ReservedCards>,
        quantity::<Share>,
        quantity::<ShareRate>,
        quantity::<TimeOfDay>,
    ] {
        check(text);
    }
    if may_name_a_file(text) {
        return;
    }
    shown(Scenario::from_toml(text));
    if let Some(overrides) = shown(text.lines().map(str::parse).collect::<Result<Vec<Override>>>()) {
        for change in &overrides {
            assert_eq!(
                change.to_string().parse::<Override>().ok().map(|read| read.to_string()),
                Some(change.to_string())
            );
        }
        shown(base().with(&overrides));
    }
}

/// What `--vary`, `--sensitivity` and `--require` take.
pub fn studies(text: &str) {
    shown(Study::of(base()).vary(text));
    shown(Study::of(base()).sensitivity(text));
    shown(Study::of(base()).require(text));
}

fn base() -> Scenario {
    thread_local!(static SCENARIO: Scenario = Scenario::from_toml(BASE).expect("the base is sound"));
    SCENARIO.with(Scenario::clone)
}

/// A fuzzer must open no path of its own making. An escape could spell the key.
fn may_name_a_file(text: &str) -> bool {
    text.contains("trace") || ["\\u", "\\U", "\\x"].iter().any(|escape| text.contains(escape))
}

/// Showing an error quotes the input, which must not fail either.
fn shown<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().contains('\x1b'))).ok()
}
