//! The memory stores, context assembly and pipelines. Codebolt's snake_case spellings are read as aliases.

mod context;
mod notes;
mod pipelines;
mod stores;
mod upkeep;

pub use context::*;
pub use notes::*;
pub use pipelines::*;
pub use stores::*;
pub use upkeep::*;

/// Free-form fields.
pub type Fields = serde_json::Map<String, serde_json::Value>;
