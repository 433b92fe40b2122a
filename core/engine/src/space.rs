//! What an event needs from its workspace, ready to use with no database.

use std::{collections::BTreeMap, sync::Arc};

use hookwright_model::{Event, GLOBAL, matching::HookSet};

use crate::{
    access::{SecretDoc, WorkspaceDoc},
    documents::Snapshot,
    hooks::HookDoc,
    vault::Vault,
};

/// Shorter secrets are masked only for the hook that was given them, since they also occur by chance.
const MASKED_EVERYWHERE: usize = 8;

pub struct Space {
    pub name: String,
    /// Nothing for `*`.
    pub folder: Option<String>,
    pub is_default: bool,
    /// Its own and the global ones.
    pub hooks: HookSet,
    /// Its own and the global ones.
    secrets: BTreeMap<String, String>,
}

impl Space {
    /// The same workspace with other hooks, for trying them.
    pub fn with_hooks(&self, hooks: HookSet) -> Self {
        Self { name: self.name.clone(), folder: self.folder.clone(), secrets: self.secrets.clone(), hooks, ..*self }
    }

    /// The folder that an event's paths and commands use.
    pub fn root<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        event.root.as_deref().or(self.folder.as_deref())
    }

    pub fn secret(&self, name: &str) -> Result<&str, String> {
        let value = self.secrets.get(name).map(String::as_str);
        value.ok_or_else(|| format!("there is no secret `{name}`; set it with `hookwright secrets set {name}`"))
    }

    /// Values that no output may show.
    pub fn masked(&self) -> impl Iterator<Item = String> {
        self.secrets.values().filter(|value| value.len() >= MASKED_EVERYWHERE).cloned()
    }
}

pub fn all(snapshot: &Snapshot, vault: &Vault) -> BTreeMap<String, Arc<Space>> {
    let workspaces = snapshot.list::<WorkspaceDoc>(GLOBAL);
    let workspaces = workspaces.map(|doc| (doc.meta.name.as_str(), Some(doc.path.clone()), doc.default));
    let spaces = workspaces.chain([(GLOBAL, None, false)]).map(|(name, folder, is_default)| {
        let scopes = || [GLOBAL].into_iter().chain(Some(name).filter(|name| *name != GLOBAL));
        let hooks = scopes().flat_map(|scope| snapshot.list::<HookDoc>(scope)).filter_map(|doc| doc.compiled());
        let secrets = scopes().flat_map(|scope| snapshot.list::<SecretDoc>(scope));
        let secrets = secrets.filter_map(|doc| Some((doc.meta.name.clone(), vault.open(&doc.value).ok()?))).collect();
        let space = Space { name: name.to_owned(), folder, is_default, hooks: HookSet::new(hooks.collect()), secrets };
        (name.to_owned(), Arc::new(space))
    });
    spaces.collect()
}
