//! The server's hold on its helper process, and the task that replaces a helper that dies.

use std::{
    env,
    ffi::OsString,
    io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::{io::AsyncReadExt, process, sync::watch, time};

use super::{
    HELPER_ARGUMENT,
    helper::MARK,
    wire::{self, Control},
};

/// The server's variables that children inherit, besides `LC_*`. The helper is started with these alone.
const INHERITED: &[&str] = &[
    "HOME",
    "LANG",
    "LANGUAGE",
    "LOGNAME",
    "PATH",
    "SHELL",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TMPDIR",
    "TZ",
    "USER",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
];

/// How long an earlier helper may take to end its children and let go of the lock.
pub const HANDOVER: Duration = Duration::from_secs(30);

/// The sockets to one helper process.
pub struct Link {
    control: Mutex<UnixStream>,
    idle: Mutex<Vec<UnixStream>>,
    lease: Mutex<Option<Instant>>,
}

/// Always the newest helper. It changes only once the children of the one before are gone.
pub type Links = watch::Receiver<Arc<Link>>;

impl Link {
    pub fn take_lane(&self) -> io::Result<UnixStream> {
        if let Some(lane) = self.idle.lock().pop() {
            return Ok(lane);
        }
        let (ours, theirs) = UnixStream::pair()?;
        wire::send(&self.control.lock(), &Control::Lane, &[theirs.as_fd()])?;
        Ok(ours)
    }

    pub fn return_lane(&self, lane: UnixStream) {
        self.idle.lock().push(lane);
    }

    pub fn renew_lease(&self, length: Duration) {
        *self.lease.lock() = Some(Instant::now() + length);
        // If this helper is dead, the next one is told.
        let _ = wire::send(&self.control.lock(), &Control::Lease(length), &[]);
    }
}

/// Starts a helper, and keeps one running until the last receiver is dropped.
pub async fn keep_helper(lock: &Path) -> io::Result<Links> {
    let (helper, link) = launch(lock).await?;
    let (sender, links) = watch::channel(Arc::new(link));
    let lock = lock.to_owned();
    tokio::spawn(async move {
        tokio::select! {
            () = sender.closed() => {}
            () = replace_when_dead(helper, &lock, &sender) => {}
        }
    });
    Ok(links)
}

async fn replace_when_dead(mut helper: process::Child, lock: &Path, sender: &watch::Sender<Arc<Link>>) {
    loop {
        let status = helper.wait().await;
        tracing::warn!(?status, "the process supervisor died; starting another");
        match launch(lock).await {
            Ok((next, link)) => {
                if let Some(end) = *sender.borrow().lease.lock() {
                    link.renew_lease(end.saturating_duration_since(Instant::now()));
                }
                helper = next;
                sender.send_replace(Arc::new(link));
            }
            Err(error) => {
                tracing::error!(%error, "cannot start the process supervisor");
                time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

/// The server's own, then this program's folder, so that a hook can call `hookwright`. It is set here, once, because a
/// `PATH` of its own would cost each child a `fork`.
fn search_path() -> Option<OsString> {
    let folder = env::current_exe().ok()?.parent()?.to_owned();
    env::join_paths(env::split_paths(&env::var_os("PATH")?).chain([folder])).ok()
}

async fn launch(lock: &Path) -> io::Result<(process::Child, Link)> {
    // On Linux this path still works after an upgrade has replaced the file.
    let program = if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { env::current_exe()? };
    let inherited = env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(|name| INHERITED.contains(&name) || name.starts_with("LC_")));
    let (ours, theirs) = UnixStream::pair()?;
    let mut helper = process::Command::new(program)
        .arg0("hookwright")
        .arg(HELPER_ARGUMENT)
        .arg(lock)
        .env_clear()
        .envs(inherited)
        .envs(search_path().map(|path| ("PATH", path)))
        .env(MARK, format!("{:016x}", fastrand::u64(..)))
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .spawn()?;

    ours.set_nonblocking(true)?;
    let mut control = tokio::net::UnixStream::from_std(ours)?;
    let Ok(ready) = time::timeout(HANDOVER, control.read_u8()).await else {
        helper.kill().await?;
        let lock = lock.display();
        return Err(io::Error::other(format!("another server holds {lock}; give each server its own data folder")));
    };
    ready.map_err(|_| io::Error::other("the process supervisor exited as it started"))?;
    let control = control.into_std()?;
    control.set_nonblocking(false)?;
    Ok((helper, Link { control: Mutex::new(control), idle: Mutex::default(), lease: Mutex::default() }))
}
