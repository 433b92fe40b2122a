//! The one path from text or JSON to a valid hook.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    Hook, check, codebolt,
    normalise::{normalise, was_stored},
    schema,
};
use crate::{Code, Error, FieldError, Result, text::clip, yaml::Documents};

const MOST_FAULTS: usize = 20;

/// Reads one hook, a list of them, or several YAML documents. `default_name` is the stem of the file, if it is one.
pub fn parse(text: &str, default_name: Option<&str>) -> Result<Vec<Hook>> {
    // Codebolt's names are free text, and ours stand in URLs.
    read_all(text, |name| default_name.map(|stem| slug(name.unwrap_or(stem))), |_| {})
}

/// Reads the body of a request: one hook, whose name is taken as it is written.
/// Also gives the `workspace` that it names. That of a stored hook only says where it was read from.
pub fn parse_one(text: &str, default_name: Option<&str>) -> Result<(Hook, Option<String>)> {
    let (mut workspace, mut source) = (None, None);
    let take_place = |hook: &mut Value| {
        let Some(keys) = hook.as_object_mut().filter(|keys| !was_stored(keys)) else { return };
        for (key, value) in [("workspace", &mut workspace), ("source", &mut source)] {
            *value = keys.get(key).and_then(Value::as_str).map(str::to_owned);
            if value.is_some() {
                keys.remove(key);
            }
        }
    };
    let hooks = read_all(text, |name| name.or(default_name).map(str::to_owned), take_place)?;
    // `config` is AGH's name for the source that calls can change.
    if let Some(source) = source.filter(|source| !matches!(source.as_str(), "api" | "config")) {
        let detail = format!("a call cannot store a hook of the source `{}`; leave `source` out", clip(&source, 100));
        return Err(Error::new(Code::HookSourceImmutable, detail));
    }
    let refusal = |hooks: Vec<_>| invalid(vec![FieldError::new("", format!("send one hook, not {}", hooks.len()))]);
    <[Hook; 1]>::try_from(hooks).map(|[hook]| (hook, workspace)).map_err(refusal)
}

/// `rename` gives a hook's name from the one that it has. `take` may take out keys that are not the hook's own.
fn read_all(
    text: &str,
    rename: impl Fn(Option<&str>) -> Option<String>,
    mut take: impl FnMut(&mut Value),
) -> Result<Vec<Hook>> {
    if text.trim_start_matches('\u{feff}').trim().is_empty() {
        return Err(invalid(vec![FieldError::new("", "this is empty; a hook needs `when` and `then`")]));
    }
    let mut documents = Documents::read(text).map_err(|fault| invalid(vec![fault]))?;
    let (mut hooks, mut faults, mut names) = (Vec::new(), Vec::new(), HashSet::new());
    for (document, base, mut value) in take_entries(&mut documents) {
        if value.is_object()
            && matches!(value["name"], Value::Null | Value::String(_))
            && let Some(name) = rename(value["name"].as_str())
        {
            value["name"] = name.into();
        }
        take(&mut value);
        let found = match read(value) {
            Ok(hook) if names.insert(hook.name.clone()) => {
                hooks.push(hook);
                continue;
            }
            Ok(hook) => {
                vec![FieldError::new("/name", format!("`{}` is taken; give each hook its own name", hook.name))]
            }
            Err(found) => found,
        };
        faults.extend(found.into_iter().map(|fault| {
            let pointer = format!("{base}{}", fault.pointer);
            FieldError { line: documents.line(document, &pointer), pointer, ..fault }
        }));
        if faults.len() >= MOST_FAULTS {
            break;
        }
    }
    if faults.is_empty() { Ok(hooks) } else { Err(invalid(faults)) }
}

/// Finds the lines of faults that show only after a file has been parsed.
pub struct Lines {
    documents: Documents,
    entries: Vec<(usize, String, Value)>,
}

impl Lines {
    /// Nothing for a file that is not JSON or YAML.
    pub fn new(text: &str) -> Option<Self> {
        let mut documents = Documents::read(text).ok()?;
        Some(Self { entries: take_entries(&mut documents), documents })
    }

    /// `position` counts the hooks of the file from 0.
    pub fn of(&self, position: usize, pointer: &str) -> Option<u32> {
        let (document, base, _) = self.entries.get(position).filter(|(_, _, hook)| hook.get("when").is_some())?;
        self.documents.line(*document, &format!("{base}{pointer}"))
    }
}

/// Each hook of a file, with its document's number and its pointer in that document.
fn take_entries(documents: &mut Documents) -> Vec<(usize, String, Value)> {
    let mut entries = Vec::new();
    for (document, value) in std::mem::take(&mut documents.values).into_iter().enumerate() {
        match value {
            Value::Null => {}
            Value::Array(list) => {
                entries.extend(list.into_iter().enumerate().map(|(at, value)| (document, format!("/{at}"), value)));
            }
            value => entries.push((document, String::new(), value)),
        }
    }

    entries
}

/// Normalises and validates one hook.
pub fn from_value(value: Value) -> Result<Hook> {
    read(value).map_err(invalid)
}

pub fn to_yaml(hook: &Hook) -> String {
    // JSON is YAML too, and can spell everything.
    serde_saphyr::to_string(hook).unwrap_or_else(|_| format!("{:#}\n", serde_json::json!(hook)))
}

/// Free text as a name, with a dash for each stretch of characters that a name cannot have.
pub fn slug(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let fits = |c: char| is_plain(c) || !(c.is_ascii() || c.is_whitespace() || c.is_control());
    let words = text.split(|c| !fits(c)).filter(|word| !word.is_empty());
    clip(words.collect::<Vec<_>>().join("-").trim_start_matches(['-', '_', '.']), 100).to_owned()
}

fn read(mut value: Value) -> Result<Hook, Vec<FieldError>> {
    codebolt::translate(&mut value).map_err(|fault| vec![fault])?;
    normalise(&mut value);
    schema::validate(&value)?;
    let hook = crate::error::read(&value).map_err(|fault| vec![fault])?;
    let faults = check::faults(&hook);
    if faults.is_empty() { Ok(hook) } else { Err(faults) }
}

fn invalid(mut faults: Vec<FieldError>) -> Error {
    faults.truncate(MOST_FAULTS);
    Error::fields(Code::HookValidationFailed, faults)
}
