//! A block that is not JavaScript: JSON on standard input, and its result on standard output.

use std::{fs::File, io::Read, path::Path};

use hookwright_exec::process::{Command, Exit, Stream};
use hookwright_model::{block::Manifest, patch::MAX_REPLY_BYTES};
use serde_json::Value;

use super::action::{Job, TOO_LARGE};
use crate::actions::Failure;

pub async fn run(job: &Job<'_>, manifest: &Manifest, folder: &Path, params: &Value) -> Result<Value, Failure> {
    let mut words = command_line(&folder.join(&manifest.entry_point));
    let prepared = job.prepare(manifest, folder, words.remove(0), words)?;
    let input = [format!(r#"{{"params":{params},"event":"#).as_bytes(), &job.call.event_json(), b"}\n"].concat();
    let mut printed = Vec::new();
    let mut sink = |stream, bytes: &[u8]| match stream {
        Stream::Stdout => printed.extend_from_slice(&bytes[..bytes.len().min(MAX_REPLY_BYTES + 1 - printed.len())]),
        Stream::Stderr => job.write(stream, bytes),
    };
    let command = Command { stdin: input.into(), ..prepared.command.clone() };
    let exit = job.call.engine.supervisor.run(command, &mut sink, job.stop).await;
    let json = printed.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&printed).trim_ascii();
    let outcome = match exit {
        Exit::Code(0) if printed.len() > MAX_REPLY_BYTES => return Err(Failure::new(TOO_LARGE)),
        Exit::Code(0) if json.is_empty() => Ok(Value::Null),
        Exit::Code(0) => serde_json::from_slice(json).map_err(|error| {
            Failure::new(format!("printed something that is not JSON ({error}); write logs to standard error"))
        }),
        _ => Err(job.ended(&exit, folder)),
    };
    outcome.inspect_err(|_| job.write(Stream::Stdout, &printed))
}

/// The `#!` line is read here, so that a script needs no execute bit and may have CRLF line endings.
fn command_line(entry: &Path) -> Vec<String> {
    let mut start = Vec::new();
    // A file that cannot be read fails when it is run, with a better message.
    let _ = File::open(entry).and_then(|file| file.take(512).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let named = start.trim_start_matches('\u{feff}').lines().next().and_then(|line| line.strip_prefix("#!"));
    let usual = match entry.extension().map(|ending| ending.to_ascii_lowercase()) {
        Some(ending) if ending == "py" => "python3",
        Some(ending) if ending == "sh" => "/bin/sh",
        _ => "",
    };
    named.unwrap_or(usual).split_whitespace().chain([&*entry.to_string_lossy()]).map(str::to_owned).collect()
}
