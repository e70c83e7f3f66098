//! A program as text: TOML, with a table for each read, step, write and proof.

use std::fmt;

use serde::Serialize;
use toml_edit::{Document, Item, Table, Value};

use super::{Part, Program, SignIn, Template, Variant};

/// A longer line is broken into one line for each item.
const WIDTH: usize = 100;

/// What one file holds.
#[derive(Clone, Debug, PartialEq)]
pub enum File {
    Tool(Box<Program>),
    SignIn(SignIn),
    Variant(Box<Variant>),
}

/// What is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub line: usize,
    pub cause: String,
}

impl fmt::Display for Flaw {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.cause)
    }
}

impl File {
    /// Whether a text is meant as a tool, a sign-in or a variant, however broken it is.
    pub fn is_one(text: &str) -> bool {
        let keys = text.lines().take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
        keys.map(|(key, _)| key.trim()).any(|key| matches!(key, "tool" | "sign_in" | "variant_of"))
    }

    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let flaw = |span: Option<std::ops::Range<usize>>, cause: &str| Flaw {
            line: text.bytes().take(span.map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1,
            cause: cause.trim().to_owned(),
        };
        let document = Document::parse(text).map_err(|error| flaw(error.span(), error.message()))?;
        let file = if document.contains_key("sign_in") {
            toml_edit::de::from_str(text).map(Self::SignIn)
        } else if document.contains_key("variant_of") {
            toml_edit::de::from_str(text).map(Self::Variant)
        } else {
            toml_edit::de::from_str(text).map(Self::Tool)
        };
        let file = file.map_err(|error| flaw(error.span(), error.message()))?;
        let checked = match &file {
            Self::Tool(program) => program.check(),
            Self::SignIn(sign_in) => Program::default().check_steps(&sign_in.steps),
            // Its names stand for something only beside its tool's.
            Self::Variant(_) => Ok(()),
        };
        match checked {
            Ok(()) => Ok(file),
            Err(fault) => Err(flaw(span_at(document.as_item(), &fault.path), &fault.cause)),
        }
    }

    pub fn app(&self) -> &str {
        match self {
            Self::Tool(program) => &program.app,
            Self::SignIn(sign_in) => &sign_in.sign_in,
            Self::Variant(variant) => &variant.app,
        }
    }

    /// A file's text as that of another app.
    pub fn for_app(text: &str, app: &str) -> String {
        let Ok(mut document) = text.parse::<toml_edit::DocumentMut>() else { return text.to_owned() };
        let key = if document.contains_key("sign_in") { "sign_in" } else { "app" };
        if document.get(key).and_then(Item::as_str) != Some(app) {
            document[key] = toml_edit::value(app);
        }
        document.to_string()
    }

    /// The JSON Schema of a tool's file.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(Program).to_value()
    }
}

/// Where the innermost item on a path stands in the text.
fn span_at(item: &Item, path: &[String]) -> Option<std::ops::Range<usize>> {
    let inner = path.split_first().and_then(|(first, rest)| {
        let inner = first.parse::<usize>().ok().and_then(|index| item.get(index)).or_else(|| item.get(first))?;
        span_at(inner, rest)
    });
    inner.or_else(|| item.span())
}

/// The same text with each of its strings changed. Its comments and its layout stay.
pub fn map_strings(text: &str, change: &dyn Fn(&str) -> String) -> String {
    struct Changer<'a>(&'a dyn Fn(&str) -> String);
    impl toml_edit::visit_mut::VisitMut for Changer<'_> {
        fn visit_string_mut(&mut self, node: &mut toml_edit::Formatted<String>) {
            let (changed, decor) = (self.0(node.value()), node.decor().clone());
            if changed != *node.value() {
                *node = toml_edit::Formatted::new(changed);
                *node.decor_mut() = decor;
            }
        }
    }
    let Ok(mut document) = text.parse::<toml_edit::DocumentMut>() else { return change(text) };
    toml_edit::visit_mut::VisitMut::visit_document_mut(&mut Changer(change), &mut document);
    document.to_string()
}

/// The same for the stretches of each string that are no holes.
pub fn map_texts(text: &str, change: &dyn Fn(&str) -> String) -> String {
    map_strings(text, &|string| {
        let Ok(template) = Template::try_from(string.to_owned()) else { return change(string) };
        let texts = template.0.iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
        texts.fold(string.to_owned(), |string, text| string.replace(text, &change(text)))
    })
}

fn print(value: &impl Serialize) -> String {
    let mut document = toml_edit::ser::to_document(value).expect("a program is tables of plain values");
    for (key, item) in document.iter_mut() {
        let own = std::mem::take(item);
        *item = match own.into_array_of_tables().map_err(Item::into_table) {
            Ok(mut tables) => {
                tables.iter_mut().for_each(lay_out);
                Item::ArrayOfTables(tables)
            }
            Err(Ok(mut table)) => {
                if !matches!(key.get(), "result" | "fields" | "shows") {
                    table.set_implicit(true);
                    table.iter_mut().for_each(|(_, inner)| open(inner));
                }
                lay_out(&mut table);
                Item::Table(table)
            }
            Err(Err(plain)) => plain,
        };
    }
    document.to_string()
}

/// Gives an inline table a heading and lines of its own.
fn open(item: &mut Item) {
    *item = match std::mem::take(item).into_table() {
        Ok(mut table) => {
            lay_out(&mut table);
            Item::Table(table)
        }
        Err(plain) => plain,
    };
}

fn lay_out(table: &mut Table) {
    for (_, item) in table.iter_mut().filter(|(_, item)| item.is_value() && item.to_string().len() > WIDTH) {
        match item {
            Item::Value(Value::Array(items)) => {
                items.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
                items.set_trailing("\n");
                items.set_trailing_comma(true);
            }
            _ => *item = std::mem::take(item).into_table().map_or_else(|plain| plain, Item::Table),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&print(self))
    }
}

impl fmt::Display for SignIn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&print(self))
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&print(self))
    }
}
