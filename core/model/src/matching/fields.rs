//! The `match` filter: regular expressions on fields of the data.

use std::borrow::Cow;

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::prefilter::{Needs, needs};
use crate::text::clip;

const LONGEST: usize = 16 << 10;
const MOST_COMPILED_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub struct FieldRule {
    /// Dotted.
    pub path: String,
    pub regex: Regex,
    pub needs: Vec<Needs>,
}

impl FieldRule {
    pub fn new(path: &str, pattern: &str) -> Result<Self, String> {
        if path.split('.').any(str::is_empty) {
            return Err("this is not a path; write it like `tool_input.command`".to_owned());
        }
        let regex = regex(pattern)?;
        let needs = regex_syntax::parse(pattern).map(|tree| needs(&tree)).unwrap_or_default();
        Ok(Self { path: path.to_owned(), regex, needs })
    }

    /// In a list, one item must match, or with `every`, all.
    pub fn holds(&self, data: &Value, every: bool) -> bool {
        let mut texts = texts(data, &self.path).peekable();
        if every {
            texts.peek().is_some() && texts.all(|text| self.regex.is_match(&text))
        } else {
            texts.any(|text| self.regex.is_match(&text))
        }
    }
}

pub fn regex(pattern: &str) -> Result<Regex, String> {
    if pattern.len() > LONGEST {
        return Err("a regular expression is at most 16 KiB; split it over several hooks".to_owned());
    }
    RegexBuilder::new(pattern).size_limit(MOST_COMPILED_BYTES).build().map_err(|error| {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("`{}` is not a usable regular expression: {cause}", clip(pattern, 100))
    })
}

/// What a path leads to, as text: a list item by item, null as nothing, and anything else as JSON.
pub fn texts<'a>(data: &'a Value, path: &str) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    let found = path.split('.').try_fold(data, |value, part| match value {
        Value::Array(items) => items.get(part.parse::<usize>().ok()?),
        _ => value.get(part),
    });
    let values = match found {
        Some(Value::Array(items)) => items.as_slice(),
        None | Some(Value::Null) => &[],
        Some(value) => std::slice::from_ref(value),
    };
    values.iter().map(|value| value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed))
}
