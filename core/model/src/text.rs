//! Small helpers for messages that people read.

/// The known word that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = clip(word, 100).to_lowercase();
    let closeness = |other: &str| strsim::jaro_winkler(&word, &other.to_lowercase());
    known.into_iter().max_by(|a, b| closeness(a).total_cmp(&closeness(b)))
}

/// At most the first `bytes` bytes, cut between characters.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most the last `bytes` bytes, cut between characters.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// A template that gives exactly this text.
pub fn literal(text: &str) -> String {
    if ["{{", "{%", "{#"].iter().any(|mark| text.contains(mark)) {
        text.replace('{', "{{ '{' }}")
    } else {
        text.to_owned()
    }
}

/// The start and the end of a text, in about `bytes` bytes, with the gap marked.
pub fn abridge(text: &str, bytes: usize) -> std::borrow::Cow<'_, str> {
    const MARK: usize = 40;
    if text.len() <= bytes {
        return text.into();
    }
    let half = bytes.saturating_sub(MARK) / 2;
    let (start, end) = (clip(text, half), tail(text, half));
    format!("{start}\n[... {} bytes omitted ...]\n{end}", text.len() - start.len() - end.len()).into()
}
