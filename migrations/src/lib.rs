//! Database migrations for SQLite and Postgres. They run at start, and never change once released.

mod m0001_core;
mod m0002_memory;
mod m0003_threads;

pub use sea_orm_migration::MigratorTrait;
use sea_orm_migration::{prelude::*, sea_orm::DbBackend};

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        [
            m0001_core::SCRIPT, //
            m0002_memory::SCRIPT,
            m0003_threads::SCRIPT,
        ]
        .into_iter()
        .map(|script| Box::new(script) as Box<dyn MigrationTrait>)
        .collect()
    }
}

/// A migration in the SQL that both databases share, plus what only one of them needs.
///
/// Four words stand for what the dialects spell differently: `INT64`, `BYTES`, `NAME` (text that compares bytewise),
/// and `CLUSTERED` after a table that is only read by its primary key.
struct Script {
    name: &'static str,
    shared: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

impl MigrationName for Script {
    fn name(&self) -> &str {
        self.name
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Script {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let (spellings, own) = match manager.get_database_backend() {
            DbBackend::Postgres => (["BIGINT", "BYTEA", "TEXT COLLATE \"C\"", ""], self.postgres),
            _ => (["INTEGER", "BLOB", "TEXT", "WITHOUT ROWID"], self.sqlite),
        };
        let words = ["INT64", "BYTES", "NAME", "CLUSTERED"].into_iter().zip(spellings);
        let sql = words.fold([self.shared, own].concat(), |sql, (word, spelling)| sql.replace(word, spelling));
        manager.get_connection().execute_unprepared(&sql).await.map(drop)
    }

    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}
