//! The adapter's one request to the server.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream},
    path::Path,
    time::Duration,
};

use hookwright_model::error::Problem;

use crate::{
    cli::client::http_agent,
    config::{Access, Holder},
};

/// Above the longest chain, and below the timeout that `connect` gives the agent, which would let the call go ahead.
pub const PATIENCE: Duration = Duration::from_secs(615);

/// How long the server has to show that it is alive.
const FIRST_SIGN: Duration = Duration::from_secs(10);

pub enum Failure {
    /// The same request may succeed later.
    Unavailable(String),
    Refused(String),
}

pub struct Link {
    pub url: String,
    token: String,
}

impl Link {
    pub fn find(data: &Path) -> Result<Self, Failure> {
        let Access { url, token } =
            Access::find(data, Holder::Agent).map_err(|error| Failure::Unavailable(error.detail))?;
        Ok(Self { url, token })
    }

    /// Gives the body of a 200.
    pub fn post(&self, target: &str, key: Option<&str>, body: &[u8]) -> Result<String, Failure> {
        let local = self.url.strip_prefix("http://").and_then(|address| address.parse::<SocketAddr>().ok());
        let answered = match local.filter(|address| address.ip().is_loopback()) {
            Some(address) => self.post_on_loopback(address, target, key, body),
            None => self.post_anywhere(target, key, body).map_err(ureq::Error::into_io),
        };
        let (status, text) = answered.map_err(|error| {
            let why = if error.kind() == ErrorKind::WouldBlock { "timed out".to_owned() } else { error.to_string() };
            Failure::Unavailable(format!(
                "the server at {} did not answer ({why}); start it with `hookwright serve`",
                self.url
            ))
        })?;
        if status == 200 && text.starts_with('{') {
            return Ok(text);
        }
        let detail = serde_json::from_str(&text)
            .map_or("it may not be Hookwright".to_owned(), |problem: Problem| problem.detail);
        let why = format!("the server at {} answered {status}: {detail}", self.url);
        Err(if matches!(status, 400 | 403 | 413 | 422) { Failure::Refused(why) } else { Failure::Unavailable(why) })
    }

    fn post_anywhere(&self, target: &str, key: Option<&str>, body: &[u8]) -> Result<(u16, String), ureq::Error> {
        let request = http_agent(&self.url).post(format!("{}{target}", self.url));
        let request = request.config().timeout_global(Some(PATIENCE)).build();
        let request =
            request.header("authorization", format!("Bearer {}", self.token)).content_type("application/json");
        let mut response =
            key.into_iter().fold(request, |request, key| request.header("idempotency-key", key)).send(body)?;
        Ok((response.status().as_u16(), response.body_mut().with_config().read_to_string()?))
    }

    /// Skips what a full client sets up: TLS, proxies, a resolver thread and a pool.
    fn post_on_loopback(
        &self,
        address: SocketAddr,
        target: &str,
        key: Option<&str>,
        body: &[u8],
    ) -> io::Result<(u16, String)> {
        let mut socket = TcpStream::connect_timeout(&address, FIRST_SIGN)?;
        socket.set_read_timeout(Some(FIRST_SIGN))?;
        socket.set_write_timeout(Some(FIRST_SIGN))?;
        let key = key.map(|key| format!("idempotency-key: {key}\r\n")).unwrap_or_default();
        // The `100 Continue` tells a slow hook from a frozen server. The body does not wait for it.
        let head = format!(
            "POST {target} HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {}\r\n{key}expect: 100-continue\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n",
            self.token,
            body.len()
        );
        // A server that refuses the body stops reading it, and its answer says why.
        let _ = socket.write_all(&[head.as_bytes(), body].concat());

        let (mut received, mut chunk) = (Vec::new(), [0; 4096]);
        loop {
            match parse_head(&received)? {
                Some((100, start, _)) => {
                    socket.set_read_timeout(Some(PATIENCE))?;
                    received.drain(..start);
                }
                Some((status, start, length)) => {
                    let mut text = String::new();
                    (&received[start..]).chain(socket).take(length).read_to_string(&mut text)?;
                    return if text.len() as u64 == length {
                        Ok((status, text))
                    } else {
                        Err(ErrorKind::UnexpectedEof.into())
                    };
                }
                None => match socket.read(&mut chunk)? {
                    0 => return Err(ErrorKind::UnexpectedEof.into()),
                    count => received.extend_from_slice(&chunk[..count]),
                },
            }
        }
    }
}

/// The status, where the body starts, and its length, once the whole head is there.
fn parse_head(received: &[u8]) -> io::Result<Option<(u16, usize, u64)>> {
    let mut headers = [httparse::EMPTY_HEADER; 48];
    let mut head = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(start) = head.parse(received).map_err(io::Error::other)? else { return Ok(None) };
    let length = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    let length = length.and_then(|header| str::from_utf8(header.value).ok()?.parse().ok());
    Ok(Some((head.code.unwrap_or_default(), start, length.unwrap_or_default())))
}
