//! Stored tokens. Only their hashes are kept.

use std::{collections::HashMap, sync::Arc};

use hookwright_model::{
    Code, Error, GLOBAL, Result, Time,
    api::{Me, Page, Role, Token, TokenIn, Window, check_name},
};
use serde::{Deserialize, Serialize};

use super::{Actor, Caller};
use crate::{
    Engine,
    data_folder::{read_private, write_private},
    documents::{Doc, Edit, Kind, Snapshot},
    vault,
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenDoc {
    pub(super) hash: String,
    pub(super) role: Role,
    pub(super) workspaces: Option<Vec<String>>,
    pub(super) owner: String,
    pub(super) expires_at: Option<Time>,
    /// The token whose sign-in link made this one. They end together.
    pub(super) parent: Option<String>,
}

impl Kind for TokenDoc {
    const KIND: &str = "token";
}

pub fn actors(snapshot: &Snapshot) -> HashMap<String, Arc<Actor>> {
    let actors = snapshot.list::<TokenDoc>(GLOBAL).map(|doc| {
        let TokenDoc { hash, role, workspaces, owner, expires_at, .. } = doc.body.clone();
        (hash, Arc::new(Actor { name: doc.meta.name.clone(), role, owner, workspaces, expires_at, errand: None }))
    });
    actors.collect()
}

fn shown(name: &str, doc: &TokenDoc, created_at: Time) -> Token {
    let TokenDoc { role, workspaces, owner, expires_at, .. } = doc.clone();
    Token { name: name.to_owned(), role, workspaces, owner, created_at, expires_at, token: None }
}

/// Stores a new token with these rights, whatever hash they hold.
pub(super) async fn issue(edit: &mut Edit, name: &str, rights: TokenDoc) -> Result<Token> {
    if edit.before.get::<TokenDoc>(GLOBAL, name).is_some() {
        return Err(Error::new(
            Code::AlreadyExists,
            format!("there is a token `{name}`; delete it or pick another name"),
        ));
    }
    let token = vault::new_token("hw");
    let doc = TokenDoc { hash: vault::digest(&token), ..rights };
    edit.put(GLOBAL, name, &doc).await?;
    Ok(Token { token: Some(token), ..shown(name, &doc, edit.tx.now()) })
}

/// Deletes the tokens that fit, and those made from their sign-in links.
pub(super) async fn revoke(edit: &mut Edit, fits: impl Fn(&Doc<TokenDoc>) -> bool) -> Result<()> {
    let before = edit.before.clone();
    for doc in before.list::<TokenDoc>(GLOBAL) {
        let parent = doc.parent.as_ref().and_then(|parent| before.get(GLOBAL, parent));
        if fits(&doc) || parent.as_ref().is_some_and(&fits) {
            edit.delete::<TokenDoc>(GLOBAL, &doc.meta.name).await?;
        }
    }
    Ok(())
}

impl Engine {
    pub async fn me(&self, caller: &Caller) -> Result<Me> {
        let actor = &caller.actor;
        Ok(Me {
            name: actor.name.clone(),
            role: actor.role,
            owner: actor.owner.clone(),
            workspaces: actor.workspaces.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            database: if self.store.is_postgres() { "postgres" } else { "sqlite" }.to_owned(),
            public_url: self.settings.public_url.clone(),
        })
    }

    pub async fn tokens(&self, caller: &Caller, window: Window) -> Result<Page<Token>> {
        caller.admin_of_all()?;
        let snapshot = self.snapshot();
        Ok(Snapshot::page(snapshot.list(GLOBAL), window).map(|doc| shown(&doc.meta.name, doc.body, doc.meta.time)))
    }

    pub async fn token(&self, caller: &Caller, name: &str) -> Result<Token> {
        caller.admin_of_all()?;
        let snapshot = self.snapshot();
        let doc = snapshot.get::<TokenDoc>(GLOBAL, name).ok_or_else(|| Error::not_found("token", name))?;
        Ok(shown(name, doc.body, doc.meta.time))
    }

    pub async fn create_token(&self, caller: &Caller, new: TokenIn) -> Result<Token> {
        caller.admin_of_all()?;
        check_name("/name", &new.name)?;
        let mut edit = self.edit(caller.name()).await?;
        if new.workspaces.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::invalid("/workspaces", "an empty list would allow nothing; leave it out to allow all"));
        }
        for (index, name) in new.workspaces.iter().flatten().enumerate() {
            edit.before.space(name).map_err(|error| Error::invalid(format!("/workspaces/{index}"), error.detail))?;
        }
        let rights = TokenDoc {
            hash: String::new(),
            role: new.role,
            workspaces: new.workspaces.filter(|names| !names.iter().any(|name| name == GLOBAL)),
            owner: new.owner.unwrap_or_else(|| caller.actor.owner.clone()),
            expires_at: new.expires_in.map(|span| edit.tx.now() + span.0),
            parent: None,
        };
        let token = issue(&mut edit, &new.name, rights).await?;
        edit.commit().await.map(|_| token)
    }

    pub async fn delete_token(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.admin_of_all()?;
        let mut edit = self.edit(caller.name()).await?;
        edit.before.get::<TokenDoc>(GLOBAL, name).ok_or_else(|| Error::not_found("token", name))?;
        revoke(&mut edit, |doc| doc.meta.name == name).await?;
        edit.commit().await.map(drop)
    }

    /// Makes sure that the token files in the data folder work, for the CLI and the adapters on this machine.
    pub(crate) async fn provide_local_tokens(&self) -> Result<()> {
        // The name `agent` is left free, since it is the first that people give a token of their own.
        for (name, role, file) in [("admin", Role::Admin, "admin.token"), ("local-agents", Role::Agent, "agent.token")]
        {
            let path = self.settings.data_dir.join(file);
            let mut edit = self.edit("hookwright").await?;
            let hash = read_private(&path)?.map(vault::digest);
            if let (Role::Admin, Some(token)) = (role, &self.settings.admin_token) {
                self.loans.add(token, Arc::new(Actor::admin(name)));
                revoke(&mut edit, |doc| Some(&doc.hash) == hash.as_ref()).await?;
                // It may not be there.
                let _ = std::fs::remove_file(path);
            } else if !hash.is_some_and(|hash| edit.before.actors.contains_key(&hash)) {
                let names = (1..).map(|number| if number == 1 { name.to_owned() } else { format!("{name}-{number}") });
                let free = names.into_iter().find(|name| edit.before.get::<TokenDoc>(GLOBAL, name).is_none());
                let owner = "admin".to_owned();
                let rights =
                    TokenDoc { hash: String::new(), role, workspaces: None, owner, expires_at: None, parent: None };
                let token = issue(&mut edit, &free.unwrap_or_default(), rights).await?;
                write_private(&path, &token.token.unwrap_or_default())?;
            }
            edit.commit().await?;
        }
        Ok(())
    }
}
