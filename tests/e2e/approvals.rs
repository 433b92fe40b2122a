//! Agents propose changes, and a person decides.

use hookwright_tests::*;

on_both!(a_proposal_is_applied_exactly_once, a_proposal_for_a_changed_hook_is_stale, an_agent_learns_of_a_rejection);

fn guard(reason: &str) -> Value {
    json!({"name": "guard", "when": {"type": "custom.go"}, "then": {"type": "deny", "reason": reason}})
}

fn path(problem: &Value) -> String {
    assert_eq!(problem["code"], "HOOK_APPROVAL_REQUIRED", "{problem}");
    format!("/v1/approvals/{}", problem["approvalId"].as_str().unwrap())
}

fn a_proposal_is_applied_exactly_once(db: Db) {
    let mut server = Server::start(db);
    let agent = server.as_role("agent");
    server.emit("custom.go", json!({}));
    let approval = path(&agent.post("/v1/hooks", guard("one"), 403));
    assert_eq!(path(&agent.post("/v1/hooks", guard("one"), 403)), approval);
    agent.post(&format!("{approval}/approve"), json!({}), 403);
    server.get("/v1/hooks/guard", 404);

    server.restart();
    let shown = server.cli(&["approvals", "info", approval.rsplit('/').next().unwrap()]).ok();
    assert_has(&shown, "+  reason: one");
    assert_has(&shown, "fires for 1");
    let client: &Client = &server;
    let mut statuses: Vec<u16> = std::thread::scope(|scope| {
        let approve = || client.request("POST", &format!("{approval}/approve")).send().status;
        [(); 4].map(|()| scope.spawn(approve)).map(|thread| thread.join().unwrap()).into()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409, 409]);
    assert_eq!(server.emit("custom.go", json!({}))["reason"], "one");

    let outcome = server.with_token(&agent.token).get(&approval, 200);
    let revisions = server.items("/v1/hooks/guard/revisions");
    assert_eq!((&outcome["status"], revisions.len()), (&json!("approved"), 1));
    for who in ["requestedBy", "decidedBy"] {
        assert_has(revisions[0]["author"].as_str().unwrap(), outcome[who].as_str().unwrap());
    }
}

fn a_proposal_for_a_changed_hook_is_stale(db: Db) {
    let server = Server::start(db);
    let agent = server.as_role("agent");
    server.hook(guard("one"));
    let update = path(&agent.put("/v1/hooks/guard", guard("two"), 403));
    let disable = path(&agent.post("/v1/hooks/guard/disable", json!({}), 403));
    server.post(&format!("{update}/approve"), json!({}), 200);
    assert_eq!(agent.get(&disable, 200)["status"], "stale");
    server.post(&format!("{disable}/approve"), json!({}), 409);
    assert_eq!(server.emit("custom.go", json!({}))["reason"], "two");

    let delete = path(&agent.delete("/v1/hooks/guard", 403));
    assert_eq!(server.get(&delete, 200)["backtest"]["items"][0]["after"], "none");
    assert_eq!(server.items("/v1/approvals?status=pending").len(), 1);
    server.cli(&["approvals", "approve", delete.rsplit('/').next().unwrap()]).ok();
    server.get("/v1/hooks/guard", 404);
}

fn an_agent_learns_of_a_rejection(db: Db) {
    let server = Server::start(db);
    let agent = server.as_role("agent");
    let approval = path(&agent.post("/v1/hooks", guard("one"), 403));
    server.post(&format!("{approval}/reject"), json!({"note": "Too broad."}), 200);
    server.post(&format!("{approval}/approve"), json!({}), 409);
    let outcome = agent.get(&approval, 200);
    assert_eq!((&outcome["status"], &outcome["note"]), (&json!("rejected"), &json!("Too broad.")));
    let other = server.post("/v1/tokens", json!({"name": "other", "role": "agent"}), 201);
    server.with_token(other["token"].as_str().unwrap()).get(&approval, 404);
    server.get("/v1/hooks/guard", 404);
}

#[test]
fn approvals_expire() {
    let server = Server::build(Db::Sqlite).global_file("config.toml", "[limits]\napproval_age = '50ms'").start();
    let approval = path(&server.as_role("agent").post("/v1/hooks", guard("one"), 403));
    wait_until("it expires", || server.get(&approval, 200)["status"] == "expired");
    server.post(&format!("{approval}/approve"), json!({}), 409);
    server.get("/v1/hooks/guard", 404);
}
