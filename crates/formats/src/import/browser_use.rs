//! browser-use's saved history, in every layout up to 0.13. It has no version, so each name of an action is known.

use serde_json::Value;
use trodden_page::run::Chooser;
use trodden_page::{Action, Element, Evidence, Outcome, Page};

use super::{Entry, element, items, page_at, text};

const HARMLESS: &str = "wait extract extract_content extract_structured_data screenshot get_dropdown_options dropdown_options \
    find_text scroll_to_text search_page find_elements read_file write_file replace_file replace_file_str save_pdf save_as_pdf";

fn target(seen: &Value, action: &Action) -> Element {
    let attributes =
        seen["attributes"].as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value)));
    let first = |keys: [&str; 2]| {
        keys.map(|key| text(&seen[key])).into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    };
    let markup = element::of_markup(&first(["node_name", "tag_name"]), attributes, &text(&seen["node_value"]));
    element::merged(
        [Element { name: text(&seen["ax_name"]), xpath: first(["x_path", "xpath"]), ..Element::default() }, markup],
        action,
    )
}

pub fn read(file: &Value) -> Entry {
    let mut entry = Entry::default();
    entry.run.task = text(&file["original_user_task"]);
    for turn in items(&file["history"]) {
        let (output, state, results) = (&turn["model_output"], &turn["state"], items(&turn["result"]));
        let page = page_at(&text(&state["url"])).map(|page| Page { title: text(&state["title"]), ..page });
        entry.run.final_page.clone_from(&page);
        let calls = items(&output["action"]).iter().enumerate();
        for (at, (name, arguments)) in calls
            .filter_map(|(at, call)| Some((at, call.as_object()?.iter().find(|(_, arguments)| !arguments.is_null())?)))
        {
            // A turn's later actions are dropped once the page has changed, and then they have no result.
            let was_dropped = |result: &Value| {
                text(&result["long_term_memory"]).contains("not executed")
                    || text(&result["extracted_content"]).starts_with("Something new appeared")
            };
            if !results.is_empty() && results.get(at).is_none_or(was_dropped) && at > 0 {
                entry.notes.push(format!("a {name} was planned and never executed"));
                continue;
            }
            let before = entry.run.steps.len();
            carry(&mut entry, name, arguments, &state["interacted_element"][at]);
            if let Some(step) = entry.run.steps.get_mut(before) {
                let thought = [&output["next_goal"], &output["current_state"]["next_goal"]].map(text).concat();
                (step.page, step.thought) = (page.clone(), Some(thought).filter(|thought| !thought.is_empty()));
                (step.error, step.by) = (
                    results.get(at).map(|result| text(&result["error"])).filter(|error| !error.is_empty()),
                    Some(Chooser::Model),
                );
            }
        }
    }
    // Being done is not having succeeded, and a history that never got there was cut short.
    entry.run.outcome = entry
        .run
        .outcome
        .or(Some(Outcome { success: false, evidence: Evidence::Claim }))
        .filter(|outcome| !outcome.success);
    entry
}

fn carry(entry: &mut Entry, name: &str, arguments: &Value, seen: &Value) {
    let argument = |key: &str| Some(text(&arguments[key]));
    let (action, value) = match name {
        "click" | "click_element" | "click_element_by_index" => (Action::Click, None),
        "input" | "input_text" => (
            Action::Fill,
            argument("text").map(|typed| {
                match typed.trim().strip_prefix("<secret>").and_then(|name| name.strip_suffix("</secret>")) {
                    Some(name) => {
                        trodden_page::redact::placeholder(&trodden_page::text::words(name).join("_").to_uppercase())
                    }
                    None => typed,
                }
            }),
        ),
        "select_dropdown" | "select_dropdown_option" => (Action::Select, argument("text")),
        "upload_file" | "upload_file_to_element" => (Action::Upload, argument("path")),
        "send_keys" => (Action::Press, argument("keys")),
        "go_back" => (Action::Back, None),
        "scroll" | "scroll_down" | "scroll_up" => (
            Action::Scroll,
            Some(if name == "scroll_up" || arguments["down"] == false { "up" } else { "down" }.to_owned()),
        ),
        "navigate" | "go_to_url" | "open_tab" => return entry.visit(&text(&arguments["url"])),
        "done" => {
            entry.run.answer = argument("text")
                .filter(|_| trodden_advice::lexicon::is_question(&entry.run.task) || entry.run.task.is_empty());
            entry.run.outcome = Some(Outcome { success: arguments["success"] != false, evidence: Evidence::Claim });
            return;
        }
        _ if HARMLESS.split_whitespace().any(|harmless| harmless == name) => return entry.pass_over(name),
        _ => return entry.cannot_carry(name, None),
    };
    let target = action.needs_target().then(|| target(seen, &action));
    entry.push(action, target, value);
}
