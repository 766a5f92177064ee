//! From where the controls stand to overrides of the scenario.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Value;

use super::controls::{
    ALL_DEMAND, Control, FLEXIBLE_SHARE, NIGHT_DISCOUNT, NIGHT_TARIFF, RESERVED_DISCOUNT, RESERVED_TARIFF, Slider,
    Widget, pays_by_the_card,
};
use crate::analysis::{number_and_unit, with_unit};
use crate::error::{Error, Key, Result};
use crate::scenario::{Override, Scenario, TenantEntry, TenantKind, parse_value};
use crate::text::suggest;
use crate::units::{Amount, Duration, Quantity, Rate};

/// The text in each control, by its id. One that is left out stands where it started.
#[derive(Deserialize)]
pub(super) struct Settings(IndexMap<String, String>);

impl Settings {
    /// None for a control at its start, so that an untouched page gives what the file does.
    pub(super) fn overrides(&self, scenario: &Scenario, controls: &[Control]) -> Result<Vec<Override>> {
        let ids: Vec<String> = controls.iter().map(|control| control.id.to_string()).collect();
        if let Some(unknown) = self.0.keys().find(|id| !ids.contains(id)) {
            return Err(Error::new(format!("this scenario has no control `{unknown}`")).help("load the page again"));
        }
        let mut overrides = Vec::new();
        let mut percents = IndexMap::new();
        for (control, id) in controls.iter().zip(ids) {
            let Some(text) = self.0.get(&id).map(|text| text.trim()) else { continue };
            let fault = |error: Error| error.at(control.id.clone());
            match &control.input {
                Widget::Menu { options, .. } if !options.iter().any(|option| option == text) => {
                    let hint = suggest(text, options.iter().map(String::as_str));
                    return Err(fault(Error::new(format!("unknown value `{text}`")).help(hint)));
                }
                Widget::Menu { start, .. } => {
                    overrides.extend((text != start).then(|| Override::new(control.id.clone(), text)));
                }
                // A time may be typed in another unit than the file's.
                Widget::Slider(slider) if slider.is_time() && Duration::from_text(text).is_ok() => {
                    overrides.push(Override::new(control.id.clone(), text));
                }
                Widget::Slider(slider) => match slider
                    .read(text.trim_start_matches(&scenario.file.business.currency))
                    .map_err(fault)?
                {
                    number if number == slider.start => {}
                    number if control.is_key => {
                        overrides
                            .push(Override::new(control.id.clone(), with_unit(number, &slider.unit, slider.is_whole)));
                    }
                    number => _ = percents.insert(id, number),
                },
            }
        }
        let percent = |id: &[&str]| percents.get(&Key::of(id).to_string()).copied();
        for tenant in scenario.tenants() {
            let factors = [percent(&[ALL_DEMAND]), percent(&[ALL_DEMAND, tenant.name])].into_iter().flatten();
            let Some(factor) = factors.map(|percent| percent / 100.0).reduce(|a, b| a * b) else { continue };
            overrides.extend(volumes(&tenant).into_iter().filter_map(|(key, volume)| {
                let (number, unit) = number_and_unit(&volume)?;
                Some(Override::new(key, with_unit(number * factor, unit, false)))
            }));
        }
        let [night, flexible, reserved] = [NIGHT_DISCOUNT, FLEXIBLE_SHARE, RESERVED_DISCOUNT].map(|id| percent(&[id]));
        overrides.extend(night.into_iter().flat_map(|percent| night_tariff(scenario, percent, flexible)));
        overrides.extend(reserved.into_iter().flat_map(|percent| reserved_tariff(scenario, percent)));
        Ok(overrides)
    }
}

impl Slider {
    fn is_time(&self) -> bool {
        Duration::from_text(&format!("1{}", self.unit)).is_ok()
    }

    fn read(&self, text: &str) -> Result<f64> {
        let refuse = |cause: String| Err(Error::new(cause).help(format!("type a number such as {}", self.start)));
        match text.strip_suffix(&self.unit).unwrap_or(text).trim().parse::<f64>() {
            _ if text.is_empty() => refuse("this is empty".to_owned()),
            Err(_) if text.contains(',') => Err(Error::new(format!("the comma in `{text}` is ambiguous"))
                .help("use a point for decimals, and no separator for thousands")),
            Ok(_)
                if self.start >= 1000.0 && text.split_once('.').is_some_and(|(a, b)| a.len() <= 3 && b.len() == 3) =>
            {
                Err(Error::new(format!("the point in `{text}` is ambiguous")).help("use no separator for thousands"))
            }
            Ok(number) if number.is_nan() => refuse(format!("`{text}` is not a number")),
            Ok(number) if number < 0.0 => refuse(format!("{text} is negative")),
            Ok(number) if number > 1e15 => refuse(format!("{text} is too large")),
            Ok(number) if self.is_whole && number.fract() != 0.0 => refuse(format!("{text} is not a whole number")),
            Ok(number) => Ok(number.abs()),
            Err(_) => refuse(format!("`{text}` is not a number")),
        }
    }
}

/// The keys that a tenant's demand is proportional to, with their values.
pub(super) fn volumes(tenant: &TenantEntry<'_>) -> Vec<(Key, Value)> {
    let key = tenant.key();
    let rate = |key: Key, rate: Option<Rate>| rate.map(|rate| (key, rate.to_string().into()));
    let replay = |trace: &Option<String>, scale: Option<Amount>| {
        trace.as_ref().map(|_| (key.and("scale"), scale.map_or(1.0, |scale| scale.0).into()))
    };
    let all = match tenant.kind {
        TenantKind::Jobs(tenant) => {
            vec![rate(key.and("arrivals"), tenant.arrivals), replay(&tenant.trace, tenant.scale)]
        }
        TenantKind::Service(service) => {
            let callers = service.callers.iter().flat_map(|(name, caller)| {
                let key = key.and("callers").and(name);
                [rate(key.and("load"), caller.load), rate(key.and("arrivals"), caller.arrivals)]
            });
            [rate(key.and("load"), service.load), replay(&service.trace, service.scale)]
                .into_iter()
                .chain(callers)
                .collect()
        }
    };
    all.into_iter().flatten().collect()
}

fn night_tariff(scenario: &Scenario, percent: f64, flexible_percent: Option<f64>) -> Vec<Override> {
    let windows = parse_value(&format!("[{{ from = '22:00', to = '06:00', discount = '{percent}%' }}]"));
    let mut overrides = vec![Override::new(Key::of(&["tariffs", NIGHT_TARIFF, "windows"]), windows)];
    for tenant in scenario.tenants().filter(pays_by_the_card) {
        overrides.push(Override::new(tenant.key().and("tariff"), NIGHT_TARIFF));
        let may_wait = tenant.table == "training" && tenant.shared().response.is_none();
        overrides.extend(flexible_percent.filter(|_| may_wait).map(|percent| {
            let response = parse_value(&format!("{{ flexible = '{percent}%', max_delay = '12h' }}"));
            Override::new(tenant.key().and("response"), response)
        }));
    }
    overrides
}

/// Each customer reserves as many cards as cost it least.
fn reserved_tariff(scenario: &Scenario, percent: f64) -> Vec<Override> {
    let tariff = Override::new(Key::of(&["tariffs", RESERVED_TARIFF, "discount"]), format!("{percent}%"));
    let reserve = parse_value(&format!("{{ tariff = '{RESERVED_TARIFF}', cards = 'best' }}"));
    let tenants = scenario.tenants().filter(pays_by_the_card);
    [tariff]
        .into_iter()
        .chain(tenants.map(|entry| Override::new(entry.key().and("reserve"), reserve.clone())))
        .collect()
}
