//! What the reply to an untaught write says by its protocol alone.

use trodden_page::run::is_error;

use super::asked::Entry;
use crate::fields::{Fields, same_values};
use crate::read::Document;
use crate::text::quote;
use crate::traffic::{Exchange, SOCKET};

/// From the worst to the best, each but one with its words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    /// It failed, and nobody can tell what was stored.
    Unclear(String),
    Refused(String),
    /// Nothing in it speaks against the write.
    Plain,
    /// It says that the record was made or removed, or it is the record with what was sent.
    Stored(String),
}

/// The flags by which JSON APIs commonly say that a call has worked.
const VERDICTS: [&str; 2] = ["ok", "success"];

impl Answer {
    pub fn of(exchange: &Exchange, entries: &[Entry]) -> Self {
        let (request, status) = (&exchange.request, exchange.status());
        if exchange.reply.is_none() {
            let is_owed = request.method != SOCKET;
            return if is_owed { Self::Unclear(format!("{} got no answer", request.in_words())) } else { Self::Plain };
        }
        let document = Document::of(exchange);
        let reply = if document.html.is_none() { Fields::of_json(document.json()) } else { Fields::default() };
        let errors = reply.pairs().filter(|(name, value)| is_error(name) && !["", "false", "0"].contains(value));
        let error = errors.map(|(_, text)| text).max_by_key(|text| text.contains(' '));
        let said = error.map(|text| format!(", and the error {}", quote(text))).unwrap_or_default();
        let answered = format!("the app answered {} with {status}{said}", request.in_words());
        if (400..500).contains(&status) && status != 408 {
            Self::Refused(answered)
        } else if status >= 400 || error.is_some() || VERDICTS.iter().any(|name| reply.get(name) == ["false"]) {
            Self::Unclear(answered)
        } else if request.method != SOCKET && is_stored(exchange, &reply, entries) {
            Self::Stored(answered)
        } else {
            Self::Plain
        }
    }
}

fn is_stored(exchange: &Exchange, reply: &Fields, entries: &[Entry]) -> bool {
    let (request, status, sent) = (&exchange.request, exchange.status(), exchange.request.fields());
    let texts: Vec<&Entry> = entries.iter().filter(|entry| !entry.text.is_empty()).collect();
    let holds_all = |fields: &Fields| texts.iter().all(|entry| fields.pairs().any(|(_, value)| entry.is_in(value)));
    // A reply that only repeats the request has hardly more fields than that.
    let is_record = reply.names().count() > sent.names().count() + 1;
    if !texts.is_empty() && holds_all(&sent) {
        return status == 201 || status == 204 && request.declares_a_change() || is_record && holds_all(reply);
    }
    let is_repeated = |(name, values): (&str, &[String])| {
        let mut alike = reply.iter().filter(|(own, _)| *own == name || own.ends_with(&format!(".{name}")));
        alike.any(|(_, stored)| same_values(stored, values))
    };
    let has_fields = sent.names().next().is_some();
    request.method == "DELETE" && status == 204 && texts.is_empty()
        || request.declares_a_change() && is_record && has_fields && sent.iter().all(is_repeated)
}
