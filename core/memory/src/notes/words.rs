//! Text as search terms: lower case, without accents, stemmed as English. Scripts without spaces go by pairs.

use std::collections::BTreeMap;

use hookwright_model::{api::memory::NoteContent, text::clip};
use hookwright_store::memory::Indexed;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

use crate::input::digest;

const LONGEST_TERM: usize = 64;
const MOST_QUERY_TERMS: usize = 48;
const STOP_WORDS: [&str; 48] = [
    "a", "about", "an", "and", "are", "as", "at", "be", "but", "by", "can", "did", "do", "does", "for", "from", "has",
    "have", "how", "i", "in", "is", "it", "me", "my", "of", "on", "or", "our", "s", "should", "that", "the", "this",
    "to", "us", "was", "we", "were", "what", "when", "where", "which", "who", "why", "with", "you", "your",
];

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn words(text: &str) -> Vec<String> {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let folded: Vec<char> = text.nfkd().filter(|c| !is_accent(c)).nfc().flat_map(char::to_lowercase).collect();
    let runs =
        folded.split(|c| !c.is_alphanumeric()).flat_map(|run| run.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)));
    let mut words = Vec::new();
    for run in runs {
        if is_unspaced(run[0]) {
            // The last character stands alone, so that every character starts a term.
            words.extend((0..run.len()).map(|at| run[at..].iter().take(2).collect::<String>()));
        } else {
            words.push(run.iter().collect());
        }
    }
    words
}

fn term(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(clip(word, LONGEST_TERM)).into_owned()
}

/// The same for texts that differ only in letter case and spacing, except in data, where those count.
pub fn hash(text: &str, kind: &str) -> String {
    if crate::sdk::structured(kind).is_some() {
        return digest(format!("{kind}\n{text}"));
    }
    digest(text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase())
}

pub fn index(note: &NoteContent) -> Indexed {
    let mut terms = BTreeMap::new();
    for word in words(&note.text) {
        *terms.entry(term(&word)).or_default() += 1;
    }
    // A name often repeats the first words, which must not count twice.
    for word in words(&note.name).into_iter().chain(words(note.description.as_deref().unwrap_or_default())) {
        terms.entry(term(&word)).or_insert(1);
    }
    Indexed { hash: hash(&note.text, &note.kind), terms }
}

/// A query's distinct terms. Stop words count only when there is nothing else.
pub fn query(text: &str) -> Vec<String> {
    let mut words = words(clip(text, 16 << 10));
    let is_stop = |word: &String| STOP_WORDS.contains(&word.as_str());
    if !words.iter().all(is_stop) {
        words.retain(|word| !is_stop(word));
    }
    let mut seen = std::collections::HashSet::new();
    words.iter().map(|word| term(word)).filter(|term| seen.insert(term.clone())).take(MOST_QUERY_TERMS).collect()
}

/// Whether a term is distinct enough to also find the terms that start with it.
pub fn is_prefix(term: &str) -> bool {
    term.contains(is_unspaced) || (term.chars().count() >= 4 && term.chars().all(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::query;

    #[test]
    fn folds_case_accents_and_endings() {
        assert_eq!(query("When do we DEPLOY the cafés?"), query("deploying Cafe"));
        assert_eq!(query("the"), ["the"]);
        assert_eq!(query("db数据库"), ["db", "数据", "据库", "库"]);
        assert!(query(" \"*:( ").is_empty());
    }
}
