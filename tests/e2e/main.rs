//! End-to-end tests of the built binary, one module a topic.

mod access;
mod agh;
mod catalog;
mod cli;
mod errors;
mod gitea;
mod import;
mod limits;
mod openapi;
mod operating;
mod packaging;
mod readme;
mod serve;
mod streams;
mod webhooks;
