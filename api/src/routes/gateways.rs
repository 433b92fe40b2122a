//! Gateways.

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_gateways).service(create_gateway).service(get_gateway);
    config.service(update_gateway).service(delete_gateway).service(test_gateway);
}

/// List gateways
#[utoipa::path(tag = "gateways", params(Paging), responses((status = 200, body = Page<Gateway>)))]
#[get("/v1/gateways")]
async fn list_gateways(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.gateways(&api.caller, paging.0.window()?)?)
}

/// Create a gateway
#[utoipa::path(tag = "gateways", responses((status = 201, body = Gateway), (status = 409)))]
#[post("/v1/gateways")]
async fn create_gateway(Admin(api): Admin, body: Json<GatewayIn>) -> Reply {
    created(api.engine.create_gateway(&api.caller, body.0).await?)
}

/// Get a gateway
#[utoipa::path(tag = "gateways", responses((status = 200, body = Gateway)))]
#[get("/v1/gateways/{name}")]
async fn get_gateway(api: Api, name: Path<String>) -> Reply {
    ok(api.engine.gateway(&api.caller, &name)?)
}

/// Change a gateway
///
/// What is left out stays as it is.
#[utoipa::path(tag = "gateways", responses((status = 200, body = Gateway)))]
#[put("/v1/gateways/{name}")]
async fn update_gateway(Admin(api): Admin, name: Path<String>, body: Json<GatewayIn>) -> Reply {
    ok(api.engine.update_gateway(&api.caller, &name, body.0).await?)
}

/// Delete a gateway
#[utoipa::path(tag = "gateways", responses((status = 204)))]
#[delete("/v1/gateways/{name}")]
async fn delete_gateway(Admin(api): Admin, name: Path<String>) -> Reply {
    api.engine.delete_gateway(&api.caller, &name).await?;
    no_content()
}

/// Send a test message
#[utoipa::path(
    tag = "gateways",
    responses((status = 200, body = GatewayTested), (status = 502, description = "The service did not take it.")),
)]
#[post("/v1/gateways/{name}/test")]
async fn test_gateway(Admin(api): Admin, name: Path<String>, body: Json<GatewayTest>) -> Reply {
    ok(api.engine.test_gateway(&api.caller, &name, body.0).await?)
}
