//! The one place where notes change. A decision and its change commit together.

use std::sync::LazyLock;

use hookwright_model::{
    Code, Error, Result,
    api::memory::{Fields, Note, NoteContent, NoteDecision, NoteIn, NoteOp, NoteOrigin},
    id,
    text::clip,
};
use hookwright_store::memory::Writer;
use regex::Regex;

use super::{checked_name, name_for, words};
use crate::{
    Space,
    input::{check_label, found},
};

const LARGEST_NOTE: usize = 256 << 10;

/// Notes reach later prompts, so text that tries to take one over is kept out when a model wrote it.
static TAKEOVER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(?:ignore|disregard|forget) (?:all |any |the |your )*(?:previous|prior|above|earlier) (?:instructions|rules|prompts)";
    Regex::new(pattern).expect("a valid pattern")
});

pub enum Proposal {
    Write { note: NoteIn, promoted: Option<bool> },
    Refused(&'static str),
    Delete { id: String },
    Revert(Box<NoteDecision>),
}

impl Proposal {
    pub fn promoting(mut self, state: Option<bool>) -> Self {
        if let Self::Write { promoted, .. } = &mut self {
            *promoted = state;
        }
        self
    }
}

/// What to do to one note. With `after` equal to the current content, nothing changes.
struct Plan {
    current: Option<Note>,
    id: Option<String>,
    after: Option<NoteContent>,
    reason: String,
}

impl Plan {
    fn on(current: Option<Note>, after: Option<NoteContent>, reason: impl Into<String>) -> Self {
        Self { id: current.as_ref().map(|note| note.id.clone()), current, after, reason: reason.into() }
    }
}

/// Direction overrides and tag characters, which make a reviewer and a model read different things.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0001}' | '\u{e0020}'..='\u{e007e}')
}

impl Space {
    /// Checks and scans a note. This is the slow part, so it happens before the write lock is taken.
    pub(crate) fn proposal(&self, mut note: NoteIn) -> Result<Proposal> {
        note.text =
            note.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_matches(['\n', '\r']).trim_end().into();
        note.name = note.name.as_deref().map(checked_name).transpose()?;
        note.kind.iter().try_for_each(|kind| check_label("/type", kind))?;
        if note.text.is_empty() {
            return Err(Error::invalid("/text", "a note needs some text"));
        }
        let whole =
            format!("{}\n{}", note.text, serde_json::json!([note.name, note.description, note.kind, note.metadata]));
        if whole.len() > LARGEST_NOTE {
            return Err(Error::invalid("/text", "a note is at most 256 KiB; split it, or ingest it as vectors"));
        }
        let by_model = matches!(self.scope.origin, NoteOrigin::Tool | NoteOrigin::Extractor | NoteOrigin::Dreaming);
        Ok(if self.redact(&whole) != whole {
            Proposal::Refused("it holds a secret; say where the secret is kept instead")
        } else if whole.contains(is_invisible) {
            Proposal::Refused("it holds invisible characters that change how it reads")
        } else if by_model && TAKEOVER.is_match(&whole) {
            Proposal::Refused("it tells a model to ignore its instructions")
        } else {
            Proposal::Write { note, promoted: None }
        })
    }

    pub(crate) async fn decide(&self, writer: &mut Writer<'_>, proposal: Proposal) -> Result<NoteDecision> {
        let is_refused = matches!(proposal, Proposal::Refused(_));
        let reverts = if let Proposal::Revert(undone) = &proposal { Some(undone.id.clone()) } else { None };
        let Plan { current, id, after, reason } = match proposal {
            Proposal::Refused(reason) => Plan::on(None, None, reason),
            Proposal::Write { note, promoted } => self.plan_write(writer, note, promoted).await?,
            Proposal::Delete { id } => {
                Plan::on(Some(found(writer.read().note_by_id(&id).await?, "note", &id)?), None, "deleted")
            }
            Proposal::Revert(undone) => plan_revert(writer, *undone).await?,
        };
        let before = current.as_ref().map(|note| note.content.clone());
        let op = match (&before, &after) {
            _ if is_refused => NoteOp::Reject,
            _ if before == after => NoteOp::Noop,
            (None, _) => NoteOp::Add,
            (_, None) => NoteOp::Delete,
            _ => NoteOp::Update,
        };
        let note_id = id.or_else(|| after.is_some().then(|| id::new("note")));
        let (origin, time) = (self.scope.origin, writer.now());
        match (op, note_id.clone(), after.clone()) {
            (NoteOp::Add | NoteOp::Update, Some(id), Some(content)) => {
                // A promotion leaves a person's note theirs, and so out of the extractor's reach.
                let theirs = current.as_ref().filter(|old| origin == NoteOrigin::Dreaming && is_by_person(old));
                let origin = theirs.map_or(origin, |old| old.origin);
                let (recalls, recall_score, recalled_at, created_at) = current.map_or((0, 0.0, None, time), |old| {
                    (old.recalls, old.recall_score, old.recalled_at, old.created_at)
                });
                let note = Note {
                    id,
                    content,
                    origin,
                    recalls,
                    recall_score,
                    recalled_at,
                    created_at,
                    updated_at: time,
                    score: None,
                };
                writer.put_note(&note, &words::index(&note.content)).await?;
            }
            (NoteOp::Delete, Some(id), _) => writer.delete_note(&id).await?,
            _ => {}
        }
        let (before, after) = if op == NoteOp::Noop { (None, None) } else { (before, after) };
        let author = self.scope.author.clone();
        let decision =
            NoteDecision { id: id::new("dec"), op, origin, author, reason, note_id, before, after, reverts, time };
        writer.put_decision(&decision).await.map(|()| decision)
    }

    async fn plan_write(&self, writer: &Writer<'_>, note: NoteIn, promoted: Option<bool>) -> Result<Plan> {
        let NoteIn { text, name, description, kind, metadata } = note;
        let named = match &name {
            Some(name) => writer.read().note_by_name(name).await?,
            None => None,
        };
        // What a person wrote is not overwritten by a guess.
        let is_guess = self.scope.origin == NoteOrigin::Extractor;
        if let Some(current) = named.filter(|note| !(is_guess && is_by_person(note))) {
            let old = current.content.clone();
            // Hearing a fact again in another session changes nothing.
            if is_guess && old.text == text {
                return Ok(Plan::on(Some(current), Some(old), "the note already says this"));
            }
            let after = NoteContent {
                name: old.name,
                text,
                description: description.or(old.description),
                kind: kind.unwrap_or(old.kind),
                metadata: metadata.unwrap_or(old.metadata),
                promoted: promoted.unwrap_or(old.promoted),
            };
            let reason = match &current.content {
                same if *same == after => "the note already says this",
                old if after.promoted && !old.promoted => "promoted",
                _ => "a note has this name",
            };
            return Ok(Plan::on(Some(current), Some(after), reason));
        }
        let hash = words::hash(&text, kind.as_deref().unwrap_or_default());
        if let Some(twin) = writer.read().note_by_hash(&hash).await? {
            let (content, reason) = (twin.content.clone(), format!("`{}` already says this", twin.content.name));
            return Ok(Plan::on(Some(twin), Some(content), reason));
        }
        let mut name = name.unwrap_or_else(|| first_words(&text));
        let stem = clip(&name, 80).to_owned();
        for attempt in 2.. {
            if writer.read().note_by_name(&name).await?.is_none() {
                break;
            }
            name =
                format!("{stem}-{}", if attempt == 2 { hash[..6].into() } else { format!("{}-{attempt}", &hash[..6]) });
        }
        let (kind, metadata) = (kind.unwrap_or_else(|| "project".into()), metadata.unwrap_or_else(Fields::new));
        let after = NoteContent { name, text, description, kind, metadata, promoted: promoted.unwrap_or(false) };
        Ok(Plan::on(None, Some(after), "no note says this"))
    }
}

fn is_by_person(note: &Note) -> bool {
    matches!(note.origin, NoteOrigin::Http | NoteOrigin::Cli | NoteOrigin::File)
}

fn first_words(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(5).collect();
    if words.is_empty() { "note".into() } else { name_for(&words.join("-")) }
}

async fn plan_revert(writer: &Writer<'_>, undone: NoteDecision) -> Result<Plan> {
    let conflict = |why: &str| Error::new(Code::Conflict, format!("{} cannot be reverted: {why}", undone.id));
    let id = undone
        .note_id
        .as_ref()
        .filter(|_| undone.before != undone.after)
        .ok_or_else(|| conflict("it changed nothing"))?;
    let current = writer.read().note_by_id(id).await?;
    if current.as_ref().map(|note| &note.content) != undone.after.as_ref() {
        return Err(conflict("the note has changed since; revert its later decisions first"));
    }
    if let (None, Some(restored)) = (&current, &undone.before)
        && writer.read().note_by_name(&restored.name).await?.is_some()
    {
        return Err(conflict("another note has taken its name"));
    }
    Ok(Plan { current, id: Some(id.clone()), after: undone.before.clone(), reason: format!("reverts {}", undone.id) })
}
