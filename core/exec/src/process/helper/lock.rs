//! The lock file that passes from one helper to the next.
//!
//! A helper holds it until its children are gone. If the helper itself is killed, the file still names its session,
//! which all its children are in, and the next helper ends them. That part needs Linux's `/proc`.

use std::{
    env,
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::Path,
    process,
};

use super::session;

/// A variable with a value of its own for each helper. It tells our session from a later one with the same number.
pub const MARK: &str = "HOOKWRIGHT_SUPERVISOR";

pub fn take(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    if let Some((id, mark)) = io::read_to_string(&file).unwrap_or_default().split_once(' ')
        && let Ok(id) = id.parse()
    {
        end_session(id, mark);
    }
    file.set_len(0)?;
    file.write_all_at(format!("{} {}", process::id(), env::var(MARK).unwrap_or_default()).as_bytes(), 0)?;
    Ok(file)
}

fn end_session(id: u32, mark: &str) {
    let variable = format!("{MARK}={mark}");
    let is_marked = |member: &session::Member| {
        let variables = fs::read(format!("/proc/{}/environ", member.pid)).unwrap_or_default();
        variables.split(|byte| *byte == 0).any(|entry| entry == variable.as_bytes())
    };
    if session::members(id).iter().any(is_marked) {
        session::kill(id);
    }
}
