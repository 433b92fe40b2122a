//! Hook declarations: their shape, their defaults and their validation.

mod action;
mod declared;
mod definition;
mod when;

pub use action::*;
pub use declared::*;
pub use definition::*;
pub use when::*;
