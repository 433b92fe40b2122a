//! Context assembly: sources say what to read, and rules say which sources apply.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Fields;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schema(examples(json!({"input": "how do we deploy?", "constraints": {"maxTokens": 500}})))]
pub struct ContextRequest {
    /// What the context is for. Sources search for it.
    pub input: Option<String>,
    /// `scope.*` in rules and steps.
    #[serde(alias = "scope_variables")]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub scope_variables: Fields,
    /// `addVar.*` in rules and steps.
    #[serde(alias = "additional_variables")]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub additional_variables: Fields,
    /// Sources to read beside those that rules pick. Defaults to the built-in `notes`.
    #[serde(alias = "explicit_memory")]
    pub explicit_memory: Option<Vec<String>>,
    /// The rule sets to apply. Defaults to all.
    #[serde(alias = "rule_engine_ids")]
    pub rule_engine_ids: Option<Vec<String>>,
    pub constraints: ContextConstraints,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ContextConstraints {
    /// Defaults to 2,000. A token counts as four bytes.
    #[serde(alias = "max_tokens")]
    pub max_tokens: Option<usize>,
    #[serde(alias = "max_sources")]
    pub max_sources: Option<usize>,
    /// A source that takes longer is left out, with a warning.
    #[serde(alias = "timeout_ms")]
    pub timeout_ms: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AssembledContext {
    /// Every contribution under its heading, within the budget. Empty when nothing was found.
    pub text: String,
    pub contributions: Vec<Contribution>,
    pub total_tokens: usize,
    /// Something was left out to stay within the budget.
    pub truncated: bool,
    pub applied_rules: Vec<String>,
    /// Sources that could not be read, and why.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Contribution {
    pub memory_id: String,
    pub memory_label: String,
    pub section: ContextSection,
    pub content: String,
}

/// A named way to read memory into a context. Codebolt calls it a persistent memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"label": "Recent changes", "steps": [{"type": "vector_search", "collection": "diffs"}]})))]
pub struct ContextSource {
    /// Not needed when the URL has it.
    #[serde(default)]
    pub name: String,
    /// Its heading. Defaults to the name.
    pub label: Option<String>,
    #[serde(default)]
    pub disabled: bool,
    pub steps: Vec<ReadStep>,
    #[serde(default)]
    pub contribution: Placement,
}

/// Its strings expand `${input}`, `${scope.path}` and `${addVar.path}`. A `query` defaults to the request's input.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum ReadStep {
    NoteSearch {
        query: Option<String>,
        note_type: Option<String>,
        limit: Option<usize>,
    },
    VectorSearch {
        collection: String,
        query: Option<String>,
        #[serde(alias = "topK")]
        limit: Option<usize>,
        min_score: Option<f64>,
    },
    KvGet {
        #[serde(alias = "instance")]
        store: Option<String>,
        namespace: Option<String>,
        /// Defaults to the newest records.
        #[serde(default)]
        keys: Vec<String>,
        limit: Option<usize>,
    },
    LogSearch {
        #[serde(alias = "instance")]
        episode: String,
        event_type: Option<String>,
        limit: Option<usize>,
    },
    GraphSearch {
        graph: String,
        /// Text in a node's name. Defaults to the newest nodes.
        query: Option<String>,
        kind: Option<String>,
        limit: Option<usize>,
    },
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Placement {
    pub section: ContextSection,
    pub priority: ContextPriority,
    pub format: ContextFormat,
    #[serde(alias = "max_items")]
    pub max_items: Option<usize>,
}

/// In the order in which they appear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContextSection {
    State,
    Warnings,
    Constraints,
    #[default]
    Knowledge,
    History,
    Suggestions,
    WorkingMemory,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContextPriority {
    Critical,
    High,
    #[default]
    Medium,
    Low,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContextFormat {
    #[default]
    BulletList,
    Numbered,
    Prose,
    Json,
}

/// Rules that pick sources. Codebolt calls it a rule engine.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContextRules {
    /// Not needed when the URL has it.
    #[serde(default)]
    pub name: String,
    pub description: Option<String>,
    #[serde(default)]
    pub disabled: bool,
    pub rules: Vec<ContextRule>,
}

/// `force` outranks `exclude`, which outranks `include`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ContextRule {
    pub name: String,
    pub disabled: bool,
    /// Within a section and priority, the sources of higher rules come first.
    pub priority: i64,
    pub when: Vec<ContextCondition>,
    /// One condition is enough.
    pub any: bool,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub force: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContextCondition {
    #[serde(alias = "variable")]
    #[schema(example = "scope.agent.agent_name")]
    pub field: String,
    pub operator: ConditionOperator,
    #[serde(default)]
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConditionOperator {
    Exists,
    NotExists,
    Eq,
    Neq,
    In,
    NotIn,
    Contains,
    NotContains,
    #[serde(alias = "startsWith")]
    StartsWith,
    #[serde(alias = "endsWith")]
    EndsWith,
    Gt,
    Gte,
    Lt,
    Lte,
    #[serde(alias = "regex")]
    Matches,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuleOutcome {
    pub matched_rules: Vec<String>,
    /// Without the excluded ones.
    pub included_memories: Vec<String>,
    pub excluded_memories: Vec<String>,
    pub forced_memories: Vec<String>,
}
