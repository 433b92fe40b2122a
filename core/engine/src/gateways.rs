//! Gateways: named places to send messages to. All their settings are sealed.

use std::time::Duration;

use hookwright_exec::{http, mask::Masker};
use hookwright_model::{
    Code, Error, FieldError, GLOBAL, Hook, Result,
    api::{Gateway, GatewayIn, GatewayTest, GatewayTested, Page, Window, check_name},
    hook::Action,
    id,
    text::{clip, nearest},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Caller, Engine,
    documents::{Doc, Kind, Snapshot},
    vault::Sealed,
};

/// The gateway of a hook that names none.
pub const DEFAULT: &str = "default";
const TEST_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Serialize, Deserialize)]
struct GatewayDoc {
    settings: Sealed,
}

impl Kind for GatewayDoc {
    const KIND: &str = "gateway";
}

impl Engine {
    pub fn gateways(&self, caller: &Caller, window: Window) -> Result<Page<Gateway>> {
        caller.reads()?;
        let snapshot = self.snapshot();
        let Page { items, next } = Snapshot::page(visible(&snapshot, &caller.workspace), window);
        Ok(Page { items: items.iter().map(|doc| self.show_gateway(doc)).collect::<Result<_>>()?, next })
    }

    pub fn gateway(&self, caller: &Caller, name: &str) -> Result<Gateway> {
        caller.reads()?;
        self.show_gateway(&find(&self.snapshot(), &caller.workspace, name)?)
    }

    pub async fn create_gateway(&self, caller: &Caller, given: GatewayIn) -> Result<Gateway> {
        caller.admin()?;
        let name = given.name.clone().ok_or_else(|| Error::invalid("/name", "this is required"))?;
        check_name("/name", &name)?;
        let doc = self.seal_gateway(given, None)?;
        let mut edit = self.edit(caller.name()).await?;
        if edit.before.get::<GatewayDoc>(&caller.workspace, &name).is_some() {
            return Err(Error::new(Code::AlreadyExists, format!("there is a gateway `{name}`; update it instead")));
        }
        edit.put(&caller.workspace, &name, &doc).await?;
        edit.commit().await?;
        self.gateway(caller, &name)
    }

    pub async fn update_gateway(&self, caller: &Caller, name: &str, given: GatewayIn) -> Result<Gateway> {
        caller.admin()?;
        if given.name.as_ref().is_some_and(|given| given != name) {
            return Err(Error::invalid("/name", "this differs from the name in the URL; leave it out"));
        }
        let mut edit = self.edit(caller.name()).await?;
        let before = edit.before.clone();
        let old = find(&before, &caller.workspace, name)?;
        caller.may_use(&old.meta.workspace)?;
        edit.put(&old.meta.workspace, name, &self.seal_gateway(given, Some(self.open_gateway(&old)?))?).await?;
        edit.commit().await?;
        self.gateway(caller, name)
    }

    pub async fn delete_gateway(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.admin()?;
        let mut edit = self.edit(caller.name()).await?;
        let workspace = find(&edit.before, &caller.workspace, name)?.meta.workspace.clone();
        caller.may_use(&workspace)?;
        edit.delete::<GatewayDoc>(&workspace, name).await?;
        edit.commit().await.map(drop)
    }

    /// Sends one message now, with no retry.
    pub async fn test_gateway(&self, caller: &Caller, name: &str, test: GatewayTest) -> Result<GatewayTested> {
        caller.admin()?;
        let gateway = self.gateway_settings(&caller.workspace, name)?;
        let text = test.message.unwrap_or_else(|| format!("Hookwright can reach this gateway, {name}."));
        let sending = async {
            let answer = gateway.request(&id::new("test"), &text, Value::default)?.send(TEST_TIMEOUT).await?;
            answer.failure().map_or(Ok(GatewayTested { status: answer.status.as_u16() }), Err)
        };
        let outcome = sending.await;
        outcome
            .map_err(|failure| Error::new(Code::UpstreamFailed, Masker::new(gateway.secrets()).text(&failure.message)))
    }

    pub(crate) fn gateway_settings(&self, workspace: &str, name: &str) -> Result<http::Gateway> {
        self.open_gateway(find(&self.snapshot(), workspace, name)?.body)
    }

    /// Refuses a hook that sends to a gateway that does not exist.
    pub(crate) fn check_gateway(&self, workspace: &str, hook: &Hook) -> Result<()> {
        let Action::SendToGateway(action) = &hook.then else { return Ok(()) };
        find(&self.snapshot(), workspace, action.gateway.as_deref().unwrap_or(DEFAULT)).map(drop).map_err(|error| {
            Error::fields(Code::HookValidationFailed, vec![FieldError::new("/then/gateway", error.detail)])
        })
    }

    fn seal_gateway(&self, given: GatewayIn, old: Option<http::Gateway>) -> Result<GatewayDoc> {
        let settings = serde_json::to_string(&http::Gateway::new(given, old)?).map_err(Error::internal)?;
        Ok(GatewayDoc { settings: self.vault.seal(&settings)? })
    }

    fn open_gateway(&self, doc: &GatewayDoc) -> Result<http::Gateway> {
        serde_json::from_str(&self.vault.open(&doc.settings)?).map_err(Error::internal)
    }

    fn show_gateway(&self, doc: &Doc<GatewayDoc>) -> Result<Gateway> {
        let settings = self.open_gateway(doc)?;
        Ok(Gateway {
            name: doc.meta.name.clone(),
            kind: settings.kind,
            workspace: doc.meta.workspace.clone(),
            host: settings.host(),
            chat_id: settings.chat_id,
            updated_at: doc.meta.time,
        })
    }
}

/// The workspace's own, and the global ones that they do not hide.
fn visible<'a>(now: &'a Snapshot, workspace: &'a str) -> impl Iterator<Item = Doc<'a, GatewayDoc>> {
    let global = now.list(GLOBAL).filter(|doc| now.get::<GatewayDoc>(workspace, &doc.meta.name).is_none());
    now.list(workspace).chain(global)
}

fn find<'a>(now: &'a Snapshot, workspace: &str, name: &str) -> Result<Doc<'a, GatewayDoc>> {
    now.find(workspace, name).ok_or_else(|| {
        let fix = match nearest(name, visible(now, workspace).map(|doc| doc.meta.name.as_str())) {
            Some(near) => format!("the nearest is `{near}`"),
            None => "add it with `hookwright gateways create`".to_owned(),
        };
        Error::new(Code::NotFound, format!("there is no gateway `{}`; {fix}", clip(name, 100)))
    })
}
