//! Calling a block directly. The call becomes an event, whose data is the params, and a run of a hook made for it.

use hookwright_model::{
    Code, Error, Event, GLOBAL, Hook, Result, Span,
    api::{Execute, Executed, Run, RunStatus},
    event::{Creator, MAX_DEPTH},
    hook::{Action, Concurrency, Declared, Mode, OneOrMany, RunActionBlock, Source, When},
};
use hookwright_store::View;
use serde_json::Value;

use crate::{Caller, Engine, dispatch::check_text};

/// The source of these events.
pub const SOURCE: &str = hookwright_memory::CALL_SOURCE;
const EVENT_TYPE: &str = "custom.block";
/// How many direct calls of one block run at once.
const AT_ONCE: u32 = 16;

impl Engine {
    /// A call from inside a run is nested in it: it takes no place of its own, and is cancelled with it.
    pub async fn execute_block(&self, caller: &Caller, name: &str, request: Execute) -> Result<Executed> {
        caller.proposes()?;
        let block = self.find_block(&caller.workspace, name)?;
        let errand = caller.actor.errand.as_ref();
        let mut event = Event::new(EVENT_TYPE, &caller.workspace, SOURCE, Value::Object(request.params.clone()));
        event.sender = Some(caller.name().to_owned());
        // The run reads the sessions that its caller can, and this is how it knows.
        let is_limited = caller.view()?.own.is_some();
        event.creator = if is_limited { Creator::Agent } else { Creator::User };
        request.thread_id.as_deref().map(|session| check_text("/threadId", session)).transpose()?;
        if let Some(session) = request.thread_id.as_deref().filter(|_| is_limited && caller.workspace != GLOBAL) {
            self.memory(caller)?.check_session(session).await?;
        }
        event.session = request.thread_id.or_else(|| errand?.session.clone());
        (event.cause, event.depth) = errand.map_or((None, 0), |errand| (Some(errand.cause.clone()), errand.depth));
        if event.depth >= MAX_DEPTH {
            return Err(Error::new(
                Code::Conflict,
                format!("calls are nested {MAX_DEPTH} deep; blocks may be calling each other"),
            ));
        }
        if request.timeout.is_some_and(|timeout| timeout.0.is_zero()) {
            return Err(Error::invalid("/timeout", "use a time above zero"));
        }
        block.manifest.params(request.params, &event)?;

        let hook = hook_for(&caller.workspace, &block.manifest.name, request.timeout);
        let id = self.raise_for(event, hook, errand.is_some()).await?;
        let run = self.awaited_run(&id, errand.is_some()).await?;
        Ok(Executed { run_id: id, status: run.status, result: run.result.unwrap_or_default(), error: run.error })
    }

    /// Waits for a direct call's run. A `nested` one is cancelled if the wait is given up.
    pub(crate) async fn awaited_run(&self, id: &str, nested: bool) -> Result<Run> {
        let mut nested = Nested { engine: self, run: nested.then(|| id.to_owned()) };
        let run = self.finished_run(id).await?;
        nested.run = None;
        Ok(run)
    }

    /// Like [`Self::execute_block`], for a caller that wants the result or an error.
    pub async fn call_block(&self, caller: &Caller, name: &str, params: Value) -> Result<Value> {
        let params = match params {
            Value::Null => Default::default(),
            Value::Object(params) => params,
            _ => return Err(Error::invalid("/params", "this must be an object")),
        };
        let done = self.execute_block(caller, name, Execute { params, thread_id: None, timeout: None }).await?;
        match done.status {
            RunStatus::Succeeded => Ok(done.result),
            _ => Err(Error::new(Code::UpstreamFailed, done.error.unwrap_or_default())),
        }
    }
}

fn hook_for(workspace: &str, block: &str, timeout: Option<Span>) -> Declared {
    let action =
        Action::RunActionBlock(RunActionBlock { action_block_id: block.to_owned(), params: Default::default() });
    let when = When { kind: OneOrMany::One(EVENT_TYPE.to_owned()), ..When::default() };
    let hook = Hook {
        mode: Some(Mode::Async),
        timeout,
        concurrency: Some(Concurrency { limit: Some(AT_ONCE), ..Concurrency::default() }),
        ..Hook::new(format!("block:{block}"), when, action)
    };
    Declared { hook, workspace: workspace.to_owned(), source: Source::Api, file: None, index: 0 }
}

/// Cancels a nested run if its caller stops waiting for it.
struct Nested<'a> {
    engine: &'a Engine,
    run: Option<String>,
}

impl Drop for Nested<'_> {
    fn drop(&mut self) {
        let Some(id) = self.run.take() else { return };
        let store = self.engine.store.clone();
        self.engine.runtime.spawn(async move {
            if let Ok(Some(row)) = store.run(&id, &View::default()).await {
                // It may have finished meanwhile.
                let _ = store.cancel_run(row.position, "the run that called it has stopped").await;
            }
        });
    }
}
