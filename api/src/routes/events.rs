//! Sending events, their history, and the catalog of their types.

use hookwright_model::{
    catalog::{self, EventType},
    matching::Explanation,
};

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_events).service(get_event).service(explain_event).service(replay_event);
    config.service(list_sessions).service(list_event_types);
}

/// Send an event
///
/// Sync hooks decide on it and may patch it, and async hooks are queued. When the reply comes, all of it is on disk.
/// A denied event is a 200 too: read `decision`.
#[utoipa::path(
    tag = "events",
    security(("token" = ["admin", "agent", "sender"])),
    params(
        EmitOptions,
        ("Idempotency-Key" = Option<String>, Header, nullable = false,
            description = "Sending a key again gives the first answer, and runs nothing."),
    ),
    responses(
        (status = 200, body = Answer, example = json!({
            "id": "evt_019b8c4e7a2f7c31a4d05e6f708192a3",
            "decision": "deny",
            "reason": "Releases are frozen.",
            "context": null,
            "chain": [{"hook": "freeze", "outcome": "denied", "decision": "deny", "durationMs": 0.01}],
            "runs": [],
        })),
        (status = 409, description = "The key was used for another event, or the chain of causes is too long."),
        (status = 429),
    ),
)]
#[post("/v1/events")]
pub async fn send_event(api: Api, request: HttpRequest, options: Query<EmitOptions>, body: Json<EventIn>) -> Reply {
    // Boxed, since actix moves a handler's future several times.
    ok(Box::pin(api.engine.emit(&api.caller, body.0, options.0, idempotency_key(&request)?)).await?)
}

pub fn idempotency_key(request: &HttpRequest) -> Result<Option<&str>, Error> {
    let key = request.headers().get("idempotency-key").map(|key| key.to_str()).transpose();
    key.map_err(|_| Error::new(Code::BadRequest, "write `Idempotency-Key` in ASCII"))
}

/// List events
#[utoipa::path(tag = "events", params(EventFilter, Paging), responses((status = 200, body = Page<StoredEvent>)))]
#[get("/v1/events")]
async fn list_events(api: Api, filter: Query<EventFilter>, paging: Query<Paging>) -> Reply {
    ok(api.engine.events(&api.caller, filter.0, paging.0.window()?).await?)
}

/// Get an event
#[utoipa::path(tag = "events", responses((status = 200, body = StoredEvent)))]
#[get("/v1/events/{id}")]
async fn get_event(api: Api, id: Path<String>) -> Reply {
    ok(api.engine.event(&api.caller, &id).await?)
}

/// Say why each hook does or does not fire for an event
#[utoipa::path(tag = "events", responses((status = 200, body = Page<Explanation>)))]
#[get("/v1/events/{id}/explain")]
async fn explain_event(api: Api, id: Path<String>) -> Reply {
    ok(Page { items: api.engine.explain(&api.caller, &id).await?, next: None })
}

/// Send a stored event again
///
/// It becomes a new event, with its data as it first arrived, and meets the hooks as they are now.
#[utoipa::path(tag = "events", responses((status = 200, body = Answer), (status = 409), (status = 429)))]
#[post("/v1/events/{id}/replay")]
async fn replay_event(api: Api, id: Path<String>) -> Reply {
    ok(api.engine.replay(&api.caller, &id).await?)
}

/// List sessions
#[utoipa::path(tag = "events", params(Paging), responses((status = 200, body = Page<Session>)))]
#[get("/v1/sessions")]
async fn list_sessions(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.sessions(&api.caller, paging.0.window()?).await?)
}

/// List every type of event
#[utoipa::path(
    tag = "events",
    security(("token" = ["admin", "agent", "sender", "viewer"])),
    responses((status = 200, body = Page<EventType>)),
)]
#[get("/v1/catalog")]
async fn list_event_types(_: Api) -> Reply {
    ok(Page { items: catalog::all().iter().collect(), next: None })
}
