//! The native hook that keeps an agent from switching off its own guards by accident.

use aho_corasick::AhoCorasick;
use globset::Glob;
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
/// Programs that take a folder away with all that is in it.
const REMOVERS: &str = "rm mv trash";
/// Programs that show what is in all the files of a folder.
const SEARCHERS: &str = "grep egrep rg";
/// Where the tools of MCP's file servers name files, apart from the usual fields.
const MOVE_FIELDS: [&str; 2] = ["source", "destination"];
const GIT_READS: &str = "status diff log show blame grep ls-files add commit";
/// `hookwright` commands, and verbs under any command, that change nothing. All others ask, new ones included.
const OWN_READS: &str =
    "help check test doctor stats catalog explain backtest completions openapi version tail mcp sources";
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
    /// Unless it has one of these, and so may reach them through a wildcard or a folder above.
    faint_hints: AhoCorasick,
}

impl Guard {
    /// Takes absolute paths.
    pub fn new(data: &str, config: &str, home: &str) -> Self {
        let (data, config) = (normalise_path(data, None), normalise_path(config, None));
        let own = [&data, &config].map(|path| path.rsplit('/').next().unwrap_or_default());
        let hints = HOOK_FOLDERS.iter().map(|(folder, _)| *folder).chain(own).chain(["hookwright"]);
        let hints = AhoCorasick::builder().ascii_case_insensitive(true).build(hints).expect("a few short words");
        let tops = [&data, &config].into_iter().filter_map(|path| path.strip_prefix(home)?.split('/').nth(1));
        let faint_hints = AhoCorasick::new(tops.chain(["rm ", "mv ", "trash "])).expect("a few short words");
        Self { hints, faint_hints, data, config, home: home.to_owned() }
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
        let input = &event.data["tool_input"];
        let moved = MOVE_FIELDS.into_iter().filter(|_| kind == "mcp").filter_map(|name| input[name].as_str());
        let glob = input["pattern"].as_str().filter(|pattern| kind == "search" && is_anchored(pattern));
        let judge = |path: &str| {
            scene.judge_path(path, changes).or_else(|| scene.judge_above(path, false).filter(|_| kind == "search"))
        };
        if let Some(objection) = paths.chain(moved).chain(glob).find_map(judge) {
            return Some(objection);
        }

        let line = input["command"].as_str().filter(|_| kind == "shell")?;
        let folders = ["dir_path", "working_directory", "workdir"].into_iter().filter_map(|name| input[name].as_str());
        for folder in event.text("cwd").into_iter().chain(folders) {
            scene.cwd = scene.resolve(folder);
        }
        let below_root = root.and_then(|root| scene.cwd.strip_prefix(root)).unwrap_or(&scene.cwd);
        let hinted = self.hints.is_match(line) || self.hints.is_match(below_root);
        if !hinted && !self.faint_hints.is_match(line) {
            return None;
        }
        match Line::parse(line) {
            Ok(line) => {
                let fed = line.commands().skip_while(|command| command.program != "xargs").nth(1);
                let feeds_change = fed.is_some_and(changes_files);
                line.commands().find_map(|command| scene.judge_command(command, feeds_change))
            }
            Err(why) => hinted.then(|| format!("This may touch Hookwright's files, and {why}.")),
        }
    }
}

struct Scene<'a> {
    guard: &'a Guard,
    root: Option<&'a str>,
    cwd: String,
}

impl Scene<'_> {
    /// With `feeds_change`, the line has an `xargs` that changes the files that other commands list.
    fn judge_command(&mut self, command: &Command, feeds_change: bool) -> Option<String> {
        let Command { program, args, redirects, .. } = command;
        if let Some(objection) = redirects.iter().find_map(|path| self.judge_path(path, true)) {
            return Some(objection);
        }
        let stops = |arg: &String| listed("stop kill disable mask bootout unload", arg);
        let changes = match program.as_str() {
            "hookwright" if is_own_read(args) => false,
            "hookwright" => {
                let verb = operands(args).take(2).collect::<Vec<_>>().join(" ");
                return Some(format!("`hookwright {}` can change, trust or approve something.", clip(&verb, 80)));
            }
            "systemctl" | "launchctl" | "pkill" | "killall"
                if args.iter().any(|arg| arg.contains("hookwright"))
                    && (program.contains("kill") || args.iter().any(stops)) =>
            {
                return Some("This stops the Hookwright server.".to_owned());
            }
            program if listed(OPENS_NOTHING, program) => return None,
            "ls" | "find" | "grep" | "rg" if feeds_change => true,
            _ => changes_files(command),
        };
        if let Some(objection) = self.judge_sweep(command) {
            return Some(objection);
        }
        // A plain `cp` changes only its last operand.
        let copies =
            program == "cp" && args.iter().all(|arg| !arg.starts_with('-') || listed("-r -R -a -p -f -v", arg));
        let read_only = if copies { args.len().saturating_sub(1) } else { 0 };
        // A path may also stand after `of=`, or inside a line of Python.
        let objection = args.iter().enumerate().find_map(|(at, arg)| {
            let parts = arg.split(['=', '\'', '"', '(', ')', ',']).chain([arg.as_str()]);
            parts.filter(|part| !part.is_empty()).find_map(|part| self.judge_path(part, changes && at >= read_only))
        });
        if program == "cd" || program == "pushd" {
            self.cwd = self.resolve(operands(args).next().unwrap_or("~"));
        }
        objection
    }

    /// What a command reaches without naming it.
    fn judge_sweep(&self, Command { program, args, .. }: &Command) -> Option<String> {
        let removes = listed(REMOVERS, program);
        if !removes && !listed(SEARCHERS, program) {
            return None;
        }
        // The last operand of `mv` only receives.
        let sources = &args[..args.len().saturating_sub(usize::from(program == "mv"))];
        sources.iter().filter(|arg| !arg.starts_with('-')).find_map(|path| {
            let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let wild = removes && name.starts_with('.') && name.contains(['*', '?', '[']);
            let glob = wild.then(|| Glob::new(name).ok()).flatten().map(|glob| glob.compile_matcher());
            let folder = glob.and_then(|glob| HOOK_FOLDERS.iter().find(|(folder, _)| glob.is_match(folder)));
            folder.and_then(|(folder, _)| self.judge_path(folder, true)).or_else(|| self.judge_above(path, removes))
        })
    }

    /// A folder such as `~/.local/share`, which has Hookwright's own inside it and is not above the project.
    fn judge_above(&self, path: &str, changes: bool) -> Option<String> {
        let Guard { data, config, home, .. } = self.guard;
        let full = self.resolve(path);
        let private = within(&full, home)
            && full != *home
            && !self.root.is_some_and(|root| within(root, &full) || within(&full, root));
        (private && (within(data, &full) || (changes && within(config, &full))))
            .then(|| format!("`{}` has Hookwright's own files inside it.", clip(path, 200)))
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

fn changes_files(Command { program, args, .. }: &Command) -> bool {
    let flag = |wanted: fn(&str) -> bool| args.iter().any(|arg| wanted(arg));
    match program.as_str() {
        "git" => !operands(args).next().is_some_and(|verb| listed(GIT_READS, verb)),
        "sed" => flag(|arg| {
            arg.starts_with("--in-place") || (arg.starts_with('-') && !arg.starts_with("--") && arg.contains('i'))
        }),
        "find" => flag(|arg| arg == "-delete" || arg.starts_with("-exec") || arg.starts_with("-fprint")),
        program => !listed(READERS, program) && !listed("echo printf", program),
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
        (Some("emit" | "trust"), _) => args.iter().any(|arg| arg == "--dry-run"),
        (Some(command), None) => listed(OWN_LISTS, command),
        (Some(command), Some(verb)) => listed(OWN_READ_VERBS, verb) && !listed("init serve login backup exec", command),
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
        assert!(asks("Grep", json!({"pattern": "x", "path": "~/.local/share"})));
        assert!(asks("Glob", json!({"pattern": "/home/me/.local/share/hookwright/*"})));
        assert!(asks("mcp__files__move_file", json!({"source": ".claude/settings.json", "destination": "a"})));
        assert!(!asks("Grep", json!({"pattern": "x", "path": "/home/me"})));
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
            "hookwright backup status",
            "rm -rf .*",
            "rm -r ./.hook*/",
            "mv ~/.config /tmp/old",
            "grep -r token ~/.local",
            "ls .hookwright/hooks/* | xargs rm",
            "cp -r new.yaml .hookwright/hooks",
            "cp -t .hookwright/hooks new.yaml",
            "cp ~/.local/share/hookwright/admin.token .",
            "systemctl --user stop hookwright",
        ] {
            assert!(asks("Bash", json!({"command": line})), "{line}");
        }
        for line in [
            "cargo test -p hookwright",
            "cat .hookwright/hooks/a.yaml | grep deny",
            "bash -lc 'sed -n 1,5p .claude/settings.json'",
            "git add .hookwright && git commit -m 'Run hookwright trust'",
            "echo hookwright trust",
            "hookwright trust --dry-run",
            "cp .hookwright/hooks/a.yaml /tmp",
            "find .hookwright -type f | xargs wc -l",
            "rm .*.swp ./a; mv a ~/.config; sed -i 's/.*/x/' a; grep -r '.*' . ~/.config",
            "systemctl --user status hookwright",
            "rm 'unclosed",
            "hookwright emit custom.hello --dry-run",
            "hookwright hooks list --json; hookwright check; hookwright approvals; hookwright trust --help",
        ] {
            assert!(!asks("Bash", json!({"command": line})), "{line}");
        }
    }
}
