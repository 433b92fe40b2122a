//! A script, a command or a block as a processor. It is given the prompt, and answers with the parts to replace.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use hookwright_llm::{Message, ToolCall};
use hookwright_model::{Error, Result, Span, decode, text::tail};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Flow, Modifier, ToolProcessor};
use crate::{
    api::{Program, Slot},
    host::{Context, Job},
    prompt::{NOT_RUN, Prompt},
    workspace::refusal,
};

/// These come back from a processor that edits its input and returns all of it.
const ABOUT_THE_RUN: [&str; 4] = ["slot", "agent", "threadId", "turn"];

pub struct Custom {
    slot: Slot,
    timeout: Duration,
    kind: Kind,
}

enum Kind {
    Script(Script),
    Command(Program),
    Block(Block),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    script: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Block {
    action_block_id: String,
    #[serde(default)]
    params: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Answer {
    system: Option<String>,
    system_context: Option<Vec<Arc<str>>>,
    user_context: Option<Vec<Arc<str>>>,
    messages: Option<Vec<Message>>,
    tools: Option<Vec<String>>,
    metadata: Option<Map<String, Value>>,
    tool_calls: Option<Vec<ToolCall>>,
    /// Results for calls that are not to run, by id.
    #[serde(default)]
    withhold: BTreeMap<String, String>,
    #[serde(default)]
    should_exit: bool,
}

impl Custom {
    pub const NAMES: [&'static str; 3] = ["runScript", "runCommand", "runActionBlock"];

    pub fn new(name: &str, mut options: Value, slot: Slot, check: fn(&str) -> Result<(), String>) -> Result<Self> {
        let timeout = options.as_object_mut().and_then(|keys| keys.shift_remove("timeout"));
        let timeout = timeout.map(decode::from_value::<Span>).transpose();
        let timeout = timeout.map_err(|_| Error::invalid("/timeout", "use a time with its unit, such as `5s`"))?;
        let kind = match name {
            "runScript" => Kind::Script(decode::from_value(options)?),
            "runCommand" => Kind::Command(decode::from_value(options)?),
            _ => Kind::Block(decode::from_value(options)?),
        };
        if let Kind::Script(Script { script }) = &kind {
            check(script).map_err(|cause| Error::invalid("/script", cause))?;
        }
        Ok(Self { slot, timeout: timeout.map_or(Duration::from_secs(30), |span| span.0), kind })
    }

    async fn ask(&self, cx: &Context<'_>, input: Value) -> Result<Value> {
        match &self.kind {
            Kind::Script(Script { script }) => cx.host.script(script, input.to_string().into(), self.timeout).await,
            Kind::Command(program) => {
                let job = Job { stdin: input.to_string().into(), timeout: Some(self.timeout), ..Job::new(program) };
                let ran = cx.host.command(job).await?;
                match (ran.failure, ran.stdout.trim()) {
                    (Some(failure), _) => {
                        Err(refusal(format!("the command {failure}: {}", tail(ran.stderr.trim(), 1000))))
                    }
                    (None, "") => Ok(Value::Null),
                    (None, text) => {
                        serde_json::from_str(text).map_err(|error| refusal(format!("its output is not JSON: {error}")))
                    }
                }
            }
            Kind::Block(Block { action_block_id, params }) => {
                let mut params = params.clone();
                params.insert("prompt".into(), input);
                let timed = tokio::time::timeout(self.timeout, cx.host.block(action_block_id, params.into())).await;
                timed.map_err(|_| refusal("the block timed out"))?
            }
        }
    }
}

#[async_trait]
impl ToolProcessor for Custom {
    async fn process(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<Flow> {
        let pending = prompt.pending();
        let input = json!({
            "slot": self.slot, "agent": cx.agent.name, "threadId": cx.thread, "turn": cx.turn(),
            "system": prompt.system, "systemContext": prompt.system_context, "userContext": prompt.user_context,
            "messages": prompt.messages, "metadata": prompt.metadata, "toolCalls": pending,
            "tools": prompt.tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
        });
        let answer: Answer = match self.ask(cx, input).await? {
            Value::Null => return Ok(Flow::Continue),
            Value::Object(mut keys) => {
                keys.retain(|key, _| !ABOUT_THE_RUN.contains(&key.as_str()));
                decode::from_value(keys.into())?
            }
            _ => return Err(refusal("its answer must be an object, or nothing")),
        };
        prompt.system = answer.system.unwrap_or_else(|| std::mem::take(&mut prompt.system));
        prompt.system_context = answer.system_context.unwrap_or_else(|| std::mem::take(&mut prompt.system_context));
        prompt.user_context = answer.user_context.unwrap_or_else(|| std::mem::take(&mut prompt.user_context));
        prompt.metadata = answer.metadata.unwrap_or_else(|| std::mem::take(&mut prompt.metadata));
        if let Some(names) = answer.tools {
            Arc::make_mut(&mut prompt.tools).retain(|tool| names.contains(&tool.name));
        }
        if let Some(messages) = answer.messages {
            prompt.set_messages(shared_with(&prompt.messages, messages));
        }
        for (id, why) in answer.withhold {
            if prompt.pending().iter().all(|call| call.id != id) {
                return Err(refusal("`withhold` names a call that is not among `toolCalls`"));
            }
            prompt.push(Message::tool_result(id, why, true));
        }
        if let Some(calls) = answer.tool_calls.filter(|calls| *calls != pending) {
            replace_calls(prompt, &pending, calls)?;
        }
        Ok(if answer.should_exit { Flow::ShouldExit } else { Flow::Continue })
    }
}

#[async_trait]
impl Modifier for Custom {
    async fn modify(&mut self, cx: &Context<'_>, prompt: &mut Prompt) -> Result<()> {
        match self.process(cx, prompt).await? {
            Flow::Continue => Ok(()),
            Flow::ShouldExit => Err(refusal("only the two tool slots can return `shouldExit`")),
        }
    }
}

/// Rewrites the calls that were `shown`, by id. One that is left out is withheld.
fn replace_calls(prompt: &mut Prompt, shown: &[ToolCall], calls: Vec<ToolCall>) -> Result<()> {
    if calls.iter().any(|call| shown.iter().all(|old| old.id != call.id)) {
        return Err(refusal("`toolCalls` can change or leave out a call, but not add one"));
    }
    for old in prompt.pending() {
        if calls.iter().all(|call| call.id != old.id) {
            prompt.push(Message::tool_result(old.id, NOT_RUN, true));
        }
    }
    let Some(reply) = prompt.reply() else { return Ok(()) };
    for call in calls.into_iter().filter(|call| !shown.contains(call)) {
        let made = &mut Arc::make_mut(&mut prompt.messages[reply]).tool_calls;
        if let Some(old) = made.iter_mut().find(|old| old.id == call.id) {
            *old = call;
        }
    }
    Ok(())
}

/// A message that came back the same, as far from either end as it was, counts as untouched.
fn shared_with(old: &[Arc<Message>], new: Vec<Message>) -> Vec<Arc<Message>> {
    let count = new.len();
    let share = |(at, message): (usize, Message)| {
        let places = [Some(at), (old.len() + at).checked_sub(count)].into_iter().flatten();
        let same = places.filter_map(|at| old.get(at)).find(|old| ***old == message).cloned();
        same.unwrap_or_else(|| Arc::new(message))
    };
    new.into_iter().enumerate().map(share).collect()
}
