//! `inference`.

use hookwright_llm::{Finish, Message, Request, Tool, ToolChoice};
use hookwright_model::{Error, Result};
use serde_json::{Value, json};

use super::{get, merged};
use crate::{Space, input::typed, models::failure};

fn messages(prompt: &Value) -> Result<Vec<Message>> {
    let messages = match [prompt, &prompt["messages"], &prompt["input"]]
        .into_iter()
        .find(|value| value.is_string() || value.is_array())
    {
        Some(Value::String(text)) => vec![Message::user(text)],
        Some(list) => typed(list)?,
        None => Vec::new(),
    };
    if messages.is_empty() { Err(Error::invalid("/messages", "give at least one message")) } else { Ok(messages) }
}

pub async fn answer(space: &Space, message: &Value) -> Result<Value> {
    space.check_writer()?;
    let prompt = &message["prompt"];
    let offered = prompt["tools"].as_array().into_iter().flatten();
    let tools = offered.map(|tool| typed(tool.get("function").unwrap_or(tool))).collect::<Result<Vec<Tool>>>()?;
    let tool_choice = match (prompt["tool_choice"].as_str(), prompt["tool_choice"]["function"]["name"].as_str()) {
        (_, Some(name)) => ToolChoice::Named(name),
        (Some("none"), _) => ToolChoice::None,
        (Some("required"), _) => ToolChoice::Required,
        _ => ToolChoice::Auto,
    };
    let request = Request {
        model: prompt["model"].as_str(),
        messages: &messages(prompt)?,
        tools: &tools,
        tool_choice,
        max_tokens: get::<Option<u32>>(prompt, "max_tokens")?.or(get(prompt, "maxTokens")?),
        temperature: get(prompt, "temperature")?,
        written: None,
    };
    let reply = space.memory.chat.complete(&request).await.map_err(failure)?;
    let finish = if reply.finish == Finish::Paused { Finish::Stop } else { reply.finish };
    let (usage, text) = (reply.usage, &reply.message.content);
    let extras = json!({
        "model": reply.model,
        "output_text": text,
        "finish_reason": finish,
        "choices": [{"index": 0, "message": reply.message, "finish_reason": finish}],
        "usage": merged(json!(usage), &json!({"total_tokens": usage.prompt_tokens + usage.completion_tokens})),
    });
    // The old SDK's users read `message`.
    Ok(json!({"completion": merged(json!(reply.message), &extras), "message": text}))
}
