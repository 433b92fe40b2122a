//! Coding agents: their tools, their hook payloads and the replies that they accept.

mod tools;

pub use tools::{derive_tool_fields, tool_kind};
