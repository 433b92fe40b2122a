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

use rustix::process::{Pid, Signal};

use super::group;

/// A variable with a value of its own for each helper. It tells our session from a later one with the same number.
pub const MARK: &str = "HOOKWRIGHT_SUPERVISOR";

pub fn take(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    if let Some((session, mark)) = io::read_to_string(&file).unwrap_or_default().split_once(' ') {
        end_session(session, mark);
    }
    file.set_len(0)?;
    file.write_all_at(format!("{} {}", process::id(), env::var(MARK).unwrap_or_default()).as_bytes(), 0)?;
    Ok(file)
}

fn end_session(session: &str, mark: &str) {
    let variable = format!("{MARK}={mark}");
    let is_marked = |member: &Member| {
        let variables = fs::read(format!("/proc/{}/environ", member.pid)).unwrap_or_default();
        variables.split(|byte| *byte == 0).any(|entry| entry == variable.as_bytes())
    };
    if members(session).iter().any(is_marked) {
        group::within(group::DYING, || {
            let alive = members(session);
            alive.iter().for_each(|member| group::signal(member.group, Signal::KILL));
            alive.is_empty()
        });
    }
}

struct Member {
    pid: u32,
    group: Pid,
}

fn members(session: &str) -> Vec<Member> {
    let member = |entry: fs::DirEntry| {
        let pid: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').take(4).collect();
        let [state, _parent, group, its_session] = fields[..] else { return None };
        let group = Pid::from_raw(group.parse().ok().filter(|group| *group > 1)?)?;
        (its_session == session && state != "Z").then_some(Member { pid, group })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(member).collect()
}
