//! What subcommands print. Text from events and runs is other people's, so control characters never reach a terminal.

use std::{
    io::Write,
    sync::atomic::{AtomicBool, Ordering},
};

use comfy_table::{Table, presets};
use hookwright_model::{Code, Error, text};
use serde_json::Value;

use super::Context;

/// `println!` that escapes control characters, and ends the program quietly when its reader has gone.
macro_rules! say {
    ($($format:tt)*) => {
        $crate::cli::print::bytes(($crate::cli::print::harmless(&format!($($format)*)) + "\n").as_bytes())
    };
}

/// A heading, and the JSON pointer to the value under it.
pub type Column = (&'static str, &'static str);

static PRINTED: AtomicBool = AtomicBool::new(false);

impl Context {
    /// Prints the answer with `--json`, and otherwise calls `describe`.
    pub fn show(&self, answer: &Value, describe: impl FnOnce(&Value)) {
        if self.json { json(answer) } else { describe(answer) }
    }

    /// Prints the answer with `--json`, and otherwise this line.
    pub fn done(&self, answer: &Value, line: impl std::fmt::Display) {
        self.show(answer, |_| say!("{line}"));
    }

    /// Prints a list as a table, or `empty` when it has no items.
    pub fn list(&self, page: &Value, columns: &[Column], empty: &str) {
        self.show(page, |page| {
            match items(&page["items"]) {
                [] => say!("{empty}"),
                items => table(items, columns),
            }
            if !page["next"].is_null() {
                eprintln!("There are more; raise --limit.");
            }
        });
    }
}

pub fn bytes(bytes: &[u8]) {
    PRINTED.store(true, Ordering::Relaxed);
    let mut out = std::io::stdout().lock();
    if let Err(error) = out.write_all(bytes).and_then(|()| out.flush()) {
        if error.kind() == std::io::ErrorKind::BrokenPipe {
            std::process::exit(0);
        }
        eprintln!("error: cannot write the output: {error}");
        std::process::exit(1);
    }
}

pub fn has_printed() -> bool {
    PRINTED.load(Ordering::Relaxed)
}

pub fn json(value: &impl serde::Serialize) {
    bytes(format!("{:#}\n", serde_json::json!(value)).as_bytes());
}

pub fn table(rows: &[Value], columns: &[Column]) {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(columns.iter().map(|(heading, _)| heading));
    for row in rows {
        table.add_row(columns.iter().map(|(_, pointer)| {
            let whole = harmless(&cell(row.pointer(pointer).unwrap_or_default())).replace(['\n', '\t'], " ");
            if whole.len() > 100 { format!("{}…", text::clip(&whole, 99)) } else { whole }
        }));
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    say!("{}", table.trim_fmt());
}

/// One value a line, leaving out those that are not there.
pub fn fields(item: &Value, fields: &[Column]) {
    let width = fields.iter().map(|(label, _)| label.len()).max().unwrap_or_default();
    for (label, pointer) in fields {
        if let Some(value) = item.pointer(pointer).filter(|value| !value.is_null() && value.as_array() != Some(&vec![]))
        {
            say!("{label:width$}  {}", cell(value));
        }
    }
}

/// A value as a person reads it. Times are local.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
        Value::String(text) => match chrono::DateTime::parse_from_rfc3339(text) {
            Ok(time) => time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M:%S").to_string(),
            Err(_) => text.clone(),
        },
        Value::Array(items) if items.is_empty() => "-".into(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// An array's items. Anything else has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        // Marks that reverse the direction of text can make a diff read as something else.
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            safe.extend(c.escape_debug())
        } else {
            safe.push(c)
        }
    }
    safe
}

/// An error, with the code that scripts may look for and one line for each faulty field.
pub fn problem(error: &Error) -> String {
    let faults: String = error.errors.iter().map(|fault| format!("\n  {fault}")).collect();
    harmless(&match error.code {
        Code::BadRequest | Code::Internal | Code::Unavailable => error.detail.clone(),
        code if error.errors.len() > 1 => format!("{} ({code}){faults}", code.title()),
        code => format!("{} ({code})", error.detail),
    })
}
