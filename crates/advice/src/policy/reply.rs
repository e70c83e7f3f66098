//! What a write's reply says about how it went.

use trodden_page::address;
use trodden_page::run::{Request, SOCKET, is_error};
use trodden_page::text::{quote, shorten};

use crate::memory::signature::{Carriage, ReplyKind, Signature, carriage, places};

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
        let Some(taught) = taught else {
            // The protocol itself says that a record was removed, or that one was made or replaced with these values.
            let is_carried = |value: &&str| places(request).iter().any(|(_, sent)| carriage(sent, value).is_some());
            let has_values = request.declares_a_change() && !entered.is_empty() && entered.iter().all(is_carried);
            let is_said =
                matches!(reply.status, 201 | 204) && (request.method == "DELETE" && entered.is_empty() || has_values);
            // Or the reply is the record: it has what was sent, and more than an echo would.
            let stored = reply.fields.as_deref().unwrap_or_default();
            let has_sent = match entered {
                [] => request.declares_a_change() && request.fields.iter().all(|sent| stored.contains(sent)),
                _ => entered.iter().all(|value| {
                    is_carried(value) && stored.iter().any(|(_, own)| carriage(own, value) == Some(Carriage::Whole))
                }),
            };
            let is_record = has_sent
                && request.method != SOCKET
                && (1..stored.len().saturating_sub(1)).contains(&request.fields.len());
            let is_stored = is_said || is_record;
            return if is_stored && signature.is_none() { Self::Stored(answered) } else { Self::Plain };
        };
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

#[cfg(test)]
mod tests {
    use super::*;
    use trodden_page::run::Reply;

    #[test]
    fn with_no_signature_only_the_protocol_s_own_word_on_these_values_is_a_proof() {
        let is_stored = |method: &str, status: u16, entered: &[&str]| {
            let (url, fields) = ("http://app.test/boxes/7".to_owned(), vec![("label".to_owned(), "Sand".to_owned())]);
            let request = Request {
                method: method.to_owned(),
                url,
                fields,
                reply: Some(Reply { status, ..Reply::default() }),
                ..Request::default()
            };
            matches!(Answer::of(&request, None, entered), Answer::Stored(_))
        };
        assert!(is_stored("DELETE", 204, &[]) && is_stored("POST", 201, &["Sand"]) && is_stored("PUT", 204, &["Sand"]));
        assert!(
            !is_stored("PATCH", 204, &[]) && !is_stored("POST", 204, &["Sand"]) && !is_stored("PUT", 204, &["Wood"])
        );
    }
}
