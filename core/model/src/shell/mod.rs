//! The `shell` filter: which commands a line would really run.
//!
//! `syntax` parses a line. `walk` goes through the tree, expanding words (`expand`) and following the programs that
//! run other programs (`launch`, `unwrap`). `rule` compares the commands it found with a hook's rules.

mod arguments;
mod escapes;
mod expand;
mod launch;
mod output;
mod rule;
mod syntax;
mod unwrap;
mod walk;
mod wrappers;

use std::sync::Arc;

use rule::Fit;
pub use rule::{Rules, ShellRule};

use crate::text::clip;

/// The longest line that is read.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// A command line, as the commands that it would run.
#[derive(Debug, Default)]
pub struct Line {
    text: String,
    commands: Vec<Command>,
    /// It does more than run its commands: it substitutes, redirects to a file, or changes what a name means.
    has_effects: bool,
    /// Why a script inside it could not be read.
    unread: Option<String>,
}

/// One program that would run. A wrapper and the program that it starts are two commands.
#[derive(Debug, Default)]
pub struct Command {
    /// Without its folder. Empty where there are only redirections.
    pub program: String,
    /// With quotes removed. An expansion whose value the line does not give stays as written.
    pub args: Vec<String>,
    /// The files that it is redirected from or to.
    pub redirects: Vec<String>,
    /// The files that it reads through a redirection, its own or that of a group around it.
    inputs: Vec<String>,
    /// The start of the simple command that it comes from, as written.
    source: Arc<str>,
    /// Its program is only known when the line runs.
    computed: bool,
    /// A shell or an interpreter runs its output as code.
    output_runs: bool,
    /// That code cannot be told from the line.
    output_unread: bool,
}

impl Line {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LINE_BYTES {
            return Err(unreadable("it is longer than 1 MiB"));
        }
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\r');
        let text = if text.contains(['\r', '\0']) { text.replace("\r\n", "\n").replace('\0', "") } else { text.into() };
        let line = walk::line(&text).map_err(|why| unreadable(&why))?;
        Ok(Self { text, ..line })
    }

    /// The first command that matches one of the rules, as written. An error says why one might.
    pub fn any(&self, rules: &Rules) -> Result<Option<String>, String> {
        let mut doubtful = None;
        for rule in rules.iter() {
            let mut mentions = None;
            for command in &self.commands {
                match rule.fit(command) {
                    Fit::Yes => return Ok(Some(command.source.to_string())),
                    Fit::Likely => doubtful = doubtful.or(Some(command)),
                    Fit::Possible if *mentions.get_or_insert_with(|| rule.is_named_in(&self.text)) => {
                        doubtful = doubtful.or(Some(command));
                    }
                    _ if command.output_unread && rule.is_spelt_in(command) => doubtful = doubtful.or(Some(command)),
                    Fit::Possible | Fit::No => {}
                }
            }
        }
        match (doubtful, &self.unread) {
            (Some(command), _) => Err(format!("what `{}` runs is only known when it runs", clip(&command.source, 200))),
            (None, Some(why)) => Err(unreadable(&format!("in a script inside it, {why}"))),
            (None, None) => Ok(None),
        }
    }

    /// Whether the line does nothing but run commands that certainly match.
    pub fn all(&self, rules: &Rules) -> bool {
        !self.has_effects
            && self.unread.is_none()
            && !self.commands.is_empty()
            && self.commands.iter().all(|command| rules.iter().any(|rule| rule.vouches_for(command)))
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.commands.iter()
    }
}

fn unreadable(why: &str) -> String {
    format!("the command line cannot be parsed: {why}")
}

/// Where `name` stands in `text` as a word of its own.
fn mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    let places = text.match_indices(name).map(|(at, _)| at);
    places.filter(move |at| !text[..*at].ends_with(joins) && !text[at + name.len()..].starts_with(joins))
}
