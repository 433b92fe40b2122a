//! `backup` and `db`.

use std::path::{Path, PathBuf};

use hookwright_model::{Error, Result};
use serde_json::json;

use super::{Context, usage};
use crate::config::{Config, file_error, variable};

const KEY_NOTE: &str = "It opens only with the same secret key, which it does not hold: keep HOOKWRIGHT_SECRET_KEY, or \
                        secret.key from the data folder, somewhere safe.";

#[derive(clap::Args)]
pub struct Backup {
    /// A new file. It is an SQLite database, whichever kind the server uses
    file: PathBuf,
}

impl Backup {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { file } = self;
        if file.exists() {
            return Err(usage(format!("{} exists; name a new file", file.display())));
        }
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft = tempfile::NamedTempFile::new_in(folder).map_err(|error| file_error(&file, error))?;
        let mut download = context.client()?.open("POST", "/v1/backup", &[], "")?;
        let saved = std::io::copy(&mut download, &mut draft).and_then(|bytes| {
            draft.as_file().sync_all()?;
            draft.persist_noclobber(&file)?;
            Ok(bytes)
        });
        let bytes = saved.map_err(|error| file_error(&file, error))?;
        let line = format!("Saved {} ({bytes} bytes).\n{KEY_NOTE}", file.display());
        context.done(&json!({"file": file, "bytes": bytes, "note": KEY_NOTE}), &line);
        Ok(())
    }
}

#[derive(clap::Subcommand)]
pub enum Db {
    /// Copy everything into an empty database, such as from SQLite to Postgres
    Copy {
        /// A postgres:// or sqlite:// URL [default: the configured database]
        #[arg(long, value_name = "URL")]
        from: Option<String>,
        /// A postgres:// or sqlite:// URL
        #[arg(long, value_name = "URL")]
        to: String,
        #[command(flatten)]
        place: Place,
    },
    /// Fill the configured database, which must be empty, from a backup
    Restore {
        file: PathBuf,
        #[command(flatten)]
        place: Place,
    },
}

#[derive(clap::Args)]
pub struct Place {
    /// The data folder, as for `serve`
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The configured database, as for `serve`
    #[arg(long, value_name = "URL")]
    database: Option<String>,
}

impl Db {
    pub fn run(self, context: &Context) -> Result<()> {
        let config = Config::load()?;
        let (Self::Copy { place, .. } | Self::Restore { place, .. }) = &self;
        let data = place.data.clone().map_or_else(|| config.data_dir(), Ok)?;
        let configured = place.database.clone().or_else(|| variable("HOOKWRIGHT_DATABASE")).or(config.database);
        let (from, to) = match self {
            Self::Copy { from, to, .. } => (from.or(configured), Some(to)),
            Self::Restore { file, .. } => (Some(format!("sqlite://{}", file.display())), configured),
        };
        let runtime = tokio::runtime::Runtime::new().map_err(Error::internal)?;
        let rows = runtime.block_on(hookwright_engine::backup::copy(from.as_deref(), to.as_deref(), &data))?;
        context.done(&json!({"rows": rows, "note": KEY_NOTE}), format!("Copied {rows} rows.\n{KEY_NOTE}"));
        Ok(())
    }
}
