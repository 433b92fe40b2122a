//! The native hook that keeps an agent from switching off its own guards by accident.

use aho_corasick::AhoCorasick;
use serde_json::Value;

use super::tools::is_anchored;
use crate::{
    Event,
    patch::normalise_path,
    shell::{Command, Line},
    text::clip,
};

/// Folders that hold hooks or an agent's settings, each with the entries that do. None listed means all.
const HOOK_FOLDERS: [(&str, &[&str]); 9] = [
    (".hookwright", &[]),
    (".codebolt", &["hooks", "actionblocks"]),
    (".agh", &["config.toml"]),
    (".claude", &["settings.json", "settings.local.json", "hooks"]),
    (".codex", &["hooks.json", "config.toml"]),
    (".gemini", &["settings.json"]),
    (".cursor", &["hooks.json"]),
    ("gemini-cli", &["settings.json"]),
    ("claude-code", &["managed-settings.json"]),
];

/// Programs whose arguments are only text, or another command, which is judged by itself.
const OPENS_NOTHING: &str = "echo printf sh bash zsh dash eval sudo doas env command nice nohup time timeout xargs";
const READERS: &str =
    "cat head tail less more ls tree stat file wc diff cmp grep egrep rg jq test [ cd pushd du realpath readlink";
const GIT_READS: &str = "status diff log show blame grep ls-files add commit";
/// `hookwright` commands, and verbs under any command, that change nothing. All others ask, new ones included.
const OWN_READS: &str = "help check test doctor stats catalog explain backtest completions openapi version tail mcp";
const OWN_READ_VERBS: &str = "help list ls show get info events runs explain validate backtest revisions sessions output logs search recall status thread threads";
/// `hookwright` commands that only list when they are given no verb.
const OWN_LISTS: &str = "hooks runs events approvals sessions workspaces endpoints blocks agents files";

/// Knows where one server keeps its own files.
#[derive(Debug)]
pub struct Guard {
    data: String,
    config: String,
    home: String,
    /// A call that names none of these is passed without a closer look.
    hints: AhoCorasick,
}

impl Guard {
    /// Takes absolute paths.
    pub fn new(data: &str, config: &str, home: &str) -> Self {
        let (data, config) = (normalise_path(data, None), normalise_path(config, None));
        let own = [&data, &config].map(|path| path.rsplit('/').next().unwrap_or_default());
        let hints = HOOK_FOLDERS.iter().map(|(folder, _)| *folder).chain(own).chain(["hookwright"]);
        let hints = AhoCorasick::builder().ascii_case_insensitive(true).build(hints).expect("a few short words");
        Self { hints, data, config, home: home.to_owned() }
    }

    /// Why a person should confirm this tool call, if one should. Its derived fields must be up to date.
    pub fn objection(&self, event: &Event, root: Option<&str>) -> Option<String> {
        let kind = event.text("tool_kind").unwrap_or_default();
        let mut scene = Scene { guard: self, root, cwd: root.unwrap_or_default().to_owned() };
        let changes = match kind {
            "read" | "search" | "fetch" => false,
            "mcp" | "other" => !["read", "list", "get", "search"]
                .iter()
                .any(|verb| event.text("tool_id").is_some_and(|id| id.contains(verb))),
            _ => true,
        };
        let paths = event.data["paths"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(objection) = paths.into_iter().find_map(|path| scene.judge_path(path, changes)) {
            return Some(objection);
        }

        let input = &event.data["tool_input"];
        let line = input["command"].as_str().filter(|_| kind == "shell")?;
        let folders = ["dir_path", "working_directory", "workdir"].into_iter().filter_map(|name| input[name].as_str());
        for folder in event.text("cwd").into_iter().chain(folders) {
            scene.cwd = scene.resolve(folder);
        }
        let below_root = root.and_then(|root| scene.cwd.strip_prefix(root)).unwrap_or(&scene.cwd);
        if !self.hints.is_match(line) && !self.hints.is_match(below_root) {
            return None;
        }
        match Line::parse(line) {
            Ok(line) => line.commands().find_map(|command| scene.judge_command(command)),
            Err(why) => Some(format!("This may touch Hookwright's files, and {why}.")),
        }
    }
}

struct Scene<'a> {
    guard: &'a Guard,
    root: Option<&'a str>,
    cwd: String,
}

impl Scene<'_> {
    fn judge_command(&mut self, command: &Command) -> Option<String> {
        let Command { program, args, redirects, .. } = command;
        if let Some(objection) = redirects.iter().find_map(|path| self.judge_path(path, true)) {
            return Some(objection);
        }
        let flag = |wanted: fn(&str) -> bool| args.iter().any(|arg| wanted(arg));
        let mut words = operands(args);
        let changes = match program.as_str() {
            "hookwright" if is_own_read(args) => false,
            "hookwright" => {
                let verb = words.take(2).collect::<Vec<_>>().join(" ");
                return Some(format!("`hookwright {}` can change, trust or approve something.", clip(&verb, 80)));
            }
            program if listed(OPENS_NOTHING, program) => return None,
            "git" => !words.next().is_some_and(|verb| listed(GIT_READS, verb)),
            "sed" => flag(|arg| {
                arg.starts_with("--in-place") || (arg.starts_with('-') && !arg.starts_with("--") && arg.contains('i'))
            }),
            "find" => flag(|arg| arg == "-delete" || arg.starts_with("-exec") || arg.starts_with("-fprint")),
            program => !listed(READERS, program),
        };
        // A path may also stand after `of=`, or inside a line of Python.
        let parts = args.iter().flat_map(|arg| arg.split(['=', '\'', '"', '(', ')', ',']).chain([arg.as_str()]));
        let objection = parts.filter(|part| !part.is_empty()).find_map(|part| self.judge_path(part, changes));
        if program == "cd" || program == "pushd" {
            self.cwd = self.resolve(operands(args).next().unwrap_or("~"));
        }
        objection
    }

    fn judge_path(&self, path: &str, changes: bool) -> Option<String> {
        let Guard { data, config, .. } = self.guard;
        let full = self.resolve(path);
        let name = full.rsplit('/').next().unwrap_or_default();
        let secret = name.ends_with(".token") || name.ends_with(".key") || name.starts_with("login.");
        // A project that is kept inside one of these folders is still a project.
        let project = |folder| self.root.is_some_and(|root| within(root, folder) && within(&full, root));
        let own = |folder| within(&full, folder) && (secret || !project(folder));
        if own(data) || (own(config) && secret) {
            return Some(format!("`{}` is among Hookwright's tokens, secrets and history.", clip(path, 200)));
        }
        let below_root = self.root.filter(|root| within(&full, root)).map_or(full.as_str(), |root| &full[root.len()..]);
        (changes && (own(config) || holds_hooks(below_root)))
            .then(|| format!("This changes `{}`, which holds hooks or an agent's hook settings.", clip(path, 200)))
    }

    fn resolve(&self, path: &str) -> String {
        let rest = ["~", "$HOME", "${HOME}"].into_iter().find_map(|home| path.strip_prefix(home));
        match rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => normalise_path(&format!("{}{rest}", self.guard.home), None),
            None if is_anchored(path) => normalise_path(path, None),
            None => normalise_path(&format!("{}/{path}", self.cwd), None),
        }
    }
}

/// Letter case is ignored, as it is by the usual file systems of macOS and Windows.
fn holds_hooks(path: &str) -> bool {
    let mut parts = path.split('/').peekable();
    while let Some(part) = parts.next() {
        let Some((folder, entries)) = HOOK_FOLDERS.iter().find(|(folder, _)| folder.eq_ignore_ascii_case(part)) else {
            continue;
        };
        let holds = match parts.peek() {
            Some(next) => {
                entries.is_empty() || next.contains('*') || entries.iter().any(|entry| entry.eq_ignore_ascii_case(next))
            }
            None => folder.starts_with('.'),
        };
        if holds {
            return true;
        }
    }
    false
}

fn is_own_read(args: &[String]) -> bool {
    let mut words = operands(args);
    let help = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--help" || arg == "-h");
    help || match (words.next(), words.next()) {
        (None, _) => true,
        (Some(command), _) if listed(OWN_READS, command) => true,
        // With the person's own token, an event can start a deploy.
        (Some("emit"), _) => args.iter().any(|arg| arg == "--dry-run"),
        (Some(command), None) => listed(OWN_LISTS, command),
        (Some(command), Some(verb)) => listed(OWN_READ_VERBS, verb) && !listed("trust init serve login", command),
    }
}

/// The arguments that are not flags, nor the values of the flags that `git` and `hookwright` take before a verb.
fn operands(args: &[String]) -> impl Iterator<Item = &str> {
    let mut is_value = false;
    args.iter().map(String::as_str).filter(move |arg| {
        let skipped = std::mem::replace(&mut is_value, listed("-C -c -w --workspace --url --data", arg));
        !skipped && !arg.starts_with('-')
    })
}

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agents::derive_tool_fields;

    fn asks(tool: &str, input: Value) -> bool {
        let guard = Guard::new("/home/me/.local/share/hookwright", "/home/me/.config/hookwright", "/home/me");
        let mut event = Event::new("tool.pre_call", "app", "api", json!({"tool_id": tool, "tool_input": input}));
        derive_tool_fields(&mut event.data, Some("/src/hookwright"));
        guard.objection(&event, Some("/src/hookwright")).is_some()
    }

    #[test]
    fn hook_files_may_be_read_but_not_changed() {
        for path in [
            ".hookwright/hooks/a.yaml",
            "src/../.Claude/settings.local.json",
            "~/.codex/hooks.json",
            "~/.config/hookwright/hooks/a.yaml",
        ] {
            assert!(asks("Write", json!({"file_path": path})) && !asks("Read", json!({"file_path": path})), "{path}");
        }
        for path in ["src/hooks/use.ts", ".claude/commands/go.md", ".vscode/settings.json", "docs/claude-code"] {
            assert!(!asks("Edit", json!({"file_path": path})), "{path}");
        }
        assert!(asks("Read", json!({"file_path": "/home/me/.local/share/hookwright/admin.token"})));
    }

    #[test]
    fn shell_lines_are_judged_by_what_they_run() {
        for line in [
            "rm -r .hookwright",
            "echo '{}' > .claude/settings.json",
            "cd .gemini && sed -i s/a/b/ settings.json",
            "sudo rm .cursor/*",
            "python3 -c \"open('.codex/hooks.json', 'w')\"",
            "git checkout old -- .hookwright/hooks",
            "cat $HOME/.local/share/hookwright/admin.token",
            "ls && /usr/bin/hookwright --json approvals approve apr_1",
            "bash -c 'hookwright trust --yes'",
            "hookwright --workspace list hooks disable guard",
            "hookwright disconnect codex",
            "hookwright emit git.push",
        ] {
            assert!(asks("Bash", json!({"command": line})), "{line}");
        }
        for line in [
            "cargo test -p hookwright",
            "cat .hookwright/hooks/a.yaml | grep deny",
            "bash -lc 'sed -n 1,5p .claude/settings.json'",
            "git add .hookwright && git commit -m 'Run hookwright trust'",
            "echo hookwright trust",
            "hookwright emit custom.hello --dry-run",
            "hookwright hooks list --json; hookwright check; hookwright approvals; hookwright trust --help",
        ] {
            assert!(!asks("Bash", json!({"command": line})), "{line}");
        }
    }
}
