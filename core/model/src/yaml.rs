//! Reads the JSON or YAML that people write, within bounds, and finds the line of a value.

use std::{borrow::Cow, collections::HashMap};

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser};

use crate::{FieldError, text::clip};

const MOST_NODES: usize = 200_000;
const MOST_TEXT_BYTES: usize = 8 << 20;

/// A file's documents, and where their values stand.
pub struct Documents {
    pub values: Vec<Value>,
    /// By JSON pointer, whose first part is the document's number.
    lines: HashMap<String, u32>,
}

impl Documents {
    pub fn read(text: &str) -> Result<Self, FieldError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = &without_json_comments(text);
        let values = match serde_json::from_str(text) {
            Ok(value) => vec![value],
            Err(_) => read_yaml(text)?,
        };
        Ok(Self { values, lines: outline(text)? })
    }

    /// The line of a value, or else of the nearest value that holds it.
    pub fn line(&self, document: usize, pointer: &str) -> Option<u32> {
        let pointer = format!("/{document}{pointer}");
        let mut holders = std::iter::successors(Some(pointer.as_str()), |pointer| Some(pointer.rsplit_once('/')?.0));
        holders.find_map(|pointer| self.lines.get(pointer).copied())
    }
}

/// The pointer to a member of the value at `parent`.
pub fn pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", clip(key, 100).replace('~', "~0").replace('/', "~1"))
}

/// JSON as editors allow it: whole lines of `//` comments are blanked. No JSON string can span a line.
fn without_json_comments(text: &str) -> Cow<'_, str> {
    let is_comment = |line: &str| line.trim_start().starts_with("//");
    if !text.trim_start().starts_with(['{', '[', '/']) || !text.lines().any(is_comment) {
        return text.into();
    }
    text.lines().map(|line| if is_comment(line) { "" } else { line }).collect::<Vec<_>>().join("\n").into()
}

fn read_yaml(text: &str) -> Result<Vec<Value>, FieldError> {
    let mut options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        skip_null_documents: false,
        with_snippet: false,
    };
    // These count what aliases expand to, so a small file cannot become a huge value.
    options.alias_limits.max_total_replayed_events = MOST_NODES;
    options.budget = serde_saphyr::budget! {
        max_nodes: MOST_NODES,
        max_total_scalar_bytes: MOST_TEXT_BYTES,
        max_documents: 10_000,
        enforce_alias_anchor_ratio: false,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let line = error.location().map(|location| location.line() as u32).filter(|line| *line > 0);
        let cause = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let unquoted =
            line.and_then(|line| text.lines().nth(line as usize - 1)).is_some_and(|line| line.contains("{{"));
        let hint = if unquoted { "; put quotes around a value that starts with `{{`" } else { "" };
        FieldError {
            line,
            ..FieldError::new("", format!("this is not valid YAML or JSON: {}{hint}", clip(&cause, 300)))
        }
    })
}

/// A list or a mapping that is being walked.
struct Holder {
    pointer: String,
    is_list: bool,
    /// How many nodes it has had. In a mapping, keys and values take turns.
    nodes: usize,
    key: String,
}

/// Finds each value's line, and refuses a repeated key, of which a JSON parser would silently keep the last.
fn outline(text: &str) -> Result<HashMap<String, u32>, FieldError> {
    let mut lines = HashMap::new();
    let mut open = vec![Holder { pointer: String::new(), is_list: true, nodes: 0, key: String::new() }];
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let (scalar, opens_list) = match &event {
            Event::Scalar { value, .. } => (Some(value), None),
            Event::Alias { .. } => (None, None),
            Event::SequenceStart { .. } => (None, Some(true)),
            Event::MappingStart { .. } => (None, Some(false)),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                open.pop();
                continue;
            }
            _ => continue,
        };
        let Some(holder) = open.last_mut() else { break };
        let line = span.start.line() as u32;
        if holder.is_list || holder.nodes % 2 == 0 {
            let name =
                scalar.filter(|_| !holder.is_list).map_or_else(|| holder.nodes.to_string(), |key| key.to_string());
            holder.key = pointer(&holder.pointer, &name);
            // Long names are cut short in pointers, so they may only look alike.
            let exact = holder.key.len() < 100;
            if exact && lines.insert(holder.key.clone(), line).is_some() && name != "<<" {
                let message = format!("`{name}` is given twice; keep one");
                return Err(FieldError { line: Some(line), ..FieldError::new("", message) });
            }
        }
        holder.nodes += 1;
        if let Some(is_list) = opens_list {
            let pointer = clip(&holder.key, 100).to_owned();
            open.push(Holder { pointer, is_list, nodes: 0, key: String::new() });
        }
    }
    Ok(lines)
}
