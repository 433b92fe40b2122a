//! Ingestion pipelines: a trigger, processors that run in order, and routes into the stores.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Fields, stores::default_name};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "name": "docs",
    "processors": [{"type": "chunker", "input": "input.text", "output": "chunks"}],
    "routing": [{"from": "chunks", "foreach": true, "writeTo": {"type": "vector", "collection": "docs"}}]
})))]
pub struct Pipeline {
    /// Defaults to the file's stem, or to the name in the URL.
    #[serde(default, alias = "id")]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Value>,
    #[serde(default)]
    pub status: PipelineStatus,
    /// An event type or family, a Codebolt trigger such as `onConversationEnd`, or `manual`, the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    /// More filters for the trigger, as in a hook's `when`.
    #[serde(default, rename = "triggerConfig", alias = "trigger_config", skip_serializing_if = "Fields::is_empty")]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub trigger_config: Fields,
    #[serde(default)]
    pub processors: Vec<PipelineStep>,
    #[serde(default, alias = "routes")]
    pub routing: Vec<PipelineRoute>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum PipelineStatus {
    #[default]
    Active,
    /// Never runs.
    Disabled,
    /// Runs when it is called, but not on its trigger.
    Draft,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PipelineStep {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// `chunker`, `parser`, `normalizer`, `llm_summarize`, `llm_extract`, `llm_extract_kb`, `vector_embed` or `block`.
    #[serde(rename = "type")]
    pub kind: String,
    /// A dotted path into `input`, `event` or an earlier output. Defaults to the output of the step before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The name of its result. Defaults to its id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(default, alias = "config", skip_serializing_if = "Fields::is_empty")]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub params: Fields,
    /// Params can also stand on the step itself.
    #[serde(flatten)]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub inline: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PipelineRoute {
    /// A dotted path. Defaults to the last output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Write each element of the list as its own `item`.
    #[serde(default)]
    pub foreach: bool,
    /// A Jinja expression over `item`, `input`, `event` and the outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    #[serde(alias = "write_to")]
    pub write_to: Destination,
}

/// `key`, `id` and a note's `name` are Jinja templates over the same names as `condition`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
pub enum Destination {
    Kv {
        #[serde(default = "default_name", alias = "instanceId", alias = "instance")]
        store: String,
        #[serde(default = "default_name")]
        namespace: String,
        /// Defaults to the item's `id` or `uri`, or else a hash of its text.
        #[serde(alias = "key_template")]
        key: Option<String>,
    },
    Vector {
        #[serde(default = "default_name", alias = "collectionId")]
        collection: String,
        /// Defaults to the item's `id` or `uri`, or else a hash of its text.
        id: Option<String>,
    },
    Graph {
        #[serde(default = "default_name", alias = "instanceId", alias = "instance")]
        graph: String,
    },
    Log {
        #[serde(alias = "instanceId", alias = "instance")]
        episode: String,
        #[serde(rename = "eventType", alias = "event_type")]
        event_type: Option<String>,
    },
    Note {
        name: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StoredPipeline {
    #[serde(flatten)]
    pub pipeline: Pipeline,
    /// The file that declares it. Null when it was made through the API.
    pub file: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PipelineInput {
    #[serde(default, alias = "payload")]
    pub input: Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ingested {
    pub pipeline: String,
    /// Processors that ran.
    pub processed_count: usize,
    /// Items that were written to a store.
    pub routed_count: usize,
    /// Why the controller refused notes.
    pub rejected: Vec<String>,
}
