//! An XML body as the object that adnanh/webhook makes of it.

use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};
use serde_json::{Map, Value, map::Entry};

use super::payload::DEEPEST;

#[derive(Default)]
struct Element {
    name: String,
    /// Attributes as `-name`, elements by name, and text that comes after either as `#text`.
    fields: Map<String, Value>,
    /// Text that comes first stands for the whole element.
    text: Option<String>,
}

/// Gives nothing for a malformed body.
pub fn read(body: &[u8]) -> Option<Value> {
    let mut reader = Reader::from_str(str::from_utf8(body).ok()?);
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut text) = (vec![Element::default()], String::new());
    loop {
        let event = reader.read_event().ok()?;
        match &event {
            Event::Text(part) => text.push_str(&part.xml10_content()),
            Event::GeneralRef(name) => text.push_str(&unescape(&format!("&{};", name.xml10_content())).ok()?),
            _ => open.last_mut()?.set_text(&std::mem::take(&mut text)),
        }
        match event {
            Event::Start(start) if open.len() < DEEPEST / 2 => open.push(Element::new(&start)?),
            Event::CData(part) => open.last_mut()?.set_text(&part.xml10_content()),
            Event::End(_) => {
                let element = open.pop()?;
                open.last_mut()?.add(element);
                if open.len() == 1 {
                    return Some(open.pop()?.fields.into());
                }
            }
            Event::Start(_) | Event::Eof => return None,
            _ => {}
        }
    }
}

impl Element {
    fn new(start: &BytesStart<'_>) -> Option<Self> {
        let mut element = Self { name: start.local_name().to_string(), ..Self::default() };
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.ok()?;
            let value = unescape(&attribute.value).ok()?.into_owned();
            element.fields.insert(format!("-{}", attribute.key.local_name()), value.into());
        }
        Some(element)
    }

    fn set_text(&mut self, text: &str) {
        match text.trim_ascii() {
            "" => {}
            text if self.fields.is_empty() => self.text = Some(text.into()),
            text => _ = self.fields.insert("#text".into(), text.into()),
        }
    }

    /// Elements of one name become a list.
    fn add(&mut self, Self { name, fields, text }: Self) {
        let value = match text {
            None if !fields.is_empty() => Value::Object(fields),
            text => text.unwrap_or_default().into(),
        };
        match self.fields.entry(name) {
            Entry::Vacant(place) => _ = place.insert(value),
            Entry::Occupied(mut place) => match place.get_mut() {
                Value::Array(list) => list.push(value),
                first => *first = Value::Array(vec![first.take(), value]),
            },
        }
    }
}
