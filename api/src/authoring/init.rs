//! `init`: writes a first hook, or the starter guards.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::Path,
};

use hookwright_engine::files::{Reading, mark_trusted};
use hookwright_model::{Result, guards};
use serde_json::json;

use super::workspace_folder;
use crate::{
    cli::Context,
    config::{Config, file_error},
};

const STARTER: &[(&str, &str)] = &[("hello.yaml", include_str!("hello.yaml"))];

#[derive(clap::Args)]
pub struct Init {
    /// Write guards against destructive deletes, force pushes, reading secrets, and piping downloads to a shell
    #[arg(long)]
    guards: bool,
    /// Write to the config folder, for every workspace and every repository that an agent works in
    #[arg(long)]
    global: bool,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<()> {
        let config = Config::load()?;
        let folder =
            if self.global { config.folder.join("hooks") } else { workspace_folder()?.join(".hookwright/hooks") };
        fs::create_dir_all(&folder).map_err(|error| file_error(&folder, error))?;
        let (mut written, mut kept, mut exact) = (Vec::new(), Vec::new(), Vec::new());
        for (name, text) in if self.guards { guards::PACK } else { STARTER } {
            let path = folder.join(name);
            if write_new(&path, text)? {
                if !self.global {
                    mark_trusted(&config.data_dir()?, &path)?;
                    let place = format!(".hookwright/hooks/{name}");
                    exact
                        .extend(Reading::of(&place, text)?.map(|reading| json!({"path": place, "hash": reading.hash})));
                }
                written.push(path);
            } else {
                kept.push(path);
            }
        }
        // A running server may have another data folder, so it is told too. It reads the files again before it answers.
        let client = context.client().ok();
        if let Some(client) = &client
            && let Err(error) = client.post("/v1/files/trust", &json!({"files": exact}))
        {
            eprintln!("The server did not take these files: {error}");
        }

        let shown =
            |paths: &[std::path::PathBuf]| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>();
        context.show(&json!({"written": shown(&written), "kept": shown(&kept)}), |_| {
            written.iter().for_each(|path| say!("Wrote {}", path.display()));
            kept.iter().for_each(|path| say!("Kept {}, which is already there", path.display()));
            let start = if client.is_some() { "" } else { "start `hookwright serve`, then run " };
            let next = if self.guards {
                "connect claude-code` (or codex, gemini, cursor)"
            } else {
                "emit custom.hello --wait`"
            };
            say!("Next: {start}`hookwright {next}");
        });
        Ok(())
    }
}

/// Whether the file was written. It appears whole, since a server may be watching, and never replaces another.
fn write_new(path: &Path, text: &str) -> Result<bool> {
    let write = || {
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut draft = tempfile::Builder::new().permissions(mode).tempfile_in(path.parent().unwrap_or(path))?;
        draft.write_all(text.as_bytes())?;
        draft.persist_noclobber(path).map_err(|failure| failure.error)
    };
    match write() {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(file_error(path, error)),
    }
}
