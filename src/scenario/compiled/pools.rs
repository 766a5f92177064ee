//! A pool as written, compiled: its nodes and the profiles that it sells.

use super::{Hardware, Host, NodeCount, NodeKind, Outages, PoolInput, SimInput, SliceProfile};
use crate::error::{Error, Key, Result};
use crate::scenario::catalog::{Mig, Slots};
use crate::scenario::{Holdings, Pool, Recut, Scenario, Slicing};
use crate::text::suggest;
use crate::units::{CARD, Units};

pub(super) fn pool_input(scenario: &Scenario, name: &str, pool: &Pool, holdings: &Holdings) -> Result<PoolInput> {
    let (counts, nodes) = NodeCount::all(scenario, pool, holdings);
    let card = scenario.card(pool);
    let mut slice_profiles = match (pool.slicing, &card.mig, &card.vgpu) {
        (Slicing::Mig, Some(mig), _) => mig_slice_profiles(mig, pool.recut == Some(Recut::EmptyCards)),
        (Slicing::Vgpu, _, Some(vgpu)) => {
            let slice_profile = |(name, &instances): (&String, &u32)| {
                let share = CARD / u64::from(instances);
                SliceProfile { exclusive_size: instances as u16, ..SliceProfile::fraction(name, share, share) }
            };
            vgpu.instances.iter().map(slice_profile).collect()
        }
        _ => Vec::new(),
    };
    if let Some(layout) = &pool.layout {
        slice_profiles =
            laid_out(&slice_profiles, layout).map_err(|error| error.at(Key::of(&["pools", name, "layout"])))?;
    }
    // A card that is permanently cut up cannot be had whole.
    if pool.layout.is_none() || slice_profiles.iter().any(|slice_profile| slice_profile.compute == CARD) {
        slice_profiles.push(SliceProfile::whole());
    }
    let host = Host::new(pool.cpus_per_node, pool.host_memory_gb_per_node);
    let mut pool_input = PoolInput {
        name: name.to_owned(),
        hardware: Hardware {
            nodes,
            kinds: vec![NodeKind { cards: pool.cards_per_node, host, model: 1 }],
            has_host_limits: host != Host::default(),
            is_fluid: false,
            nodes_per_island: pool.nodes_per_island.unwrap_or(u32::MAX),
            recut_time: pool.recut_time.unwrap_or_default().0,
            node_requests: Vec::new(),
        },
        spare_nodes: pool.spare_nodes,
        counts,
        cards_per_node: pool.cards_per_node,
        slice_profiles,
        outages: Outages::of(scenario, name, pool, nodes + pool.spare_nodes)?,
        sharing: matches!(pool.slicing, Slicing::Vgpu | Slicing::Fraction).then(|| pool.sharing.unwrap_or_default()),
    };
    pool_input.keep_menu(pool, card).map_err(|error| error.at(Key::of(&["pools", name, "profiles"])))?;
    Ok(pool_input)
}

fn mig_slice_profiles(mig: &Mig, one_profile_a_card: bool) -> Vec<SliceProfile> {
    let share = |parts: u32, of: u32| CARD * u64::from(parts) / u64::from(of);
    let slice_profiles = mig.profiles.iter().zip(1..).map(|((name, profile), number)| SliceProfile {
        name: name.clone(),
        compute: share(profile.compute_slices, mig.compute_slices),
        sold_compute: share(profile.compute_slices, mig.compute_slices),
        memory: share(profile.slots, mig.slots),
        positions: profile.positions(),
        exclusive_size: if one_profile_a_card { number } else { 0 },
    });
    slice_profiles.collect()
}

/// The cuts of `layout`, each confined to the positions that the layout gives it.
fn laid_out(slice_profiles: &[SliceProfile], layout: &[String]) -> Result<Vec<SliceProfile>> {
    let find = |name: &String| {
        slice_profiles.iter().find(|slice_profile| slice_profile.name.eq_ignore_ascii_case(name.trim())).ok_or_else(
            || {
                Error::new(format!("this card has no MIG profile `{name}`"))
                    .help(suggest(name, slice_profiles.iter().map(|slice_profile| slice_profile.name.as_str())))
            },
        )
    };
    let mut slices = layout.iter().map(find).collect::<Result<Vec<&SliceProfile>>>()?;
    slices.sort_by_key(|slice_profile| (std::cmp::Reverse(slice_profile.memory), &slice_profile.name));
    let total =
        |size: fn(&SliceProfile) -> Units| slices.iter().map(|slice_profile| size(slice_profile)).sum::<Units>();
    let small_enough = (1..=CARD).contains(&total(|slice_profile| slice_profile.compute))
        && total(|slice_profile| slice_profile.memory) <= CARD;
    let positions = small_enough.then(|| arrange(&slices, 0, 0)).flatten().ok_or_else(|| {
        Error::new("these profiles do not make a layout of one card")
            .help("list slices that fit together; `cardhour cards` shows their slots")
    })?;
    let confined = |slice_profile: &SliceProfile| {
        let own =
            slices.iter().zip(&positions).filter(|(slice, _)| **slice == slice_profile).map(|(_, &position)| position);
        Some(SliceProfile { positions: own.collect(), ..slice_profile.clone() })
            .filter(|slice_profile| !slice_profile.positions.is_empty())
    };
    Ok(slice_profiles.iter().filter_map(confined).collect())
}

/// A position for each of `slices` that avoids `taken`. Like slices take rising positions, above `floor`.
fn arrange(slices: &[&SliceProfile], taken: Slots, floor: Slots) -> Option<Vec<Slots>> {
    let Some((slice_profile, rest)) = slices.split_first() else { return Some(Vec::new()) };
    slice_profile.positions.iter().filter(|&&position| position & taken == 0 && position > floor).find_map(
        |&position| {
            let floor = if rest.first() == Some(slice_profile) { position } else { 0 };
            Some([vec![position], arrange(rest, taken | position, floor)?].concat())
        },
    )
}

/// A price for a profile that is not on sale would be ignored in silence.
pub(super) fn check_priced_profiles(input: &SimInput, scenario: &Scenario) -> Result<()> {
    for ((pool, (name, written)), holdings) in input.pools.iter().zip(&scenario.file.pools).zip(scenario.holdings()) {
        // A study of menus keeps the prices of the profiles that it leaves out.
        let full = written
            .profiles
            .as_ref()
            .map(|_| pool_input(scenario, name, &Pool { profiles: None, ..written.clone() }, &holdings));
        let full = full.transpose()?;
        let offered = || {
            [pool]
                .into_iter()
                .chain(&full)
                .flat_map(|pool| &pool.slice_profiles)
                .map(|slice_profile| slice_profile.name.as_str())
        };
        if let Some(unknown) = written
            .price_per_slice_hour
            .keys()
            .find(|priced| !offered().any(|slice_profile| slice_profile.eq_ignore_ascii_case(priced)))
        {
            let key = Key::of(&["pools", name, "price_per_slice_hour"]);
            return Err(key
                .fault(unknown, format!("this pool does not sell `{unknown}`"))
                .help(suggest(unknown, offered())));
        }
    }
    Ok(())
}
