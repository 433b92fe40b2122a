//! One tool call, between its events.
//!
//! A call that can change something waits for the disk before and after it, so a resumed run never repeats it once
//! it has ended. A call that only reads does not wait.

use hookwright_llm::{Message, ToolCall};
use hookwright_model::{
    Code, Result,
    text::{abridge, clip},
};
use serde_json::{Value, json};

use super::Run;
use crate::{Raised, api::EntryKind, tools, workspace::link};

const LONGEST_RESULT: usize = 64 << 10;
const LOST: &str =
    "This call ended, but the server stopped before its result was stored. Check its effect if you need to.";

/// What the model is told.
struct Outcome {
    text: String,
    is_error: bool,
    had_effects: bool,
}

impl Outcome {
    fn not_run(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_error: true, had_effects: false }
    }
}

impl Run<'_> {
    pub(super) async fn call(&mut self, call: &ToolCall) -> Result<()> {
        let host = self.cx.host;
        host.log(&format!("> {} {}", call.function.name, abridge(&call.function.arguments, 300)));
        let Outcome { text, is_error, had_effects } = self.outcome(call).await?;
        if is_error {
            host.log(&format!("! {}", clip(text.lines().next().unwrap_or_default(), 300)));
        }
        self.say(Message::tool_result(&call.id, text, is_error))?;
        if had_effects { host.commit().await } else { Ok(()) }
    }

    async fn outcome(&self, call: &ToolCall) -> Result<Outcome> {
        let (host, name) = (self.cx.host, &call.function.name);
        if self.finished.contains(&call.id) {
            return Ok(Outcome::not_run(LOST));
        }
        let input = match tools::offered(&self.prompt.tools, name).and_then(|_| call.input()) {
            Ok(input) => input,
            Err(why) => return Ok(Outcome::not_run(why)),
        };
        let read_only = self.toolbox.readers.contains(name);
        let mut data = json!({"tool_call_id": call.id, "tool_id": name, "tool_input": input, "read_only": read_only});
        // A guard on a file holds for every name of it.
        if let Some((named, real)) = data["tool_input"]["path"].as_str().and_then(|path| link(host.root()?, path)) {
            data["real_paths"] = json!({named: real});
        }
        let Raised { denial, context, mut data } = host.raise("tool.pre_call", data).await?;
        let name = data["tool_id"].as_str().unwrap_or_default().to_owned();
        if let Some(why) = denial.or_else(|| tools::offered(&self.prompt.tools, &name).err()) {
            return Ok(Outcome::not_run(why));
        }

        let had_effects = !self.toolbox.readers.contains(&name);
        if had_effects {
            host.commit().await?;
        }
        let (kind, field, text) = match tools::call(host, &name, data["tool_input"].clone()).await {
            Ok(result) => ("tool.post_call", "tool_result", text_of(result)),
            Err(error) if error.code == Code::Unavailable => return Err(error),
            Err(error) => ("tool.post_error", "error", error.detail),
        };
        if had_effects {
            // The result waits for the hooks, which may be slow, and may have to redact it.
            self.cx.record(EntryKind::Finished, Some(Message::tool_result(&call.id, "", false)), None)?;
        }
        data[field] = abridge(&host.mask(text), LONGEST_RESULT).into();
        let mut after = host.raise(kind, data).await?;
        let is_error = field == "error" || after.denial.is_some();
        let result = after.denial.unwrap_or_else(|| text_of(after.data[field].take()));
        let parts: Vec<String> = [Some(result), context, after.context].into_iter().flatten().collect();
        Ok(Outcome { text: parts.join("\n\n"), is_error, had_effects })
    }
}

fn text_of(value: Value) -> String {
    if let Value::String(text) = value { text } else { value.to_string() }
}
