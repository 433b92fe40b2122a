//! A real Gitea delivers real pushes. Run it with `tests/run --ignored gitea`, with `gitea` on the `PATH`.

use std::{
    os::unix::{fs::chown, process::CommandExt},
    path::Path,
    process::Command,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use hookwright_tests::*;

const PASSWORD: &str = "only-for-this-test-1";
const NOBODY: u32 = 65534;

fn gitea(home: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("gitea");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home).current_dir(home);
    command.arg("--work-path").arg(home).arg("--config").arg(home.join("app.ini")).args(args);
    // Gitea does not run as root.
    if rustix::process::geteuid().is_root() {
        for path in [home, &home.join("app.ini")] {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        command.uid(NOBODY).gid(NOBODY).env("USER", "nobody");
    }
    command
}

fn start_gitea(home: &Path) -> Peer {
    let port = free_port();
    let settings = format!(
        "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\nDISABLE_SSH = true\n\
         OFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n\
         [webhook]\nALLOWED_HOST_LIST = loopback\n[cron.update_checker]\nENABLED = false\n"
    );
    std::fs::write(home.join("app.ini"), settings).unwrap();
    Output::of(&mut gitea(home, &["migrate"]), "").ok();
    let user =
        ["admin", "user", "create", "--admin", "--username=dev", "--email=dev@example.com", "--password", PASSWORD];
    Output::of(gitea(home, &user).arg("--must-change-password=false"), "").ok();
    Peer::start(&mut gitea(home, &["web"]), port)
}

#[test]
#[ignore = "needs `gitea` on the PATH"]
fn a_real_push_runs_a_hook() {
    let home = tempfile::tempdir().unwrap();
    let host = start_gitea(home.path());
    let api = |path: &str, body: Value| {
        let login = format!("Basic {}", BASE64_STANDARD.encode(format!("dev:{PASSWORD}")));
        host.request("POST", &format!("/api/v1{path}")).header("Authorization", &login).json(&body).expect(201);
    };
    api("/user/repos", json!({"name": "site", "auto_init": true, "default_branch": "main"}));

    let server = Server::start(Db::Sqlite);
    let remote = host.url.replace("://", &format!("://dev:{PASSWORD}@")) + "/dev/site.git";
    let git = |args: &[&str]| {
        let mut git = server.sandbox().program("git");
        Output::of(git.args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]).args(args), "").ok()
    };
    git(&["clone", &remote, "../clone"]);
    let git = |args: &[&str]| git(&[&["-C", "../clone"], args].concat());
    let encodings = ["json", "form"];
    for name in encodings {
        let endpoint = server.post("/v1/endpoints", json!({"name": name, "provider": "gitea"}), 201);
        let config = json!({"url": endpoint["url"], "secret": endpoint["secret"], "content_type": name});
        let events = ["push", "create", "delete"];
        api("/repos/dev/site/hooks", json!({"type": "gitea", "active": true, "events": events, "config": config}));
    }
    server.hook(json!({
        "name": "deploy", "when": {"type": "gitPush", "branches": ["main"], "patterns": ["src/**"]},
        "then": {"type": "runCommand", "command": "echo", "args": ["{{ event.data.sha }}"]},
    }));
    let delivered = |name: &str, kind: &str, wanted: Value| {
        wait_for(&format!("{kind} as {name}"), || {
            let events = server.items(&format!("/v1/events?type={kind}&source=webhook:{name}"));
            events
                .into_iter()
                .find(|event| wanted.as_object().unwrap().iter().all(|(key, value)| event["data"][key] == *value))
        })
    };

    server.write("../clone/src/a.txt", "a");
    git(&["add", "."]);
    git(&["commit", "-m", "Add a file"]);
    git(&["tag", "-a", "v1", "-m", "First"]);
    git(&["push", "origin", "main", "v1", "main:short-lived"]);
    let sha = git(&["rev-parse", "HEAD"]);
    for name in encodings {
        let push = delivered(name, "git.push", json!({"branch": "main", "sha": sha.trim()}));
        server.wait_run(&push["runs"][0], "succeeded");
        assert_eq!(server.output(&push["runs"][0]), sha);
        let data = json!({"branch": "main", "sha": sha.trim(), "repository": "dev/site", "paths": ["src/a.txt"], "actor": "dev"});
        assert_eq!(push["data"], data);
        assert_eq!(delivered(name, "git.tag", json!({"tag": "v1"}))["data"]["sha"], sha.trim());
        delivered(name, "git.push", json!({"branch": "short-lived"}));
    }
    git(&["push", "origin", ":short-lived", ":v1"]);
    for name in encodings {
        delivered(name, "git.ref_deleted", json!({"branch": "short-lived"}));
        delivered(name, "git.ref_deleted", json!({"tag": "v1"}));
        assert_eq!(server.get(&format!("/v1/endpoints/{name}"), 200)["refused"], 0);
    }
}
