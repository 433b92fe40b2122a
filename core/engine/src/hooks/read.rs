//! Listing hooks and their revisions.

use std::collections::HashMap;

use hookwright_model::{
    Code, Error, Hook, Result,
    api::{Health, HookFilter, Page, Revision, StoredHook, Window},
    catalog, hook,
    matching::Compiled,
};
use hookwright_store::{Document, DocumentKey};

use super::HookDoc;
use crate::{
    Caller, Engine,
    documents::{Doc, Kind, Snapshot},
    files::diff,
};

fn shown(doc: &Doc<HookDoc>, compiled: &Compiled, order: usize, health: &HashMap<String, Health>) -> StoredHook {
    let declared = &compiled.declared;
    StoredHook {
        hook: Hook { mode: Some(compiled.mode), ..declared.hook.clone() },
        workspace: declared.workspace.clone(),
        source: declared.source,
        file: declared.file.clone(),
        revision: doc.meta.revision,
        order,
        yaml: hook::to_yaml(&declared.hook),
        health: health.get(&declared.key()).copied().unwrap_or_default(),
        next_times: crate::sources::cron::next_times(compiled),
        updated_by: doc.meta.author.clone(),
        updated_at: doc.meta.time,
    }
}

/// A workspace's hooks in the order that they run, each with its place from 1.
fn in_order<'a>(now: &'a Snapshot, workspace: &str) -> Result<Vec<(Doc<'a, HookDoc>, &'a Compiled, usize)>> {
    let hooks = now.space(workspace)?.hooks.iter().zip(1..);
    Ok(hooks
        .filter_map(|(hook, order)| Some((now.get(&hook.declared.workspace, hook.name())?, &**hook, order)))
        .collect())
}

impl Engine {
    pub async fn hooks(&self, caller: &Caller, filter: HookFilter, window: Window) -> Result<Page<StoredHook>> {
        caller.reads()?;
        let trigger = catalog::TRIGGERS.iter().find(|(trigger, _)| Some(*trigger) == filter.event.as_deref());
        let kind = trigger.map(|(_, kind)| *kind).or(filter.event.as_deref());
        let (health, snapshot) = (self.store.health().await?, self.snapshot());
        let mut hooks = in_order(&snapshot, &caller.workspace)?;
        hooks.retain(|(_, hook, _)| {
            kind.is_none_or(|kind| hook.listens(kind))
                && filter.source.is_none_or(|source| source == hook.declared.source)
                && filter.mode.is_none_or(|mode| mode == hook.mode)
        });
        hooks.sort_by_key(|(doc, ..)| std::cmp::Reverse(doc.meta.created));
        let page = Page::cut(hooks.into_iter().map(|hook| (hook.0.meta.created, hook)), window);
        Ok(page.map(|(doc, compiled, order)| shown(&doc, compiled, order, &health)))
    }

    pub async fn hook(&self, caller: &Caller, name: &str) -> Result<StoredHook> {
        caller.reads()?;
        let (health, snapshot) = (self.store.health().await?, self.snapshot());
        let version = snapshot.hook(&caller.workspace, name)?.meta.version;
        let found = in_order(&snapshot, &caller.workspace)?.into_iter().find(|(doc, ..)| doc.meta.version == version);
        let (doc, compiled, order) =
            found.ok_or_else(|| Error::new(Code::Conflict, format!("`{name}` does not compile")))?;
        Ok(shown(&doc, compiled, order, &health))
    }

    /// A deleted hook still has its revisions.
    pub async fn hook_revisions(&self, caller: &Caller, name: &str, window: Window) -> Result<Page<Revision>> {
        caller.reads()?;
        let snapshot = self.snapshot();
        let current = snapshot.hook(&caller.workspace, name);
        let workspace = current.as_ref().map_or(&caller.workspace, |doc| &doc.meta.workspace);
        let stored = self.store.revisions(DocumentKey { kind: HookDoc::KIND, workspace, name }, window).await?;
        if stored.is_empty() {
            current?;
        }
        let hooks =
            stored.iter().map(|doc| Ok(parse(doc)?.map(|doc| doc.in_force().hook))).collect::<Result<Vec<_>>>()?;
        let yaml = |index: usize| hooks.get(index).and_then(Option::as_ref).map(hook::to_yaml).unwrap_or_default();
        let revisions =
            stored.into_iter().enumerate().map(|(index, Document { version, revision, author, time, .. })| {
                let diff = diff(name, &yaml(index + 1), &yaml(index));
                (version, Revision { revision, hook: hooks[index].clone(), diff, author, time })
            });
        Ok(Page::cut(revisions, window))
    }

    /// A hook as it was at one revision.
    pub(crate) async fn hook_at(&self, workspace: &str, name: &str, revision: i64) -> Result<std::sync::Arc<Compiled>> {
        let current = self.snapshot().get::<HookDoc>(workspace, name).and_then(|doc| doc.compiled());
        if let Some(current) = current.filter(|current| current.revision == revision) {
            return Ok(current);
        }
        let stored = self.store.revision(DocumentKey { kind: HookDoc::KIND, workspace, name }, revision).await?;
        let doc = stored.as_ref().map(parse).transpose()?.flatten();
        let doc =
            doc.ok_or_else(|| Error::new(Code::HookNotFound, format!("revision {revision} of `{name}` is gone")))?;
        Compiled::new(doc.declared, revision).map(Into::into)
    }
}

fn parse(doc: &Document) -> Result<Option<HookDoc>> {
    doc.body.as_deref().map(serde_json::from_str).transpose().map_err(Error::internal)
}
