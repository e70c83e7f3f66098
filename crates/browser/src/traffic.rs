//! The page's requests: which may leave, which an action caused, and which are worth waiting for.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;
use trodden_core::page::address::{self, Address};

/// How long to wait for a script, or for a fetch that neither writes nor carries a typed value. It may be a poll.
const SIDE_LIMIT: Duration = Duration::from_secs(5);
/// How long to wait for the rest of such a fetch once its answer has begun. It may be a stream.
const BODY_LIMIT: Duration = Duration::from_millis(400);

/// What happens to a request that writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Writes {
    #[default]
    Allow,
    /// It waits until the policy changes, so that it can be journalled first.
    Hold,
    /// The same for whichever site it goes to, where a write is expected.
    HoldAny,
    Block,
}

/// A request that an action caused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    pub method: String,
    /// Without the query, which may hold a secret.
    pub path: String,
    pub writes: bool,
    pub state: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Held,
    Blocked,
    Pending,
    /// The status of the first answer, which for a form is often a redirect.
    Answered(u16),
    Failed,
}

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
    /// An index into the exchanges, if the action caused it.
    exchange: Option<usize>,
    wait: Wait,
}

#[derive(Default)]
pub struct Traffic {
    pub origins: Vec<String>,
    pub policy: Writes,
    pub exchanges: Vec<Exchange>,
    /// The origin that a tab was kept from going to.
    pub refused_origin: Option<String>,
    /// The session and the id of each request that waits.
    pub held: Vec<(String, String)>,
    /// What the current action typed, or the ones before it on this page.
    pub typed: Vec<String>,
    /// Whether an action has just been taken, and its document is still there.
    pub is_acting: bool,
    flights: HashMap<String, Flight>,
    /// The requests that the page makes by itself, such as polls, which may be held open for minutes.
    background: HashSet<String>,
}

pub enum Verdict {
    Send,
    Hold,
    Refuse,
}

fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

/// By its method, but for a GraphQL query, which reads although it is posted.
pub fn writes(request: &Value) -> bool {
    let is_query = |body: &Value| {
        text(body, "query").trim_start().starts_with(['q', '{'])
            && text(body, "query").contains('{')
            && !text(body, "query").contains("mutation")
    };
    !matches!(text(request, "method"), "GET" | "HEAD" | "OPTIONS")
        && !serde_json::from_str(text(request, "postData")).is_ok_and(|body| is_query(&body))
}

/// The last two labels of a host, which an app shares with its API and not with an outside counter.
pub fn site(url: &str) -> String {
    address::site(url)
}

/// Equal for the rounds of one poll.
pub fn kind(request: &Value) -> String {
    let url = Address::parse(text(request, "url"));
    format!("{} {}{}", text(request, "method"), url.origin, url.path)
}

impl Traffic {
    pub fn begin_action(&mut self) {
        self.flights.values_mut().for_each(|flight| (flight.exchange, flight.wait) = (None, Wait::No));
        self.exchanges.clear();
        (self.is_acting, self.refused_origin) = (true, None);
    }

    pub fn allows(&self, url: &str) -> bool {
        address::origin(url).is_some_and(|origin| self.origins.contains(&origin))
    }

    /// Whether a request goes to the app or to its API, by its site or by being more than a counter's would be.
    fn is_for_app(&self, request: &Value) -> bool {
        let is_signed = request["headers"]
            .as_object()
            .is_some_and(|headers| headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")));
        is_signed
            || text(request, "method") != "POST"
            || self.origins.iter().any(|origin| site(origin) == site(text(request, "url")))
    }

    pub fn is_busy(&self) -> bool {
        self.flights.values().any(|flight| match flight.wait {
            Wait::No => false,
            Wait::Until(end) => Instant::now() < end,
            Wait::Always => true,
        })
    }

    /// Whether anything is on its way, polls included.
    pub fn is_idle(&self) -> bool {
        self.flights.is_empty()
    }

    pub fn has_held_write(&self) -> bool {
        !self.held.is_empty()
    }

    fn carries_value(&self, request: &Value) -> bool {
        let sent = address::decode(&[text(request, "url"), text(request, "postData")].concat()).to_lowercase();
        self.typed.iter().any(|typed| sent.contains(typed))
    }

    pub fn started(&mut self, session: &str, event: &Value) {
        let (id, request, resource) = (text(event, "requestId"), &event["request"], text(event, "type"));
        if let Some(status) = event["redirectResponse"]["status"].as_u64() {
            return self.answered(id, status);
        }
        if self.flights.contains_key(id) || !text(request, "url").starts_with("http") {
            return;
        }
        let is_fetch = matches!(resource, "XHR" | "Fetch");
        let is_vital =
            resource == "Document" || is_fetch && (self.is_acting && writes(request) || self.carries_value(request));
        let is_caused = is_vital || is_fetch && self.is_acting && !self.background.contains(&kind(request));
        let exchange = is_caused.then(|| {
            let (method, path) =
                (text(request, "method").to_owned(), Address::parse(text(request, "url")).path.to_owned());
            self.exchanges.push(Exchange { method, path, writes: writes(request), state: Delivery::Pending });
            self.exchanges.len() - 1
        });
        if is_fetch && !is_caused {
            self.background.insert(kind(request));
        }
        // A worker's script has no loader, and its end is reported to the worker.
        let is_asset = matches!(resource, "Script" | "Stylesheet") && !text(event, "loaderId").is_empty();
        let wait = match () {
            () if is_vital => Wait::Always,
            () if is_caused || is_asset => Wait::Until(Instant::now() + SIDE_LIMIT),
            () => Wait::No,
        };
        if is_caused || is_asset || is_fetch {
            let (frame, loader) = (text(event, "frameId").to_owned(), text(event, "loaderId").to_owned());
            self.flights.insert(id.to_owned(), Flight { session: session.to_owned(), frame, loader, exchange, wait });
        }
    }

    fn set_state(&mut self, id: &str, from: &[Delivery], state: Delivery) {
        let exchange = self.flights.get(id).and_then(|flight| self.exchanges.get_mut(flight.exchange?));
        if let Some(exchange) = exchange.filter(|exchange| from.contains(&exchange.state)) {
            exchange.state = state;
        }
    }

    pub fn answered(&mut self, id: &str, status: u64) {
        self.set_state(id, &[Delivery::Pending], Delivery::Answered(status as u16));
        if let Some(Flight { wait: Wait::Until(end), exchange: Some(_), .. }) = self.flights.get_mut(id) {
            *end = Instant::now() + BODY_LIMIT;
        }
    }

    pub fn ended(&mut self, id: &str) {
        self.set_state(id, &[Delivery::Pending], Delivery::Failed);
        self.flights.remove(id);
    }

    /// A frame has a new document, so its old one's requests will never be heard of again.
    pub fn navigated(&mut self, frame: &str, loader: &str, is_top: bool) {
        self.flights.retain(|_, flight| flight.loader == loader || !is_top && flight.frame != frame);
        if is_top {
            (self.is_acting, self.typed) = (false, Vec::new());
        }
    }

    pub fn detached(&mut self, session_or_frame: &str) {
        self.flights.retain(|_, flight| flight.session != session_or_frame && flight.frame != session_or_frame);
    }

    /// Decides about a request that the browser has paused. `is_top` is whether it is for a tab's own frame.
    pub fn judge(&mut self, session: &str, event: &Value, is_top: bool) -> Verdict {
        let (request, id, resource) = (&event["request"], text(event, "networkId"), text(event, "resourceType"));
        if is_top && resource == "Document" && !self.allows(text(request, "url")) {
            self.refused_origin = address::origin(text(request, "url"));
            return Verdict::Refuse;
        }
        if !writes(request) {
            return Verdict::Send;
        }
        // The pause may be reported before the request is.
        self.started(
            session,
            &serde_json::json!({"requestId": id, "request": request, "type": resource, "frameId": event["frameId"]}),
        );
        let is_caused = self.flights.get(id).is_some_and(|flight| flight.exchange.is_some());
        match self.policy {
            Writes::Block => {
                self.set_state(id, &[Delivery::Pending], Delivery::Blocked);
                Verdict::Refuse
            }
            // What goes to another site while a page is only read is a counter's business, not a record.
            Writes::Hold | Writes::HoldAny
                if is_caused
                    && (self.policy == Writes::HoldAny || resource == "Document" || self.is_for_app(request)) =>
            {
                self.set_state(id, &[Delivery::Pending], Delivery::Held);
                self.held.push((session.to_owned(), text(event, "requestId").to_owned()));
                Verdict::Hold
            }
            _ => Verdict::Send,
        }
    }
}
