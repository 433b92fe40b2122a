//! How a client finds its server and a token for it.

use std::path::{Path, PathBuf};

use hookwright_model::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::{config_dir, read_json, read_optional, variable};

/// `server.json` in the data folder: there while a server is ready.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LocalServer {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook_url: Option<String>,
    pub pid: u32,
}

impl LocalServer {
    pub const FILE: &str = "server.json";
}

/// `login.json` in the config folder: what `hookwright login` was given.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    pub url: String,
    pub token: Option<String>,
    /// A token of the `agent` role is kept apart, because it is the only one that coding agents may hold.
    pub agent_token: Option<String>,
    /// That token's name, if `login` created it and so must revoke it.
    pub created: Option<String>,
}

impl Login {
    pub fn path() -> Result<PathBuf> {
        Ok(config_dir()?.join("login.json"))
    }
}

/// Whom a client acts for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Person,
    /// Never gets the admin token from a file.
    Agent,
}

/// A server, and a token for it.
pub struct Access {
    pub url: String,
    pub token: String,
}

impl Access {
    /// From the variables, or else the saved login, or else the local server. A saved token goes only to its own server.
    pub fn find(data_dir: &Path, holder: Holder) -> Result<Self> {
        let asked = variable("HOOKWRIGHT_URL").as_deref().map(base_url).transpose()?;
        let given = variable("HOOKWRIGHT_TOKEN");
        if let (Some(url), Some(token)) = (&asked, &given) {
            return Ok(Self { url: url.clone(), token: token.clone() });
        }
        let fits = |url: &String| asked.as_ref().is_none_or(|asked| asked == url);
        let unauthorized = |detail: String| Error::new(Code::Unauthorized, detail);
        if let Some(login) = read_json::<Login>(&Login::path()?)?.filter(|login| fits(&login.url)) {
            let token = given.or(login.token.filter(|_| holder == Holder::Person)).or(login.agent_token);
            let url = login.url;
            let missing = || unauthorized(format!("run `hookwright login {url}` with a token of the `agent` role"));
            return Ok(Self { token: token.ok_or_else(missing)?, url });
        }
        if let Some(local) = read_json::<LocalServer>(&data_dir.join(LocalServer::FILE))?.filter(|s| fits(&s.url)) {
            let file = data_dir.join(if holder == Holder::Person { "admin.token" } else { "agent.token" });
            let given = given.or(variable("HOOKWRIGHT_ADMIN_TOKEN").filter(|_| holder == Holder::Person));
            let token = if given.is_some() { given } else { read_optional(&file)? };
            let token =
                token.ok_or_else(|| unauthorized(format!("there is no {}; set HOOKWRIGHT_TOKEN", file.display())))?;
            return Ok(Self { url: local.url, token: token.trim().to_owned() });
        }
        Err(match asked {
            Some(url) => {
                unauthorized(format!("no token for {url}; set HOOKWRIGHT_TOKEN or run `hookwright login {url}`"))
            }
            None => Error::new(
                Code::Unavailable,
                "no server is running here; start one with `hookwright serve`, or use `hookwright login URL`",
            ),
        })
    }
}

/// Checks a server's URL, and drops its last slash.
pub fn base_url(text: &str) -> Result<String> {
    let url = url::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.filter(|url| url.query().is_none() && url.fragment().is_none());
    let refusal = format!("`{text}` is not a server's URL; write it like https://hooks.example.com");
    Ok(url.ok_or_else(|| Error::new(Code::BadRequest, refusal))?.as_str().trim_end_matches('/').to_owned())
}
