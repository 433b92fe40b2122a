//! The agent loop, its tools and its processors. All that it needs of the server is a [`Host`].

pub mod api;
mod compaction;
pub mod definition;
mod host;
mod outside;
mod processors;
mod prompt;
mod run;
mod spellings;
mod tools;
mod workspace;

pub use host::{Host, Job, Raised, Ran};
pub use outside::run_slot;
pub use run::{Task, run};
