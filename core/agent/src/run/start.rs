//! From a request, or from the record of an attempt that was cut off, to the prompt.

use std::sync::Arc;

use hookwright_llm::{Message, Role};
use hookwright_model::Result;
use serde_json::json;

use super::{Run, Task, gate};
use crate::{
    Host, Raised,
    api::{EntryKind, Slot, ThreadEntry},
    tools::Toolbox,
};

/// Raises the opening events, lets them rewrite the instruction, and gives the context that they add.
pub async fn open(host: &dyn Host, task: &mut Task<'_>) -> Result<Vec<String>> {
    let mut context = Vec::new();
    if !task.is_guest {
        let kinds = if task.is_known {
            ["session.pre_resume", "session.post_resume"]
        } else {
            ["session.pre_create", "session.post_create"]
        };
        for kind in kinds {
            context.extend(added(gate(host, kind, json!({"state": "active"})).await?));
        }
    }
    let instruction = &mut task.request.instruction;
    if let Some(first) = task.journal.iter().find(|entry| entry.kind == EntryKind::Message) {
        *instruction = first.message.as_ref().map(|message| message.content.clone()).unwrap_or_default();
        return Ok(Vec::new());
    }
    let data = json!({"input_class": "user_message", "message": instruction.trim()});
    let submitted = gate(host, "input.pre_submit", data).await?;
    *instruction = submitted.data["message"].as_str().unwrap_or_default().to_owned();
    context.extend(added(submitted));
    let data = json!({"input_class": "user_message", "user_message": instruction});
    context.extend(added(gate(host, "turn.start", data).await?));
    Ok(context)
}

fn added(raised: Raised) -> Vec<String> {
    let blocks = raised.data["context_blocks"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str().map(String::from)).chain(raised.context).collect()
}

impl Run<'_> {
    /// Whether the prompt ends in a reply that is still to be acted on.
    pub(super) async fn prepare(&mut self, context: Vec<String>, journal: Vec<ThreadEntry>) -> Result<bool> {
        let (host, agent, request) = (self.cx.host, self.cx.agent, self.cx.request);
        self.prompt.system.clone_from(&agent.instructions);
        self.prompt.metadata.clone_from(&request.metadata);
        for text in context {
            self.cx.record(EntryKind::Context, Some(Message::system(&text)), None)?;
            self.prompt.system_context.push(text.into());
        }
        let recorded = journal.iter().filter(|entry| entry.kind == EntryKind::Context);
        self.prompt
            .system_context
            .extend(recorded.filter_map(|entry| Some(Arc::from(&*entry.message.as_ref()?.content))));
        if journal.is_empty() {
            self.say(Message::user(&request.instruction))?;
            self.announce(Role::User, &request.instruction).await?;
        } else {
            host.log(&format!("[going on from turn {}]", self.cx.turn()));
            self.prompt.push(Message::user(&request.instruction));
        }
        self.toolbox = Toolbox::open(host, &agent.tools).await?;
        self.prompt.tools = self.toolbox.tools.clone();
        self.process(Slot::MessageModifiers).await?;
        let system = self.prompt.system_text();
        let assembled =
            gate(host, "prompt.post_assemble", json!({"input_class": "user_message", "prompt": system})).await?;
        if let Some(patched) = assembled.data["prompt"].as_str().filter(|patched| *patched != system) {
            (self.prompt.system, self.prompt.system_context) = (patched.to_owned(), Vec::new());
        }
        self.prompt.system_context.extend(added(assembled).into_iter().map(Arc::from));
        Ok(self.replay(journal))
    }

    fn replay(&mut self, journal: Vec<ThreadEntry>) -> bool {
        let mut has_replied = false;
        let after_request = journal.into_iter().skip_while(|entry| entry.kind != EntryKind::Message).skip(1);
        for ThreadEntry { kind, message, change, .. } in after_request {
            if let Some(change) = change.filter(|change| change.should_exit) {
                self.stopped_by = Some(change.processor);
            }
            let Some(message) = message else { continue };
            match (kind, message.role) {
                (EntryKind::Finished, _) => {
                    self.finished.extend(message.tool_call_id);
                    continue;
                }
                (_, Role::Assistant) => {
                    (has_replied, self.said) = (true, message.content.clone());
                    self.answered.clear();
                    self.finished.clear();
                }
                (_, Role::Tool) => self.answered.extend(message.tool_call_id.clone()),
                (_, Role::User) => (has_replied, self.stopped_by) = (false, None),
                (_, Role::System) => {}
            }
            self.prompt.push(message);
        }
        has_replied
    }
}
