//! Watching a browser that someone else drives. No request is held, no dialog is answered, and a reply waits only
//! while its body is read.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_page::run::{Request, SOCKET};
use trodden_page::{Action, Page, RunStep};
use trodden_tool::{Recording, traffic as whole};

use crate::connection::{Connection, network_calls, text};
use crate::evidence::{self, Declared, Evidence, WORLD};
use crate::log::message_text;
use crate::sighting::{Done, News, Sightings};
use crate::{BrowserError, Launch, Result, Screen, StorageState, Witness, launch, state};

const BINDING: &str = "troddenHears";
const SCRIPT: &str = concat!(
    "globalThis.trodden?.stopWatching?.();",
    include_str!("script/roles.js"),
    include_str!("script/tree.js"),
    include_str!("script/actions.js"),
    include_str!("script/watch.js"),
);
/// How long a page may take to answer a question after the recording.
const ANSWER_LIMIT: Duration = Duration::from_secs(20);
/// A page that goes back this soon after a deed does so by its own script.
const BY_SCRIPT: Duration = Duration::from_millis(500);

/// A step that was seen.
#[derive(Default)]
struct WatchedStep {
    step: RunStep,
    is_secret: bool,
    /// The first exchange that followed it.
    first_exchange: usize,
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
    /// How many exchanges there were when that navigation began.
    exchanges_before: usize,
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
    deeds: Vec<WatchedStep>,
    has_typed: bool,
    /// What the open dialog asks.
    question: Option<String>,
    /// The current tab as it was last seen.
    pub last_page: Option<Page>,
    /// What a tool's example needs besides the steps.
    evidence: Option<Evidence>,
    /// The script that gives the first tab a session's storage.
    preload: Option<Value>,
    process: Option<launch::Process>,
}

impl Watch {
    /// Opens an address in a new browser, which may begin with a session.
    pub fn launch(
        launch: &Launch,
        url: &str,
        declared: Option<Declared>,
        state: Option<&StorageState>,
    ) -> Result<Self> {
        let (process, transport) = launch.start()?;
        let (mut connection, mut target) = (Connection::new(transport), json!({"url": url}));
        connection.call("", "Browser.getVersion", json!({})).map_err(|_| process.failure())?;
        // A context of its own keeps cookies, history and cache in memory, so nothing typed reaches the disk.
        if launch.profile.is_none() {
            target["browserContextId"] = connection.open_context()?;
        }
        connection.restore_session_cookies(launch.profile.as_deref())?;
        connection.set_cookies(state.map_or(&[], |own| &own.cookies))?;
        let mut watch = Self::new(connection, Some(process), declared)?;
        watch.preload = state.map(StorageState::preload);
        watch.connection.send("", "Target.createTarget", target).map(|_| watch)
    }

    /// Watches every tab of a running browser.
    pub fn attach(endpoint: &crate::Endpoint, declared: Option<Declared>) -> Result<Self> {
        Self::new(Connection::new(Box::new(endpoint.connect()?)), None, declared)
    }

    fn new(mut connection: Connection, process: Option<launch::Process>, declared: Option<Declared>) -> Result<Self> {
        connection.send(
            "",
            "Target.setAutoAttach",
            json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}),
        )?;
        let (tabs, owners, contexts, current, deeds, question, last_page) = Default::default();
        let evidence = declared.map(Evidence::new);
        Ok(Self {
            connection,
            tabs,
            owners,
            contexts,
            current,
            deeds,
            has_typed: false,
            question,
            last_page,
            evidence,
            preload: None,
            process,
        })
    }

    /// How many steps have been seen.
    pub fn count(&self) -> usize {
        self.deeds.len()
    }

    /// The steps so far, each with its requests and with whether its value was typed into a password field.
    pub fn steps(&self) -> impl Iterator<Item = (RunStep, bool)> {
        let ends = self.deeds.iter().skip(1).map(|next| next.first_exchange).chain([usize::MAX]);
        self.deeds.iter().zip(ends).map(|(deed, end)| {
            let requests = self.requests(deed.first_exchange..end);
            let sends = requests.iter().any(|request| !request.is_safe() || request.navigates);
            let codes = if sends { deed.step.codes.clone() } else { Vec::new() };
            (RunStep { requests: Some(requests), codes, ..deed.step.clone() }, deed.is_secret)
        })
    }

    /// What was sent before the first step.
    pub fn first_requests(&self) -> Vec<Request> {
        self.requests(0..self.deeds.first().map_or(usize::MAX, |first| first.first_exchange))
    }

    fn requests(&self, range: std::ops::Range<usize>) -> Vec<Request> {
        let exchanges = self.connection.traffic.log.exchanges.iter().take(range.end).skip(range.start);
        exchanges.filter(|own| !own.whole.request.is_asset).map(|exchange| exchange.request.clone()).collect()
    }

    /// Whether a page or a request that may write has not been answered yet.
    pub fn awaits_reply(&self) -> bool {
        let since = &self.connection.traffic.log.exchanges[self.connection.traffic.action_start..];
        let is_awaited = |own: &&crate::Exchange| own.request.method != SOCKET && !own.whole.request.is_asset;
        since.iter().filter(is_awaited).any(|own| !own.has_ended && own.whole.reply.is_none())
    }

    /// The origins whose pages its tabs have asked for.
    pub fn visited(&self) -> Vec<String> {
        self.connection.traffic.visited.iter().cloned().collect()
    }

    /// The cookies and the storage of some origins, as the open tabs have them now.
    pub fn storage_state(&mut self, origins: &[String]) -> Result<StorageState> {
        let cookies = self.call_in("", "Storage.getCookies", self.connection.context.clone())?;
        let mut state = StorageState { cookies: state::cookies_in(&cookies), origins: Vec::new() };
        for session in self.tabs.keys().cloned().collect::<Vec<_>>() {
            let reading = json!({"expression": state::READ_STORAGE, "returnByValue": true});
            state.update(self.call_in(&session, "Runtime.evaluate", reading)?["result"]["value"].take());
        }
        state.keep_to(origins);
        if self.tabs.is_empty() { Err(BrowserError::Closed) } else { Ok(state) }
    }

    fn ask<T: DeserializeOwned>(&mut self, function: &str, arguments: &Value) -> Result<T> {
        let frame = self.tabs.get(&self.current).ok_or(BrowserError::Closed)?.id.clone();
        let world = self.call("Page.createIsolatedWorld", json!({"frameId": frame, "worldName": WORLD}))?;
        let call = json!({
            "expression": format!("trodden.{function}(...{arguments})"),
            "contextId": world["executionContextId"],
            "returnByValue": true,
            "awaitPromise": true,
        });
        let value = self.call("Runtime.evaluate", call)?["result"]["value"].take();
        serde_json::from_value(value).map_err(|error| BrowserError::Script(error.to_string()))
    }

    fn call(&mut self, method: &str, parameters: Value) -> Result<Value> {
        self.call_in(&self.current.clone(), method, parameters)
    }

    fn call_in(&mut self, session: &str, method: &str, parameters: Value) -> Result<Value> {
        let (id, deadline) = (self.connection.send(session, method, parameters)?, Instant::now() + ANSWER_LIMIT);
        while Instant::now() < deadline && (session.is_empty() || self.tabs.contains_key(session)) {
            match self.connection.overhear(ANSWER_LIMIT)? {
                Some(answer) if answer.id == Some(id) => return Ok(answer.result),
                Some(event) => drop(self.handle(&event.session_id, &event.method, &event.result)?),
                None => {}
            }
        }
        Err(BrowserError::TimedOut)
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
            ("Runtime.bindingCalled", _) if event["name"] == evidence::BINDING => {
                if let Some(evidence) = &mut self.evidence {
                    evidence.hear(text(&event["payload"]), self.connection.traffic.log.exchanges.len());
                }
            }
            ("Page.frameRequestedNavigation", Some(tab)) if event["disposition"] == "currentTab" => {
                tab.has_asked = true
            }
            ("Page.frameStartedNavigating", Some(tab)) => {
                let started = (text(&event["navigationType"]).to_owned(), text(&event["url"]).to_owned());
                tab.exchanges_before = self.connection.traffic.log.exchanges.len();
                tab.unasked = (!std::mem::take(&mut tab.has_asked)).then_some(started);
            }
            ("Page.frameNavigated", Some(_)) => self.navigated(&owner),
            ("Page.javascriptDialogOpening", _) => self.question = event["message"].as_str().map(str::to_owned),
            ("Page.javascriptDialogClosed", _) if has_deed => {
                let (action, value) = evidence::answer_of(event);
                self.witness(&action, value, self.connection.traffic.log.exchanges.len());
                let (value, question) = (Some(value.to_owned()), self.question.take());
                self.add(&owner, RunStep { action, value, question, ..RunStep::default() });
            }
            ("Page.downloadWillBegin", _) => {
                let name = event["suggestedFilename"].as_str().map(str::to_owned);
                self.deeds.last_mut().into_iter().for_each(|deed| deed.step.download.clone_from(&name));
                self.evidence.iter_mut().for_each(Evidence::note_download);
            }
            ("Network.webSocketFrameSent", _) => {
                let log = &mut self.connection.traffic.log;
                log.send_message(log.socket_url(text(&event["requestId"])), &message_text(&event["response"]));
            }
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
        let [binding, script] = Evidence::calls(self.evidence.as_ref(), SCRIPT);
        let calls = [
            ("Page.enable", json!({})),
            ("Runtime.enable", json!({})),
            ("Runtime.addBinding", json!({"name": BINDING, "executionContextName": WORLD})),
            binding,
            script,
            ("Target.setAutoAttach", json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true})),
        ];
        for (method, parameters) in network_calls(false)
            .into_iter()
            .filter(|_| is_tab || !owner.is_empty() || target["type"] == "shared_worker")
        {
            self.connection.send(session, method, parameters)?;
        }
        if is_tab || target["type"] == "iframe" {
            self.owners.insert(session.to_owned(), if is_tab { session } else { owner }.to_owned());
            calls
                .into_iter()
                .try_for_each(|(method, parameters)| self.connection.send(session, method, parameters).map(drop))?;
        }
        if let Some(script) = self.preload.take_if(|_| is_tab) {
            self.connection.send(session, "Page.addScriptToEvaluateOnNewDocument", script)?;
        }
        self.connection.send(session, "Runtime.runIfWaitingForDebugger", json!({})).map(drop)
    }

    fn hear(&mut self, owner: &str, News { path, seen, deed }: News) {
        let Some(tab) = self.tabs.get_mut(owner) else { return };
        seen.into_iter().for_each(|seen| tab.sightings.note(path.clone(), seen));
        let page = tab.sightings.page().filter(|page| page.url.starts_with("http"));
        let prefix = tab.sightings.prefix(&path);
        // Where someone has typed with keys, a script that sets a field is the page's own.
        let deed = deed.filter(|deed| !(deed.is_by_script && self.has_typed));
        self.has_typed |= deed.as_ref().is_some_and(|deed| deed.action == Action::Fill && !deed.is_by_script);
        match (deed, self.deeds.last_mut()) {
            (None, None) if page.is_some() => self.last_page = page,
            (None, _) if owner == self.current && page.is_some() => self.last_page = page,
            (Some(deed), Some(last)) if deed.goes_on && last.step.action == deed.action => {
                (last.step.value, self.connection.traffic.log.acted) = (deed.value, Instant::now());
            }
            (Some(deed), Some(last)) if deed.amends && last.step.action == Action::Click => {
                let count = self.deeds.len();
                if deed.action == Action::DoubleClick && count > 1 && self.deeds[count - 2].step.action == Action::Click
                {
                    self.deeds.pop();
                }
                for last in self.deeds.last_mut().into_iter() {
                    (last.step.action, last.step.onto) =
                        (deed.action.clone(), deed.onto.as_ref().map(|own| format!("{prefix}{own}")));
                }
            }
            (Some(Done { action, r#ref, value, is_secret, codes, goes_on: false, amends: false, .. }), _)
                if page.is_some() =>
            {
                self.last_page.clone_from(&page);
                let reference = r#ref.map(|own| prefix + &own);
                self.add(owner, RunStep { page, action, reference, value, codes, ..RunStep::default() }).is_secret =
                    is_secret;
            }
            _ => {}
        }
    }

    /// Notes a step that the browser reports, and no page.
    fn witness(&mut self, action: &Action, value: &str, first_exchange: usize) {
        let address = self.last_page.as_ref().map(|page| page.url.clone()).unwrap_or_default();
        if let Some(evidence) = &mut self.evidence {
            evidence.note_browser_step(action, value, address, first_exchange);
        }
    }

    fn add(&mut self, owner: &str, step: RunStep) -> &mut WatchedStep {
        self.tabs.get_mut(owner).into_iter().for_each(|tab| tab.has_deed = true);
        owner.clone_into(&mut self.current);
        self.connection.traffic.begin_action();
        self.deeds.push_mut(WatchedStep {
            step,
            is_secret: false,
            first_exchange: self.connection.traffic.action_start,
        })
    }

    /// A navigation that no page asked for was typed, or is the browser's Back. Where a run begins is no step of it.
    fn navigated(&mut self, owner: &str) {
        let Some(tab) = self.tabs.get_mut(owner) else { return };
        let page = std::mem::take(&mut tab.sightings).page().filter(|page| page.url.starts_with("http"));
        let is_by_script = self.connection.traffic.log.acted.elapsed() < BY_SCRIPT;
        let step = match tab.unasked.take().filter(|_| page.is_some() && !self.deeds.is_empty()) {
            Some((kind, _)) if kind.starts_with("history") => (!is_by_script).then_some((Action::Back, None)),
            Some((kind, url)) if !kind.starts_with("reload") && url.starts_with("http") => {
                Some((Action::Goto, Some(url)))
            }
            _ => None,
        };
        let since = tab.exchanges_before.max(self.deeds.last().map_or(0, |last| last.first_exchange));
        if let Some((action, value)) = step {
            self.witness(&action, value.as_deref().unwrap_or_default(), since);
            self.add(owner, RunStep { page, action, value, ..RunStep::default() }).first_exchange = since;
        }
        self.connection.traffic.log.is_prompted &= owner != self.current;
    }
}

impl Witness for Watch {
    fn recording(&self) -> Result<Recording> {
        let exchanges = self.connection.traffic.log.exchanges.iter().map(|own| own.whole.clone()).collect();
        let recording = self.evidence.as_ref().map_or_else(|| Ok(Recording::default()), Evidence::recording)?;
        let address = self.last_page.as_ref().map(|page| page.url.clone()).unwrap_or_default();
        Ok(Recording { exchanges, address, ..recording })
    }

    fn scripts(&self) -> Vec<String> {
        self.connection.traffic.scripts.iter().cloned().collect()
    }

    fn last_screen(&mut self) -> Result<Screen> {
        self.ask("screen", &json!([]))
    }

    fn tokens(&mut self) -> Result<Vec<String>> {
        self.ask("tokens", &json!([]))
    }

    fn read_again(&mut self, request: &whole::Request) -> Result<whole::Exchange> {
        self.connection.traffic.own_read = Some(request.url.clone());
        let reply = self.ask("send", &json!([request, ANSWER_LIMIT.as_millis() as u64 / 2]))?;
        Ok(crate::read::exchange(request, reply))
    }

    fn pause(&mut self, time: Duration) -> Result<bool> {
        self.follow(time)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        for (session, context) in std::mem::take(&mut self.contexts) {
            let stop = json!({"expression": "trodden.stopWatching()", "contextId": context});
            let _ = self.connection.send(&session, "Runtime.evaluate", stop);
        }
        if let Some(process) = &self.process {
            self.connection.save_session_cookies(process.profile.as_deref());
            let _ = self.connection.send("", "Browser.close", json!({}));
        }
    }
}
