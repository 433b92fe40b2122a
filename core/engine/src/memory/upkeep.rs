//! A workspace's memory settings, and the native hooks that they and its pipelines declare.

use hookwright_memory::pipeline::trigger_hook;
use hookwright_model::{
    Code, Error, Hook, Result,
    api::memory::{Dreaming, MemorySettings, Pipeline},
    hook::{Declared, Source},
};
use serde_json::{Value, json};

use super::{host::Server, own_workspace};
use crate::{
    Caller, Engine,
    actions::{Attempt, Call},
    documents::{Edit, Kind, Snapshot},
    hooks::Publication,
};

const NAME: &str = "settings";
const EXTRACT: &str = "memory.extractor";
const DREAM: &str = "memory.dreaming";
const PROMOTED: &str = "memory.promoted";

impl Kind for MemorySettings {
    const KIND: &str = "memory";
}

impl Snapshot {
    pub(super) fn memory_settings(&self, workspace: &str) -> MemorySettings {
        self.get::<MemorySettings>(workspace, NAME).map(|doc| doc.body.clone()).unwrap_or_default()
    }
}

/// A newer run replaces a waiting one. Nothing is lost by that, since each run reads all that is new.
fn routine(name: &str, description: &str, types: &[&str], key: &str) -> Result<Hook> {
    let hook = json!({
        "name": name,
        "description": description,
        "mode": "async",
        "when": {"type": types, "agentTypeFilter": "main", "if": "event.session is not none"},
        "then": {"type": "native", "routine": name},
        "concurrency": {"key": key, "policy": "latest"},
        "retry": {"attempts": 8, "backoff": "5s"},
    });
    serde_json::from_value(hook).map_err(Error::internal)
}

/// A promotion means that every session starts with the note.
fn hand_on_promotions() -> Result<Hook> {
    let hook = json!({
        "name": PROMOTED,
        "description": "Starts each session with the promoted notes",
        "when": {"type": ["session.post_create", "session.post_resume"]},
        "then": {"type": "addContext", "memory": {"sources": ["promoted"]}},
    });
    serde_json::from_value(hook).map_err(Error::internal)
}

/// Makes the workspace's native hooks those of these settings and of these pipelines, which are from the API.
pub(super) async fn publish(
    edit: &mut Edit,
    workspace: &str,
    settings: &MemorySettings,
    pipelines: &[&Pipeline],
) -> Result<()> {
    let mut hooks: Vec<Hook> = pipelines.iter().filter_map(|pipeline| trigger_hook(pipeline)).collect();
    if settings.extract {
        let types = ["session.message_persisted", "session.post_stop"];
        hooks.push(routine(EXTRACT, "Turns what is said in a session into notes", &types, "{{ event.session }}")?);
    }
    if settings.dream {
        hooks.push(routine(
            DREAM,
            "Runs the curator when dreaming's gates are open",
            &["session.post_stop"],
            "workspace",
        )?);
        hooks.push(hand_on_promotions()?);
    }
    let native =
        |hook| Declared { hook, workspace: workspace.to_owned(), source: Source::Native, file: None, index: 0 };
    let publication = Publication::plan(&edit.before, workspace, hooks.into_iter().map(native).collect(), |source| {
        source == Source::Native
    });
    if let Some((declared, holder)) = publication.refused.first() {
        let detail = format!("this needs the hook name `{}`, which is taken by {holder}", declared.hook.name);
        return Err(Error::new(Code::AlreadyExists, detail));
    }
    publication.write(edit).await
}

impl Engine {
    pub fn memory_settings(&self, caller: &Caller) -> Result<MemorySettings> {
        caller.reads()?;
        Ok(self.snapshot().memory_settings(own_workspace(caller)?))
    }

    pub async fn set_memory_settings(&self, caller: &Caller, settings: MemorySettings) -> Result<MemorySettings> {
        caller.admin()?;
        let workspace = own_workspace(caller)?;
        if !(0.0..=1.0).contains(&settings.min_score) {
            return Err(Error::invalid("/minScore", "use a number from 0 to 1"));
        }
        if (settings.extract || settings.dream) && (settings.model.is_none() || self.chat().provider().is_none()) {
            self.chat().default_model().map_err(|error| Error::new(Code::Conflict, error.to_string()))?;
        }
        let mut edit = self.edit(caller.name()).await?;
        let before = edit.before.clone();
        edit.put(workspace, NAME, &settings).await?;
        let pipelines: Vec<&Pipeline> = before.list::<Pipeline>(workspace).map(|doc| doc.body).collect();
        publish(&mut edit, workspace, &settings, &pipelines).await?;
        edit.commit().await.map(|_| settings)
    }

    pub async fn dreaming(&self, caller: &Caller) -> Result<Dreaming> {
        self.memory(caller)?.dreaming(&self.memory_settings(caller)?).await
    }

    /// Runs the curator now if the gates allow it.
    pub async fn dream(&self, caller: &Caller) -> Result<Dreaming> {
        caller.admin()?;
        let (engine, caller) = (self.clone(), caller.clone());
        // A caller that goes away must not leave the lock held.
        let dreaming = self.runtime.spawn(async move {
            let host = Server { engine: &engine, caller: &caller, log: &|_| {} };
            engine.memory(&caller)?.dream(&engine.memory_settings(&caller)?, &host).await
        });
        dreaming.await.map_err(Error::internal)?
    }
}

/// Runs the extractor or the dreaming check. A run that waited while its switch went off does nothing.
pub async fn perform_routine(call: &Call<'_>, attempt: &Attempt, routine: &str) -> Result<Value> {
    let (engine, caller) = (call.engine, &call.caller(Some(attempt)));
    let (memory, settings) = (engine.memory(caller)?, engine.memory_settings(caller)?);
    let host = Server { engine, caller, log: &|line| attempt.output.line(line) };
    match (routine, &call.event.session) {
        (EXTRACT, Some(session)) if settings.extract => {
            Ok(json!({"candidates": memory.extract(session, &settings, &host).await?}))
        }
        (EXTRACT, _) => Ok(json!({"candidates": 0})),
        (DREAM, _) => Ok(json!(memory.dream(&settings, &host).await?)),
        _ => Err(Error::not_found("background routine", routine)),
    }
}
