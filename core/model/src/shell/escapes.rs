//! Backslash escapes.

use std::iter::Peekable;
use std::str::Chars;

/// Decodes the escapes of `$'...'`, which `printf` and `echo -e` share.
pub fn decode(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            decoded.push(c);
        } else if chars.peek().is_some_and(|next| next.is_digit(8)) {
            decoded.extend(number(&mut chars, 8, 3));
        } else {
            match chars.next() {
                Some('n') => decoded.push('\n'),
                Some('t') => decoded.push('\t'),
                Some('r') => decoded.push('\r'),
                Some('x') => decoded.extend(number(&mut chars, 16, 2)),
                Some('u') => decoded.extend(number(&mut chars, 16, 4)),
                Some('U') => decoded.extend(number(&mut chars, 16, 8)),
                Some(c @ ('\\' | '\'' | '"' | '?')) => decoded.push(c),
                other => decoded.extend(std::iter::once('\\').chain(other)),
            }
        }
    }
    // The shell's strings end at a NUL.
    decoded.truncate(decoded.find('\0').unwrap_or(decoded.len()));
    decoded
}

fn number(chars: &mut Peekable<Chars>, radix: u32, most: usize) -> Option<char> {
    let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix));
    digits.take(most).reduce(|value, digit| value * radix + digit).and_then(char::from_u32)
}

/// The script that the text between two backquotes stands for.
pub fn in_backquotes(text: &str, in_double_quotes: bool) -> String {
    let mut script = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped =
            chars.next_if(|next| c == '\\' && (matches!(next, '$' | '`' | '\\') || in_double_quotes && *next == '"'));
        script.push(escaped.unwrap_or(c));
    }
    script
}
