//! Finds the command among a wrapper's arguments.

use super::arguments::{Arg, Scan};
use super::expand::Value;
use super::launch::{Call, after_dashes};
use super::walk::{Walk, Walked};
use super::wrappers::{Rest, Wrapper};

impl Walk {
    /// Commands among the arguments, each from one of `openers` to `;` or `{} +`.
    pub fn embedded(&mut self, call: Call, openers: &[&str]) -> Walked<()> {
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

    pub fn wrapper(&mut self, wrapper: &Wrapper, call: Call) -> Walked<()> {
        let (mut skip, mut rest, mut starts_shell) = (wrapper.operands, &call.args[..0], wrapper.bare_shell);
        if wrapper.rest == Rest::AfterDashes {
            return self.embedded(call, &["--"]);
        }
        let (mut placeholder, mut is_direct) = (None, false);
        for arg in Scan::new(call.args, wrapper.options) {
            match arg {
                Arg::Option(name, _) if name.is_in(wrapper.inert) || name.is_in("--help --version") => return Ok(()),
                Arg::Option(name, Some((at, text))) if name.is_in(wrapper.script) => {
                    let mut script = vec![call.args[at].with_text(text)];
                    if wrapper.rest == Rest::Environment {
                        script.extend_from_slice(&call.args[at + 1..]);
                    }
                    self.run_text(&Value::join(&script), call.stdin)?;
                    if !matches!(wrapper.rest, Rest::Nothing | Rest::Scripts) {
                        return Ok(());
                    }
                    starts_shell = false;
                }
                Arg::Option(name, _) if name.is_in(wrapper.shell) => starts_shell = true,
                Arg::Option(name, _) if name.is_in(wrapper.direct) => (skip, is_direct) = (0, true),
                Arg::Option(name, value) if name.is_in("-I -i --replace") => {
                    placeholder = Some(value.map_or("{}", |(_, text)| text));
                }
                Arg::Option(..) => {}
                Arg::Operand(_) if wrapper.rest == Rest::Nothing => {}
                Arg::Operand(at) if wrapper.rest == Rest::Scripts => self.run_text(&call.args[at], call.stdin)?,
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
            Rest::Package => {
                let mut argv = rest.to_vec();
                if let Some(at) = argv[0].text.rfind('@').filter(|at| *at > 0) {
                    argv[0].text.truncate(at);
                }
                self.start(&argv, call)
            }
            Rest::Script if !is_direct => self.run_text(&Value::join(rest), call.stdin),
            Rest::Environment if starts_shell && rest.len() == 1 => self.run_text(&rest[0], call.stdin),
            Rest::Jobs => self.jobs(rest, call),
            Rest::Input => self.with_input(rest, placeholder, call),
            _ => self.start(rest, call),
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
