//! File watchers, repository watchers and schedules.

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_sources);
}

/// List the workspace's sources
///
/// Its file watcher, its repository watcher and each schedule, with any problem that makes one miss events.
#[utoipa::path(tag = "sources", responses((status = 200, body = Page<SourceStatus>)))]
#[get("/v1/sources")]
async fn list_sources(api: Api) -> Reply {
    ok(Page { items: api.engine.sources(&api.caller).await?, next: None })
}
