//! What one file declares.

use std::path::Path;

use hookwright_agent::{api::AgentDefinition, definition};
use hookwright_memory::pipeline;
use hookwright_model::{
    Error, FieldError, Hook, Result,
    api::memory::Pipeline,
    block::Manifest,
    declarations,
    hook::{self, Source},
};
use serde::{Deserialize, Serialize};

use super::hash_of;
use crate::hooks::check_script;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Of what it declares, so that a new comment or line ending needs no trust.
    pub hash: String,
    /// What a person reviews.
    pub text: String,
    pub hooks: Vec<(Source, Hook)>,
    pub names: Vec<String>,
}

impl Reading {
    /// [`Self::of`], with any error as the faults of a file.
    pub fn or_faults(path: &str, text: &str) -> Result<Option<Self>, Vec<FieldError>> {
        let faults =
            |error: Error| if error.errors.is_empty() { vec![FieldError::new("", error.detail)] } else { error.errors };
        Self::of(path, text).map_err(faults)
    }

    /// Nothing if the file declares nothing. `path` is relative to a workspace's folder or the config folder.
    pub fn of(path: &str, text: &str) -> Result<Option<Self>> {
        if is_manifest(path) {
            let Manifest { name, written, .. } = Manifest::parse(text)?;
            return Ok(Some(Self { hash: hash_of(&written), text: tidy(text), hooks: Vec::new(), names: vec![name] }));
        }
        if let Some(pipeline) = pipeline_in(path, text).transpose()? {
            let hooks = pipeline::trigger_hook(&pipeline).map(|hook| (Source::File, hook)).into_iter().collect();
            return Ok(Some(Self { hash: hash_of(&pipeline), text: tidy(text), hooks, names: vec![pipeline.name] }));
        }
        if let Some(agent) = agent_in(path, text).transpose()? {
            return Ok(Some(Self {
                hash: hash_of(&agent),
                text: tidy(text),
                hooks: Vec::new(),
                names: vec![agent.name],
            }));
        }
        let hooks = declarations::read(path, text)?;
        hooks.iter().enumerate().try_for_each(|(position, (_, hook))| check_script(hook, text, position))?;
        // Other systems' files hold much else, such as keys, which must not be stored or shown.
        let text = if inside(path).starts_with("hooks/") {
            tidy(text)
        } else {
            hooks.iter().map(|(_, hook)| hook::to_yaml(hook)).collect::<Vec<_>>().join("---\n")
        };
        let names = hooks.iter().map(|(_, hook)| hook.name.clone()).collect();
        Ok((!hooks.is_empty()).then(|| Self { hash: hash_of(&hooks), text, hooks, names }))
    }
}

fn tidy(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

pub fn is_manifest(path: &str) -> bool {
    inside(path).starts_with("actionblocks/")
}

/// Nothing if this is not a pipeline's path.
pub fn pipeline_in(path: &str, text: &str) -> Option<Result<Pipeline>> {
    let stem = Path::new(path).file_stem().and_then(|stem| stem.to_str());
    inside(path).starts_with("pipelines/").then(|| pipeline::parse(text, stem))
}

/// Nothing if this is not the path of an agent's definition.
pub fn agent_in(path: &str, text: &str) -> Option<Result<AgentDefinition>> {
    let is_agent = inside(path).strip_prefix("agents/").is_some_and(|name| !name.contains('/'));
    is_agent.then(|| parse_agent(Path::new(path), text))
}

pub fn parse_agent(path: &Path, text: &str) -> Result<AgentDefinition> {
    definition::parse(text, &path.file_stem().unwrap_or_default().to_string_lossy(), &crate::agent_loop::CHECKS)
}

/// A path in lower case, from the folder that holds declarations.
pub fn inside(path: &str) -> String {
    let path = path.to_lowercase();
    // Only Codebolt's global blocks, which are outside the config folder, have an absolute path.
    let path = path.rfind("/.codebolt/").filter(|_| path.starts_with('/')).map_or(&*path, |at| &path[at + 1..]);
    path.split_once('/').filter(|(top, _)| top.starts_with('.')).map_or(path, |(_, rest)| rest).to_owned()
}

/// Whether a file at this path, as [`inside`] gives it, may declare something.
pub fn may_declare(path: &str) -> bool {
    let has = |name: &str, endings: &[&str]| name.rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending));
    match path.split('/').collect::<Vec<_>>().as_slice() {
        ["hooks", .., name] => has(name, &["hook", "json", "yaml", "yml"]),
        ["agents" | "pipelines", name] => has(name, &["json", "yaml", "yml"]),
        ["config.toml"]
        | ["agents", _, "agent.md"]
        | ["skills", .., "skill.md"]
        | ["extensions", _, "extension.toml" | "extension.json"]
        | ["actionblocks", _, "actionblock.yaml" | "actionblock.yml"] => true,
        _ => false,
    }
}

/// Whether such files can be in or below this folder.
pub fn may_hold(folder: &str) -> bool {
    match folder.split('/').collect::<Vec<_>>().as_slice() {
        [.., "node_modules"] => false,
        ["hooks" | "skills", below @ ..] => below.len() <= 3,
        ["agents" | "extensions" | "actionblocks", below @ ..] => below.len() <= 1,
        ["pipelines"] => true,
        _ => false,
    }
}
