//! Reads a value as a type, with errors that name the field.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::{Error, Result, text};

pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| field_error(&error))
}

pub fn field_error(error: &serde_path_to_error::Error<impl std::fmt::Display>) -> Error {
    let mut pointer = String::new();
    for segment in error.path() {
        match segment {
            Segment::Seq { index } => pointer += &format!("/{index}"),
            Segment::Map { key } => {
                pointer += &format!("/{}", text::clip(key, 100).replace('~', "~0").replace('/', "~1"))
            }
            Segment::Enum { .. } | Segment::Unknown => {}
        }
    }
    let message = error.inner().to_string();
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split(" `").next(), quoted.next()) {
        (Some("missing field"), Some(key)) => Error::invalid(format!("{pointer}/{key}"), "this is required"),
        (Some("unknown field"), Some(key)) => Error::invalid(pointer, unknown_key(key, quoted)),
        _ => Error::invalid(pointer, text::clip(&message, 300)),
    }
}

pub fn unknown_key<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let nearest = text::nearest(key, known).map(|nearest| format!("; the nearest is `{nearest}`"));
    format!("unknown key `{}`{}", text::clip(key, 100), nearest.unwrap_or_default())
}
