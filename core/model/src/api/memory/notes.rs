//! Notes, and the record of every attempt to change one.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Fields;
use crate::Time;

/// A proposed note. The controller decides what becomes of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"name": "deploy-day", "text": "We deploy on Tuesdays."})))]
pub struct NoteIn {
    /// Markdown.
    #[serde(alias = "content")]
    pub text: String,
    /// A note that has this name is updated. Defaults to a new name made from the first words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Such as `user`, `feedback`, `project` or `reference`. A new note's default is `project`.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<std::collections::HashMap<String, serde_json::Value>>)]
    pub metadata: Option<Fields>,
}

/// The part of a note that decisions change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NoteContent {
    #[schema(example = "deploy-day")]
    pub name: String,
    pub text: String,
    pub description: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    #[schema(value_type = std::collections::HashMap<String, serde_json::Value>)]
    pub metadata: Fields,
    /// Dreaming found it worth keeping, so it leads a new session's context.
    pub promoted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub id: String,
    #[serde(flatten)]
    pub content: NoteContent,
    /// Where its last change came from.
    pub origin: NoteOrigin,
    /// How often a search has returned it among its first results.
    pub recalls: i64,
    /// A moving average of its scores in those searches.
    pub recall_score: f64,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub recalled_at: Option<Time>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
    /// In a search: how well it matches, from 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct NoteFilter {
    /// Words to look for. The best matches come first, on one page.
    pub q: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoteOrigin {
    Http,
    Cli,
    /// An MCP or agent tool.
    Tool,
    /// A block or an SDK script.
    Block,
    /// An import.
    File,
    Pipeline,
    Extractor,
    Dreaming,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoteOp {
    Add,
    Update,
    Delete,
    Noop,
    Reject,
}

/// A row of `memory_decisions`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct NoteDecision {
    pub id: String,
    pub op: NoteOp,
    pub origin: NoteOrigin,
    /// The token or routine that proposed it.
    pub author: String,
    pub reason: String,
    pub note_id: Option<String>,
    pub before: Option<NoteContent>,
    /// Never kept for a rejected note.
    pub after: Option<NoteContent>,
    /// The decision that this one undid.
    pub reverts: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DecisionFilter {
    /// A note's id or name.
    pub note: Option<String>,
    pub op: Option<NoteOp>,
    pub origin: Option<NoteOrigin>,
}

/// A note as a markdown file with YAML front matter.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NoteFile {
    #[schema(example = "deploy-day.md")]
    pub path: String,
    pub text: String,
}
