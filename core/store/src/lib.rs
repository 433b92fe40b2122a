//! Storage on SQLite and Postgres.
