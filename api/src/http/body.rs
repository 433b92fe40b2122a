//! Reads request bodies, within the limits on their size, their total and their speed.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev::Payload, http::header};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, future::LocalBoxFuture};
use hookwright_model::{Code, Error, Limits, Result};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};

use super::{Failure, decode};

pub const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const LONGEST_UPLOAD: Duration = Duration::from_secs(300);

/// A declared length is only a claim, so no more than this is set aside on the strength of it.
const TRUSTED_LENGTH: usize = 256 << 10;

/// Bodies up to this size pass whatever is in flight, so that guards still answer during a flood of uploads.
const SMALL: usize = 16 << 10;

/// The bytes of all bodies whose requests have not been answered yet.
pub static IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);

/// A whole body, as it was sent.
pub struct Body(pub Bytes);

/// A JSON body, whatever its `Content-Type`. An empty one counts as `{}`.
pub struct Json<T>(pub T);

impl Body {
    /// For a handler that looks at the request before it takes the body.
    pub async fn read(request: &HttpRequest, mut payload: Payload) -> Result<Self> {
        let limits = &super::engine(request).settings().limits;
        let declared = request.headers().get(header::CONTENT_LENGTH).and_then(|n| n.to_str().ok()?.parse().ok());
        check_size(declared.unwrap_or(0), limits)?;
        check_total(IN_FLIGHT.load(Ordering::Relaxed) + declared.unwrap_or(0), declared.unwrap_or(0), limits)?;

        let (mut share, mut gathered, mut whole) = (Share(0), Vec::new(), None);
        let mut deadline = None;
        while declared != Some(share.0) {
            // Most bodies have arrived with their headers, and need no timer.
            let next = match payload.next().now_or_never() {
                Some(next) => next,
                None => {
                    let now = Instant::now();
                    let limit = (now + LONGEST_PAUSE).min(*deadline.get_or_insert(now + LONGEST_UPLOAD));
                    timeout_at(limit, payload.next()).await.map_err(|_| too_slow())?
                }
            };
            let Some(chunk) = next else { break };
            let chunk = chunk.map_err(|error| Error::new(Code::BadRequest, format!("the body broke off: {error}")))?;
            share.grow(chunk.len(), limits)?;
            if declared == Some(chunk.len()) {
                whole = Some(chunk);
            } else {
                gathered.reserve(declared.unwrap_or(0).min(TRUSTED_LENGTH).saturating_sub(gathered.len()));
                gathered.extend_from_slice(&chunk);
            }
        }
        // What is parsed from the body lives as long as the request does.
        request.extensions_mut().insert(share);
        Ok(Self(whole.unwrap_or_else(|| gathered.into())))
    }

    pub fn text(&self) -> Result<&str> {
        let text = std::str::from_utf8(&self.0);
        text.map_err(|error| Error::new(Code::BadRequest, format!("the body is not UTF-8: {error}")))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        decode::from_json(&self.0)
    }
}

/// One request's part of [`IN_FLIGHT`]. It counts bytes that have arrived, so that claiming a length blocks nobody.
struct Share(usize);

impl Share {
    fn grow(&mut self, bytes: usize, limits: &Limits) -> Result<()> {
        self.0 += bytes;
        let total = IN_FLIGHT.fetch_add(bytes, Ordering::Relaxed) + bytes;
        check_size(self.0, limits)?;
        check_total(total, self.0, limits)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        IN_FLIGHT.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// Parsed JSON can take 40 times the room of its text, so that counts too. Only the other requests' shares can
/// refuse this one, or a body within its own limit might never pass.
fn count_parsed(request: &HttpRequest, text: &[u8]) -> Result<()> {
    if text.len() <= SMALL {
        return Ok(());
    }
    let mut extensions = request.extensions_mut();
    let share = extensions.get_mut::<Share>().expect("the body has been read");
    let slots = |byte: &u8| usize::from(*byte == b',') + 4 * usize::from(matches!(byte, b'[' | b'{'));
    let room = text.iter().map(slots).sum::<usize>() * size_of::<serde_json::Value>();
    let others = IN_FLIGHT.fetch_add(room, Ordering::Relaxed) - share.0;
    share.0 += room;
    check_total(others, text.len(), &super::engine(request).settings().limits)
}

fn check_size(bytes: usize, limits: &Limits) -> Result<()> {
    if bytes <= limits.request_bytes {
        return Ok(());
    }
    let detail = format!("the body is over the limit of {} bytes (`request_bytes`)", limits.request_bytes);
    Err(Error::new(Code::PayloadTooLarge, detail))
}

fn check_total(total: usize, own: usize, limits: &Limits) -> Result<()> {
    if total <= limits.in_flight_bytes || own <= SMALL {
        return Ok(());
    }
    let limit = limits.in_flight_bytes;
    let detail = format!("bodies in flight are at the limit of {limit} bytes (`in_flight_bytes`); try again shortly");
    Err(Error::new(Code::Overloaded, detail))
}

fn too_slow() -> Error {
    let (pause, upload) = (LONGEST_PAUSE.as_secs(), LONGEST_UPLOAD.as_secs());
    Error::new(Code::RequestTimeout, format!("a body may pause for {pause} seconds, and take {upload} in all"))
}

impl FromRequest for Body {
    type Error = Failure;
    type Future = LocalBoxFuture<'static, Result<Self, Failure>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), payload.take());
        Box::pin(async move { Ok(Self::read(&request, payload).await?) })
    }
}

impl<T: DeserializeOwned> FromRequest for Json<T> {
    type Error = Failure;
    type Future = LocalBoxFuture<'static, Result<Self, Failure>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), payload.take());
        Box::pin(async move {
            let body = Body::read(&request, payload).await?;
            count_parsed(&request, &body.0)?;
            Ok(Self(body.json()?))
        })
    }
}
