//! The overview, the settings, the inbox and dreaming.

use hookwright_model::api::memory::*;

use super::{Memory, Reads};
use crate::routes::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(get_memory).service(get_memory_settings).service(set_memory_settings);
    config.service(list_inbox).service(get_dreaming).service(dream);
}

/// Say what memory holds and which models it uses
#[utoipa::path(tag = "memory", responses((status = 200, body = MemoryOverview)))]
#[get("/v1/memory")]
async fn get_memory(Memory(memory): Reads) -> Reply {
    ok(memory.overview().await?)
}

/// Get the settings of extraction and dreaming
#[utoipa::path(tag = "memory", responses((status = 200, body = MemorySettings)))]
#[get("/v1/memory/settings")]
async fn get_memory_settings(api: Api) -> Reply {
    ok(api.engine.memory_settings(&api.caller)?)
}

/// Replace the settings of extraction and dreaming
///
/// Switching either on sends the workspace's transcripts or notes to the chat model.
#[utoipa::path(tag = "memory", responses((status = 200, body = MemorySettings), (status = 409)))]
#[put("/v1/memory/settings")]
async fn set_memory_settings(Admin(api): Admin, body: Json<MemorySettings>) -> Reply {
    ok(api.engine.set_memory_settings(&api.caller, body.0).await?)
}

/// List the extractor's candidates
#[utoipa::path(tag = "memory", params(InboxFilter, Paging), responses((status = 200, body = Page<InboxItem>)))]
#[get("/v1/memory/inbox")]
async fn list_inbox(Memory(memory): Reads, filter: Query<InboxFilter>, paging: Query<Paging>) -> Reply {
    ok(memory.inbox(&filter.0, paging.0.window()?).await?)
}

/// Say what each of dreaming's gates would answer
#[utoipa::path(tag = "memory", responses((status = 200, body = Dreaming)))]
#[get("/v1/memory/dreaming")]
async fn get_dreaming(api: Api) -> Reply {
    ok(api.engine.dreaming(&api.caller).await?)
}

/// Dream now, if the gates are open
///
/// A closed gate is not an error: `triggered` is false and `blockedBy` names it.
#[utoipa::path(tag = "memory", responses((status = 200, body = Dreaming), (status = 409), (status = 502)))]
#[post("/v1/memory/dreaming")]
async fn dream(Admin(api): Admin) -> Reply {
    ok(api.engine.dream(&api.caller).await?)
}
