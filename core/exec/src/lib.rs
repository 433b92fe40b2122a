//! The three ways in which a hook runs something: child processes, QuickJS and outgoing HTTP.

pub mod http;
pub mod mask;
pub mod process;
pub mod script;
