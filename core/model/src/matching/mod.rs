//! Compiled hooks, and which of them an event matches.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why a hook did or did not fire for an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub hook: String,
    pub matched: bool,
    /// The filter that failed, such as `branches`.
    pub filter: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
}
