//! `sources`: the watchers and schedules that the server runs.

use hookwright_model::Result;
use serde_json::Value;

use super::{Context, print, usage};

pub fn list(context: &Context) -> Result<()> {
    let page = context.client()?.get("/v1/sources")?;
    let columns = [
        ("KIND", "/kind"),
        ("STATE", "/state"),
        ("HOOKS", "/hooks"),
        ("FOLDERS", "/folders"),
        ("CRON", "/cron"),
        ("ZONE", "/timezone"),
        ("NEXT", "/nextTimes/0"),
        ("THEN", "/nextTimes/1"),
    ];
    context.list(&page, &columns, "No hook asks for file, local git or cron events.");
    let problems = problems(&page);
    if problems.is_empty() { Ok(()) } else { Err(usage(problems.join("\n"))) }
}

pub fn problems(page: &Value) -> Vec<&str> {
    print::items(&page["items"]).iter().filter_map(|source| source["problem"].as_str()).collect()
}
