//! Every type of event: its fields, whether a sender waits on it, what hooks may change, and what raises it.

mod guards;
mod source;

use std::{
    collections::HashMap,
    sync::{LazyLock, OnceLock},
};

pub use guards::{check_patch, is_refusal};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{FieldError, text};

/// The entry that stands for every custom event.
pub const CUSTOM: &str = "custom.*";

/// Codebolt's trigger names, and the types that they mean.
pub const TRIGGERS: [(&str, &str); 9] = [
    ("gitPush", "git.push"),
    ("gitCommit", "git.commit"),
    ("fileCreated", "file.created"),
    ("fileUpdated", "file.updated"),
    ("fileDeleted", "file.deleted"),
    ("threadCreated", "session.post_create"),
    ("threadCompleted", "session.post_stop"),
    ("agentStarted", "turn.start"),
    ("agentCompleted", "turn.end"),
];

const LONGEST_NAME: usize = 200;
const MOST_FAULTS: usize = 20;

static TYPES: LazyLock<Vec<EventType>> = LazyLock::new(source::load);
static BY_NAME: LazyLock<HashMap<&str, &EventType>> =
    LazyLock::new(|| all().iter().map(|entry| (entry.kind.as_str(), entry)).collect());

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventType {
    #[serde(rename = "type")]
    #[schema(example = "tool.pre_call")]
    pub kind: String,
    pub description: String,
    /// Whether a sender waits, so that a hook can deny or patch the event.
    pub sync: bool,
    /// The top-level fields of the data that a patch may change. `*` means all.
    pub mutable: Vec<String>,
    /// A JSON Schema for the data.
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub schema: Value,
    pub raised_by: Vec<Raiser>,
    /// The keys that an AGH matcher may have.
    #[serde(skip)]
    pub matcher_keys: Vec<String>,
    #[serde(skip)]
    validator: OnceLock<jsonschema::Validator>,
}

/// What raises an event. Any type can also be posted; `api` marks those that come only that way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Raiser {
    Endpoint,
    FileWatcher,
    LocalGit,
    Cron,
    Run,
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    AgentLoop,
    Api,
}

impl std::fmt::Display for Raiser {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl EventType {
    /// Checks an event's data. Pointers are relative to the data.
    pub fn validate(&self, data: &Value) -> Result<(), Vec<FieldError>> {
        if self.kind == CUSTOM && data.is_object() {
            return Ok(());
        }
        let validator = self
            .validator
            .get_or_init(|| jsonschema::validator_for(&self.schema).expect("the catalog's schemas are valid"));
        if validator.is_valid(data) {
            return Ok(());
        }
        // Masked, because a value can be huge or secret.
        let faults = validator.iter_errors(data).take(MOST_FAULTS);
        Err(faults.map(|fault| FieldError::new(fault.instance_path().as_str(), fault.masked().to_string())).collect())
    }

    /// Whether the data is meant to have this top-level field. A custom event can have any.
    pub fn has(&self, field: &str) -> bool {
        self.kind == CUSTOM || self.schema["properties"].get(field).is_some()
    }

    /// Whether `tool_kind` and `paths` are derived for it. In a custom event they would be the sender's own.
    pub fn has_tool_fields(&self) -> bool {
        self.kind != CUSTOM && self.has("tool_kind")
    }

    /// Whether only an admin may post this type, because Hookwright itself vouches for it.
    pub fn admin_only(&self) -> bool {
        matches!(self.family(), "git" | "file" | "webhook" | "run" | "cron")
    }

    /// Whether the event asks leave for something that has not happened yet.
    pub fn is_gate(&self) -> bool {
        is_gate(&self.kind)
    }

    /// The first word of the name.
    pub fn family(&self) -> &str {
        self.kind.split_once('.').map_or(&self.kind, |(family, _)| family)
    }
}

/// As [`EventType::is_gate`], by an event's own type, so that `custom.pre_deploy` counts too.
pub fn is_gate(kind: &str) -> bool {
    kind.contains(".pre_") || kind == "permission.request"
}

pub fn all() -> &'static [EventType] {
    &TYPES
}

/// The entry for an event's type. Every custom name gives the one custom entry.
pub fn get(kind: &str) -> Option<&'static EventType> {
    let is_name = |name: &str| {
        (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(|c: char| c.is_whitespace() || c.is_control())
    };
    let kind = if kind.strip_prefix("custom.").is_some_and(is_name) { CUSTOM } else { kind };
    BY_NAME.get(kind).copied()
}

/// The entries that a type, a family such as `tool.*`, or a Codebolt trigger stands for.
pub fn expand(pattern: &str) -> Result<Vec<&'static EventType>, String> {
    let name = TRIGGERS.iter().find(|(trigger, _)| *trigger == pattern).map_or(pattern, |(_, kind)| kind);
    let found: Vec<_> = match (get(name), name.strip_suffix('*')) {
        (Some(entry), _) => vec![entry],
        (None, Some(family)) if family.ends_with('.') => {
            all().iter().filter(|entry| entry.kind.starts_with(family)).collect()
        }
        _ => Vec::new(),
    };
    if found.is_empty() { Err(unknown(pattern)) } else { Ok(found) }
}

/// The message for a name that is not in the catalog.
pub fn unknown(name: &str) -> String {
    if let Some((_, kind)) = TRIGGERS.iter().find(|(trigger, _)| *trigger == name) {
        return format!("`{name}` is only a name for hooks to listen by; the event's type is `{kind}`");
    }
    let known = all().iter().map(|entry| entry.kind.as_str()).chain(TRIGGERS.map(|(trigger, _)| trigger));
    format!(
        "`{}` is not an event type; the nearest is `{}`, and your own types start with `custom.`",
        text::clip(name, LONGEST_NAME),
        text::nearest(name, known).unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn names(pattern: &str) -> Vec<&'static str> {
        expand(pattern).unwrap().iter().map(|entry| entry.kind.as_str()).collect()
    }

    #[test]
    fn holds_agh_types_and_our_own() {
        let (ours, theirs): (Vec<_>, Vec<_>) = all().iter().partition(|e| e.admin_only() || e.kind == CUSTOM);
        assert_eq!((ours.len(), theirs.len(), BY_NAME.len()), (14, 72, 86));
        assert_eq!(theirs.iter().filter(|entry| entry.sync).count(), 47);
        assert!(theirs.iter().all(|entry| entry.validate(&json!({"new_field": 1})).is_ok()));
    }

    #[test]
    fn mutable_fields_exist_and_belong_to_sync_types() {
        for entry in all() {
            assert!(entry.validate(&json!([])).is_err(), "{}", entry.kind);
            assert!(entry.mutable.iter().all(|field| entry.sync && entry.has(field)), "{}", entry.kind);
        }
    }

    #[test]
    fn expands_types_families_and_triggers() {
        assert_eq!(names("tool.*"), ["tool.pre_call", "tool.post_call", "tool.post_error"]);
        assert_eq!(names("agentCompleted"), ["turn.end"]);
        assert_eq!(names("custom.deploy"), [CUSTOM]);
        assert_eq!(names("task.run.*").len(), 9);
        assert!(TRIGGERS.iter().all(|(trigger, kind)| names(trigger) == [*kind]));
        assert!(expand("tool.precall").unwrap_err().contains("`tool.pre_call`"));
        assert!(unknown("gitPush").contains("`git.push`"));
        assert!(["custom.", "custom.a\nb", "too*", "*", ""].iter().all(|name| expand(name).is_err()));
    }

    #[test]
    fn faults_name_the_field_and_not_its_value() {
        let faults = get("git.push").unwrap().validate(&json!({"branch": "main", "paths": "hunter2"})).unwrap_err();
        assert_eq!(faults[0].pointer, "/paths");
        assert!(!faults[0].message.contains("hunter2"));
        assert!(get("git.push").unwrap().validate(&json!({"branch": "main", "paths": null})).is_ok());
        assert!(get("file.created").unwrap().validate(&json!({})).unwrap_err()[0].message.contains("path"));
        assert!(get("tool.post_call").unwrap().validate(&json!({"tool_input": "x", "tool_result": [1]})).is_ok());
    }
}
