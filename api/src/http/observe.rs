//! The one middleware: it gives each request an id, counts it and logs it.

use std::{
    sync::{LazyLock, atomic::Ordering},
    time::Instant,
};

use actix_web::{
    dev::{Service, ServiceRequest, ServiceResponse},
    http::header::{HeaderName, HeaderValue},
};
use futures_util::TryFutureExt;
use hookwright_model::id;
use prometheus_client::{
    encoding::EncodeLabelSet,
    metrics::{
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};

use super::body::IN_FLIGHT;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct Labels {
    /// `event`, `webhook`, `read` or `change`.
    kind: &'static str,
    status: u16,
}

static DURATIONS: LazyLock<Family<Labels, Histogram>> =
    LazyLock::new(|| Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.000_25, 4.0, 9))));

pub fn request<S>(request: ServiceRequest, app: &S) -> impl Future<Output = Result<ServiceResponse, S::Error>> + use<S>
where
    S: Service<ServiceRequest, Response = ServiceResponse>,
{
    let began = Instant::now();
    app.call(request).map_ok(move |mut response| {
        let given = response.request().headers().get(REQUEST_ID).filter(|id| id.len() <= 200 && id.to_str().is_ok());
        let id = given.cloned().unwrap_or_else(|| id::new("req").try_into().expect("an id is ASCII"));
        record(&response, &id, began.elapsed().as_secs_f64());
        response.headers_mut().insert(REQUEST_ID, id);
        response
    })
}

fn record(response: &ServiceResponse, id: &HeaderValue, seconds: f64) {
    let (method, path) = (response.request().method(), response.request().path());
    let kind = match path {
        _ if method.is_safe() => "read",
        "/v1/events" => "event",
        _ if path.starts_with("/v1/adapters/") => "event",
        _ if ["/v1/", "/mcp", "/sign-in"].iter().any(|start| path.starts_with(start)) => "change",
        _ => "webhook",
    };
    let status = response.status().as_u16();
    DURATIONS.get_or_create(&Labels { kind, status }).observe(seconds);

    macro_rules! log {
        ($level:ident $(, $($field:tt)+)?) => {
            tracing::$level!(
                target: "hookwright::requests",
                request_id = id.to_str().ok(), %method, path, status, ms = (seconds * 1e5).round() / 100.0,
                $($($field)+,)? "request"
            )
        };
    }
    // The detail of a client's own mistake can quote what it sent, so it stays out of the log.
    match status {
        500 | 502 => log!(error, cause = response.response().error().map(ToString::to_string)),
        ..400 if kind == "change" => log!(info),
        _ => log!(debug),
    }
}

/// Adds this process's HTTP figures.
pub fn register_metrics(registry: &mut Registry) {
    let help = "Time until a response's headers were ready";
    registry.register_with_unit("http_request_duration", help, Unit::Seconds, DURATIONS.clone());
    let in_flight = ConstGauge::new(IN_FLIGHT.load(Ordering::Relaxed) as i64);
    registry.register_with_unit("http_in_flight", "Request bodies being read or handled", Unit::Bytes, in_flight);
}
