//! Reads server-sent events.

use std::io::{BufRead, BufReader, Lines, Read};

use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub id: String,
    /// `event`, `hook` or `run`.
    pub name: String,
    pub data: Value,
}

/// The messages of a stream, until the server ends it.
pub struct Stream(Lines<BufReader<Box<dyn Read + Send>>>);

impl Stream {
    pub fn new(body: Box<dyn Read + Send>) -> Self {
        Self(BufReader::new(body).lines())
    }

    /// Reads up to and including the first message that `last` accepts.
    #[track_caller]
    pub fn until(&mut self, last: impl Fn(&Message) -> bool) -> Vec<Message> {
        let mut seen = Vec::new();
        while !seen.last().is_some_and(&last) {
            let Some(message) = self.next() else { panic!("the stream ended after {seen:#?}") };
            seen.push(message);
        }
        seen
    }
}

impl Iterator for Stream {
    type Item = Message;

    fn next(&mut self) -> Option<Message> {
        let mut message = Message::default();
        loop {
            let line = self.0.next()?.ok()?;
            match line.split_once(": ") {
                Some(("id", id)) => message.id = id.to_owned(),
                Some(("event", name)) => message.name = name.to_owned(),
                Some(("data", data)) => message.data = serde_json::from_str(data).unwrap(),
                None if line.is_empty() && !message.data.is_null() => return Some(message),
                _ => {}
            }
        }
    }
}
