//! Starting agents. A direct call and a sync `runAgent` each become a run of a hook made for them.

use std::time::Instant;

use hookwright_agent::{
    Host,
    api::{AgentDefinition, AgentRequest, AgentRun, Slot, SlotIn, SlotOut},
};
use hookwright_model::{
    Code, Error, Event, Hook, Result, Span,
    api::RunStatus,
    decode,
    event::MAX_DEPTH,
    hook::{Action, Concurrency, Declared, Mode, OneOrMany, RunAgent, Source, When},
    id,
    matching::Compiled,
    patch::{BadReply, Reply},
    text::{abridge, clip},
};
use hookwright_store::ThreadRow;
use serde_json::json;

use super::{SOURCE, host::Server};
use crate::{Caller, Engine, actions::Call};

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
        Ok((agent, direct_event(caller, request)?))
    }
}

fn direct_event(caller: &Caller, request: &AgentRequest) -> Result<Event> {
    let mut event = Event::new(EVENT_TYPE, &caller.workspace, DIRECT, json!(request));
    event.session = Some(request.thread_id.clone().unwrap_or_else(|| id::new("thr")));
    caller.sign(&mut event)?;
    if event.depth >= MAX_DEPTH {
        return Err(Error::new(
            Code::Conflict,
            format!("calls are nested {MAX_DEPTH} deep; agents may be starting each other"),
        ));
    }
    Ok(event)
}

/// A sync hook's agent gives its reply as its final message.
pub async fn answer(call: &Call<'_>, action: &RunAgent) -> Result<Reply, BadReply> {
    // Asked about its own events, it would start itself without end.
    if call.event.source == SOURCE && call.event.text("agent_name") == Some(action.agent_id.as_str()) {
        return Ok(Reply::default());
    }
    let timed = tokio::time::timeout_at(call.deadline.into(), consult(call, action)).await;
    let said = timed.map_err(|_| BadReply::new(call.timed_out()))?.map_err(|error| BadReply::new(error.detail))?;
    // Models like to fence their JSON.
    Reply::parse(said.trim().trim_start_matches("```json").trim_matches('`').as_bytes())
}

async fn consult(call: &Call<'_>, action: &RunAgent) -> Result<String> {
    let (engine, hook) = (call.engine, hook_for(&call.hook.declared.workspace, &agent_of(call, action)?));
    let event = direct_event(&call.caller(None), &request_of(call, action)?)?;
    let id = engine.raise_for(Event { root: call.event.root.clone(), ..event }, hook, true).await?;
    let run = engine.awaited_run(&id, true).await?;
    let said =
        run.result.as_ref().and_then(|result| result["finalMessage"].as_str()).filter(|said| !said.trim().is_empty());
    let why = run.error.as_deref().unwrap_or("it said nothing");
    said.map(String::from)
        .ok_or_else(|| Error::new(Code::UpstreamFailed, format!("the agent gave no reply in {id}: {why}")))
}

/// From the hook's own workspace, so that a project cannot put its agent in place of a global hook's.
pub fn agent_of(call: &Call, action: &RunAgent) -> Result<AgentDefinition> {
    Ok(call.engine.snapshot().agent(&call.hook.declared.workspace, &action.agent_id)?.definition)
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

pub fn is_direct(call: &Call) -> bool {
    call.event.source == DIRECT && call.event.target.is_some()
}

/// A thread belongs to the token that asked for it, or else to the hook.
pub fn thread_row(call: &Call, agent: &AgentDefinition, id: String, run: &str, instruction: &str) -> ThreadRow {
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
pub fn request_of(call: &Call, action: &RunAgent) -> Result<AgentRequest> {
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
