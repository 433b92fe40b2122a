//! Markdown notes: the calls that change them, all of which end in the controller.

mod controller;
mod files;
mod recall;
mod words;

pub(crate) use controller::Proposal;
pub use files::name_of_file;
use hookwright_model::{
    Error, Result,
    api::{
        Page, Window,
        memory::{DecisionFilter, Note, NoteDecision, NoteIn, NoteOp},
    },
    hook::slug,
    text::clip,
};
pub(crate) use recall::decay;
use unicode_normalization::UnicodeNormalization;

use crate::{
    Space,
    input::{check_filters, check_key, digest, found},
};

/// A name as it is stored. Letter case, spaces and the encoding of accents do not tell two notes apart.
fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join("-").to_lowercase().nfc().collect()
}

/// A name may be in any script, and is safe as the name of a file.
fn checked_name(name: &str) -> Result<String> {
    let plain = folded(name);
    if !plain.is_empty() && slug(&plain) == plain {
        return Ok(plain);
    }
    let rule = "use up to 100 bytes of letters, digits, spaces, `-`, `_` and `.`, starting with a letter or digit";
    Err(Error::invalid("/name", format!("`{}` cannot be a name; {rule}", clip(name, 100).escape_debug())))
}

/// A note's name for any text. Texts that differ in more than case and spacing get different names.
pub(crate) fn name_for(text: &str) -> String {
    let plain = folded(text).replace('/', "--");
    let name = slug(&plain);
    if name == plain && !name.is_empty() {
        return name;
    }
    slug(&format!("{}-{}", clip(&name, 80), &digest(plain)[..8]))
}

/// Turns a refusal, which stays on record, into an error.
fn accepted(decision: NoteDecision) -> Result<NoteDecision> {
    if decision.op != NoteOp::Reject {
        return Ok(decision);
    }
    Err(Error::invalid("/text", format!("the note was rejected: {} (decision {})", decision.reason, decision.id)))
}

impl Space {
    /// By id or by name.
    pub async fn note(&self, key: &str) -> Result<Note> {
        found(self.find_note(key).await?, "note", key)
    }

    async fn find_note(&self, key: &str) -> Result<Option<Note>> {
        check_key("/id", key)?;
        match self.read().note_by_id(key).await? {
            None => self.read().note_by_name(&folded(key)).await,
            found => Ok(found),
        }
    }

    /// Gives the controller's decision, whatever it is.
    pub async fn propose(&self, note: NoteIn) -> Result<NoteDecision> {
        self.submit(self.proposal(note)?).await
    }

    /// As [`Space::propose`], but a rejection is an error.
    pub async fn save_note(&self, note: NoteIn) -> Result<NoteDecision> {
        accepted(self.propose(note).await?)
    }

    /// Fields that are left out keep their values.
    pub async fn update_note(&self, key: &str, note: NoteIn) -> Result<NoteDecision> {
        let name = self.note(key).await?.content.name;
        if note.name.as_ref().is_some_and(|other| folded(other) != name) {
            return Err(Error::invalid("/name", format!("a note keeps its name, `{name}`; add a new note instead")));
        }
        self.save_note(NoteIn { name: Some(name), ..note }).await
    }

    pub async fn delete_note(&self, key: &str) -> Result<NoteDecision> {
        self.submit(Proposal::Delete { id: self.note(key).await?.id }).await
    }

    /// Undoes an add, an update or a delete, if the note is still as that decision left it.
    pub async fn revert(&self, decision: &str) -> Result<NoteDecision> {
        self.submit(Proposal::Revert(Box::new(self.decision(decision).await?))).await
    }

    pub async fn decision(&self, id: &str) -> Result<NoteDecision> {
        check_key("/id", id)?;
        found(self.read().decision(id).await?, "decision", id)
    }

    pub async fn decisions(&self, mut filter: DecisionFilter, window: Window) -> Result<Page<NoteDecision>> {
        check_filters([("/note", &filter.note)])?;
        if let Some(key) = &filter.note
            && let Some(note) = self.find_note(key).await?
        {
            filter.note = Some(note.id);
        }
        self.read().decisions(&filter, window).await
    }

    async fn submit(&self, proposal: Proposal) -> Result<NoteDecision> {
        let mut writer = self.write().await?;
        let decision = self.decide(&mut writer, proposal).await?;
        writer.commit().await.map(|()| decision)
    }
}

#[cfg(test)]
mod tests {
    use super::name_for;

    #[test]
    fn names_are_valid_and_keep_texts_apart() {
        assert_eq!(name_for("Deploy Day"), "deploy-day");
        let names = ["設計", "決定", "a?", "a!", "a/b", "a-b", "", &"x".repeat(300)].map(name_for);
        assert!(names.iter().all(|name| super::checked_name(name).is_ok_and(|same| same == *name)), "{names:?}");
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    }
}
