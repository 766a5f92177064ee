//! How demand answers prices, and when customers leave.

use crate::support::{Folder, LOSS_MODEL, STEADY, assert_agrees, assert_exact, figure, run, run_once};

const AMPLE: &str = "pools.main.nodes=400; pools.main.price_per_card_hour=2";
const NIGHT: &str = "tariffs.night.windows=[{ from='00:00', to='08:00', discount='50%' }]; training.jobs.tariff=night";

#[test]
fn a_deeper_discount_moves_more_work() {
    let jobs = "training.jobs.duration=1s; training.jobs.arrivals=50/h; run.horizon=240h";
    let response = "training.jobs.response={ flexible='50%', max_delay='12h', delay_cost='10%/h' }";
    for discount in [0.2, 0.6] {
        let result = run(
            LOSS_MODEL,
            &format!("{AMPLE}; {jobs}; {NIGHT}; {response}; tariffs.night.windows.0.discount={discount}"),
        );
        assert_agrees(&result, "tenants.jobs.deferred_share", 0.5 * (discount / 0.1) / 24.0);
    }
}

#[test]
fn the_rush_when_a_window_opens_shows_hour_by_hour() {
    let folder = Folder::with(&format!(
        "{}tariff = 'night'\nresponse = {{ flexible = '100%', max_delay = '6h' }}\n\
         [tariffs.night]\nwindows = [{{ from = '12:00', to = '18:00', discount = '50%' }}]\n",
        LOSS_MODEL
            .replace("nodes = 8", "nodes = 900")
            .replace("5/h", "100/h")
            .replace("{ dist = \"exponential\", mean = \"1h\" }", "'1h'")
    ));
    folder.output("run s.toml --replications 2 --set run.horizon=1d --out out");
    let held: Vec<f64> = folder
        .read("out/hours.csv")
        .lines()
        .skip(1)
        .map(|row| row.split(',').nth(5).unwrap().parse().unwrap())
        .collect();
    assert!(held[9] == 0.0 && held[12] > 550.0 && held[14] < 140.0, "{held:?}");
}

#[test]
fn work_picks_the_pool_that_is_cheapest_for_its_speed() {
    let old =
        "pools.old={ card='a100-80gb', nodes=400, cards_per_node=1, price_per_card_hour=1 }; training.jobs.response={}";
    for (speed, unused) in [(0.6, "main"), (0.4, "old")] {
        let result = run(LOSS_MODEL, &format!("{AMPLE}; {old}; training.jobs.speed.old={speed}"));
        assert_exact(&result, &format!("pools.{unused}.capacity.allocated"), 0.0);
    }
}

/// A hundred customers of one card each, for thirty days.
const HUNDRED: &str = "pools.main.nodes=13; inference.api.load=100/s; inference.api.customers=100; \
    run.horizon=721h; run.replications=60";

#[test]
fn customers_leave_at_their_rate_even_under_a_term() {
    let churn = format!("{HUNDRED}; inference.api.churn.rate=2%/d");
    assert_agrees(&run(STEADY, &churn), "tenants.api.customers", 100.0 * (-0.6_f64).exp());
    let term = "tariffs.year={ discount='10%', term='1y' }; inference.api.reserve={ tariff='year', cards=100 }";
    assert_agrees(&run(STEADY, &format!("{churn}; {term}")), "tenants.api.customers", 100.0 * (-0.6_f64).exp());
}

#[test]
fn replacement_holds_the_number_of_customers_steady() {
    let result = run(
        STEADY,
        &format!("{HUNDRED}; inference.api.churn={{ rate='10%/d', replaced_after='10d' }}; run.horizon=60d"),
    );
    // The review of each day ends a stay half a day late on average, and it charges a newcomer nothing before it came.
    let customers = figure(&result, "tenants.api.customers").mean;
    assert!((48.0..56.0).contains(&customers), "{customers}");
}

#[test]
fn a_cheaper_competitor_takes_customers_in_proportion_to_the_gap() {
    let left = |market: f64| {
        let churn = format!("inference.api.churn.if_undercut=1%/d; pools.main.market_price_per_card_hour={market}");
        run_once(STEADY, &format!("{HUNDRED}; {churn}; market.tolerated_premium=50%"))
    };
    assert_exact(&left(2.1), "tenants.api.customers", 100.0);
    assert_agrees(&left(1.6), "tenants.api.customers", 100.0 * (-0.025 * 30.0_f64).exp());
}

#[test]
fn refusals_and_long_waits_drive_customers_away() {
    let lost = |changes: &str| {
        let churn = "training.jobs.churn={ if_refused='50%/d', if_waiting='50%/d', long_wait='30min' }";
        figure(
            &run(LOSS_MODEL, &format!("training.jobs.customers=20; {churn}; {changes}")),
            "tenants.jobs.customers_lost",
        )
        .mean
    };
    assert_eq!(lost("pools.main.nodes=40"), 0.0);
    assert!(lost("pools.main.nodes=4") > 1.5 * lost("pools.main.nodes=8"));
    assert!(lost("pools.main.nodes=4; training.jobs.patience=forever") > 5.0);
}

#[test]
fn every_output_labels_behaviour_as_assumed() {
    let folder = Folder::with(&format!("{LOSS_MODEL}target.refused_share = '9%'\nchurn.rate = '5%/mo'\n"));
    assert!(folder.output("check s.toml").contains("Assumed, not measured"));
    for command in ["run", "size", "compare --variant pools.main.nodes=9", "study --vary pools.main.nodes=8,9"] {
        let out = command.split(' ').next().unwrap();
        assert!(folder.output(&format!("{command} s.toml --out {out}")).contains("Assumed, not measured"), "{command}");
        assert!(folder.read(&format!("{out}/result.json")).contains("assumed_behaviour"));
        assert!(
            folder.read(&format!("{out}/assumed_behaviour.csv")).contains("training.jobs.churn.rate,5%/mo,assumption")
        );
        let page = folder.read(&format!("{out}/report.html"));
        // A phone's chart breaks the sentence into lines.
        let words: Vec<&str> =
            page.split('<').flat_map(|tag| tag.rsplit('>').next().unwrap().split_whitespace()).collect();
        assert_eq!(page.matches("<svg").count(), words.join(" ").matches("is assumed, not measured").count());
    }
}

#[test]
fn a_customer_who_has_left_keeps_no_fixed_or_least_replicas() {
    for key in ["replicas", "min_replicas"] {
        // All leave at the first daily review.
        let changes = format!("inference.api.{key}=6; inference.api.customers=2; inference.api.churn.rate=100%/min");
        assert_exact(&run(STEADY, &changes), "revenue", 6.0 * 24.0 * 2.0);
    }
}
