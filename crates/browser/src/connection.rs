//! Calls and events. One thread does both: events are handled while a call waits for its answer.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use trodden_page::text::without_lone_surrogates;

use crate::evidence::{self, Evidence};
use crate::log::{self, MAX_REPLY_BYTES, Verdict};
use crate::traffic::Traffic;
use crate::transport::Transport;
use crate::{BrowserError, Result};

pub const VIEWPORT: (u32, u32) = (1280, 900);
/// The binding through which `channels.js` asks the gate.
const SOCKET_BINDING: &str = "troddenSends";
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
    pub id: Option<u64>,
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
    /// What the steps have done, if they are to be a tool's example.
    pub evidence: Option<Evidence>,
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
    /// How many documents the tabs have begun to show.
    pub pages: u64,
    pub hurry: crate::hurry::Hurry,
    /// Whether the browser or its profile outlives the connection.
    pub is_lasting: bool,
    /// How much longer than others the call under way may take.
    pub grace: Duration,
    /// The sessions and contexts that have been sent our script. A new process counts its contexts from the start.
    pub scripted: HashSet<(String, Option<u64>)>,
    /// The parameters that name its private context, if it has one.
    pub context: Value,
    pub challenges: crate::network::Challenges,
    /// The language and the time zone that were asked for, and the calls that give them to a tab or a frame.
    pub locale: (String, String),
    pub emulation: Vec<(&'static str, Value)>,
    /// For each call that asks for a reply's body: the session, the request if it is paused, and its exchange.
    bodies: HashMap<u64, (String, Option<String>, usize)>,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The calls that make a session report its requests and their replies. With `is_gated`, it waits for a verdict on each.
pub fn network_calls(is_gated: bool) -> [(&'static str, Value); 2] {
    let gated = [json!({"urlPattern": "*"})];
    // The body of a reply that the page never reads can only be had while the reply is paused.
    let replies = ["Document", "XHR", "Fetch"].map(|kind| json!({"resourceType": kind, "requestStage": "Response"}));
    let patterns: Vec<Value> = gated.into_iter().filter(|_| is_gated).chain(replies).collect();
    [
        ("Fetch.enable", json!({"patterns": patterns, "handleAuthRequests": is_gated})),
        (
            "Network.enable",
            json!({"maxTotalBufferSize": 2 * MAX_REPLY_BYTES, "maxResourceBufferSize": MAX_REPLY_BYTES, "maxPostDataSize": 1 << 22}),
        ),
    ]
}

/// Whether a pause is that of a reply, and not of a request.
fn is_reply(paused: &Value) -> bool {
    !paused["responseStatusCode"].is_null() || !paused["responseErrorReason"].is_null()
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
            evidence: None,
            events: 0,
            pages: 0,
            hurry: Default::default(),
            is_lasting: false,
            grace: Duration::ZERO,
            scripted: HashSet::new(),
            context: json!({}),
            challenges: Default::default(),
            locale: Default::default(),
            emulation: Vec::new(),
            bodies: HashMap::new(),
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

    /// A page answers nothing while its dialog is open, so that ends the wait.
    pub fn call(&mut self, session: &str, method: &str, parameters: Value) -> Result<Value> {
        let (id, deadline) = (self.send(session, method, parameters)?, Instant::now() + CALL_LIMIT + self.grace);
        let refused = |message: String| BrowserError::Refused { method: method.to_owned(), message };
        while Instant::now() < deadline {
            match self.receive(deadline)? {
                None if !session.is_empty() && self.hurry.is_out_of_time() => return Err(BrowserError::CalledOff),
                Some(Message { id: Some(own), error: Some(error), .. }) if own == id => {
                    return Err(refused(text(&error["message"]).to_owned()));
                }
                Some(answer) if answer.id == Some(id) => return Ok(answer.result),
                _ if session.is_empty() => {}
                _ if self.dialog.is_some() => return Err(BrowserError::Dialog),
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
            if self.hurry.is_out_of_time() {
                return Err(BrowserError::CalledOff);
            }
            self.receive(deadline)?;
        }
        Ok(holds(self))
    }

    /// The next message. What it says of requests has been noted, and nothing else has been done about it.
    pub fn overhear(&mut self, wait: Duration) -> Result<Option<Message>> {
        let Some(bytes) = self.transport.receive(wait)? else { return Ok(None) };
        // Chromium passes a binary body on as text, with halves of characters that strict JSON has no place for.
        let text = String::from_utf8_lossy(&bytes);
        let message: Message = serde_json::from_str(&text)
            .or_else(|error| without_lone_surrogates(&text).map_or(Err(error), |mended| serde_json::from_str(&mended)))
            .map_err(|error| BrowserError::Unreadable(error.to_string()))?;
        self.note_traffic(&message).map(|()| Some(message))
    }

    fn note_traffic(&mut self, Message { id, method, session_id: session, result: event, .. }: &Message) -> Result<()> {
        let (request, traffic) = (text(&event["requestId"]), &mut self.traffic);
        if let Some((session, paused, exchange)) = id.and_then(|id| self.bodies.remove(&id)) {
            traffic.log.add_body(exchange, event);
            return paused.map_or(Ok(()), |paused| self.resume(&session, &paused, true));
        }
        match method.as_str() {
            "Fetch.requestPaused" if is_reply(event) => {
                let id = text(&event["networkId"]);
                if traffic.log.index(id).is_some() {
                    // Only a pause shows the bytes of a Blob, and those of a large body.
                    traffic.log.begin(id, &event["request"], event["resourceType"] == "Document");
                }
                traffic.log.answer(id, &event["responseStatusCode"], None);
                let exchange = traffic.log.index(id).filter(|_| log::has_readable_body(event));
                let Some(exchange) = exchange else { return self.resume(session, request, true) };
                traffic.log.expect_body(id, &event["responseHeaders"]);
                let call = self.send(session, "Fetch.getResponseBody", json!({"requestId": request}))?;
                self.bodies.insert(call, (session.clone(), Some(request.to_owned()), exchange));
            }
            "Network.requestWillBeSent" => traffic.started(session, request, text(&event["type"]), event),
            "Network.responseReceived" => traffic.answered(request, &event["response"]),
            "Network.loadingFinished" | "Network.loadingFailed" => {
                let unread = traffic.log.lacking_body(request);
                traffic.ended(request);
                if let Some(exchange) = unread {
                    let call = self.send(session, "Network.getResponseBody", json!({"requestId": request}))?;
                    self.bodies.insert(call, (session.clone(), None, exchange));
                }
            }
            "Network.webSocketCreated" => traffic.log.open_socket(request, text(&event["url"])),
            "Network.webSocketFrameReceived" => {
                traffic.log.receive_message(request, &log::message_text(&event["response"]), traffic.action_start);
            }
            _ => {}
        }
        Ok(())
    }

    /// Handles one event, or returns one answer.
    fn receive(&mut self, deadline: Instant) -> Result<Option<Message>> {
        // A wait is cut into short ones, so that the caller notices in time when the task is called off.
        let wait = deadline.saturating_duration_since(Instant::now());
        let wait = wait.clamp(Duration::from_millis(1), Duration::from_millis(250));
        match self.overhear(wait)? {
            Some(event) if event.id.is_none() => {
                self.handle(&event.session_id, &event.method, &event.result).map(|()| None)
            }
            answer => Ok(answer),
        }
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
                let gone = text(&event["sessionId"]).to_owned();
                self.tabs.retain(|tab| tab.session != gone);
                self.frame_sessions.retain(|_, session| *session != gone);
                self.dialog.take_if(|dialog| dialog.session == gone);
                self.traffic.detached(&gone);
            }
            "Inspector.targetCrashed" if self.tabs.iter().any(|tab| tab.session == session) => {
                return Err(BrowserError::Crashed);
            }
            "Fetch.requestPaused" if !is_reply(event) => {
                // The browser's own session holds a request a second time, and only its id shows that it is the same.
                let is_sent = session.is_empty() && event["networkId"].is_null()
                    || self.traffic.admits(session, event, is_top(&event["frameId"]));
                self.resume(session, text(&event["requestId"]), is_sent)?;
            }
            "Fetch.authRequired" => {
                let answer = self.challenges.answer(event, self.traffic.allows(text(&event["request"]["url"])));
                self.send(
                    session,
                    "Fetch.continueWithAuth",
                    json!({"requestId": event["requestId"], "authChallengeResponse": answer}),
                )?;
            }
            "Runtime.bindingCalled" if event["name"] == SOCKET_BINDING => return self.gate_message(session, event),
            "Runtime.bindingCalled" if event["name"] == evidence::BINDING => {
                if let Some(evidence) = &mut self.evidence {
                    evidence.hear(text(&event["payload"]), self.traffic.log.exchanges.len());
                }
                return Ok(());
            }
            "Network.requestWillBeSent" if event["type"] == "Document" => {
                _ = self.expected.remove(text(&event["frameId"]))
            }
            "Network.responseReceived" if event["type"] == "Document" && is_top(&event["frameId"]) => {
                self.traffic.page_status = event["response"]["status"].as_u64().unwrap_or(0) as u16;
            }
            "Network.requestWillBeSent"
            | "Network.responseReceived"
            | "Network.loadingFinished"
            | "Network.loadingFailed"
            | "Network.webSocketFrameReceived" => {}
            "Page.frameRequestedNavigation" if event["disposition"] == "currentTab" => {
                _ = self.expected.insert(text(&event["frameId"]).to_owned(), Instant::now())
            }
            "Page.windowOpen" => _ = self.expected.insert(String::new(), Instant::now()),
            "Page.frameStoppedLoading" | "Page.navigatedWithinDocument" => {
                _ = self.expected.remove(text(&event["frameId"]))
            }
            "Page.frameNavigated" => {
                let frame = &event["frame"];
                let is_top = is_top(&frame["id"]);
                self.traffic.navigated(text(&frame["id"]), text(&frame["loaderId"]), is_top);
                self.pages += u64::from(is_top);
                self.expected.remove(text(&frame["id"]));
            }
            "Runtime.executionContextCreated" => {
                self.scripted.remove(&(session.to_owned(), event["context"]["id"].as_u64()));
                return Ok(());
            }
            "Page.frameDetached" => self.traffic.detached(text(&event["frameId"])),
            "Page.javascriptDialogOpening" => {
                self.dialog = Some(Dialog {
                    kind: text(&event["type"]).to_owned(),
                    message: text(&event["message"]).to_owned(),
                    session: session.to_owned(),
                });
            }
            // A dialog that is still known as open has been answered by a person.
            "Page.javascriptDialogClosed" if self.dialog.take().is_some() => {
                let (action, value) = evidence::answer_of(event);
                if let Some(evidence) = &mut self.evidence {
                    evidence.note_browser_step(&action, value, String::new(), self.traffic.log.exchanges.len());
                }
            }
            "Page.fileChooserOpened" => self.chooser = Some((session.to_owned(), event["backendNodeId"].clone())),
            "Browser.downloadWillBegin" => {
                self.evidence.iter_mut().for_each(Evidence::note_download);
                self.downloads.push(Download {
                    name: text(&event["suggestedFilename"]).to_owned(),
                    is_complete: false,
                    id: text(&event["guid"]).to_owned(),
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

    /// Tells `channels.js` whether a message that it holds may be sent.
    fn gate_message(&mut self, session: &str, event: &Value) -> Result<()> {
        let held: Value = serde_json::from_str(text(&event["payload"])).unwrap_or_default();
        let exchange = self.traffic.log.send_message(text(&held["url"]).to_owned(), text(&held["text"]));
        let is_sent = self.traffic.judge(exchange) != Verdict::Refuse;
        let expression =
            format!("globalThis[Symbol.for('trodden')].release({}, {is_sent})", held["id"].as_u64().unwrap_or(0));
        self.send(
            session,
            "Runtime.evaluate",
            json!({"expression": expression, "contextId": event["executionContextId"]}),
        )
        .map(drop)
    }

    pub fn witness_calls(&self) -> Vec<(&'static str, Value)> {
        self.evidence.iter().flat_map(|evidence| Evidence::calls(Some(evidence), evidence::GROUNDWORK)).collect()
    }

    /// The calls that put a document or a worker behind the gate.
    fn gate_calls(&self, is_document: bool) -> Vec<(&'static str, Value)> {
        let script = format!("({})({})", include_str!("script/channels.js"), self.is_lasting);
        let mut calls = Vec::from(network_calls(true));
        calls.push(("Network.setBypassServiceWorker", json!({"bypass": self.is_lasting})));
        calls.push(("Runtime.enable", json!({})));
        calls.push(("Runtime.addBinding", json!({"name": SOCKET_BINDING})));
        if is_document {
            calls.push(("Page.enable", json!({})));
            calls.push(("Page.addScriptToEvaluateOnNewDocument", json!({"source": script})));
            calls.push(("Page.setInterceptFileChooserDialog", json!({"enabled": true})));
            calls.extend(self.witness_calls());
            calls.extend(self.emulation.clone());
        } else {
            calls.push(("Runtime.evaluate", json!({"expression": script})));
        }
        calls.push((
            "Target.setAutoAttach",
            json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}),
        ));
        calls
    }

    /// A new tab, frame or worker waits until it is watched, so that not even its first request escapes the gate.
    /// The other tabs of an attached browser are let go untouched.
    fn attached(&mut self, parent: &str, event: &Value) -> Result<()> {
        let (target, session) = (&event["targetInfo"], text(&event["sessionId"]).to_owned());
        // The headless shell announces a tab before it has its address.
        let is_unnamed = target["url"] == "" && target["openerId"].is_null();
        let is_tab = target["type"] == "page"
            && (self.claim.take_if(|claim| target["url"] == **claim || is_unnamed).is_some()
                || self.tabs.iter().any(|tab| target["openerId"] == *tab.id));
        let is_ours = is_tab
            || !parent.is_empty()
            || matches!(text(&target["type"]), "service_worker" | "shared_worker")
                && self.traffic.allows(text(&target["url"]).trim_start_matches("blob:"));
        let mut calls = if is_ours { self.gate_calls(is_tab || target["type"] == "iframe") } else { Vec::new() };
        if is_tab {
            let (width, height) = VIEWPORT;
            calls.push((
                "Emulation.setDeviceMetricsOverride",
                json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}),
            ));
            calls.push(("Emulation.setFocusEmulationEnabled", json!({"enabled": true})));
            calls.push(("Page.setPrerenderingAllowed", json!({"isAllowed": false})));
            self.tabs.push(Tab { id: text(&target["targetId"]).to_owned(), session: session.clone() });
            if let Some(announced) = self.expected.remove("") {
                self.expected.insert(text(&target["targetId"]).to_owned(), announced);
            }
        } else if is_ours {
            self.frame_sessions.insert(text(&target["targetId"]).to_owned(), session.clone());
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
