//! A recording, indexed: its gestures, and each exchange with its fields and its parsed reply.

use std::cell::OnceCell;
use std::collections::HashSet;

use url::Url;

use super::gestures;
use crate::fields::Fields;
use crate::read::Document;
use crate::recording::{Control, Event, Recording};
use crate::text::whole_at;
use crate::traffic::{Exchange, Request, decoded};

/// The headers that are stored as they are. Any other may be a credential, and is taken from the page at each call.
pub const PLAIN_HEADERS: [&str; 3] = ["accept", "content-type", "x-requested-with"];
const DAY_IN_MILLIS: i64 = 24 * 60 * 60 * 1000;

pub struct Example<'a> {
    pub recording: &'a Recording,
    pub origin: String,
    pub username: String,
    /// The task's, without those that sign in.
    pub gestures: Vec<Event>,
    /// The texts that were typed as the beginning of a value, each with that value.
    pub beginnings: Vec<(String, String)>,
    pub seen: Vec<Seen<'a>>,
    /// The first exchange after signing in.
    pub first: usize,
    pub afterwards: Vec<Seen<'a>>,
    pub screen: Document,
    tokens: HashSet<&'a str>,
}

pub struct Seen<'a> {
    pub exchange: &'a Exchange,
    pub fields: Fields,
    /// The last gesture before it.
    pub gesture: Option<usize>,
    /// Each value that it carries, under its field's name or the path that leads to it.
    pub carried: Vec<(String, String)>,
    document: OnceCell<Document>,
}

/// The part of a recording that is the task.
#[derive(Clone, Copy, Default)]
pub struct Task {
    pub first_event: usize,
    pub first_exchange: usize,
}

pub fn origin_of(address: &str) -> String {
    Url::parse(address).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

/// The parts of an address's path, each under the part before it.
pub fn segments_of(address: &str) -> Vec<(String, String)> {
    let segments = Request::get(address).segments();
    let before = [String::new()].into_iter().chain(segments.iter().cloned());
    before.map(|name| format!("{name}/")).zip(segments.iter().cloned()).collect()
}

/// A field's name may hold a value, as `delete[ada]` does.
pub fn in_brackets(name: &str) -> impl Iterator<Item = &str> {
    name.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
}

impl<'a> Seen<'a> {
    fn new(exchange: &'a Exchange, gesture: Option<usize>) -> Self {
        let fields = exchange.request.fields();
        let mut carried = segments_of(&exchange.request.url);
        carried.extend(fields.pairs().map(|(name, value)| (name.trim_start_matches('?').to_owned(), value.to_owned())));
        for name in fields.names() {
            let parts = in_brackets(name).filter(|part| part.parse::<usize>().is_err());
            carried.extend(parts.map(|part| {
                (format!("{}[]", name.trim_start_matches('?').split('[').next().unwrap_or_default()), part.to_owned())
            }));
        }
        // A box that has no value of its own is sent as "on", so only its name can say whose it is.
        let boxes =
            fields.pairs().filter(|(_, value)| *value == "on").filter_map(|(name, _)| name.rsplit_once(['_', '-']));
        carried.extend(boxes.map(|(stem, key)| (format!("{stem}[]"), key.to_owned())));
        let is_call = exchange.request.procedure().is_some();
        carried.retain(|(name, value)| !(value.is_empty() || is_call && matches!(name.as_str(), "id" | "method")));
        Self { exchange, fields, gesture, carried, document: OnceCell::new() }
    }

    pub fn request(&self) -> &'a Request {
        &self.exchange.request
    }

    pub fn document(&self) -> &Document {
        self.document.get_or_init(|| Document::of(self.exchange))
    }

    pub fn is_redirected(&self) -> bool {
        (300..400).contains(&self.exchange.status()) && self.exchange.address() != self.request().url
    }

    pub fn has_reply(&self) -> bool {
        (200..400).contains(&self.exchange.status()) && !self.exchange.body().is_empty()
    }

    /// Where one address takes every query, the body says what is asked.
    pub fn asks_the_same_as(&self, other: &Self) -> bool {
        let (own, theirs) = (self.request(), other.request());
        own.url == theirs.url && (own.navigates || own.body == theirs.body)
    }

    /// The request that gave its reply. After a redirect, that is a GET.
    pub fn last_request(&self) -> Request {
        if self.is_redirected() {
            let mut request = Request { navigates: self.request().navigates, ..Request::get(self.exchange.address()) };
            request.headers =
                self.request().headers.iter().filter(|(name, _)| name != "content-type").cloned().collect();
            request
        } else {
            self.request().clone()
        }
    }
}

impl<'a> Example<'a> {
    pub fn new(recording: &'a Recording, task: Task, username: &str) -> Self {
        let (gestures, beginnings) = gestures::of(&recording.events[task.first_event..], &recording.arguments);
        let gesture_before = |at: usize| gestures.iter().rposition(|gesture| gesture.first_exchange <= at);
        let seen = recording.exchanges.iter().enumerate().map(|(at, own)| Seen::new(own, gesture_before(at))).collect();
        let headers = recording.exchanges.iter().flat_map(|own| &own.request.headers);
        let headers = headers.filter(|(name, _)| !PLAIN_HEADERS.contains(&name.as_str()));
        let tokens = recording.tokens.iter().chain(headers.map(|(_, value)| value)).map(String::as_str).collect();
        Self {
            recording,
            origin: origin_of(gestures.first().map_or(&recording.address, |first| &first.address)),
            username: username.to_owned(),
            seen,
            first: task.first_exchange,
            afterwards: recording.afterwards.iter().map(|own| Seen::new(own, None)).collect(),
            screen: Document::new(&recording.address, &recording.screen),
            tokens,
            gestures,
            beginnings,
        }
    }

    /// The exchanges after signing in, with their numbers.
    pub fn task(&self) -> impl DoubleEndedIterator<Item = (usize, &Seen<'a>)> {
        self.seen.iter().enumerate().skip(self.first)
    }

    /// The replies to a request that was made again after the example.
    pub fn repeats(&self, at: usize) -> Vec<&Seen<'a>> {
        let asked = [self.seen[at].request().clone(), self.seen[at].last_request()];
        let is_same = |own: &Request| {
            asked.iter().any(|asked| (&own.method, &own.url, &own.body) == (&asked.method, &asked.url, &asked.body))
        };
        self.afterwards.iter().filter(|own| is_same(own.request())).collect()
    }

    /// Whether a request before this one has carried the same under the same name.
    pub fn was_sent_before(&self, at: usize, name: &str, value: &str) -> bool {
        let name = name.trim_start_matches('?');
        self.seen[..at].iter().flat_map(|own| &own.carried).any(|(own, sent)| own == name && sent == value)
    }

    /// A value of a cookie, the storage or a header. One that JSON has a word for, or that a page shows, is a setting.
    pub fn is_token(&self, value: &str) -> bool {
        let is_known = self.tokens.contains(value) || self.tokens.iter().any(|own| decoded(own) == value);
        is_known
            && !value.is_empty()
            && serde_json::from_str::<serde_json::Value>(value).is_err()
            && whole_at(&self.recording.screen.replace(&format!("={value}"), ""), value).is_none()
    }

    pub fn is_credential(&self, value: &str) -> bool {
        let is_password =
            |event: &Event| event.element.control == Control::Password && !value.is_empty() && event.value == value;
        let is_offered = || {
            let mut options = self
                .seen
                .iter()
                .flat_map(|seen| seen.document().forms())
                .flat_map(|form| form.options.values().flatten());
            // A list may offer keys to choose from.
            !crate::mend::has_random_word(value) && options.any(|(_, code)| code == value)
        };
        self.is_token(value)
            || self.recording.credentials.iter().any(|own| own == value) && !is_offered()
            || self.recording.events.iter().any(is_password)
    }

    /// Whether a value is the time of the example, as a number or as a date with a time.
    pub fn is_clock(&self, value: &str) -> bool {
        let is_now = |millis: i64| (millis - self.recording.ended).abs() < DAY_IN_MILLIS;
        if let Ok(number) = value.parse::<f64>() {
            // In seconds or milliseconds, or with further digits: a finer unit, or a random ending.
            let millis = value.get(..self.recording.ended.to_string().len()).and_then(|start| start.parse().ok());
            return millis.is_some_and(is_now) || is_now((number * 1000.0) as i64);
        }
        let mut numbers = value.split(|c: char| !c.is_ascii_digit()).filter_map(|own| own.parse().ok());
        if !value.contains(' ') && numbers.any(is_now) {
            return true;
        }
        let day = value.split(['T', ' ']).next().filter(|_| value.contains(':')).and_then(|day| day.parse().ok());
        let noon =
            day.and_then(|day: jiff::civil::Date| day.at(12, 0, 0, 0).to_zoned_datetime(jiff::tz::TimeZone::UTC).ok());
        noon.is_some_and(|noon| is_now(noon.timestamp().as_millisecond()))
    }
}
