//! Who is calling. Put one of these first among a handler's arguments, so that no stranger's body is read.

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header};
use hookwright_engine::{Caller, Engine};
use hookwright_model::{Code, Error, Result};

use super::{Failure, openapi};

/// A caller with a valid token. The engine decides what it may do.
pub struct Api {
    pub engine: Engine,
    pub caller: Caller,
}

/// An admin. Anyone else is refused before the body is read.
pub struct Admin(pub Api);

impl Api {
    fn of(request: &HttpRequest) -> Result<Self> {
        let engine = super::engine(request);
        let caller = engine.authenticate(bearer(request)?, workspace(request))?;
        // Postgres cannot even compare such text.
        if request.uri().path().contains("%00") || request.query_string().contains("%00") {
            return Err(Error::new(Code::BadRequest, "a URL cannot hold a NUL character"));
        }
        if !request.query_string().is_empty() {
            openapi::check_query_keys(request)?;
        }
        Ok(Self { engine: engine.clone(), caller })
    }
}

/// The workspace that the query names.
pub fn workspace(request: &HttpRequest) -> Option<String> {
    let query = form_urlencoded::parse(request.query_string().as_bytes());
    query.into_iter().find(|(key, _)| key == "workspace").map(|(_, name)| name.into_owned())
}

/// The token of the `Authorization` header.
pub fn bearer(request: &HttpRequest) -> Result<&str> {
    let value = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    match value.and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Error::new(Code::Unauthorized, "send a token, as `Authorization: Bearer TOKEN`")),
    }
}

impl FromRequest for Api {
    type Error = Failure;
    type Future = Ready<Result<Self, Failure>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Self::of(request).map_err(Failure))
    }
}

impl FromRequest for Admin {
    type Error = Failure;
    type Future = Ready<Result<Self, Failure>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Api::of(request).and_then(|api| api.caller.admin().map(|()| Self(api))).map_err(Failure))
    }
}
