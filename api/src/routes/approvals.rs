//! What agents have asked for, and a person decides.

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.service(list_approvals).service(get_approval).service(approve).service(reject);
}

/// List approvals
///
/// An `agent` token sees only its own.
#[utoipa::path(tag = "approvals", params(ApprovalFilter, Paging), responses((status = 200, body = Page<Approval>)))]
#[get("/v1/approvals")]
async fn list_approvals(api: Api, filter: Query<ApprovalFilter>, paging: Query<Paging>) -> Reply {
    ok(api.engine.approvals(&api.caller, filter.0, paging.0.window()?).await?)
}

/// Get an approval
///
/// While it is pending, this also backtests the change.
#[utoipa::path(tag = "approvals", responses((status = 200, body = Approval)))]
#[get("/v1/approvals/{id}")]
async fn get_approval(api: Api, id: Path<String>) -> Reply {
    ok(api.engine.approval(&api.caller, &id).await?)
}

/// Approve
///
/// Applies exactly the proposed change, once. It is refused if the hook has changed since, or if it is not pending.
#[utoipa::path(tag = "approvals", request_body = Option<Ruling>, responses((status = 200, body = Approval), (status = 409)))]
#[post("/v1/approvals/{id}/approve")]
async fn approve(Admin(api): Admin, id: Path<String>, body: Json<Ruling>) -> Reply {
    ok(api.engine.decide_approval(&api.caller, &id, true, body.0).await?)
}

/// Reject
#[utoipa::path(tag = "approvals", request_body = Option<Ruling>, responses((status = 200, body = Approval), (status = 409)))]
#[post("/v1/approvals/{id}/reject")]
async fn reject(Admin(api): Admin, id: Path<String>, body: Json<Ruling>) -> Reply {
    ok(api.engine.decide_approval(&api.caller, &id, false, body.0).await?)
}
