//! Lets a hook that rewrites the file it watches settle.
//!
//! The kernel does not say who wrote a file, so a change during a run for that file may be the run's or a person's.
//! New content is therefore always reported, but as caused by the run, which puts it under the limit on chains of
//! causes. Only a rewrite that changes nothing is dropped.

use std::{
    collections::{HashMap, VecDeque},
    time::SystemTime,
};

use crate::sources::stamp::CLOCK_SLACK;

/// How many ended runs are remembered, for changes that are still going quiet.
const MOST_ENDED: usize = 4096;
/// A hook that has left its file alone before is suspected only after this many runs in a row during which it changed.
/// Until then, a person who keeps saving during a slow run starts no chain.
const BENEFIT_OF_THE_DOUBT: u32 = 32;

#[derive(Default)]
pub struct Echoes {
    running: HashMap<String, FileRun>,
    ended: VecDeque<FileRun>,
    /// For each hook that has left its file alone: how many of its runs since have not.
    streaks: HashMap<String, u32>,
}

#[derive(Clone)]
pub struct FileRun {
    pub id: String,
    pub hook: String,
    pub path: String,
    /// Of the event that it runs for.
    pub depth: u32,
    pub from: SystemTime,
    pub until: Option<SystemTime>,
}

pub enum Echo {
    /// No run for this file was going.
    None,
    /// One was, of a hook that is not known to write.
    Unlikely,
    /// With the run's id and its event's depth.
    Likely(String, u32),
}

impl Echoes {
    pub fn begin(&mut self, run: FileRun) {
        self.running.insert(run.id.clone(), run);
    }

    /// `changed` is when the run's file last changed, if it exists.
    pub fn end(&mut self, id: &str, changed: Option<SystemTime>) {
        let Some(run) = self.running.remove(id) else { return };
        match (changed, self.streaks.get_mut(&run.hook)) {
            (Some(time), _) if !run.covers(time) => _ = self.streaks.insert(run.hook.clone(), 0),
            (_, Some(streak)) => *streak = streak.saturating_add(1),
            (_, None) => {}
        }
        if self.ended.len() == MOST_ENDED {
            self.ended.pop_front();
        }
        self.ended.push_back(FileRun { until: Some(SystemTime::now() + CLOCK_SLACK), ..run });
    }

    pub fn of(&self, path: &str, time: SystemTime) -> Echo {
        let ended = self.ended.iter().rev().take_while(|run| run.until >= Some(time));
        let mut during =
            self.running.values().chain(ended).filter(|run| run.path == path && run.covers(time)).peekable();
        if during.peek().is_none() {
            return Echo::None;
        }
        let suspects =
            during.filter(|run| self.streaks.get(&run.hook).is_none_or(|streak| *streak >= BENEFIT_OF_THE_DOUBT));
        suspects.max_by_key(|run| run.depth).map_or(Echo::Unlikely, |run| Echo::Likely(run.id.clone(), run.depth))
    }
}

impl FileRun {
    fn covers(&self, time: SystemTime) -> bool {
        self.from <= time + CLOCK_SLACK && self.until.is_none_or(|until| time <= until)
    }
}
