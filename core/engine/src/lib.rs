//! Dispatch, the sync chain, queue workers, actions and management.
//!
//! Every surface calls a method of [`Engine`] with a [`Caller`], and the method checks what that caller may do.

mod access;
mod actions;
mod agent_loop;
pub mod agents;
mod approvals;
pub mod backup;
pub mod blocks;
pub mod chain;
mod data_folder;
mod dispatch;
mod documents;
mod endpoints;
pub mod files;
mod gateways;
mod history;
mod hooks;
mod memory;
mod open;
mod queue;
mod retention;
mod runs;
mod sources;
mod space;
mod trials;
mod vault;

use std::{ops::Deref, path::PathBuf, pin::pin, sync::Arc, time::Duration};

pub use access::Caller;
pub use data_folder::write_private;
pub use endpoints::Inbox;
use hookwright_exec::process::Supervisor;
use hookwright_model::{Code, Error, Limits, Result};
pub use hookwright_store::Message;
use hookwright_store::Store;
pub use open::Started;
use tokio_util::sync::CancellationToken;
pub use trials::TestResult;

#[derive(Clone)]
pub struct Settings {
    pub data_dir: PathBuf,
    pub config_dir: PathBuf,
    /// A URL. Without one, SQLite in the data folder.
    pub database: Option<String>,
    pub workspaces: Vec<PathBuf>,
    pub trust_changes: bool,
    /// Where children on this machine reach the API.
    pub url: String,
    pub public_url: String,
    pub admin_token: Option<String>,
    pub secret_key: Option<String>,
    pub limits: Limits,
}

#[derive(Clone)]
pub struct Engine(Arc<Parts>);

pub struct Parts {
    settings: Settings,
    store: Store,
    documents: documents::Cache,
    vault: vault::Vault,
    supervisor: Supervisor,
    loans: access::Loans,
    memory: hookwright_memory::Memory,
    guard: hookwright_model::agents::Guard,
    blocks: blocks::Blocks,
    sources: sources::Sources,
    /// Runs background work, whichever thread asks for it.
    runtime: tokio::runtime::Handle,
    /// Cancelled when shutdown begins. Sources and streams end on it.
    stopping: CancellationToken,
    /// One scan of declaration files at a time, so that an older one cannot overwrite a newer.
    scanning: tokio::sync::Mutex<()>,
    _node: data_folder::Node,
}

impl Deref for Engine {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Engine {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Starts the queue, the watchers and the upkeep.
    pub fn start(&self) {
        self.runtime.spawn(queue::work(self.clone()));
        self.runtime.spawn(queue::pass_on_lease(self.clone()));
        self.background(documents::follow_other_nodes(self.clone()));
        self.background(files::watch_all(self.clone()));
        self.start_sources();
        self.background(retention::prune_forever(self.clone()));
    }

    /// Runs a task until shutdown begins.
    fn background(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(self.stopping.clone().run_until_cancelled_owned(task));
    }

    pub async fn ready(&self) -> Result<()> {
        if self.stopping.is_cancelled() {
            return Err(Error::new(Code::Unavailable, "the server is stopping"));
        }
        self.while_leased(pin!(async {
            self.watching().await;
            self.store.position().await.map(drop)
        }))
        .await
    }

    /// Gives up on the database when this node's lease lapses. A cut link may never fail, and senders would wait for ever.
    async fn while_leased<T>(&self, work: impl Future<Output = Result<T>> + Unpin) -> Result<T> {
        let lease = self.store.lease();
        let lapse = async {
            loop {
                let until = *lease.borrow();
                let Some(until) = until else { return std::future::pending::<()>().await };
                if until <= tokio::time::Instant::now() {
                    return;
                }
                tokio::time::sleep_until(until).await;
            }
        };
        tokio::select! {
            biased;
            () = lapse => Err(Error::new(Code::Unavailable, "the database is not available: it has stopped answering")),
            done = work => done,
        }
    }

    /// Gives attempts under way some time to finish, then stops them. Those run again at the next start.
    pub async fn shutdown(&self, grace: Duration) {
        const TIME_TO_STOP: Duration = Duration::from_secs(6);
        self.stopping.cancel();
        self.store.stop_claiming();
        if tokio::time::timeout(grace, queue::drained(self)).await.is_err() {
            self.store.interrupt_all();
            // What is not recorded by then is recovered like a crash.
            let _ = tokio::time::timeout(TIME_TO_STOP, queue::drained(self)).await;
        }
    }

    /// The last step, once no more requests can come.
    pub async fn close(&self) {
        self.stopping.cancel();
        self.store.close().await;
    }
}
