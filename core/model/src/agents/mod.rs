//! Coding agents: their tools, their hook payloads and the replies that they accept.

mod agent;
pub mod claude_script;
mod fit;
mod payload;
mod reply;
mod tools;

pub use agent::{Agent, Moment, Point};
pub use fit::{ADAPTER_STEP, fit};
pub use payload::{Payload, Peek};
pub use reply::Response;
pub use tools::{derive_tool_fields, tool_kind};
