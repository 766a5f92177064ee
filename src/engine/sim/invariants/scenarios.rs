//! Small, crowded scenarios that mix every feature at random.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};

use crate::engine::demand::Random;
use crate::scenario::Scenario;
use crate::scenario::compiled::SimInput;

const WHOLE: &str = "\"whole\"";
const MIG: [&str; 6] = ["\"1g.10gb\"", "\"1g.20gb\"", "\"2g.20gb\"", "\"3g.40gb\"", "\"4g.40gb\"", WHOLE];
const LAYOUT: [&str; 3] = ["\"3g.40gb\"", "\"2g.20gb\"", "\"1g.10gb\""];
const VGPU: [&str; 5] = ["\"4C\"", "\"8C\"", "\"16C\"", "\"32C\"", WHOLE];
const FRACTIONS: [&str; 5] = [
    "{ compute = \"25%\", memory_gb = 40 }",
    "{ compute = \"60%\", memory_gb = 10 }",
    "{ compute = \"10%\", memory_gb = 20 }",
    "{ compute = \"100%\", memory_gb = 20 }",
    WHOLE,
];

/// What a scenario is to exercise.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Theme {
    Everything,
    /// For the fluid what-if, which allows none.
    NoFailures,
    /// One pool and one line by arrival, where nothing but a later job could delay the head.
    PlainBackfill,
    /// Everything, with reservations, spot, windows and churn.
    Tariffs,
    /// Tariffs, with every kind of outage, checkpoints and needs.
    Promises,
}

impl Theme {
    fn has_tariffs(self) -> bool {
        matches!(self, Self::Tariffs | Self::Promises)
    }
}

/// The text of a valid scenario.
pub(super) fn draw(seed: u64, theme: Theme) -> String {
    let mut writer = Writer { random: Random::seed_from_u64(seed), theme, text: String::new() };
    loop {
        writer.scenario();
        let text = std::mem::take(&mut writer.text);
        // A request or a reservation that fits nowhere is the only fault that chance may bring.
        match SimInput::compile(&Scenario::from_toml(&text).unwrap_or_else(|error| panic!("{error}"))) {
            Ok(_) => return text,
            Err(error) => assert!(
                [" x `", "are reserved", "can run in pool", "covers a need"]
                    .iter()
                    .any(|word| error.message().contains(word)),
                "{error}"
            ),
        }
    }
}

struct Writer {
    random: Random,
    theme: Theme,
    text: String,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn key<T: Copy + std::fmt::Debug>(&mut self, key: &str, values: &[T]) {
        let value = self.pick(values);
        self.line(&format!("{key} = {value:?}"));
    }

    fn sometimes<T: Copy + std::fmt::Debug>(&mut self, chance: f64, key: &str, values: &[T]) {
        if self.random.random_bool(chance) {
            self.key(key, values);
        }
    }

    fn scenario(&mut self) {
        let is_plain = self.theme == Theme::PlainBackfill;
        self.line("format = 1\n[run]");
        // Customers decide once a day.
        self.line(if self.theme.has_tariffs() { "horizon = '54h'" } else { "horizon = '16h'" });
        self.key("warmup", &["0s", "3h"]);
        let seed = self.random.random::<u32>();
        self.key("seed", &[seed]);
        self.sometimes(0.3, "forecast_error", &["30%"]);
        self.line("[scheduler]");
        self.key("placement", &["first-fit", "best-fit", "spread", "random", "fgd", "least-waste"]);
        self.key("queue", if is_plain { &["backfill"] } else { &["fifo", "skip", "skip", "backfill"] });
        if !is_plain {
            self.sometimes(0.5, "backfill_depth", &[2, 50]);
            self.key("order", &["arrival", "priority", "fair-share", "shortest-first"]);
            self.sometimes(0.3, "preemption_notice", &["2min", "30min"]);
            self.sometimes(0.3, "min_run_time", &["5min", "1h"]);
        }
        let pools = if is_plain { 1 } else { self.pick(&[1, 1, 2, 3]) };
        let offers: Vec<&[&str]> = (0..pools).map(|pool| self.pool(pool)).collect();
        for tenant in 0..self.pick(&[1, 2, 3, 4]) {
            let pool = self.random.random_range(0..pools);
            let is_service = !is_plain && self.random.random_bool(0.25);
            if is_service {
                self.service(tenant, offers[pool]);
            } else {
                self.jobs(tenant, offers[pool]);
            }
            self.terms(pool);
            self.sometimes(0.2, "drift", &["30%/d"]);
            if self.theme.has_tariffs() {
                self.deal(is_service);
            }
        }
        if self.theme.has_tariffs() {
            self.line("[tariffs]\nspot = { discount = '60%', spot = true }\nheld = { discount = '30%', term = '1d' }");
            self.line("night.windows = [{ from = '03:00', to = '09:30', discount = '50%' }]\nnight.minimum = '45min'");
            self.line("night.sla = [{ below = '99%', credit = '10%' }]");
            self.line("night.tiers = [{ above_card_hours = 3, discount = '10%' }]");
        }
    }

    fn deal(&mut self, is_service: bool) {
        if self.theme == Theme::Promises && self.random.random_bool(0.6) {
            let compute = self.pick(&[10, 40, 100]);
            let bandwidth = self.pick(&[0, 70]);
            self.line(&format!("need = {{ compute = '{compute}%', memory_gb = 2, bandwidth = '{bandwidth}%' }}"));
        }
        if self.theme == Theme::Promises && !is_service && self.random.random_bool(0.5) {
            let every = self.pick(&["10min", "best"]);
            self.line(&format!("checkpoint = {{ every = '{every}', write = '1min', restart = '3min' }}"));
        }
        self.key("customers", &[1, 2, 3]);
        let tariff = self.pick(&["list", "night", "night", "spot"]);
        self.key("tariff", &[tariff]);
        if tariff != "spot" && self.random.random_bool(0.6) {
            self.key("reserve.tariff", &["held"]);
            self.key("reserve.cards", &[0.5, 1.0, 2.0, 3.0, 6.0]);
        }
        if !is_service {
            self.sometimes(0.4, "response.spot_tariff", &["spot"]);
            self.line("response.max_delay = '2h'");
            self.key("response.flexible", &["0%", "50%"]);
        }
        if self.random.random_bool(0.2) {
            self.line("churn = { rate = '100%/d', if_refused = '100%/h', replaced_after = '3h' }");
        }
    }

    /// Gives the profiles that it offers.
    fn pool(&mut self, pool: usize) -> &'static [&'static str] {
        self.line(&format!("[pools.p{pool}]"));
        self.key("nodes", &[1, 2, 3, 5]);
        self.key("cards_per_node", &[1, 2, 4]);
        self.sometimes(0.2, "spare_nodes", &[1, 2]);
        self.sometimes(0.3, "nodes_per_island", &[1, 2, 3]);
        self.sometimes(0.25, "cpus_per_node", &[8, 16]);
        self.sometimes(0.15, "host_memory_gb_per_node", &[64]);
        if matches!(self.theme, Theme::Everything | Theme::Tariffs | Theme::Promises) && self.random.random_bool(0.4) {
            self.key("failures.mtbf", &["4h", "20h"]);
            self.key("failures.repair", &["0s", "20min", "3h"]);
        }
        let (lines, profiles): (_, &[&str]) = self.pick(&[
            ("card = 'h100-80gb'", &[WHOLE][..]),
            ("card = 'h100-80gb'\nslicing = 'mig'", &MIG),
            ("card = 'h100-80gb'\nslicing = 'mig'\nrecut_time = '5min'", &MIG),
            ("card = 'h100-80gb'\nslicing = 'mig'\nrecut = 'empty-cards'\nrecut_time = '1min'", &MIG),
            ("card = 'h100-80gb'\nslicing = 'mig'\nlayout = ['3g.40gb', '2g.20gb', '1g.10gb', '1g.10gb']", &LAYOUT),
            ("card = 'v100-32gb'\nslicing = 'vgpu'", &VGPU),
            ("card = 'h100-80gb'\nslicing = 'fraction'", &FRACTIONS),
        ]);
        self.line(lines);
        if self.theme == Theme::Promises {
            self.outages(lines);
            self.fleet_changes();
        }
        profiles
    }

    /// Every pool has a node to retire, and two purchases leave it enough for any later retirement.
    fn fleet_changes(&mut self) {
        if self.random.random_bool(0.5) {
            let [first, second, last] = [["1h", "7h"], ["0s", "9h"], ["9h", "15h"]].map(|times| self.pick(&times));
            let [bought, retired] = [self.pick(&[2, 4]), self.pick(&[1, 2])];
            self.line(&format!("purchases = [{{ at = '{second}', nodes = 1 }}, {{ at = '8h', nodes = {bought} }}]"));
            self.line(&format!(
                "retirements = [{{ at = '{first}', nodes = 1 }}, {{ at = '{last}', nodes = {retired} }}]"
            ));
        }
    }

    fn outages(&mut self, slicing: &str) {
        for line in [
            "failures.card = { mtbf = '30h', repair = '2h' }",
            "failures.rack = { nodes = 2, mtbf = '20h', repair = '1h' }\nfailures.failover = '20min'\nfailures.storms = { factor = 5, share = '20%', duration = '3h' }",
        ] {
            if self.random.random_bool(0.5) {
                self.line(line);
            }
        }
        if self.random.random_bool(0.6) {
            self.line("maintenance.every = '14h'");
            self.key("maintenance.takes", &["10min", "1h"]);
            self.key("maintenance.at_once", &[1, 2, 9]);
            self.key("maintenance.drain", &["0s", "1h", "12h"]);
            self.key("maintenance.live_migration", &[slicing.contains("vgpu")]);
        }
        if slicing.contains("vgpu") || slicing.contains("fraction") {
            self.key("sharing", &["best-effort", "equal", "fixed"]);
        }
        self.sometimes(if slicing.contains("fraction") { 0.6 } else { 0.0 }, "oversubscription", &[1.5, 3.0]);
    }

    fn jobs(&mut self, tenant: usize, profiles: &[&str]) {
        self.line(&format!("[training.t{tenant}]"));
        self.key("arrivals", &["1/h", "3/h", "8/h"]);
        let mut size = || {
            let profile = self.pick(profiles);
            let count = self.pick(&[1, 1, 1, 2, 3, 4, 6, 9]);
            // Fixed lengths make events coincide.
            let duration = self.pick(&["'1h'", "'30min'", "{ dist = 'exponential', mean = '1h' }"]);
            format!("{{ weight = 1, profile = {profile}, count = {count}, duration = {duration} }}")
        };
        let sizes = [size(), size(), size()];
        let kept = self.pick(&[1, 2, 3]);
        self.line(&format!("sizes = [{}]", sizes[..kept].join(", ")));
        self.key("patience", &["0s", "30min", "1h", "forever"]);
        self.sometimes(0.3, "time_limit", &["45min", "2h"]);
        if self.theme != Theme::PlainBackfill {
            self.sometimes(0.3, "fan_out", &[2, 5]);
            self.sometimes(0.3, "retries", &[1, 3]);
            self.key("backoff", &["0s", "5min"]);
        }
    }

    fn service(&mut self, tenant: usize, profiles: &[&str]) {
        let profile = self.pick(profiles);
        self.line(&format!("[inference.t{tenant}]\nprofile = {profile}\nreplica_capacity = '1/s'"));
        self.line("spikes = { arrivals = '1/h', factor = 3, duration = '20min' }");
        self.key("load", &["1/s", "3/s"]);
        self.key("count", &[1, 1, 2]);
        self.key("shape", &["flat", "daily"]);
        self.key("cold_start", &["0s", "5min"]);
        self.key("scale_down_after", &["0s", "10min"]);
    }

    fn terms(&mut self, pool: usize) {
        self.sometimes(0.3, &format!("speed.p{pool}"), &[0.5, 3.0]);
        self.sometimes(0.2, "pools", &[[format!("p{pool}").as_str()]]);
        self.sometimes(0.6, "cpus_per_slice", &[1, 2, 5]);
        self.sometimes(0.4, "host_memory_gb_per_slice", &[8, 24]);
        if self.theme != Theme::PlainBackfill {
            self.key("priority", &[0, 1, 2]);
            self.key("preemptible", &[false, true]);
            self.sometimes(0.3, "quota_cards", &[2.0, 3.5, 6.0]);
            self.sometimes(0.25, "guaranteed_cards", &[0.5, 1.0, 2.0]);
            self.sometimes(0.3, "fair_share_weight", &[3]);
        }
    }
}
