//! Words: quoting, escapes and expansions.

use std::borrow::Cow;

use super::{Expansion, Node, Parsed, Parser, Part, Word, is_separator, name_length};
use crate::shell::escapes;

/// How far to look for the `))` that tells arithmetic from two subshells.
const ARITHMETIC_BYTES: usize = 1024;

fn is_special(byte: u8) -> bool {
    matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`')
}

impl<'a> Parser<'a> {
    /// The next word, unless an operator or the end comes first.
    pub(super) fn word(&mut self) -> Parsed<Option<Word<'a>>> {
        self.blanks();
        Ok(Some(self.word_here()?).filter(|word| !word.is_empty()))
    }

    pub(super) fn required_word(&mut self) -> Parsed<Word<'a>> {
        self.word()?.ok_or_else(|| self.unexpected())
    }

    pub(super) fn word_here(&mut self) -> Parsed<Word<'a>> {
        let mut word = Vec::new();
        while let Some(byte) = self.peek() {
            let start = self.at;
            if is_special(byte) {
                self.special(&mut word)?;
            } else if !is_separator(byte) {
                word.push(Part::Bare(self.take_until(|b| is_separator(b) || is_special(b))));
            } else if self.eat("<(") || self.eat(">(") {
                let kind = Expansion::Process(self.nested(Self::substitution)?);
                word.push(Part::Expansion { source: &self.text[start..self.at], quoted: true, kind });
            } else if byte == b'('
                && matches!(word.last(), Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']))
            {
                // An extended glob, such as `!(a|b)`.
                word.push(Part::Bare(self.take(1)));
                self.enclosed(&mut word, Some(b'('), b')', false)?;
                word.push(Part::Bare(")"));
            } else {
                break;
            }
            self.count_token()?;
        }
        Ok(word)
    }

    /// An escape, a quotation or an expansion, outside double quotes.
    fn special(&mut self, word: &mut Word<'a>) -> Parsed<()> {
        if self.eat("\\\n") {
        } else if self.eat("\\") {
            let length = self.rest().chars().next().map_or(0, char::len_utf8);
            word.push(Part::Quoted(self.take(length).into()));
        } else if self.eat("'") {
            word.push(Part::Quoted(self.take_until(|b| b == b'\'').into()));
            self.expect("'")?;
        } else if self.eat("$'") {
            word.push(Part::Quoted(escapes::decode(self.escaped_until(b'\'')?).into()));
        } else if self.eat("\"") || self.eat("$\"") {
            let parts = word.len();
            self.quoted_text(word, Some(b'"'))?;
            self.expect("\"")?;
            if word.len() == parts {
                word.push(Part::Quoted(Cow::Borrowed("")));
            }
        } else {
            word.push(self.expansion(false)?);
        }
        Ok(())
    }

    /// Text in which only `$`, backquotes and some escapes are special: double quotes, or a here-document.
    pub(super) fn quoted_text(&mut self, word: &mut Word<'a>, end: Option<u8>) -> Parsed<()> {
        loop {
            match self.rest().as_bytes() {
                [] => return Ok(()),
                [byte, ..] if Some(*byte) == end => return Ok(()),
                [b'$' | b'`', ..] => word.push(self.expansion(true)?),
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', next, ..] if matches!(next, b'$' | b'`' | b'\\') || Some(*next) == end => {
                    word.push(Part::Quoted(self.take(2)[1..].into()));
                }
                [b'\\', ..] => word.push(Part::Quoted(self.take(1).into())),
                _ => {
                    let text = self.take_until(|b| matches!(b, b'$' | b'`' | b'\\') || Some(b) == end);
                    word.push(Part::Quoted(text.into()));
                }
            }
            self.count_token()?;
        }
    }

    /// The text before the next `end` that has no backslash before it.
    fn escaped_until(&mut self, end: u8) -> Parsed<&'a str> {
        let mut escaped = false;
        let length = self.rest().bytes().position(|byte| {
            let found = byte == end && !escaped;
            escaped = byte == b'\\' && !escaped;
            found
        });
        let length = length.ok_or_else(|| format!("a closing {} is missing", char::from(end)))?;
        Ok(&self.take(length + 1)[..length])
    }

    /// What starts at a `$` or a backquote.
    fn expansion(&mut self, quoted: bool) -> Parsed<Part<'a>> {
        let start = self.at;
        let kind = if self.eat("`") {
            Expansion::Backquoted(escapes::in_backquotes(self.escaped_until(b'`')?, quoted))
        } else {
            self.at += 1;
            if matches!(self.peek(), Some(b'(' | b'{' | b'[')) {
                self.nested(|parser| parser.bracketed(quoted))?
            } else {
                match self.parameter_name(1) {
                    "" => return Ok(Part::Quoted(Cow::Borrowed("$"))),
                    name => Expansion::Variable { name, default: None },
                }
            }
        };
        Ok(Part::Expansion { source: &self.text[start..self.at], quoted, kind })
    }

    fn parameter_name(&mut self, most_digits: usize) -> &'a str {
        self.take(match self.peek() {
            Some(b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => 1,
            Some(b'0'..=b'9') => self.rest().bytes().take(most_digits).take_while(u8::is_ascii_digit).count(),
            _ => name_length(self.rest()),
        })
    }

    fn bracketed(&mut self, quoted: bool) -> Parsed<Expansion<'a>> {
        let mut inner = Vec::new();
        if let Some(expression) = self.arithmetic()? {
            return Ok(Expansion::Other(expression));
        } else if self.eat("(") {
            return self.substitution().map(Expansion::Command);
        } else if self.eat("[") {
            self.enclosed(&mut inner, Some(b'['), b']', true)?;
            return Ok(Expansion::Other(inner));
        }
        self.at += 1;
        let name = self.parameter_name(usize::MAX);
        let _whole_array = self.eat("[@]") || self.eat("[*]");
        if self.eat("}") {
            return Ok(Expansion::Variable { name, default: None });
        }
        let has_default = [":-", ":=", "-", "="].iter().any(|operator| self.eat(operator));
        self.enclosed(&mut inner, None, b'}', quoted)?;
        Ok(if has_default { Expansion::Variable { name, default: Some(inner) } } else { Expansion::Other(inner) })
    }

    /// The commands after `$(` or `<(`. Their newlines do not start the bodies of outer here-documents.
    fn substitution(&mut self) -> Parsed<Vec<Node<'a>>> {
        let outer = std::mem::take(&mut self.awaited);
        self.substitutions += 1;
        let nodes = self.list()?;
        self.substitutions -= 1;
        let unread = std::mem::replace(&mut self.awaited, outer);
        self.awaited.extend(unread);
        self.expect(")")?;
        Ok(nodes)
    }

    /// `((...))`, if that is what comes next. `((a); b)` is a subshell in a subshell.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Word<'a>>> {
        let Some(inside) = self.rest().strip_prefix("((") else { return Ok(None) };
        let mut open = 1;
        let close = inside.bytes().take(ARITHMETIC_BYTES).position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        });
        if !close.is_some_and(|close| inside[close..].starts_with("))")) {
            return Ok(None);
        }
        self.at += 2;
        let mut expression = Vec::new();
        self.enclosed(&mut expression, Some(b'('), b')', true)?;
        self.expect(")")?;
        Ok(Some(expression))
    }

    /// Reads past the `close` that balances, where blanks and operators are text.
    /// When `quoted`, single quotes hide a bracket but do not stop a substitution.
    fn enclosed(&mut self, word: &mut Word<'a>, open: Option<u8>, close: u8, quoted: bool) -> Parsed<()> {
        let mut depth = 0;
        loop {
            self.count_token()?;
            match self.peek() {
                None => return Err(format!("a closing {} is missing", char::from(close))),
                Some(byte) if byte == close && depth == 0 => {
                    self.at += 1;
                    return Ok(());
                }
                Some(byte) if byte == close || Some(byte) == open => {
                    depth += if byte == close { -1 } else { 1 };
                    word.push(Part::Bare(self.take(1)));
                }
                Some(b'\'') if quoted => {
                    self.at += 1;
                    self.quoted_text(word, Some(b'\''))?;
                    self.expect("'")?;
                }
                Some(byte) if is_special(byte) => self.special(word)?,
                _ => word.push(Part::Bare(self.take_until(|b| is_special(b) || b == close || Some(b) == open))),
            }
        }
    }
}
