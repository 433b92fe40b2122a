//! `trust`: shows what has changed in a workspace's declaration files, and accepts exactly that.

use std::{io::IsTerminal, path::PathBuf};

use hookwright_model::{
    Error, Result,
    api::{DeclarationFile, FileState, Page},
};
use serde_json::json;

use super::{
    Context,
    client::Client,
    print::{cell, harmless},
    usage,
};

#[derive(clap::Args)]
pub struct Trust {
    /// Only these files [default: every change that waits]
    files: Vec<PathBuf>,
    /// Do not ask. Only a terminal is ever asked
    #[arg(long, short)]
    yes: bool,
    /// Show the changes, and accept none
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

impl Trust {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let listed = client.get("/v1/files")?;
        let Page::<DeclarationFile> { items: mut waiting, .. } =
            serde_json::from_value(listed.clone()).map_err(Error::internal)?;
        let names = |given: &PathBuf, file: &DeclarationFile| {
            std::path::absolute(given).is_ok_and(|given| given.ends_with(&file.path))
        };
        if let Some(unknown) = self.files.iter().find(|given| !waiting.iter().any(|file| names(given, file))) {
            return Err(usage(format!("{} is not a declaration file of this workspace", unknown.display())));
        }
        let chosen =
            |file: &DeclarationFile| self.files.is_empty() || self.files.iter().any(|given| names(given, file));
        waiting.retain(chosen);
        for file in &waiting {
            warn_of_errors(file);
        }
        waiting.retain(|file| file.state != FileState::Trusted);

        if !context.json {
            waiting.iter().for_each(describe);
        }
        if waiting.is_empty() || self.dry_run {
            context.done(&listed, format!("Changes that wait to be trusted: {}.", waiting.len()));
            return Ok(());
        }
        if !self.yes && !context.json && std::io::stdin().is_terminal() && !confirm()? {
            return Err(usage("nothing was trusted"));
        }
        let files: Vec<_> = waiting.iter().map(|file| json!({"path": file.path, "hash": file.hash})).collect();
        let trusted = client.post("/v1/files/trust", &json!({"files": files}))?;
        context.show(&trusted, |_| waiting.iter().for_each(|file| say!("Trusted {}.", file.path)));
        Ok(())
    }
}

/// Says which files differ from what is in force. A token that may not read them hears nothing.
pub fn warn_of_files(client: &Client) {
    let page = client.get("/v1/files").ok().and_then(|page| serde_json::from_value::<Page<DeclarationFile>>(page).ok());
    for file in page.into_iter().flat_map(|page| page.items) {
        warn_of_errors(&file);
        if file.state != FileState::Trusted {
            let state = cell(&json!(file.state));
            eprintln!("{}", harmless(&format!("note: {} ({state}) waits for `hookwright trust`", file.path)));
        }
    }
}

fn warn_of_errors(file: &DeclarationFile) {
    for fault in &file.errors {
        eprintln!("{}", harmless(&format!("warning: {}: {fault}", file.path)));
    }
}

fn describe(file: &DeclarationFile) {
    say!("{} ({})\n{}", file.path, cell(&json!(file.state)), file.diff.as_deref().unwrap_or_default());
}

fn confirm() -> Result<bool> {
    eprint!("Hooks run code as the server's user. Trust these changes? [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).map_err(Error::internal)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
