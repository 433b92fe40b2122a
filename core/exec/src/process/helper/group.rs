//! Signalling a process group, and waiting for it.

use std::{
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

pub const POLL: Duration = Duration::from_millis(2);
/// Between `TERM` and `KILL`.
pub const GRACE: Duration = Duration::from_secs(2);
/// A killed process that is still there after this long is stuck in the kernel, and will run no more of its code.
pub const DYING: Duration = Duration::from_secs(2);

pub fn is_gone(group: Pid) -> bool {
    test_kill_process_group(group).is_err()
}

pub fn signal(group: Pid, signal: Signal) {
    // It may have just ended.
    let _ = kill_process_group(group, signal);
}

/// Whether `done` came true in time.
pub fn within(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        if start.elapsed() > limit {
            return false;
        }
        thread::sleep(POLL);
    }
    true
}
