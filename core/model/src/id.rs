//! Ids are a prefix and a UUIDv7, so they sort by time and keep database indexes append-only.

pub fn new(prefix: &str) -> String {
    let mut buffer = uuid::Uuid::encode_buffer();
    [prefix, "_", uuid::Uuid::now_v7().simple().encode_lower(&mut buffer)].concat()
}
