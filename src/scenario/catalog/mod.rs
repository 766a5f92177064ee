//! Cards, the profiles that they can be cut into, and the models that they can serve.

mod config;
mod layers;
mod models;
mod names;

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub(crate) use config::{adopt_model, config_path, read_config};
pub(crate) use models::{MODELS, Model, Quantization, Status, Timing};
pub(super) use names::SLOTTED_FORMS;
pub(crate) use names::{card_named, is_same_model};

use crate::error::{Error, Key, Result};
use crate::text::suggest;
use crate::units::Amount;

/// A card's slots are the bits of one of these.
pub(crate) type Slots = u16;

/// The built-in cards, by name.
pub(crate) static CARDS: LazyLock<IndexMap<String, Card>> =
    LazyLock::new(|| crate::scenario::deserialize_built_in(include_str!("cards.toml")));

/// The entry that a user means by `name`, in any letter case. `noun` is `card` or `model`.
pub(crate) fn find<'a, T>(noun: &str, name: &str, catalog: &'a IndexMap<String, T>) -> Result<(&'a str, &'a T)> {
    let found = catalog.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found.map(|(name, entry)| (name.as_str(), entry)).ok_or_else(|| {
        let hint = suggest(name, catalog.keys().map(String::as_str));
        Error::new(format!("unknown {noun} `{name}`")).help(hint + or_a_path(noun))
    })
}

fn or_a_path(noun: &str) -> &'static str {
    if noun == "model" { "; for a model on disk, give its path, as in ./NAME or NAME/config.json" } else { "" }
}

/// Copies into a file's `own` entries the one that the key `noun` of `table` names, so that a saved result does not
/// depend on the catalog. Gives the name as it is spelt there.
pub(crate) fn adopt<T: Clone>(
    table: &Key,
    noun: &str,
    name: &str,
    own: &mut IndexMap<String, T>,
    catalog: &IndexMap<String, T>,
) -> Result<String> {
    let Ok((found, entry)) = find(noun, name, own).or_else(|_| find(noun, name, catalog)) else {
        let hint = suggest(name, own.keys().chain(catalog.keys()).map(String::as_str));
        let help =
            format!("{hint} (`cardhour {noun}s` lists them, and a [{noun}s.NAME] table adds one){}", or_a_path(noun));
        return Err(table.fault(noun, format!("unknown {noun} `{name}`")).help(help));
    };
    let found = found.to_owned();
    let entry = entry.clone();
    own.entry(found.clone()).or_insert(entry);
    Ok(found)
}

/// A type of card.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Card {
    /// Who makes the card. Estimates of a model's speed were calibrated only on NVIDIA's. Default: NVIDIA.
    pub(crate) maker: Option<String>,
    /// The card's memory.
    pub(crate) memory_gb: Amount,
    /// The card's memory bandwidth. An estimate of a model's speed needs it.
    pub(crate) bandwidth_gb_per_s: Option<Amount>,
    /// The card's rated power. It changes no result.
    pub(crate) power_w: Option<Amount>,
    /// The card's peak arithmetic at 16 bits. An estimate of a model's speed needs it.
    pub(crate) fp16_tflops: Option<Amount>,
    /// The lowest precision in which the card can multiply. Each halving doubles its TFLOPS. Default: "fp16".
    pub(crate) narrowest_arithmetic: Option<Quantization>,
    /// The bandwidth to the other cards in its node. Default: 32, as over PCIe 4.
    pub(crate) link_gb_per_s: Option<Amount>,
    /// Where these figures come from.
    pub(crate) source: Option<String>,
    pub(crate) mig: Option<Mig>,
    pub(crate) vgpu: Option<Vgpu>,
}

/// How a card is cut by MIG.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Mig {
    /// Where these figures come from.
    pub(crate) source: Option<String>,
    /// The number of parts into which the card's compute is cut: 7 on an H100.
    pub(crate) compute_slices: u32,
    /// The number of parts into which its memory is cut, at most 16: 8 on an H100.
    pub(crate) slots: u32,
    /// The MIG profiles, by name.
    pub(crate) profiles: IndexMap<String, MigProfile>,
}

/// One size of MIG slice.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct MigProfile {
    /// The parts of the card's compute that the profile takes.
    pub(crate) compute_slices: u32,
    /// The slots of memory that it takes.
    pub(crate) slots: u32,
    /// The slots at which it may begin, counted from 0.
    pub(crate) starts: Vec<u32>,
}

/// How a card is shared by vGPU.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Vgpu {
    /// Where these figures come from.
    pub(crate) source: Option<String>,
    /// How many guests of each profile fit on a card, such as `{ 16C = 4, 32C = 2 }`.
    pub(crate) instances: IndexMap<String, u32>,
}

impl MigProfile {
    /// The slots that it would cover at each legal start, lowest first.
    pub(crate) fn positions(&self) -> Vec<Slots> {
        let mut positions: Vec<Slots> =
            self.starts.iter().map(|start| (((1_u32 << self.slots) - 1) << start) as Slots).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

impl Card {
    pub(crate) fn check(&self, key: &Key) -> Result<()> {
        if self.memory_gb.0 <= 0.0 {
            return Err(key.fault("memory_gb", "a card needs some memory").help("give its size, such as 80"));
        }
        for (name, &instances) in self.vgpu.iter().flat_map(|vgpu| &vgpu.instances) {
            if !(1..=64).contains(&instances) {
                let key = key.and("vgpu").and("instances");
                return Err(key.fault(name, format!("{instances} instances on a card")).help("use 1 to 64"));
            }
        }
        let Some(mig) = &self.mig else { return Ok(()) };
        let key = key.and("mig");
        for (name, parts) in [("compute_slices", mig.compute_slices), ("slots", mig.slots)] {
            if !(1..=Slots::BITS).contains(&parts) {
                return Err(key.fault(name, format!("{parts} is out of range")).help("use 1 to 16"));
            }
        }
        for (name, profile) in &mig.profiles {
            let fits = (1..=mig.compute_slices).contains(&profile.compute_slices)
                && profile.slots > 0
                && !profile.starts.is_empty()
                && profile.starts.iter().all(|start| start.saturating_add(profile.slots) <= mig.slots);
            if !fits {
                return Err(key.and("profiles").fault(name, "this profile does not fit the card").help(format!(
                    "give it 1 to {} compute slices, and starts at which it ends within the {} slots",
                    mig.compute_slices, mig.slots
                )));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// (legal states, full layouts): every set of slices that do not overlap.
    fn enumerate(card: &str, without: &str) -> (usize, usize) {
        let profiles = &CARDS[card].mig.as_ref().unwrap().profiles;
        let slices: Vec<Slots> =
            profiles.iter().filter(|(name, _)| *name != without).flat_map(|(_, p)| p.positions()).collect();
        let mut states: Vec<Slots> = vec![0];
        for slice in &slices {
            states.extend(states.clone().into_iter().filter(|state| state & slice == 0).map(|state| state | slice));
        }
        (states.len(), states.iter().filter(|&state| slices.iter().all(|slice| state & slice != 0)).count())
    }

    #[test]
    fn mig_geometry_gives_the_known_numbers_of_layouts() {
        assert_eq!(enumerate("a100-40gb", "1g.10gb"), (298, 19));
        assert_eq!(enumerate("a100-40gb", ""), (723, 78));
        assert_eq!(enumerate("h100-80gb", ""), (723, 78));
        assert_eq!(enumerate("a30", ""), (26, 5));
    }

    #[test]
    fn every_built_in_card_is_sound_and_has_a_source() {
        assert_eq!(CARDS.len(), 20);
        for (name, card) in CARDS.iter() {
            card.check(&Key::of(&[name])).unwrap();
            assert!(card.source.is_some(), "{name}");
        }
    }
}
