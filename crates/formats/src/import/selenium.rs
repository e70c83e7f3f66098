//! Selenium IDE's project files. Each test is a run.

use serde_json::Value;
use trodden_page::run::Chooser;
use trodden_page::{Action, Element, address};

use super::{BY_A_PERSON, Entry, element, items, text};

/// How the names of commands begin that only look, wait or keep a variable. A frame or a tab is followed by itself.
const HARMLESS: [&str; 13] = [
    "assert",
    "verify",
    "waitFor",
    "store",
    "echo",
    "pause",
    "setSpeed",
    "setWindowSize",
    "selectFrame",
    "selectWindow",
    "mouseOut",
    "debugger",
    "//",
];

static SCROLLS: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
    regex::Regex::new(r"^\s*window\.scroll(To|By)\([-0-9., ]*\);?\s*$").expect("a fixed pattern")
});

fn described(locator: &str) -> Element {
    match locator.split_once('=') {
        Some((key @ ("id" | "name"), value)) => element::of_markup("", [(key.to_owned(), value.to_owned())], ""),
        Some(("linkText" | "link" | "partialLinkText", name)) => element::of_markup("a", [], name),
        Some(("css" | "xpath", selector)) => element::of_selector(selector),
        _ => element::of_selector(locator),
    }
}

pub fn read(file: &Value) -> Vec<Entry> {
    let test = |test: &Value| {
        let mut entry = Entry { title: text(&test["name"]), presumed: BY_A_PERSON, ..Entry::default() };
        items(&test["commands"]).iter().for_each(|command| carry(&mut entry, command, &text(&file["url"])));
        entry.run.steps.iter_mut().for_each(|step| step.by = Some(Chooser::Person));
        entry.starting_there()
    };
    items(&file["tests"]).iter().map(test).collect()
}

fn carry(entry: &mut Entry, command: &Value, base: &str) {
    let (name, locator, value) = (text(&command["command"]), text(&command["target"]), text(&command["value"]));
    let target = |action: &Action| {
        let others = items(&command["targets"]).iter().map(|other| text(&other[0]));
        Some(element::merged([locator.clone()].into_iter().chain(others).map(|locator| described(&locator)), action))
    };
    let key = value.strip_prefix("${KEY_").and_then(|key| key.strip_suffix('}')).filter(|key| !key.contains('$'));
    let (action, value) = match (name.trim(), key) {
        ("", _) => return,
        ("open", _) => return entry.visit(&address::resolve(base, &locator).unwrap_or(locator)),
        ("click" | "clickAt", _) => (Action::Click, None),
        ("mouseOver", _) => (Action::Hover, None),
        ("doubleClick" | "doubleClickAt", _) => return entry.double_click(target(&Action::Click)),
        ("runScript", _) if SCROLLS.is_match(&locator) => return entry.pass_over("a scroll"),
        ("close", _) => return entry.pass_over("close"),
        ("answerOnNextPrompt", _) => return entry.pass_over("answerOnNextPrompt"),
        ("webdriverAnswerOnVisiblePrompt" | "answerPrompt", _) => {
            entry.push(Action::Prompt, None, Some(locator));
            return;
        }
        ("select", _) if let Some(code) = value.strip_prefix("value=") => {
            entry.push(Action::Select, target(&Action::Select).map(element::chosen_by_value), Some(code.to_owned()));
            return;
        }
        ("check" | "uncheck", _) => (Action::from(name.clone()), None),
        ("sendKeys", Some(key)) => (Action::Press, Some(trodden_page::text::with_initial(&key.to_lowercase(), true))),
        // Keys are added to what a field holds, and a variable's value isn't in the file.
        ("type" | "editContent" | "sendKeys", _) => {
            let earlier = entry.run.steps.last().filter(|last| {
                name == "sendKeys" && last.action == Action::Fill && last.target == target(&Action::Fill)
            });
            let typed = earlier.and_then(|last| last.value.clone()).unwrap_or_default() + &value;
            if let Some(variable) =
                value.strip_prefix("${").and_then(|name| name.strip_suffix('}')).filter(|name| !name.contains('$'))
            {
                let name = trodden_page::text::words(variable).join("_").to_uppercase();
                entry.notes.push(format!(
                    "step {} types a variable, so a replay takes it from the secret {name}",
                    entry.run.steps.len() + 1
                ));
                entry.push(Action::Fill, target(&Action::Fill), Some(trodden_page::redact::placeholder(&name)));
                return;
            } else if value.contains("${") {
                return entry.cannot_carry("typing a variable", target(&Action::Fill));
            }
            (Action::Fill, Some(typed))
        }
        ("select" | "addSelection", _) if ["index=", "id=", "value="].iter().all(|start| !value.starts_with(start)) => {
            (Action::Select, Some(value.trim_start_matches("label=").to_owned()))
        }
        (name, _)
            if name.starts_with("webdriverChoose") || name.starts_with("accept") || name.starts_with("dismiss") =>
        {
            let accepts = name.starts_with("accept") || name.contains("Ok");
            entry.push(Action::Dialog, None, Some(if accepts { "accept" } else { "dismiss" }.to_owned()));
            return;
        }
        (name, _) if HARMLESS.iter().any(|start| name.starts_with(start)) || name.starts_with("choose") => {
            return entry.pass_over(name);
        }
        (name, _) => return entry.cannot_carry(name, None),
    };
    entry.push(action.clone(), target(&action), value);
}
