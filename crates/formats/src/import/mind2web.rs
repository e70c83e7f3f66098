//! One task of Mind2Web's own JSON. Each step's page is the list of its candidates, the right one among them.

use std::collections::HashMap;

use html5gum::{Token, Tokenizer};
use serde_json::Value;
use trodden_page::run::Chooser;
use trodden_page::text::hash;
use trodden_page::{Action, Element, Page};

use super::{BY_A_PERSON, Entry, element, items, text};

/// How far into an element its text is read, in tags and texts.
const REACH: usize = 60;

/// The text of each element of the cleaned HTML, by its `backend_node_id`. Cleaning has left tags where HTML allows
/// none, so they are nested as they stand.
fn texts(html: &str) -> HashMap<String, String> {
    let (mut texts, mut open) = (HashMap::<String, String>::new(), Vec::<(String, usize)>::new());
    for (at, token) in Tokenizer::new(html).flatten().enumerate() {
        match token {
            Token::StartTag(tag) if !tag.self_closing => {
                let id = tag.attributes.get(b"backend_node_id".as_slice()).map(|id| element::text_of(id));
                open.push((id.unwrap_or_default(), at));
            }
            Token::EndTag(_) => drop(open.pop()),
            Token::String(words) if !words.trim_ascii().is_empty() => {
                for (id, _) in open.iter().rev().take_while(|(_, begun)| at - begun < REACH) {
                    texts.entry(id.clone()).or_default().extend([element::text_of(&words).trim(), " "]);
                }
            }
            _ => {}
        }
    }
    texts
}

/// A candidate and its attributes are each an object, or a string that holds one.
fn unpacked(value: &Value) -> Value {
    value.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| value.clone())
}

pub fn read(task: &Value) -> Entry {
    let mut entry = Entry { presumed: BY_A_PERSON, ..Entry::default() };
    let named = |key: &str| Some(text(&task[key])).filter(|name| !name.is_empty());
    (entry.run.task, entry.run.id, entry.run.app) =
        (text(&task["confirmed_task"]), named("annotation_id"), named("website"));
    for (at, step) in items(&task["actions"]).iter().enumerate() {
        let (operation, html) = (unpacked(&step["operation"]), text(&step["cleaned_html"]));
        let texts = texts(&html);
        let candidate = |candidate: &Value| {
            let (candidate, attributes) = (unpacked(candidate), unpacked(&unpacked(candidate)["attributes"]));
            let reference = text(&candidate["backend_node_id"]);
            let pairs = attributes.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value)));
            let bounds: Vec<f32> =
                text(&attributes["bounding_box_rect"]).split(',').filter_map(|part| part.trim().parse().ok()).collect();
            let element = element::of_markup(
                &text(&candidate["tag"]),
                pairs,
                texts.get(reference.as_str()).map_or("", String::as_str),
            );
            Element { reference, bounds: bounds.try_into().ok(), ..element }
        };
        let (right, value) = (items(&step["pos_candidates"]).first().map(candidate), text(&operation["value"]));
        let mut elements: Vec<Element> =
            right.clone().into_iter().chain(items(&step["neg_candidates"]).iter().map(candidate)).collect();
        // The right one must not be known by its place in the list.
        elements.sort_by_cached_key(|element| (element.reference.parse::<u64>().ok(), hash(&element.reference)));
        let (action, value) = match text(&operation["op"]).to_uppercase().as_str() {
            "CLICK" => (Action::Click, None),
            "TYPE" => (Action::Fill, Some(value)),
            "SELECT" => (Action::Select, Some(value)),
            other => {
                entry.cannot_carry(other, right);
                continue;
            }
        };
        // The data set drops a few right elements in cleaning. Such a step still counts, and can't be got right.
        let spoken = || super::awm::step(&text(&task["action_reprs"][at])).and_then(|step| step.target);
        let step = entry.push(action, right.is_none().then(spoken).flatten(), value);
        (step.reference, step.by) = (right.map(|right| right.reference), Some(Chooser::Person));
        step.page = Some(Page { elements, ..Page::default() });
    }
    entry
}
