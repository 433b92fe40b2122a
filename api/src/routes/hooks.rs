//! Managing hooks. A hook's `ETag` is its revision.

use actix_web::http::header;
use hookwright_model::Hook;
use serde_json::{Value, json};
use utoipa::IntoParams;

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_hooks).service(create_hook).service(validate_hook).service(backtest_hook);
    config.service(get_hook).service(update_hook).service(delete_hook);
    config.service(enable_hook).service(disable_hook).service(list_hook_revisions).service(run_hook);
}

/// List hooks
///
/// The workspace's own, and the global ones.
#[utoipa::path(tag = "hooks", params(HookFilter, Paging), responses((status = 200, body = Page<StoredHook>)))]
#[get("/v1/hooks")]
async fn list_hooks(api: Api, filter: Query<HookFilter>, paging: Query<Paging>) -> Reply {
    ok(api.engine.hooks(&api.caller, filter.0, paging.0.window()?).await?)
}

/// Create a hook
///
/// From an `agent` token this is a proposal: the answer is `HOOK_APPROVAL_REQUIRED`, and a person decides.
#[utoipa::path(
    tag = "hooks",
    security(("token" = ["admin", "agent"])),
    request_body(content((Hook = "application/json", example = example), (Hook = "application/yaml"))),
    responses((status = 201, body = StoredHook, headers(("ETag" = String))), (status = 409)),
)]
#[post("/v1/hooks")]
async fn create_hook(api: Api, body: Body) -> Reply {
    tagged(created, api.engine.create_hook(&api.caller, body.text()?).await?)
}

/// Check a hook without saving it
#[utoipa::path(
    tag = "hooks",
    security(("token" = ["admin", "agent", "viewer"])),
    request_body(content((Hook = "application/json", example = example), (Hook = "application/yaml"))),
    responses((status = 200, body = Validated)),
)]
#[post("/v1/hooks/validate")]
async fn validate_hook(api: Api, body: Body) -> Reply {
    ok(api.engine.validate_hook(&api.caller, body.text()?).await?)
}

/// Backtest a hook
///
/// Shows which stored events a draft would have matched or decided differently, or tries it on a sample.
/// Nothing is saved and no process starts.
#[utoipa::path(
    tag = "hooks",
    security(("token" = ["admin", "agent", "viewer"])),
    request_body(content((BacktestIn = "application/json"), (Hook = "application/yaml"))),
    responses((status = 200, body = Backtest)),
)]
#[post("/v1/hooks/backtest")]
async fn backtest_hook(api: Api, body: Body) -> Reply {
    api.caller.reads()?;
    let request = match body.json::<Value>() {
        Ok(wrapped) if wrapped.get("hook").is_some() => crate::http::from_value(wrapped)?,
        _ => BacktestIn { hook: body.text()?.into(), event: None, limit: None },
    };
    ok(api.engine.backtest(&api.caller, request).await?)
}

/// Get a hook
#[utoipa::path(tag = "hooks", responses((status = 200, body = StoredHook, headers(("ETag" = String)))))]
#[get("/v1/hooks/{name}")]
async fn get_hook(api: Api, name: Path<String>) -> Reply {
    tagged(ok, api.engine.hook(&api.caller, &name).await?)
}

/// Replace a hook
#[utoipa::path(
    tag = "hooks",
    security(("token" = ["admin", "agent"])),
    params(IfMatch),
    request_body(content((Hook = "application/json", example = example), (Hook = "application/yaml"))),
    responses((status = 200, body = StoredHook, headers(("ETag" = String))), (status = 409), (status = 412)),
)]
#[put("/v1/hooks/{name}")]
async fn update_hook(api: Api, request: HttpRequest, name: Path<String>, body: Body) -> Reply {
    tagged(ok, api.engine.update_hook(&api.caller, &name, body.text()?, IfMatch::of(&request)?.revision).await?)
}

/// Delete a hook
///
/// Its waiting runs are cancelled.
#[utoipa::path(
    tag = "hooks",
    security(("token" = ["admin", "agent"])),
    params(IfMatch),
    responses((status = 204), (status = 409), (status = 412)),
)]
#[delete("/v1/hooks/{name}")]
async fn delete_hook(api: Api, request: HttpRequest, name: Path<String>) -> Reply {
    api.engine.delete_hook(&api.caller, &name, IfMatch::of(&request)?.revision).await?;
    no_content()
}

/// Switch a hook on
#[utoipa::path(
    tag = "hooks",
    security(("token" = ["admin", "agent"])),
    params(IfMatch),
    responses((status = 200, body = StoredHook, headers(("ETag" = String))), (status = 409), (status = 412)),
)]
#[post("/v1/hooks/{name}/enable")]
async fn enable_hook(api: Api, request: HttpRequest, name: Path<String>) -> Reply {
    tagged(ok, api.engine.switch_hook(&api.caller, &name, true, IfMatch::of(&request)?.revision).await?)
}

/// Switch a hook off
///
/// Its waiting runs are cancelled.
#[utoipa::path(
    tag = "hooks",
    security(("token" = ["admin", "agent"])),
    params(IfMatch),
    responses((status = 200, body = StoredHook, headers(("ETag" = String))), (status = 409), (status = 412)),
)]
#[post("/v1/hooks/{name}/disable")]
async fn disable_hook(api: Api, request: HttpRequest, name: Path<String>) -> Reply {
    tagged(ok, api.engine.switch_hook(&api.caller, &name, false, IfMatch::of(&request)?.revision).await?)
}

/// List a hook's revisions
#[utoipa::path(tag = "hooks", params(Paging), responses((status = 200, body = Page<Revision>)))]
#[get("/v1/hooks/{name}/revisions")]
async fn list_hook_revisions(api: Api, name: Path<String>, paging: Query<Paging>) -> Reply {
    ok(api.engine.hook_revisions(&api.caller, &name, paging.0.window()?).await?)
}

/// Run just this hook
///
/// On a stored event or a supplied one: a manual deploy, or a rollback.
#[utoipa::path(tag = "hooks", responses((status = 200, body = Answer), (status = 409), (status = 429)))]
#[post("/v1/hooks/{name}/run")]
async fn run_hook(Admin(api): Admin, name: Path<String>, body: Json<ManualRun>) -> Reply {
    ok(api.engine.run_hook(&api.caller, &name, body.0).await?)
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
struct IfMatch {
    /// The `ETag` that was last read. If the hook has changed since, nothing happens.
    #[param(rename = "If-Match", value_type = Option<String>, nullable = false)]
    revision: Option<i64>,
}

impl IfMatch {
    fn of(request: &HttpRequest) -> Result<Self, Error> {
        let Some(tag) = request.headers().get(header::IF_MATCH).filter(|tag| *tag != "*") else {
            return Ok(Self { revision: None });
        };
        // A proxy that compresses a response marks its tag as weak.
        let revision = tag.to_str().ok().and_then(|tag| tag.trim_start_matches("W/").trim_matches('"').parse().ok());
        let refusal = || Error::new(Code::PreconditionFailed, "`If-Match` must be this hook's `ETag`; get it again");
        Ok(Self { revision: Some(revision.ok_or_else(refusal)?) })
    }
}

fn tagged(reply: fn(StoredHook) -> Reply, hook: StoredHook) -> Reply {
    let tag = format!("\"{}\"", hook.revision).try_into().map_err(Error::internal)?;
    let mut response = reply(hook)?;
    response.headers_mut().insert(header::ETAG, tag);
    Ok(response)
}

fn example() -> Value {
    json!({
        "name": "no-force-push",
        "when": {"type": "tool.pre_call", "shell": {"program": "git", "subcommand": "push", "anyFlag": ["-f", "--force"]}},
        "then": {"type": "deny", "reason": "Use --force-with-lease."},
    })
}
