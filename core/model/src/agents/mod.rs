//! Coding agents: their tools, their hook payloads and the replies that they accept.

mod agent;
pub mod claude_script;
mod fit;
mod guard;
mod payload;
mod place;
mod reply;
mod tools;

pub use agent::{Agent, Moment, Point};
pub use fit::{ADAPTER_STEP, fit};
pub use guard::Guard;
pub use payload::{Payload, Peek, well_formed};
pub use place::{Found, Place, remotes};
pub use reply::Response;
pub use tools::{derive_tool_fields, tool_kind};

/// The tool that `hookwright doctor` pretends to call.
pub const PROBE_TOOL: &str = "hookwright_doctor";

/// How the server's answer to that call starts.
pub const PROBE_REPLY: &str = "a test call was recorded";
