//! One attempt at a run, from its claim to its recorded end.

use std::{
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use hookwright_model::{Code, Error, Event, Result, api::Run, event::Verdict, matching::Compiled, text::clip};
use hookwright_store::{Append, Claim, Ending, Finish, RunRow};
use serde_json::{Value, json};

use super::{Output, PAUSE, retry};
use crate::{
    Engine,
    actions::{self, Again, Attempt, Call, Done, Failure},
    dispatch::runs_for,
    space::Space,
};

const LONGEST_ERROR: usize = 4096;

/// What an attempt works from.
struct Work {
    space: Arc<Space>,
    hook: Arc<Compiled>,
    event: Event,
}

pub async fn make(engine: Engine, mut claim: Claim) {
    let work = Box::pin(load(&engine, &mut claim)).await;
    let Claim { row, stop, .. } = claim;
    let output = Output::new(row.position, row.run.attempt, engine.settings.limits.output_bytes);
    let attempt = Attempt { run: row.run.id.clone(), number: row.run.attempt, nested: row.nested, stop, output };
    let outcome = match &work {
        Ok(work) => {
            let performing = AssertUnwindSafe(perform(&engine, work, &row, &attempt)).catch_unwind();
            tokio::select! {
                biased;
                outcome = performing => outcome.unwrap_or_else(|_| Err(Failure::new("Hookwright failed; the cause is in its log"))),
                () = attempt.output.keep_storing(&engine.store) => Err(Failure::stopped()),
            }
        }
        Err(error) if error.code == Code::Unavailable => {
            tokio::time::sleep(PAUSE).await;
            Err(Failure { again: Again::Freely, ..Failure::new(&error.detail) })
        }
        Err(error) => Err(Failure::new(&error.detail)),
    };
    let (ending, error, exit_code, result) = match outcome {
        Ok(Done { exit_code, result }) => (Ending::Succeeded, None, exit_code, result),
        Err(Failure { error, exit_code, result, again }) => {
            let ending = match &work {
                Ok(work) => retry::ending(&work.hook.declared.hook, &row, again),
                Err(_) if again == Again::Freely => Ending::Interrupted,
                Err(_) => Ending::Failed,
            };
            (ending, Some(clip(&attempt.output.mask(&error), LONGEST_ERROR).to_owned()), exit_code, result)
        }
    };
    let result = result.map(|result| masked(result, &attempt.output));
    if ending == Ending::Failed {
        tracing::warn!(run = row.run.id, hook = row.run.hook, error = error.as_deref(), "a run failed");
    }
    let (output, tail) = attempt.output.close();
    let origin = work.ok().map(|work| (work.event.depth, work.event.root));
    loop {
        let raises = origin
            .as_ref()
            .and_then(|origin| ended(&engine, &row.run, origin, ending, error.as_deref(), &tail).transpose());
        let raises = raises
            .and_then(|raises| raises.inspect_err(|error| tracing::error!(%error, "cannot raise a run's end")).ok());
        let finish =
            Finish { ending, error: error.clone(), exit_code, result: result.clone(), output: output.clone(), raises };
        if engine.store.finish(finish).await.is_ok() {
            return;
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn load(engine: &Engine, claim: &mut Claim) -> Result<Work> {
    let stored = claim.event(&engine.store).await?;
    let RunRow { run, inline, .. } = &claim.row;
    let hook = match inline {
        Some(declared) => Arc::new(Compiled::new((**declared).clone(), 0)?),
        None => engine.hook_at(&run.hook_workspace, &run.hook, run.revision).await?,
    };
    let event = stored.ok_or_else(|| Error::not_found("event", &run.event))?.event;
    if engine.store.is_postgres()
        && engine
            .snapshot()
            .get::<crate::hooks::HookDoc>(&run.hook_workspace, &run.hook)
            .is_none_or(|doc| doc.meta.revision < run.revision)
    {
        // The node that queued it knew of changes that this one has not heard of yet.
        engine.reload().await?;
    }
    Ok(Work { space: engine.snapshot().space(&run.workspace)?.clone(), hook, event })
}

async fn perform(
    engine: &Engine,
    Work { space, hook, event }: &Work,
    row: &RunRow,
    attempt: &Attempt,
) -> Result<Done, Failure> {
    let matched = row.matched_paths.as_deref();
    attempt.output.hide(space.masked());
    // The same event would fail the same way again.
    let action = hook.action(event, matched).map_err(|cause| Failure { again: Again::Never, ..Failure::new(cause) })?;
    let call = Call { engine, space, hook, event, matched, deadline: Instant::now() + hook.timeout };
    let _running = engine.sources.running(&row.run.id, hook, event);
    actions::perform(&call, attempt, &action).await
}

fn masked(value: Value, output: &Output) -> Value {
    let text = value.to_string();
    let masked = output.mask(&text);
    if masked == text { value } else { serde_json::from_str(&masked).unwrap_or(Value::String(masked)) }
}

/// The `run.succeeded` or `run.failed` event, if a hook listens. It is stored with the run's end, so exactly once.
fn ended(
    engine: &Engine,
    run: &Run,
    (depth, root): &(u32, Option<String>),
    ending: Ending,
    error: Option<&str>,
    tail: &str,
) -> Result<Option<Append>> {
    let kind = match ending {
        Ending::Succeeded => "run.succeeded",
        Ending::Failed => "run.failed",
        Ending::Retry(_) | Ending::Interrupted => return Ok(None),
    };
    let snapshot = engine.snapshot();
    let Some(space) = snapshot.spaces.get(&run.workspace).filter(|space| space.hooks.listens(kind)) else {
        return Ok(None);
    };
    let url = format!("{}/#/runs/{}?workspace={}", engine.settings.public_url, run.id, run.workspace);
    let data = json!({"hook": run.hook, "run_id": run.id, "error": error, "output_tail": tail, "url": url});
    let mut event = Event::new(kind, &run.workspace, "run", data);
    (event.cause, event.depth, event.root, event.session) =
        (Some(run.id.clone()), depth + 1, root.clone(), run.session.clone());
    let mut verdict = Verdict::default();
    let runs = runs_for(space, &event, &mut verdict);
    let mut append = Append::new(None, None)?;
    append.push(&mut event, &verdict, runs, Duration::ZERO)?;
    Ok(Some(append))
}
