//! What each chat service needs to be sent a plain message that pings nobody.

use hookwright_model::{
    Error, Result,
    api::{ChatId, GatewayIn, GatewayKind},
};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Failure, Request, web_url};

const TELEGRAM: &str = "https://api.telegram.org";

/// A gateway's checked settings, secrets included.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gateway {
    pub kind: GatewayKind,
    pub chat_id: Option<ChatId>,
    url: String,
    token: Option<String>,
    secret: Option<String>,
}

impl Gateway {
    /// Checks a new gateway, or a change to `old`. A change of type keeps nothing.
    pub fn new(given: GatewayIn, old: Option<Self>) -> Result<Self> {
        use GatewayKind::{Ntfy, Telegram, Webhook};
        let kind = given.kind.or(old.as_ref().map(|old| old.kind));
        let kind = kind.ok_or_else(|| Error::invalid("/type", "choose slack, discord, telegram, ntfy or webhook"))?;
        let old = old.filter(|old| old.kind == kind);
        let (url, token, secret, chat_id) =
            old.map(|old| (Some(old.url), old.token, old.secret, old.chat_id)).unwrap_or_default();
        let keep =
            |new: Option<String>, old| new.map(|new| new.trim().to_owned()).or(old).filter(|t: &String| !t.is_empty());
        let url = keep(given.url, url).or_else(|| (kind == Telegram).then(|| TELEGRAM.to_owned()));
        let gateway = Self {
            kind,
            chat_id: given.chat_id.or(chat_id).filter(|id| *id != ChatId::Text(String::new())),
            url: url.ok_or_else(|| Error::invalid("/url", "give the URL that messages go to"))?,
            token: keep(given.token, token),
            secret: keep(given.secret, secret),
        };

        let url = web_url(&gateway.url).map_err(|reason| Error::invalid("/url", reason))?;
        let token = gateway.token.as_deref();
        let faults = [
            (kind == Ntfy && url.path() == "/", "/url", "end the URL with the topic, as in https://ntfy.sh/mytopic"),
            (kind == Telegram && token.is_none(), "/token", "give the bot's token from BotFather"),
            (kind == Telegram && gateway.chat_id.is_none(), "/chatId", "give the chat's id or the channel's @name"),
            (kind != Telegram && gateway.chat_id.is_some(), "/chatId", "only a telegram gateway has one"),
            (!matches!(kind, Telegram | Ntfy | Webhook) && token.is_some(), "/token", "this type needs only its URL"),
            (kind != Webhook && gateway.secret.is_some(), "/secret", "only a webhook gateway is signed"),
            (
                token.is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())),
                "/token",
                "remove spaces and line breaks",
            ),
        ];
        match faults.into_iter().find(|(found, ..)| *found) {
            Some((_, pointer, fix)) => Err(Error::invalid(pointer, fix)),
            None => Ok(gateway),
        }
    }

    pub fn host(&self) -> String {
        Url::parse(&self.url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default()
    }

    /// What must not show in output or errors. A service may echo the path alone.
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        let path = Url::parse(&self.url).ok().map(|url| url.path().to_owned()).filter(|path| path.len() > 1);
        [Some(self.url.clone()), path, self.token.clone(), self.secret.clone()].into_iter().flatten()
    }

    /// `id` names the message across retries. Only a webhook is sent `event`.
    pub fn request(&self, id: &str, text: &str, event: impl FnOnce() -> Value) -> Result<Request, Failure> {
        let mut url = web_url(&self.url).map_err(Failure::lasting)?;
        // Every service refuses an empty message.
        let text = if text.trim().is_empty() { "(empty message)" } else { text };
        let mut request = match self.kind {
            GatewayKind::Slack => {
                // Every mention is written between angle brackets.
                let text = shorten(text, 4000, |character| match character {
                    '&' => "&amp;".len(),
                    '<' | '>' => "&lt;".len(),
                    other => other.len_utf16(),
                });
                let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                let body = json!({"text": text, "link_names": false, "unfurl_links": false});
                Request { says_ok: true, ..Request::post_json(url, &body) }
            }
            GatewayKind::Discord => {
                // Without `wait`, Discord reports no error for a message that it did not save.
                if !url.query_pairs().any(|(name, _)| name == "wait") {
                    url.query_pairs_mut().append_pair("wait", "true");
                }
                let content = shorten(text, 2000, char::len_utf16);
                Request::post_json(url, &json!({"content": content, "allowed_mentions": {"parse": []}}))
            }
            GatewayKind::Telegram => {
                let bot = format!("bot{}", self.token.as_deref().unwrap_or_default());
                if let Ok(mut path) = url.path_segments_mut() {
                    path.pop_if_empty().extend([bot.as_str(), "sendMessage"]);
                }
                // Telegram finds @names even in plain text. A word joiner, which is invisible, stops that.
                let text = shorten(&text.replace('@', "@\u{2060}"), 4096, char::len_utf16);
                let body =
                    json!({"chat_id": self.chat_id, "text": text, "link_preview_options": {"is_disabled": true}});
                return Ok(Request { says_ok: true, ..Request::post_json(url, &body) });
            }
            GatewayKind::Ntfy => {
                // At 4,096 bytes a message becomes an attachment.
                let body = shorten(text, 4095, char::len_utf8).into_bytes();
                let mut request = Request { body, ..Request::post_json(url, &Value::Null) };
                request.set_header("content-type", "text/plain; charset=utf-8")?;
                request
            }
            GatewayKind::Webhook => Request::post_json(url, &json!({"text": text, "event": event()}))
                .identify(id, self.secret.as_deref())?,
        };
        if let Some(token) = &self.token {
            request.set_header("authorization", &format!("Bearer {token}"))?;
        }
        Ok(request)
    }
}

/// At most `limit` units, ending in an ellipsis if it was cut.
pub(super) fn shorten(text: &str, limit: usize, units: fn(char) -> usize) -> String {
    let overflow_at = |limit| {
        let mut used = 0;
        text.char_indices().find_map(|(at, character)| {
            used += units(character);
            (used > limit).then_some(at)
        })
    };
    match overflow_at(limit).and(overflow_at(limit - units('…'))) {
        Some(at) => format!("{}…", &text[..at]),
        None => text.to_owned(),
    }
}
