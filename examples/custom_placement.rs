//! Supplies a placement policy of one's own, and measures what it does.
//!
//! A `4g.40gb` slice can begin only at slot 0. First fit puts small slices there first, so this
//! policy fills each card from its far end instead.
//!
//! Run it with `cargo run --example custom_placement`.

use cardhour::{Candidate, Placement, Runner, Scenario};

struct FromTheFarEnd;

impl Placement for FromTheFarEnd {
    /// Work goes where this is least: the highest start slot, and of those the fullest card.
    fn cost(&self, candidate: &Candidate<'_>) -> f64 {
        candidate.free_compute() - f64::from(candidate.start_slot().unwrap_or(0))
    }
}

const SCENARIO: &str = r#"
format = 1
run = { horizon = "28d", replications = 20 }
scheduler = { placement = "first-fit" }

[pools.main]
card = "h100-80gb"
nodes = 1
cards_per_node = 8
slicing = "mig"
cost = { rent_per_card_hour = 2 }

[agents.small]
arrivals = "14/h"
profile = "1g.10gb"
duration = { dist = "exponential", mean = "1h" }
patience = "0s"

[training.large]
arrivals = "5/h"
profile = "4g.40gb"
duration = { dist = "exponential", mean = "1h" }
patience = "0s"
"#;

fn main() -> cardhour::Result<()> {
    let scenario = Scenario::from_toml(SCENARIO)?;
    let results = [Runner::new().run(&scenario)?, Runner::new().placement(FromTheFarEnd).run(&scenario)?];
    let figure = |path| results.each_ref().map(|result| result.figure(path).expect("jobs arrive, and some run"));
    let refused = figure("tenants.large.refused_share");
    let price = figure("break_even.per_card_hour");
    for (index, policy) in ["first fit", "from the far end"].iter().enumerate() {
        let percent = refused[index].mean * 100.0;
        let price = price[index].mean;
        println!("{policy:16} refuses {percent:4.1}% of large jobs, and breaks even at ${price:.2} a card-hour");
    }
    // The 95% intervals are apart, so neither gain is simulation noise.
    assert!(refused[1].high < refused[0].low && price[1].high < price[0].low);
    Ok(())
}
