//! Requests as other agent frameworks spell them.

use hookwright_model::{Error, Result, decode};
use serde_json::{Map, Value, json};

use crate::api::{AgentRequest, SlotIn};

type Keys = Map<String, Value>;

const INSTRUCTION: [&str; 7] = ["instructions", "userMessage", "message", "prompt", "input", "task", "text"];
const THREAD: [&str; 4] = ["thread_id", "thread", "session", "sessionId"];
/// Codebolt's requests have these, and only an operator's own processors can use them.
const METADATA: [&str; 2] = ["messageId", "mentionedMCPs"];
/// Codebolt wraps a conversation in these, from the outside in.
const WRAPPERS: [&str; 3] = ["nextPrompt", "prompt", "message"];

impl AgentRequest {
    pub fn read(mut keys: Keys) -> Result<Self> {
        keys.retain(|_, value| !value.is_null());
        if let Some(messages) = keys.shift_remove("messages") {
            let only = messages.as_array().filter(|all| all.len() == 1 && all[0]["role"] == "user");
            let advice = "give one user message, and `threadId` for the earlier ones";
            let only = only.ok_or_else(|| Error::invalid("/messages", advice))?;
            keys.entry("instruction").or_insert_with(|| only[0]["content"].clone());
        }
        unify(&mut keys, "instruction", &INSTRUCTION)?;
        unify(&mut keys, "threadId", &THREAD)?;
        let extra: Keys = METADATA.iter().filter_map(|key| keys.shift_remove_entry(*key)).collect();
        let mut request: Self = decode::from_value(keys.into())?;
        request.metadata.extend(extra);
        Ok(request)
    }
}

impl SlotIn {
    pub fn read(mut keys: Keys) -> Result<Self> {
        for wrapper in WRAPPERS.into_iter().chain(["request"]) {
            if let Some(Value::Object(inner)) = keys.get(wrapper).cloned() {
                keys.shift_remove(wrapper);
                keys.extend(inner);
            }
        }
        // Neither means anything to a processor.
        keys.retain(|key, value| !value.is_null() && !matches!(key.as_str(), "tool_choice" | "model"));
        for tool in keys.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(function) = tool.get_mut("function") {
                *tool = function.take();
            }
            if let Some(tool) = tool.as_object_mut() {
                let schema = tool.shift_remove("input_schema").unwrap_or_else(|| json!({"type": "object"}));
                tool.entry("parameters").or_insert(schema);
            }
        }
        keys.get("messages").map_or(Ok(()), check_parts)?;
        let own: Keys = ["messages", "tools"].iter().filter_map(|key| keys.shift_remove_entry(*key)).collect();
        Ok(Self { request: AgentRequest::read(keys)?, ..decode::from_value(json!(own))? })
    }
}

/// Processors work on text, so any other part would be missing from the answer.
fn check_parts(messages: &Value) -> Result<()> {
    for (at, message) in messages.as_array().into_iter().flatten().enumerate() {
        let mut parts = message["content"].as_array().into_iter().flatten();
        if let Some(part) = parts.position(|part| !part["text"].is_string()) {
            let advice = "only text parts are taken; give calls as `tool_calls`, and add images afterwards";
            return Err(Error::invalid(format!("/messages/{at}/content/{part}"), advice));
        }
    }
    Ok(())
}

/// Moves a value from its other names to the usual one.
fn unify(keys: &mut Keys, usual: &str, others: &[&str]) -> Result<()> {
    for other in others {
        let Some(value) = keys.shift_remove(*other) else { continue };
        if *keys.entry(usual).or_insert_with(|| value.clone()) != value {
            return Err(Error::invalid(format!("/{other}"), format!("this is `{usual}` again; give only one")));
        }
    }
    Ok(())
}
