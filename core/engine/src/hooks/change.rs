//! The one path by which a call changes a hook.

use hookwright_model::{
    Code, Error, FieldError, Hook, Result,
    api::{Role, StoredHook, Validated},
    hook::{self, Action, Declared, Source},
};
use serde::{Deserialize, Serialize};

use super::{HookDoc, check_script};
use crate::{
    Caller, Engine,
    documents::{Edit, Snapshot},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum HookChange {
    Create(Hook),
    Update(Hook),
    Delete,
    Switch(bool),
}

/// What a change would store. Nothing deletes the hook.
pub struct Planned {
    pub workspace: String,
    pub name: String,
    pub after: Option<HookDoc>,
}

impl Engine {
    pub async fn validate_hook(&self, caller: &Caller, text: &str) -> Result<Validated> {
        caller.reads()?;
        let hook = self.read_hook(caller, text, Some("draft"))?;
        let mut warnings = hook::warnings(&hook);
        if let Action::RunCommand(command) = &hook.then {
            let snapshot = self.snapshot();
            let space = snapshot.space(&caller.workspace)?;
            warnings.extend(command.secret_env.iter().filter_map(|(variable, name)| {
                Some(FieldError::new(format!("/then/secretEnv/{variable}"), space.secret(name).err()?))
            }));
        }
        Ok(Validated { valid: true, hook, warnings })
    }

    pub async fn create_hook(&self, caller: &Caller, text: &str) -> Result<StoredHook> {
        caller.proposes()?;
        let (hook, caller) = self.read_placed_hook(caller, text, None)?;
        let caller = &caller;
        let name = hook.name.clone();
        self.change_hook(caller, &name, HookChange::Create(hook), None).await?;
        self.hook(caller, &name).await
    }

    pub async fn update_hook(
        &self,
        caller: &Caller,
        name: &str,
        text: &str,
        if_match: Option<i64>,
    ) -> Result<StoredHook> {
        caller.proposes()?;
        self.snapshot().hook(&caller.workspace, name)?;
        let (hook, caller) = self.read_placed_hook(caller, text, Some(name))?;
        self.change_hook(&caller, name, HookChange::Update(hook), if_match).await?;
        self.hook(&caller, name).await
    }

    pub async fn delete_hook(&self, caller: &Caller, name: &str, if_match: Option<i64>) -> Result<()> {
        self.change_hook(caller, name, HookChange::Delete, if_match).await
    }

    pub async fn switch_hook(
        &self,
        caller: &Caller,
        name: &str,
        enabled: bool,
        if_match: Option<i64>,
    ) -> Result<StoredHook> {
        self.change_hook(caller, name, HookChange::Switch(enabled), if_match).await?;
        self.hook(caller, name).await
    }

    /// Reads one hook from JSON or YAML, with every check that does not depend on other hooks.
    pub(crate) fn read_hook(&self, caller: &Caller, text: &str, default_name: Option<&str>) -> Result<Hook> {
        self.read_placed_hook(caller, text, default_name).map(|(hook, _)| hook)
    }

    /// Also gives the caller in the workspace that the hook names, which stands for `?workspace=`.
    fn read_placed_hook(&self, caller: &Caller, text: &str, default_name: Option<&str>) -> Result<(Hook, Caller)> {
        let limit = self.settings.limits.hook_file_bytes;
        if text.len() > limit {
            return Err(Error::new(
                Code::PayloadTooLarge,
                format!("a hook is at most {limit} bytes (hook_file_bytes)"),
            ));
        }
        let (hook, workspace) = hook::parse_one(text, default_name)?;
        let workspace = workspace.unwrap_or_else(|| caller.workspace.clone());
        if caller.named && workspace != caller.workspace {
            return Err(invalid("/workspace", format!("the call is for `{}`; leave one out", caller.workspace)));
        }
        caller.may_use(&workspace)?;
        self.snapshot().space(&workspace)?;
        let caller = Caller { workspace, ..caller.clone() };
        check_script(&hook, text, 0)?;
        hook::forbid_secrets(&hook)?;
        self.check_gateway(&caller.workspace, &hook)?;
        Ok((hook, caller))
    }

    pub(crate) async fn change_hook(
        &self,
        caller: &Caller,
        name: &str,
        change: HookChange,
        if_match: Option<i64>,
    ) -> Result<()> {
        caller.proposes()?;
        let edit = self.edit(caller.name()).await?;
        let planned = plan(&edit.before, caller, name, &change, if_match)?;
        if caller.role() == Role::Agent {
            return Err(self.propose(edit, caller, change, planned).await?);
        }
        self.apply_hook_change(edit, planned).await
    }

    /// Commits the edit. Disabling or deleting a hook cancels its waiting runs.
    pub(crate) async fn apply_hook_change(
        &self,
        mut edit: Edit,
        Planned { workspace, name, after }: Planned,
    ) -> Result<()> {
        let before = edit.before.clone();
        let before = before.get::<HookDoc>(&workspace, &name);
        match &after {
            Some(after) if before.is_some_and(|doc| doc.declared == after.declared && doc.switch == after.switch) => {}
            Some(after) => edit.put(&workspace, &name, after).await?,
            None => edit.delete::<HookDoc>(&workspace, &name).await?,
        }
        edit.commit().await?;
        let reason = match after {
            Some(after) if after.in_force().hook.enabled => return Ok(()),
            Some(_) => "its hook was disabled",
            None => "its hook was deleted",
        };
        self.store.cancel_waiting(&format!("{workspace}/{name}"), self.store.position().await?, reason).await
    }
}

/// Checks a change against what is stored.
pub fn plan(
    now: &Snapshot,
    caller: &Caller,
    name: &str,
    change: &HookChange,
    if_match: Option<i64>,
) -> Result<Planned> {
    let from_api = |hook: &Hook, workspace: &str| {
        let declared =
            Declared { hook: hook.clone(), workspace: workspace.to_owned(), source: Source::Api, file: None, index: 0 };
        HookDoc::new(declared, None)
    };
    if let HookChange::Create(hook) = change {
        let workspace = &now.space(&caller.workspace)?.name;
        if let Some(taken) = now.find::<HookDoc>(workspace, name) {
            if taken.declared.source != Source::Api {
                let detail = format!("`{name}` {}; pick another name", home(&taken.declared));
                return Err(Error::new(Code::HookSourceImmutable, detail));
            }
            return Err(Error::new(
                Code::AlreadyExists,
                format!("there is a hook `{name}`; update it or pick another name"),
            ));
        }
        return Ok(Planned {
            workspace: workspace.clone(),
            name: name.to_owned(),
            after: Some(from_api(hook, workspace)),
        });
    }
    let current = now.hook(&caller.workspace, name)?;
    let Declared { workspace, source, hook, .. } = &current.declared;
    let may_switch = *source == Source::File || caller.role() == Role::Admin;
    if *source != Source::Api && !(may_switch && matches!(change, HookChange::Switch(_))) {
        let home = home(&current.declared);
        let switch = if may_switch { "; here it can only be switched on or off" } else { "" };
        return Err(Error::new(Code::HookSourceImmutable, format!("`{name}` {home}{switch}")));
    }
    caller.may_use(workspace)?;
    if if_match.is_some_and(|revision| revision != current.meta.revision) {
        let detail = format!(
            "{} has changed `{name}`, now at revision {}; read it again",
            current.meta.author, current.meta.revision
        );
        return Err(Error::new(Code::PreconditionFailed, detail));
    }
    let after = match change {
        HookChange::Delete => None,
        HookChange::Create(new) | HookChange::Update(new) if new.name == name => Some(from_api(new, workspace)),
        HookChange::Create(_) | HookChange::Update(_) => {
            return Err(invalid(
                "/name",
                format!("this is `{name}`; to rename a hook, create the new one and delete it"),
            ));
        }
        &HookChange::Switch(enabled) if *source == Source::Api => {
            Some(from_api(&Hook { enabled, ..hook.clone() }, workspace))
        }
        &HookChange::Switch(enabled) => {
            Some(HookDoc::new(current.declared.clone(), Some(enabled).filter(|on| *on != hook.enabled)))
        }
    };
    Ok(Planned { workspace: workspace.clone(), name: name.to_owned(), after })
}

/// Where a hook that calls cannot change comes from.
fn home(declared: &Declared) -> String {
    declared.file.as_ref().map_or_else(|| "is built in".to_owned(), |file| format!("is edited in {file}"))
}

fn invalid(pointer: &str, message: String) -> Error {
    Error::fields(Code::HookValidationFailed, vec![FieldError::new(pointer, message)])
}
