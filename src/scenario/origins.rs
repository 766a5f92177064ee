//! Where a scenario's inputs came from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where the values of a table came from. It is reported, and changes no figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// Read from records: a trace, a meter or an invoice.
    Measured,
    /// Estimated from records, as by `cardhour fit`.
    Fitted,
    /// A guess or a plan.
    Assumed,
}
