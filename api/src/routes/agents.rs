//! Hookwright's own agents, and their threads.

use hookwright_agent::api::*;
use serde_json::{Map, Value};

use super::prelude::*;
use crate::http::{accepted, from_value};

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_agents).service(create_agent).service(get_agent).service(update_agent);
    config.service(delete_agent).service(run_agent).service(run_agent_slot);
    config.service(list_threads).service(get_thread).service(list_thread_messages);
}

/// List agents
#[utoipa::path(tag = "agents", params(Paging), responses((status = 200, body = Page<StoredAgent>)))]
#[get("/v1/agents")]
async fn list_agents(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.agents(&api.caller, paging.0.window()?)?)
}

/// Create an agent
#[utoipa::path(
    tag = "agents",
    request_body(content((AgentDefinition = "application/json"), (AgentDefinition = "application/yaml"))),
    responses((status = 201, body = StoredAgent), (status = 409)),
)]
#[post("/v1/agents")]
async fn create_agent(Admin(api): Admin, body: Body) -> Reply {
    created(api.engine.save_agent(&api.caller, None, body.text()?).await?)
}

/// Get an agent
#[utoipa::path(tag = "agents", responses((status = 200, body = StoredAgent)))]
#[get("/v1/agents/{id}")]
async fn get_agent(api: Api, id: Path<String>) -> Reply {
    ok(api.engine.agent(&api.caller, &id)?)
}

/// Replace an agent
#[utoipa::path(
    tag = "agents",
    request_body(content((AgentDefinition = "application/json"), (AgentDefinition = "application/yaml"))),
    responses((status = 200, body = StoredAgent), (status = 409, description = "It is declared in a file.")),
)]
#[put("/v1/agents/{id}")]
async fn update_agent(Admin(api): Admin, id: Path<String>, body: Body) -> Reply {
    ok(api.engine.save_agent(&api.caller, Some(&id), body.text()?).await?)
}

/// Delete an agent
#[utoipa::path(tag = "agents", responses((status = 204), (status = 409, description = "It is declared in a file.")))]
#[delete("/v1/agents/{id}")]
async fn delete_agent(Admin(api): Admin, id: Path<String>) -> Reply {
    api.engine.delete_agent(&api.caller, &id).await?;
    no_content()
}

/// Run an agent
///
/// A run that fails is still a 200, with the status `failed`. Follow or cancel it like any other run.
#[utoipa::path(
    tag = "agents",
    security(("token" = ["admin", "agent"])),
    request_body = AgentRequest,
    responses(
        (status = 200, body = AgentRun),
        (status = 202, body = AgentRun, description = "With `wait: false`, the run is queued."),
        (status = 409),
        (status = 429),
    ),
)]
#[post("/v1/agents/{id}/run")]
async fn run_agent(api: Api, id: Path<String>, body: Json<Map<String, Value>>) -> Reply {
    api.caller.proposes()?;
    let run = api.engine.run_agent(&api.caller, &id, AgentRequest::read(body.0)?).await?;
    if run.status.is_finished() { ok(run) } else { accepted(run) }
}

/// Run one slot's processors on an outside loop's conversation
#[utoipa::path(
    tag = "agents",
    params(("id" = String, Path), ("slot" = inline(Slot), Path)),
    security(("token" = ["admin", "agent"])),
    request_body = SlotIn,
    responses((status = 200, body = SlotOut), (status = 409), (status = 502)),
)]
#[post("/v1/agents/{id}/slots/{slot}")]
async fn run_agent_slot(api: Api, path: Path<(String, String)>, body: Json<Map<String, Value>>) -> Reply {
    api.caller.proposes()?;
    let slot = from_value(path.1.as_str().into()).map_err(|error| Error::new(Code::NotFound, error.detail))?;
    ok(api.engine.run_slot(&api.caller, &path.0, slot, SlotIn::read(body.0)?).await?)
}

/// List threads
#[utoipa::path(tag = "agents", params(ThreadFilter, Paging), responses((status = 200, body = Page<Thread>)))]
#[get("/v1/threads")]
async fn list_threads(api: Api, filter: Query<ThreadFilter>, paging: Query<Paging>) -> Reply {
    ok(api.engine.threads(&api.caller, filter.0, paging.0.window()?).await?)
}

/// Get a thread
#[utoipa::path(tag = "agents", responses((status = 200, body = Thread)))]
#[get("/v1/threads/{id}")]
async fn get_thread(api: Api, id: Path<String>) -> Reply {
    ok(api.engine.thread(&api.caller, &id).await?)
}

/// List a thread's messages, and what each processor changed
#[utoipa::path(tag = "agents", params(Paging), responses((status = 200, body = Page<ThreadEntry>)))]
#[get("/v1/threads/{id}/messages")]
async fn list_thread_messages(api: Api, id: Path<String>, paging: Query<Paging>) -> Reply {
    ok(api.engine.thread_messages(&api.caller, &id, paging.0.window()?).await?)
}
