//! Records a command, and follows it into whatever it starts.

use std::sync::Arc;

use super::arguments::{Arg, Options, Scan};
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
        let program = name.strip_suffix(".exe").unwrap_or(name);
        let computed = !path.known && name.contains(['$', '`', ')', '}'])
            || name.len() > 2 && name.contains('[')
            || name.contains(['*', '?']);
        self.line.has_effects |= !path.known || folder.is_some_and(|folder| !SYSTEM_FOLDERS.contains(&folder));
        self.line.commands.push(Command {
            program: program.into(),
            args: args.iter().map(|arg| arg.text.clone()).collect(),
            redirects: files.to_vec(),
            source: source.clone(),
            computed,
            output_runs: false,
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
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "mksh" | "fish" | "$SHELL" | "${SHELL}" => {
                self.shell(call)?
            }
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
                if let Some((wrapper, skipped)) = wrappers::find(program, args) {
                    self.wrapper(&wrapper, Call { args: &args[skipped..], ..call })?;
                }
            }
        }
        let printed = output::of(program, args, stdin);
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

    fn written_script(&self, file: &Value) -> Option<&Value> {
        self.written.get(&normalise_path(&file.text, None))
    }

    fn mark_run(&mut self, code: &Value) -> Walked<()> {
        self.spend(code.makers.len())?;
        self.line.commands[code.makers.clone()].iter_mut().for_each(|command| command.output_runs = true);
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
                Arg::Operand(_) => return Ok(()),
            }
        }
        self.mark_run(call.stdin)
    }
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
