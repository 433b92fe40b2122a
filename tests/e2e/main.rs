//! End-to-end tests of the built binary, one module a topic.
