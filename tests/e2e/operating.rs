//! Metrics, logs, and the nginx configuration of the docs.

use std::{
    io::{BufRead, BufReader},
    net::{TcpListener, TcpStream},
    process::{Child, Stdio},
};

use hookwright_tests::*;

on_both!(metrics_count_what_happened);

fn metrics_count_what_happened(db: Db) {
    let server = Server::start(db);
    server.hook(command_hook("fail", "false"));
    server.wait_run(&server.emit("custom.fail", json!({}))["runs"][0], "failed");
    server.emit("custom.other", json!({}));
    server.anonymous().get("/metrics", 401);

    let metrics = server.as_role("viewer").text("/metrics");
    assert_has(&metrics, "hookwright_events{workspace=\"app\"} 2\n");
    assert_has(&metrics, "hookwright_runs{workspace=\"app\",status=\"failed\"} 1\n");
    assert_has(&metrics, "hookwright_http_request_duration_seconds_count{kind=\"event\",status=\"200\"} 2\n");
    assert!(metrics.ends_with("# EOF\n"));
}

#[test]
fn json_logs_carry_request_ids() {
    let server = Server::build(Db::Sqlite).arg("--log-format=json").start();
    let create = |name| server.request("POST", "/v1/hooks").json(&deny_hook(name, "no"));
    let made_up = create("one").expect(201).header("x-request-id").to_owned();
    assert_eq!(create("two").header("x-request-id", "from-proxy").expect(201).header("x-request-id"), "from-proxy");
    assert!(server.request("GET", "/nothing").expect(404).header("x-request-id").starts_with("req_"));

    let call = json!({"hook_event_name": "PreToolUse", "cwd": server.workspace(), "tool_name": "Read"});
    server.post("/v1/adapters/claude-code", call, 200);
    assert!(!server.log().contains("/v1/adapters"), "an agent's every call would flood the log");

    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for id in [made_up.as_str(), "from-proxy"] {
        let line = lines.iter().find(|line| line["request_id"] == id).unwrap();
        assert_eq!((&line["path"], &line["status"]), (&json!("/v1/hooks"), &json!(201)));
    }
}

struct Ended(Child);

impl Drop for Ended {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts nginx with the documented block, changing only its addresses and its certificate.
fn start_nginx(server: &Server) -> (Ended, String) {
    let sandbox = server.sandbox();
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout privkey.pem \
        -out fullchain.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    Output::of(sandbox.program("openssl").args(certify.split_whitespace()), "").ok();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let site = code_blocks("docs/operating.md", "nginx")[0]
        .replace("listen 443", &format!("listen {address}"))
        .replace("127.0.0.1:7733", server.url.trim_start_matches("http://"))
        .replace("/etc/letsencrypt/live/hooks.example.com/", "");
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let main = format!(
        "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {} {site} }}",
        folders.concat()
    );
    let config = sandbox.write("nginx.conf", main);
    let mut nginx = sandbox.program("nginx");
    let nginx =
        Ended(nginx.args(["-e", "stderr", "-p"]).arg(&sandbox.workspace).arg("-c").arg(config).spawn().unwrap());
    wait_until("nginx to listen", || TcpStream::connect(address).is_ok());
    (nginx, format!("https://{address}"))
}

#[test]
fn large_bodies_and_streams_pass_through_nginx() {
    if !["nginx", "openssl", "curl"].into_iter().all(have) {
        return;
    }
    let server = Server::start(Db::Sqlite);
    let (_nginx, url) = start_nginx(&server);
    let curl = |path: &str| {
        let mut curl = server.sandbox().program("curl");
        curl.args(["-sSN", "--max-time", "90", "--cacert", "fullchain.pem", "--oauth2-bearer", &server.token]);
        curl.arg(format!("{url}{path}"));
        curl
    };
    let follow = |path: &str| {
        let mut child = curl(path).stdout(Stdio::piped()).spawn().unwrap();
        (BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap), Ended(child))
    };
    let send = |bytes: usize| {
        let event = format!(r#"{{"type":"custom.big","data":{{"text":"{}"}}}}"#, "x".repeat(bytes));
        Output::of(curl("/v1/events").args(["--data-binary", "@-"]), event).json()
    };
    server.hook(command_hook("big", "wc -c; sleep 600"));
    let (mut stream, _curl) = follow("/v1/stream");
    assert_eq!(stream.next().unwrap(), ": open");

    let run = send(20 << 20)["runs"][0].as_str().unwrap().to_owned();
    assert!(stream.any(|line| line.contains(&run) && line.contains("running")));
    let (mut output, _curl) = follow(&format!("/v1/runs/{run}/output?follow=true"));
    assert!(output.next().unwrap().trim().parse::<usize>().unwrap() > 20 << 20);
    assert_eq!(send(33 << 20)["code"], "PAYLOAD_TOO_LARGE");
}
