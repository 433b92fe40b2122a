//! The OpenAPI document. Routes describe what is their own; what they all share is added here.

use std::sync::LazyLock;

use actix_web::{HttpRequest, dev::ResourceDef};
use hookwright_model::{
    Code, Error, FieldError, Result,
    api::{RunNotice, StepNotice},
    error::Problem,
};
use serde_json::{Map, Value, json};
use utoipa::{OpenApi, openapi::Paths};

use super::{ServiceConfig, decode::unknown_key};
use crate::routes;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Hookwright",
        description = "Send events, manage the hooks that decide on them, and follow the runs that they start.\n\n\
            Each operation's security entry lists the roles that may call it. Errors are RFC 9457 problems with a \
            stable `code`. Lists are `{items, next}`, newest first.",
    ),
    components(schemas(
        Problem,
        RunNotice,
        StepNotice,
        hookwright_model::api::RunStatus,
        hookwright_model::event::DeliveryFields,
        hookwright_model::Span,
    ))
)]
struct Base;

struct Operation {
    method: String,
    path: ResourceDef,
    query_keys: Vec<String>,
}

static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let mut document = json!({"paths": paths()});
    let summarise = |(path, method, operation): (&str, &str, &mut Value)| {
        let in_query = operation["parameters"].as_array().into_iter().flatten().filter(|p| p["in"] == "query");
        let query_keys = in_query.filter_map(|parameter| parameter["name"].as_str().map(String::from)).collect();
        Operation { method: method.to_uppercase(), path: ResourceDef::new(path), query_keys }
    };
    operations(&mut document).map(summarise).collect()
});

fn paths() -> Paths {
    let mut paths = Paths::new();
    routes::everything(&mut ServiceConfig::Paths(&mut paths));
    paths
}

pub fn document() -> Value {
    let (mut base, mut schemas) = (Base::openapi(), Vec::new());
    routes::everything(&mut ServiceConfig::Schemas(&mut schemas));
    base.components.get_or_insert_default().schemas.extend(schemas);
    base.paths = paths();
    let mut document = json!(base);
    for (path, method, operation) in operations(&mut document) {
        complete(path, method, operation);
    }
    link_pages(&mut document["components"]["schemas"]);
    document["components"]["responses"] = problems().into();
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    document
}

/// The methods that a path has.
pub fn methods(path: &str) -> Vec<&'static str> {
    OPERATIONS.iter().filter(|known| known.path.is_match(path)).map(|known| known.method.as_str()).collect()
}

/// Refuses a key that the route would ignore: `?dryrun=true` must not run the event for real.
pub fn check_query_keys(request: &HttpRequest) -> Result<()> {
    let is_this = |known: &&Operation| known.method == request.method().as_str() && known.path.is_match(request.path());
    let Some(operation) = OPERATIONS.iter().find(is_this) else { return Ok(()) };
    // A client may page any list, also one that is always whole.
    let known = || operation.query_keys.iter().map(String::as_str).chain(["workspace", "limit", "after"]);
    let mut keys = form_urlencoded::parse(request.query_string().as_bytes()).map(|(key, _)| key);
    match keys.find(|key| known().all(|known| known != key)) {
        Some(key) => Err(Error::invalid(format!("/{key}"), unknown_key(&key, known()))),
        None => Ok(()),
    }
}

fn operations(document: &mut Value) -> impl Iterator<Item = (&str, &str, &mut Value)> {
    fn entries(object: &mut Value) -> impl Iterator<Item = (&str, &mut Value)> {
        object.as_object_mut().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }
    entries(&mut document["paths"])
        .flat_map(|(path, item)| entries(item).map(move |(method, operation)| (path, method, operation)))
}

/// Adds the usual roles, the `workspace` parameter, and the errors that follow from the operation's shape.
fn complete(path: &str, method: &str, operation: &mut Value) {
    let mut errors = vec![500, 503];
    if path.starts_with("/v1/") && operation.get("security").is_none() {
        let roles = if method == "get" { json!(["admin", "agent", "viewer"]) } else { json!(["admin"]) };
        operation["security"] = json!([{"token": roles}]);
    }
    if let Some(roles) = operation.pointer("/security/0/token").and_then(Value::as_array).cloned() {
        // Roles in one entry would all be needed at once. These are alternatives.
        operation["security"] = roles.into_iter().map(|role| json!({"token": [role]})).collect();
        errors.extend([400, 401, 403, 404, 422]);
        let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
        parameters.push(json!({
            "name": "workspace",
            "in": "query",
            "description": "A workspace's name, or `*` for what is global. Leave out for the default one.",
            "schema": {"type": "string"},
        }));
        operation["parameters"] = parameters.into();
    }
    if operation.get("requestBody").is_some() {
        errors.extend([400, 408, 413, 422]);
    }

    let mut responses = operation["responses"].as_object().cloned().unwrap_or_default();
    for status in errors {
        responses.entry(status.to_string()).or_insert_with(|| json!({}));
    }
    for (status, response) in &mut responses {
        let description = response["description"].as_str().filter(|text| !text.is_empty()).map(String::from);
        if status.starts_with(['4', '5']) && response.get("content").is_none() {
            *response = json!({"$ref": format!("#/components/responses/Problem{status}")});
        } else {
            response["description"] = "Success.".into();
        }
        if let Some(description) = description {
            response["description"] = description.into();
        }
    }
    responses.sort_keys();
    operation["responses"] = responses.into();
}

/// utoipa copies a type into its page. A reference lets generated clients see that they are the same.
fn link_pages(schemas: &mut Value) {
    let names: Vec<String> = schemas.as_object().into_iter().flat_map(Map::keys).cloned().collect();
    for page in &names {
        if let Some(item) = page.strip_prefix("Page_").filter(|item| schemas.get(item).is_some()) {
            schemas[page]["properties"]["items"]["items"] = json!({"$ref": format!("#/components/schemas/{item}")});
        }
    }
}

/// One response for each status in the table of codes, with an example of each code.
fn problems() -> Map<String, Value> {
    let example = |&code: &Code| {
        let error = match code.status() {
            422 => Error::fields(code, vec![FieldError::new("/name", "this is required")]),
            _ => Error::new(code, "what was wrong, and how to put it right"),
        };
        (code.to_string(), json!({"summary": code.title(), "value": Problem::from(error)}))
    };
    let response = |codes: &[Code]| {
        let meanings: Vec<_> = codes.iter().map(|code| format!("`{code}`: {}.", code.title())).collect();
        let examples: Map<_, _> = codes.iter().map(example).collect();
        let content = json!({"schema": {"$ref": "#/components/schemas/Problem"}, "examples": examples});
        let response = json!({"description": meanings.join(" "), "content": {"application/problem+json": content}});
        (format!("Problem{}", codes[0].status()), response)
    };
    let mut codes = Code::ALL.to_vec();
    codes.sort_by_key(|code| code.status());
    codes.chunk_by(|a, b| a.status() == b.status()).map(response).collect()
}
