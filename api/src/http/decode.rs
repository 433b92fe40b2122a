//! Turns bodies and queries into types, with errors that name the field.

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpRequest, dev::Payload};
use hookwright_model::{Code, Error, Result, json, text};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::Failure;

/// Some keys of the query string. Name the type in the route's `params(...)` too, or its keys are refused as unknown.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Query<T> {
    type Error = Failure;
    type Future = Ready<Result<Self, Failure>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(request.query_string().as_bytes()));
        ready(serde_path_to_error::deserialize(pairs).map(Self).map_err(|error| field_error(&error).into()))
    }
}

pub fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes) {
        [] => b"{}",
        bytes => bytes,
    };
    // Serde would also fill a struct from an array, by position.
    if bytes.trim_ascii_start().starts_with(b"{")
        && let Ok(parsed) = serde_json::from_slice(bytes)
    {
        return Ok(parsed);
    }
    // Only a faulty or very deep body pays for the second parse, which finds the field.
    match json::read_sent(bytes) {
        Ok(object @ Value::Object(_)) => from_value(object),
        Ok(_) => Err(Error::invalid("", "the body must be a JSON object")),
        Err(error) if json::is_too_deep(&error) => {
            Err(Error::new(Code::BadRequest, format!("the body is nested more than {} levels deep", json::MOST_LEVELS)))
        }
        Err(error) => Err(Error::new(Code::BadRequest, format!("the body is not JSON: {error}"))),
    }
}

pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| field_error(&error))
}

fn field_error(error: &serde_path_to_error::Error<impl std::fmt::Display>) -> Error {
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
