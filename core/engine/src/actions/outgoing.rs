//! `callHttp` and `sendToGateway`.

use std::time::Duration;

use hookwright_exec::{
    http::{self, Answer, Request},
    mask::Masker,
};
use hookwright_model::{
    Event,
    hook::{CallHttp, SendToGateway},
    patch::{BadReply, Reply},
    text::clip,
};
use serde_json::{Value, json};

use super::{Again, Attempt, Call, Done, Failure, mask_bytes};
use crate::gateways;

/// How much of an answer a run's result keeps.
const KEPT: usize = 64 << 10;
/// A chat that has not answered by now is down, and should not hold a place for the hook's whole timeout.
const CHAT_TIMEOUT: Duration = Duration::from_secs(30);

impl From<http::Failure> for Failure {
    fn from(failure: http::Failure) -> Self {
        Self { again: failure.retry_in.map_or(Again::Never, Again::After), ..Self::new(failure.message) }
    }
}

pub async fn call(call: &Call<'_>, attempt: &Attempt, action: &CallHttp) -> Result<Done, Failure> {
    deliver(call, attempt, request(call, action, &attempt.run)?, call.time_left()).await
}

pub async fn answer(call: &Call<'_>, action: &CallHttp) -> Result<Reply, BadReply> {
    let masker = Masker::new(call.space.masked());
    let exchange = async {
        let answer = request(call, action, &call.event.id)?.send(call.time_left()).await?;
        match answer.failure() {
            Some(failure) => Err(failure.into()),
            None if answer.cut => Err(Failure::new("the answer is larger than 1 MiB")),
            None => Ok(answer.body),
        }
    };
    let body = exchange.await.map_err(|failure| BadReply::new(masker.text(&failure.error)))?;
    Reply::parse(&mask_bytes(&masker, &body))
}

pub async fn send(call: &Call<'_>, attempt: &Attempt, action: &SendToGateway) -> Result<Done, Failure> {
    let name = action.gateway.as_deref().unwrap_or(gateways::DEFAULT);
    let gateway =
        call.engine.gateway_settings(&call.event.workspace, name).map_err(|error| Failure::lasting(error.detail))?;
    let text = attempt.output.mask(&action.message.clone().unwrap_or_else(|| summary(call.event)));
    attempt.output.hide(gateway.secrets());
    let event = || serde_json::from_slice(&call.event_json()).unwrap_or_default();
    deliver(call, attempt, gateway.request(&attempt.run, &text, event)?, CHAT_TIMEOUT).await
}

fn request(call: &Call, action: &CallHttp, id: &str) -> Result<Request, Failure> {
    let secret = action.secret.as_deref().map(|name| call.space.secret(name)).transpose().map_err(Failure::lasting)?;
    let mut request = Request::for_call(action, || call.event_json())?;
    for (header, name) in &action.secret_headers {
        request.set_header(header, call.space.secret(name).map_err(Failure::lasting)?.trim())?;
    }
    Ok(request.identify(id, secret)?)
}

async fn deliver(call: &Call<'_>, attempt: &Attempt, request: Request, timeout: Duration) -> Result<Done, Failure> {
    let answer = call.bounded(attempt, async { Ok(request.send(timeout).await?) }).await?;
    let Answer { status, body, .. } = &answer;
    let body = attempt.output.mask(&String::from_utf8_lossy(body));
    let body = clip(&body, KEPT);
    attempt.output.line(format!("{status}\n{body}").trim_end());
    let result =
        Some(json!({"status": status.as_u16(), "body": serde_json::from_str::<Value>(body).unwrap_or(body.into())}));
    match answer.failure() {
        Some(failure) => Err(Failure { result, ..failure.into() }),
        None => Ok(Done { result, exit_code: None }),
    }
}

/// One line, such as `git.push in app: acme/app main`.
fn summary(event: &Event) -> String {
    let fields = ["repository", "branch", "tag", "path", "hook", "tool_id", "title", "message", "error"];
    let facts = fields.iter().filter_map(|field| event.text(field)?.lines().next()).map(|fact| clip(fact, 200));
    let line = format!("{} in {}: {}", event.kind, event.workspace, facts.collect::<Vec<_>>().join(" "));
    line.trim_end_matches([':', ' ']).to_owned()
}
