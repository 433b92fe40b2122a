//! `callHttp` and gateways, against servers on loopback.

use base64::prelude::*;
use hmac::{Hmac, KeyInit, Mac};
use hookwright_tests::*;

use crate::commands::{fire, run_path, shell_hook};

on_both!(
    a_call_is_signed_and_retried_under_one_id,
    gateways_are_managed_without_showing_their_secrets,
    a_failed_run_tells_the_team
);

fn act(server: &Server, name: &str, then: Value, mut more: Value) {
    more["then"] = then;
    shell_hook(server, name, "", more);
}

fn ok() -> Mock {
    Mock::start(|_| MockReply::new(200, "ok"))
}

fn error_of(server: &Server, id: &Value) -> String {
    let run = server.wait_run(id, "failed");
    assert_eq!(run["attempt"], 1, "{run}");
    run["error"].as_str().unwrap().to_owned()
}

fn a_call_is_signed_and_retried_under_one_id(db: Db) {
    let server = Server::start(db);
    let mock = Mock::start(|request| match request.index {
        0 => MockReply::new(503, "down"),
        1 => MockReply::new(429, "").header("retry-after", "2"),
        _ => MockReply::json(201, &json!({"ticket": 7})),
    });
    server.post(
        "/v1/secrets",
        json!({"name": "key", "value": format!("whsec_{}", BASE64_STANDARD.encode("k3y-k3y-k3y"))}),
        201,
    );
    let url = format!("{}/in/{{{{ event.data.n }}}}", mock.url);
    act(
        &server,
        "call",
        json!({"type": "callHttp", "url": url, "secret": "key"}),
        json!({"retry": {"attempts": 5, "backoff": "10ms"}}),
    );
    let run = server.wait_run(&fire(&server, "call", json!({"n": 4})), "succeeded");
    assert_eq!(run["result"], json!({"status": 201, "body": {"ticket": 7}}));

    let requests = mock.received();
    assert_eq!(requests.len(), 3);
    for request in &requests {
        assert_eq!((request.method.as_str(), request.path.as_str()), ("POST", "/in/4"));
        assert_eq!(request.json()["data"], json!({"n": 4}));
        assert_eq!(request.headers["webhook-id"], run["id"]);
        let signed =
            format!("{}.{}.{}", request.headers["webhook-id"], request.headers["webhook-timestamp"], request.body);
        let tag = Hmac::<sha2::Sha256>::new_from_slice(b"k3y-k3y-k3y").unwrap().chain_update(signed).finalize();
        assert_eq!(request.headers["webhook-signature"], format!("v1,{}", BASE64_STANDARD.encode(tag.into_bytes())));
    }
    let sent_at = |index: usize| requests[index].headers["webhook-timestamp"].parse::<u64>().unwrap();
    assert!(sent_at(2) >= sent_at(1) + 2, "it waited as long as it was asked to");
}

#[test]
fn lasting_faults_are_not_retried() {
    let server = Server::start(Db::Sqlite);
    let mock = Mock::start(|request| match request.path.as_str() {
        "/moved" => MockReply::new(302, "").header("location", "/elsewhere"),
        "/huge" => MockReply::new(200, vec![b'x'; 8 << 20]),
        _ => MockReply::new(404, "no such thing"),
    });
    let url = format!("{}/{{{{ event.data.path }}}}", mock.url);
    act(
        &server,
        "call",
        json!({"type": "callHttp", "url": url, "headers": {"x-note": "{{ event.data.note }}"}}),
        json!({}),
    );
    let call = |path, note| fire(&server, "call", json!({"path": path, "note": note}));
    assert_has(error_of(&server, &call("gone", "")), "404 Not Found: no such thing");
    assert_has(error_of(&server, &call("moved", "")), "redirects are not followed");
    assert_has(error_of(&server, &call("never", "a\r\nx-admin: yes")), "x-note");
    assert!(server.wait_run(&call("huge", ""), "succeeded").to_string().len() < 100_000);
    assert_eq!(mock.received().iter().map(|request| &request.path).collect::<Vec<_>>(), ["/gone", "/moved", "/huge"]);
}

#[test]
fn a_call_can_post_a_form_with_a_stored_credential() {
    let server = Server::start(Db::Sqlite);
    let mock = Mock::start(|request| MockReply::new(200, request.headers["authorization"].clone()));
    server.post("/v1/secrets", json!({"name": "api", "value": "Bearer t0ken-for-tests"}), 201);
    let then = json!({
        "type": "callHttp", "url": mock.url, "secretHeaders": {"Authorization": "api"},
        "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        "body": {"text": "{{ event.data.text }}", "to": [1, 2], "none": null},
    });
    act(&server, "call", then, json!({}));
    let run = server.wait_run(&fire(&server, "call", json!({"text": "é & b=c"})), "succeeded");
    let request = mock.received().remove(0);
    assert_eq!(request.body, "text=%C3%A9+%26+b%3Dc&to=1&to=2");
    assert_eq!(request.headers["authorization"], "Bearer t0ken-for-tests");
    assert_eq!(run["result"]["body"], "***");
}

#[test]
fn a_refusal_in_the_body_of_a_200_is_a_failure() {
    let server = Server::start(Db::Sqlite);
    let mock = Mock::start(|_| MockReply::json(200, &json!({"ok": false, "description": "chat not found"})));
    let gateway = json!({"name": "default", "type": "telegram", "url": mock.url, "token": "12:abc", "chatId": 1});
    server.post("/v1/gateways", gateway, 201);
    act(&server, "tell", json!({"type": "sendToGateway"}), json!({}));
    assert_has(error_of(&server, &fire(&server, "tell", json!({}))), "chat not found");
}

#[test]
fn a_sync_call_decides_and_fails_closed() {
    let server = Server::start(Db::Sqlite);
    let mock = Mock::start(|request| match request.json()["data"]["n"].as_u64() {
        Some(0) => MockReply::new(204, ""),
        Some(1) => MockReply::json(200, &json!({"decision": "deny", "reason": "not today"})),
        Some(2) => MockReply::new(200, "<html>"),
        _ => MockReply::new(500, ""),
    });
    act(&server, "gate", json!({"type": "callHttp", "url": mock.url}), json!({"mode": "sync", "timeout": "60s"}));
    let answers = [0, 1, 2, 3].map(|n| server.emit("custom.gate", json!({"n": n})));
    assert_eq!(answers.each_ref().map(|answer| &answer["decision"]), ["none", "deny", "deny", "deny"]);
    assert_eq!(
        answers.each_ref().map(|answer| &answer["chain"][0]["outcome"]),
        ["applied", "denied", "failed", "failed"]
    );
    assert_eq!(answers[1]["reason"], "not today");
}

#[test]
fn each_service_gets_a_message_that_fits_and_pings_nobody() {
    let (server, mock) = (Server::start(Db::Sqlite), ok());
    let text = format!("<!channel> @everyone & more\r\nX-Priority: 5 {}", "é😀".repeat(5000));
    let send = |kind: &str, mut gateway: Value| {
        (gateway["name"], gateway["type"]) = (kind.into(), kind.into());
        gateway["url"] = format!("{}/{kind}", mock.url).into();
        server.post("/v1/gateways", gateway, 201);
        act(
            &server,
            kind,
            json!({"type": "sendToGateway", "gateway": kind, "message": "{{ event.data.text }}"}),
            json!({}),
        );
        server.wait_run(&fire(&server, kind, json!({"text": text})), "succeeded");
        mock.received().pop().unwrap()
    };
    let units = |text: &Value| text.as_str().unwrap().encode_utf16().count();

    let slack = send("slack", json!({})).json();
    assert!(slack["text"].as_str().unwrap().starts_with("&lt;!channel&gt; @everyone &amp; more"));
    assert!(slack["link_names"] == false && (3990..=4000).contains(&units(&slack["text"])));

    let discord = send("discord", json!({}));
    assert_eq!(discord.path, "/discord?wait=true");
    assert_eq!(discord.json()["allowed_mentions"], json!({"parse": []}));
    assert!((1990..=2000).contains(&units(&discord.json()["content"])));

    let telegram = send("telegram", json!({"token": "12:abc", "chatId": -100}));
    assert_eq!(
        (telegram.path.as_str(), &telegram.json()["chat_id"]),
        ("/telegram/bot12:abc/sendMessage", &json!(-100))
    );
    assert!(!telegram.body.contains("@everyone") && (4090..=4096).contains(&units(&telegram.json()["text"])));

    let ntfy = send("ntfy", json!({"token": "tk_abc"}));
    assert!(ntfy.body.len() < 4096 && ntfy.body.ends_with('…') && !ntfy.headers.contains_key("x-priority"));
    assert_eq!(ntfy.headers["authorization"], "Bearer tk_abc");

    let webhook = send("webhook", json!({"secret": "shared-with-them"}));
    assert!(webhook.json()["text"] == text && webhook.json()["event"]["type"] == "custom.webhook");
    assert!(webhook.headers["webhook-signature"].starts_with("v1,"));
}

fn gateways_are_managed_without_showing_their_secrets(db: Db) {
    let mut server = Server::start(db);
    let mock = Mock::start(|request| {
        MockReply::new(if request.path.ends_with("/good") { 200 } else { 404 }, request.path.clone())
    });
    let gateway = json!({"name": "chat", "type": "slack", "url": format!("{}/T0KEN/bad", mock.url)});
    server.as_role("agent").post("/v1/gateways", gateway.clone(), 403);
    let mut shown = vec![server.post("/v1/gateways", gateway.clone(), 201), server.post("/v1/gateways", gateway, 409)];
    shown.push(server.post("/v1/gateways/chat/test", Value::Null, 502));
    assert_has(shown[2]["detail"].as_str().unwrap(), "404");
    assert_eq!(server.put("/v1/gateways/chat", json!({"url": "nowhere"}), 422)["errors"][0]["pointer"], "/url");
    shown.push(server.put("/v1/gateways/chat", json!({"url": format!("{}/T0KEN/good", mock.url)}), 200));

    server.restart();
    assert_eq!(server.post("/v1/gateways/chat/test", json!({"message": "hello"}), 200)["status"], 200);
    assert_eq!(mock.received().pop().unwrap().json()["text"], "hello");
    shown.extend([server.get("/v1/gateways", 200), server.get("/v1/gateways/chat", 200)]);
    assert!(!format!("{shown:?}{}", server.log()).contains("T0KEN"), "{shown:?}");

    let hook =
        json!({"name": "tell", "when": {"type": "custom.x"}, "then": {"type": "sendToGateway", "gateway": "caht"}});
    assert_has(server.post("/v1/hooks", hook, 422)["detail"].as_str().unwrap(), "`chat`");
    server.delete("/v1/gateways/chat", 204);
    server.get("/v1/gateways/chat", 404);
}

fn a_failed_run_tells_the_team(db: Db) {
    let hook = include_str!("../../examples/tell-the-team.yaml");
    let server = Server::build(db).file(".hookwright/hooks/tell-the-team.yaml", hook).start();
    let mock = Mock::start(|request| MockReply::new(if request.index == 0 { 503 } else { 200 }, ""));
    server.cli(&["gateways", "create", "team-chat", "--type", "slack", "--url", &mock.url]).ok();
    shell_hook(&server, "deploy", "exit 3", json!({"retry": {"attempts": 2, "backoff": "10ms"}}));
    let id = fire(&server, "deploy", json!({}));

    let told = wait_for("the message's run", || server.items("/v1/runs?hook=tell-the-team").pop());
    assert_eq!(server.wait_run(&told["id"], "succeeded")["attempt"], 2);
    assert_has(mock.received()[1].json()["text"].as_str().unwrap(), "status 3");
    assert_eq!(server.get(&run_path(&id, ""), 200)["attempt"], 2);
    assert_eq!(server.items("/v1/events?type=run.failed").len(), 1);
    assert_has(server.cli(&["gateways", "list"]).ok(), "team-chat");
    server.cli(&["gateways", "test", "team-chat"]).ok();
}
