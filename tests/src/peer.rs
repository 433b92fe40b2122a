//! Other people's servers that tests start, and what senders do.

use std::{
    net::{TcpListener, TcpStream},
    ops::Deref,
    process::{Child, Command, Stdio},
};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::{Client, wait_until};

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
}

impl Peer {
    /// Waits until it listens on this loopback port.
    #[track_caller]
    pub fn start(command: &mut Command, port: u16) -> Self {
        let process = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
        let mut peer = Self { client: Client::new(format!("http://127.0.0.1:{port}"), ""), process };
        wait_until("the peer to listen", || {
            assert_eq!(peer.process.try_wait().unwrap(), None, "the peer did not start");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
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
