//! Hookwright's own agents: their definitions, their runs, and the server's side of the loop.

mod attempt;
mod host;
mod journal;
mod launch;
mod manage;
mod mcp;
mod threads;
mod tools;

use std::sync::LazyLock;

use hookwright_agent::definition::Checks;
pub(crate) use {attempt::perform, launch::answer};

/// The source of the loop's events.
const SOURCE: &str = "agent-loop";

pub(crate) static CHECKS: LazyLock<Checks> = LazyLock::new(|| Checks {
    memory_tools: hookwright_memory::tools::definitions().into_iter().map(|tool| tool.name).collect(),
    script: hookwright_exec::script::check,
});
