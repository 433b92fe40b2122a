//! What a sync hook answers, and how its patch changes an event's data.

mod path;
mod reply;

pub use path::normalise_path;
pub(crate) use reply::salvage;
pub use reply::{BadReply, MAX_REPLY_BYTES, Reply};
