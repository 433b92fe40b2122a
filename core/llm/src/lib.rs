//! Chat and embedding clients.
