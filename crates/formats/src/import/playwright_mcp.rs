//! The log that Playwright MCP writes with `--save-session`: each call's arguments and result as JSON in Markdown.

use serde_json::Value;
use trodden_page::run::Chooser;
use trodden_page::{Action, Element, Page, Run, Snapshot};

use super::{Entry, element, items, text};

const CALL: &str = "### Tool call: ";
const HARMLESS: &str = "snapshot take_screenshot console_messages network_requests network_request wait_for resize close install pdf_save generate_locator find";

pub fn is_one(head: &str) -> bool {
    head.lines().any(|line| line.trim_start_matches('\u{feff}').starts_with(CALL))
}

/// The calls of Playwright MCP as a run, one at a time.
#[derive(Default)]
pub struct Transcript {
    entry: Entry,
    page: Page,
    /// What the agent has been told since its last step.
    pub advice: Option<String>,
}

impl Transcript {
    /// Whether a tool leaves the page as it is.
    pub fn only_looks(tool: &str) -> bool {
        let tool = tool.trim_start_matches("browser_");
        HARMLESS.split(' ').any(|harmless| harmless == tool) || tool.starts_with("verify")
    }

    /// Adds a call on the page that was last seen.
    pub fn hear(&mut self, tool: &str, arguments: &Value, error: &str) {
        let before = self.entry.run.steps.len();
        carry(&mut self.entry, tool.trim_start_matches("browser_"), arguments, &self.page);
        for step in &mut self.entry.run.steps[before..] {
            step.page = Some(self.page.clone()).filter(|page| !page.url.is_empty() && step.action != Action::Dialog);
            step.advice = self.advice.take();
            (step.error, step.by) = (Some(error.to_owned()).filter(|error| !error.is_empty()), Some(Chooser::Model));
        }
    }

    /// Takes the page from the lines of a result that name it, and from its snapshot.
    pub fn see(&mut self, state: &str, tree: Option<&str>) {
        let said =
            |label: &str| state.lines().find_map(|line| line.strip_prefix(label)).map(|rest| rest.trim().to_owned());
        if let Some(url) = said("- Page URL:") {
            let tree = if url == self.page.url { std::mem::take(&mut self.page.tree) } else { String::new() };
            self.page = Page { url, title: said("- Page Title:").unwrap_or_default(), tree, ..Page::default() };
        }
        tree.into_iter().for_each(|tree| tree.clone_into(&mut self.page.tree));
    }

    pub fn steps(&self) -> usize {
        self.entry.run.steps.len()
    }

    /// It has no task.
    pub fn run(&self) -> Run {
        Run { final_page: Some(self.page.clone()).filter(|page| !page.url.is_empty()), ..self.entry.run.clone() }
    }

    /// Begins another run on the same page.
    pub fn restart(&mut self) {
        self.entry = Entry::default();
    }
}

pub fn read(log: &str) -> Entry {
    let mut transcript = Transcript::default();
    for call in format!("\n{log}").split(&format!("\n{CALL}")).skip(1) {
        let block = |block: &str| serde_json::Deserializer::from_str(block).into_iter::<Value>().next()?.ok();
        let mut blocks = call.split("\n```json").skip(1).map(block);
        let name = call.lines().next().unwrap_or_default().trim();
        let Some(Some(arguments)) = blocks.next() else {
            transcript.entry.cannot_carry(&format!("{name}, whose arguments are cut off"), None);
            continue;
        };
        let result = blocks.next();
        let (is_damaged, result) = (result == Some(None), result.flatten().unwrap_or_default());
        transcript.hear(name, &arguments, &text(&result["error"]));
        if is_damaged {
            transcript
                .entry
                .notes
                .push(format!("the result after step {} is damaged, so its page is unknown", transcript.steps()));
            transcript.page = Page::default();
        }
        // A snapshot may be only a link to its file.
        let trees = ["snapshot", "inlineSnapshot"].map(|key| text(&result[key]));
        let tree = trees.iter().find(|tree| tree.starts_with("- ") && !tree.starts_with("- ["));
        transcript.see(&text(&result["page"]), tree.map(String::as_str));
    }
    Entry { run: transcript.run(), ..transcript.entry }
}

fn carry(entry: &mut Entry, tool: &str, arguments: &Value, page: &Page) {
    let tree = Snapshot::parse(page);
    let mut act = |action: Action, on: &Value, value: Option<String>| {
        let reference = [&on["target"], &on["ref"]].map(text).concat();
        let step = entry.push(action.clone(), None, value);
        if tree.by_reference(&reference).is_some() {
            step.reference = Some(reference);
        } else if action.needs_target() {
            let spoken = Element { name: [&on["element"], &on["name"]].map(text).concat(), ..Element::default() };
            step.target = Some(element::merged(
                [spoken, element::of_selector(&reference)].map(|part| Element {
                    role: String::new(),
                    tag: String::new(),
                    ..part
                }),
                &action,
            ));
        }
    };
    match tool {
        "click"
            if arguments["doubleClick"] != true && arguments.get("button").is_none_or(|button| button == "left") =>
        {
            act(Action::Click, arguments, None)
        }
        "hover" => act(Action::Hover, arguments, None),
        "type" => {
            act(Action::Fill, arguments, Some(text(&arguments["text"])));
            if arguments["submit"] == true {
                act(Action::Press, arguments, Some("Enter".to_owned()));
            }
        }
        "fill_form" => {
            for field in items(&arguments["fields"]) {
                match (field["type"].as_str(), text(&field["value"])) {
                    (Some("checkbox" | "radio"), value) => act(
                        if value == "false" || field["value"] == false { Action::Uncheck } else { Action::Check },
                        field,
                        None,
                    ),
                    (Some("combobox"), value) => act(Action::Select, field, Some(value)),
                    (_, value) => act(Action::Fill, field, Some(value)),
                }
            }
        }
        "select_option" => {
            items(&arguments["values"]).iter().for_each(|value| act(Action::Select, arguments, Some(text(value))))
        }
        "press_key" => act(Action::Press, arguments, Some(text(&arguments["key"]))),
        "handle_dialog" => act(
            Action::Dialog,
            arguments,
            Some(if arguments["accept"] == true { "accept" } else { "dismiss" }.to_owned()),
        ),
        "navigate_back" => act(Action::Back, arguments, None),
        "navigate" => entry.visit(&text(&arguments["url"])),
        // The click before it has opened the file chooser.
        "file_upload" => {
            match (entry.run.steps.last_mut().filter(|last| last.action == Action::Click), items(&arguments["paths"])) {
                (Some(click), [path]) => (click.action, click.value) = (Action::Upload, Some(text(path))),
                _ => entry.cannot_carry(tool, None),
            }
        }
        _ if Transcript::only_looks(tool) || arguments["action"] == "list" => entry.pass_over(tool),
        _ => entry.cannot_carry(tool, None),
    }
}
