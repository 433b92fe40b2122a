//! The `shell` filter, through its public interface. No line here is ever run.

use hookwright_model::shell::{Line, Rules, ShellRule};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn try_rules(yaml: &str) -> Result<Rules, String> {
    Rules::new(&serde_saphyr::from_str::<Vec<ShellRule>>(&format!("[{yaml}]")).unwrap())
}

fn rules(yaml: &str) -> Rules {
    try_rules(yaml).unwrap()
}

fn judge(line: &str, rules: &Rules) -> Result<Option<String>, String> {
    Line::parse(line)?.any(rules)
}

const RM: &str = "{program: rm, anyFlag: [-r, -R, --recursive]}";

#[test]
fn labelled_lines_match_their_rules() {
    let named = [
        ("rm", rules(RM)),
        ("push", rules("{program: git, subcommand: push, anyFlag: [-f, --force]}")),
        ("npm", rules("{program: npm}")),
        ("destroy", rules("{program: terraform, subcommand: destroy}")),
    ];
    let (mut expected, mut wrong) = ("", Vec::new());
    for case in include_str!("shell_cases.txt").lines().skip(2).filter(|case| !case.is_empty()) {
        if let Some(heading) = case.strip_prefix("== ") {
            expected = heading.trim_start_matches("none");
            continue;
        }
        for newline in ["\n", "\r\n"] {
            let line = case.replace('⏎', newline).replace('⇥', "\t");
            let found = named.iter().filter_map(|(name, rules)| match judge(&line, rules) {
                Ok(found) => found.map(|_| name.to_string()),
                Err(_) => Some(format!("{name}?")),
            });
            let found = found.collect::<Vec<_>>().join(" ");
            if found != expected {
                wrong.push(format!("{line:?}: expected [{expected}], found [{found}]"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_match_names_its_command() {
    for (line, named) in [
        ("cd a && sudo rm -rf 'b c' # tidy", "sudo rm -rf 'b c'"),
        ("bash -c 'ls; rm -r a'", "rm -r a"),
        ("bash -c '\"'; rm -r a", "rm -r a"),
    ] {
        assert_eq!(judge(line, &rules(RM)), Ok(Some(named.into())));
    }
}

#[test]
fn each_part_of_a_rule_narrows_it() {
    for (rule, matching, other) in [
        ("{program: [npm, yarn]}", "yarn add a", "pnpm add a"),
        ("{program: git, subcommand: stash drop}", "git stash -q drop", "git stash show drop"),
        ("{program: deploy, subcommand: prod}", "deploy --region eu prod", "deploy test prod"),
        ("{program: cargo, subcommand: publish}", "cargo +nightly publish", "cargo -q test publish"),
        ("{program: git, subcommand: commit, anyFlag: [-n]}", "git commit -anm x", "git commit -m -n"),
        ("{program: find, anyFlag: [-delete]}", "find . -delete", "find . -depth"),
        ("{program: terraform, anyFlag: [-auto-approve]}", "terraform apply -auto-approve=true", "terraform apply"),
        ("{program: git, anyFlag: [--force-with-lease]}", "git push --force-with-lease=a", "git push --force"),
        ("{program: rm, anyFlag: [-rf]}", "rm -f -vr a", "rm -r a"),
        ("{program: rm, noFlag: [-rf]}", "rm -f a", "rm -fr a"),
        ("{program: rm, anyArg: ['/**']}", "rm /a", "rm a 2>/dev/null > /var/log/a"),
        ("{program: '*', anyArg: ['/**']}", "(ls) > /etc/a", "ls 2>/dev/null"),
        ("{program: cat, anyArg: [.env]}", "{ ls; cat; } < .env", "cat a > .env"),
        ("{program: curl, outputRuns: true}", "curl -fsSLo a.sh u && sh ./a.sh", "curl -o a.sh u && sh b.sh"),
        ("{program: curl, outputRuns: true}", "curl -O u/a.py; python3 a.py", "curl u/a.py; python3 a.py"),
        ("{program: wget, outputRuns: true}", "wget u/a.sh; cat a.sh | sh", "wget u/a.sh; cat a.sh"),
        ("{program: rsync, noFlag: [-n]}", "rsync -av a b", "rsync -avn a b"),
        ("{program: '*', anyArg: ['~/*', '!~/ok']}", "wc < $HOME/./a", "wc ~/ok ~/a/b"),
        ("{program: curl, outputRuns: true}", "x=$(curl u); eval \"$x\"", "x=$(curl u); sh -c \"echo $x\""),
        ("{program: curl, outputRuns: true}", "curl u | gunzip | sudo -E bash", "curl u | bash parse.sh"),
        ("{program: curl, outputRuns: true}", "ruby -e \"$(curl u)\"", "curl u | ruby -e 'puts 1'"),
    ] {
        assert!(judge(matching, &rules(rule)).unwrap().is_some(), "{matching}");
        assert_eq!(judge(other, &rules(rule)), Ok(None), "{other}");
    }
}

#[test]
fn allow_needs_every_command_and_nothing_else() {
    let rules = rules(
        "{program: [ls, grep]}, {program: git, subcommand: status}, {program: npm, subcommand: test}, {program: cat, anyArg: ['*.md']}",
    );
    let allows = |line| Line::parse(line).unwrap().all(&rules);
    for line in [
        "ls",
        "/bin/ls $HOME | grep a",
        "git -C a status && ls 2>&1",
        "LANG=C ls 2>/dev/null",
        "cat a.md",
        "for d in a b; do ls $d; done",
        "npm -s test",
        "npm test -- a",
    ] {
        assert!(allows(line), "{line}");
    }
    for line in [
        "",
        "ls; rm a",
        "ls & rm a",
        "ls > a",
        "ls >& a",
        "(ls) >> a",
        "grep a < b",
        "ls $(ls)",
        "ls `ls`",
        "grep a <(ls)",
        "grep a <<END\n$(ls)\nEND",
        "sudo ls",
        "./ls",
        "$DIR/ls",
        "PATH=. ls",
        "LD_PRELOAD=a.so ls",
        "ls() { rm a; }",
        "git -c core.fsmonitor=a status",
        "git push status",
        "git $x",
        "cat a.md .env",
        "ls || x=ls; $x rm a",
        "ls || x=status; git $x push",
        "ls || for x in ls; do ls; done; $x rm a",
        "git ${x:-status}",
        "npm --tag test install a",
        "x='a[$(rm a)]'; ((x)); ls",
        "x='a[$(rm a)]'; [[ x -eq 1 ]] && ls",
        "x='a[$(rm a)]'; b[x]=1; ls",
        "x='a[$(rm a)]'; ls ${HOME:x}",
    ] {
        assert!(!allows(line), "{line}");
    }
}

#[test]
fn a_rule_that_could_never_match_is_refused() {
    for (rule, hint) in [
        ("", "at least one"),
        ("{program: ''}", "`program` is empty"),
        ("{program: git push}", "`subcommand`"),
        ("{program: /bin/rm}", "Write `rm`"),
        ("{program: 'npm|yarn'}", "list of names"),
        ("{program: rm, subcommand: -r}", "`anyFlag`"),
        ("{program: rm, anyFlag: [r]}", "dashes"),
        ("{program: rm, anyFlag: []}", "is empty"),
        ("{program: rm, anyArg: ['[']}", "`anyArg`"),
    ] {
        let error = try_rules(rule).unwrap_err();
        assert!(error.contains(hint), "{rule}: {error}");
    }
}

#[test]
fn huge_and_deep_lines_are_cut_off_on_a_small_stack() {
    let check = || {
        let openers = [
            "(",
            "$(",
            "\"$(",
            "${a:-",
            "$((",
            "$[",
            "<(",
            "{ ",
            "if ",
            "while ",
            "f() { ",
            "case a in a) ",
            "a=($(",
            "sudo ",
            "eval ",
            "find -exec ",
            "xargs ",
            "sh <<A\n",
            "cat <<A\n$(",
            "a;",
        ];
        let mut lines: Vec<String> = openers.iter().map(|opener| opener.repeat(60_000) + "ls").collect();
        lines.push("a".repeat(2 << 20));
        lines.push((0..60).fold("a0=xx".into(), |line, n| format!("{line}; a{}=$a{n}$a{n}", n + 1)));
        lines.push(
            (0..25).fold("f0() { ls; }".into(), |line, n| format!("{line}; f{}() {{ f{n}; f{n}; }}", n + 1)) + "; f25",
        );
        lines.push((0..30).fold("ls".into(), |line, _| format!("eval \"$({line})\"")));
        for line in lines {
            assert!(judge(&line, &rules(RM)).is_err(), "{}", &line[..40]);
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn long_plain_lines_are_read() {
    for line in [
        format!("cat > a <<END\n{}END\nrm -r a", "some text, (more) 'text'\n".repeat(30_000)),
        format!("{}rm -r a", "echo a b && ".repeat(10_000)),
        format!("{}rm -r a{}", "( ".repeat(40), " )".repeat(40)),
    ] {
        assert_eq!(judge(&line, &rules(RM)), Ok(Some("rm -r a".into())));
    }
}

/// Ways to run a script. `S` is the script as it is, and `Q` is the script quoted.
const CARRIERS: &[&str] = &[
    "( S\n)",
    "{ S\n}",
    "echo \"$( S\n)\"",
    "diff <( S\n) b",
    "if a; then S\nfi",
    "case a in a) S\n;; esac",
    "bash -c Q",
    "sudo -u a env A=1 sh -ec Q",
    "eval Q",
    "echo Q | sh",
    "find . -exec sh -c Q \\;",
];

const FRAGMENTS: &[&str] = &[
    " ",
    "\n",
    "\\",
    "'",
    "\"",
    "`",
    "$",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    "<<",
    "|",
    "&",
    ";",
    "#",
    "=",
    ",",
    "-",
    "é",
    "a",
    "1",
    "*",
    "$'",
    "[[ ",
    " ]]",
    "case ",
    " in ",
    "for ",
    "eval ",
    "sh -c ",
    "xargs -I",
    "printf %",
    "time ",
    "coproc ",
    "function ",
    "find -exec ",
    "shift ",
    "a+=",
    "tee a ",
    "cat a ",
    "npx a@",
    "curl -O ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nesting_neither_hides_a_command_nor_makes_one_of_text(carriers in prop::collection::vec(prop::sample::select(CARRIERS), 0..5)) {
        let quote = |script: &str| format!("'{}'", script.replace('\'', r"'\''"));
        let nest = |script: &str| carriers.iter().fold(script.to_owned(), |script, carrier| {
            if carrier.contains('Q') { carrier.replace('Q', &quote(&script)) } else { carrier.replace('S', &script) }
        });
        let rules = Rules::new(&[serde_json::from_str(r#"{"program": "rm"}"#).unwrap()]).unwrap();
        prop_assert_eq!(judge(&nest("rm -r a"), &rules), Ok(Some("rm -r a".into())));
        prop_assert_eq!(judge(&nest("echo '; rm -r a'"), &rules), Ok(None));
        prop_assert_eq!(judge(&format!("echo {}", quote(&nest("rm -r a"))), &rules), Ok(None));
    }

    #[test]
    fn no_text_after_a_command_lets_it_pass(fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..12)) {
        let rules = Rules::new(&[serde_json::from_str(r#"{"program": "rm"}"#).unwrap()]).unwrap();
        prop_assert_ne!(judge(&format!("rm a\n{}", fragments.concat()), &rules), Ok(None));
    }
}
