//! What runs beside a coding agent: the adapter and its spool, and the commands that set them up.

pub mod adapter;
pub mod connect;
pub mod doctor;
mod link;
pub mod service;
mod settings;
pub mod spool;

/// Whether the agent's settings for this project or this user call the adapter.
pub fn is_connected(agent: hookwright_model::agents::Agent, project: &std::path::Path) -> bool {
    let mut files = [Some(project), None].into_iter().filter_map(|scope| settings::Settings::open(agent, scope).ok());
    files.any(|settings| agent.points().any(|point| settings.adapter_at(point).is_some()))
}
