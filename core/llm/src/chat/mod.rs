//! Chat completions. A request borrows its conversation, which is written straight into the body.

mod anthropic;
mod openai;

use std::{
    borrow::Borrow,
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

pub use openai::Written;
use serde::{Deserialize, Serialize};

use crate::{ChatSettings, Error, Message, Provider, Result, Tool, http::Connection};

/// `M` is `Message`, `&Message` or `Arc<Message>`.
pub struct Request<'a, M> {
    /// Defaults to the configured one.
    pub model: Option<&'a str>,
    pub messages: &'a [M],
    pub tools: &'a [Tool],
    pub tool_choice: ToolChoice<'a>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    /// Kept between the requests of one conversation.
    pub written: Option<&'a Written>,
}

impl<'a, M> Request<'a, M> {
    pub fn new(messages: &'a [M]) -> Self {
        Self {
            model: None,
            messages,
            tools: &[],
            tool_choice: ToolChoice::Auto,
            max_tokens: None,
            temperature: None,
            written: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolChoice<'a> {
    Auto,
    None,
    Required,
    Named(&'a str),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// Its tool calls have distinct ids. A reply that was cut off has none, since their arguments may be partial.
    pub message: Message,
    pub finish: Finish,
    pub usage: Usage,
    pub model: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Stop,
    ToolCalls,
    /// Cut off by the output cap or the context window.
    Length,
    /// Refused or filtered by the provider.
    ContentFilter,
    /// Send the conversation again, with this reply at its end, to go on.
    Paused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

/// A client for the configured chat server. Clones share its connections.
#[derive(Clone, Default)]
pub struct Chat(Option<Arc<Configured>>);

struct Configured {
    connection: Connection,
    model: Option<String>,
    /// Some compatible servers know only `max_tokens`, and OpenAI's reasoning models refuse it.
    refuses_max_tokens: AtomicBool,
}

impl Chat {
    pub fn new(settings: Option<ChatSettings>) -> Self {
        Self(settings.map(|ChatSettings { server, model }| {
            Arc::new(Configured { connection: Connection::new(server), model, refuses_max_tokens: false.into() })
        }))
    }

    pub fn provider(&self) -> Option<Provider> {
        Some(self.0.as_ref()?.connection.server.provider)
    }

    /// The model that a request gets when it names none. The error says how to set one.
    pub fn default_model(&self) -> Result<&str> {
        let unnamed =
            || Error::NotConfigured("no chat model is named; start the server with HOOKWRIGHT_LLM_MODEL".into());
        self.configured()?.model.as_deref().ok_or_else(unnamed)
    }

    fn configured(&self) -> Result<&Configured> {
        self.0.as_deref().ok_or_else(|| {
            Error::NotConfigured(
                "no chat model is set up; start the server with HOOKWRIGHT_LLM_PROVIDER (`openai` or `anthropic`), \
                 HOOKWRIGHT_LLM_MODEL and HOOKWRIGHT_LLM_KEY, and HOOKWRIGHT_LLM_URL for a server of your own"
                    .into(),
            )
        })
    }

    /// Asks the model, waiting out rate limits and overload. Dropping the future abandons the request.
    pub async fn complete<M: Borrow<Message> + Sync>(&self, request: &Request<'_, M>) -> Result<Reply> {
        let chat = self.configured()?;
        let model = request.model.map_or_else(|| self.default_model(), Ok)?;
        let base = &chat.connection.server.url;
        let reply = match chat.connection.server.provider {
            Provider::Anthropic => {
                let url = format!("{}/v1/messages", base.trim_end_matches("/v1"));
                anthropic::reply(&chat.connection.post(&url, anthropic::body(request, model)?).await?)
            }
            Provider::OpenAi => {
                let url = format!("{base}/chat/completions");
                let newer = chat.refuses_max_tokens.load(Relaxed);
                let mut answer = chat.connection.post(&url, openai::body(request, model, newer)?).await;
                if !newer && matches!(&answer, Err(Error::Failed(said)) if said.contains("max_completion_tokens")) {
                    answer = chat.connection.post(&url, openai::body(request, model, true)?).await;
                    chat.refuses_max_tokens.store(answer.is_ok(), Relaxed);
                }
                openai::reply(&answer?)
            }
        };
        reply.map(|reply| settle(reply, model))
    }
}

/// Evens out what servers differ in. Calls count by their presence, since some servers say `stop` beside them.
fn settle(mut reply: Reply, model: &str) -> Reply {
    let calls = &mut reply.message.tool_calls;
    match reply.finish {
        Finish::Length | Finish::ContentFilter => calls.clear(),
        _ if !calls.is_empty() => reply.finish = Finish::ToolCalls,
        _ => {}
    }
    let mut seen = HashSet::new();
    for call in calls {
        if call.id.is_empty() || !seen.insert(call.id.clone()) {
            call.id = format!("call_{:016x}", fastrand::u64(..));
        }
    }
    if reply.model.is_empty() {
        reply.model = model.into();
    }
    reply
}

/// A call's arguments for sending back. Servers refuse a history with malformed ones, so those become `{}`.
fn sendable(arguments: &str) -> &serde_json::value::RawValue {
    let parsed = serde_json::from_str::<&serde_json::value::RawValue>(arguments).ok();
    parsed.filter(|raw| raw.get().starts_with('{')).unwrap_or_else(|| serde_json::from_str("{}").expect("valid JSON"))
}
