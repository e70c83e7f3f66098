//! The JSON of Chrome's Recorder panel.

use serde_json::Value;
use trodden_page::run::Chooser;
use trodden_page::{Action, Element};

use super::{BY_A_PERSON, Entry, element, items, text};

const MODIFIERS: [&str; 4] = ["Shift", "Control", "Alt", "Meta"];

/// A selector is a string, or a list of them that goes through shadow roots.
fn described(selector: &Value) -> Element {
    let own = text(items(selector).last().unwrap_or(selector));
    let outer = items(selector).first().map(text).unwrap_or_default();
    match own.split_once('/') {
        Some(("aria", named)) => {
            let (name, role) = named.split_once("[role=\"").unwrap_or((named, ""));
            // A picture without a name is known by the control around it.
            match outer.strip_prefix("aria/").filter(|_| name.is_empty() && outer != own) {
                Some(name) => Element { name: name.split('[').next().unwrap_or(name).to_owned(), ..Element::default() },
                None => Element {
                    name: name.to_owned(),
                    role: role.trim_end_matches(['"', ']']).to_owned(),
                    ..Element::default()
                },
            }
        }
        Some(("text", name)) => Element { name: name.to_owned(), ..Element::default() },
        Some(("xpath" | "pierce", path)) => element::of_selector(path),
        _ => element::of_selector(&own),
    }
}

/// Nothing for another tool's file. Many have steps of these types, and name their elements in other ways.
pub fn read(file: &Value) -> Option<Entry> {
    let has_element =
        |step: &&Value| ["click", "doubleClick", "hover", "change"].contains(&text(&step["type"]).as_str());
    if !items(&file["steps"]).iter().filter(has_element).all(|step| step["selectors"].is_array()) {
        return None;
    }
    let (mut entry, mut held) =
        (Entry { title: text(&file["title"]), presumed: BY_A_PERSON, ..Entry::default() }, Vec::new());
    for step in items(&file["steps"]) {
        let (kind, key) = (text(&step["type"]), text(&step["key"]));
        let target = |action: &Action| {
            // The text of a field is what it holds.
            let selectors = items(&step["selectors"])
                .iter()
                .filter(|selector| *action != Action::Fill || !selector.to_string().contains("\"text/"));
            Some(element::merged(selectors.map(described), action))
        };
        match kind.as_str() {
            "navigate" => entry.visit(&text(&step["url"])),
            "click" if step["button"].is_null() || step["button"] == "primary" => {
                _ = entry.push(Action::Click, target(&Action::Click), None)
            }
            "doubleClick" => entry.double_click(target(&Action::Click)),
            "hover" => _ = entry.push(Action::Hover, target(&Action::Hover), None),
            "change" => {
                let is_list = target(&Action::Fill).is_some_and(|target| target.tag == "select");
                let action = if is_list { Action::Select } else { Action::Fill };
                let field = target(&action).map(|field| if is_list { element::chosen_by_value(field) } else { field });
                entry.push(action, field, Some(text(&step["value"])));
            }
            "keyDown" if MODIFIERS.contains(&key.as_str()) => held.push(key),
            // A single character is part of what a change records, and may be part of a password.
            "keyDown" if key.chars().count() == 1 && held.iter().all(|key| key == "Shift") => {
                entry.pass_over("a key that was typed")
            }
            "keyDown" => _ = entry.push(Action::Press, None, Some([held.as_slice(), &[key]].concat().join("+"))),
            "keyUp" => held.retain(|modifier| *modifier != key),
            "setViewport"
            | "scroll"
            | "waitForElement"
            | "waitForExpression"
            | "emulateNetworkConditions"
            | "close" => entry.pass_over(&kind),
            "click" => entry.cannot_carry("a click with another button", target(&Action::Click)),
            _ => entry.cannot_carry(&kind, step.get("selectors").and_then(|_| target(&Action::Click))),
        }
    }
    entry.run.steps.iter_mut().for_each(|step| step.by = Some(Chooser::Person));
    Some(entry.starting_there())
}
