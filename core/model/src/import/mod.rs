//! Moving in from adnanh/webhook.

pub mod payload;
