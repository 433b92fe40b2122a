//! Finds credentials by their shape, so that they reach neither a note, a vector nor a model.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::Space;

const HIDDEN: &str = "***";

static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)",
        r"(?-u:\b)(?:AKIA|ASIA)[0-9A-Z]{16}",
        r"(?-u:\b)(?:gh[pousr]_|npm_|hf_|[sr]k_(?:live|test)_|whsec_|hw[a-z]?_)[A-Za-z0-9]{20,}",
        r"(?-u:\b)(?:github_pat_|glpat-|sk-|AIza)[A-Za-z0-9_-]{20,}",
        r"(?-u:\b)xox[abeprs]-[A-Za-z0-9-]{10,}",
        r"(?-u:\b)eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}",
        r"hooks\.slack\.com/services/[A-Za-z0-9/]{20,}",
        r"://[^\s/:@]*:[^\s/@$<{*][^\s/@]*@",
    ];
    Regex::new(&shapes.join("|")).expect("a valid pattern")
});

/// A value after a name that says it is secret. Code and prose look like that too, so the value is judged as well.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let name =
        r#"(?:passw(?:or)?d|secret|token|(?:api|access|secret|private)[_ -]?key)\\?["']?\s*[:=]|password is|bearer"#;
    Regex::new(&format!(r#"(?i)((?:{name})\s*\\?["'`]?)([^\s"'`,;\\]{{7,}})"#)).expect("a valid pattern")
});

/// `lead` is the name, with what stands between it and the value.
fn is_literal(lead: &str, value: &str) -> bool {
    const PLACEHOLDERS: [&str; 8] =
        ["your", "example", "change", "xxx", "password", "required", "redacted", "placeholder"];
    let refers = value.contains(['(', '<', '{', '[']) || value.starts_with(['$', '/', '~']) || value.contains("://");
    let is_variable = value.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || "_.".contains(c));
    let is_mixed = value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_ascii_alphabetic());
    // With no digit, only the form says that this is a value: `DB_PASSWORD=...`, or a password in quotes.
    let is_assigned = (lead.ends_with('=') && !lead.contains(char::is_lowercase))
        || (lead.to_lowercase().starts_with("passw") && lead.ends_with(['"', '\'']));
    let is_word = value.contains(char::is_lowercase)
        && !value.trim_end_matches('.').contains('.')
        && !PLACEHOLDERS.iter().any(|word| value.to_lowercase().contains(word));
    (is_mixed || (is_assigned && is_word)) && !refers && !(is_variable && value.contains('_'))
}

fn redact(text: &str) -> String {
    let text = SHAPES.replace_all(text, HIDDEN);
    let hide = |found: &Captures| {
        if is_literal(&found[1], &found[2]) { [&found[1], HIDDEN].concat() } else { found[0].into() }
    };
    NAMED.replace_all(&text, hide).into_owned()
}

impl Space {
    /// Hides the workspace's stored secrets, and whatever has the shape of a credential.
    pub(crate) fn redact(&self, text: &str) -> String {
        redact(&(self.scope.conceal)(text))
    }
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn hides_credentials() {
        let filler = "a1B2".repeat(9);
        let mut texts = ["ghp_", "sk-ant-", "Authorization: Bearer ", "API_KEY=", "\"token\": \""]
            .map(|start| format!("{start}{filler}"))
            .to_vec();
        texts.push(format!("postgres://app:{filler}@db/app"));
        texts.push(format!("The password is {filler}."));
        texts.push(format!("-----BEGIN RSA {} KEY-----\n{filler}\n", "PRIVATE"));
        for text in texts {
            assert!(!redact(&text).contains("a1B2"), "{text}");
        }
        for text in ["DB_PASSWORD=horsebattery", "password: \"horsebattery\"", "{'password': 'horsebattery'}"] {
            assert!(!redact(text).contains("horse"), "{text}");
        }
    }

    #[test]
    fn leaves_talk_about_credentials() {
        for text in [
            "The password is stored in the vault, and the cron job rotates the token.",
            "token = read_token(path2); secret: string; api_key: $OPENAI_KEY_2",
            "Use postgres://app:${PASSWORD}@db/app and set token: S3_ACCESS_TOKEN.",
            "Set API_KEY=your-key-here or TOKEN=process.env.token, and password: 'required' in the form's rules.",
            "The task-queue-for-background-exports uses commit 3f2a9c41d07be5566a1f0c2d9e8b7a6f5c4d3e2b.",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
