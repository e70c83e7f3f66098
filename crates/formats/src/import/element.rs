//! An element from what other tools keep of it: its markup, or a selector.

use std::collections::BTreeMap;

use cssparser::{ParseError, Parser, Token as Css};
use html5gum::{Token as Html, Tokenizer};
use trodden_page::text::{shorten, tidy};
use trodden_page::{Action, Element};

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
    let role = trodden_page::role::canonical(role);
    let is_field = trodden_page::role::is_field(&role);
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

pub fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The first tag of some HTML, with the text up to the next.
pub fn of_html(html: &str) -> Option<Element> {
    let mut tokens = Tokenizer::new(html).flatten();
    let tag = tokens.find_map(|token| if let Html::StartTag(tag) = token { Some(tag) } else { None })?;
    let text = if let Some(Html::String(text)) = tokens.next() { text_of(&text) } else { String::new() };
    let attributes = tag.attributes.iter().map(|(key, value)| (text_of(key), text_of(value)));
    Some(of_markup(&text_of(&tag.name), attributes, text.trim_matches(['…', ' ', '↵'])))
}

/// What one part of a selector says of its element.
#[derive(Default)]
struct Mentions {
    tag: String,
    attributes: Vec<(String, String)>,
    text: String,
}

/// What the last part of a CSS selector or an XPath says of its element. An XPath falls into CSS's tokens too.
pub fn of_selector(selector: &str) -> Element {
    // In CSS, `/*` would begin a comment.
    let source = selector.trim().replace("/*", "/");
    let (mut parser, mut last, mut before) = (Parser::new(&source), Mentions::default(), None);
    while let Ok(token) = parser.next_including_whitespace().cloned() {
        match (&token, &before) {
            (Css::WhiteSpace(_) | Css::Delim('>' | '/'), _) => last = Mentions::default(),
            (Css::Ident(class), Some(Css::Delim('.'))) => last.attributes.push(("class".to_owned(), class.to_string())),
            (Css::Ident(tag), None | Some(Css::WhiteSpace(_) | Css::Delim('>' | '/'))) => last.tag = tag.to_string(),
            (Css::IDHash(id) | Css::Hash(id), _) => last.attributes.push(("id".to_owned(), id.to_string())),
            (Css::SquareBracketBlock, _) => last.note(&words_within(&mut parser)),
            (Css::Function(name), _) if name.as_ref() == "has-text" => last.text = words_within(&mut parser).concat(),
            _ => {}
        }
        before = Some(token);
    }
    let element = of_markup(&last.tag, last.attributes, &last.text);
    Element { xpath: if selector.starts_with('/') { shorten(selector, 300) } else { String::new() }, ..element }
}

/// The names, functions and values in the brackets that have just opened.
fn words_within(parser: &mut Parser) -> Vec<String> {
    let read = |parser: &mut Parser| {
        let mut words = Vec::new();
        while let Ok(token) = parser.next().cloned() {
            match token {
                Css::Ident(word) | Css::AtKeyword(word) | Css::QuotedString(word) => words.push(word.to_string()),
                Css::Function(name) => {
                    words.extend([vec![format!("{}()", name.as_ref())], words_within(parser)].concat())
                }
                _ => {}
            }
        }
        Ok::<_, ParseError<()>>(words)
    };
    parser.parse_nested_block(read).unwrap_or_default()
}

impl Mentions {
    /// Takes in a condition such as `[name="q"]` or `[contains(., "Save")]`.
    fn note(&mut self, condition: &[String]) {
        match condition.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["text()" | "contains()", text] | ["contains()", "text()", text] => text.clone_into(&mut self.text),
            [key, value] => self.attributes.push((key.to_owned(), value.to_owned())),
            _ => {}
        }
    }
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
    list.attributes.insert(trodden_page::CHOSEN_BY_VALUE.to_owned(), "true".to_owned());
    list
}
