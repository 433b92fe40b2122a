//! The blocking HTTP client behind the subcommands.

use std::{fmt::Display, io::Read, path::Path, time::Duration};

use hookwright_engine::agents::place_of;
use hookwright_model::{Code, Error, Result, error::Problem, text};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use ureq::{Agent, Body, http};

use super::{Context, print::items};
use crate::config::{Access, Config, Holder};

pub struct Client {
    pub access: Access,
    /// Added to every request.
    pub workspace: Option<String>,
    agent: Agent,
}

impl Context {
    /// A client for the workspace that was named, or else the one that holds the current folder.
    pub fn client(&self) -> Result<Client> {
        self.client_for(Holder::Person)
    }

    pub fn client_for(&self, holder: Holder) -> Result<Client> {
        let mut client = Client::new(Access::find(&Config::load()?.data_dir()?, holder)?);
        client.workspace = if self.workspace.is_some() { self.workspace.clone() } else { client.workspace_here()? };
        Ok(client)
    }
}

impl Client {
    pub fn new(access: Access) -> Self {
        Self { agent: http_agent(&access.url), access, workspace: None }
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.call("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.call("POST", path, &[JSON], &body.to_string())
    }

    pub fn put(&self, path: &str, body: &Value) -> Result<Value> {
        self.call("PUT", path, &[JSON], &body.to_string())
    }

    pub fn delete(&self, path: &str) -> Result<Value> {
        self.call("DELETE", path, &[], "")
    }

    /// Gathers the pages of a list into one, of at most `limit` items.
    pub fn list(&self, path: &str, limit: usize) -> Result<Value> {
        let (mut all, mut next) = (Vec::new(), Value::Null);
        loop {
            let paging = json!({"limit": (limit - all.len()).min(1000), "after": next});
            let mut page = self.get(&with_query(path, &paging))?;
            all.extend_from_slice(items(&page["items"]));
            next = page["next"].take();
            if next.is_null() || all.len() >= limit {
                return Ok(json!({"items": all, "next": next}));
            }
        }
    }

    pub fn list_all(&self, path: &str) -> Result<Value> {
        self.list(path, usize::MAX)
    }

    /// A reply with no body gives `{}`.
    pub fn call(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Result<Value> {
        let mut bytes = Vec::new();
        self.open(method, path, headers, body)?.read_to_end(&mut bytes).map_err(|error| self.unreachable(error))?;
        let parsed = if bytes.is_empty() { Ok(json!({})) } else { hookwright_model::json::read_own(&bytes) };
        parsed.map_err(|error| Error::internal(format!("{} did not answer in JSON: {error}", self.access.url)))
    }

    /// The body of a successful reply, as it arrives.
    pub fn open(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Result<impl Read + use<>> {
        let url = with_query(&format!("{}{path}", self.access.url), &json!({"workspace": self.workspace}));
        let request = http::Request::builder().method(method).uri(url);
        let request = request.header("authorization", format!("Bearer {}", self.access.token));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let request = request.body(body).map_err(|error| super::usage(format!("cannot send that: {error}")))?;
        let response = self.agent.run(request).map_err(|error| self.unreachable(error))?;
        if response.status().is_success() {
            Ok(response.into_body().into_reader())
        } else {
            Err(self.refusal(response))
        }
    }

    pub fn unreachable(&self, cause: impl Display) -> Error {
        Error::new(Code::Unavailable, format!("cannot reach {}: {cause}; is the server running?", self.access.url))
    }

    fn refusal(&self, mut response: http::Response<Body>) -> Error {
        let body = response.body_mut().read_to_string().unwrap_or_default();
        serde_json::from_str::<Problem>(&body).map(Error::from).unwrap_or_else(|_| {
            let (url, status) = (&self.access.url, response.status());
            Error::new(Code::Unavailable, format!("{url} answered {status}: {}", text::clip(body.trim(), 200)))
        })
    }

    /// The workspace that an agent in the current folder would have. With none, the server picks its default.
    fn workspace_here(&self) -> Result<Option<String>> {
        let workspaces = match self.list_all("/v1/workspaces") {
            Err(error) if error.code == Code::Forbidden => return Ok(None),
            listed => listed?,
        };
        let folders: Vec<_> =
            items(&workspaces["items"]).iter().filter_map(|w| Some((w, Path::new(w["path"].as_str()?)))).collect();
        let here = place_of(&std::env::current_dir().unwrap_or_default());
        let found = here.find(&folders, |(_, folder)| folder, |(_, folder)| place_of(folder)).workspace;
        // The default one goes unnamed, so that an id is found in any workspace.
        Ok(found.filter(|(w, _)| w["default"] == false).and_then(|(w, _)| w["name"].as_str()).map(String::from))
    }
}

const JSON: (&str, &str) = ("content-type", "application/json");

/// An agent for one server. It sets no deadline on replies, since a chain or a stream may take long.
pub fn http_agent(url: &str) -> Agent {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A proxy from the environment is for other machines, and must not see a local token.
    let is_local = ["http://127.", "http://[::1]", "http://localhost"].iter().any(|start| url.starts_with(start));
    Agent::config_builder()
        .proxy(if is_local { None } else { ureq::Proxy::try_from_env() })
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(Duration::from_secs(10)))
        .user_agent(concat!("hookwright/", env!("CARGO_PKG_VERSION")))
        .build()
        .new_agent()
}

/// A name or id as one piece of a path.
pub fn segment(text: &str) -> impl Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED)
}

/// Adds an object's values to a path's query, leaving out those that are null or false.
pub fn with_query(path: &str, values: &Value) -> String {
    let mut url = path.to_owned();
    for (key, value) in values.as_object().into_iter().flatten() {
        let text = match value {
            Value::Null | Value::Bool(false) => continue,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        url += &format!("{}{key}={}", if url.contains('?') { '&' } else { '?' }, segment(&text));
    }
    url
}
