//! Endpoints. Their names and paths are unique across workspaces, since a sender's URL names no workspace.

mod inbox;

use std::collections::HashMap;

use hookwright_model::{
    Code, Error, Result,
    api::{Endpoint, EndpointIn, EventFilter, Page, Refusal, Window, check_name},
    webhook::{self, Receiver},
};
use hookwright_store::{Refusals, View};
pub use inbox::{Inbox, Inboxes};
use serde::{Deserialize, Serialize};

use crate::{
    Caller, Engine,
    documents::{Doc, Edit, Kind, Snapshot},
    vault::{self, Sealed},
};

#[derive(Serialize, Deserialize)]
pub struct EndpointDoc {
    /// Without the name and the secret.
    settings: EndpointIn,
    secret: Sealed,
}

impl Kind for EndpointDoc {
    const KIND: &str = "endpoint";
}

fn find<'a>(snapshot: &'a Snapshot, caller: &Caller, name: &str) -> Result<Doc<'a, EndpointDoc>> {
    snapshot.get(&caller.workspace, name).ok_or_else(|| Error::not_found("endpoint", name))
}

/// The `source` of an endpoint's events.
fn source(name: &str) -> String {
    format!("webhook:{name}")
}

impl Engine {
    pub async fn endpoints(&self, caller: &Caller, window: Window) -> Result<Page<Endpoint>> {
        caller.reads()?;
        let (snapshot, refusals) = (self.snapshot(), self.store.refusals().await?);
        let page = Snapshot::page(snapshot.list(&caller.workspace), window);
        let mut items = Vec::new();
        for doc in page.items {
            items.push(self.show_endpoint(doc, &refusals).await?);
        }
        Ok(Page { items, next: page.next })
    }

    pub async fn endpoint(&self, caller: &Caller, name: &str) -> Result<Endpoint> {
        caller.reads()?;
        let snapshot = self.snapshot();
        self.show_endpoint(find(&snapshot, caller, name)?, &self.store.refusals().await?).await
    }

    pub async fn create_endpoint(&self, caller: &Caller, new: EndpointIn) -> Result<Endpoint> {
        caller.admin()?;
        let name = new.name.clone().ok_or_else(|| Error::invalid("/name", "this is required"))?;
        check_name("/name", &name)?;
        let mut edit = self.edit(caller.name()).await?;
        edit.before.space(&caller.workspace)?;
        if edit.before.inboxes.get(&name).is_some() {
            let detail = format!("there is an endpoint `{name}`, here or in another workspace; pick another name");
            return Err(Error::new(Code::AlreadyExists, detail));
        }
        edit.tx.forget_refusals(&name).await?;
        self.save_endpoint(edit, caller, &name, new, None).await
    }

    pub async fn update_endpoint(&self, caller: &Caller, name: &str, new: EndpointIn) -> Result<Endpoint> {
        caller.admin()?;
        if new.name.as_ref().is_some_and(|given| given != name) {
            return Err(Error::invalid("/name", "this differs from the name in the URL; leave it out"));
        }
        let edit = self.edit(caller.name()).await?;
        let secret = self.vault.open(&find(&edit.before, caller, name)?.secret)?;
        self.save_endpoint(edit, caller, name, new, Some(secret)).await
    }

    pub async fn delete_endpoint(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.admin()?;
        let mut edit = self.edit(caller.name()).await?;
        find(&edit.before, caller, name)?;
        edit.delete::<EndpointDoc>(&caller.workspace, name).await?;
        edit.tx.forget_refusals(name).await?;
        edit.commit().await.map(drop)
    }

    async fn save_endpoint(
        &self,
        mut edit: Edit,
        caller: &Caller,
        name: &str,
        mut new: EndpointIn,
        old_secret: Option<String>,
    ) -> Result<Endpoint> {
        if new.rotate_secret && new.secret.is_some() {
            return Err(Error::invalid("/rotateSecret", "give this or `secret`, not both"));
        }
        let known = new.secret.take().or(old_secret.filter(|_| !new.rotate_secret));
        let secret = known.clone().unwrap_or_else(|| webhook::write_secret(new.provider, vault::random()));
        Receiver::new(&new, &secret)?;
        if let Some(path) = &new.path
            && edit.before.inboxes.get(path).is_some_and(|other| other.name != name)
        {
            return Err(Error::new(
                Code::AlreadyExists,
                format!("another endpoint has the path `{path}`; pick another"),
            ));
        }
        let settings = EndpointIn { name: None, rotate_secret: false, ..new };
        edit.put(&caller.workspace, name, &EndpointDoc { settings, secret: self.vault.seal(&secret)? }).await?;
        edit.commit().await?;
        Ok(Endpoint { secret: known.is_none().then_some(secret), ..self.endpoint(caller, name).await? })
    }

    async fn show_endpoint(&self, doc: Doc<'_, EndpointDoc>, refusals: &HashMap<String, Refusals>) -> Result<Endpoint> {
        let (name, workspace) = (doc.meta.name.clone(), doc.meta.workspace.clone());
        let filter = EventFilter { source: Some(source(&name)), ..EventFilter::default() };
        let view = View { workspaces: Some(vec![workspace.clone()]), own: None };
        let last = self.store.events(&filter, &view, Window::newest(1)).await?.items.pop();
        let EndpointIn { provider, path, proof, methods, allow_from, .. } = doc.settings.clone();
        let refusals = refusals.get(&name);
        Ok(Endpoint {
            url: format!("{}/webhooks/{name}", self.settings.public_url),
            name,
            workspace,
            provider,
            path,
            proof,
            methods,
            allow_from,
            secret: None,
            refused: refusals.map_or(0, |refusals| refusals.count),
            last_refusal: refusals.map(|last| Refusal { reason: last.reason.clone(), time: last.time }),
            last_delivery_at: last.filter(|last| last.position > doc.meta.created).map(|last| last.event.time),
            updated_at: doc.meta.time,
        })
    }
}
