//! Turns bodies and queries into types, with errors that name the field.

use std::{
    borrow::Cow,
    future::{Ready, ready},
};

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::Method};
pub use hookwright_model::decode::{from_value, unknown_key};
use hookwright_model::{Code, Error, Result, decode::field_error, json};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Failure;

/// Some keys of the query string. Name the type in the route's `params(...)` too, or its keys are refused as unknown.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Query<T> {
    type Error = Failure;
    type Future = Ready<Result<Self, Failure>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let mut query = Cow::Borrowed(request.query_string());
        // A blank filter, as in `?type=&session=s1`, is one that is not set. A blank `?dryRun=` must stay an error.
        if request.method() == Method::GET {
            let is_set = |pair: &&str| pair.split_once('=').is_none_or(|(_, value)| !value.is_empty());
            query = query.split('&').filter(is_set).collect::<Vec<_>>().join("&").into();
        }
        let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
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
