//! What a program reads through the current tab.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_tool::traffic::{Exchange, Reply, Request};

use crate::{Browser, BrowserError, Result, Verdict};

/// How often a tab is asked whose document is replaced meanwhile, and how long the next one may take to load.
const ATTEMPTS: usize = 5;
const LOADING: Duration = Duration::from_secs(5);

/// A page as it is drawn.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Screen {
    pub address: String,
    pub markup: String,
    pub language: String,
    pub time_zone: String,
}

pub(crate) fn exchange(request: &Request, reply: Reply) -> Exchange {
    Exchange { request: request.clone(), reply: Some(reply).filter(|reply| reply.status != 0) }
}

impl Browser {
    /// Sends a request with the tab's cookies. It passes no gate, so it must only read. Redirects are followed, and the
    /// status is the last one's.
    pub fn fetch(&mut self, request: &Request, limit: Duration) -> Result<Exchange> {
        let address = url::Url::parse(&request.url).map_err(|error| BrowserError::Unreachable(error.to_string()))?;
        (self.connection.traffic.own_read, self.connection.grace) = (Some(address.into()), limit);
        let reply = self.ask_tab("send", &json!([request, limit.as_millis() as u64]));
        (self.connection.traffic.own_read, self.connection.grace) = (None, Duration::ZERO);
        Ok(exchange(request, reply?))
    }

    /// Sends a write as the page at an address would, through the gate. It and its redirects stay on the tab's origin.
    pub fn send(&mut self, request: &Request, from: &str, limit: Duration) -> Result<()> {
        self.connection.traffic.begin_action();
        self.connection.grace = limit;
        let replies = self.ask_frames::<Reply>(false, "send", &json!([request, limit.as_millis() as u64, from]));
        self.connection.grace = Duration::ZERO;
        let traffic = &mut self.connection.traffic;
        let mut sent = traffic.log.exchanges[traffic.action_start..].iter_mut();
        let logged = sent.find(|own| own.verdict == Some(Verdict::Write)).and_then(|own| own.whole.reply.as_mut());
        if let Some((logged, (_, reply))) = logged.zip(replies?.pop()) {
            logged.body = reply.body;
        }
        Ok(())
    }

    /// The `Retry-After` of the last reply that asked for a pause since this was last called. It is empty if that named no time.
    pub fn take_retry_after(&mut self) -> Option<String> {
        self.connection.traffic.retry_after.take()
    }

    pub fn address(&mut self) -> Result<String> {
        self.ask_tab("address", &json!([]))
    }

    /// Gives the page another address on its origin, and tells its script as Back would.
    pub fn route(&mut self, address: &str) -> Result<()> {
        self.connection.traffic.begin_action();
        self.ask_tab("route", &json!([address]))
    }

    pub fn screen(&mut self) -> Result<Screen> {
        self.ask_tab("screen", &json!([]))
    }

    /// The texts of the page's live regions.
    pub fn notices(&mut self) -> Result<Vec<String>> {
        self.ask_tab("notices", &json!([]))
    }

    /// The lines of text that the page shows.
    pub fn lines(&mut self) -> Result<Vec<String>> {
        self.ask_tab("lines", &json!([]))
    }

    /// Lets the page run for a while, or until it opens a dialog.
    pub fn idle(&mut self, time: Duration) -> Result<()> {
        self.connection.wait(time, |connection| connection.dialog.is_some()).map(drop)
    }

    pub(crate) fn ask_tab<T: DeserializeOwned>(&mut self, function: &str, arguments: &Value) -> Result<T> {
        let own_read = self.connection.traffic.own_read.clone();
        for _ in 0..ATTEMPTS {
            self.connection.traffic.own_read.clone_from(&own_read);
            if let Some((_, answer)) = self.ask_frames(false, function, arguments)?.pop() {
                return Ok(answer);
            }
            self.settle(LOADING)?;
        }
        Err(BrowserError::TimedOut)
    }
}
