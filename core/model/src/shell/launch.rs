//! Records a command, and follows it into whatever it starts.

use std::sync::Arc;

use super::arguments::{Arg, Options, Scan};
use super::expand::Value;
use super::syntax::name_length;
use super::walk::{Walk, Walked};
use super::wrappers::{self, Rest, Wrapper};
use super::{Command, output};

/// A program named by any other path is not the one that an `allow` rule means.
const SYSTEM_FOLDERS: &[&str] = &["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"];

/// A command that is being followed.
#[derive(Clone, Copy)]
struct Call<'c> {
    args: &'c [Value],
    source: &'c Arc<str>,
    files: &'c [String],
    stdin: &'c Value,
}

impl Walk<'_> {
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
            "find" | "gfind" => self.embedded(call, &["-exec", "-execdir", "-ok", "-okdir"])?,
            "fd" | "fdfind" => self.embedded(call, &["-x", "--exec", "-X", "--exec-batch"])?,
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

    fn start(&mut self, argv: &[Value], call: Call) -> Walked<()> {
        self.nested(|walk| walk.launch(argv, call.source, call.files, call.stdin)).map(drop)
    }

    fn mark_run(&mut self, code: &Value) -> Walked<()> {
        self.spend(code.makers.len())?;
        self.line.commands[code.makers.clone()].iter_mut().for_each(|command| command.output_runs = true);
        Ok(())
    }

    /// A substitution that cannot be known stays in the text, where it is marked if it stands for a command.
    fn run_text(&mut self, script: &Value, stdin: &Value) -> Walked<()> {
        self.script(&script.text, stdin).map(drop)
    }

    /// Runs a script file, or standard input when there is none.
    fn run_file(&mut self, file: Option<&Value>, stdin: &Value) -> Walked<()> {
        self.line.has_effects |= file.is_none();
        match file.filter(|file| !is_stdin(file)) {
            Some(file) if file.piped.is_none() => Ok(()),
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
    fn declare(&mut self, arg: &Value) -> bool {
        let (name, rest) = arg.text.split_at(name_length(&arg.text));
        let Some(value) = rest.strip_prefix('=').filter(|_| !name.is_empty()) else { return false };
        self.assign(name, Some(vec![arg.with_text(value)]));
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

    /// Commands among the arguments, each from one of `openers` to `;` or `{} +`.
    fn embedded(&mut self, call: Call, openers: &[&str]) -> Walked<()> {
        let mut rest = call.args;
        while let Some(at) = rest.iter().position(|arg| openers.contains(&arg.text.as_str())) {
            rest = &rest[at + 1..];
            let ends = |at: &usize| rest[*at].text == ";" || rest[*at].text == "+" && rest[at - 1].text == "{}";
            let (argv, after) = rest.split_at((1..rest.len()).find(ends).unwrap_or(rest.len()));
            self.start(argv, call)?;
            rest = after;
        }
        Ok(())
    }

    fn wrapper(&mut self, wrapper: &Wrapper, call: Call) -> Walked<()> {
        let (mut skip, mut rest, mut starts_shell) = (wrapper.operands, &call.args[..0], wrapper.bare_shell);
        let mut placeholder = None;
        for arg in Scan::new(call.args, wrapper.options) {
            match arg {
                Arg::Option(name, _) if name.is_in(wrapper.inert) || name.is_in("--help --version") => return Ok(()),
                Arg::Option(name, Some((at, text))) if name.is_in(wrapper.script) => {
                    let mut script = vec![call.args[at].with_text(text)];
                    if wrapper.rest == Rest::Environment {
                        script.extend_from_slice(&call.args[at + 1..]);
                    }
                    self.run_text(&Value::join(&script), call.stdin)?;
                    if wrapper.rest != Rest::Nothing {
                        return Ok(());
                    }
                    starts_shell = false;
                }
                Arg::Option(name, _) if name.is_in(wrapper.shell) => starts_shell = true,
                Arg::Option(name, _) if name.is_in(wrapper.direct) => skip = 0,
                Arg::Option(name, value) if name.is_in("-I -i --replace") => {
                    placeholder = Some(value.map_or("{}", |(_, text)| text));
                }
                Arg::Option(..) => {}
                Arg::Operand(_) if wrapper.rest == Rest::Nothing => {}
                Arg::Operand(_) if skip > 0 => skip -= 1,
                Arg::Operand(at) if call.args[at].text == "-" => {}
                Arg::Operand(at) if wrapper.rest == Rest::Environment && self.declare(&call.args[at]) => {}
                Arg::Operand(at) => {
                    rest = after_dashes(&call.args[at..]);
                    break;
                }
            }
        }
        match wrapper.rest {
            _ if rest.is_empty() && starts_shell => self.run_file(None, call.stdin),
            _ if rest.is_empty() && wrapper.rest != Rest::Jobs => Ok(()),
            Rest::Script => self.run_text(&Value::join(rest), call.stdin),
            Rest::Environment if starts_shell && rest.len() == 1 => self.run_text(&rest[0], call.stdin),
            Rest::Jobs => self.jobs(rest, call),
            Rest::Input => self.with_input(rest, placeholder, call),
            Rest::Command | Rest::Environment | Rest::Nothing => self.start(rest, call),
        }
    }

    /// `xargs`: input that is known becomes arguments.
    fn with_input(&mut self, argv: &[Value], placeholder: Option<&str>, call: Call) -> Walked<()> {
        let input = if call.stdin.known { call.stdin.text.trim() } else { "" };
        let call = Call { stdin: &Value::default(), ..call };
        let mut argv = argv.to_vec();
        match placeholder.filter(|placeholder| !placeholder.is_empty()) {
            Some(placeholder) if !input.is_empty() => {
                for item in input.lines() {
                    let mut filled = Vec::new();
                    for arg in &argv {
                        self.spend(arg.text.matches(placeholder).count().saturating_mul(item.len()))?;
                        filled.push(arg.with_text(&arg.text.replace(placeholder, item)));
                    }
                    self.start(&filled, call)?;
                }
                return Ok(());
            }
            _ => {
                for item in shlex::Shlex::new(input) {
                    self.spend(item.len())?;
                    argv.push(Value::known(item));
                }
            }
        }
        self.start(&argv, call)
    }

    /// GNU `parallel`: a script before `:::`, or else one in each argument after it or each line of input.
    fn jobs(&mut self, rest: &[Value], call: Call) -> Walked<()> {
        match rest.iter().position(|arg| arg.text.starts_with(":::")).unwrap_or(rest.len()) {
            _ if rest.is_empty() => self.run_file(None, call.stdin),
            0 => rest[1..].iter().try_for_each(|job| self.run_text(job, call.stdin)),
            end => self.run_text(&Value::join(&rest[..end]), call.stdin),
        }
    }
}

fn after_dashes(args: &[Value]) -> &[Value] {
    if args.first().is_some_and(|arg| arg.text == "--") { &args[1..] } else { args }
}

fn is_stdin(file: &Value) -> bool {
    matches!(file.text.as_str(), "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0")
}
