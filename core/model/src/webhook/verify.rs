//! Checks that a request comes from someone who has the endpoint's secret.

use std::{borrow::Cow, fmt};

use base64::{Engine, prelude::BASE64_STANDARD};
use subtle::ConstantTimeEq;

use super::{Request, key::Key};
use crate::{
    api::{HmacAlgorithm, Proof, Provider, SignatureEncoding},
    import::payload,
};

const TOLERANCE_SECONDS: u64 = 5 * 60;

pub enum Verifier {
    Signature {
        place: Place,
        prefix: String,
        encoding: SignatureEncoding,
        key: Key,
    },
    Token(Token),
    Standard(Key),
    /// GitLab sends a token, a signature or both.
    TokenOrStandard(Token, Key),
}

pub struct Token {
    place: Place,
    prefix: String,
    secret: String,
}

/// Where a request holds its proof.
pub enum Place {
    /// Any of these.
    Headers(Vec<String>),
    Query(String),
    Field(String),
}

impl Verifier {
    pub fn new(provider: Provider, proof: &Proof, secret: &str) -> Self {
        let algorithm = proof.algorithm.unwrap_or_default();
        let signature = |headers| Self::Signature {
            place: Place::new(proof, headers),
            prefix: proof.prefix.clone().unwrap_or_else(|| default_prefix(algorithm).to_owned()),
            encoding: proof.encoding.unwrap_or_default(),
            key: Key::new(algorithm, secret.as_bytes()),
        };
        let token = |header| Token {
            place: Place::new(proof, &[header]),
            prefix: proof.prefix.clone().unwrap_or_default(),
            secret: secret.to_owned(),
        };
        match provider {
            Provider::Github => signature(&["x-hub-signature-256"]),
            Provider::Gitea => signature(&["x-gitea-signature", "x-forgejo-signature"]),
            Provider::Bitbucket => signature(&["x-hub-signature"]),
            Provider::Hmac => signature(&["x-signature", "x-hub-signature-256"]),
            Provider::Gitlab => Self::TokenOrStandard(token("x-gitlab-token"), Key::standard(secret)),
            Provider::Standard => Self::Standard(Key::standard(secret)),
            Provider::Token => Self::Token(token("x-token")),
        }
    }

    /// An error is the reason for refusing the request.
    pub fn check(&self, request: &Request<'_>, signed: &[u8], now: i64) -> Result<(), String> {
        match self {
            Self::Signature { place, prefix, encoding, key } => {
                let given = place.read(request)?;
                let expected = key.sign(&[signed]);
                // A sender that is changing its secret lists one signature for each.
                let matches = given.split(',').map(str::trim).any(|text| {
                    let text = text.strip_prefix(prefix.as_str()).unwrap_or(text);
                    let tag = match encoding {
                        SignatureEncoding::Hex => const_hex::decode(text).ok(),
                        SignatureEncoding::Base64 => BASE64_STANDARD.decode(text).ok(),
                    };
                    tag.is_some_and(|tag| same(&tag, &expected))
                });
                if matches { Ok(()) } else { Err(mismatch(place)) }
            }
            Self::Token(token) => token.check(request),
            Self::Standard(key) => check_standard(key, request, now),
            Self::TokenOrStandard(token, key) => token.check(request).or_else(|reason| {
                request.header(&["webhook-signature"]).ok_or(reason)?;
                check_standard(key, request, now)
            }),
        }
    }
}

impl Token {
    fn check(&self, request: &Request<'_>) -> Result<(), String> {
        let given = self.place.read(request)?;
        let given = given.strip_prefix(self.prefix.as_str()).unwrap_or(&given);
        if same(given.as_bytes(), self.secret.as_bytes()) { Ok(()) } else { Err(mismatch(&self.place)) }
    }
}

fn check_standard(key: &Key, request: &Request<'_>, now: i64) -> Result<(), String> {
    let header = |name| request.header(&[name]).ok_or_else(|| missing(format_args!("the header `{name}`")));
    let (given, id, timestamp) = (header("webhook-signature")?, header("webhook-id")?, header("webhook-timestamp")?);
    let expected = key.sign_standard(id, timestamp, &request.body);
    if !given.split(' ').any(|entry| same(entry.as_bytes(), expected.as_bytes())) {
        return Err(mismatch("the header `webhook-signature`"));
    }
    if !timestamp.parse::<i64>().is_ok_and(|sent| sent.abs_diff(now) <= TOLERANCE_SECONDS) {
        return Err("the header `webhook-timestamp` is not within 5 minutes of now; check both clocks".to_owned());
    }
    Ok(())
}

impl Place {
    fn new(proof: &Proof, default_headers: &[&str]) -> Self {
        match (&proof.header, &proof.query, &proof.field) {
            (Some(header), ..) => Self::Headers(vec![header.to_ascii_lowercase()]),
            (_, Some(name), _) => Self::Query(name.clone()),
            (.., Some(path)) => Self::Field(path.clone()),
            _ => Self::Headers(default_headers.iter().map(ToString::to_string).collect()),
        }
    }

    fn read<'a>(&self, request: &Request<'a>) -> Result<Cow<'a, str>, String> {
        let found = match self {
            Self::Headers(names) => request.header(names).map(Cow::Borrowed),
            Self::Query(name) => {
                form_urlencoded::parse(request.query.as_bytes()).find(|pair| pair.0 == *name).map(|pair| pair.1)
            }
            Self::Field(path) => {
                payload::field(request.header(&["content-type"]).unwrap_or_default(), &request.body, path)
                    .map(Cow::Owned)
            }
        };
        found.ok_or_else(|| missing(self))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Headers(names) => write!(f, "the header `{}`", names.join("` or `")),
            Self::Query(name) => write!(f, "the query parameter `{name}`"),
            Self::Field(path) => write!(f, "the body's field `{path}`"),
        }
    }
}

fn default_prefix(algorithm: HmacAlgorithm) -> &'static str {
    match algorithm {
        HmacAlgorithm::Sha1 => "sha1=",
        HmacAlgorithm::Sha256 => "sha256=",
        HmacAlgorithm::Sha512 => "sha512=",
    }
}

fn same(given: &[u8], expected: &[u8]) -> bool {
    given.ct_eq(expected).into()
}

fn missing(place: impl fmt::Display) -> String {
    format!("{place} is missing; set a secret at the sender, and check the endpoint's provider")
}

fn mismatch(place: impl fmt::Display) -> String {
    format!("{place} does not match; give the sender this endpoint's secret")
}
