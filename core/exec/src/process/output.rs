//! Reads a child's standard output and error together.

use std::convert::Infallible;

use rustix::buffer::spare_capacity;
use tokio::{io::AsyncReadExt, net::unix::pipe};

use super::Stream;

const CHUNK: usize = 32 * 1024;
/// The most that a pipe can hold. More than this after the end comes from a process that left the group.
const PIPE_CAPACITY: usize = 1024 * 1024;

pub struct Output([Source; 2]);

struct Source {
    stream: Stream,
    pipe: pipe::Receiver,
    buffer: Vec<u8>,
    open: bool,
}

impl Output {
    pub fn new(stdout: pipe::Receiver, stderr: pipe::Receiver) -> Self {
        let source = |stream, pipe| Source { stream, pipe, buffer: Vec::with_capacity(CHUNK), open: true };
        Self([source(Stream::Stdout, stdout), source(Stream::Stderr, stderr)])
    }

    /// Passes output to `sink` as it comes. It never returns, and can be cancelled without loss.
    pub async fn pass(&mut self, sink: &mut impl FnMut(Stream, &[u8])) -> Infallible {
        let [stdout, stderr] = &mut self.0;
        loop {
            tokio::select! {
                () = stdout.fill(), if stdout.open => stdout.empty(sink),
                () = stderr.fill(), if stderr.open => stderr.empty(sink),
                else => std::future::pending().await,
            }
        }
    }

    /// Takes what is in the pipes without waiting for them to close, since a daemon may hold them for ever.
    pub fn drain(&mut self, sink: &mut impl FnMut(Stream, &[u8])) {
        for source in self.0.iter_mut().filter(|source| source.open) {
            for _ in 0..PIPE_CAPACITY / CHUNK {
                let Ok(1..) = rustix::io::read(&source.pipe, spare_capacity(&mut source.buffer)) else { break };
                source.empty(sink);
            }
        }
    }
}

impl Source {
    async fn fill(&mut self) {
        self.open = matches!(self.pipe.read_buf(&mut self.buffer).await, Ok(1..));
    }

    fn empty(&mut self, sink: &mut impl FnMut(Stream, &[u8])) {
        if !self.buffer.is_empty() {
            sink(self.stream, &self.buffer);
            self.buffer.clear();
        }
    }
}
