//! Lists, pipelines, compound commands and redirections.

use super::{Assignment, Awaited, Document, Expansion, Node, Parsed, Parser, Part, Redirect, Simple, Word};
use super::{is_separator, name_length};

const OPENERS: &[&str] = &["{", "if", "while", "until", "for", "select", "case", "[["];
const CLOSERS: &[&str] = &["}", "then", "elif", "else", "fi", "do", "done", "esac"];

impl<'a> Parser<'a> {
    /// The next word as written, if it is short enough to be a reserved one.
    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().take(9).position(is_separator).unwrap_or(rest.len());
        if length < 9 { &rest[..length] } else { "" }
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.blanks();
        self.keyword() == keyword && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.missing(&format!("`{keyword}`"))) }
    }

    fn at_case_end(&self) -> bool {
        self.rest().starts_with(";;") || self.rest().starts_with(";&")
    }

    fn at_compound(&self) -> bool {
        self.peek() == Some(b'(') || OPENERS.contains(&self.keyword())
    }

    /// Commands, up to whatever closes the construct that holds them.
    pub(super) fn list(&mut self) -> Parsed<Vec<Node<'a>>> {
        let mut nodes = Vec::new();
        loop {
            self.lines();
            if matches!(self.peek(), None | Some(b')')) || self.at_case_end() || CLOSERS.contains(&self.keyword()) {
                return Ok(nodes);
            }
            let first = nodes.len();
            nodes.push(self.pipeline()?);
            while self.eat("&&") || self.eat("||") {
                self.lines();
                nodes.push(self.pipeline()?);
            }
            if let Node::Simple(simple) = &mut nodes[first] {
                simple.certain = self.peek() != Some(b'&');
            }
            if self.at_case_end() || !(self.peek() == Some(b'\n') || self.eat(";") || self.eat("&")) {
                return Ok(nodes);
            }
        }
    }

    fn pipeline(&mut self) -> Parsed<Node<'a>> {
        let mut stages = Vec::new();
        loop {
            let stage = self.nested(Self::command)?;
            self.blanks();
            if self.rest().starts_with("||") || !(self.eat("|&") || self.eat("|")) {
                if stages.is_empty() {
                    return Ok(stage);
                }
                stages.push(stage);
                return Ok(Node::Pipeline(stages));
            }
            stages.push(stage);
            self.lines();
        }
    }

    fn command(&mut self) -> Parsed<Node<'a>> {
        self.prefixes();
        if self.at_compound() {
            self.compound()
        } else if self.eat_keyword("function") {
            self.blanks();
            let name = self.take_until(is_separator);
            self.function(name)
        } else if CLOSERS.contains(&self.keyword()) {
            Err(self.unexpected())
        } else {
            self.simple()
        }
    }

    /// Skips `!`, `coproc`, and `time` before a compound command. Before a simple one, `time` is read as a wrapper.
    fn prefixes(&mut self) {
        loop {
            self.blanks();
            let start = self.at;
            match self.keyword() {
                "!" => self.at += 1,
                "coproc" => {
                    self.eat("coproc");
                    self.blanks();
                    let unnamed = self.at;
                    if !self.at_compound() {
                        self.take(name_length(self.rest()));
                        self.blanks();
                    }
                    if !self.at_compound() {
                        self.at = unnamed;
                    }
                }
                "time" => {
                    self.eat("time");
                    self.eat_keyword("-p");
                    self.blanks();
                    if !self.at_compound() && self.keyword() != "!" {
                        self.at = start;
                        return;
                    }
                }
                _ => return,
            }
        }
    }

    fn function(&mut self, name: &'a str) -> Parsed<Node<'a>> {
        self.blanks();
        if self.rest().strip_prefix('(').is_some_and(|rest| rest.trim_start_matches([' ', '\t']).starts_with(')')) {
            self.take_until(|b| b == b')');
            self.at += 1;
        }
        self.lines();
        if !self.at_compound() {
            return Err(self.unexpected());
        }
        let start = self.at;
        self.compound()?;
        Ok(Node::Function { name, body: &self.text[start..self.at] })
    }

    fn compound(&mut self) -> Parsed<Node<'a>> {
        let (mut variable, mut words, mut body) = (None, Vec::new(), Vec::new());
        if let Some(expression) = self.arithmetic()? {
            words.push(evaluated(expression));
        } else if self.eat("(") {
            body = self.list()?;
            self.expect(")")?;
        } else {
            match self.take(self.keyword().len()) {
                "{" => body = self.list_until("}")?,
                "if" => body = self.branches()?,
                "case" => body = self.cases(&mut words)?,
                "[[" => words.push(evaluated(self.test()?.into_iter().flatten().collect())),
                "for" | "select" => {
                    variable = self.loop_head(&mut words)?;
                    body = self.loop_body()?;
                }
                _ => {
                    body = self.list()?;
                    body.extend(self.loop_body()?);
                }
            }
        }
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(Node::Compound { variable, words, body, redirects })
    }

    fn list_until(&mut self, closer: &str) -> Parsed<Vec<Node<'a>>> {
        let nodes = self.list()?;
        self.expect_keyword(closer)?;
        Ok(nodes)
    }

    fn branches(&mut self) -> Parsed<Vec<Node<'a>>> {
        let mut nodes = Vec::new();
        loop {
            nodes.extend(self.list_until("then")?);
            nodes.extend(self.list()?);
            if !self.eat_keyword("elif") {
                break;
            }
        }
        self.eat_keyword("else");
        nodes.extend(self.list_until("fi")?);
        Ok(nodes)
    }

    fn loop_head(&mut self, words: &mut Vec<Word<'a>>) -> Parsed<Option<&'a str>> {
        self.blanks();
        let mut variable = None;
        if let Some(expression) = self.arithmetic()? {
            words.push(evaluated(expression));
        } else {
            variable = Some(self.take(name_length(self.rest())));
            self.lines();
            if self.eat_keyword("in") {
                while let Some(word) = self.word()? {
                    words.push(word);
                }
            }
        }
        self.blanks();
        self.eat(";");
        self.lines();
        Ok(variable)
    }

    fn loop_body(&mut self) -> Parsed<Vec<Node<'a>>> {
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        self.expect_keyword("do")?;
        self.list_until("done")
    }

    fn cases(&mut self, words: &mut Vec<Word<'a>>) -> Parsed<Vec<Node<'a>>> {
        let mut nodes = Vec::new();
        words.push(self.required_word()?);
        self.lines();
        self.expect_keyword("in")?;
        loop {
            self.lines();
            if self.eat_keyword("esac") {
                return Ok(nodes);
            }
            self.eat("(");
            loop {
                words.push(self.required_word()?);
                self.blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")")?;
            nodes.extend(self.list()?);
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                self.expect_keyword("esac")?;
                return Ok(nodes);
            }
        }
    }

    /// The words of `[[ ... ]]`, where operators only compare.
    fn test(&mut self) -> Parsed<Vec<Word<'a>>> {
        let mut words = Vec::new();
        loop {
            self.lines();
            if self.eat_keyword("]]") {
                return Ok(words);
            }
            match self.word()? {
                Some(word) => words.push(word),
                None if self.peek().is_none() => return Err(self.missing("]]")),
                None => self.at += 1,
            }
        }
    }

    fn simple(&mut self) -> Parsed<Node<'a>> {
        let (start, mut end) = (self.at, self.at);
        let mut simple = Simple::default();
        loop {
            if let Some(redirect) = self.redirect()? {
                simple.redirects.push(redirect);
            } else if let Some(assignment) = self.assignment(simple.words.is_empty())? {
                simple.assignments.push(assignment);
            } else if let Some(word) = self.word()? {
                simple.words.push(word);
            } else {
                break;
            }
            end = self.at;
        }
        simple.source = &self.text[start..end];
        match simple.words.as_slice() {
            _ if start == end => Err(self.unexpected()),
            [_] if self.peek() == Some(b'(') => self.function(simple.source),
            _ => Ok(Node::Simple(simple)),
        }
    }

    /// `name=value` before the program, or `name=(values)` anywhere, as `declare` takes it.
    fn assignment(&mut self, leading: bool) -> Parsed<Option<Assignment<'a>>> {
        let rest = self.rest();
        let (name, mut after) = rest.split_at(name_length(rest));
        let element = after.starts_with('[');
        if element {
            let end = after.bytes().position(|b| b == b']' || b == b'`' || is_separator(b));
            let Some(rest) = end.and_then(|end| after[end..].strip_prefix(']')) else { return Ok(None) };
            after = rest;
        }
        let append = after.starts_with('+');
        let Some(value) = after.strip_prefix("+=").or(after.strip_prefix('=')) else { return Ok(None) };
        let array = value.starts_with('(');
        if name.is_empty() || !(leading || array) {
            return Ok(None);
        }
        self.count_token()?;
        self.at = self.text.len() - value.len();
        let mut values = Vec::new();
        if self.eat("(") {
            self.lines();
            while let Some(word) = self.word()? {
                values.push(word);
                self.lines();
            }
            self.expect(")")?;
        } else {
            values.push(self.word_here()?);
        }
        Ok(Some(Assignment { name, values, array, append, element }))
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect<'a>>> {
        const OPERATORS: &[&str] = &["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];
        self.blanks();
        let rest = self.rest();
        let after = match rest.strip_prefix('{') {
            Some(named) => named[name_length(named)..].strip_prefix('}').unwrap_or(rest),
            None => rest.trim_start_matches(|c: char| c.is_ascii_digit()),
        };
        let numbered = after.len() < rest.len();
        match after.as_bytes() {
            [b'<' | b'>', b'(', ..] => return Ok(None),
            [b'<' | b'>', ..] => {}
            [b'&', b'>', ..] if !numbered => {}
            _ => return Ok(None),
        }
        self.at += rest.len() - after.len();
        let operator = OPERATORS.iter().find(|operator| self.eat(operator)).copied().unwrap_or_default();
        let word = self.required_word()?;
        Ok(Some(match operator {
            "<<<" => Redirect::HereString(word),
            "<<" | "<<-" => self.await_document(&word, operator == "<<-"),
            "<&" | ">&" => Redirect::Duplicate(word),
            "<" => Redirect::Read(word),
            _ => Redirect::Write(word),
        }))
    }

    fn await_document(&mut self, word: &Word, strip_tabs: bool) -> Redirect<'a> {
        let delimiter = word.iter().map(|part| match part {
            Part::Bare(text) | Part::Expansion { source: text, .. } => *text,
            Part::Quoted(text) => text.as_ref(),
        });
        let index = self.documents.len();
        self.awaited.push(Awaited { index, delimiter: delimiter.collect(), strip_tabs });
        self.documents.push(Document { body: "", expands: !word.iter().any(|part| matches!(part, Part::Quoted(_))) });
        Redirect::HereDocument(index)
    }
}

/// What `((...))` or `[[ ... ]]` holds. The shell evaluates it, as it does an arithmetic expansion.
fn evaluated(inner: Word<'_>) -> Word<'_> {
    vec![Part::Expansion { source: "((", quoted: true, kind: Expansion::Other(inner) }]
}
