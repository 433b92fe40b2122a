//! Events that a caller sends, replays or runs one hook on.

use hookwright_model::{
    Code, Error, Event, FieldError, Result,
    api::{Answer, EmitOptions, EventChoice, EventIn, ManualRun, Role},
    catalog,
    event::{Creator, MAX_DEPTH},
    id,
};
use hookwright_store::Receipt;
use serde_json::json;

use crate::{Caller, Engine, vault};

/// For types, sessions and keys, which the database indexes.
const LONGEST_NAME: usize = 255;

impl Engine {
    pub async fn emit(
        &self,
        caller: &Caller,
        sent: EventIn,
        options: EmitOptions,
        key: Option<&str>,
    ) -> Result<Answer> {
        // A dry run changes nothing, so whoever may read may try any type.
        if !options.dry_run || caller.reads().is_err() {
            caller.sends()?;
            if catalog::get(&sent.kind).is_some_and(|entry| entry.admin_only()) && caller.role() != Role::Admin {
                return Err(Error::new(Code::Forbidden, format!("only an `admin` token may send `{}`", sent.kind)));
            }
        }
        key.map(|key| check_text("/Idempotency-Key", key)).transpose()?;
        let fingerprint = key.map(|_| {
            let mut content = json!(sent);
            content.sort_all_objects();
            vault::digest(content.to_string())
        });
        let event = caller.event(sent, "api")?;
        if options.dry_run {
            return self.rehearse(event, options.explain).await;
        }
        let key = key.map(|key| format!("api:{}:{}:{key}", caller.workspace, caller.name()));
        let receipt = key.map(|key| Receipt { key, fingerprint, events: vec![event.id.clone()] });
        self.dispatch(event, receipt, options.explain).await
    }

    /// Sends a stored event again, as it first arrived, to the hooks of today.
    pub async fn replay(&self, caller: &Caller, id: &str) -> Result<Answer> {
        caller.admin()?;
        self.raise(self.again(caller, id).await?, None).await
    }

    /// Runs one hook, whatever its filters and its switch say.
    pub async fn run_hook(&self, caller: &Caller, name: &str, run: ManualRun) -> Result<Answer> {
        caller.admin()?;
        let compiled = self.snapshot().hook(&caller.workspace, name)?.compiled();
        let hook = compiled.ok_or_else(|| Error::new(Code::Conflict, format!("`{name}` does not compile")))?;
        let ManualRun { event_id, event, kind, data, session, creator, agent_type } = run;
        let mut event = match event_id.map(EventChoice::Stored).or(event) {
            Some(EventChoice::Stored(id)) => self.again(caller, &id).await?,
            Some(EventChoice::Supplied(sent)) => caller.event(sent, "")?,
            None => {
                let kind = kind.or_else(|| Some(hook.types.first()?.replace('*', "manual"))).unwrap_or_default();
                match data {
                    Some(data) => caller.event(EventIn { kind, data, session, creator, agent_type }, "")?,
                    None => Event {
                        sender: Some(caller.name().to_owned()),
                        ..Event::new(kind, &caller.workspace, "", json!({}))
                    },
                }
            }
        };
        if !hook.listens(&event.kind) {
            let message = format!("`{name}` listens to {}, not `{}`", hook.types.join(", "), event.kind);
            return Err(Error::invalid("/event", message));
        }
        if !hook.is_global() {
            event.workspace.clone_from(&caller.workspace);
        }
        (event.source, event.target) = ("manual".to_owned(), Some(hook.declared.key()));
        self.raise(event, None).await
    }

    async fn again(&self, caller: &Caller, id: &str) -> Result<Event> {
        let original = self.event(caller, id).await?.into_original();
        let (cause, sender) = (Some(original.id.clone()), Some(caller.name().to_owned()));
        Ok(Event { id: id::new("evt"), time: hookwright_store::now(), cause, depth: 0, sender, ..original })
    }
}

impl Caller {
    /// Checks what this caller sent, and makes it an event.
    pub(crate) fn event(&self, sent: EventIn, source: &str) -> Result<Event> {
        check_text("/type", &sent.kind)?;
        let entry = catalog::get(&sent.kind).ok_or_else(|| Error::invalid("/type", catalog::unknown(&sent.kind)))?;
        entry.validate(&sent.data).map_err(|faults| {
            let in_data = |fault: FieldError| FieldError { pointer: format!("/data{}", fault.pointer), ..fault };
            Error::fields(Code::ValidationFailed, faults.into_iter().map(in_data).collect())
        })?;
        let mut event = Event::new(sent.kind, &self.workspace, source, sent.data);
        event.session =
            sent.session.or_else(|| event.text("session_id").map(str::to_owned)).filter(|id| !id.is_empty());
        let by_agent = self.role() == Role::Agent && self.actor.errand.is_none();
        event.creator = sent.creator.unwrap_or(if by_agent { Creator::Agent } else { Creator::User });
        event.agent_type = sent.agent_type.unwrap_or_default();
        self.sign(&mut event).map(|()| event)
    }

    /// Records who sent an event, and the run that caused it.
    pub(crate) fn sign(&self, event: &mut Event) -> Result<()> {
        event.session.as_deref().map(|session| check_text("/session", session)).transpose()?;
        event.sender = Some(self.name().to_owned());
        if let Some(errand) = &self.actor.errand {
            if errand.depth > MAX_DEPTH {
                let detail =
                    format!("the chain of causes has reached depth {MAX_DEPTH}; hooks may be triggering each other");
                return Err(Error::new(Code::Conflict, detail));
            }
            (event.cause, event.depth) = (Some(errand.cause.clone()), errand.depth);
        }
        Ok(())
    }
}

pub(crate) fn check_text(pointer: &str, text: &str) -> Result<()> {
    if text.is_empty() || text.len() > LONGEST_NAME || text.contains(char::is_control) {
        return Err(Error::invalid(
            pointer,
            format!("use 1 to {LONGEST_NAME} bytes of text, with no control characters"),
        ));
    }
    Ok(())
}
