//! Storing the hooks that files or Hookwright itself declare, so that they match on every node.

use std::collections::BTreeMap;

use hookwright_model::{
    GLOBAL, Hook, Result,
    hook::{Declared, Source},
};

use super::HookDoc;
use crate::{
    Engine,
    documents::{Edit, Snapshot},
};

/// The writes that make some of a workspace's stored hooks equal to their declarations.
pub struct Publication {
    workspace: String,
    writes: Vec<(String, Option<HookDoc>)>,
    /// Declarations whose name is taken, each with what holds it.
    pub refused: Vec<(Declared, String)>,
}

impl Publication {
    /// `covers` picks the stored hooks that `declared` is the whole truth about.
    pub fn plan(now: &Snapshot, workspace: &str, mut declared: Vec<Declared>, covers: fn(Source) -> bool) -> Self {
        let stored = |name: &str| now.get::<HookDoc>(workspace, name);
        let home =
            |declared: &Declared| declared.file.clone().unwrap_or_else(|| "a hook that is not from a file".to_owned());
        // The file that has a name keeps it, so a new file cannot replace a guard.
        declared.sort_by_key(|each| stored(&each.hook.name).is_none_or(|doc| doc.declared.file != each.file));
        let (mut wanted, mut refused) = (BTreeMap::<String, Declared>::new(), Vec::new());
        for each in declared {
            let other = stored(&each.hook.name).map(|doc| &doc.body.declared).filter(|other| !covers(other.source));
            match other.or(wanted.get(&each.hook.name)).map(home) {
                Some(holder) => refused.push((each, holder)),
                None => drop(wanted.insert(each.hook.name.clone(), each)),
            }
        }
        let gone = now
            .list::<HookDoc>(workspace)
            .filter(|doc| covers(doc.declared.source) && !wanted.contains_key(&doc.meta.name));
        let mut writes: Vec<_> = gone.map(|doc| (doc.meta.name.clone(), None)).collect();
        for (name, declared) in wanted {
            let current = stored(&name);
            if current.as_ref().is_none_or(|doc| doc.declared != declared) {
                let switch = current.and_then(|doc| doc.switch).filter(|on| *on != declared.hook.enabled);
                writes.push((name, Some(HookDoc::new(declared, switch))));
            }
        }
        Self { workspace: workspace.to_owned(), writes, refused }
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub async fn write(&self, edit: &mut Edit) -> Result<()> {
        for (name, doc) in &self.writes {
            match doc {
                Some(doc) => edit.put(&self.workspace, name, doc).await?,
                None => edit.delete::<HookDoc>(&self.workspace, name).await?,
            }
        }
        Ok(())
    }
}

/// The hooks that are built in. They are global.
fn native_hooks() -> Vec<Hook> {
    vec![crate::agents::guard_hook()]
}

impl Engine {
    pub(crate) async fn publish_native_hooks(&self) -> Result<()> {
        let native =
            |hook| Declared { hook, workspace: GLOBAL.to_owned(), source: Source::Native, file: None, index: 0 };
        let declared = native_hooks().into_iter().map(native).collect();
        let mut edit = self.edit("hookwright").await?;
        Publication::plan(&edit.before, GLOBAL, declared, |source| source == Source::Native).write(&mut edit).await?;
        edit.commit().await.map(drop)
    }
}
