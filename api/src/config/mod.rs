//! The global `config.toml`, and reading and writing small files.

mod server;

use std::{
    io,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;
use hookwright_model::{Code, Error, Result, text};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use server::{Access, Holder, LocalServer, Login, base_url};

/// The keys of `config.toml`. Each stands for the flag of `serve` with that name.
const KEYS: &[&str] = &[
    "listen",
    "webhook_listen",
    "data",
    "database",
    "workspace",
    "trust_changes",
    "public_url",
    "log",
    "log_format",
    "shutdown_grace",
    "limits",
];

#[derive(Default, Deserialize)]
pub struct Config {
    pub listen: Option<String>,
    #[serde(alias = "webhook-listen", alias = "webhookListen")]
    pub webhook_listen: Option<String>,
    data: Option<PathBuf>,
    pub database: Option<String>,
    #[serde(alias = "workspaces")]
    workspace: Option<Folders>,
    #[serde(alias = "trust-changes", alias = "trustChanges")]
    pub trust_changes: Option<bool>,
    #[serde(alias = "public-url", alias = "publicUrl")]
    pub public_url: Option<String>,
    pub log: Option<String>,
    #[serde(alias = "log-format", alias = "logFormat")]
    pub log_format: Option<LogFormat>,
    #[serde(alias = "shutdown-grace", alias = "shutdownGrace")]
    pub shutdown_grace: Option<hookwright_model::Span>,
    #[serde(default)]
    pub limits: toml::Table,
    #[serde(flatten)]
    others: toml::Table,
    /// The folder that the file is in.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a folder or a list of folders")]
enum Folders {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

#[derive(Clone, Copy, Default, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Config {
    pub fn load() -> Result<Self> {
        let folder = config_dir()?;
        let path = folder.join("config.toml");
        let config = read_optional(&path)?.map(|text| toml::from_str(&text)).transpose();
        Ok(Self { folder, ..config.map_err(|error| file_error(&path, error))?.unwrap_or_default() })
    }

    /// Refuses a key that is no setting. Tables may hold hook declarations or belong to another program.
    pub fn check_keys(&self) -> Result<()> {
        let is_table = |value: &toml::Value| value.is_table() || value.get(0).is_some_and(toml::Value::is_table);
        let Some((key, _)) = self.others.iter().find(|(key, value)| !is_table(value) || *key == "limit") else {
            return Ok(());
        };
        let nearest = text::nearest(key, KEYS.iter().copied()).unwrap_or_default();
        Err(file_error(&self.folder.join("config.toml"), format!("unknown key `{key}`; the nearest is `{nearest}`")))
    }

    pub fn workspaces(&self) -> Result<Vec<PathBuf>> {
        let folders = match &self.workspace {
            Some(Folders::One(folder)) => std::slice::from_ref(folder),
            Some(Folders::Many(folders)) => folders,
            None => &[],
        };
        folders.iter().map(|folder| self.resolve(folder)).collect()
    }

    /// `HOOKWRIGHT_DATA`, or else the `data` key, or else the platform's data folder.
    pub fn data_dir(&self) -> Result<PathBuf> {
        match (variable("HOOKWRIGHT_DATA"), &self.data) {
            (Some(folder), _) => Ok(folder.into()),
            (None, Some(folder)) => self.resolve(folder),
            (None, None) => Ok(platform()?.data_dir().join("hookwright")),
        }
    }

    /// A path in the file is relative to the file's folder, or to the home folder after `~`.
    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        match path.strip_prefix("~") {
            Ok(rest) => Ok(platform()?.home_dir().join(rest)),
            Err(_) => Ok(self.folder.join(path)),
        }
    }
}

/// The global config folder.
pub fn config_dir() -> Result<PathBuf> {
    Ok(platform()?.config_dir().join("hookwright"))
}

fn platform() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().map_err(|_| Error::new(Code::Unavailable, "there is no home folder; set HOME"))
}

/// An environment variable. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A file's text, or `None` if there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<String>> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(file_error(path, error)),
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_optional(path)?.map(|text| serde_json::from_str(&text).map_err(|error| file_error(path, error))).transpose()
}

/// Replaces a file in one step. Only its owner can read it.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(|error| file_error(folder, error))?;
    hookwright_engine::write_private(path, &serde_json::to_string(value).map_err(Error::internal)?)
}

pub fn file_error(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::BadRequest, format!("{}: {cause}", path.display()))
}
