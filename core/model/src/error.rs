//! The one table of error codes, and the error type that every surface reports.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($name:ident = $status:literal, $title:literal;)*) => {
        /// A stable name for a kind of failure.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        pub enum Code { $($name,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$name,)*];

            pub fn status(self) -> u16 {
                match self { $(Code::$name => $status,)* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Code::$name => $title,)* }
            }
        }
    };
}

codes! {
    BadRequest = 400, "The request cannot be read";
    Unauthorized = 401, "A valid token is needed";
    SignatureInvalid = 401, "The delivery's signature is missing or wrong";
    Forbidden = 403, "This token may not do that";
    HookApprovalRequired = 403, "A person must approve this change";
    NotFound = 404, "Not found";
    HookNotFound = 404, "No such hook";
    WorkspaceNotFound = 404, "No such workspace";
    MethodNotAllowed = 405, "Method not allowed";
    RequestTimeout = 408, "The request body came too slowly";
    AlreadyExists = 409, "That name is taken";
    Conflict = 409, "That does not fit the current state";
    HookSourceImmutable = 409, "This hook is edited at its source";
    CursorPruned = 410, "That point in history has been pruned";
    PreconditionFailed = 412, "Someone else changed this first";
    PayloadTooLarge = 413, "The request is too large";
    ValidationFailed = 422, "The request is not valid";
    HookValidationFailed = 422, "The hook is not valid";
    HookSecretInputForbidden = 422, "Secrets do not belong in a hook";
    QueueFull = 429, "Too many runs are waiting";
    Internal = 500, "Something went wrong in the server";
    UpstreamFailed = 502, "An outside service failed";
    Overloaded = 503, "The server is too busy";
    Unavailable = 503, "The server cannot do that just now";
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One fault in a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FieldError {
    /// A JSON pointer to the faulty value. Empty for the whole document.
    #[schema(example = "/when/branches")]
    pub pointer: String,
    pub message: String,
    /// The line, from 1, when the document was text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl FieldError {
    pub fn new(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), message: message.into(), line: None }
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        if !self.pointer.is_empty() {
            write!(f, "{}: ", self.pointer)?;
        }
        f.write_str(&self.message)
    }
}

/// Reads a value as a type, and points at the part that does not fit.
pub(crate) fn read<'a, T: Deserialize<'a>>(value: &'a serde_json::Value) -> Result<T, FieldError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let pointer: String = error.path().iter().map(|part| format!("/{part}")).collect();
        FieldError::new(pointer.replace(['[', ']'], ""), crate::text::clip(&error.inner().to_string(), 300))
    })
}

/// A failure with a stable code. `detail` names the bad value and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub code: Code,
    pub detail: String,
    pub errors: Vec<FieldError>,
    pub approval_id: Option<String>,
}

impl Error {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), errors: Vec::new(), approval_id: None }
    }

    /// Faults in a document. The detail lists them, for surfaces that show only text.
    pub fn fields(code: Code, errors: Vec<FieldError>) -> Self {
        let detail = errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
        Self { errors, ..Self::new(code, detail) }
    }

    pub fn invalid(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self::fields(Code::ValidationFailed, vec![FieldError::new(pointer, message)])
    }

    pub fn not_found(what: &str, name: &str) -> Self {
        Self::new(Code::NotFound, format!("there is no {what} `{name}`"))
    }

    /// A fault of ours. The HTTP layer logs the detail and does not send it.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::Internal, cause.to_string())
    }
}

/// An RFC 9457 problem: the body of every error response.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    pub code: Code,
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<FieldError>,
    /// With `HOOK_APPROVAL_REQUIRED`: the pending approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
}

impl From<Error> for Problem {
    fn from(Error { code, detail, errors, approval_id }: Error) -> Self {
        let detail = if code == Code::Internal { "the cause is in the server's log".to_owned() } else { detail };
        let kind = format!("urn:hookwright:{}", code.to_string().to_lowercase());
        Self { kind, title: code.title().to_owned(), status: code.status(), code, detail, errors, approval_id }
    }
}

impl From<Problem> for Error {
    fn from(Problem { code, detail, errors, approval_id, .. }: Problem) -> Self {
        Self { code, detail, errors, approval_id }
    }
}
