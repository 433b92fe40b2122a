//! The helper process. It has plain threads and no runtime.
//!
//! The main thread reads the control socket and watches the lease. Each lane has a thread that spawns its children, so
//! that one slow `exec` holds up no other. One more thread reaps every child and reports how it ended.

mod family;
mod group;
mod launch;
mod lock;
mod session;

use std::{
    env,
    io::{self, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    path::Path,
    process,
    sync::Arc,
    thread,
    time::Instant,
};

use family::Family;
pub(super) use lock::MARK;

use super::wire::{self, Control, Spawn};

/// Acts as the helper until the server goes away.
pub fn supervise() -> ! {
    if let Err(error) = serve() {
        eprintln!("hookwright: the process supervisor failed: {error}");
        process::exit(1);
    }
    process::exit(0)
}

fn serve() -> io::Result<()> {
    let lock = env::args_os().nth(2).ok_or_else(|| io::Error::other("only the server starts it"))?;
    let mut control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    detach()?;
    let lock = lock::take(Path::new(&lock))?;
    let family: &'static Family = Box::leak(Box::default());
    in_thread(|| family.reap())?;
    control.write_all(&[1])?;

    let outcome = obey(&control, family);
    family.kill_all();
    lock.set_len(0)?;
    outcome
}

/// Leaves the server's terminal and process group, so that what ends the server does not end the helper too.
fn detach() -> io::Result<()> {
    extern "C" fn carry_on(_: libc::c_int) {}

    rustix::process::setsid()?;
    // Orphans come here instead of to init, which in a container may never reap them.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    // The allocator turns huge pages off for this program, and children should not inherit that.
    #[cfg(target_os = "linux")]
    // SAFETY: this option takes no pointer.
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 0, 0, 0, 0)
    };
    // Whatever started the server may have left it open files, such as a lock, that are none of a hook's business.
    #[cfg(target_os = "linux")]
    // SAFETY: this only marks descriptors, and closes none.
    unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
    };
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler does nothing. Unlike `SIG_IGN`, children do not inherit it.
        unsafe { libc::signal(signal, carry_on as *const () as libc::sighandler_t) };
    }
    Ok(())
}

fn obey(control: &UnixStream, family: &'static Family) -> io::Result<()> {
    let mut lease_end: Option<Instant> = None;
    loop {
        let left = lease_end.map(|end| end.saturating_duration_since(Instant::now()));
        control.set_read_timeout(left.map(|left| left.max(group::POLL)))?;
        match wire::receive(control) {
            Ok((Control::Lane, mut fds)) => {
                let lane = fds.pop().ok_or_else(|| io::Error::other("out of file descriptors"))?;
                in_thread(move || serve_lane(&Arc::new(lane.into()), family))?;
            }
            Ok((Control::Lease(length), _)) => {
                lease_end = Some(Instant::now() + length);
                family.renew();
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                lease_end = None;
                family.lapse();
            }
            Err(_) => return Ok(()),
        }
    }
}

fn serve_lane(lane: &Arc<UnixStream>, family: &Family) {
    while let Ok((spawn, stdio)) = wire::receive::<Spawn>(lane) {
        family.spawn(lane, &spawn, stdio);
    }
    family.stop(lane);
}

fn in_thread(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().stack_size(256 * 1024).spawn(work).map(drop)
}
