//! What a browser or an editor loads with no token: the dashboard, the API's documentation and the schemas.

use std::sync::Arc;

use actix_web::{
    HttpMessage, guard,
    http::header::{self, AcceptEncoding, Encoding},
    web,
};
use hookwright_dashboard::CONTENT_SECURITY_POLICY;
use hookwright_model::hook;

use super::prelude::*;
use crate::http::openapi;

/// Swagger UI styles its elements inline, and draws its icons from `data:` URLs.
const DOCS_POLICY: &str =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'";

pub fn routes(config: &mut ServiceConfig) {
    let page = || web::route().guard(guard::Any(guard::Get()).or(guard::Head()));
    config
        .route("/", page().to(dashboard))
        .route("/assets/{file}", page().to(dashboard))
        .route("/openapi.json", page().to(async || ok(openapi::document())))
        .service(get_hook_schema)
        .route("/docs", page().to(async || docs("index.html")))
        .route("/docs/{file:[^/]*}", page().to(async |file: Path<String>| docs(&file)));
}

/// Get the JSON Schema of a hook file
#[utoipa::path(tag = "hooks", responses((status = 200, body = HashMap<String, serde_json::Value>)))]
#[get("/hook.schema.json")]
async fn get_hook_schema() -> Reply {
    ok(hook::json_schema())
}

async fn dashboard(request: HttpRequest) -> Reply {
    let asset = hookwright_dashboard::asset(request.path()).ok_or_else(|| Error::not_found("file", request.path()))?;
    let mut response = HttpResponse::Ok();
    response
        .content_type(asset.content_type())
        .insert_header((header::CACHE_CONTROL, asset.cache_control))
        .insert_header((header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::VARY, "Accept-Encoding"));
    let offered = [Encoding::gzip(), Encoding::identity()];
    if request.get_header::<AcceptEncoding>().and_then(|takes| takes.negotiate(offered.iter()))
        == Some(Encoding::gzip())
    {
        return Ok(response.insert_header(header::ContentEncoding::Gzip).body(asset.gzip()));
    }
    Ok(response.body(asset.bytes()))
}

fn docs(file: &str) -> Reply {
    // The default validator is a badge loaded from another host.
    let config = utoipa_swagger_ui::Config::from("/openapi.json").use_base_layout().validator_url("none").filter(true);
    let found = utoipa_swagger_ui::serve(file, Arc::new(config)).map_err(Error::internal)?;
    let found = found.ok_or_else(|| Error::not_found("file", file))?;
    let mut response = HttpResponse::Ok();
    if found.gzpipped {
        response.insert_header(header::ContentEncoding::Gzip);
    }
    response.content_type(found.content_type).insert_header((header::CONTENT_SECURITY_POLICY, DOCS_POLICY));
    if file == "index.html" {
        // Its links are relative, and `/docs` is not a folder.
        return Ok(
            response.body(String::from_utf8_lossy(&found.bytes).replace("<head>", r#"<head><base href="/docs/">"#))
        );
    }
    Ok(response.body(found.bytes.into_owned()))
}
