//! Turns a webhook request into events: verify the bytes as they came, map them, and strip the secrets.

mod bitbucket;
mod change;
mod github;
mod gitlab;
mod key;
mod redact;
mod settings;
#[cfg(test)]
mod tests;
mod verify;

use std::net::SocketAddr;

use bytes::Bytes;
pub use key::sign_standard;
pub use redact::is_secret_name;
use serde_json::{Map, Value};
pub use settings::METHODS;

use crate::{
    Code, Error, Result,
    api::{EndpointIn, Provider},
    event::Delivery,
};

/// The type and data of one event.
pub type Mapped = (&'static str, Value);

pub struct Request<'a> {
    pub method: &'a str,
    /// Names are lower case.
    pub headers: &'a [(&'a str, &'a str)],
    pub query: &'a str,
    pub body: Bytes,
    pub peer: Option<SocketAddr>,
}

impl<'a> Request<'a> {
    /// The first of these headers that has a value.
    fn header(&self, names: &[impl AsRef<str>]) -> Option<&'a str> {
        let value = |name: &str| self.headers.iter().find(|header| header.0 == name && !header.1.is_empty());
        names.iter().find_map(|name| value(name.as_ref())).map(|header| header.1)
    }

    /// The JSON that a git host wraps in the field `payload` of a form or a query.
    fn wrapped_payload(&self) -> Option<Bytes> {
        let form = match self.body.first() {
            Some(b'{') => return None,
            Some(_) => &self.body[..],
            None => self.query.as_bytes(),
        };
        form_urlencoded::parse(form).find(|(name, _)| name == "payload").map(|(_, json)| json.into_owned().into())
    }
}

/// A delivery that was verified.
#[derive(Debug)]
pub struct Received<'a> {
    /// The sender's id for it, which a resend repeats.
    pub id: Option<&'a str>,
    /// At least one.
    pub events: Vec<Mapped>,
    pub delivery: Delivery,
}

/// Everything about an endpoint that can be worked out before a request arrives.
pub struct Receiver {
    provider: Provider,
    verifier: verify::Verifier,
    redactor: redact::Redactor,
    id_headers: Vec<String>,
    methods: Vec<String>,
    networks: Option<Vec<ipnet::IpNet>>,
}

impl Receiver {
    /// Checks an endpoint's settings and prepares its keys.
    pub fn new(endpoint: &EndpointIn, secret: &str) -> Result<Self> {
        settings::check(endpoint, secret)?;
        let proof = endpoint.proof.clone().unwrap_or_default();
        let id_headers: &[&str] = match endpoint.provider {
            Provider::Github => &["x-github-delivery"],
            Provider::Gitlab => &["webhook-id", "idempotency-key"],
            Provider::Gitea => &["x-forgejo-delivery", "x-gitea-delivery"],
            Provider::Bitbucket => &["x-request-uuid", "x-request-id"],
            Provider::Standard => &["webhook-id"],
            Provider::Hmac | Provider::Token => &[],
        };
        let id_headers = id_headers.iter().copied().chain(proof.id_header.as_deref());
        Ok(Self {
            provider: endpoint.provider,
            verifier: verify::Verifier::new(endpoint.provider, &proof, secret),
            redactor: redact::Redactor::new(&proof, secret),
            id_headers: id_headers.map(str::to_ascii_lowercase).collect(),
            methods: endpoint.methods.clone().unwrap_or_else(|| vec!["POST".to_owned()]),
            networks: endpoint.allow_from.as_deref().map(settings::networks).transpose()?,
        })
    }

    /// `now` is in Unix seconds. An error is a refusal, and its detail holds nothing that the sender wrote.
    pub fn receive<'a>(&self, request: &Request<'a>, now: i64) -> Result<Received<'a>> {
        self.admit(request)?;
        // Gitea signs the JSON inside a form, and GitHub the form itself.
        let unwrapped = (self.provider == Provider::Gitea).then(|| request.wrapped_payload()).flatten();
        let signed = unwrapped.as_ref().unwrap_or(&request.body);
        self.verifier.check(request, signed, now).map_err(|reason| Error::new(Code::SignatureInvalid, reason))?;
        let unwrapped = if self.provider == Provider::Github { request.wrapped_payload() } else { unwrapped };
        let body = unwrapped.unwrap_or_else(|| request.body.clone());

        let events = self.map(request, &body).filter(|events| !events.is_empty()).unwrap_or_else(|| vec![unmapped()]);
        let body = if self.provider == Provider::Gitea { redact::secret_field(body) } else { body };
        let mut delivery = self.redactor.apply(request, body);
        if matches!(self.provider, Provider::Hmac | Provider::Token) {
            // No header can have these names, so a sender cannot forge them.
            delivery.headers.insert(":method".to_owned(), request.method.to_owned());
            delivery.headers.extend(request.peer.map(|peer| (":remote-addr".to_owned(), peer.to_string())));
        }
        Ok(Received { id: request.header(&self.id_headers), events, delivery })
    }

    /// The HTTP methods that it takes, as a list for people and for the header `Allow`.
    pub fn methods(&self) -> String {
        self.methods.join(", ").to_ascii_uppercase()
    }

    fn admit(&self, request: &Request<'_>) -> Result<()> {
        if !self.methods.iter().any(|method| method.eq_ignore_ascii_case(request.method)) {
            return Err(Error::new(Code::MethodNotAllowed, format!("send deliveries with {}", self.methods())));
        }
        let peer = request.peer.map(|peer| peer.ip().to_canonical());
        let allows = |network: &ipnet::IpNet| peer.is_some_and(|peer| network.contains(&peer));
        if self.networks.as_ref().is_some_and(|networks| !networks.iter().any(allows)) {
            let peer = peer.map_or("an unknown address".to_owned(), |peer| peer.to_string());
            return Err(Error::new(Code::Forbidden, format!("{peer} is not in this endpoint's `allowFrom`")));
        }
        Ok(())
    }

    /// Gives nothing for an event that has no type of its own, or a body that is not in its host's usual form.
    fn map(&self, request: &Request<'_>, body: &[u8]) -> Option<Vec<Mapped>> {
        let one = match self.provider {
            Provider::Github => github::map(github::Host::Github, request.header(&["x-github-event"])?, body),
            Provider::Gitea => {
                github::map(github::Host::Gitea, request.header(&["x-forgejo-event", "x-gitea-event"])?, body)
            }
            Provider::Gitlab => gitlab::map(request.header(&["x-gitlab-event"])?, body),
            Provider::Bitbucket => return bitbucket::map(request.header(&["x-event-key"])?, body),
            Provider::Standard | Provider::Hmac | Provider::Token => None,
        };
        one.map(|event| vec![event])
    }
}

/// The plainest event that a provider's endpoint can raise.
pub fn sample(provider: Provider) -> Mapped {
    if matches!(provider, Provider::Standard | Provider::Hmac | Provider::Token) { unmapped() } else { ping() }
}

fn unmapped() -> Mapped {
    ("webhook.received", Map::new().into())
}

fn ping() -> Mapped {
    ("webhook.ping", Map::new().into())
}

/// A secret, in the form that the provider's senders expect.
pub fn write_secret(provider: Provider, random: [u8; 32]) -> String {
    if provider == Provider::Standard { key::write_standard(&random) } else { const_hex::encode(random) }
}
