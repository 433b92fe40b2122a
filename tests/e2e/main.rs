//! End-to-end tests of the built binary, one module a topic.

mod access;
mod cli;
mod errors;
mod limits;
mod openapi;
mod operating;
mod readme;
mod serve;
mod streams;
