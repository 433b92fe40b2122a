//! Which models to use, from `HOOKWRIGHT_LLM_*` and `HOOKWRIGHT_EMBEDDING_*`.

use std::path::{Path, PathBuf};

use crate::DEFAULT_MODEL;

#[derive(Clone)]
pub struct Settings {
    pub chat: Option<ChatSettings>,
    pub embedding: EmbeddingSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Anthropic,
}

impl Provider {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
        }
    }
}

#[derive(Clone)]
pub struct Server {
    pub provider: Provider,
    /// Without a slash at the end.
    pub url: String,
    pub key: Option<String>,
}

#[derive(Clone)]
pub struct ChatSettings {
    pub server: Server,
    /// For requests that name none.
    pub model: Option<String>,
}

#[derive(Clone)]
pub enum EmbeddingSettings {
    Api {
        server: Server,
        model: String,
    },
    /// Runs in this process. With a `hub`, files that `folder` lacks are fetched from there.
    Local {
        model: String,
        folder: PathBuf,
        hub: Option<String>,
    },
}

impl Settings {
    /// Fetched models are kept under `models`.
    pub fn from_env(models: &Path) -> Result<Self, String> {
        Self::read(|name| std::env::var(name).ok(), models)
    }

    pub fn read(variable: impl Fn(&str) -> Option<String>, models: &Path) -> Result<Self, String> {
        let get = |name: &str| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        Ok(Self { chat: chat(&get)?, embedding: embedding(&get, models)? })
    }
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

fn chat(get: Variables) -> Result<Option<ChatSettings>, String> {
    let url = address(get, "HOOKWRIGHT_LLM_URL")?;
    let (provider, home) = match get("HOOKWRIGHT_LLM_PROVIDER").map(|name| name.to_lowercase()).as_deref() {
        None if url.is_none() => return Ok(None),
        None | Some("openai") => (Provider::OpenAi, "https://api.openai.com/v1"),
        Some("anthropic") => (Provider::Anthropic, "https://api.anthropic.com"),
        Some(other) => {
            return Err(format!(
                "HOOKWRIGHT_LLM_PROVIDER is `{other}`; use `anthropic`, or `openai` for any compatible server"
            ));
        }
    };
    let server = Server { provider, url: url.unwrap_or_else(|| home.into()), key: get("HOOKWRIGHT_LLM_KEY") };
    Ok(Some(ChatSettings { server, model: get("HOOKWRIGHT_LLM_MODEL") }))
}

fn embedding(get: Variables, models: &Path) -> Result<EmbeddingSettings, String> {
    let model = get("HOOKWRIGHT_EMBEDDING_MODEL");
    if let Some(url) = address(get, "HOOKWRIGHT_EMBEDDING_URL")? {
        let model = model.ok_or("HOOKWRIGHT_EMBEDDING_URL is set, so HOOKWRIGHT_EMBEDDING_MODEL must name a model")?;
        let server = Server { provider: Provider::OpenAi, url, key: get("HOOKWRIGHT_EMBEDDING_KEY") };
        return Ok(EmbeddingSettings::Api { server, model });
    }
    let model = model.unwrap_or_else(|| DEFAULT_MODEL.into());
    Ok(match get("HOOKWRIGHT_EMBEDDING_DIR") {
        Some(folder) => EmbeddingSettings::Local { model, folder: folder.into(), hub: None },
        None => {
            let hub = address(get, "HF_ENDPOINT")?.unwrap_or_else(|| "https://huggingface.co".into());
            EmbeddingSettings::Local { folder: models.join(model.replace('/', "--")), model, hub: Some(hub) }
        }
    })
}

fn address(get: Variables, name: &str) -> Result<Option<String>, String> {
    let Some(url) = get(name) else { return Ok(None) };
    match reqwest::Url::parse(&url) {
        Ok(parsed) if matches!(parsed.scheme(), "http" | "https") => Ok(Some(url.trim_end_matches('/').into())),
        _ => Err(format!("{name} is not a URL; write it like http://127.0.0.1:8080/v1")),
    }
}
