//! Signing in, workspaces, tokens and secrets.

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(get_me).service(create_sign_in_link).service(sign_in);
    config.service(list_workspaces).service(create_workspace).service(get_workspace).service(delete_workspace);
    config.service(list_tokens).service(create_token).service(get_token).service(delete_token);
    config.service(list_secrets).service(create_secret).service(get_secret).service(set_secret).service(delete_secret);
}

/// Say whose token this is
#[utoipa::path(
    tag = "access",
    security(("token" = ["admin", "agent", "sender", "viewer"])),
    responses((status = 200, body = Me)),
)]
#[get("/v1/me")]
async fn get_me(api: Api) -> Reply {
    ok(api.engine.me(&api.caller).await?)
}

/// Make a link that opens the dashboard once
#[utoipa::path(tag = "access", security(("token" = ["admin", "viewer"])), responses((status = 201, body = SignInLink)))]
#[post("/v1/sign-in-links")]
async fn create_sign_in_link(api: Api) -> Reply {
    created(api.engine.sign_in_link(&api.caller).await?)
}

/// Trade a sign-in link's code for a token
#[utoipa::path(
    tag = "access",
    request_body = SignIn,
    responses((status = 200, body = Token), (status = 401, description = "The code is wrong, used or too old.")),
)]
#[post("/sign-in")]
async fn sign_in(request: HttpRequest, body: Body) -> Reply {
    // Anyone can call this, so nothing large is parsed.
    if body.0.len() > 4096 {
        return Err(Failure::new(Code::PayloadTooLarge, "a sign-in is at most 4096 bytes"));
    }
    ok(crate::http::engine(&request).sign_in(body.json()?).await?)
}

/// List workspaces
#[utoipa::path(
    tag = "workspaces",
    params(Paging),
    responses((status = 200, body = Page<Workspace>)),
)]
#[get("/v1/workspaces")]
async fn list_workspaces(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.workspaces(&api.caller, paging.0.window()?).await?)
}

/// Add a folder as a workspace
///
/// Its declaration files are trusted as they stand.
#[utoipa::path(tag = "workspaces", responses((status = 201, body = Workspace), (status = 409)))]
#[post("/v1/workspaces")]
async fn create_workspace(Admin(api): Admin, body: Json<WorkspaceIn>) -> Reply {
    created(api.engine.create_workspace(&api.caller, body.0).await?)
}

/// Get a workspace
#[utoipa::path(tag = "workspaces", responses((status = 200, body = Workspace)))]
#[get("/v1/workspaces/{name}")]
async fn get_workspace(api: Api, name: Path<String>) -> Reply {
    ok(api.engine.workspace(&api.caller, &name).await?)
}

/// Remove a workspace
///
/// Its memory is deleted. Its folder is left alone.
#[utoipa::path(tag = "workspaces", responses((status = 204), (status = 409)))]
#[delete("/v1/workspaces/{name}")]
async fn delete_workspace(Admin(api): Admin, name: Path<String>) -> Reply {
    api.engine.delete_workspace(&api.caller, &name).await?;
    no_content()
}

/// List tokens
#[utoipa::path(
    tag = "tokens",
    security(("token" = ["admin"])),
    params(Paging),
    responses((status = 200, body = Page<Token>)),
)]
#[get("/v1/tokens")]
async fn list_tokens(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.tokens(&api.caller, paging.0.window()?).await?)
}

/// Create a token
///
/// The reply is the only place where `token` is ever shown.
#[utoipa::path(tag = "tokens", responses((status = 201, body = Token), (status = 409)))]
#[post("/v1/tokens")]
async fn create_token(Admin(api): Admin, body: Json<TokenIn>) -> Reply {
    created(api.engine.create_token(&api.caller, body.0).await?)
}

/// Get a token's rights
#[utoipa::path(tag = "tokens", security(("token" = ["admin"])), responses((status = 200, body = Token)))]
#[get("/v1/tokens/{name}")]
async fn get_token(api: Api, name: Path<String>) -> Reply {
    ok(api.engine.token(&api.caller, &name).await?)
}

/// Revoke a token
#[utoipa::path(tag = "tokens", responses((status = 204), (status = 409)))]
#[delete("/v1/tokens/{name}")]
async fn delete_token(Admin(api): Admin, name: Path<String>) -> Reply {
    api.engine.delete_token(&api.caller, &name).await?;
    no_content()
}

/// List the names of secrets
#[utoipa::path(tag = "secrets", params(Paging), responses((status = 200, body = Page<Secret>)))]
#[get("/v1/secrets")]
async fn list_secrets(api: Api, paging: Query<Paging>) -> Reply {
    ok(api.engine.secrets(&api.caller, paging.0.window()?).await?)
}

/// Set a secret that the body names
#[utoipa::path(tag = "secrets", responses((status = 201, body = Secret)))]
#[post("/v1/secrets")]
async fn create_secret(Admin(api): Admin, body: Json<SecretIn>) -> Reply {
    let name = body.0.name.ok_or_else(|| Error::invalid("/name", "this is required"))?;
    created(api.engine.set_secret(&api.caller, &name, &body.0.value).await?)
}

/// See when a secret was set
///
/// Its value is never shown.
#[utoipa::path(tag = "secrets", responses((status = 200, body = Secret)))]
#[get("/v1/secrets/{name}")]
async fn get_secret(api: Api, name: Path<String>) -> Reply {
    ok(api.engine.secret(&api.caller, &name).await?)
}

/// Set a secret
#[utoipa::path(tag = "secrets", responses((status = 200, body = Secret)))]
#[put("/v1/secrets/{name}")]
async fn set_secret(Admin(api): Admin, name: Path<String>, body: Json<SecretIn>) -> Reply {
    if body.0.name.is_some_and(|given| given != *name) {
        return Err(Error::invalid("/name", "this differs from the name in the URL; leave it out").into());
    }
    ok(api.engine.set_secret(&api.caller, &name, &body.0.value).await?)
}

/// Delete a secret
#[utoipa::path(tag = "secrets", responses((status = 204)))]
#[delete("/v1/secrets/{name}")]
async fn delete_secret(Admin(api): Admin, name: Path<String>) -> Reply {
    api.engine.delete_secret(&api.caller, &name).await?;
    no_content()
}
