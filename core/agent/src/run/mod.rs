//! One run of an agent: its start, its turns and its end.

mod calls;
mod start;
mod turn;

use std::collections::HashSet;

use hookwright_llm::{Message, Role};
use hookwright_model::{
    Code, Error, Result,
    text::{abridge, tail},
};
use serde_json::{Value, json};

use crate::{
    Host, Job, Raised,
    api::{AgentDefinition, AgentRequest, AgentResult, EntryKind, ProcessorChange, Program, Slot, ThreadEntry},
    host::Context,
    processors::Slots,
    prompt::Prompt,
    tools::Toolbox,
    workspace::refusal,
};

pub struct Task<'a> {
    pub agent: &'a AgentDefinition,
    pub request: AgentRequest,
    pub thread: &'a str,
    pub run: &'a str,
    /// Whether the thread has had a run before.
    pub is_known: bool,
    /// Whether the session is another's, who says when it starts and stops.
    pub is_guest: bool,
    /// Tells the model what started the run, where the request may not.
    pub origin: Option<String>,
    /// What earlier attempts of this run recorded, oldest first.
    pub journal: Vec<ThreadEntry>,
}

struct Run<'a> {
    cx: Context<'a>,
    slots: Slots,
    toolbox: Toolbox,
    prompt: Prompt,
    /// The latest reply's calls whose results are recorded.
    answered: HashSet<String>,
    /// Its calls that ended in an earlier attempt.
    finished: HashSet<String>,
    /// The text of the latest reply, with that of the cut-off ones before it.
    said: String,
    stopped_by: Option<String>,
}

/// Dropping the future stops the run. A later call with what it recorded goes on from there.
pub async fn run(host: &dyn Host, mut task: Task<'_>) -> Result<AgentResult> {
    let opening = start::open(host, &mut task).await?;
    let Task { agent, request, thread, run, origin, journal, .. } = task;
    let (turn, tokens) = journal.last().map_or((0, 0), |entry| (entry.turn, entry.tokens));
    let cx = Context {
        host,
        agent,
        request: &request,
        thread,
        run,
        turn: turn.into(),
        tokens: tokens.into(),
        written: Default::default(),
    };
    let mut run = Run {
        slots: Slots::of(agent)?,
        toolbox: Toolbox::default(),
        prompt: Prompt { user_context: origin.into_iter().map(Into::into).collect(), ..Prompt::default() },
        answered: HashSet::new(),
        finished: HashSet::new(),
        said: String::new(),
        stopped_by: None,
        cx,
    };
    let (mut has_replied, program) = (run.prepare(opening, journal).await?, agent.program());
    loop {
        let is_done = match &program {
            Some(_) if has_replied => true,
            Some(program) => run.delegate(program).await.map(|()| true)?,
            None => {
                if !has_replied {
                    run.infer().await?;
                }
                run.act().await?
            }
        };
        has_replied = false;
        if is_done && run.may_end().await? {
            let (turns, tokens) = (run.cx.turn(), run.cx.tokens());
            let (final_message, stopped_by) = (run.said, run.stopped_by);
            return Ok(AgentResult { final_message, thread_id: thread.to_owned(), turns, tokens, stopped_by });
        }
    }
}

/// Raises an event that the run cannot go on without.
async fn gate(host: &dyn Host, kind: &str, data: Value) -> Result<Raised> {
    let raised = host.raise(kind, data).await?;
    match &raised.denial {
        Some(reason) => Err(Error::new(Code::Forbidden, format!("`{kind}` was denied: {reason}"))),
        None => Ok(raised),
    }
}

impl Run<'_> {
    /// Adds a message to the prompt and to the thread.
    fn say(&mut self, message: Message) -> Result<()> {
        self.cx.record(EntryKind::Message, Some(message.clone()), None)?;
        self.prompt.push(message);
        Ok(())
    }

    /// Tells the hooks of a prompt or an answer that has been recorded.
    async fn announce(&self, role: Role, text: &str) -> Result<()> {
        if !text.trim().is_empty() {
            let data = json!({"role": role, "text": text, "message_seq": self.cx.turn() + 1});
            self.cx.host.raise("session.message_persisted", data).await?;
        }
        Ok(())
    }

    async fn process(&mut self, slot: Slot) -> Result<()> {
        let changes = self.slots.run(slot, &self.cx, &mut self.prompt).await;
        changes.into_iter().try_for_each(|change| self.note(change))
    }

    fn note(&mut self, change: ProcessorChange) -> Result<()> {
        if change.slot != Slot::MessageModifiers || change.error.is_some() {
            self.cx.host.log(&format!("[{}] {}", change.processor, change.summary));
        }
        if change.should_exit {
            self.stopped_by = Some(change.processor.clone());
        }
        self.cx.record(EntryKind::Change, None, Some(change))
    }

    /// A hook that denies the turn's end sends the agent back to work.
    async fn may_end(&mut self) -> Result<bool> {
        // The hooks count earlier denies in the history.
        self.cx.host.commit().await?;
        let data = json!({"input_class": "user_message", "user_message": self.cx.request.instruction, "last_assistant_message": self.said});
        let Some(reason) = self.cx.host.raise("turn.end", data).await?.denial else { return Ok(true) };
        self.cx.host.log(&format!("[sent back to work] {reason}"));
        self.stopped_by = None;
        self.say(Message::user(reason)).map(|()| false)
    }

    /// Hands the whole prompt to an outside command, as text.
    async fn delegate(&mut self, program: &Program) -> Result<()> {
        self.begin_turn()?;
        let head = self.prompt.head();
        let parts =
            head.iter().chain(self.prompt.messages.iter().map(|message| &**message)).map(|message| {
                match message.role {
                    Role::Assistant => format!("You answered: {}", message.content),
                    Role::Tool => format!("A tool gave: {}", abridge(&message.content, 1000)),
                    Role::System | Role::User => message.content.clone(),
                }
            });
        let stdin = (parts.collect::<Vec<_>>().join("\n\n") + "\n").into_bytes();
        self.cx.host.commit().await?;
        let ran = self.cx.host.command(Job { stdin, is_agent: true, ..Job::new(program) }).await?;
        if let Some(failure) = ran.failure {
            let detail = format!("the command {failure}: {}", tail(ran.stderr.trim(), 1000));
            return Err(Error::new(Code::UpstreamFailed, detail.trim_end_matches([':', ' '])));
        }
        self.said = ran.stdout.trim().to_owned();
        self.say(Message::new(Role::Assistant, &self.said))?;
        self.announce(Role::Assistant, &self.said).await
    }

    fn begin_turn(&self) -> Result<()> {
        const DEFAULT_TURNS: u32 = 25;
        let Context { agent, turn, .. } = &self.cx;
        let most = agent.max_turns.unwrap_or(DEFAULT_TURNS);
        if self.cx.turn() >= most {
            return Err(refusal(format!("the agent did not finish in {most} turns, which is its limit (maxTurns)")));
        }
        if let Some(most) = agent.max_tokens.filter(|most| self.cx.tokens() >= *most) {
            return Err(refusal(format!("the agent did not finish in {most} tokens, which is its limit (maxTokens)")));
        }
        turn.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Ok(())
    }
}
