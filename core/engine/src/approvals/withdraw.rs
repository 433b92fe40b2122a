//! Questions whose asker no longer waits.

use hookwright_model::{Result, api::ApprovalStatus};

use super::ApprovalDoc;
use crate::{Engine, documents::Snapshot};

impl Engine {
    /// Lets them expire now, since deciding them would do nothing.
    pub(crate) async fn withdraw_approvals(&self, workspace: &str, asker: &str) -> Result<()> {
        let waiting = |snapshot: &Snapshot| -> Vec<ApprovalDoc> {
            let own = snapshot.list::<ApprovalDoc>(workspace).filter(|doc| doc.approval.requested_by == asker);
            let is_pending =
                |doc: &ApprovalDoc| doc.status(snapshot, hookwright_store::now()) == ApprovalStatus::Pending;
            own.map(|doc| doc.body.clone()).filter(is_pending).collect()
        };
        if waiting(&self.snapshot()).is_empty() {
            return Ok(());
        }
        let mut edit = self.edit(asker).await?;
        for mut doc in waiting(&edit.before) {
            doc.approval.expires_at = edit.tx.now();
            edit.put(workspace, &doc.approval.id, &doc).await?;
        }
        edit.commit().await.map(drop)
    }
}
