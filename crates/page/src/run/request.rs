//! What a page sent, and what came back. These types serialise to the run format.

use serde::{Deserialize, Serialize};

use crate::page::address::Address;

/// The method of a message over a WebSocket.
pub const SOCKET: &str = "SOCKET";
/// A reply of no more fields than this says only how it went. A longer one is a record.
pub const FEW_REPLY_FIELDS: usize = 6;

/// The names and values of a body. A name in JSON is the path to the value, as in `data.items.0.id`, and a body that
/// is one value has the empty name.
pub type Fields = Vec<(String, String)>;

/// A request or a socket's message. It has no headers, and so no cookies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    /// Whether it loads a page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub navigates: bool,
    /// Whether its page sent it before anything was done there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unprompted: bool,
    /// How long after its step it was sent.
    #[serde(default)]
    pub after_ms: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Fields,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Reply>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// That of the first answer, which for a form is often a redirect; 0 for a socket's message.
    #[serde(default)]
    pub status: u16,
    /// Where its redirects ended.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub location: String,
    /// Nothing for a page, and for a body that was not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields: Option<Fields>,
}

/// What a form sends for an option that is chosen or a box that is ticked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    /// The name that it is sent under.
    pub field: String,
    pub label: String,
    pub code: String,
    /// Whether it is a box's, and not an option's.
    #[serde(default, rename = "ticked", skip_serializing_if = "std::ops::Not::not")]
    pub is_ticked: bool,
}

impl Request {
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The text of its GraphQL operation, if it has one.
    pub fn operation(&self) -> Option<&str> {
        self.field("query").or_else(|| self.field("0.query")).map(str::trim_start).filter(|text| text.contains('{'))
    }

    /// Whether its protocol promises that it only reads. Some apps break that promise.
    pub fn is_safe(&self) -> bool {
        let is_query = |text: &str| text.starts_with(['q', '{']) && !text.contains("mutation");
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS") || self.operation().is_some_and(is_query)
    }

    /// Whether its protocol says that it changes something. A search may be posted, but is never put or deleted.
    pub fn declares_a_change(&self) -> bool {
        matches!(self.method.as_str(), "PUT" | "PATCH" | "DELETE")
            || self.operation().is_some_and(|text| text.starts_with("mutation"))
            || self.reply.as_ref().is_some_and(|reply| reply.status == 201)
    }

    /// Its method and path. The query is left out, since it may hold a secret.
    pub fn in_words(&self) -> String {
        match self.method.as_str() {
            SOCKET => "a message over a socket".to_owned(),
            method => format!("{method} {}", Address::parse(&self.url).path),
        }
    }
}

impl Reply {
    /// The values that stand beside a text in one object, such as the id of the record with that name.
    pub fn beside<'a>(&'a self, is_wanted: impl Fn(&str) -> bool) -> Vec<&'a (String, String)> {
        let object = |name: &'a str| name.rsplit_once('.').map_or("", |(object, _)| object);
        let fields = self.fields.iter().flatten();
        let objects: Vec<&str> =
            fields.clone().filter(|(_, value)| is_wanted(value)).map(|(name, _)| object(name)).collect();
        fields.filter(|(name, _)| objects.contains(&object(name))).collect()
    }
}

/// Whether a name in a reply is the one under which GraphQL, JSON-RPC and most other APIs report errors.
pub fn is_error(name: &str) -> bool {
    name.split('.').any(|key| ["error", "errors"].contains(&key) || key.ends_with("Errors"))
}
