//! Database migrations for SQLite and Postgres.
