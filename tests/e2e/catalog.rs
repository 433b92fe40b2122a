//! The event catalog, and the page of the manual that is generated from it.

use std::fmt::Write;

use hookwright_tests::*;

const HEAD: &str = "# Event types

<!-- Generated from core/model/src/catalog/events.toml. Refresh it with `UPDATE_DOCS=1 tests/run catalog`. -->

`hookwright hooks events` lists these, and `GET /v1/catalog` gives each one's JSON Schema.

- **Sync**: a sender waits, so a hook can deny the event, or patch the fields shown in bold.
- **Raised by**: `api` marks a type that arrives only when someone posts it. Only an admin may post `git.*`, `file.*`,
  `webhook.*`, `run.*` and `cron`.
- Fields marked `*` are required. The others may be null or absent, and unknown fields are kept.
";

fn words(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn fields(entry: &Value) -> Vec<String> {
    let names = entry["schema"]["properties"].as_object().unwrap().keys();
    let show = |name: &String| {
        let bold = if words(&entry["mutable"]).contains(&name.as_str()) { "**" } else { "" };
        let star = if words(&entry["schema"]["required"]).contains(&name.as_str()) { "\\*" } else { "" };
        format!("{bold}`{name}`{bold}{star}")
    };
    names.map(show).collect()
}

fn page(entries: &[Value]) -> String {
    let family = |entry: &Value| entry["type"].as_str().unwrap().split('.').next().unwrap().to_owned();
    let mut page = HEAD.to_owned();
    for members in entries.chunk_by(|a, b| family(a) == family(b)) {
        let mut shared = if members.len() > 1 { fields(&members[0]) } else { Vec::new() };
        shared.retain(|field| members.iter().all(|entry| fields(entry).contains(field)));
        writeln!(page, "\n## {}\n", family(&members[0])).unwrap();
        if !shared.is_empty() {
            writeln!(page, "All have {}.\n", shared.join(", ")).unwrap();
        }
        page += "| Type | Meaning | Sync | Raised by | Fields |\n|---|---|---|---|---|\n";
        for entry in members {
            let own: Vec<_> = fields(entry).into_iter().filter(|field| !shared.contains(field)).collect();
            let [kind, meaning] = ["type", "description"].map(|key| entry[key].as_str().unwrap());
            let (sync, raisers) =
                (if entry["sync"] == true { "yes" } else { "no" }, words(&entry["raisedBy"]).join(", "));
            writeln!(page, "| `{kind}` | {meaning} | {sync} | {raisers} | {} |", own.join(", ")).unwrap();
        }
    }
    page
}

#[test]
fn the_events_page_is_current() {
    let path = repository("docs/events.md");
    let page = page(&Server::start(Db::Sqlite).items("/v1/catalog"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let current = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n") == page;
    assert!(current, "docs/events.md is stale; run `UPDATE_DOCS=1 tests/run catalog`");
}
