//! Hands a caller its workspace's memory, and carries out the actions that use it.

mod frames;
mod host;
mod pipelines;
mod upkeep;

use std::{path::Path, sync::Arc};

use hookwright_exec::mask::Masker;
use hookwright_llm::Chat;
use hookwright_memory::{Scope, Space, builtins};
use hookwright_model::{
    Code, Error, Event, GLOBAL, Result,
    api::memory::{ContextConstraints, ContextRequest, Ingested, NoteOrigin},
    hook::{AddContext, RunIngestion},
};
use host::Server;
use serde_json::{Value, json};
pub(crate) use upkeep::perform_routine;

use crate::{
    Caller, Engine,
    actions::{Attempt, Call},
};

/// Takes a line of a run's output.
pub type Log<'a> = &'a (dyn Fn(&str) + Send + Sync);

impl Engine {
    pub fn chat(&self) -> &Chat {
        self.memory.chat()
    }

    /// The memory of the caller's workspace. It refuses a viewer's writes itself.
    pub fn memory(&self, caller: &Caller) -> Result<Space> {
        let own = caller.view()?.own;
        let workspace = own_workspace(caller)?;
        let space = self.snapshot().space(workspace)?.clone();
        let masker = std::sync::OnceLock::new();
        Ok(self.memory.space(Scope {
            workspace: workspace.to_owned(),
            author: caller.name().to_owned(),
            origin: NoteOrigin::Http,
            may_write: caller.proposes().is_ok(),
            own,
            granted: caller.actor.errand.as_ref().and_then(|errand| errand.memory.clone()),
            conceal: Arc::new(move |text| masker.get_or_init(|| Masker::new(space.masked())).text(text).into_owned()),
        }))
    }

    /// Runs a built-in block in the event's folder. Dropping the future stops it.
    pub async fn run_builtin(
        &self,
        caller: &Caller,
        name: &str,
        params: Value,
        event: &Event,
        log: Log<'_>,
    ) -> Result<Value> {
        let (memory, space) = (self.memory(caller)?, self.snapshot().space(caller.workspace())?.clone());
        let root = Path::new(space.root(event).unwrap_or_default());
        // A node without the folder must not take that for deleted code.
        if !root.is_dir() && builtins::reads_files(name) {
            return Err(Error::new(
                Code::Unavailable,
                format!("this server does not have the folder {}", root.display()),
            ));
        }
        builtins::run(memory, name, &params, root, &Server { engine: self, caller, log }).await
    }
}

fn own_workspace(caller: &Caller) -> Result<&str> {
    let refusal = || Error::new(Code::WorkspaceNotFound, "memory belongs to a workspace, and `*` is not one");
    Some(caller.workspace()).filter(|workspace| *workspace != GLOBAL).ok_or_else(refusal)
}

/// `addContext` with `memory`. An event that belongs to no workspace gets only the hook's own text.
pub(crate) async fn context(call: &Call<'_>, action: &AddContext, dry_run: bool) -> Result<Option<String>> {
    let event = call.event;
    let Some(wanted) = action.memory.as_ref().filter(|_| event.workspace != GLOBAL) else {
        return Ok(action.text.clone());
    };
    let fields = |value: Value| if let Value::Object(fields) = value { fields } else { Default::default() };
    let agent = event.text("agent_name").or(event.source.strip_prefix("agent:"));
    let request = ContextRequest {
        input: wanted.query.clone(),
        explicit_memory: wanted.sources.clone(),
        scope_variables: fields(json!({
            "project": {"project_id": event.workspace},
            "thread": {"thread_id": event.session},
            "agent": {"agent_name": agent},
        })),
        additional_variables: fields(json!({"event": {"type": event.kind, "data": event.data}})),
        constraints: ContextConstraints {
            max_tokens: wanted.max_tokens.map(|tokens| tokens as usize),
            // A slow source is left out while there is still time to answer with the others.
            timeout_ms: Some(call.time_left().mul_f64(0.8).as_millis() as u64),
            max_sources: None,
        },
        ..ContextRequest::default()
    };
    let memory = call.engine.memory(&call.caller(None))?;
    let assembled = if dry_run { memory.read_only() } else { memory }.assemble(request).await?;
    for warning in &assembled.warnings {
        tracing::warn!(hook = call.hook.name(), "a context source was left out: {warning}");
    }
    let parts = action.text.as_deref().into_iter().chain([assembled.text.trim_end()]).filter(|part| !part.is_empty());
    Ok(Some(parts.collect::<Vec<_>>().join("\n\n")).filter(|text| !text.is_empty()))
}

/// `runIngestion`.
pub(crate) async fn ingest(call: &Call<'_>, attempt: Option<&Attempt>, action: &RunIngestion) -> Result<Ingested> {
    let input = action.input.clone().unwrap_or_else(|| call.event.data.clone());
    let log = |line: &str| attempt.into_iter().for_each(|attempt| attempt.output.line(line));
    call.engine.ingest(&call.caller(attempt), &action.pipeline, input, Some(call.event), &log).await
}
