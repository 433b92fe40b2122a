//! The bodies of the API for agents and their threads.

use std::collections::BTreeMap;

use hookwright_llm::{Message, Tool, ToolCall};
use hookwright_model::{Span, Time, api::RunStatus};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{
    IntoParams, PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schema(examples(json!({"name": "reviewer", "instructions": "Review the change.", "tools": ["read", "search"]})))]
pub struct AgentDefinition {
    /// Also its id. In a file it defaults to the file's stem.
    pub name: String,
    pub description: String,
    /// The system prompt.
    pub instructions: String,
    /// Defaults to the server's chat model.
    pub model: Option<String>,
    /// `read`, `search`, `write`, `shell`, `memory`, a memory tool, `block:NAME`, `mcp:SERVER` or `mcp:SERVER/TOOL`.
    pub tools: Vec<String>,
    /// Programs that speak MCP on standard I/O, by name.
    pub mcp_servers: BTreeMap<String, Program>,
    pub processors: Processors,
    /// Hooks that see only this agent's events.
    pub hooks: Vec<Value>,
    /// Model calls in one run. Defaults to 25.
    pub max_turns: Option<u32>,
    /// Tokens that one run may send and receive in all.
    pub max_tokens: Option<u64>,
    /// Tokens in one reply.
    pub max_output_tokens: Option<u32>,
    /// For one attempt. Defaults to `30m`. A hook's own timeout applies too.
    pub timeout: Option<Span>,
    /// A command to run in place of the loop. It reads the instruction and prints its answer.
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub secret_env: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Program {
    /// Alone, a shell line. With `args`, even empty, a program.
    pub command: String,
    pub args: Option<Vec<String>>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// For each variable, the name of a stored secret.
    #[serde(default)]
    pub secret_env: BTreeMap<String, String>,
}

/// Each slot lists `Name` or `{Name: options}`, and runs in that order.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Processors {
    /// Listing any replaces the defaults.
    pub message_modifiers: Vec<Value>,
    pub pre_inference_processors: Vec<Value>,
    pub post_inference_processors: Vec<Value>,
    pub pre_tool_call_processors: Vec<Value>,
    pub post_tool_call_processors: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Slot {
    MessageModifiers,
    PreInferenceProcessors,
    PostInferenceProcessors,
    PreToolCallProcessors,
    PostToolCallProcessors,
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredAgent {
    #[serde(flatten)]
    #[schema(value_type = AgentKeys)]
    pub definition: AgentDefinition,
    /// `*` for a global one.
    pub workspace: String,
    /// The file that declares it. Null if it was made through the API.
    pub file: Option<String>,
}

/// The schema of [`AgentDefinition`] without its ban on other keys, so that it can be extended.
struct AgentKeys;

impl PartialSchema for AgentKeys {
    fn schema() -> RefOr<Schema> {
        let mut schema = AgentDefinition::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            object.additional_properties = None;
            object.required = object.properties.keys().cloned().collect();
        }
        schema
    }
}

impl ToSchema for AgentKeys {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        AgentDefinition::schemas(schemas);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schema(examples(json!({"instruction": "What does @README.md promise?"})))]
pub struct AgentRequest {
    /// What the agent is asked. Also accepted as `userMessage`, `message`, `prompt`, `input` or `task`.
    pub instruction: String,
    /// The thread to go on with. Defaults to a new one.
    pub thread_id: Option<String>,
    /// Whether the answer waits for the run's end. Defaults to true.
    pub wait: Option<bool>,
    pub mentioned_files: Vec<String>,
    pub mentioned_folders: Vec<String>,
    pub active_file: Option<String>,
    pub opened_files: Vec<String>,
    /// For processors: `ideContext`, `invocation`, `userMemory`, `args` or your own keys.
    #[schema(value_type = HashMap<String, Value>)]
    pub metadata: Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentRun {
    pub run_id: String,
    pub thread_id: String,
    pub status: RunStatus,
    /// Once it has succeeded.
    pub result: Option<AgentResult>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentResult {
    pub final_message: String,
    pub thread_id: String,
    pub turns: u32,
    pub tokens: u64,
    /// The processor that ended the run with `shouldExit`.
    pub stopped_by: Option<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    /// Also the session of its events.
    pub id: String,
    pub workspace: String,
    /// The start of its first instruction.
    pub title: String,
    /// Of its latest run, as are `runId`, `status` and `error`.
    pub agent: String,
    pub run_id: String,
    pub status: Option<RunStatus>,
    pub error: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Time,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ThreadFilter {
    /// Only threads whose latest run was this agent's.
    pub agent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ThreadEntryKind)]
pub enum EntryKind {
    /// `message` joined the conversation.
    Message,
    /// `message` is text that hooks added to the system prompt.
    Context,
    /// `change` says what a processor did.
    Change,
    /// The tool call that `message` names has ended. Only a resumed run reads these, and no list shows them.
    Finished,
}

/// One step of a thread.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadEntry {
    pub kind: EntryKind,
    pub run_id: String,
    /// How many model calls its run had begun.
    pub turn: u32,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<Message>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<ProcessorChange>,
    /// What its run had sent and received so far.
    pub tokens: u64,
}

/// What a processor did to the prompt. Long texts are cut short.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProcessorChange {
    pub processor: String,
    pub slot: Slot,
    /// Such as `removed 12 messages, added 2 messages`.
    pub summary: String,
    /// The new system prompt and context, and up to 20 messages that it added or rewrote.
    pub added: Vec<Message>,
    /// Up to 20 messages that it removed, or as they were before it rewrote them.
    pub removed: Vec<Message>,
    pub should_exit: bool,
    /// Why it failed, in which case it changed nothing.
    pub error: Option<String>,
}

/// A conversation of an outside loop. For the slots after inference, it includes the reply and any tool results.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schema(examples(json!({"messages": [{"role": "user", "content": "What does @README.md promise?"}]})))]
pub struct SlotIn {
    pub messages: Vec<Message>,
    /// Defaults to the agent's own.
    pub tools: Option<Vec<Tool>>,
    /// Its `instruction`, if given, is added as the last message.
    pub request: AgentRequest,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SlotOut {
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    /// The calls that are still to be run. A call that was withheld has its result in `messages`.
    pub tool_calls: Vec<ToolCall>,
    /// Messages to add after those calls' results.
    pub after_results: Vec<Message>,
    #[schema(value_type = HashMap<String, Value>)]
    pub metadata: Map<String, Value>,
    /// Only the two tool slots have this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub should_exit: Option<bool>,
    pub changes: Vec<ProcessorChange>,
}
