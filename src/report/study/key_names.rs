//! The keys of a scenario in plain words, for the titles of charts.

/// The keys that do not explain themselves.
const TERMS: [(&str, &str); 19] = [
    ("tiers.0.discount", "discount on volume"),
    ("price.output_per_million", "price of a million output tokens"),
    ("checkpoint.every", "time between checkpoints"),
    ("profiles", "profiles on sale"),
    ("windows.0.discount", "discount in discount hours"),
    ("response.interruptible", "share of jobs that would take spot"),
    ("churn.rate", "rate of leaving"),
    ("cost.capex_per_node", "price of a node"),
    ("cost.life", "life of a node"),
    ("cost.pue", "PUE"),
    ("cost.energy_per_kwh", "price of a kWh"),
    ("cost.space_per_node_month", "space cost per node-month"),
    ("cost.support_per_node_month", "support cost per node-month"),
    ("cost.rent_per_card_hour", "rent per card-hour"),
    ("price_per_card_hour", "list price per card-hour"),
    ("failures.mtbf", "time between failures"),
    ("failures.repair", "time to repair"),
    ("placement", "placement policy"),
    ("arrivals", "arrival rate"),
];

/// Such as `life of a node (main)`. A key with a quoted name in it stays as it is.
pub(in crate::report) fn input_name(key: &str) -> String {
    if let Some((pool, profile)) = key.strip_prefix("pools.").and_then(|rest| rest.split_once(".price_per_slice_hour."))
    {
        return format!("price of a {} slice ({pool})", profile.trim_matches('"'));
    }
    let Some((table, rest)) = key.split_once('.').filter(|_| !key.contains('"')) else { return key.to_owned() };
    let (owner, rest) = match rest.split_once('.') {
        Some((owner, rest)) if !["run", "business", "scheduler"].contains(&table) => (format!(" ({owner})"), rest),
        _ => (String::new(), rest),
    };
    let term = TERMS.iter().find(|term| term.0 == rest).map(|term| term.1.to_owned());
    term.unwrap_or_else(|| rest.trim_start_matches("cost.").replace(['.', '_'], " ")) + &owner
}
