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
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if words.first().is_some_and(|word| word == "__supervise") {
        hookwright_exec::process::supervise();
    }
    agents::adapter::arguments(words).map_or_else(cli::run, agents::adapter::main)
}
