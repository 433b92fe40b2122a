//! The `matcher` table of a declaration, in the spelling of AGH's code and in that of its documentation.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::Value;

use crate::{Event, FieldError, catalog::EventType, text};

#[derive(Debug)]
pub struct Matcher(Vec<Rule>);

#[derive(Debug)]
struct Rule {
    key: String,
    expected: String,
    /// Absent when `expected` is compared literally.
    glob: Option<Regex>,
}

impl Matcher {
    /// Pointers in errors are relative to the matcher.
    pub fn new(types: &[&EventType], table: &BTreeMap<String, Value>) -> Result<Self, Vec<FieldError>> {
        let known: Vec<&str> = types.iter().flat_map(|entry| &entry.matcher_keys).map(String::as_str).collect();
        let mut entries = Vec::new();
        for (key, value) in table {
            match value.as_object().filter(|_| key == "autonomy") {
                Some(nested) => entries.extend(nested.iter().map(|(key, value)| ("/autonomy", key, value))),
                None => entries.push(("", key, value)),
            }
        }
        let (mut rules, mut errors) = (Vec::new(), Vec::new());
        for (parent, key, value) in entries {
            match Rule::new(key, value, &known) {
                Ok(rule) => rules.extend(rule),
                Err(message) => errors.push(FieldError::new(format!("{parent}/{key}"), message)),
            }
        }
        if errors.is_empty() { Ok(Self(rules)) } else { Err(errors) }
    }

    /// The first key that does not hold, with its expected and actual value.
    pub fn mismatch(&self, event: &Event, root: Option<&str>) -> Option<(String, String, String)> {
        self.0.iter().find_map(|rule| {
            let values = values(&rule.key, event, root);
            let actual = || values.first().copied().unwrap_or_default().to_owned();
            let holds = values.iter().any(|value| rule.holds(value.trim()));
            (!holds).then(|| (rule.key.clone(), rule.expected.clone(), actual()))
        })
    }
}

impl Rule {
    /// Gives no rule for a pattern that matches everything.
    fn new(key: &str, value: &Value, known: &[&str]) -> Result<Option<Self>, String> {
        if !known.contains(&key) {
            return Err(match text::nearest(key, known.iter().copied()) {
                Some(nearest) => format!("this event has no matcher key `{key}`; the nearest is `{nearest}`"),
                None => "this event has no matcher keys; use the other filters of `when`".into(),
            });
        }
        let expected = match (key == "tool_read_only", value) {
            (true, Value::Bool(flag)) => flag.to_string(),
            (true, _) => return Err("must be true or false".into()),
            (false, Value::String(pattern)) => pattern.trim().to_owned(),
            (false, _) => return Err("must be text".into()),
        };
        if expected.is_empty() || expected == "*" {
            return Ok(None);
        }
        let malformed = || format!("`{expected}` is not a valid pattern; close each `[`, and escape with `\\`");
        let glob =
            expected.contains(['*', '?', '[', ']']).then(|| glob(&expected).ok_or_else(malformed)).transpose()?;
        Ok(Some(Self { key: key.to_owned(), expected, glob }))
    }

    fn holds(&self, value: &str) -> bool {
        self.glob.as_ref().map_or(self.expected == value, |glob| glob.is_match(value))
    }
}

/// The values that a key stands for in this event. Where the two spellings differ there are several, and any may match.
fn values<'a>(key: &str, event: &'a Event, root: Option<&'a str>) -> Vec<&'a str> {
    let at = |pointer| event.data.pointer(pointer).and_then(Value::as_str);
    let (namespace, short_name) = super::input::split_tool(event);
    let found: &[Option<&str>] = match key {
        "workspace_id" => &[event.text(key), Some(&event.workspace)],
        "workspace_root" => &[event.text("workspace"), root],
        "tool_read_only" => &[Some(if event.data["read_only"] == true { "true" } else { "false" })],
        "tool_id" => &[event.text(key).or(event.text("tool_name"))],
        "tool_name" => &[at("/tool_call/kind"), event.text(key), event.text("tool_id"), short_name],
        "tool_namespace" => &[event.text(key), namespace],
        "input_class" if matches!(event.text(key), Some("user" | "user_message")) => {
            &[Some("user_message"), Some("user")]
        }
        "acp_event_type" => &[event.text("record_type")],
        "message_role" => &[event.text("role")],
        "message_delta_type" => &[event.text("delta_type")],
        "compaction_reason" => &[event.text("reason")],
        "compaction_strategy" => &[event.text("strategy")],
        "sandbox_backend" => &[event.text("backend")],
        "sandbox_profile" => &[event.text("profile"), at("/profile/profile")],
        "sync_direction" => &[event.text("direction")],
        _ => &[event.text(key)],
    };
    found.iter().flatten().copied().collect()
}

/// Go's `path.Match` as a regular expression. Unlike our other globs it has no `**` and no braces.
fn glob(pattern: &str) -> Option<Regex> {
    let literal = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
    let (mut chars, mut source, mut in_class) = (pattern.chars().peekable(), String::new(), false);
    while let Some(c) = chars.next() {
        match (c, in_class) {
            ('\\', _) => source += &literal(chars.next()?),
            ('*', false) => source += "[^/]*",
            ('?', false) => source += "[^/]",
            ('[', false) => {
                source += if chars.next_if_eq(&'^').is_some() { "[^" } else { "[" };
                chars.peek().filter(|first| !matches!(first, ']' | '-'))?;
                in_class = true;
            }
            (']', true) => {
                source.push(c);
                in_class = false;
            }
            ('-', true) => {
                chars.peek().filter(|end| !matches!(end, ']' | '-'))?;
                source.push(c);
            }
            _ => source += &literal(c),
        }
    }
    Regex::new(&format!("^{source}$")).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::catalog;

    fn matcher(kind: &str, table: Value) -> Result<Matcher, Vec<FieldError>> {
        Matcher::new(&catalog::expand(kind).unwrap(), &serde_json::from_value(table).unwrap())
    }

    fn holds(kind: &str, table: Value, data: Value) -> bool {
        matcher(kind, table).unwrap().mismatch(&Event::new(kind, "site", "api", data), Some("/srv/site")).is_none()
    }

    #[test]
    fn patterns_follow_go() {
        let matches =
            |pattern: &str, id: &str| holds("tool.pre_call", json!({"tool_id": pattern}), json!({"tool_id": id}));
        for (pattern, id) in
            [(" shell* ", "shell_run "), ("*", "a/b"), ("[^a]?", "bé"), (r"a\*[x-z]", "a*y"), (r"a\b", r"a\b")]
        {
            assert!(matches(pattern, id), "{pattern} {id}");
        }
        for (pattern, id) in [("shell*", "Shell"), ("a**", "a/b"), ("{a,b}*", "a"), ("[!a]", "b"), ("a.?", "axb")] {
            assert!(!matches(pattern, id), "{pattern} {id}");
        }
        for pattern in ["[a", "[]", "[a-]", r"a*\"] {
            assert!(matcher("tool.pre_call", json!({"tool_id": pattern})).is_err(), "{pattern}");
        }
    }

    #[test]
    fn both_spellings_load_and_match() {
        let call = json!({"tool_id": "fs__write"});
        assert!(holds("tool.pre_call", json!({"tool_name": "write", "tool_namespace": "fs"}), call.clone()));
        assert!(holds("tool.pre_call", json!({"tool_id": "fs__*", "tool_read_only": false}), call));
        assert!(holds("input.pre_submit", json!({"input_class": "user"}), json!({"input_class": "user_message"})));
        for table in [json!({"task_id": "t1"}), json!({"autonomy": {"task_id": "t1"}})] {
            assert!(holds("task.run.pre_claim", table.clone(), json!({"task_id": "t1"})));
            assert!(!holds("task.run.pre_claim", table, json!({"task_id": "t2"})));
        }
    }

    #[test]
    fn the_authors_workspace_keys_are_kept() {
        assert!(holds("turn.end", json!({"workspace_id": "site", "workspace_root": "/srv/*"}), json!({})));
        let event = Event::new("turn.end", "site", "api", json!({}));
        let miss = matcher("turn.end", json!({"workspace_id": "docs"})).unwrap().mismatch(&event, None);
        assert_eq!(miss, Some(("workspace_id".into(), "docs".into(), "site".into())));
    }

    #[test]
    fn a_key_that_cannot_apply_is_an_error() {
        let errors = matcher("tool.pre_call", json!({"tool_idd": "x", "tool_read_only": "no"})).unwrap_err();
        assert!(errors[0].message.contains("`tool_id`"));
        assert_eq!(errors[1].pointer, "/tool_read_only");
    }
}
