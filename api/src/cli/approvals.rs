//! `approvals`.

use clap::{Args, Subcommand};
use hookwright_model::Result;
use serde_json::{Value, json};

use super::{
    Context, backtest,
    client::{segment, with_query},
    print::{self, Column, cell},
};

#[derive(Args)]
pub struct Approvals {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the approvals that wait. This is the default
    List {
        /// Also those that are decided, expired or stale
        #[arg(long)]
        all: bool,
    },
    /// Show what is asked, with its diff and its backtest
    #[command(alias = "show")]
    Info { id: String },
    /// Apply exactly what was proposed
    Approve(Ruling),
    /// Refuse it
    Reject(Ruling),
}

#[derive(Args)]
struct Ruling {
    id: String,
    /// For the agent to read
    #[arg(long)]
    note: Option<String>,
}

impl Approvals {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let decide = |Ruling { id, note }, verb| -> Result<()> {
            let approval = client.post(&format!("/v1/approvals/{}/{verb}", segment(&id)), &json!({"note": note}))?;
            context.done(&approval, format!("{}: {}", cell(&approval["status"]), cell(&approval["summary"])));
            Ok(())
        };
        match self.command.unwrap_or(Command::List { all: false }) {
            Command::List { all } => {
                let page =
                    client.list_all(&with_query("/v1/approvals", &json!({"status": (!all).then_some("pending")})))?;
                context.list(&page, APPROVALS, "Nothing waits for approval.");
                if !context.json && page["items"] != json!([]) {
                    say!("\nSee one with `hookwright approvals info ID`, then `approve ID` or `reject ID`.");
                }
            }
            Command::Info { id } => context.show(&client.get(&format!("/v1/approvals/{}", segment(&id)))?, describe),
            Command::Approve(ruling) => decide(ruling, "approve")?,
            Command::Reject(ruling) => decide(ruling, "reject")?,
        }
        Ok(())
    }
}

fn describe(approval: &Value) {
    print::fields(approval, APPROVAL);
    if let Some(diff) = approval["diff"].as_str() {
        say!("\n{diff}");
    }
    if !approval["backtest"].is_null() {
        backtest::describe(&approval["backtest"]);
    }
}

const APPROVALS: &[Column] = &[
    ("APPROVAL", "/id"),
    ("STATUS", "/status"),
    ("ASKS TO", "/summary"),
    ("BY", "/requestedBy"),
    ("WORKSPACE", "/workspace"),
    ("EXPIRES", "/expiresAt"),
];
const APPROVAL: &[Column] = &[
    ("approval", "/id"),
    ("status", "/status"),
    ("asks to", "/summary"),
    ("workspace", "/workspace"),
    ("event", "/eventId"),
    ("asked by", "/requestedBy"),
    ("asked", "/createdAt"),
    ("expires", "/expiresAt"),
    ("decided by", "/decidedBy"),
    ("decided", "/decidedAt"),
    ("note", "/note"),
];
