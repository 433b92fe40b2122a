//! Chat and embedding clients. Nothing connects, downloads or loads until it is used.

mod chat;
mod embed;
mod http;
mod message;
mod settings;

pub use chat::{Chat, Finish, Reply, Request, ToolChoice, Usage, Written};
pub use embed::{DEFAULT_MODEL, Embedder, Progress};
pub use message::{Function, Message, Role, Tool, ToolCall};
pub use settings::{ChatSettings, EmbeddingSettings, Provider, Server, Settings};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text says which variables to set.
    #[error("{0}")]
    NotConfigured(String),
    /// Sending less can work.
    #[error("the conversation is too long for the model: {0}")]
    ContextTooLong(String),
    /// Rate limits, overload or no connection, still there after retries. Trying later can work.
    #[error("{0}")]
    Unavailable(String),
    /// A wrong key, an empty account, a refused request or an unreadable answer.
    #[error("{0}")]
    Failed(String),
}

/// A rough count of tokens, the same for every model: four bytes each.
pub fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}
