//! What runs beside a coding agent: the adapter and its spool, and the commands that set them up.

pub mod adapter;
pub mod connect;
pub mod doctor;
mod link;
pub mod service;
mod settings;
pub mod spool;
