//! Declaration files, and trusting their changes.

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_files).service(trust_files);
}

/// List declaration files
///
/// With the changes that wait to be trusted, and the errors that keep a file's last good version in force.
#[utoipa::path(tag = "files", responses((status = 200, body = Page<DeclarationFile>)))]
#[get("/v1/files")]
async fn list_files(api: Api) -> Reply {
    ok(Page { items: api.engine.files(&api.caller).await?, next: None })
}

/// Accept changes to declaration files
#[utoipa::path(tag = "files", responses((status = 200, body = Page<DeclarationFile>), (status = 409), (status = 412)))]
#[post("/v1/files/trust")]
async fn trust_files(Admin(api): Admin, body: Json<Trust>) -> Reply {
    ok(Page { items: api.engine.trust(&api.caller, body.0).await?, next: None })
}
