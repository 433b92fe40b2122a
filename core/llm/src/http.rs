//! One JSON request to a model server, retried as the providers' own clients do.

use std::{error::Error as _, sync::OnceLock, time::Duration};

use bytes::Bytes;
use reqwest::{Client, Response, StatusCode, header::HeaderMap, redirect::Policy};
use serde_json::Value;

use crate::{Error, Provider, Result, Server};

const RETRIES: u32 = 4;
/// A server that asks for a longer wait gets no retry.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const LARGEST_ANSWER: usize = 64 << 20;
/// Only Anthropic and OpenAI have a code for this. Compatible servers are known by their words.
const TOO_LONG: [&str; 7] = [
    "context_length_exceeded",
    "maximum context length",
    "prompt is too long",
    "request_too_large",
    "exceed_context_size",
    "exceed context limit",
    "context window",
];
/// A 429 with one of these means that money ran out, which waiting does not mend.
const OUT_OF_CREDIT: [&str; 2] = ["insufficient_quota", "enforced_spend_limit_reached"];

pub(crate) fn client(redirects: Policy) -> Result<Client> {
    // Fails only when a provider is installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds without CMake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("hookwright/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .read_timeout(Duration::from_secs(600))
        .redirect(redirects)
        .build()
        .map_err(|error| Error::Failed(format!("cannot set up HTTPS: {}", causes(error))))
}

/// The error with its causes, and without the URL, which may hold a password.
pub(crate) fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let deeper = std::iter::successors(error.source(), |&cause| cause.source());
    deeper.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

pub(crate) struct Connection {
    pub server: Server,
    client: OnceLock<Result<Client>>,
}

struct Failure {
    error: Error,
    wait: Option<Duration>,
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let kind = if error.is_builder() { Error::Failed } else { Error::Unavailable };
        Self { error: kind(format!("cannot reach the model server: {}", causes(error))), wait: None }
    }
}

impl Connection {
    pub fn new(server: Server) -> Self {
        Self { server, client: OnceLock::new() }
    }

    pub async fn post(&self, url: &str, body: Bytes) -> Result<Vec<u8>> {
        // A redirect could carry the key to another host.
        let client = self.client.get_or_init(|| client(Policy::none())).as_ref().map_err(Clone::clone)?;
        let mut retries = 0;
        loop {
            let Failure { error, wait } = match self.attempt(client, url, body.clone()).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let backoff = Duration::from_millis(500 << retries).mul_f64(1.0 - fastrand::f64() / 4.0);
            let wait = wait.unwrap_or(backoff);
            if !matches!(error, Error::Unavailable(_)) || retries == RETRIES || wait > LONGEST_WAIT {
                return Err(error);
            }
            tracing::debug!(%error, ?wait, "asking the model again");
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn attempt(&self, client: &Client, url: &str, body: Bytes) -> Result<Vec<u8>, Failure> {
        let mut request = client.post(url).header("content-type", "application/json").body(body);
        if self.server.provider == Provider::Anthropic {
            request = request.header("anthropic-version", "2023-06-01");
        }
        request = match (&self.server.key, self.server.provider) {
            (None, _) => request,
            (Some(key), Provider::OpenAi) => request.bearer_auth(key),
            (Some(key), Provider::Anthropic) => request.header("x-api-key", key),
        };
        let mut response = request.send().await?;
        let answer = read(&mut response).await?;
        if response.status().is_success() {
            return Ok(answer);
        }
        let error = self.classify(response.status(), response.headers(), &String::from_utf8_lossy(&answer));
        Err(Failure { error, wait: asked_wait(response.headers()) })
    }

    fn classify(&self, status: StatusCode, headers: &HeaderMap, body: &str) -> Error {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let said = [&parsed["error"]["message"], &parsed["error"], &parsed["message"]];
        let mut said = said.into_iter().find_map(Value::as_str).unwrap_or(body).trim().to_owned();
        if let Some(key) = &self.server.key {
            said = said.replace(key, "***");
        }
        said.truncate(said.floor_char_boundary(500));
        let mentions = |signs: &[&str]| signs.iter().any(|sign| body.contains(sign));
        let code = status.as_u16();
        if code == 413 || (code == 400 && mentions(&TOO_LONG)) {
            return Error::ContextTooLong(said);
        }
        let passing = match header(headers, "x-should-retry") {
            Some(verdict) => verdict == "true",
            None => matches!(code, 408 | 409 | 429 | 500..) && !mentions(&OUT_OF_CREDIT),
        };
        let hint = match code {
            401 | 403 => " (check the key)",
            404 => " (check the URL and the model's name)",
            _ => "",
        };
        let kind = if passing { Error::Unavailable } else { Error::Failed };
        kind(format!("the model server answered {code}{hint}: {said}"))
    }
}

async fn read(response: &mut Response) -> Result<Vec<u8>, Failure> {
    let mut answer = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if answer.len() + chunk.len() > LARGEST_ANSWER {
            return Err(Failure {
                error: Error::Failed("the model server's answer is over 64 MiB".into()),
                wait: None,
            });
        }
        answer.extend_from_slice(&chunk);
    }
    Ok(answer)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.parse::<f64>().ok();
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")).or_else(|| {
        let until = chrono::DateTime::parse_from_rfc2822(header(headers, "retry-after")?).ok()?;
        Some((until.to_utc() - chrono::Utc::now()).as_seconds_f64())
    });
    Duration::try_from_secs_f64(seconds?).ok()
}

pub(crate) fn encode(body: &impl serde::Serialize) -> Result<Bytes> {
    serde_json::to_vec(body).map(Bytes::from).map_err(|error| Error::Failed(error.to_string()))
}

pub(crate) fn decode<T: serde::de::DeserializeOwned>(answer: &[u8]) -> Result<T> {
    serde_json::from_slice(answer).map_err(|error| {
        Error::Failed(format!("the model server's answer cannot be read ({error}); check the provider and the URL"))
    })
}
