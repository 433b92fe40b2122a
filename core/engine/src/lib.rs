//! Dispatch, the sync chain, queue workers, actions and management.

pub mod chain;
