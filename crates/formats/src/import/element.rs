//! An element from what other tools keep of it: its markup, or a selector.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use trodden_core::Action;
use trodden_core::page::Element;
use trodden_core::text::{shorten, tidy};

/// The attributes that say what an element is. Its value is never one of them.
const KEPT: [&str; 13] = [
    "data-test",
    "data-testid",
    "id",
    "name",
    "type",
    "class",
    "href",
    "title",
    "alt",
    "placeholder",
    "aria-label",
    "autocomplete",
    "role",
];

fn pattern(expression: &str) -> Regex {
    Regex::new(expression).expect("a fixed pattern")
}

/// `text` is what it shows. A field's text is what was typed, and is no name.
pub fn of_markup(tag: &str, attributes: impl IntoIterator<Item = (String, String)>, text: &str) -> Element {
    let all: BTreeMap<String, String> =
        attributes.into_iter().map(|(key, value)| (key.replace('_', "-"), value)).collect();
    let (tag, get) = (tag.to_lowercase(), |key: &str| all.get(key).map_or("", String::as_str));
    let role = match (tag.as_str(), get("type")) {
        _ if !get("role").is_empty() => get("role"),
        ("input", "submit" | "button" | "image" | "reset" | "file") => "button",
        ("input", kind @ ("checkbox" | "radio")) => kind,
        ("input", "search") => "searchbox",
        (tag, _) => tag,
    };
    let role = trodden_core::page::role::canonical(role);
    let is_field = trodden_core::page::role::is_field(&role);
    let shown = if is_field {
        ""
    } else if role == "button" && text.is_empty() {
        get("value")
    } else {
        text
    };
    let names = [get("aria-label"), shown, get("placeholder"), get("title"), get("alt")];
    let name = shorten(&tidy(names.into_iter().find(|name| !name.trim().is_empty()).unwrap_or_default()), 200);
    let attributes = all.iter().filter(|(key, value)| KEPT.contains(&key.as_str()) && !value.is_empty());
    Element {
        role,
        name,
        tag,
        attributes: attributes.map(|(key, value)| (key.clone(), shorten(value, 300))).collect(),
        ..Element::default()
    }
}

/// The first tag of some HTML, with the text up to the next.
pub fn of_html(html: &str) -> Option<Element> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<([A-Za-z][\w-]*)((?:[^>"]|"[^"]*")*)>([^<]*)"#));
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([\w-]+)="([^"]*)""#));
    let tag = TAG.captures(html)?;
    let attributes = ATTRIBUTE.captures_iter(&tag[2]).map(|found| (found[1].to_owned(), found[2].to_owned()));
    Some(of_markup(&tag[1], attributes, tag[3].trim_matches(['…', ' ', '↵'])))
}

/// What the last part of a CSS selector or an XPath says of its element.
pub fn of_selector(selector: &str) -> Element {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z][\w-]*"));
    static MARK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\[@?([\w-]+)[*^$~]?=\s*["']?([^"'\]]*)["']?\]|#([\w-]+)|\.([A-Za-z][\w-]*)"#));
    static TEXT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:contains\((?:\.|text\(\)),|text\(\)\s*=|has-text\()\s*["']([^"']+)["']"#));
    let mut depth = 0_i32;
    let is_break = |&(_, character): &(usize, char)| {
        depth += i32::from("[(".contains(character)) - i32::from("])".contains(character));
        depth <= 0 && " >/".contains(character)
    };
    let last = &selector[selector.trim_end().char_indices().filter(is_break).last().map_or(0, |(at, _)| at + 1)..];
    let mark = |found: regex::Captures| match (found.get(1), found.get(3)) {
        (Some(key), _) => (key.as_str().to_owned(), found[2].to_owned()),
        (_, Some(id)) => ("id".to_owned(), id.as_str().to_owned()),
        _ => ("class".to_owned(), found[4].to_owned()),
    };
    let text = TEXT.captures(last).map(|found| found[1].to_owned()).unwrap_or_default();
    let element = of_markup(TAG.find(last).map_or("", |tag| tag.as_str()), MARK.captures_iter(last).map(mark), &text);
    Element { xpath: if selector.starts_with('/') { shorten(selector, 300) } else { String::new() }, ..element }
}

/// Several descriptions of one element as one, with the role that an action implies where none gives one.
pub fn merged(parts: impl IntoIterator<Item = Element>, action: &Action) -> Element {
    let mut element = parts.into_iter().fold(Element::default(), |mut all, part| {
        for (ours, theirs) in [
            (&mut all.role, part.role),
            (&mut all.name, part.name),
            (&mut all.tag, part.tag),
            (&mut all.xpath, part.xpath),
        ] {
            if ours.is_empty() {
                *ours = theirs;
            }
        }
        part.attributes.into_iter().for_each(|(key, value)| _ = all.attributes.entry(key).or_insert(value));
        all
    });
    let implied = match action {
        Action::Fill | Action::Press => "textbox",
        Action::Select => "combobox",
        Action::Check | Action::Uncheck => "checkbox",
        _ => "button",
    };
    if element.role.is_empty() {
        implied.clone_into(&mut element.role);
    }
    // A form's own word for a field is often its label too, and it tells the redactor what the field takes.
    if element.name.is_empty() && action.enters_value() {
        let words = ["name", "id", "data-test", "data-testid", "class"]
            .map(|key| element.attribute(key))
            .into_iter()
            .find(|word| word.len() > 2);
        element.name = words.unwrap_or_default().replace(['_', '-'], " ");
    }
    element
}

/// Marks a list whose option the file gives by its value, and not by what it shows.
pub fn chosen_by_value(mut list: Element) -> Element {
    list.attributes.insert(trodden_core::page::CHOSEN_BY_VALUE.to_owned(), "true".to_owned());
    list
}
