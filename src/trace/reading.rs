//! What a user can say about how to read a table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How to read a table, where its header does not say enough.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reading {}
