//! Whether a request of an untaught step may leave.

use trodden_page::address::site;

use super::asked::{Asked, Entry};
use super::keys::{Keys, is_about};
use super::served::Served;
use crate::fields::same_values;
use crate::gate::{Mismatch, Ruling};
use crate::read::Document;
use crate::text::{letters, quote, quote_all};
use crate::traffic::{Exchange, Request, SOCKET, WHOLE_BODY};

/// How many of the latest replies a write is traced in.
const MAX_DOCUMENTS: usize = 40;

/// What a step may send besides reads.
#[derive(Clone, Debug, Default)]
pub enum Permit {
    #[default]
    Nothing,
    SignIn,
    /// A search, which some apps post.
    Search,
    Write(Asked),
}

/// The step under way.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub permit: Permit,
    /// The address of its page.
    pub page: String,
    /// The task's values.
    pub values: Vec<String>,
    /// The writes of it that have left.
    pub sent: Vec<Request>,
}

/// `is_prompted` is whether anything has been done on the request's page.
pub fn rule(step: &Step, request: &Request, is_prompted: bool, earlier: &[&Exchange]) -> Ruling {
    if request.is_safe() || is_pages_own(step, request, is_prompted) {
        return Ruling::Read;
    }
    match &step.permit {
        Permit::SignIn => Ruling::Read,
        Permit::Search if !request.declares_a_change() => Ruling::Read,
        Permit::Search | Permit::Nothing => Ruling::Hold(Vec::new()),
        Permit::Write(_) if step.sent.iter().any(|sent| is_repeat(request, sent)) => Ruling::Hold(vec![Mismatch {
            field: "the request".to_owned(),
            expected: "one".to_owned(),
            sent: "a second one".to_owned(),
        }]),
        Permit::Write(asked) => match trace(asked, request, !step.sent.is_empty(), earlier) {
            mismatches if mismatches.is_empty() => Ruling::Write(request.in_words()),
            mismatches => Ruling::Hold(mismatches),
        },
    }
}

fn is_repeat(request: &Request, sent: &Request) -> bool {
    (&request.method, &request.url) == (&sent.method, &sent.url) && request.fields() == sent.fields()
}

/// Whether a page sends it as it loads, or over a socket or to another site without any value of the task.
fn is_pages_own(step: &Step, request: &Request, is_prompted: bool) -> bool {
    if request.navigates || request.declares_a_change() {
        return false;
    }
    let is_outside = !step.page.is_empty() && site(&request.url) != site(&step.page);
    let (fields, segments) = (request.fields(), request.segments());
    let is_carried = |value: &String| {
        let mut sent = fields.pairs().map(|(_, own)| own).chain(segments.iter().map(String::as_str));
        sent.any(|own| {
            crate::text::whole_at(&own.to_lowercase(), &value.to_lowercase()).is_some()
                || value.contains(' ') && letters(own).contains(&letters(value))
        })
    };
    !is_prompted || (request.method == SOCKET || is_outside) && !step.values.iter().any(is_carried)
}

fn trace(asked: &Asked, request: &Request, has_sent: bool, earlier: &[&Exchange]) -> Vec<Mismatch> {
    let replies = earlier.iter().rev().filter(|own| (200..400).contains(&own.status()) && !own.body().is_empty());
    let documents: Vec<Document> = replies.take(MAX_DOCUMENTS).map(|own| Document::of(own)).collect();
    let mut mismatches = Vec::from_iter(Keys::of(&asked.records, &documents).stray(request, &asked.records));
    let served = documents.iter().find_map(|own| Served::in_document(own, request, &asked.records));
    if let Some(served) = &served {
        mismatches.extend(lost(asked, served));
        mismatches.extend(unasked(asked, served));
    }
    if !has_sent {
        let missing = asked.unshown.iter().filter(|name| !is_about(request, name, &documents));
        mismatches.extend(missing.map(|name| Mismatch {
            field: "the record".to_owned(),
            expected: quote(name),
            sent: "shown by neither the page nor the request".to_owned(),
        }));
    }
    if mismatches.is_empty() && !has_sent {
        mismatches.extend(uncarried(asked, request, &documents));
    }
    mismatches
}

/// The fields that were typed into, and that are sent empty or as they were served.
fn lost(asked: &Asked, served: &Served) -> Vec<Mismatch> {
    let is_lost = |entry: &&Entry| {
        let (sent, old) = (served.sent.get(&entry.control), served.item.fields.get(&entry.control));
        let is_unchanged = same_values(sent, &[]) || same_values(sent, old);
        served.sent.has(&entry.control) && is_unchanged && !served.sent.pairs().any(|(_, value)| entry.is_in(value))
    };
    let typed = asked.entries.iter().filter(|entry| entry.is_in_field && !letters(&entry.text).is_empty());
    let mismatch = |entry: &Entry| Mismatch {
        field: entry.control.clone(),
        expected: quote(&entry.text),
        sent: quote_all(served.sent.get(&entry.control)),
    };
    typed.filter(is_lost).map(mismatch).collect()
}

/// The fields that differ from what was served, though no step set them. A step that can be tied to no field, as a pick
/// in a list that the page draws, accounts for one. So does a button that is all there is to the task.
fn unasked(asked: &Asked, served: &Served) -> Vec<Mismatch> {
    let mut changed = served.changed();
    let explains = |entry: &Entry, field: &str| entry.explains(&served.item, field, served.sent.get(field));
    let untied = asked.entries.iter().filter(|entry| !changed.iter().any(|field| explains(entry, field)));
    let allowed =
        untied.filter(|entry| !served.item.fields.has(&entry.control)).count() + usize::from(asked.entries.is_empty());
    changed.retain(|field| !asked.entries.iter().any(|entry| explains(entry, field)));
    // A script sets the time of the change, and fills in a form that is no named record's.
    changed.retain(|field| !served.sent.get(field).iter().any(|value| value.parse::<jiff::Timestamp>().is_ok()));
    changed.retain(|field| !asked.records.is_empty() || same_values(served.sent.get(field), &[]) && !served.is_object);
    if changed.len() <= allowed {
        return Vec::new();
    }
    let mismatch = |field: &str| Mismatch {
        field: field.to_owned(),
        expected: format!("the app's own {}", quote_all(served.item.fields.get(field))),
        sent: quote_all(served.sent.get(field)),
    };
    changed.into_iter().map(mismatch).collect()
}

/// A form or a change that holds none of the typed words, nor a key that one of them stands for. Dates and amounts are
/// sent in too many spellings to be missed.
fn uncarried(asked: &Asked, request: &Request, documents: &[Document]) -> Option<Mismatch> {
    let fields = request.fields();
    let typed: Vec<&Entry> =
        asked.entries.iter().filter(|entry| entry.is_in_field && entry.text.contains(char::is_alphabetic)).collect();
    if typed.is_empty() || fields.has(WHOLE_BODY) || !(request.navigates || request.declares_a_change()) {
        return None;
    }
    let texts: Vec<String> = typed.iter().map(|entry| entry.text.clone()).collect();
    let (keys, segments) = (Keys::of(&texts, documents), request.segments());
    let is_carried = |entry: &&Entry| {
        let mut sent =
            fields.pairs().flat_map(|(name, value)| [name, value]).chain(segments.iter().map(String::as_str));
        fields.has(&entry.control) || sent.any(|value| entry.is_in(value) || keys.has(value))
    };
    if typed.iter().any(is_carried) {
        return None;
    }
    Some(Mismatch { field: "what was typed".to_owned(), expected: quote_all(&texts), sent: "missing".to_owned() })
}
