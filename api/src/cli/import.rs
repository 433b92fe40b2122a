//! `import`: moves in from another tool. Every clash is found before anything is written.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Subcommand;
use hookwright_model::{
    Code, Error, Result, hook,
    import::{self, DIFFERENCES, Imported, Lookup},
};
use serde_json::{Value, json};

use super::{
    Context,
    client::{Client, segment},
    endpoints::route,
    print::{cell, items},
    read_input, usage,
};
use crate::config::file_error;

#[derive(Subcommand)]
pub enum Import {
    /// Turn a hooks file of adnanh/webhook into endpoints and hook files
    Webhook {
        /// JSON or YAML
        file: PathBuf,
        /// Fill in getenv, cat and credential, as webhook's -template does
        #[arg(long)]
        template: bool,
        /// What senders' URLs have before the id, as webhook's -urlprefix
        #[arg(long, default_value = "hooks", value_name = "PREFIX")]
        urlprefix: String,
        /// Report, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
}

impl Import {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self::Webhook { file, template, urlprefix, dry_run } = self;
        let text = read_input(&file)?;
        let entries = import::expand(&text, template.then_some(&look_up as Lookup<'_>))
            .and_then(|text| import::convert(&text, &urlprefix))
            .map_err(|error| Error { detail: format!("{}: {error}", file.display()), ..error })?;

        let client = context.client()?;
        let folder = workspace_folder(&client)?;
        let known = client.list_all("/v1/endpoints")?;
        for entry in &entries {
            check_free(&client, &folder, entry, items(&known["items"]))?;
        }
        if !dry_run {
            save_endpoints(&client, &entries, items(&known["items"]))?;
            save_hooks(&client, &folder, &entries)?;
        }
        let report = json!({"items": entries.iter().map(outcome).collect::<Vec<_>>(), "differences": DIFFERENCES});
        context.show(&report, |report| describe(report, dry_run));
        Ok(())
    }
}

fn look_up(function: &str, name: &str) -> Option<String> {
    let path = match (function, std::env::var_os("CREDENTIALS_DIRECTORY")) {
        ("cat", _) => PathBuf::from(name),
        ("credential", Some(folder)) => Path::new(&folder).join(name),
        _ => return std::env::var(name).ok(),
    };
    fs::read_to_string(path).ok().map(|text| text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

fn workspace_folder(client: &Client) -> Result<PathBuf> {
    let workspaces = client.list_all("/v1/workspaces")?;
    let chosen = items(&workspaces["items"]).iter().find(|workspace| match &client.workspace {
        Some(name) => workspace["name"] == *name,
        None => workspace["default"] == true,
    });
    let folder = chosen.and_then(|workspace| workspace["path"].as_str()).map(PathBuf::from);
    folder
        .filter(|folder| folder.is_dir())
        .ok_or_else(|| usage("run this on the server's machine, in a workspace's folder"))
}

fn file_of(entry: &Imported) -> String {
    format!(".hookwright/hooks/{}.yaml", entry.hook.name)
}

/// What an earlier import of the same entry left is no clash.
fn check_free(client: &Client, folder: &Path, entry: &Imported, endpoints: &[Value]) -> Result<()> {
    let (name, file) = (&entry.hook.name, file_of(entry));
    let clash = |what: String| {
        Err(Error::new(Code::AlreadyExists, format!("{what}; remove it, or take `{}` out of the import", entry.id)))
    };
    match fs::read(folder.join(&file)) {
        Ok(text) if text != hook::to_yaml(&entry.hook).as_bytes() => {
            return clash(format!("{file} exists and differs"));
        }
        Err(_) if client.get(&format!("/v1/hooks/{}", segment(name))).is_ok() => {
            return clash(format!("there is a hook `{name}` already"));
        }
        _ => {}
    }
    let path = json!(entry.endpoint.as_ref().map(|endpoint| &endpoint.path));
    let rival = |other: &&Value| !path.is_null() && (other["name"] == *name) != (other["path"] == path);
    match endpoints.iter().find(rival) {
        Some(other) => clash(format!("the endpoint `{}` has the same name or path", cell(&other["name"]))),
        None => Ok(()),
    }
}

fn save_endpoints(client: &Client, entries: &[Imported], known: &[Value]) -> Result<()> {
    let mut made = Vec::new();
    for (name, endpoint) in entries.iter().filter_map(|entry| Some((&entry.hook.name, entry.endpoint.as_ref()?))) {
        let saved = match known.iter().any(|other| other["name"] == *name) {
            true => client.put(&route(name), &json!(endpoint)),
            false => client.post("/v1/endpoints", &json!(endpoint)).inspect(|_| made.push(name)),
        };
        // Only the server knows the names that other workspaces hold.
        if let Err(error) = saved {
            made.into_iter().try_for_each(|name| client.delete(&route(name)).map(drop))?;
            return Err(error);
        }
    }
    Ok(())
}

fn save_hooks(client: &Client, folder: &Path, entries: &[Imported]) -> Result<()> {
    let written: Vec<_> = entries.iter().map(file_of).collect();
    for (entry, file) in entries.iter().zip(&written) {
        let path = folder.join(file);
        let saved =
            fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, hook::to_yaml(&entry.hook)));
        saved.map_err(|error| file_error(&path, error))?;
    }
    let listed = client.get("/v1/files")?;
    let ours = |file: &&Value| written.iter().any(|path| file["path"] == *path) && items(&file["errors"]).is_empty();
    let files =
        items(&listed["items"]).iter().filter(ours).map(|file| json!({"path": file["path"], "hash": file["hash"]}));
    client.post("/v1/files/trust", &json!({"files": files.collect::<Vec<_>>()})).map(drop)
}

fn outcome(entry: &Imported) -> Value {
    json!({
        "id": entry.id,
        "hook": entry.hook.name,
        "file": file_of(entry),
        "path": entry.endpoint.as_ref().map(|endpoint| &endpoint.path),
        "enabled": entry.hook.enabled,
        "reasons": entry.blockers,
        "notes": entry.notes,
    })
}

fn describe(report: &Value, dry_run: bool) {
    let entries = items(&report["items"]);
    for entry in entries {
        let state =
            if entry["enabled"] == true { format!("at {}", cell(&entry["path"])) } else { "SWITCHED OFF".into() };
        say!("{}: {}, {state}", cell(&entry["id"]), cell(&entry["file"]));
        items(&entry["reasons"]).iter().for_each(|reason| say!("  cannot be carried over: {}", cell(reason)));
        items(&entry["notes"]).iter().for_each(|note| say!("  note: {}", cell(note)));
    }
    say!("\nWhat differs from webhook:");
    DIFFERENCES.iter().for_each(|difference| say!("- {difference}"));
    let on = entries.iter().filter(|entry| entry["enabled"] == true).count();
    let verb = if dry_run { "Would import" } else { "Imported" };
    say!("\n{verb} {}: {on} on, {} switched off.", entries.len(), entries.len() - on);
    say!("To keep webhook's port, start the server with `--webhook-listen 0.0.0.0:9000`.");
}
