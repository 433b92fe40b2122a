//! What can be told from a template's tokens: the fields that it reads, slips, and ways to eat memory.

use std::collections::HashSet;

use minijinja::{
    ErrorKind,
    machinery::{Token, tokenize},
};

use super::{
    PLAIN,
    context::{PARAM, Reads},
    describe,
};
use crate::text::{clip, nearest};

const MOST_SOURCE_BYTES: usize = 64 << 10;
/// The compiler recurses over a chain of operators.
const MOST_TOKENS_IN_A_TAG: usize = 500;
/// How many copies of a value its variables may add up to.
const MOST_GROWTH: usize = 64;
const STATEMENTS: [&str; 7] = ["if", "elif", "else", "endif", "for", "endfor", "set"];

pub fn inspect(source: &str, is_expression: bool) -> Result<Reads, String> {
    if source.len() > MOST_SOURCE_BYTES {
        return Err("a template is at most 64 KiB; move the text to a file".to_owned());
    }
    let tokens = tokenize(source, is_expression, PLAIN.syntax().clone()).map(|token| token.map(|(token, _)| token));
    let tokens: Vec<Token> = tokens.collect::<Result<_, _>>().map_err(|error| describe(&error, source))?;
    let (mut paths, mut variables, mut growth) = (Vec::new(), HashSet::new(), 1_usize);
    for tag in tokens.split(|token| matches!(token, Token::VariableEnd | Token::BlockEnd | Token::TemplateData(_))) {
        if tag.len() > MOST_TOKENS_IN_A_TAG {
            return Err(format!("an expression has at most {MOST_TOKENS_IN_A_TAG} parts; use `runScript` for more"));
        }
        if let [Token::BlockStart, Token::Ident(statement), rest @ ..] = tag {
            growth = growth.saturating_mul(copies(statement, rest, &mut variables)?);
        }
        for at in 0..tag.len() {
            match &tag[at..] {
                [Token::Ident("event"), rest @ ..] => paths.push(path(rest)),
                [Token::Pipe, Token::Ident(name), ..] => known_filter(name)?,
                [Token::Str(_) | Token::String(_), Token::Mul, ..]
                | [Token::Mul, Token::Str(_) | Token::String(_), ..] => {
                    return Err("a template cannot repeat text with `*`; write it out".to_owned());
                }
                _ => {}
            }
        }
    }
    if growth > MOST_GROWTH {
        return Err("these variables are built from each other too often; use `runScript`".to_owned());
    }
    Reads::new(paths, tokens.iter().any(|token| matches!(token, Token::Ident(PARAM))))
}

/// The inside of a template that is one `{{ }}` and nothing else.
pub fn sole_expression(source: &str) -> Option<&str> {
    let inside = source.strip_prefix("{{")?.strip_suffix("}}")?;
    let ends = tokenize(source, false, PLAIN.syntax().clone()).map_while(Result::ok);
    let inside = inside.strip_prefix(['-', '+']).unwrap_or(inside);
    (ends.filter(|(token, _)| matches!(token, Token::VariableEnd)).count() == 1)
        .then(|| inside.strip_suffix(['-', '+']).unwrap_or(inside))
}

pub fn only_event(variables: HashSet<String>) -> Result<(), String> {
    let is_known =
        |name: &String| name == "event" || name == PARAM || PLAIN.globals().any(|(global, _)| global == name);
    match variables.into_iter().filter(|name| !is_known(name)).min() {
        Some(name) => {
            Err(format!("`{}` is not defined; values start with `event.`, as in `event.data.branch`", clip(&name, 100)))
        }
        None => Ok(()),
    }
}

/// How many earlier variables go into those that this statement binds.
fn copies<'a>(statement: &str, rest: &[Token<'a>], variables: &mut HashSet<&'a str>) -> Result<usize, String> {
    let names = |tokens: &[Token<'a>]| -> Vec<&'a str> {
        tokens.iter().filter_map(|token| if let Token::Ident(name) = token { Some(*name) } else { None }).collect()
    };
    if !STATEMENTS.contains(&statement) || (statement == "for" && names(rest).contains(&"recursive")) {
        return Err("templates have `if`, plain `for`, `set NAME = ...` and `raw`, and no other statement".to_owned());
    }
    let binding = rest.iter().position(|token| matches!(token, Token::Assign | Token::Ident("in")));
    let Some((bound, value)) = binding.filter(|_| matches!(statement, "for" | "set")).map(|at| rest.split_at(at))
    else {
        return Ok(1);
    };
    let used = names(value).into_iter().filter(|name| variables.contains(name)).count();
    variables.extend(names(bound));
    Ok(used.max(1))
}

/// The names after `event`, up to a method call or anything else that is not a plain field.
fn path(mut tokens: &[Token<'_>]) -> Vec<String> {
    let mut names = Vec::new();
    while let [Token::Dot, Token::Ident(name), rest @ ..] = tokens
        && !matches!(rest, [Token::ParenOpen, ..])
    {
        names.push((*name).to_owned());
        tokens = rest;
    }
    names
}

fn known_filter(name: &str) -> Result<(), String> {
    match PLAIN.empty_state().apply_filter(name, &[]) {
        Err(error) if error.kind() == ErrorKind::UnknownFilter => {
            let common =
                "default join length lower upper trim replace first last tojson urlencode int string map split";
            let known = nearest(name, common.split(' ')).unwrap_or_default();
            Err(format!("there is no filter `{}`; did you mean `{known}`?", clip(name, 100)))
        }
        _ => Ok(()),
    }
}
