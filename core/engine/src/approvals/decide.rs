//! Approving and rejecting.

use hookwright_model::{
    Code, Error, Result,
    api::{Approval, ApprovalStatus, Ruling},
};

use super::{ApprovalDoc, Proposal, find};
use crate::{Caller, Engine, hooks::plan};

const LONGEST_NOTE: usize = 2000;

impl Engine {
    /// The decision and the change commit together, under the write lock of all nodes, so a change applies at most once.
    pub async fn decide_approval(
        &self,
        caller: &Caller,
        id: &str,
        approve: bool,
        Ruling { note }: Ruling,
    ) -> Result<Approval> {
        caller.admin()?;
        if note.as_ref().is_some_and(|note| note.chars().count() > LONGEST_NOTE) {
            return Err(Error::invalid("/note", format!("use at most {LONGEST_NOTE} characters")));
        }
        self.reload().await?;
        let asker = find(&self.snapshot(), caller, id)?.approval.requested_by.clone();
        let verb = if approve { "approved" } else { "rejected" };
        let mut edit = self.edit(&format!("{asker}, {verb} by {}", caller.name())).await?;
        let (snapshot, now) = (edit.before.clone(), edit.tx.now());
        let doc = find(&snapshot, caller, id)?;
        let obstacle = match doc.status(&snapshot, now) {
            ApprovalStatus::Pending => None,
            ApprovalStatus::Stale => {
                approve.then_some("the hook has changed since this was proposed; have it proposed again")
            }
            ApprovalStatus::Expired => Some("this approval has expired; have it asked for again"),
            ApprovalStatus::Approved => Some("this has already been approved"),
            ApprovalStatus::Rejected => Some("this has already been rejected"),
        };
        if let Some(detail) = obstacle {
            return Err(Error::new(Code::Conflict, detail));
        }

        let status = if approve { ApprovalStatus::Approved } else { ApprovalStatus::Rejected };
        let (decided_by, decided_at) = (Some(caller.name().to_owned()), Some(now));
        let approval = Approval { status, decided_by, decided_at, note, ..doc.approval.clone() };
        edit.put(&approval.workspace, id, &ApprovalDoc { approval: approval.clone(), proposal: None }).await?;
        match doc.proposal.as_ref().filter(|_| approve) {
            Some(Proposal { name, change, .. }) => {
                let planned = plan(&snapshot, &Caller::system(&approval.workspace), name, change, None)?;
                self.apply_hook_change(edit, planned).await?;
            }
            None => drop(edit.commit().await?),
        }
        Ok(approval)
    }
}
