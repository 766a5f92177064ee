//! How demand responds to prices, and what follows from that: the effect of discounts, and the prices that cover cost.

pub(super) mod demand;
mod discounts;
mod equilibrium;
