//! Calls and events. One thread does both: events are handled while a call waits for its answer.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::traffic::{Delivery, Traffic, Verdict, Writes};
use crate::transport::Transport;
use crate::{BrowserError, Result};

pub const VIEWPORT: (u32, u32) = (1280, 900);
const CALL_LIMIT: Duration = Duration::from_secs(20);

/// An `alert`, `confirm`, `prompt` or `beforeunload` that waits for an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialog {
    pub kind: String,
    pub message: String,
    pub(crate) session: String,
}

/// A file that the page has sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Download {
    pub name: String,
    pub is_complete: bool,
    pub(crate) id: String,
    pub(crate) is_running: bool,
}

/// A tab. Its id is that of its own frame too.
#[derive(Clone)]
pub struct Tab {
    pub id: String,
    pub session: String,
}

/// An answer to a call, or an event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    id: Option<u64>,
    #[serde(default)]
    pub method: String,
    #[serde(default)]
    pub session_id: String,
    #[serde(default, alias = "params")]
    pub result: Value,
    error: Option<Value>,
}

pub struct Connection {
    transport: Box<dyn Transport>,
    last_id: u64,
    /// The tabs that are ours, oldest first. The last is the current one.
    pub tabs: Vec<Tab>,
    /// The session of each frame that runs in a process of its own.
    pub frame_sessions: HashMap<String, String>,
    pub traffic: Traffic,
    pub dialog: Option<Dialog>,
    pub downloads: Vec<Download>,
    /// The session and the node of the input that a file chooser is open for.
    pub chooser: Option<(String, Value)>,
    /// The frames that are about to navigate, or tabs about to open, with when that was announced.
    pub expected: HashMap<String, Instant>,
    /// The address of a tab that is being created, by which it is known as ours.
    pub claim: Option<String>,
    /// How many events there have been that may have changed the page.
    pub events: u64,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Connection {
    pub fn new(transport: Box<dyn Transport>) -> Self {
        let (tabs, frame_sessions, traffic, dialog, downloads, chooser, expected, claim) = Default::default();
        Self {
            transport,
            last_id: 0,
            tabs,
            frame_sessions,
            traffic,
            dialog,
            downloads,
            chooser,
            expected,
            claim,
            events: 0,
        }
    }

    pub fn tab(&self) -> Result<Tab> {
        self.tabs.last().cloned().ok_or(BrowserError::Closed)
    }

    /// Sends a call without waiting for its answer. The browser's own session is the empty one.
    pub fn send(&mut self, session: &str, method: &str, parameters: Value) -> Result<u64> {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": parameters});
        if !session.is_empty() {
            message["sessionId"] = session.into();
        }
        self.transport.send(message.to_string()).map(|()| self.last_id)
    }

    /// A page answers nothing while its dialog is open or its navigation is held, so both end the wait.
    pub fn call(&mut self, session: &str, method: &str, parameters: Value) -> Result<Value> {
        let (id, deadline) = (self.send(session, method, parameters)?, Instant::now() + CALL_LIMIT);
        let had_held_write = self.traffic.has_held_write();
        let refused = |message: String| BrowserError::Refused { method: method.to_owned(), message };
        while Instant::now() < deadline {
            match self.receive(deadline)? {
                Some(Message { id: Some(own), error: Some(error), .. }) if own == id => {
                    return Err(refused(text(&error["message"])));
                }
                Some(answer) if answer.id == Some(id) => return Ok(answer.result),
                _ if session.is_empty() => {}
                _ if self.dialog.is_some() => return Err(BrowserError::Dialog),
                _ if self.traffic.has_held_write() && !had_held_write => {
                    return Err(refused("a write is held".to_owned()));
                }
                _ if self
                    .tabs
                    .iter()
                    .map(|tab| &tab.session)
                    .chain(self.frame_sessions.values())
                    .all(|known| known != session) =>
                {
                    return Err(refused("its tab or frame has closed".to_owned()));
                }
                _ => {}
            }
        }
        Err(BrowserError::TimedOut)
    }

    /// Handles events until something holds or the time is up, and says which.
    pub fn wait(&mut self, limit: Duration, holds: impl Fn(&Self) -> bool) -> Result<bool> {
        let deadline = Instant::now() + limit;
        while !holds(self) && Instant::now() < deadline {
            self.receive(deadline)?;
        }
        Ok(holds(self))
    }

    /// The next message, unhandled.
    pub fn overhear(&mut self, wait: Duration) -> Result<Option<Message>> {
        Ok(self.transport.receive(wait)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Handles one event, or returns one answer.
    fn receive(&mut self, deadline: Instant) -> Result<Option<Message>> {
        let wait = deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1));
        match self.overhear(wait)? {
            Some(event) if event.id.is_none() => {
                self.handle(&event.session_id, &event.method, &event.result).map(|()| None)
            }
            answer => Ok(answer),
        }
    }

    pub fn set_policy(&mut self, policy: Writes) -> Result<()> {
        self.traffic.policy = policy;
        if matches!(policy, Writes::Hold | Writes::HoldAny) {
            return Ok(());
        }
        for exchange in self.traffic.exchanges.iter_mut().filter(|exchange| exchange.state == Delivery::Held) {
            exchange.state = if policy == Writes::Allow { Delivery::Pending } else { Delivery::Blocked };
        }
        std::mem::take(&mut self.traffic.held)
            .iter()
            .try_for_each(|(session, id)| self.resume(session, id, policy == Writes::Allow))
    }

    fn resume(&mut self, session: &str, request: &str, is_sent: bool) -> Result<()> {
        match is_sent {
            true => self.send(session, "Fetch.continueRequest", json!({"requestId": request})),
            // An aborted navigation leaves the page as it is, where another reason would show an error page.
            false => self.send(session, "Fetch.failRequest", json!({"requestId": request, "errorReason": "Aborted"})),
        }
        .map(drop)
    }

    fn handle(&mut self, session: &str, method: &str, event: &Value) -> Result<()> {
        let is_top = |frame: &Value| self.tabs.iter().any(|tab| *frame == *tab.id);
        match method {
            "Target.attachedToTarget" => return self.attached(session, event),
            "Target.detachedFromTarget" => {
                let gone = text(&event["sessionId"]);
                self.tabs.retain(|tab| tab.session != gone);
                self.frame_sessions.retain(|_, session| *session != gone);
                self.dialog.take_if(|dialog| dialog.session == gone);
                self.traffic.detached(&gone);
            }
            "Inspector.targetCrashed" if self.tabs.iter().any(|tab| tab.session == session) => {
                return Err(BrowserError::Crashed);
            }
            "Fetch.requestPaused" => {
                let verdict = self.traffic.judge(session, event, is_top(&event["frameId"]));
                if !matches!(verdict, Verdict::Hold) {
                    self.resume(session, &text(&event["requestId"]), matches!(verdict, Verdict::Send))?;
                }
            }
            "Network.requestWillBeSent" => {
                if event["type"] == "Document" {
                    self.expected.remove(&text(&event["frameId"]));
                }
                self.traffic.started(session, event);
            }
            "Network.responseReceived" => {
                self.traffic.answered(&text(&event["requestId"]), event["response"]["status"].as_u64().unwrap_or(0))
            }
            "Network.loadingFinished" | "Network.loadingFailed" => self.traffic.ended(&text(&event["requestId"])),
            "Page.frameRequestedNavigation" if event["disposition"] == "currentTab" => {
                _ = self.expected.insert(text(&event["frameId"]), Instant::now())
            }
            "Page.windowOpen" => _ = self.expected.insert(String::new(), Instant::now()),
            "Page.frameStoppedLoading" | "Page.navigatedWithinDocument" => {
                _ = self.expected.remove(&text(&event["frameId"]))
            }
            "Page.frameNavigated" => {
                let frame = &event["frame"];
                self.traffic.navigated(&text(&frame["id"]), &text(&frame["loaderId"]), is_top(&frame["id"]));
                self.expected.remove(&text(&frame["id"]));
            }
            "Page.frameDetached" => self.traffic.detached(&text(&event["frameId"])),
            "Page.javascriptDialogOpening" => {
                self.dialog = Some(Dialog {
                    kind: text(&event["type"]),
                    message: text(&event["message"]),
                    session: session.to_owned(),
                });
            }
            "Page.fileChooserOpened" => self.chooser = Some((session.to_owned(), event["backendNodeId"].clone())),
            "Browser.downloadWillBegin" => {
                self.downloads.push(Download {
                    name: text(&event["suggestedFilename"]),
                    is_complete: false,
                    id: text(&event["guid"]),
                    is_running: true,
                });
            }
            "Browser.downloadProgress" => {
                for download in self.downloads.iter_mut().filter(|download| event["guid"] == *download.id) {
                    (download.is_running, download.is_complete) =
                        (event["state"] == "inProgress", event["state"] == "completed");
                }
            }
            _ => return Ok(()),
        }
        self.events += 1;
        Ok(())
    }

    /// A new tab or frame waits until it is watched, so that not even its first request escapes the policy.
    /// The other tabs of an attached browser are let go untouched.
    fn attached(&mut self, parent: &str, event: &Value) -> Result<()> {
        let (target, session) = (&event["targetInfo"], text(&event["sessionId"]));
        let is_tab = target["type"] == "page"
            && (self.claim.take_if(|claim| target["url"] == **claim).is_some()
                || self.tabs.iter().any(|tab| target["openerId"] == *tab.id));
        let is_ours = is_tab
            || !parent.is_empty()
            || target["type"] == "service_worker" && self.traffic.allows(&text(&target["url"]));
        let patterns = ["Document", "XHR", "Fetch", "Ping", "Other"].map(|kind| json!({"resourceType": kind}));
        let mut calls = Vec::new();
        if is_ours {
            calls.push(("Fetch.enable", json!({"patterns": patterns})));
            calls.push((
                "Network.enable",
                json!({"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1 << 16}),
            ));
        }
        if is_tab || is_ours && target["type"] == "iframe" {
            calls.push(("Page.enable", json!({})));
            calls.push(("Page.setInterceptFileChooserDialog", json!({"enabled": true})));
            calls.push((
                "Target.setAutoAttach",
                json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}),
            ));
        }
        if is_tab {
            let (width, height) = VIEWPORT;
            calls.push((
                "Emulation.setDeviceMetricsOverride",
                json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}),
            ));
            calls.push(("Emulation.setFocusEmulationEnabled", json!({"enabled": true})));
            self.tabs.push(Tab { id: text(&target["targetId"]), session: session.clone() });
            if let Some(announced) = self.expected.remove("") {
                self.expected.insert(text(&target["targetId"]), announced);
            }
        } else if is_ours {
            self.frame_sessions.insert(text(&target["targetId"]), session.clone());
        }
        calls.push(("Runtime.runIfWaitingForDebugger", json!({})));
        calls.into_iter().try_for_each(|(method, parameters)| self.send(&session, method, parameters).map(drop))?;
        if !is_ours {
            self.send("", "Target.detachFromTarget", json!({"sessionId": session}))?;
        }
        self.events += 1;
        Ok(())
    }
}
