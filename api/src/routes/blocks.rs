//! Action blocks, and the socket that JavaScript blocks connect to.

use std::time::Duration;

use actix_web::web::{self, Payload};
use actix_ws::{AggregatedMessage, AggregatedMessageStream, Session};
use hookwright_engine::blocks::Socket;

use super::prelude::*;

/// A client that does not answer the first ping is spoken to after this long.
const TIME_TO_PONG: Duration = Duration::from_secs(2);

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_blocks).service(create_block).service(get_block);
    config.service(update_block).service(delete_block).service(execute_block);
    config.service(create_sdk_ticket).route("/codebolt", web::get().to(open_socket));
}

/// List blocks
///
/// Of blocks that share a name, only the one in force is listed.
#[utoipa::path(tag = "blocks", params(Paging), responses((status = 200, body = Page<Block>)))]
#[get("/v1/blocks")]
async fn list_blocks(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.blocks(&api.caller, paging.0.window()?)?)
}

/// Create a block
#[utoipa::path(tag = "blocks", responses((status = 201, body = Block), (status = 409)))]
#[post("/v1/blocks")]
async fn create_block(Admin(api): Admin, body: Json<BlockIn>) -> Reply {
    created(api.engine.save_block(&api.caller, None, body.0).await?)
}

/// Get a block
#[utoipa::path(tag = "blocks", responses((status = 200, body = Block)))]
#[get("/v1/blocks/{name}")]
async fn get_block(api: Api, name: Path<String>) -> Reply {
    ok(api.engine.block(&api.caller, &name)?)
}

/// Replace a block
#[utoipa::path(
    tag = "blocks",
    responses((status = 200, body = Block), (status = 409, description = "It was not made through the API.")),
)]
#[put("/v1/blocks/{name}")]
async fn update_block(Admin(api): Admin, name: Path<String>, body: Json<BlockIn>) -> Reply {
    ok(api.engine.save_block(&api.caller, Some(&name), body.0).await?)
}

/// Delete a block
#[utoipa::path(
    tag = "blocks",
    responses((status = 204), (status = 409, description = "It was not made through the API.")),
)]
#[delete("/v1/blocks/{name}")]
async fn delete_block(Admin(api): Admin, name: Path<String>) -> Reply {
    api.engine.delete_block(&api.caller, &name).await?;
    no_content()
}

/// Run a block and wait for its result
///
/// A block that fails is still a 200, with the status `failed`.
#[utoipa::path(
    tag = "blocks",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = Executed), (status = 429)),
)]
#[post("/v1/blocks/{name}/execute")]
async fn execute_block(api: Api, name: Path<String>, body: Json<Execute>) -> Reply {
    ok(api.engine.execute_block(&api.caller, &name, body.0).await?)
}

/// Get a ticket for an SDK script
#[utoipa::path(
    tag = "blocks",
    security(("token" = ["admin", "agent", "viewer"])),
    responses((status = 201, body = SdkTicket)),
)]
#[post("/v1/sdk-tickets")]
async fn create_sdk_ticket(api: Api) -> Reply {
    created(api.engine.sdk_ticket(&api.caller)?)
}

/// The query is never logged: Codebolt's SDK puts its whole environment there.
async fn open_socket(request: HttpRequest, payload: Payload) -> Reply {
    let field = |name: &str| {
        let mut fields = form_urlencoded::parse(request.query_string().as_bytes());
        fields.find_map(|(key, value)| (key == name).then_some(value))
    };
    let engine = crate::http::engine(&request);
    let socket = engine.open_socket(&field("agentId").unwrap_or_default(), field("id").as_deref())?;
    let (response, session, messages) =
        actix_ws::handle(&request, payload).map_err(|error| Failure::new(Code::BadRequest, error.to_string()))?;
    let limit = engine.settings().limits.request_bytes;
    let messages = messages.max_frame_size(limit).aggregate_continuations().max_continuation_size(limit);
    actix_web::rt::spawn(relay(socket, session, messages, field("id").is_some()));
    Ok(response)
}

/// Codebolt's SDK starts to listen a moment after its socket opens, and drops a frame that came with the handshake.
/// So it is pinged first, and nothing is sent until it has said something.
async fn relay(socket: Socket, session: Session, mut messages: AggregatedMessageStream, is_codebolts: bool) {
    let Socket { from_block, mut to_block } = socket;
    let (mut writer, mut answerer) = (session.clone(), session.clone());
    let (silence, heard) = tokio::sync::oneshot::channel::<()>();
    let mut silence = Some(silence);
    let write = async {
        if is_codebolts && writer.ping(br#"{"type":"ping"}"#).await.is_ok() {
            let _ = actix_web::rt::time::timeout(TIME_TO_PONG, heard).await;
        }
        while let Some(text) = to_block.recv().await {
            // A block that has gone may still have frames waiting to be read.
            let _ = writer.text(text).await;
        }
    };
    let read = async {
        while let Some(message) = messages.recv().await {
            drop(silence.take());
            let frame = match message {
                Ok(AggregatedMessage::Text(text)) => Ok(text.into_bytes()),
                Ok(AggregatedMessage::Binary(bytes)) => Ok(bytes),
                Ok(AggregatedMessage::Ping(bytes)) if answerer.pong(&bytes).await.is_ok() => continue,
                Ok(AggregatedMessage::Pong(_)) => continue,
                Ok(_) | Err(actix_ws::ProtocolError::Io(_)) => break,
                Err(error) => Err(error.to_string()),
            };
            if from_block.send(frame).await.is_err() {
                break;
            }
        }
    };
    tokio::select! {
        () = write => {}
        () = read => {}
    }
    drop(from_block);
    // The block may be gone already.
    let _ = session.close(Some(actix_ws::CloseCode::Normal.into())).await;
}
