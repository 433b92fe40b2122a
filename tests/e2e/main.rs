//! End-to-end tests of the built binary, one module a topic.

mod access;
mod agh;
mod blocks;
mod catalog;
mod cli;
mod commands;
mod crashes;
mod errors;
mod gitea;
mod import;
mod limits;
mod openapi;
mod operating;
mod packaging;
mod outgoing;
mod queue;
mod readme;
mod sdk;
mod serve;
mod streams;
mod webhooks;
