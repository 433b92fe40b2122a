//! Starting agents: `runAgent`, a direct call, which becomes a run of a hook made for it, and one slot by itself.

use std::time::{Duration, Instant};

use hookwright_agent::{
    Host, Task,
    api::{AgentDefinition, AgentRequest, AgentResult, AgentRun, Slot, SlotIn, SlotOut},
};
use hookwright_model::{
    Code, Error, Event, Hook, Result, Span,
    api::RunStatus,
    decode,
    event::{AgentType, MAX_DEPTH},
    hook::{Action, Concurrency, Declared, Mode, OneOrMany, RunAgent, Source, When},
    id,
    matching::Compiled,
    text::{abridge, clip},
};
use hookwright_store::ThreadRow;
use serde_json::json;

use super::{host::Server, threads::view_of};
use crate::{
    Caller, Engine,
    actions::{Again, Attempt, Call, Done, Failure},
};

/// The source and the type of a direct call's event, whose data is the request.
const DIRECT: &str = "agent-run";
const EVENT_TYPE: &str = "custom.agent";

impl Engine {
    /// A call from inside a run is nested in it if it waits.
    pub async fn run_agent(&self, caller: &Caller, name: &str, request: AgentRequest) -> Result<AgentRun> {
        let (agent, event) = self.direct_call(caller, name, &request).await?;
        if request.instruction.trim().is_empty() {
            return Err(Error::invalid("/instruction", "say what the agent should do"));
        }
        let (thread_id, waits) = (event.session.clone().unwrap_or_default(), request.wait != Some(false));
        let nested = waits && caller.actor.errand.is_some();
        let run_id = self.raise_for(event, hook_for(&caller.workspace, &agent), nested).await?;
        if !waits {
            return Ok(AgentRun { run_id, thread_id, status: RunStatus::Queued, result: None, error: None });
        }
        let run = self.awaited_run(&run_id, nested).await?;
        let result = run.result.and_then(|result| serde_json::from_value(result).ok());
        Ok(AgentRun { run_id, thread_id, status: run.status, result, error: run.error })
    }

    /// Runs one slot's processors for an outside loop. Only the events of a compaction are stored.
    pub async fn run_slot(&self, caller: &Caller, name: &str, slot: Slot, given: SlotIn) -> Result<SlotOut> {
        let (agent, event) = self.direct_call(caller, name, &given.request).await?;
        let hook = Compiled::new(hook_for(&caller.workspace, &agent), 0)?;
        let (space, deadline) = (self.snapshot().space(&caller.workspace)?.clone(), Instant::now() + hook.timeout);
        let call = Call { engine: self, space: &space, hook: &hook, event: &event, matched: None, deadline };
        let thread = thread_row(&call, &agent, event.session.clone().unwrap_or_default(), &event.id, "");
        let mut host = Server::new(&call, None, &agent, thread)?;
        host.has_history = given.request.thread_id.is_some();
        let out = hookwright_agent::run_slot(&host, &agent, slot, given, &event.id).await?;
        host.commit().await.map(|()| out)
    }

    async fn direct_call(
        &self,
        caller: &Caller,
        name: &str,
        request: &AgentRequest,
    ) -> Result<(AgentDefinition, Event)> {
        caller.proposes()?;
        let agent = self.snapshot().agent(&caller.workspace, name)?.definition;
        if let Some(thread) = &request.thread_id {
            self.may_join(caller, thread).await?;
        }
        let mut event = Event::new(EVENT_TYPE, &caller.workspace, DIRECT, json!(request));
        event.session = Some(request.thread_id.clone().unwrap_or_else(|| id::new("thr")));
        caller.sign(&mut event)?;
        if event.depth >= MAX_DEPTH {
            return Err(Error::new(
                Code::Conflict,
                format!("calls are nested {MAX_DEPTH} deep; agents may be starting each other"),
            ));
        }
        Ok((agent, event))
    }
}

/// Its runs in one thread take turns.
fn hook_for(workspace: &str, agent: &AgentDefinition) -> Declared {
    let action = RunAgent { agent_id: agent.name.clone(), instruction: None, run_in_same_thread: Some(true) };
    let when = When { kind: OneOrMany::One(EVENT_TYPE.to_owned()), ..When::default() };
    let hook = Hook {
        mode: Some(Mode::Async),
        timeout: Some(Span(agent.time_limit())),
        concurrency: Some(Concurrency { key: Some("{{ event.session }}".to_owned()), ..Concurrency::default() }),
        ..Hook::new(format!("agent:{}", agent.name), when, Action::RunAgent(action))
    };
    Declared { hook, workspace: workspace.to_owned(), source: Source::Api, file: None, index: 0 }
}

fn is_direct(call: &Call) -> bool {
    call.event.source == DIRECT && call.event.target.is_some()
}

/// A thread belongs to the token that asked for it, or else to the hook.
fn thread_row(call: &Call, agent: &AgentDefinition, id: String, run: &str, instruction: &str) -> ThreadRow {
    let asker = call.event.sender.clone().filter(|_| call.event.source == DIRECT);
    ThreadRow {
        workspace: call.event.workspace.clone(),
        id,
        sender: asker.or_else(|| Some(call.caller(None).name().to_owned())),
        agent: agent.name.clone(),
        run: run.to_owned(),
        title: clip(instruction.trim(), 200).replace(char::is_control, " "),
        started_at: hookwright_store::now(),
    }
}

/// With no instruction, the agent is shown the event.
fn request_of(call: &Call, action: &RunAgent) -> Result<AgentRequest> {
    if is_direct(call) {
        return decode::from_value(call.event.data.clone());
    }
    let Event { kind, session, data, .. } = call.event;
    let instruction = action.instruction.clone().filter(|text| !text.trim().is_empty()).unwrap_or_else(|| {
        let event = json!({"type": kind, "session": session, "data": data}).to_string();
        format!("Act on this event:\n{}", abridge(&event, 32 << 10))
    });
    let thread_id = session.clone().filter(|_| action.run_in_same_thread == Some(true));
    Ok(AgentRequest { instruction, thread_id, ..AgentRequest::default() })
}

pub async fn perform(call: &Call<'_>, attempt: &Attempt, action: &RunAgent) -> Result<Done, Failure> {
    match work(call, attempt, action).await {
        Ok(Some(result)) => Ok(Done { result: Some(json!(result)), exit_code: None }),
        Ok(None) => Err(Failure::stopped()),
        Err(Error { code: Code::Unavailable | Code::Overloaded, detail, .. }) => {
            Err(Failure { again: Again::Freely, ..Failure::new(detail) })
        }
        // A limit or a deny would only be met again.
        Err(Error { code: Code::Conflict | Code::Forbidden, detail, .. }) => Err(Failure::lasting(detail)),
        Err(error) => Err(error.into()),
    }
}

/// Nothing if it was stopped from outside.
async fn work(call: &Call<'_>, attempt: &Attempt, action: &RunAgent) -> Result<Option<AgentResult>> {
    let Call { engine, event, .. } = *call;
    let agent = engine.snapshot().agent(&event.workspace, &action.agent_id)?.definition;
    let limit = call.hook.timeout.min(agent.time_limit());
    let call = &Call { deadline: Instant::now() + limit, ..*call };
    let (request, is_direct) = (request_of(call, action)?, is_direct(call));
    let has_history = request.thread_id.is_some();
    // A later attempt must find the same thread.
    let id = event.session.clone().filter(|_| is_direct || has_history);
    let id = id.unwrap_or_else(|| attempt.run.replacen("run_", "thr_", 1));
    let thread = thread_row(call, &agent, id.clone(), &attempt.run, &request.instruction);
    let is_known = engine.store.thread(&id, &view_of(&event.workspace)).await?.is_some();
    let journal = if is_known { engine.store.run_entries(&thread).await? } else { Vec::new() };

    let mut host = Server::new(call, Some(attempt), &agent, thread)?;
    host.has_history = has_history;
    let works_for_another = if is_direct { event.cause.is_some() } else { event.session.is_some() };
    host.agent_type = if works_for_another { AgentType::Sub } else { AgentType::Main };
    let is_guest = has_history && !is_direct;
    let origin = event.session.as_ref().filter(|_| !is_direct && agent.command.is_none());
    let origin = origin.map(|session| format!("The event `{}` of the session `{session}` started this.", event.kind));
    let task = Task { agent: &agent, request, thread: &id, run: &attempt.run, is_known, is_guest, origin, journal };
    // The last commit waits its turn, so the journal is never dropped in the middle of one.
    tokio::select! {
        biased;
        outcome = attend(&host, attempt, task, limit) => outcome,
        error = host.journal.keep_committing(&engine.store) => Err(error),
    }
}

/// Runs the agent until it ends or is stopped, and closes its session.
async fn attend(host: &Server<'_>, attempt: &Attempt, task: Task<'_>, limit: Duration) -> Result<Option<AgentResult>> {
    if attempt.number > 1 {
        host.release().await?;
    }
    let outcome = tokio::select! {
        biased;
        () = attempt.stop.cancelled() => Ok(None),
        () = tokio::time::sleep_until(host.call.deadline.into()) => {
            Err(Error::new(Code::RequestTimeout, format!("timed out after {}", humantime::format_duration(limit))))
        }
        result = hookwright_agent::run(host, task) => result.map(Some),
    };
    let ending = match &outcome {
        Ok(Some(_)) => Some("completed"),
        // The run goes on at the next start.
        Ok(None) if host.call.engine.stopping.is_cancelled() => None,
        Err(error) if error.code == Code::Unavailable => None,
        Ok(None) => Some("cancelled"),
        Err(_) => Some("failed"),
    };
    if matches!(ending, Some("cancelled" | "failed")) {
        host.release().await?;
    }
    if let Some(reason) = ending.filter(|_| host.has_opened()) {
        for kind in ["session.pre_stop", "session.post_stop"] {
            host.decide(kind, json!({"state": "stopped", "stop_reason": reason})).await?;
        }
    }
    host.commit().await.and(outcome)
}
