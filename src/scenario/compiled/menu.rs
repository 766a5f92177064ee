//! Which profiles a pool sells, which of them a tenant gets, and how well that fits its need.

use serde::Serialize;

use super::{PoolInput, SliceProfile};
use crate::error::{Error, Result};
use crate::scenario::catalog::Card;
use crate::scenario::{Need, Pool, Profile, Slicing};
use crate::text::suggest;
use crate::units::{CARD, Units, cards, units};

/// One slice of some work on its profile. All are shares of a card, but for `speed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct ProfileFit {
    /// What it would use at full speed.
    pub(crate) compute: Units,
    pub(crate) memory: Units,
    pub(crate) bandwidth: Units,
    /// What its profile promises it, where a whole card stands for full speed.
    pub(crate) speed: Units,
}

impl ProfileFit {
    /// With no need, work uses all that it buys. Nothing, if its memory does not fit.
    fn of(need: Option<Need>, slice_profile: &SliceProfile, card: &Card) -> Option<Self> {
        let Some(need) = need else {
            return Some(Self {
                compute: slice_profile.sold_compute,
                memory: slice_profile.memory,
                bandwidth: 0,
                speed: CARD,
            });
        };
        let compute = need.compute.0;
        let bandwidth = need.bandwidth.unwrap_or_default().0;
        // Under MIG, a slice's bandwidth goes with its memory.
        let own_bandwidth = if slice_profile.positions == [0] { 1.0 } else { cards(slice_profile.memory) };
        let speed = (cards(slice_profile.sold_compute) / compute).min(own_bandwidth / bandwidth);
        // A name such as 1g.18gb rounds its memory, and a need of "14.3%" its compute.
        let memory = need.memory_gb.0 / card.memory_gb.0;
        (memory
            <= cards(slice_profile.memory) + 0.5 / card.memory_gb.0 * f64::from(slice_profile.positions != [0]) + 1e-8)
            .then(|| Self {
                compute: units(compute),
                memory: units(memory).min(slice_profile.memory),
                bandwidth: units(bandwidth),
                speed: if speed > 0.998 { CARD } else { units(speed).max(1) },
            })
    }

    /// The share of a card that a profile made to measure would be billed for.
    pub(crate) fn needed(&self) -> Units {
        self.compute.max(self.memory)
    }
}

impl PoolInput {
    /// The index among the cuts of what this pool sells for `profile`, if it has anything that fits.
    pub(super) fn offer(
        &mut self,
        profile: &Profile,
        need: Option<Need>,
        pool: &Pool,
        card: &Card,
    ) -> Option<(usize, ProfileFit)> {
        let is_open = pool.slicing == Slicing::Fraction && pool.profiles.is_none();
        let smallest = need.filter(|_| profile.is_smallest());
        let least_speed = smallest.and_then(|need| need.least_speed).map_or(1.0, |speed| speed.0);
        let index = match smallest {
            Some(need) if is_open => self.find_or_add(&Profile::made_to_measure(need), pool, card)?,
            Some(_) => {
                let covers = |&index: &usize| {
                    ProfileFit::of(need, &self.slice_profiles[index], card)
                        .is_some_and(|fit| fit.speed >= units(least_speed))
                };
                (0..self.slice_profiles.len())
                    .filter(covers)
                    .min_by_key(|&index| (self.slice_profiles[index].billed(), self.slice_profiles[index].compute))?
            }
            None if is_open => self.find_or_add(profile, pool, card)?,
            None => self.find(profile)?,
        };
        Some((index, ProfileFit::of(need, &self.slice_profiles[index], card)?))
    }

    pub(super) fn find(&self, profile: &Profile) -> Option<usize> {
        let name = profile.to_string();
        self.slice_profiles.iter().position(|slice_profile| slice_profile.name.eq_ignore_ascii_case(&name))
    }

    fn find_or_add(&mut self, profile: &Profile, pool: &Pool, card: &Card) -> Option<usize> {
        match (self.find(profile), profile) {
            (None, Profile::Fraction(part))
                if pool.slicing == Slicing::Fraction
                    && part.memory_gb.0 <= card.memory_gb.0
                    && (1e-4..=1.0).contains(&part.compute.0) =>
            {
                let sold = units(part.compute.0);
                let memory = units(part.memory_gb.0 / card.memory_gb.0);
                // Oversubscription shrinks the room that a fraction takes, and not what it is promised.
                let compute = (sold as f64 / pool.oversubscription.map_or(1.0, |ratio| ratio.0)) as Units;
                self.slice_profiles.push(SliceProfile {
                    sold_compute: sold,
                    ..SliceProfile::fraction(&profile.to_string(), compute, memory)
                });
                Some(self.slice_profiles.len() - 1)
            }
            (known, _) => known,
        }
    }

    /// Keeps only the profiles of the pool's `profiles`, if it has that key.
    pub(super) fn keep_menu(&mut self, pool: &Pool, card: &Card) -> Result<()> {
        let Some(menu) = &pool.profiles else { return Ok(()) };
        let mut kept = Vec::new();
        for profile in menu {
            kept.push(self.find_or_add(profile, pool, card).ok_or_else(|| {
                let remedy = match profile {
                    Profile::Fraction(_) => {
                        "a fraction needs `slicing = \"fraction\"`, and must fit the card".to_owned()
                    }
                    Profile::Named(name) => {
                        suggest(name, self.slice_profiles.iter().map(|slice_profile| slice_profile.name.as_str()))
                    }
                };
                Error::new(format!("this pool cannot be cut into `{profile}`")).help(remedy)
            })?);
        }
        self.slice_profiles = std::mem::take(&mut self.slice_profiles)
            .into_iter()
            .zip(0..)
            .filter(|(_, index)| kept.contains(index))
            .map(|(profile, _)| profile)
            .collect();
        Ok(())
    }
}
