//! HMAC keys, and the signatures of Standard Webhooks.

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use sha2::{Sha256, Sha512};

use crate::api::HmacAlgorithm;

pub const STANDARD_PREFIX: &str = "whsec_";

/// An HMAC that has already absorbed its key, so that a request pays only for its own bytes.
pub enum Key {
    Sha1(Hmac<Sha1>),
    Sha256(Hmac<Sha256>),
    Sha512(Box<Hmac<Sha512>>),
}

impl Key {
    pub fn new(algorithm: HmacAlgorithm, secret: &[u8]) -> Self {
        match algorithm {
            HmacAlgorithm::Sha1 => Self::Sha1(keyed(secret)),
            HmacAlgorithm::Sha256 => Self::Sha256(keyed(secret)),
            HmacAlgorithm::Sha512 => Self::Sha512(Box::new(keyed(secret))),
        }
    }

    /// The key of a Standard Webhooks secret: the bytes behind `whsec_`, or else the text itself.
    pub fn standard(secret: &str) -> Self {
        Self::new(HmacAlgorithm::Sha256, read_standard(secret).as_deref().unwrap_or(secret.as_bytes()))
    }

    pub fn sign(&self, parts: &[&[u8]]) -> Vec<u8> {
        match self {
            Self::Sha1(mac) => finish(mac, parts),
            Self::Sha256(mac) => finish(mac, parts),
            Self::Sha512(mac) => finish(mac.as_ref(), parts),
        }
    }

    pub fn sign_standard(&self, id: &str, timestamp: &str, body: &[u8]) -> String {
        let tag = self.sign(&[id.as_bytes(), b".", timestamp.as_bytes(), b".", body]);
        format!("v1,{}", BASE64_STANDARD.encode(tag))
    }
}

fn keyed<M: KeyInit>(secret: &[u8]) -> M {
    M::new_from_slice(secret).expect("an HMAC takes a key of any length")
}

fn finish<M: Mac + Clone>(mac: &M, parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().fold(mac.clone(), |mac, part| mac.chain_update(part)).finalize().into_bytes().to_vec()
}

pub fn read_standard(secret: &str) -> Option<Vec<u8>> {
    let encoded = secret.strip_prefix(STANDARD_PREFIX)?.trim_end_matches('=');
    base64::prelude::BASE64_STANDARD_NO_PAD.decode(encoded).ok().filter(|key| !key.is_empty())
}

pub fn write_standard(key: &[u8]) -> String {
    format!("{STANDARD_PREFIX}{}", BASE64_STANDARD.encode(key))
}

/// The value of the header `webhook-signature`. The timestamp is in Unix seconds.
pub fn sign_standard(secret: &str, id: &str, timestamp: i64, body: &[u8]) -> String {
    Key::standard(secret).sign_standard(id, &timestamp.to_string(), body)
}
