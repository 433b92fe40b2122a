//! `runs`.

use std::{io::Read, num::NonZeroUsize};

use clap::Subcommand;
use hookwright_model::{Result, Span};
use serde_json::json;

use super::{
    Context,
    client::{Client, segment, with_query},
    print::{self, Column, cell, items},
    usage,
};

#[derive(Subcommand)]
pub enum Runs {
    /// List runs, newest first
    List {
        #[arg(long, value_name = "NAME")]
        hook: Option<String>,
        #[command(flatten)]
        filter: Filter,
    },
    /// Show a run and its attempts
    Info { id: String },
    /// Print a run's output
    Logs {
        id: String,
        /// Keep printing until the run ends
        #[arg(long, short)]
        follow: bool,
        /// [default: the latest]
        #[arg(long, value_name = "NUMBER")]
        attempt: Option<u32>,
    },
    /// Queue a finished run again, or every recent failure
    Retry {
        #[arg(required_unless_present = "failed_within")]
        id: Option<String>,
        /// Retry all that failed in this long, such as 2h
        #[arg(long, value_name = "TIME", conflicts_with = "id")]
        failed_within: Option<Span>,
        /// Only this hook's failures
        #[arg(long, value_name = "NAME", conflicts_with = "id")]
        hook: Option<String>,
    },
    /// Cancel a queued or running run
    Cancel { id: String },
}

#[derive(clap::Args)]
pub struct Filter {
    #[arg(long, value_parser = ["queued", "running", "succeeded", "failed", "cancelled", "skipped"])]
    status: Option<String>,
    #[arg(long, value_name = "ID")]
    event: Option<String>,
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[arg(long, default_value = "20")]
    limit: NonZeroUsize,
}

impl Filter {
    pub fn list(self, context: &Context, client: &Client, hook: Option<String>) -> Result<()> {
        let filter = json!({"hook": hook, "status": self.status, "event": self.event, "session": self.session});
        context.list(&client.list(&with_query("/v1/runs", &filter), self.limit.get())?, RUNS, "No runs found.");
        Ok(())
    }
}

impl Runs {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        match self {
            Self::List { hook, filter } => filter.list(context, &client, hook)?,
            Self::Info { id } => context.show(&client.get(&path(&id, ""))?, |run| {
                print::fields(run, RUN);
                if !items(&run["attempts"]).is_empty() {
                    say!("");
                    print::table(items(&run["attempts"]), ATTEMPTS);
                }
            }),
            Self::Logs { id, follow, attempt } if context.json => {
                let mut output = Vec::new();
                read_output(&client, &id, follow, attempt, |piece| output.extend_from_slice(piece))?;
                print::json(&json!({"id": id, "output": String::from_utf8_lossy(&output)}));
            }
            Self::Logs { id, follow, attempt } => read_output(&client, &id, follow, attempt, print::bytes)?,
            Self::Retry { id: Some(id), .. } => {
                context.done(&client.post(&path(&id, "/retry"), &json!({}))?, format!("Queued {id} again."));
            }
            Self::Retry { id: None, failed_within, hook } => {
                let since = chrono::Utc::now() - failed_within.unwrap_or_default().0;
                let answer = client.post("/v1/runs/retry", &json!({"since": since, "hook": hook}))?;
                context.done(&answer, format!("Runs queued again: {}.", answer["retried"]));
            }
            Self::Cancel { id } => {
                context.done(&client.post(&path(&id, "/cancel"), &json!({}))?, format!("Cancelled {id}."));
            }
        }
        Ok(())
    }
}

/// Shows a run's output until it ends. It is an error if the run did not succeed.
pub fn wait(context: &Context, client: &Client, id: &str) -> Result<()> {
    read_output(client, id, true, None, if context.json { |_: &[u8]| () } else { print::bytes })?;
    let run = client.get(&path(id, ""))?;
    let ending = format!("{} {}", cell(&run["hook"]), cell(&run["status"]));
    if run["status"] != "succeeded" {
        return Err(usage(format!("{ending}: {}", cell(&run["error"]))));
    }
    if !context.json {
        say!("{ending}");
    }
    Ok(())
}

fn read_output(
    client: &Client,
    id: &str,
    follow: bool,
    attempt: Option<u32>,
    mut take: impl FnMut(&[u8]),
) -> Result<()> {
    let path = with_query(&path(id, "/output"), &json!({"follow": follow, "attempt": attempt}));
    let (mut output, mut piece) = (client.open("GET", &path, &[], "")?, vec![0; 64 << 10]);
    loop {
        match output.read(&mut piece).map_err(|error| client.unreachable(error))? {
            0 => return Ok(()),
            length => take(&piece[..length]),
        }
    }
}

fn path(id: &str, rest: &str) -> String {
    format!("/v1/runs/{}{rest}", segment(id))
}

const RUNS: &[Column] = &[
    ("RUN", "/id"),
    ("CREATED", "/createdAt"),
    ("HOOK", "/hook"),
    ("STATUS", "/status"),
    ("ATTEMPT", "/attempt"),
    ("ERROR", "/error"),
];
const RUN: &[Column] = &[
    ("run", "/id"),
    ("hook", "/hook"),
    ("revision", "/revision"),
    ("event", "/event"),
    ("event type", "/eventType"),
    ("status", "/status"),
    ("waiting for", "/waitingFor"),
    ("created", "/createdAt"),
    ("finished", "/finishedAt"),
    ("error", "/error"),
    ("result", "/result"),
];
const ATTEMPTS: &[Column] = &[
    ("ATTEMPT", "/number"),
    ("STARTED", "/startedAt"),
    ("FINISHED", "/finishedAt"),
    ("EXIT", "/exitCode"),
    ("ERROR", "/error"),
];
