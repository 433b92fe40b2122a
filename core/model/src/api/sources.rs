//! The sources that the server runs itself: file watchers, repository watchers and schedules.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Time;

/// A source exists while an enabled hook asks for its events.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceStatus {
    pub kind: SourceKind,
    pub workspace: String,
    /// The hooks that ask for it.
    pub hooks: Vec<String>,
    pub state: SourceState,
    /// Why events may be missed, and what to do about it.
    pub problem: Option<String>,
    /// How many folders are watched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folders: Option<usize>,
    /// How many files in them a hook asks for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    /// When a schedule next comes due.
    #[schema(value_type = Vec<String>, format = DateTime)]
    pub next_times: Vec<Time>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    #[default]
    Files,
    Git,
    Cron,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum SourceState {
    Active,
    /// Another node is watching, or the folder is not a repository yet.
    #[default]
    Standby,
    Trouble,
}
