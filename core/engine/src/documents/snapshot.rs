//! All documents at one moment, and the lookups that the hot paths need.

use std::{
    any::Any,
    collections::{BTreeMap, HashMap},
    ops::Deref,
    sync::{Arc, OnceLock},
};

use hookwright_model::{
    Code, Error, GLOBAL, Result,
    api::{Page, Window},
};
use hookwright_store::Document;

use super::Kind;
use crate::{
    access::{self, Actor, SecretDoc, TokenDoc, WorkspaceDoc},
    endpoints::{EndpointDoc, Inboxes},
    hooks::HookDoc,
    space::{self, Space},
    vault::Vault,
};

/// By workspace, then by name.
type Table = BTreeMap<String, BTreeMap<String, Arc<Entry>>>;

struct Entry {
    meta: Document,
    parsed: OnceLock<Option<Box<dyn Any + Send + Sync>>>,
}

/// A document's body, with who wrote it and when.
pub struct Doc<'a, T> {
    pub meta: &'a Document,
    pub body: &'a T,
}

impl<T> Deref for Doc<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.body
    }
}

#[derive(Clone, Default)]
pub struct Snapshot {
    pub version: i64,
    tables: HashMap<String, Arc<Table>>,
    /// By the hash of the token.
    pub actors: Arc<HashMap<String, Arc<Actor>>>,
    /// By name, with `*` for events that belong to no workspace.
    pub spaces: Arc<BTreeMap<String, Arc<Space>>>,
    pub inboxes: Arc<Inboxes>,
}

impl Snapshot {
    pub(super) fn with(&self, changes: Vec<Document>, vault: &Vault) -> Self {
        let changed = |kinds: &[&str]| changes.iter().any(|change| kinds.contains(&change.kind.as_str()));
        let (actors, spaces) =
            (changed(&[TokenDoc::KIND]), changed(&[WorkspaceDoc::KIND, HookDoc::KIND, SecretDoc::KIND]));
        let inboxes = changed(&[EndpointDoc::KIND]);
        let mut next = self.clone();
        for meta in changes {
            next.version = meta.version;
            let table = Arc::make_mut(next.tables.entry(meta.kind.clone()).or_default());
            let names = table.entry(meta.workspace.clone()).or_default();
            match meta.body {
                Some(_) => names.insert(meta.name.clone(), Arc::new(Entry { meta, parsed: OnceLock::new() })),
                None => names.remove(&meta.name),
            };
        }
        if actors {
            next.actors = Arc::new(access::actors(&next));
        }
        if spaces || next.spaces.is_empty() {
            next.spaces = Arc::new(space::all(&next, vault));
        }
        if inboxes {
            next.inboxes = Arc::new(Inboxes::new(&next, vault));
        }
        next
    }

    pub fn get<T: Kind>(&self, workspace: &str, name: &str) -> Option<Doc<'_, T>> {
        self.tables.get(T::KIND)?.get(workspace)?.get(name)?.read()
    }

    /// The workspace's own document of that name, or else the global one.
    pub fn find<T: Kind>(&self, workspace: &str, name: &str) -> Option<Doc<'_, T>> {
        self.get(workspace, name).or_else(|| self.get(GLOBAL, name))
    }

    /// In the order of their names.
    pub fn list<T: Kind>(&self, workspace: &str) -> impl Iterator<Item = Doc<'_, T>> + use<'_, T> {
        let names = self.tables.get(T::KIND).and_then(|table| table.get(workspace));
        names.into_iter().flat_map(BTreeMap::values).filter_map(|entry| entry.read())
    }

    pub(super) fn everything_in(&self, workspace: &str) -> Vec<&Document> {
        let tables = self.tables.values().filter_map(|table| table.get(workspace));
        tables.flat_map(BTreeMap::values).map(|entry| &entry.meta).collect()
    }

    /// One page of documents, newest first.
    pub fn page<'a, T: 'a>(docs: impl IntoIterator<Item = Doc<'a, T>>, window: Window) -> Page<Doc<'a, T>> {
        let mut docs: Vec<_> = docs.into_iter().map(|doc| (doc.meta.created, doc)).collect();
        docs.sort_by_key(|(created, _)| std::cmp::Reverse(*created));
        Page::cut(docs, window)
    }

    pub fn space(&self, workspace: &str) -> Result<&Arc<Space>> {
        self.spaces.get(workspace).ok_or_else(|| {
            let name = hookwright_model::text::clip(workspace, 100);
            Error::new(
                Code::WorkspaceNotFound,
                format!("there is no workspace `{name}`; see `hookwright workspaces list`"),
            )
        })
    }
}

impl Entry {
    fn read<T: Kind>(&self) -> Option<Doc<'_, T>> {
        let parsed = self.parsed.get_or_init(|| {
            let Document { kind, name, body, .. } = &self.meta;
            let body = serde_json::from_str::<T>(body.as_deref()?);
            Some(Box::new(
                body.inspect_err(|error| tracing::error!(%error, "the {kind} `{name}` cannot be read")).ok()?,
            ))
        });
        Some(Doc { meta: &self.meta, body: parsed.as_ref()?.downcast_ref()? })
    }
}
