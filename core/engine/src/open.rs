//! Starting up: the secret key, the database and the first workspace.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use hookwright_exec::process::Supervisor;
use hookwright_model::{Code, Error, GLOBAL, Limits, Result};
use hookwright_store::{Location, Options, Store};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{
    Caller, Engine, Parts, Settings,
    access::real_folder,
    data_folder::{Node, file_error, is_shared, make_private_folder, read_private, write_private},
    documents::Kind,
    files::Accept,
    vault::{self, Sealed, Vault},
};

pub const KEY_FILE: &str = "secret.key";

/// What a person should hear about this start.
pub struct Started {
    /// Whether the database was new.
    pub first: bool,
    pub notes: Vec<String>,
    pub sign_in_url: Option<String>,
}

/// Something sealed when the database was new, which only the right key opens.
#[derive(Serialize, Deserialize)]
struct KeyCheck(Sealed);

impl Kind for KeyCheck {
    const KIND: &str = "key-check";
}

/// Without a URL, SQLite in the data folder.
pub fn location(url: Option<&str>, data_dir: &Path) -> Result<Location> {
    let Some(url) = url else { return Ok(Location::Sqlite(data_dir.join("hookwright.db"))) };
    match url.split_once(':') {
        Some(("postgres" | "postgresql", _)) => Ok(Location::Postgres(url.to_owned())),
        Some(("sqlite", path)) if !path.contains(":memory:") => {
            let path = path.strip_prefix("//").unwrap_or(path);
            Ok(Location::Sqlite(path.split_once('?').map_or(path, |(path, _)| path).into()))
        }
        _ => Err(refusal("the database must be a postgres://... or sqlite://FILE URL".to_owned())),
    }
}

impl Engine {
    pub async fn open(settings: Settings) -> Result<(Self, Started)> {
        let here = std::env::current_dir().map_err(|error| file_error(Path::new("."), error))?;
        // A mistyped folder must not use up the first start, which fixes the default workspace.
        for folder in &settings.workspaces {
            real_folder(folder).map_err(|cause| refusal(format!("cannot add the workspace {cause}")))?;
        }
        let engine = Self::assemble(settings, None).await?;
        let first = engine.snapshot().spaces.len() == 1;
        // A service manager starts servers in `/`, which is nobody's project.
        let here = (here != Path::new("/") || engine.settings.workspaces.is_empty()).then_some(here);
        let mut notes = Vec::new();
        for folder in here.iter().filter(|_| first).chain(&engine.settings.workspaces) {
            if let (workspace, true) = engine.add_workspace("hookwright", folder, None).await? {
                notes.push(format!("Added {} as the workspace `{}`", workspace.path, workspace.name));
            }
        }
        let snapshot = engine.snapshot();
        let known =
            |here: &PathBuf| snapshot.spaces.values().filter_map(|s| s.folder.as_ref()).any(|f| here.starts_with(f));
        if engine.settings.workspaces.is_empty() && here.is_some_and(|here| !known(&here)) {
            notes.push("This folder is not a workspace. To add it: hookwright workspaces add .".to_owned());
        }
        engine.provide_local_tokens().await?;
        for workspace in snapshot.spaces.keys() {
            engine.sync_files(workspace, Accept::Remembered, "file").await?;
        }
        let link = if first { Some(engine.sign_in_link(&Caller::system(GLOBAL)).await?.url) } else { None };
        Ok((engine, Started { first, notes, sign_in_url: link }))
    }

    /// A throwaway engine with a folder's declarations in force and nothing running in the background.
    pub async fn scratch(folder: &Path, config_dir: &Path) -> Result<(Self, Caller)> {
        let data = tempfile::tempdir().map_err(Error::internal)?;
        let settings = Settings {
            data_dir: data.path().to_owned(),
            config_dir: config_dir.to_owned(),
            database: None,
            workspaces: Vec::new(),
            trust_changes: true,
            url: String::new(),
            public_url: String::new(),
            admin_token: None,
            secret_key: None,
            limits: Limits::default(),
        };
        let engine = Self::assemble(settings, Some(data)).await?;
        let (workspace, _) = engine.add_workspace("hookwright", folder, None).await?;
        engine.sync_files(GLOBAL, Accept::All, "file").await?;
        Ok((engine, Caller::system(&workspace.name)))
    }

    async fn assemble(settings: Settings, scratch: Option<tempfile::TempDir>) -> Result<Self> {
        let data = &settings.data_dir;
        if is_shared(data) {
            let data = data.display();
            return Err(refusal(format!("{data} is shared with other programs; give --data a folder inside it")));
        }
        make_private_folder(data)?;
        let models = hookwright_llm::Settings::from_env(&data.join("models")).map_err(refusal)?;
        let node = Node::take(data, scratch).map_err(|error| file_error(data, error))?;
        let waiting_runs = i64::try_from(settings.limits.waiting_runs).unwrap_or(i64::MAX);
        let store = Store::open(Options {
            location: location(settings.database.as_deref(), data)?,
            node: node.name.clone(),
            waiting_runs,
        })
        .await?;
        let vault = unlock(&settings, &store).await?;
        let supervisor = Supervisor::start(settings.limits.children, &node.children_lock).await;
        let engine = Self(Arc::new(Parts {
            supervisor: supervisor.map_err(|error| refusal(format!("cannot start the process helper: {error}")))?,
            documents: Default::default(),
            loans: Default::default(),
            memory: hookwright_memory::Memory::new(store.clone(), models),
            guard: crate::agents::guard(&settings),
            blocks: Default::default(),
            sources: Default::default(),
            runtime: tokio::runtime::Handle::current(),
            stopping: CancellationToken::new(),
            scanning: Default::default(),
            _node: node,
            settings,
            store,
            vault,
        }));
        engine.reload().await?;
        engine.publish_native_hooks().await?;
        Ok(engine)
    }
}

/// Finds the secret key, or makes one for a new database, and proves that it is the right one.
async fn unlock(settings: &Settings, store: &Store) -> Result<Vault> {
    let path = settings.data_dir.join(KEY_FILE);
    let mut tx = store.begin().await?;
    let check =
        tx.documents_since(0).await?.into_iter().find(|doc| doc.kind == KeyCheck::KIND).and_then(|doc| doc.body);
    let advice = format!("set HOOKWRIGHT_SECRET_KEY to it, or restore {}", path.display());
    let key = match settings.secret_key.clone().map_or_else(|| read_private(&path), |key| Ok(Some(key)))? {
        Some(key) => key,
        None if check.is_some() => return Err(refusal(format!("this database needs its secret key; {advice}"))),
        None => {
            let key = vault::new_token("hwk");
            write_private(&path, &key).map(|()| key)?
        }
    };
    let vault = Vault::new(key.trim());
    if let Some(check) = check {
        let KeyCheck(sealed) = serde_json::from_str(&check).map_err(Error::internal)?;
        vault
            .open(&sealed)
            .map_err(|_| refusal(format!("this database was made with another secret key; {advice}")))?;
        return Ok(vault);
    }
    let body = serde_json::to_string(&KeyCheck(vault.seal("hookwright")?)).map_err(Error::internal)?;
    let key = hookwright_store::DocumentKey { kind: KeyCheck::KIND, workspace: GLOBAL, name: "key" };
    tx.put_document(key, Some(body), "hookwright", false).await?;
    tx.commit().await.map(|()| vault)
}

fn refusal(detail: String) -> Error {
    Error::new(Code::Unavailable, detail)
}
