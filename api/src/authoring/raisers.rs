//! What is connected, so that `check` can warn of a hook that nothing will ever raise.

use std::path::Path;

use hookwright_model::{
    FieldError, Hook,
    agents::Agent,
    catalog::{self, Raiser},
};

use crate::cli::{client::Client, print::items};

pub struct Raisers {
    connected: Vec<Raiser>,
    /// Nothing where no server could say.
    endpoints: Option<Vec<String>>,
}

impl Raisers {
    pub fn find(folder: &Path, client: Option<&Client>) -> Self {
        let names = |path| {
            let page = client?.list_all(path).ok()?;
            Some(
                items(&page["items"])
                    .iter()
                    .filter_map(|item| item["name"].as_str().map(String::from))
                    .collect::<Vec<_>>(),
            )
        };
        let endpoints = names("/v1/endpoints");
        let has_agents =
            names("/v1/agents").is_some_and(|agents| !agents.is_empty()) || folder.join(".hookwright/agents").is_dir();
        let is_connected = |agent| crate::agents::is_connected(agent, folder);
        let raisers = [
            (Raiser::FileWatcher, true),
            (Raiser::Cron, true),
            (Raiser::Run, true),
            (Raiser::LocalGit, folder.ancestors().any(|above| above.join(".git").exists())),
            (Raiser::Endpoint, endpoints.as_ref().is_none_or(|names| !names.is_empty())),
            (Raiser::AgentLoop, has_agents),
            (Raiser::ClaudeCode, is_connected(Agent::ClaudeCode)),
            (Raiser::Codex, is_connected(Agent::Codex)),
            (Raiser::Gemini, is_connected(Agent::Gemini)),
            (Raiser::Cursor, is_connected(Agent::Cursor)),
        ];
        Self { connected: raisers.into_iter().filter(|(_, is)| *is).map(|(raiser, _)| raiser).collect(), endpoints }
    }

    pub fn warning(&self, hook: &Hook) -> Option<FieldError> {
        let types: Vec<_> = hook.types().into_iter().map(|(_, entry)| entry).collect();
        let raisers: Vec<Raiser> = types.iter().flat_map(|entry| entry.raised_by.clone()).collect();
        // Whoever listens to a custom event means to send it.
        if !hook.enabled || types.iter().any(|entry| entry.kind == catalog::CUSTOM) {
            return None;
        }
        if raisers.iter().any(|raiser| self.connected.contains(raiser)) {
            let (wanted, known) = (hook.when.endpoints.as_ref()?, self.endpoints.as_ref()?);
            let missing = wanted.iter().find(|name| !name.contains(['*', '?', '[', '{']) && !known.contains(name))?;
            let message = format!("there is no endpoint `{missing}`; add it with `hookwright endpoints create`");
            return Some(FieldError::new("/when/endpoints", message));
        }
        let fix = match raisers.iter().find(|raiser| **raiser != Raiser::Api) {
            Some(Raiser::Endpoint) => "add an endpoint with `hookwright endpoints create`".to_owned(),
            Some(Raiser::LocalGit) => "it needs the workspace to be a git repository".to_owned(),
            Some(Raiser::AgentLoop) => "only Hookwright's own agents raise it".to_owned(),
            Some(agent) => format!("connect an agent that does, such as with `hookwright connect {agent}`"),
            None => "it comes only from `POST /v1/events`".to_owned(),
        };
        let kinds = hook.when.kind.as_slice().join("`, `");
        Some(FieldError::new("/when/type", format!("nothing connected raises `{kinds}`; {fix}")))
    }
}
