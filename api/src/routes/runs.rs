//! Runs and their output.

use super::prelude::*;
use crate::http::streamed;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_runs).service(retry_failures).service(get_run).service(get_run_output);
    config.service(cancel_run).service(retry_run);
}

/// List runs
#[utoipa::path(tag = "runs", params(RunFilter, Paging), responses((status = 200, body = Page<Run>)))]
#[get("/v1/runs")]
async fn list_runs(api: Api, filter: Query<RunFilter>, paging: Query<Paging>) -> Reply {
    ok(api.engine.runs(&api.caller, filter.0, paging.0.window()?).await?)
}

/// Retry every run that failed since a time
#[utoipa::path(tag = "runs", responses((status = 200, body = Retried), (status = 429)))]
#[post("/v1/runs/retry")]
async fn retry_failures(Admin(api): Admin, body: Json<RetryFailures>) -> Reply {
    ok(api.engine.retry_failures(&api.caller, body.0).await?)
}

/// Get a run
#[utoipa::path(tag = "runs", responses((status = 200, body = Run)))]
#[get("/v1/runs/{id}")]
async fn get_run(api: Api, id: Path<String>) -> Reply {
    ok(api.engine.run(&api.caller, &id).await?)
}

/// Read or follow a run's output
#[utoipa::path(
    tag = "runs",
    params(OutputOptions),
    responses((status = 200, body = String, content_type = "text/plain", example = "Deployed 4f1c9e2\n")),
)]
#[get("/v1/runs/{id}/output")]
async fn get_run_output(api: Api, id: Path<String>, options: Query<OutputOptions>) -> Reply {
    streamed("text/plain; charset=utf-8", api.engine.run_output(&api.caller, &id, options.0).await?)
}

/// Cancel a run
///
/// A running command's whole process group is ended.
#[utoipa::path(tag = "runs", responses((status = 200, body = Run), (status = 409, description = "It has finished.")))]
#[post("/v1/runs/{id}/cancel")]
async fn cancel_run(api: Api, id: Path<String>) -> Reply {
    ok(api.engine.cancel_run(&api.caller, &id).await?)
}

/// Queue a finished run again
#[utoipa::path(
    tag = "runs",
    responses((status = 200, body = Run), (status = 409, description = "It has not finished."), (status = 429)),
)]
#[post("/v1/runs/{id}/retry")]
async fn retry_run(api: Api, id: Path<String>) -> Reply {
    ok(api.engine.retry_run(&api.caller, &id).await?)
}
