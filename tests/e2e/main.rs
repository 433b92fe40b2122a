//! End-to-end tests of the built binary, one module a topic.

mod access;
mod agh;
mod blocks;
mod catalog;
mod cli;
mod commands;
mod crashes;
mod errors;
mod faults;
mod gitea;
mod import;
mod limits;
mod nodes;
mod openapi;
mod operating;
mod packaging;
mod outgoing;
mod queue;
mod readme;
mod sdk;
mod serve;
mod storage;
mod streams;
mod webhooks;
