//! What agents ask for and a person decides: a change to a hook, or leave to go on where a hook asked.

mod ask;
mod decide;
mod withdraw;

use hookwright_model::{
    Error, GLOBAL, Result, Time,
    api::{Approval, ApprovalAction, ApprovalFilter, ApprovalStatus, Page, Role, Window},
    text,
};
use serde::{Deserialize, Serialize};

use crate::{
    Caller, Engine,
    documents::{Doc, Kind, Snapshot},
    hooks::{HookChange, HookDoc, plan},
    trials::Draft,
};

/// Named by its id. Expiry and staleness are not stored: they follow from the clock and the hook.
#[derive(Clone, Serialize, Deserialize)]
pub struct ApprovalDoc {
    approval: Approval,
    /// Nothing once it is decided, or where no hook would change.
    proposal: Option<Proposal>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Proposal {
    name: String,
    change: HookChange,
    /// The version of the hook that the change is for. Nothing for a new hook.
    base: Option<i64>,
}

impl Kind for ApprovalDoc {
    const KIND: &str = "approval";
}

impl ApprovalDoc {
    fn status(&self, snapshot: &Snapshot, now: Time) -> ApprovalStatus {
        let is_stale =
            |proposal: &Proposal| version(snapshot, &self.approval.workspace, &proposal.name) != proposal.base;
        match self.approval.status {
            ApprovalStatus::Pending if self.approval.expires_at <= now => ApprovalStatus::Expired,
            ApprovalStatus::Pending if self.proposal.as_ref().is_some_and(is_stale) => ApprovalStatus::Stale,
            status => status,
        }
    }

    fn shown(&self, snapshot: &Snapshot) -> Approval {
        Approval { status: self.status(snapshot, hookwright_store::now()), ..self.approval.clone() }
    }

    fn is_for(&self, caller: &Caller) -> bool {
        caller.may_use(&self.approval.workspace).is_ok()
            && (caller.role() != Role::Agent || self.approval.requested_by == caller.name())
    }
}

fn version(snapshot: &Snapshot, workspace: &str, name: &str) -> Option<i64> {
    snapshot.find::<HookDoc>(workspace, name).map(|doc| doc.meta.version)
}

/// Looks in every workspace, since an id is all that a person is told.
fn find<'a>(snapshot: &'a Snapshot, caller: &Caller, id: &str) -> Result<Doc<'a, ApprovalDoc>> {
    let found = snapshot.spaces.keys().find_map(|workspace| snapshot.get::<ApprovalDoc>(workspace, id));
    found.filter(|doc| doc.is_for(caller)).ok_or_else(|| Error::not_found("approval", text::clip(id, 100)))
}

fn action(change: &HookChange) -> (ApprovalAction, &'static str) {
    match change {
        HookChange::Create(_) => (ApprovalAction::Create, "create"),
        HookChange::Update(_) => (ApprovalAction::Update, "update"),
        HookChange::Delete => (ApprovalAction::Delete, "delete"),
        HookChange::Switch(true) => (ApprovalAction::Enable, "enable"),
        HookChange::Switch(false) => (ApprovalAction::Disable, "disable"),
    }
}

impl Engine {
    /// The workspace's own, and the global ones.
    pub async fn approvals(&self, caller: &Caller, filter: ApprovalFilter, window: Window) -> Result<Page<Approval>> {
        caller.reads()?;
        let (snapshot, now) = (self.snapshot(), hookwright_store::now());
        let scopes = [caller.workspace()].into_iter().chain((caller.workspace() != GLOBAL).then_some(GLOBAL));
        let wanted = |doc: &Doc<ApprovalDoc>| {
            doc.is_for(caller) && filter.status.is_none_or(|status| status == doc.status(&snapshot, now))
        };
        let docs = scopes.flat_map(|scope| snapshot.list(scope)).filter(wanted);
        Ok(Snapshot::page(docs, window).map(|doc| doc.shown(&snapshot)))
    }

    /// With a backtest, while a change is pending.
    pub async fn approval(&self, caller: &Caller, id: &str) -> Result<Approval> {
        caller.reads()?;
        let snapshot = self.snapshot();
        let doc = find(&snapshot, caller, id)?;
        let mut approval = doc.shown(&snapshot);
        // An agent comes back often to learn the outcome, and has `backtest` for the rest.
        let is_reviewed = approval.status == ApprovalStatus::Pending && caller.role() != Role::Agent;
        if let Some(Proposal { name, change, .. }) = doc.proposal.as_ref().filter(|_| is_reviewed) {
            let planned = plan(&snapshot, &Caller::system(&approval.workspace), name, change, None)?;
            let draft = Draft::new(&planned.workspace, name, planned.after.map(|doc| doc.in_force()))?;
            approval.backtest = Some(self.try_on_history(caller, &draft, None).await?);
        }
        Ok(approval)
    }
}
