//! The controls that a buyer's file gets.

use super::controls::SliderRange::{AtLeast, Money, UpTo};
use super::controls::{Control, Controls, MAX_OF_A_KIND};
use super::lent;
use crate::analysis::buy::Purchase;
use crate::error::Key;

pub(super) fn of(purchase: &Purchase) -> Vec<Control> {
    let mut controls = Controls::of(purchase.document.table().clone(), purchase.currency());
    controls.group = "Traffic";
    if !lent::monthly_counts(purchase).is_empty() {
        controls.lent_slider("All traffic", Key::of(&[lent::DEMAND]), "100%", UpTo(1000.0));
    }
    controls.slider("Input that is cached", Key::of(&["traffic", "cached_share"]), UpTo(100.0));
    controls.slider_or("Work that can wait a day", Key::of(&["traffic", "batch_share"]), "0%", UpTo(100.0));

    controls.group = "Prices";
    let apis = controls.value(&Key::of(&["apis"])).and_then(toml::Value::as_table).cloned().unwrap_or_default();
    for name in apis.keys().take(MAX_OF_A_KIND) {
        for side in ["input", "cached", "output"] {
            let key = Key::of(&["apis", name, &format!("{side}_per_million")]);
            controls.slider(format!("{name}: a million {side} tokens"), key, Money(0.1));
        }
    }
    controls.slider("Rent per card-hour", Key::of(&["server", "rent_per_card_hour"]), Money(1.0));
    controls.slider("Capex per card", Key::of(&["owned", "capex_per_card"]), Money(1.0));

    controls.group = "Assumptions";
    controls.slider("Spare servers", Key::of(&["server", "spares"]), AtLeast(4.0));
    controls.slider("Engineers' hours a month", Key::of(&["extras", "engineer_hours_per_month"]), AtLeast(160.0));
    controls.slider("An engineer's hour", Key::of(&["extras", "engineer_per_hour"]), Money(100.0));

    controls.group = "Needs";
    for (label, name) in [
        ("A private model", "private_model"),
        ("Data stays in the region", "data_residency"),
        ("A promise of latency", "latency_contract"),
        ("Nobody is on call", "nobody_on_call"),
    ] {
        controls.menu(label, Key::of(&["needs", name]), [false, true]);
    }
    controls.all
}
