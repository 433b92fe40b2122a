//! Which agents are in force, and storing those that come through the API.

use std::collections::BTreeMap;

use hookwright_agent::{
    api::{AgentDefinition, StoredAgent},
    definition,
};
use hookwright_model::{
    Code, Error, GLOBAL, Result,
    api::{Page, Window},
    text::{clip, nearest},
};

use super::CHECKS;
use crate::{
    Caller, Engine,
    documents::{Kind, Snapshot},
    files::{FileDoc, agent_in},
};

impl Kind for AgentDefinition {
    const KIND: &str = "agent";
}

impl Snapshot {
    /// The workspace's own before the global ones, and within each, files first. With `name`, only those that have it.
    fn agents<'a>(&'a self, workspace: &'a str, name: Option<&'a str>) -> impl Iterator<Item = StoredAgent> + 'a {
        let is_wanted = move |other: &String| name.is_none_or(|name| name == other);
        [workspace, GLOBAL].into_iter().flat_map(move |scope| {
            let in_files = self.list::<FileDoc>(scope).filter_map(move |doc| {
                let reading = doc.body.in_force.as_ref().filter(|reading| reading.names.iter().any(is_wanted))?;
                Some((Some(doc.meta.name.clone()), agent_in(&doc.meta.name, &reading.text)?.ok()?))
            });
            let stored = self.list::<AgentDefinition>(scope).filter(move |doc| is_wanted(&doc.name));
            in_files.chain(stored.map(|doc| (None, doc.body.clone()))).map(move |(file, definition)| StoredAgent {
                workspace: scope.to_owned(),
                file,
                definition,
            })
        })
    }

    pub(super) fn agent(&self, workspace: &str, name: &str) -> Result<StoredAgent> {
        self.agents(workspace, Some(name)).next().ok_or_else(|| {
            let names: Vec<String> = self.agents(workspace, None).map(|agent| agent.definition.name).collect();
            let near = nearest(name, names.iter().map(String::as_str));
            let hint = near.map(|near| format!("the nearest is `{near}`, and ")).unwrap_or_default();
            let name = clip(name, 100);
            Error::new(
                Code::NotFound,
                format!("there is no agent `{name}`; {hint}a new file waits for `hookwright trust`"),
            )
        })
    }

    /// The workspace of an agent that the caller may change through the API.
    fn agent_owner(&self, caller: &Caller, name: &str) -> Result<String> {
        let StoredAgent { file, workspace, .. } = self.agent(&caller.workspace, name)?;
        match file {
            Some(file) => Err(Error::new(Code::Conflict, format!("`{name}` is edited in {file}"))),
            None => caller.may_use(&workspace).map(|()| workspace),
        }
    }
}

impl Engine {
    /// In the order of their names.
    pub fn agents(&self, caller: &Caller, window: Window) -> Result<Page<StoredAgent>> {
        caller.reads()?;
        let (snapshot, mut agents) = (self.snapshot(), BTreeMap::new());
        for agent in snapshot.agents(&caller.workspace, None) {
            agents.entry(agent.definition.name.clone()).or_insert(agent);
        }
        Ok(Page::cut((0..agents.len() as i64).rev().zip(agents.into_values()), window))
    }

    pub fn agent(&self, caller: &Caller, name: &str) -> Result<StoredAgent> {
        caller.reads()?;
        self.snapshot().agent(&caller.workspace, name)
    }

    /// Creates an agent, or with `replacing` takes the place of the one of that name.
    pub async fn save_agent(&self, caller: &Caller, replacing: Option<&str>, text: &str) -> Result<StoredAgent> {
        caller.admin()?;
        replacing.map(|old| self.snapshot().agent_owner(caller, old)).transpose()?;
        let agent = definition::parse(text, replacing.unwrap_or_default(), &CHECKS)?;
        if replacing.is_some_and(|old| old != agent.name) {
            return Err(Error::invalid("/name", "to rename an agent, create the new one and delete the old"));
        }
        agent.forbid_secrets()?;
        let (mut edit, name) = (self.edit(caller.name()).await?, &agent.name);
        let is_taken =
            edit.before.agents(&caller.workspace, Some(name)).any(|other| other.workspace == caller.workspace);
        let workspace = match replacing {
            Some(_) => edit.before.agent_owner(caller, name)?,
            None if is_taken => {
                return Err(Error::new(Code::AlreadyExists, format!("there is an agent `{name}`; update it instead")));
            }
            None => caller.workspace.clone(),
        };
        edit.put(&workspace, name, &agent).await?;
        edit.commit().await?.agent(&caller.workspace, name)
    }

    pub async fn delete_agent(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.admin()?;
        let mut edit = self.edit(caller.name()).await?;
        let workspace = edit.before.agent_owner(caller, name)?;
        edit.delete::<AgentDefinition>(&workspace, name).await?;
        edit.commit().await.map(drop)
    }
}
