//! Child processes that cannot outlive the server.
//!
//! The server never spawns a child itself. A helper process does, so it knows each child from birth, and it kills
//! their process groups when the server's socket closes or its lease lapses. Input and output do not pass through
//! the helper: the server hands it the far ends of three pipes.

mod child;
mod helper;
mod link;
mod output;
mod supervisor;
mod wire;

use std::{fmt, path::PathBuf, time::Duration};

use bytes::Bytes;
pub use child::{Child, Pipes};
pub use helper::supervise;
pub use output::Output;
use serde::{Deserialize, Serialize};
pub use supervisor::Supervisor;

/// The first argument that makes the binary act as the helper.
pub const HELPER_ARGUMENT: &str = "__supervise";

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// A path, which may be relative to `cwd`, or a name to look up in `PATH`.
    pub program: String,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// Added to the few variables that children inherit from the server.
    pub env: Vec<(String, String)>,
    pub stdin: Bytes,
    /// Standard error goes into the pipe of standard output, which keeps their lines in the order they were printed.
    pub one_stream: bool,
    pub timeout: Duration,
    pub class: Class,
}

/// Which places a child may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    /// Any place. Waiting for one counts against the timeout.
    Sync,
    /// Any but those kept for sync hooks.
    #[default]
    Async,
    /// None: it shares the place of the work that started it.
    Nested,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// How a child ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    Cancelled,
    NotStarted(String),
    /// Cut off through no fault of its own: the helper died, or the server's lease lapsed.
    Lost,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Cancelled => f.write_str("was cancelled"),
            Self::NotStarted(reason) => write!(f, "could not start: {reason}"),
            Self::Lost => f.write_str("was cut off when the server lost hold of it"),
        }
    }
}
