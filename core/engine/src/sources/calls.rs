//! Agents' recent tool calls, to tell their changes from a person's.

use std::{
    collections::VecDeque,
    path::Path,
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use globset::GlobBuilder;
use hookwright_model::{
    Decision, Event,
    event::{AgentType, Creator},
    patch::normalise_path,
    shell::{Command, Line},
};
use serde_json::Value;

use super::stamp::CLOCK_SLACK;

const MOST_CALLS: usize = 256;
/// A call whose end is never reported is over after this long.
const LONGEST_CALL: Duration = Duration::from_secs(600);
/// A call whose start was not reported is taken to have lasted this long.
const UNANNOUNCED_CALL: Duration = Duration::from_secs(2);
/// A longer shell line is taken to name nothing.
const LONGEST_LINE: usize = 64 << 10;
const LONGEST_PATH: usize = 1024;

/// What a change is, as far as a tool call could name it.
#[derive(Clone, Copy)]
pub enum Deed<'a> {
    File {
        root: &'a str,
        path: &'a str,
    },
    /// One of these subcommands of `git`.
    Git(&'static [&'static str]),
}

#[derive(Default)]
pub struct Calls(VecDeque<Call>);

struct Call {
    from: SystemTime,
    until: SystemTime,
    is_open: bool,
    id: Option<String>,
    paths: Vec<String>,
    command: Option<String>,
    /// Parsed only if something changes during the call.
    line: OnceLock<Option<Line>>,
    cwd: Option<String>,
    session: Option<String>,
    agent_type: AgentType,
    /// The run whose agent made the call.
    cause: Option<String>,
    depth: u32,
}

impl Calls {
    pub fn observe(&mut self, event: &Event) {
        let now = SystemTime::now();
        match event.kind.as_str() {
            // A replay, whose cause is an event, is not a call that is happening.
            _ if event.cause.as_ref().is_some_and(|cause| cause.starts_with("evt_")) => {}
            "tool.pre_call" if event.decision != Decision::Deny => {
                self.0.extend(Call::of(event, now, now + LONGEST_CALL))
            }
            "tool.post_call" | "tool.post_error" => {
                let Some(ended) = Call::of(event, now - UNANNOUNCED_CALL, now) else { return };
                match self.0.iter_mut().rev().find(|call| call.is_open && call.is(&ended)) {
                    Some(call) => call.end(now),
                    None => self.0.push_back(Call { is_open: false, ..ended }),
                }
            }
            "turn.end" | "session.post_stop" => {
                let is_its = |call: &&mut Call| call.session == event.session && call.agent_type == event.agent_type;
                self.0.iter_mut().filter(|call| call.is_open).filter(is_its).for_each(|call| call.end(now));
            }
            _ => {}
        }
        if self.0.len() > MOST_CALLS {
            self.0.pop_front();
        }
    }

    /// Credits an event to the agent whose call, at that time, named the deed.
    pub fn attribute(&self, event: &mut Event, deed: Deed, time: SystemTime) {
        let mut during = self.0.iter().rev().filter(|call| call.from <= time + CLOCK_SLACK && time <= call.until);
        if let Some(call) = during.find(|call| call.names(deed)) {
            (event.creator, event.agent_type) = (Creator::Agent, call.agent_type);
            (event.session, event.cause, event.depth) = (call.session.clone(), call.cause.clone(), call.depth);
        }
    }
}

impl Call {
    /// Nothing for a call that only reads.
    fn of(event: &Event, from: SystemTime, until: SystemTime) -> Option<Self> {
        if matches!(event.text("tool_kind"), Some("read" | "search" | "fetch")) {
            return None;
        }
        let paths = event.data.get("paths").and_then(Value::as_array).into_iter().flatten();
        let command = event.data.get("tool_input").and_then(|input| input.get("command")?.as_str());
        Some(Self {
            from,
            until,
            is_open: true,
            id: event.text("tool_call_id").map(Into::into),
            paths: paths.filter_map(Value::as_str).take(1000).map(Into::into).collect(),
            command: command.filter(|command| command.len() <= LONGEST_LINE).map(Into::into),
            line: OnceLock::new(),
            cwd: event.text("cwd").map(Into::into),
            session: event.session.clone(),
            agent_type: event.agent_type,
            cause: event.cause.clone(),
            depth: event.depth,
        })
    }

    fn is(&self, other: &Self) -> bool {
        self.session == other.session
            && match (&self.id, &other.id) {
                (Some(id), Some(other)) => id == other,
                _ => self.paths == other.paths && self.command == other.command,
            }
    }

    fn end(&mut self, now: SystemTime) {
        (self.is_open, self.until) = (false, self.until.min(now));
    }

    fn names(&self, deed: Deed) -> bool {
        // What the shell of a run's own agent does is that agent's, named or not.
        if self.cause.is_some() && self.command.is_some() {
            return true;
        }
        let line = self.line.get_or_init(|| Line::parse(self.command.as_deref()?).ok());
        let mut commands = line.iter().flat_map(Line::commands);
        match deed {
            Deed::Git(subcommands) => commands.any(|command| {
                command.program == "git" && command.args.iter().any(|arg| subcommands.contains(&arg.as_str()))
            }),
            Deed::File { root, path } => {
                let is_move = |command: &&Command| matches!(command.program.as_str(), "cd" | "pushd");
                let commands = commands.filter(|command| !is_move(command));
                let words = commands.flat_map(|command| command.args.iter().chain(&command.redirects));
                // As in `--output=a` and `of=a`.
                let mut words = words.flat_map(|word| [Some(word.as_str()), word.split_once('=').map(|(_, to)| to)]);
                self.paths.iter().any(|named| Path::new(path).starts_with(named))
                    || words.any(|word| word.is_some_and(|word| self.word_names(word, root, path)))
            }
        }
    }

    /// Whether a word of the shell line is the file, a folder above it, or a glob for either.
    fn word_names(&self, word: &str, root: &str, path: &str) -> bool {
        if word.is_empty() || word.len() > LONGEST_PATH {
            return false;
        }
        let cwd = self.cwd.as_deref().filter(|_| !word.starts_with('/'));
        let placed = normalise_path(&cwd.map_or(word.to_owned(), |cwd| format!("{cwd}/{word}")), Some(root));
        // The line may have changed folder first, so the word may start anywhere in the path.
        let ends = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        placed == "." || any_is(&placed, [path].into_iter()) || any_is(word.trim_start_matches("./"), ends)
    }
}

/// Whether one of the paths, or a folder above it, is what a shell would expand the word to.
fn any_is<'p>(word: &str, paths: impl Iterator<Item = &'p str>) -> bool {
    let glob = word.contains(['*', '?', '[']).then(|| GlobBuilder::new(word).literal_separator(true).build());
    let glob = glob.and_then(Result::ok).map(|glob| glob.compile_matcher());
    let mut named = paths.flat_map(|path| Path::new(path).ancestors()).filter(|path| !path.as_os_str().is_empty());
    named.any(|path| path == Path::new(word) || glob.as_ref().is_some_and(|glob| glob.is_match(path)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shell_line_names_files_folders_and_globs() {
        let names = |line: &str| {
            let event = Event::new("tool.pre_call", "w", "api", json!({"tool_input": {"command": line}}));
            let call = Call::of(&event, SystemTime::now(), SystemTime::now()).unwrap();
            call.names(Deed::File { root: "/w", path: "src/ui/a.ts" })
        };
        let naming = ["rm /w/src/ui/a.ts", "mv old src/", "fmt .", "sed -i p src/*/*.ts", "cd src/ui; rm *.ts"];
        for line in naming.into_iter().chain(["tsc --outDir=src", "cd src && echo > ui/a.ts"]) {
            assert!(names(line), "{line}");
        }
        for line in ["cd src && npm test", "cd /w; make", "rm src/u", "rm src/*.ts", "git commit -m ''", "A= make"] {
            assert!(!names(line), "{line}");
        }
    }
}
