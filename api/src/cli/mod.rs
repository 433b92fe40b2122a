//! The command line. Each subcommand is a type with a `run` method, in the module of its topic.

#[macro_use]
pub mod print;

mod access;
mod approvals;
mod backtest;
mod blocks;
pub mod client;
mod database;
mod endpoints;
mod events;
mod gateways;
mod hooks;
mod import;
mod login;
mod memory;
mod own_agents;
mod pipelines;
mod runs;
pub mod sources;
mod tail;
mod trust;

use std::{io::Read, path::Path, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use hookwright_model::{Code, Error, Result, error::Problem};

use crate::{agents, authoring, config::file_error, http::openapi, mcp, serve};

/// Takes events, lets hooks deny or patch them in a fixed order, and runs actions durably
#[derive(Parser)]
#[command(name = "hookwright", version, max_term_width = 120)]
struct Cli {
    #[command(flatten)]
    context: Context,
    #[command(subcommand)]
    command: Command,
}

/// The options that every subcommand takes.
#[derive(clap::Args)]
pub struct Context {
    /// Print the server's answer as JSON
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    /// The workspace, or `*` for what is global [default: the one that holds this folder]
    #[arg(long, short, global = true, value_name = "NAME", display_order = 900)]
    pub workspace: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(serve::Flags),
    /// Write a first hook, or the starter guards
    Init(authoring::init::Init),
    /// Check declaration files for errors and likely slips
    Check(authoring::check::Check),
    /// Run the tests that hook files carry
    Test(authoring::test::Test),
    /// Open the dashboard, signed in
    Open(login::Open),
    /// Review and accept changes to the workspace's declaration files
    Trust(trust::Trust),
    /// Send an event
    Emit(events::Emit),
    /// Follow events, hook outcomes and runs as they happen
    Tail(tail::Tail),
    /// Read the history of events
    #[command(subcommand)]
    Events(events::Events),
    /// Manage hooks
    #[command(subcommand)]
    Hooks(hooks::Hooks),
    /// Read, retry and cancel runs
    #[command(subcommand)]
    Runs(runs::Runs),
    /// Manage the addresses that webhooks are delivered to
    #[command(subcommand)]
    Endpoints(endpoints::Endpoints),
    /// Move in from another tool
    #[command(subcommand)]
    Import(import::Import),
    /// Define and run Hookwright's own agents, and read their threads
    #[command(subcommand)]
    Agents(own_agents::Agents),
    /// Write, list and run action blocks
    #[command(subcommand)]
    Blocks(blocks::Blocks),
    /// Run a script that uses the blocks' SDK, with your own rights
    Exec(blocks::Exec),
    /// Manage the chats that hooks send to
    #[command(subcommand)]
    Gateways(gateways::Gateways),
    /// Review, approve and reject what agents ask for
    Approvals(approvals::Approvals),
    /// Give an agent tools over standard I/O, by MCP
    Mcp(mcp::Mcp),
    /// Search and change the workspace's memory
    #[command(subcommand)]
    Memory(memory::Memory),
    /// Manage and run ingestion pipelines
    #[command(subcommand)]
    Pipelines(pipelines::Pipelines),
    /// Show file and git watchers, and when schedules next come due
    Sources,
    /// Manage tokens
    #[command(subcommand)]
    Tokens(access::Tokens),
    /// Manage secrets
    #[command(subcommand)]
    Secrets(access::Secrets),
    /// Manage workspaces
    #[command(subcommand)]
    Workspaces(access::Workspaces),
    /// Save a copy of the running server's database
    Backup(database::Backup),
    /// Move or restore a database, with the server stopped
    #[command(subcommand)]
    Db(database::Db),
    /// Have a coding agent send its events here
    Connect(agents::connect::Connect),
    /// Take Hookwright out of a coding agent's settings
    Disconnect(agents::connect::Target),
    /// Check the server and each connected agent, with a real round trip
    Doctor(agents::doctor::Doctor),
    /// Keep the server running for this user
    #[command(subcommand)]
    Service(agents::service::Service),
    /// Relay one event from a coding agent; `connect` registers this
    #[command(override_help = agents::adapter::USAGE)]
    Adapter,
    /// Use another server from now on
    Login(login::LogIn),
    /// Forget that server, and use the local one again
    Logout,
    /// Print the OpenAPI document, or write it and the hook schema to a folder
    Openapi { folder: Option<std::path::PathBuf> },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Serve(flags) => serve::run(flags),
            Self::Init(command) => command.run(context),
            Self::Check(command) => command.run(context),
            Self::Test(command) => command.run(context),
            Self::Approvals(command) => command.run(context),
            Self::Mcp(command) => command.run(context),
            Self::Open(command) => command.run(context),
            Self::Trust(command) => command.run(context),
            Self::Emit(command) => command.run(context),
            Self::Tail(command) => command.run(context),
            Self::Events(command) => command.run(context),
            Self::Hooks(command) => command.run(context),
            Self::Runs(command) => command.run(context),
            Self::Endpoints(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::Agents(command) => command.run(context),
            Self::Blocks(command) => command.run(context),
            Self::Exec(command) => command.run(context),
            Self::Gateways(command) => command.run(context),
            Self::Memory(command) => command.run(context),
            Self::Pipelines(command) => command.run(context),
            Self::Sources => sources::list(context),
            Self::Tokens(command) => command.run(context),
            Self::Secrets(command) => command.run(context),
            Self::Workspaces(command) => command.run(context),
            Self::Backup(command) => command.run(context),
            Self::Db(command) => command.run(context),
            Self::Connect(command) => command.run(context),
            Self::Disconnect(command) => command.disconnect(context),
            Self::Doctor(command) => command.run(context),
            Self::Service(command) => command.run(),
            Self::Adapter => Err(usage("write `adapter` first: `hookwright adapter AGENT`")),
            Self::Login(command) => command.run(context),
            Self::Logout => login::log_out(context),
            Self::Openapi { folder } => write_schemas(folder.as_deref()),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "hookwright", &mut script);
                print::bytes(&script);
                Ok(())
            }
        }
    }
}

pub fn run() -> ExitCode {
    forget_empty_variables();
    let Cli { context, command } = Cli::parse();
    let Err(error) = command.run(&context) else { return ExitCode::SUCCESS };
    eprintln!("error: {}", print::problem(&error));
    if context.json && !print::has_printed() {
        // This is the user's own terminal, so an internal cause is not hidden.
        print::json(&Problem { detail: error.detail.clone(), ..error.into() });
    }
    ExitCode::FAILURE
}

/// Compose files and unit files write `NAME=` for a setting that is not given, and clap would take it as a value.
fn forget_empty_variables() {
    for (name, value) in std::env::vars_os() {
        if value.is_empty() && name.as_encoded_bytes().starts_with(b"HOOKWRIGHT_") {
            // SAFETY: no other thread has been started yet.
            unsafe { std::env::remove_var(name) };
        }
    }
}

/// A fault in what the user asked for.
pub fn usage(detail: impl Into<String>) -> Error {
    Error::new(Code::BadRequest, detail)
}

/// The text of a file, or of standard input for `-`.
pub fn read_input(path: &Path) -> Result<String> {
    let mut text = String::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().read_to_string(&mut text),
        _ => std::fs::File::open(path).and_then(|mut file| file.read_to_string(&mut text)),
    };
    read.map_err(|error| file_error(path, error))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// An argument that is JSON, `@FILE`, or `-` for standard input.
pub fn json_argument(argument: &str) -> Result<serde_json::Value> {
    let text = match argument.strip_prefix('@').or((argument == "-").then_some("-")) {
        Some(path) => read_input(Path::new(path))?,
        None => argument.to_owned(),
    };
    serde_json::from_str(&text).map_err(|error| usage(format!("that is not JSON: {error}; a file is written @FILE")))
}

fn write_schemas(folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else {
        print::json(&openapi::document());
        return Ok(());
    };
    std::fs::create_dir_all(folder).map_err(|error| file_error(folder, error))?;
    let files = [("openapi.json", openapi::document()), ("hook.schema.json", hookwright_model::hook::json_schema())];
    files.into_iter().try_for_each(|(name, schema)| {
        let path = folder.join(name);
        std::fs::write(&path, format!("{schema:#}\n")).map_err(|error| file_error(&path, error))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_options_clash() {
        Cli::command().debug_assert();
    }
}
