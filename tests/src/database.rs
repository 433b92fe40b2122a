//! A database of its own for each test.

use std::process::Command;

const POSTGRES: &str = "HOOKWRIGHT_TEST_POSTGRES";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Db {
    Sqlite,
    Postgres,
}

impl Db {
    /// `None`, with the test skipped loudly, when no Postgres was given.
    pub fn postgres() -> Option<Self> {
        if std::env::var_os(POSTGRES).is_none() {
            crate::skip(&format!("{POSTGRES} is not set"));
            return None;
        }
        Some(Self::Postgres)
    }
}

/// A new Postgres database, dropped with this value.
pub struct Database {
    pub url: String,
    name: String,
    admin_url: String,
}

impl Database {
    pub fn create() -> Self {
        let admin_url = std::env::var(POSTGRES).expect(POSTGRES);
        let name = format!("hookwright_test_{}_{:016x}", std::process::id(), fastrand::u64(..));
        psql(&admin_url, &format!("CREATE DATABASE {name}")).expect("creating a database");
        let (address, options) = admin_url.split_at(admin_url.find('?').unwrap_or(admin_url.len()));
        let (host, _) = address.rsplit_once('/').expect("a Postgres URL that ends in a database's name");
        Self { url: format!("{host}/{name}{options}"), name, admin_url }
    }

    /// Runs SQL and gives its rows, one a line.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        psql(&self.url, sql).unwrap()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = psql(&self.admin_url, &format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}

fn psql(url: &str, sql: &str) -> Result<String, String> {
    let output = Command::new("psql").args(["-XAtq", "-c", sql, url]).output().map_err(|e| format!("psql: {e}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
