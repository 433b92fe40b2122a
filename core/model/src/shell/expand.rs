//! Turns words into the arguments that a program would get, as far as the line itself tells.

use std::ops::Range;

use super::syntax::{Expansion, Part, Word};
use super::walk::{Place, Walk, Walked};

/// A word whose braces give more than this many is left as it is.
const MAX_ALTERNATIVES: usize = 64;

/// An argument, or the text that flows through a pipe. The default is text that cannot be known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    /// Expansions that cannot be known stay as written.
    pub text: String,
    pub known: bool,
    /// The commands whose output it is made from, by their place in the line.
    pub makers: Range<usize>,
    /// For `<(...)`: what reading it gives.
    pub piped: Option<String>,
}

impl Value {
    pub fn known(text: String) -> Self {
        Self { text, known: true, ..Self::default() }
    }

    /// What the file of this name holds.
    pub fn contents(&self) -> Self {
        let text = self.piped.clone().unwrap_or_default();
        Self { known: !text.is_empty(), text, makers: self.makers.clone(), piped: None }
    }

    /// The same kind of value with other text.
    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), known: self.known, makers: self.makers.clone(), piped: None }
    }

    /// The values with a space between each two.
    pub fn join(values: &[Self]) -> Self {
        let mut joined = Self::known(String::new());
        for (index, value) in values.iter().enumerate() {
            joined.text += if index == 0 { "" } else { " " };
            joined.append(value);
        }
        joined
    }

    pub fn append(&mut self, other: &Self) {
        self.text += &other.text;
        self.known &= other.known;
        self.piped.clone_from(&other.piped);
        if self.makers.is_empty() {
            self.makers = other.makers.clone();
        } else if !other.makers.is_empty() {
            self.makers = self.makers.start.min(other.makers.start)..self.makers.end.max(other.makers.end);
        }
    }
}

impl AsRef<str> for Value {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Walk {
    /// Expands words, with splitting and braces.
    pub fn fields(&mut self, words: &[Word], place: Place) -> Walked<Vec<Value>> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            let first = fields.len();
            self.expand(word, place, true, &mut fields)?;
            if word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{'))) {
                for field in fields.split_off(first) {
                    for text in alternatives(&field.text).iter().filter(|text| !text.is_empty()) {
                        self.spend(text.len())?;
                        fields.push(field.with_text(text));
                    }
                }
            }
        }
        Ok(fields)
    }

    /// Expands a word that is not split, such as the value of an assignment.
    pub fn joined(&mut self, word: &Word, place: Place) -> Walked<Value> {
        let mut fields = Vec::new();
        self.expand(word, place, false, &mut fields)?;
        Ok(Value::join(&fields))
    }

    fn expand(&mut self, word: &Word, place: Place, split: bool, fields: &mut Vec<Value>) -> Walked<()> {
        let mut open: Option<Value> = None;
        let empty = || Value::known(String::new());
        for part in word {
            let text = match part {
                Part::Bare(text) => *text,
                Part::Quoted(text) => text.as_ref(),
                Part::Expansion { source, quoted, kind } => {
                    for (index, value) in self.expansion(source, kind, place)?.iter().enumerate() {
                        self.spend(value.text.len() + value.piped.as_ref().map_or(0, String::len))?;
                        fields.extend(open.take_if(|_| index > 0));
                        if *quoted || !split || value.text == *source {
                            open.get_or_insert_with(empty).append(value);
                            continue;
                        }
                        for (index, piece) in value.text.split([' ', '\t', '\n']).enumerate() {
                            fields.extend(open.take_if(|_| index > 0));
                            if !piece.is_empty() {
                                self.spend(0)?;
                                open.get_or_insert_with(empty).append(&value.with_text(piece));
                            }
                        }
                    }
                    continue;
                }
            };
            self.spend(text.len())?;
            open.get_or_insert_with(empty).text += text;
        }
        fields.extend(open);
        Ok(())
    }

    fn expansion(&mut self, source: &str, kind: &Expansion, place: Place) -> Walked<Vec<Value>> {
        let unknown = |makers| Value { text: source.into(), known: false, makers, piped: None };
        let printed = match kind {
            Expansion::Variable { name, default } => {
                let default = default.as_ref().map(|word| self.nested(|walk| walk.joined(word, place))).transpose()?;
                let set = self.variables.get(if *name == "*" { "@" } else { *name });
                // The command that sets it may not have run, so `allow` cannot count on the value.
                let is_sure = self.unrolling.as_deref() == Some(*name);
                self.line.has_effects |= matches!((set, &default), (Some(Some(_)), _) | (None, Some(_))) && !is_sure;
                return Ok(match (set, default) {
                    (Some(Some(values)), _) if values.iter().all(|value| value.known) => values.clone(),
                    (Some(Some(values)), _) => match values.as_slice() {
                        [value] if !value.makers.is_empty() => vec![unknown(value.makers.clone())],
                        _ => values.clone(),
                    },
                    (None, Some(default)) if !default.text.is_empty() => vec![Value { known: false, ..default }],
                    _ if *name == "IFS" => vec![Value::known(" ".into())],
                    _ => vec![unknown(0..0)],
                });
            }
            Expansion::Other(word) => {
                // `${name@P}` and arithmetic can run code that a variable holds.
                self.line.has_effects |= !source.starts_with("${") || source.contains(['@', '!', '[', ':']);
                return Ok(vec![unknown(self.nested(|walk| walk.joined(word, place))?.makers)]);
            }
            Expansion::Command(nodes) | Expansion::Process(nodes) => self.list(nodes, place)?,
            Expansion::Backquoted(script) => self.script(script, place.stdin)?,
        };
        self.line.has_effects = true;
        Ok(vec![match kind {
            Expansion::Process(_) => Value { piped: Some(printed.text), ..unknown(printed.makers) },
            _ if printed.known => printed.with_text(printed.text.trim_end_matches('\n')),
            _ => unknown(printed.makers),
        }])
    }
}

/// Brace expansion: `a{b,c}` is `ab` and `ac`.
fn alternatives(text: &str) -> Vec<String> {
    let (mut done, mut waiting) = (Vec::new(), vec![text.to_owned()]);
    while let Some(next) = waiting.pop() {
        match innermost_list(&next) {
            None => done.push(next),
            Some(list) => {
                let items = next[list.start + 1..list.end].rsplit(',');
                if text.len() > 4096 || done.len() + waiting.len() + items.clone().count() > MAX_ALTERNATIVES {
                    return vec![text.into()];
                }
                waiting.extend(items.map(|item| [&next[..list.start], item, &next[list.end + 1..]].concat()));
            }
        }
    }
    done
}

/// From the `{` to the `}` of the first list that holds no other.
fn innermost_list(text: &str) -> Option<Range<usize>> {
    let (mut open, mut has_comma) = (None, false);
    for (at, byte) in text.bytes().enumerate() {
        match (byte, open) {
            (b'{', _) => (open, has_comma) = ((!text[..at].ends_with('$')).then_some(at), false),
            (b',', _) => has_comma = true,
            (b'}', Some(start)) if has_comma => return Some(start..at),
            (b'}', _) => open = None,
            _ => {}
        }
    }
    None
}
