//! Who is calling, and what they may do.

mod loans;
mod secrets;
mod sign_in;
mod tokens;
mod workspaces;

use std::sync::Arc;

use hookwright_model::{Code, Error, Event, GLOBAL, Result, Time, api::Role, event::Creator};
use hookwright_store::{Own, View};
pub use loans::{Loan, Loans};
pub use secrets::SecretDoc;
pub use tokens::{TokenDoc, actors};
pub use workspaces::{WorkspaceDoc, real_folder};

use crate::{Engine, vault};

/// The holder of a token.
#[derive(Debug)]
pub struct Actor {
    pub name: String,
    pub role: Role,
    pub owner: String,
    pub workspaces: Option<Vec<String>>,
    pub expires_at: Option<Time>,
    /// For a hook's own calls: what it is working on.
    pub errand: Option<Errand>,
}

#[derive(Debug)]
pub struct Errand {
    /// The run, or for a sync hook the event.
    pub cause: String,
    /// The depth of the events that it raises.
    pub depth: u32,
    pub session: Option<String>,
    /// Whose sessions it reads as well. Nothing means everyone's, for a block that an admin called.
    pub reads_as: Option<String>,
    /// One more session that it reads as an episodic memory: the `memoryId` that its hook names.
    pub memory: Option<String>,
}

/// An actor, and the workspace that this call means.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(crate) actor: Arc<Actor>,
    pub(crate) workspace: String,
    /// Whether the call named its workspace.
    pub(crate) named: bool,
}

impl Actor {
    pub fn admin(name: &str) -> Self {
        Self {
            name: name.into(),
            role: Role::Admin,
            owner: name.into(),
            workspaces: None,
            expires_at: None,
            errand: None,
        }
    }

    pub fn may_use(&self, workspace: &str) -> bool {
        self.workspaces.as_ref().is_none_or(|names| names.iter().any(|name| name == workspace))
    }
}

impl Caller {
    /// The server itself, at work in a workspace.
    pub(crate) fn system(workspace: &str) -> Self {
        Self { actor: Arc::new(Actor::admin("hookwright")), workspace: workspace.to_owned(), named: true }
    }

    /// A hook at work on an event: an agent, in that workspace only. `cause` is its run, or the event itself.
    pub(crate) fn for_hook(hook: &str, event: &Event, cause: &str) -> Self {
        let name = format!("hook:{hook}");
        let reads_as = match (event.source == hookwright_memory::CALL_SOURCE, event.creator) {
            (true, Creator::User) => None,
            (true, _) => Some(event.sender.clone().unwrap_or_else(|| name.clone())),
            (false, _) => Some(name.clone()),
        };
        let session = event.session.clone();
        let actor = Actor {
            name,
            role: Role::Agent,
            owner: "hookwright".to_owned(),
            workspaces: Some(vec![event.workspace.clone()]),
            expires_at: None,
            errand: Some(Errand { cause: cause.to_owned(), depth: event.depth + 1, session, reads_as, memory: None }),
        };
        Self { actor: Arc::new(actor), workspace: event.workspace.clone(), named: true }
    }

    pub fn name(&self) -> &str {
        &self.actor.name
    }

    pub fn role(&self) -> Role {
        self.actor.role
    }

    pub fn workspace(&self) -> &str {
        &self.workspace
    }

    pub fn admin(&self) -> Result<()> {
        self.is(&[Role::Admin], "an `admin`")
    }

    pub fn reads(&self) -> Result<()> {
        self.is(&[Role::Admin, Role::Agent, Role::Viewer], "an `admin`, `agent` or `viewer`")
    }

    pub fn sends(&self) -> Result<()> {
        self.is(&[Role::Admin, Role::Agent, Role::Sender], "an `admin`, `agent` or `sender`")
    }

    pub fn proposes(&self) -> Result<()> {
        self.is(&[Role::Admin, Role::Agent], "an `admin` or `agent`")
    }

    /// For what reaches past any one workspace: tokens, workspaces and global declarations.
    pub(crate) fn admin_of_all(&self) -> Result<()> {
        self.admin()?;
        self.may_use(GLOBAL)
    }

    pub(crate) fn may_use(&self, workspace: &str) -> Result<()> {
        match &self.actor.workspaces {
            Some(names) if !self.actor.may_use(workspace) => {
                let detail =
                    format!("the token `{}` is limited to these workspaces: {}", self.name(), names.join(", "));
                Err(Error::new(Code::Forbidden, detail))
            }
            _ => Ok(()),
        }
    }

    fn is(&self, roles: &[Role], needed: &str) -> Result<()> {
        if roles.contains(&self.role()) {
            return Ok(());
        }
        Err(Error::new(Code::Forbidden, format!("this needs {needed} token, and `{}` is not one", self.name())))
    }

    /// The history of this call's workspace.
    pub(crate) fn view(&self) -> Result<View> {
        Ok(View { workspaces: Some(vec![self.workspace.clone()]), ..self.view_by_id()? })
    }

    /// For finding something by its id: any workspace that the token may use, unless the call names one.
    pub(crate) fn view_by_id(&self) -> Result<View> {
        self.reads()?;
        let own = match &self.actor.errand {
            Some(errand) => errand.reads_as.clone().map(|sender| Own { sender, session: errand.session.clone() }),
            None => (self.role() == Role::Agent).then(|| Own { sender: self.name().to_owned(), session: None }),
        };
        let workspaces = if self.named { Some(vec![self.workspace.clone()]) } else { self.actor.workspaces.clone() };
        Ok(View { workspaces, own })
    }
}

impl Engine {
    pub fn authenticate(&self, token: &str, workspace: Option<String>) -> Result<Caller> {
        let snapshot = self.snapshot();
        let hash = vault::digest(token);
        let actor = snapshot.actors.get(&hash).cloned().or_else(|| self.loans.holder(&hash));
        let actor = actor.filter(|actor| actor.expires_at.is_none_or(|end| end > chrono::Utc::now()));
        let actor = actor.ok_or_else(|| Error::new(Code::Unauthorized, "this token is unknown, deleted or expired"))?;
        let named = workspace.is_some();
        let workspace = workspace.unwrap_or_else(|| {
            let default = snapshot.spaces.values().find(|space| space.is_default && actor.may_use(&space.name));
            let name = default.map(|space| &space.name).or_else(|| actor.workspaces.as_ref()?.first());
            name.map_or(GLOBAL, String::as_str).to_owned()
        });
        let caller = Caller { actor, workspace, named };
        caller.may_use(&caller.workspace)?;
        snapshot.space(&caller.workspace)?;
        Ok(caller)
    }

    /// Whether a caller that was let in earlier would still be. A long stream asks again.
    pub(crate) fn still_knows(&self, caller: &Caller) -> bool {
        let actor = &caller.actor;
        let same = |other: &Arc<Actor>| other.name == actor.name && other.role == actor.role;
        actor.expires_at.is_none_or(|end| end > chrono::Utc::now())
            && (self.snapshot().actors.values().any(same) || self.loans.is_lent_to(actor))
    }
}
