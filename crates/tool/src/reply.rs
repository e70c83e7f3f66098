//! Whether the app answered a write as it did in the example.

use indexmap::IndexMap;
use serde_json::Value;

use crate::fields::Fields;
use crate::program::{Expected, Template};
use crate::read::Document;
use crate::scope::{Likeness, Scope};
use crate::text::fold;
use crate::traffic::Exchange;

/// The status that promises to do it later.
const ACCEPTED: u16 = 202;
/// A proxy may say this of a request that the app has got.
const TIMED_OUT: u16 = 408;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reception {
    AsInExample,
    /// An error of the sender's, or a page where the example got a redirect.
    Refused,
    /// It answered in another way, which may or may not be a refusal.
    Otherwise,
    /// It gave no answer of its own, or has put the work off.
    Open,
}

/// What a page has shown since a write.
#[derive(Clone, Debug, Default)]
pub struct Reaction {
    /// The new texts of its live regions and its dialogs.
    pub notices: Vec<String>,
    pub has_new_lines: bool,
    /// Whether it still shows the form.
    pub stays: bool,
}

impl Reaction {
    /// What a write's reply would show if it were drawn, with the lines that the form's own page lacked.
    pub fn of_reply(scope: &Scope, form: Option<&Exchange>, reply: &Exchange) -> (Self, Vec<String>) {
        let (before, after) = (form.map(Document::of), Document::of(reply));
        let new = |selector: &str| {
            let (old, mut texts) =
                (before.as_ref().map(|own| own.texts(selector)).unwrap_or_default(), after.texts(selector));
            texts.retain(|text| !old.contains(text));
            texts
        };
        let kept = scope.program.writes.values().flat_map(|write| &write.kept);
        let stays =
            after.html.is_some() && kept.into_iter().any(|read| !scope.program.reads[read].items(&after).is_empty());
        let lines = new("body :not(script, style, option, textarea):not(:has(*))");
        let notices = new("[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], output");
        (Self { notices, has_new_lines: !lines.is_empty(), stays }, lines)
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
    }
}

/// The members of a reply by their paths, but for those of the objects that are records.
pub(crate) fn envelope<'a>(json: &'a Value, is_record: &dyn Fn(&Value) -> bool) -> IndexMap<String, &'a Value> {
    let mut found = IndexMap::new();
    for (name, member) in json.as_object().filter(|_| !is_record(json)).into_iter().flatten() {
        found.insert(name.clone(), member);
        found.extend(envelope(member, is_record).into_iter().map(|(inner, own)| (format!("{name}.{inner}"), own)));
    }
    found
}

pub(crate) fn flags_of(envelope: &IndexMap<String, &Value>) -> IndexMap<String, bool> {
    envelope.iter().map(|(name, value)| (name.clone(), is_set(value))).collect()
}

/// Whether a text is words for a person, and neither a code, markup nor a script.
pub(crate) fn is_sentence(text: &str) -> bool {
    text.trim().contains(' ') && !text.contains(['<', '{', ';', '='])
}

/// The sentences of a reply that is data, which is where an app says why it refused.
pub fn words_of(exchange: &Exchange) -> Vec<String> {
    let document = Document::of(exchange);
    let fields = Fields::of_json(document.json());
    let said = fields.pairs().filter(|(_, text)| document.html.is_none() && is_sentence(text));
    said.map(|(_, text)| fold(text)).collect()
}

impl Expected {
    pub fn reception(&self, scope: &Scope, exchange: &Exchange) -> Reception {
        let Some(example) = self.status else {
            return match exchange.status() {
                TIMED_OUT | 500.. => Reception::Open,
                400.. => Reception::Refused,
                _ => Reception::AsInExample,
            };
        };
        match exchange.status() {
            status if status == example && (self.flags.is_empty() || self.has_flags_of(scope, exchange)) => {
                Reception::AsInExample
            }
            status if status == example => Reception::Otherwise,
            0 | ACCEPTED | TIMED_OUT | 502..=504 => Reception::Open,
            400..500 => Reception::Refused,
            200 if (300..400).contains(&example) => Reception::Refused,
            _ => Reception::Otherwise,
        }
    }

    fn has_flags_of(&self, scope: &Scope, exchange: &Exchange) -> bool {
        let document = Document::of(exchange);
        let members = envelope(document.json(), &|_| false);
        let is_alike = |(name, flag): (&String, &bool)| {
            let member = members.get(name);
            let words = member.and_then(|own| own.as_str()).filter(|text| is_sentence(text));
            member.is_some_and(|own| is_set(own)) == *flag && words.is_none_or(|words| self.has_said(scope, words))
        };
        let is_new =
            |(name, value): (&String, &&Value)| !name.contains('.') && is_set(value) && !self.flags.contains_key(name);
        self.flags.iter().all(is_alike) && !members.iter().any(is_new)
    }

    fn has_said(&self, scope: &Scope, words: &str) -> bool {
        let is_it = |own: &Template| scope.is_among(own, &[words.to_owned()], Likeness::Loose).unwrap_or(false);
        self.says.iter().any(is_it)
    }

    /// Whether the page has announced something that it didn't in the example.
    pub fn has_other_notice(&self, scope: &Scope, reaction: &Reaction) -> bool {
        reaction.notices.iter().any(|notice| !self.has_said(scope, notice))
    }

    /// Whether the app has said why it didn't take a write, given that the record is as it was.
    pub fn is_turned_down(&self, scope: &Scope, exchange: &Exchange, reaction: &Reaction) -> bool {
        match self.reception(scope, exchange) {
            Reception::Refused => true,
            _ if exchange.status() == ACCEPTED => false,
            Reception::Open => false,
            Reception::Otherwise => true,
            Reception::AsInExample => {
                self.has_other_notice(scope, reaction) || self.moves_on && reaction.stays && reaction.has_new_lines
            }
        }
    }
}
