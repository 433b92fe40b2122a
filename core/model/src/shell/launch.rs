//! Records a command, and follows it into whatever it starts.

use std::sync::Arc;

use super::arguments::{self, Arg, Options, Scan};
use super::expand::Value;
use super::walk::{Walk, Walked};
use super::{Command, output, wrappers};
use crate::patch::normalise_path;

/// A program named by any other path is not the one that an `allow` rule means.
const SYSTEM_FOLDERS: &[&str] = &["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"];

/// A command that is being followed.
#[derive(Clone, Copy)]
pub struct Call<'c> {
    pub args: &'c [Value],
    pub source: &'c Arc<str>,
    pub files: &'c [String],
    pub stdin: &'c Value,
}

impl Walk {
    /// Returns what the command prints.
    pub fn launch(&mut self, argv: &[Value], source: &Arc<str>, files: &[String], stdin: &Value) -> Walked<Value> {
        let Some((path, args)) = argv.split_first() else { return Ok(Value::default()) };
        for text in argv.iter().map(|arg| &arg.text).chain(files) {
            self.spend(text.len())?;
        }
        let (folder, name) =
            path.text.rsplit_once('/').map_or((None, &*path.text), |(folder, name)| (Some(folder), name));
        let program = name.strip_suffix(".exe").or(name.strip_suffix(".cmd")).unwrap_or(name);
        let variable = name.strip_prefix('$').filter(|_| !path.known && folder.is_none());
        let variable = variable.map(|name| name.trim_matches(['{', '}', ':', '-']));
        let (program, is_customary) = match variable.filter(|name| !self.variables.contains_key(*name)) {
            Some(name) => customary(name).map_or((program, false), |program| (program, true)),
            None => (program, false),
        };
        let is_sudo = variable.is_some_and(|name| name.eq_ignore_ascii_case("sudo"));
        let computed = !path.known && !is_customary && !is_sudo && name.contains(['$', '`', ')', '}'])
            || name.len() > 2 && name.contains('[')
            || name.contains(['*', '?']);
        self.line.has_effects |= !path.known || folder.is_some_and(|folder| !SYSTEM_FOLDERS.contains(&folder));
        let first = self.line.commands.len();
        self.line.commands.push(Command {
            program: program.into(),
            args: args.iter().map(|arg| arg.text.clone()).collect(),
            redirects: files.to_vec(),
            source: source.clone(),
            computed,
            ..Command::default()
        });
        if computed && folder.is_none_or(|folder| folder.starts_with(['$', '`']) && path.text.ends_with([')', '`'])) {
            self.mark_run(path)?;
        }
        let call = Call { args, source, files, stdin };
        self.call_function(&path.text, call)?;
        if folder.is_some() && self.written_script(path).is_some_and(is_shell_script) {
            self.run_file(Some(path), stdin)?;
        }
        match program {
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "mksh" | "rbash" | "csh" | "tcsh" | "fish" => {
                self.shell(call)?
            }
            "tee" => {
                let maker = if stdin.makers.is_empty() { first } else { stdin.makers.start };
                args.iter().try_for_each(|file| self.write(&file.text, &stdin.text, maker))?;
            }
            "curl" | "wget" => downloads(program, args).into_iter().try_for_each(|file| self.write(file, "", first))?,
            "eval" => self.run_text(&Value::join(after_dashes(args)), stdin)?,
            "source" | "." => self.run_file(after_dashes(args).first(), stdin)?,
            "trap" => {
                if let [action, _signal, ..] = after_dashes(args) {
                    self.run_text(action, stdin)?;
                }
            }
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                args.iter().for_each(|arg| _ = self.declare(arg))
            }
            "read" | "unset" => args.iter().for_each(|arg| self.assign(&arg.text, None)),
            "set" if args.first().is_some_and(|arg| arg.text == "--") => self.positionals(&args[1..], 1),
            "shift" => {
                let count = args.first().and_then(|count| count.text.parse().ok()).unwrap_or(1);
                let values = self.variables.remove("@").flatten().unwrap_or_default();
                self.spend(values.iter().map(|value| value.text.len() + 64).sum())?;
                self.positionals(values.get(count..).unwrap_or_default(), 1);
            }
            "find" | "gfind" => self.embedded(call, &["-exec", "-execdir", "-ok", "-okdir"])?,
            "fd" | "fdfind" => self.embedded(call, &["-x", "--exec", "-X", "--exec-batch"])?,
            "nix" => self.embedded(call, &["-c", "--command"])?,
            "perl" | "ruby" | "node" | "php" => self.interpreter(call)?,
            _ if program.starts_with("python") => self.interpreter(call)?,
            _ => {
                if let Some((wrapper, skipped)) = wrappers::find(if is_sudo { "sudo" } else { program }, args) {
                    self.wrapper(&wrapper, Call { args: &args[skipped..], ..call })?;
                }
            }
        }
        let printed = match (program, args) {
            ("cat", [file]) if !is_stdin(file) => self.read(file)?,
            _ => output::of(program, args, stdin),
        };
        self.spend(printed.text.len())?;
        Ok(printed)
    }

    pub fn start(&mut self, argv: &[Value], call: Call) -> Walked<()> {
        self.nested(|walk| walk.launch(argv, call.source, call.files, call.stdin)).map(drop)
    }

    /// A function is out of reach while it runs, so recursion ends.
    fn call_function(&mut self, name: &str, call: Call) -> Walked<()> {
        let Some((name, body)) = self.functions.remove_entry(name) else { return Ok(()) };
        let outer = self.variables.remove("@").flatten().unwrap_or_default();
        self.spend(outer.iter().map(|value| value.text.len() + 64).sum())?;
        self.positionals(call.args, 1);
        self.script(&body, call.stdin)?;
        self.positionals(&outer, 1);
        self.functions.entry(name).or_insert(body);
        Ok(())
    }

    pub fn written_script(&self, file: &Value) -> Option<&Value> {
        if self.written.is_empty() {
            return None;
        }
        self.written.get(&normalise_path(&file.text, None))
    }

    fn mark_run(&mut self, code: &Value) -> Walked<()> {
        self.spend(code.makers.len())?;
        for command in &mut self.line.commands[code.makers.clone()] {
            command.output_runs = true;
            command.output_unread |= code.text.is_empty() || code.text.starts_with(['$', '`']);
        }
        Ok(())
    }

    /// A substitution that cannot be known stays in the text, where it is marked if it stands for a command.
    pub fn run_text(&mut self, script: &Value, stdin: &Value) -> Walked<()> {
        self.script(&script.text, stdin).map(drop)
    }

    /// Runs a script file, or standard input when there is none.
    pub fn run_file(&mut self, file: Option<&Value>, stdin: &Value) -> Walked<()> {
        self.line.has_effects |= file.is_none();
        match file.filter(|file| !is_stdin(file)) {
            // Taken out, so that a script which runs itself ends.
            Some(file) if file.piped.is_none() => match self.written.remove(&normalise_path(&file.text, None)) {
                Some(script) => self.mark_run(&script).and_then(|()| self.run_text(&script, stdin)),
                None => Ok(()),
            },
            Some(file) => self.mark_run(file).and_then(|()| self.run_text(&file.contents(), stdin)),
            None => self.mark_run(stdin).and_then(|()| self.run_text(stdin, &Value::default())),
        }
    }

    fn shell(&mut self, call: Call) -> Walked<()> {
        let (mut inline, mut from_stdin, mut rest) = (false, false, call.args);
        while let [option, after @ ..] = rest
            && option.text.starts_with(['-', '+'])
        {
            rest = after;
            let letters = if option.text.starts_with("--") { "" } else { &option.text[1..] };
            match option.text.as_str() {
                "-" | "--" => break,
                "--version" | "--help" => return Ok(()),
                // Only checks the syntax.
                text if text.starts_with('-') && letters.contains('n') => return Ok(()),
                "--command" => inline = true,
                text if letters.contains(['o', 'O']) || matches!(text, "--rcfile" | "--init-file") => {
                    rest = after.get(1..).unwrap_or_default();
                }
                _ => {}
            }
            inline |= letters.contains('c');
            from_stdin |= letters.contains('s');
        }
        match rest {
            [script, parameters @ ..] if inline => {
                self.positionals(parameters, 0);
                self.run_text(script, call.stdin)
            }
            _ => self.run_file(rest.first().filter(|_| !from_stdin), call.stdin),
        }
    }

    /// Sets `$0` or `$1` onwards, and `$@`.
    fn positionals(&mut self, values: &[Value], first: usize) {
        for number in first..10 {
            self.variables.insert(number.to_string(), values.get(number - first).map(|value| vec![value.clone()]));
        }
        self.variables.insert("@".into(), values.get(1 - first..).filter(|rest| !rest.is_empty()).map(<[_]>::to_vec));
    }

    /// Takes `name=value`, and says whether the argument was that.
    pub fn declare(&mut self, arg: &Value) -> bool {
        let Some((name, value)) = arg.text.split_once('=') else { return false };
        let appended = name.strip_suffix('+');
        self.assign(appended.unwrap_or(name), appended.is_none().then(|| vec![arg.with_text(value)]));
        true
    }

    /// Code in another language is not read, but where it comes from is noted.
    fn interpreter(&mut self, call: Call) -> Walked<()> {
        const INLINE: &str = "-c -e -E -r -p --eval --print";
        let options = Options { valued: "-c -e -E -r -m -W -X -I --eval --print", ..Options::default() };
        for arg in Scan::new(call.args, options) {
            match arg {
                Arg::Option(name, Some((_, text))) if name.is_in(INLINE) && !text.starts_with(['$', '`']) => {
                    return Ok(());
                }
                Arg::Option(name, Some((at, _))) if name.is_in(INLINE) => return self.mark_run(&call.args[at]),
                Arg::Option(name, _) if name.is_in("-m --version") => return Ok(()),
                Arg::Option(..) => {}
                Arg::Operand(at) if is_stdin(&call.args[at]) => break,
                Arg::Operand(at) if call.args[at].piped.is_some() => return self.mark_run(&call.args[at]),
                Arg::Operand(at) => {
                    let code = self.written_script(&call.args[at]).cloned().unwrap_or_default();
                    return self.spend(code.text.len()).and_then(|()| self.mark_run(&code));
                }
            }
        }
        self.mark_run(call.stdin)
    }
}

/// The program that a variable of the environment names by custom, so that `$PYTHON -r a` is not taken for `rm`.
fn customary(variable: &str) -> Option<&'static str> {
    const PROGRAMS: &str = "sh python python3 pip node ruby perl java go cargo make cmake cc cxx ld ar grep sed awk tar \
                            cp mv ln diff echo editor visual pager docker kubectl";
    let variable = if variable == "SHELL" { "SH" } else { variable };
    let is_upper_case = !variable.bytes().any(|b| b.is_ascii_lowercase());
    PROGRAMS.split_ascii_whitespace().find(|program| is_upper_case && program.eq_ignore_ascii_case(variable))
}

/// The files that `curl` or `wget` saves to.
fn downloads<'a>(program: &str, args: &'a [Value]) -> Vec<&'a str> {
    let (mut files, mut urls, mut keeps_name) = (Vec::new(), Vec::new(), program == "wget");
    let saves_to = if program == "wget" { "-O --output-document" } else { "-o --output" };
    for arg in Scan::new(args, arguments::options(program, "")) {
        match arg {
            Arg::Option(name, Some((_, file))) if name.is_in(saves_to) => files.push(file),
            Arg::Option(name, _) => keeps_name |= name.is_in("-O --remote-name"),
            Arg::Operand(at) => urls.extend(args[at].text.rsplit('/').next()),
        }
    }
    if files.is_empty() && keeps_name { urls } else { files }
}

pub fn after_dashes(args: &[Value]) -> &[Value] {
    if args.first().is_some_and(|arg| arg.text == "--") { &args[1..] } else { args }
}

fn is_shell_script(script: &Value) -> bool {
    let first_line = script.text.lines().next().unwrap_or_default();
    !first_line.starts_with("#!") || first_line.split(' ').any(|word| word.ends_with("sh"))
}

fn is_stdin(file: &Value) -> bool {
    matches!(file.text.as_str(), "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0")
}
