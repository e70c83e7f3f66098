//! What a program leaves open about its write: the encoding, the types and the headers. It holds no value of any call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::write::{MEDIA, Write};
use super::{form, json};
use crate::gate;
use crate::program::Source;
use crate::scope::Scope;
use crate::traffic::Request;

const ACCEPT: &str = "accept";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mould {
    body: Body,
    /// The names in its query.
    query: Vec<String>,
    /// One without a value is sent as the page last sent it.
    headers: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Body {
    #[default]
    Empty,
    Form(form::Encoding),
    /// With blanks of the right types for its values.
    Json(Value),
}

impl Mould {
    /// That of a request which the page has sent for a call.
    pub fn of(scope: &Scope, sent: &Request) -> Result<Self, String> {
        let write = Write::of(scope);
        let body = match (sent.json(), form::entries(sent)) {
            _ if sent.header("content-encoding").is_some() => return Err("its body is packed".to_owned()),
            (Some(value), _) => Body::Json(json::blanked(&write, &value)),
            (None, Some(entries)) => Body::Form(form::Encoding::of(&write, sent, &entries)),
            (None, None) if sent.body.is_empty() => Body::Empty,
            (None, None) => return Err("its body is neither a form nor JSON".to_owned()),
        };
        let headers = sent.headers.iter().filter(|(name, _)| name != MEDIA || !matches!(body, Body::Form(_)));
        let header = |(name, value): &(String, String)| {
            (name.clone(), [MEDIA, ACCEPT].contains(&name.as_str()).then(|| value.clone()))
        };
        let query = sent.query().into_iter().map(|(name, _)| name).collect();
        Ok(Self { headers: headers.map(header).collect(), query, body })
    }

    /// For a write that no page has shown: the served form, or else JSON. It has the headers of the program's reads.
    pub fn guessed(scope: &Scope) -> Self {
        let write = Write::of(scope);
        let query = write.sources().filter_map(|(name, _)| Some(name.strip_prefix('?')?.to_owned())).collect();
        let of_reads = scope.program.reads.values().flat_map(|read| &read.headers);
        let tokens: BTreeMap<_, _> =
            of_reads.filter(|(_, value)| value.uses("@token")).map(|(name, _)| (name.clone(), None)).collect();
        let mut headers: Vec<_> = tokens.into_iter().collect();
        let body = match json::guessed(&write) {
            _ if !write.served.entries.is_empty() => Body::Form(form::Encoding::of_served(&write)),
            None => Body::Empty,
            Some(blank) => {
                headers.push((MEDIA.to_owned(), Some("application/json".to_owned())));
                Body::Json(blank)
            }
        };
        Self { body, query, headers }
    }

    /// The call's write, or what is lacking for it.
    pub fn request(&self, scope: &Scope) -> Result<Request, String> {
        let write = Write::of(scope);
        let (method, address) = write.expected.request.method_and_address();
        let url = scope.address(&address).map_err(|stop| stop.reason)? + &self.query(&write)?;
        let mut request = Request { method: method.to_owned(), url, ..Request::default() };
        for (name, value) in &self.headers {
            request.headers.push((name.clone(), value.clone().map_or_else(|| write.token(name), Ok)?));
        }
        match &self.body {
            Body::Empty => {}
            Body::Json(blank) => request.body = json::filled(&write, blank)?.to_string(),
            Body::Form(encoding) => encoding.put_into(&write, &mut request)?,
        }
        Ok(request)
    }

    /// A form without an action is sent to the address of its page.
    fn query(&self, write: &Write) -> Result<String, String> {
        let (mut query, of_page) =
            (url::form_urlencoded::Serializer::new(String::new()), Request::get(&write.served.page).fields());
        for name in &self.query {
            for value in write.values(&format!("?{name}"))?.unwrap_or_else(|| of_page.get(name).to_vec()) {
                query.append_pair(name, &value);
            }
        }
        Ok(if self.query.is_empty() { String::new() } else { format!("?{}", query.finish()) })
    }
}

/// The first part in which two requests for one call are not just the same. A token need only be as long.
pub fn difference(scope: &Scope, built: &Request, sent: &Request) -> Option<String> {
    let write = Write::of(scope);
    let tokens: Vec<String> = write.sources().filter(|(_, own)| **own == Source::Token).map(|(name, _)| name).collect();
    let parts = |request: &Request| {
        let query = request.query().into_iter().map(|(name, value)| (format!("?{name}"), value));
        let body = request.json().map(|value| json::leaves(&value)).or_else(|| form::entries(request));
        let headers = request.headers.iter().filter(|(name, _)| name != MEDIA);
        let headers = headers.map(|(name, value)| (format!("the header {name}"), value.clone()));
        let mut parts = BTreeMap::from([(gate::ADDRESS.to_owned(), vec![request.in_words()])]);
        for (name, value) in query.chain(body.unwrap_or_default()).chain(headers) {
            let value = if tokens.contains(&name) { value.len().to_string() } else { value };
            parts.entry(name).or_default().push(value);
        }
        parts
    };
    let (ours, theirs) = (parts(built), parts(sent));
    ours.keys().chain(theirs.keys()).find(|name| ours.get(*name) != theirs.get(*name)).cloned()
}
