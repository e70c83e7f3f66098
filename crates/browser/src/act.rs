//! The actions of the run format. Each is one attempt: it is done, or it names its obstacle and nothing was done.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use trodden_page::Action;

use crate::frame::Frame;
use crate::{Browser, BrowserError, Obstacle, Result, Verdict, keys};

/// How long a file chooser may take to open.
const OPENING: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Aim {
    Point(Point),
    Obstacle(Obstacle),
}

/// What a tree doesn't say about an element.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub is_password: bool,
    pub is_checked: bool,
    /// The name under which a form sends it.
    pub name: String,
    /// The origin of its frame.
    pub origin: String,
    /// Whether it is a list of the browser's own.
    pub is_native_list: bool,
    pub is_multiple: bool,
    /// The label and the code of each option of such a list.
    pub options: Vec<(String, String)>,
    pub is_file: bool,
    /// The text of a field that shows it.
    pub value: Option<String>,
    /// The beginning of what it shows, be that a text or a field's value.
    pub shown: String,
}

/// Input that opens a dialog or closes its tab is never acknowledged, and yet it was done.
fn delivered<T>(result: Result<T>) -> Result<()> {
    match result {
        Ok(_) | Err(BrowserError::Dialog | BrowserError::Refused { .. }) => Ok(()),
        Err(error) => Err(error),
    }
}

/// Before any input, a document that has gone is an element that has gone.
fn or_detached<T>(result: Result<T>) -> Result<T> {
    result
        .map_err(|error| if matches!(error, BrowserError::Refused { .. }) { Obstacle::Detached.into() } else { error })
}

impl Browser {
    /// Takes a step on an element of the last look. A drag's value is the ref that it ends on. Follow it with
    /// [`Browser::settle`].
    pub fn act(&mut self, action: &Action, reference: Option<&str>, value: &str) -> Result<()> {
        if !action.answers_dialog() {
            self.connection.traffic.begin_action();
        }
        self.witness_step(action, value);
        let element = || reference.ok_or_else(|| Obstacle::Unsupported(format!("{action} needs an element")));
        match action {
            Action::Click => self.click(element()?),
            Action::Fill => self.fill(element()?, value),
            Action::Select => self.select(element()?, value),
            Action::DoubleClick => self.double_click(element()?),
            Action::Drag => self.drag(element()?, value),
            Action::Prompt => self.answer(true, value),
            Action::Check | Action::Uncheck if self.facts(element()?)?.is_checked == (*action == Action::Check) => {
                Ok(())
            }
            Action::Check | Action::Uncheck => self.click(element()?),
            Action::Hover => self.aim(element()?, true).and_then(|point| self.mouse("mouseMoved", point)),
            Action::Press => self.press(reference, value),
            Action::Upload => self.give_files(element()?, &[value.to_owned()]),
            Action::Goto => self.open(value),
            Action::Back => self.back(),
            Action::Scroll => {
                let tab = self.connection.tab()?;
                let (frame, own) = match reference {
                    Some(reference) => self.resolve(reference)?,
                    None => (Frame::enter(&mut self.connection, &tab.session, &tab.id)?, ""),
                };
                let is_up = value.to_lowercase().contains("up") || value.contains('-');
                frame.ask::<bool>(&mut self.connection, "scroll", json!([own, if is_up { -1 } else { 1 }])).map(drop)
            }
            Action::Dialog => self.answer(!value.eq_ignore_ascii_case("dismiss"), ""),
            Action::Other(name) => Err(Obstacle::Unsupported(format!("the action {name:?} can't be replayed")).into()),
        }
    }

    /// Clicks while some keys are held, as in `Control+Shift`. `Right` among them is the other button, and `Triple`
    /// makes it the third click in a row.
    pub fn click_with(&mut self, reference: &str, held: &str) -> Result<()> {
        self.connection.traffic.begin_action();
        let (Point { x, y }, session) = (self.aim(reference, true)?, self.connection.tab()?.session);
        let modifiers = held.split('+').filter_map(keys::modifier).fold(0, |all, own| all | own);
        let button = if held.contains("Right") { "right" } else { "left" };
        let count = if held.contains("Triple") { 3 } else { 1 };
        let event = |kind: &str| json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": count, "modifiers": modifiers});
        self.mouse("mouseMoved", Point { x, y })?;
        self.connection.send(&session, "Input.dispatchMouseEvent", event("mousePressed"))?;
        delivered(self.connection.call(&session, "Input.dispatchMouseEvent", event("mouseReleased")))
    }

    /// Moves the pointer off whatever it has opened by resting there.
    pub fn park_pointer(&mut self) -> Result<()> {
        self.mouse("mouseMoved", Point { x: f64::from(crate::connection::VIEWPORT.0 - 1), y: 0.0 })
    }

    /// Chooses options of a list of the browser's own by their codes, even if the page draws its own list over it.
    pub fn choose(&mut self, reference: &str, codes: &[String]) -> Result<()> {
        self.connection.traffic.begin_action();
        let (frame, own) = self.resolve(reference)?;
        delivered(frame.ask::<()>(&mut self.connection, "chooseCodes", json!([own, codes])))
    }

    /// Enters a text where the cursor is.
    pub fn insert(&mut self, text: &str) -> Result<()> {
        let session = self.connection.tab()?.session;
        delivered(self.connection.call(&session, "Input.insertText", json!({"text": text})))
    }

    /// Gives files to a field for them, or to the chooser that a click on another element opens.
    pub fn give_files(&mut self, reference: &str, paths: &[String]) -> Result<()> {
        self.connection.traffic.begin_action();
        let files = paths.iter().map(|path| self.uploads.file(path).map_err(Obstacle::Unsupported));
        let files = files.collect::<std::result::Result<Vec<_>, _>>()?;
        let (session, node) = if self.facts(reference)?.is_file {
            let (frame, own) = self.resolve(reference)?;
            let node = frame.describe(&mut self.connection, "element", own)?["backendNodeId"].take();
            (frame.session, node)
        } else {
            self.connection.chooser = None;
            self.click(reference)?;
            self.connection.wait(OPENING, |connection| connection.chooser.is_some())?;
            self.connection.chooser.take().ok_or_else(|| Obstacle::Unsupported("it asks for no file".to_owned()))?
        };
        delivered(self.connection.call(
            &session,
            "DOM.setFileInputFiles",
            json!({"files": files, "backendNodeId": node}),
        ))
    }

    /// Brings an element into view, and checks that it is visible, still, enabled and uncovered.
    pub fn reach(&mut self, reference: &str) -> Result<()> {
        self.aim(reference, true).map(drop)
    }

    pub fn facts(&mut self, reference: &str) -> Result<Facts> {
        let (frame, own) = self.resolve(reference)?;
        Ok(or_detached(frame.ask::<Option<Facts>>(&mut self.connection, "facts", json!([own])))?
            .ok_or(Obstacle::Detached)?)
    }

    /// Whether a field holds a text; nothing if the field is gone.
    pub fn holds(&mut self, reference: &str, text: &str) -> Result<Option<bool>> {
        let (frame, own) = self.resolve(reference)?;
        match frame.ask(&mut self.connection, "holdsText", json!([own, text])) {
            Err(BrowserError::Refused { .. }) => Ok(None),
            held => held,
        }
    }

    fn aim(&mut self, reference: &str, needs_stillness: bool) -> Result<Point> {
        let (mut frame, own) = self.resolve(reference)?;
        let mut aim = or_detached(frame.ask(&mut self.connection, "aim", json!([own, needs_stillness])))?;
        loop {
            match (aim, frame.owner) {
                (Aim::Obstacle(obstacle), _) => return Err(obstacle.into()),
                (Aim::Point(point), None) => return Ok(point),
                (Aim::Point(point), Some((outer, element))) => {
                    frame = self.frames[outer].clone();
                    aim = or_detached(frame.ask(&mut self.connection, "throughFrame", json!([element, point])))?;
                }
            }
        }
    }

    /// Scrolls the box around an element by so many of its heights. False if it is at that end already.
    pub fn scroll(&mut self, reference: &str, screens: f64) -> Result<bool> {
        self.connection.traffic.begin_action();
        let (frame, own) = self.resolve(reference)?;
        or_detached(frame.ask(&mut self.connection, "scroll", json!([own, screens])))
    }

    /// Scrolls a box all the way down, or else all the way up.
    pub fn scroll_to_end(&mut self, reference: &str, is_down: bool) -> Result<()> {
        self.connection.traffic.begin_action();
        let (frame, own) = self.resolve(reference)?;
        or_detached(frame.ask(&mut self.connection, "scrollToEnd", json!([own, is_down])))
    }

    /// All that a field holds or another element shows, unless it is a password.
    pub fn text_of(&mut self, reference: &str) -> Result<String> {
        let (frame, own) = self.resolve(reference)?;
        Ok(or_detached(frame.ask::<Option<String>>(&mut self.connection, "textOf", json!([own])))?
            .ok_or(Obstacle::Detached)?)
    }

    /// Takes the focus from a field, as a person does by going on.
    pub fn leave(&mut self, reference: &str) -> Result<()> {
        let (frame, own) = self.resolve(reference)?;
        delivered(frame.ask::<()>(&mut self.connection, "blur", json!([own])))
    }

    /// Enters a text key by key, for a field that listens to nothing else.
    pub fn type_keys(&mut self, reference: &str, text: &str) -> Result<()> {
        self.act(&Action::Fill, Some(reference), "")?;
        self.connection.traffic.typed.extend((text.len() > 2).then(|| text.to_lowercase()));
        self.press(None, "Home")?;
        text.chars()
            .try_for_each(|key| self.press(None, &if key == '\n' { "Shift+Enter".to_owned() } else { key.to_string() }))
    }

    fn double_click(&mut self, reference: &str) -> Result<()> {
        let Point { x, y } = self.aim(reference, true)?;
        self.click(reference)?;
        let session = self.connection.tab()?.session;
        let event = |kind: &str| json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 2});
        self.connection.send(&session, "Input.dispatchMouseEvent", event("mousePressed"))?;
        delivered(self.connection.call(&session, "Input.dispatchMouseEvent", event("mouseReleased")))
    }

    /// Moves in small steps, since pages begin a drag only after some way and follow it frame by frame.
    fn drag(&mut self, reference: &str, onto: &str) -> Result<()> {
        const STEPS: u32 = 12;
        self.aim(onto, false)?;
        let (from, to) = (self.aim(reference, true)?, self.aim(onto, false)?);
        let (session, (frame, _)) = (self.connection.tab()?.session, self.resolve(reference)?);
        self.mouse("mouseMoved", from)?;
        self.mouse("mousePressed", from)?;
        // A list makes room once the pointer is past the middle of an item.
        let to = Point { y: to.y + 3.0 * (to.y - from.y).clamp(-1.0, 1.0), ..to };
        for step in (1..=STEPS).chain([STEPS - 1, STEPS, STEPS]) {
            let along = |from: f64, to: f64| from + (to - from) * f64::from(step) / f64::from(STEPS);
            let event = json!({"type": "mouseMoved", "x": along(from.x, to.x), "y": along(from.y, to.y), "button": "left", "buttons": 1});
            delivered(self.connection.call(&session, "Input.dispatchMouseEvent", event))?;
            delivered(frame.ask::<()>(&mut self.connection, "nextFrame", json!([])))?;
            // The browser begins a drag, and lets a place accept it, some time after the event that asked for that.
            self.connection.wait(Duration::from_millis(if step < STEPS - 1 { 30 } else { 100 }), |_| false)?;
        }
        self.mouse("mouseReleased", to)
    }

    fn mouse(&mut self, kind: &str, Point { x, y }: Point) -> Result<()> {
        let (button, count) = if kind == "mouseMoved" { ("none", 0) } else { ("left", 1) };
        let event = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": count});
        let session = self.connection.tab()?.session;
        match kind {
            // The release follows at once, and its answer covers both.
            "mousePressed" => self.connection.send(&session, "Input.dispatchMouseEvent", event).map(drop),
            _ => delivered(self.connection.call(&session, "Input.dispatchMouseEvent", event)),
        }
    }

    fn click(&mut self, reference: &str) -> Result<()> {
        let point = self.aim(reference, true)?;
        let (frame, own) = self.resolve(reference)?;
        or_detached(frame.ask::<()>(&mut self.connection, "guard", json!([own])))?;
        let session = self.connection.tab()?.session;
        self.connection.send(
            &session,
            "Input.dispatchMouseEvent",
            json!({"type": "mouseMoved", "x": point.x, "y": point.y}),
        )?;
        self.mouse("mousePressed", point)?;
        self.mouse("mouseReleased", point)?;
        if self.has_missed(&frame) { Err(Obstacle::Moving.into()) } else { Ok(()) }
    }

    /// A click that set something off has hit, and its page may be too busy to say so.
    fn has_missed(&mut self, frame: &Frame) -> bool {
        let connection = &mut self.connection;
        let has_effect = connection.dialog.is_some()
            || !connection.expected.is_empty()
            || connection.traffic.log.exchanges.len() > connection.traffic.action_start;
        !has_effect && frame.ask(connection, "endGuard", json!([])).unwrap_or(false)
    }

    fn fill(&mut self, reference: &str, text: &str) -> Result<()> {
        self.aim(reference, false)?;
        let (frame, own) = self.resolve(reference)?;
        self.connection.traffic.typed.extend((text.len() > 2).then(|| text.to_lowercase()));
        let way: String = or_detached(frame.ask(&mut self.connection, "prepareFill", json!([own, text])))?;
        if way == "keys" {
            self.press(None, "ControlOrMeta+a")?;
        }
        match way.as_str() {
            "set" => Ok(()),
            "type" | "keys" if text.is_empty() => self.press(None, "Delete"),
            "type" | "keys" => {
                let session = self.connection.tab()?.session;
                delivered(self.connection.call(&session, "Input.insertText", json!({"text": text})))?;
                // Older widgets listen for keys and not for input.
                self.press(None, "End")
            }
            "not_editable" => Err(Obstacle::NotEditable.into()),
            _ => Err(Obstacle::Detached.into()),
        }
    }

    fn select(&mut self, reference: &str, label: &str) -> Result<()> {
        self.aim(reference, false)?;
        let (frame, own) = self.resolve(reference)?;
        match frame.ask(&mut self.connection, "choose", json!([own, label])) {
            Ok(Some(false)) => Err(Obstacle::NoOption(label.to_owned()).into()),
            Ok(None) => Err(Obstacle::Unsupported("it is no list of the browser's own".to_owned()).into()),
            chosen => delivered(chosen),
        }
    }

    fn press(&mut self, reference: Option<&str>, chord: &str) -> Result<()> {
        let events =
            keys::events(chord).ok_or_else(|| Obstacle::Unsupported(format!("the key {chord:?} is unknown")))?;
        if let Some(reference) = reference {
            self.aim(reference, false)?;
            let (frame, own) = self.resolve(reference)?;
            or_detached(frame.ask::<()>(&mut self.connection, "focus", json!([own])))?;
        }
        let (session, [down, up]) = (self.connection.tab()?.session, events);
        self.connection.send(&session, "Input.dispatchKeyEvent", down)?;
        delivered(self.connection.call(&session, "Input.dispatchKeyEvent", up))
    }

    fn open(&mut self, url: &str) -> Result<()> {
        if !self.connection.traffic.allows(url) {
            return Err(Obstacle::Unsupported("its address is not on an allowed origin".to_owned()).into());
        }
        // Some apps take a request that names no page of theirs for a forged one.
        let mut pages =
            self.exchanges().iter().filter(|own| own.request.navigates && own.verdict != Some(Verdict::Refuse));
        let home = || Some(format!("{}/", self.fresh_storage[0].as_str()?));
        let referrer = pages.next_back().map(|own| own.whole.address().to_owned()).or_else(home).unwrap_or_default();
        let session = self.connection.tab()?.session;
        self.connection.challenges.unmet = None;
        match self.connection.call(&session, "Page.navigate", json!({"url": url, "referrer": referrer})) {
            Ok(_) if let Some(cause) = self.connection.challenges.unmet => Err(BrowserError::Network(cause.to_owned())),
            Ok(answer) => match answer["errorText"].as_str() {
                // A download, a refused origin and an error page with no body are no failure to connect.
                None | Some("net::ERR_ABORTED" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE") => Ok(()),
                Some(error) => Err(crate::network::failure(error, url)),
            },
            Err(BrowserError::Dialog) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn back(&mut self) -> Result<()> {
        let tab = self.connection.tab()?;
        let history = self.connection.call(&tab.session, "Page.getNavigationHistory", json!({}))?;
        let previous = history["currentIndex"]
            .as_u64()
            .and_then(|current| history["entries"].get(current.checked_sub(1)? as usize));
        match previous.filter(|entry| entry["url"].as_str().is_some_and(|url| url.starts_with("http"))) {
            Some(entry) => {
                self.connection.expected.insert(tab.id, std::time::Instant::now());
                delivered(self.connection.call(
                    &tab.session,
                    "Page.navigateToHistoryEntry",
                    json!({"entryId": entry["id"]}),
                ))
            }
            None if self.connection.tabs.len() > 1 => {
                self.connection.tabs.pop();
                self.connection.call("", "Target.closeTarget", json!({"targetId": tab.id})).map(drop)
            }
            None => Err(Obstacle::Unsupported("there is no page to go back to".to_owned()).into()),
        }
    }

    fn answer(&mut self, accepts: bool, text: &str) -> Result<()> {
        let dialog =
            self.connection.dialog.take().ok_or_else(|| Obstacle::Unsupported("no dialog is open".to_owned()))?;
        delivered(self.connection.call(
            &dialog.session,
            "Page.handleJavaScriptDialog",
            json!({"accept": accepts, "promptText": text}),
        ))
    }
}
