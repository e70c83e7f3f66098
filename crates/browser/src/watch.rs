//! Watching a browser that someone else drives. No request is held, no dialog is answered, and no call waits for a
//! page, so whoever drives it is never kept waiting.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use trodden_core::{Action, Page, RunStep};

use crate::connection::Connection;
use crate::sighting::{News, Sightings};
use crate::{BrowserError, Launch, Result, launch, traffic, transport};

const WORLD: &str = "trodden-watch";
const BINDING: &str = "troddenHears";
const SCRIPT: &str = concat!(
    "(() => { globalThis.trodden?.stopWatching();",
    include_str!("script/roles.js"),
    include_str!("script/tree.js"),
    include_str!("script/actions.js"),
    include_str!("script/watch.js"),
    "})()"
);
/// A request that begins later than this after a deed is the page's own doing.
const CAUSED: Duration = Duration::from_secs(2);

/// A step that was seen.
#[derive(Clone, Debug, Default)]
pub struct Deed {
    /// It has no effect yet, and no value if it is a secret.
    pub step: RunStep,
    pub is_secret: bool,
    /// Whether it caused a request that writes, and whether it sent something over a socket.
    pub has_written: bool,
    pub has_sent: bool,
}

#[derive(Default)]
struct Tab {
    id: String,
    sightings: Sightings,
    /// Whether the page has asked for the navigation under way.
    has_asked: bool,
    /// The kind and the address of a navigation that it didn't ask for.
    unasked: Option<(String, String)>,
    has_deed: bool,
}

/// Dropping it ends a launched browser, and leaves an attached one as it was.
pub struct Watch {
    connection: Connection,
    /// The open tabs by their sessions, and the tab of each session of a frame.
    tabs: HashMap<String, Tab>,
    owners: HashMap<String, String>,
    /// The sessions and contexts in which the script has spoken.
    contexts: HashSet<(String, u64)>,
    current: String,
    /// When the last deed was, while its document is still there.
    acted: Option<Instant>,
    /// The kinds of request that pages have sent by themselves.
    background: HashSet<String>,
    pub deeds: Vec<Deed>,
    /// The current tab as it was last seen.
    pub last_page: Option<Page>,
    process: Option<launch::Process>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Watch {
    /// Opens an address in a new browser.
    pub fn launch(launch: &Launch, url: &str) -> Result<Self> {
        let (process, transport) = launch.start()?;
        let mut connection = Connection::new(transport);
        let mut target = json!({"url": url});
        // A context of its own keeps cookies, history and cache in memory, so nothing typed reaches the disk.
        let context = connection.call(
            "",
            if launch.profile.is_none() { "Target.createBrowserContext" } else { "Browser.getVersion" },
            json!({}),
        );
        let context = context.map_err(|_| process.failure())?["browserContextId"].take();
        if !context.is_null() {
            target["browserContextId"] = context;
        }
        let mut watch = Self::new(connection, Some(process))?;
        watch.connection.send("", "Target.createTarget", target).map(|_| watch)
    }

    /// Watches every tab of a running browser.
    pub fn attach(address: &str) -> Result<Self> {
        Self::new(Connection::new(Box::new(transport::Socket::connect(address)?)), None)
    }

    fn new(mut connection: Connection, process: Option<launch::Process>) -> Result<Self> {
        connection.send(
            "",
            "Target.setAutoAttach",
            json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}),
        )?;
        let (tabs, owners, contexts, current, acted, background, deeds, last_page) = Default::default();
        Ok(Self { connection, tabs, owners, contexts, current, acted, background, deeds, last_page, process })
    }

    /// Takes in what happens until nothing has for `quiet`, or for four times as long at most. False once the browser
    /// has closed, or every tab in which something was done.
    pub fn follow(&mut self, quiet: Duration) -> Result<bool> {
        let deadline = Instant::now() + 4 * quiet;
        loop {
            let handled = self.connection.overhear(quiet).and_then(|message| {
                message.map(|event| self.handle(&event.session_id, &event.method, &event.result)).transpose()
            });
            match handled {
                Err(BrowserError::Closed) => return Ok(false),
                Err(error) => return Err(error),
                Ok(Some(false)) => return Ok(false),
                Ok(Some(true)) if Instant::now() < deadline => {}
                Ok(_) => return Ok(true),
            }
        }
    }

    fn handle(&mut self, session: &str, method: &str, event: &Value) -> Result<bool> {
        let owner = self.owners.get(session).cloned().unwrap_or_default();
        let has_deed = self.tabs.get(&owner).is_some_and(|tab| tab.has_deed);
        let is_top = |tab: &&mut Tab| event["frameId"] == *tab.id || event["frame"]["id"] == *tab.id;
        let top = self.tabs.get_mut(&owner).filter(is_top);
        match (method, top) {
            ("Target.attachedToTarget", _) => self.attached(&owner, event)?,
            ("Target.detachedFromTarget", _) => {
                let has_closed = self.tabs.remove(text(&event["sessionId"])).is_some();
                let is_wanted = |tab: &Tab| tab.has_deed || self.process.is_some();
                if !self.tabs.contains_key(&self.current) {
                    self.current = self
                        .tabs
                        .iter()
                        .find(|(_, tab)| is_wanted(tab))
                        .map(|(session, _)| session.clone())
                        .unwrap_or_default();
                }
                return Ok(!has_closed
                    || self.tabs.values().any(is_wanted)
                    || self.deeds.is_empty() && self.process.is_none());
            }
            ("Runtime.bindingCalled", _) if event["name"] == BINDING => {
                self.contexts.extend(event["executionContextId"].as_u64().map(|context| (session.to_owned(), context)));
                serde_json::from_str(text(&event["payload"])).into_iter().for_each(|news| self.hear(&owner, news));
            }
            ("Page.frameRequestedNavigation", Some(tab)) if event["disposition"] == "currentTab" => {
                tab.has_asked = true
            }
            ("Page.frameStartedNavigating", Some(tab)) => {
                let started = (text(&event["navigationType"]).to_owned(), text(&event["url"]).to_owned());
                tab.unasked = (!std::mem::take(&mut tab.has_asked)).then_some(started);
            }
            ("Page.frameNavigated", Some(_)) => self.navigated(&owner),
            ("Page.javascriptDialogClosed", _) if has_deed => {
                let value = Some(if event["result"] == true { "accept" } else { "dismiss" }.to_owned());
                self.add(
                    &owner,
                    Deed { step: RunStep { action: Action::Dialog, value, ..RunStep::default() }, ..Deed::default() },
                );
            }
            ("Network.requestWillBeSent", _) => self.requested(&owner, event),
            ("Network.webSocketFrameSent", _) => self.cause(&owner).into_iter().for_each(|deed| deed.has_sent = true),
            _ => {}
        }
        Ok(true)
    }

    /// A new tab or frame waits only until the script is in place.
    fn attached(&mut self, owner: &str, event: &Value) -> Result<()> {
        let (target, session) = (&event["targetInfo"], text(&event["sessionId"]));
        let is_tab = target["type"] == "page" && !text(&target["url"]).starts_with("devtools:");
        if is_tab {
            if self.tabs.get(&self.current).is_some_and(|tab| target["openerId"] == *tab.id) {
                session.clone_into(&mut self.current);
            }
            self.tabs.insert(session.to_owned(), Tab { id: text(&target["targetId"]).to_owned(), ..Tab::default() });
        }
        let calls = [
            ("Page.enable", json!({})),
            ("Runtime.enable", json!({})),
            (
                "Network.enable",
                json!({"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1 << 16}),
            ),
            ("Runtime.addBinding", json!({"name": BINDING, "executionContextName": WORLD})),
            (
                "Page.addScriptToEvaluateOnNewDocument",
                json!({"source": SCRIPT, "worldName": WORLD, "runImmediately": true}),
            ),
            ("Target.setAutoAttach", json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true})),
        ];
        if is_tab || target["type"] == "iframe" {
            self.owners.insert(session.to_owned(), if is_tab { session } else { owner }.to_owned());
            calls
                .into_iter()
                .try_for_each(|(method, parameters)| self.connection.send(session, method, parameters).map(drop))?;
        }
        self.connection.send(session, "Runtime.runIfWaitingForDebugger", json!({})).map(drop)
    }

    fn hear(&mut self, owner: &str, News { path, seen, deed }: News) {
        let Some(tab) = self.tabs.get_mut(owner) else { return };
        seen.into_iter().for_each(|seen| tab.sightings.note(path.clone(), seen));
        let page = tab.sightings.page().filter(|page| page.url.starts_with("http"));
        let last = self.deeds.last_mut();
        match (deed, last) {
            (None, _) if owner == self.current && page.is_some() => self.last_page = page,
            (Some(deed), Some(last)) if deed.goes_on && last.step.action == deed.action => {
                (last.step.value, self.acted) = (deed.value, Some(Instant::now()));
            }
            (Some(deed), _) if page.is_some() && !deed.goes_on => {
                let reference = deed.r#ref.map(|own| tab.sightings.prefix(&path) + &own);
                self.last_page.clone_from(&page);
                let step = RunStep { page, action: deed.action, reference, value: deed.value, ..RunStep::default() };
                self.add(owner, Deed { step, is_secret: deed.is_secret, ..Deed::default() });
            }
            _ => {}
        }
    }

    fn add(&mut self, owner: &str, deed: Deed) {
        self.tabs.get_mut(owner).into_iter().for_each(|tab| tab.has_deed = true);
        (self.current, self.acted) = (owner.to_owned(), Some(Instant::now()));
        self.deeds.push(deed);
    }

    /// A navigation that no page asked for was typed, or is the browser's Back. Where a run begins is no step of it.
    fn navigated(&mut self, owner: &str) {
        let Some(tab) = self.tabs.get_mut(owner) else { return };
        let page = std::mem::take(&mut tab.sightings).page().filter(|page| page.url.starts_with("http"));
        let is_by_script = self.acted.is_some_and(|acted| acted.elapsed() < CAUSED / 4);
        let step = match tab.unasked.take().filter(|_| page.is_some() && !self.deeds.is_empty()) {
            Some((kind, _)) if kind.starts_with("history") => (!is_by_script).then_some((Action::Back, None)),
            Some((kind, url)) if !kind.starts_with("reload") && url.starts_with("http") => {
                Some((Action::Goto, Some(url)))
            }
            _ => None,
        };
        if let Some((action, value)) = step {
            self.add(owner, Deed { step: RunStep { page, action, value, ..RunStep::default() }, ..Deed::default() });
        }
        self.acted = self.acted.filter(|_| owner != self.current);
    }

    /// The deed that a tab's traffic follows from, if any does.
    fn cause(&mut self, owner: &str) -> Option<&mut Deed> {
        self.deeds
            .last_mut()
            .filter(|_| owner == self.current && self.acted.is_some_and(|acted| acted.elapsed() < CAUSED))
    }

    fn requested(&mut self, owner: &str, event: &Value) {
        let (request, resource) = (&event["request"], text(&event["type"]));
        let is_own = resource == "Document"
            || traffic::site(text(&request["url"])) == traffic::site(text(&event["documentURL"]));
        if !traffic::writes(request) || !is_own || !matches!(resource, "Document" | "XHR" | "Fetch") {
            return;
        }
        let is_poll = resource != "Document" && self.background.contains(&traffic::kind(request));
        match self.cause(owner) {
            // A poll's address may serve a write too, so the step's own name has the last word.
            Some(deed) if is_poll => deed.has_sent = true,
            Some(deed) => deed.has_written = true,
            None => drop(self.background.insert(traffic::kind(request))),
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        for (session, context) in std::mem::take(&mut self.contexts) {
            let stop = json!({"expression": "trodden.stopWatching()", "contextId": context});
            let _ = self.connection.send(&session, "Runtime.evaluate", stop);
        }
        if self.process.is_some() {
            let _ = self.connection.send("", "Browser.close", json!({}));
        }
    }
}
