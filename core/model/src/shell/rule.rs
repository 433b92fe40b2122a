//! Rules that describe a command, and whether a command fits one.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::arguments::{self, Arg, Name, Scan};
use super::{Command, mentions};
use crate::hook::OneOrMany;
use crate::patch::normalise_path;
use crate::text::clip;

/// Describes a command. Every part that is given must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ShellRule {
    /// The program's name without its folder, a list of names, or `*` for any.
    pub program: OneOrMany<String>,
    /// The first words that are not options, such as `push` or `stash drop`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subcommand: Option<String>,
    /// Flags, one of which must be given. Short ones are also found in clusters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub any_flag: Option<Vec<String>>,
    /// Flags, none of which may be given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_flag: Option<Vec<String>>,
    /// Globs, one of which an operand or a file redirected to its input must match. One that starts with `!` makes an exception.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub any_arg: Option<Vec<String>>,
    /// Whether a shell or an interpreter runs the command's output, as in `curl URL | sh`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_runs: Option<bool>,
}

/// The rules of one hook, checked and ready to match.
#[derive(Clone, Debug)]
pub struct Rules(Vec<Rule>);

impl Rules {
    pub fn new(rules: &[ShellRule]) -> Result<Self, String> {
        if rules.is_empty() {
            return Err("give at least one rule, such as {program: rm}".into());
        }
        rules.iter().map(Rule::new).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    No,
    /// The program or subcommand is computed, and nothing else speaks for the rule.
    Possible,
    /// The program or subcommand is computed, and the arguments fit.
    Likely,
    Yes,
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    /// Empty for any program.
    programs: Vec<String>,
    subcommand: Vec<String>,
    any_flag: Vec<String>,
    no_flag: Vec<String>,
    /// One of the flags has a single dash and several letters.
    has_clusters: bool,
    /// The globs, and their exceptions.
    any_arg: Option<(GlobSet, GlobSet)>,
    output_runs: Option<bool>,
}

impl Rule {
    fn new(rule: &ShellRule) -> Result<Self, String> {
        let mut programs = rule.program.as_slice().to_vec();
        if programs.is_empty() || programs.iter().any(String::is_empty) {
            return Err("`program` is empty. Give a name such as `rm`, or `*` for any".into());
        }
        for name in &programs {
            if name.contains(char::is_whitespace) {
                return Err(format!("`program` is one word, not `{name}`. Put the rest in `subcommand` and `anyFlag`"));
            } else if let Some((_, bare)) = name.rsplit_once('/') {
                return Err(format!("`program` has no folder. Write `{bare}`, which also matches `{name}`"));
            } else if name != "*" && name.contains(['*', '?', '|']) {
                return Err(format!("`program` is not a pattern, so `{name}` never matches. Give a list of names"));
            }
        }
        if programs.iter().any(|name| name == "*") {
            programs.clear();
        }
        let subcommand: Vec<String> =
            rule.subcommand.iter().flat_map(|s| s.split_whitespace()).map(Into::into).collect();
        if rule.subcommand.is_some() && (subcommand.is_empty() || subcommand.iter().any(|word| word.starts_with('-'))) {
            return Err("`subcommand` takes words such as `push`. Flags go in `anyFlag`".into());
        }
        let mut all_flags = rule.any_flag.iter().chain(&rule.no_flag).flatten();
        Ok(Self {
            has_clusters: all_flags.any(|flag| cluster(flag).is_some()),
            programs,
            subcommand,
            any_flag: flags("anyFlag", rule.any_flag.as_deref())?,
            no_flag: flags("noFlag", rule.no_flag.as_deref())?,
            any_arg: rule.any_arg.as_deref().map(globs).transpose()?,
            output_runs: rule.output_runs,
        })
    }

    pub fn fit(&self, command: &Command) -> Fit {
        if self.names(command) {
            return self.fit_arguments(command, &command.program, false);
        }
        if !command.computed {
            return Fit::No;
        }
        match self
            .programs
            .iter()
            .map(|program| self.fit_arguments(command, program, false))
            .find(|fit| *fit != Fit::No)
        {
            None => Fit::No,
            Some(Fit::Yes) if self.tests_arguments() || !self.subcommand.is_empty() => Fit::Likely,
            Some(_) => Fit::Possible,
        }
    }

    /// Whether the command fits beyond doubt, as `allow` needs.
    pub fn vouches_for(&self, command: &Command) -> bool {
        self.names(command) && self.fit_arguments(command, &command.program, true) == Fit::Yes
    }

    /// Whether the rule's program and subcommand are written anywhere in the text.
    pub fn is_named_in(&self, text: &str) -> bool {
        let is_named = |name: &String| mentions(text, name).next().is_some();
        (self.programs.is_empty() || self.programs.iter().any(is_named)) && self.subcommand.iter().all(is_named)
    }

    /// Whether a command such as `sed 's/^/rm -r /'` has a matching one in its arguments, and so may print it.
    pub fn is_spelt_in(&self, printer: &Command) -> bool {
        let fits = |program: &String, rest: &str| {
            let words = clip(rest, 200).split([' ', '\t', '"', '\'', '/']).filter(|word| !word.is_empty());
            let command = Command { args: words.map(Into::into).collect(), ..Command::default() };
            rest.starts_with(' ') && self.fit_arguments(&command, program, false) == Fit::Yes
        };
        let text = printer.args.join(" ");
        self.programs
            .iter()
            .any(|program| mentions(&text, program).take(16).any(|at| fits(program, &text[at + program.len()..])))
    }

    fn names(&self, command: &Command) -> bool {
        self.programs.is_empty() || self.programs.contains(&command.program)
    }

    fn tests_arguments(&self) -> bool {
        !self.any_flag.is_empty() || self.any_arg.is_some()
    }

    /// When `strict`, doubt counts against the command, and `anyArg` must hold for every operand.
    fn fit_arguments(&self, command: &Command, program: &str, strict: bool) -> Fit {
        if self.output_runs.is_some_and(|wanted| wanted != command.output_runs) {
            return Fit::No;
        }
        let mut scan = Scan::new(&command.args, arguments::options(program, ""));
        let mut awaited = self.subcommand.as_slice();
        let (mut flagged, mut computed, mut may_be_value, mut is_first) = (false, false, false, true);
        // A log that `rm` writes is not what it deletes. A rule for any program is about the files themselves.
        let files = if self.programs.is_empty() { &command.redirects } else { &command.inputs };
        let (mut some_arg, mut every_arg) = (files.iter().any(|file| self.takes_arg(file)), true);
        let (mut letters, mut took_a_value) = (String::new(), false);
        let mut awaits_pattern = arguments::starts_with_pattern(program);
        while let Some(arg) = scan.next() {
            match arg {
                Arg::Option(name, value) => {
                    let configures_git = program == "git" && is_first && name.is_in("-c --config-env --exec-path");
                    if has_flag(&self.no_flag, name, program) || strict && configures_git {
                        return Fit::No;
                    }
                    // git's own options mean something else than those of its subcommands.
                    let counts = program != "git" || !is_first || self.subcommand.is_empty();
                    flagged |= counts && has_flag(&self.any_flag, name, program);
                    if let (Name::Short(letter), true) = (name, counts && self.has_clusters) {
                        letters.push(letter);
                    }
                    may_be_value = value.is_none() && !scan.options.complete;
                    awaits_pattern = awaits_pattern && !name.is_in("-e --regexp --expression -f --file");
                }
                Arg::Operand(at) => {
                    let word = command.args[at].as_str();
                    let after_option = std::mem::take(&mut may_be_value);
                    let is_computed = word.contains(['$', '`']);
                    match awaited.split_first() {
                        // What passed for the subcommand may be an option's value, and this word the real one.
                        _ if strict && took_a_value => return Fit::No,
                        Some((next, later)) if next == word => (awaited, took_a_value) = (later, after_option),
                        Some(_) if program == "cargo" && word.starts_with('+') => continue,
                        Some(_) if strict => return Fit::No,
                        Some(_) if after_option => continue,
                        Some((_, later)) if is_computed => (awaited, computed) = (later, true),
                        Some(_) => return Fit::No,
                        None if strict && is_computed && (self.any_arg.is_some() || !self.no_flag.is_empty()) => {
                            return Fit::No;
                        }
                        None if std::mem::take(&mut awaits_pattern) => {}
                        None if self.takes_arg(word) => some_arg = true,
                        None => every_arg = false,
                    }
                    if std::mem::take(&mut is_first) {
                        scan.options = arguments::options(program, word);
                    }
                }
            }
        }
        let spelt = |flags| self.has_clusters && has_word_flag(flags, &command.args, &letters);
        let flags_hold = (self.any_flag.is_empty() || flagged || spelt(&self.any_flag)) && !spelt(&self.no_flag);
        let args_hold = self.any_arg.is_none() || some_arg && (every_arg || !strict);
        match (awaited.is_empty() && flags_hold && args_hold, computed) {
            (false, _) => Fit::No,
            (true, false) => Fit::Yes,
            (true, true) if self.tests_arguments() => Fit::Likely,
            (true, true) => Fit::Possible,
        }
    }

    fn takes_arg(&self, arg: &str) -> bool {
        self.any_arg.as_ref().is_some_and(|(globs, exceptions)| {
            let path = tidy(arg);
            globs.is_match(&path) && !exceptions.is_match(&path)
        })
    }
}

/// The letters of a flag such as `-delete` or `-rf`.
fn cluster(flag: &str) -> Option<&str> {
    flag.strip_prefix('-').filter(|letters| letters.len() > 1 && !letters.starts_with('-'))
}

/// Such a flag is a whole argument, whatever the program makes of it. A short one is also its letters in any order.
fn has_word_flag(flags: &[String], args: &[String], given: &str) -> bool {
    let words = args.iter().take_while(|arg| *arg != "--").filter_map(|arg| arg.split('=').next());
    flags.iter().any(|flag| {
        cluster(flag).is_some_and(|letters| {
            words.clone().any(|word| word == flag) || letters.len() <= 3 && letters.chars().all(|c| given.contains(c))
        })
    })
}

fn has_flag(flags: &[String], name: Name, program: &str) -> bool {
    // `--rec` is `--recursive`, but `--force` is not `--force-with-lease`.
    let shortens = |flag: &str| match name {
        Name::Long(start) => {
            flag.strip_prefix(start).is_some_and(|rest| !rest.contains('-')) && arguments::abbreviates(program)
        }
        Name::Short(_) => false,
    };
    flags.iter().any(|flag| name.is(flag) || shortens(flag))
}

/// One spelling for a path, in which `$HOME` is `~` and `$PWD` is `.`.
fn tidy(arg: &str) -> String {
    let (first, rest) = arg.split_at(arg.find('/').unwrap_or(arg.len()));
    match first {
        "$HOME" | "${HOME}" => normalise_path(&format!("~{rest}"), None),
        "$PWD" | "${PWD}" | "$(pwd)" | "`pwd`" => normalise_path(&format!(".{rest}"), None),
        "" if rest.is_empty() => String::new(),
        _ => normalise_path(arg, None),
    }
}

fn flags(key: &str, flags: Option<&[String]>) -> Result<Vec<String>, String> {
    let is_flag = |flag: &&String| {
        flag.starts_with('-') && !flag.trim_start_matches('-').is_empty() && !flag.contains([' ', '='])
    };
    match flags {
        Some([]) => Err(format!("`{key}` is empty. List flags such as `-f`, or leave it out")),
        _ => match flags.into_iter().flatten().find(|flag| !is_flag(flag)) {
            Some(other) => {
                Err(format!("`{key}` takes flags with their dashes and no value, such as `-f`, not `{other}`"))
            }
            None => Ok(flags.unwrap_or_default().to_vec()),
        },
    }
}

fn globs(patterns: &[String]) -> Result<(GlobSet, GlobSet), String> {
    if patterns.iter().all(|pattern| pattern.starts_with('!')) {
        return Err("`anyArg` needs a glob that is not an exception, such as `**/.env`".into());
    }
    let bad = |error: globset::Error| format!("`anyArg`: {error}");
    let (mut globs, mut exceptions) = (GlobSetBuilder::new(), GlobSetBuilder::new());
    for pattern in patterns {
        let (set, glob) =
            pattern.strip_prefix('!').map_or((&mut globs, pattern.as_str()), |glob| (&mut exceptions, glob));
        set.add(GlobBuilder::new(glob).literal_separator(true).build().map_err(bad)?);
    }
    Ok((globs.build().map_err(bad)?, exceptions.build().map_err(bad)?))
}
