//! The request of a `callHttp` action.

use hookwright_model::hook::CallHttp;
use reqwest::{Method, header::HeaderMap};
use serde_json::Value;

use super::{Failure, Request, web_url};

impl Request {
    /// `call` has its templates filled in. Without a body of its own it sends the event, unless the method takes none.
    pub fn for_call(call: &CallHttp, event_json: impl FnOnce() -> Vec<u8>) -> Result<Self, Failure> {
        let url = web_url(&call.url).map_err(Failure::lasting)?;
        let method = call.method.as_deref().unwrap_or("POST").to_ascii_uppercase();
        let method: Method = method.parse().map_err(|_| Failure::lasting("`method` is not an HTTP method"))?;
        let (body, is_json) = match &call.body {
            None if method.is_safe() => (Vec::new(), false),
            None => (event_json(), true),
            Some(Value::String(text)) => {
                (text.clone().into_bytes(), serde_json::from_str::<Value>(text).is_ok_and(|json| json.is_object()))
            }
            Some(structure) => (structure.to_string().into_bytes(), true),
        };
        let mut request = Self { method, url, headers: HeaderMap::new(), body };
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
