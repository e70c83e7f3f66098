//! What a write's reply says about how it went.

use crate::memory::signature::{ReplyKind, Signature, carriage, is_error};
use crate::page::address;
use crate::run::{Request, SOCKET};
use crate::text::{quote, shorten};

/// From the worst to the best.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    /// It failed, or is unlike the example's, and nobody can tell what was stored.
    Unclear(String),
    /// The app turned the write down.
    Refused(String),
    /// Nothing in it speaks against the write.
    Plain,
    /// It is of the kind that the example got.
    Taught,
    /// It is of that kind, and says that the record was made, was removed or has the values.
    Stored(String),
}

impl Answer {
    /// `entered` are the values that the write was to store.
    pub fn of(request: &Request, signature: Option<&Signature>, entered: &[&str]) -> Self {
        let (taught, sent) = (signature.and_then(|signature| signature.reply.as_ref()), request.in_words());
        let reply = match &request.reply {
            None if request.method == SOCKET && taught.is_none() => return Self::Plain,
            None => return Self::Unclear(format!("{sent} got no answer")),
            Some(reply) => reply,
        };
        let (own, answered) = (ReplyKind::of(reply, entered), format!("the app answered {sent} with {}", reply.status));
        let was_taught = |entry: &(String, String)| {
            taught.and_then(|taught| taught.outline.as_ref()).is_some_and(|outline| outline.contains(entry))
        };
        let is_failure = |entry: &&(String, String)| {
            is_error(&entry.0) && !["", "null", "false", "*"].contains(&entry.1.as_str()) && !was_taught(entry)
        };
        let error = || {
            reply
                .fields
                .iter()
                .flatten()
                .filter(|(name, _)| is_error(name))
                .map(|(_, text)| text)
                .max_by_key(|text| text.contains(' '))
        };
        let said = error().map(|text| format!(", and the error {}", quote(&shorten(text, 200)))).unwrap_or_default();
        if (400..500).contains(&reply.status) && reply.status != 408 {
            return Self::Refused(answered + &said);
        } else if reply.status >= 400 || own.outline.iter().flatten().any(|entry| is_failure(&entry)) {
            return Self::Unclear(answered + &said);
        }
        let Some(taught) = taught else { return Self::Plain };
        // One word, such as `true` or `ok`, is the app's verdict. A longer text may be the record's own.
        let is_verdict = |shape: &str| !shape.is_empty() && !shape.contains([' ', '*']);
        let differs = |(name, shape): &&(String, String)| {
            is_verdict(shape)
                && own.outline.iter().flatten().any(|(theirs, said)| theirs == name && said != shape && said != "*")
        };
        if let Some((name, shape)) = taught.outline.iter().flatten().find(differs) {
            return Self::Unclear(format!(
                "the reply to {sent} doesn't say {} as the example's did",
                quote(format!("{name} {shape}").trim())
            ));
        } else if taught.status / 100 == 3 && reply.status / 100 != 3 {
            return Self::Unclear(format!("{answered}, where the example was led on to another page"));
        }
        let has_names = || {
            taught.outline.iter().flatten().next().is_none_or(|_| {
                own.outline.as_ref().is_none_or(|own| {
                    own.iter().any(|(name, _)| taught.outline.iter().flatten().any(|(known, _)| known == name))
                })
            })
        };
        let is_in_place = taught.location.is_empty()
            || address::covers(&taught.location, &own.location)
            || crate::memory::place::of(&taught.location) == crate::memory::place::of(&own.location);
        let holds = |value: &&str| reply.fields.iter().flatten().any(|(_, stored)| carriage(stored, value).is_some());
        match () {
            () if !is_in_place || !has_names() => Self::Plain,
            () if own.tells_success() && own.status == taught.status => {
                Self::Stored(format!("{answered}, as it did in the example"))
            }
            () if !entered.is_empty() && entered.iter().all(holds) && request.method != SOCKET => {
                Self::Stored("the app's reply holds the values".to_owned())
            }
            () => Self::Taught,
        }
    }
}
