//! An attempt's output on its way to the store: masked, capped, and sent as it comes.

use std::{collections::VecDeque, time::Duration};

use hookwright_exec::{
    mask::{MaskStream, Masker},
    process::Stream,
};
use hookwright_store::{Chunk, OutputUpdate, Store};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::sleep};

/// What `run.failed` shows of the end.
const TAIL: usize = 2048;
const FLUSH: Duration = Duration::from_millis(100);
/// Past the limit every flush replaces the stored end, so it happens less often.
const FLUSH_WHEN_FULL: Duration = Duration::from_secs(1);

pub struct Output {
    buffer: Mutex<Buffer>,
    written: Notify,
}

#[derive(Default)]
struct Buffer {
    run: i64,
    attempt: u32,
    /// How much is kept of the start, and of the end.
    half: i64,
    secrets: Vec<String>,
    /// One for each stream. Most attempts print nothing, so they are made at the first write.
    masks: Option<[MaskStream; 2]>,
    /// Not known to be stored yet.
    chunks: VecDeque<Chunk>,
    /// Chunks that start before this have been sent, so they must not grow.
    sealed: i64,
    end: i64,
    tail: Vec<u8>,
}

impl Output {
    pub fn new(run: i64, attempt: u32, limit: usize) -> Self {
        let buffer = Buffer { run, attempt, half: (limit / 2).max(1) as i64, ..Buffer::default() };
        Self { buffer: Mutex::new(buffer), written: Notify::new() }
    }

    /// Masks these values from now on.
    pub fn hide(&self, secrets: impl IntoIterator<Item = String>) {
        let mut buffer = self.buffer.lock();
        buffer.secrets.extend(secrets);
        buffer.end_masks();
    }

    pub fn write(&self, stream: Stream, bytes: &[u8]) {
        let buffer = &mut *self.buffer.lock();
        let masks = buffer.masks.get_or_insert_with(|| {
            let masker = Masker::new(buffer.secrets.clone());
            [masker.stream(), masker.stream()]
        });
        let mut masked = Vec::with_capacity(bytes.len());
        masks[usize::from(matches!(stream, Stream::Stderr))].push(bytes, &mut masked);
        buffer.push(&masked);
        self.written.notify_one();
    }

    pub fn line(&self, text: &str) {
        self.write(Stream::Stdout, format!("{text}\n").as_bytes());
    }

    pub fn mask(&self, text: &str) -> String {
        Masker::new(self.buffer.lock().secrets.clone()).text(text).into_owned()
    }

    /// Never returns.
    pub(super) async fn keep_storing(&self, store: &Store) {
        loop {
            self.written.notified().await;
            let full = self.buffer.lock().dropped().is_some();
            sleep(if full { FLUSH_WHEN_FULL } else { FLUSH }).await;
            let (update, end) = self.buffer.lock().seal();
            match store.write_output(update).await {
                Ok(()) => self.buffer.lock().chunks.retain(|chunk| chunk.start >= end),
                Err(_) => self.written.notify_one(),
            }
        }
    }

    /// What is not stored yet, and the end of it all as text.
    pub(super) fn close(&self) -> (OutputUpdate, String) {
        let mut buffer = self.buffer.lock();
        buffer.end_masks();
        (buffer.seal().0, String::from_utf8_lossy(&buffer.tail).into_owned())
    }
}

impl Buffer {
    fn end_masks(&mut self) {
        for mut mask in self.masks.take().into_iter().flatten() {
            let mut rest = Vec::new();
            mask.finish(&mut rest);
            self.push(&rest);
        }
    }

    fn push(&mut self, mut bytes: &[u8]) {
        self.tail.extend(&bytes[bytes.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
        let size = (self.half / 8).clamp(1, 64 << 10);
        while !bytes.is_empty() {
            let grows =
                |last: &Chunk| last.start >= self.sealed && (last.bytes.len() as i64) < size && self.end != self.half;
            if !self.chunks.back().is_some_and(grows) {
                self.chunks.push_back(Chunk { start: self.end, bytes: Vec::new() });
            }
            let Some(last) = self.chunks.back_mut() else { return };
            let room = size - last.bytes.len() as i64;
            let room = if self.end < self.half { room.min(self.half - self.end) } else { room };
            let (now, later) = bytes.split_at(bytes.len().min(room as usize));
            last.bytes.extend(now);
            (self.end, bytes) = (self.end + now.len() as i64, later);
        }
        if let Some(dropped) = self.dropped() {
            self.chunks.retain(|chunk| !dropped.contains(&chunk.start));
        }
    }

    fn dropped(&self) -> Option<std::ops::Range<i64>> {
        Some(self.half..self.end - self.half).filter(|range| !range.is_empty())
    }

    fn seal(&mut self) -> (OutputUpdate, i64) {
        self.sealed = self.end;
        let chunks = self.chunks.iter().cloned().collect();
        (
            OutputUpdate { run: self.run, attempt: self.attempt, chunks, dropped: self.dropped().unwrap_or_default() },
            self.end,
        )
    }
}
