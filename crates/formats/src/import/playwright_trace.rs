//! Playwright's traces. Only their events are unpacked: the calls, what each selector resolved to, the addresses, and
//! the requests with their small bodies.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use trodden_page::{Action, Element, Evidence, Outcome};

use super::playwright_network::{Archive, attach, unpacked};
use super::{Entry, element, items, page_at, text};
use crate::Problem;

/// How large an archive may be, and how large its events once they are unpacked.
pub const MAX_BYTES: u64 = 256 << 20;
/// The calls of a page, a frame or an element that change nothing begin so.
const HARMLESS: [&str; 18] = [
    "__wait",
    "expect",
    "wait",
    "screenshot",
    "title",
    "content",
    "is",
    "get",
    "inner",
    "text",
    "input",
    "query",
    "close",
    "set",
    "aria",
    "focus",
    "scroll",
    "bring",
];

#[derive(Default)]
struct Call {
    start: Value,
    log: Vec<String>,
    url: String,
    error: String,
}

/// Gives the archive, for the bodies that its events name.
fn events(archive: impl Read, mut hear: impl FnMut(Value)) -> Result<Archive, Problem> {
    let broken = |error: zip::result::ZipError| Problem::Archive(error.to_string());
    let mut bytes = Vec::new();
    archive.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    let mut room = MAX_BYTES.checked_sub(bytes.len() as u64).map(|_| MAX_BYTES).ok_or(Problem::ArchiveSize)?;
    let (mut archive, mut has_trace) = (zip::ZipArchive::new(Cursor::new(bytes)).map_err(broken)?, false);
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(broken)?;
        let is_trace = file.name_raw().ends_with(b".trace");
        if !is_trace && !file.name_raw().ends_with(b".network") {
            continue;
        }
        // Its stated size refuses most at once, and one that lies is read no further than it says.
        let size = file.size();
        (room, has_trace) = (room.checked_sub(size).ok_or(Problem::ArchiveSize)?, has_trace || is_trace);
        let mut lines = BufReader::new(unpacked(file).take(size + 1));
        (&mut lines)
            .split(b'\n')
            .try_for_each(|line| line.map(|line| serde_json::from_slice(&line).into_iter().for_each(&mut hear)))?;
        if lines.get_ref().limit() == 0 {
            return Err(Problem::ArchiveSize);
        }
    }
    if has_trace {
        Ok(archive)
    } else {
        Err(Problem::Archive("it holds no Playwright trace; unpack it, and give its files".to_owned()))
    }
}

pub fn read(archive: impl Read) -> Result<Entry, Problem> {
    let (mut entry, mut calls, mut places) = (Entry::default(), Vec::<Call>::new(), HashMap::<String, usize>::new());
    let (mut has_failed, mut last_url) = (false, String::new());
    let mut exchanges: Vec<Value> = Vec::new();
    let mut archive = events(archive, |mut event| {
        let kind = text(&event["type"]);
        if kind == "resource-snapshot" {
            return exchanges.push(event["snapshot"].take());
        }
        // Before version 4 a call is one event, with its end in it.
        let mut event =
            if kind == "action" && event["metadata"].is_object() { event["metadata"].take() } else { event };
        let id = [&event["callId"], &event["id"], &event["snapshot"]["callId"]].map(text).concat();
        if matches!(kind.as_str(), "before" | "action") && event["class"] != "Test" {
            places.insert(id.clone(), calls.len());
            calls.push(Call { start: event.clone(), ..Call::default() });
        }
        let snapshot = event.get_mut("snapshot").map(Value::take).unwrap_or_default();
        if snapshot["isMainFrame"] == true {
            last_url = text(&snapshot["frameUrl"]);
        }
        has_failed |= kind == "error";
        if kind == "context-options" && entry.title.is_empty() {
            entry.title = text(&event["title"]).rsplit('›').next().unwrap_or_default().trim().to_owned();
        }
        if let Some(call) = places.get(&id).map(|&at| &mut calls[at]) {
            call.log.extend(items(&event["log"]).iter().chain([&event["message"]]).map(text));
            call.error += &[&event["error"]["message"], &event["error"]["error"]["message"]].map(text).concat();
            if snapshot["isMainFrame"] == true && call.url.is_empty() {
                call.url.clone_from(&last_url);
            }
        }
    })?;
    let mut starts = Vec::new();
    for call in &calls {
        let before = entry.run.steps.len();
        carry(&mut entry, call);
        if let Some(step) = entry.run.steps.get_mut(before) {
            (step.page, step.error) = (page_at(&call.url), call.error.lines().next().map(str::to_owned));
            starts.push(call.start["startTime"].as_f64().unwrap_or(0.0));
        }
    }
    attach(&mut entry.run.steps, &starts, &exchanges, &mut archive);
    if entry.run.steps.first().is_some_and(|first| first.page.is_none()) {
        entry = entry.starting_there();
    }
    // The last snapshot may be from before the last step's page came.
    let fetched =
        entry.run.steps.last().and_then(|last| last.requests.as_ref()?.iter().rfind(|request| request.navigates));
    let redirected =
        fetched.and_then(|request| request.reply.as_ref()).map(|reply| &reply.location).filter(|to| !to.is_empty());
    entry.run.final_page = page_at(redirected.unwrap_or(&last_url));
    // A test that asserted something is a check of its run.
    let has_failed = has_failed || calls.last().is_some_and(|last| !last.error.is_empty());
    let has_asserted = calls.iter().any(|call| call.start["method"] == "expect");
    entry.presumed =
        (has_failed || has_asserted).then_some(Outcome { success: !has_failed, evidence: Evidence::Check });
    Ok(entry)
}

/// The last part of a selector, such as `internal:role=button[name="Save"i]`.
fn described(selector: &str) -> Element {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("a fixed pattern"));
    let parts = selector
        .split(" >> ")
        .filter(|part| !part.starts_with("nth=") && !part.starts_with("internal:has") && !part.starts_with("visible="));
    let last = parts.last().unwrap_or_default().trim_start_matches("internal:");
    let quoted = || QUOTED.find(last).and_then(|found| serde_json::from_str(found.as_str()).ok());
    match last.split_once('=') {
        Some(("role", rest)) => Element {
            role: rest.split('[').next().unwrap_or(rest).to_owned(),
            name: quoted().unwrap_or_default(),
            ..Element::default()
        },
        Some(("label" | "text" | "attr", rest)) => {
            Element { name: quoted().unwrap_or_else(|| rest.to_owned()), ..Element::default() }
        }
        Some(("testid", _)) => element::of_markup("", [("data-testid".to_owned(), quoted().unwrap_or_default())], ""),
        Some(("id", id)) => element::of_markup("", [("id".to_owned(), id.to_owned())], ""),
        Some(("css" | "xpath", rest)) => element::of_selector(rest),
        _ => element::of_selector(last),
    }
}

fn carry(entry: &mut Entry, call: &Call) {
    let (method, given) = (text(&call.start["method"]), &call.start["params"]);
    let target = |action: &Action| {
        let resolved = call.log.iter().rev().find_map(|line| element::of_html(line.split_once("resolved to ")?.1));
        given
            .get("selector")
            .map(|selector| element::merged([described(&text(selector))].into_iter().chain(resolved), action))
    };
    let first = |list: &str, keys: [&str; 3]| {
        keys.map(|key| text(&given[list][0][key])).into_iter().find(|found| !found.is_empty())
    };
    let (action, value) = match method.as_str() {
        "goto" => return entry.visit(&text(&given["url"])),
        "click" | "tap" if given.get("button").is_none_or(|button| button == "left") => (Action::Click, None),
        "dblclick" => (Action::DoubleClick, None),
        "accept" if given["promptText"].is_string() => (Action::Prompt, Some(text(&given["promptText"]))),
        "selectOption" if first("options", ["label", "valueOrLabel", ""]).is_none() => {
            entry.push(
                Action::Select,
                target(&Action::Select).map(element::chosen_by_value),
                first("options", ["value", "", ""]),
            );
            return;
        }
        "hover" | "check" | "uncheck" => (Action::from(method), None),
        "fill" => (Action::Fill, Some(text(&given["value"]))),
        "type" => (Action::Fill, Some(text(&given["text"]))),
        "selectOption" => (Action::Select, first("options", ["label", "valueOrLabel", "value"])),
        "press" | "keyboardPress" => (Action::Press, Some(text(&given["key"]))),
        "goBack" => (Action::Back, None),
        "accept" | "dismiss" => (Action::Dialog, Some(method)),
        _ if method == "setInputFiles" => return entry.cannot_carry(&method, target(&Action::Click)),
        _ if ![&call.start["class"], &call.start["type"]]
            .iter()
            .any(|class| matches!(class.as_str(), Some("Page" | "Frame" | "ElementHandle"))) =>
        {
            return;
        }
        _ if HARMLESS.iter().any(|start| method.starts_with(start)) => return entry.pass_over(&method),
        _ => return entry.cannot_carry(&method, target(&Action::Click)),
    };
    entry.push(action.clone(), target(&action), value);
}
