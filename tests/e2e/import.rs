//! `hookwright import webhook`, beside the real `webhook` program.

use hookwright_tests::*;

on_both!(a_script_gets_what_webhook_gave_it);

const SECRET: &str = "a secret for tests";

/// Prints its arguments and its `HOOK_` variables. `env` shows the names with dots that a shell would drop.
const SHOW: &str = "#!/usr/bin/awk -f\nBEGIN {\n  for (i = 1; i < ARGC; i++) print \"argument \" i \": \" ARGV[i] | \"sort\"\n  \
                    for (name in ENVIRON) if (name ~ /^HOOK_/) print name \"=\" ENVIRON[name] | \"sort\"\n}\n";

fn value(source: &str, name: &str) -> Value {
    json!({"source": source, "name": name})
}

fn equals(source: &str, name: &str, text: &str) -> Value {
    json!({"match": {"type": "value", "value": text, "parameter": value(source, name)}})
}

fn signed() -> Value {
    json!({"match": {"type": "payload-hmac-sha256", "secret": SECRET, "parameter": value("header", "X-Hub-Signature-256")}})
}

fn hooks_file(folder: &std::path::Path) -> String {
    let fields = ["ref", "commits.0.id", "commits", "size", "gone", "a.b", "missing", "root.1", "inner.ref", "inner"];
    let mut arguments = Vec::from(fields.map(|name| value("payload", name)));
    arguments.extend([
        value("string", "two {{ words }}"),
        value("header", "x-KIND"),
        value("url", "page"),
        value("request", "method"),
        value("entire-payload", ""),
        value("raw-request-body", ""),
    ]);
    let renamed = json!({"source": "url", "name": "page", "envname": "HOOK_PAGE"});
    let entry = |id: &str, rule: Value| {
        json!({
            "id": id, "execute-command": "show", "command-working-directory": folder, "trigger-rule": rule,
            "include-command-output-in-response": true, "pass-arguments-to-command": arguments,
            "pass-environment-to-command": [value("payload", "commits.0.id"), value("payload", "missing"), renamed],
            "parse-parameters-as-json": [value("payload", "inner")],
        })
    };
    let word = json!({"match": {"type": "regex", "regex": r"^\w+$", "parameter": value("payload", "ref")}});
    let both = json!({"and": [equals("payload", "ref", "main"), equals("payload", "size", "1.50")]});
    json!([
        entry("site/any", signed()),
        entry("token", equals("url", "token", "t0k")),
        entry("main", json!({"and": [equals("payload", "ref", "main"), signed()]})),
        entry("word", json!({"and": [signed(), word]})),
        entry("not", json!({"and": [signed(), {"not": equals("payload", "ref", "main")}]})),
        entry("or-not", json!({"and": [signed(), {"or": [{"not": equals("payload", "ref", "main")}]}]})),
        entry("not-both", json!({"and": [signed(), {"not": both}]})),
    ])
    .to_string()
}

fn a_script_gets_what_webhook_gave_it(db: Db) {
    if !have("webhook") {
        return;
    }
    let server = Server::build(db).file("bin/show", SHOW).start();
    server.write("hooks.json", hooks_file(&server.workspace().join("bin")));
    server.cli(&["import", "webhook", "hooks.json"]).ok();
    let original = Peer::webhook(&server.read("hooks.json"));

    let rich =
        r#"{"size": 1.50, "ref": "main", "gone": null, "a.b": "$(touch x)", "commits": [{"z": "<é>\n", "id": 1e3}]}"#;
    let form = "application/x-www-form-urlencoded";
    let xml = "<?xml version='1.0'?><a xmlns:n='u' n:id='1 &amp; 2'><b>x &lt; &#233;</b><b k='v'>2</b><b/>\r\n\
        <n:c><![CDATA[ <y> ]]></n:c> end </a>";
    let parts = "--b\r\nContent-Disposition: form-data; name=\"ref\"\r\n\r\nmain\r\n\
        --b\r\nContent-Disposition: form-data; name=ref\r\n\r\nsecond\r\n\
        --b\r\nContent-Disposition: form-data; name=\"size\"\r\n\r\n\r\n\
        --b\r\nContent-Disposition: form-data; name=\"inner\"; filename=\"a\"\r\n\r\n{\"ref\": 1.50}\r\n\
        --b\r\nContent-Disposition: form-data; name=\"gone\"; filename=\"a.png\"\r\n\r\npicture\r\n--b--\r\n";
    let mut ran = 0;
    for (method, kind, body) in [
        ("POST", "application/json", rich),
        ("PUT", "application/json", r#"{"ref": "größe"}"#),
        ("POST", "application/json", r#"{"ref": "main"}"#),
        ("POST", "application/json", r#"[1, true]"#),
        ("POST", "application/json", "{broken"),
        ("POST", form, "ref=dev&ref=main&inner=%7B%22ref%22%3A+%22in+side%22%7D"),
        ("GET", "text/plain", ""),
        ("POST", "text/xml", "<ref>main</ref>"),
        ("POST", "application/xml", xml),
        ("POST", "application/xml", "<ref><b></ref>"),
        ("POST", "multipart/form-data; boundary=\"b\"", parts),
    ] {
        for id in ["site/any", "token", "main", "word", "not", "or-not", "not-both"] {
            // The original checks a multipart body's signature against no bytes, and so refuses it.
            if body == parts && id != "token" {
                continue;
            }
            let send = |client: &Client| {
                let request = client.request(method, &format!("/hooks/{id}?page=a+b&page=c&token=t0k")).body(body);
                let signature = format!("sha256={}", hmac_hex(SECRET, body));
                request.header("Content-Type", kind).header("X-Kind", "push").header("X-Hub-Signature-256", &signature)
            };
            let expected = Some(send(&original).expect(200).text).filter(|text| !text.starts_with("Hook rules"));
            let event = send(&server.anonymous()).expect(202).json()["events"][0].take();
            let run = server.get(&format!("/v1/events/{}", event.as_str().unwrap()), 200)["runs"].take();
            let output = run.get(0).map(|run| server.output(&server.wait_run(run, "succeeded")["id"]));
            assert_eq!(output, expected, "{id}: {body}");
            ran += usize::from(output.is_some_and(|text| text.contains("HOOK_PAGE=a b")));
        }
    }
    assert_eq!(ran, 39);
}

#[test]
fn the_report_says_what_differs_and_what_is_switched_off() {
    let server = Server::start(Db::Sqlite);
    let mut entries = json!([
        {"id": "good", "execute-command": "true", "response-message": "hi", "http-methods": ["POST"], "trigger-rule": signed()},
        {"id": "open", "execute-command": "true"},
        {"id": "files", "execute-command": "true", "pass-file-to-command": [value("payload", "a")], "trigger-rule": signed()},
    ]);
    server.write("hooks.json", entries.to_string());
    server.cli(&["import", "webhook", "hooks.json", "--dry-run"]).ok();
    assert!(server.items("/v1/endpoints").is_empty() && !server.workspace().join(".hookwright/hooks").exists());

    let report = server.cli(&["import", "webhook", "hooks.json"]).ok();
    for words in ["clean environment", "timeout", "one run at a time", "response-message", "pass-file-to-command"] {
        assert_has(&report, words);
    }
    assert!(!(report + &server.read(".hookwright/hooks/good.yaml")).contains(SECRET));
    let enabled = ["good", "open", "files"].map(|name| server.get(&format!("/v1/hooks/{name}"), 200)["enabled"].take());
    assert_eq!(enabled, [true, false, false]);
    for (method, path, status) in
        [("POST", "/hooks/good", 401), ("GET", "/hooks/good", 405), ("POST", "/hooks/open", 404)]
    {
        server.anonymous().request(method, path).expect(status);
    }

    // The same file can be imported again, but no edit is overwritten.
    server.cli(&["import", "webhook", "hooks.json"]).ok();
    entries[0]["id"] = "new".into();
    entries[1]["execute-command"] = "false".into();
    server.write("hooks.json", entries.to_string());
    assert_has(server.cli(&["import", "webhook", "hooks.json"]).fails(), "open.yaml");
    server.get("/v1/endpoints/new", 404);
}

#[test]
fn a_templated_secret_is_filled_in_and_never_taken_as_text() {
    let server = Server::start(Db::Sqlite);
    let rule = "{match: {type: value, value: '{{ getenv `KEY` }}', parameter: {source: header, name: X-Token}}}";
    server.write("hooks.yaml", format!("- id: a\n  execute-command: 'true'\n  trigger-rule: {rule}\n"));
    assert_has(server.cli(&["import", "webhook", "hooks.yaml"]).fails(), "--template");
    let mut import = server.sandbox().command(&["import", "webhook", "hooks.yaml", "--template", "--urlprefix", "in"]);
    Output::of(import.env("KEY", SECRET), "").ok();
    server.anonymous().request("POST", "/in/a").header("X-Token", SECRET).expect(202);
}
