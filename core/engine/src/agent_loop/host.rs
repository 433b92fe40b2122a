//! The server as the loop sees it.

use std::{
    convert::Infallible,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use async_trait::async_trait;
use hookwright_agent::{
    Host, Job, Raised, Ran,
    api::{AgentDefinition, Program, ThreadEntry},
};
use hookwright_exec::{
    mask::Masker,
    process::{Command, Exit, Stream},
    script,
};
use hookwright_llm::{Chat, Message, Tool};
use hookwright_model::{
    Code, Decision, Error, Event, Result,
    api::{
        ApprovalStatus,
        memory::{AssembledContext, ContextRequest},
    },
    catalog,
    event::{AgentType, Creator, Verdict},
    hook::{Declared, RunCommand, Source},
    matching::{Compiled, HookSet},
};
use hookwright_store::ThreadRow;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{SOURCE, journal::Journal, tools::Connections};
use crate::{
    Caller,
    actions::{
        Attempt, Call,
        command::{Prepared, prepare},
        mask_bytes,
    },
    dispatch::runs_for,
    space::Space,
};

/// Of each of a command's two streams, the start and the end are kept.
const KEPT_BYTES: usize = 4 << 20;
/// The sources forget a call after twice this long.
const CLAIM_RENEWAL: Duration = Duration::from_secs(300);

pub struct Server<'a> {
    pub call: &'a Call<'a>,
    pub attempt: Option<&'a Attempt>,
    pub agent: &'a AgentDefinition,
    pub caller: Caller,
    pub connections: tokio::sync::Mutex<Connections>,
    pub journal: Journal,
    pub has_history: bool,
    pub agent_type: AgentType,
    thread: ThreadRow,
    root: Option<&'a Path>,
    masker: Masker,
    own_hooks: Vec<Arc<Compiled>>,
    /// The workspace as it was last seen, and the same with the agent's own hooks.
    merged: parking_lot::Mutex<Option<(Arc<Space>, Arc<Space>)>>,
    opened: AtomicBool,
}

impl<'a> Server<'a> {
    pub fn new(
        call: &'a Call<'a>,
        attempt: Option<&'a Attempt>,
        agent: &'a AgentDefinition,
        thread: ThreadRow,
    ) -> Result<Self> {
        let own_hooks = agent.own_hooks()?.into_iter().zip(0..).map(|(hook, index)| {
            let declared =
                Declared { hook, workspace: thread.workspace.clone(), source: Source::Agent, file: None, index };
            Compiled::new(declared, 0).map(Arc::new)
        });
        let copy = call.event.root.as_deref().map(Path::new).filter(|root| root.is_dir());
        Ok(Self {
            own_hooks: own_hooks.collect::<Result<_>>()?,
            root: copy.or(call.space.folder.as_deref().map(Path::new)),
            masker: Masker::new(call.space.masked()),
            caller: call.caller(attempt),
            connections: Default::default(),
            journal: Journal::default(),
            has_history: false,
            agent_type: AgentType::Main,
            merged: Default::default(),
            opened: false.into(),
            call,
            attempt,
            agent,
            thread,
        })
    }

    /// Whether this attempt began or resumed the session.
    pub fn has_opened(&self) -> bool {
        self.opened.load(Relaxed)
    }

    /// With the hooks of this moment, so that a new guard also governs a run under way.
    fn space(&self) -> Result<Arc<Space>> {
        let now = self.call.engine.snapshot().space(&self.thread.workspace)?.clone();
        if self.own_hooks.is_empty() {
            return Ok(now);
        }
        let mut merged = self.merged.lock();
        merged.take_if(|(seen, _)| !Arc::ptr_eq(seen, &now));
        let (_, space) = merged.get_or_insert_with(|| {
            let hooks = HookSet::new(now.hooks.iter().chain(&self.own_hooks).cloned().collect());
            (now.clone(), Arc::new(now.with_hooks(hooks)))
        });
        Ok(space.clone())
    }

    fn event(&self, kind: &str, mut data: Value) -> Event {
        let thread = &self.thread;
        data["session_id"] = thread.id.as_str().into();
        data["turn_id"] = thread.run.as_str().into();
        data["agent_name"] = thread.agent.as_str().into();
        data["workspace_id"] = thread.workspace.as_str().into();
        data["workspace"] = self.root.and_then(Path::to_str).into();
        let mut event = Event::new(kind, &thread.workspace, SOURCE, data);
        (event.session, event.sender) = (Some(thread.id.clone()), thread.sender.clone());
        (event.cause, event.depth) = (self.attempt.map(|attempt| attempt.run.clone()), self.call.event.depth + 1);
        (event.creator, event.agent_type) = (Creator::Agent, self.agent_type);
        event.root.clone_from(&self.call.event.root);
        // Someone asked for this session, so only its tool calls are the agent's own doing.
        if self.agent_type == AgentType::Main && self.call.event.session.is_some() && !kind.starts_with("tool.") {
            event.creator = Creator::User;
        }
        event
    }

    /// Dispatches an event of the session. Its commit is the journal's.
    pub async fn decide(&self, kind: &str, data: Value) -> Result<(Event, Verdict)> {
        let (began, space, mut event) = (Instant::now(), self.space()?, self.event(kind, data));
        let mut verdict = self.call.engine.judge(&space, &mut event, false).await;
        self.call.engine.sources.observe(&event);
        let mut runs = runs_for(&space, &event, &mut verdict);
        for run in &mut runs {
            let own = self.own_hooks.iter().find(|hook| hook.name() == run.hook);
            run.inline = own.map(|hook| Box::new(hook.declared.clone()));
        }
        self.journal.add(|append| append.push(&mut event, &verdict, runs, began.elapsed()))?;
        self.opened.fetch_or(matches!(kind, "session.post_create" | "session.post_resume"), Relaxed);
        Ok((event, verdict))
    }

    /// To the file and git sources, an outside command is one long shell call, whose changes are the agent's.
    async fn claim_changes(&self, line: &str) -> Infallible {
        let call = self.event("tool.pre_call", json!({"tool_input": {"command": line}}));
        loop {
            self.call.engine.sources.observe(&call);
            tokio::time::sleep(CLAIM_RENEWAL).await;
        }
    }

    /// Ends what an attempt that was cut off has left open: its claims on changes, and its questions.
    pub async fn release(&self) -> Result<()> {
        self.call.engine.sources.observe(&self.event("turn.end", json!({})));
        self.call.engine.withdraw_approvals(&self.thread.workspace, &self.asker()).await
    }

    fn asker(&self) -> String {
        format!("{} in {}", self.agent.name, self.thread.run)
    }

    /// Nothing if a person approves.
    async fn objection(&self, event: &Event, reason: &str) -> Result<Option<String>> {
        let what =
            event.text("tool_id").map_or(event.kind.clone(), |tool| format!("{tool} {}", event.data["tool_input"]));
        let summary = self.mask(format!("{reason}\nThe agent `{}` waits to go on with: {what}", self.agent.name));
        self.log(&format!("[waiting for a person; see `hookwright approvals`] {reason}"));
        self.commit().await?;
        // The agent still gets to hear that nobody answered.
        let patience = self.call.time_left().mul_f64(0.9);
        let approval = self.call.engine.ask_person(event, &self.asker(), &summary, patience).await?;
        let note = approval.note.map(|note| format!(" They said: {note}")).unwrap_or_default();
        Ok(match approval.status {
            ApprovalStatus::Approved => None,
            ApprovalStatus::Rejected => Some(format!("{reason} (A person rejected this.{note})")),
            _ => Some(format!("{reason} (Nobody approved this in time.)")),
        })
    }

    pub fn prepare(&self, program: &Program) -> Result<Prepared> {
        let Program { command, args, env, secret_env } = program.clone();
        let action = RunCommand { command, args, env, secret_env, ..RunCommand::default() };
        prepare(self.call, self.attempt, &action).map_err(|why| Error::new(Code::Conflict, why))
    }
}

#[async_trait]
impl Host for Server<'_> {
    fn chat(&self) -> &Chat {
        self.call.engine.chat()
    }

    fn root(&self) -> Option<&Path> {
        self.root
    }

    fn log(&self, line: &str) {
        self.attempt.into_iter().for_each(|attempt| attempt.output.line(line));
    }

    fn mask(&self, text: String) -> String {
        self.masker.text(&text).into_owned()
    }

    async fn raise(&self, kind: &str, data: Value) -> Result<Raised> {
        let (event, Verdict { reason, context, .. }) = self.decide(kind, data).await?;
        let reason = |default: &str| reason.filter(|text| !text.is_empty()).unwrap_or_else(|| default.to_owned());
        // At the end of a turn, no means more work, which is not what an unanswered question should bring.
        let can_wait = || kind != "turn.end" && catalog::get(kind).is_some_and(|entry| entry.sync);
        let denial = match event.decision {
            Decision::Deny => Some(reason("A hook denied this.")),
            Decision::Ask if can_wait() => {
                Box::pin(self.objection(&event, &reason("A hook asks for approval."))).await?
            }
            _ => None,
        };
        Ok(Raised { denial, context, data: event.data })
    }

    fn record(&self, entry: ThreadEntry) -> Result<()> {
        self.journal.add_entry(&self.thread, &entry)
    }

    async fn commit(&self) -> Result<()> {
        self.journal.commit(&self.call.engine.store).await
    }

    async fn history(&self, latest: usize) -> Result<Vec<Message>> {
        if self.has_history { self.call.engine.said_before(&self.thread, latest).await } else { Ok(Vec::new()) }
    }

    async fn assemble(&self, mut request: ContextRequest) -> Result<AssembledContext> {
        let project = || serde_json::json!({"project_id": self.thread.workspace});
        request.scope_variables.entry("project").or_insert_with(project);
        self.call.engine.memory(&self.caller)?.assemble(request).await
    }

    async fn command(&self, job: Job<'_>) -> Result<Ran> {
        let Prepared { mut command, secrets, token: _token } = self.prepare(job.program)?;
        command.cwd = job.cwd.map_or(command.cwd, Path::to_owned);
        command.timeout = job.timeout.unwrap_or(Duration::MAX).min(command.timeout);
        let live = self.attempt.filter(|_| job.is_agent).map(|attempt| &attempt.output);
        live.into_iter().for_each(|output| output.hide(secrets.clone()));
        let mut kept = [Vec::<u8>::new(), Vec::new()];
        let mut sink = |stream: Stream, bytes: &[u8]| {
            live.into_iter().for_each(|output| output.write(stream, bytes));
            let kept = &mut kept[usize::from(stream == Stream::Stderr)];
            kept.extend(bytes);
            if kept.len() > 2 * KEPT_BYTES {
                kept.splice(KEPT_BYTES / 2..kept.len() - KEPT_BYTES / 2, *b"\n[... omitted ...]\n");
            }
        };
        let command = Command { stdin: job.stdin.into(), ..command };
        let unstoppable = CancellationToken::new();
        let exit = tokio::select! {
            biased;
            never = self.claim_changes(&job.program.command), if job.is_agent => match never {},
            exit = self.call.engine.supervisor.run(command, &mut sink, &unstoppable) => exit,
        };
        if exit == Exit::Lost {
            return Err(Error::new(Code::Unavailable, format!("a command {exit}")));
        }
        let masker = Masker::new(secrets.into_iter().chain(self.call.space.masked()));
        let [stdout, stderr] = kept.map(|bytes| String::from_utf8_lossy(&mask_bytes(&masker, &bytes)).into_owned());
        Ok(Ran { failure: (exit != Exit::Code(0)).then(|| exit.to_string()), stdout, stderr })
    }

    async fn script(&self, source: &str, input: Vec<u8>, timeout: Duration) -> Result<Value> {
        script::run(source, input, timeout).await.reply.map_err(|why| Error::new(Code::Conflict, why))
    }

    async fn block(&self, name: &str, params: Value) -> Result<Value> {
        self.call.engine.call_block(&self.caller, name, params).await
    }

    async fn tools(&self, entry: &str) -> Result<Vec<(Tool, bool)>> {
        self.connect(entry).await
    }

    async fn call_tool(&self, name: &str, input: Value) -> Result<Value> {
        self.call_connected(name, input).await
    }
}
