//! What the model is sent. It is kept in zones, and flattened only for sending.

use std::{collections::HashSet, sync::Arc};

use hookwright_llm::{Message, Role, Tool, ToolCall, estimate_tokens};
use serde_json::{Map, Value};

use crate::host::tokens_of;

pub const NOT_RUN: &str = "This call was not executed.";
/// A run that was cancelled may have begun the call.
const UNANSWERED: &str = "This call was not executed, or was interrupted.";

#[derive(Clone, Default)]
pub struct Prompt {
    pub system: String,
    pub system_context: Vec<Arc<str>>,
    pub user_context: Vec<Arc<str>>,
    pub messages: Vec<Arc<Message>>,
    /// Where in `messages` the current request is.
    pub request: usize,
    /// Only these can be called.
    pub tools: Arc<Vec<Tool>>,
    pub metadata: Map<String, Value>,
}

impl Prompt {
    pub fn push(&mut self, message: Message) {
        self.messages.push(Arc::new(message));
    }

    pub fn request_text(&self) -> &str {
        self.messages.get(self.request).map_or("", |message| &message.content)
    }

    pub fn edit_request(&mut self, edit: impl FnOnce(&mut String)) {
        if let Some(message) = self.messages.get_mut(self.request) {
            edit(&mut Arc::make_mut(message).content);
        }
    }

    /// Takes another transcript. If the request is not in it, its last user message is the request.
    pub fn set_messages(&mut self, messages: Vec<Arc<Message>>) {
        let same = self.messages.get(self.request).and_then(|old| messages.iter().rposition(|new| new == old));
        let last = || messages.iter().rposition(|message| message.role == Role::User);
        self.request = same.or_else(last).unwrap_or(usize::MAX);
        self.messages = messages;
    }

    pub fn system_text(&self) -> String {
        let parts = [self.system.as_str()].into_iter().chain(self.system_context.iter().map(|part| &**part));
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// What goes before the transcript.
    pub fn head(&self) -> Vec<Message> {
        let system = Some(Message::system(self.system_text())).filter(|message| !message.content.is_empty());
        system.into_iter().chain(self.user_context.iter().map(|text| Message::user(&**text))).collect()
    }

    pub fn tokens(&self) -> usize {
        let context = self.system_context.iter().chain(&self.user_context).map(|text| estimate_tokens(text));
        let said = self.messages.iter().map(|message| tokens_of(message));
        estimate_tokens(&self.system) + context.chain(said).sum::<usize>()
    }

    /// Where the latest reply is.
    pub fn reply(&self) -> Option<usize> {
        self.messages.iter().rposition(|message| message.role == Role::Assistant)
    }

    /// The latest reply's calls that have no result yet.
    pub fn pending(&self) -> Vec<ToolCall> {
        let Some(reply) = self.reply() else { return Vec::new() };
        let answered: HashSet<_> =
            self.messages[reply..].iter().filter_map(|message| message.tool_call_id.as_ref()).collect();
        self.messages[reply].tool_calls.iter().filter(|call| !answered.contains(&call.id)).cloned().collect()
    }

    /// Answers every pending call without running it.
    pub fn withhold(&mut self, why: &str) {
        for call in self.pending() {
            self.push(Message::tool_result(call.id, format!("{NOT_RUN} {why}"), true));
        }
    }

    pub fn pair(&mut self) {
        if !is_paired(&self.messages) {
            self.set_messages(paired(&self.messages));
        }
    }
}

/// Whether each call's result follows it directly, in order, and no other result exists. Providers insist on it.
pub fn is_paired(messages: &[Arc<Message>]) -> bool {
    let mut owed: &[ToolCall] = &[];
    for message in messages {
        owed = match owed {
            [] if message.role != Role::Tool => &message.tool_calls,
            [next, rest @ ..] if message.tool_call_id.as_ref() == Some(&next.id) => rest,
            _ => return false,
        };
    }
    owed.is_empty()
}

/// Moves results up to their calls, makes up those that are missing, and drops those that answer nothing.
pub fn paired(messages: &[Arc<Message>]) -> Vec<Arc<Message>> {
    let mut paired = Vec::with_capacity(messages.len());
    for turn in messages.chunk_by(|_, next| next.role != Role::Assistant) {
        let results: std::collections::HashMap<_, _> =
            turn.iter().filter_map(|message| Some((message.tool_call_id.as_ref()?, message))).collect();
        for message in turn.iter().filter(|message| message.role != Role::Tool) {
            paired.push(message.clone());
            paired.extend(message.tool_calls.iter().map(|call| match results.get(&call.id) {
                Some(result) => Arc::clone(result),
                None => Arc::new(Message::tool_result(&call.id, UNANSWERED, true)),
            }));
        }
    }
    paired
}

/// The first place from `at` where a cut parts no call from its result.
pub fn boundary(messages: &[Arc<Message>], at: usize) -> usize {
    (at..messages.len()).find(|at| messages[*at].role != Role::Tool).unwrap_or(messages.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_transcript_can_be_paired_and_cut_at_any_boundary() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..500 {
            let message = |_| match random.u8(..4) {
                0 => Message::user("u"),
                1 => Message {
                    tool_calls: (0..random.u8(..3)).map(|id| ToolCall::new(id.to_string(), "read", "{}")).collect(),
                    ..Message::new(Role::Assistant, "a")
                },
                _ => Message::tool_result(random.u8(..3).to_string(), "r", false),
            };
            let messages: Vec<_> = (0..12).map(message).map(Arc::new).collect();
            let fixed = paired(&messages);
            let said = |all: &[Arc<Message>]| all.iter().filter(|message| message.role != Role::Tool).count();
            assert_eq!((said(&fixed), &paired(&fixed)), (said(&messages), &fixed));
            for at in 0..fixed.len() {
                let (old, recent) = fixed.split_at(boundary(&fixed, at));
                assert!(is_paired(old) && is_paired(recent), "{messages:?}");
            }
        }
    }
}
