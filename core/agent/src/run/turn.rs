//! One turn: asking the model, and acting on its reply.

use std::sync::Arc;

use hookwright_llm::{self as llm, Finish, Message, Reply, Role};
use hookwright_model::{Code, Error, Result};

use super::Run;
use crate::{
    api::{EntryKind, Slot},
    compaction::{Plan, Trim, compact},
    processors::describe,
    workspace::refusal,
};

/// How many replies in a row may be cut off.
const MOST_PIECES: u32 = 4;
const GO_ON: &str = "Your reply was cut off at the output limit, and no tool was called. Go on from where it stopped, \
    and split large tool calls into smaller ones.";

impl Run<'_> {
    /// Gets one whole reply, which may take several calls.
    pub(super) async fn infer(&mut self) -> Result<()> {
        self.said.clear();
        self.answered.clear();
        self.finished.clear();
        let mut pieces = 0;
        loop {
            self.begin_turn()?;
            let Reply { mut message, finish, .. } = self.ask_model().await?;
            if finish == Finish::ContentFilter {
                return Err(refusal("the model refused to answer, or its provider filtered the reply"));
            }
            message.role = Role::Assistant;
            self.prompt.push(message);
            self.process(Slot::PostInferenceProcessors).await?;
            let reply = self.prompt.reply().map(|at| self.prompt.messages[at].clone()).unwrap_or_default();
            self.cx.record(EntryKind::Message, Some(Message::clone(&reply)), None)?;
            self.said.push_str(&reply.content);
            if !reply.content.trim().is_empty() {
                self.cx.host.log(&reply.content);
            }
            pieces += u32::from(finish == Finish::Length);
            match finish {
                Finish::Length if pieces == MOST_PIECES => {
                    return Err(refusal(format!("{MOST_PIECES} replies in a row were cut off; raise maxOutputTokens")));
                }
                Finish::Length => self.say(Message::user(GO_ON))?,
                Finish::Paused => {}
                _ => return self.announce(Role::Assistant, &self.said).await,
            }
        }
    }

    /// A conversation that is too long for the model is shortened, and sent once more.
    async fn ask_model(&mut self) -> Result<Reply> {
        let mut answer = self.send().await?;
        if matches!(answer, Err(llm::Error::ContextTooLong(_))) {
            let before = self.prompt.clone();
            let trim = Some(Trim { budget: before.tokens() / 4, lines: 30 });
            let plan = Plan {
                reason: "context_too_long",
                strategy: "smart",
                trim,
                keep: 0.4,
                drops_context: true,
                ..Plan::default()
            };
            if compact(&self.cx, &mut self.prompt, &plan).await? {
                self.note(describe("recovery", Slot::PreInferenceProcessors, &before, &self.prompt))?;
                answer = self.send().await?;
            }
        }
        answer.map_err(|error| match error {
            llm::Error::Unavailable(_) => Error::new(Code::UpstreamFailed, error.to_string()),
            _ => refusal(error.to_string()),
        })
    }

    async fn send(&mut self) -> Result<llm::Result<Reply>> {
        self.process(Slot::PreInferenceProcessors).await?;
        self.prompt.pair();
        let head = self.prompt.head();
        let messages: Vec<&Message> = head.iter().chain(self.prompt.messages.iter().map(Arc::as_ref)).collect();
        Ok(self.cx.complete(&messages, &self.prompt.tools).await)
    }

    /// Whether the agent is done.
    pub(super) async fn act(&mut self) -> Result<bool> {
        if self.stopped_by.is_none() {
            self.process(Slot::PreToolCallProcessors).await?;
        }
        let reply = self.prompt.reply().unwrap_or(self.prompt.messages.len());
        for withheld in &self.prompt.messages[reply..] {
            if withheld.tool_call_id.as_ref().is_some_and(|id| self.answered.insert(id.clone())) {
                self.cx.record(EntryKind::Message, Some(Message::clone(withheld)), None)?;
            }
        }
        if self.stopped_by.is_some() {
            return Ok(true);
        }
        let made_calls = self.prompt.messages.get(reply).is_some_and(|reply| !reply.tool_calls.is_empty());
        for call in self.prompt.pending() {
            self.call(&call).await?;
        }
        self.prompt.pair();
        let last = self.prompt.messages.last().cloned();
        self.process(Slot::PostToolCallProcessors).await?;
        let is_new = |now: &&Arc<Message>| matches!(now.role, Role::User | Role::System) && last.as_ref() != Some(now);
        let follow_up = self.prompt.messages.last().filter(is_new);
        if let Some(message) = follow_up {
            self.cx.record(EntryKind::Message, Some(Message::clone(message)), None)?;
        }
        Ok(self.stopped_by.is_some() || !(made_calls || follow_up.is_some()))
    }
}
