//! The programs that Hookwright is measured beside, each on a free loopback port.

use std::{
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
};

use hookwright_tests::{Sandbox, Value, wait_until};

pub struct Peer {
    pub url: String,
    process: Child,
    _files: Sandbox,
}

impl Peer {
    /// adnanh/webhook.
    pub fn webhook(hooks: &Value) -> Self {
        Self::start("webhook", ("hooks.json", &hooks.to_string()), |command, port| {
            command.args(["-hooks", "hooks.json", "-ip", "127.0.0.1", "-port", &port.to_string()]);
        })
    }

    pub fn opa(policy: &str) -> Self {
        Self::start("opa", ("policy.rego", policy), |command, port| {
            command.args(["run", "--server", "--skip-version-check", "--log-level", "error"]);
            command.args(["--addr", &format!("127.0.0.1:{port}"), "policy.rego"]);
        })
    }

    fn start(program: &str, (name, content): (&str, &str), arguments: impl FnOnce(&mut Command, u16)) -> Self {
        let files = Sandbox::new();
        files.write(name, content);
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = files.program(program);
        arguments(&mut command, address.port());
        let process = command.stdout(Stdio::null()).spawn().unwrap_or_else(|error| panic!("{program}: {error}"));
        wait_until(program, || TcpStream::connect(address).is_ok());
        Self { url: format!("http://{address}"), process, _files: files }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
