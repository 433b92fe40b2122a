//! Goes through a parsed script and collects the commands that it would run.

use std::collections::HashMap;
use std::sync::Arc;

use super::expand::Value;
use super::syntax::{self, Assignment, Document, MAX_DEPTH, Node, Redirect, Simple};
use super::{Command, Line};
use crate::patch::normalise_path;
use crate::text::clip;

/// The text that one line may produce and have read again, through variables, loops, wrappers and inner scripts.
const MAX_WORK: usize = 16 << 20;

/// A loop with at most this many values is walked once for each.
const MAX_UNROLLED: usize = 16;

/// The error is a limit that was passed.
pub type Walked<T> = Result<T, String>;

#[derive(Default)]
pub struct Walk {
    pub line: Line,
    /// The variables that the line itself sets. `None` is one that may have any of several values.
    pub variables: HashMap<String, Option<Vec<Value>>>,
    /// The bodies of the functions that it defines.
    pub functions: HashMap<String, String>,
    /// The text that it redirects into files, which it may go on to run.
    pub written: HashMap<String, Value>,
    /// The variable of the loop that is being walked once for each value.
    pub unrolling: Option<String>,
    depth: usize,
    work: usize,
}

/// What the redirections of one command come to.
#[derive(Default)]
struct Redirected {
    stdin: Option<Value>,
    /// Every file that is named, and those of them that are read.
    files: Vec<String>,
    inputs: Vec<String>,
    /// The first file that is written, and so most likely gets standard output.
    output: Option<String>,
}

/// What a command inherits from the place where it stands.
#[derive(Clone, Copy)]
pub struct Place<'p> {
    pub documents: &'p [Document<'p>],
    pub stdin: &'p Value,
}

pub fn line(text: &str) -> Walked<Line> {
    let script = syntax::script(text, 0)?;
    let mut walk = Walk::default();
    walk.list(&script.nodes, Place { documents: &script.documents, stdin: &Value::default() })?;
    Ok(walk.line)
}

impl Walk {
    /// Counts a piece of text, and the room that holding it takes, against the line's limit.
    pub fn spend(&mut self, bytes: usize) -> Walked<()> {
        self.work += bytes + 64;
        if self.work > MAX_WORK { Err("it expands to more than 16 MiB".into()) } else { Ok(()) }
    }

    pub fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<T> {
        if self.depth >= MAX_DEPTH {
            return Err(syntax::too_deep());
        }
        self.spend(0)?;
        self.depth += 1;
        let walked = walk(self);
        self.depth -= 1;
        walked
    }

    /// Walks text that is run as a script. One that cannot be parsed leaves the rest of the line readable.
    pub fn script(&mut self, text: &str, stdin: &Value) -> Walked<Value> {
        self.spend(text.len())?;
        match syntax::script(text, self.depth) {
            Ok(script) => self.list(&script.nodes, Place { documents: &script.documents, stdin }),
            Err(why) => Ok(self.unread(why)),
        }
    }

    fn unread(&mut self, why: String) -> Value {
        self.line.unread.get_or_insert(why);
        Value::default()
    }

    /// Returns what the commands print.
    pub fn list(&mut self, nodes: &[Node], place: Place) -> Walked<Value> {
        let first = self.line.commands.len();
        let mut output = Value::known(String::new());
        for node in nodes {
            let printed = self.nested(|walk| walk.node(node, place))?;
            output.text += &printed.text;
            output.known &= printed.known;
        }
        output.makers = first..self.line.commands.len();
        Ok(output)
    }

    fn node(&mut self, node: &Node, place: Place) -> Walked<Value> {
        match node {
            Node::Simple(simple) => self.simple(simple, place),
            Node::Pipeline(stages) => {
                let mut first = self.line.commands.len();
                let mut flow = None;
                for stage in stages {
                    let printed = self.node(stage, Place { stdin: flow.as_ref().unwrap_or(place.stdin), ..place })?;
                    // What it prints may come from a file or a variable that an earlier command filled.
                    if !printed.makers.is_empty() {
                        first = first.min(printed.makers.start);
                    }
                    flow = Some(Value { makers: first..self.line.commands.len(), ..printed });
                }
                Ok(flow.unwrap_or_default())
            }
            Node::Compound { variable, words, body, redirects } => {
                let Redirected { stdin, files, inputs, output } = self.redirects(redirects, place)?;
                self.only_redirects(files);
                let first = self.line.commands.len();
                let place = Place { stdin: stdin.as_ref().unwrap_or(place.stdin), ..place };
                let values = self.fields(words, place)?;
                let printed = match variable {
                    Some(name) => self.for_each(name, values, body, place)?,
                    None => self.list(body, place)?,
                };
                self.connect(first, &inputs, output, printed)
            }
            Node::Function { name, body } => {
                self.line.has_effects = true;
                self.spend(body.len())?;
                // Either of two definitions may be the one in force.
                let bodies = self.functions.entry((*name).into()).or_default();
                bodies.extend([*body, "\n"]);
                Ok(Value::known(String::new()))
            }
        }
    }

    fn for_each(&mut self, name: &str, values: Vec<Value>, body: &[Node], place: Place) -> Walked<Value> {
        self.line.has_effects |= changes_what_runs(name);
        if self.unrolling.is_some() || !(1..=MAX_UNROLLED).contains(&values.len()) {
            self.variables.insert(name.into(), None);
            return self.list(body, place);
        }
        self.unrolling = Some(name.into());
        for value in values {
            self.variables.insert(name.into(), Some(vec![value]));
            self.list(body, place)?;
        }
        self.unrolling = None;
        Ok(Value::default())
    }

    fn simple(&mut self, simple: &Simple, place: Place) -> Walked<Value> {
        let mut argv = self.fields(&simple.words, place)?;
        let replaces = simple.certain && self.depth == 1 && argv.is_empty();
        for assignment in &simple.assignments {
            self.assignment(assignment, replaces, place)?;
        }
        let Redirected { stdin, files, inputs, output } = self.redirects(&simple.redirects, place)?;
        if argv.is_empty() && !inputs.is_empty() {
            // `$(<file)` is the shell's own `cat`.
            argv.push(Value::known("cat".into()));
        } else if argv.is_empty() {
            self.only_redirects(files);
            return Ok(Value::known(String::new()));
        }
        let source: Arc<str> = clip(simple.source, 500).into();
        let first = self.line.commands.len();
        let printed = self.launch(&argv, &source, &files, stdin.as_ref().unwrap_or(place.stdin))?;
        self.connect(first, &inputs, output, printed)
    }

    /// Ties the commands from `first` on to the files that they read, and to the one that gets what they print.
    fn connect(&mut self, first: usize, inputs: &[String], output: Option<String>, printed: Value) -> Walked<Value> {
        for input in inputs {
            self.spend((input.len() + 64) * (self.line.commands.len() - first))?;
            self.line.commands[first..].iter_mut().for_each(|command| command.inputs.push(input.clone()));
        }
        if let Some(file) = output {
            self.write(&file, &printed.text, first)?;
        }
        Ok(printed)
    }

    /// Notes that the commands from `first` on put this text, perhaps none that is known, into a file.
    pub fn write(&mut self, file: &str, text: &str, first: usize) -> Walked<()> {
        self.spend(file.len() + text.len())?;
        let written = self.written.entry(normalise_path(file, None)).or_default();
        written.text += text;
        written.makers = first..self.line.commands.len();
        Ok(())
    }

    /// What a file holds, if the line itself has filled it.
    pub fn read(&mut self, file: &Value) -> Walked<Value> {
        let contents = self.written_script(file).cloned().unwrap_or_else(|| file.contents());
        self.spend(contents.text.len())?;
        Ok(contents)
    }

    /// One that `replaces` is sure to run, so the earlier value is gone.
    fn assignment(&mut self, assignment: &Assignment, replaces: bool, place: Place) -> Walked<()> {
        let mut values = match assignment.values.as_slice() {
            [word] if !assignment.array => vec![self.joined(word, place)?],
            words => self.fields(words, place)?,
        };
        // An index is arithmetic, which can run code that a variable holds.
        self.line.has_effects |= assignment.element;
        let mut is_known = !assignment.element;
        if assignment.append {
            // Any branch may run, so every addition counts.
            let mut earlier = self.variables.remove(assignment.name).flatten().unwrap_or_default();
            self.spend(earlier.iter().map(|value| value.text.len() + 64).sum())?;
            is_known &= assignment.array || !earlier.is_empty();
            match (earlier.first_mut(), values.first()) {
                (Some(start), Some(end)) if !assignment.array => start.append(end),
                _ => earlier.append(&mut values),
            }
            values = earlier;
        } else if replaces {
            self.variables.remove(assignment.name);
        }
        self.assign(assignment.name, is_known.then_some(values));
        Ok(())
    }

    /// Branches are not followed, so a variable with two different values has no known one.
    pub fn assign(&mut self, name: &str, values: Option<Vec<Value>>) {
        self.line.has_effects |= changes_what_runs(name);
        let is_same = self.variables.get(name).is_none_or(|earlier| *earlier == values);
        self.variables.insert(name.into(), values.filter(|_| is_same));
    }

    fn redirects(&mut self, redirects: &[Redirect], place: Place) -> Walked<Redirected> {
        let mut found = Redirected::default();
        for redirect in redirects {
            match redirect {
                Redirect::HereString(word) => found.stdin = Some(self.joined(word, place)?),
                Redirect::HereDocument(index) => found.stdin = Some(self.document(&place.documents[*index], place)?),
                Redirect::Read(word) => {
                    let file = self.joined(word, place)?;
                    found.stdin = Some(self.read(&file)?);
                    if is_file(&file.text) {
                        found.inputs.push(file.text.clone());
                        found.files.push(file.text);
                    }
                }
                Redirect::Write(word) | Redirect::Duplicate(word) => {
                    let target = self.joined(word, place)?.text;
                    let is_descriptor = matches!(redirect, Redirect::Duplicate(_))
                        && target.bytes().all(|b| b.is_ascii_digit() || b == b'-');
                    if !is_descriptor && is_file(&target) {
                        found.output.get_or_insert_with(|| target.clone());
                        found.files.push(target);
                    }
                }
            }
        }
        self.line.has_effects |= !found.files.is_empty();
        Ok(found)
    }

    fn only_redirects(&mut self, redirects: Vec<String>) {
        if let Some(first) = redirects.first() {
            let source = format!("a redirection of {}", clip(first, 500)).into();
            self.line.commands.push(Command { redirects, source, ..Command::default() });
        }
    }

    fn document(&mut self, document: &Document, place: Place) -> Walked<Value> {
        self.spend(document.body.len())?;
        if !document.expands {
            return Ok(Value::known(document.body.into()));
        }
        match syntax::document(document.body, self.depth) {
            Ok((word, documents)) => self.joined(&word, Place { documents: &documents, stdin: place.stdin }),
            Err(why) => Ok(self.unread(why)),
        }
    }
}

fn is_file(name: &str) -> bool {
    !matches!(name, "/dev/null" | "/dev/stdout" | "/dev/stderr")
}

/// Whether setting this variable can make a harmless program run other code.
fn changes_what_runs(name: &str) -> bool {
    const STARTS: &[&str] = &["LD_", "DYLD_", "GIT_", "BASH", "XDG_", "LESS", "PYTHON", "PERL", "RUBY", "NPM_CONFIG_"];
    const ENDS: &[&str] =
        &["PATH", "HOME", "PAGER", "EDITOR", "COMMAND", "OPTIONS", "OPTS", "FLAGS", "WRAPPER", "ASKPASS", "CONFIG"];
    let name = name.to_ascii_uppercase();
    matches!(name.as_str(), "ENV" | "IFS" | "PS4" | "SHELL" | "VISUAL" | "BROWSER" | "CC" | "CXX" | "RUSTC")
        || STARTS.iter().any(|start| name.starts_with(start))
        || ENDS.iter().any(|end| name.ends_with(end))
}
