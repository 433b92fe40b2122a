//! Memory that keeps itself: the extractor turns talk into notes, and dreaming promotes those that prove useful.

mod dreaming;
mod extractor;

pub use dreaming::{CURATOR, DREAM_SOURCE};
