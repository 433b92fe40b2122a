//! A real `hookwright serve` in a sandbox, on a free loopback port.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    ops::Deref,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::Arc,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::{Client, Database, Db, Output, Sandbox, wait_for};

/// How to start a server. Files written here are trusted, since they exist when the workspace is added.
#[derive(Clone)]
pub struct ServerBuilder {
    pub sandbox: Arc<Sandbox>,
    /// `None` on SQLite.
    pub database: Option<Arc<Database>>,
    /// The data folder.
    pub data: PathBuf,
    /// What follows `serve`.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl ServerBuilder {
    /// Writes a file in the workspace.
    pub fn file(self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Self {
        self.sandbox.write(path, content);
        self
    }

    /// Writes a file in the global config folder, such as `config.toml` or `hooks/guard.yaml`.
    pub fn global_file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.sandbox.write(self.sandbox.config.join(path), content);
        self
    }

    pub fn arg(mut self, arg: impl Into<String>) -> Self {
        self.args.push(arg.into());
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.env.insert(name.to_owned(), value.into());
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    pub fn command(&self) -> Command {
        let mut command = self.sandbox.command(&["serve"]);
        command.args(&self.args).envs(&self.env).env("HOOKWRIGHT_DATA", &self.data);
        command.envs(self.database.iter().map(|database| ("HOOKWRIGHT_DATABASE", &database.url)));
        command
    }

    #[track_caller]
    pub fn start(self) -> Server {
        let log = self.sandbox.root.join(format!("server-{}.log", fastrand::u32(..)));
        let mut server = Server { client: Client::new("", ""), setup: self, info: Value::Null, log, process: None };
        server.restart();
        server
    }

    /// Asserts that the server refuses to start, and gives what it said.
    #[track_caller]
    pub fn refused(&self) -> String {
        let mut child = self.command().stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let status = wait_for("the server to refuse", || {
            if announced(&self.data, &child).is_some() {
                child.kill().unwrap();
            }
            child.try_wait().unwrap()
        });
        let stderr = std::io::read_to_string(child.stderr.take().unwrap()).unwrap();
        Output { code: status.code(), stdout: String::new(), stderr }.fails()
    }
}

/// It acts as a [`Client`] with the admin token. Dropping it kills it, and shows its log if the test failed.
pub struct Server {
    client: Client,
    /// Changes to this apply at the next [`Server::restart`].
    pub setup: ServerBuilder,
    /// Its `server.json`: `url`, `pid` and perhaps `webhookUrl`.
    pub info: Value,
    log: PathBuf,
    process: Option<Child>,
}

impl Server {
    #[track_caller]
    pub fn start(db: Db) -> Self {
        Self::build(db).start()
    }

    pub fn build(db: Db) -> ServerBuilder {
        let sandbox = Arc::new(Sandbox::new());
        let database = (db == Db::Postgres).then(|| Arc::new(Database::create()));
        ServerBuilder { data: sandbox.data.clone(), sandbox, database, args: Vec::new(), env: BTreeMap::new() }
            .env("HOOKWRIGHT_LISTEN", "127.0.0.1:0")
            .env("HOOKWRIGHT_SECRET_KEY", "a-key-that-only-tests-use-0123456789abcdef")
    }

    /// Another node on the same Postgres database and workspace, with a data folder of its own.
    pub fn node(&self) -> ServerBuilder {
        let data = self.sandbox().root.join(format!("node-{}", fastrand::u32(..)));
        ServerBuilder { data, ..self.setup.clone() }.env("HOOKWRIGHT_ADMIN_TOKEN", &self.token)
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.setup.sandbox
    }

    pub fn workspace(&self) -> &Path {
        &self.sandbox().workspace
    }

    /// See [`Sandbox::write`].
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        self.sandbox().write(path, content)
    }

    /// See [`Sandbox::read`].
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        self.sandbox().read(path)
    }

    /// Runs `hookwright` in the workspace. It finds the first node by itself.
    pub fn cli(&self, args: &[&str]) -> Output {
        self.sandbox().cli(args)
    }

    /// All that it has printed, across restarts.
    pub fn log(&self) -> String {
        self.read(&self.log)
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("a running server").id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.process.as_ref().expect("a running server")), signal).unwrap();
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    /// Asks it to shut down, and waits until it has.
    #[track_caller]
    pub fn stop(&mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.wait_exit()
    }

    #[track_caller]
    pub fn wait_exit(&mut self) -> ExitStatus {
        let status = wait_for("the server to stop", || self.process.as_mut().unwrap().try_wait().unwrap());
        self.process = None;
        status
    }

    /// Starts it again, stopping it first if it runs. The port changes, so clone clients anew.
    #[track_caller]
    pub fn restart(&mut self) {
        if self.process.is_some() {
            assert!(self.stop().success());
        }
        let log = File::options().create(true).append(true).open(&self.log).unwrap();
        let mut command = self.setup.command();
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        let process = self.process.insert(command.spawn().unwrap());
        self.info = wait_for("the server to start", || {
            assert_eq!(process.try_wait().unwrap(), None, "the server did not start");
            announced(&self.setup.data, process)
        });
        let given = self.setup.env.get("HOOKWRIGHT_ADMIN_TOKEN").cloned();
        let token = given.unwrap_or_else(|| self.read(self.setup.data.join("admin.token")));
        self.client = Client::new(self.info["url"].as_str().unwrap(), token.trim());
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            eprintln!("--- server log ---\n{}", &log[log.ceil_char_boundary(log.len().saturating_sub(8000))..]);
        }
    }
}

/// The `server.json` of this very process, once it is there.
fn announced(data: &Path, process: &Child) -> Option<Value> {
    let info: Value = serde_json::from_slice(&fs::read(data.join("server.json")).ok()?).ok()?;
    (info["pid"] == process.id()).then_some(info)
}
