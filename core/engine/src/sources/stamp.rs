//! Telling whether, and when, a file changed.

use std::{
    fs::Metadata,
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::fs::MetadataExt,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

/// Differs after a write or a replacement, but not after a change of permissions.
pub fn stamp(file: &Metadata) -> u64 {
    hash(&(file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

pub fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Unlike the time of modification, a rename moves this and no program can set it.
pub fn changed_at(file: &Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

/// The kernel stamps files from a clock that lags by up to one tick.
pub const CLOCK_SLACK: Duration = Duration::from_millis(10);
