//! From the text in each control to numbers and overrides.

use indexmap::IndexMap;
use serde::Deserialize;

use super::controls::{Control, Slider, Widget};
use super::lent::LentValues;
use crate::analysis::with_unit;
use crate::error::{Error, Result};
use crate::scenario::{Override, parse_value};
use crate::text::suggest;
use crate::units::{Duration, Quantity};

/// The text in each control, by its id. One that is left out stands where it started.
#[derive(Clone, PartialEq, Deserialize)]
pub(super) struct Settings(IndexMap<String, String>);

impl Settings {
    pub(super) fn ids(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub(super) fn keeping(&self, is_kept: impl Fn(&String) -> bool) -> Self {
        let mut kept = self.clone();
        kept.0.retain(|id, _| is_kept(id));
        kept
    }

    /// Controls at their start give nothing, so that an untouched page gives what the file does.
    pub(super) fn read(&self, controls: &[Control]) -> Result<(Vec<Override>, LentValues)> {
        let ids: Vec<String> = controls.iter().map(|control| control.id.to_string()).collect();
        if let Some(unknown) = self.ids().find(|id| !ids.contains(id)) {
            return Err(Error::new(format!("this scenario has no control `{unknown}`")).help("load the page again"));
        }
        let mut overrides = Vec::new();
        let mut lent = LentValues::new();
        for (control, id) in controls.iter().zip(ids) {
            let Some(text) = self.0.get(&id).map(|text| text.trim()) else { continue };
            let fault = |error: Error| error.at(control.id.clone());
            match &control.input {
                Widget::Menu { options, .. } if !options.iter().any(|option| option == text) => {
                    let hint = suggest(text, options.iter().map(String::as_str));
                    return Err(fault(Error::new(format!("unknown value `{text}`")).help(hint)));
                }
                Widget::Menu { start, .. } => {
                    overrides.extend((text != start).then(|| Override::new(control.id.clone(), parse_value(text))));
                }
                // A time may be typed in another unit than the file's.
                Widget::Slider(slider) if slider.is_time() && Duration::from_text(text).is_ok() => {
                    overrides.push(Override::new(control.id.clone(), text));
                }
                Widget::Slider(slider) => match slider.read(text).map_err(fault)? {
                    number if number == slider.start => {}
                    number if control.is_key => {
                        overrides
                            .push(Override::new(control.id.clone(), with_unit(number, &slider.unit, slider.is_whole)));
                    }
                    number => _ = lent.insert(id, number),
                },
            }
        }
        Ok((overrides, lent))
    }
}

impl Slider {
    fn is_time(&self) -> bool {
        Duration::from_text(&format!("1{}", self.unit)).is_ok()
    }

    fn read(&self, text: &str) -> Result<f64> {
        let refuse = |cause: String| Err(Error::new(cause).help(format!("type a number such as {}", self.start)));
        // A word processor or a phone may turn a hyphen into a minus sign.
        let text = text.trim_start_matches(&self.currency).replace('−', "-");
        match text.strip_suffix(&self.unit).unwrap_or(&text).trim().parse::<f64>() {
            _ if text.is_empty() => refuse("this is empty".to_owned()),
            Err(_) if text.contains(',') => Err(Error::new(format!("the comma in `{text}` is ambiguous"))
                .help("use a point for decimals, and no separator for thousands")),
            Ok(_)
                if self.start >= 1000.0 && text.split_once('.').is_some_and(|(a, b)| a.len() <= 3 && b.len() == 3) =>
            {
                Err(Error::new(format!("the point in `{text}` is ambiguous")).help("use no separator for thousands"))
            }
            Ok(number) if number.is_nan() => refuse(format!("`{text}` is not a number")),
            Ok(number) if number < 0.0 && self.least >= 0.0 => refuse(format!("{text} is negative")),
            Ok(number) if number.abs() > 1e15 => refuse(format!("{text} is too large")),
            Ok(number) if self.is_whole && number.fract() != 0.0 => refuse(format!("{text} is not a whole number")),
            Ok(number) => Ok(number + 0.0),
            Err(_) => refuse(format!("`{text}` is not a number")),
        }
    }
}
