//! Taking a delivery. Nothing here reads the database.

use std::{collections::HashMap, sync::Arc};

use hookwright_model::{
    Error, Event, Result,
    api::{Accepted, TestDelivery},
    event::Delivery,
    text::clip,
    webhook::{self, Mapped, Receiver, Request},
};
use serde_json::json;

use super::{EndpointDoc, find, source};
use crate::{
    Caller, Engine,
    documents::{Doc, Snapshot},
    vault::Vault,
};

/// An endpoint that is ready for requests.
pub struct Inbox {
    pub(super) name: String,
    workspace: String,
    source: String,
    /// Starts the keys of its deliveries. A later endpoint of the same name has another.
    key_prefix: String,
    receiver: Receiver,
}

impl Inbox {
    fn new(doc: &Doc<'_, EndpointDoc>, vault: &Vault) -> Result<Self> {
        Ok(Self {
            name: doc.meta.name.clone(),
            workspace: doc.meta.workspace.clone(),
            source: source(&doc.meta.name),
            key_prefix: format!("webhook:{}:", doc.meta.created),
            receiver: Receiver::new(&doc.settings, &vault.open(&doc.secret)?)?,
        })
    }

    /// The value of an `Allow` header.
    pub fn methods(&self) -> String {
        self.receiver.methods()
    }
}

/// By name and by path. Only a path starts with a slash.
#[derive(Default)]
pub struct Inboxes(HashMap<String, Arc<Inbox>>);

impl Inboxes {
    pub fn new(snapshot: &Snapshot, vault: &Vault) -> Self {
        let mut inboxes = HashMap::new();
        for doc in snapshot.spaces.keys().flat_map(|workspace| snapshot.list::<EndpointDoc>(workspace)) {
            match Inbox::new(&doc, vault).map(Arc::new) {
                Ok(inbox) => {
                    let addresses = doc.settings.path.iter().chain([&doc.meta.name]);
                    inboxes.extend(addresses.map(|address| (address.clone(), inbox.clone())));
                }
                Err(error) => tracing::error!(%error, "the endpoint `{}` cannot take deliveries", doc.meta.name),
            }
        }
        Self(inboxes)
    }

    pub fn get(&self, address: &str) -> Option<&Arc<Inbox>> {
        self.0.get(address)
    }
}

impl Engine {
    /// The endpoint with this name or this path.
    pub fn inbox(&self, address: &str) -> Result<Arc<Inbox>> {
        self.snapshot().inboxes.get(address).cloned().ok_or_else(|| Error::not_found("endpoint", clip(address, 100)))
    }

    /// Verifies a request, and answers once its events are stored.
    pub async fn receive(&self, inbox: &Inbox, request: &Request<'_>) -> Result<Accepted> {
        let received = inbox.receiver.receive(request, chrono::Utc::now().timestamp());
        if let Err(refusal) = &received {
            self.store.count_refusal(&inbox.name, &refusal.detail).await;
        }
        let received = received?;
        let key = received.id.map(|id| [&inbox.key_prefix, id].concat());
        self.raise_delivery(inbox, received.events, received.delivery, key, None).await
    }

    pub async fn test_endpoint(&self, caller: &Caller, name: &str, test: TestDelivery) -> Result<Accepted> {
        caller.admin()?;
        let provider = find(&self.snapshot(), caller, name)?.settings.provider;
        let TestDelivery { branch, sha, repository } = test;
        let event = branch.map_or(webhook::sample(provider), |branch| {
            // Git can resolve `HEAD`, where a made-up commit would only fail the hook.
            let sha = sha.unwrap_or_else(|| "HEAD".to_owned());
            let data =
                json!({"branch": branch, "sha": sha, "repository": repository, "paths": null, "actor": caller.name()});
            ("git.push", data)
        });
        let headers = [("content-type", "application/json"), ("x-hookwright-test", "true")];
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let delivery = Delivery::new(headers.into(), Default::default(), "{}".into());
        self.raise_delivery(&*self.inbox(name)?, vec![event], delivery, None, Some(caller.name())).await
    }

    async fn raise_delivery(
        &self,
        inbox: &Inbox,
        events: Vec<Mapped>,
        delivery: Delivery,
        key: Option<String>,
        sender: Option<&str>,
    ) -> Result<Accepted> {
        let delivery = Arc::new(delivery);
        let event = |(kind, data)| Event {
            delivery: Some(delivery.clone()),
            sender: sender.map(str::to_owned),
            ..Event::new(kind, &inbox.workspace, &inbox.source, data)
        };
        let events = events.into_iter().map(event).collect();
        // The store keeps its own compressed copy while the request waits.
        drop(delivery);
        Ok(Accepted { events: self.raise_all(events, key).await? })
    }
}
