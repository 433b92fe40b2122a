//! An HTTP server on loopback that stands in for an outside service, and remembers what it was sent.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use serde_json::Value;

use crate::wait_for;

#[derive(Clone, Debug)]
pub struct Received {
    /// How many requests came before this one.
    pub index: usize,
    pub method: String,
    /// With its query.
    pub path: String,
    /// Names are lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Received {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

pub struct MockReply(tiny_http::Response<std::io::Cursor<Vec<u8>>>);

impl MockReply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self(tiny_http::Response::from_data(body).with_status_code(status))
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.with_header(tiny_http::Header::from_bytes(name, value).unwrap()))
    }
}

pub struct Mock {
    pub url: String,
    server: Arc<tiny_http::Server>,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Mock {
    /// Each request is answered on a thread of its own, so `answer` may block.
    pub fn start(answer: impl Fn(&Received) -> MockReply + Send + Sync + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let mock = Self { url: format!("http://{}", server.server_addr()), server, received: Arc::default() };
        let (server, log, answer) = (mock.server.clone(), mock.received.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let (log, answer) = (log.clone(), answer.clone());
                std::thread::spawn(move || {
                    let received = record(&mut request, &log);
                    // The caller may have given up.
                    let _ = request.respond(answer(&received).0);
                });
            }
        });
        mock
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// Waits until at least this many requests have come, and gives them all.
    #[track_caller]
    pub fn wait(&self, count: usize) -> Vec<Received> {
        wait_for(&format!("{count} requests"), || Some(self.received()).filter(|all| all.len() >= count))
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn record(request: &mut tiny_http::Request, log: &Mutex<Vec<Received>>) -> Received {
    let mut body = Vec::new();
    let _ = request.as_reader().read_to_end(&mut body);
    let headers = request.headers().iter().map(|h| (h.field.to_string().to_lowercase(), h.value.to_string())).collect();
    let mut log = log.lock().unwrap();
    let received = Received {
        index: log.len(),
        method: request.method().to_string(),
        path: request.url().to_owned(),
        headers,
        body: String::from_utf8_lossy(&body).into_owned(),
    };
    log.push(received.clone());
    received
}
