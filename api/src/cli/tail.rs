//! `tail`: follows a stream, and picks it up where it broke off.

use std::{
    io::{BufRead, BufReader, Read},
    time::Duration,
};

use hookwright_model::{Code, Result};
use serde_json::{Value, json};

use super::{
    Context,
    client::{segment, with_query},
    print::{self, cell},
};

#[derive(clap::Args)]
pub struct Tail {
    /// Follow one session, from its beginning
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Start after the message with this id; 0 is the beginning of history
    #[arg(long, value_name = "ID")]
    after: Option<u64>,
    /// Stop after this many messages
    #[arg(long, short = 'n')]
    count: Option<usize>,
}

impl Tail {
    pub fn run(mut self, context: &Context) -> Result<()> {
        let path =
            self.session.as_ref().map_or("/v1/stream".into(), |id| format!("/v1/sessions/{}/stream", segment(id)));
        let open = |after| context.client()?.open("GET", &with_query(&path, &json!({"after": after})), &[], "");
        let mut stream = open(self.after)?;
        eprintln!("Following; Ctrl-C stops.");
        loop {
            self.follow(context, stream);
            if self.count == Some(0) {
                return Ok(());
            }
            eprintln!("The stream broke off; reconnecting.");
            stream = loop {
                std::thread::sleep(Duration::from_secs(1));
                match open(self.after) {
                    Err(error) if matches!(error.code, Code::Unavailable | Code::Overloaded) => {}
                    opened => break opened?,
                }
            };
        }
    }

    fn follow(&mut self, context: &Context, stream: impl Read) {
        let (mut id, mut name) = (None, String::new());
        let mut lines = BufReader::new(stream).lines();
        while self.count != Some(0)
            && let Some(Ok(line)) = lines.next()
        {
            match line.split_once(": ") {
                Some(("id", value)) => id = value.parse().ok(),
                Some(("event", value)) => name = value.to_owned(),
                Some(("data", data)) => {
                    // Half a line is what a cut connection leaves. Its message comes again.
                    let Ok(data) = hookwright_model::json::read_own::<Value>(data.as_bytes()) else { continue };
                    if context.json {
                        print::bytes(format!("{}\n", json!({"id": id, "event": name, "data": data})).as_bytes());
                    } else {
                        describe(&name, &data);
                    }
                    (self.after, self.count) = (id, self.count.map(|left| left - 1));
                }
                _ => {}
            }
        }
    }
}

fn describe(name: &str, data: &Value) {
    let keys: &[&str] = match name {
        "event" => &["type", "id", "decision", "reason"],
        "hook" => &["hook", "outcome", "reason", "error"],
        _ => &["hook", "id", "status", "error"],
    };
    let shown = keys.iter().map(|key| &data[key]).filter(|value| !value.is_null() && *value != "none");
    let time = data.get("time").map(cell).unwrap_or_default();
    say!("{time:19}  {name:5}  {}", shown.map(cell).collect::<Vec<_>>().join("  ").replace('\n', " "));
}
