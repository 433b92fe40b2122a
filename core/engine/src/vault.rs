//! Sealing secrets with the secret key, and making random tokens.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, aead::Aead};
use hookwright_model::{Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const NONCE: usize = 24;

/// Text that only the secret key can read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sealed(String);

pub struct Vault(XChaCha20Poly1305);

impl Vault {
    pub fn new(key: &str) -> Self {
        let key: [u8; 32] = Sha256::new_with_prefix("hookwright secret key\0").chain_update(key).finalize().into();
        Self(XChaCha20Poly1305::new(&key.into()))
    }

    pub fn seal(&self, text: &str) -> Result<Sealed> {
        let nonce = random::<NONCE>();
        let sealed = self.0.encrypt(&nonce.into(), text.as_bytes()).map_err(Error::internal)?;
        Ok(Sealed(BASE64_STANDARD.encode([nonce.as_slice(), &sealed].concat())))
    }

    pub fn open(&self, sealed: &Sealed) -> Result<String> {
        let bytes = BASE64_STANDARD.decode(&sealed.0).map_err(Error::internal)?;
        let opened =
            bytes.split_first_chunk::<NONCE>().and_then(|(nonce, rest)| self.0.decrypt(&(*nonce).into(), rest).ok());
        let opened = opened.ok_or_else(|| Error::internal("a secret was sealed with another key"))?;
        String::from_utf8(opened).map_err(Error::internal)
    }
}

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    bytes
}

pub fn new_token(prefix: &str) -> String {
    format!("{prefix}_{}", const_hex::encode(random::<24>()))
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}
