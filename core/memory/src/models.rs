//! Asking the chat and embedding models.

use hookwright_llm::{self as llm, Message, Reply, Request};
use hookwright_model::{Code, Error, Result};
use serde_json::Value;

use crate::{Host, Space};

/// How to ask. What is left out takes the server's or the model's default.
#[derive(Clone, Copy, Default)]
pub struct Asking<'a> {
    pub model: Option<&'a str>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
}

pub fn failure(error: llm::Error) -> Error {
    let code = match error {
        llm::Error::NotConfigured(_) => Code::Conflict,
        llm::Error::ContextTooLong(_) => Code::PayloadTooLarge,
        llm::Error::Unavailable(_) | llm::Error::Failed(_) => Code::UpstreamFailed,
    };
    Error::new(code, error.to_string())
}

impl Space {
    /// One question about some material, from which secrets are removed first.
    pub(crate) async fn ask(&self, task: &str, material: &str, asking: Asking<'_>) -> Result<Reply> {
        let Asking { model, max_tokens, temperature } = asking;
        let messages = [Message::system(task), Message::user(self.redact(material))];
        let request = Request { model, max_tokens, temperature, ..Request::new(&messages) };
        let mut reply = self.memory.chat.complete(&request).await.map_err(failure)?;
        reply.message.content = without_thoughts(&reply.message.content).into();
        Ok(reply)
    }

    pub(crate) async fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.memory.embedder.embed(texts).await.map_err(failure)
    }

    /// Fetches the embedding model if need be, with its progress in the run's output.
    pub(crate) async fn prepare_embedder(&self, host: &dyn Host) -> Result<()> {
        self.memory.embedder.prepare(|progress| host.log(&progress.to_string())).await.map_err(failure)
    }
}

/// Reasoning models on some servers start their text with their thoughts, which are not the answer.
fn without_thoughts(reply: &str) -> &str {
    let Some(thoughts) = reply.trim_start().strip_prefix("<think>") else { return reply };
    thoughts.split_once("</think>").map_or("", |(_, answer)| answer)
}

/// The JSON objects and lists in a reply, whatever prose or fences stand around them.
pub fn json_in(mut reply: &str) -> Vec<Value> {
    let mut values = Vec::new();
    while let Some(start) = reply.find(['{', '[']) {
        let mut stream = serde_json::Deserializer::from_str(&reply[start..]).into_iter();
        let value: Option<Value> = stream.next().and_then(Result::ok);
        reply = &reply[start + if value.is_some() { stream.byte_offset() } else { 1 }..];
        values.extend(value);
    }
    values
}

/// The objects of a reply that was asked for JSON lines. Models often give a list instead, or `{"facts": [...]}`.
pub fn objects_in(reply: &str) -> impl Iterator<Item = Value> {
    let is_item = |value: &Value| ["name", "content", "text"].iter().any(|key| value[key].is_string());
    let items = json_in(reply).into_iter().flat_map(move |value| match value {
        Value::Array(items) => items,
        _ if is_item(&value) => vec![value],
        _ => {
            let lists = value.as_object().into_iter().flat_map(|fields| fields.values()).filter_map(Value::as_array);
            let inner: Vec<Value> = lists.flatten().cloned().collect();
            if inner.is_empty() { vec![value] } else { inner }
        }
    });
    items.filter(Value::is_object)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn finds_objects_in_prose_fences_and_cut_off_lists() {
        let reply = "Sure [1]:\n```json\n{\"a\": 1}\n[{\"a\": 2}]\n```\n[{\"a\": 3}, {\"a\": \"é";
        assert_eq!(super::objects_in(reply).collect::<Vec<_>>(), [1, 2, 3].map(|a| json!({"a": a})));
    }

    #[test]
    fn looks_inside_a_wrapper_and_past_thoughts() {
        let reply = r#"<think>Maybe {"text": "draft"}</think>{"facts": [{"text": "kept", "tags": [{}]}]}"#;
        let found: Vec<_> = super::objects_in(super::without_thoughts(reply)).collect();
        assert_eq!(found, [json!({"text": "kept", "tags": [{}]})]);
    }
}
