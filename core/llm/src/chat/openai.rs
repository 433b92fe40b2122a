//! The `chat/completions` format.

use std::{
    borrow::Borrow,
    sync::{Mutex, PoisonError},
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::{Finish, Reply, Request, ToolChoice, Usage, sendable};
use crate::{Error, Message, Result, Role, Tool, http, message::or_default};

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<&'a RawValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Offered<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
struct Sent<'a> {
    role: Role,
    content: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Called<'a>,
}

#[derive(Serialize)]
struct Called<'a> {
    name: &'a str,
    arguments: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Offered<'a> {
    function: &'a Tool,
}

impl<'a> From<&'a Message> for Sent<'a> {
    fn from(message: &'a Message) -> Self {
        let calls = message.tool_calls.iter().map(|call| Call {
            id: &call.id,
            function: Called { name: &call.function.name, arguments: sendable(&call.function.arguments).get() },
        });
        let only_calls = message.content.is_empty() && !message.tool_calls.is_empty();
        Self {
            role: message.role,
            content: (!only_calls).then_some(&message.content),
            tool_calls: calls.collect(),
            tool_call_id: message.tool_call_id.as_deref(),
        }
    }
}

/// The last request's messages beside their JSON. A conversation mostly grows at its end, so little is written twice.
#[derive(Default)]
pub struct Written(Mutex<Vec<(Message, Box<RawValue>)>>);

pub fn body<M: Borrow<Message>>(request: &Request<M>, model: &str, newer_cap: bool) -> Result<Bytes> {
    let tool_choice = match request.tool_choice {
        ToolChoice::Auto => None,
        ToolChoice::None => Some(json!("none")),
        ToolChoice::Required => Some(json!("required")),
        ToolChoice::Named(name) => Some(json!({"type": "function", "function": {"name": name}})),
    };
    // A reply that was cut off in its first call is empty, and strict servers refuse such a message.
    let is_sent = |message: &&Message| {
        message.role != Role::Assistant || !message.content.is_empty() || !message.tool_calls.is_empty()
    };
    let messages: Vec<&Message> = request.messages.iter().map(Borrow::borrow).filter(is_sent).collect();
    let fresh = Written::default();
    let mut written = request.written.unwrap_or(&fresh).0.lock().unwrap_or_else(PoisonError::into_inner);
    written.truncate(messages.len());
    for (at, message) in messages.into_iter().enumerate() {
        if written.get(at).is_none_or(|(known, _)| known != message) {
            let json = serde_json::value::to_raw_value(&Sent::from(message)).expect("a message is only text");
            match written.get_mut(at) {
                Some(stale) => *stale = (message.clone(), json),
                None => written.push((message.clone(), json)),
            }
        }
    }
    http::encode(&Body {
        model,
        messages: written.iter().map(|(_, json)| &**json).collect(),
        tools: request.tools.iter().map(|function| Offered { function }).collect(),
        tool_choice: tool_choice.filter(|_| !request.tools.is_empty()),
        max_tokens: request.max_tokens.filter(|_| !newer_cap),
        max_completion_tokens: request.max_tokens.filter(|_| newer_cap),
        temperature: request.temperature,
    })
}

#[derive(Deserialize)]
struct Answer {
    choices: Vec<Choice>,
    #[serde(default, deserialize_with = "or_default")]
    usage: Usage,
    #[serde(default, deserialize_with = "or_default")]
    model: String,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
    finish_reason: Option<String>,
}

pub fn reply(answer: &[u8]) -> Result<Reply> {
    let Answer { choices, usage, model } = http::decode(answer)?;
    let choice = choices.into_iter().next().ok_or_else(|| Error::Failed("the model server gave no choices".into()))?;
    let finish = match choice.finish_reason.as_deref() {
        Some("length") => Finish::Length,
        Some("content_filter") => Finish::ContentFilter,
        _ => Finish::Stop,
    };
    Ok(Reply { message: choice.message, finish, usage, model })
}
