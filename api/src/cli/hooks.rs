//! `hooks`.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use hookwright_model::{Error, Result, catalog, hook};
use serde_json::{Value, json};

use super::{
    Context,
    client::{Client, segment, with_query},
    events::Wait,
    json_argument,
    print::{self, Column, cell, items},
    read_input, runs, trust, usage,
};

#[derive(Subcommand)]
pub enum Hooks {
    /// List hooks, in the order that they run
    List {
        /// Only hooks that listen to this event type
        #[arg(long, value_name = "TYPE")]
        event: Option<String>,
        #[arg(long, value_parser = ["native", "file", "api", "agent", "skill", "extension"])]
        source: Option<String>,
        #[arg(long, value_parser = ["sync", "async"])]
        mode: Option<String>,
    },
    /// Show a hook
    Info { name: String },
    /// Store the hooks of a YAML or JSON file on the server
    Create {
        /// Or - for standard input
        file: PathBuf,
    },
    /// Show what the hooks of a file would have done to stored events
    Backtest(super::backtest::Backtest),
    /// Replace a stored hook
    #[command(allow_missing_positional = true)]
    Update {
        /// [default: the name in the file, or its stem]
        name: Option<String>,
        /// A YAML or JSON file, or - for standard input
        file: PathBuf,
        /// Change nothing unless this is still its revision
        #[arg(long, value_name = "NUMBER")]
        if_revision: Option<u64>,
    },
    /// Delete a stored hook, and cancel its waiting runs
    Delete { name: String },
    /// Switch a hook on
    Enable { name: String },
    /// Switch a hook off, and cancel its waiting runs
    Disable { name: String },
    /// Show how a hook has changed
    Revisions { name: String },
    /// List the types of event, or show one
    Events {
        /// A type, or a family such as 'tool.*'
        #[arg(value_name = "TYPE")]
        kind: Option<String>,
    },
    /// List a hook's runs, newest first
    Runs {
        name: Option<String>,
        #[command(flatten)]
        filter: runs::Filter,
    },
    /// Run just this hook: a manual deploy, or a rollback
    Run {
        name: String,
        /// Run it on this stored event
        #[arg(long, value_name = "ID", conflicts_with_all = ["kind", "data"])]
        event: Option<String>,
        /// [default: the hook's own]
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<String>,
        /// The event's data: a JSON object, @FILE, or - for standard input
        #[arg(long, short)]
        data: Option<String>,
        #[command(flatten)]
        wait: Wait,
    },
}

impl Hooks {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = || context.client();
        let path = |name: &str, rest: &str| format!("/v1/hooks/{}{rest}", segment(name));
        match self {
            Self::List { event, source, mode } => {
                list(context, &client()?, &json!({"event": event, "source": source, "mode": mode}))?;
            }
            Self::Info { name } => context.show(&client()?.get(&path(&name, ""))?, |hook| {
                print::fields(hook, HOOK);
                say!("\n{}", cell(&hook["yaml"]).trim_end());
            }),
            Self::Create { file } => create(context, &client()?, &file)?,
            Self::Backtest(command) => command.run(context)?,
            Self::Update { name, file, if_revision } => {
                let tag = if_revision.map_or("*".into(), |revision| format!("\"{revision}\""));
                let (name, text) = match name {
                    Some(name) => (name, read_input(&file)?),
                    None => match read_hooks(&file)?.as_slice() {
                        [hook] => (hook.name.clone(), json!(hook).to_string()),
                        _ => {
                            return Err(usage(format!("{} holds several hooks; update one at a time", file.display())));
                        }
                    },
                };
                let hook = client()?.call("PUT", &path(&name, ""), &[("if-match", &tag)], &text)?;
                context.done(&hook, format!("`{name}` is at revision {}.", hook["revision"]));
            }
            Self::Delete { name } => context.done(&client()?.delete(&path(&name, ""))?, format!("Deleted `{name}`.")),
            Self::Enable { name } => {
                context.done(&client()?.post(&path(&name, "/enable"), &json!({}))?, format!("`{name}` is on."));
            }
            Self::Disable { name } => {
                context.done(&client()?.post(&path(&name, "/disable"), &json!({}))?, format!("`{name}` is off."));
            }
            Self::Revisions { name } => context.show(&client()?.list_all(&path(&name, "/revisions"))?, |page| {
                for change in items(&page["items"]) {
                    let [number, author, time, diff] = ["revision", "author", "time", "diff"].map(|k| cell(&change[k]));
                    say!("Revision {number}, by {author} at {time}\n{diff}");
                }
            }),
            Self::Events { kind } => event_types(context, kind.as_deref())?,
            Self::Runs { name, filter } => filter.list(context, &client()?, name)?,
            Self::Run { name, event, kind, data, wait } => {
                let body =
                    json!({"eventId": event, "type": kind, "data": data.as_deref().map(json_argument).transpose()?});
                let client = client()?;
                wait.report(context, &client, &client.post(&path(&name, "/run"), &body)?)?;
            }
        }
        Ok(())
    }
}

fn list(context: &Context, client: &Client, filter: &Value) -> Result<()> {
    let mut page = client.list_all(&with_query("/v1/hooks", filter))?;
    if let Some(hooks) = page["items"].as_array_mut() {
        hooks.sort_by_key(|hook| hook["order"].as_u64());
    }
    context.list(&page, HOOKS, "No hooks found. `hookwright init` writes a first one.");
    if !context.json {
        trust::warn_of_files(client);
    }
    Ok(())
}

/// The file is read here, because it may hold several hooks, and its stem may be a hook's name.
pub fn read_hooks(file: &Path) -> Result<Vec<hookwright_model::Hook>> {
    let stem = file.file_stem().and_then(|stem| stem.to_str()).filter(|stem| *stem != "-");
    let hooks = hook::parse(&read_input(file)?, stem)
        .map_err(|error| Error { detail: format!("{}: {error}", file.display()), ..error })?;
    if hooks.is_empty() {
        return Err(usage(format!("{} holds no hook", file.display())));
    }
    Ok(hooks)
}

fn create(context: &Context, client: &Client, file: &Path) -> Result<()> {
    for hook in read_hooks(file)? {
        context.done(&client.post("/v1/hooks", &json!(hook))?, format!("Created `{}`.", hook.name));
    }
    Ok(())
}

/// The catalog is part of the binary, so this needs no server.
fn event_types(context: &Context, kind: Option<&str>) -> Result<()> {
    let types = kind.map_or_else(|| Ok(catalog::all().iter().collect()), catalog::expand).map_err(usage)?;
    let page = json!({"items": types, "next": null});
    match items(&page["items"]) {
        [one] if !context.json => {
            print::fields(one, TYPE);
            say!("\n{:#}", one["schema"]);
        }
        _ => context.list(&page, TYPES, ""),
    }
    Ok(())
}

const HOOKS: &[Column] = &[
    ("HOOK", "/name"),
    ("ON", "/enabled"),
    ("MODE", "/mode"),
    ("WHEN", "/when/type"),
    ("THEN", "/then/type"),
    ("WORKSPACE", "/workspace"),
    ("SOURCE", "/source"),
    ("FILE", "/file"),
];
const HOOK: &[Column] = &[
    ("hook", "/name"),
    ("workspace", "/workspace"),
    ("enabled", "/enabled"),
    ("mode", "/mode"),
    ("source", "/source"),
    ("file", "/file"),
    ("revision", "/revision"),
    ("next times", "/nextTimes"),
    ("updated", "/updatedAt"),
    ("updated by", "/updatedBy"),
    ("succeeded (24h)", "/health/succeeded"),
    ("denied (24h)", "/health/denied"),
    ("failed (24h)", "/health/failed"),
];
const TYPES: &[Column] = &[("TYPE", "/type"), ("SYNC", "/sync"), ("RAISED BY", "/raisedBy"), ("MUTABLE", "/mutable")];
const TYPE: &[Column] = &[
    ("type", "/type"),
    ("meaning", "/description"),
    ("sync", "/sync"),
    ("raised by", "/raisedBy"),
    ("mutable", "/mutable"),
];
