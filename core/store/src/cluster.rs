//! Several nodes on one Postgres: they wake each other, and each holds a lease on its runs.

use std::time::Duration;

use hookwright_model::Result;
use sea_orm::sqlx::{self, Connection, PgConnection, postgres::PgListener};
use sha2::{Digest, Sha256};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use crate::{Db, Store, Tx, sql};

const CHANNEL: &str = "hookwright";
/// Catches what notifications miss, and the commits that send none.
const POLL: Duration = Duration::from_millis(200);
const HEARTBEAT: Duration = Duration::from_secs(4);
/// When others may take a silent node's runs.
const LEASE: Duration = Duration::from_secs(20);
/// When a node that cannot renew its lease stops them itself.
const LEASE_USED: Duration = Duration::from_secs(15);
/// A duty that has just been given up is free within this time.
const HANDOVER: Duration = Duration::from_millis(500);
/// Leases use the database's clock, so the nodes' own need not agree.
const CLOCK: &str = "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum News {
    Documents,
    /// Runs are ready that this node has no room for.
    Work,
    Stop,
}

impl News {
    const NAMES: [(Self, &str); 3] = [(Self::Documents, "documents"), (Self::Work, "work"), (Self::Stop, "stop")];
}

impl Tx {
    pub(crate) fn tell(&mut self, news: News) {
        if !self.news.contains(&news) {
            self.news.push(news);
        }
    }

    /// Notifications go out when the transaction commits.
    pub(crate) async fn announce(&self) -> Result<()> {
        // Work that is only passed on unchanged would bounce between full nodes for ever.
        let worth = |news: &News| self.news.contains(news) && (*news != News::Work || self.took_positions());
        for (_, name) in News::NAMES.iter().filter(|(news, _)| worth(news)) {
            let payload = format!("{name} {}", self.store.0.options.node);
            sql!("SELECT pg_notify(?, ?)", CHANNEL, payload).run(self.db()).await?;
        }
        Ok(())
    }
}

pub async fn listen(store: Store) {
    let notifications = async {
        loop {
            if let Err(error) = receive(&store).await {
                tracing::debug!(%error, "not listening to other nodes");
            }
            sleep(Duration::from_secs(1)).await;
        }
    };
    let polling = async {
        loop {
            sleep(POLL).await;
            let Ok(position) = store.position().await else { continue };
            store.0.head.send_if_modified(|head| std::mem::replace(head, position.max(*head)) < position);
            store.0.foreign_documents.send_replace(());
        }
    };
    store.0.closed.run_until_cancelled(async { tokio::join!(notifications, polling) }).await;
}

async fn receive(store: &Store) -> Result<(), sqlx::Error> {
    let mut listener = PgListener::connect_with(store.reader().get_postgres_connection_pool()).await?;
    listener.listen(CHANNEL).await?;
    loop {
        let notification = listener.recv().await?;
        let foreign = notification.payload().split_once(' ').filter(|(_, node)| *node != store.0.options.node);
        match foreign.and_then(|(name, _)| News::NAMES.iter().find(|known| known.1 == name)) {
            Some((News::Documents, _)) => store.0.foreign_documents.send_replace(()),
            Some((News::Work, _)) => store.wake_writer(),
            // The next heartbeat tries again.
            Some((News::Stop, _)) if store.attempts_held() > 0 => drop(store.recover().await),
            _ => {}
        }
    }
}

pub async fn keep_lease(store: Store) {
    let renewing = async {
        loop {
            let renewed = timeout(HEARTBEAT, store.renew_lease()).await;
            sleep(if matches!(renewed, Ok(Ok(()))) { HEARTBEAT } else { POLL }).await;
        }
    };
    let recovering = async {
        loop {
            sleep(HEARTBEAT).await;
            if let Err(error) = store.recover().await {
                tracing::warn!(%error, "cannot check for abandoned runs");
            }
            store.wake_writer();
        }
    };
    let lapsing = async {
        loop {
            sleep(POLL).await;
            if store.0.lease.borrow().is_some_and(|until| until <= Instant::now()) {
                store.interrupt_all();
            }
        }
    };
    store.0.closed.run_until_cancelled(async { tokio::join!(renewing, recovering, lapsing) }).await;
}

pub async fn living_nodes(db: &impl Db) -> Result<Vec<String>> {
    sql!(format!("DELETE FROM nodes WHERE lease_until < {CLOCK}")).run(db).await?;
    sql!("SELECT id FROM nodes").all(db).await
}

/// The right to do a job that only one node may do at a time. Dropping it gives it up.
pub struct Duty(Option<PgConnection>);

impl Duty {
    /// Returns if the right is lost.
    pub async fn lost(&mut self) {
        let Some(connection) = &mut self.0 else { return std::future::pending().await };
        while matches!(timeout(HEARTBEAT, connection.ping()).await, Ok(Ok(()))) {
            sleep(Duration::from_secs(1)).await;
        }
    }
}

impl Store {
    pub(crate) async fn renew_lease(&self) -> Result<()> {
        let asked = Instant::now();
        let upsert = format!(
            "INSERT INTO nodes (id, lease_until) VALUES (?, {CLOCK} + ?)
             ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until"
        );
        sql!(upsert, &self.0.options.node, LEASE.as_millis() as i64).run(self.reader()).await?;
        self.0.lease.send_replace(Some(asked + LEASE_USED));
        Ok(())
    }

    /// Until when this node may keep its runs going. There is no such time on SQLite.
    pub fn lease(&self) -> watch::Receiver<Option<Instant>> {
        self.0.lease.subscribe()
    }

    /// Waits until this node alone holds the named duty. Calls `on_standby` while another node has it.
    pub async fn duty(&self, name: &str, on_standby: impl Fn() + Sync) -> Duty {
        if !self.is_postgres() {
            return Duty(None);
        }
        let key = i64::from_le_bytes(Sha256::digest(name).first_chunk().copied().unwrap_or_default());
        let options = self.reader().get_postgres_connection_pool().connect_options();
        loop {
            let locked = async {
                let mut connection = PgConnection::connect_with(&options).await?;
                let lock = || sqlx::query_scalar::<_, bool>("SELECT pg_try_advisory_lock($1)").bind(key);
                let asked = Instant::now();
                while !lock().fetch_one(&mut connection).await? {
                    if asked.elapsed() < HANDOVER {
                        sleep(HANDOVER / 10).await;
                    } else {
                        on_standby();
                        sleep(Duration::from_secs(1)).await;
                    }
                }
                Ok::<_, sqlx::Error>(connection)
            };
            match locked.await {
                Ok(connection) => return Duty(Some(connection)),
                Err(_) => sleep(Duration::from_secs(1)).await,
            }
        }
    }
}
