//! The bodies of the API. REST, the CLI and MCP all speak these.

mod access;
mod approvals;
mod backtest;
mod blocks;
mod endpoints;
mod events;
mod files;
mod gateways;
mod hooks;
pub mod memory;
mod runs;
mod sources;
mod stats;

pub use access::*;
pub use approvals::*;
pub use backtest::*;
pub use blocks::*;
pub use endpoints::*;
pub use events::*;
pub use files::*;
pub use gateways::*;
pub use hooks::*;
pub use runs::*;
use serde::{Deserialize, Serialize};
pub use sources::*;
pub use stats::*;
use utoipa::{IntoParams, ToSchema};

use crate::{Error, Result};

/// One page of a list, newest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass this as `after` for the next page. Null on the last one.
    #[schema(required)]
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// Cuts a page from items that come newest first, each with its position.
    pub fn cut(items: impl IntoIterator<Item = (i64, T)>, window: Window) -> Self {
        let mut items = items.into_iter().filter(|(position, _)| *position < window.before);
        let (positions, page): (Vec<i64>, Vec<T>) = items.by_ref().take(window.limit).unzip();
        Self { items: page, next: items.next().and(positions.last()).map(i64::to_string) }
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many items at most. Defaults to 100.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
    /// The `next` of the page before.
    #[param(pattern = "^[0-9]{1,18}$")]
    pub after: Option<String>,
}

/// Paging that has been checked: at most `limit` items from positions below `before`.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub limit: usize,
    pub before: i64,
}

impl Window {
    pub fn newest(limit: usize) -> Self {
        Self { limit, before: i64::MAX }
    }
}

impl Paging {
    pub fn window(&self) -> Result<Window> {
        let limit = self.limit.unwrap_or(100);
        if !(1..=1000).contains(&limit) {
            return Err(Error::invalid("/limit", format!("{limit} is out of range; use 1 to 1000")));
        }
        let before = self.after.as_deref().map_or(Ok(i64::MAX), str::parse);
        let before = before.map_err(|_| Error::invalid("/after", "use the `next` value of the page before"))?;
        Ok(Window { limit, before })
    }
}

/// Checks a name that will stand in URLs and file names.
pub fn check_name(pointer: &str, name: &str) -> Result<()> {
    let fits = name.len() <= 100
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if fits {
        return Ok(());
    }
    let shown = crate::text::clip(name, 100).escape_debug();
    let rule = "use up to 100 letters, digits, `-`, `_` and `.`, starting with a letter or digit";
    Err(Error::invalid(pointer, format!("`{shown}` cannot be a name; {rule}")))
}
