//! Runs a command to its end: a place, its input, its output, its deadline.

use std::{io, os::fd::OwnedFd, path::Path, pin::pin, sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::{
    io::AsyncWriteExt,
    net::unix::pipe,
    sync::{Semaphore, SemaphorePermit},
    time::{self, Instant},
};
use tokio_util::sync::CancellationToken;

use super::{
    Child, Class, Command, Exit, Output, Pipes, Stream, child,
    link::{self, Links},
};

#[derive(Clone)]
pub struct Supervisor {
    links: Links,
    places: Arc<Places>,
}

struct Places {
    all: Semaphore,
    for_async: Semaphore,
    async_count: usize,
}

impl Supervisor {
    /// Returns only once the children of any earlier helper that held `lock` are gone.
    pub async fn start(max_children: usize, lock: &Path) -> io::Result<Self> {
        let all = max_children.clamp(2, Semaphore::MAX_PERMITS);
        let async_count = all - all.div_ceil(4);
        let places = Places { all: Semaphore::new(all), for_async: Semaphore::new(async_count), async_count };
        Ok(Self { links: link::keep_helper(lock).await?, places: Arc::new(places) })
    }

    /// How many async children can run at once. The other places are kept for sync hooks.
    pub fn async_slots(&self) -> usize {
        self.places.async_count
    }

    /// Unless this is called again within `length`, every child is killed, and no async one starts until it is.
    pub fn renew_lease(&self, length: Duration) {
        self.links.borrow().renew_lease(length);
    }

    /// Waits for a place under the limit on children. It is held until dropped.
    pub async fn place(&self, class: Class) -> [Option<SemaphorePermit<'_>>; 2] {
        let Places { all, for_async, .. } = &*self.places;
        match class {
            Class::Sync => [None, all.acquire().await.ok()],
            Class::Async => [for_async.acquire().await.ok(), all.acquire().await.ok()],
            Class::Nested => [None, None],
        }
    }

    /// Starts a child that lives as long as its handle. It takes no place, and `stdin` and `timeout` are not used.
    /// A program that cannot start shows in [`Child::wait`].
    pub async fn spawn(&self, command: &Command) -> io::Result<(Child, Pipes)> {
        let ([stdin, stdout, stderr], theirs) = child::pipes()?;
        let pipes = Pipes {
            stdin: pipe::Sender::from_owned_fd_unchecked(stdin)?,
            stdout: pipe::Receiver::from_owned_fd_unchecked(stdout)?,
            stderr: pipe::Receiver::from_owned_fd_unchecked(stderr)?,
        };
        Ok((Child::start(self.links.clone(), command, theirs).await?, pipes))
    }

    /// Runs a command and passes its output to `sink`. Its process group is gone when this returns.
    pub async fn run(
        &self,
        command: Command,
        sink: &mut (impl FnMut(Stream, &[u8]) + Send),
        cancel: &CancellationToken,
    ) -> Exit {
        let asked = Instant::now();
        let sync = command.class == Class::Sync;
        let _place = tokio::select! {
            biased;
            () = cancel.cancelled() => return Exit::Cancelled,
            place = self.place(command.class) => place,
            () = time::sleep(command.timeout), if sync => {
                return Exit::NotStarted("the limit on child processes left no place for it in time".into());
            }
        };
        let timeout = if sync { command.timeout.saturating_sub(asked.elapsed()) } else { command.timeout };
        let exit = self.attend(command, timeout, sink, cancel).await;
        exit.unwrap_or_else(|error| Exit::NotStarted(error.to_string()))
    }

    async fn attend(
        &self,
        command: Command,
        timeout: Duration,
        sink: &mut (impl FnMut(Stream, &[u8]) + Send),
        cancel: &CancellationToken,
    ) -> io::Result<Exit> {
        let ([stdin, stdout, stderr], mut theirs) = child::pipes()?;
        if command.one_stream {
            theirs[2] = theirs[1].try_clone()?;
        }
        let mut feeding = pin!(feed(stdin, command.stdin.clone())?);
        let reader = pipe::Receiver::from_owned_fd_unchecked;
        let mut output = Output::new(reader(stdout)?, reader(stderr)?);
        let mut child = Child::start(self.links.clone(), &command, theirs).await?;
        let mut ending = pin!(async {
            let cut_short = tokio::select! {
                biased;
                exit = child.wait() => return exit,
                () = cancel.cancelled() => Exit::Cancelled,
                () = time::sleep(timeout) => Exit::TimedOut,
            };
            child.stop().await;
            cut_short
        });
        let mut fed = false;
        let exit = loop {
            tokio::select! {
                exit = &mut ending => break exit,
                () = &mut feeding, if !fed => fed = true,
                never = output.pass(sink) => match never {},
            }
        };
        output.drain(sink);
        Ok(exit)
    }
}

/// Writes what fits in the pipe now, which is usually all of it, and gives a future that writes the rest.
fn feed(stdin: OwnedFd, input: Bytes) -> io::Result<impl Future<Output = ()>> {
    let rest = input.slice(rustix::io::write(&stdin, &input)?..);
    let stdin = (!rest.is_empty()).then(|| pipe::Sender::from_owned_fd_unchecked(stdin)).transpose()?;
    Ok(async move {
        if let Some(mut stdin) = stdin {
            // A child need not read its input.
            let _ = stdin.write_all(&rest).await;
        }
    })
}
