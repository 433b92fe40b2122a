//! Memory that keeps itself: its settings, the inbox and dreaming.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{GraphSummary, NoteDecision, NoteIn, VectorCollection};
use crate::Time;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryOverview {
    pub notes: i64,
    /// Candidates that wait for the controller.
    pub inbox: i64,
    pub collections: Vec<VectorCollection>,
    pub graphs: Vec<GraphSummary>,
    /// Null when none is set up.
    pub chat_model: Option<String>,
    pub embedding_model: String,
    /// False until the embedding model has been fetched.
    pub embedding_ready: bool,
    /// While it is being fetched: how far that is.
    #[schema(example = "fetching the embedding model: 41 of 90 MB")]
    pub embedding_progress: Option<String>,
}

/// Both switches are off at first, since they send a workspace's transcripts and notes to the chat model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct MemorySettings {
    /// Turn what is said in sessions into notes.
    pub extract: bool,
    /// Promote the notes that keep being recalled.
    pub dream: bool,
    /// Defaults to the server's chat model.
    pub model: Option<String>,
    /// The time gate: hours since the last dream.
    pub min_hours: u32,
    /// The sessions gate: sessions that ended since then.
    pub min_sessions: u32,
    /// The signal gate: how many notes must be worth promoting.
    pub min_candidates: u32,
    /// Such a note was recalled this often.
    pub min_recalls: u32,
    /// Such a note has this signal score, from 0 to 1.
    #[schema(minimum = 0, maximum = 1)]
    pub min_score: f64,
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self {
            extract: false,
            dream: false,
            model: None,
            min_hours: 24,
            min_sessions: 3,
            min_candidates: 5,
            min_recalls: 2,
            min_score: 0.75,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InboxFilter {
    /// Only candidates that the controller has not decided yet.
    #[serde(default)]
    pub waiting: bool,
}

/// A fact that the extractor found.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct InboxItem {
    pub session: String,
    pub note: NoteIn,
    /// The controller's decision. Null while it waits.
    pub decision_id: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub staged_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum GateName {
    Time,
    Sessions,
    Lock,
    Signal,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DreamGate {
    pub name: GateName,
    pub open: bool,
    #[schema(example = "1 of 3 sessions have ended since the last dream")]
    pub detail: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dreaming {
    pub enabled: bool,
    /// In the order in which they apply.
    pub gates: Vec<DreamGate>,
    /// The first gate that says no.
    pub blocked_by: Option<GateName>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_dream_at: Option<Time>,
    /// Whether this call ran the curator.
    pub triggered: bool,
    /// The curator's session, when it ran.
    pub session: Option<String>,
    pub promotions: Vec<NoteDecision>,
}
