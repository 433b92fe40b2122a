//! Endpoints, and the deliveries of each provider.

use base64::{Engine, prelude::BASE64_STANDARD};
use hookwright_tests::*;

on_both!(
    a_signed_push_runs_a_script,
    each_provider_has_its_own_proof,
    a_repeated_delivery_runs_nothing,
    refusals_are_counted_with_their_reason,
    a_large_delivery_reaches_the_command_whole,
    no_secret_is_stored,
    endpoints_are_managed,
    an_endpoint_fixes_its_workspace,
);

const SECRET: &str = "a secret for tests";

fn endpoint(server: &Server, name: &str, provider: &str) {
    server.post("/v1/endpoints", json!({"name": name, "provider": provider, "secret": SECRET}), 201);
}

fn push(branch: &str) -> Value {
    json!({
        "ref": format!("refs/heads/{branch}"), "after": "a1b2", "repository": {"full_name": "team/site"},
        "sender": {"login": "dev"}, "commits": [{"added": ["src/a.rs"], "modified": [], "removed": []}],
    })
}

fn github(client: &Client, path: &str, secret: &str, body: &Value) -> Request {
    let signature = format!("sha256={}", hmac_hex(secret, body.to_string()));
    let request = client.anonymous().request("POST", path).header("X-GitHub-Event", "push");
    request.header("X-Hub-Signature-256", &signature).json(body)
}

fn event(server: &Server, id: &Value) -> Value {
    server.get(&format!("/v1/events/{}", id.as_str().unwrap()), 200)
}

fn first_event(server: &Server, request: Request) -> Value {
    event(server, &request.expect(202).json()["events"][0])
}

fn a_signed_push_runs_a_script(db: Db) {
    let script = "#!/bin/sh\nprintf '%s|%s|%s' \"$1\" \"$HOOKWRIGHT_BRANCH\" \"$HOOKWRIGHT_SHA\"";
    let server = Server::build(db).file("deploy.sh", script).start();
    endpoint(&server, "app", "github");
    endpoint(&server, "other", "github");
    server.hook(json!({
        "name": "deploy", "when": {"type": "gitPush", "endpoints": ["app"], "patterns": ["src/**"]},
        "then": {"type": "runCommand", "command": "./deploy.sh", "args": ["{{ event.data.branch }}"]},
    }));

    let stored = first_event(&server, github(&server, "/webhooks/app", SECRET, &push("$(touch x)")));
    let data = json!({"branch": "$(touch x)", "sha": "a1b2", "repository": "team/site", "paths": ["src/a.rs"], "actor": "dev"});
    assert_eq!(json!([stored["type"], stored["source"], stored["data"]]), json!(["git.push", "webhook:app", data]));
    assert_eq!(stored["body"], push("$(touch x)"));
    server.wait_run(&stored["runs"][0], "succeeded");
    assert_eq!(server.output(&stored["runs"][0]), "$(touch x)|$(touch x)|a1b2");
    assert!(!server.workspace().join("x").exists());

    assert_eq!(first_event(&server, github(&server, "/webhooks/other", SECRET, &push("main")))["runs"], json!([]));
}

fn each_provider_has_its_own_proof(db: Db) {
    let server = Server::start(db);
    let cloud = json!({"push": {"changes": [{"new": {"type": "tag", "name": "v1", "target": {"hash": "a1"}}}]}});
    let data_center = json!({"changes": [{"refId": "refs/heads/old", "type": "DELETE"}]});
    let now = chrono::Utc::now().timestamp().to_string();
    for (index, (provider, kind, header, body, expected)) in [
        ("github", ("X-GitHub-Event", "ping"), "X-Hub-Signature-256", json!({}), "webhook.ping"),
        ("github", ("X-GitHub-Event", "issues"), "X-Hub-Signature-256", json!({}), "webhook.received"),
        ("gitlab", ("X-Gitlab-Event", "Push Hook"), "X-Gitlab-Token", push("main"), "git.push"),
        ("gitea", ("X-Gitea-Event", "push"), "X-Gitea-Signature", push("main"), "git.push"),
        ("gitea", ("X-Forgejo-Event", "push"), "X-Forgejo-Signature", push("main"), "git.push"),
        ("bitbucket", ("X-Event-Key", "repo:push"), "X-Hub-Signature", cloud, "git.tag"),
        ("bitbucket", ("X-Event-Key", "repo:refs_changed"), "X-Hub-Signature", data_center, "git.ref_deleted"),
        ("standard", ("webhook-id", "m1"), "webhook-signature", json!({"type": "paid"}), "webhook.received"),
        ("hmac", ("X-Any", "thing"), "X-Signature", json!({}), "webhook.received"),
        ("token", ("X-Any", "thing"), "X-Token", json!({}), "webhook.received"),
    ]
    .into_iter()
    .enumerate()
    {
        let proof = |secret: &str| match provider {
            "gitlab" | "token" => secret.to_owned(),
            "gitea" => hmac_hex(secret, body.to_string()),
            "standard" => {
                let tag = const_hex::decode(hmac_hex(secret, format!("m1.{now}.{body}"))).unwrap();
                format!("v1,{}", BASE64_STANDARD.encode(tag))
            }
            _ => format!("sha256={}", hmac_hex(secret, body.to_string())),
        };
        let name = format!("e{index}");
        let stored = format!("whsec_{}", BASE64_STANDARD.encode(SECRET));
        let secret = if provider == "standard" { &stored } else { SECRET };
        server.post("/v1/endpoints", json!({"name": name, "provider": provider, "secret": secret}), 201);
        let request = || {
            let request = server.anonymous().request("POST", &format!("/webhooks/{name}"));
            request.header(kind.0, kind.1).header("webhook-timestamp", &now).json(&body)
        };
        assert_eq!(request().expect(401).json()["code"], "SIGNATURE_INVALID");
        request().header(header, &proof("another secret")).expect(401);
        assert_eq!(first_event(&server, request().header(header, &proof(SECRET)))["type"], expected, "{provider}");
    }
    assert_eq!(server.get("/v1/stats", 200)["events"], 10);
}

fn a_repeated_delivery_runs_nothing(db: Db) {
    let mut server = Server::start(db);
    endpoint(&server, "a", "bitbucket");
    endpoint(&server, "b", "bitbucket");
    server.hook(json!({"name": "h", "when": {"type": "git.push"}, "then": {"type": "runCommand", "command": "true"}}));
    let changes = ["one", "two"].map(|name| json!({"refId": format!("refs/heads/{name}"), "toHash": "a1"}));
    let body = json!({"changes": changes});
    let send = |client: &Client, name: &str, id: &str| {
        let request = client.anonymous().request("POST", &format!("/webhooks/{name}")).header("X-Request-Id", id);
        let signature = format!("sha256={}", hmac_hex(SECRET, body.to_string()));
        let request = request.header("X-Event-Key", "repo:refs_changed").header("X-Hub-Signature", &signature);
        request.json(&body).expect(202).json()["events"].take()
    };

    let client: &Client = &server;
    let answers = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| send(client, "a", "d1"))).map(|sender| sender.join().unwrap())
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
    for (index, branch) in ["one", "two"].into_iter().enumerate() {
        let stored = event(&server, &answers[0][index]);
        assert_eq!((&stored["data"]["branch"], &stored["body"]), (&json!(branch), &body));
    }
    server.restart();
    assert_eq!(send(&server, "a", "d1"), answers[0]);
    assert_eq!(server.items("/v1/runs").len(), 2);
    assert!(send(&server, "a", "d2") != answers[0] && send(&server, "b", "d1") != answers[0]);
}

fn refusals_are_counted_with_their_reason(db: Db) {
    let mut server = Server::start(db);
    endpoint(&server, "app", "github");
    server.anonymous().request("POST", "/webhooks/app").body("{}").expect(401);
    assert_has(server.get("/v1/endpoints/app", 200)["lastRefusal"]["reason"].to_string(), "is missing");
    server.anonymous().request("GET", "/webhooks/app").expect(405);
    github(&server, "/webhooks/app", "wrong", &push("main")).expect(401);
    github(&server, "/webhooks/nobody", SECRET, &push("main")).expect(404);

    server.restart();
    let listed = server.items("/v1/endpoints").remove(0);
    assert_eq!((&listed["refused"], &listed["lastDeliveryAt"]), (&json!(3), &Value::Null));
    assert_has(listed["lastRefusal"]["reason"].to_string(), "`x-hub-signature-256` does not match");
    assert_has(server.cli(&["endpoints", "list"]).ok(), "does not match");
    assert_eq!(server.get("/v1/stats", 200)["events"], 0);

    let stored = first_event(&server, github(&server, "/webhooks/app", SECRET, &push("main")));
    assert_eq!(server.get("/v1/endpoints/app", 200)["lastDeliveryAt"], stored["time"]);
    server.delete("/v1/endpoints/app", 204);
    endpoint(&server, "app", "github");
    assert_eq!(server.get("/v1/endpoints/app", 200)["refused"], 0);
}

fn a_large_delivery_reaches_the_command_whole(db: Db) {
    let server = Server::start(db);
    endpoint(&server, "app", "github");
    let then = json!({"type": "runCommand", "command": "cat > seen.json"});
    server.hook(json!({"name": "keep", "when": {"type": "git.push"}, "then": then}));
    let mut random = fastrand::Rng::with_seed(5);
    let mut body = push("main");
    body["padding"] = std::iter::repeat_with(|| random.alphanumeric()).take(5 << 20).collect::<String>().into();
    let stored = first_event(&server, github(&server, "/webhooks/app", SECRET, &body));
    server.wait_run(&stored["runs"][0], "succeeded");
    assert!(serde_json::from_str::<Value>(&server.read("seen.json")).unwrap()["body"] == body);
}

fn no_secret_is_stored(db: Db) {
    let mut server = Server::start(db);
    endpoint(&server, "app", "gitlab");
    let request = server.anonymous().request("POST", "/webhooks/app?token=in-the-query&page=2");
    let request = request.header("X-Gitlab-Token", SECRET).header("Cookie", "in-a-cookie").header("X-Kept", "yes");
    let stored = first_event(&server, request.json(&json!({"note": SECRET})));
    assert_eq!(json!([stored["query"], stored["body"]]), json!([{"page": "2", "token": "***"}, {"note": "***"}]));
    assert_eq!(stored["headers"]["x-kept"], "yes");

    let mut everything = format!("{stored}{}", server.text("/v1/endpoints"));
    server.stop();
    everything += &server.log();
    for file in std::fs::read_dir(&server.setup.data).unwrap() {
        everything += &server.read(file.unwrap().path());
    }
    everything.extend(server.setup.database.iter().map(|database| database.sql("SELECT * FROM revisions")));
    assert!([SECRET, "in-the-query", "in-a-cookie"].iter().all(|secret| !everything.contains(secret)));
}

fn endpoints_are_managed(db: Db) {
    let server = Server::start(db);
    let made = server.post("/v1/endpoints", json!({"name": "app", "provider": "github", "path": "/hooks/a b"}), 201);
    let secret = made["secret"].as_str().unwrap();
    assert_eq!(made["url"], format!("{}/webhooks/app", server.url));
    assert_eq!(server.get("/v1/endpoints/app", 200).get("secret"), None);
    github(&server, "/hooks/a%20b", secret, &push("main")).expect(202);

    server.post("/v1/endpoints", json!({"name": "app", "provider": "gitlab"}), 409);
    server.post("/v1/endpoints", json!({"name": "two", "provider": "gitlab", "path": "/hooks/a b"}), 409);
    for (bad, pointer) in [
        (json!({"name": "a/b", "provider": "github"}), "/name"),
        (json!({"name": "two", "provider": "gihtub"}), "/provider"),
        (json!({"name": "two", "provider": "github", "secret": ""}), "/secret"),
        (json!({"name": "two", "provider": "github", "path": "/v1/events"}), "/path"),
    ] {
        assert_eq!(server.post("/v1/endpoints", bad, 422)["errors"][0]["pointer"], pointer);
    }
    for role in ["agent", "viewer", "sender"] {
        let client = server.as_role(role);
        client.post("/v1/endpoints", json!({"name": "two", "provider": "github"}), 403);
        client.put("/v1/endpoints/app", json!({"provider": "github"}), 403);
        client.post("/v1/endpoints/app/test", json!({}), 403);
        client.delete("/v1/endpoints/app", 403);
    }

    server.put("/v1/endpoints/app", json!({"provider": "github"}), 200);
    github(&server, "/hooks/a%20b", secret, &push("main")).expect(404);
    github(&server, "/webhooks/app", secret, &push("main")).expect(202);
    let rotated = server.put("/v1/endpoints/app", json!({"provider": "github", "rotateSecret": true}), 200);
    github(&server, "/webhooks/app", secret, &push("main")).expect(401);
    github(&server, "/webhooks/app", rotated["secret"].as_str().unwrap(), &push("main")).expect(202);

    let tried = |body| event(&server, &server.post("/v1/endpoints/app/test", body, 202)["events"][0]);
    assert_eq!(tried(Value::Null)["type"], "webhook.ping");
    assert_eq!(tried(json!({"branch": "main"}))["data"]["branch"], "main");
    server.put("/v1/endpoints/app", json!({"provider": "hmac"}), 200);
    assert_eq!(tried(Value::Null)["type"], "webhook.received");
    server.delete("/v1/endpoints/app", 204);
    github(&server, "/webhooks/app", secret, &push("main")).expect(404);
    server.put("/v1/endpoints/app", json!({"provider": "github"}), 404);
}

fn an_endpoint_fixes_its_workspace(db: Db) {
    let server = Server::start(db);
    let folder = server.write("../docs/README", "").with_file_name("");
    server.post("/v1/workspaces", json!({"name": "docs", "path": folder}), 201);
    server.post("/v1/endpoints?workspace=docs", json!({"name": "e", "provider": "github", "secret": SECRET}), 201);
    server.post("/v1/endpoints", json!({"name": "e", "provider": "github"}), 409);
    server.get("/v1/endpoints/e", 404);
    github(&server, "/webhooks/e?workspace=app", SECRET, &push("main")).expect(202);
    assert_eq!((server.items("/v1/events").len(), server.items("/v1/events?workspace=docs").len()), (0, 1));

    server.delete("/v1/workspaces/docs", 204);
    github(&server, "/webhooks/e", SECRET, &push("main")).expect(404);
}

#[test]
fn the_second_address_serves_webhooks_alone() {
    let server = Server::build(Db::Sqlite).arg("--webhook-listen").arg("127.0.0.1:0").start();
    server.post(
        "/v1/endpoints",
        json!({"name": "app", "provider": "github", "secret": SECRET, "path": "/hooks/a"}),
        201,
    );
    let public = Client::new(server.info["webhookUrl"].as_str().unwrap(), &server.token);
    for path in ["/webhooks/app", "/hooks/a"] {
        github(&public, path, SECRET, &push("main")).expect(202);
    }
    for path in ["/v1/endpoints", "/", "/docs", "/openapi.json", "/metrics"] {
        public.get(path, 404);
    }
}

#[test]
fn the_manuals_example_works() {
    let hook = code_blocks("docs/webhooks.md", "yaml").remove(0);
    let server = Server::build(Db::Sqlite).file(".hookwright/hooks/deploy.yaml", hook);
    let server = server.file("deploy.sh", "#!/bin/sh\necho $1 > deployed").start();
    Output::of(server.sandbox().program("sh").arg("-e"), code_blocks("docs/webhooks.md", "sh").remove(0)).ok();
    wait_until("the deploy", || server.read("deployed") == "HEAD\n");
}

#[test]
fn the_command_line_manages_endpoints() {
    let server = Server::start(Db::Sqlite);
    let made = server.cli(&["endpoints", "create", "app", "--provider", "github", "--json"]).json();
    github(&server, "/webhooks/app", made["secret"].as_str().unwrap(), &push("main")).expect(202);
    server.cli(&["endpoints", "update", "app", "--path", "/hooks/app"]).ok();
    server.sandbox().cli_with_input(&["endpoints", "update", "app", "--secret", "-"], format!("{SECRET}\r\n")).ok();
    github(&server, "/hooks/app", SECRET, &push("main")).expect(202);
    assert_has(server.cli(&["endpoints", "test", "app", "--branch", "main"]).ok(), "evt_");
    assert_has(server.cli(&["endpoints", "info", "app"]).ok(), "/webhooks/app");
    server.cli(&["endpoints", "delete", "app"]).ok();
    assert_has(server.cli(&["endpoints", "info", "app"]).fails(), "no endpoint `app`");
}

#[test]
fn an_endpoint_can_be_sent_back_as_it_was_read() {
    let server = Server::start(Db::Sqlite);
    endpoint(&server, "app", "github");
    let mut read = server.get("/v1/endpoints/app", 200);
    read["path"] = "/hooks/app".into();
    server.put("/v1/endpoints/app", read, 200);
    for path in ["/hooks/app", "/webhooks/app/"] {
        github(&server, path, SECRET, &push("main")).expect(202);
    }
    server.put("/v1/endpoints/app", json!({"provider": "github", "url": "https://example.com"}), 422);
}
