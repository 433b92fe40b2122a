//! MCP's Streamable HTTP transport, with no sessions, so that any node can answer.

use std::sync::Arc;

use actix_web::http::StatusCode;
use hookwright_model::error::Problem;
use http_body_util::BodyExt;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};

use super::prelude::*;
use crate::{
    http::{bearer, workspace},
    mcp::{Handler, Local},
};

pub fn routes(config: &mut ServiceConfig) {
    config.service(call_mcp);
}

/// Send an MCP message
///
/// One JSON-RPC message, answered in JSON. A tool allows the roles that its route allows.
#[utoipa::path(
    tag = "mcp",
    security(("token" = ["admin", "agent", "viewer"])),
    request_body(content = serde_json::Value, example = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})),
    responses(
        (status = 200, body = serde_json::Value),
        (status = 202, description = "A notification was taken."),
        (status = 400, description = "A JSON-RPC error, or a problem if the body is no message at all.",
            content((serde_json::Value = "application/json"), (Problem = "application/problem+json"))),
    ),
)]
#[post("/mcp")]
async fn call_mcp(api: Api, request: HttpRequest, body: Body) -> Reply {
    api.caller.reads()?;
    let local = Local { engine: api.engine, token: bearer(&request)?.to_owned(), workspace: workspace(&request) };
    // The token already keeps out a page that rebinds a name to this address.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    let service =
        StreamableHttpService::new(move || Ok(Handler(local.clone())), Arc::<NeverSessionManager>::default(), config);

    // actix and rmcp use different versions of the `http` crate.
    let ours = request.headers().iter().filter(|(name, _)| name.as_str().starts_with("mcp-"));
    let message = ours
        .fold(http::Request::post("/mcp"), |message, (name, value)| message.header(name.as_str(), value.as_bytes()));
    let message = message
        .header("host", "localhost")
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json")
        .body(body.text()?.trim_start_matches('\u{feff}').to_owned());
    let (head, answer) = service.handle(message.map_err(Error::internal)?).await.into_parts();
    let answer = answer.collect().await.map_err(Error::internal)?.to_bytes();
    match head.headers.get("content-type").and_then(|kind| kind.to_str().ok()) {
        Some(kind) if !kind.starts_with("text/plain") => {
            let status = StatusCode::from_u16(head.status.as_u16()).map_err(Error::internal)?;
            Ok(HttpResponse::build(status).content_type(kind).body(answer))
        }
        _ if head.status.is_success() => Ok(HttpResponse::Accepted().finish()),
        _ => {
            let cause = String::from_utf8_lossy(&answer);
            Err(Failure::new(
                Code::BadRequest,
                format!("this is not an MCP message: {}", hookwright_model::text::clip(&cause, 300)),
            ))
        }
    }
}
