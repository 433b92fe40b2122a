//! What a few programs print, so that `echo 'text' | sh` and `$(which name)` can be followed.

use super::escapes;
use super::expand::Value;

/// `printf` is not followed past this much output.
const MAX_PRINTED: usize = 1 << 20;

/// The caller deals with `cat FILE`, so a `cat` here reads standard input.
pub fn of(program: &str, args: &[Value], stdin: &Value) -> Value {
    match (program, args) {
        ("echo", _) => {
            let is_option = |arg: &&Value| matches!(arg.text.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en");
            let (options, words) = args.split_at(args.iter().take_while(is_option).count());
            let has = |letter| options.iter().any(|option| option.text.contains(letter));
            let mut printed = Value::join(words);
            if has('e') {
                printed.text = escapes::decode(&printed.text);
            }
            printed.text += if has('n') { "" } else { "\n" };
            printed
        }
        ("printf", [dashes, format, values @ ..]) if dashes.text == "--" => printf(format, values),
        ("printf", [format, values @ ..]) => printf(format, values),
        ("cat", [] | [_]) | ("tee", _) => stdin.clone(),
        ("which", [name]) => name.clone(),
        ("command" | "type", [option, name]) if matches!(option.text.as_str(), "-v" | "-p" | "-P") => name.clone(),
        _ => Value::default(),
    }
}

fn printf(format: &Value, values: &[Value]) -> Value {
    let known = format.known && values.iter().all(|value| value.known);
    let format = escapes::decode(&format.text);
    let (mut text, mut values) = (String::new(), values.iter());
    // The format is used again for as long as it takes values.
    for _ in 0..=MAX_PRINTED / (format.len() + 1) {
        let before = values.len();
        let mut chars = format.chars();
        while let Some(c) = chars.next() {
            if c != '%' {
                text.push(c);
            } else if chars.find(|c| c.is_ascii_alphabetic() || *c == '%') == Some('%') {
                text.push('%');
            } else {
                text += values.next().map_or("", |value| &value.text);
            }
        }
        if values.len() == 0 || values.len() == before {
            return Value { text, known, ..Value::default() };
        }
    }
    Value::default()
}
