//! The one binary: `serve` is the HTTP server, and most other subcommands are its clients.

#[macro_use]
mod cli;
mod agents;
mod authoring;
mod config;
mod http;
mod mcp;
mod routes;
mod serve;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // These must start fast and stay small, so they come before the argument parser and any runtime.
    match std::env::args_os().nth(1).as_ref().and_then(|word| word.to_str()) {
        Some("__supervise") => hookwright_exec::process::supervise(),
        Some("adapter") => agents::adapter::main(),
        _ => cli::run(),
    }
}
