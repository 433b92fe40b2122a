//! Anthropic's `messages` format.

use std::borrow::Borrow;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::{Finish, Reply, Request, ToolChoice, Usage, sendable};
use crate::{Message, Result, Role, ToolCall, http, message::or_default};

/// The format requires a cap, and every model accepts this one.
const DEFAULT_MAX_TOKENS: u32 = 4096;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    #[serde(skip_serializing_if = "String::is_empty")]
    system: String,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Offered<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: Role,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a RawValue,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: &'a str,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Verbatim(&'a Value),
}

#[derive(Serialize)]
struct Offered<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

fn blocks(message: &Message) -> impl Iterator<Item = Block<'_>> {
    let (content, is_error) = (message.content.as_str(), message.is_error);
    let said = match &message.tool_call_id {
        Some(tool_use_id) => Some(Block::ToolResult { tool_use_id, content, is_error }),
        // A blank text block is refused.
        None => (!content.trim().is_empty()).then_some(Block::Text { text: content }),
    };
    let calls = message.tool_calls.iter().map(|call| Block::ToolUse {
        id: &call.id,
        name: &call.function.name,
        input: sendable(&call.function.arguments),
    });
    message.thinking_blocks.iter().map(Block::Verbatim).chain(said).chain(calls)
}

/// Alternating turns. Tool results and later system notes are the user's, and results come first.
fn turns<'a>(messages: impl Iterator<Item = &'a Message>) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn> = Vec::new();
    for message in messages {
        let role = if message.role == Role::Assistant { Role::Assistant } else { Role::User };
        match turns.last_mut() {
            Some(turn) if turn.role == role => turn.content.extend(blocks(message)),
            _ => {
                turns.extend(Some(Turn { role, content: blocks(message).collect() }).filter(|t| !t.content.is_empty()))
            }
        }
    }
    for turn in &mut turns {
        turn.content.sort_by_key(|block| !matches!(block, Block::ToolResult { .. }));
    }
    turns
}

pub fn body<M: Borrow<Message>>(request: &Request<M>, model: &str) -> Result<Bytes> {
    let messages = || request.messages.iter().map(Borrow::<Message>::borrow);
    let system: Vec<&str> = messages().take_while(|m| m.role == Role::System).map(|m| m.content.as_str()).collect();
    let tool_choice = match request.tool_choice {
        ToolChoice::Auto => None,
        ToolChoice::None => Some(json!({"type": "none"})),
        ToolChoice::Required => Some(json!({"type": "any"})),
        ToolChoice::Named(name) => Some(json!({"type": "tool", "name": name})),
    };
    let tools = request.tools.iter();
    http::encode(&Body {
        model,
        max_tokens: request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        messages: turns(messages().skip(system.len())),
        system: system.join("\n\n"),
        tools: tools
            .map(|t| Offered { name: &t.name, description: &t.description, input_schema: &t.parameters })
            .collect(),
        tool_choice: tool_choice.filter(|_| !request.tools.is_empty()),
        temperature: request.temperature,
    })
}

#[derive(Deserialize)]
struct Answer {
    content: Vec<Value>,
    stop_reason: Option<String>,
    #[serde(default)]
    usage: Value,
    #[serde(default, deserialize_with = "or_default")]
    model: String,
}

pub fn reply(answer: &[u8]) -> Result<Reply> {
    let Answer { content, stop_reason, usage, model } = http::decode(answer)?;
    let mut message = Message::new(Role::Assistant, "");
    for block in content {
        let text = |key: &str| block[key].as_str().unwrap_or_default();
        match text("type") {
            "text" => message.content.push_str(text("text")),
            "tool_use" => message.tool_calls.push(ToolCall::new(text("id"), text("name"), block["input"].to_string())),
            "thinking" | "redacted_thinking" => message.thinking_blocks.push(block),
            _ => {}
        }
    }
    let finish = match stop_reason.as_deref() {
        Some("max_tokens" | "model_context_window_exceeded") => Finish::Length,
        Some("refusal") => Finish::ContentFilter,
        Some("pause_turn") => Finish::Paused,
        _ => Finish::Stop,
    };
    let count = |key: &str| usage[key].as_u64().unwrap_or(0);
    let prompt_tokens = count("input_tokens") + count("cache_creation_input_tokens") + count("cache_read_input_tokens");
    Ok(Reply { message, finish, usage: Usage { prompt_tokens, completion_tokens: count("output_tokens") }, model })
}
