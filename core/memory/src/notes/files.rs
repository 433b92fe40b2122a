//! Notes as markdown files with YAML front matter.

use hookwright_model::{
    Code, Error, Result,
    api::{
        Page, Window,
        memory::{Fields, NoteContent, NoteDecision, NoteFile, NoteIn, NoteOrigin},
    },
    yaml::Documents,
};
use serde_json::{Value, json};

use super::name_for;
use crate::Space;

fn write(NoteContent { name, text, description, kind, metadata, promoted }: NoteContent) -> NoteFile {
    let fields = [
        ("type", Some(json!(kind))),
        ("description", description.map(Value::from)),
        ("promoted", promoted.then_some(json!(true))),
        ("metadata", (!metadata.is_empty()).then(|| metadata.into())),
    ];
    // JSON is YAML too, and needs no rules for quoting.
    let head: String = fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", value?))).collect();
    NoteFile { path: format!("{name}.md"), text: format!("---\n{head}---\n\n{text}\n") }
}

/// The name of the note that a file holds. `path` is relative to the folder of notes.
pub fn name_of_file(path: &str) -> String {
    name_for(path.rsplit_once('.').map_or(path, |(stem, _)| stem))
}

/// The path names the note. Front matter that we do not know is kept as metadata.
fn read(file: &NoteFile) -> Result<(NoteIn, Option<bool>)> {
    let text = file.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n") + "\n";
    let lines: Vec<&str> = text.trim_start_matches('\n').split_inclusive('\n').collect();
    let is_fence = |line: &&str| line.trim_end() == "---";
    let end = lines.iter().skip(1).position(is_fence).filter(|_| lines.first().is_some_and(is_fence));
    let (mut fields, mut body) = (Fields::new(), lines.as_slice());
    if let Some(end) = end {
        let head = Documents::read(&lines[..=end].concat())
            .map_err(|fault| Error::fields(Code::ValidationFailed, vec![fault]))?;
        match head.values.into_iter().next() {
            Some(Value::Object(found)) => (fields, body) = (found, &lines[end + 2..]),
            None | Some(Value::Null) => body = &lines[end + 2..],
            // Text between two rules.
            Some(_) => {}
        }
    }
    let mut take = |key: &str| {
        fields.get(key).is_some_and(Value::is_string).then(|| fields.shift_remove(key)?.as_str().map(String::from))?
    };
    let (kind, description) = (take("type"), take("description"));
    let promoted = fields.shift_remove("promoted").and_then(|value| value.as_bool());
    if let Some(Value::Object(metadata)) = fields.get("metadata").cloned() {
        fields.shift_remove("metadata");
        fields.extend(metadata);
    }
    let metadata = (!fields.is_empty()).then_some(fields);
    Ok((NoteIn { text: body.concat(), name: Some(name_of_file(&file.path)), description, kind, metadata }, promoted))
}

impl Space {
    pub async fn export_notes(&self, window: Window) -> Result<Page<NoteFile>> {
        Ok(self.read().notes(None, window).await?.map(|note| write(note.content)))
    }

    /// Gives the controller's decision, whatever it is.
    pub async fn import_note(&self, file: &NoteFile) -> Result<NoteDecision> {
        let (space, (note, promoted)) = (self.clone().via(NoteOrigin::File), read(file)?);
        space.submit(space.proposal(note)?.promoting(promoted)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_comes_back_as_it_left() {
        let metadata = json!({"type": "x", "list": ["a: b", 1]}).as_object().cloned().unwrap();
        let (text, description) =
            ("---\nnot: front matter\n---\nBody".to_owned(), Some("One: \"two\"\nthree".to_owned()));
        let content =
            NoteContent { name: "a.b".into(), text, description, kind: "no".into(), metadata, promoted: true };
        let mut file = write(content.clone());
        file.text = format!("\u{feff}{}", file.text.replace('\n', "\r\n"));
        let (note, promoted) = read(&file).unwrap();
        assert_eq!(
            (note.text.trim(), note.name.as_deref(), promoted),
            (content.text.as_str(), Some("a.b"), Some(true))
        );
        assert_eq!(
            (note.description, note.kind, note.metadata),
            (content.description, Some(content.kind), Some(content.metadata))
        );
    }

    #[test]
    fn plain_markdown_is_all_text() {
        for text in ["# Title\n\n---\n\nMore", "---\nJust a ruled line\n---\nMore"] {
            let (note, _) = read(&NoteFile { path: "Team/Deploy Day.MD".into(), text: text.into() }).unwrap();
            assert_eq!((note.text.trim(), note.name.as_deref()), (text, Some("team--deploy-day")));
        }
    }
}
