//! What runs statements: a sea-orm connection, or the write transaction of either database.

use hookwright_model::Result;
use rusqlite::types::FromSql;
use sea_orm::{ConnectionTrait, QueryResult, TryGetable, TryGetableMany};

use crate::{Sql, Value, postgres, sql::failure, sqlite};

/// Each size of insert is its own prepared statement, so this also bounds the statement cache.
const ROWS_PER_INSERT: usize = 64;

pub trait Db: Sync {
    /// Gives the number of rows changed.
    fn change(&self, sql: Sql) -> impl Future<Output = Result<u64>> + Send;

    fn select<T: Columns>(&self, sql: Sql) -> impl Future<Output = Result<Vec<T>>> + Send;

    /// `values` holds the rows end to end, `width` to a row.
    fn insert(
        &self,
        head: &str,
        tail: &str,
        width: usize,
        values: Vec<Value>,
    ) -> impl Future<Output = Result<()>> + Send {
        async move {
            let mut values = values.into_iter();
            while values.len() > 0 {
                let rows = (values.len() / width).min(ROWS_PER_INSERT);
                let some = values.by_ref().take(rows * width).collect();
                self.change(Sql::new(insert_text(head, tail, width, rows), some)).await?;
            }
            Ok(())
        }
    }
}

impl<C: ConnectionTrait> Db for C {
    async fn change(&self, sql: Sql) -> Result<u64> {
        Ok(self.execute_raw(sql.statement(self)).await.map_err(failure)?.rows_affected())
    }

    async fn select<T: Columns>(&self, sql: Sql) -> Result<Vec<T>> {
        read(sql.rows(self).await?.into_iter())
    }
}

pub fn read<T: Columns>(rows: impl Iterator<Item = QueryResult>) -> Result<Vec<T>> {
    rows.map(|row| T::try_get_many_by_index(&row).map_err(|error| failure(error.into()))).collect()
}

pub fn insert_text(head: &str, tail: &str, width: usize, rows: usize) -> String {
    let marks = format!("({})", vec!["?"; width].join(","));
    format!("{head} VALUES {} {tail}", vec![marks.as_str(); rows].join(","))
}

/// Dropping it rolls back.
pub enum Writing {
    Sqlite(sqlite::Transaction),
    Postgres(Box<postgres::Transaction>),
}

impl Writing {
    pub(crate) async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(db) => db.script("COMMIT").await,
            Self::Postgres(db) => db.commit().await,
        }
    }
}

impl Db for Writing {
    async fn change(&self, sql: Sql) -> Result<u64> {
        match self {
            Self::Sqlite(db) => db.change(sql).await,
            Self::Postgres(db) => Box::pin(db.change(sql)).await,
        }
    }

    async fn select<T: Columns>(&self, sql: Sql) -> Result<Vec<T>> {
        match self {
            Self::Sqlite(db) => db.select(sql).await,
            Self::Postgres(db) => Box::pin(db.select(sql)).await,
        }
    }

    async fn insert(&self, head: &str, tail: &str, width: usize, values: Vec<Value>) -> Result<()> {
        match self {
            Self::Sqlite(db) => db.insert(head, tail, width, values).await,
            Self::Postgres(db) => Box::pin(db.insert(head, tail, width, values)).await,
        }
    }
}

/// What a row can be read as: one value, or a tuple of them.
pub trait Columns: TryGetableMany + Send + 'static {
    fn read(row: &rusqlite::Row) -> rusqlite::Result<Self>;
}

macro_rules! single {
    ($($value:ty),*) => {$(
        impl Columns for $value {
            fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
                row.get(0)
            }
        }
    )*};
}

macro_rules! tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first, $($rest),+> Columns for ($first, $($rest),+)
        where
            $first: TryGetable + FromSql + Send + 'static,
            $($rest: TryGetable + FromSql + Send + 'static),+
        {
            fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
                row.try_into()
            }
        }
        tuples!($($rest)+);
    };
}

single!(i64, Option<i64>, String, Option<String>, Vec<u8>);
tuples!(A B C D E F G H I);
