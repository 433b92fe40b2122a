//! AGH's hooks: its declarations, its matchers, and the input and replies of its scripts.

mod declaration;
mod files;
mod input;
mod matcher;
mod reply;

pub use declaration::{SERVER_VARIABLE, place};
pub use files::{agent, declarations, extension, skill};
pub use input::input;
pub use matcher::Matcher;
pub use reply::reply;
