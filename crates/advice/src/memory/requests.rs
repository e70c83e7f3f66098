//! What the requests of a run carried, and the kinds of those that only read.

use serde::{Deserialize, Serialize};
use trodden_page::address::{self, Address};
use trodden_page::run::{Code, Request, SOCKET};
use trodden_page::text::{same_text, shorten, words};

use super::sentence_shape;
use crate::lexicon::form::{find_value, is_same_figure};

/// A body of no more fields than this says only what is done. A longer one repeats a whole record.
pub const FEW_FIELDS: usize = 4;
/// How many words of a long value are looked for.
const COMPARED_WORDS: usize = 60;

/// What the requests for one purpose have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestKind {
    pub method: String,
    /// The path, with `*` for what varies.
    pub pattern: String,
    /// What is asked of an address that serves many purposes: a GraphQL operation or a JSON-RPC method.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub operation: String,
    /// The places that held a word of the app's own, each with that word.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub constants: Vec<(String, String)>,
}

/// How a place held a value, from the most exact way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Containment {
    Whole,
    /// Among other things: in markup, or beside other records.
    Among,
}

/// A name with `#` for each number, since forms number their rows and JSON its lists.
fn general(name: &str) -> String {
    let mut marks: Vec<char> = name.chars().map(|c| if c.is_ascii_digit() { '#' } else { c }).collect();
    marks.dedup_by(|next, last| *next == '#' && *last == '#');
    marks.into_iter().collect()
}

/// Everything that a request says, each at its place: `/2` for a segment of the path, `?name` in the query, `=name` in
/// the body, and `+` for the name of a ticked box.
pub fn places(request: &Request) -> Vec<(String, String)> {
    let address = Address::parse(&request.url);
    let segments = address.path.split('/').filter(|segment| !segment.is_empty()).enumerate();
    let segments = segments.map(|(at, segment)| (format!("/{at}"), address::decode(segment)));
    let query = address.pairs().map(|(name, value)| (format!("?{}", general(&name)), value));
    let body = request.fields.iter().map(|(name, value)| (format!("={}", general(name)), value.clone()));
    let boxes =
        request.fields.iter().filter(|(_, value)| value == "on").map(|(name, _)| ("+".to_owned(), name.clone()));
    segments.chain(query).chain(body).chain(boxes).filter(|(_, value)| !value.is_empty()).collect()
}

/// Whether a value may be one of the app's own words, as against a number, a token or a text.
pub fn is_word(value: &str) -> bool {
    value.len() <= 40 && value.chars().all(|c| c.is_alphabetic() || " ._-/:".contains(c))
}

/// How a text that was sent holds a value, if it does.
pub fn carriage(sent: &str, value: &str) -> Option<Containment> {
    static MARKUP: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"</?[a-zA-Z][^<>]*>|&#?\w+;").expect("a fixed pattern"));
    let is_figure = !value.contains(char::is_alphabetic);
    let is_date = || {
        find_value(sent, value).first().is_some_and(|found| found.len() * 2 >= sent.len())
            && crate::lexicon::form::read_date(value, None).is_some()
    };
    if same_text(sent, value) || is_same_figure(sent, value) || is_date() {
        return Some(Containment::Whole);
    }
    // Editors write accents and signs as entities, so only plain letters and digits are compared.
    let letters = |text: &str, limit: usize| words(text).into_iter().take(limit).collect::<String>();
    let plain = |text: String| if sent.contains('&') { text.replace(|c: char| !c.is_ascii(), "") } else { text };
    let wanted = letters(value, COMPARED_WORDS);
    let is_in = |text: &str| wanted.len() > 2 && plain(letters(text, usize::MAX)).contains(&plain(wanted.clone()));
    let is_listed = !trodden_page::text::find_whole(sent, value).is_empty() && (!is_figure || value.len() > 3);
    (is_listed || !is_figure && words(value).len() > 1 && (is_in(sent) || is_in(&MARKUP.replace_all(sent, " "))))
        .then_some(Containment::Among)
}

/// The codes that stand for a text: what its form would send for it, and the ids beside it in earlier replies.
pub fn codes_for<'a>(text: &str, codes: &[Code], earlier: impl IntoIterator<Item = &'a Request>) -> Vec<String> {
    let of_form = codes.iter().filter(|own| same_text(&own.label, text)).map(|own| own.code.clone());
    let replies = earlier.into_iter().filter_map(|request| request.reply.as_ref());
    let is_id = |name: &str| {
        ["id", "_id", "uuid", "pk", "key", "value"]
            .contains(&name.rsplit('.').next().unwrap_or(name).to_lowercase().as_str())
    };
    let ids = replies.flat_map(|reply| reply.beside(|value| same_text(value, text))).filter(|(name, _)| is_id(name));
    of_form.chain(ids.map(|(_, id)| id.clone())).filter(|code| !code.is_empty()).collect()
}

/// Whether a place holds one of a record's keys: as it is, as a slug, at the end of a path, or after a word as in
/// `issue12`.
pub fn is_key(sent: &str, keys: &[String]) -> bool {
    let number = |text: &str| {
        Some(text.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '#').to_owned())
            .filter(|rest| rest.parse::<u64>().is_ok())
    };
    keys.iter().any(|key| {
        same_text(sent, key)
            || key.contains(char::is_alphabetic) && sent.rsplit_once('/').is_some_and(|(_, last)| same_text(last, key))
            || !words(key).is_empty() && words(sent) == words(key)
            || number(sent).is_some() && number(sent) == number(key)
    })
}

impl RequestKind {
    /// `values` are those of the task and its record, which are no part of a kind.
    pub fn of(request: &Request, values: &[&str]) -> Self {
        let operation = request.operation().map(|text| shorten(&sentence_shape(text, values), 80));
        let is_own = |value: &str| values.iter().any(|own| carriage(value, own).is_some());
        let is_constant =
            |(place, value): &(String, String)| place.starts_with(['=', '?']) && is_word(value) && !is_own(value);
        Self {
            method: request.method.clone(),
            pattern: if request.method == SOCKET {
                String::new()
            } else {
                address::pattern(&Address::parse(&request.url).path, values)
            },
            operation: operation.or_else(|| request.field("method").map(str::to_owned)).unwrap_or_default(),
            constants: places(request).into_iter().filter(is_constant).take(2 * FEW_FIELDS).collect(),
        }
    }

    pub fn is_at_address_of(&self, other: &Self) -> bool {
        self.method == other.method && self.pattern == other.pattern && self.operation == other.operation
    }

    /// Whether a request goes to this kind's address.
    pub fn has_address(&self, request: &Request) -> bool {
        let path = Address::parse(&request.url).path;
        let (ours, theirs) =
            (self.pattern.split('/').filter(|own| !own.is_empty()), path.split('/').filter(|own| !own.is_empty()));
        let fits = |(ours, theirs): (&str, &str)| {
            ours == theirs || ours.strip_suffix('*').is_some_and(|start| theirs.starts_with(start))
        };
        let is_same_path =
            || ours.clone().count() == theirs.clone().count() && ours.clone().zip(theirs.clone()).all(fits);
        let operation = || {
            let name = |text: &str| words(text).into_iter().take(2).collect::<Vec<_>>();
            let own = Self::of(request, &[]).operation;
            own == self.operation
                || request.operation().is_some()
                    && name(&own) == name(&self.operation)
                    && words(&self.operation).iter().all(|word| words(&own).contains(word) || own.ends_with('…'))
        };
        self.method == request.method && (self.method == SOCKET || is_same_path()) && operation()
    }

    /// One address may serve many purposes, which only its constants tell apart.
    pub fn has(&self, request: &Request) -> bool {
        let places = places(request);
        self.has_address(request) && self.constants.iter().all(|constant| places.contains(constant))
    }
}
