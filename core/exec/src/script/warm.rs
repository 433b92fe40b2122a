//! Each thread's warm interpreter, shared by all quick scripts.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use super::{
    Outcome, Record,
    interpreter::{Compiled, Interpreter, Limits},
    record_of,
};

/// Small, because the clock is not read inside a built-in function, so the size of its data is what bounds it.
const LIMITS: Limits = Limits { memory: 8 << 20, stack: 256 << 10 };
const LARGEST_EVENT: usize = 64 << 10;
/// A script that took this long to stop spends its time inside built-in functions, and must prove itself again.
const OVERRUN: Duration = Duration::from_millis(20);
const MOST_FUNCTIONS: usize = 1024;

thread_local! {
    static WARM: RefCell<Option<Warm>> = const { RefCell::new(None) };
}

struct Warm {
    scripts: HashMap<String, Script>,
    interpreter: Interpreter,
}

struct Script {
    record: Arc<Record>,
    function: Option<Compiled>,
}

/// The script's reply, if it is known to be quick and succeeds within `slice`.
pub fn try_call(source: &str, event_json: &[u8], slice: Duration) -> Option<Outcome> {
    if event_json.len() > LARGEST_EVENT {
        return None;
    }
    WARM.with_borrow_mut(|slot| {
        if slot.is_none() {
            *slot = Warm::new().ok();
        }
        let warm = slot.as_mut()?;
        let reply = warm.call(source, event_json, slice);
        // Promise callbacks never run, and would pile up.
        if warm.interpreter.has_pending_jobs() || warm.scripts.len() > MOST_FUNCTIONS {
            *slot = None;
        }
        reply
    })
}

impl Warm {
    fn new() -> Result<Self, String> {
        let interpreter = Interpreter::new(LIMITS)?;
        let freeze =
            interpreter.until(Instant::now() + Duration::from_secs(5)).compile(include_str!("freeze.js"), true)?;
        interpreter.call(&freeze, b"null".into()).reply?;
        Ok(Self { scripts: HashMap::new(), interpreter })
    }

    fn call(&mut self, source: &str, event_json: &[u8], slice: Duration) -> Option<Outcome> {
        let Some(script) = self.scripts.get_mut(source) else {
            self.scripts.insert(source.to_owned(), Script { record: record_of(source), function: None });
            return self.call(source, event_json, slice);
        };
        if !script.record.quick.load(Relaxed) {
            return None;
        }
        let start = Instant::now();
        self.interpreter.until(start + slice);
        if script.function.is_none() {
            // In strict mode a write to a frozen global throws, where otherwise it would be lost in silence.
            script.function = self.interpreter.compile(source, true).ok();
        }
        // QuickJS wants a NUL after the text.
        let mut event = Vec::with_capacity(event_json.len() + 1);
        event.extend_from_slice(event_json);
        let reply =
            Some(self.interpreter.call(script.function.as_ref()?, event)).filter(|outcome| outcome.reply.is_ok());
        if reply.is_none() && start.elapsed() > OVERRUN {
            script.record.quick.store(false, Relaxed);
        }
        reply
    }
}
