//! Starts a child as the leader of a new process group, without copying the helper's memory.

use std::{
    io,
    os::{fd::OwnedFd, unix::process::CommandExt},
    process::Command,
};

use rustix::process::Pid;

use crate::process::wire::Spawn;

pub fn start(spawn: &Spawn, stdio: [OwnedFd; 3]) -> io::Result<Pid> {
    #[cfg(target_os = "linux")]
    if spawn.program.contains('/') {
        return direct::start(spawn, &stdio);
    }
    let [stdin, stdout, stderr] = stdio;
    // Neither `pre_exec` nor `env_clear`: either would turn the cheap `posix_spawn` into a `fork`.
    let child = Command::new(&*spawn.program)
        .args(spawn.args.iter())
        .envs(spawn.env.iter().map(|(name, value)| (name, value)))
        .current_dir(&spawn.cwd)
        .process_group(0)
        .stdin(stdin)
        .stdout(stdout)
        .stderr(stderr)
        .spawn()?;
    Ok(Pid::from_child(&child))
}

/// glibc's `posix_spawn` resets every signal with two system calls each, which is a quarter of the helper's work.
/// The helper's handlers do nothing, so a child of its own making need not.
#[cfg(target_os = "linux")]
mod direct {
    use std::{
        collections::BTreeMap,
        ffi::{CString, c_char, c_int, c_void},
        mem::MaybeUninit,
        os::{fd::AsRawFd, unix::ffi::OsStrExt},
        ptr,
        sync::LazyLock,
    };

    use rustix::{
        io::retry_on_intr,
        process::{WaitOptions, waitpid},
    };

    use super::*;

    struct Plan {
        args: Vec<*const c_char>,
        env: Vec<*const c_char>,
        cwd: CString,
        stdio: [c_int; 3],
        /// Set by a child that could not start the program.
        error: Option<io::Error>,
    }

    pub fn start(spawn: &Spawn, stdio: &[OwnedFd; 3]) -> io::Result<Pid> {
        static INHERITED: LazyLock<Vec<(std::ffi::OsString, std::ffi::OsString)>> =
            LazyLock::new(|| std::env::vars_os().collect());
        let inherited = INHERITED.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes()));
        let own = spawn.env.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes()));
        let env = inherited.chain(own).collect::<BTreeMap<_, _>>().into_iter();
        let env = env.map(|(name, value)| CString::new([name, b"=", value].concat())).collect::<Result<Vec<_>, _>>()?;
        let args = [&*spawn.program].into_iter().chain(spawn.args.iter().map(String::as_str));
        let args = args.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = |texts: &[CString]| texts.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect();
        let mut plan = Plan {
            args: pointers(&args),
            env: pointers(&env),
            cwd: CString::new(spawn.cwd.as_os_str().as_bytes())?,
            stdio: stdio.each_ref().map(AsRawFd::as_raw_fd),
            error: None,
        };
        let mut stack = [MaybeUninit::<u128>::uninit(); 2048];
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: this thread is suspended until the child has called `execve` or ended, so the plan and the stack
        // outlive its use of them.
        let pid = unsafe { libc::clone(child, stack.as_mut_ptr_range().end.cast(), flags, (&raw mut plan).cast()) };
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
        let Some(error) = plan.error else { return Ok(pid) };
        // The reaper sleeps while no child is listed. If it is awake, it may get there first.
        let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
        Err(error)
    }

    /// It shares the helper's memory, so it neither allocates nor locks.
    extern "C" fn child(plan: *mut c_void) -> c_int {
        // SAFETY: `start` passes its plan, whose lists end in a null and point to live C strings.
        unsafe {
            let plan = &mut *plan.cast::<Plan>();
            // Rust programs ignore it, and that would be inherited.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            let ready = libc::setpgid(0, 0) == 0
                && (0..).zip(plan.stdio).all(|(standard, pipe)| libc::dup2(pipe, standard) >= 0)
                && libc::chdir(plan.cwd.as_ptr()) == 0;
            if ready {
                libc::execve(plan.args[0], plan.args.as_ptr(), plan.env.as_ptr());
            }
            plan.error = Some(io::Error::last_os_error());
            libc::_exit(127)
        }
    }
}
