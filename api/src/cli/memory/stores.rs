//! `memory episodes`, `kv`, `vectors` and `graph`.

use std::time::Duration;

use clap::{Args, Subcommand};
use hookwright_model::Result;
use serde_json::{Value, json};

use super::text_argument;
use crate::cli::{
    Context,
    client::{Client, segment, with_query},
    print::{self, cell, items},
};

/// JSON if it reads as JSON, and otherwise text.
fn value_argument(argument: String) -> Result<Value> {
    let text = text_argument(argument)?;
    Ok(serde_json::from_str(&text).unwrap_or(Value::String(text)))
}

#[derive(Subcommand)]
pub enum Episodes {
    /// List episodic memories
    List,
    /// List the events of an episodic memory or a session, newest first
    Show {
        id: String,
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Append an event
    Append {
        id: String,
        #[arg(value_name = "TYPE")]
        kind: String,
        /// JSON, text, or - for standard input
        payload: String,
    },
}

impl Episodes {
    pub fn run(self, context: &Context, client: &Client) -> Result<()> {
        let path = |id: &str| format!("/v1/memory/episodes/{}/events", segment(id));
        match self {
            Self::List => {
                let columns = [("ID", "/id"), ("TITLE", "/title"), ("EVENTS", "/eventCount")];
                context.list(
                    &client.list_all("/v1/memory/episodes")?,
                    &columns,
                    "There are none. Any session's id also reads as one.",
                );
            }
            Self::Show { id, limit } => {
                let columns = [("TIME", "/time"), ("TYPE", "/type"), ("AGENT", "/agent"), ("PAYLOAD", "/payload")];
                context.list(&client.list(&path(&id), limit)?, &columns, "It has no events.");
            }
            Self::Append { id, kind, payload } => {
                context.done(
                    &client.post(&path(&id), &json!({"type": kind, "payload": value_argument(payload)?}))?,
                    "Appended.",
                );
            }
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Kv {
    #[arg(long, global = true)]
    store: Option<String>,
    #[arg(long, global = true)]
    namespace: Option<String>,
    #[command(subcommand)]
    verb: KvVerb,
}

#[derive(Subcommand)]
enum KvVerb {
    /// List records
    List { prefix: Option<String> },
    /// Print a record's value as JSON
    Get { key: String },
    /// Set a record
    Set {
        key: String,
        /// JSON, text, or - for standard input
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Delete a record
    Delete { key: String },
}

impl Kv {
    pub fn run(self, context: &Context, client: &Client) -> Result<()> {
        let place = json!({"store": self.store, "namespace": self.namespace});
        let path = |key: &str| with_query(&format!("/v1/memory/kv/{}", segment(key)), &place);
        match self.verb {
            KvVerb::List { prefix } => {
                let records =
                    client.list_all(&with_query(&with_query("/v1/memory/kv", &place), &json!({"prefix": prefix})))?;
                let columns = [("STORE", "/store"), ("NAMESPACE", "/namespace"), ("KEY", "/key"), ("VALUE", "/value")];
                context.list(&records, &columns, "There are no records.");
            }
            KvVerb::Get { key } => context.show(&client.get(&path(&key))?, |record| print::json(&record["value"])),
            KvVerb::Set { key, value } => {
                context.done(
                    &client.put(&path(&key), &json!({"value": value_argument(value)?}))?,
                    format!("Set `{key}`."),
                );
            }
            KvVerb::Delete { key } => context.done(&client.delete(&path(&key))?, format!("Deleted `{key}`.")),
        }
        Ok(())
    }
}

#[derive(Subcommand)]
pub enum Vectors {
    /// List collections
    List,
    /// Embed a text and store it
    Add {
        collection: String,
        /// Or - for standard input
        text: String,
        /// Replaces the item that has it
        #[arg(long)]
        id: Option<String>,
    },
    /// Find the items nearest in meaning
    Search {
        collection: String,
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long, default_value_t = 10)]
        limit: usize,
    },
    /// Delete an item, or with --all the collection
    Delete {
        collection: String,
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

/// Posts, and shows the download if the server first has to fetch the embedding model.
fn post_with_progress(client: &Client, path: &str, body: &Value) -> Result<Value> {
    let (sender, answer) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || sender.send(client.post(path, body)).ok());
        let mut shown = Value::Null;
        loop {
            if let Ok(answer) = answer.recv_timeout(Duration::from_millis(500)) {
                return answer;
            }
            let progress = client.get("/v1/memory")?["embeddingProgress"].take();
            if !progress.is_null() && progress != shown {
                eprintln!("{}", cell(&progress));
                shown = progress;
            }
        }
    })
}

impl Vectors {
    pub fn run(self, context: &Context, client: &Client) -> Result<()> {
        let path = |collection: &str| format!("/v1/memory/vectors/{}", segment(collection));
        match self {
            Self::List => {
                let columns = [("NAME", "/name"), ("ITEMS", "/count"), ("LENGTH", "/dimensions"), ("MODEL", "/model")];
                context.list(&client.get("/v1/memory/vectors")?, &columns, "There are no collections.");
            }
            Self::Add { collection, text, id } => {
                let stored = post_with_progress(
                    client,
                    &path(&collection),
                    &json!({"items": [{"id": id, "text": text_argument(text)?}]}),
                )?;
                context.done(&stored, format!("Stored {}.", cell(&stored["ids"][0])));
            }
            Self::Search { collection, words, limit } => {
                let found = post_with_progress(
                    client,
                    &(path(&collection) + "/query"),
                    &json!({"text": words.join(" "), "limit": limit}),
                )?;
                context.show(&found, |found| {
                    for item in items(&found["items"]) {
                        say!("{:.3}  {}", item["score"].as_f64().unwrap_or_default(), cell(&item["id"]));
                        item["text"]
                            .as_str()
                            .unwrap_or_default()
                            .lines()
                            .take(4)
                            .for_each(|line| say!("       {}", print::harmless(line)));
                    }
                });
            }
            Self::Delete { collection, id, .. } => {
                let item = id.map(|id| format!("/items/{}", segment(&id))).unwrap_or_default();
                context.done(&client.delete(&(path(&collection) + &item))?, "Deleted.");
            }
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Graph {
    /// Part of a node's name
    query: Option<String>,
    #[arg(long, default_value = "code")]
    graph: String,
    /// Only the node with this id, and its neighbours
    #[arg(long, value_name = "ID")]
    around: Option<String>,
    #[arg(long, default_value_t = 50)]
    limit: usize,
}

impl Graph {
    pub fn run(self, context: &Context, client: &Client) -> Result<()> {
        let query = json!({"q": self.query, "around": self.around, "limit": self.limit});
        context.show(
            &client.get(&with_query(&format!("/v1/memory/graphs/{}", segment(&self.graph)), &query))?,
            |graph| {
                if items(&graph["nodes"]).is_empty() {
                    say!(
                        "No node was found. `hookwright blocks run ts-entity-extractor` builds the graph of the code."
                    );
                }
                for node in items(&graph["nodes"]) {
                    say!("{} {}", cell(&node["kind"]), cell(&node["id"]));
                    for edge in items(&graph["edges"]).iter().filter(|edge| edge["from"] == node["id"]) {
                        say!("  {} {}", cell(&edge["kind"]), cell(&edge["to"]));
                    }
                }
            },
        );
        Ok(())
    }
}
