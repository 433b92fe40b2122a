//! Finds the few hooks whose `match` could hold, in one pass over each field, however many hooks there are.
//!
//! Most regular expressions need some literal text. Each hook is filed under the rarest that it needs, and one
//! automaton looks for all of them. Unlike a merged regular expression, it cannot outgrow its cache and turn slow.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use aho_corasick::AhoCorasick;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::Value;

use super::fields::{FieldRule, texts};

/// Longer literals tell hooks apart no better, and cost memory.
const LONGEST_LITERAL: usize = 48;

/// Literals in lower case, one of which is in every text that matches.
pub type Needs = Vec<Vec<u8>>;

#[derive(Debug, Default)]
pub struct Prefilter {
    /// The hooks that need no literal.
    always: Vec<usize>,
    fields: Vec<Field>,
}

#[derive(Debug)]
struct Field {
    path: String,
    literals: AhoCorasick,
    /// For each literal, the hooks filed under it.
    hooks: Vec<Vec<usize>>,
}

impl Prefilter {
    /// Takes the rules of each hook. Hooks are known by their position.
    pub fn new(hooks: &[&[FieldRule]]) -> Self {
        let mut uses: HashMap<&[u8], usize> = HashMap::new();
        for literal in hooks.iter().copied().flatten().flat_map(|rule| &rule.needs).flatten() {
            *uses.entry(literal).or_default() += 1;
        }
        let mut prefilter = Self::default();
        let mut filed: BTreeMap<&str, BTreeMap<&[u8], Vec<usize>>> = BTreeMap::new();
        for (position, rules) in hooks.iter().enumerate() {
            let options = rules.iter().flat_map(|rule| rule.needs.iter().map(move |needs| (rule, needs)));
            let rarest = options.min_by_key(|(_, needs)| {
                let shared = needs.iter().map(|literal| uses[literal.as_slice()]).max();
                (shortest(needs) < 2, shared, Reverse(shortest(needs)))
            });
            match rarest {
                Some((rule, needs)) => {
                    let field = filed.entry(&rule.path).or_default();
                    needs.iter().for_each(|literal| field.entry(literal).or_default().push(position));
                }
                None => prefilter.always.push(position),
            }
        }
        for (path, field) in filed {
            let literals = AhoCorasick::builder().ascii_case_insensitive(true).build(field.keys());
            let literals = literals.expect("hooks cannot hold the 2 GiB of literals that would overflow this");
            prefilter.fields.push(Field { path: path.to_owned(), literals, hooks: field.into_values().collect() });
        }
        prefilter
    }

    /// The positions, in order, of the hooks that may match.
    pub fn candidates(&self, data: &Value) -> Vec<usize> {
        let mut found = self.always.clone();
        for field in &self.fields {
            let mut seen = Vec::new();
            for text in texts(data, &field.path) {
                for hit in field.literals.find_overlapping_iter(text.as_ref()) {
                    seen.resize(field.hooks.len(), false);
                    if !std::mem::replace(&mut seen[hit.pattern().as_usize()], true) {
                        found.extend(&field.hooks[hit.pattern().as_usize()]);
                    }
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// Everything that a match needs: each entry must be met.
pub fn needs(tree: &Hir) -> Vec<Needs> {
    match tree.kind() {
        HirKind::Capture(group) => needs(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => needs(&repeat.sub),
        HirKind::Alternation(branches) => {
            let best = branches.iter().map(|branch| needs(branch).into_iter().max_by_key(shortest));
            best.collect::<Option<Vec<_>>>().map(|each| each.concat()).into_iter().collect()
        }
        HirKind::Concat(parts) => needs_in_turn(parts),
        HirKind::Literal(_) => needs_in_turn(std::slice::from_ref(tree)),
        _ => Vec::new(),
    }
}

fn needs_in_turn(parts: &[Hir]) -> Vec<Needs> {
    let (mut found, mut runs) = (Vec::new(), vec![Vec::new()]);
    for part in parts {
        match (literal(part), runs.last_mut()) {
            (Some(text), Some(run)) => run.extend(text),
            _ => {
                found.extend(needs(part));
                runs.push(Vec::new());
            }
        }
    }
    found.extend(runs.iter().flat_map(|run| run.chunks(LONGEST_LITERAL)).map(|text| vec![text.to_vec()]));
    found
}

/// The text of a literal, or of a letter in both cases, which is what `(?i)` makes of one.
fn literal(tree: &Hir) -> Option<Vec<u8>> {
    match tree.kind() {
        HirKind::Literal(text) => Some(text.0.to_ascii_lowercase()),
        HirKind::Class(Class::Unicode(class)) => match class.ranges() {
            [upper, lower]
                if upper.len() == 1 && lower.len() == 1 && upper.start().to_ascii_lowercase() == lower.start() =>
            {
                Some(vec![u8::try_from(lower.start()).ok()?])
            }
            _ => None,
        },
        _ => None,
    }
}

fn shortest(needs: &Needs) -> usize {
    needs.iter().map(Vec::len).min().unwrap_or(0)
}
