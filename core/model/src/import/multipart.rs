//! The parts of a `multipart/form-data` body.

use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

pub struct Part<'a> {
    pub name: String,
    pub is_file: bool,
    pub is_json: bool,
    pub content: &'a [u8],
}

/// Gives nothing for a malformed body.
pub fn parts<'a>(content_type: &str, body: &'a [u8]) -> Option<Vec<Part<'a>>> {
    let boundary = format!("\r\n--{}", parameter(content_type, "boundary")?);
    // The first boundary may start the body.
    let opening = &boundary.as_bytes()[2..];
    let mut rest = &body[memmem::find(body, opening)? + opening.len()..];
    let mut parts = Vec::new();
    while !rest.starts_with(b"--") {
        let end = memmem::find(rest, boundary.as_bytes())?;
        let blank = memmem::find(&rest[..end + 2], b"\r\n\r\n")?;
        let (head, content) = (String::from_utf8_lossy(&rest[..blank]), rest.get(blank + 4..end).unwrap_or_default());
        let header = |wanted: &str| {
            let mut headers = head.lines().filter_map(|line| line.split_once(':'));
            headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map_or("", |(_, value)| value.trim())
        };
        let (disposition, is_json) = (header("content-disposition"), header("content-type") == "application/json");
        let is_file = parameter(disposition, "filename").is_some();
        parts.extend(parameter(disposition, "name").map(|name| Part { name, is_file, is_json, content }));
        rest = &rest[end + boundary.len()..];
    }
    Some(parts)
}

/// The value, unless it is empty, of `; name=value` or `; name="value"` in a header.
fn parameter(header: &str, wanted: &str) -> Option<String> {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#";\s*([^\s;=]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))"#).expect("the pattern is valid")
    });
    let found = PARAMETER.captures_iter(header).find(|found| found[1].eq_ignore_ascii_case(wanted))?;
    Some(found.get(2).or(found.get(3))?.as_str().replace("\\\"", "\"")).filter(|value| !value.is_empty())
}
