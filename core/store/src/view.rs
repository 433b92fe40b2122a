//! Which part of history a reader may see.

use crate::{Sql, sql};

#[derive(Clone, Debug, Default)]
pub struct View {
    /// Nothing means all of them.
    pub workspaces: Option<Vec<String>>,
    /// Hides other senders' sessions.
    pub own: Option<Own>,
}

#[derive(Clone, Debug)]
pub struct Own {
    pub sender: String,
    /// One more session that may be read: the one that a run works for.
    pub session: Option<String>,
}

impl View {
    /// Adds the conditions to a query that has a `WHERE`.
    pub(crate) fn narrow(&self, query: Sql) -> Sql {
        self.narrow_by(query, "workspace")
    }

    /// The same, for a query that has a better index than the workspace's.
    pub(crate) fn filter(&self, query: Sql) -> Sql {
        self.narrow_by(query, "workspace || ''")
    }

    fn narrow_by(&self, query: Sql, column: &str) -> Sql {
        let query = match self.workspaces.as_deref() {
            None => query,
            Some([one]) => query.and(&format!("{column} = ?"), Some(one)),
            Some(many) => query.then(sql!(format!("AND {column} IN"))).list(many),
        };
        match &self.own {
            None => query,
            Some(own) => {
                query.then(sql!("AND (session IS NULL OR sender = ? OR session = ?)", &own.sender, own.session.clone()))
            }
        }
    }
}
