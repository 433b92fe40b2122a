//! The processes of a helper's session, which holds all that its children start, unless they call `setsid`.
//!
//! Programs such as `timeout` and `sudo` put themselves in a new process group, where a signal to the child's group
//! misses them. Finding them needs Linux's `/proc`; elsewhere a session looks empty.

use std::{collections::HashMap, fs, process};

use rustix::process::{Pid, Signal};

use super::group;

pub struct Member {
    pub pid: u32,
    parent: u32,
    group: Pid,
}

/// Those that are alive, other than the helper that leads the session.
pub fn members(session: u32) -> Vec<Member> {
    let member = |entry: fs::DirEntry| {
        let pid: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').take(4).collect();
        let [state, parent, group, its_session] = fields[..] else { return None };
        let is_member = its_session.parse() == Ok(session) && group != its_session && state != "Z";
        let (parent, group) = (parent.parse().ok()?, Pid::from_raw(group.parse().ok().filter(|group| *group > 1)?)?);
        is_member.then_some(Member { pid, parent, group })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(member).collect()
}

/// These groups of this helper's session, and every group that has branched off from them.
pub fn with_offshoots(mut groups: Vec<Pid>) -> Vec<Pid> {
    let members = members(process::id());
    let group_of: HashMap<_, _> = members.iter().map(|member| (member.pid, member.group)).collect();
    while let Some(offshoot) = members.iter().find(|member| {
        !groups.contains(&member.group) && group_of.get(&member.parent).is_some_and(|group| groups.contains(group))
    }) {
        groups.push(offshoot.group);
    }
    groups
}

/// Kills every member, and waits for them.
pub fn kill(session: u32) {
    group::within(group::DYING, || {
        let alive = members(session);
        alive.iter().for_each(|member| group::signal(member.group, Signal::KILL));
        alive.is_empty()
    });
}
