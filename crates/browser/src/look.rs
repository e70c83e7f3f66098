//! Reading the page, frames included, and waiting for it.

use std::time::{Duration, Instant};

use base64::Engine;
use serde::Deserialize;
use serde_json::json;
use trodden_page::Page;
use trodden_page::run::Code;

use crate::connection::Connection;
use crate::frame::Frame;
use crate::{Browser, BrowserError, Obstacle, Result};

const MAX_FRAMES: usize = 24;
/// How many elements of a frame are asked for a closed shadow root in one look, and how deep such roots may nest.
const MAX_SUSPECTS: usize = 60;
const SHADOW_DEPTH: usize = 4;
/// A document has settled when it hasn't changed for this many milliseconds, or has kept changing for that many.
const STILL: (u32, u32) = (12, 300);
/// How long an announced navigation or tab may take to begin.
const ANNOUNCED: Duration = Duration::from_millis(1500);
/// How often a page that sends no events is asked whether it has changed.
const POLL: Duration = Duration::from_millis(25);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Seen {
    url: String,
    title: String,
    lines: Vec<String>,
    frames: Vec<Inset>,
    suspects: usize,
    is_cut: bool,
}

/// Where a frame's lines belong among those of the document around it.
#[derive(Deserialize)]
struct Inset {
    line: usize,
    r#ref: String,
    indent: String,
}

fn is_loading(connection: &Connection) -> bool {
    connection.traffic.is_busy()
        || connection.expected.values().any(|announced| announced.elapsed() < ANNOUNCED)
        || connection.downloads.iter().any(|download| download.is_running)
}

fn is_interrupted(connection: &Connection) -> bool {
    connection.dialog.is_some()
}

impl Browser {
    /// The current tab. Its refs serve until the next look. A password field shows dots, whatever it holds.
    pub fn look(&mut self) -> Result<Page> {
        let mut attempts = 0;
        loop {
            (self.frames, self.is_cut, self.events_seen) = (Vec::new(), false, self.connection.events);
            let tab = self.connection.tab()?;
            match Frame::enter(&mut self.connection, &tab.session, &tab.id).and_then(|top| self.read(top, "")) {
                Ok(seen) => {
                    return Ok(Page {
                        url: seen.url,
                        title: seen.title,
                        tree: seen.lines.join("\n"),
                        elements: Vec::new(),
                    });
                }
                // The document was replaced while it was being read.
                Err(BrowserError::Refused { .. } | BrowserError::Script(_)) if attempts < 5 => attempts += 1,
                Err(error) => return Err(error),
            }
            self.settle(ANNOUNCED)?;
        }
    }

    /// Whether the last look left out part of a very large page.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    fn read(&mut self, frame: Frame, indent: &str) -> Result<Seen> {
        let index = self.frames.len();
        let arguments = json!([if index == 0 { String::new() } else { format!("f{index}") }, indent]);
        let mut seen: Seen = frame.ask(&mut self.connection, "look", arguments.clone())?;
        for _ in 0..SHADOW_DEPTH {
            if !frame.open_shadows(&mut self.connection, seen.suspects.min(MAX_SUSPECTS))? {
                break;
            }
            seen = frame.ask(&mut self.connection, "look", arguments.clone())?;
        }
        self.frames.push(frame.clone());
        self.is_cut |= seen.is_cut;
        let mut added = 0;
        for inset in std::mem::take(&mut seen.frames) {
            match self.read_inset(&frame, index, &inset) {
                Ok(lines) => {
                    let at = inset.line + added;
                    added += lines.len();
                    seen.lines.splice(at..at, lines);
                }
                // A frame that is loading or has gone is empty for now.
                Err(BrowserError::Refused { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(seen)
    }

    fn read_inset(&mut self, outer: &Frame, index: usize, inset: &Inset) -> Result<Vec<String>> {
        let element = outer.describe(&mut self.connection, "element", &inset.r#ref)?;
        let Some(id) = element["frameId"].as_str().filter(|_| self.frames.len() < MAX_FRAMES) else {
            return Ok(Vec::new());
        };
        let mut inner = Frame::enter(&mut self.connection, &outer.session, id)?;
        inner.owner = Some((index, inset.r#ref.clone()));
        Ok(self.read(inner, &inset.indent)?.lines)
    }

    /// The frame of a ref from the last look, and the ref within it.
    pub(crate) fn resolve<'a>(&self, reference: &'a str) -> Result<(Frame, &'a str)> {
        let (prefix, own) = reference.split_at(reference.find('e').ok_or(Obstacle::Detached)?);
        let index = prefix.strip_prefix('f').map_or(Some(0), |index| index.parse().ok());
        Ok((index.and_then(|index: usize| self.frames.get(index)).ok_or(Obstacle::Detached)?.clone(), own))
    }

    /// Waits for what the last action set off: its navigation, its requests and the changes that they make. The
    /// page's own polls are not waited for. A dialog ends the wait. False if the time ran out.
    pub fn settle(&mut self, limit: Duration) -> Result<bool> {
        let deadline = Instant::now() + limit;
        while Instant::now() < deadline {
            if !self.connection.wait(POLL, |connection| is_interrupted(connection) || !is_loading(connection))? {
                continue;
            } else if is_interrupted(&self.connection) {
                return Ok(true);
            }
            let tab = self.connection.tab()?;
            let still = Frame::enter(&mut self.connection, &tab.session, &tab.id)
                .and_then(|top| top.ask::<()>(&mut self.connection, "still", json!(STILL)));
            match still {
                Ok(()) if !is_loading(&self.connection) && self.connection.tab()?.id == tab.id => return Ok(true),
                Err(error @ (BrowserError::Closed | BrowserError::Crashed | BrowserError::CalledOff)) => {
                    return Err(error);
                }
                Ok(()) => {}
                Err(_) => drop(self.connection.wait(POLL, is_interrupted)?),
            }
        }
        Ok(false)
    }

    /// Waits until the page may differ from the last look. False if it stayed as it was.
    pub fn await_change(&mut self, limit: Duration) -> Result<bool> {
        let (deadline, events) = (Instant::now() + limit, self.connection.events);
        while !self.has_changed() {
            if self.connection.wait(POLL, |connection| connection.events != events)? {
                break;
            } else if Instant::now() > deadline {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether nothing has happened since the last look, and nothing is about to.
    pub fn is_as_seen(&mut self) -> bool {
        !self.has_changed() && self.connection.events == self.events_seen && !is_loading(&self.connection)
    }

    /// Whether a document has changed since the last look.
    pub fn has_changed(&mut self) -> bool {
        self.frames.iter().any(|frame| frame.ask(&mut self.connection, "hasChanged", json!([])).unwrap_or(true))
    }

    /// The code of each option that is chosen and each box that is ticked, in the frames of the last look.
    pub fn codes(&mut self) -> Vec<Code> {
        let of_frame =
            |frame: &Frame| frame.ask::<Vec<Code>>(&mut self.connection, "codes", json!([])).unwrap_or_default();
        self.frames.iter().flat_map(of_frame).collect()
    }

    /// Whether any request of the page is open, be it only a poll.
    pub fn has_open_requests(&self) -> bool {
        !self.connection.traffic.is_idle()
    }

    /// The visible part of the current tab, as a PNG. Each of `hidden` is blanked wherever it is shown.
    pub fn screenshot(&mut self, hidden: &[&str]) -> Result<Vec<u8>> {
        let tab = self.connection.tab()?;
        self.look()?;
        for frame in &self.frames {
            frame.ask::<()>(&mut self.connection, "conceal", json!([hidden]))?;
        }
        let picture = self.connection.call(&tab.session, "Page.captureScreenshot", json!({"format": "png"}));
        for frame in &self.frames {
            frame.ask::<()>(&mut self.connection, "conceal", json!([[]]))?;
        }
        base64::engine::general_purpose::STANDARD
            .decode(picture?["data"].as_str().unwrap_or_default())
            .map_err(|error| BrowserError::Script(error.to_string()))
    }
}
