//! Compiled hooks, and which of them an event matches.

mod compiled;
mod fields;
mod filters;
mod globs;
mod prefilter;
mod set;
mod subject;
#[cfg(test)]
mod tests;

pub use compiled::Compiled;
pub(crate) use compiled::Parts;
pub(crate) use fields::regex;
pub use filters::{Fit, Miss};
pub use globs::globs;
use serde::{Deserialize, Serialize};
pub use set::{HookSet, Match};
pub use subject::Subject;
pub(crate) use subject::paths_of;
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
