//! Links that open the dashboard once, by trading a short-lived code for a token.

use chrono::TimeDelta;
use hookwright_model::{
    Code, Error, GLOBAL, Result, Time,
    api::{Role, SignIn, SignInLink, Token},
};
use serde::{Deserialize, Serialize};

use super::{
    Caller, TokenDoc,
    tokens::{issue, revoke},
};
use crate::{Engine, documents::Kind, vault};

const LINK_LIFE: TimeDelta = TimeDelta::minutes(30);
const SESSION_LIFE: TimeDelta = TimeDelta::days(30);

/// Named by the hash of its code.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct LinkDoc {
    rights: TokenDoc,
    expires_at: Time,
}

impl Kind for LinkDoc {
    const KIND: &str = "sign-in";
}

impl Engine {
    pub async fn sign_in_link(&self, caller: &Caller) -> Result<SignInLink> {
        caller.is(&[Role::Admin, Role::Viewer], "an `admin` or `viewer`")?;
        let actor = &caller.actor;
        let mut edit = self.edit(caller.name()).await?;
        let (now, before) = (edit.tx.now(), edit.before.clone());
        for stale in before.list::<LinkDoc>(GLOBAL).filter(|link| link.expires_at < now) {
            edit.delete::<LinkDoc>(GLOBAL, &stale.meta.name).await?;
        }
        let asker = before.get::<TokenDoc>(GLOBAL, &actor.name);
        let rights = TokenDoc {
            hash: String::new(),
            role: actor.role,
            workspaces: actor.workspaces.clone(),
            owner: actor.owner.clone(),
            expires_at: [actor.expires_at, Some(now + SESSION_LIFE)].into_iter().flatten().min(),
            parent: asker.map(|asker| asker.parent.clone().unwrap_or_else(|| actor.name.clone())),
        };
        let (code, expires_at) = (vault::new_token("hwl"), now + LINK_LIFE);
        edit.put(GLOBAL, &vault::digest(&code), &LinkDoc { rights, expires_at }).await?;
        edit.commit().await?;
        Ok(SignInLink { url: format!("{}/#code={code}", self.settings.public_url), expires_at })
    }

    pub async fn sign_in(&self, request: SignIn) -> Result<Token> {
        let refused =
            || Error::new(Code::Unauthorized, "this link is used or too old; `hookwright open` makes another");
        let name = vault::digest(&request.code);
        // Anyone can call this, so a wrong code must not take the write lock.
        self.snapshot().get::<LinkDoc>(GLOBAL, &name).ok_or_else(refused)?;
        let mut edit = self.edit("hookwright").await?;
        let (now, before) = (edit.tx.now(), edit.before.clone());
        let stands = |parent: &String| before.get::<TokenDoc>(GLOBAL, parent).is_some();
        let link = before.get::<LinkDoc>(GLOBAL, &name);
        let link = link.filter(|link| link.expires_at > now && link.rights.parent.as_ref().is_none_or(stands));
        let rights = link.ok_or_else(refused)?.rights.clone();
        edit.delete::<LinkDoc>(GLOBAL, &name).await?;
        revoke(&mut edit, |doc| doc.meta.name.starts_with("dashboard-") && doc.expires_at.is_some_and(|end| end < now))
            .await?;
        let token = issue(&mut edit, &format!("dashboard-{}", &name[..8]), rights).await?;
        edit.commit().await.map(|_| token)
    }
}
