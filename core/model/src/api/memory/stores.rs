//! Episodic events, key-value records, vectors and graphs.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::Fields;
use crate::Time;

/// An episodic memory that was made or appended to. Any session's id also reads as one.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Episode {
    pub id: String,
    pub title: String,
    pub archived: bool,
    /// Appended events only.
    pub event_count: i64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EpisodicEventIn {
    /// `memory.compacted` stands in for every event before it.
    #[serde(rename = "type")]
    #[schema(example = "decision")]
    pub kind: String,
    pub agent: Option<String>,
    pub team: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub payload: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct EpisodicEvent {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub agent: String,
    pub team: Option<String>,
    pub tags: Vec<String>,
    pub payload: Value,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct EpisodeFilter {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub agent: Option<String>,
    pub team: Option<String>,
    /// Parted by commas. An event needs any one of them.
    pub tags: Option<String>,
    /// A time, or a date for its midnight in UTC.
    #[param(value_type = Option<String>)]
    #[serde(default, deserialize_with = "time_or_date")]
    pub since: Option<Time>,
    /// Also read the events that a `memory.compacted` event stands in for.
    #[serde(default)]
    pub uncompacted: bool,
}

fn time_or_date<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Time>, D::Error> {
    let read = |text: String| {
        let time = text.parse::<Time>().or_else(|_| format!("{text}T00:00:00Z").parse());
        time.map_err(|_| serde::de::Error::custom("write it like `2026-01-31` or `2026-01-31T09:00:00Z`"))
    };
    Option::<String>::deserialize(from)?.map(read).transpose()
}

#[derive(Clone, Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct KvPlace {
    #[serde(default = "default_name")]
    #[param(required = false, default = "default")]
    pub store: String,
    #[serde(default = "default_name")]
    #[param(required = false, default = "default")]
    pub namespace: String,
}

impl Default for KvPlace {
    fn default() -> Self {
        Self { store: default_name(), namespace: default_name() }
    }
}

pub(super) fn default_name() -> String {
    "default".into()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct KvFilter {
    pub store: Option<String>,
    pub namespace: Option<String>,
    /// How the key starts.
    pub prefix: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KvIn {
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct KvRecord {
    pub store: String,
    pub namespace: String,
    pub key: String,
    pub value: Value,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
}

/// Vectors of one model and one length.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VectorCollection {
    #[schema(example = "diffs")]
    pub name: String,
    /// Null when its vectors were sent without a model's name.
    pub model: Option<String>,
    pub dimensions: usize,
    pub count: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VectorsIn {
    pub items: Vec<VectorIn>,
    /// The model that made the vectors that are sent.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VectorIn {
    /// An item that has this id is replaced. Defaults to a hash of the text, or else of the vector.
    pub id: Option<String>,
    /// Embedded when there is no `vector`.
    pub text: Option<String>,
    pub vector: Option<Vec<f32>>,
    #[serde(default)]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub metadata: Fields,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VectorsStored {
    /// In the order of the items.
    pub ids: Vec<String>,
    pub collection: VectorCollection,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct VectorItem {
    pub id: String,
    pub text: Option<String>,
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub metadata: Fields,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
    /// In a query: the cosine similarity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Only when one item is read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vector: Option<Vec<f32>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(examples(json!({"text": "where do we retry failed uploads?", "limit": 5})))]
pub struct VectorQuery {
    /// Give this or `vector`.
    #[serde(alias = "query")]
    pub text: Option<String>,
    pub vector: Option<Vec<f32>>,
    /// Defaults to 10.
    #[serde(alias = "topK", alias = "k")]
    #[schema(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
    pub min_score: Option<f64>,
    /// Only items whose metadata has these values.
    #[serde(default)]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub filter: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphNode {
    #[schema(example = "src/cart.ts#Cart")]
    pub id: String,
    #[schema(example = "class")]
    pub kind: String,
    /// Defaults to the id.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub attributes: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphEdge {
    /// Defaults to a hash of the kind and both ends.
    #[serde(default)]
    pub id: String,
    #[schema(example = "imports")]
    pub kind: String,
    pub from: String,
    pub to: String,
    #[serde(default)]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub attributes: Fields,
}

/// Nodes and edges to store. Those that have the same ids are replaced.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphIn {
    #[serde(default)]
    pub nodes: Vec<GraphNode>,
    #[serde(default)]
    pub edges: Vec<GraphEdge>,
    /// What they come from, such as a file. Everything stored from that source before is removed.
    pub source: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GraphSummary {
    #[schema(example = "code")]
    pub name: String,
    pub nodes: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GraphFilter {
    /// Text in the node's name or id, in any letter case.
    pub q: Option<String>,
    pub kind: Option<String>,
    /// Only this node and its neighbours.
    pub around: Option<String>,
}

/// A page of nodes, and the edges that start at them.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Graph {
    pub nodes: Vec<GraphNode>,
    /// An edge may end at a node that is not on this page.
    pub edges: Vec<GraphEdge>,
    #[schema(required)]
    pub next: Option<String>,
}
