//! The `shell` filter: which commands a line would really run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Describes a command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ShellRule {
    /// The program's name, without its folder.
    pub program: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subcommand: Option<String>,
    /// Flags, one of which must be given. Short ones are also found in clusters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub any_flag: Option<Vec<String>>,
}
