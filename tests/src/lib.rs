//! The harness for end-to-end tests. It drives the built binary as a user would, and knows none of its crates.
//!
//! `HOOKWRIGHT_BIN` names the binary and `HOOKWRIGHT_TEST_POSTGRES` a Postgres user that may create databases.
//! `tests/run` sets both.

mod client;
mod database;
mod mock;
mod peer;
mod sandbox;
mod server;
mod stream;

use std::{
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

pub use client::{Client, Request, Response};
pub use database::{Database, Db};
pub use mock::{Mock, MockReply, Received};
pub use peer::{Peer, free_port, hmac_hex};
pub use sandbox::{Output, Sandbox, binary};
pub use serde_json::{Value, json};
pub use server::{Server, ServerBuilder};
pub use stream::{Message, Stream};

/// How long a test waits for anything. It is generous because a passing test never waits it out.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Makes two tests of each named `fn(Db)`: `name::sqlite` and `name::postgres`.
#[macro_export]
macro_rules! on_both {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn sqlite() {
                super::$name($crate::Db::Sqlite);
            }

            #[test]
            fn postgres() {
                if let Some(db) = $crate::Db::postgres() {
                    super::$name(db);
                }
            }
        }
    )+};
}

/// Polls until `probe` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Polls until `holds` is true.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Says that the current test cannot run here. Under CI that is a failure.
#[track_caller]
pub fn skip(why: &str) {
    assert!(std::env::var_os("CI").is_none(), "cannot skip under CI: {why}");
    // Writing to the handle gets past the test runner's capture.
    let _ = writeln!(std::io::stderr(), "!!! SKIPPED {}: {why}", std::thread::current().name().unwrap_or_default());
}

/// Whether a program is on the `PATH`. If not, the test is [`skip`]ped.
#[track_caller]
pub fn have(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if !found {
        skip(&format!("{program} is not installed"));
    }
    found
}

/// Asserts that a text holds another, and shows it whole if not.
#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "expected `{part}` in:\n{}", text.as_ref());
}

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The fenced blocks of one language in a page of the docs.
pub fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(String::from).collect()
}

/// A hook that runs a shell line for the event `custom.<name>`.
pub fn command_hook(name: &str, line: &str) -> Value {
    json!({"name": name, "when": {"type": format!("custom.{name}")}, "then": {"type": "runCommand", "command": line}})
}

/// A hook that denies the event `custom.<name>`.
pub fn deny_hook(name: &str, reason: &str) -> Value {
    json!({"name": name, "when": {"type": format!("custom.{name}")}, "then": {"type": "deny", "reason": reason}})
}
