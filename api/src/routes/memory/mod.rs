//! A workspace's memory.

mod context;
mod notes;
mod stores;
mod upkeep;
mod vectors;

use std::future::{Ready, ready};

use actix_web::{FromRequest, dev::Payload, http::header};
use hookwright_memory::Space;
use hookwright_model::api::memory::NoteOrigin;

use super::prelude::*;

pub fn routes(config: &mut ServiceConfig) {
    config.configure(vectors::routes).configure(notes::routes).configure(stores::routes);
    config.configure(context::routes).configure(upkeep::routes);
}

/// The caller's memory. With `WRITES`, a caller that may not change it is refused before the body is read.
struct Memory<const WRITES: bool>(Space);

type Reads = Memory<false>;
type Writes = Memory<true>;

impl<const WRITES: bool> FromRequest for Memory<WRITES> {
    type Error = Failure;
    type Future = Ready<Result<Self, Failure>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let is_cli =
            request.headers().get(header::USER_AGENT).is_some_and(|agent| agent.as_bytes().starts_with(b"hookwright/"));
        ready(Api::from_request(request, payload).into_inner().and_then(|api| {
            if WRITES {
                api.caller.proposes()?;
            }
            Ok(Self(api.engine.memory(&api.caller)?.via(if is_cli { NoteOrigin::Cli } else { NoteOrigin::Http })))
        }))
    }
}

/// A list that is always whole.
fn whole<T: serde::Serialize>(items: Vec<T>) -> Reply {
    ok(Page { items, next: None })
}
