//! JSON that is nested more deeply than the 127 levels that serde_json reads.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Result, Value, value::RawValue};

/// How deeply a request may be nested.
pub const MOST_LEVELS: usize = 128;

const PARSER_LEVELS: usize = 127;

/// Reads what a sender wrote, up to [`MOST_LEVELS`].
pub fn read_sent<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    read(bytes, MOST_LEVELS - PARSER_LEVELS)
}

/// Reads what Hookwright wrote, in which a sender's data may lie within a patch, a record and a page.
pub fn read_own<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    read(bytes, 2 * MOST_LEVELS)
}

pub fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

/// Where the parser gives up, takes the outermost level apart and reads each piece by itself.
fn read<T: DeserializeOwned>(bytes: &[u8], spare_levels: usize) -> Result<T> {
    match serde_json::from_slice(bytes) {
        Err(error) if spare_levels > 0 && is_too_deep(&error) => {}
        parsed => return parsed,
    }
    let piece = |raw: &RawValue| read::<Value>(raw.get().as_bytes(), spare_levels - 1);
    let whole: Result<Value> = if bytes.trim_ascii_start().starts_with(b"[") {
        serde_json::from_slice::<Vec<&RawValue>>(bytes)?.into_iter().map(piece).collect()
    } else {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(bytes)?;
        fields.into_iter().map(|(key, raw)| Ok((key, piece(raw)?))).collect()
    };
    serde_json::from_value(whole?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_up_to_the_limit_and_no_further() {
        for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
            let nested = |levels| format!("{}1{}", open.repeat(levels), close.repeat(levels));
            assert_eq!(read_sent::<Value>(nested(128).as_bytes()).unwrap().to_string(), nested(128));
            assert!(is_too_deep(&read_sent::<Value>(nested(129).as_bytes()).unwrap_err()));
            assert_eq!(read_own::<Value>(nested(140).as_bytes()).unwrap().to_string(), nested(140));
        }
    }
}
