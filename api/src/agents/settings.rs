//! An agent's settings file. Edits keep its comments, order, indentation and line endings.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use hookwright_model::{
    Error, Result,
    agents::{Agent, Moment, Point},
};
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode},
    json,
};

use super::link::PATIENCE;
use crate::config::{file_error, read_optional, variable};

pub struct Settings {
    pub path: PathBuf,
    agent: Agent,
    original: String,
    root: CstRootNode,
}

impl Settings {
    /// The file in a project's folder, or else the one for this user.
    pub fn path(agent: Agent, project: Option<&Path>) -> Result<PathBuf> {
        let (folder, file, moved_by) = match agent {
            Agent::ClaudeCode => (".claude", "settings.json", Some("CLAUDE_CONFIG_DIR")),
            Agent::Codex => (".codex", "hooks.json", Some("CODEX_HOME")),
            Agent::Gemini => (".gemini", "settings.json", Some("GEMINI_CLI_HOME")),
            Agent::Cursor => (".cursor", "hooks.json", None),
        };
        let moved = moved_by.and_then(variable).map(PathBuf::from);
        let folder = match (project, moved) {
            (Some(project), _) => project.join(folder),
            (None, Some(home)) if agent == Agent::Gemini => home.join(folder),
            (None, Some(moved)) => moved,
            (None, None) => etcetera::home_dir().map_err(Error::internal)?.join(folder),
        };
        Ok(folder.join(file))
    }

    /// A file that does not exist yet is empty.
    pub fn open(agent: Agent, project: Option<&Path>) -> Result<Self> {
        let path = Self::path(agent, project)?;
        let original = read_optional(&path)?.unwrap_or_default();
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            ..Default::default()
        };
        let root = CstRootNode::parse(original.trim_start_matches('\u{feff}'), &options)
            .map_err(|error| file_error(&path, format!("{error}; fix the file and try again")))?;
        Ok(Self { path, agent, original, root })
    }

    /// The adapter's command line at this point, as words.
    pub fn adapter_at(&self, point: Point) -> Option<Vec<String>> {
        let entries = self.hooks()?.array_value(point.name)?.elements();
        entries.iter().flat_map(handlers).find_map(|handler| adapter_words(&handler))
    }

    /// Whether the file switches all of the agent's hooks off.
    pub fn disables_hooks(&self) -> bool {
        let settings = self.root.to_serde_value().unwrap_or_default();
        settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
    }

    /// Leaves exactly one adapter, with this command, at each point.
    pub fn register(&self, command: &str) -> Result<()> {
        let wrong = |what: &str| file_error(&self.path, format!("{what}; fix the file and try again"));
        let top = self.root.object_value_or_create().ok_or_else(|| wrong("the settings must be a JSON object"))?;
        if self.agent == Agent::Cursor && top.get("version").is_none() {
            top.insert(0, "version", json!(1));
        }
        let hooks = top.object_value_or_create("hooks").ok_or_else(|| wrong("`hooks` must be an object"))?;
        for point in self.agent.points() {
            let list = hooks.array_value_or_create(point.name);
            let list = list.ok_or_else(|| wrong(&format!("`hooks.{}` must be a list", point.name)))?;
            // Codex remembers a trusted hook by its position, so the adapter keeps its place.
            let place = list.elements().iter().position(|entry| handlers(entry).iter().any(is_adapter));
            let fresh = list.insert(place.unwrap_or(list.elements().len()), entry(point, command));
            remove_adapters(&list, Some(&fresh));
        }
        Ok(())
    }

    /// Removes every adapter, and the lists that this leaves empty.
    pub fn unregister(&self) {
        let Some(hooks) = self.hooks() else { return };
        let mut removed = false;
        for property in hooks.properties() {
            let Some(list) = property.array_value() else { continue };
            if remove_adapters(&list, None) {
                removed = true;
                if list.elements().is_empty() {
                    property.remove();
                }
            }
        }
        // Cursor requires the key.
        if removed
            && hooks.properties().is_empty()
            && self.agent != Agent::Cursor
            && let Some(property) = self.root.object_value().and_then(|top| top.get("hooks"))
        {
            property.remove();
        }
    }

    /// Replaces the file in one step, if its meaning has changed. Says whether it had.
    pub fn save(&self) -> Result<bool> {
        let plain = self.original.trim_start_matches('\u{feff}');
        let before = CstRootNode::parse(plain, &ParseOptions::default()).ok().and_then(|root| root.to_serde_value());
        if before == self.root.to_serde_value() {
            return Ok(false);
        }
        let mark = &self.original[..self.original.len() - plain.len()];
        replace(&self.path, &format!("{mark}{}", self.root)).map_err(|error| file_error(&self.path, error))?;
        Ok(true)
    }

    fn hooks(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value("hooks")
    }
}

/// Writes through a link, as dotfile managers make them, and keeps the file's mode.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let Ok(real) = path.canonicalize() else {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        return fs::write(path, text);
    };
    let mut file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(real.metadata()?.permissions())?;
    file.as_file().sync_data()?;
    file.persist(real)?;
    Ok(())
}

fn entry(point: Point, command: &str) -> CstInputValue {
    let seconds = match (point.agent, point.moment) {
        // The most that each accepts.
        (Agent::Codex, Moment::SessionEnd) => 3,
        (_, Moment::SessionEnd) => 60,
        _ => PATIENCE.as_secs() + 15,
    };
    let milliseconds = seconds * 1000;
    match point.agent {
        Agent::Cursor => json!({"command": command, "timeout": seconds}),
        Agent::Gemini => {
            json!({"hooks": [{"name": "hookwright", "type": "command", "command": command, "timeout": milliseconds}]})
        }
        Agent::ClaudeCode | Agent::Codex => {
            json!({"hooks": [{"type": "command", "command": command, "timeout": seconds}]})
        }
    }
}

/// An entry is a group of handlers, except in Cursor, where it is the handler.
fn handlers(entry: &CstNode) -> Vec<CstNode> {
    entry
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .map_or_else(|| vec![entry.clone()], |list| list.elements())
}

fn adapter_words(handler: &CstNode) -> Option<Vec<String>> {
    let words = shlex::split(handler.to_serde_value()?["command"].as_str()?)?;
    let ours = Path::new(words.first()?).file_name()?.to_str()?.starts_with("hookwright") && words.get(1)? == "adapter";
    ours.then_some(words)
}

fn is_adapter(handler: &CstNode) -> bool {
    adapter_words(handler).is_some()
}

/// Says whether there were any. Other handlers in the same group stay.
fn remove_adapters(list: &CstArray, keep: Option<&CstNode>) -> bool {
    let mut removed = false;
    for entry in list.elements() {
        let (ours, others): (Vec<_>, Vec<_>) = handlers(&entry).into_iter().partition(is_adapter);
        if ours.is_empty() || keep.is_some_and(|keep| keep.child_index() == entry.child_index()) {
            continue;
        }
        removed = true;
        if others.is_empty() { entry.remove() } else { ours.into_iter().for_each(CstNode::remove) }
    }
    removed
}
