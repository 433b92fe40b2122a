//! Action blocks: small programs with a manifest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::RunStatus;
use crate::Span;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BlockIn {
    /// The content of `actionblock.yaml`, as an object or as text.
    #[schema(example = json!({"name": "greet", "entryPoint": "main.sh", "inputs": [{"name": "who", "type": "string"}]}))]
    pub manifest: Value,
    /// Each file's text, by its path inside the block's folder.
    #[schema(example = json!({"main.sh": "#!/bin/sh\necho '{\"greeted\": true}'\n"}))]
    pub files: BTreeMap<String, String>,
}

/// Where a block comes from. Of two with one name, the earlier source here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BlockSource {
    /// A folder in the workspace.
    Project,
    Api,
    /// A folder in the user's settings, or a block made through the API for every workspace.
    Global,
    Builtin,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Block {
    #[schema(example = "word-count")]
    pub name: String,
    pub description: String,
    #[schema(example = "1.0.0")]
    pub version: String,
    pub source: BlockSource,
    /// Its folder, when it is read from one.
    pub path: Option<String>,
    /// The sources of the blocks of the same name that this one hides.
    pub shadows: Vec<BlockSource>,
    /// The manifest as written.
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub manifest: Value,
    /// The JSON Schema of its `params`.
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub input_schema: Value,
    /// The JSON Schema of its result.
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub output_schema: Value,
    /// Only when one block that was made through the API is asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Execute {
    #[serde(default)]
    #[schema(value_type = std::collections::HashMap<String, Value>, example = json!({"text": "one two"}))]
    pub params: Map<String, Value>,
    /// The session that it runs for. This is the default of a `memoryId` input.
    pub thread_id: Option<String>,
    /// How long it may run. Defaults to `10m`.
    pub timeout: Option<Span>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Executed {
    #[schema(example = "run_019b8c4e7a307d52b1c2d3e4f5a6b7c8")]
    pub run_id: String,
    pub status: RunStatus,
    #[schema(example = json!({"words": 2}))]
    pub result: Value,
    /// Why it did not succeed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Lets one SDK script connect to `/codebolt`, within a minute, with the rights of the token that asked.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SdkTicket {
    /// The script sends this as `agentId`.
    #[schema(example = "side_4f1c9e2a7b3d48c6a1e05f6b7c8d9e0f")]
    pub ticket: String,
}
