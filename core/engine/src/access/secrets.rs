//! Secrets: written, sealed, and never shown again.

use hookwright_model::{
    Error, Result,
    api::{Page, Secret, Window, check_name},
};
use serde::{Deserialize, Serialize};

use super::Caller;
use crate::{
    Engine,
    documents::{Doc, Kind, Snapshot},
    vault::Sealed,
};

/// Half of what Linux takes for one variable.
const LARGEST: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
pub struct SecretDoc {
    pub value: Sealed,
}

impl Kind for SecretDoc {
    const KIND: &str = "secret";
}

fn shown(doc: Doc<SecretDoc>) -> Secret {
    Secret { name: doc.meta.name.clone(), workspace: doc.meta.workspace.clone(), updated_at: doc.meta.time }
}

impl Engine {
    pub async fn secrets(&self, caller: &Caller, window: Window) -> Result<Page<Secret>> {
        caller.reads()?;
        let snapshot = self.snapshot();
        Ok(Snapshot::page(snapshot.list::<SecretDoc>(&caller.workspace), window).map(shown))
    }

    pub async fn secret(&self, caller: &Caller, name: &str) -> Result<Secret> {
        caller.reads()?;
        self.snapshot().get(&caller.workspace, name).map(shown).ok_or_else(|| Error::not_found("secret", name))
    }

    pub async fn set_secret(&self, caller: &Caller, name: &str, value: &str) -> Result<Secret> {
        caller.admin()?;
        check_name("/name", name)?;
        if value.is_empty() || value.len() > LARGEST || value.contains('\0') {
            return Err(Error::invalid("/value", format!("a secret is 1 to {LARGEST} bytes of text, with no NUL")));
        }
        let mut edit = self.edit(caller.name()).await?;
        edit.put(&caller.workspace, name, &SecretDoc { value: self.vault.seal(value)? }).await?;
        let secret = Secret { name: name.to_owned(), workspace: caller.workspace.clone(), updated_at: edit.tx.now() };
        edit.commit().await.map(|_| secret)
    }

    pub async fn delete_secret(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.admin()?;
        let mut edit = self.edit(caller.name()).await?;
        edit.before.get::<SecretDoc>(&caller.workspace, name).ok_or_else(|| Error::not_found("secret", name))?;
        edit.delete::<SecretDoc>(&caller.workspace, name).await?;
        edit.commit().await.map(drop)
    }
}
