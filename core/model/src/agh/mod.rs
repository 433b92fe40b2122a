//! AGH's hooks: its declarations, its matchers, and the input and replies of its scripts.

mod matcher;

pub use matcher::Matcher;
