//! Notes with their index of words, their decisions, and the inbox.
//!
//! The index is a plain table, so that both databases rank alike.

use std::collections::BTreeMap;

use hookwright_model::{
    Result,
    api::{
        Page, Window,
        memory::{DecisionFilter, InboxItem, Note, NoteDecision},
    },
};

use serde::Serialize;

use super::{Reader, Writer, json, starts_with};
use crate::{Db, Sql, row, sql};

/// What finds a note again.
pub struct Indexed {
    /// The same for texts that count as duplicates.
    pub hash: String,
    /// How often it uses each term.
    pub terms: BTreeMap<String, i64>,
}

/// The word that stands for a plain enum in JSON.
fn word(value: impl Serialize) -> Option<String> {
    serde_json::to_value(value).ok()?.as_str().map(Into::into)
}

impl<C: Db> Reader<'_, C> {
    pub async fn note_by_id(&self, id: &str) -> Result<Option<Note>> {
        self.one(self.bodies("notes").and("id = ?", Some(id))).await
    }

    pub async fn note_by_name(&self, name: &str) -> Result<Option<Note>> {
        self.one(self.bodies("notes").and("name = ?", Some(name))).await
    }

    pub async fn note_by_hash(&self, hash: &str) -> Result<Option<Note>> {
        self.one(self.bodies("notes").and("hash = ?", Some(hash))).await
    }

    pub async fn notes(&self, kind: Option<&str>, window: Window) -> Result<Page<Note>> {
        self.page(self.bodies("notes").and("kind = ?", kind), window).await
    }

    /// The most recalled first, among the notes that are promoted or among those that are not.
    pub async fn recalled_notes(&self, promoted: bool, min_recalls: i64, limit: usize) -> Result<Vec<Note>> {
        let rest = "AND promoted = ? AND recalls >= ? ORDER BY recalls DESC, position DESC LIMIT ?";
        self.all(self.bodies("notes").then(sql!(rest, i64::from(promoted), min_recalls, limit as i64))).await
    }

    /// How many notes there are, and how many words they have in all.
    pub async fn note_totals(&self) -> Result<(i64, i64)> {
        let query = "SELECT COUNT(*), CAST(COALESCE(SUM(words), 0) AS BIGINT) FROM memory_notes WHERE workspace = ?";
        Ok(sql!(query, self.workspace).one(self.db).await?.unwrap_or_default())
    }

    /// The first indexed terms that start with `prefix`, each with the number of notes that use it.
    pub async fn terms_from(&self, prefix: &str, limit: i64) -> Result<Vec<(String, i64)>> {
        let query = sql!("SELECT term, COUNT(*) FROM memory_terms WHERE workspace = ?", self.workspace);
        query
            .then(starts_with("term", prefix))
            .then(sql!("GROUP BY term ORDER BY term LIMIT ?", limit))
            .all(self.db)
            .await
    }

    /// The notes with the best BM25 scores (k1 1.2, b 0.75) for weighted terms.
    pub async fn rank_notes(
        &self,
        weights: &BTreeMap<String, f64>,
        mean_words: f64,
        kind: Option<&str>,
        limit: usize,
    ) -> Result<Vec<(Note, f64)>> {
        let cases = weights.iter().map(|(term, weight)| sql!("WHEN ? THEN ?", term, *weight));
        let scores = cases
            .fold(sql!("SELECT note, SUM(CASE term"), Sql::then)
            .then(sql!("END * uses * 2.2 / (uses + 0.3 + 0.9 * words / ?)) AS score", mean_words))
            .then(sql!("FROM memory_terms WHERE workspace = ? AND term IN", self.workspace))
            .list(weights.keys())
            .and("(SELECT kind FROM memory_notes WHERE position = note) = ?", kind)
            .then(sql!("GROUP BY note ORDER BY score DESC, note DESC LIMIT ?", limit as i64));
        let query = sql!("SELECT body, score FROM (").then(scores);
        let query = query.then(sql!(") AS best JOIN memory_notes ON position = note ORDER BY score DESC, note DESC"));
        let rows: Vec<(String, f64)> = query.all(self.db).await?;
        rows.into_iter().map(|(body, score)| Ok((super::parse(&body)?, score))).collect()
    }

    pub async fn decision(&self, id: &str) -> Result<Option<NoteDecision>> {
        self.one(self.bodies("decisions").and("id = ?", Some(id))).await
    }

    /// `filter.note` is an id.
    pub async fn decisions(&self, filter: &DecisionFilter, window: Window) -> Result<Page<NoteDecision>> {
        let query = self.bodies("decisions").and("note = ?", filter.note.as_ref());
        self.page(query.and("op = ?", word(filter.op)).and("origin = ?", word(filter.origin)), window).await
    }

    pub async fn inbox(&self, only_waiting: bool, window: Window) -> Result<Page<InboxItem>> {
        self.page(self.bodies("inbox").and("waiting = ?", only_waiting.then_some(1_i64)), window).await
    }

    /// The oldest candidate that waits, with its position.
    pub async fn next_waiting(&self) -> Result<Option<(i64, InboxItem)>> {
        Ok(self.placed(self.bodies("inbox").then(sql!("AND waiting = 1 ORDER BY position LIMIT 1"))).await?.pop())
    }

    pub async fn waiting_count(&self) -> Result<i64> {
        let query = "SELECT COUNT(*) FROM memory_inbox WHERE workspace = ? AND waiting = 1";
        Ok(sql!(query, self.workspace).one(self.db).await?.unwrap_or_default())
    }
}

impl Writer<'_> {
    pub async fn put_note(&mut self, note: &Note, index: &Indexed) -> Result<()> {
        self.delete_note(&note.id).await?;
        let (position, workspace, words) = (self.mark(), self.workspace, index.terms.values().sum::<i64>());
        let (content, promoted) = (&note.content, i64::from(note.content.promoted));
        let head =
            "INSERT INTO memory_notes (position, workspace, id, name, kind, hash, words, promoted, recalls, body)";
        let (name, kind, body) = (&content.name, &content.kind, json(note)?);
        let stored = row![position, workspace, &note.id, name, kind, &index.hash, words, promoted, note.recalls, body];
        Sql::insert(self.tx.db(), head, vec![stored], "").await?;
        let terms = index.terms.iter().map(|(term, uses)| row![workspace, term, position, *uses, words]).collect();
        Sql::insert(self.tx.db(), "INSERT INTO memory_terms (workspace, term, note, uses, words)", terms, "").await
    }

    pub async fn delete_note(&mut self, id: &str) -> Result<()> {
        let terms =
            "DELETE FROM memory_terms WHERE note = (SELECT position FROM memory_notes WHERE workspace = ? AND id = ?)";
        sql!(terms, self.workspace, id).run(self.tx.db()).await?;
        self.delete("notes", sql!("AND id = ?", id)).await.map(drop)
    }

    /// Saves a note whose content has not changed.
    pub async fn put_recalls(&mut self, note: &Note) -> Result<()> {
        let update = "UPDATE memory_notes SET recalls = ?, body = ? WHERE workspace = ? AND id = ?";
        sql!(update, note.recalls, json(note)?, self.workspace, &note.id).run(self.tx.db()).await.map(drop)
    }

    pub async fn put_decision(&mut self, decision: &NoteDecision) -> Result<()> {
        let NoteDecision { id, op, origin, note_id, .. } = decision;
        let head = "INSERT INTO memory_decisions (position, workspace, id, op, origin, note, body)";
        let stored = row![self.mark(), self.workspace, id, word(op), word(origin), note_id.clone(), json(decision)?];
        Sql::insert(self.tx.db(), head, vec![stored], "").await
    }

    /// Stages a candidate, or with a position replaces the one that is there.
    pub async fn put_candidate(&mut self, position: Option<i64>, item: &InboxItem) -> Result<()> {
        let upsert = "INSERT INTO memory_inbox (position, workspace, waiting, body) VALUES (?, ?, ?, ?)
            ON CONFLICT (position) DO UPDATE SET waiting = excluded.waiting, body = excluded.body";
        let (position, waiting) = (position.unwrap_or_else(|| self.mark()), i64::from(item.decision_id.is_none()));
        sql!(upsert, position, self.workspace, waiting, json(item)?).run(self.tx.db()).await.map(drop)
    }
}
