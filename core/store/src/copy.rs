//! Copying a whole database into an empty one, of either kind. Restores and moves to Postgres are both this.

use std::path::Path;

use hookwright_migrations::{Migrator, MigratorTrait};
use hookwright_model::{Code, Error, Result};
use sea_orm::{ConnectionTrait, Database, DatabaseConnection, DbBackend, IsolationLevel, TransactionTrait};

use crate::{Location, Sql, Store, Value, connect, sql, sql::failure};

const PAGE_ROWS: usize = 1024;
const PAGE_BYTES: i64 = 8 << 20;

struct Table {
    name: String,
    /// Each with its SQLite type, and its place from 1 in the primary key.
    columns: Vec<(String, String, i64)>,
}

impl Store {
    /// Copies this database as it is at one moment, while writes go on. The file must be new.
    pub async fn back_up(&self, file: &Path) -> Result<()> {
        if self.is_postgres() {
            copy_from(self.reader(), &Location::Sqlite(file.to_owned())).await.map(drop)
        } else {
            sql!("VACUUM INTO ?", file.to_string_lossy().into_owned()).run(self.reader()).await.map(drop)
        }
    }
}

/// Copies a database that no server is using. Gives the number of rows.
pub async fn copy(source: &Location, target: &Location) -> Result<u64> {
    if let Location::Sqlite(path) = source
        && !path.is_file()
    {
        return Err(Error::not_found("database", &path.to_string_lossy()));
    }
    let source = connect::open(source).await?;
    let rows = copy_from(&source.bulk, target).await;
    source.close().await;
    rows
}

async fn copy_from(source: &DatabaseConnection, target: &Location) -> Result<u64> {
    let target = connect::open(target).await?;
    let rows = copy_tables(source, &target.bulk).await;
    target.close().await;
    rows
}

async fn copy_tables(source: &DatabaseConnection, target: &DatabaseConnection) -> Result<u64> {
    let is_postgres = |db: &DatabaseConnection| db.get_database_backend() == DbBackend::Postgres;
    let isolation = is_postgres(source).then_some(IsolationLevel::RepeatableRead);
    let from = source.begin_with_config(isolation, None).await.map_err(failure)?;
    let to = target.begin().await.map_err(failure)?;
    for (_, side) in [(source, &from), (target, &to)].into_iter().filter(|(db, _)| is_postgres(db)) {
        sql!("SET LOCAL idle_in_transaction_session_timeout = 0").run(side).await?;
    }
    if sql!("SELECT COUNT(*) FROM documents").one::<i64>(&to).await? != Some(0) {
        return Err(Error::new(Code::Conflict, "the target database is in use already; copy into an empty one"));
    }
    sql!("DELETE FROM counters").run(&to).await?;
    let mut rows = 0;
    for table in tables().await? {
        rows += table.copy(&from, &to).await?;
    }
    to.commit().await.map_err(failure)?;
    Ok(rows)
}

/// Read from a freshly migrated database, so that a new table cannot be forgotten.
async fn tables() -> Result<Vec<Table>> {
    let model = Database::connect("sqlite::memory:").await.map_err(failure)?;
    Migrator::up(&model, None).await.map_err(failure)?;
    // The keys are filed afresh when the copy is first opened.
    let names = "SELECT name FROM sqlite_master WHERE type = 'table'
        AND name NOT IN ('seaql_migrations', 'nodes', 'event_keys', 'event_keys_filed')";
    let mut tables = Vec::new();
    for name in sql!(names).all::<String>(&model).await? {
        let columns = sql!("SELECT name, type, pk FROM pragma_table_info(?)", &name).all(&model).await?;
        tables.push(Table { name, columns });
    }
    Ok(tables)
}

impl Table {
    async fn copy(&self, from: &impl ConnectionTrait, to: &impl ConnectionTrait) -> Result<u64> {
        let Self { name, columns } = self;
        let mut key: Vec<usize> = (0..columns.len()).filter(|index| columns[*index].2 > 0).collect();
        key.sort_by_key(|index| columns[*index].2);
        let order = key.iter().map(|index| columns[*index].0.as_str()).collect::<Vec<_>>().join(", ");
        let names = columns.iter().map(|column| column.0.as_str()).collect::<Vec<_>>().join(", ");
        let sized = columns.iter().filter(|column| column.1 != "INTEGER");
        let size = sized.fold("0".to_owned(), |sum, column| format!("{sum} + COALESCE(length({}), 0)", column.0));
        let (mut after, mut copied) = (None::<Vec<Value>>, 0);
        loop {
            let page = |what: &str, limit: usize| {
                let select = sql!(format!("SELECT {what} FROM {name}"));
                let select = match after.clone() {
                    Some(after) => select.then(sql!(format!("WHERE ({order}) >"))).list(after),
                    None => select,
                };
                select.then(sql!(format!("ORDER BY {order} LIMIT ?"), limit as i64))
            };
            let sizes: Vec<i64> = page(&format!("CAST({size} AS BIGINT)"), PAGE_ROWS).all(from).await?;
            let mut bytes = 0;
            let fitting = sizes.iter().take_while(|size| (bytes < PAGE_BYTES, bytes += **size).0).count();
            let mut rows = Vec::new();
            for row in page(&names, fitting).rows(from).await? {
                let values = columns.iter().enumerate().map(|(index, column)| match column.1.as_str() {
                    "INTEGER" => row.try_get_by_index::<Option<i64>>(index).map(Value::from),
                    "BLOB" => row.try_get_by_index::<Option<Vec<u8>>>(index).map(Value::from),
                    _ => row.try_get_by_index::<Option<String>>(index).map(Value::from),
                });
                rows.push(values.collect::<Result<Vec<_>, _>>().map_err(failure)?);
            }
            let Some(last) = rows.last() else { return Ok(copied) };
            after = Some(key.iter().map(|index| last[*index].clone()).collect());
            copied += rows.len() as u64;
            Sql::insert(to, &format!("INSERT INTO {name} ({names})"), rows, "").await?;
        }
    }
}
