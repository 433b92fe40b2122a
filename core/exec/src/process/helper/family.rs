//! The helper's children, each the leader of its own process group.

use std::{
    collections::HashMap,
    io,
    os::{fd::OwnedFd, unix::net::UnixStream},
    process,
    sync::Arc,
    time::Duration,
};

use hookwright_model::text::clip;
use parking_lot::{Condvar, Mutex, RwLock};
use rustix::{
    io::Errno,
    process::{Pid, Signal, WaitOptions, WaitStatus, wait},
};

use super::{group, in_thread, launch, session};
use crate::process::{
    Exit,
    wire::{self, Spawn},
};

/// What is left of a group gets this long to finish by itself, as `tee` in `> >(tee log)` needs to.
const LINGER: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Family {
    /// Held for reading from before a spawn until the child is listed, so a writer sees every child.
    gate: RwLock<Gate>,
    /// A group stays listed until it is gone.
    groups: Mutex<HashMap<Pid, Member>>,
    born: Condvar,
}

/// Which children may start.
#[derive(Clone, Copy, Default, PartialEq)]
enum Gate {
    #[default]
    Open,
    Lapsed,
    Closed,
}

struct Member {
    lane: Arc<UnixStream>,
    reaped: bool,
    /// A thread is already ending the group, so that it gets `TERM` only once.
    stopping: bool,
    /// Its own group and, once it is being ended, those that have branched off from it.
    groups: Vec<Pid>,
    lost: bool,
}

impl Family {
    pub fn spawn(&self, lane: &Arc<UnixStream>, spawn: &Spawn, stdio: Vec<OwnedFd>) {
        let gate = self.gate.read();
        if *gate == Gate::Closed || (*gate == Gate::Lapsed && spawn.leased) {
            return report(lane, &Exit::Lost);
        }
        let stdio = stdio.try_into().map_err(|_| Errno::MFILE.into());
        match stdio.and_then(|stdio| launch::start(spawn, stdio)) {
            Ok(pid) => {
                let member =
                    Member { lane: lane.clone(), reaped: false, stopping: false, groups: vec![pid], lost: false };
                self.groups.lock().insert(pid, member);
                self.born.notify_one();
            }
            Err(error) => report(lane, &Exit::NotStarted(explain(spawn, &error))),
        }
    }

    /// Ends the group of the lane's child, if it has one.
    pub fn stop(&self, lane: &Arc<UnixStream>) {
        let pid = self.groups.lock().iter().find(|(_, member)| Arc::ptr_eq(&member.lane, lane)).map(|(pid, _)| *pid);
        if let Some(pid) = pid
            && self.begin_stopping(pid)
        {
            self.end(pid);
        }
    }

    fn end(&self, pid: Pid) {
        for (signal, wait) in [(Signal::TERM, group::GRACE), (Signal::KILL, group::DYING)] {
            let Some(known) = self.groups.lock().get(&pid).map(|member| member.groups.clone()) else { return };
            // They are noted before the signal, because a group is traced through parents that are still alive.
            let groups = session::with_offshoots(known);
            self.groups.lock().entry(pid).and_modify(|member| member.groups.clone_from(&groups));
            groups.iter().for_each(|group| group::signal(*group, signal));
            if group::within(wait, || self.is_gone(pid)) {
                return;
            }
        }
    }

    fn is_gone(&self, pid: Pid) -> bool {
        self.groups.lock().get(&pid).is_none_or(|member| member.groups.iter().copied().all(group::is_gone))
    }

    fn begin_stopping(&self, pid: Pid) -> bool {
        self.groups.lock().get_mut(&pid).is_some_and(|member| !std::mem::replace(&mut member.stopping, true))
    }

    pub fn renew(&self) {
        *self.gate.write() = Gate::Open;
    }

    pub fn lapse(&self) {
        // Held throughout, so that a sync hook that starts meanwhile is not killed with the rest.
        let mut gate = self.gate.write();
        *gate = Gate::Lapsed;
        self.kill_listed();
    }

    /// Kills every group and waits for them. No child starts afterwards.
    pub fn kill_all(&self) {
        *self.gate.write() = Gate::Closed;
        let killed = self.kill_listed();
        group::within(group::DYING, || killed.iter().copied().all(group::is_gone));
    }

    fn kill_listed(&self) -> Vec<Pid> {
        let mut groups = self.groups.lock();
        for (pid, member) in groups.iter_mut() {
            member.lost = !member.reaped;
            group::signal(*pid, Signal::KILL);
        }
        // The lock is still held, so no end is reported while anything that a child started is alive.
        session::kill(process::id());
        groups.keys().copied().collect()
    }

    pub fn reap(&'static self) {
        loop {
            match wait(WaitOptions::empty()) {
                Ok(Some((pid, status))) => self.ended(pid, status),
                Err(Errno::CHILD) => {
                    self.born.wait_while(&mut self.groups.lock(), |all| all.values().all(|member| member.reaped));
                }
                _ => {}
            }
        }
    }

    fn ended(&'static self, pid: Pid, status: WaitStatus) {
        let note = || self.groups.lock().get_mut(&pid).map(|member| member.reaped = true).is_some();
        // A quick child can end before it is listed. One that is still unknown after that is an adopted orphan.
        if !note() {
            drop(self.gate.write());
            if !note() {
                return;
            }
        }
        let exit = status.terminating_signal().map_or(Exit::Code(status.exit_status().unwrap_or(-1)), Exit::Signal);
        if self.is_gone(pid) {
            return self.finish(pid, &exit);
        }
        let outcome = exit.clone();
        let clear_up = move || {
            if !group::within(LINGER, || self.is_gone(pid)) {
                if self.begin_stopping(pid) {
                    self.end(pid);
                } else {
                    group::within(group::GRACE + group::DYING, || self.is_gone(pid));
                }
            }
            self.finish(pid, &outcome);
        };
        if in_thread(clear_up).is_err() {
            group::signal(pid, Signal::KILL);
            self.finish(pid, &exit);
        }
    }

    fn finish(&self, pid: Pid, exit: &Exit) {
        let member = self.groups.lock().remove(&pid);
        if let Some(member) = member {
            report(&member.lane, if member.lost { &Exit::Lost } else { exit });
        }
    }
}

fn explain(spawn: &Spawn, error: &io::Error) -> String {
    let program = clip(&spawn.program, 500);
    if !spawn.cwd.is_dir() {
        return format!("there is no folder `{}` to run in", clip(&spawn.cwd.to_string_lossy(), 500));
    }
    match Errno::from_io_error(error) {
        Some(Errno::NOENT) if spawn.cwd.join(program).is_file() && program.contains('/') => {
            format!("the interpreter on the `#!` line of `{program}` was not found; check it, and its line endings")
        }
        Some(Errno::NOENT) => format!("`{program}` was not found"),
        Some(Errno::ACCESS) => format!("`{program}` is not executable; run `chmod +x` on it"),
        Some(Errno::NOEXEC) => format!("`{program}` is not a program; begin it with a line such as `#!/bin/sh`"),
        Some(Errno::TOOBIG) => "its arguments or variables are too long; read large data from standard input".into(),
        _ => format!("`{program}`: {error}"),
    }
}

fn report(lane: &UnixStream, exit: &Exit) {
    // The server may have stopped listening.
    let _ = wire::send(lane, exit, &[]);
}
