//! Tickets, and the channels that stand for a block's WebSocket. The API's layer carries the frames.

use std::{collections::HashMap, time::Duration};

use bytes::Bytes;
use hookwright_model::{Code, Error, Result, api::SdkTicket};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::calls::Session;
use crate::{Caller, Engine, vault};

const SCRIPT_TICKET_LIFE: Duration = Duration::from_secs(60);
const MOST_TICKETS: usize = 10_000;

/// A message, or why none could be read.
type Frame = Result<Bytes, String>;

/// The API's end.
pub struct Socket {
    pub from_block: mpsc::Sender<Frame>,
    pub to_block: mpsc::Receiver<String>,
}

/// The engine's end. Dropping it closes the socket.
pub struct Peer {
    pub frames: mpsc::Receiver<Frame>,
    pub replies: mpsc::Sender<String>,
    /// Whether it is version 1 of Codebolt's SDK, which has neither blocks nor request ids.
    pub is_old: bool,
}

#[derive(Default)]
pub struct Tickets(Mutex<HashMap<String, oneshot::Sender<Peer>>>);

/// Good for one connection, until it is dropped.
pub struct Ticket {
    engine: Engine,
    pub id: String,
    pub peer: oneshot::Receiver<Peer>,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.engine.blocks.tickets.0.lock().remove(&self.id);
    }
}

impl Engine {
    pub(super) fn ticket(&self) -> Ticket {
        let (id, (sender, peer)) = (vault::new_token("side"), oneshot::channel());
        self.blocks.tickets.0.lock().insert(id.clone(), sender);
        Ticket { engine: self.clone(), id, peer }
    }

    /// `client_id` is the `id` in the query of Codebolt's SDK. Since version 2 it starts with `ws_`.
    pub fn open_socket(&self, ticket: &str, client_id: Option<&str>) -> Result<Socket> {
        let ((from_block, frames), (replies, to_block)) = (mpsc::channel(4), mpsc::channel(4));
        let peer = Peer { frames, replies, is_old: client_id.is_some_and(|id| !id.starts_with("ws_")) };
        let waiting = self.blocks.tickets.0.lock().remove(ticket);
        match waiting.map(|waiting| waiting.send(peer)) {
            Some(Ok(())) => Ok(Socket { from_block, to_block }),
            _ => Err(Error::new(Code::Unauthorized, "`agentId` is not a ticket, or has been used or has expired")),
        }
    }

    pub fn sdk_ticket(&self, caller: &Caller) -> Result<SdkTicket> {
        caller.reads()?;
        if self.blocks.tickets.0.lock().len() >= MOST_TICKETS {
            return Err(Error::new(
                Code::Overloaded,
                format!("{MOST_TICKETS} tickets are unused; try again in a minute"),
            ));
        }
        let (engine, caller, mut ticket) = (self.clone(), caller.clone(), self.ticket());
        let root = self.snapshot().space(&caller.workspace)?.folder.clone();
        let id = ticket.id.clone();
        self.background(async move {
            let Ok(Ok(mut peer)) = tokio::time::timeout(SCRIPT_TICKET_LIFE, &mut ticket.peer).await else { return };
            let session = Session::new(&engine, &caller, root.as_deref(), &|_| {});
            let mut changes = engine.snapshots();
            let revoked = async {
                while engine.still_knows(&caller) {
                    let _ = tokio::time::timeout(Duration::from_secs(1), changes.changed()).await;
                }
            };
            tokio::select! {
                biased;
                () = revoked => {}
                _ = session.serve(&mut peer) => {}
            }
        });
        Ok(SdkTicket { ticket: id })
    }
}
