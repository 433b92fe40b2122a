//! Responses. Every error is a problem document.

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use hookwright_model::{Code, Error, error::Problem};
use serde::Serialize;

pub type Reply = Result<HttpResponse, Failure>;

/// An error on its way to a client.
#[derive(Debug)]
pub struct Failure(pub Error);

impl Failure {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self(Error::new(code, detail))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl ResponseError for Failure {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.0.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        match self.0.code {
            Code::Unauthorized => response.insert_header((header::WWW_AUTHENTICATE, "Bearer")),
            Code::Overloaded | Code::Unavailable => response.insert_header((header::RETRY_AFTER, "1")),
            Code::QueueFull => response.insert_header((header::RETRY_AFTER, "30")),
            _ => &mut response,
        };
        response.content_type("application/problem+json").json(Problem::from(self.0.clone()))
    }
}

pub fn ok(body: impl Serialize) -> Reply {
    json(StatusCode::OK, &body)
}

pub fn created(body: impl Serialize) -> Reply {
    json(StatusCode::CREATED, &body)
}

pub fn accepted(body: impl Serialize) -> Reply {
    json(StatusCode::ACCEPTED, &body)
}

pub fn no_content() -> Reply {
    Ok(HttpResponse::NoContent().finish())
}

/// A body that is sent as it is made. An error cuts the connection, so that a client cannot take it for the end.
pub fn streamed(content_type: &'static str, body: impl Stream<Item = Result<Bytes, Error>> + 'static) -> Reply {
    Ok(HttpResponse::Ok()
        .content_type(content_type)
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        // Tells nginx to pass each piece on at once.
        .insert_header(("x-accel-buffering", "no"))
        .streaming(body.inspect_err(|error| tracing::debug!(%error, "a streamed response was cut short"))))
}

fn json(status: StatusCode, body: &impl Serialize) -> Reply {
    let mut bytes = Vec::with_capacity(512);
    serde_json::to_writer(&mut bytes, body).map_err(Error::internal)?;
    let mut response = HttpResponse::with_body(status, bytes).map_into_boxed_body();
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    Ok(response)
}
