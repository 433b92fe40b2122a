//! Ingestion pipelines.

use hookwright_model::api::memory::*;

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_pipelines).service(create_pipeline).service(get_pipeline);
    config.service(update_pipeline).service(delete_pipeline).service(execute_pipeline);
}

/// List pipelines
#[utoipa::path(tag = "pipelines", params(Paging), responses((status = 200, body = Page<StoredPipeline>)))]
#[get("/v1/pipelines")]
async fn list_pipelines(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.pipelines(&api.caller, paging.0.window()?)?)
}

/// Create a pipeline
#[utoipa::path(
    tag = "pipelines",
    request_body(content((Pipeline = "application/json"), (Pipeline = "application/yaml"))),
    responses((status = 201, body = StoredPipeline), (status = 409)),
)]
#[post("/v1/pipelines")]
async fn create_pipeline(Admin(api): Admin, body: Body) -> Reply {
    created(api.engine.create_pipeline(&api.caller, body.text()?).await?)
}

/// Get a pipeline
#[utoipa::path(tag = "pipelines", responses((status = 200, body = StoredPipeline)))]
#[get("/v1/pipelines/{name}")]
async fn get_pipeline(api: Api, name: Path<String>) -> Reply {
    ok(api.engine.pipeline(&api.caller, &name)?)
}

/// Replace a pipeline
#[utoipa::path(
    tag = "pipelines",
    request_body(content((Pipeline = "application/json"), (Pipeline = "application/yaml"))),
    responses((status = 200, body = StoredPipeline), (status = 409)),
)]
#[put("/v1/pipelines/{name}")]
async fn update_pipeline(Admin(api): Admin, name: Path<String>, body: Body) -> Reply {
    ok(api.engine.update_pipeline(&api.caller, &name, body.text()?).await?)
}

/// Delete a pipeline
#[utoipa::path(tag = "pipelines", responses((status = 204), (status = 409)))]
#[delete("/v1/pipelines/{name}")]
async fn delete_pipeline(Admin(api): Admin, name: Path<String>) -> Reply {
    api.engine.delete_pipeline(&api.caller, &name).await?;
    no_content()
}

/// Run a pipeline and wait for it
#[utoipa::path(
    tag = "pipelines",
    security(("token" = ["admin", "agent"])),
    responses((status = 200, body = Ingested), (status = 409), (status = 502)),
)]
#[post("/v1/pipelines/{name}/execute")]
async fn execute_pipeline(api: Api, name: Path<String>, body: Json<PipelineInput>) -> Reply {
    ok(api.engine.run_pipeline(&api.caller, &name, body.0.input).await?)
}
