//! Fetches, loads and runs the in-process model. One task does the fetching, and every caller watches it.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use reqwest::redirect::Policy;
use tokio::{
    io::AsyncWriteExt,
    sync::{Mutex, watch},
    task::spawn_blocking,
};

use super::bert::{Bert, FILES};
use crate::{Error, Result, http};

/// Bytes of a download.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: Option<u64>,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fetching the embedding model: {}", self.done / 1_000_000)?;
        match self.total {
            Some(total) => write!(f, " of {} MB", total / 1_000_000),
            None => f.write_str(" MB"),
        }
    }
}

const REPORT_EVERY: u64 = 10_000_000;

#[derive(Clone)]
enum State {
    Unused,
    Loading(Option<Progress>),
    Ready(Arc<Bert>),
    /// The next use tries again.
    Failed(Error),
}

pub struct Local {
    folder: PathBuf,
    /// The URL of the folder that the files come from.
    source: Option<String>,
    state: watch::Sender<State>,
    /// One text already keeps every core busy. The lock is fair, so a question waits for one text, not a whole commit.
    turn: Arc<Mutex<()>>,
}

impl Local {
    pub fn new(folder: PathBuf, source: Option<String>) -> Self {
        Self { folder, source, state: watch::Sender::new(State::Unused), turn: Arc::default() }
    }

    pub fn needs_download(&self) -> bool {
        self.source.is_some() && FILES.iter().any(|file| !self.folder.join(file).exists())
    }

    pub fn progress(&self) -> Option<Progress> {
        if let State::Loading(progress) = *self.state.borrow() { progress } else { None }
    }

    pub async fn embed(self: &Arc<Self>, text: &str) -> Result<Vec<f32>> {
        let (model, text) = (self.load(drop).await?, text.to_owned());
        let turn = self.turn.clone().lock_owned().await;
        off_thread(move || {
            let _turn = turn;
            model.embed(&text).map_err(|error| format!("the embedding model failed: {error}"))
        })
        .await
    }

    pub async fn load(self: &Arc<Self>, mut report: impl FnMut(Progress)) -> Result<Arc<Bert>> {
        let first = self.state.send_if_modified(|state| {
            let idle = matches!(state, State::Unused | State::Failed(_));
            if idle {
                *state = State::Loading(None);
            }
            idle
        });
        let mut changes = self.state.subscribe();
        if first {
            let this = self.clone();
            tokio::spawn(
                async move { this.state.send_replace(this.open().await.map_or_else(State::Failed, State::Ready)) },
            );
        }
        loop {
            let state = changes.borrow_and_update().clone();
            match state {
                State::Ready(model) => return Ok(model),
                State::Failed(error) => return Err(error),
                State::Loading(Some(progress)) => report(progress),
                State::Loading(None) | State::Unused => {}
            }
            changes.changed().await.expect("`self` holds the sender");
        }
    }

    async fn open(&self) -> Result<Arc<Bert>> {
        if let Some(source) = &self.source {
            for file in FILES.iter().filter(|file| !self.folder.join(file).exists()) {
                self.fetch(&format!("{source}/{file}"), &self.folder.join(file)).await.map_err(|cause| {
                    Error::Unavailable(format!(
                        "cannot fetch the embedding model's {file}: {cause}. Without a network, put {} in a folder \
                         and set HOOKWRIGHT_EMBEDDING_DIR",
                        FILES.join(", ")
                    ))
                })?;
            }
        }
        let folder = self.folder.clone();
        off_thread(move || {
            let broken = |error| format!("cannot load the embedding model from {}: {error}", folder.display());
            Bert::load(&folder).map(Arc::new).map_err(broken)
        })
        .await
    }

    /// The file appears only when it is whole.
    async fn fetch(&self, url: &str, path: &Path) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let response = http::client(Policy::default())?.get(url).send().await;
        let mut response = response.and_then(reqwest::Response::error_for_status).map_err(http::causes)?;
        tokio::fs::create_dir_all(&self.folder).await?;
        let (file, partial) = tempfile::NamedTempFile::new_in(&self.folder)?.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        let (mut progress, mut next_report) = (Progress { done: 0, total: response.content_length() }, 1_000_000);
        while let Some(chunk) = response.chunk().await.map_err(http::causes)? {
            file.write_all(&chunk).await?;
            progress.done += chunk.len() as u64;
            if progress.done >= next_report {
                next_report = progress.done + REPORT_EVERY;
                tracing::info!("{progress}");
                self.state.send_replace(State::Loading(Some(progress)));
            }
        }
        file.flush().await?;
        file.sync_all().await?;
        Ok(partial.persist(path)?)
    }
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T, String> + Send + 'static) -> Result<T> {
    spawn_blocking(work).await.unwrap_or_else(|error| Err(error.to_string())).map_err(Error::Failed)
}
