//! Whole requests and replies. They exist in memory only, and are never stored.

use std::io::Read;

use flate2::read::{GzDecoder, ZlibDecoder};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use trodden_page::run::multipart;
use url::Url;

use crate::fields::Fields;

/// The method of a message over a WebSocket.
pub const SOCKET: &str = "SOCKET";
/// The name of a body that has no fields.
pub const WHOLE_BODY: &str = "body";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub method: String,
    pub url: String,
    /// Those that the page's script set, with their names in lower case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(String, String)>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// Whether it loads a page.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub navigates: bool,
    /// Whether it loads an image, a script or the like, whose reply is no data.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_asset: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// That of the first answer, which for a form is often a redirect.
    pub status: u16,
    /// Where its redirects ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// That of the last answer.
    pub body: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    #[serde(flatten)]
    pub request: Request,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Reply>,
}

/// A body as text, unpacked if it is packed.
pub fn body_text(bytes: &[u8]) -> String {
    let unpacked = |decoder: &mut dyn Read| std::io::read_to_string(decoder).ok().filter(|text| !text.is_empty());
    unpacked(&mut GzDecoder::new(bytes))
        .or_else(|| unpacked(&mut ZlibDecoder::new(bytes)))
        .unwrap_or_else(|| String::from_utf8_lossy(bytes).into_owned())
}

pub fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub fn query_pairs(query: &str) -> Vec<(String, String)> {
    url::form_urlencoded::parse(query.as_bytes()).into_owned().collect()
}

impl Request {
    pub fn get(url: &str) -> Self {
        Self { method: "GET".to_owned(), url: url.to_owned(), ..Self::default() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The address without its query.
    pub fn path(&self) -> &str {
        self.url.split(['?', '#']).next().unwrap_or_default()
    }

    /// The parts of its path, decoded.
    pub fn segments(&self) -> Vec<String> {
        self.path().split('/').skip(3).map(decoded).collect()
    }

    pub fn query(&self) -> Vec<(String, String)> {
        Url::parse(&self.url).map(|url| url.query_pairs().into_owned().collect()).unwrap_or_default()
    }

    pub fn json(&self) -> Option<Value> {
        // Some socket protocols put a packet's number before its JSON.
        let text = if self.method == SOCKET { self.body.trim_start_matches(char::is_numeric) } else { &self.body };
        serde_json::from_str(text).ok().filter(|value: &Value| value.is_object() || value.is_array())
    }

    /// All that it carries besides its path. Where there is a body too, the names in the query begin with `?`.
    pub fn fields(&self) -> Fields {
        let (mut fields, mark) = (Fields::default(), if self.method == "GET" { "" } else { "?" });
        for (name, value) in self.query() {
            fields.add(&format!("{mark}{name}"), &value);
        }
        let media = self.header("content-type").unwrap_or_default();
        if let Some(json) = self.json() {
            fields.add_json(if json.is_array() { WHOLE_BODY } else { "" }, &json);
        } else if let Some(parts) = multipart(media, &self.body) {
            parts.iter().for_each(|(name, value)| fields.add(name, value));
        } else if media.starts_with("application/x-www-form-urlencoded") {
            query_pairs(&self.body).iter().for_each(|(name, value)| fields.add(name, value));
        } else if !self.body.is_empty() {
            fields.add(WHOLE_BODY, &self.body);
        }
        fields
    }

    /// The first word of its GraphQL operation, if it has one.
    fn operation(&self) -> Option<&'static str> {
        let json = self.json()?;
        let text = json.get("query").or_else(|| json.pointer("/0/query"))?.as_str()?.trim_start();
        if text.starts_with("mutation") {
            Some("mutation")
        } else if text.starts_with(['q', '{']) && text.contains('{') && !text.contains("mutation") {
            Some("query")
        } else {
            None
        }
    }

    /// The method that it calls, if it is JSON-RPC. That says what an address would, and its `id` only numbers it.
    pub fn procedure(&self) -> Option<String> {
        let json = self.json().filter(|json| json.get("id").is_some() && json.get("params").is_some())?;
        Some(json.get("method")?.as_str()?.to_owned())
    }

    /// Whether its protocol promises that it only reads. Some apps break that promise.
    pub fn is_safe(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS") || self.operation() == Some("query")
    }

    /// Whether its protocol says that it changes something. A search may be posted, but is never put or deleted.
    pub fn declares_a_change(&self) -> bool {
        matches!(self.method.as_str(), "PUT" | "PATCH" | "DELETE") || self.operation() == Some("mutation")
    }

    /// Its method and path. The query is left out, since it may hold a secret.
    pub fn in_words(&self) -> String {
        format!("{} /{}", self.method, self.segments().join("/"))
    }
}

impl Exchange {
    pub fn status(&self) -> u16 {
        self.reply.as_ref().map_or(0, |reply| reply.status)
    }

    pub fn body(&self) -> &str {
        self.reply.as_ref().map_or("", |reply| &reply.body)
    }

    /// Where its reply came from.
    pub fn address(&self) -> &str {
        self.reply.as_ref().and_then(|reply| reply.location.as_deref()).unwrap_or(&self.request.url)
    }
}
