//! Hides secrets in text, and in output that arrives in pieces.

use std::{borrow::Cow, sync::Arc};

use aho_corasick::AhoCorasick;

const HIDDEN: &[u8] = b"***";
/// A shorter line of a secret, such as the `},` of a key file, tells nothing and is common elsewhere.
const SHORTEST_LINE: usize = 12;

#[derive(Clone, Default)]
pub struct Masker(Option<Arc<Secrets>>);

struct Secrets {
    forms: Vec<String>,
    finder: AhoCorasick,
}

impl Masker {
    /// Each secret is also hidden without its surrounding white space, and as JSON would escape it. So is each of its
    /// lines, which programs print indented, prefixed or joined.
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        let mut forms = Vec::new();
        for secret in secrets {
            let secret = secret.trim();
            let quoted = serde_json::Value::from(secret).to_string();
            forms.extend([quoted[1..quoted.len() - 1].to_owned(), secret.to_owned()]);
            forms.extend(secret.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE).map(str::to_owned));
        }
        forms.retain(|form| !form.is_empty());
        forms.sort();
        forms.dedup();
        if forms.is_empty() {
            return Self(None);
        }
        let finder = AhoCorasick::new(&forms).expect("secrets are far smaller than the automaton's limit of 2 GiB");
        Self(Some(Arc::new(Secrets { forms, finder })))
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.0.as_ref().is_some_and(|secrets| secrets.finder.is_match(text)) {
            return Cow::Borrowed(text);
        }
        let (mut stream, mut masked) = (self.stream(), Vec::new());
        stream.push(text.as_bytes(), &mut masked);
        stream.finish(&mut masked);
        Cow::Owned(String::from_utf8_lossy(&masked).into_owned())
    }

    pub fn stream(&self) -> MaskStream {
        MaskStream { secrets: self.0.clone(), pending: Vec::new(), hidden: 0 }
    }
}

impl Secrets {
    /// Where the end of `bytes` begins to look like a secret that is not complete yet.
    fn unfinished(&self, bytes: &[u8]) -> usize {
        let start = |form: &String| {
            let earliest = bytes.len().saturating_sub(form.len() - 1);
            (earliest..bytes.len()).find(|&at| form.as_bytes().starts_with(&bytes[at..]))
        };
        self.forms.iter().filter_map(start).min().unwrap_or(bytes.len())
    }
}

/// Holds back only what may be the start of a secret, so live output stays live.
pub struct MaskStream {
    secrets: Option<Arc<Secrets>>,
    pending: Vec<u8>,
    /// How many of the pending bytes belong to a secret that has already been replaced.
    hidden: usize,
}

impl MaskStream {
    pub fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        let Some(secrets) = &self.secrets else { return out.extend_from_slice(bytes) };
        self.pending.extend_from_slice(bytes);
        self.release(secrets.unfinished(&self.pending), out);
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) {
        self.release(self.pending.len(), out);
    }

    fn release(&mut self, count: usize, out: &mut Vec<u8>) {
        let Some(secrets) = &self.secrets else { return };
        // Secrets that overlap are hidden together, so that no part of either shows.
        let found = secrets.finder.find_overlapping_iter(&self.pending).map(|found| (found.start(), found.end()));
        let mut spans: Vec<_> = found.filter(|(start, _)| *start < count).collect();
        spans.sort_unstable();
        let mut done = self.hidden;
        for (start, end) in spans {
            if start >= done {
                out.extend_from_slice(&self.pending[done..start]);
                out.extend_from_slice(HIDDEN);
            }
            done = done.max(end);
        }
        out.extend_from_slice(&self.pending[done.min(count)..count]);
        self.hidden = done.saturating_sub(count);
        self.pending.drain(..count);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn masker(secrets: &[&str]) -> Masker {
        Masker::new(secrets.iter().map(ToString::to_string))
    }

    #[test]
    fn hides_overlapping_trimmed_and_escaped_forms() {
        assert_eq!(masker(&["abcd", "cdef"]).text("<abcdef> abcd"), "<***> ***");
        assert_eq!(masker(&["key\n"]).text("a key."), "a ***.");
        assert_eq!(masker(&["a\"b"]).text(r#"{"k":"a\"b"}"#), r#"{"k":"***"}"#);
        assert_eq!(masker(&["", " "]).text("a b"), "a b");
    }

    #[test]
    fn hides_the_lines_of_a_long_secret_however_they_are_laid_out() {
        let key = masker(&["{\r\n  first-line-of-key\r\n  second-line-of-key\r\n}"]);
        assert_eq!(key.text("+ { first-line-of-key\n> second-line-of-key }"), "+ { ***\n> *** }");
    }

    #[test]
    fn holds_back_only_a_possible_start() {
        let (mut stream, mut out) = (masker(&["secret"]).stream(), Vec::new());
        stream.push(b"step 1\nsec", &mut out);
        assert_eq!(out, b"step 1\n");
        stream.push(b"ond\n", &mut out);
        assert_eq!(out, b"step 1\nsecond\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn how_output_is_cut_does_not_matter(secrets in vec("[ab]{1,5}", 1..4), pieces in vec("[abc]{0,6}", 0..12)) {
            let masker = Masker::new(secrets.clone());
            let (mut stream, mut out) = (masker.stream(), Vec::new());
            pieces.iter().for_each(|piece| stream.push(piece.as_bytes(), &mut out));
            stream.finish(&mut out);
            let out = String::from_utf8(out).unwrap();
            prop_assert!(secrets.iter().all(|secret| !out.contains(secret)));
            prop_assert_eq!(out, masker.text(&pieces.concat()).into_owned());
        }
    }
}
