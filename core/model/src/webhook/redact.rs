//! Takes secrets out of a request before anything stores it.

use std::{collections::BTreeMap, ops::Range};

use bytes::Bytes;
use memchr::memmem::{self, Finder};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Request;
use crate::{api::Proof, event::Delivery};

const MASK: &str = "***";

/// A shorter secret can be an ordinary word, so it is masked only where it is a whole value.
const DISTINCTIVE_BYTES: usize = 12;

/// Whether a header's name, in lower case, says that it holds a credential.
pub fn is_secret_name(name: &str) -> bool {
    let marks = |word: &str| {
        word.ends_with("token")
            || matches!(word, "signature" | "sig" | "hmac" | "secret" | "password" | "cookie" | "apikey" | "auth")
            || word == "authorization"
    };
    name.split(['-', '_', '.']).any(marks) || name.ends_with("api-key") || name.ends_with("api_key")
}

pub struct Redactor {
    header: Option<String>,
    parameter: Option<String>,
    /// The secret as it is, and as JSON and forms spell it.
    spellings: Vec<Finder<'static>>,
}

impl Redactor {
    pub fn new(proof: &Proof, secret: &str) -> Self {
        let quoted = serde_json::Value::from(secret).to_string();
        let json = &quoted[1..quoted.len() - 1];
        let mut spellings = vec![
            secret.to_owned(),
            json.to_owned(),
            json.replace('/', "\\/"),
            crate::import::payload::escape_like_go(json),
            form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        ];
        spellings.sort();
        spellings.dedup();
        Self {
            header: proof.header.as_deref().map(str::to_ascii_lowercase),
            parameter: proof.query.clone(),
            spellings: spellings.iter().map(|spelling| Finder::new(spelling).into_owned()).collect(),
        }
    }

    pub fn apply(&self, request: &Request<'_>, body: Bytes) -> Delivery {
        // Where a name is repeated, the first value counts.
        let mut headers = BTreeMap::new();
        for &(name, value) in request.headers {
            if !is_secret_name(name) && self.header.as_deref() != Some(name) {
                headers.entry(name.to_owned()).or_insert_with(|| self.text(value));
            }
        }
        let mut query = BTreeMap::new();
        for (name, value) in form_urlencoded::parse(request.query.as_bytes()) {
            // Gitea's `payload` parameter has become the body.
            if name == "payload" && request.body.is_empty() && !body.is_empty() {
                continue;
            }
            let hidden = is_secret_name(&name.to_ascii_lowercase()) || self.parameter.as_deref() == Some(&name);
            query.entry(name.into_owned()).or_insert_with(|| if hidden { MASK.to_owned() } else { self.text(&value) });
        }
        Delivery::new(headers, query, self.mask(&body).map_or(body, Bytes::from))
    }

    fn text(&self, text: &str) -> String {
        self.mask(text.as_bytes()).map_or_else(|| text.to_owned(), |masked| String::from_utf8_lossy(&masked).into())
    }

    /// Gives nothing when there is nothing to mask.
    fn mask(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.spellings.iter().fold(None, |masked: Option<Vec<u8>>, finder| {
            let (bytes, length) = (masked.as_deref().unwrap_or(bytes), finder.needle().len());
            let found = finder.find_iter(bytes).map(|start| start..start + length);
            replace(bytes, found.filter(|span| length >= DISTINCTIVE_BYTES || is_whole_value(bytes, span))).or(masked)
        })
    }
}

/// Whether the span is all of the text, or a value in JSON or in a form.
fn is_whole_value(bytes: &[u8], span: &Range<usize>) -> bool {
    match (bytes[..span.start].last(), &bytes[span.end..]) {
        (Some(b'"'), [b'"', rest @ ..]) => rest.trim_ascii_start().first() != Some(&b':'),
        (None | Some(b'='), [] | [b'&', ..]) => true,
        _ => false,
    }
}

fn replace(bytes: &[u8], spans: impl Iterator<Item = Range<usize>>) -> Option<Vec<u8>> {
    let (mut masked, mut done) = (Vec::new(), 0);
    for span in spans {
        masked.extend_from_slice(&bytes[done..span.start]);
        masked.extend_from_slice(MASK.as_bytes());
        done = span.end;
    }
    (done > 0).then(|| [&masked, &bytes[done..]].concat())
}

/// Masks the `secret` that old versions of Gitea and Forgejo put in the body, whatever its value.
pub fn secret_field(body: Bytes) -> Bytes {
    #[derive(Deserialize)]
    struct Old<'a> {
        #[serde(borrow)]
        secret: &'a RawValue,
    }
    let masked = memmem::find(&body, b"\"secret\"").and_then(|_| {
        let quoted = serde_json::from_slice::<Old<'_>>(&body).ok()?.secret.get();
        let inner = quoted.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.is_empty())?;
        let start = inner.as_ptr().addr() - body.as_ptr().addr();
        replace(&body, std::iter::once(start..start + inner.len()))
    });
    masked.map_or(body, Bytes::from)
}
