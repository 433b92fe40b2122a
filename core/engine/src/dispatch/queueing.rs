//! Which runs an event queues, and how each one waits.

use hookwright_model::{
    Event,
    event::{MAX_DEPTH, Outcome, Step, Verdict},
    hook::{Action, Policy},
    id,
    matching::Compiled,
};
use hookwright_store::{NewRun, Replaces};

use crate::space::Space;

/// At the end of a chain of causes there are none, and the verdict names the hooks that were left out.
pub fn runs_for(space: &Space, event: &Event, verdict: &mut Verdict) -> Vec<NewRun> {
    let matches = space.hooks.async_matches(event, space.root(event)).into_iter();
    if event.depth < MAX_DEPTH {
        return matches.map(|found| new_run(&found.hook, event, found.paths, found.error)).collect();
    }
    verdict.chain.extend(matches.map(|found| Step {
        error: Some(format!("the chain of causes has reached depth {MAX_DEPTH}; hooks may be triggering each other")),
        ..Step::new(found.hook.name(), found.hook.is_global(), Outcome::Skipped)
    }));
    Vec::new()
}

pub fn new_run(compiled: &Compiled, event: &Event, paths: Option<Vec<String>>, error: Option<String>) -> NewRun {
    let hook = &compiled.declared.hook;
    let concurrency = hook.concurrency.clone().unwrap_or_default();
    let key = compiled.concurrency_key(event, paths.as_deref());
    let error = error.or_else(|| key.as_ref().err().map(|cause| format!("the concurrency key failed: {cause}")));
    let key = key.ok().flatten();
    let replaces = match concurrency.policy {
        Policy::Queue => hook.debounce.map(|_| Replaces::Unstarted),
        Policy::Latest => Some(Replaces::Waiting),
        Policy::Restart => Some(Replaces::WaitingAndRunning),
    };
    let keeps_trying = matches!(hook.then, Action::CallHttp(_) | Action::SendToGateway(_));
    NewRun {
        id: id::new("run"),
        hook: hook.name.clone(),
        hook_workspace: compiled.declared.workspace.clone(),
        revision: compiled.revision,
        inline: None,
        event: event.id.clone(),
        event_type: event.kind.clone(),
        workspace: event.workspace.clone(),
        session: event.session.clone(),
        sender: event.sender.clone(),
        matched_paths: paths,
        limit: concurrency.limit.unwrap_or(1),
        replaces: replaces.map(|replaces| (replaces, key.clone().unwrap_or_else(|| subject(event)))),
        concurrency_key: key,
        // A person who runs a hook by hand is not a burst of events.
        delay: hook.debounce.filter(|_| event.source != "manual").unwrap_or_default().0,
        max_attempts: hook.retry.as_ref().and_then(|retry| retry.attempts).or((!keeps_trying).then_some(1)),
        error,
        nested: false,
        past_limit: event.source == "run",
    }
}

/// What an event is about. Without a key, only runs about the same thing replace each other.
fn subject(event: &Event) -> String {
    let fields = ["repository", "branch", "tag", "number", "path"].map(|field| event.data.get(field));
    serde_json::json!([event.workspace, event.root, fields]).to_string()
}
