//! The palette. Its hues are from Okabe and Ito's set for colour-blind readers, and neighbours differ in lightness.

/// Red, green and blue.
#[derive(Clone, Copy)]
pub(crate) struct Colour(u8, u8, u8);

impl std::fmt::Display for Colour {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

pub(crate) const PAPER: Colour = Colour(255, 255, 255);
pub(crate) const INK: Colour = Colour(28, 35, 43);
pub(crate) const MUTED: Colour = Colour(90, 100, 112);
pub(crate) const GRID: Colour = Colour(229, 232, 236);

pub(crate) const NAVY: Colour = Colour(18, 67, 109);
pub(crate) const BLUE: Colour = Colour(0, 114, 178);
pub(crate) const SKY: Colour = Colour(110, 185, 232);
pub(crate) const PALE: Colour = Colour(232, 242, 250);
pub(crate) const GREEN: Colour = Colour(0, 148, 108);
pub(crate) const AMBER: Colour = Colour(230, 159, 0);
const YELLOW: Colour = Colour(236, 214, 92);
const PURPLE: Colour = Colour(150, 110, 176);
const SLATE: Colour = Colour(84, 122, 158);
/// Kept for what is wasted, lost or missed.
pub(crate) const ALERT: Colour = Colour(213, 94, 0);

pub(crate) const IDLE: Colour = Colour(211, 216, 222);
pub(crate) const SPARE: Colour = Colour(146, 155, 166);
/// No tenant has a colour like it, so that a failure shows from the back of a room.
pub(crate) const DOWN: Colour = Colour(176, 0, 48);
const CHARCOAL: Colour = Colour(58, 64, 72);

/// The last is for all the smaller tenants together.
pub(crate) const TENANTS: [Colour; 6] = [NAVY, SKY, GREEN, YELLOW, PURPLE, SLATE];
pub(crate) const LINES: [Colour; 8] = [BLUE, AMBER, GREEN, PURPLE, SKY, CHARCOAL, ALERT, SPARE];

/// The colour `share` of the way from one to another.
pub(crate) fn between(from: Colour, to: Colour, share: f64) -> Colour {
    let part = |from: u8, to: u8| (f64::from(from) + (f64::from(to) - f64::from(from)) * share).round() as u8;
    Colour(part(from.0, to.0), part(from.1, to.1), part(from.2, to.2))
}
