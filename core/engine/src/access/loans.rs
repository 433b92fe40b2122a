//! Tokens that live only in this node's memory: those of running hooks, and the one from the environment.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;

use super::{Actor, Caller};
use crate::{Engine, vault};

#[derive(Default)]
pub struct Loans(RwLock<HashMap<String, Arc<Actor>>>);

impl Loans {
    pub(super) fn holder(&self, hash: &str) -> Option<Arc<Actor>> {
        self.0.read().get(hash).cloned()
    }

    pub(super) fn is_lent_to(&self, actor: &Arc<Actor>) -> bool {
        self.0.read().values().any(|holder| Arc::ptr_eq(holder, actor))
    }

    pub(super) fn add(&self, token: &str, actor: Arc<Actor>) {
        self.0.write().insert(vault::digest(token), actor);
    }
}

/// A token that works until this is dropped.
pub struct Loan {
    engine: Engine,
    pub token: String,
}

impl Engine {
    pub(crate) fn lend_token(&self, caller: &Caller) -> Loan {
        let token = vault::new_token("hwr");
        self.loans.add(&token, caller.actor.clone());
        Loan { engine: self.clone(), token }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.engine.loans.0.write().remove(&vault::digest(&self.token));
    }
}
