//! An event while hooks are matched against it. What is costly to work out is worked out once.

use std::{borrow::Cow, sync::OnceLock};

use serde_json::Value;

use crate::{Event, patch::normalise_path, shell::Line};

pub struct Subject<'a> {
    pub event: &'a Event,
    pub root: Option<&'a str>,
    paths: OnceLock<Vec<String>>,
    line: OnceLock<Option<Result<Line, String>>>,
}

impl<'a> Subject<'a> {
    pub fn new(event: &'a Event, root: Option<&'a str>) -> Self {
        Self { event, root, paths: OnceLock::new(), line: OnceLock::new() }
    }

    pub(super) fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| paths_of(self.event).map(|path| normalise_path(path, self.root)).collect())
    }

    /// Whether this is a push or a commit that does not list its paths.
    pub(super) fn paths_unknown(&self) -> bool {
        self.event.kind.starts_with("git.") && self.event.data["paths"].is_null()
    }

    /// The parsed command line, if the call has one.
    pub(super) fn line(&self) -> Option<&Result<Line, String>> {
        self.line.get_or_init(|| Some(self.command()?.and_then(|text| Line::parse(&text)))).as_ref()
    }

    /// A tool that we do not know may well be a shell, so its `command` counts. That of an editor does not.
    pub(super) fn command(&self) -> Option<Result<Cow<'a, str>, String>> {
        let kind = self.event.text("tool_kind").unwrap_or("other");
        if !matches!(kind, "shell" | "mcp" | "other") {
            return None;
        }
        let input = self.event.data.get("tool_input")?;
        let unreadable = || "the command is neither text nor a list of words".to_owned();
        let named = input.get("command").or(input.get("cmd"));
        match named.or(Some(input).filter(|input| kind == "shell" && !input.is_object()))? {
            Value::String(text) => Some(Ok(text.into())),
            Value::Array(words) if words.iter().all(Value::is_string) => {
                Some(shlex::try_join(words.iter().filter_map(Value::as_str)).map(Cow::Owned).map_err(|_| unreadable()))
            }
            Value::Null => None,
            _ => (kind == "shell").then(|| Err(unreadable())),
        }
    }
}

/// The paths of an event, as its sender wrote them.
pub fn paths_of(event: &Event) -> impl Iterator<Item = &str> {
    let listed = event.data.get("paths").and_then(Value::as_array).into_iter().flatten();
    listed.filter_map(Value::as_str).chain(event.text("path"))
}
