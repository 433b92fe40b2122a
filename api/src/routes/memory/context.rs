//! Context assembly, with its sources and rules.

use hookwright_model::api::memory::*;

use super::{Memory, Reads, Writes, whole};
use crate::routes::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(assemble_context).service(list_context_sources).service(get_context_source);
    config.service(set_context_source).service(delete_context_source).service(list_context_rules);
    config.service(get_context_rules).service(set_context_rules).service(delete_context_rules);
}

/// Assemble a context within a budget of tokens
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent", "viewer"])),
    responses((status = 200, body = AssembledContext)),
)]
#[post("/v1/memory/context")]
async fn assemble_context(Memory(memory): Reads, body: Json<ContextRequest>) -> Reply {
    ok(memory.assemble(body.0).await?)
}

/// List context sources
#[utoipa::path(tag = "memory", responses((status = 200, body = Page<ContextSource>)))]
#[get("/v1/memory/sources")]
async fn list_context_sources(Memory(memory): Reads) -> Reply {
    whole(memory.sources().await?)
}

/// Get a context source
#[utoipa::path(tag = "memory", responses((status = 200, body = ContextSource)))]
#[get("/v1/memory/sources/{name}")]
async fn get_context_source(Memory(memory): Reads, name: Path<String>) -> Reply {
    ok(memory.source(&name).await?)
}

/// Set a context source
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = ContextSource)),
)]
#[put("/v1/memory/sources/{name}")]
async fn set_context_source(Memory(memory): Writes, name: Path<String>, body: Json<ContextSource>) -> Reply {
    ok(memory.put_source(&name, body.0).await?)
}

/// Delete a context source
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 204)))]
#[delete("/v1/memory/sources/{name}")]
async fn delete_context_source(Memory(memory): Writes, name: Path<String>) -> Reply {
    memory.delete_source(&name).await?;
    no_content()
}

/// List sets of context rules
#[utoipa::path(tag = "memory", responses((status = 200, body = Page<ContextRules>)))]
#[get("/v1/memory/rules")]
async fn list_context_rules(Memory(memory): Reads) -> Reply {
    whole(memory.rule_sets().await?)
}

/// Get a set of context rules
#[utoipa::path(tag = "memory", responses((status = 200, body = ContextRules)))]
#[get("/v1/memory/rules/{name}")]
async fn get_context_rules(Memory(memory): Reads, name: Path<String>) -> Reply {
    ok(memory.rule_set(&name).await?)
}

/// Store a set of context rules
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = ContextRules)),
)]
#[put("/v1/memory/rules/{name}")]
async fn set_context_rules(Memory(memory): Writes, name: Path<String>, body: Json<ContextRules>) -> Reply {
    ok(memory.put_rule_set(&name, body.0).await?)
}

/// Delete a set of context rules
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 204)))]
#[delete("/v1/memory/rules/{name}")]
async fn delete_context_rules(Memory(memory): Writes, name: Path<String>) -> Reply {
    memory.delete_rule_set(&name).await?;
    no_content()
}
