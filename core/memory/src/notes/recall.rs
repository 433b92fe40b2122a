//! Ranked recall of notes. It needs no model.

use std::collections::{BTreeMap, HashSet};

use hookwright_model::{
    Result, Time,
    api::{
        Page, Window,
        memory::{Note, NoteFilter},
    },
};

use super::words;
use crate::{Space, input::check_filters};

/// Only a search's first results count as recalled.
const COUNTED: usize = 5;
/// Recency only breaks near ties.
const RECENCY_WEIGHT: f64 = 0.05;
const PREFIX_WEIGHT: f64 = 0.4;
const TERMS_PER_PREFIX: i64 = 8;

/// 1 now, and half as much every 14 days.
pub fn decay(since: Time) -> f64 {
    0.5_f64.powf((hookwright_store::now() - since).as_seconds_f64().max(0.0) / (14.0 * 86_400.0))
}

impl Space {
    /// With a query, the best matches first. Without one, the most recently changed.
    pub async fn notes(&self, filter: &NoteFilter, window: Window) -> Result<Page<Note>> {
        check_filters([("/type", &filter.kind)])?;
        let Some(query) = filter.q.as_ref().filter(|query| !query.trim().is_empty()) else {
            return self.read().notes(filter.kind.as_deref(), window).await;
        };
        let items = self.search_notes(query, filter.kind.as_deref(), window.limit).await?;
        if self.scope.may_write
            && !items.is_empty()
            && let Err(error) = self.count_recalls(&items[..items.len().min(COUNTED)]).await
        {
            tracing::warn!(%error, "a recall was not counted");
        }
        Ok(Page { items, next: None })
    }

    pub(crate) async fn search_notes(&self, query: &str, kind: Option<&str>, limit: usize) -> Result<Vec<Note>> {
        let (count, words) = self.read().note_totals().await?;
        let rarity = |uses: i64| (1.0 + ((count - uses).max(0) as f64 + 0.5) / (uses as f64 + 0.5)).ln();
        let mut weights = BTreeMap::new();
        for asked in words::query(query) {
            let reach = if words::is_prefix(&asked) { TERMS_PER_PREFIX } else { 1 };
            let mut found = self.read().terms_from(&asked, reach).await?;
            found.retain(|(term, _)| reach > 1 || *term == asked);
            // Counted together, so that a rare longer word never outweighs the word that was asked for.
            let together = found.iter().map(|(_, uses)| uses).sum();
            for (term, uses) in found {
                let weight = if term == asked { rarity(uses) } else { rarity(together) * PREFIX_WEIGHT };
                weights.entry(term).and_modify(|other| *other = weight.max(*other)).or_insert(weight);
            }
        }
        if weights.is_empty() {
            return Ok(Vec::new());
        }
        let mean_words = (words as f64 / count.max(1) as f64).max(1.0);
        let ranked = self.read().rank_notes(&weights, mean_words, kind, limit + COUNTED).await?;
        let best = ranked.first().map_or(1.0, |(_, relevance)| *relevance);
        let scored = ranked.into_iter().map(|(note, relevance)| {
            (relevance / best * (1.0 - RECENCY_WEIGHT) + decay(note.updated_at) * RECENCY_WEIGHT, note)
        });
        Ok(best_first(scored.collect(), limit).map(|(score, note)| Note { score: Some(score), ..note }).collect())
    }

    async fn count_recalls(&self, recalled: &[Note]) -> Result<()> {
        let mut writer = self.write().await?;
        for Note { id, score, .. } in recalled {
            let (Some(mut note), Some(score)) = (writer.read().note_by_id(id).await?, *score) else { continue };
            note.recall_score = if note.recalls == 0 { score } else { 0.8 * note.recall_score + 0.2 * score };
            note.recalls += 1;
            note.recalled_at = Some(writer.now());
            writer.put_recalls(&note).await?;
        }
        writer.commit().await
    }

    /// For a session that has asked nothing yet: promoted notes, then those that are recent or often recalled.
    pub(crate) async fn useful_notes(&self, kind: Option<&str>, limit: usize) -> Result<Vec<Note>> {
        let mut notes = self.read().recalled_notes(true, 0, limit).await?;
        notes.extend(self.read().notes(kind, Window::newest(limit)).await?.items);
        notes.extend(self.read().recalled_notes(false, 1, limit).await?);
        let mut seen = HashSet::new();
        notes.retain(|note| kind.is_none_or(|kind| kind == note.content.kind) && seen.insert(note.id.clone()));
        let usefulness = |note: &Note| {
            let used = note.recalled_at.map_or(0.0, decay) * (note.recalls as f64 / 5.0).min(1.0);
            f64::from(u8::from(note.content.promoted)) * 2.0 + decay(note.updated_at) + used
        };
        let scored = notes.into_iter().map(|note| (usefulness(&note), note));
        Ok(best_first(scored.collect(), limit).map(|(_, note)| note).collect())
    }
}

fn best_first(mut scored: Vec<(f64, Note)>, limit: usize) -> impl Iterator<Item = (f64, Note)> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(limit)
}
