//! A recursive-descent parser for bash's grammar, in one pass and to a bounded depth.
//!
//! The tree keeps what decides which commands run. Conditions and branches are flattened, since any of them may run.

mod grammar;
mod word;

use std::borrow::Cow;

/// How deeply groups, substitutions, wrappers and inner scripts may nest, all counted together.
pub const MAX_DEPTH: usize = 64;

/// How many words and operators one script may have.
const MAX_TOKENS: usize = 100_000;

pub type Parsed<T> = Result<T, String>;

pub struct Script<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The bodies of here-documents, which come later in the text than their commands.
    pub documents: Vec<Document<'a>>,
}

pub enum Node<'a> {
    Simple(Simple<'a>),
    Pipeline(Vec<Node<'a>>),
    /// Any compound command. `words` are expanded but not run, and a `for` loop gives each to its `variable`.
    Compound {
        variable: Option<&'a str>,
        words: Vec<Word<'a>>,
        body: Vec<Node<'a>>,
        redirects: Vec<Redirect<'a>>,
    },
    /// Its body is kept as written, and read again wherever it is called.
    Function {
        name: &'a str,
        body: &'a str,
    },
}

#[derive(Default)]
pub struct Simple<'a> {
    pub source: &'a str,
    pub assignments: Vec<Assignment<'a>>,
    pub words: Vec<Word<'a>>,
    pub redirects: Vec<Redirect<'a>>,
    /// It runs whenever its list does, in the same shell: no `&&`, `||`, `|` or `&` bears on it.
    pub certain: bool,
}

pub struct Assignment<'a> {
    pub name: &'a str,
    pub values: Vec<Word<'a>>,
    pub array: bool,
    pub append: bool,
    /// It sets one element, as in `name[i]=value`.
    pub element: bool,
}

pub enum Redirect<'a> {
    Read(Word<'a>),
    Write(Word<'a>),
    /// `>&` or `<&`, whose word is usually a descriptor.
    Duplicate(Word<'a>),
    HereString(Word<'a>),
    /// An index into [`Script::documents`].
    HereDocument(usize),
}

#[derive(Default)]
pub struct Document<'a> {
    pub body: &'a str,
    /// Its delimiter was not quoted, so substitutions in it run.
    pub expands: bool,
}

pub type Word<'a> = Vec<Part<'a>>;

pub enum Part<'a> {
    Bare(&'a str),
    Quoted(Cow<'a, str>),
    Expansion { source: &'a str, quoted: bool, kind: Expansion<'a> },
}

pub enum Expansion<'a> {
    /// `$name`, `${name}`, `${name[@]}` or `${name:-default}`.
    Variable { name: &'a str, default: Option<Word<'a>> },
    /// `$(...)`.
    Command(Vec<Node<'a>>),
    /// The script between backquotes, unescaped.
    Backquoted(String),
    /// `<(...)` or `>(...)`.
    Process(Vec<Node<'a>>),
    /// Arithmetic or a parameter operation, which may hold substitutions.
    Other(Word<'a>),
}

/// Parses a script that is already `depth` levels inside a line.
pub fn script(text: &str, depth: usize) -> Parsed<Script<'_>> {
    let mut parser = Parser::new(text, depth);
    let nodes = parser.list()?;
    if parser.peek().is_some() {
        return Err(parser.unexpected());
    }
    Ok(Script { nodes, documents: parser.documents })
}

/// Parses the body of a here-document that expands.
pub fn document(text: &str, depth: usize) -> Parsed<(Word<'_>, Vec<Document<'_>>)> {
    let mut parser = Parser::new(text, depth);
    let mut word = Vec::new();
    parser.quoted_text(&mut word, None)?;
    Ok((word, parser.documents))
}

pub fn too_deep() -> String {
    format!("it nests more than {MAX_DEPTH} levels deep")
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count()
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    tokens: usize,
    /// How many `$(` are open.
    substitutions: usize,
    documents: Vec<Document<'a>>,
    /// Here-documents whose bodies start after the next newline.
    awaited: Vec<Awaited>,
}

struct Awaited {
    index: usize,
    delimiter: String,
    strip_tabs: bool,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, depth: usize) -> Self {
        Self { text, at: 0, depth, tokens: 0, substitutions: 0, documents: Vec::new(), awaited: Vec::new() }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        self.at += bytes;
        &self.text[self.at - bytes..self.at]
    }

    fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest().bytes().position(stop).unwrap_or(self.rest().len()))
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.at += text.len();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.missing(text)) }
    }

    fn missing(&self, text: &str) -> String {
        if self.peek().is_none() { format!("a closing {text} is missing") } else { self.unexpected() }
    }

    fn unexpected(&self) -> String {
        let line = 1 + self.text[..self.at].matches('\n').count();
        match self.rest().split_whitespace().next() {
            Some(token) => format!("`{}` is unexpected on line {line}", crate::text::clip(token, 20)),
            None => "it ends too early".into(),
        }
    }

    fn count_token(&mut self) -> Parsed<()> {
        self.tokens += 1;
        if self.tokens > MAX_TOKENS { Err(format!("it has more than {MAX_TOKENS} words")) } else { Ok(()) }
    }

    /// Every recursion of the grammar passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(too_deep());
        }
        self.count_token()?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Skips blanks, line continuations and a comment.
    fn blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\\') if self.eat("\\\n") => {}
                Some(b'#') => _ = self.take_until(|b| b == b'\n'),
                _ => return,
            }
        }
    }

    /// Skips blanks and newlines, and reads the here-documents that follow a newline.
    fn lines(&mut self) {
        self.blanks();
        while self.eat("\n") {
            for awaited in std::mem::take(&mut self.awaited) {
                self.documents[awaited.index].body = self.document_body(&awaited);
            }
            self.blanks();
        }
    }

    /// As in bash, the end of the text also ends a here-document, and so does `EOF)` inside a substitution.
    fn document_body(&mut self, awaited: &Awaited) -> &'a str {
        let start = self.at;
        while self.peek().is_some() {
            let end = self.at;
            let line = self.take_until(|b| b == b'\n');
            let line = if awaited.strip_tabs { line.trim_start_matches('\t') } else { line };
            if let Some(after) = line.strip_prefix(&awaited.delimiter)
                && (after.is_empty() || self.substitutions > 0 && after.starts_with(')'))
            {
                self.at -= after.len();
                self.eat("\n");
                return &self.text[start..end];
            }
            self.eat("\n");
        }
        &self.text[start..]
    }
}

/// Whether an unquoted byte ends a word.
fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}
