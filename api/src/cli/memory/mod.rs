//! `memory`: notes at the top, and the other stores below.

mod files;
mod stores;

use std::path::PathBuf;

use clap::Subcommand;
use hookwright_model::Result;
use serde_json::{Value, json};

use super::{
    Context,
    client::{Client, segment, with_query},
    print::{self, cell, harmless, items},
    read_input,
};

#[derive(Subcommand)]
pub enum Memory {
    /// Say what memory holds and which models it uses
    Status,
    /// Search the notes, or list the newest
    #[command(visible_aliases = ["list", "recall"])]
    Search {
        words: Vec<String>,
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Print a note
    Show { note: String },
    /// Add a note, or update the one that has this name
    Add {
        /// Markdown, or - for standard input
        #[arg(required = true)]
        text: Vec<String>,
        #[arg(long)]
        name: Option<String>,
        /// Such as user, feedback, project or reference
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<String>,
    },
    /// Delete a note
    Delete { note: String },
    /// List the decisions about one note, or about all
    Decisions {
        note: Option<String>,
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Undo a decision
    Revert { decision: String },
    /// Write each note to a markdown file in a folder
    Export { folder: PathBuf },
    /// Propose each markdown file in a folder as a note
    Import { folder: PathBuf },
    /// Print the context that an agent would get
    Context {
        /// Without any, the most useful recent notes
        words: Vec<String>,
        #[arg(long)]
        max_tokens: Option<usize>,
    },
    /// Read and append to episodic memories
    #[command(subcommand)]
    Episodes(stores::Episodes),
    /// Read and write key-value records
    Kv(stores::Kv),
    /// Store texts, and search them by meaning
    #[command(subcommand)]
    Vectors(stores::Vectors),
    /// Show a graph's nodes and edges
    Graph(stores::Graph),
    /// Show or change the settings of extraction and dreaming
    Settings {
        /// Send transcripts to the chat model, to turn them into notes
        #[arg(long, value_name = "on|off", value_parser = clap::builder::BoolishValueParser::new())]
        extract: Option<bool>,
        /// Send often recalled notes to the chat model, to promote the lasting ones
        #[arg(long, value_name = "on|off", value_parser = clap::builder::BoolishValueParser::new())]
        dream: Option<bool>,
    },
    /// List the extractor's candidates
    Inbox {
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Show dreaming's gates
    Dreaming {
        /// Also run the curator, if the gates are open
        #[arg(long)]
        now: bool,
    },
}

fn decided(context: &Context, decision: &Value) {
    let name = [&decision["after"]["name"], &decision["before"]["name"], &decision["noteId"]]
        .into_iter()
        .find(|name| !name.is_null());
    let (op, reason, id) = (cell(&decision["op"]), cell(&decision["reason"]), cell(&decision["id"]));
    context.done(decision, format!("{op} {}: {reason} ({id})", name.map(cell).unwrap_or_default()));
}

fn text_argument(text: String) -> Result<String> {
    if text == "-" { read_input(text.as_ref()) } else { Ok(text) }
}

fn print_text(text: &Value) {
    text.as_str().unwrap_or_default().lines().for_each(|line| say!("{}", harmless(line)));
}

impl Memory {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = &context.client()?;
        let note_path = |note: &str| format!("/v1/memory/notes/{}", segment(note));
        let joined = |words: Vec<String>| (!words.is_empty()).then(|| words.join(" "));
        match self {
            Self::Status => context.show(&client.get("/v1/memory")?, status),
            Self::Search { words, limit } => {
                let notes = client.list(&with_query("/v1/memory/notes", &json!({"q": joined(words)})), limit)?;
                context.list(
                    &notes,
                    &[("NAME", "/name"), ("TYPE", "/type"), ("UPDATED", "/updatedAt"), ("TEXT", "/text")],
                    "No note was found.",
                );
            }
            Self::Show { note } => context.show(&client.get(&note_path(&note))?, |note| print_text(&note["text"])),
            Self::Add { text, name, kind } => {
                decided(
                    context,
                    &client.post(
                        "/v1/memory/notes",
                        &json!({"text": text_argument(text.join(" "))?, "name": name, "type": kind}),
                    )?,
                );
            }
            Self::Delete { note } => decided(context, &client.delete(&note_path(&note))?),
            Self::Decisions { note, limit } => {
                let decisions = client.list(&with_query("/v1/memory/decisions", &json!({"note": note})), limit)?;
                let columns = [
                    ("ID", "/id"),
                    ("TIME", "/time"),
                    ("OP", "/op"),
                    ("NOTE", "/after/name"),
                    ("ORIGIN", "/origin"),
                    ("REASON", "/reason"),
                ];
                context.list(&decisions, &columns, "Nothing has been decided yet.");
            }
            Self::Revert { decision } => {
                decided(
                    context,
                    &client.post(&format!("/v1/memory/decisions/{}/revert", segment(&decision)), &json!({}))?,
                );
            }
            Self::Export { folder } => files::export(context, client, &folder)?,
            Self::Import { folder } => files::import(context, client, &folder)?,
            Self::Context { words, max_tokens } => {
                let request = json!({"input": joined(words), "constraints": {"maxTokens": max_tokens}});
                context.show(&client.post("/v1/memory/context", &request)?, |assembled| {
                    items(&assembled["warnings"]).iter().for_each(|warning| eprintln!("warning: {}", cell(warning)));
                    print_text(&assembled["text"]);
                });
            }
            Self::Episodes(command) => command.run(context, client)?,
            Self::Kv(command) => command.run(context, client)?,
            Self::Vectors(command) => command.run(context, client)?,
            Self::Graph(command) => command.run(context, client)?,
            Self::Settings { extract, dream } => settings(context, client, [("extract", extract), ("dream", dream)])?,
            Self::Inbox { limit } => {
                let columns = [
                    ("STAGED", "/stagedAt"),
                    ("SESSION", "/session"),
                    ("DECISION", "/decisionId"),
                    ("TEXT", "/note/text"),
                ];
                context.list(
                    &client.list("/v1/memory/inbox", limit)?,
                    &columns,
                    "The extractor has found nothing yet.",
                );
            }
            Self::Dreaming { now } => {
                let path = "/v1/memory/dreaming";
                context.show(&if now { client.post(path, &json!({}))? } else { client.get(path)? }, dreaming);
            }
        }
        Ok(())
    }
}

fn status(overview: &Value) {
    let fields = [
        ("Notes", "/notes"),
        ("In the inbox", "/inbox"),
        ("Chat model", "/chatModel"),
        ("Embedding model", "/embeddingModel"),
        ("Fetched", "/embeddingReady"),
        ("Progress", "/embeddingProgress"),
    ];
    print::fields(overview, &fields);
    for collection in items(&overview["collections"]) {
        say!("Collection {}: {} vectors", cell(&collection["name"]), collection["count"]);
    }
    for graph in items(&overview["graphs"]) {
        say!("Graph {}: {} nodes", cell(&graph["name"]), graph["nodes"]);
    }
}

fn settings(context: &Context, client: &Client, switches: [(&str, Option<bool>); 2]) -> Result<()> {
    let mut settings = client.get("/v1/memory/settings")?;
    if switches.iter().any(|(_, on)| on.is_some()) {
        switches
            .into_iter()
            .filter_map(|(name, on)| Some((name, on?)))
            .for_each(|(name, on)| settings[name] = on.into());
        settings = client.put("/v1/memory/settings", &settings)?;
    }
    context.show(&settings, print::json);
    Ok(())
}

fn dreaming(report: &Value) {
    print::table(items(&report["gates"]), &[("GATE", "/name"), ("OPEN", "/open"), ("DETAIL", "/detail")]);
    if report["enabled"] == false {
        say!("Dreaming is off. Switch it on with `hookwright memory settings --dream on`.");
    } else if report["triggered"] == true {
        say!("The curator promoted {} notes.", items(&report["promotions"]).len());
    }
}
