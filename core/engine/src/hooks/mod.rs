//! Stored hooks, whatever declares them.

mod change;
mod publish;
mod read;

use std::sync::{Arc, OnceLock};

pub use change::{HookChange, Planned, plan};
use hookwright_model::{
    Code, Error, FieldError, Hook, Result,
    hook::{Action, Declared, Lines},
    matching::Compiled,
    text,
};
pub use publish::Publication;
use serde::{Deserialize, Serialize};

use crate::{
    documents::{Doc, Kind, Snapshot},
    files::FileDoc,
};

#[derive(Serialize, Deserialize)]
pub struct HookDoc {
    pub declared: Declared,
    /// Set through the API on a hook that is declared elsewhere. It outranks the hook's own `enabled`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub switch: Option<bool>,
    #[serde(skip)]
    compiled: OnceLock<Option<Arc<Compiled>>>,
}

impl Kind for HookDoc {
    const KIND: &str = "hook";
    const REVISIONS: bool = true;
}

impl HookDoc {
    pub fn new(declared: Declared, switch: Option<bool>) -> Self {
        Self { declared, switch, compiled: OnceLock::new() }
    }

    /// The declaration with its switch applied.
    pub fn in_force(&self) -> Declared {
        let mut declared = self.declared.clone();
        declared.hook.enabled = self.switch.unwrap_or(declared.hook.enabled);
        declared
    }
}

impl Doc<'_, HookDoc> {
    pub fn compiled(&self) -> Option<Arc<Compiled>> {
        let compile = || {
            let compiled = Compiled::new(self.in_force(), self.meta.revision).map(Arc::new);
            compiled.inspect_err(|error| tracing::error!(%error, "the hook `{}` does not compile", self.meta.name)).ok()
        };
        self.body.compiled.get_or_init(compile).clone()
    }
}

impl Snapshot {
    /// The workspace's own hook of that name, or else the global one.
    pub fn hook(&self, workspace: &str, name: &str) -> Result<Doc<'_, HookDoc>> {
        self.find(workspace, name).ok_or_else(|| {
            let known = self.list::<HookDoc>(workspace).map(|doc| doc.meta.name.as_str());
            let untrusted = self.list::<FileDoc>(workspace).find(|file| file.would_declare(name));
            let hint = match untrusted {
                Some(file) => format!(" until `hookwright trust` accepts {}", file.meta.name),
                None => text::nearest(name, known).map(|near| format!("; the nearest is `{near}`")).unwrap_or_default(),
            };
            Error::new(Code::HookNotFound, format!("`{workspace}` has no hook `{}`{hint}", text::clip(name, 100)))
        })
    }
}

/// The check that the model cannot make, because it needs a JavaScript engine.
/// The hook stands at `position` in `text`.
pub fn check_script(hook: &Hook, text: &str, position: usize) -> Result<()> {
    let Action::RunScript(action) = &hook.then else { return Ok(()) };
    hookwright_exec::script::check(&action.script).map_err(|cause| {
        let fault = FieldError::new("/then/script", cause);
        let line = Lines::new(text).and_then(|lines| lines.of(position, &fault.pointer));
        Error::fields(Code::HookValidationFailed, vec![FieldError { line, ..fault }])
    })
}
