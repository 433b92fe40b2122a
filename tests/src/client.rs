//! HTTP calls that state the status they expect.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};
use ureq::{Agent, Body, http};

use crate::{PATIENCE, Stream, wait_for};

/// One token on one server.
#[derive(Clone)]
pub struct Client {
    pub url: String,
    /// Empty to send none.
    pub token: String,
    agent: Agent,
}

impl Client {
    pub fn new(url: impl Into<String>, token: impl Into<String>) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        // With no idle connections, a request cannot race the server's closing of one.
        let agent = config.max_idle_connections(0).timeout_global(Some(PATIENCE)).build().new_agent();
        Self { url: url.into(), token: token.into(), agent }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    pub fn anonymous(&self) -> Self {
        self.with_token("")
    }

    /// Creates a token with this role, and gives a client that uses it.
    #[track_caller]
    pub fn as_role(&self, role: &str) -> Self {
        let made = self.post("/v1/tokens", json!({"name": format!("{role}-{}", fastrand::u32(..)), "role": role}), 201);
        self.with_token(made["token"].as_str().unwrap())
    }

    /// A request to build up, for when headers or raw bytes matter.
    pub fn request(&self, method: &str, path: &str) -> Request {
        let builder = http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = Request { agent: self.agent.clone(), builder, body: Vec::new() };
        if self.token.is_empty() { request } else { request.header("authorization", &format!("Bearer {}", self.token)) }
    }

    /// Sends only a request's head, such as `POST /v1/events` with `Content-Length: 9`, and gives the connection.
    pub fn begin(&self, line: &str, header: &str) -> TcpStream {
        let mut socket = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let common = format!("Host: localhost\r\nConnection: close\r\nAuthorization: Bearer {}", self.token);
        socket.write_all(format!("{line} HTTP/1.1\r\n{common}\r\n{header}\r\n\r\n").as_bytes()).unwrap();
        socket
    }

    #[track_caller]
    pub fn get(&self, path: &str, status: u16) -> Value {
        self.request("GET", path).expect(status).json()
    }

    /// `Value::Null` sends no body.
    #[track_caller]
    pub fn post(&self, path: &str, body: Value, status: u16) -> Value {
        self.request("POST", path).json(&body).expect(status).json()
    }

    #[track_caller]
    pub fn put(&self, path: &str, body: Value, status: u16) -> Value {
        self.request("PUT", path).json(&body).expect(status).json()
    }

    #[track_caller]
    pub fn delete(&self, path: &str, status: u16) -> Value {
        self.request("DELETE", path).expect(status).json()
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        self.request("GET", path).expect(200).text
    }

    /// The `items` of a list's first page.
    #[track_caller]
    pub fn items(&self, path: &str) -> Vec<Value> {
        self.get(path, 200)["items"].as_array().expect("a list").clone()
    }

    /// Creates a hook.
    #[track_caller]
    pub fn hook(&self, hook: Value) -> Value {
        self.post("/v1/hooks", hook, 201)
    }

    /// Sends an event and gives the answer.
    #[track_caller]
    pub fn emit(&self, kind: &str, data: Value) -> Value {
        self.post("/v1/events", json!({"type": kind, "data": data}), 200)
    }

    /// Waits until the run with this id, such as `answer["runs"][0]`, has this status. Another ending fails at once.
    #[track_caller]
    pub fn wait_run(&self, id: &Value, status: &str) -> Value {
        let path = format!("/v1/runs/{}", id.as_str().expect("a run's id"));
        wait_for(&format!("{path} to be {status}"), || {
            let run = self.get(&path, 200);
            let unfinished = run["status"] == "queued" || run["status"] == "running";
            assert!(run["status"] == status || unfinished, "expected the run to be {status}: {run:#}");
            (run["status"] == status).then_some(run)
        })
    }

    /// The output of the run with this id.
    #[track_caller]
    pub fn output(&self, id: &Value) -> String {
        self.text(&format!("/v1/runs/{}/output", id.as_str().expect("a run's id")))
    }

    /// Opens server-sent events, from after the given id if there is one.
    #[track_caller]
    pub fn stream(&self, path: &str, last_id: Option<&str>) -> Stream {
        let request = last_id.iter().fold(self.request("GET", path), |request, id| request.header("last-event-id", id));
        Stream::new(request.open())
    }
}

pub struct Request {
    agent: Agent,
    builder: http::request::Builder,
    body: Vec<u8>,
}

impl Request {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self { builder: self.builder.header(name, value), ..self }
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn json(self, body: &Value) -> Self {
        if body.is_null() { self } else { self.header("content-type", "application/json").body(body.to_string()) }
    }

    /// For tests in which the server may be gone.
    pub fn try_send(self) -> Result<Response, ureq::Error> {
        let (head, body) = self.start()?.into_parts();
        let endless = body.mime_type() == Some("text/event-stream");
        let bytes = if endless { Vec::new() } else { body.into_with_config().limit(u64::MAX).read_to_vec()? };
        Ok(Response {
            status: head.status.as_u16(),
            headers: head.headers,
            text: String::from_utf8_lossy(&bytes).into(),
        })
    }

    #[track_caller]
    pub fn send(self) -> Response {
        self.try_send().unwrap()
    }

    /// Sends it and asserts the status. An error must also be a problem document.
    #[track_caller]
    pub fn expect(self, status: u16) -> Response {
        let what = format!("{} {}", self.builder.method_ref().unwrap(), self.builder.uri_ref().unwrap());
        let response = self.send();
        assert_eq!(response.status, status, "{what}: {:.4000}", response.text);
        if status >= 400 {
            assert_eq!(response.header("content-type"), "application/problem+json", "{what}: {}", response.text);
        }
        response
    }

    /// Asserts a 200, and gives the body as it arrives.
    #[track_caller]
    pub fn open(self) -> Box<dyn Read + Send> {
        let mut response = self.start().unwrap();
        assert_eq!(response.status(), 200, "{:?}", response.body_mut().read_to_string());
        Box::new(response.into_body().into_reader())
    }

    fn start(self) -> Result<http::Response<Body>, ureq::Error> {
        if self.body.is_empty() && self.builder.method_ref().is_some_and(|method| method != "POST" && method != "PUT") {
            self.agent.run(self.builder.body(())?)
        } else {
            self.agent.run(self.builder.body(self.body)?)
        }
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub text: String,
}

impl Response {
    /// Empty when the header is missing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Null when the body is empty.
    #[track_caller]
    pub fn json(&self) -> Value {
        if self.text.is_empty() {
            return Value::Null;
        }
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {:.4000}", self.text))
    }
}
