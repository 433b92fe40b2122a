//! `emit` and `events`.

use std::num::NonZeroUsize;

use clap::Subcommand;
use hookwright_model::Result;
use serde_json::{Value, json};

use super::{
    Context,
    client::{Client, segment, with_query},
    json_argument,
    print::{self, cell, items},
    runs, usage,
};

#[derive(clap::Args)]
pub struct Emit {
    /// Such as custom.release or tool.pre_call
    #[arg(value_name = "TYPE")]
    kind: String,
    /// The event's data: a JSON object, @FILE, or - for standard input
    #[arg(value_name = "DATA")]
    data_argument: Option<String>,
    /// The same as DATA
    #[arg(long, short, conflicts_with = "data_argument")]
    data: Option<String>,
    /// The session that it belongs to
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Sending a key again gives the first answer, and runs nothing
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    /// Store nothing and start no process
    #[arg(long)]
    dry_run: bool,
    /// Also say why each other hook did not fire
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    wait: Wait,
}

/// For subcommands that dispatch an event.
#[derive(clap::Args)]
pub struct Wait {
    /// Show the runs' output until they end, and fail if one fails or the event is denied
    #[arg(long)]
    wait: bool,
}

impl Emit {
    pub fn run(self, context: &Context) -> Result<()> {
        let data = json_argument(self.data.or(self.data_argument).as_deref().unwrap_or("{}"))?;
        let body = json!({"type": self.kind, "data": data, "session": self.session});
        let path = with_query("/v1/events", &json!({"dryRun": self.dry_run, "explain": self.explain}));
        let key = self.idempotency_key.as_deref().map(|key| ("idempotency-key", key));
        let client = context.client()?;
        self.wait.report(context, &client, &client.call("POST", &path, key.as_slice(), &body.to_string())?)
    }
}

impl Wait {
    /// Shows what the hooks made of an event.
    pub fn report(&self, context: &Context, client: &Client, answer: &Value) -> Result<()> {
        context.show(answer, |answer| {
            print::fields(answer, ANSWER);
            print_chain(answer);
            if !answer["explain"].is_null() {
                say!("");
                print::table(items(&answer["explain"]), EXPLANATION);
            } else if ["chain", "runs", "wouldRun"].iter().all(|key| items(&answer[key]).is_empty()) {
                eprintln!("No hook fired. `hookwright emit --dry-run --explain` says why.");
                super::trust::warn_of_files(client);
            }
        });
        if !self.wait {
            return Ok(());
        }
        if answer["decision"] == "deny" {
            return Err(usage(format!("the event was denied: {}", cell(&answer["reason"]))));
        }
        // Every run is followed to its end, even after one has failed.
        let ends: Vec<_> = items(&answer["runs"]).iter().map(|id| runs::wait(context, client, &cell(id))).collect();
        ends.into_iter().collect()
    }
}

#[derive(Subcommand)]
pub enum Events {
    /// List events, newest first
    List {
        /// A type, or a family such as 'tool.*'
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<String>,
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        #[arg(long, value_parser = ["none", "allow", "ask", "deny"])]
        decision: Option<String>,
        /// Such as api, file or webhook:app
        #[arg(long)]
        source: Option<String>,
        #[arg(long, default_value = "20")]
        limit: NonZeroUsize,
    },
    /// Show an event, and what each hook did to it
    Info { id: String },
    /// Say why each hook does or does not fire for an event
    Explain { id: String },
    /// Send a stored event again, to the hooks as they are now
    Replay {
        id: String,
        #[command(flatten)]
        wait: Wait,
    },
    /// List sessions, newest first
    Sessions {
        #[arg(long, default_value = "20")]
        limit: NonZeroUsize,
    },
}

impl Events {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let path = |id: &str, rest: &str| format!("/v1/events/{}{rest}", segment(id));
        match self {
            Self::List { kind, session, decision, source, limit } => {
                let filter = json!({"type": kind, "session": session, "decision": decision, "source": source});
                let page = client.list(&with_query("/v1/events", &filter), limit.get())?;
                context.list(&page, EVENTS, "No events found. Send one with `hookwright emit custom.hello`.");
            }
            Self::Info { id } => context.show(&client.get(&path(&id, ""))?, |event| {
                print::fields(event, EVENT);
                print_chain(event);
                say!("\n{:#}", event["data"]);
            }),
            Self::Explain { id } => {
                context.list(&client.get(&path(&id, "/explain"))?, EXPLANATION, "There are no hooks.")
            }
            Self::Replay { id, wait } => {
                wait.report(context, &client, &client.post(&path(&id, "/replay"), &json!({}))?)?
            }
            Self::Sessions { limit } => {
                context.list(&client.list("/v1/sessions", limit.get())?, SESSIONS, "No event has named a session yet.");
            }
        }
        Ok(())
    }
}

fn print_chain(of: &Value) {
    let steps = items(&of["chain"]);
    if !steps.is_empty() {
        say!("");
        print::table(steps, STEPS);
    }
}

const ANSWER: &[print::Column] = &[
    ("event", "/id"),
    ("decision", "/decision"),
    ("reason", "/reason"),
    ("context", "/context"),
    ("patched", "/data"),
    ("runs", "/runs"),
    ("would run", "/wouldRun"),
    ("incomplete", "/incomplete"),
];
const EVENT: &[print::Column] = &[
    ("event", "/id"),
    ("type", "/type"),
    ("time", "/time"),
    ("workspace", "/workspace"),
    ("source", "/source"),
    ("sender", "/sender"),
    ("session", "/session"),
    ("cause", "/cause"),
    ("decision", "/decision"),
    ("reason", "/reason"),
    ("context", "/context"),
    ("runs", "/runs"),
];
const EVENTS: &[print::Column] = &[
    ("EVENT", "/id"),
    ("TIME", "/time"),
    ("TYPE", "/type"),
    ("SOURCE", "/source"),
    ("DECISION", "/decision"),
    ("REASON", "/reason"),
];
const STEPS: &[print::Column] =
    &[("HOOK", "/hook"), ("OUTCOME", "/outcome"), ("DECISION", "/decision"), ("ERROR", "/error")];
const EXPLANATION: &[print::Column] = &[
    ("HOOK", "/hook"),
    ("MATCHED", "/matched"),
    ("FAILED FILTER", "/filter"),
    ("EXPECTED", "/expected"),
    ("ACTUAL", "/actual"),
];
const SESSIONS: &[print::Column] = &[
    ("SESSION", "/id"),
    ("SOURCE", "/source"),
    ("EVENTS", "/events"),
    ("DENIED", "/denied"),
    ("LAST EVENT", "/lastEventAt"),
];
