//! Server-sent events.

use std::{fmt::Write, time::Duration};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::http::streamed;

/// Keeps proxies from closing a quiet stream, and finds the readers that have gone.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

const EXAMPLE: &str =
    "id: 42\nevent: run\ndata: {\"id\":\"run_019b8c4e\",\"hook\":\"deploy\",\"status\":\"running\"}\n\n";

pub fn routes(config: &mut ServiceConfig) {
    config.service(stream_workspace).service(stream_session);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Resume {
    /// Start after the message with this id. The `Last-Event-ID` header does the same, and outranks it.
    #[param(minimum = 0)]
    after: Option<i64>,
}

/// Follow a workspace
///
/// From now on, in order. The data of an `event` message is a `StoredEvent`, of a `hook` message a `StepNotice`, and
/// of a `run` message a `RunNotice`.
#[utoipa::path(
    tag = "streams",
    params(Resume, ("Last-Event-ID" = Option<i64>, Header, nullable = false, minimum = 0)),
    responses((status = 200, body = String, content_type = "text/event-stream", example = json!(EXAMPLE)), (status = 410)),
)]
#[get("/v1/stream")]
async fn stream_workspace(api: Api, request: HttpRequest, resume: Query<Resume>) -> Reply {
    follow(api, None, &request, resume.0).await
}

/// Follow a session
///
/// From its beginning, with the same messages as `/v1/stream`.
#[utoipa::path(
    tag = "streams",
    params(Resume, ("Last-Event-ID" = Option<i64>, Header, nullable = false, minimum = 0)),
    responses((status = 200, body = String, content_type = "text/event-stream", example = json!(EXAMPLE)), (status = 410)),
)]
#[get("/v1/sessions/{id}/stream")]
async fn stream_session(api: Api, request: HttpRequest, id: Path<String>, resume: Query<Resume>) -> Reply {
    follow(api, Some(id.into_inner()), &request, resume.0).await
}

async fn follow(api: Api, session: Option<String>, request: &HttpRequest, resume: Resume) -> Reply {
    let after = match request.headers().get("last-event-id").filter(|id| !id.is_empty()) {
        Some(id) => Some(id.to_str().ok().and_then(|id| id.parse().ok()).unwrap_or(-1)),
        None => resume.after,
    };
    if after.is_some_and(i64::is_negative) {
        return Err(Failure::new(Code::BadRequest, "resume from the `id` of a message that this stream sent"));
    }
    let batches = Box::pin(api.engine.stream(&api.caller, session, after).await?);
    let frames = stream::unfold(batches, async |mut batches| {
        let frame = match tokio::time::timeout(KEEP_ALIVE, batches.next()).await {
            Ok(batch) => batch?.map(|messages| {
                let mut frame = String::new();
                for message in messages {
                    let _ = write!(frame, "id: {}\nevent: {}\ndata: {}\n\n", message.id, message.name, message.data);
                }
                frame.into()
            }),
            Err(_) => Ok(Bytes::from_static(b": keep-alive\n\n")),
        };
        Some((frame, batches))
    });
    // Some clients and proxies hold the headers back until a first byte of body.
    streamed("text/event-stream", stream::iter([Ok(Bytes::from_static(b": open\n\n"))]).chain(frames))
}
