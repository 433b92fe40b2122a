//! A hook as its author writes it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Action, When};
use crate::{Decision, Span};

/// Binds events to an action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Hook {
    /// Unique in its workspace. In a file it defaults to the file's stem.
    #[serde(default)]
    #[schema(example = "deploy")]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The author's own label. Hookwright does not read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default = "yes")]
    pub enabled: bool,
    pub when: When,
    pub then: Action,
    /// `sync` answers while the sender waits. `async` becomes a durable run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Higher runs first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
    /// Sync only: deny the event if this hook fails or times out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub required: Option<bool>,
    /// Defaults to `5s` for a sync hook and `10m` for an async one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<Concurrency>,
    /// Async only: wait for this much quiet, then run once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub debounce: Option<Span>,
    /// On `turn.end`: how many times in a row a deny may send the agent back to work. Defaults to 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_continues: Option<u32>,
    /// Run by `hookwright test`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<HookTest>,
}

fn yes() -> bool {
    true
}

impl Hook {
    pub fn new(name: impl Into<String>, when: When, then: Action) -> Self {
        Self {
            name: name.into(),
            description: None,
            version: None,
            enabled: true,
            when,
            then,
            mode: None,
            priority: None,
            required: None,
            timeout: None,
            retry: None,
            concurrency: None,
            debounce: None,
            max_continues: None,
            tests: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Sync,
    Async,
}

/// Async only: try again after a failure, waiting twice as long each time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Retry {
    /// How many attempts in all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1)]
    pub attempts: Option<u32>,
    /// The wait before the second attempt. Defaults to `1s`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backoff: Option<Span>,
}

/// Async only: how many runs go at once, and what happens to the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Concurrency {
    /// Defaults to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1)]
    pub limit: Option<u32>,
    /// A template. Runs with different keys do not wait for each other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(default)]
    pub policy: Policy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// Run all, in order.
    #[default]
    Queue,
    /// A newer run skips the waiting ones.
    Latest,
    /// A newer run also cancels the running one.
    Restart,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HookTest {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Like the body of `POST /v1/events`. `type` defaults to the hook's own, and `source` may be given, such as
    /// `webhook:app`.
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub event: Value,
    pub expect: Expectation,
}

/// Only what is stated is checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// Whether the hook's `when` holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matches: Option<bool>,
    /// Text that the reason contains.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Text that the added context contains.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// Values that the final data holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}
