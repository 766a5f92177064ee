//! What really happened: a trace billed as it ran, and a real month set against its forecast.

mod actual;
mod meter;
mod pricing;
mod record;
mod result;
mod variance;
mod warnings;

pub use actual::Actuals;
pub use result::{AccountBill, BilledPeriod, Invoice, RecoveringRate};
pub use variance::{Basis, Forecast, Miss, Outturn, Variance};
