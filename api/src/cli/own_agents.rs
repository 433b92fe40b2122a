//! `agents`.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use hookwright_engine::files::parse_agent;
use hookwright_model::{Code, Result};
use serde_json::{Value, json};

use super::{
    Context,
    client::{segment, with_query},
    print::{self, Column, cell, harmless},
    read_input, runs, usage,
};

#[derive(Subcommand)]
pub enum Agents {
    /// List the agents in force
    List,
    /// Show an agent's definition
    Info { name: String },
    /// Store a file's agent on the server, replacing a stored one of the same name
    #[command(visible_alias = "update")]
    Create { file: PathBuf },
    /// Delete a stored agent
    Delete { name: String },
    /// Run an agent, and follow it until it ends
    Run {
        name: String,
        /// What it should do, or - to read that from standard input
        #[arg(required = true)]
        instruction: Vec<String>,
        /// Go on with this thread
        #[arg(long, value_name = "ID")]
        thread: Option<String>,
        /// Queue the run and return
        #[arg(long)]
        no_wait: bool,
    },
    /// List threads, newest first
    Threads {
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Show a thread's messages, and what each processor changed
    Thread { id: String },
}

const AGENTS: &[Column] = &[("NAME", "/name"), ("FILE", "/file"), ("DESCRIPTION", "/description")];
const THREADS: &[Column] =
    &[("THREAD", "/id"), ("STARTED", "/startedAt"), ("AGENT", "/agent"), ("STATUS", "/status"), ("TITLE", "/title")];

impl Agents {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        match self {
            Self::List => context.list(&client.list_all("/v1/agents")?, AGENTS, "There are no agents."),
            Self::Info { name } => context.show(&client.get(&path(&name))?, print::json),
            Self::Create { file } => {
                let agent = parse_agent(&file, &read_input(&file)?)?;
                let saved = match client.post("/v1/agents", &json!(agent)) {
                    Err(error) if error.code == Code::AlreadyExists => client.put(&path(&agent.name), &json!(agent))?,
                    made => made?,
                };
                context.done(&saved, format!("Stored `{}`.", agent.name));
            }
            Self::Delete { name } => context.done(&client.delete(&path(&name))?, format!("Deleted `{name}`.")),
            Self::Run { name, instruction, thread, no_wait } => {
                let instruction =
                    if instruction == ["-"] { read_input(Path::new("-"))? } else { instruction.join(" ") };
                let request = json!({"instruction": instruction, "threadId": thread, "wait": context.json && !no_wait});
                let answer = client.post(&(path(&name) + "/run"), &request)?;
                let run = cell(&answer["runId"]);
                context.done(&answer, format!("Run {run} in thread {}.", cell(&answer["threadId"])));
                if !no_wait && !context.json {
                    return runs::wait(context, &client, &run);
                }
                if !no_wait && answer["status"] != "succeeded" {
                    return Err(usage(cell(&answer["error"])));
                }
            }
            Self::Threads { agent, limit } => {
                let page = client.list(&with_query("/v1/threads", &json!({"agent": agent})), limit)?;
                context.list(&page, THREADS, "No agent has run yet.");
            }
            Self::Thread { id } => {
                let page = client.list_all(&format!("/v1/threads/{}/messages", segment(&id)))?;
                context.show(&page, |page| print::items(&page["items"]).iter().rev().for_each(describe));
            }
        }
        Ok(())
    }
}

fn path(name: &str) -> String {
    format!("/v1/agents/{}", segment(name))
}

fn describe(entry: &Value) {
    let (message, change) = (&entry["message"], &entry["change"]);
    if message.is_null() {
        say!("[{}] {}", cell(&change["processor"]), cell(&change["summary"]));
        return;
    }
    say!("{}: {}", cell(&message["role"]), harmless(message["content"].as_str().unwrap_or_default()));
    for call in print::items(&message["tool_calls"]) {
        say!("> {} {}", cell(&call["function"]["name"]), cell(&call["function"]["arguments"]));
    }
}
