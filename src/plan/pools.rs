//! A pool as written, compiled: its nodes and the profiles that it sells.

use super::{Cut, Hardware, Host, NodeKind, Outages, Plan, PoolPlan};
use crate::catalog::{Mig, Slots};
use crate::error::{Error, Key, Result};
use crate::scenario::{Pool, Recut, Scenario, Slicing};
use crate::text::suggest;
use crate::units::{CARD, Units};

pub(super) fn pool_plan(scenario: &Scenario, name: &str, pool: &Pool) -> Result<PoolPlan> {
    let card = scenario.card(pool);
    let mut cuts = match (pool.slicing, &card.mig, &card.vgpu) {
        (Slicing::Mig, Some(mig), _) => mig_cuts(mig, pool.recut == Some(Recut::EmptyCards)),
        (Slicing::Vgpu, _, Some(vgpu)) => {
            let cut = |(name, &instances): (&String, &u32)| {
                let share = CARD / u64::from(instances);
                Cut { exclusive_size: instances as u16, ..Cut::fraction(name, share, share) }
            };
            vgpu.instances.iter().map(cut).collect()
        }
        _ => Vec::new(),
    };
    if let Some(layout) = &pool.layout {
        cuts = laid_out(&cuts, layout).map_err(|error| error.at(Key::of(&["pools", name, "layout"])))?;
    }
    // A card that is permanently cut up cannot be had whole.
    if pool.layout.is_none() || cuts.iter().any(|cut| cut.compute == CARD) {
        cuts.push(Cut::whole());
    }
    let host = Host::new(pool.cpus_per_node, pool.host_memory_gb_per_node);
    let mut planned = PoolPlan {
        name: name.to_owned(),
        hardware: Hardware {
            nodes: pool.nodes,
            kinds: vec![NodeKind { cards: pool.cards_per_node, host, model: 1 }],
            has_host_limits: host != Host::default(),
            is_fluid: false,
            nodes_per_island: pool.nodes_per_island.unwrap_or(u32::MAX),
            recut_time: pool.recut_time.unwrap_or_default().0,
            pieces: Vec::new(),
        },
        spare_nodes: pool.spare_nodes,
        cards_per_node: pool.cards_per_node,
        cuts,
        outages: Outages::of(scenario, name, pool)?,
        sharing: matches!(pool.slicing, Slicing::Vgpu | Slicing::Fraction).then(|| pool.sharing.unwrap_or_default()),
    };
    planned.keep_menu(pool, card).map_err(|error| error.at(Key::of(&["pools", name, "profiles"])))?;
    Ok(planned)
}

fn mig_cuts(mig: &Mig, one_profile_a_card: bool) -> Vec<Cut> {
    let share = |parts: u32, of: u32| CARD * u64::from(parts) / u64::from(of);
    let cuts = mig.profiles.iter().zip(1..).map(|((name, profile), number)| Cut {
        name: name.clone(),
        compute: share(profile.compute_slices, mig.compute_slices),
        sold_compute: share(profile.compute_slices, mig.compute_slices),
        memory: share(profile.slots, mig.slots),
        positions: profile.positions(),
        exclusive_size: if one_profile_a_card { number } else { 0 },
    });
    cuts.collect()
}

/// The cuts of `layout`, each confined to the positions that the layout gives it.
fn laid_out(cuts: &[Cut], layout: &[String]) -> Result<Vec<Cut>> {
    let find = |name: &String| {
        cuts.iter().find(|cut| cut.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            Error::new(format!("this card has no MIG profile `{name}`"))
                .help(suggest(name, cuts.iter().map(|cut| cut.name.as_str())))
        })
    };
    let mut slices = layout.iter().map(find).collect::<Result<Vec<&Cut>>>()?;
    slices.sort_by_key(|cut| (std::cmp::Reverse(cut.memory), &cut.name));
    let total = |size: fn(&Cut) -> Units| slices.iter().map(|cut| size(cut)).sum::<Units>();
    let small_enough = (1..=CARD).contains(&total(|cut| cut.compute)) && total(|cut| cut.memory) <= CARD;
    let positions = small_enough.then(|| arrange(&slices, 0, 0)).flatten().ok_or_else(|| {
        Error::new("these profiles do not make a layout of one card")
            .help("list slices that fit together; `cardhour cards` shows their slots")
    })?;
    let confined = |cut: &Cut| {
        let own = slices.iter().zip(&positions).filter(|(slice, _)| **slice == cut).map(|(_, &position)| position);
        Some(Cut { positions: own.collect(), ..cut.clone() }).filter(|cut| !cut.positions.is_empty())
    };
    Ok(cuts.iter().filter_map(confined).collect())
}

/// A position for each of `slices` that avoids `taken`. Like slices take rising positions, above `floor`.
fn arrange(slices: &[&Cut], taken: Slots, floor: Slots) -> Option<Vec<Slots>> {
    let Some((cut, rest)) = slices.split_first() else { return Some(Vec::new()) };
    cut.positions.iter().filter(|&&position| position & taken == 0 && position > floor).find_map(|&position| {
        let floor = if rest.first() == Some(cut) { position } else { 0 };
        Some([vec![position], arrange(rest, taken | position, floor)?].concat())
    })
}

/// A price for a profile that is not on sale would be ignored in silence.
pub(super) fn check_priced_profiles(plan: &Plan, scenario: &Scenario) -> Result<()> {
    for (pool, (name, written)) in plan.pools.iter().zip(&scenario.file.pools) {
        // A study of menus keeps the prices of the profiles that it leaves out.
        let full =
            written.profiles.as_ref().map(|_| pool_plan(scenario, name, &Pool { profiles: None, ..written.clone() }));
        let full = full.transpose()?;
        let offered = || [pool].into_iter().chain(&full).flat_map(|pool| &pool.cuts).map(|cut| cut.name.as_str());
        if let Some(unknown) =
            written.price_per_slice_hour.keys().find(|priced| !offered().any(|cut| cut.eq_ignore_ascii_case(priced)))
        {
            let key = Key::of(&["pools", name, "price_per_slice_hour"]);
            return Err(key
                .fault(unknown, format!("this pool does not sell `{unknown}`"))
                .help(suggest(unknown, offered())));
        }
    }
    Ok(())
}
