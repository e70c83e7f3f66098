//! JSON where it is not a whole reply: in a string, in a page's scripts, and as the arguments of a call.

use scraper::Html;
use serde_json::{Deserializer, Map, Value};

use crate::fields::embedded_json;

/// A value in which each string that holds JSON is replaced by it. A string that holds a script stays, and its data is
/// put beside it, under its name with `()`.
pub fn opened(value: Value) -> Value {
    match value {
        Value::String(text) => embedded_json(&text).map_or(Value::String(text), opened),
        Value::Array(items) => items.into_iter().map(opened).collect(),
        Value::Object(members) => {
            let mut object = Map::new();
            for (name, member) in members {
                let (member, mut data) = (opened(member), Map::new());
                add_data(member.as_str().filter(|text| text.contains(");")).unwrap_or_default(), &mut data);
                object.insert(name.clone(), member);
                if !data.is_empty() {
                    object.insert(format!("{name}()"), data.into());
                }
            }
            object.into()
        }
        plain => plain,
    }
}

/// The data of a page's scripts, and of its attributes that hold JSON.
pub fn data_of_page(html: &Html) -> Value {
    let mut data = Map::new();
    for element in html.root_element().descendent_elements() {
        if element.value().name() == "script" {
            let text: String = element.text().collect();
            match embedded_json(&text) {
                Some(whole) => add(&mut data, element.attr("id").unwrap_or("script"), whole),
                None => add_data(&text, &mut data),
            }
        }
        for (name, value) in element.value().attrs().filter(|(name, _)| name.starts_with("data-")) {
            if let Some(json) = embedded_json(value) {
                add(&mut data, name, json);
            }
        }
    }
    data.into()
}

fn add(data: &mut Map<String, Value>, name: &str, value: Value) {
    if let Value::Array(earlier) = data.entry(name).or_insert_with(|| Value::Array(Vec::new())) {
        earlier.push(opened(value));
    }
}

/// Under each name that a script assigns JSON to, or calls with JSON, the list of what it gives.
fn add_data(script: &str, data: &mut Map<String, Value>) {
    let mut rest = script;
    while let Some(at) = rest.find(['(', '=', ':']) {
        let name = rest[..at].trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let is_call = rest[at..].starts_with('(');
        rest = &rest[at + 1..];
        let found = if is_call { arguments(rest) } else { leading_json(rest).filter(|(value, _)| is_data(value)) };
        if let Some((value, after)) = found.filter(|_| !name.is_empty()) {
            add(data, name, value);
            rest = after;
        }
    }
}

fn is_data(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

fn leading_json(text: &str) -> Option<(Value, &str)> {
    let text = text.trim_start();
    // A parser wants white space or a bracket after a number or a word, which a script needn't give.
    let end = if text.starts_with(['{', '[', '"']) { text.len() } else { text.find([',', ')'])? };
    let mut values = Deserializer::from_str(&text[..end]).into_iter();
    Some((values.next()?.ok()?, &text[values.byte_offset()..]))
}

/// The arguments of a call, if all are JSON and one is more than a plain value.
fn arguments(mut text: &str) -> Option<(Value, &str)> {
    let mut given = Vec::new();
    loop {
        let (value, rest) = leading_json(text)?;
        given.push(value);
        match rest.trim_start().strip_prefix(',') {
            Some(more) => text = more,
            None if given.iter().any(is_data) => return Some((given.into(), rest.trim_start().strip_prefix(')')?)),
            None => return None,
        }
    }
}
