//! Health, counts and metrics.

use std::time::Duration;

use actix_web::web;
use hookwright_model::{GLOBAL, Span};
use prometheus_client::{
    encoding::text::encode,
    metrics::{family::Family, gauge::Gauge, info::Info},
    registry::Registry,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::prelude::*;
use crate::http;

pub fn routes(config: &mut ServiceConfig) {
    config.service(get_stats).service(get_activity).service(get_metrics);
}

pub fn health_routes(config: &mut ServiceConfig) {
    config.service(check_alive).service(check_ready).route("/healthz", web::head().to(HttpResponse::Ok));
    config.route("/readyz", web::head().to(readiness));
}

#[derive(Serialize, ToSchema)]
struct Status {
    #[schema(example = "ok")]
    status: &'static str,
}

/// Check that the process answers
#[utoipa::path(tag = "system", responses((status = 200, body = Status)))]
#[get("/healthz")]
async fn check_alive() -> Reply {
    ok(Status { status: "ok" })
}

/// Check that the server can take events
///
/// It cannot while its database is out of reach, or while it shuts down.
#[utoipa::path(tag = "system", responses((status = 200, body = Status)))]
#[get("/readyz")]
async fn check_ready(request: HttpRequest) -> Reply {
    readiness(request).await
}

async fn readiness(request: HttpRequest) -> Reply {
    http::engine(&request).ready().await?;
    ok(Status { status: "ok" })
}

/// Count the stored events and runs
#[utoipa::path(tag = "system", responses((status = 200, body = Stats)))]
#[get("/v1/stats")]
async fn get_stats(api: Api) -> Reply {
    ok(api.engine.stats(&api.caller).await?)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Period {
    /// How far back to go. Defaults to `1h`.
    span: Option<Span>,
}

/// Get recent activity as a time series
#[utoipa::path(tag = "system", params(Period), responses((status = 200, body = Activity)))]
#[get("/v1/stats/activity")]
async fn get_activity(api: Api, period: Query<Period>) -> Reply {
    ok(api.engine.activity(&api.caller, period.0.span.unwrap_or(Span(Duration::from_secs(3600)))).await?)
}

/// Get metrics for Prometheus
///
/// The counts of every workspace that the token may read, and this node's HTTP figures.
#[utoipa::path(
    tag = "system",
    security(("token" = ["admin", "agent", "viewer"])),
    responses((status = 200, body = String, content_type = "application/openmetrics-text")),
)]
#[get("/metrics")]
async fn get_metrics(api: Api, request: HttpRequest) -> Reply {
    let (events, runs) = (Family::<_, Gauge>::default(), Family::<_, Gauge>::default());
    let workspaces = api.engine.workspaces(&api.caller, Window::newest(usize::MAX)).await?.items;
    for name in workspaces.into_iter().map(|workspace| workspace.name).chain([GLOBAL.to_owned()]) {
        let Ok(caller) = api.engine.authenticate(http::bearer(&request)?, Some(name)) else { continue };
        let Stats { events: stored, runs: counts } = api.engine.stats(&caller).await?;
        let label = || ("workspace", caller.workspace().to_owned());
        events.get_or_create(&[label()]).set(stored);
        for (status, count) in [
            (RunStatus::Queued, counts.queued),
            (RunStatus::Running, counts.running),
            (RunStatus::Succeeded, counts.succeeded),
            (RunStatus::Failed, counts.failed),
            (RunStatus::Cancelled, counts.cancelled),
            (RunStatus::Skipped, counts.skipped),
        ] {
            runs.get_or_create(&[label(), ("status", status.as_str().to_owned())]).set(count);
        }
    }
    let mut registry = Registry::with_prefix("hookwright");
    registry.register("build", "The running version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
    registry.register("events", "Stored events", events);
    registry.register("runs", "Stored runs", runs);
    http::register_metrics(&mut registry);
    let mut text = String::new();
    encode(&mut text, &registry).map_err(Error::internal)?;
    Ok(HttpResponse::Ok().content_type("application/openmetrics-text; version=1.0.0; charset=utf-8").body(text))
}
