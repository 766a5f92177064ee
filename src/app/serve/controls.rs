//! The sliders and menus that a scenario gets.

use toml::Value;

use crate::analysis::number_and_unit;
use crate::error::Key;
use crate::scenario::{Policy, Scenario, TenantEntry, TenantKind};

/// The most pools, tenants, tariffs, windows and tiers that get controls of their own.
const MAX_OF_A_KIND: usize = 12;

pub(super) const ALL_DEMAND: &str = "demand";
pub(super) const NIGHT_DISCOUNT: &str = "night_discount";
pub(super) const FLEXIBLE_SHARE: &str = "flexible_share";
pub(super) const RESERVED_DISCOUNT: &str = "reserved_discount";
pub(super) const NIGHT_TARIFF: &str = "night";
pub(super) const RESERVED_TARIFF: &str = "reserved";

pub(super) struct Control {
    pub(super) group: &'static str,
    pub(super) label: String,
    /// The control's name in requests.
    pub(super) id: Key,
    /// Whether `id` is the scenario's key that it sets. The others each set several.
    pub(super) is_key: bool,
    pub(super) input: Widget,
}

pub(super) enum Widget {
    Slider(Slider),
    Menu { start: String, options: Vec<String> },
}

/// A typed number may lie beyond its ends.
pub(super) struct Slider {
    pub(super) start: f64,
    pub(super) least: f64,
    pub(super) most: f64,
    pub(super) step: f64,
    /// As a file writes it after the number.
    pub(super) unit: String,
    pub(super) is_whole: bool,
}

/// Where a slider ends.
#[derive(Clone, Copy)]
enum SliderRange {
    /// From one step to twice the start.
    AboveZero,
    /// From zero to twice the start, or to this if it is more.
    AtLeast(f64),
    /// From zero to this.
    UpTo(f64),
}

struct ControlsBuilder<'a> {
    scenario: &'a Scenario,
    /// The scenario with its defaults.
    keys: Value,
    group: &'static str,
    controls: Vec<Control>,
}

pub(super) fn controls(scenario: &Scenario) -> Vec<Control> {
    let keys = Value::Table(scenario.file.to_table());
    let mut builder = ControlsBuilder { scenario, keys, group: "", controls: Vec::new() };
    type Fill<'a> = fn(&mut ControlsBuilder<'a>);
    let groups: [(_, Fill<'_>); 5] = [
        ("Fleet", ControlsBuilder::fleet),
        ("Demand", ControlsBuilder::demand),
        ("Costs", ControlsBuilder::costs),
        ("Prices and discounts", ControlsBuilder::prices),
        ("Policy", ControlsBuilder::policy),
    ];
    for (group, fill) in groups {
        builder.group = group;
        fill(&mut builder);
    }
    builder.controls
}

/// Whether it pays for card-hours, and so could be offered a discount on them.
pub(super) fn pays_by_the_card(tenant: &TenantEntry<'_>) -> bool {
    *tenant.shared().billed && !matches!(tenant.kind, TenantKind::Service(it) if it.price.is_some())
}

impl ControlsBuilder<'_> {
    fn fleet(&mut self) {
        for (key, label) in self.pools() {
            self.slider(label("Nodes in service"), key.and("nodes"), SliderRange::AboveZero);
            let nodes = self.number(&key.and("nodes")).unwrap_or_default();
            self.slider(label("Spare nodes"), key.and("spare_nodes"), SliderRange::AtLeast((nodes / 5.0).max(4.0)));
        }
    }

    fn demand(&mut self) {
        self.share("All demand", Key::of(&[ALL_DEMAND]), 100.0, 200.0);
        let tenants: Vec<_> =
            self.scenario.tenants().filter(|entry| !super::settings::volumes(entry).is_empty()).collect();
        for tenant in tenants.iter().take(MAX_OF_A_KIND).filter(|_| tenants.len() > 1) {
            self.share(tenant.name, Key::of(&[ALL_DEMAND, tenant.name]), 100.0, 200.0);
        }
    }

    fn costs(&mut self) {
        for (key, label) in self.pools() {
            let key = key.and("cost");
            let is_given = |name| self.number(&key.and(name)).is_some_and(|amount| amount > 0.0);
            let is_bought = is_given("capex_per_node");
            let is_rented = is_given("rent_per_card_hour");
            let draws_power = is_given("power_idle_kw") || is_given("power_peak_kw");
            let sliders = [
                (is_bought, "Capex per node", "capex_per_node", SliderRange::AtLeast(0.0)),
                (is_bought, "Life", "life", SliderRange::AboveZero),
                (is_bought, "Cost of capital", "cost_of_capital", SliderRange::AtLeast(25.0)),
                (draws_power, "Energy per kWh", "energy_per_kwh", SliderRange::AtLeast(0.4)),
                (is_rented || !is_bought, "Rent per card-hour", "rent_per_card_hour", SliderRange::AtLeast(2.0)),
            ];
            for (_, words, name, reach) in sliders.into_iter().filter(|&(is_shown, _, _, _)| is_shown) {
                self.slider(label(words), key.and(name), reach);
            }
        }
        self.slider(
            "Overhead per month".to_owned(),
            Key::of(&["business", "overhead_per_month"]),
            SliderRange::AtLeast(2e4),
        );
        for (label, name, reach) in [
            ("Subsidy per month", "subsidy_per_month", SliderRange::AtLeast(0.0)),
            ("Margin", "target_margin", SliderRange::UpTo(60.0)),
        ] {
            let key = Key::of(&["business", name]);
            if self.number(&key).is_some_and(|amount| amount > 0.0) {
                self.slider(label.to_owned(), key, reach);
            }
        }
    }

    fn prices(&mut self) {
        let file = &self.scenario.file;
        for (key, label) in self.pools().into_iter().filter(|_| !file.sells_only_tokens()) {
            self.slider(label("List price per card-hour"), key.and("price_per_card_hour"), SliderRange::AtLeast(1.0));
        }
        for name in file
            .inference
            .iter()
            .filter(|&(_, service)| service.price.is_some())
            .take(MAX_OF_A_KIND)
            .map(|(name, _)| name)
        {
            for side in ["input", "output"] {
                let key = Key::of(&["inference", name, "price", &format!("{side}_per_million")]);
                self.slider(format!("{name}: a million {side} tokens"), key, SliderRange::AtLeast(0.1));
            }
        }
        for (name, tariff) in file.tariffs.iter().take(MAX_OF_A_KIND) {
            let key = Key::of(&["tariffs", name]);
            let part = |list: &str, index: usize| key.and(list).and(&index.to_string()).and("discount");
            if tariff.discount.0 > 0.0 || tariff.windows.is_empty() && tariff.tiers.is_empty() {
                self.slider(format!("{name}: discount"), key.and("discount"), SliderRange::UpTo(90.0));
            }
            for (index, window) in tariff.windows.iter().take(MAX_OF_A_KIND).enumerate() {
                let label = format!("{name}: discount from {} to {}", window.from, window.to);
                self.slider(label, part("windows", index), SliderRange::UpTo(90.0));
            }
            for (index, tier) in tariff.tiers.iter().take(MAX_OF_A_KIND).enumerate() {
                let label = format!("{name}: discount above {} card-hours", tier.above_card_hours.0);
                self.slider(label, part("tiers", index), SliderRange::UpTo(90.0));
            }
        }
        for tenant in self.scenario.tenants().take(MAX_OF_A_KIND) {
            let label = format!("{}: jobs that may be put off (assumed)", tenant.name);
            self.slider(label, tenant.key().and("response").and("flexible"), SliderRange::UpTo(100.0));
        }
        // A scenario that lacks either of the usual tariffs is lent it.
        let payers: Vec<_> = self.scenario.tenants().filter(pays_by_the_card).collect();
        let lacks = |name: &str| !payers.is_empty() && !file.tariffs.contains_key(name);
        if lacks(NIGHT_TARIFF) && payers.iter().all(|entry| entry.shared().tariff.is_none()) {
            self.share("Discount from 22:00 to 06:00", Key::of(&[NIGHT_DISCOUNT]), 0.0, 90.0);
            if file.training.values().any(|tenant| tenant.billed && tenant.response.is_none()) {
                let label = "Training jobs that would wait 12 h for that discount (assumed)";
                self.share(label, Key::of(&[FLEXIBLE_SHARE]), 0.0, 100.0);
            }
        }
        if lacks(RESERVED_TARIFF) && payers.iter().all(|entry| entry.shared().reserve.is_none()) {
            self.share("Discount on reserved cards", Key::of(&[RESERVED_DISCOUNT]), 0.0, 90.0);
        }
    }

    fn policy(&mut self) {
        let words = |all: &[&str]| all.iter().map(|&word| word.to_owned()).collect();
        let menus = [
            ("Placement", "placement", Policy::ALL.iter().map(Policy::to_string).collect()),
            ("Queue", "queue", words(&["fifo", "skip", "backfill"])),
            ("Order", "order", words(&["arrival", "priority", "fair-share"])),
        ];
        for (label, name, options) in menus {
            let id = Key::of(&["scheduler", name]);
            let start = self.value(&id).and_then(Value::as_str).unwrap_or_default().to_owned();
            self.push(label.to_owned(), id, true, Widget::Menu { start, options });
        }
    }

    /// Each pool's key, and what names its controls.
    fn pools(&self) -> Vec<(Key, impl Fn(&str) -> String + use<>)> {
        let pools = &self.scenario.file.pools;
        let each = pools.keys().take(MAX_OF_A_KIND).map(|name| {
            let after = if pools.len() > 1 { format!(" ({name})") } else { String::new() };
            (Key::of(&["pools", name]), move |words: &str| format!("{words}{after}"))
        });
        each.collect()
    }

    /// Adds one for `key`, if the scenario has that.
    fn slider(&mut self, label: String, key: Key, reach: SliderRange) {
        let Some(value) = self.value(&key) else { return };
        let Some((start, unit)) = number_and_unit(value) else { return };
        let slider = Slider::new(start, unit, value.is_integer(), reach);
        self.push(label, key, true, Widget::Slider(slider));
    }

    fn share(&mut self, label: &str, id: Key, start: f64, most: f64) {
        let slider = Slider { step: 5.0, ..Slider::new(start, "%", false, SliderRange::UpTo(most)) };
        self.push(label.to_owned(), id, false, Widget::Slider(slider));
    }

    fn push(&mut self, label: String, id: Key, is_key: bool, input: Widget) {
        self.controls.push(Control { group: self.group, label, id, is_key, input });
    }

    fn value(&self, key: &Key) -> Option<&Value> {
        key.0
            .iter()
            .try_fold(&self.keys, |value, part| value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?)))
    }

    fn number(&self, key: &Key) -> Option<f64> {
        Some(number_and_unit(self.value(key)?)?.0)
    }
}

impl Slider {
    fn new(start: f64, unit: &str, is_whole: bool, reach: SliderRange) -> Self {
        let most = match reach {
            SliderRange::AboveZero => 2.0 * start,
            SliderRange::AtLeast(most) => most.max(2.0 * start),
            SliderRange::UpTo(most) => most.max(start),
        };
        // At least 25 steps, and finer ones if the start then lies on one.
        let coarse = libm::pow(10.0, libm::log10(most / 25.0).floor()).max(if is_whole { 1.0 } else { 1e-6 });
        let holds_start = |step: &f64| ((start / step).round() - start / step).abs() < 1e-6;
        let step =
            [coarse, coarse / 2.0, coarse / 10.0].into_iter().find(holds_start).filter(|_| !is_whole).unwrap_or(coarse);
        let least = if matches!(reach, SliderRange::AboveZero) { step } else { 0.0 };
        Self { start, least, most, step, unit: unit.to_owned(), is_whole }
    }
}
