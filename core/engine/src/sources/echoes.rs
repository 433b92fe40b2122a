//! Lets hooks settle that set themselves, or each other, off: by rewriting a watched file, or by committing.
//!
//! Neither the kernel nor git says who made a change, so one during a run may be the run's or a person's. It is
//! therefore always reported, but if it looks like the run's it is reported as caused by it, which puts it under the
//! limit on chains of causes. Only a rewrite that changes nothing is dropped.

use std::{
    collections::{HashMap, VecDeque},
    time::{Duration, SystemTime},
};

use hookwright_model::Event;

use super::stamp::{CLOCK_SLACK, hash};

/// How many ended runs are remembered, for changes that are still going quiet.
const MOST_ENDED: usize = 4096;
const MOST_STREAKS: usize = 1 << 16;
/// By this long after its end, what a run changed has been reported.
const REPORTED: Duration = Duration::from_millis(250);
/// A hook that has had a run without changes is suspected only when something changes in this many runs in a row.
/// Until then, a person who keeps saving during slow runs starts no chain.
const BENEFIT_OF_THE_DOUBT: u32 = 32;

#[derive(Default)]
pub struct Echoes {
    running: HashMap<String, Run>,
    ended: VecDeque<Run>,
    /// By subject, for those whose last change came during a run.
    streaks: HashMap<u64, Streak>,
}

#[derive(Clone)]
pub struct Run {
    pub id: String,
    /// Stands for the hook and its revision.
    pub hook: u64,
    /// The [`subject`] and the depth of the event that it runs for.
    pub subject: String,
    pub depth: u32,
    /// It is meant to go on until the next change, as a development server does.
    pub restarts: bool,
    pub from: SystemTime,
    pub until: Option<SystemTime>,
    pub saw_changes: bool,
}

struct Streak {
    last_run: u64,
    /// How many runs before that one it also changed in.
    earlier_runs: u32,
}

pub enum Echo {
    /// Nothing ties the change to a run.
    None,
    /// It could be a run's, but of a hook that is not known to write.
    Unlikely,
    /// With the run's id and its event's depth.
    Likely(String, u32),
}

/// What changed: a file, or a branch by a commit or a push.
pub fn subject(event: &Event) -> String {
    let of_branch = || format!("{}/{}", event.kind, event.text("branch").unwrap_or_default());
    event.text("path").map_or_else(of_branch, str::to_owned)
}

impl Echoes {
    pub fn begin(&mut self, run: Run) {
        self.running.insert(run.id.clone(), run);
    }

    pub fn end(&mut self, id: &str, now: SystemTime) {
        let Some(run) = self.running.remove(id) else { return };
        if self.ended.len() == MOST_ENDED {
            self.ended.pop_front();
        }
        self.ended.push_back(Run { until: Some(now), ..run });
    }

    /// Takes note of a change, and says whether a run made it.
    pub fn judge(&mut self, subject: &str, time: SystemTime, now: SystemTime) -> Echo {
        let ended = self.ended.iter_mut().rev().take_while(|run| run.until >= Some(time));
        let during = self.running.values_mut().chain(ended).filter(|run| run.from <= time + CLOCK_SLACK);
        let mut during: Vec<Run> = during.map(Run::see_change).collect();
        let Some(newest) = during.iter().max_by_key(|run| run.from).map(|run| hash(&run.id)) else {
            self.streaks.remove(&hash(&subject));
            return Echo::None;
        };
        let earlier_runs = self.lengthen_streak(subject, newest);
        during.retain(|run| earlier_runs > 0 || run.is_about(subject));
        if during.is_empty() {
            return Echo::None;
        }
        during.retain(|run| !run.restarts || run.until.is_some());
        during.retain(|run| earlier_runs >= BENEFIT_OF_THE_DOUBT || !self.has_had_a_quiet_run(run.hook, now));
        during.into_iter().max_by_key(|run| run.depth).map_or(Echo::Unlikely, |run| Echo::Likely(run.id, run.depth))
    }

    fn lengthen_streak(&mut self, subject: &str, run: u64) -> u32 {
        if self.streaks.len() == MOST_STREAKS {
            self.streaks.clear();
        }
        let streak = self.streaks.entry(hash(&subject)).or_insert(Streak { last_run: run, earlier_runs: 0 });
        if std::mem::replace(&mut streak.last_run, run) != run {
            streak.earlier_runs = streak.earlier_runs.saturating_add(1);
        }
        streak.earlier_runs
    }

    fn has_had_a_quiet_run(&self, hook: u64, now: SystemTime) -> bool {
        self.ended.iter().any(|run| run.hook == hook && !run.saw_changes && run.until < Some(now - REPORTED))
    }
}

impl Run {
    fn see_change(&mut self) -> Self {
        self.saw_changes = true;
        self.clone()
    }

    /// Whether it runs for this subject, or for one that this is named after, as `a.min.js` is after `a.js`.
    fn is_about(&self, subject: &str) -> bool {
        let [own, other] = [self.subject.as_str(), subject].map(|path| path.rsplit('/').next().unwrap_or(path));
        let stem = own.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(own);
        self.subject == subject || !stem.is_empty() && other.len() > own.len() && other.contains(stem)
    }
}

impl Echo {
    pub fn mark(&self, event: &mut Event) {
        if let Self::Likely(run, depth) = self {
            (event.cause, event.depth) = (Some(run.clone()), event.depth.max(depth + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use hookwright_model::event::MAX_DEPTH;

    use super::*;

    /// Makes up to 100 runs of one hook, each for what changed during the one before. Gives how many there were.
    fn chain(echoes: &mut Echoes, restarts: bool, changes: impl Fn(&str, u64) -> String) -> u64 {
        let (mut subject, mut depth) = ("a.js".to_owned(), 0);
        for number in 1..=100 {
            let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(number * 10 + seconds);
            let (id, changed) = (number.to_string(), changes(&subject, number));
            echoes.begin(Run { id: id.clone(), subject, depth, restarts, from: at(0), ..quiet_run() });
            if !restarts {
                echoes.end(&id, at(2));
            }
            depth = if let Echo::Likely(_, depth) = echoes.judge(&changed, at(1), at(3)) { depth + 1 } else { 0 };
            echoes.end(&id, at(4));
            if depth == MAX_DEPTH {
                return number;
            }
            subject = changed;
        }
        100
    }

    fn quiet_run() -> Run {
        let (id, subject, from) = ("quiet".into(), "a.js".into(), SystemTime::UNIX_EPOCH);
        Run { id, hook: 1, subject, depth: 0, restarts: false, from, until: None, saw_changes: false }
    }

    #[test]
    fn a_hook_that_feeds_itself_is_stopped() {
        let runs = |changes: fn(&str, u64) -> String| chain(&mut Echoes::default(), false, changes);
        assert_eq!(runs(|own, _| own.into()), 8);
        assert_eq!(runs(|own, _| own.replace(".js", ".min.js")), 8);
        assert_eq!(runs(|_, _| "out.js".into()), 9);
        assert_eq!(runs(|_, number| format!("{}.txt", number % 2)), 10);
    }

    #[test]
    fn a_person_who_keeps_working_is_not() {
        assert_eq!(chain(&mut Echoes::default(), false, |_, number| format!("upload-{number:03}.png")), 100);
        assert_eq!(chain(&mut Echoes::default(), true, |own, _| own.into()), 100);
        let mut echoes = Echoes::default();
        echoes.begin(quiet_run());
        echoes.end("quiet", SystemTime::UNIX_EPOCH);
        assert_eq!(chain(&mut echoes, false, |own, _| own.into()), 40);
    }
}
