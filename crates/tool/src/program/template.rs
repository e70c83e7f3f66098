//! A text with holes, such as `/tickets/{ticket.id}?due={due:%d.%m.%Y}`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Escape, Format};

pub const MAX_NAME: usize = 40;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Template(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    /// `{*}`, which fits any text.
    Any,
    Hole(Hole),
}

/// A parameter (`title`), a value of a read (`ticket.id`), or something of the call's own (`@token`).
#[derive(Clone, Debug, PartialEq)]
pub struct Hole {
    pub name: String,
    pub format: Format,
}

pub fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// The first name that is free, from `stem` on.
pub fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = if is_name(&format!("{stem}_99")) { stem } else { "row" };
    let mut names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

impl Hole {
    pub fn new(name: &str, format: Format) -> Self {
        Self { name: name.to_owned(), format }
    }

    /// The parameter or the read that it takes its value from.
    pub fn root(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// Whether a field's name can stand in a hole.
    pub fn can_name(field: &str) -> bool {
        !field.is_empty() && !field.contains(['{', '}', ':', '"', '\n'])
    }
}

/// What stands between the braces at the start of a text, if that is meant as a hole. Other braces are text, so that
/// JSON needs no escapes.
fn inside_braces(text: &str) -> Option<&str> {
    let (inside, _) = text.strip_prefix('{')?.split_once('}')?;
    let name = inside.split(':').next()?;
    let (root, field) = name.split_once('.').unwrap_or((name, "_"));
    let is_root = root == "*" || is_name(root.strip_prefix('@').unwrap_or(root));
    if is_root && Hole::can_name(field) && !inside.contains('{') { Some(inside) } else { None }
}

impl Template {
    pub fn text(text: &str) -> Self {
        let mut template = Self::default();
        template.push_text(text);
        template
    }

    pub fn hole(name: &str) -> Self {
        Hole::new(name, Format::Plain).into()
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Part::Text(last)) => last.push_str(text),
            _ => self.0.push(Part::Text(text.to_owned())),
        }
    }

    /// Adds another, whose own text is escaped.
    pub fn append(&mut self, other: &Self, escape: Escape) {
        for part in &other.0 {
            match part {
                Part::Text(text) => self.push_text(&escape.apply(text)),
                other => self.0.push(other.clone()),
            }
        }
    }

    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.0.iter().filter_map(|part| if let Part::Hole(hole) = part { Some(hole) } else { None })
    }

    /// Its hole, if it is nothing else.
    pub fn only_hole(&self) -> Option<&Hole> {
        if let [Part::Hole(hole)] = self.0.as_slice() { Some(hole) } else { None }
    }

    /// Its text, if it has no holes.
    pub fn literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn uses(&self, root: &str) -> bool {
        self.holes().any(|hole| hole.root() == root)
    }

    /// A request's method, and the template of its address.
    pub fn method_and_address(&self) -> (&str, Self) {
        let Some((Part::Text(first), rest)) = self.0.split_first() else { return ("", self.clone()) };
        let (method, start) = first.split_once(' ').unwrap_or((first, ""));
        let mut address = Self::text(start);
        address.0.extend_from_slice(rest);
        (method, address)
    }
}

impl From<Hole> for Template {
    fn from(hole: Hole) -> Self {
        Self(vec![Part::Hole(hole)])
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (mut template, mut rest) = (Self::default(), text.as_str());
        while let Some(at) = rest.find('{') {
            template.push_text(&rest[..at]);
            rest = &rest[at..];
            if rest.starts_with("{{") {
                template.push_text("{");
                rest = &rest[2..];
                continue;
            }
            let Some(inside) = inside_braces(rest) else {
                template.push_text("{");
                rest = &rest[1..];
                continue;
            };
            template.0.push(match inside.split_once(':') {
                None if inside == "*" => Part::Any,
                None => Part::Hole(Hole::new(inside, Format::Plain)),
                // The placeholder that stands for a secret everywhere in a store.
                Some(("secret", name)) => Part::Hole(Hole::new(&format!("@secret.{name}"), Format::Plain)),
                Some((name, format)) => Part::Hole(Hole::new(name, format.parse()?)),
            });
            rest = &rest[inside.len() + 2..];
        }
        template.push_text(rest);
        Ok(template)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Whether a brace needs doubling depends on what follows it, so the text is made from its end.
        let mut text = String::new();
        for part in self.0.iter().rev() {
            match part {
                Part::Any => text.insert_str(0, "{*}"),
                Part::Hole(Hole { name, format }) => {
                    let inside = match (name.strip_prefix("@secret."), format) {
                        (Some(secret), _) => format!("secret:{secret}"),
                        (None, Format::Plain) => name.clone(),
                        (None, format) => format!("{name}:{format}"),
                    };
                    text.insert_str(0, &format!("{{{inside}}}"));
                }
                Part::Text(own) => {
                    for piece in own.split_inclusive('{').rev() {
                        let is_syntax = piece.ends_with('{')
                            && (text.starts_with('{') || inside_braces(&format!("{{{text}")).is_some());
                        text = format!("{piece}{}{text}", if is_syntax { "{" } else { "" });
                    }
                }
            }
        }
        formatter.write_str(&text)
    }
}

impl From<Template> for String {
    fn from(template: Template) -> Self {
        template.to_string()
    }
}
