//! Tells a program's options from its operands, as `getopt` does.

/// How a program reads its options. Lists are separated by spaces.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Options that take a value, in the same argument or the next.
    pub valued: &'static str,
    /// Short options whose value can only be in the same argument.
    pub attached: &'static str,
    /// `-name` is one option, not a cluster.
    pub single_dash: bool,
    /// No other option takes the next argument.
    pub complete: bool,
}

#[derive(Clone, Copy)]
pub enum Name<'a> {
    Short(char),
    /// With its dashes.
    Long(&'a str),
}

impl Name<'_> {
    pub fn is(self, option: &str) -> bool {
        match self {
            Self::Short(letter) => option.strip_prefix('-').and_then(|rest| rest.strip_prefix(letter)) == Some(""),
            Self::Long(name) => name == option,
        }
    }

    pub fn is_in(self, options: &str) -> bool {
        options.split_ascii_whitespace().any(|option| self.is(option))
    }
}

pub enum Arg<'a> {
    /// With its value, and the index of the argument that holds the value.
    Option(Name<'a>, Option<(usize, &'a str)>),
    Operand(usize),
}

pub struct Scan<'a, T> {
    args: &'a [T],
    pub options: Options,
    next: usize,
    /// The letters of a cluster that are still to be read.
    cluster: &'a str,
    /// `--` has been seen.
    ended: bool,
}

impl<'a, T: AsRef<str>> Scan<'a, T> {
    pub fn new(args: &'a [T], options: Options) -> Self {
        Self { args, options, next: 0, cluster: "", ended: false }
    }

    fn advance(&mut self) -> Option<(usize, &'a str)> {
        let arg = self.args.get(self.next)?;
        self.next += 1;
        Some((self.next - 1, arg.as_ref()))
    }

    fn option(&mut self, name: Name<'a>) -> Arg<'a> {
        Arg::Option(name, if name.is_in(self.options.valued) { self.advance() } else { None })
    }
}

impl<'a, T: AsRef<str>> Iterator for Scan<'a, T> {
    type Item = Arg<'a>;

    fn next(&mut self) -> Option<Arg<'a>> {
        loop {
            if let Some(letter) = self.cluster.chars().next() {
                let name = Name::Short(letter);
                self.cluster = &self.cluster[letter.len_utf8()..];
                let has_value = self.cluster.starts_with(|c: char| !c.is_ascii_alphanumeric())
                    || !self.cluster.is_empty()
                        && (name.is_in(self.options.valued) || name.is_in(self.options.attached));
                return Some(match has_value {
                    true => Arg::Option(name, Some((self.next - 1, std::mem::take(&mut self.cluster)))),
                    false => self.option(name),
                });
            }
            let (at, arg) = self.advance()?;
            if self.ended || arg == "-" || !arg.starts_with('-') {
                return Some(Arg::Operand(at));
            } else if arg == "--" {
                self.ended = true;
            } else if arg.starts_with("--") || self.options.single_dash {
                return Some(match arg.split_once('=') {
                    Some((name, value)) => Arg::Option(Name::Long(name), Some((at, value))),
                    None => self.option(Name::Long(arg)),
                });
            } else {
                self.cluster = &arg[1..];
            }
        }
    }
}

/// The options of well-known programs, before their subcommand (`""`) and after it.
pub fn options(program: &str, subcommand: &str) -> Options {
    let takes = |valued| Options { valued, ..Options::default() };
    let only = |valued| Options { complete: true, ..takes(valued) };
    match (program, subcommand) {
        ("git", "") => only("-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source"),
        ("git", "push") => only("-o --push-option --repo --receive-pack --exec"),
        ("git", "commit") => Options {
            attached: "-u -S",
            ..takes("-m --message -F --file -C -c -t --template --author --date --fixup --squash --trailer")
        },
        ("git", "tag" | "merge" | "stash" | "notes") => takes("-m --message -F --file"),
        ("git", "clean") => only("-e --exclude"),
        ("git", "checkout" | "switch") => takes("-b -B -c -C --orphan"),
        ("git", "log" | "diff" | "show" | "grep") => takes("-S -G -e --grep --author"),
        ("terraform" | "tofu", _) => Options { single_dash: true, ..only("-chdir") },
        ("find", _) => Options { single_dash: true, ..takes("-name -iname -path -ipath -regex -printf") },
        ("go" | "java" | "openssl" | "ffmpeg" | "xcodebuild" | "packer" | "vault", _) => {
            Options { single_dash: true, ..takes("") }
        }
        ("docker" | "podman" | "nerdctl", "") => takes("-H --host -c --context --config -l --log-level -f --file -p"),
        ("docker-compose", "") => takes("-f --file -p --project-name --profile --env-file"),
        ("kubectl" | "oc" | "helm", _) => {
            takes("-n --namespace --context --kube-context --kubeconfig --cluster --user -s --server -o --output")
        }
        ("npm", _) => takes("--prefix -C -w --workspace --registry --loglevel --cache --userconfig"),
        ("pnpm" | "yarn", _) => takes("-C --dir --cwd -F --filter"),
        ("cargo", "") => only("-C -Z --color --config"),
        ("aws", _) => takes("--profile --region --endpoint-url --output --query"),
        ("make", _) => takes("-C --directory -f --file -I -o -W"),
        ("grep" | "egrep" | "fgrep", _) => {
            takes("-e --regexp -f --file -m -A -B -C -d -D --include --exclude --exclude-dir")
        }
        ("rg" | "ag", _) => takes("-e --regexp -f --file -m -A -B -C -g --glob -t --type -T -r --replace"),
        ("sed", _) => Options { attached: "-i", ..takes("-e --expression -f --file") },
        ("awk" | "gawk", _) => takes("-F -v -f --file"),
        ("curl", _) => takes("-X --request -H --header -d --data -o --output -u --user -A -e -F -T -w -m -b -c -x"),
        ("wget", _) => takes("-O --output-document -o -P -U -t -T"),
        _ => takes(""),
    }
}

/// Whether the program takes the start of a long option for the whole of it.
pub fn abbreviates(program: &str) -> bool {
    matches!(program, "rm" | "cp" | "mv" | "ln" | "chmod" | "chown" | "chgrp" | "shred" | "sed" | "tar" | "git")
}

/// Whether the program's first operand is a pattern, unless an option gave one.
pub fn starts_with_pattern(program: &str) -> bool {
    matches!(program, "grep" | "egrep" | "fgrep" | "rg" | "ag" | "sed" | "awk" | "gawk" | "jq" | "yq")
}
