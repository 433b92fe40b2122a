//! Sending events and reading their history.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::{
    Decision, Event, Time,
    event::{AgentType, Creator, Step, Verdict},
    matching::Explanation,
};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(examples(json!({"type": "custom.release", "data": {"version": "1.4.0"}})))]
pub struct EventIn {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default = "no_data")]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub data: Value,
    /// Defaults to `data.session_id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// Defaults to `agent` for an `agent` token, else `user`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub creator: Option<Creator>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_type: Option<AgentType>,
}

fn no_data() -> Value {
    Value::Object(serde_json::Map::new())
}

impl EventIn {
    pub fn new(kind: impl Into<String>, data: Value) -> Self {
        Self { kind: kind.into(), data, session: None, creator: None, agent_type: None }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct EmitOptions {
    /// Store nothing and start no process.
    #[serde(default)]
    pub dry_run: bool,
    /// Also say why each other hook did not fire.
    #[serde(default)]
    pub explain: bool,
}

/// What the hooks made of an event.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    #[schema(example = "evt_019b8c4e7a2f7c31a4d05e6f708192a3")]
    pub id: String,
    pub decision: Decision,
    pub reason: Option<String>,
    /// The final data, only when a hook patched it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<std::collections::HashMap<String, Value>>)]
    pub data: Option<Value>,
    pub context: Option<String>,
    pub chain: Vec<Step>,
    /// The ids of the runs that were queued.
    pub runs: Vec<String>,
    /// In a dry run: the async hooks that would have run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub would_run: Vec<String>,
    /// In a dry run: a hook that needs a process or the network was skipped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explain: Option<Vec<Explanation>>,
}

/// An event as it was recorded. Lists leave out a delivery's `body`, `headers` and `query`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StoredEvent {
    #[serde(flatten)]
    pub event: Event,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The ids of the runs that it queued.
    pub runs: Vec<String>,
    /// Its place in the stream.
    pub position: i64,
}

impl StoredEvent {
    /// The event as it arrived, before any hook saw it.
    pub fn into_original(self) -> Event {
        let data = self.verdict.original_data.unwrap_or(self.event.data);
        Event { data, decision: Decision::None, ..self.event }
    }
}

impl From<StoredEvent> for Answer {
    fn from(StoredEvent { event, verdict, runs, .. }: StoredEvent) -> Self {
        Self {
            id: event.id,
            decision: event.decision,
            reason: verdict.reason,
            data: verdict.original_data.is_some().then_some(event.data),
            context: verdict.context,
            chain: verdict.chain,
            runs,
            would_run: Vec::new(),
            incomplete: verdict.incomplete,
            explain: None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventFilter {
    /// A type, or a family such as `tool.*`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub session: Option<String>,
    pub decision: Option<Decision>,
    /// Such as `api`, `file` or `webhook:app`.
    pub source: Option<String>,
}

/// The events that share a session id.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: String,
    pub workspace: String,
    /// The source of its first event.
    #[schema(example = "agent:claude-code")]
    pub source: String,
    pub events: i64,
    pub denied: i64,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Time,
    #[schema(value_type = String, format = DateTime)]
    pub last_event_at: Time,
}

/// The data of a `hook` message in a stream.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepNotice {
    pub event_id: String,
    pub session: Option<String>,
    #[serde(flatten)]
    pub step: Step,
}

/// Marks an agent's call that waited in the adapter's spool.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct Spooled {
    /// When the agent made the call, if it is no longer waiting for the answer.
    #[param(value_type = Option<String>, format = DateTime)]
    pub spooled_at: Option<Time>,
}
