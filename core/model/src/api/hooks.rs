//! Hooks as the server holds them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::EventIn;
use crate::{
    FieldError, Hook, Time,
    event::{AgentType, Creator},
    hook::{Mode, Source},
};

/// A hook's own keys, with `mode` filled in, and what the server knows of it. It can be sent back as it is.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredHook {
    #[serde(flatten)]
    #[schema(value_type = HookKeys)]
    pub hook: Hook,
    /// A workspace's name, or `*` for a global hook.
    pub workspace: String,
    pub source: Source,
    /// The file that declares it.
    pub file: Option<String>,
    /// From 1. Every change adds one.
    pub revision: i64,
    /// Its place, from 1, in the order that hooks run.
    pub order: usize,
    /// The hook as its author wrote it, for an editor.
    pub yaml: String,
    pub health: Health,
    /// When an enabled `cron` hook next comes due.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<String>, format = DateTime)]
    pub next_times: Vec<Time>,
    pub updated_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
}

impl StoredHook {
    /// The keys that the server adds, and ignores when they come back.
    pub const ADDED_KEYS: &[&str] =
        &["workspace", "source", "file", "revision", "order", "yaml", "health", "nextTimes", "updatedBy", "updatedAt"];
}

/// The schema of [`Hook`] without its ban on other keys, so that it can be extended.
struct HookKeys;

impl utoipa::PartialSchema for HookKeys {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        let mut schema = Hook::schema();
        if let utoipa::openapi::RefOr::T(utoipa::openapi::Schema::Object(object)) = &mut schema {
            object.additional_properties = None;
            object.required.extend(["name", "enabled", "mode"].map(String::from));
        }
        schema
    }
}

impl ToSchema for HookKeys {
    fn schemas(schemas: &mut Vec<(String, utoipa::openapi::RefOr<utoipa::openapi::Schema>)>) {
        Hook::schemas(schemas);
    }
}

/// What a hook did in the last 24 hours, counting both its steps in chains and its finished runs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub succeeded: i64,
    pub denied: i64,
    pub failed: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HookFilter {
    /// Only hooks that listen to this event type.
    pub event: Option<String>,
    pub source: Option<Source>,
    pub mode: Option<Mode>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub revision: i64,
    /// Null where the hook was deleted.
    pub hook: Option<Hook>,
    /// A unified diff of its YAML against the revision before.
    pub diff: String,
    pub author: String,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
}

/// A hook that passed its checks.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Validated {
    pub valid: bool,
    pub hook: Hook,
    /// Things that do not stop it from being saved, such as a secret that is not set yet.
    pub warnings: Vec<FieldError>,
}

/// The event to run a hook on: a stored one, or one given here. With neither, it has the hook's type and no data.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(examples(json!({"eventId": "evt_019b8c4e7a2f7c31a4d05e6f708192a3"})))]
pub struct ManualRun {
    pub event_id: Option<String>,
    pub event: Option<EventChoice>,
    /// The keys of an event may also stand at the top, as in `POST /v1/events`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[schema(value_type = Option<std::collections::HashMap<String, Value>>)]
    pub data: Option<Value>,
    pub session: Option<String>,
    pub creator: Option<Creator>,
    pub agent_type: Option<AgentType>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum EventChoice {
    Stored(String),
    Supplied(EventIn),
}
