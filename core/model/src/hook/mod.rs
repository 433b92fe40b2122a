//! Hook declarations: their shape, their defaults and their validation.

mod action;
mod check;
mod codebolt;
mod declared;
mod defaults;
mod definition;
mod normalise;
mod parse;
mod schedule;
mod schema;
mod secrets;
#[cfg(test)]
mod tests;
mod warnings;
mod when;

pub use action::*;
pub(crate) use check::LONGEST_SYNC_TIMEOUT;
pub use declared::*;
pub use definition::*;
pub use parse::{Lines, from_value, parse, parse_one, slug, to_yaml};
pub use schedule::Schedule;
pub use schema::{json_schema, standalone_schema};
pub use secrets::forbid_secrets;
pub use warnings::warnings;
pub use when::*;
