//! Credits, and the cost of support.

use crate::support::{Folder, STEADY, assert_exact, run, run_with_outages};

const SLA: &str =
    "tariffs.gold.sla=[{ below='99%', credit='30%' }, { below='99.9%', credit='10%' }]; inference.api.tariff=gold";
/// Two customers, each on a node of its own.
const APART: &str =
    "pools.main.nodes=2; pools.main.cards_per_node=1; inference.api.load=2/s; inference.api.customers=2";

#[test]
fn each_customers_month_is_judged_alone() {
    let result = run_with_outages("0,100,102 1,800,830", &format!("{SLA}; {APART}"));
    let credits = [2.0 * 728.0 * 0.1, 2.0 * 700.0 * 0.3];
    assert_exact(&result, "credits", credits.iter().sum());
    assert_exact(&result, "revenue", 2.0 * (2920.0 - 32.0) - credits.iter().sum::<f64>());
    assert_exact(&result, "discounts", 0.0);
    assert_exact(&result, "tenants.api.breach_share", 0.5);
    assert_exact(&result, "tenants.api.worst_month_availability", 700.0 / 730.0);
    for (index, credit) in credits.into_iter().enumerate() {
        let [of_customer, of_month] =
            [result.customers[index].credits, result.months[index].credits].map(|credits| credits.unwrap().mean);
        assert!((of_customer - credit).abs() < 1e-9 && (of_month - credit).abs() < 1e-9);
    }
}

#[test]
fn a_month_exactly_at_the_level_is_no_breach() {
    assert_exact(&run_with_outages("0,100,100.73", &format!("{SLA}; {APART}")), "tenants.api.breach_probability", 0.0);
}

#[test]
fn a_credit_covers_the_reservation_too() {
    let reserved = "tariffs.term={ discount='50%', sla=[{ below='99%', credit='10%' }] }; inference.api.reserve={ tariff='term', cards=4 }";
    let result = run_with_outages("0,100,200", reserved);
    assert_exact(&result, "credits", 4.0 * 730.0 * 0.1);
    // Sold at list, the same month would have earned the same credit.
    let at_list = 8.0 * (630.0 * 0.9 + 730.0);
    assert!((result.discount_effect.unwrap().profit_gain.unwrap().mean - (4.0 * 730.0 * 1.9 - at_list)).abs() < 1e-6);
}

#[test]
fn availability_is_written_by_customer_and_month() {
    let folder = Folder::with(&STEADY.replace("cost.rent", "failures.trace = 'o.csv', cost.rent"));
    folder.write("o.csv", "node,down_h,up_h\n0,730,1095\n");
    folder.output("run s.toml --out out");
    assert!(folder.read("out/availability.csv").ends_with("availability\n2,1,api,1,1\n2,2,api,1,0.5\n"));
}

#[test]
fn support_is_part_of_the_cost_and_of_each_month() {
    let support = "support={ on_call_per_month=1000, monitoring_per_node_month=10, per_incident=300, per_profile_month=50, \
        per_ticket=20, tickets_per_customer='3/mo', tickets_per_interruption=0.5 }; pools.main.slicing=mig; pools.main.profiles=['3g.40gb', 'whole']";
    let result = run_with_outages("0,100,102", &format!("{support}; inference.api.customers=2"));
    assert_exact(&result, "tickets", 2.0 * 2.0 * 3.0 + 4.0 * 0.5);
    assert_exact(&result, "cost.support", 2000.0 + 20.0 + 300.0 + 200.0 + 20.0 * 14.0);
    assert_exact(&result, "cost.total", result.months.iter().map(|month| month.cost.total.unwrap().mean).sum());
    assert_exact(&run(STEADY, "support.on_call_per_month=2920"), "break_even.per_card_hour", 2.0);
}
