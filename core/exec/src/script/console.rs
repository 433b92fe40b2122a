//! A `console` that prints to memory.

use std::{cell::RefCell, rc::Rc};

use hookwright_model::text::clip;
use rquickjs::{Coerced, Ctx, Function, Object, Value, function::Rest};

/// What is printed after this much is dropped.
const LONGEST_LOG: usize = 4096;

pub fn install<'js>(ctx: &Ctx<'js>, log: Rc<RefCell<String>>) -> rquickjs::Result<()> {
    let print = Function::new(ctx.clone(), move |values: Rest<Value<'js>>| -> rquickjs::Result<()> {
        for (index, value) in values.iter().enumerate() {
            // Showing a value can run code that prints, so the log is only borrowed afterwards.
            let text = show(value)? + if index + 1 == values.len() { "\n" } else { " " };
            let mut log = log.borrow_mut();
            let room = LONGEST_LOG - log.len();
            log.push_str(clip(&text, room));
        }
        Ok(())
    })?;
    let console = Object::new(ctx.clone())?;
    for method in ["log", "debug", "info", "warn", "error"] {
        console.set(method, print.clone())?;
    }
    ctx.globals().set("console", console)
}

fn show(value: &Value) -> rquickjs::Result<String> {
    let json = if value.is_object() && !value.is_error() { value.ctx().json_stringify(value.clone())? } else { None };
    match json {
        Some(json) => json.to_string(),
        None => value.get::<Coerced<String>>().map(|text| text.0),
    }
}
