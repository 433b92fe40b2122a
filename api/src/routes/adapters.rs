//! The route that `hookwright adapter` calls.

use hookwright_model::agents::{Agent, Place};

use super::{events::idempotency_key, prelude::*};

/// Relay a coding agent's hook call
///
/// Takes the payload as the agent wrote it, raises the events that it stands for, and answers in the agent's dialect.
/// An empty payload or an event that is not mapped gives `{}`. Without `workspace`, the agent's folder picks one.
#[utoipa::path(
    tag = "events",
    security(("token" = ["admin", "agent", "sender"])),
    params(
        ("agent" = inline(Agent), Path),
        Place,
        Spooled,
        ("Idempotency-Key" = Option<String>, Header, nullable = false,
            description = "Sending a key again gives the first answer, and runs nothing."),
    ),
    request_body = std::collections::HashMap<String, serde_json::Value>,
    responses((status = 200, body = std::collections::HashMap<String, serde_json::Value>), (status = 409), (status = 429)),
)]
#[post("/v1/adapters/{agent}")]
pub async fn relay_agent_call(
    api: Api,
    request: HttpRequest,
    agent: Path<String>,
    place: Query<Place>,
    spooled: Query<Spooled>,
    body: Body,
) -> Reply {
    api.caller.sends()?;
    let agent = agent.parse().map_err(|why| Error::new(Code::NotFound, why))?;
    ok(api.engine.relay(&api.caller, agent, &body.0, place.0, spooled.0, idempotency_key(&request)?).await?)
}
