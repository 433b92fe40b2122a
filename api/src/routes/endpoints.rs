//! Endpoints, and the webhooks that are delivered to them.

use actix_web::{
    ResponseError,
    http::header,
    web::{self, Payload},
};
use hookwright_engine::Inbox;
use hookwright_model::webhook;
use serde_json::{Map, Value};

use super::prelude::*;
use crate::http::{accepted, engine, from_value};

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_endpoints).service(create_endpoint).service(get_endpoint).service(update_endpoint);
    config.service(delete_endpoint).service(test_endpoint);
}

pub fn delivery_routes(config: &mut ServiceConfig) {
    // Each endpoint chooses which other methods it takes.
    config.service(deliver_webhook).route("/webhooks/{name}", web::to(deliver_to_name));
    // A sender that gets 404 for a last slash does not try again.
    config.route("/webhooks/{name}/", web::to(deliver_to_name));
}

/// Deliver a webhook
///
/// The proof is the one that the endpoint's provider sends, not a token. The answer comes once the delivery is stored,
/// also when no hook matches. A repeated delivery id gets the first answer again and runs nothing.
#[utoipa::path(
    tag = "endpoints",
    params(("name" = String, Path)),
    request_body(content = std::collections::HashMap<String, serde_json::Value>, description = "What the provider sends."),
    responses(
        (status = 202, body = Accepted),
        (status = 401, description = "The signature or token is missing or wrong."),
        (status = 403, description = "The sender's address is not in the endpoint's `allowFrom`."),
        (status = 404),
        (status = 405),
        (status = 429),
    ),
)]
#[post("/webhooks/{name}")]
async fn deliver_webhook(request: HttpRequest, payload: Payload) -> Reply {
    deliver_to_name(request, payload).await
}

async fn deliver_to_name(request: HttpRequest, payload: Payload) -> Reply {
    let inbox = engine(&request).inbox(request.match_info().query("name"))?;
    deliver(&inbox, &request, payload).await
}

pub async fn deliver(inbox: &Inbox, request: &HttpRequest, payload: Payload) -> Reply {
    let body = Body::read(request, payload.into_inner()).await?.0;
    let mut headers = Vec::with_capacity(request.headers().len());
    for (name, value) in request.headers() {
        headers.extend(str::from_utf8(value.as_bytes()).map(|value| (name.as_str(), value)));
    }
    let (method, query, peer) = (request.method().as_str(), request.query_string(), request.peer_addr());
    let sent = webhook::Request { method, headers: &headers, query, body, peer };
    match Box::pin(engine(request).receive(inbox, &sent)).await {
        Err(error) if error.code == Code::MethodNotAllowed => {
            let mut response = Failure(error).error_response();
            response.headers_mut().insert(header::ALLOW, inbox.methods().try_into().map_err(Error::internal)?);
            Ok(response)
        }
        answer => accepted(answer?),
    }
}

/// List endpoints
#[utoipa::path(tag = "endpoints", params(Paging), responses((status = 200, body = Page<Endpoint>)))]
#[get("/v1/endpoints")]
async fn list_endpoints(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.endpoints(&api.caller, paging.0.window()?).await?)
}

/// Create an endpoint
///
/// If the body has no `secret`, one is generated, and the reply is the only place where it is ever shown.
#[utoipa::path(tag = "endpoints", responses((status = 201, body = Endpoint), (status = 409)))]
#[post("/v1/endpoints")]
async fn create_endpoint(Admin(api): Admin, body: Json<EndpointIn>) -> Reply {
    created(api.engine.create_endpoint(&api.caller, body.0).await?)
}

/// Get an endpoint
#[utoipa::path(tag = "endpoints", responses((status = 200, body = Endpoint)))]
#[get("/v1/endpoints/{name}")]
async fn get_endpoint(api: Api, name: Path<String>) -> Reply {
    ok(api.engine.endpoint(&api.caller, &name).await?)
}

/// Replace an endpoint's settings
///
/// It keeps its secret unless the body has `secret` or `rotateSecret`. What `GET` gives can be sent back.
#[utoipa::path(tag = "endpoints", request_body = EndpointIn, responses((status = 200, body = Endpoint), (status = 409)))]
#[put("/v1/endpoints/{name}")]
async fn update_endpoint(Admin(api): Admin, name: Path<String>, body: Body) -> Reply {
    let mut keys: Map<String, Value> = body.json()?;
    if keys.contains_key("updatedAt") {
        keys.retain(|key, _| !Endpoint::ADDED_KEYS.contains(&key.as_str()));
    }
    ok(api.engine.update_endpoint(&api.caller, &name, from_value(keys.into())?).await?)
}

/// Delete an endpoint
///
/// Its events stay.
#[utoipa::path(tag = "endpoints", responses((status = 204)))]
#[delete("/v1/endpoints/{name}")]
async fn delete_endpoint(Admin(api): Admin, name: Path<String>) -> Reply {
    api.engine.delete_endpoint(&api.caller, &name).await?;
    no_content()
}

/// Send a made-up delivery
///
/// Hooks that match it really run.
#[utoipa::path(tag = "endpoints", responses((status = 202, body = Accepted), (status = 429)))]
#[post("/v1/endpoints/{name}/test")]
async fn test_endpoint(Admin(api): Admin, name: Path<String>, body: Json<TestDelivery>) -> Reply {
    accepted(api.engine.test_endpoint(&api.caller, &name, body.0).await?)
}
