//! The catalog.

use indexmap::IndexMap;

use super::{Screen, row};
use crate::report::format::number;
use crate::scenario::catalog::Card;
use crate::units::Amount;

/// One card in full, or several in a table.
pub(crate) fn cards(cards: &IndexMap<String, Card>) -> String {
    let mut screen = Screen::default();
    let rows = cards.iter().map(|(name, card)| {
        let [memory, bandwidth, power, speed] =
            [Some(card.memory_gb), card.bandwidth_gb_per_s, card.power_w, card.fp16_tflops]
                .map(|amount| amount.map(|Amount(amount)| number(amount)).unwrap_or_default());
        let profiles = card
            .mig
            .iter()
            .flat_map(|mig| mig.profiles.keys())
            .chain(card.vgpu.iter().flat_map(|vgpu| vgpu.instances.keys()));
        let slicing = [card.mig.as_ref().map(|_| "mig"), card.vgpu.as_ref().map(|_| "vgpu")].into_iter().flatten();
        row![
            name,
            memory,
            bandwidth,
            power,
            speed,
            slicing.collect::<Vec<_>>().join(" "),
            profiles.cloned().collect::<Vec<_>>().join(" ")
        ]
    });
    screen.table("lrrrrl", [row!["Card", "GB", "GB/s", "W", "TFLOPS", "Slicing", "Profiles"]].into_iter().chain(rows));
    screen.gap();
    let Some((_, card)) = cards.first().filter(|_| cards.len() == 1) else {
        screen.line("Any card can also be sold whole, or in fractions. `cardhour cards NAME` shows slots and sources.");
        return screen.0;
    };
    if let Some(mig) = &card.mig {
        let rows = mig.profiles.iter().map(|(name, profile)| {
            let starts = profile.starts.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
            row![
                name,
                format!("{}/{}", profile.compute_slices, mig.compute_slices),
                format!("{}/{}", profile.slots, mig.slots),
                starts
            ]
        });
        screen.table("lrrl", [row!["MIG profile", "Compute", "Slots", "May start at"]].into_iter().chain(rows));
        screen.gap();
    }
    if let Some(vgpu) = &card.vgpu {
        screen.table(
            "lr",
            [row!["vGPU profile", "On a card"]]
                .into_iter()
                .chain(vgpu.instances.iter().map(|(name, count)| row![name, count])),
        );
        screen.gap();
    }
    let sources =
        [Some(&card.source), card.mig.as_ref().map(|mig| &mig.source), card.vgpu.as_ref().map(|vgpu| &vgpu.source)];
    sources.into_iter().flatten().flatten().for_each(|source| screen.labelled("Source", source));
    screen.0
}
