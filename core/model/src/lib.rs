//! What Hookwright knows without I/O: events, hook declarations, matching, patches and the formats of other systems.

pub mod agents;
pub mod agh;
pub mod api;
pub mod block;
pub mod catalog;
pub mod declarations;
pub mod decode;
pub mod error;
pub mod event;
pub mod guards;
pub mod hook;
pub mod id;
pub mod import;
pub mod json;
pub mod limits;
pub mod matching;
pub mod patch;
pub mod shell;
pub mod span;
pub mod template;
pub mod text;
pub mod webhook;
pub mod yaml;

pub use error::{Code, Error, FieldError, Result};
pub use event::{Decision, Event};
pub use hook::Hook;
pub use limits::Limits;
pub use span::Span;

/// A moment, in UTC. Stored to the millisecond.
pub type Time = chrono::DateTime<chrono::Utc>;

/// The workspace name of declarations that apply everywhere, and of events that belong to no workspace.
pub const GLOBAL: &str = "*";
