//! Episodic memories, key-value records and graphs.

use hookwright_model::api::memory::*;

use super::{Memory, Reads, Writes, whole};
use crate::routes::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_episodes).service(delete_episode).service(list_episodic_events);
    config.service(append_episodic_event).service(list_records).service(get_record);
    config.service(set_record).service(delete_record).service(list_graphs);
    config.service(get_graph).service(add_to_graph).service(delete_graph);
    config.service(delete_graph_node).service(delete_graph_edge);
}

/// List episodic memories
///
/// A session's id also reads as one, and is listed under `/v1/sessions`.
#[utoipa::path(tag = "memory", params(Paging), responses((status = 200, body = Page<Episode>)))]
#[get("/v1/memory/episodes")]
async fn list_episodes(Memory(memory): Reads, paging: Query<Paging>) -> Reply {
    ok(memory.episodes(paging.0.window()?).await?)
}

/// Delete an episodic memory
///
/// A session's own events stay in the history.
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 204)))]
#[delete("/v1/memory/episodes/{id}")]
async fn delete_episode(Memory(memory): Writes, id: Path<String>) -> Reply {
    memory.delete_episode(&id).await?;
    no_content()
}

/// List an episodic memory's events
#[utoipa::path(tag = "memory", params(EpisodeFilter, Paging), responses((status = 200, body = Page<EpisodicEvent>)))]
#[get("/v1/memory/episodes/{id}/events")]
async fn list_episodic_events(
    Memory(memory): Reads,
    id: Path<String>,
    filter: Query<EpisodeFilter>,
    paging: Query<Paging>,
) -> Reply {
    ok(memory.episode(&id, &filter.0, paging.0.window()?).await?)
}

/// Append an event to an episodic memory
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    responses((status = 201, body = EpisodicEvent), (status = 409)),
)]
#[post("/v1/memory/episodes/{id}/events")]
async fn append_episodic_event(Memory(memory): Writes, id: Path<String>, body: Json<EpisodicEventIn>) -> Reply {
    created(memory.append(&id, body.0).await?)
}

/// List key-value records
#[utoipa::path(tag = "memory", params(KvFilter, Paging), responses((status = 200, body = Page<KvRecord>)))]
#[get("/v1/memory/kv")]
async fn list_records(Memory(memory): Reads, filter: Query<KvFilter>, paging: Query<Paging>) -> Reply {
    ok(memory.records(&filter.0, paging.0.window()?).await?)
}

/// Get a record
#[utoipa::path(tag = "memory", params(KvPlace), responses((status = 200, body = KvRecord)))]
#[get("/v1/memory/kv/{key}")]
async fn get_record(Memory(memory): Reads, key: Path<String>, place: Query<KvPlace>) -> Reply {
    ok(memory.record(&place.0, &key).await?)
}

/// Set a record
#[utoipa::path(
    tag = "memory",
    security(("token" = ["admin", "agent"])),
    params(KvPlace),
    responses((status = 200, body = KvRecord)),
)]
#[put("/v1/memory/kv/{key}")]
async fn set_record(Memory(memory): Writes, key: Path<String>, place: Query<KvPlace>, body: Json<KvIn>) -> Reply {
    ok(memory.put_record(place.0, &key, body.0.value).await?)
}

/// Delete a record
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), params(KvPlace), responses((status = 204)))]
#[delete("/v1/memory/kv/{key}")]
async fn delete_record(Memory(memory): Writes, key: Path<String>, place: Query<KvPlace>) -> Reply {
    memory.delete_record(&place.0, &key).await?;
    no_content()
}

/// List graphs
#[utoipa::path(tag = "memory", responses((status = 200, body = Page<GraphSummary>)))]
#[get("/v1/memory/graphs")]
async fn list_graphs(Memory(memory): Reads) -> Reply {
    whole(memory.graphs().await?)
}

/// Read a graph's nodes and edges
#[utoipa::path(tag = "memory", params(GraphFilter, Paging), responses((status = 200, body = Graph)))]
#[get("/v1/memory/graphs/{name}")]
async fn get_graph(
    Memory(memory): Reads,
    name: Path<String>,
    filter: Query<GraphFilter>,
    paging: Query<Paging>,
) -> Reply {
    ok(memory.graph(&name, &filter.0, paging.0.window()?).await?)
}

/// Store nodes and edges
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 200, body = GraphIn)))]
#[post("/v1/memory/graphs/{name}")]
async fn add_to_graph(Memory(memory): Writes, name: Path<String>, body: Json<GraphIn>) -> Reply {
    ok(memory.put_graph(&name, body.0).await?)
}

/// Delete a graph
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 204)))]
#[delete("/v1/memory/graphs/{name}")]
async fn delete_graph(Memory(memory): Writes, name: Path<String>) -> Reply {
    memory.delete_graph(&name).await?;
    no_content()
}

/// Delete a node and its edges
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 204)))]
#[delete("/v1/memory/graphs/{name}/nodes/{id}")]
async fn delete_graph_node(Memory(memory): Writes, path: Path<(String, String)>) -> Reply {
    memory.delete_node(&path.0, &path.1).await?;
    no_content()
}

/// Delete an edge
#[utoipa::path(tag = "memory", security(("token" = ["admin", "agent"])), responses((status = 204)))]
#[delete("/v1/memory/graphs/{name}/edges/{id}")]
async fn delete_graph_edge(Memory(memory): Writes, path: Path<(String, String)>) -> Reply {
    memory.delete_edge(&path.0, &path.1).await?;
    no_content()
}
