//! The server's handle on one running child.

use std::{
    io,
    net::Shutdown,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::net::UnixStream,
    },
    sync::Arc,
};

use tokio::{
    io::{Interest, unix::AsyncFd},
    net::unix::pipe,
    time,
};

use super::{
    Class, Command, Exit,
    link::{HANDOVER, Link, Links},
    wire::{self, Spawn},
};

/// Dropping it ends the child's process group, without waiting.
pub struct Child {
    state: State,
    link: Arc<Link>,
    links: Links,
}

enum State {
    Running(AsyncFd<UnixStream>),
    Ended(Exit),
}

pub struct Pipes {
    pub stdin: pipe::Sender,
    pub stdout: pipe::Receiver,
    pub stderr: pipe::Receiver,
}

/// The server's ends of a child's pipes, which do not block, and the child's own.
pub(super) fn pipes() -> io::Result<([OwnedFd; 3], [OwnedFd; 3])> {
    let (input, output, errors) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let ours: [OwnedFd; 3] = [input.1.into(), output.0.into(), errors.0.into()];
    for end in &ours {
        rustix::io::ioctl_fionbio(end, true)?;
    }
    Ok((ours, [input.0.into(), output.1.into(), errors.1.into()]))
}

impl Child {
    pub(super) async fn start(mut links: Links, command: &Command, stdio: [OwnedFd; 3]) -> io::Result<Self> {
        loop {
            let link = links.borrow_and_update().clone();
            match request(&link, command, &stdio.each_ref().map(AsFd::as_fd)) {
                Ok(lane) => {
                    // SAFETY: the socket owns its descriptor, and nothing replaces it.
                    let lane = unsafe { AsyncFd::register_with_interest(lane, Interest::READABLE) }?;
                    return Ok(Self { state: State::Running(lane), link, links });
                }
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe && replaced(&mut links).await => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Waits until the child has ended and its process group is gone. Safe to cancel and to repeat.
    pub async fn wait(&mut self) -> Exit {
        self.finish(true).await
    }

    /// Sends the process group `TERM`, then `KILL` after a short grace, and waits until it is gone.
    pub async fn stop(mut self) -> Exit {
        if let State::Running(lane) = &self.state {
            // This fails only if the helper is dead, which `finish` sees too.
            let _ = lane.get_ref().shutdown(Shutdown::Write);
        }
        self.finish(false).await
    }

    async fn finish(&mut self, reuse_lane: bool) -> Exit {
        let lane = match &self.state {
            State::Running(lane) => lane,
            State::Ended(exit) => return exit.clone(),
        };
        // The answer is written whole, so reading it does not block.
        let answer = lane.readable().await.and_then(|_| wire::receive::<Exit>(lane.get_ref()));
        let Ok((exit, _)) = answer else {
            replaced(&mut self.links).await;
            self.state = State::Ended(Exit::Lost);
            return Exit::Lost;
        };
        if let State::Running(lane) = std::mem::replace(&mut self.state, State::Ended(exit.clone()))
            && reuse_lane
        {
            self.link.return_lane(lane.into_inner());
        }
        exit
    }
}

fn request(link: &Link, command: &Command, stdio: &[BorrowedFd]) -> io::Result<UnixStream> {
    let spawn = Spawn {
        program: command.program.as_str().into(),
        args: command.args.as_slice().into(),
        cwd: command.cwd.as_path().into(),
        env: command.env.as_slice().into(),
        leased: command.class == Class::Async,
    };
    let lane = link.take_lane()?;
    wire::send(&lane, &spawn, stdio)?;
    Ok(lane)
}

/// Waits for the helper that follows a dead one.
async fn replaced(links: &mut Links) -> bool {
    matches!(time::timeout(HANDOVER, links.changed()).await, Ok(Ok(())))
}
