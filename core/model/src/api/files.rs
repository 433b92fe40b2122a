//! Declaration files, and trusting their changes.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::FieldError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    /// Nothing waits for a person.
    Trusted,
    New,
    Changed,
    Removed,
}

/// A file that declares hooks, blocks, agents or pipelines.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeclarationFile {
    pub workspace: String,
    #[schema(example = ".hookwright/hooks/deploy.yaml")]
    pub path: String,
    pub state: FileState,
    /// Names the content on disk. Trusting with it accepts only the change that was shown.
    pub hash: String,
    /// A unified diff from what is in force to what is on disk.
    pub diff: Option<String>,
    /// Why the content on disk cannot be used. The last good version stays in force.
    pub errors: Vec<FieldError>,
    /// The names that its version in force declares.
    pub declares: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Trust {
    /// Leave out to accept every waiting change.
    pub files: Option<Vec<TrustedFile>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TrustedFile {
    pub path: String,
    /// The `hash` that was reviewed. If the file has changed since, nothing is trusted.
    pub hash: Option<String>,
}
