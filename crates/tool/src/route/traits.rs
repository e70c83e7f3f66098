//! All that a page's script could go by in a call, apart from the particular texts and keys.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html};
use serde_json::Value;

use super::json;
use super::write::Write;
use crate::gate::shape_of;
use crate::mend::values_of;
use crate::program::{Kind, Parameter};
use crate::read::{Document, Item};
use crate::scope::{Scope, USERNAME};
use crate::traffic::Exchange;

/// A script's text in quotes, word or closing brace, with the colon that makes it a member's name.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?<token>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w\[\]]+|\})(?<colon>:)?"#).expect("it is valid")
});

#[derive(Default)]
pub struct Traits {
    /// Each is what it is of, and how that is.
    pub marks: BTreeSet<(String, String)>,
    /// Lengths, numbers and days, by what they are of. A script may refuse those beyond some limit.
    pub sizes: BTreeMap<String, f64>,
    /// The call's arguments and keys, which differ from record to record and say nothing by that.
    own: Vec<String>,
}

/// What a character is to a script that checks a text.
fn kind_of(character: char) -> char {
    match character {
        '0'..='9' => '9',
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        _ if character.len_utf16() > 1 => '\u{10000}',
        _ if character.is_alphanumeric() => 'ä',
        _ => character,
    }
}

/// A code is known by the order of its kinds of character, and a longer text by which it has.
fn pattern_of(text: &str) -> String {
    let mut kinds: Vec<char> = text.chars().map(kind_of).collect();
    if text.trim().contains(char::is_whitespace) {
        kinds.sort_unstable();
    }
    kinds.dedup();
    format!("{}{}", String::from_iter(kinds), text.trim() == text)
}

fn number_in(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn is_flag(text: &str) -> bool {
    matches!(text, "" | "true" | "false" | "0" | "1" | "on")
}

impl Traits {
    /// `replies` are those that the page has, or would have, for the record.
    pub fn of(scope: &Scope, replies: &[(String, &Exchange)]) -> Self {
        let (program, write) = (&scope.program, Write::of(scope));
        let naming: Vec<&String> = scope.arguments.keys().filter(|name| program.names_record(name)).collect();
        let mut traits =
            Self { own: values_of(scope, &naming).into_iter().map(|own| own.value).collect(), ..Self::default() };
        traits.mark("the user or the address", format!("{} {:?}", scope.origin, scope.given.get(USERNAME)));
        traits.mark("the set of arguments", format!("{:?}", scope.arguments.keys().collect::<BTreeSet<_>>()));
        for (name, values) in &scope.arguments {
            let is_sent =
                write.expected.fields.iter().flatten().flat_map(|(_, own)| own.templates()).any(|own| own.uses(name));
            traits.mark(name, values.len().min(2).to_string());
            for value in values.iter().filter(|_| is_sent || !naming.contains(&name)) {
                traits.add_argument(name, Some(&program.parameters[name]).filter(|_| is_sent), value, &write.served);
            }
        }
        let found = program.record.iter().filter_map(|read| scope.readings.get(read)).flat_map(|own| &own.items);
        for item in found.chain([&write.served]) {
            traits.add_record(item);
        }
        for (name, reply) in replies {
            traits.add_reply(name, reply);
        }
        traits
    }

    fn mark(&mut self, of: &str, how: String) {
        self.marks.insert((of.to_owned(), how));
    }

    /// A flag, a digit and a single word may be one of a few states. Of any other text, only what a form may change counts.
    fn class_of(&self, text: &str) -> String {
        let is_word = text.chars().all(|own| own.is_ascii_lowercase() || own == '_')
            || text.chars().all(|own| own.is_ascii_uppercase() || own == '_');
        if self.own.iter().any(|own| own == text) {
            "its own".to_owned()
        } else if is_word || text.len() == 1 {
            text.to_owned()
        } else {
            let odd = [!text.is_ascii(), text.contains(['\r', '\n']), text.trim() != text, text.contains(['<', '&'])];
            format!("{odd:?}")
        }
    }

    /// `parameter` is nothing if the write has only a key that the value has found.
    fn add_argument(&mut self, name: &str, parameter: Option<&Parameter>, value: &str, served: &Item) {
        let day = value
            .parse::<jiff::civil::Date>()
            .ok()
            .map(|date| date.duration_since(Default::default()).as_hours() as f64);
        let size = match parameter.map(|own| own.kind) {
            None | Some(Kind::Option | Kind::Boolean) => return self.mark(name, format!("= {value}")),
            Some(Kind::Date) => day,
            _ => number_in(value),
        };
        self.mark(name, pattern_of(value));
        self.sizes.insert(format!("the length of {name}"), value.encode_utf16().count() as f64);
        self.sizes.extend(size.map(|size| (name.to_owned(), size)));
        for (field, text) in served.fields.pairs().filter(|(field, _)| !served.options.contains_key(*field)) {
            let by_date = || {
                day.and(text.get(..value.len())?.parse::<jiff::civil::Date>().ok())
                    .map(|date| value.cmp(&date.to_string()))
            };
            let by_number = number_in(value).zip(number_in(text)).map(|(own, other)| own.total_cmp(&other));
            if let Some(order) = by_number.or_else(by_date).filter(|_| !self.own.iter().any(|own| own == text)) {
                self.mark(name, format!("{order:?} {}", shape_of(field)));
            }
        }
    }

    fn add_record(&mut self, item: &Item) {
        let mut flags = BTreeSet::new();
        for (field, values) in item.fields.iter() {
            let is_own = |text: &&String| self.own.contains(text);
            let flag = values.first().filter(|text| is_flag(text) && !is_own(text));
            flags.insert((shape_of(field), values.len().min(2), flag));
        }
        self.mark("the record's empty fields and flags", format!("{flags:?}"));
        for (field, text) in
            item.fields.pairs().filter(|(field, _)| item.options.contains_key(*field) || !item.json.is_null())
        {
            self.mark(&format!("the record's {}", shape_of(field)), self.class_of(text));
        }
        for (field, text) in &item.entries {
            self.mark(&format!("the record's {}", shape_of(field)), self.class_of(text));
        }
    }

    fn add_reply(&mut self, name: &str, reply: &Exchange) {
        let (document, of) = (Document::of(reply), format!("the reply to {name}"));
        let marks = match &document.html {
            Some(html) => self.marks_in_page(html),
            None => json::leaves(document.json())
                .iter()
                .map(|(path, leaf)| format!("{} {}", shape_of(path), self.class_of_leaf(leaf)))
                .collect(),
        };
        self.marks.extend(marks.into_iter().map(|how| (of.clone(), how)));
    }

    fn class_of_leaf(&self, leaf: &str) -> String {
        match serde_json::from_str(leaf) {
            Ok(Value::String(text)) => format!("text {}", self.class_of(&text)),
            Ok(Value::Number(_)) => self.class_of(leaf),
            _ => leaf.to_owned(),
        }
    }

    /// Each kind of element with its attributes, and what each script's words are followed by.
    fn marks_in_page(&self, html: &Html) -> Vec<String> {
        let of_element = |element: ElementRef| {
            let attribute = |(name, value): (&str, &str)| match name {
                "class" | "name" => format!("{name}={}", shape_of(value)),
                "src" if element.value().name() == "script" => {
                    format!("{name}={}", value.split('?').next().unwrap_or_default())
                }
                _ if name.starts_with("data-") => format!("{name}={}", self.class_of(value)),
                _ => name.to_owned(),
            };
            let attributes: BTreeSet<String> = element.value().attrs().map(attribute).collect();
            let script =
                (element.value().name() == "script").then(|| self.marks_in_script(&element.text().collect::<String>()));
            format!("{} {attributes:?} {script:?}", element.value().name())
        };
        html.root_element().descendent_elements().map(of_element).collect()
    }

    /// An object's members come in any order, so each is known by its name and begins anew.
    fn marks_in_script(&self, script: &str) -> BTreeSet<(String, String)> {
        let (mut marks, mut last) = (BTreeSet::new(), String::new());
        for found in TOKEN.captures_iter(script) {
            let (token, is_member) = (&found["token"], found.name("colon").is_some());
            let word = match token.strip_prefix(['"', '\'']) {
                _ if is_member => shape_of(token),
                Some(text) => self.class_of(&text[..text.len() - 1]),
                None if token.starts_with(char::is_numeric) => self.class_of(token),
                None => token.to_owned(),
            };
            if is_member || token == "}" {
                last.clear();
            }
            marks.insert((std::mem::replace(&mut last, word.clone()), word));
        }
        marks
    }
}
