//! What a write's request looked like, and what its reply did.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trodden_page::Snapshot;
use trodden_page::address::{self, Address};
use trodden_page::run::{Code, FEW_REPLY_FIELDS, Reply, Request, SOCKET, is_error};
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signature {
    pub kind: RequestKind,
    /// How many segments its path began with that the page's did too. They follow the page, as a project's name does.
    pub shared_segments: usize,
    pub parts: Vec<Part>,
    pub reply: Option<ReplyKind>,
    /// How long after its step it was sent.
    pub delay_ms: u32,
    /// Every place that its examples filled, with the word or digit that all of them had there, if any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub usual: BTreeMap<String, String>,
}

/// The places of a request that carried one thing. Where the example's values were equal, one of them will do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub subject: Subject,
    pub places: Vec<String>,
    pub carriage: Carriage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The record that is changed, by its name or one of its keys.
    Record,
    /// What a step entered, by the step's workflow and its place there.
    Step(String, usize),
}

/// How a place held its subject, from the most exact way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Carriage {
    Whole,
    /// Among other things: in markup, or beside other records.
    Among,
    /// By a code that stands for it, such as an option's value or a record's id.
    Coded,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReplyKind {
    pub status: u16,
    /// The pattern of the address where its redirects ended.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub location: String,
    /// The body's outermost names, or all of a short one's, each with the shape of its value; `*` stands for any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<Vec<(String, String)>>,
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

/// The place at which a form sends the field with this name.
pub fn place_of(field: &str) -> String {
    format!("={}", general(field))
}

/// How a text that was sent holds a value, if it does.
pub fn carriage(sent: &str, value: &str) -> Option<Carriage> {
    static MARKUP: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"</?[a-zA-Z][^<>]*>|&#?\w+;").expect("a fixed pattern"));
    let is_figure = !value.contains(char::is_alphabetic);
    let is_date = || {
        find_value(sent, value).first().is_some_and(|found| found.len() * 2 >= sent.len())
            && crate::lexicon::form::read_date(value, None).is_some()
    };
    if same_text(sent, value) || is_same_figure(sent, value) || is_date() {
        return Some(Carriage::Whole);
    }
    // Editors write accents and signs as entities, so only plain letters and digits are compared.
    let letters = |text: &str, limit: usize| words(text).into_iter().take(limit).collect::<String>();
    let plain = |text: String| if sent.contains('&') { text.replace(|c: char| !c.is_ascii(), "") } else { text };
    let wanted = letters(value, COMPARED_WORDS);
    let is_in = |text: &str| wanted.len() > 2 && plain(letters(text, usize::MAX)).contains(&plain(wanted.clone()));
    let is_listed = !trodden_page::text::find_whole(sent, value).is_empty() && (!is_figure || value.len() > 3);
    (is_listed || !is_figure && words(value).len() > 1 && (is_in(sent) || is_in(&MARKUP.replace_all(sent, " "))))
        .then_some(Carriage::Among)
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

/// What may stand for the record that a write is about: its names, the keys in the page's address, and those in the
/// links of the rows that hold a name.
pub fn record_keys(page: &Snapshot, names: &[String], codes: &[Code]) -> Vec<String> {
    let named = page.texts(0..page.nodes.len()).filter(|(_, text)| names.iter().any(|name| same_text(name, text)));
    let rows: Vec<_> = named.filter_map(|(node, _)| page.card(node)).collect();
    let links =
        rows.iter().cloned().flatten().filter_map(|node| page.link(node)).flat_map(|link| Address::parse(&link).keys());
    // A box that is ticked in such a row sends the record's id.
    let is_ticked = rows.iter().cloned().flatten().any(|node| page.nodes[node].state.checked);
    let boxes = codes.iter().filter(|own| is_ticked && own.is_ticked && own.code != "on").map(|own| own.code.clone());
    names.iter().cloned().chain(page.address().keys()).chain(links).chain(boxes).collect()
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

    /// Whether a request goes to this kind's address. A segment may also be the one that `free` gives for its place.
    pub fn has_address(&self, request: &Request, free: &[&str]) -> bool {
        let path = Address::parse(&request.url).path;
        let (ours, theirs) =
            (self.pattern.split('/').filter(|own| !own.is_empty()), path.split('/').filter(|own| !own.is_empty()));
        let fits = |(at, (ours, theirs)): (usize, (&str, &str))| {
            ours == theirs
                || ours.strip_suffix('*').is_some_and(|start| theirs.starts_with(start))
                || free.get(at) == Some(&theirs)
        };
        let is_same_path =
            || ours.clone().count() == theirs.clone().count() && ours.clone().zip(theirs.clone()).enumerate().all(fits);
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

    /// The first constant that a request lacks.
    pub fn lacked_by(&self, request: &Request) -> Option<&(String, String)> {
        let places = places(request);
        self.constants.iter().find(|constant| !places.contains(constant))
    }
}

impl Signature {
    /// Keeps what this and another sighting of the write have in common.
    pub fn absorb(&mut self, other: &Self) {
        self.kind.pattern = address::common_pattern(&self.kind.pattern, &other.kind.pattern);
        self.kind.constants.retain(|constant| other.kind.constants.contains(constant));
        self.delay_ms = self.delay_ms.max(other.delay_ms);
        let differs = |place: &&String| self.usual.get(*place) != other.usual.get(*place);
        let varying: Vec<String> = self.usual.keys().chain(other.usual.keys()).filter(differs).cloned().collect();
        self.usual.extend(varying.into_iter().map(|place| (place, String::new())));
        // Routes that share a workflow may have entered different things before it.
        self.parts.retain(|part| {
            part.subject != Subject::Record || other.parts.iter().any(|theirs| theirs.subject == Subject::Record)
        });
        for theirs in &other.parts {
            match self.parts.iter_mut().find(|ours| ours.subject == theirs.subject) {
                Some(ours) => {
                    ours.places.retain(|place| theirs.places.contains(place));
                    ours.carriage = ours.carriage.max(theirs.carriage);
                }
                None => self.parts.extend((theirs.subject != Subject::Record).then(|| theirs.clone())),
            }
        }
        self.parts.retain(|part| !part.places.is_empty());
        match (&mut self.reply, &other.reply) {
            (Some(ours), Some(theirs)) => ours.absorb(theirs),
            (ours, theirs) => *ours = ours.take().or_else(|| theirs.clone()),
        }
    }

    /// Whether both are sightings of one write. Their paths may differ where they follow the page's.
    pub fn is_like(&self, other: &Self) -> bool {
        let own = |signature: &Self| signature.kind.pattern.split('/').map(str::to_owned).collect::<Vec<_>>();
        let (ours, theirs, shared) = (own(self), own(other), self.shared_segments.min(other.shared_segments));
        let agree = |(at, (ours, theirs)): (usize, (&String, &String))| {
            ours == theirs || at <= shared || ours == "*" || theirs == "*"
        };
        (&self.kind.method, &self.kind.operation, ours.len())
            == (&other.kind.method, &other.kind.operation, theirs.len())
            && ours.iter().zip(&theirs).enumerate().all(agree)
    }
}

impl ReplyKind {
    pub fn of(reply: &Reply, values: &[&str]) -> Self {
        let outline = |fields: &Vec<(String, String)>| {
            // A reply that holds a record's name is that record, whose other values vary.
            let is_short = fields.len() <= FEW_REPLY_FIELDS
                && fields.iter().all(|(_, value)| values.iter().all(|own| !same_text(own, value)));
            let is_verdict = |name: &str, value: &str| {
                ["true", "false"].contains(&value)
                    && !name.contains('.')
                    && (fields.len() <= FEW_REPLY_FIELDS || ["ok", "success"].contains(&name))
            };
            let entry = |(name, value): &(String, String)| match is_short || is_error(name) || is_verdict(name, value) {
                true => (general(name), sentence_shape(value, values)),
                false => (general(name.split('.').next().unwrap_or(name)), "*".to_owned()),
            };
            let mut outline: Vec<(String, String)> = fields.iter().map(entry).collect();
            outline.dedup();
            outline
        };
        Self {
            status: reply.status,
            location: address::pattern(&reply.location, values),
            outline: reply.fields.as_ref().map(outline),
        }
    }

    /// Whether its status says that a record was made or removed.
    pub fn tells_success(&self) -> bool {
        matches!(self.status, 201 | 204)
    }

    fn absorb(&mut self, other: &Self) {
        self.location = address::common_pattern(&self.location, &other.location);
        let (Some(ours), Some(theirs)) = (&mut self.outline, &other.outline) else { return };
        for (name, shape) in theirs {
            match ours.iter_mut().find(|(own, _)| own == name) {
                Some((_, own)) if own != shape => "*".clone_into(own),
                Some(_) => {}
                None => ours.push((name.clone(), "*".to_owned())),
            }
        }
    }
}
