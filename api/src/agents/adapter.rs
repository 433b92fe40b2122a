//! `hookwright adapter`: relays one event from a coding agent and prints the answer.
//!
//! An agent starts this for every tool call, so it runs before clap, with no runtime. Agents read exit code 2, and
//! some of them any stray text, as a deny: whatever happens, this prints one JSON object and exits 0.

use std::{
    io::{IsTerminal, Read, Write},
    panic::catch_unwind,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::ValueEnum;
use hookwright_engine::agents::{links_among, place_of};
use hookwright_model::{
    agents::{Agent, Moment, Payload, Peek, Point, Response},
    id,
};

use super::{
    link::{Failure, Link},
    spool,
};
use crate::config::Config;

pub const USAGE: &str = "\
Relay one event from a coding agent's hook: its JSON on standard input, the answer on standard output.
`hookwright connect` registers this command.

Usage: hookwright adapter <claude-code|codex|gemini|cursor> [OPTIONS]

Options:
      --on-error <deny|allow>  What a tool call gets when the server cannot answer [default: deny]
      --explicit-allow         Tell Cursor `allow` where no hook has an opinion, if yours blocks on `{}`
      --data <DIR>             The local server's data folder [env: HOOKWRIGHT_DATA]
      --flush                  Send the events that wait in the spool, and read no input";

const NO_OPINION: &str = "{}";

/// What a tool call gets when the server cannot answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum OnError {
    /// Stop the call.
    #[default]
    Deny,
    /// Leave it to the agent's own permission check.
    Allow,
}

#[derive(Default)]
struct Options {
    agent: Option<Agent>,
    on_error: OnError,
    explicit_allow: bool,
    data: Option<PathBuf>,
    flush: bool,
    help: bool,
}

impl Options {
    /// A wrong word is reported and passed over, so that the guards stay in force.
    fn parse(mut words: impl Iterator<Item = String>) -> Self {
        let mut options = Self::default();
        while let Some(word) = words.next() {
            let (flag, inline) =
                word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
            let mut value = || inline.map(str::to_owned).or_else(|| words.next()).unwrap_or_default();
            match flag {
                "--on-error" => match OnError::from_str(&value(), true) {
                    Ok(on_error) => options.on_error = on_error,
                    Err(_) => warn("--on-error takes `deny` or `allow`"),
                },
                "--data" => options.data = Some(value().into()),
                "--explicit-allow" => options.explicit_allow = true,
                "--flush" => options.flush = true,
                "-h" | "--help" => options.help = true,
                _ => match word.parse() {
                    Ok(agent) => options.agent = Some(agent),
                    Err(_) => warn(&format!("ignoring `{word}`; see `hookwright adapter --help`")),
                },
            }
        }
        options
    }
}

/// The adapter's arguments, if the command line calls it. A stray flag in front must not hand the call to clap.
pub fn arguments(mut words: Vec<String>) -> Option<Vec<String>> {
    let at = words.iter().position(|word| word == "adapter")?;
    let names_agent = words.get(at + 1).is_some_and(|word| word.parse::<Agent>().is_ok());
    (at == 0 || (words[0].starts_with('-') && names_agent)).then(|| {
        words.remove(at);
        words
    })
}

pub fn main(words: Vec<String>) -> ExitCode {
    let options = Options::parse(words.into_iter());
    // A slip in `config.toml` does not stop a running server, and must not stop its agents.
    let data = options.data.clone().map_or_else(|| Config::load().unwrap_or_default().data_dir(), Ok);
    let data = data.map_err(|error| error.detail);
    if options.flush {
        data.and_then(|data| spool::flush(&data)).unwrap_or_else(|error| warn(&error));
        return ExitCode::SUCCESS;
    }
    let reply = if options.help || std::io::stdin().is_terminal() {
        USAGE.to_owned()
    } else {
        let mut raw = Vec::with_capacity(8192);
        // What was read before a failure still says whether this is a tool call.
        let _ = std::io::stdin().read_to_end(&mut raw);
        answer(&options, data, &raw)
    };
    let _ = std::io::stdout().write_all((reply + "\n").as_bytes());
    ExitCode::SUCCESS
}

fn answer(options: &Options, data: Result<PathBuf, String>, raw: &[u8]) -> String {
    // Without an agent's name the payload still shows the dialect in which to say so.
    let Some(point) = Peek::new(raw).point(options.agent.unwrap_or(Agent::ClaudeCode)) else {
        return NO_OPINION.to_owned();
    };
    let relayed = catch_unwind(|| match options.agent {
        Some(_) => relay(point, &data?, raw),
        None => Err("the hook's command must name the agent: claude-code, codex, gemini or cursor".to_owned()),
    });
    let reply = relayed.unwrap_or_else(|_| Err("the adapter crashed".to_owned())).unwrap_or_else(|error| {
        warn(&error);
        if point.moment != Moment::PreTool || options.on_error == OnError::Allow {
            return NO_OPINION.to_owned();
        }
        let agent = options.agent.unwrap_or(point.agent);
        let reason = format!(
            "Hookwright could not check this call: {error}. Ask the user to run `hookwright doctor`, or \
             `hookwright disconnect {agent}` to work without it."
        );
        Response::deny(reason).render(point).to_string()
    });
    let permission = point.agent == Agent::Cursor && matches!(point.moment, Moment::PreTool | Moment::SubStart);
    if options.explicit_allow && permission && reply == NO_OPINION {
        r#"{"permission":"allow"}"#.to_owned()
    } else {
        reply
    }
}

fn relay(point: Point, data: &Path, raw: &[u8]) -> Result<String, String> {
    // The server says what is wrong with a payload that cannot be read.
    let payload = Payload::parse(point.agent, raw).ok().flatten();
    let (folder, paths) = payload.map(|read| (read.folder().map(PathBuf::from), read.paths())).unwrap_or_default();
    let place = folder.or_else(|| std::env::current_dir().ok()).map(|folder| place_of(&folder)).unwrap_or_default();
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, value) in [
        ("folder", place.folder),
        ("checkout", place.checkout),
        ("main", place.main),
        ("remotes", place.remotes),
        ("links", links_among(paths)),
    ] {
        query.extend_pairs(value.map(|value| (name, value)));
    }
    let target = format!("/v1/adapters/{}?{}", point.agent, query.finish());
    // The key lets an event be sent again when its answer was lost. A tool call never is.
    let key = (point.moment != Moment::PreTool).then(|| id::new("spool"));
    match (Link::find(data).and_then(|link| link.post(&target, key.as_deref(), raw)), key) {
        (Ok(reply), _) => {
            spool::flush_in_background(data);
            Ok(reply)
        }
        (Err(Failure::Unavailable(why)), Some(key)) => Err(match spool::add(data, &key, &target, raw) {
            Ok(()) => format!("{why}. The event waits in the spool"),
            Err(error) => format!("{why}. The event is lost: {error}"),
        }),
        (Err(Failure::Unavailable(why) | Failure::Refused(why)), _) => Err(why),
    }
}

fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "hookwright: {message}");
}
