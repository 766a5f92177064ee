//! What really happened: a trace billed as it ran, and a real month set against its forecast.

mod actual;
mod bill;
mod doubts;
mod meter;
mod record;
mod result;

pub(crate) use actual::Reviewed;
pub use actual::{Actuals, Basis, Forecast, Miss, Outturn, Variance};

pub use result::{AccountBill, BilledPeriod, Invoice, RecoveringRate};
