//! A hook together with where it came from.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Hook;

/// Where a hook is declared. This decides its place in the chain and who may change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Native,
    File,
    Api,
    Agent,
    Skill,
    Extension,
}

impl Source {
    /// Lower runs first. Files and the API share a rank.
    pub fn rank(self) -> u8 {
        match self {
            Self::Native => 0,
            Self::File | Self::Api => 1,
            Self::Agent => 2,
            Self::Skill => 3,
            Self::Extension => 4,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub hook: Hook,
    /// A workspace's name, or `*`.
    pub workspace: String,
    pub source: Source,
    /// The declaring file, relative to the workspace's folder or the config folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The hook's position within that file.
    #[serde(default)]
    pub index: u32,
}

impl Declared {
    /// Names the hook across workspaces.
    pub fn key(&self) -> String {
        format!("{}/{}", self.workspace, self.hook.name)
    }
}
