//! Text embeddings, from an OpenAI-compatible server or from a model in this process.

mod bert;
mod local;

use std::sync::Arc;

pub use local::Progress;
use serde::Deserialize;
use serde_json::json;

use crate::{
    EmbeddingSettings, Error, Result,
    http::{self, Connection},
};

pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// These keep a request under OpenAI's limits of 8,192 tokens a text and 300,000 in all.
const TEXTS_PER_REQUEST: usize = 32;
const LONGEST_TEXT: usize = 8000;

/// Clones share one model.
#[derive(Clone)]
pub struct Embedder {
    model: Arc<str>,
    backend: Backend,
}

#[derive(Clone)]
enum Backend {
    Api(Arc<Connection>),
    Local(Arc<local::Local>),
}

impl Embedder {
    pub fn new(settings: EmbeddingSettings) -> Self {
        match settings {
            EmbeddingSettings::Api { server, model } => {
                Self { model: model.into(), backend: Backend::Api(Arc::new(Connection::new(server))) }
            }
            EmbeddingSettings::Local { model, folder, hub } => {
                let source = hub.map(|hub| format!("{hub}/{model}/resolve/main"));
                Self { model: model.into(), backend: Backend::Local(Arc::new(local::Local::new(folder, source))) }
            }
        }
    }

    pub fn model(&self) -> &str {
        &self.model
    }

    /// Whether the first use would wait for a download.
    pub fn needs_download(&self) -> bool {
        matches!(&self.backend, Backend::Local(local) if local.needs_download())
    }

    /// How far a running download is.
    pub fn progress(&self) -> Option<Progress> {
        match &self.backend {
            Backend::Api(_) => None,
            Backend::Local(local) => local.progress(),
        }
    }

    /// Fetches and loads the model if that is still to do. The work goes on when the caller stops waiting.
    pub async fn prepare(&self, report: impl FnMut(Progress)) -> Result<()> {
        match &self.backend {
            Backend::Api(_) => Ok(()),
            Backend::Local(local) => local.load(report).await.map(drop),
        }
    }

    /// One vector for each text, in order. Only the start of a long text counts, so split those first.
    pub async fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let clipped = texts.iter().map(|text| &text[..text.floor_char_boundary(LONGEST_TEXT)]);
        // Servers refuse an empty text.
        let texts: Vec<&str> = clipped.map(|text| if text.is_empty() { " " } else { text }).collect();
        let mut vectors = Vec::with_capacity(texts.len());
        match &self.backend {
            Backend::Api(connection) => {
                for batch in texts.chunks(TEXTS_PER_REQUEST) {
                    vectors.extend(ask(connection, &self.model, batch).await?);
                }
            }
            Backend::Local(local) => {
                for text in texts {
                    vectors.push(local.embed(text).await?);
                }
            }
        }
        Ok(vectors)
    }
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Embedded>,
}

#[derive(Deserialize)]
struct Embedded {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

async fn ask(connection: &Connection, model: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
    let body = http::encode(&json!({"model": model, "input": texts, "encoding_format": "float"}))?;
    let answer = connection.post(&format!("{}/embeddings", connection.server.url), body).await?;
    let Answer { mut data } = http::decode(&answer)?;
    if data.len() != texts.len() {
        return Err(Error::Failed(format!("the model server gave {} vectors for {} texts", data.len(), texts.len())));
    }
    data.sort_by_key(|item| item.index);
    Ok(data.into_iter().map(|item| item.embedding).collect())
}
