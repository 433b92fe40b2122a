//! Opening approvals.

use std::{cmp::Reverse, time::Duration};

use hookwright_model::{
    Code, Error, Event, Result,
    api::{Approval, ApprovalAction, ApprovalStatus},
    hook, id, text,
};

use super::{ApprovalDoc, Proposal, action, version};
use crate::{
    Caller, Engine,
    documents::Edit,
    files::diff,
    hooks::{HookChange, HookDoc, Planned},
};

/// For each token. Approvals are held in memory, and a person has to read them.
const MOST_PENDING: usize = 100;
/// For each workspace.
const MOST_FINISHED: usize = 1000;

impl Engine {
    /// Stores a checked change for a person to decide, and gives the refusal that tells the agent so.
    pub(crate) async fn propose(
        &self,
        edit: Edit,
        caller: &Caller,
        change: HookChange,
        planned: Planned,
    ) -> Result<Error> {
        let (Planned { workspace, name, after }, snapshot) = (planned, edit.before.clone());
        let (action, verb) = action(&change);
        let proposal = Some(Proposal { base: version(&snapshot, &workspace, &name), name: name.clone(), change });
        let same = snapshot.list::<ApprovalDoc>(&workspace).find(|doc| {
            doc.is_for(caller)
                && doc.proposal == proposal
                && doc.status(&snapshot, edit.tx.now()) == ApprovalStatus::Pending
        });
        let id = match same {
            Some(doc) => doc.approval.id.clone(),
            None => {
                let yaml =
                    |doc: Option<&HookDoc>| doc.map(|doc| hook::to_yaml(&doc.in_force().hook)).unwrap_or_default();
                let before = snapshot.get::<HookDoc>(&workspace, &name).map(|doc| doc.body);
                let summary = format!("{verb} the hook `{name}`");
                let approval = Approval {
                    action,
                    diff: Some(diff(&name, &yaml(before), &yaml(after.as_ref()))),
                    hook: Some(name),
                    ..pending(&workspace, caller.name(), summary, self.settings.limits.approval_age.0)
                };
                self.store_approval(edit, ApprovalDoc { approval, proposal }).await?
            }
        };
        let detail =
            format!("the change is valid, and waits for a person to review it: `hookwright approvals info {id}`");
        Ok(Error { approval_id: Some(id), ..Error::new(Code::HookApprovalRequired, detail) })
    }

    /// Asks a person whether an event on which a hook asked may go on, and waits until that is decided or has expired.
    pub async fn ask_person(&self, event: &Event, asker: &str, summary: &str, patience: Duration) -> Result<Approval> {
        let patience = patience.min(self.settings.limits.approval_age.0);
        let approval = pending(&event.workspace, asker, text::clip(summary, 2000).to_owned(), patience);
        let doc = ApprovalDoc { approval: Approval { event_id: Some(event.id.clone()), ..approval }, proposal: None };
        let mut changes = self.snapshots();
        let id = self.store_approval(self.edit(asker).await?, doc).await?;
        loop {
            let snapshot = self.snapshot();
            let doc =
                snapshot.get::<ApprovalDoc>(&event.workspace, &id).ok_or_else(|| Error::not_found("approval", &id))?;
            let approval = doc.shown(&snapshot);
            if approval.status != ApprovalStatus::Pending {
                return Ok(approval);
            }
            let left = (approval.expires_at - hookwright_store::now()).to_std().unwrap_or_default();
            // Either way, the status is read again.
            let _ = tokio::time::timeout(left, changes.changed()).await;
        }
    }

    /// Also forgets old approvals.
    async fn store_approval(&self, mut edit: Edit, doc: ApprovalDoc) -> Result<String> {
        let Approval { id, workspace, requested_by, created_at: now, .. } = &doc.approval;
        let snapshot = edit.before.clone();
        let others = snapshot.list::<ApprovalDoc>(workspace).map(|doc| doc.body);
        let (waiting, mut finished): (Vec<_>, Vec<_>) =
            others.partition(|doc| doc.status(&snapshot, *now) == ApprovalStatus::Pending);
        if waiting.iter().filter(|doc| doc.approval.requested_by == *requested_by).count() >= MOST_PENDING {
            let detail = format!(
                "`{requested_by}` is at the limit of {MOST_PENDING} pending approvals; have a person decide some"
            );
            return Err(Error::new(Code::Conflict, detail));
        }
        finished.sort_by_key(|doc| Reverse(doc.approval.created_at));
        let cutoff = *now - self.settings.limits.history_age.0;
        let kept = finished.partition_point(|doc| doc.approval.expires_at > cutoff).min(MOST_FINISHED);
        for old in &finished[kept..] {
            edit.delete::<ApprovalDoc>(workspace, &old.approval.id).await?;
        }
        edit.put(workspace, id, &doc).await?;
        edit.commit().await.map(|_| id.clone())
    }
}

fn pending(workspace: &str, asker: &str, summary: String, life: Duration) -> Approval {
    let now = hookwright_store::now();
    Approval {
        id: id::new("apr"),
        workspace: workspace.to_owned(),
        status: ApprovalStatus::Pending,
        action: ApprovalAction::Proceed,
        hook: None,
        event_id: None,
        summary,
        diff: None,
        backtest: None,
        requested_by: asker.to_owned(),
        created_at: now,
        expires_at: now + life,
        decided_by: None,
        decided_at: None,
        note: None,
    }
}
