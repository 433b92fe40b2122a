//! Splits a trigger rule in two: what the endpoint checks, and the hook's `if`.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;

use super::{
    command::Reader,
    file::{Match, Parameter, Rule},
};
use crate::{
    api::{EndpointIn, HmacAlgorithm, Proof, Provider},
    webhook::is_secret_name,
};

/// A condition can double in size with each level.
const DEEPEST: usize = 12;

/// The checks that move to the endpoint. Each is one without which the rule cannot hold.
pub struct Gate<'a> {
    secret: Option<&'a Match>,
    network: Option<&'a Match>,
}

/// A missing value makes a match false, and also makes every `and` around it false, through any `not`.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    True,
    TrueAndPresent,
    FalseAndPresent,
}

impl<'a> Gate<'a> {
    pub fn find(rule: Option<&'a Rule>) -> Self {
        let needed = rule.map(needed).unwrap_or_default();
        let first = |fits: fn(&Match) -> bool| needed.iter().copied().find(|test| fits(test));
        Self {
            secret: first(|test| algorithm(test).is_some()).or_else(|| first(is_token)),
            network: first(|test| test.kind == "ip-whitelist"),
        }
    }

    pub fn endpoint(&self, name: &str) -> Result<EndpointIn, String> {
        let test = self.secret.ok_or_else(|| {
            format!(
                "its rule has no one secret that every request must show, and an endpoint always verifies one; \
                 make one with `hookwright endpoints create {name} --provider token`"
            )
        })?;
        let place = |source| (test.parameter.source() == source).then(|| test.parameter.name.clone());
        let (header, query, field) = (place("header"), place("query"), place("payload"));
        if header.is_none() && query.is_none() && field.is_none() {
            return Err("its signature is in neither a header nor the URL".to_owned());
        }
        let algorithm = algorithm(test);
        let (provider, secret) =
            if algorithm.is_some() { (Provider::Hmac, &test.secret) } else { (Provider::Token, &test.value) };
        Ok(EndpointIn {
            secret: Some(secret.clone()),
            proof: Some(Proof { header, query, field, algorithm, ..Proof::default() }),
            allow_from: self.network.map(|test| test.ip_range.split_whitespace().map(str::to_owned).collect()),
            ..EndpointIn::new(name, provider)
        })
    }

    /// The rest of the rule as a Jinja expression. Gives none when nothing is left to check.
    pub fn condition(&self, rule: &Rule, reader: &Reader<'_>) -> Result<Option<String>, String> {
        Ok(Some(self.write(rule, Want::True, reader, 0)?).filter(|condition| condition != "true"))
    }

    fn write(&self, rule: &Rule, want: Want, reader: &Reader<'_>, depth: usize) -> Result<String, String> {
        if depth > DEEPEST {
            return Err(format!("its rule is nested more than {DEEPEST} deep"));
        }
        let inner = |rule, want| self.write(rule, want, reader, depth + 1);
        let each = |rules, want| <[Rule]>::iter(rules).map(|rule| inner(rule, want)).collect::<Result<Vec<_>, _>>();
        Ok(match (rule, want) {
            (Rule::And(rules), Want::FalseAndPresent) => {
                rules.iter().rev().try_fold("false".to_owned(), |rest, rule| {
                    let passes = all(vec![inner(rule, Want::TrueAndPresent)?, rest]);
                    Ok::<_, String>(any(vec![inner(rule, want)?, passes]))
                })?
            }
            (Rule::And(rules), _) => all(each(rules, Want::TrueAndPresent)?),
            (Rule::Or(rules), Want::FalseAndPresent) => not(&any(each(rules, Want::True)?)),
            (Rule::Or(rules), _) => any(each(rules, Want::True)?),
            (Rule::Not(rule), Want::True) => not(&inner(rule, Want::True)?),
            (Rule::Not(rule), Want::TrueAndPresent) => inner(rule, Want::FalseAndPresent)?,
            (Rule::Not(rule), Want::FalseAndPresent) => inner(rule, Want::TrueAndPresent)?,
            (Rule::Match(test), _) => self.compare(test, want != Want::FalseAndPresent, reader)?,
        })
    }

    fn compare(&self, test: &Match, holds: bool, reader: &Reader<'_>) -> Result<String, String> {
        if [self.secret, self.network].contains(&Some(test)) {
            return Ok(holds.to_string());
        }
        // A second secret would have to be written into the hook's file.
        if !matches!(test.kind.as_str(), "value" | "regex") || is_token(test) {
            return Err(match test.kind.as_str() {
                "ip-whitelist" => "an endpoint has one list of networks, which every request must come from".to_owned(),
                _ if is_token(test) || algorithm(test).is_some() => {
                    "an endpoint checks one secret, which every request must show".to_owned()
                }
                kind => format!("the rule type `{kind}` has no counterpart"),
            });
        }
        let value = reader.expression(&test.parameter)?;
        Ok(match (test.kind.as_str(), holds) {
            ("value", true) => format!("{value} == {}", json!(test.value)),
            ("value", false) => format!("{value} not in [none, {}]", json!(test.value)),
            _ => {
                let verb = if holds { "is" } else { "is not" };
                format!("({value} is not none and {value} {verb} matching({}))", json!(pattern(&test.regex)?))
            }
        })
    }
}

/// The matches that must hold for the rule to hold.
fn needed(rule: &Rule) -> Vec<&Match> {
    match rule {
        Rule::Match(test) => vec![test],
        Rule::And(rules) => rules.iter().flat_map(needed).collect(),
        Rule::Or(rules) => {
            let shared = |all: Vec<_>, next: Vec<_>| all.into_iter().filter(|test| next.contains(test)).collect();
            rules.iter().map(needed).reduce(shared).unwrap_or_default()
        }
        Rule::Not(_) => Vec::new(),
    }
}

fn algorithm(test: &Match) -> Option<HmacAlgorithm> {
    let name = test.kind.strip_prefix("payload-hmac-").or(test.kind.strip_prefix("payload-hash-"))?;
    serde_json::from_value(name.into()).ok()
}

/// Whether a comparison is meant as a password. Only its parameter's name can tell.
fn is_token(test: &Match) -> bool {
    let Parameter { name, .. } = &test.parameter;
    let name = name.to_ascii_lowercase();
    let named_key = name.split(['-', '_']).any(|word| matches!(word, "key" | "pass" | "passwd" | "pwd"));
    test.kind == "value"
        && match test.parameter.source() {
            "header" | "query" => is_secret_name(&name) || (named_key && name != "x-event-key"),
            "payload" => name.rsplit('.').next().is_some_and(is_secret_name),
            _ => false,
        }
}

/// Go's shorthand classes are ASCII, and ours would match more.
fn pattern(go: &str) -> Result<String, String> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(.)").expect("the pattern is valid"));
    let ours = ESCAPE.replace_all(go, |found: &Captures<'_>| {
        let class = match &found[1] {
            "d" => "[0-9]",
            "D" => "[^0-9]",
            "w" => "[0-9A-Za-z_]",
            "W" => "[^0-9A-Za-z_]",
            "s" => r"[\t\n\f\r ]",
            "S" => r"[^\t\n\f\r ]",
            "b" => r"(?-u:\b)",
            "B" => r"(?-u:\B)",
            "<" | ">" => &found[1],
            _ => &found[0],
        };
        class.to_owned()
    });
    Regex::new(&ours).map(|_| ours.to_string()).map_err(|_| format!("the regular expression `{go}` cannot be read"))
}

fn all(parts: Vec<String>) -> String {
    join(parts, "and", "true", "false")
}

fn any(parts: Vec<String>) -> String {
    join(parts, "or", "false", "true")
}

fn join(mut parts: Vec<String>, word: &str, neutral: &str, deciding: &str) -> String {
    parts.retain(|part| part != neutral);
    match parts.as_slice() {
        _ if parts.iter().any(|part| part == deciding) => deciding.to_owned(),
        [] => neutral.to_owned(),
        [one] => one.clone(),
        _ => format!("({})", parts.join(&format!(" {word} "))),
    }
}

fn not(condition: &str) -> String {
    condition.parse().map_or_else(|_| format!("not ({condition})"), |holds: bool| (!holds).to_string())
}
