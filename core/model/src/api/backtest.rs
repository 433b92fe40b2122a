//! What a draft hook would have done.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::EventIn;
use crate::{Decision, Time, matching::Explanation};

/// A draft, and what to try it on. The hook may also be sent bare, as to `POST /v1/hooks`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"hook": {"name": "no-sudo", "when": {"type": "tool.pre_call", "shell": {"program": "sudo"}}, "then": {"type": "deny"}}})))]
pub struct BacktestIn {
    /// The hook, as an object or as YAML text. It takes the place of the hook of the same name.
    pub hook: Value,
    /// A sample to try instead of stored events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<EventIn>,
    /// How many of the newest events to try, for each of the hook's types. Defaults to 10,000.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1)]
    pub limit: Option<usize>,
}

/// Each event is dry-run twice, with the hooks as they are now and with the draft, so any difference is the draft's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Backtest {
    /// How many events were tried.
    pub scanned: usize,
    /// For how many of them the draft fires.
    pub matched: usize,
    /// How many get another decision or other data.
    pub changed: usize,
    /// The newest 1000 events that matched or changed. A sample is always listed.
    pub items: Vec<Trial>,
    /// Older events were left out, for the limit or for time.
    pub truncated: bool,
    /// A hook that needs a process or the network was skipped, so a real decision may differ.
    pub incomplete: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    /// The event's id.
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
    /// The event in a few words, such as its command line or its branch.
    pub summary: String,
    pub matched: bool,
    pub changed: bool,
    /// The decision without the draft.
    pub before: Decision,
    /// The decision with the draft.
    pub after: Decision,
    pub reason: Option<String>,
    /// Why the draft failed on this event.
    pub error: Option<String>,
    /// Why the draft did not fire.
    pub explanation: Option<Explanation>,
    /// For a sample: the added context.
    pub context: Option<String>,
    /// For a sample: the final data, if it was patched.
    #[schema(value_type = Option<std::collections::HashMap<String, Value>>)]
    pub data: Option<Value>,
}
