//! A block's manifest, `actionblock.yaml`. Codebolt's blocks carry many keys of their own, so unknown ones are kept.

mod fields;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use fields::Fields;
use serde_json::{Map, Value};

use crate::{
    Code, Error, Event, Result,
    api::check_name,
    text::clip,
    yaml::{self, Documents},
};

/// The names of a manifest. Where a folder has both, the first counts.
pub const FILE_NAMES: [&str; 2] = ["actionblock.yaml", "actionblock.yml"];

pub struct Manifest {
    pub name: String,
    pub description: String,
    pub version: String,
    /// Relative to the block's folder.
    pub entry_point: String,
    pub keep_alive: bool,
    pub written: Value,
    pub inputs: Fields,
    pub outputs: Fields,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |faults| Error::fields(Code::ValidationFailed, faults);
        let documents = Documents::read(text).map_err(|fault| invalid(vec![fault]))?;
        Self::new(documents.values.first().cloned().unwrap_or_default()).map_err(|mut error| {
            error.errors.iter_mut().for_each(|fault| fault.line = documents.line(0, &fault.pointer));
            invalid(error.errors)
        })
    }

    pub fn new(written: Value) -> Result<Self> {
        if !written.is_object() {
            return Err(Error::invalid("", "a manifest is a mapping with at least `name`"));
        }
        let text = |key: &str, default: &str| match &written[key] {
            Value::Null => Ok(default.to_owned()),
            Value::String(text) => Ok(text.clone()),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(Error::invalid(format!("/{key}"), "this must be text")),
        };
        let name = text("name", "")?;
        check_name("/name", &name)?;
        let entry_point = text("entryPoint", "dist/index.js")?.trim_start_matches("./").to_owned();
        check_path("/entryPoint", &entry_point)?;
        let keep_alive = written.get("keepAlive").map_or(Some(false), Value::as_bool);
        let keep_alive = keep_alive.ok_or_else(|| Error::invalid("/keepAlive", "use true or false"))?;
        let (inputs, outputs) = (Fields::read(&written, "inputs")?, Fields::read(&written, "outputs")?);
        let (description, version) = (text("description", "")?, text("version", "1.0.0")?);
        let manifest = Self { name, description, version, entry_point, keep_alive, written, inputs, outputs };
        if keep_alive && !manifest.is_javascript() {
            return Err(Error::invalid("/keepAlive", "only a JavaScript block can be kept alive"));
        }
        Ok(manifest)
    }

    pub fn is_javascript(&self) -> bool {
        is_javascript(&self.entry_point)
    }

    /// Checks the files of a block that is uploaded.
    pub fn check_files(&self, files: &BTreeMap<String, String>) -> Result<()> {
        for path in files.keys() {
            let pointer = yaml::pointer("/files", path);
            check_path(&pointer, path)?;
            if let Some((at, _)) = path.match_indices('/').find(|(at, _)| files.contains_key(&path[..*at])) {
                return Err(Error::invalid(pointer, format!("`{}` cannot be both a file and a folder", &path[..at])));
            }
        }
        if !files.contains_key(&self.entry_point) {
            let entry = &self.entry_point;
            return Err(Error::invalid("/files", format!("add the entry point `{entry}`, or change `entryPoint`")));
        }
        Ok(())
    }

    /// The checked params of a call. An input that is not given takes the event's field of its name, or its default.
    pub fn params(&self, mut given: Map<String, Value>, event: &Event) -> Result<Value> {
        self.inputs.check_spelling(&given)?;
        for (name, schema) in self.inputs.properties() {
            if given.get(name).is_none_or(Value::is_null) {
                match event_field(event, name).or_else(|| schema.get("default").cloned()) {
                    Some(value) => given.insert(name.clone(), value),
                    None => given.shift_remove(name),
                };
            }
        }
        let params = Value::Object(given);
        self.inputs.check("/params", &params)?;
        Ok(params)
    }

    /// Checks what a block gave back. `{success: false}` is how Codebolt's blocks report a failure.
    pub fn check_result(&self, result: &Value) -> Result<(), String> {
        if result["success"] == false {
            let reason = ["error", "message"].iter().find_map(|key| result[key].as_str());
            return Err(format!("reported a failure: {}", clip(reason.unwrap_or("it gave no reason"), 2000)));
        }
        if self.outputs.properties().is_empty() {
            return Ok(());
        }
        let nothing = Value::Object(Map::new());
        let result = if result.is_null() { &nothing } else { result };
        let fault = |error| format!("gave a result that does not fit its manifest: {error}");
        self.outputs.check("/result", result).map_err(fault)
    }
}

/// Node runs TypeScript too, by leaving out its types.
pub fn is_javascript(path: &str) -> bool {
    [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"].iter().any(|ending| path.to_lowercase().ends_with(ending))
}

/// `filePath` also finds `file_path`, since event data is snake_case.
fn event_field(event: &Event, name: &str) -> Option<Value> {
    let snake: String = name
        .chars()
        .flat_map(|letter| letter.is_ascii_uppercase().then_some('_').into_iter().chain([letter.to_ascii_lowercase()]))
        .collect();
    let in_data = [name, &snake].into_iter().find_map(|name| event.data.get(name).filter(|value| !value.is_null()));
    in_data.cloned().or_else(|| match name {
        "memoryId" | "threadId" | "sessionId" | "session" => event.session.clone().map(Value::from),
        "workspace" => Some(event.workspace.as_str().into()),
        _ => None,
    })
}

fn check_path(pointer: &str, path: &str) -> Result<()> {
    let plain = |part: &str| !matches!(part, "" | "." | "..") && part.len() <= 255;
    if path.len() <= 1000 && path.split('/').all(plain) && !path.contains(|c: char| c == '\\' || c.is_control()) {
        return Ok(());
    }
    let fix = "use a path inside the block's folder, such as `lib/util.js`, with no `..`, `\\` or leading `/`";
    Err(Error::invalid(pointer, fix))
}
