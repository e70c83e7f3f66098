//! The page's requests on their way: which may leave, and which are worth waiting for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;
use trodden_page::address::{self, Address};
use trodden_page::run::Request;

use crate::connection::text;
use crate::log::{Exchange, Log, Verdict, header};

/// How long to wait for a script, or for a fetch that neither writes nor carries a typed value. It may be a poll.
const SIDE_LIMIT: Duration = Duration::from_secs(5);
/// The same for a fetch that a page makes by itself while it loads.
const LOAD_LIMIT: Duration = Duration::from_secs(1);
/// How long to wait for the rest of a fetch once its answer has begun. It may be a stream, or never be read.
const BODY_LIMIT: Duration = Duration::from_millis(400);

/// Decides about a request, given the exchanges before it. The request waits only while this runs, so none is left
/// waiting for a disconnect to let it go.
pub type Gate = Box<dyn FnMut(&Exchange, &[Exchange]) -> Verdict + Send>;

#[derive(Clone, Copy)]
enum Wait {
    No,
    Until(Instant),
    Always,
}

struct Flight {
    session: String,
    frame: String,
    loader: String,
    /// For a fetch, what the rounds of one poll have in common.
    kind: Option<String>,
    began: Instant,
    is_prompted: bool,
    wait: Wait,
}

#[derive(Default)]
pub struct Traffic {
    pub origins: Vec<String>,
    pub gate: Option<Gate>,
    pub log: Log,
    /// The first exchange of the last action.
    pub action_start: usize,
    /// The origin that a tab was kept from going to.
    pub refused_origin: Option<String>,
    /// The status with which the current tab's document came.
    pub page_status: u16,
    pub retry_after: Option<String>,
    /// What the current action typed, or the ones before it on this page.
    pub typed: Vec<String>,
    /// The addresses of the scripts that have been loaded.
    pub scripts: BTreeSet<String>,
    /// The origins whose pages have been asked for, also on the way through redirects.
    pub visited: BTreeSet<String>,
    /// The address of a read that the caller is making itself, and the ids of all such. They are not the page's.
    pub own_read: Option<String>,
    own_reads: HashSet<String>,
    flights: HashMap<String, Flight>,
    /// The kinds of request that the page holds open by itself, perhaps for minutes.
    polls: HashSet<String>,
}

impl Traffic {
    /// Keeps only which requests are polls.
    pub fn forget(&mut self) {
        *self = Self { polls: std::mem::take(&mut self.polls), gate: self.gate.take(), ..Self::default() };
    }

    pub fn begin_action(&mut self) {
        self.note_polls();
        self.flights.values_mut().for_each(|flight| flight.wait = Wait::No);
        (self.action_start, self.refused_origin) = (self.log.exchanges.len(), None);
        (self.log.is_prompted, self.log.acted) = (true, Instant::now());
    }

    fn note_polls(&mut self) {
        let is_poll =
            |flight: &&Flight| flight.began.elapsed() >= if flight.is_prompted { SIDE_LIMIT } else { LOAD_LIMIT };
        self.polls.extend(self.flights.values().filter(is_poll).filter_map(|flight| flight.kind.clone()));
    }

    pub fn allows(&self, url: &str) -> bool {
        address::origin(url).is_some_and(|origin| self.origins.contains(&origin))
    }

    pub fn is_busy(&self) -> bool {
        self.flights.values().any(|flight| match flight.wait {
            Wait::No => false,
            Wait::Until(end) => Instant::now() < end,
            Wait::Always => true,
        })
    }

    /// Whether nothing is on its way, polls included.
    pub fn is_idle(&self) -> bool {
        self.flights.is_empty()
    }

    fn carries_value(&self, request: &Request) -> bool {
        let values = request.fields.iter().map(|(_, value)| value.clone()).chain([address::decode(&request.url)]);
        values.map(|value| value.to_lowercase()).any(|value| self.typed.iter().any(|typed| value.contains(typed)))
    }

    /// Whether an image, a script or the like may be a way to tell the app something, or is a link that is followed ahead.
    fn may_carry_data(&self, request: &Value) -> bool {
        let url = text(&request["url"]);
        let has_typed = || self.typed.iter().any(|typed| address::decode(url).to_lowercase().contains(typed));
        request["headers"].to_string().contains("prefetch")
            || self.log.is_prompted && (url.contains('?') || has_typed())
    }

    /// `resource` is the protocol's type of the request, and `event` says which frame it is of.
    pub fn started(&mut self, session: &str, id: &str, resource: &str, event: &Value) {
        let request = &event["request"];
        if resource == "Document" {
            self.visited.extend(address::origin(text(&request["url"])).filter(|own| own.starts_with("http")));
        }
        if event["redirectResponse"].is_object() {
            return self.log.answer(id, &event["redirectResponse"]["status"], request["url"].as_str());
        } else if !text(&request["url"]).starts_with("http") || self.own_reads.contains(id) {
            return;
        } else if self.log.index(id).is_none() && self.own_read.take_if(|url| request["url"] == **url).is_some() {
            self.own_reads.insert(id.to_owned());
            return;
        }
        if resource == "Script" {
            self.scripts.insert(text(&request["url"]).to_owned());
        }
        let (is_fetch, is_document) = (matches!(resource, "XHR" | "Fetch"), resource == "Document");
        let is_asset = !is_fetch && !is_document && request["method"] == "GET";
        let is_logged = !is_asset || self.may_carry_data(request);
        let exchange = is_logged.then(|| self.log.begin(id, request, is_document));
        if let Some(at) = exchange.filter(|_| is_asset) {
            // A form's redirect is reported under the form's id.
            let own = &mut self.log.exchanges[at].whole.request;
            own.is_asset = own.method == "GET" && !own.navigates;
        }
        let loader = text(&event["loaderId"]).to_owned();
        if let Some(known) = self.flights.get_mut(id) {
            known.loader.push_str(if known.loader.is_empty() { &loader } else { "" });
            return;
        }
        let url = Address::parse(text(&request["url"]));
        let kind = is_fetch.then(|| format!("{} {}{}", text(&request["method"]), url.origin, url.path));
        // A worker's script has no loader, and its end is reported to the worker.
        let is_code = matches!(resource, "Script" | "Stylesheet") && !loader.is_empty();
        let (began, is_prompted) = (Instant::now(), self.log.is_prompted);
        let wait = match exchange.map(|at| &self.log.exchanges[at].request) {
            Some(request) if is_document || is_fetch && self.carries_value(request) => Wait::Always,
            _ if kind.as_ref().is_some_and(|kind| self.polls.contains(kind)) => Wait::No,
            _ if is_fetch && !is_prompted => Wait::Until(began + LOAD_LIMIT),
            _ if is_fetch || is_code => Wait::Until(began + SIDE_LIMIT),
            _ => return,
        };
        let (session, frame) = (session.to_owned(), text(&event["frameId"]).to_owned());
        self.flights.insert(id.to_owned(), Flight { session, frame, loader, kind, began, is_prompted, wait });
    }

    pub fn answered(&mut self, id: &str, response: &Value) {
        let pause = header(&response["headers"], "retry-after");
        if (response["status"] == 429 || response["status"] == 503 && !pause.is_empty())
            && self.allows(text(&response["url"]))
        {
            self.retry_after = Some(pause.to_owned());
        }
        self.log.answer(id, &response["status"], None);
        self.log.expect_body(id, &response["headers"]);
        if let Some(flight) =
            self.flights.get_mut(id).filter(|flight| flight.kind.is_some() && !matches!(flight.wait, Wait::No))
        {
            flight.wait = Wait::Until(Instant::now() + BODY_LIMIT);
        }
    }

    pub fn ended(&mut self, id: &str) {
        self.log.end(id);
        self.flights.remove(id);
    }

    /// A frame has a new document, so its old one's requests will never be heard of again.
    pub fn navigated(&mut self, frame: &str, loader: &str, is_top: bool) {
        self.flights.retain(|_, flight| flight.loader == loader || !is_top && flight.frame != frame);
        if is_top {
            (self.log.is_prompted, self.typed) = (false, Vec::new());
        }
    }

    pub fn detached(&mut self, session_or_frame: &str) {
        self.flights.retain(|_, flight| flight.session != session_or_frame && flight.frame != session_or_frame);
    }

    /// Whether a request that the browser has paused may leave. `is_top` is whether it is for a tab's own frame.
    pub fn admits(&mut self, session: &str, event: &Value, is_top: bool) -> bool {
        let (url, resource) = (text(&event["request"]["url"]), text(&event["resourceType"]));
        if is_top && resource == "Document" && !self.allows(url) {
            self.refused_origin = address::origin(url);
            return false;
        }
        // The pause may be reported before the request is.
        let id = event["networkId"].as_str().unwrap_or(text(&event["requestId"]));
        self.started(session, id, resource, event);
        let verdict = self.log.index(id).map_or(Verdict::Read, |exchange| self.judge(exchange));
        match self.flights.get_mut(id) {
            _ if event["networkId"].is_null() => drop(self.flights.remove(id)),
            Some(flight) if verdict == Verdict::Write => flight.wait = Wait::Always,
            _ => {}
        }
        verdict != Verdict::Refuse
    }

    /// Asks the gate once, so a redirect goes as its request did.
    pub fn judge(&mut self, exchange: usize) -> Verdict {
        let (earlier, [own, ..]) = self.log.exchanges.split_at_mut(exchange) else { return Verdict::Refuse };
        let verdict =
            own.verdict.unwrap_or_else(|| self.gate.as_mut().map_or(Verdict::Read, |gate| gate(own, earlier)));
        *own.verdict.insert(verdict)
    }
}
