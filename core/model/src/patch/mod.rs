//! What a sync hook answers, and how its patch changes an event's data.

mod apply;
mod digits;
mod path;
mod reply;

pub use apply::{Patched, Refusal, apply, replay};
pub(crate) use apply::{fixed_field, is_mutable, operation};
pub use digits::restore_digits;
pub use path::normalise_path;
pub(crate) use reply::salvage;
pub use reply::{BadReply, MAX_REPLY_BYTES, Reply};
