//! What the server and its helper say to each other: JSON after a length, with file descriptors attached.
//!
//! There is one control socket, and one *lane* socket for each child that runs at the same moment. A lane carries a
//! [`Spawn`] and then an [`Exit`](super::Exit) back, and can be used again. Closing it ends its child.

use std::{
    borrow::Cow,
    io::{self, IoSlice, IoSliceMut, Read, Write},
    mem::MaybeUninit,
    os::{
        fd::{BorrowedFd, OwnedFd},
        unix::net::UnixStream,
    },
    path::Path,
    time::Duration,
};

use rustix::{
    io::retry_on_intr,
    net::{
        RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
        recvmsg, sendmsg,
    },
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const HEADER: usize = size_of::<u32>();

#[derive(Serialize, Deserialize)]
pub enum Control {
    /// Comes with the helper's end of a new lane.
    Lane,
    Lease(Duration),
}

/// Comes with the child's standard input, output and error.
#[derive(Serialize, Deserialize)]
pub struct Spawn<'a> {
    pub program: Cow<'a, str>,
    pub args: Cow<'a, [String]>,
    pub cwd: Cow<'a, Path>,
    pub env: Cow<'a, [(String, String)]>,
    /// Whether it must not start while the lease has lapsed.
    pub leased: bool,
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize, fds: &[BorrowedFd]) -> io::Result<()> {
    let mut frame = Vec::with_capacity(1024);
    frame.extend([0; HEADER]);
    serde_json::to_writer(&mut frame, message)?;
    let length = u32::try_from(frame.len() - HEADER).map_err(io::Error::other)?;
    frame[..HEADER].copy_from_slice(&length.to_ne_bytes());

    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    if !fds.is_empty() {
        attached.push(SendAncillaryMessage::ScmRights(fds));
    }
    let sent = retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&frame)], &mut attached, SendFlags::empty()))?;
    socket.write_all(&frame[sent..])
}

/// Blocks for one message. A closed socket is an error.
pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let flags = cfg_select! {
        target_vendor = "apple" => RecvFlags::empty(),
        _ => RecvFlags::CMSG_CLOEXEC,
    };
    let mut header = [0; HEADER];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    let read = retry_on_intr(|| recvmsg(socket, &mut [IoSliceMut::new(&mut header)], &mut attached, flags))?.bytes;
    let mut fds = Vec::new();
    for message in attached.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            fds.extend(rights);
        }
    }
    #[cfg(target_vendor = "apple")]
    for fd in &fds {
        rustix::io::fcntl_setfd(fd, rustix::io::FdFlags::CLOEXEC)?;
    }
    socket.read_exact(&mut header[read..])?;
    let mut body = vec![0; u32::from_ne_bytes(header) as usize];
    socket.read_exact(&mut body)?;
    Ok((serde_json::from_slice(&body)?, fds))
}
