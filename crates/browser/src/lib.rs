//! A thin client of the Chrome DevTools Protocol. The page reports facts, and the caller decides.
//!
//! A [`Browser`] is launched or attached, and works in tabs of its own. [`Browser::look`] gives the current one as
//! a page of the run format, [`Browser::act`] takes one step on it, and [`Browser::settle`] waits for what that
//! step set off. Tabs stay on the allowed origins, and every request and socket message passes a [`Gate`].
//! A [`Watch`] takes no step and has no gate: it reports the steps that someone else takes.
//!
//! This crate is internal to Trodden, and its interface may change in any version.

mod act;
mod connection;
mod endpoint;
mod error;
mod evidence;
mod frame;
mod hurry;
mod keys;
mod launch;
mod locate;
mod log;
mod look;
mod network;
mod read;
mod rest;
mod scratch;
mod sighting;
mod state;
mod traffic;
mod transport;
mod uploads;
mod watch;
mod witness;

use std::path::Path;
use std::time::Duration;

pub use act::Facts;
use connection::Connection;
pub use connection::{Dialog, Download};
pub use endpoint::Endpoint;
pub use error::{BrowserError, Obstacle, Result};
pub use evidence::Declared;
pub use launch::{Launch, find};
pub use locate::Calendar;
pub use log::{Exchange, Verdict};
pub use network::Network;
pub use read::Screen;
use serde_json::json;
pub use state::StorageState;
pub use traffic::Gate;
pub use uploads::Uploads;
pub use watch::Watch;
pub use witness::Witness;

/// How many elements of a document are read. `tree.js` has the same number.
pub const MAX_NODES: usize = 20_000;
const OPEN_LIMIT: Duration = Duration::from_secs(20);

/// Dropping it ends a launched browser, and closes its own tabs in an attached one.
pub struct Browser {
    connection: Connection,
    /// The frames of the last look, the tab's own first.
    frames: Vec<frame::Frame>,
    is_cut: bool,
    /// How many events there had been before the last look.
    events_seen: u64,
    keeps_tabs: bool,
    /// The origin, and what its pages had stored once they were signed in.
    fresh_storage: serde_json::Value,
    pub uploads: Uploads,
    process: Option<launch::Process>,
}

impl Browser {
    pub fn launch(launch: &Launch) -> Result<Self> {
        let (process, transport) = launch.start()?;
        let mut browser = Self::new(transport, Some(process));
        browser.connection.challenges.proxy = launch.network.proxy_user();
        // A context of its own keeps cookies, history and cache in memory, so nothing typed reaches the disk.
        let opened = browser.open_tab(launch.profile.is_none());
        match opened.and_then(|()| browser.connection.restore_session_cookies(launch.profile.as_deref())) {
            Err(BrowserError::Closed | BrowserError::Crashed | BrowserError::TimedOut) => {
                Err(browser.process.as_ref().map_or(BrowserError::Closed, launch::Process::failure))
            }
            opened => opened.map(|()| browser),
        }
    }

    /// Opens a tab in a running browser, with that browser's cookies. Its other tabs are left alone.
    pub fn attach(endpoint: &Endpoint) -> Result<Self> {
        let mut browser = Self::new(Box::new(endpoint.connect()?), None);
        browser.open_tab(false).map(|()| browser)
    }

    fn new(transport: Box<dyn transport::Transport>, process: Option<launch::Process>) -> Self {
        Self {
            connection: Connection::new(transport),
            frames: Vec::new(),
            is_cut: false,
            events_seen: 0,
            keeps_tabs: false,
            fresh_storage: serde_json::Value::Null,
            uploads: Uploads::Any,
            process,
        }
    }

    fn open_tab(&mut self, is_private: bool) -> Result<()> {
        let connection = &mut self.connection;
        connection.is_lasting = !is_private;
        connection.call(
            "",
            "Target.setAutoAttach",
            json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}),
        )?;
        if self.process.is_some() {
            // A shared worker may be connected to the network before its own session asks to hold its requests.
            let patterns = ["XHR", "Fetch"].map(|kind| json!({"resourceType": kind}));
            connection.call("", "Fetch.enable", json!({"patterns": patterns}))?;
        }
        let unique = std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_nanos();
        let mut target = json!({"url": format!("about:blank#trodden-{unique}")});
        connection.claim = target["url"].as_str().map(str::to_owned);
        if is_private {
            target["browserContextId"] = connection.open_context()?;
        }
        connection.call("", "Target.createTarget", target)?;
        if !connection.wait(OPEN_LIMIT, |connection| !connection.tabs.is_empty())? {
            return Err(BrowserError::TimedOut);
        }
        // A tab that navigates before it has taken its settings may crash. It answers calls in their order.
        let session = connection.tab()?.session;
        connection.call(&session, "Runtime.evaluate", json!({"expression": "0"})).map(drop)
    }

    /// The browser's name and version.
    pub fn version(&mut self) -> Result<String> {
        Ok(self.connection.call("", "Browser.getVersion", json!({}))?["product"]
            .as_str()
            .unwrap_or_default()
            .to_owned())
    }

    /// Lets tabs go to an origin, given as [`trodden_page::address::origin`] gives it. At first none is allowed.
    pub fn allow(&mut self, origin: String) {
        self.connection.traffic.origins.push(origin);
    }

    /// Takes that back.
    pub fn forbid(&mut self, origin: &str) {
        self.connection.traffic.origins.retain(|own| own != origin);
    }

    /// The user and the password for an allowed origin that asks for HTTP authentication.
    pub fn authenticate_as(&mut self, user: Option<(String, String)>) {
        self.connection.challenges.site = user;
    }

    pub fn allows(&self, url: &str) -> bool {
        self.connection.traffic.allows(url)
    }

    /// The origin that the last action tried to go to, and was kept from.
    pub fn refused_origin(&self) -> Option<&str> {
        self.connection.traffic.refused_origin.as_deref()
    }

    /// Forgets what the last action set off, once the caller has dealt with it. It is no step of an example either.
    pub fn forget_action(&mut self) {
        self.connection.evidence.iter_mut().for_each(evidence::Evidence::forget_step);
        self.connection.traffic.begin_action();
    }

    /// Without a gate, every request is sent.
    pub fn set_gate(&mut self, gate: Gate) {
        self.connection.traffic.gate = Some(gate);
    }

    /// Every exchange so far, in order.
    pub fn exchanges(&self) -> &[Exchange] {
        &self.connection.traffic.log.exchanges
    }

    /// The exchanges since the last action began.
    pub fn caused(&self) -> &[Exchange] {
        &self.exchanges()[self.connection.traffic.action_start..]
    }

    /// Waits until the exchanges are as wanted. False if the time ran out.
    pub fn await_exchanges(&mut self, limit: Duration, are_there: impl Fn(&[Exchange]) -> bool) -> Result<bool> {
        self.connection.wait(limit, |connection| are_there(&connection.traffic.log.exchanges))
    }

    /// Once this is set, the browser is waited for only a little longer.
    pub fn hurry_on(&mut self, flag: std::sync::Arc<std::sync::atomic::AtomicBool>) {
        self.connection.hurry.flag = flag;
    }

    /// The HTTP status with which the current page came.
    pub fn page_status(&self) -> u16 {
        self.connection.traffic.page_status
    }

    pub fn dialog(&self) -> Option<&Dialog> {
        self.connection.dialog.as_ref()
    }

    /// Saves what the page sends as a file into a folder.
    pub fn download_to(&mut self, folder: &Path) -> Result<()> {
        let tab = self.connection.tab()?;
        let mut behaviour = json!({"behavior": "allow", "downloadPath": folder, "eventsEnabled": true});
        let own = self.connection.call("", "Target.getTargetInfo", json!({"targetId": tab.id}))?["targetInfo"]["browserContextId"].take();
        let private = self.connection.call("", "Target.getBrowserContexts", json!({}))?;
        if private["browserContextIds"].as_array().is_some_and(|contexts| contexts.contains(&own)) {
            behaviour["browserContextId"] = own;
        }
        self.connection.call("", "Browser.setDownloadBehavior", behaviour).map(drop)
    }

    pub fn downloads(&self) -> &[Download] {
        &self.connection.downloads
    }

    /// Leaves the tabs of an attached browser open, so that someone can take over.
    pub fn keep_tabs(&mut self) {
        self.keeps_tabs = true;
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // The browser sends whatever is paused when the connection closes, so each such request is refused first.
        self.refuse_writes();
        self.keeps_tabs &= self.process.is_none();
        let has_left = !self.connection.is_lasting || self.leave_pages().is_ok();
        if let Some(process) = &self.process {
            self.connection.save_session_cookies(process.profile.as_deref());
            let _ = self.connection.send("", "Browser.close", json!({}));
        } else if !self.keeps_tabs || !has_left {
            for tab in self.connection.tabs.clone() {
                let _ = self.connection.call("", "Target.closeTarget", json!({"targetId": tab.id}));
            }
        }
    }
}
