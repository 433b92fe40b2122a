//! Stored values: one byte that says whether they are compressed, then the bytes.

use hookwright_model::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};

const PLAIN: u8 = 0;
const LZ4: u8 = 1;
/// Below this, compressing costs more than the bytes that it saves.
const WORTH_COMPRESSING: usize = 1024;

/// Gives the stored form of a value as JSON, and the size of that JSON.
pub fn encode(value: &impl Serialize) -> Result<(Vec<u8>, usize)> {
    let mut plain = buffer(768);
    serde_json::to_writer(&mut plain, value).map_err(Error::internal)?;
    let size = plain.len();
    Ok((pack(plain)?, size))
}

pub fn decode<T: DeserializeOwned>(stored: Vec<u8>) -> Result<T> {
    hookwright_model::json::read_own(&unpack(stored)?).map_err(Error::internal)
}

/// A buffer to fill and hand to [`pack`].
pub fn buffer(capacity: usize) -> Vec<u8> {
    let mut buffer = Vec::with_capacity(capacity + 1);
    buffer.push(PLAIN);
    buffer
}

pub fn pack(buffer: Vec<u8>) -> Result<Vec<u8>> {
    let plain = &buffer[1..];
    if plain.len() < WORTH_COMPRESSING {
        return Ok(buffer);
    }
    let mut packed = vec![0; 5 + lz4_flex::block::get_maximum_output_size(plain.len())];
    packed[0] = LZ4;
    packed[1..5].copy_from_slice(&u32::try_from(plain.len()).map_err(Error::internal)?.to_le_bytes());
    let length = lz4_flex::block::compress_into(plain, &mut packed[5..]).map_err(Error::internal)?;
    packed.truncate(5 + length);
    Ok(packed)
}

pub fn unpack(stored: Vec<u8>) -> Result<bytes::Bytes> {
    match stored.first() {
        Some(&PLAIN) => Ok(bytes::Bytes::from(stored).slice(1..)),
        Some(&LZ4) => Ok(lz4_flex::block::decompress_size_prepended(&stored[1..]).map_err(Error::internal)?.into()),
        _ => Err(Error::internal("a stored value has an unknown encoding")),
    }
}
