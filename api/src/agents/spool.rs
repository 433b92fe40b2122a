//! Events that wait for the server, one file each: the request's target on the first line, then the payload.
//!
//! A file's name is its idempotency key, and sorts by time. The file goes only after the server has the event, so a
//! crash in between sends it again, and the key makes that harmless.

use std::{
    fs::{self, DirBuilder, DirEntry, File},
    io::{self, Write},
    os::unix::{fs::DirBuilderExt, process::CommandExt},
    path::Path,
    process::{Command, Stdio},
};

use super::link::{Failure, Link};

const MAX_EVENTS: usize = 10_000;
const MAX_BYTES: u64 = 256 << 20;

pub(super) fn add(data: &Path, key: &str, target: &str, payload: &[u8]) -> io::Result<()> {
    let sizes: Vec<u64> = waiting(data).filter_map(|entry| Some(entry.metadata().ok()?.len())).collect();
    if sizes.len() >= MAX_EVENTS || sizes.iter().sum::<u64>() + payload.len() as u64 > MAX_BYTES {
        return Err(io::Error::other("the spool is at its limit of 10,000 events or 256 MiB"));
    }
    let spool = data.join("spool");
    DirBuilder::new().recursive(true).mode(0o700).create(&spool)?;
    let mut file = tempfile::NamedTempFile::new_in(data)?;
    writeln!(file, "{target}&spooledAt={}", chrono::Utc::now().format("%FT%T%.3fZ"))?;
    file.write_all(payload)?;
    file.as_file().sync_data()?;
    file.persist(spool.join(key))?;
    Ok(())
}

pub(super) fn waiting(data: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(data.join("spool")).into_iter().flatten().flatten()
}

/// Sends what waits, oldest first.
pub fn flush(data: &Path) -> Result<(), String> {
    let mut entries: Vec<_> = waiting(data).collect();
    if entries.is_empty() {
        return Ok(());
    }
    // One sender at a time keeps the order.
    let lock = File::open(data.join("spool")).map_err(|error| error.to_string())?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    entries.sort_by_cached_key(DirEntry::file_name);
    for entry in entries {
        let Ok(content) = fs::read(entry.path()) else { continue };
        let (target, payload) = content.split_at(content.iter().position(|&byte| byte == b'\n').unwrap_or_default());
        let (target, key) = (String::from_utf8_lossy(target), entry.file_name());
        if target.starts_with("/v1/adapters/") {
            match Link::find(data).and_then(|link| link.post(&target, key.to_str(), payload)) {
                Ok(_) => {}
                Err(Failure::Refused(why)) => tracing::warn!("dropped a spooled event: {why}"),
                Err(Failure::Unavailable(why)) => return Err(why),
            }
        }
        fs::remove_file(entry.path()).map_err(|error| format!("{}: {error}", entry.path().display()))?;
    }
    Ok(())
}

/// Leaves [`flush`] to a process that the agent does not wait for.
pub(super) fn flush_in_background(data: &Path) {
    if waiting(data).next().is_some()
        && let Ok(program) = std::env::current_exe()
    {
        let mut command = Command::new(program);
        command.args(["adapter", "--flush", "--data"]).arg(data).process_group(0);
        // If it cannot start, the next event tries again.
        let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    }
}
