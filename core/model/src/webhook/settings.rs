//! Validation of an endpoint's settings.

use std::net::IpAddr;

use ipnet::IpNet;

use super::key;
use crate::{
    Error, Result,
    api::{EndpointIn, Proof, Provider},
    text::clip,
};

pub const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const LONGEST_SECRET: usize = 4096;

/// The first parts of paths that the server answers itself.
const RESERVED: [&str; 13] = [
    "v1",
    "webhooks",
    "docs",
    "mcp",
    "healthz",
    "readyz",
    "metrics",
    "assets",
    "sign-in",
    "codebolt",
    "index.html",
    "openapi.json",
    "hook.schema.json",
];

pub fn check(endpoint: &EndpointIn, secret: &str) -> Result<()> {
    if secret.trim().is_empty() || secret.len() > LONGEST_SECRET {
        return Err(Error::invalid("/secret", "must have 1 to 4096 bytes; leave it out to have one generated"));
    }
    let encoded = endpoint.provider == Provider::Standard && secret.starts_with(key::STANDARD_PREFIX);
    if encoded && key::read_standard(secret).is_none() {
        return Err(Error::invalid("/secret", "what follows `whsec_` must be base64; copy the whole secret"));
    }
    let known = |method: &String| METHODS.iter().any(|known| known.eq_ignore_ascii_case(method));
    if endpoint.methods.as_ref().is_some_and(|methods| methods.is_empty() || !methods.iter().all(known)) {
        return Err(Error::invalid("/methods", format!("list one or more of {}", METHODS.join(", "))));
    }
    endpoint.path.as_deref().map_or(Ok(()), check_path)?;
    endpoint.proof.as_ref().map_or(Ok(()), |proof| check_proof(endpoint.provider, proof))
}

fn check_path(path: &str) -> Result<()> {
    let plain = |part: &str| {
        !matches!(part, "" | "." | "..") && !part.contains(|c: char| c.is_control() || "?#%\\".contains(c))
    };
    let Some(rest) = path.strip_prefix('/').filter(|rest| rest.len() <= 500 && rest.split('/').all(plain)) else {
        return Err(Error::invalid("/path", "write a path such as `/hooks/deploy`, with no query and no `%` escapes"));
    };
    match rest.split('/').next().filter(|first| RESERVED.contains(first)) {
        Some(first) => Err(Error::invalid("/path", format!("`/{first}` is the server's own; start with `/hooks/`"))),
        None => Ok(()),
    }
}

fn check_proof(provider: Provider, proof: &Proof) -> Result<()> {
    let fault = |field: &str, message: &str| Err(Error::invalid(format!("/proof{field}"), message));
    match provider {
        Provider::Hmac if proof.field.is_some() => return fault("/field", "a body cannot hold its own signature"),
        Provider::Token if proof.algorithm.is_some() || proof.encoding.is_some() => {
            return fault("", "a token has no `algorithm` or `encoding`; use the provider `hmac` for a signature");
        }
        Provider::Hmac | Provider::Token => {}
        _ => return fault("", "this provider has a fixed proof; leave it out, or use the provider `hmac` or `token`"),
    }
    if [&proof.header, &proof.query, &proof.field].iter().filter(|place| place.is_some()).count() > 1 {
        return fault("", "give only one of `header`, `query` and `field`");
    }
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    for (field, name) in [("/header", &proof.header), ("/idHeader", &proof.id_header)] {
        if !name.as_deref().is_none_or(is_name) {
            return fault(field, "write a header's name, such as `X-Signature`");
        }
    }
    Ok(())
}

pub fn networks(list: &[String]) -> Result<Vec<IpNet>> {
    if list.is_empty() {
        return Err(Error::invalid("/allowFrom", "an empty list would refuse everyone; leave it out to allow all"));
    }
    let network = |(index, text): (usize, &String)| {
        text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).map_err(|_| {
            let message = format!("`{}` is not an address or a network such as `192.0.2.0/24`", clip(text, 100));
            Error::invalid(format!("/allowFrom/{index}"), message)
        })
    };
    list.iter().enumerate().map(network).collect()
}
