//! Requests that are wrong get a problem that names the fault, and change nothing.

use hookwright_tests::*;

on_both!(odd_text_is_never_a_server_fault);

#[test]
fn unknown_routes_and_methods() {
    let server = Server::start(Db::Sqlite);
    for path in ["/v1/nothing", "/nothing", "/assets/nothing.js", "/docs/nothing"] {
        assert_eq!(server.get(path, 404)["code"], "NOT_FOUND");
    }
    assert_eq!(server.get("/v1/hooks/nothing", 404)["code"], "HOOK_NOT_FOUND");
    let refusal = server.request("DELETE", "/v1/events").expect(405);
    assert_eq!(refusal.header("allow"), "GET, POST");
}

#[test]
fn faulty_bodies_name_the_field() {
    let server = Server::start(Db::Sqlite);
    for (body, status, pointer, says) in [
        (r#"{"type": "custom.x""#, 400, None, "line 1"),
        (r#"{"type": "custom.x"} more"#, 400, None, "not JSON"),
        (r#"["custom.x", {}]"#, 422, Some(""), "object"),
        ("", 422, Some("/type"), "required"),
        (r#"{"type": 7}"#, 422, Some("/type"), "expected a string"),
        (r#"{"type": "custom.x", "sesion": "s"}"#, 422, Some("/sesion"), "the nearest is `session`"),
        (r#"{"type": "custom.x", "creator": "robot"}"#, 422, Some("/creator"), "`agent`"),
        (r#"{"type": "tool.precall"}"#, 422, Some("/type"), "tool.pre_call"),
        (r#"{"type": "custom.x", "data": 1}"#, 422, Some("/data"), "object"),
    ] {
        let problem = server.request("POST", "/v1/events").body(body).expect(status).json();
        assert_eq!((&problem["status"], problem["errors"][0]["pointer"].as_str()), (&json!(status), pointer), "{body}");
        assert_has(problem["detail"].as_str().unwrap(), says);
    }
    server.request("POST", "/v1/events").body(*b"{\"type\": \"custom.\xff\"}").expect(400);
    server.request("POST", "/v1/hooks").body(*b"name: \xff").expect(400);
    assert_eq!(server.get("/v1/stats", 200)["events"], 0);
}

#[test]
fn faulty_queries_name_the_key() {
    let server = Server::start(Db::Sqlite);
    for (path, pointer) in [
        ("/v1/runs?status=done", "/status"),
        ("/v1/runs?limit=0", "/limit"),
        ("/v1/runs?limit=1001", "/limit"),
        ("/v1/runs?limit=many", "/limit"),
        ("/v1/runs?after=x", "/after"),
        ("/v1/runs?hok=deploy", "/hok"),
    ] {
        assert_eq!(server.get(path, 422)["errors"][0]["pointer"], pointer, "{path}");
    }
    server.get("/v1/runs?limit=1000", 200);
    assert_has(server.post("/v1/events?dryrun=true", json!({"type": "custom.x"}), 422).to_string(), "`dryRun`");
    assert_eq!(server.get("/v1/stats", 200)["events"], 0);
}

#[test]
fn bodies_as_people_send_them() {
    let server = Server::start(Db::Sqlite);
    let event = r#"{"type": "custom.x"}"#;
    server.request("POST", "/v1/events").body(format!("\u{feff}\r\n{event}\r\n")).expect(200);
    server
        .request("POST", "/v1/events")
        .header("content-type", "application/x-www-form-urlencoded")
        .body(event)
        .expect(200);
    let lower_case = format!("bearer {}", server.token);
    server.anonymous().request("POST", "/v1/events").header("authorization", &lower_case).body(event).expect(200);
    let yaml = "\u{feff}name: gate\r\nwhen:\r\n  type: custom.x\r\nthen: {type: deny, reason: shut}\r\n";
    server.request("POST", "/v1/hooks").body(yaml).expect(201);
    assert_eq!(server.emit("custom.x", json!({}))["reason"], "shut");
}

fn odd_text_is_never_a_server_fault(db: Db) {
    let server = Server::start(db);
    let long = "x".repeat(20_000);
    for text in ["a\0b", "' OR 1=1 --", "%_\\", "é🙂\u{202e}", "\r\n", &long] {
        let mut hook = deny_hook("odd", text);
        hook["description"] = text.into();
        let escaped: String = text.bytes().take(4000).map(|byte| format!("%{byte:02X}")).collect();
        for request in [
            server.request("POST", "/v1/events").json(&json!({"type": "custom.x", "session": text})),
            server.request("POST", "/v1/events").json(&json!({"type": "turn.start", "data": {"session_id": text}})),
            server.request("POST", "/v1/events").json(&json!({"type": format!("custom.{text}")})),
            server.request("POST", "/v1/tokens").json(&json!({"name": "odd", "role": "viewer", "owner": text})),
            server.request("POST", "/v1/workspaces").json(&json!({"path": text})),
            server.request("POST", "/v1/runs/retry").json(&json!({"since": "2020-01-01T00:00:00Z", "hook": text})),
            server.request("POST", "/sign-in").json(&json!({"code": text})),
            server.request("PUT", "/v1/secrets/odd").json(&json!({"value": text})),
            server.request("POST", "/v1/hooks").json(&hook),
            server.request("POST", "/v1/hooks/odd/run").json(&json!({"eventId": text})),
            server.request("POST", "/v1/events").json(&json!({"type": "custom.odd"})),
            server.request("DELETE", "/v1/hooks/odd"),
            server.request("GET", &format!("/v1/events?session={escaped}")),
            server.request("GET", &format!("/v1/runs/{escaped}")),
        ] {
            let response = request.send();
            assert!(response.status < 500, "{text:.20?}: {}", response.text);
        }
        let id = server.emit("custom.kept", json!({text: text}))["id"].as_str().unwrap().to_owned();
        assert_eq!(server.get(&format!("/v1/events/{id}"), 200)["data"], json!({text: text}));
    }
}
