//! What the loop asks of the server.

use std::{
    path::Path,
    sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use async_trait::async_trait;
use hookwright_llm::{Chat, Message, Reply, Request, Tool, Written, estimate_tokens};
use hookwright_model::{
    Result,
    api::memory::{AssembledContext, ContextRequest},
};
use serde_json::Value;

use crate::api::{AgentDefinition, AgentRequest, EntryKind, ProcessorChange, Program, ThreadEntry};

#[async_trait]
pub trait Host: Send + Sync {
    fn chat(&self) -> &Chat;

    /// The workspace's folder.
    fn root(&self) -> Option<&Path>;

    /// Adds a line to the run's output.
    fn log(&self, line: &str);

    /// Hides stored secrets.
    fn mask(&self, text: String) -> String;

    /// Has the hooks decide on an event. An `ask` waits for a person.
    async fn raise(&self, kind: &str, data: Value) -> Result<Raised>;

    /// Adds to the thread. Entries and events are stored soon, and in order.
    fn record(&self, entry: ThreadEntry) -> Result<()>;

    /// Waits until every entry and event so far is on disk.
    async fn commit(&self) -> Result<()>;

    /// What was said in the thread before this run: at least the `latest` messages.
    async fn history(&self, latest: usize) -> Result<Vec<Message>>;

    async fn assemble(&self, request: ContextRequest) -> Result<AssembledContext>;

    async fn command(&self, job: Job<'_>) -> Result<Ran>;

    async fn script(&self, source: &str, input: Vec<u8>, timeout: Duration) -> Result<Value>;

    async fn block(&self, name: &str, params: Value) -> Result<Value>;

    /// The tools behind an entry of `tools` that is not the loop's own, each with whether it only reads.
    async fn tools(&self, entry: &str) -> Result<Vec<(Tool, bool)>>;

    /// Calls one of those. An error is the tool's result, unless it says that the server is unavailable.
    async fn call_tool(&self, name: &str, input: Value) -> Result<Value>;
}

pub struct Raised {
    /// The reason, if a hook or a person said no.
    pub denial: Option<String>,
    pub context: Option<String>,
    /// As the hooks left it.
    pub data: Value,
}

pub struct Job<'a> {
    pub program: &'a Program,
    /// Defaults to the workspace's folder.
    pub cwd: Option<&'a Path>,
    pub stdin: Vec<u8>,
    /// Defaults to the time that the run has left.
    pub timeout: Option<Duration>,
    /// Whether it is the agent itself. What it prints then goes to the run's output too.
    pub is_agent: bool,
}

impl<'a> Job<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        Self { program, cwd: None, stdin: Vec::new(), timeout: None, is_agent: false }
    }
}

impl Program {
    pub(crate) fn new(command: String, args: Option<Vec<String>>) -> Self {
        Self { command, args, env: Default::default(), secret_env: Default::default() }
    }
}

pub struct Ran {
    /// Such as `exited with status 1`.
    pub failure: Option<String>,
    pub stdout: String,
    pub stderr: String,
}

/// What the loop and every processor can see of one run.
pub struct Context<'a> {
    pub host: &'a dyn Host,
    pub agent: &'a AgentDefinition,
    pub request: &'a AgentRequest,
    pub thread: &'a str,
    pub run: &'a str,
    pub turn: AtomicU32,
    pub tokens: AtomicU64,
    pub written: Written,
}

impl Context<'_> {
    pub fn turn(&self) -> u32 {
        self.turn.load(Relaxed)
    }

    pub fn tokens(&self) -> u64 {
        self.tokens.load(Relaxed)
    }

    pub fn record(&self, kind: EntryKind, message: Option<Message>, change: Option<ProcessorChange>) -> Result<()> {
        let (run_id, time) = (self.run.to_owned(), chrono::Utc::now());
        self.host.record(ThreadEntry { kind, run_id, turn: self.turn(), time, message, change, tokens: self.tokens() })
    }

    /// Calls the agent's model, and counts the tokens: by estimate, where the server reports none.
    pub async fn complete(&self, messages: &[&Message], tools: &[Tool]) -> hookwright_llm::Result<Reply> {
        let (model, max_tokens) = (self.agent.model.as_deref(), self.agent.max_output_tokens);
        let request = Request { model, tools, max_tokens, written: Some(&self.written), ..Request::new(messages) };
        let reply = self.host.chat().complete(&request).await?;
        let spent = match reply.usage.prompt_tokens.saturating_add(reply.usage.completion_tokens) {
            0 => messages.iter().copied().chain([&reply.message]).map(tokens_of).sum::<usize>() as u64,
            reported => reported,
        };
        self.tokens.store(self.tokens().saturating_add(spent), Relaxed);
        Ok(reply)
    }
}

pub(crate) fn tokens_of(message: &Message) -> usize {
    let calls = message.tool_calls.iter().map(|call| estimate_tokens(&call.function.arguments));
    estimate_tokens(&message.content) + calls.sum::<usize>()
}
