//! Other people's servers that tests start, and what senders do.

use std::{
    net::{TcpListener, TcpStream},
    ops::Deref,
    process::{Child, Command, Stdio},
};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::{Client, Sandbox, wait_until};

/// A loopback port for a program that cannot pick its own.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// HMAC-SHA256, as git hosts write it.
pub fn hmac_hex(secret: &str, body: impl AsRef<[u8]>) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap();
    const_hex::encode(mac.chain_update(body).finalize().into_bytes())
}

/// A running server. It acts as a [`Client`] with no token, and dropping it kills it.
pub struct Peer {
    client: Client,
    process: Child,
    _files: Option<Sandbox>,
}

impl Peer {
    /// Waits until it listens on this loopback port.
    #[track_caller]
    pub fn start(command: &mut Command, port: u16) -> Self {
        let process = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
        let process = process.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        let mut peer = Self { client: Client::new(format!("http://127.0.0.1:{port}"), ""), process, _files: None };
        wait_until("the peer to listen", || {
            assert_eq!(peer.process.try_wait().unwrap(), None, "the peer did not start");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        peer
    }

    /// adnanh/webhook, with the text of its `hooks.json`.
    pub fn webhook(hooks: &str) -> Self {
        Self::with_file("webhook -hooks hooks.json -ip 127.0.0.1 -port PORT", "hooks.json", hooks)
    }

    pub fn opa(policy: &str) -> Self {
        let line = "opa run --server --skip-version-check --log-level error --addr 127.0.0.1:PORT policy.rego";
        Self::with_file(line, "policy.rego", policy)
    }

    /// Runs the command line in a folder that holds this one file.
    fn with_file(line: &str, name: &str, content: &str) -> Self {
        let (files, port) = (Sandbox::new(), free_port());
        files.write(name, content);
        let line = line.replace("PORT", &port.to_string());
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut peer = Self::start(files.program(program).args(arguments.split(' ')), port);
        peer._files = Some(files);
        peer
    }
}

impl Deref for Peer {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
