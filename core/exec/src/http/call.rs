//! The request of a `callHttp` action.

use hookwright_model::hook::CallHttp;
use reqwest::{Method, header::HeaderMap};
use serde_json::{Map, Value};

use super::{Failure, Request, web_url};

impl Request {
    /// `call` has its templates filled in. Without a body of its own it sends the event, unless the method takes none.
    pub fn for_call(call: &CallHttp, event_json: impl FnOnce() -> Vec<u8>) -> Result<Self, Failure> {
        let url = web_url(&call.url).map_err(Failure::lasting)?;
        let method = call.method.as_deref().unwrap_or("POST").to_ascii_uppercase();
        let method: Method = method.parse().map_err(|_| Failure::lasting("`method` is not an HTTP method"))?;
        let is_form = call.headers.iter().any(|(name, value)| {
            name.eq_ignore_ascii_case("content-type") && value.starts_with("application/x-www-form-urlencoded")
        });
        let (body, is_json) = match &call.body {
            None if method.is_safe() => (Vec::new(), false),
            None => (event_json(), true),
            Some(Value::String(text)) => (
                text.clone().into_bytes(),
                serde_json::from_str::<Value>(text).is_ok_and(|json| json.is_object() || json.is_array()),
            ),
            Some(Value::Object(fields)) if is_form => (form(fields), false),
            Some(structure) => (structure.to_string().into_bytes(), true),
        };
        let mut request = Self { method, url, headers: HeaderMap::new(), body, says_ok: false };
        if !request.body.is_empty() {
            request
                .set_header("content-type", if is_json { "application/json" } else { "text/plain; charset=utf-8" })?;
        }
        for (name, value) in &call.headers {
            request.set_header(name, value)?;
        }
        Ok(request)
    }
}

/// A list repeats its name, null is left out, and any other value that is not text is written as JSON.
fn form(fields: &Map<String, Value>) -> Vec<u8> {
    let mut form = form_urlencoded::Serializer::new(String::new());
    for (name, value) in fields {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for value in values.iter().filter(|value| !value.is_null()) {
            form.append_pair(name, &value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
    }
    form.finish().into_bytes()
}
