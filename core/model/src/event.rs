//! An event, and the record of what hooks did to it.

use std::{collections::BTreeMap, sync::Arc, sync::OnceLock};

use bytes::Bytes;
use chrono::SubsecRound;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, value::RawValue};
use utoipa::ToSchema;

use crate::{Time, id};

/// A chain of events caused by runs stops at this depth.
pub const MAX_DEPTH: u32 = 8;

/// Something that happened. This is also what a command reads on standard input.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    #[schema(example = "evt_019b8c4e7a2f7c31a4d05e6f708192a3")]
    pub id: String,
    #[serde(rename = "type")]
    #[schema(example = "git.push")]
    pub kind: String,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
    /// `*` when the event belongs to no workspace.
    pub workspace: String,
    /// What raised it: `api`, `webhook:<endpoint>`, `file`, `git`, `cron`, `run`, `agent:<name>` or `manual`.
    pub source: String,
    pub session: Option<String>,
    pub creator: Creator,
    pub agent_type: AgentType,
    /// The run that raised this event, or the event that this one replays.
    pub cause: Option<String>,
    pub depth: u32,
    pub decision: Decision,
    /// The name of the token that sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<String>,
    /// The folder that paths and commands use, when it is not the workspace's own: a worktree or an agent's repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    /// For `cron` and manual runs: the only hook that sees this event, as `workspace/name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub data: Value,
    #[serde(flatten, skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = DeliveryFields)]
    pub delivery: Option<Arc<Delivery>>,
}

impl Event {
    pub fn new(kind: impl Into<String>, workspace: impl Into<String>, source: impl Into<String>, data: Value) -> Self {
        Self {
            id: id::new("evt"),
            kind: kind.into(),
            time: chrono::Utc::now().trunc_subsecs(3),
            workspace: workspace.into(),
            source: source.into(),
            session: None,
            creator: Creator::User,
            agent_type: AgentType::Main,
            cause: None,
            depth: 0,
            decision: Decision::None,
            sender: None,
            root: None,
            target: None,
            data,
            delivery: None,
        }
    }

    /// The endpoint that this event was delivered to.
    pub fn endpoint(&self) -> Option<&str> {
        self.source.strip_prefix("webhook:")
    }

    /// A top-level text field of the data.
    pub fn text(&self, field: &str) -> Option<&str> {
        self.data.get(field)?.as_str()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Creator {
    #[default]
    User,
    Agent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum AgentType {
    #[default]
    Main,
    Sub,
}

/// Ordered by rank: `deny` outranks `ask`, which outranks `allow`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    #[default]
    None,
    Allow,
    Ask,
    Deny,
}

impl Decision {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

/// The HTTP request behind a webhook's events, with secrets already removed. Its body is parsed only when asked for.
#[derive(Debug, Default)]
pub struct Delivery {
    /// Names are lower case.
    pub headers: BTreeMap<String, String>,
    pub query: BTreeMap<String, String>,
    pub raw: Bytes,
    parsed: OnceLock<Value>,
}

impl Delivery {
    pub fn new(headers: BTreeMap<String, String>, query: BTreeMap<String, String>, raw: Bytes) -> Self {
        Self { headers, query, raw, parsed: OnceLock::new() }
    }

    /// JSON as itself, a form as an object of its fields, and anything else as text.
    pub fn body(&self) -> &Value {
        self.parsed.get_or_init(|| {
            serde_json::from_slice(&self.raw).unwrap_or_else(|_| {
                if self.headers.get("content-type").is_some_and(|kind| kind.contains("x-www-form-urlencoded")) {
                    form_urlencoded::parse(&self.raw).collect()
                } else {
                    String::from_utf8_lossy(&self.raw).into()
                }
            })
        })
    }
}

/// A delivery whose body is passed on as it came, which saves parsing it.
#[derive(Serialize)]
pub struct Verbatim<'a> {
    headers: &'a BTreeMap<String, String>,
    query: &'a BTreeMap<String, String>,
    body: &'a RawValue,
}

impl Delivery {
    /// Only for JSON on one line, since scripts read an event as one line.
    pub fn verbatim(&self) -> Option<Verbatim<'_>> {
        let text = str::from_utf8(&self.raw).ok().filter(|text| !text.contains('\n') && !text.contains('\r'))?;
        Some(Verbatim { headers: &self.headers, query: &self.query, body: serde_json::from_str(text).ok()? })
    }
}

impl Serialize for Delivery {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("headers", &self.headers)?;
        map.serialize_entry("query", &self.query)?;
        map.serialize_entry("body", self.body())?;
        map.end()
    }
}

/// What a webhook's events also have.
#[derive(Deserialize, ToSchema)]
pub struct DeliveryFields {
    pub headers: Option<BTreeMap<String, String>>,
    pub query: Option<BTreeMap<String, String>>,
    pub body: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The hook ran, and whatever it answered was taken.
    Applied,
    Denied,
    /// The hook could not run, timed out or answered nonsense.
    Failed,
    /// The hook's patch was refused by a rule of the event type.
    Rejected,
    Skipped,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Denied => "denied",
            Self::Failed => "failed",
            Self::Rejected => "rejected",
            Self::Skipped => "skipped",
        }
    }
}

/// What one hook did to an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub hook: String,
    /// Whether the hook is global, not the workspace's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub global: bool,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The RFC 6902 patch that was applied. In order, these turn the original data into the final data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// Why the hook failed, was rejected or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The end of what a command wrote to standard error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    /// Whether this was the second look that a guard gets at data patched after its turn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recheck: bool,
    pub duration_ms: f64,
}

impl Step {
    pub fn new(hook: impl Into<String>, global: bool, outcome: Outcome) -> Self {
        Self {
            hook: hook.into(),
            global,
            outcome,
            decision: None,
            reason: None,
            patch: None,
            context: None,
            error: None,
            stderr: None,
            recheck: false,
            duration_ms: 0.0,
        }
    }
}

/// What the sync chain did. The decision and the patched data are in the event itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Text that hooks added for the sender, joined by blank lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(default)]
    pub chain: Vec<Step>,
    /// The data as it arrived, when a patch changed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<std::collections::HashMap<String, Value>>)]
    pub original_data: Option<Value>,
    /// Whether a dry run skipped a hook that needs a process or the network.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
}
