//! One module a resource. A handler authenticates, parses, calls one engine function, and replies.

mod access;
mod adapters;
mod agents;
mod approvals;
mod backup;
mod blocks;
mod endpoints;
mod events;
mod files;
mod gateways;
mod hooks;
mod mcp;
mod memory;
mod pages;
mod pipelines;
mod runs;
mod sources;
mod streams;
mod system;

use actix_web::{HttpRequest, ResponseError, http::header, web::Payload};
use hookwright_model::{Code, text};
use percent_encoding::percent_decode_str;

use crate::http::{Failure, Reply, ServiceConfig, Surface, engine, openapi};

/// What a route module needs.
mod prelude {
    pub use actix_web::{HttpRequest, HttpResponse, delete, get, post, put, web::Path};
    pub use hookwright_model::{Code, Error, api::*};

    pub use crate::http::{Admin, Api, Body, Failure, Json, Query, Reply, ServiceConfig, created, no_content, ok};
}

/// Routes are tried in order, so the busiest come first.
pub fn everything(config: &mut ServiceConfig) {
    config
        .service(events::send_event)
        .configure(webhooks_only)
        .service(adapters::relay_agent_call)
        .configure(events::routes)
        .configure(runs::routes)
        .configure(streams::routes)
        .configure(hooks::routes)
        .configure(approvals::routes)
        .configure(mcp::routes)
        .configure(files::routes)
        .configure(endpoints::routes)
        .configure(blocks::routes)
        .configure(agents::routes)
        .configure(gateways::routes)
        .configure(memory::routes)
        .configure(pipelines::routes)
        .configure(sources::routes)
        .configure(access::routes)
        .configure(system::routes)
        .configure(backup::routes)
        .configure(pages::routes);
}

/// All that `--webhook-listen` exposes.
pub fn webhooks_only(config: &mut ServiceConfig) {
    config.configure(endpoints::delivery_routes).configure(system::health_routes);
}

/// Answers a request that no route took. It may be for an endpoint's second address.
pub async fn unmatched(request: HttpRequest, payload: Payload, surface: Surface) -> Reply {
    if let Ok(inbox) = engine(&request).inbox(&percent_decode_str(request.path()).decode_utf8_lossy()) {
        return endpoints::deliver(&inbox, &request, payload).await;
    }
    let path = text::clip(request.path(), 200);
    if surface == Surface::Webhooks {
        return Err(Failure::new(Code::NotFound, format!("there is no `{path}`; this address takes only webhooks")));
    }
    let allowed = openapi::methods(request.path()).join(", ");
    if allowed.is_empty() {
        return Err(Failure::new(Code::NotFound, format!("there is no route `{path}`; /docs lists them all")));
    }
    let mut response = Failure::new(Code::MethodNotAllowed, format!("`{path}` takes {allowed}")).error_response();
    response.headers_mut().insert(header::ALLOW, allowed.try_into().expect("methods are ASCII"));
    Ok(response)
}
