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

use super::{connect::is_this_program, link::PATIENCE};
use crate::config::{file_error, read_optional, variable};

/// The name under which Gemini CLI lists the adapter.
const NAME: &str = "hookwright";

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
        Self::read(agent, Self::path(agent, project)?)
    }

    fn read(agent: Agent, path: PathBuf) -> Result<Self> {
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

    /// The file that switches the adapter off in this project, if one does. The nearest one that has the setting counts.
    pub fn switched_off_by(agent: Agent, project: &Path) -> Option<PathBuf> {
        let local = (agent == Agent::ClaudeCode).then(|| project.join(".claude/settings.local.json"));
        let paths =
            local.into_iter().chain([Some(project), None].into_iter().flat_map(|scope| Self::path(agent, scope)));
        let mut decided = false;
        for file in paths.flat_map(|path| Self::read(agent, path)) {
            let settings = file.root.to_serde_value().unwrap_or_default();
            let gemini = &settings["hooksConfig"];
            let off = settings["disableAllHooks"].as_bool().or(gemini["enabled"].as_bool().map(|on| !on));
            let by_name = gemini["disabled"].as_array().is_some_and(|names| names.iter().any(|name| name == NAME));
            if by_name || (!decided && off == Some(true)) {
                return Some(file.path);
            }
            decided |= off.is_some();
        }
        None
    }

    /// Leaves exactly one adapter, with this command, at each point.
    pub fn register(&self, command: &str) -> Result<()> {
        let wrong = |what: &str| file_error(&self.path, format!("{what}; fix the file and try again"));
        let top = self.root.object_value_or_create().ok_or_else(|| wrong("the settings must be a JSON object"))?;
        if self.agent == Agent::Cursor && top.get("version").is_none() {
            top.insert(0, "version", json!(1));
        }
        if let Some(empty) =
            top.get("hooks").filter(|hooks| hooks.value().and_then(|it| it.as_null_keyword()).is_some())
        {
            empty.set_value(CstInputValue::Object(Vec::new()));
        }
        let hooks = top.object_value_or_create("hooks").ok_or_else(|| wrong("`hooks` must be an object"))?;
        // An agent reads only the last, so an adapter in the first would never run.
        let mut keys = self.agent.points().map(|point| (&hooks, point.name)).chain([(&top, "hooks")]);
        if let Some((_, key)) = keys.find(|(object, key)| is_repeated(object, key)) {
            return Err(wrong(&format!("`{key}` is there twice, and the agent reads only one")));
        }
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

fn is_repeated(object: &CstObject, key: &str) -> bool {
    let names = object.properties().into_iter().filter_map(|property| property.name()?.decoded_value().ok());
    names.filter(|name| name == key).count() > 1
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
            json!({"hooks": [{"name": NAME, "type": "command", "command": command, "timeout": milliseconds}]})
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
    let program = words.first()?;
    let is_named = Path::new(program).file_name()?.to_str()?.starts_with("hookwright");
    let ours = words.get(1)? == "adapter" && (is_named || is_this_program(program));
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
