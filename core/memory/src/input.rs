//! Checks and small readings of what callers send.

use std::{borrow::Cow, collections::HashSet};

use hookwright_model::{Error, Result, api::Window, text::clip};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Together these keep a row within what a Postgres index takes.
const LONGEST_LABEL: usize = 250;
const LONGEST_KEY: usize = 1000;
const LARGEST_VALUE: usize = 1 << 20;
/// Every other write waits for a batch.
const LARGEST_BATCH: usize = 10_000;

/// The window for lists that are not paged.
pub const UNPAGED: Window = Window { limit: 1000, before: i64::MAX };

/// For the name of a store, a collection or a kind.
pub fn check_label(pointer: &str, text: &str) -> Result<()> {
    check_text(pointer, text, LONGEST_LABEL)
}

/// For an item's key or id.
pub fn check_key(pointer: &str, text: &str) -> Result<()> {
    check_text(pointer, text, LONGEST_KEY)
}

pub fn check_filters<'a>(filters: impl IntoIterator<Item = (&'a str, &'a Option<String>)>) -> Result<()> {
    let mut given = filters.into_iter().filter_map(|(pointer, text)| Some((pointer, text.as_deref()?)));
    given.try_for_each(|(pointer, text)| if text.is_empty() { Ok(()) } else { check_key(pointer, text) })
}

fn check_text(pointer: &str, text: &str, longest: usize) -> Result<()> {
    if (1..=longest).contains(&text.len()) && !text.contains(char::is_control) {
        return Ok(());
    }
    let shown = clip(text, 100).escape_debug();
    Err(Error::invalid(pointer, format!("`{shown}` does not fit; use 1 to {longest} bytes with no control characters")))
}

pub fn check_size(pointer: &str, value: &impl Serialize) -> Result<()> {
    match serde_json::to_vec(value).map_err(Error::internal)?.len() {
        ..=LARGEST_VALUE => Ok(()),
        size => Err(Error::invalid(pointer, format!("{size} bytes is over the limit of 1 MiB; store it in parts"))),
    }
}

pub fn check_batch(pointer: &str, count: usize) -> Result<()> {
    if count <= LARGEST_BATCH {
        return Ok(());
    }
    Err(Error::invalid(pointer, format!("{count} items is over the limit of {LARGEST_BATCH}; send them in parts")))
}

pub fn found<T>(item: Option<T>, what: &str, name: &str) -> Result<T> {
    item.ok_or_else(|| Error::not_found(what, clip(name, 200)))
}

/// Reads JSON as a type, with an error that points to the field.
pub fn typed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let pointer: String = error.path().iter().map(|part| format!("/{part}")).collect();
        Error::invalid(pointer.replace(['[', ']'], ""), clip(&error.inner().to_string(), 500))
    })
}

/// Follows a path such as `scope.agent.name` or `chunks.0`.
pub fn at_path<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, part| value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?)))
}

/// A string as itself, an object as its `text` or `content`, and anything else as JSON.
pub fn text_of(value: &Value) -> Cow<'_, str> {
    let text = [value, &value["text"], &value["content"]].into_iter().find_map(Value::as_str);
    text.map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(&Sha256::digest(bytes)[..16])
}

/// Of items that share an id, keeps the last.
pub fn keep_last<T>(items: &mut Vec<T>, id: impl Fn(&T) -> &str) {
    let mut seen = HashSet::new();
    items.reverse();
    items.retain(|item| seen.insert(id(item).to_owned()));
    items.reverse();
}

/// How many of the first texts fit in some bytes. At least one does.
pub fn fitting(texts: &[String], bytes: usize) -> usize {
    let mut used = 0;
    let fits = |text: &&String| {
        used += text.len();
        used <= bytes
    };
    texts.iter().take_while(fits).count().max(1)
}

/// One argument or field. A missing one is null.
pub fn get<T: DeserializeOwned>(from: &Value, name: &str) -> Result<T> {
    typed(&from[name]).map_err(|error| match from[name].is_null() {
        true => Error::invalid(format!("/{name}"), "this is required"),
        false => Error::invalid(format!("/{name}"), error.detail),
    })
}

/// Those of some fields that are given.
pub fn only(from: &Value, names: &[&str]) -> Value {
    names.iter().filter(|name| !from[name].is_null()).map(|name| (*name, from[name].clone())).collect()
}
