//! Outgoing HTTP: one request, no redirects, a capped answer, and a judgement on whether to try again.

mod call;
mod gateway;
#[cfg(test)]
mod tests;

use std::{error::Error as _, sync::LazyLock, time::Duration};

pub use gateway::Gateway;
use hookwright_model::{text::clip, webhook::sign_standard};
use reqwest::{
    Client, Method, StatusCode, Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
    redirect::Policy,
};
use serde_json::Value;

/// No more of an answer than this is read.
pub const LONGEST_ANSWER: usize = 1 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
    // This fails only when one is installed already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("hookwright/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .redirect(Policy::none())
        .build()
});

pub struct Request {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Vec<u8>,
    /// The service refuses with `"ok": false`, which counts for more than a 2xx status.
    says_ok: bool,
}

#[derive(Debug)]
pub struct Answer {
    pub status: StatusCode,
    pub body: Vec<u8>,
    /// Whether the body went on past [`LONGEST_ANSWER`].
    pub cut: bool,
    retry_after: Option<String>,
}

/// Messages name the host, never the rest of the URL, which may be a secret.
#[derive(Debug, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    /// The shortest wait before another try. None when another try would fail the same way.
    pub retry_in: Option<Duration>,
}

impl Failure {
    fn lasting(message: impl Into<String>) -> Self {
        Self { message: message.into(), retry_in: None }
    }
}

impl Request {
    fn post_json(url: Url, body: &Value) -> Self {
        let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        Self { method: Method::POST, url, headers, body: body.to_string().into_bytes(), says_ok: false }
    }

    pub fn set_header(&mut self, name: &str, value: &str) -> Result<(), Failure> {
        let shown = clip(name, 100).escape_debug();
        let name = HeaderName::try_from(name).map_err(|_| Failure::lasting(format!("`{shown}` cannot be a header")))?;
        let value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| {
            Failure::lasting(format!("the header `{name}` would hold a line break or control character"))
        })?;
        self.headers.insert(name, value);
        Ok(())
    }

    /// Adds the Standard Webhooks headers. `id` should stay the same across retries, so that receivers can drop repeats.
    pub fn identify(mut self, id: &str, secret: Option<&str>) -> Result<Self, Failure> {
        let now = chrono::Utc::now().timestamp();
        self.set_header("webhook-id", id)?;
        self.set_header("webhook-timestamp", &now.to_string())?;
        if let Some(secret) = secret {
            self.set_header("webhook-signature", &sign_standard(secret, id, now, &self.body))?;
        }
        Ok(self)
    }

    /// Any answer is `Ok`, whatever its status: see [`Answer::failure`].
    pub async fn send(self, timeout: Duration) -> Result<Answer, Failure> {
        let client = CLIENT.as_ref().map_err(|error| Failure::lasting(format!("cannot set up HTTPS: {error}")))?;
        let host = self.url.host_str().unwrap_or_default().to_owned();
        let exchange = async {
            let request = client.request(self.method, self.url).headers(self.headers).body(self.body);
            let mut response = request.timeout(timeout).send().await?;
            let retry_after = response.headers().get(header::RETRY_AFTER);
            let retry_after = retry_after.and_then(|value| value.to_str().ok()).map(str::to_owned);
            let mut body = Vec::new();
            while body.len() <= LONGEST_ANSWER
                && let Some(chunk) = response.chunk().await?
            {
                body.extend_from_slice(&chunk);
            }
            let cut = body.len() > LONGEST_ANSWER;
            body.truncate(LONGEST_ANSWER);
            let refusal = (self.says_ok && response.status().is_success()).then(|| refusal(&body)).flatten();
            Ok(Answer { status: refusal.unwrap_or(response.status()), body, cut, retry_after })
        };
        exchange.await.map_err(|error: reqwest::Error| {
            let retry_in = (!error.is_builder()).then_some(Duration::ZERO);
            if error.is_timeout() {
                return Failure { message: format!("the request to {host} timed out"), retry_in };
            }
            let error = error.without_url();
            let cause = std::iter::successors(error.source(), |&cause| cause.source()).last().unwrap_or(&error);
            Failure { message: format!("the request to {host} failed: {cause}"), retry_in }
        })
    }
}

impl Answer {
    /// None for a 2xx. Only 408, 429 and 5xx are worth another try.
    pub fn failure(&self) -> Option<Failure> {
        let status = self.status;
        if status.is_success() {
            return None;
        }
        let json: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let text = String::from_utf8_lossy(&self.body);
        let said = ["description", "message", "error"].iter().find_map(|key| json[key].as_str()).unwrap_or(text.trim());
        let message = match said {
            _ if status.is_redirection() => format!("the answer was {status}; redirects are not followed"),
            "" => format!("the answer was {status}"),
            _ => format!("the answer was {status}: {}", clip(said, 300)),
        };
        let passing = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
        Some(Failure { message, retry_in: passing.then(|| self.wait_asked(&json)) })
    }

    /// `Retry-After` in seconds or as a date, or the fields in which Discord and Telegram give it.
    fn wait_asked(&self, json: &Value) -> Duration {
        let in_header = self.retry_after.as_deref().and_then(|text| {
            let until = |date: chrono::DateTime<_>| (date.to_utc() - chrono::Utc::now()).as_seconds_f64();
            text.trim().parse().ok().or_else(|| chrono::DateTime::parse_from_rfc2822(text).ok().map(until))
        });
        let asked = [in_header, json["retry_after"].as_f64(), json["parameters"]["retry_after"].as_f64()];
        Duration::from_secs_f64(asked.into_iter().flatten().fold(0.0, f64::max).min(LONGEST_WAIT.as_secs_f64()))
    }
}

/// The status that an answer of `"ok": false` stands for.
fn refusal(body: &[u8]) -> Option<StatusCode> {
    let json = serde_json::from_slice::<Value>(body).ok().filter(|json| json["ok"] == false)?;
    let code = json["error_code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|code| *code >= 400);
    Some(code.and_then(|code| StatusCode::from_u16(code).ok()).unwrap_or(StatusCode::BAD_REQUEST))
}

fn web_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|error| format!("this is not a URL: {error}"))?;
    matches!(url.scheme(), "http" | "https").then_some(url).ok_or_else(|| "use an http or https URL".to_owned())
}
