//! Choosing which runs start on this node, and remembering those that did.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use hookwright_model::{Result, api::StoredEvent};
use tokio::{sync::mpsc, time::Instant};
use tokio_util::sync::CancellationToken;

use super::{RunChanges, RunRow, load};
use crate::{
    Sql, Store, Tx, View,
    cluster::News,
    events::{WholeRow, whole},
    row, sql,
};

/// How many lanes one transaction looks at.
const LANES_PER_LOOK: usize = 64;
const LANE: &str = "SELECT name, hook, slots, running, ready_at FROM lanes WHERE ready_at IS NOT NULL";

type Lane = (String, String, i64, i64, i64);

/// An attempt that this node must make and then report with [`Store::finish`].
#[derive(Debug)]
pub struct Claim {
    pub row: RunRow,
    pub stop: CancellationToken,
    event: Option<WholeRow>,
}

impl Claim {
    /// The run's event. A small one comes with the claim.
    pub async fn event(&mut self, store: &Store) -> Result<Option<StoredEvent>> {
        match self.event.take() {
            Some(row) => whole(row).map(Some),
            None => store.event(&self.row.run.event, &View::default()).await,
        }
    }
}

/// The attempts under way here, by position and attempt number.
#[derive(Default)]
pub(crate) struct Held {
    pub(super) attempts: HashMap<(i64, u32), (String, CancellationToken)>,
    claims: Option<mpsc::UnboundedSender<Claim>>,
    capacity: usize,
    /// Workspaces whose folders this node lacks.
    absent: Vec<String>,
    /// Whether the writer's next transaction should claim.
    pub look: bool,
}

impl Held {
    /// How many attempts are for this one's hook, itself included.
    pub fn of_same_hook(&self, attempt: (i64, u32)) -> usize {
        let hook = self.attempts.get(&attempt).map(|(hook, _)| hook);
        self.attempts.values().filter(|(other, _)| Some(other) == hook).count()
    }

    pub fn apply(&mut self, mut changes: RunChanges) {
        for attempt in changes.released {
            self.attempts.remove(&attempt);
        }
        for row in changes.claimed {
            let stop = CancellationToken::new();
            self.attempts.insert((row.position, row.run.attempt), (row.hook_key(), stop.clone()));
            // With nobody to take it, it is recovered like any run that a stopped server held.
            if let Some(claims) = &self.claims {
                let _ = claims.send(Claim { event: changes.events.remove(&row.run.event), row, stop });
            }
        }
        for (_, stop) in changes.stopped.iter().filter_map(|attempt| self.attempts.get(attempt)) {
            stop.cancel();
        }
    }
}

impl Store {
    /// Recovers what this node held when it last stopped, then hands out up to `capacity` attempts at a time.
    pub async fn start_claiming(&self, capacity: usize) -> Result<mpsc::UnboundedReceiver<Claim>> {
        if self.is_postgres() {
            self.renew_lease().await?;
            tokio::spawn(crate::cluster::keep_lease(self.clone()));
        }
        self.recover().await?;
        let (claims, receiver) = mpsc::unbounded_channel();
        {
            let mut held = self.0.held.lock();
            (held.claims, held.capacity) = (Some(claims), capacity);
        }
        self.wake_writer();
        Ok(receiver)
    }

    pub fn stop_claiming(&self) {
        self.0.held.lock().capacity = 0;
    }

    /// Tells every attempt under way here to stop. They run again later.
    pub fn interrupt_all(&self) {
        self.0.held.lock().attempts.values().for_each(|(_, stop)| stop.cancel());
    }

    /// How many attempts are under way here.
    pub fn attempts_held(&self) -> usize {
        self.0.held.lock().attempts.len()
    }

    /// Leaves the runs of these workspaces' hooks to other nodes.
    pub fn leave_workspaces(&self, absent: Vec<String>) {
        if std::mem::replace(&mut self.0.held.lock().absent, absent.clone()) != absent {
            self.wake_writer();
        }
    }
}

/// What this node can still take.
struct Room {
    free: usize,
    /// Kept for hooks that have nothing running, so that a flood on one hook does not hold up the rest.
    reserve: usize,
    running: HashMap<String, usize>,
    absent: Vec<String>,
}

impl Room {
    fn for_hook(&self, hook: &str) -> usize {
        let absent =
            hook.split_once('/').is_some_and(|(workspace, _)| self.absent.iter().any(|name| name == workspace));
        let first = usize::from(!self.running.contains_key(hook));
        if absent { 0 } else { self.free.saturating_sub(self.reserve).max(first).min(self.free) }
    }
}

impl Tx {
    /// Starts what can start. Gives the time until a lane is next worth a look.
    pub(crate) async fn claim(&mut self) -> Result<Option<Duration>> {
        self.write_runs().await?;
        let now = self.now.timestamp_millis();
        let mut room = self.room();
        if room.free == 0 {
            self.tell(News::Work);
            return Ok(None);
        }
        let (mut lanes, mut next) = self.ready_lanes().await?;
        lanes.sort_by_key(|lane| room.running.get(&lane.1).copied());
        let (mut kept, mut emptied) = (Vec::new(), Vec::new());
        for (name, hook, slots, running, _) in lanes {
            let (open, allowed) = ((slots - running).max(0) as usize, room.for_hook(&hook));
            if open > 0 && allowed == 0 {
                self.tell(News::Work);
                continue;
            }
            // Those awaiting a retry hold a slot without using it, so look past what this node can take.
            let looked_at = open.min(allowed + LANES_PER_LOOK);
            let first = sql!("lane = ? AND status = 'queued' ORDER BY place LIMIT ?", &name, looked_at as i64);
            let heads = if open == 0 { Vec::new() } else { load(first, self.db()).await? };
            let (mut started, mut ready_at) = (0, None::<i64>);
            for mut row in heads {
                if row.run.due_at <= self.now && started < allowed {
                    self.start(&mut row)?;
                    self.save(row);
                    started += 1;
                } else {
                    let due = row.run.due_at.timestamp_millis().max(now);
                    ready_at = Some(ready_at.map_or(due, |earlier| earlier.min(due)));
                }
            }
            self.runs.lanes.remove(&name);
            room.free -= started;
            if started > 0 {
                *room.running.entry(hook.clone()).or_default() += started;
            }
            match ready_at {
                Some(due) if due > now => next = Some(next.map_or(due, |next| next.min(due))),
                Some(_) => self.tell(News::Work),
                None => {}
            }
            match running + started as i64 {
                0 if ready_at.is_none() => emptied.push(name),
                running => kept.push(row![name, hook, slots, running, ready_at]),
            }
        }
        if kept.is_empty() && emptied.is_empty() {
            next = next.map(|next| next.max(now + 100));
        }
        let tail = "ON CONFLICT (name) DO UPDATE SET running = excluded.running, ready_at = excluded.ready_at";
        Sql::insert(self.db(), "INSERT INTO lanes (name, hook, slots, running, ready_at)", kept, tail).await?;
        if !emptied.is_empty() {
            sql!("DELETE FROM lanes WHERE name IN").list(emptied).run(self.db()).await?;
        }
        if !self.runs.claimed.is_empty() {
            let events = self.runs.claimed.iter().map(|row| row.run.event.clone()).collect();
            self.runs.events = self.small_events(events).await?;
        }
        Ok(next.map(|next| Duration::from_millis((next - now).max(0) as u64)))
    }

    fn room(&self) -> Room {
        let held = self.store.0.held.lock();
        let mut running = HashMap::<String, usize>::new();
        for (_, (hook, _)) in held.attempts.iter().filter(|(attempt, _)| !self.runs.released.contains(attempt)) {
            *running.entry(hook.clone()).or_default() += 1;
        }
        let lapsed = self.store.0.lease.borrow().is_some_and(|until| until <= Instant::now());
        let free = if lapsed { 0 } else { held.capacity.saturating_sub(running.values().sum()) };
        Room { free, reserve: held.capacity / 8, running, absent: held.absent.clone() }
    }

    /// Lanes to look at now, and when to come back for more.
    async fn ready_lanes(&self) -> Result<(Vec<Lane>, Option<i64>)> {
        let now = self.now.timestamp_millis();
        let oldest = |limit: usize| sql!(format!("ORDER BY ready_at LIMIT {limit}"));
        let mut lanes: Vec<Lane> = sql!(LANE).then(oldest(LANES_PER_LOOK + 1)).all(self.db()).await?;
        let next = lanes.iter().map(|lane| lane.4).find(|ready_at| *ready_at > now);
        lanes.retain(|lane| lane.4 <= now);
        if lanes.len() <= LANES_PER_LOOK {
            return Ok((lanes, next));
        }
        // One hook with many keys could fill the list, so each hook gets its share.
        let hooks = "WITH RECURSIVE ready (hook) AS (
                SELECT MIN(hook) FROM lanes WHERE ready_at IS NOT NULL
                UNION ALL SELECT (SELECT MIN(hook) FROM lanes WHERE ready_at IS NOT NULL AND hook > ready.hook)
                FROM ready WHERE hook IS NOT NULL
            ) SELECT hook FROM ready WHERE hook IS NOT NULL";
        let hooks: Vec<String> = sql!(hooks).all(self.db()).await?;
        let share = (LANES_PER_LOOK / hooks.len().max(1)).max(1);
        let mut fair = BTreeMap::new();
        for hook in hooks {
            let query = sql!(LANE).then(sql!("AND hook = ? AND ready_at <= ?", hook, now)).then(oldest(share));
            let lanes = query.all::<Lane>(self.db()).await?.into_iter().enumerate();
            fair.extend(lanes.map(|(turn, lane)| ((turn, lane.4, lane.0.clone()), lane)));
        }
        Ok((fair.into_values().collect(), Some(now)))
    }
}
