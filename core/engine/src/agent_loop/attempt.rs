//! One attempt at an agent's run.

use std::time::{Duration, Instant};

use hookwright_agent::{Host, Task, api::AgentResult};
use hookwright_model::{Code, Error, Result, event::AgentType, hook::RunAgent};
use serde_json::json;

use super::{
    host::Server,
    launch::{agent_of, is_direct, request_of, thread_row},
    threads::view_of,
};
use crate::actions::{Again, Attempt, Call, Done, Failure};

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
    let agent = agent_of(call, action)?;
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
    let is_guest = has_history && (!is_direct || works_for_another);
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
