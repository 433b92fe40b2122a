//! The settings of `serve`. A flag outranks its variable, which outranks its key in `config.toml`.

use std::{path::PathBuf, time::Duration};

use bytesize::ByteSize;
use clap::builder::BoolishValueParser;
use hookwright_model::{Error, Limits, Result, Span};

use crate::{
    cli::usage,
    config::{Config, LogFormat, base_url, file_error},
    http::from_value,
};

#[derive(clap::Args)]
pub struct Flags {
    /// The address of the API and the dashboard [default: 127.0.0.1:7733]
    #[arg(long, env = "HOOKWRIGHT_LISTEN", value_name = "ADDR")]
    listen: Option<String>,
    /// A second address, which takes webhooks and nothing else
    #[arg(long, env = "HOOKWRIGHT_WEBHOOK_LISTEN", value_name = "ADDR")]
    webhook_listen: Option<String>,
    /// The folder for the database, keys and tokens [default: ~/.local/share/hookwright]
    #[arg(long, env = "HOOKWRIGHT_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// A postgres:// or sqlite:// URL [default: SQLite in the data folder]
    #[arg(long, env = "HOOKWRIGHT_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
    /// Add this folder as a workspace; may be repeated
    #[arg(long, env = "HOOKWRIGHT_WORKSPACE", value_name = "DIR", value_delimiter = ':')]
    workspace: Vec<String>,
    /// Accept changes to workspaces' declaration files without asking
    #[arg(long, env = "HOOKWRIGHT_TRUST_CHANGES", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    trust_changes: Option<bool>,
    /// The address that people and git hosts use, for links [default: the listening address]
    #[arg(long, env = "HOOKWRIGHT_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
    /// Change a limit, such as request_bytes=64MiB; may be repeated
    #[arg(long, env = "HOOKWRIGHT_LIMIT", value_name = "NAME=VALUE", value_delimiter = ',')]
    limit: Vec<String>,
    /// What to log, as a tracing filter [default: warn,hookwright=info]
    #[arg(long, env = "HOOKWRIGHT_LOG", value_name = "FILTER")]
    log: Option<String>,
    /// How to write the log [default: text]
    #[arg(long, env = "HOOKWRIGHT_LOG_FORMAT", value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// How long running commands get to finish at shutdown [default: 10s]
    #[arg(long, env = "HOOKWRIGHT_SHUTDOWN_GRACE", value_name = "TIME")]
    shutdown_grace: Option<Span>,
}

pub struct Options {
    pub listen: String,
    pub webhook_listen: Option<String>,
    pub data_dir: PathBuf,
    pub config_dir: PathBuf,
    pub database: Option<String>,
    pub workspaces: Vec<PathBuf>,
    pub trust_changes: bool,
    pub public_url: Option<String>,
    pub limits: Limits,
    pub log: String,
    pub log_format: LogFormat,
    pub shutdown_grace: Duration,
}

impl Flags {
    pub fn over(self, config: Config) -> Result<Options> {
        config.check_keys()?;
        let data_dir = self.data.map_or_else(|| config.data_dir(), Ok)?;
        let workspaces = match self.workspace.as_slice() {
            [] => config.workspaces()?,
            given => given.iter().map(PathBuf::from).collect(),
        };
        Ok(Options {
            listen: self.listen.or(config.listen).unwrap_or_else(|| "127.0.0.1:7733".into()),
            webhook_listen: self.webhook_listen.or(config.webhook_listen),
            data_dir: std::path::absolute(&data_dir).map_err(|error| file_error(&data_dir, error))?,
            config_dir: config.folder,
            database: self.database.or(config.database),
            workspaces,
            trust_changes: self.trust_changes.or(config.trust_changes).unwrap_or(false),
            public_url: self.public_url.or(config.public_url).as_deref().map(base_url).transpose()?,
            limits: limits(config.limits, &self.limit)?,
            log: self.log.or(config.log).unwrap_or_else(|| "warn,hookwright=info".into()),
            log_format: self.log_format.or(config.log_format).unwrap_or_default(),
            shutdown_grace: self.shutdown_grace.or(config.shutdown_grace).map_or(Duration::from_secs(10), |s| s.0),
        })
    }
}

fn limits(mut table: toml::Table, changes: &[String]) -> Result<Limits> {
    for change in changes {
        let (name, value) = change.split_once('=').ok_or_else(|| usage(format!("write `{change}` as NAME=VALUE")))?;
        table.insert(name.to_owned(), value.parse().map_or_else(|_| value.into(), toml::Value::Integer));
    }
    for (name, value) in table.iter_mut().filter(|(name, _)| name.ends_with("_bytes")) {
        if let Some(text) = value.as_str() {
            let size = text.parse::<ByteSize>().ok().and_then(|size| i64::try_from(size.as_u64()).ok());
            let refusal = usage(format!("limits/{name}: `{text}` is not a size; write it like `65536` or `64MiB`"));
            *value = size.ok_or(refusal)?.into();
        }
    }
    if let Some((name, _)) = table.iter().find(|(_, value)| value.as_integer() == Some(0)) {
        return Err(usage(format!("limits/{name}: 0 would allow nothing; use a higher number")));
    }
    from_value(serde_json::to_value(table).map_err(Error::internal)?).map_err(|error| usage(format!("limits{error}")))
}
